/* The *symbols* of a regex: the largest sets of characters that none of its own sets splits. */
#ifndef SPL_FRONTEND_REGEX_ALPHABET_H
#define SPL_FRONTEND_REGEX_ALPHABET_H

#include "frontend/regex/records.h"
#include "frontend/regex/tree.h"

/* All zeros is empty. */
typedef struct spl_alphabet {
    spl_buffer starts;  /* uint32_t: where each piece of Unicode starts, and where the last stops */
    spl_buffer symbols; /* uint32_t: the symbol of each piece */
    spl_buffer examples; /* uint32_t: a character of each symbol */
} spl_alphabet;

/* A failure stays in the records. */
void spl_alphabet_init(spl_alphabet *alphabet, spl_records *records, const spl_regex_tree *tree);
void spl_alphabet_free(spl_alphabet *alphabet, const sampler_allocator *allocator);

/* The first node with the same set as this character or boundary. */
uint32_t spl_first_with_set(spl_records *records, const spl_regex_tree *tree, uint32_t number);

/* The term for one character out of some symbols, given in rising order as a record of symbols. */
spl_term spl_alphabet_encode(const spl_alphabet *alphabet, spl_records *records,
                             spl_regex_mode mode, spl_record *symbols);

#endif
