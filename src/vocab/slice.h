/*
 * A *slice* divides the tokens below a heavy node that go on with a character of `first`. Those
 * whose later characters all lie in `loop` are its *inside*, which a mask can take at once. Each of
 * the others has an *exit*: the node of its first byte outside the loop.
 *
 * Slices depend on no grammar, so the vocabulary keeps the latest ones for all grammars.
 */
#ifndef SPL_VOCAB_SLICE_H
#define SPL_VOCAB_SLICE_H

#include "vocab/vocab.h"

/*
 * The vocabulary keeps slices up to this many bytes for each of its tokens, and up to this number.
 */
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

/* Lists the tokens of a bitset, which has `count`. */
void spl_list_tokens(const uint32_t *bits, uint32_t *list, size_t count);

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

    /* The last character of one of these may be unfinished, if it can still become a common one. */
    spl_token_set inside;

    /*
     * The root of the trie pruned to the ways to the exits. Its inner nodes are *passages*, which
     * hold no tokens. Its leaves are copies of the exits, whose children are those in the trie.
     */
    spl_trie_node exits;

    /* The ASCII exits again, merged: see suffixes.h. `is_merged` is false if that was not done. */
    spl_trie_node suffixes;
    uint8_t longest_run[128]; /* the most bytes from the node to an exit by each character */
};

/* A reference to the slice, or NULL if memory runs out. */
spl_slice *spl_slice_get(sampler_vocab *vocab, const spl_trie_node *node, const spl_slice_key *key);

/* Gives back the references in a buffer of spl_slice pointers, and empties it. */
void spl_slices_release(sampler_vocab *vocab, spl_buffer *slices);

#endif
