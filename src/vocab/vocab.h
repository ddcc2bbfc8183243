/* The vocabulary, inside: the tokens' bytes, and a trie of those that are text. */
#ifndef SPL_VOCAB_VOCAB_H
#define SPL_VOCAB_VOCAB_H

#include "base/lock.h"
#include "base/memory.h"
#include "vocab/charset.h"

/* Bytes of a token past this many are irregular, which bounds everything about slices. */
enum { SPL_SLICE_DEPTH = 128 };

/*
 * A node of the trie, of a slice's tree of exits (slice.h), or of its merged suffixes (suffixes.h).
 *
 * A node is *heavy* if a slice may start there: the way to it is whole, regular characters, and so
 * many tokens lie below it that a slice pays. *Duplicates* are tokens with the same bytes.
 */
typedef struct spl_trie_node {
    union {
        const struct spl_trie_node *children; /* side by side, by rising byte */
        size_t children_at;                   /* while a slice is being built */
    };
    union {
        sampler_token token;  /* the first that ends here, if any */
        spl_buckets exits;    /* for a passage: the buckets by which its tokens leave the slice */
        uint32_t token_count; /* for a merged node; see suffixes.h */
    };
    unsigned child_count : 9;
    unsigned has_duplicates : 1; /* more tokens end here: see spl_vocab_duplicate */
    unsigned is_heavy : 1;
    unsigned is_last_child : 1; /* of its parent in the trie */
    unsigned is_passage : 1;    /* only in slices */
    unsigned is_merged : 1;     /* only in merged suffixes */
    unsigned byte : 8;
    unsigned member : 8; /* of a charset: the character that this byte starts, continues or ends */
} spl_trie_node;

/* What lies strictly below a node. It is filed under the node's first child. */
typedef struct spl_subtree {
    uint32_t first, end;      /* its tokens, in `by_bytes` */
    spl_buckets buckets;      /* of all the bytes below */
    uint8_t longest;          /* of its tokens, in characters; saturates */
    uint8_t characters_above; /* on the way from the root to the node */
    bool is_regular;          /* that way is whole characters, with no irregular byte */
} spl_subtree;

typedef struct spl_slice spl_slice;

/* The lock guards the members that follow it. The rest never change. */
struct sampler_vocab {
    sampler_vocab *self; /* users hold a const pointer; the lock is reached through this one */
    sampler_allocator allocator;
    size_t count;
    size_t words;   /* in a mask */
    size_t longest; /* text token, in bytes */

    spl_buffer bytes;
    spl_buffer offsets;      /* uint32_t: where each token starts in `bytes`, and the end */
    spl_buffer flags;        /* uint8_t */
    spl_buffer end_tokens;   /* sampler_token */
    spl_buffer other_tokens; /* sampler_token: special or empty, and no end token; by bytes */
    spl_buffer other_ranges; /* spl_range: the same tokens, by id */
    spl_buffer specials;     /* sampler_token: special or end tokens with a spelling; by bytes */
    bool special_starts[UINT8_MAX + 1]; /* the first bytes of those */

    spl_buffer by_bytes;       /* sampler_token: the text tokens, sorted */
    spl_buffer comma_tokens;   /* those of them that hold a comma */
    spl_buffer quote_tokens;   /* and a double quote */
    spl_buffer next_duplicate; /* sampler_token, for each token */
    spl_buffer nodes;          /* spl_trie_node, the root first */
    spl_buffer subtrees;       /* spl_subtree */
    spl_buffer short_masks;    /* see spl_vocab_short_mask */

    spl_lock lock;
    size_t references;
    spl_buffer slices; /* spl_slice pointers, least recently used first */
    size_t slice_bytes;
    uint64_t fingerprint; /* 0 until saving or loading first needs it */
};

/* Takes a reference, which sampler_vocab_free gives back. */
sampler_vocab *spl_vocab_hold(const sampler_vocab *vocab);

/* A stable sort, with `next_duplicate` as its scratch space. False if memory runs out. */
bool spl_sort_by_bytes(sampler_vocab *vocab, spl_buffer *list);

/* Sorts the tokens, and builds `next_duplicate` to `short_masks`. False if memory runs out. */
bool spl_vocab_index(sampler_vocab *vocab);

static inline size_t spl_token_count(const spl_buffer *tokens)
{
    return SPL_BUFFER_COUNT(tokens, sampler_token);
}

/* `token` must be in range. */
static inline sampler_piece spl_vocab_piece(const sampler_vocab *vocab, sampler_token token)
{
    const uint32_t *offset = (const uint32_t *)vocab->offsets.data + token;
    return (sampler_piece){(const char *)vocab->bytes.data + offset[0], offset[1] - offset[0],
                           ((const uint8_t *)vocab->flags.data)[token]};
}

static inline bool spl_piece_is_text(sampler_piece piece)
{
    return piece.flags == 0 && piece.length > 0;
}

static inline const spl_trie_node *spl_vocab_root(const sampler_vocab *vocab)
{
    return vocab->nodes.data;
}

/* Whether it is a node of the trie or a copy of one, and so stands for a single prefix. */
static inline bool spl_is_prefix(const spl_trie_node *node)
{
    return !node->is_passage && !node->is_merged;
}

/*
 * The child with this byte, or NULL. Children are sorted, so its index is at most `byte`, and at
 * least `byte` less the number of bytes that have no child. Only that range is bisected.
 */
static inline const spl_trie_node *spl_trie_child(const spl_trie_node *node, unsigned byte)
{
    size_t missing = UINT8_MAX + 1 - (size_t)node->child_count;
    size_t first = byte > missing ? byte - missing : 0;
    size_t count = spl_min(byte + 1, node->child_count) - first;
    if (count == 0)
        return NULL;
    const spl_trie_node *child = node->children + first;
    for (; count > 1; count -= count / 2)
        child += child[count / 2].byte <= byte ? count / 2 : 0;
    return child->byte == byte ? child : NULL;
}

/* The next token with the same bytes, or SAMPLER_NO_TOKEN. */
static inline sampler_token spl_vocab_duplicate(const sampler_vocab *vocab, sampler_token token)
{
    return ((const sampler_token *)vocab->next_duplicate.data)[token];
}

/* `node` has children, and is a prefix. */
static inline const spl_subtree *spl_vocab_subtree(const sampler_vocab *vocab,
                                                   const spl_trie_node *node)
{
    return (const spl_subtree *)vocab->subtrees.data + (node->children - spl_vocab_root(vocab));
}

/*
 * A mask of all tokens with at most so many characters, where an unfinished one counts. NULL if no
 * slice can hold a longer token, so that no limit is needed.
 */
static inline const uint32_t *spl_vocab_short_mask(const sampler_vocab *vocab, size_t characters)
{
    size_t offset = characters * vocab->words;
    bool is_stored = offset < SPL_BUFFER_COUNT(&vocab->short_masks, uint32_t);
    return is_stored ? (const uint32_t *)vocab->short_masks.data + offset : NULL;
}

static inline void spl_mask_set(uint32_t *bits, sampler_token token)
{
    bits[(uint32_t)token / 32] |= UINT32_C(1) << (uint32_t)token % 32;
}

#endif
