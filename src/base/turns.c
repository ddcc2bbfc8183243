/*
 * A thread yields only if another is sure to take the lock after it. Every way of giving up the
 * lock then wakes one thread that has yielded, so none sleeps for ever.
 */
#include "base/turns.h"

void spl_turns_init(spl_turns *turns)
{
    *turns = (spl_turns){.arriving = 0};
    spl_lock_init(&turns->lock);
    spl_condition_init(&turns->turn_ended);
    spl_condition_init(&turns->news_came);
}

void spl_turns_destroy(spl_turns *turns)
{
    spl_condition_destroy(&turns->news_came);
    spl_condition_destroy(&turns->turn_ended);
    spl_lock_destroy(&turns->lock);
}

static void count_arrival(spl_turns *turns)
{
    spl_add_to_word(&turns->arriving, UINT32_MAX); /* one less */
}

void spl_take_turn(spl_turns *turns)
{
    spl_add_to_word(&turns->arriving, 1);
    spl_lock_take(&turns->lock);
    count_arrival(turns);
}

static void wake_one_that_yielded(spl_turns *turns)
{
    if (turns->yielding > 0)
        spl_condition_wake_one(&turns->turn_ended);
}

void spl_end_turn(spl_turns *turns)
{
    wake_one_that_yielded(turns);
    spl_lock_give(&turns->lock);
}

/* Waking for no reason does no harm here: the thread only goes on a little early. */
void spl_yield_turn(spl_turns *turns)
{
    if (!spl_turn_is_wanted(turns))
        return;
    wake_one_that_yielded(turns);
    turns->yielding++;
    spl_condition_wait(&turns->turn_ended, &turns->lock);
    turns->yielding--;
}

void spl_await_news(spl_turns *turns)
{
    uint32_t heard = turns->announcements;
    turns->awaiting++;
    do {
        wake_one_that_yielded(turns);
        spl_condition_wait(&turns->news_came, &turns->lock);
    } while (turns->announcements == heard);
    count_arrival(turns);
}

/* Those who wake count as arriving, so that a long job yields to them. */
void spl_announce_news(spl_turns *turns)
{
    if (turns->awaiting == 0)
        return;
    spl_add_to_word(&turns->arriving, turns->awaiting);
    turns->awaiting = 0;
    turns->announcements++;
    spl_condition_wake_all(&turns->news_came);
}
