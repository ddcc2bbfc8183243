/* Running tests on a small stack, with caps on memory and on processor time. */
#ifndef TESTS_LIMITS_CAPS_H
#define TESTS_LIMITS_CAPS_H

#include "support/test.h"

/* What main returns. The process gets so many gigabytes, and five minutes for each of them. */
#define RUN_UNDER_CAPS(tests, gigabytes) run_under_caps(tests, COUNT_OF(tests), gigabytes)

int run_under_caps(const struct CMUnitTest *tests, size_t count, unsigned gigabytes);

#endif
