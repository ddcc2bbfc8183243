/*
 * A slice is the part of the vocabulary that a loop over some characters swallows whole. With it,
 * a mask takes those tokens from a bitset, and walks only to the few that leave the loop.
 *
 * Slices depend on no grammar, so the vocabulary keeps the latest ones for all.
 */
#ifndef SPL_VOCAB_SLICE_H
#define SPL_VOCAB_SLICE_H

#include "vocab/vocab.h"

/* What the vocabulary may keep, for each token. */
enum { SPL_SLICE_BYTES_PER_TOKEN = 64, SPL_MAX_KEPT_SLICES = 1024 };

/* A bitset, or a list of ids. */
typedef struct spl_token_set {
    const uint32_t *words; /* NULL for no tokens */
    size_t listed;         /* the length of the list; 0 for a bitset */
} spl_token_set;

/* Whether so many tokens are quicker to write from a bitset than from a list. */
static inline bool spl_is_worth_a_bitset(const sampler_vocab *vocab, size_t tokens)
{
    enum { WORDS_PER_LISTED_TOKEN = 8 };
    return tokens > vocab->words / WORDS_PER_LISTED_TOKEN;
}

/* The tokens below a heavy node whose next character is in `first`. It has no padding. */
typedef struct spl_slice_key {
    spl_charset first; /* beyond ASCII, the same as `loop` or empty */
    spl_charset loop;
    uint64_t children_at; /* the place in the trie of that node's children */
} spl_slice_key;

struct spl_slice {
    spl_slice_key key;
    size_t references; /* under the vocabulary's lock */
    size_t bytes;

    /* Those whose later characters are all in `loop`. The last may be unfinished, if common. */
    spl_token_set inside;

    /* The way to the others: a tree of passages, and copies of the nodes where they leave. */
    spl_trie_node exits;

    /* The nodes where they leave by an ASCII character, merged. Not a merged node if too many. */
    spl_trie_node suffixes;
    uint8_t longest_run[128]; /* in bytes, before each such character */
};

/* A reference to the slice, or NULL if memory runs out. */
spl_slice *spl_slice_get(sampler_vocab *vocab, const spl_trie_node *node, const spl_slice_key *key);

/* Gives back the references in a buffer of spl_slice pointers, and empties it. */
void spl_slices_release(sampler_vocab *vocab, spl_buffer *slices);

#endif
