/* Tables of sources that must not compile. */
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

#endif
