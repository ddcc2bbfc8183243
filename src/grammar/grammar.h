/* A compiled grammar: its terms, what they say about whole tokens, and the cache's budget. */
#ifndef SPL_GRAMMAR_GRAMMAR_H
#define SPL_GRAMMAR_GRAMMAR_H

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

/* The positions of one matcher. A collection renumbers their states, or makes old ones unknown. */
typedef struct spl_trail {
    struct spl_trail *next, *previous;
    spl_buffer positions;  /* the start, and one for each token */
    spl_position origin;   /* the start after a reset, which is without healing */
    spl_position ahead;    /* how far the present call has looked ahead */
    spl_position prepared; /* where spl_matcher_commit will go */
    size_t replayed;       /* the position that reading the tokens again has reached */
} spl_trail;

/* All from `lock` on, and every trail, is guarded by it. */
struct sampler_grammar {
    sampler_allocator allocator;
    sampler_vocab *vocab;
    size_t cache_budget;
    size_t max_work;
    spl_position start;
    spl_term late_triggers;    /* the table of the free text before it, or SPL_NOTHING */
    spl_buffer token_triggers; /* that end it too; of two for a token, the first counts */
    spl_buffer dropped;        /* what lenient mode left out of a schema, as strings end to end */

    spl_lock lock;
    size_t references;
    spl_terms terms;
    spl_masker masker;
    spl_trail *trails;
    size_t trail_bytes; /* at the last collection */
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

/* ---- Running, under the lock ---------------------------------------------------------------- */

/* Renews the work limit. Over the cache's budget it collects, and states outside trails die. */
void spl_grammar_refresh(sampler_grammar *grammar);

/* Whether a token stands for its bytes: it is text, and no token terminal names it. */
bool spl_reads_as_text(const spl_terms *terms, sampler_token token);

/* A position that no token has led to. */
spl_position spl_position_at(const spl_terms *terms, spl_term state);

/* Its state is SPL_NOTHING if the token is refused, or if the terms have failed. */
spl_position spl_grammar_step(sampler_grammar *grammar, spl_position from, sampler_token token,
                              bool is_end);

/* The two halves of that: the state after any other token, and whether an end token is allowed. */
spl_term spl_state_after_token(sampler_grammar *grammar, spl_term state, sampler_token token);
bool spl_may_end_with(spl_terms *terms, spl_term state, sampler_token token);

/* Moves a state past the first token or byte of a text, and returns its length; 0 if refused. */
size_t spl_read_prefill_piece(sampler_grammar *grammar, spl_term *state, sampler_text text);

/* Whether the state is the free text before the grammar, and what a token would trigger there. */
bool spl_awaits_late_start(const sampler_grammar *grammar, spl_term state);
const spl_token_trigger *spl_find_token_trigger(const sampler_grammar *grammar, spl_term state,
                                                sampler_token token);

/* The first words of a mask: at most as many as the vocabulary has. */
typedef struct spl_token_mask {
    uint32_t *bits;
    size_t words;
} spl_token_mask;

void spl_grammar_mask(sampler_grammar *grammar, spl_term state, spl_token_mask mask);

/*
 * Corrects a state's mask for further end tokens, given as spl_range. Returns one that the mask had
 * allowed and now does not, or SAMPLER_NO_TOKEN.
 */
sampler_token spl_mask_end_tokens(spl_terms *terms, spl_term state, const spl_buffer *ranges,
                                  spl_token_mask mask);

/* The one byte that can come next, or -1. */
int spl_grammar_forced_byte(sampler_grammar *grammar, spl_term state);

static inline size_t spl_trail_length(const spl_trail *trail)
{
    return SPL_BUFFER_COUNT(&trail->positions, spl_position);
}

static inline spl_position *spl_trail_at(const spl_trail *trail, size_t index)
{
    return (spl_position *)trail->positions.data + index;
}

#endif
