/* Allocation through the caller's allocator, growing buffers, and structs that carry their size. */
#ifndef SPL_BASE_MEMORY_H
#define SPL_BASE_MEMORY_H

#include "sampler.h"

/*
 * Copies a caller's struct, which starts with its size, into ours. Fields that the caller does not
 * know become zero; fields that we do not know must be zero. NULL gives all zeros.
 */
sampler_status spl_read_sized(void *ours, size_t our_size, const void *theirs, const char *what,
                              sampler_error *error);

/* Checks and copies the caller's allocator. NULL gives malloc and free. */
sampler_status spl_allocator_init(sampler_allocator *allocator, const sampler_allocator *given,
                                  sampler_error *error);

void *spl_allocate(const sampler_allocator *allocator, size_t bytes);
void *spl_allocate_zeroed(const sampler_allocator *allocator, size_t bytes);

/* `allocator` may lie inside `memory`, and `memory` may be NULL. */
void spl_release(const sampler_allocator *allocator, void *memory, size_t bytes);

/* Bytes that grow by doubling. All zeros is an empty buffer. */
typedef struct spl_buffer {
    void *data;
    size_t size;
    size_t capacity;
} spl_buffer;

/* How many items of `type` the buffer that `buffer` points to holds. */
#define SPL_BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))

/* These return false if memory runs out, and then leave the buffer as it was. */
bool spl_buffer_reserve(spl_buffer *buffer, const sampler_allocator *allocator, size_t capacity);
bool spl_buffer_append(spl_buffer *buffer, const sampler_allocator *allocator, const void *data,
                       size_t size);

/* Makes the capacity exactly this, which must be above 0 and hold the contents. */
bool spl_buffer_fit(spl_buffer *buffer, const sampler_allocator *allocator, size_t capacity);

/* Makes the size that of `count` items. New bytes are not initialised. */
bool spl_buffer_resize(spl_buffer *buffer, const sampler_allocator *allocator, size_t count,
                       size_t item_size);

/* Makes room for `count` more items. It is inline since every accept calls it. */
static inline bool spl_buffer_make_room(spl_buffer *buffer, const sampler_allocator *allocator,
                                        size_t count, size_t item_size)
{
    return count <= SIZE_MAX / 2 / item_size &&
           spl_buffer_reserve(buffer, allocator, buffer->size + count * item_size);
}

/* Without `commit`, only makes room for the copy. */
bool spl_buffer_copy(spl_buffer *to, const sampler_allocator *allocator, const spl_buffer *from,
                     bool commit);

void spl_buffer_free(spl_buffer *buffer, const sampler_allocator *allocator);

#endif
