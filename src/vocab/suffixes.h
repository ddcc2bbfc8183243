/*
 * A slice's exits and their subtrees, merged into one trie of what the tokens have left from the
 * exit on. A *merged* node stands for several nodes of the vocabulary's trie, and lists the tokens
 * of them all.
 */
#ifndef SPL_VOCAB_SUFFIXES_H
#define SPL_VOCAB_SUFFIXES_H

#include "vocab/vocab.h"

/* A tree in the making. Set `vocab`, and leave the rest zero. */
typedef struct spl_suffixes {
    const sampler_vocab *vocab;
    spl_buffer stack;  /* spl_trie_node: at first, the tops of the subtrees, which are ASCII */
    spl_buffer placed; /* lists of tokens, and runs of siblings */
    spl_trie_node root;
    bool is_too_deep;
    bool failed; /* for lack of memory */
} spl_suffixes;

/* Merges the subtrees on the stack, as children of `root`. */
void spl_suffixes_merge(spl_suffixes *suffixes);

/* Moves the tree into `room`, which has the size of `placed`, and returns its root. */
spl_trie_node spl_suffixes_move(const spl_suffixes *suffixes, void *room);

void spl_suffixes_free(spl_suffixes *suffixes);

/* The `token_count` tokens that end at a merged node. */
static inline const uint32_t *spl_merged_tokens(const spl_trie_node *node)
{
    return (const uint32_t *)(const void *)node->children - node->token_count;
}

#endif
