/*
 * The store of terms. A term is a language, and also a state: the term for "what may still come".
 * Reading a byte takes one term to another, its derivative (Brzozowski, 1964).
 *
 * Terms are hash-consed, and a term's children have lower numbers than it has. Once the grammar is
 * linked, only SPL_NOTHING matches nothing, so every other state can be completed.
 */
#ifndef SPL_TERMS_STORE_H
#define SPL_TERMS_STORE_H

#include "base/arena.h"
#include "base/tuples.h"
#include "terms/node.h"
#include "vocab/vocab.h"

#include <string.h>

typedef struct spl_rule {
    spl_term body;
    spl_term call; /* SPL_NOTHING unless the rule is recursive and in use */
} spl_rule;

/* What free text waits for. */
typedef struct spl_late_start {
    spl_buffer patterns; /* spl_trigger_pattern */
    spl_term grammar;
    spl_term resumed; /* the state after the grammar is complete; SPL_NOTHING to end there */
} spl_late_start;

struct spl_terms {
    sampler_allocator allocator;
    const sampler_vocab *vocab;

    spl_buffer nodes;
    spl_buffer words;
    spl_buffer table; /* of terms, with tags: open addressing, with 0 for a free slot */
    size_t permanent; /* terms of the grammar itself, which are never collected */
    size_t permanent_words;
    spl_term ascii[128]; /* the terms of single characters, once made */

    spl_buffer rules;
    spl_buffer named_tokens;    /* spl_range: the ids that token terminals name */
    spl_buffer token_intervals; /* spl_range: runs of ids that no terminal tells apart */
    spl_late_start late_start;

    /* What has been worked out. It can all be forgotten. */
    spl_arena memos;
    spl_tuple_map refinements;
    spl_tuple_map relaxations;
    uint32_t partition_count;
    struct spl_partition_builder *draft; /* of a partition */
    size_t bytes_after_collection;

    /* Stacks. Whoever pushes onto one restores its size. */
    spl_buffer scratch; /* words of lists in the making */
    spl_buffer pending; /* terms that an evaluation waits for */
    unsigned recursion;

    size_t work_left;
    sampler_status status;
    const char *failure;
};

/* False if memory runs out; spl_terms_free is still due. */
bool spl_terms_init(spl_terms *terms, const sampler_vocab *vocab,
                    const sampler_allocator *allocator);
void spl_terms_free(spl_terms *terms);

/* Clears any failure, and allows so much work. */
void spl_terms_begin(spl_terms *terms, size_t work);

/* Records the first failure, and gives SPL_NOTHING. `why` is a constant. */
spl_term spl_terms_fail(spl_terms *terms, sampler_status status, const char *why);
spl_term spl_terms_fail_memory(spl_terms *terms);

static inline bool spl_terms_ok(const spl_terms *terms)
{
    return terms->status == SAMPLER_OK;
}

/* These record a failure of their own. The first two take memory among the memos, as work. */
void *spl_terms_remember(spl_terms *terms, size_t size);
void *spl_terms_copy(spl_terms *terms, const void *data, size_t size);
bool spl_terms_grow(spl_terms *terms, spl_buffer *buffer, size_t more);

static inline bool spl_terms_append(spl_terms *terms, spl_buffer *buffer, const void *data,
                                    size_t size)
{
    bool has_room = size <= buffer->capacity - buffer->size;
    if (has_room ? !spl_terms_ok(terms) : !spl_terms_grow(terms, buffer, size))
        return false;
    if (size > 0)
        memcpy((char *)buffer->data + buffer->size, data, size);
    buffer->size += size;
    return true;
}

/* Files a value under a lasting copy of the key. */
bool spl_terms_put(spl_terms *terms, spl_tuple_map *map, const uint32_t *key, size_t length,
                   const void *value);

/* Gives an empty buffer `count` words of `value`. */
uint32_t *spl_terms_fill(spl_terms *terms, spl_buffer *buffer, size_t count, uint32_t value);

/* ---- Reading. Making any term may move the nodes and the words. ----------------------------- */

static inline size_t spl_terms_count(const spl_terms *terms)
{
    return terms->nodes.size / sizeof(spl_node);
}

static inline spl_node *spl_node_of(const spl_terms *terms, spl_term term)
{
    return (spl_node *)terms->nodes.data + term;
}

static inline bool spl_term_has(const spl_terms *terms, spl_term term, unsigned flags)
{
    return spl_node_of(terms, term)->flags & flags;
}

static inline bool spl_term_is(const spl_terms *terms, spl_term term, spl_term_kind kind)
{
    return spl_node_of(terms, term)->kind == kind;
}

static inline uint32_t *spl_list_of(const spl_terms *terms, const spl_node *node)
{
    return (uint32_t *)terms->words.data + node->list.start;
}

static inline size_t spl_list_length(const spl_node *node)
{
    return node->list.length;
}

static inline const spl_range *spl_ranges_of(const spl_terms *terms, const spl_node *node)
{
    return (const spl_range *)spl_list_of(terms, node);
}

static inline spl_rule *spl_rule_of(const spl_terms *terms, const spl_node *node)
{
    return (spl_rule *)terms->rules.data + node->rule.number;
}

/* The terms that a node is made of, which leaves out the body of a rule. */
size_t spl_children_of(const spl_terms *terms, spl_node *node, spl_term **children);

/* SPL_UNKNOWN past the last. */
spl_term spl_child_at(const spl_terms *terms, spl_term term, size_t index);

/* ---- Making, without any simplification ----------------------------------------------------- */

spl_term spl_intern(spl_terms *terms, spl_term_kind kind, uint32_t a, uint32_t b, uint32_t c);

/* The list is the scratch stack from `base` on, and is popped. */
spl_term spl_intern_list(spl_terms *terms, spl_term_kind kind, uint32_t a, size_t base);

/* Works out the flags and lengths of a new node from its children. */
void spl_fill_properties(const spl_terms *terms, spl_node *node);

static inline size_t spl_scratch_top(const spl_terms *terms)
{
    return terms->scratch.size / sizeof(uint32_t);
}

static inline uint32_t *spl_scratch_at(const spl_terms *terms, size_t index)
{
    return (uint32_t *)terms->scratch.data + index;
}

static inline void spl_scratch_cut(spl_terms *terms, size_t top)
{
    terms->scratch.size = top * sizeof(uint32_t);
}

static inline void spl_push_word(spl_terms *terms, spl_buffer *stack, uint32_t word)
{
    if (stack->capacity - stack->size < sizeof word && !spl_terms_grow(terms, stack, sizeof word))
        return;
    *(uint32_t *)((char *)stack->data + stack->size) = word;
    stack->size += sizeof word;
}

static inline void spl_push(spl_terms *terms, uint32_t word)
{
    spl_push_word(terms, &terms->scratch, word);
}

/* ---- Forgetting ----------------------------------------------------------------------------- */

/* Drops every memo. */
void spl_terms_forget(spl_terms *terms);

/* Makes all present terms permanent. */
void spl_terms_seal(spl_terms *terms);

/* The memory that a collection would win back, with room for the arrays' next doubling. */
size_t spl_terms_cache_bytes(const spl_terms *terms);

/*
 * Forgets, and drops the terms that are neither permanent nor reached from a root. `each_root`
 * must call `visit` once on each place that holds a root, which may get a new number. Cannot fail.
 */
typedef void spl_root_visitor(spl_terms *terms, spl_term *root);
void spl_terms_collect(spl_terms *terms, void (*each_root)(void *context, spl_root_visitor *visit),
                       void *context);

#endif
