/*
 * A watermark, checked and with its defaults filled in: what the stages and the detector share. It
 * is no spl_builtin, whose numbers can be printed and read. It never changes, since a step works
 * out all else from the history. So rollbacks, drafts and saved chains need nothing of it.
 */
#ifndef SPL_SAMPLERS_WATERMARK_H
#define SPL_SAMPLERS_WATERMARK_H

#include "sampler.h"

typedef struct spl_watermark {
    sampler_allocator allocator;
    sampler_watermark_scheme scheme;
    uint64_t keys[SAMPLER_MAX_WATERMARK_KEYS];
    size_t key_count;
    size_t context_width;
    size_t lookback;
    bool skips_start;
    size_t table_size; /* 0 for Gumbel */
    uint8_t table[];   /* a bit an entry */
} spl_watermark;

/* These return NULL on failure. `allocator` must be checked. */
spl_watermark *spl_watermark_new(const sampler_watermark *given, const sampler_allocator *allocator,
                                 sampler_error *error);
sampler_stage *spl_watermark_stage_new(const sampler_watermark *given,
                                       const sampler_allocator *allocator, sampler_error *error);
void spl_watermark_free(void *mark);

static inline bool spl_watermark_reads_prompt(const spl_watermark *mark)
{
    return mark->scheme == SAMPLER_WATERMARK_SGLANG;
}

/* ---- Contexts ------------------------------------------------------------------------------- */

typedef struct spl_mark_context {
    sampler_token tokens[SAMPLER_MAX_WATERMARK_CONTEXT];
    size_t count;
} spl_mark_context;

/* The context of the set's step. False if that step is to stay unmarked. */
bool spl_watermark_context(const spl_watermark *mark, sampler_set *set, spl_mark_context *context);

/* ---- Gumbel --------------------------------------------------------------------------------- */

/* A key and a context, hashed as far as they can be without the token. */
typedef struct spl_gumbel_hash {
    sampler_watermark_scheme scheme;
    uint64_t key;
    uint32_t state[4];

    /* Philox gives the words of four tokens at once. */
    uint32_t quartet;
    uint32_t words[4];
} spl_gumbel_hash;

spl_gumbel_hash spl_gumbel_hash_of(const spl_watermark *mark, const sampler_token *context,
                                   size_t count);

/* The token's number u, which is above 0 and below 1. */
double spl_gumbel_u(spl_gumbel_hash *hash, sampler_token token);

sampler_status spl_gumbel_sample(void *state, sampler_set *set);

/* ---- SynthID -------------------------------------------------------------------------------- */

/* Sets the bits of the table, which are clear. */
void spl_synthid_fill_table(spl_watermark *mark, uint32_t seed);

uint64_t spl_synthid_hash_of(const sampler_token *context, size_t count);

/* 0 or 1. */
unsigned spl_synthid_g(const spl_watermark *mark, uint64_t context_hash, sampler_token token,
                       size_t layer);

sampler_status spl_synthid_sample(void *state, sampler_set *set);

#endif
