/* The counter-based generator. Its output is a promise to users, and never changes. */
#ifndef SPL_BASE_RANDOM_H
#define SPL_BASE_RANDOM_H

#include <stdint.h>

/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): replaces the counter by its image. */
void spl_philox(uint32_t counter[4], uint64_t key);

/* The 32-bit FNV-1a hash of a name, which identifies a kind of stream. */
uint32_t spl_stream_kind(const char *name);

/*
 * A multiple of 2^-53 in [0, 1), which depends on the arguments alone. It is the number at
 * `ordinal` in the stream `kind`, for the step that `position` and `attempt` name (see
 * sampler_step). With no state to keep, clone and rollback cost nothing.
 */
double spl_random(uint64_t seed, uint32_t kind, uint32_t ordinal, uint64_t position,
                  uint64_t attempt);

#endif
