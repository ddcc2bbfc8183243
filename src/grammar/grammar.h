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
} spl_position;

/* The positions of one matcher. A collection renumbers their states, or makes old ones unknown. */
typedef struct spl_trail {
    struct spl_trail *next, *previous;
    spl_buffer positions;  /* the start, and one for each token */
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
    spl_buffer token_triggers;
    spl_buffer dropped; /* what lenient mode left out of a schema, as strings end to end */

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

/* Makes it start at a linked term. The patterns of any text triggers must be in its terms. */
sampler_status spl_grammar_finish(sampler_grammar *grammar, spl_term start,
                                  const sampler_grammar_options *options, sampler_error *error);

/* ---- Running, under the lock ---------------------------------------------------------------- */

/* Renews the work limit. Over the cache's budget it collects, and states outside trails die. */
void spl_grammar_refresh(sampler_grammar *grammar);

/* Whether a token stands for its bytes: it is text, and no token terminal names it. */
bool spl_reads_as_text(const spl_terms *terms, sampler_token token);

/* Its state is SPL_NOTHING if the token is refused, or if the terms have failed. */
spl_position spl_grammar_step(sampler_grammar *grammar, spl_position from, sampler_token token);

/* Writes the first `words` words of the mask, which are at most the vocabulary's. */
void spl_grammar_mask(sampler_grammar *grammar, spl_term state, uint32_t *bits, size_t words);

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
