/* A compiled grammar: its terms, what they say about whole tokens, and the cache's budget. */
#ifndef SPL_GRAMMAR_GRAMMAR_H
#define SPL_GRAMMAR_GRAMMAR_H

#include "base/capped_allocator.h"
#include "masks/masker.h"

/* A token that ends free text, and the state that it leads to. */
typedef struct spl_token_trigger {
    sampler_token token;
    spl_term state;
} spl_token_trigger;

/* Where a sequence stands after a token. */
typedef struct spl_position {
    spl_term state;      /* SPL_UNKNOWN once collected; reading the tokens again finds it */
    sampler_token token; /* that led here; SAMPLER_NO_TOKEN if the grammar was bypassed */
    bool can_end;
    bool has_ended;
    bool is_reasoning;
} spl_position;

/*
 * The positions of one matcher. A collection renumbers their states, or makes old ones unknown. So
 * the matcher changes its trail, or looks at a state there, only as a reader or in its turn.
 */
typedef struct spl_trail {
    spl_reader reader;     /* first, for spl_trail_of */
    spl_buffer positions;  /* the start, and one for each token */
    spl_position origin;   /* the start after a reset, which is without healing */
    spl_position ahead;    /* how far the present call has looked ahead */
    spl_position prepared; /* where spl_matcher_commit will go */
    size_t replayed;       /* the position that reading the tokens again has reached */
    uint64_t hits;         /* masks that it has found as a reader */
} spl_trail;

struct sampler_grammar {
    /* These never change once it is compiled. */
    sampler_allocator allocator;
    sampler_vocab *vocab;
    size_t max_work;
    uint64_t fingerprint; /* of what it was made from */
    spl_position start;
    spl_term late_triggers;    /* the table of the free text before it, or SPL_NOTHING */
    spl_buffer token_triggers; /* spl_token_trigger; of two for a token, the first counts */
    spl_buffer dropped;        /* for sampler_grammar_dropped: see compile/dropped.c */

    /* These are for the thread that has the terms' turn. */
    spl_terms terms;
    spl_masker masker;
    spl_capped_allocator counting; /* the terms' allocator, whose cap is SIZE_MAX */
    size_t chosen_budget;          /* of the cache; 0 for the default */
    size_t trail_bytes;            /* at the last collection */
    bool is_collection_due;
    uint64_t misses, collections;

    /* The lock of the terms' list of readers, which are the trails, guards these too. */
    size_t references;
    uint64_t hits_of_freed_matchers;
};

/* ---- Compiling ------------------------------------------------------------------------------ */

/* A grammar whose terms are ready for a front end. `options` are at full size. */
sampler_grammar *spl_grammar_begin(const sampler_vocab *vocab,
                                   const sampler_grammar_options *options, size_t text_length,
                                   sampler_error *error);

/* What the free text before a grammar waits for, apart from the triggers that are tokens. */
typedef struct spl_late_start {
    spl_buffer patterns; /* spl_trigger_pattern, still without targets; the terms' allocator's */
    spl_reasoning_marks reasoning; /* no trigger counts between these */
} spl_late_start;

/* Makes it start at a linked term. */
sampler_status spl_grammar_finish(sampler_grammar *grammar, spl_term start, spl_late_start *late,
                                  const sampler_grammar_options *options, sampler_error *error);

/* ---- Running, in a turn --------------------------------------------------------------------- */

/*
 * Renews the work limit. Over the cache's budget it collects, and states outside trails die. Other
 * threads may have turns before it returns.
 */
void spl_grammar_refresh(sampler_grammar *grammar);

/* Whether the cache may take what no matcher has asked for yet. */
bool spl_cache_has_room_to_spare(const sampler_grammar *grammar);

/* A position that no token has led to. */
spl_position spl_position_at(const spl_terms *terms, spl_term state);

/* Whether the state is the free text before the grammar. */
bool spl_awaits_late_start(const sampler_grammar *grammar, spl_term state);

/* ---- At any time ---------------------------------------------------------------------------- */

/* What a token would trigger in that free text, or NULL. */
const spl_token_trigger *spl_find_token_trigger(const sampler_grammar *grammar,
                                                sampler_token token);

static inline spl_trail *spl_trail_of(spl_reader *reader)
{
    return (spl_trail *)reader;
}

static inline size_t spl_trail_length(const spl_trail *trail)
{
    return SPL_BUFFER_COUNT(&trail->positions, spl_position);
}

static inline spl_position *spl_trail_at(const spl_trail *trail, size_t index)
{
    return (spl_position *)trail->positions.data + index;
}

#endif
