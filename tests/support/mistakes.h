/* Sources that are wrong, or cut short. */
#ifndef TESTS_SUPPORT_MISTAKES_H
#define TESTS_SUPPORT_MISTAKES_H

#include "support/grammar.h"

/* A source that does not compile over the byte vocabulary, with the place and some of the words. */
struct mistake {
    const char *source;
    uint32_t line, column;
    const char *cause;
};

void check_mistakes(sampler_syntax syntax, sampler_status status, const struct mistake *mistakes,
                    size_t count);

/*
 * Compiles each start of a valid source, from a buffer that ends with it, for a sanitizer to watch.
 * Each must compile or have a syntax error.
 */
void check_each_cut(sampler_syntax syntax, const char *source);

#endif
