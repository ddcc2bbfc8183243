/*
 * Earley's recogniser over a tree, one byte at a time. It predicts only productive nodes, so a text
 * starts some sentence exactly if its column is not empty.
 *
 * A column never changes, and any column can be continued in any number of ways.
 */
#ifndef TESTS_REFERENCE_EARLEY_H
#define TESTS_REFERENCE_EARLEY_H

#include "reference/tree.h"

enum { EARLEY_BUCKETS = 128 };

struct earley {
    const struct tree *tree;
    const sampler_piece *pieces; /* if not NULL, a single character is a literal: see `spells` */
    size_t piece_count;
    struct item *items;
    size_t item_count, item_capacity;
    struct column *columns;
    size_t column_count, column_capacity;
    uint32_t buckets[EARLEY_BUCKETS]; /* finds duplicates in the newest column */
    size_t work;                      /* items looked at so far */
};

/* Columns go by number. This one is empty. */
enum { DEAD_COLUMN = 0 };

/* The tree must have been analysed. */
void earley_init(struct earley *earley, const struct tree *tree);
void earley_free(struct earley *earley);

size_t earley_start(struct earley *earley);
size_t earley_byte(struct earley *earley, size_t column, unsigned char byte);

/* Reads a token whole, and unites the result with `as_text`, where its bytes led. */
size_t earley_token(struct earley *earley, size_t column, sampler_token token, size_t as_text);

/* Reads an end token, which only a literal can. */
size_t earley_end_token(struct earley *earley, size_t column, sampler_token token);

bool earley_is_sentence(const struct earley *earley, size_t column);
bool earley_expects_token(const struct earley *earley, size_t column);

/* Drops the columns made since there were `column_count`. */
void earley_truncate(struct earley *earley, size_t column_count);

#endif
