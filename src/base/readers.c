#include "base/readers.h"

void spl_readers_init(spl_readers *readers)
{
    *readers = (spl_readers){.first = NULL};
    spl_lock_init(&readers->lock);
}

void spl_readers_destroy(spl_readers *readers)
{
    spl_lock_destroy(&readers->lock);
}

void spl_readers_add(spl_readers *readers, spl_reader *reader)
{
    *reader = (spl_reader){.next = readers->first};
    spl_lock_init(&reader->lock);
    if (reader->next)
        reader->next->previous = reader;
    readers->first = reader;
}

void spl_readers_remove(spl_readers *readers, spl_reader *reader)
{
    *(reader->previous ? &reader->previous->next : &readers->first) = reader->next;
    if (reader->next)
        reader->next->previous = reader->previous;
    spl_lock_destroy(&reader->lock);
}

static void pass_each_reader(const spl_readers *readers)
{
    for (spl_reader *reader = readers->first; reader; reader = reader->next) {
        spl_lock_take(&reader->lock);
        spl_lock_give(&reader->lock);
    }
}

void spl_readers_outwait(spl_readers *readers)
{
    spl_lock_take(&readers->lock);
    pass_each_reader(readers);
    spl_lock_give(&readers->lock);
}

/* A reader that takes its lock after this has passed it sees the flag. */
void spl_readers_shut_out(spl_readers *readers)
{
    spl_lock_take(&readers->lock);
    spl_publish_word(&readers->are_shut_out, 1);
    pass_each_reader(readers);
}

void spl_readers_let_in(spl_readers *readers)
{
    spl_publish_word(&readers->are_shut_out, 0);
    spl_lock_give(&readers->lock);
}

/* Readers are never shut out while another thread has the list's lock. */
void spl_wait_to_read(spl_readers *readers, spl_reader *reader)
{
    spl_lock_give(&reader->lock);
    spl_lock_take(&readers->lock);
    spl_lock_take(&reader->lock);
    spl_lock_give(&readers->lock);
}
