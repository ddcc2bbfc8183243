/* The tokens for what a grammar forces, before anyone has tried to accept them. */
#ifndef SPL_GRAMMAR_FORCED_H
#define SPL_GRAMMAR_FORCED_H

#include "grammar/matcher.h"
#include "vocab/continuation.h"

/* A stretch of forced text, and at most one whole token after it. */
typedef struct spl_stretch {
    char bytes[SPL_CONTINUATION_BYTES];
    size_t length;
    sampler_token tokens[SPL_CONTINUATION_BYTES + 1]; /* for a start of all that */
    size_t count;
    bool may_go_on; /* another stretch may follow those tokens */
} spl_stretch;

/* `before` is the end of the sequence so far. A failure is in the matcher's error. */
sampler_status spl_matcher_next_stretch(sampler_matcher *matcher, spl_tokenizer tokenizer,
                                        const spl_tail *before, spl_stretch *stretch);

#endif
