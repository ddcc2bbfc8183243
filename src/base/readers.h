/*
 * Many threads that read what one writer extends, and now and then moves or drops.
 *
 * Each reader has a lock of its own, which it holds while it reads. So readers share no memory that
 * they write, and never wait for each other. The writer pays instead: to know that nobody still
 * uses something, it takes and gives back every reader's lock in turn.
 */
#ifndef SPL_BASE_READERS_H
#define SPL_BASE_READERS_H

#include "base/atomic.h"
#include "base/lock.h"

typedef struct spl_reader {
    spl_lock lock;
    struct spl_reader *next, *previous;
} spl_reader;

/* Whoever holds a reader's lock must not take this one. */
typedef struct spl_readers {
    spl_lock lock; /* guards the list, and is held while readers are shut out */
    spl_reader *first;
    uint32_t are_shut_out;
} spl_readers;

void spl_readers_init(spl_readers *readers);
void spl_readers_destroy(spl_readers *readers);

/* The caller holds the list's lock. */
void spl_readers_add(spl_readers *readers, spl_reader *reader);
void spl_readers_remove(spl_readers *readers, spl_reader *reader);

/* Returns once all who were reading have ended. Those who begin meanwhile go ahead. */
void spl_readers_outwait(spl_readers *readers);

/* Between these two nobody reads, and the list stays as it is. */
void spl_readers_shut_out(spl_readers *readers);
void spl_readers_let_in(spl_readers *readers);

void spl_wait_to_read(spl_readers *readers, spl_reader *reader);

static inline void spl_begin_reading(spl_readers *readers, spl_reader *reader)
{
    spl_lock_take(&reader->lock);
    if (spl_acquire_word(&readers->are_shut_out))
        spl_wait_to_read(readers, reader);
}

static inline void spl_end_reading(spl_reader *reader)
{
    spl_lock_give(&reader->lock);
}

#endif
