/*
 * The native half of the grammar benchmark, which its scripts load through ctypes. Steps are timed
 * here, so that no engine with a C interface pays for a call from Python.
 */
#ifndef REPLAY_H
#define REPLAY_H

#include <sampler.h>

/* `mask` and `accept` return 0 for success, as libsampler's and llguidance's own functions do. */
struct replay_engine {
    int32_t (*mask)(void *matcher, uint32_t *bits, size_t mask_size);
    int32_t (*accept)(void *matcher, sampler_token token);
    bool (*allows)(void *matcher, sampler_token token); /* NULL if `mask` writes the bits */
    uint32_t *bits;
    size_t mask_size; /* in the engine's own unit */
};

enum replay_outcome { REPLAY_ACCEPTED, REPLAY_REJECTED, REPLAY_FAILED, REPLAY_OUT_OF_TIME };

/*
 * Masks before each token, and accepts each but the last, which is the end token. Writes the time
 * of each step that it took to `steps_us`, and their number to `*steps`.
 */
enum replay_outcome replay_tokens(const struct replay_engine *engine, void *matcher,
                                  const sampler_token *tokens, size_t count, double budget_us,
                                  double *steps_us, size_t *steps);

/* The median time of one vector read of `width` freshly written logits. */
double replay_floor_us(size_t width);

struct replay_heap {
    size_t live, peak;
};

/* An allocator over malloc that keeps its counts in `heap`, for one thread. */
sampler_allocator replay_allocator(struct replay_heap *heap);

#endif
