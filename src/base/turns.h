/*
 * A lock for jobs of very different lengths. The thread that holds it has the *turn*. It can tell
 * that others want one, and let them go first, which giving back a plain mutex and taking it again
 * would not do. It can also sleep until another thread announces that it has finished something.
 */
#ifndef SPL_BASE_TURNS_H
#define SPL_BASE_TURNS_H

#include "base/atomic.h"
#include "base/lock.h"

#include <stdbool.h>

typedef struct spl_turns {
    uint32_t arriving; /* threads that are about to take the lock; it is counted atomically */

    spl_lock lock; /* guards the rest */
    spl_condition turn_ended, news_came;
    uint32_t yielding, awaiting; /* threads that sleep on those two */
    uint32_t announcements;
} spl_turns;

void spl_turns_init(spl_turns *turns);
void spl_turns_destroy(spl_turns *turns);

void spl_take_turn(spl_turns *turns);

/* The rest are for the thread that has the turn. */

void spl_end_turn(spl_turns *turns);

static inline bool spl_turn_is_wanted(const spl_turns *turns)
{
    return turns->yielding > 0 || spl_acquire_word(&turns->arriving) > 0;
}

/* If the turn is wanted, returns once at least one other thread has had it. */
void spl_yield_turn(spl_turns *turns);

/* The first gives up the turn until another thread has called the second. */
void spl_await_news(spl_turns *turns);
void spl_announce_news(spl_turns *turns);

#endif
