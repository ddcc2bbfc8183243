/* What every fuzz target has: libFuzzer's entry point, and a way to report a broken promise. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <sampler.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define REQUIRE(condition) ((condition) ? (void)0 : report_broken(#condition, __FILE__, __LINE__))

_Noreturn static inline void report_broken(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

/* A failure has a status and a message. */
static inline void require_explained(const sampler_error *error)
{
    REQUIRE(error->status != SAMPLER_OK);
    REQUIRE(error->message[0] != '\0');
    REQUIRE(memchr(error->message, '\0', sizeof error->message));
}

#endif
