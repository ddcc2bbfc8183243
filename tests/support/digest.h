/* A hash of all that a run saw, by which two runs are compared. Start it at 0. */
#ifndef TESTS_SUPPORT_DIGEST_H
#define TESTS_SUPPORT_DIGEST_H

#include "support/random.h"

#include <string.h>

static inline void digest_number(uint64_t *digest, uint64_t number)
{
    *digest = random_bits(&(struct random){*digest ^ number});
}

static inline void digest_bytes(uint64_t *digest, const void *bytes, size_t length)
{
    const unsigned char *next = bytes;
    uint64_t word;
    for (; length >= sizeof word; length -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        digest_number(digest, word);
    }
    for (size_t i = 0; i < length; i++)
        digest_number(digest, next[i]);
}

#endif
