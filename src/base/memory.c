#include "base/memory.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* No struct of ours will grow this large, so a size beyond it was never set. */
enum { MAX_STRUCT_SIZE = 4096 };

sampler_status spl_read_sized(void *ours, size_t our_size, const void *theirs, const char *what,
                              sampler_error *error)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return SAMPLER_OK;

    size_t size = *(const size_t *)theirs;
    if (size < sizeof size || size > MAX_STRUCT_SIZE)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%s: size must be set to its sizeof", what);
    for (size_t i = our_size; i < size; i++) {
        if (((const unsigned char *)theirs)[i])
            return spl_fail(error, SAMPLER_ERROR_UNSUPPORTED,
                            "%s: a field from a later version of the library is set", what);
    }
    memcpy(ours, theirs, spl_min(size, our_size));
    memcpy(ours, &our_size, sizeof our_size);
    return SAMPLER_OK;
}

static void *allocate_from_libc(void *context, size_t bytes)
{
    (void)context;
    return malloc(bytes);
}

static void release_to_libc(void *context, void *memory, size_t bytes)
{
    (void)context;
    (void)bytes;
    free(memory);
}

sampler_status spl_allocator_init(sampler_allocator *allocator, const sampler_allocator *given,
                                  sampler_error *error)
{
    if (!given) {
        *allocator =
            (sampler_allocator){sizeof *allocator, allocate_from_libc, release_to_libc, NULL};
        return SAMPLER_OK;
    }
    sampler_status status = spl_read_sized(allocator, sizeof *allocator, given, "allocator", error);
    if (status == SAMPLER_OK && (!allocator->allocate || !allocator->release))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "allocator: needs allocate and release");
    return status;
}

void *spl_allocate(const sampler_allocator *allocator, size_t bytes)
{
    return allocator->allocate(allocator->context, bytes);
}

void *spl_allocate_zeroed(const sampler_allocator *allocator, size_t bytes)
{
    void *memory = spl_allocate(allocator, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void spl_release(const sampler_allocator *allocator, void *memory, size_t bytes)
{
    if (memory)
        allocator->release(allocator->context, memory, bytes);
}

bool spl_buffer_reserve(spl_buffer *buffer, const sampler_allocator *allocator, size_t capacity)
{
    enum { MIN_CAPACITY = 64 };
    if (capacity <= buffer->capacity)
        return true;
    if (capacity > SIZE_MAX / 2)
        return false;

    capacity = spl_max(capacity, spl_max(2 * buffer->capacity, MIN_CAPACITY));
    return spl_buffer_fit(buffer, allocator, capacity);
}

bool spl_buffer_fit(spl_buffer *buffer, const sampler_allocator *allocator, size_t capacity)
{
    void *data = spl_allocate(allocator, capacity);
    if (!data)
        return false;
    if (buffer->size)
        memcpy(data, buffer->data, buffer->size);
    spl_release(allocator, buffer->data, buffer->capacity);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

bool spl_buffer_append(spl_buffer *buffer, const sampler_allocator *allocator, const void *data,
                       size_t size)
{
    if (size > SIZE_MAX / 2 || !spl_buffer_reserve(buffer, allocator, buffer->size + size))
        return false;
    if (size)
        memcpy((char *)buffer->data + buffer->size, data, size);
    buffer->size += size;
    return true;
}

bool spl_buffer_resize(spl_buffer *buffer, const sampler_allocator *allocator, size_t count,
                       size_t item_size)
{
    if (count > SIZE_MAX / item_size || !spl_buffer_reserve(buffer, allocator, count * item_size))
        return false;
    buffer->size = count * item_size;
    return true;
}

bool spl_buffer_copy(spl_buffer *to, const sampler_allocator *allocator, const spl_buffer *from,
                     bool commit)
{
    if (!spl_buffer_reserve(to, allocator, from->size))
        return false;
    if (!commit)
        return true;
    to->size = 0;
    return spl_buffer_append(to, allocator, from->data, from->size);
}

void spl_buffer_free(spl_buffer *buffer, const sampler_allocator *allocator)
{
    spl_release(allocator, buffer->data, buffer->capacity);
    *buffer = (spl_buffer){0};
}
