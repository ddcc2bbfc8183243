/*
 * An arena or a pool serves hundreds of requests from one block, so that nearly none of them would
 * ever fail. The linker puts these functions in front, and they ask the allocator first.
 */
#include "allocation/trial.h"

struct spl_arena;
struct spl_pool;
typedef void *arena_take_fn(struct spl_arena *, const sampler_allocator *, size_t);
typedef void *pool_take_fn(struct spl_pool *, const sampler_allocator *, size_t);

static bool grants(const sampler_allocator *allocator)
{
    if (!next_small_request_may_fail())
        return true;
    void *memory = allocator->allocate(allocator->context, 1);
    if (memory)
        allocator->release(allocator->context, memory, 1);
    return memory != NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap asks for these names */
arena_take_fn __real_spl_arena_take, __wrap_spl_arena_take;
pool_take_fn __real_spl_pool_take, __wrap_spl_pool_take;

void *__wrap_spl_arena_take(struct spl_arena *arena, const sampler_allocator *allocator,
                            size_t size)
{
    return grants(allocator) ? __real_spl_arena_take(arena, allocator, size) : NULL;
}

void *__wrap_spl_pool_take(struct spl_pool *pool, const sampler_allocator *allocator, size_t bytes)
{
    return grants(allocator) ? __real_spl_pool_take(pool, allocator, bytes) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */
