/*
 * Noticing that the output ends in several copies of one pattern of tokens. For each period p it
 * counts the latest tokens that equal the one p before; n copies are a run of p * (n - 1). So a
 * token takes constant time for each period, however many copies are asked for.
 */
#ifndef SPL_REPLY_LOOPS_H
#define SPL_REPLY_LOOPS_H

#include "base/memory.h"

enum { SPL_MAX_LOOP_PERIOD = 1 << 14 };

/* All zeros notices nothing. */
typedef struct spl_loops {
    size_t shortest; /* period */
    size_t copies;
    spl_buffer runs; /* uint32_t, for each period from the shortest on */
} spl_loops;

/* 1 <= shortest <= longest <= SPL_MAX_LOOP_PERIOD, and copies >= 2. False if memory runs out. */
bool spl_loops_init(spl_loops *loops, size_t shortest, size_t longest, size_t copies,
                    const sampler_allocator *allocator);

/* Call it once for each token, with the output up to and including that. */
bool spl_completes_loop(spl_loops *loops, const sampler_token *output, size_t count);

/* Counts from nothing again. */
void spl_loops_restart(spl_loops *loops);

#endif
