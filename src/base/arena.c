#include "base/arena.h"

#include "base/compiler.h"

/* The largest stays below the size at which malloc maps fresh pages, which would each fault. */
enum { MIN_CHUNK = 4096, MAX_CHUNK = 65536, ALIGNMENT = 8 };

typedef struct spl_arena_chunk {
    struct spl_arena_chunk *next;
    size_t size;
} spl_arena_chunk;

void *spl_arena_take(spl_arena *arena, const sampler_allocator *allocator, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = spl_round_up(size, ALIGNMENT);
    if (size > arena->room) {
        size_t usual = spl_min(spl_max(arena->bytes, MIN_CHUNK), MAX_CHUNK);
        size_t chunk_size = spl_max(usual, sizeof(spl_arena_chunk) + size);
        spl_arena_chunk *chunk = spl_allocate(allocator, chunk_size);
        if (!chunk)
            return NULL;
        *chunk = (spl_arena_chunk){arena->chunks, chunk_size};
        arena->chunks = chunk;
        arena->bytes += chunk_size;
        if (chunk_size - sizeof *chunk - size < arena->room)
            return chunk + 1;
        arena->next = (char *)(chunk + 1);
        arena->room = chunk_size - sizeof *chunk;
    }
    arena->next += size;
    arena->room -= size;
    return arena->next - size;
}

void spl_arena_free(spl_arena *arena, const sampler_allocator *allocator)
{
    while (arena->chunks) {
        spl_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        spl_release(allocator, chunk, chunk->size);
    }
    *arena = (spl_arena){0};
}
