/*
 * Finding any of many phrases in a stream of bytes, by Aho and Corasick's automaton. Its nodes are
 * the prefixes of the phrases, and its state is the longest of them that the stream ends with. A
 * byte takes constant time on average, however many phrases there are.
 */
#ifndef SPL_BASE_PHRASES_H
#define SPL_BASE_PHRASES_H

#include "base/memory.h"

#include <string.h>

/* A node's index. 0 is the empty prefix, where a search starts. */
typedef uint32_t spl_phrase_state;

typedef struct spl_phrase_node {
    spl_phrase_state first_child; /* the children lie side by side */
    spl_phrase_state fallback;    /* the longest proper suffix that is a node too */
    uint16_t child_count;
    uint16_t length;
    uint16_t matched; /* the length of the longest phrase that this prefix ends with, or 0 */
    bool is_exempt;   /* it ends with the start of an exempt text */
} spl_phrase_node;

typedef struct spl_phrases {
    spl_buffer nodes;
    spl_buffer labels; /* the last byte of each node */
    bool ignores_case; /* of ASCII letters; the labels are then in lower case */
    spl_phrase_state from_start[UINT8_MAX + 1];
    uint64_t fingerprint; /* of the phrases, without the exempt texts */
} spl_phrases;

/* A phrase is not found where it lies inside an exempt text, after the first byte of that. */
typedef struct spl_phrase_list {
    const sampler_text *texts; /* the phrases, and then the exempt texts */
    size_t count, exempt_count;
} spl_phrase_list;

/*
 * Skips empty texts, and refuses those that are not UTF-8 or pass the limits of reply.h. `phrases`
 * must be all zeros but for `ignores_case`, and needs freeing even after a failure.
 */
sampler_status spl_phrases_build(spl_phrases *phrases, spl_phrase_list list,
                                 const sampler_allocator *allocator, sampler_error *error);
void spl_phrases_free(spl_phrases *phrases, const sampler_allocator *allocator);

static inline const spl_phrase_node *spl_phrase_at(const spl_phrases *phrases,
                                                   spl_phrase_state state)
{
    return (const spl_phrase_node *)phrases->nodes.data + state;
}

static inline uint8_t spl_phrase_label(const spl_phrases *phrases, char byte)
{
    return (uint8_t)(phrases->ignores_case && byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
}

static inline spl_phrase_state spl_phrases_step(const spl_phrases *phrases, spl_phrase_state state,
                                                char byte)
{
    const uint8_t *labels = phrases->labels.data;
    uint8_t label = spl_phrase_label(phrases, byte);
    while (state != 0) {
        const spl_phrase_node *node = spl_phrase_at(phrases, state);
        const uint8_t *child = memchr(labels + node->first_child, label, node->child_count);
        if (child)
            return (spl_phrase_state)(child - labels);
        state = node->fallback;
    }
    return phrases->from_start[label];
}

#endif
