/* Our chains as llama.cpp's samplers, so that a comparison gives both the same parameters. */
#ifndef TRANSLATE_H
#define TRANSLATE_H

#include <llama.h>
#include <sampler.h>

/* What llama.cpp's samplers must be told besides their parameters. */
struct sequence {
    size_t vocab_size;
    uint64_t seed;
    size_t most_tokens; /* the prompt's included */
};

/*
 * A chain for llama_sampler_free(). If llama.cpp lacks one of the stages, returns NULL and sets
 * `*lacking`, unless that is NULL, to its name. Adds `dist` to `ours` if it has no selector.
 */
struct llama_sampler *translate_chain(sampler_chain *ours, const struct sequence *sequence,
                                      const char **lacking);

#endif
