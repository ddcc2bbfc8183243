/*
 * Watermarks: marking an output with a secret key, and telling later from its tokens alone whether
 * it bears that mark. docs/watermarks.md has the methods.
 */
#ifndef SAMPLER_WATERMARK_H
#define SAMPLER_WATERMARK_H

#include "basics.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    SAMPLER_MAX_WATERMARK_KEYS = 64,
    SAMPLER_MAX_WATERMARK_CONTEXT = 64,
    SAMPLER_MAX_WATERMARK_TABLE = 1 << 24
};

typedef int32_t sampler_watermark_scheme;
enum {
    SAMPLER_WATERMARK_VLLM,   /* Gumbel, with vLLM's hash */
    SAMPLER_WATERMARK_SGLANG, /* Gumbel, with SGLang's */
    SAMPLER_WATERMARK_SYNTHID /* as in transformers */
};

/* Only the keys are required. A detector needs what the chain had. */
typedef struct sampler_watermark {
    size_t size;
    sampler_watermark_scheme scheme;
    const uint64_t *keys; /* one for Gumbel, and one a layer for SynthID */
    size_t key_count;

    /* The *context* of a step is so many tokens before it. 0 is 4. */
    size_t context_width;

    /*
     * A step stays unmarked if one of so many before it had the same context. 0 is 1,024 for
     * SynthID and else 8,192, and -1 is none.
     */
    int32_t lookback;
    bool skips_start; /* the output's first `context_width` tokens stay unmarked too */

    /*
     * SynthID's table of `table_size` entries (0 is 65,536), each 0 or 1. If it is NULL, it is the
     * one that transformers makes from `table_seed` on a CPU.
     */
    const uint8_t *table;
    size_t table_size;
    uint32_t table_seed;
} sampler_watermark;

/*
 * Appends "watermark", a selector, for Gumbel; or "synthid", which goes just before the selector.
 * The stage prints as that name alone, and no call gives its keys back.
 */
SAMPLER_API sampler_status sampler_chain_add_watermark(sampler_chain *chain,
                                                       const sampler_watermark *watermark);

typedef struct sampler_detection {
    size_t size;   /* set by the caller */
    size_t scored; /* the tokens that count: the first after each distinct context */

    /* Gumbel's sum, near `scored` for unmarked text; or SynthID's mean g, near 0.5. */
    double score;
    double p_value; /* the chance that unmarked text scores as much; 1 if nothing was scored */
} sampler_detection;

/* Looks for the mark in the output tokens of `text`. It needs neither a model nor a chain. */
SAMPLER_API sampler_status sampler_watermark_detect(const sampler_watermark *watermark,
                                                    sampler_history text,
                                                    const sampler_allocator *allocator,
                                                    sampler_detection *detection,
                                                    sampler_error *error);

#ifdef __cplusplus
}
#endif

#endif
