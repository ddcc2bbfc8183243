/*
 * The native half of the grammar benchmark, which its scripts load through ctypes. Steps are timed
 * here, so that no engine with a C interface pays for a call from Python.
 *
 * The module holds a copy of the library, which works on the objects that the Python package makes.
 * So both must come from one build.
 */
#ifndef REPLAY_H
#define REPLAY_H

#include <sampler.h>

/* `mask` and `accept` return 0 for success, as libsampler's and llguidance's own functions do. */
struct replay_engine {
    int32_t (*mask)(void *matcher, uint32_t *bits, size_t mask_size);
    int32_t (*accept)(void *matcher, sampler_token token);
    bool (*allows)(void *matcher, sampler_token token); /* NULL if `mask` writes the bits */
    const char *(*error)(void *matcher);                /* NULL if it has no messages */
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

/* The engine's message for the last call that failed, or "". */
const char *replay_error(const struct replay_engine *engine, void *matcher);

/* The median time of one vector read of `width` freshly written logits. */
double replay_floor_us(size_t width);

/* The time to build another vocabulary of the same tokens, from an array that is ready. */
double replay_vocab_us(const sampler_vocab *vocab);

/* An allocator over malloc, for one thread, and the bytes that it counts. */
struct replay_heap {
    size_t live, peak;
    sampler_allocator allocator;
};

/* It is never freed, since Python may release what it served as late as at its exit. */
struct replay_heap *replay_heap_new(void);

const sampler_allocator *replay_allocator(const struct replay_heap *heap);

#endif
