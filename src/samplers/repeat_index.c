/*
 * These are the hash chains of an LZ77 compressor. A new position goes to the front of its chain,
 * so taking positions out again in reverse order restores the index exactly.
 */
#include "samplers/repeat_index.h"

#include "base/compiler.h"
#include "base/memory.h"

enum { POSITIONS_PER_HASH = 4 };

/*
 * A step indexes this share of the history, which costs about as much as scanning all of it. So no
 * step stalls after a long prompt, and an engine that shifts the history in each step loses little.
 */
enum { STRIDES_PER_HISTORY = 32 };

static size_t index_bytes(const spl_repeat_index *index)
{
    return (index->capacity + ((size_t)1 << index->hash_bits)) * sizeof(uint32_t);
}

spl_repeat_index spl_repeat_index_new(size_t capacity, const sampler_allocator *allocator)
{
    spl_repeat_index index = {.capacity = capacity, .hash_bits = 1};
    while ((size_t)POSITIONS_PER_HASH << index.hash_bits < capacity)
        index.hash_bits++;
    index.earlier = spl_allocate_zeroed(allocator, index_bytes(&index));
    if (!index.earlier)
        return (spl_repeat_index){0};
    index.latest = index.earlier + capacity;
    return index;
}

void spl_repeat_index_free(spl_repeat_index *index, const sampler_allocator *allocator)
{
    spl_release(allocator, index->earlier, index_bytes(index));
    *index = (spl_repeat_index){0};
}

static uint32_t *chain_of_key(const spl_repeat_index *index, const sampler_token *tokens,
                              size_t end)
{
    uint64_t first = (uint32_t)tokens[end - spl_min(index->key_length, end)];
    uint64_t key = first << 32 | (uint32_t)tokens[end - 1];
    return index->latest + (key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - index->hash_bits));
}

void spl_repeat_index_retract(spl_repeat_index *index, const sampler_token *tokens, size_t count)
{
    if (count >= index->count)
        return;
    index->matched -= spl_min(index->matched, index->count - count);
    if (index->matched == 0)
        index->shift = 0;
    for (; index->count > count; index->count--)
        *chain_of_key(index, tokens, index->count) = index->earlier[index->count - 1];
}

/* When the match breaks off, the nearest earlier key starts the next. A loop soon keeps one going.
 */
static void index_next_token(spl_repeat_index *index, const sampler_token *tokens)
{
    size_t position = index->count++;
    uint32_t *latest = chain_of_key(index, tokens, index->count);
    if (index->shift > 0 && tokens[position] == tokens[position - index->shift]) {
        index->matched++;
    } else {
        index->shift = *latest ? index->count - *latest : 0;
        index->matched = 0;
    }
    index->earlier[position] = *latest;
    *latest = (uint32_t)index->count;
}

void spl_repeat_index_advance(spl_repeat_index *index, sampler_history history, size_t key_length)
{
    /* A short key serves every stage, so two that differ do not keep undoing each other's work. */
    spl_repeat_index_retract(index, history.tokens,
                             key_length < index->key_length ? 0 : history.count);
    if (index->count == 0)
        index->key_length = key_length;

    size_t stride = spl_divide_up(history.count, STRIDES_PER_HISTORY);
    for (size_t goal = spl_min(index->count + stride, history.count); index->count < goal;)
        index_next_token(index, history.tokens);
}

void spl_repeat_index_complete(spl_repeat_index *index, sampler_history history)
{
    while (index->count < history.count)
        spl_repeat_index_advance(index, history, SPL_LONGEST_KEY);
}

size_t spl_repeat_index_latest(const spl_repeat_index *index, sampler_history history)
{
    return *chain_of_key(index, history.tokens, history.count);
}
