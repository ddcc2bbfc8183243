/* The tests' own random numbers, which are the same on every platform. */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct random {
    uint64_t state; /* any value is a good seed */
};

uint64_t random_bits(struct random *random);
size_t random_below(struct random *random, size_t bound);
bool random_one_in(struct random *random, size_t odds);
double random_between(struct random *random, double low, double high);

/* Nearly normal, with mean 0 and deviation 1. */
double random_normal(struct random *random);

/* From 1 to `most`, with every order of magnitude about as likely. */
size_t random_size(struct random *random, size_t most);

#define RANDOM_ITEM(random, array) ((array)[random_below(random, sizeof(array) / sizeof(*(array)))])

#endif
