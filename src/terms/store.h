/*
 * The store of terms. A term is a language, and also a state: the term for "what may still come".
 * Reading a byte takes one term to another, its derivative (Brzozowski, 1964). The text so far is a
 * sentence if the state is *nullable*, which is to say that it matches the empty text.
 * docs/grammar-engine.md has the whole method, with examples and a glossary.
 *
 * Three invariants hold:
 *
 * - Terms are hash-consed: making a term that exists gives its old number. So states compare by
 *   number, and what is worked out about a term serves every place where it occurs.
 * - A term's children have lower numbers than it has. A recursive rule refers to its body by the
 *   rule's number, not as a child, so the terms have no cycle.
 * - Once the grammar is linked, only SPL_NOTHING matches nothing. So every other state can be
 *   completed, and a token is allowed exactly if its bytes do not lead to SPL_NOTHING.
 *
 * Failure is sticky. Once memory or the work limit has run out, constructors give SPL_NOTHING and
 * nothing more is memoised, so code need check only where it loops or keeps a result.
 *
 * Threads use the store one at a time, in turns. Beside that, readers follow the derivatives that
 * are known (grammar/access.c), so a node's memo and a memo's derivatives must be *published*.
 */
#ifndef SPL_TERMS_STORE_H
#define SPL_TERMS_STORE_H

#include "base/arena.h"
#include "base/readers.h"
#include "base/tuples.h"
#include "base/turns.h"
#include "terms/node.h"
#include "vocab/vocab.h"

#include <string.h>

typedef struct spl_rule {
    spl_term body;
    spl_term call; /* SPL_NOTHING unless the rule is recursive and in use */
} spl_rule;

struct spl_terms {
    sampler_allocator allocator;
    const sampler_vocab *vocab;

    spl_buffer nodes; /* spl_node: a term is an index here */
    spl_buffer words; /* uint32_t: the lists of the nodes that have one */
    spl_buffer table; /* finds a term by its contents: open addressing, with 0 for a free slot */
    size_t permanent; /* terms of the grammar itself, which are never collected */
    size_t permanent_words;
    spl_term ascii[128]; /* the terms of single characters, once made */

    spl_buffer rules;           /* spl_rule */
    spl_buffer named_tokens;    /* spl_range: the ids that token terminals name */
    spl_buffer token_intervals; /* spl_range: runs of ids that no terminal tells apart */
    spl_buffer spelt_tokens;    /* spl_range: the single ids that literals spell, sorted */

    bool has_checks;            /* see spl_term_checked */
    bool has_spaced_separators; /* see spl_note_separator */
    uint64_t entries_due;       /* demanded beyond a container's first: see spl_demand_entries */

    /* What has been worked out. It can all be forgotten. */
    spl_arena memos;
    spl_tuple_map refinements;   /* partitions, by those that they refine */
    spl_tuple_map relaxations;   /* for masks/relax.c */
    spl_tuple_map item_branches; /* for item_trie.c */
    spl_tuple_map unit_vertices; /* for unit_graph.c */
    struct spl_gauge *gauges;    /* a list, for ending/ */
    uint32_t partition_count;
    struct spl_partition_builder *partition_builder;
    size_t bytes_after_collection;

    /* Stacks. Whoever pushes onto one restores its size. */
    spl_buffer scratch; /* words of lists in the making */
    spl_buffer pending; /* terms that an evaluation waits for */
    unsigned recursion;

    /* The present call into the library. */
    size_t work_left;
    sampler_status status;
    const char *failure;

    spl_turns turns;
    size_t paused_calls; /* they hold terms and memos, so nothing may be collected */
    spl_readers readers;
};

/* False if memory runs out; spl_terms_free is still due. */
bool spl_terms_init(spl_terms *terms, const sampler_vocab *vocab,
                    const sampler_allocator *allocator);
void spl_terms_free(spl_terms *terms);

/* ---- Failure, work and memory (work.c) ------------------------------------------------------ */

/* Clears any failure, and allows so much work. */
void spl_terms_begin(spl_terms *terms, size_t work);

/* Records the first failure, and gives SPL_NOTHING. `why` is a constant. */
spl_term spl_terms_fail(spl_terms *terms, sampler_status status, const char *why);
spl_term spl_terms_fail_memory(spl_terms *terms);

static inline bool spl_terms_ok(const spl_terms *terms)
{
    return terms->status == SAMPLER_OK;
}

/* A long job can let others have turns, unless the terms have failed or a stack is in use. */
static inline bool spl_terms_can_pause(const spl_terms *terms)
{
    return spl_terms_ok(terms) && terms->scratch.size == 0 && terms->pending.size == 0 &&
           terms->recursion == 0;
}

/*
 * Between these two the job may give up its turn. Others then make terms and memos, but collect
 * nothing. The first returns the work that is left. A job that has paused must announce news when
 * it ends, since a collection may be waiting for that.
 */
size_t spl_terms_pause(spl_terms *terms);
void spl_terms_resume(spl_terms *terms, size_t work_left);

/* Pauses, and yields the turn, if that is wanted. The scratch stack may be in use, and is kept. */
void spl_terms_yield(spl_terms *terms);

/* All these record a failure of their own. */

/* Memory that lasts as long as the memos do, and counts as work. NULL on failure. */
void *spl_terms_remember(spl_terms *terms, size_t size);
void *spl_terms_copy(spl_terms *terms, const void *data, size_t size);

/* Makes room in a buffer for `more` bytes. */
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

/* Puts a value into a map, under a copy of the key that lasts as long as the memos do. */
bool spl_terms_put(spl_terms *terms, spl_tuple_map *map, const uint32_t *key, size_t length,
                   void *value);

/* Gives an empty buffer `count` words of `value`. */
uint32_t *spl_terms_fill(spl_terms *terms, spl_buffer *buffer, size_t count, uint32_t value);

/* ---- Reading. Making any term may move the nodes and the words. ----------------------------- */

static inline size_t spl_terms_count(const spl_terms *terms)
{
    return SPL_BUFFER_COUNT(&terms->nodes, spl_node);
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

/* Whether a buffer of sorted spl_range has a token's id. */
static inline bool spl_ranges_have(const spl_buffer *ranges, sampler_token token)
{
    return spl_ranges_touch(ranges->data, SPL_BUFFER_COUNT(ranges, spl_range),
                            (spl_range){(uint32_t)token, (uint32_t)token});
}

static inline bool spl_ranges_are_equal(const spl_buffer *one, const spl_buffer *other)
{
    return one->size == other->size &&
           (one->size == 0 || memcmp(one->data, other->data, one->size) == 0);
}

/* Whether a token terminal names the token, which is then not text. It is known after linking. */
static inline bool spl_is_named(const spl_terms *terms, sampler_token token)
{
    return spl_ranges_have(&terms->named_tokens, token);
}

/* Counts the terms that a node is made of, and points to them. A rule's body is not among them. */
size_t spl_children_of(const spl_terms *terms, spl_node *node, spl_term **children);

/* SPL_UNKNOWN past the last. */
spl_term spl_child_at(const spl_terms *terms, spl_term term, size_t index);

/* ---- Making, without any simplification ----------------------------------------------------- */

/* The operands are in the order of the kind's struct in spl_node; those that it lacks are 0. */
spl_term spl_intern(spl_terms *terms, spl_term_kind kind, uint32_t a, uint32_t b, uint32_t c);

/* For a kind with a list. That is the scratch stack from `base` on, and is popped. */
spl_term spl_intern_list(spl_terms *terms, spl_term_kind kind, uint32_t first_operand, size_t base);

/* Works out the flags and lengths of a new node from its children. */
void spl_fill_properties(const spl_terms *terms, spl_node *node);

/* ---- The scratch stack, on which lists are put together ------------------------------------- */

/* A function notes the top as its `base`, pushes, and hands `base` to a call that pops. */
static inline size_t spl_scratch_top(const spl_terms *terms)
{
    return SPL_BUFFER_COUNT(&terms->scratch, uint32_t);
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

/* Makes all present terms permanent. It is called once, when compiling is done. */
void spl_terms_seal(spl_terms *terms);

/* The memory that those take. */
size_t spl_terms_permanent_bytes(const spl_terms *terms);

/* The memory that a collection would win back, with room for the arrays' next doubling. */
size_t spl_terms_cache_bytes(const spl_terms *terms);

/*
 * Forgets, and drops the terms that are neither permanent nor reached from a root. `each_root`
 * must call `visit` once on each place that holds a root, which may get a new number. Cannot fail.
 * Readers must be shut out.
 */
typedef void spl_root_visitor(spl_terms *terms, spl_term *root);
void spl_terms_collect(spl_terms *terms, void (*each_root)(void *context, spl_root_visitor *visit),
                       void *context);

#endif
