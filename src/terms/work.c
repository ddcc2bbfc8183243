/*
 * The work limit, and the sticky failure.
 *
 * Grammars come from strangers, so every loop whose length a grammar controls pays for its turns
 * here. A unit of work is about one visit to a term. Memory that is kept costs work too, so the
 * one limit bounds both time and memory.
 */
#include "base/error.h"
#include "terms/store.h"

/* Remembering this many bytes is one unit of work. */
enum { BYTES_PER_WORK = 32 };

void spl_terms_begin(spl_terms *terms, size_t work)
{
    terms->status = SAMPLER_OK;
    terms->work_left = work;
}

spl_term spl_terms_fail(spl_terms *terms, sampler_status status, const char *why)
{
    if (spl_terms_ok(terms)) {
        terms->status = status;
        terms->failure = why;
        terms->work_left = 0;
    }
    return SPL_NOTHING;
}

spl_term spl_terms_fail_memory(spl_terms *terms)
{
    return spl_terms_fail(terms, SAMPLER_ERROR_NO_MEMORY, "out of memory");
}

sampler_status spl_terms_status(const spl_terms *terms, sampler_error *error)
{
    return spl_terms_ok(terms) ? SAMPLER_OK : spl_fail(error, terms->status, "%s", terms->failure);
}

bool spl_terms_work(spl_terms *terms, size_t work)
{
    if (work < terms->work_left) {
        terms->work_left -= work;
        return true;
    }
    spl_terms_fail(terms, SAMPLER_ERROR_LIMIT, "the grammar needs more work than max_work allows");
    return false;
}

size_t spl_terms_begin_optional(spl_terms *terms)
{
    size_t held_back = terms->work_left / 2;
    terms->work_left -= held_back;
    return held_back;
}

void spl_terms_end_optional(spl_terms *terms, size_t held_back)
{
    if (spl_terms_ok(terms) || (terms->status == SAMPLER_ERROR_LIMIT && held_back > 0))
        spl_terms_begin(terms, terms->work_left + held_back);
}

size_t spl_terms_pause(spl_terms *terms)
{
    terms->paused_calls++;
    return terms->work_left;
}

void spl_terms_resume(spl_terms *terms, size_t work_left)
{
    terms->paused_calls--;
    spl_terms_begin(terms, work_left);
}

/* If there is no memory for another scratch stack, the others must wait. */
void spl_terms_yield(spl_terms *terms)
{
    enum { SPARE_SCRATCH_BYTES = 1024 };
    spl_buffer own = terms->scratch;
    spl_buffer spare = {0};
    if (!spl_turn_is_wanted(&terms->turns) ||
        !spl_buffer_reserve(&spare, &terms->allocator, SPARE_SCRATCH_BYTES))
        return;
    terms->scratch = spare;
    if (spl_terms_can_pause(terms)) {
        size_t work_left = spl_terms_pause(terms);
        spl_yield_turn(&terms->turns);
        spl_terms_resume(terms, work_left);
    }
    spl_buffer_free(&terms->scratch, &terms->allocator);
    terms->scratch = own;
}

void *spl_terms_remember(spl_terms *terms, size_t size)
{
    if (!spl_terms_work(terms, size / BYTES_PER_WORK))
        return NULL;
    void *memory = spl_arena_take(&terms->memos, &terms->allocator, size);
    if (!memory)
        spl_terms_fail_memory(terms);
    return memory;
}

void *spl_terms_copy(spl_terms *terms, const void *data, size_t size)
{
    void *copy = spl_terms_remember(terms, spl_max(size, 1));
    return copy && size > 0 ? memcpy(copy, data, size) : copy;
}

bool spl_terms_grow(spl_terms *terms, spl_buffer *buffer, size_t more)
{
    if (spl_terms_ok(terms) &&
        (more > SIZE_MAX / 2 ||
         !spl_buffer_reserve(buffer, &terms->allocator, buffer->size + more)))
        spl_terms_fail_memory(terms);
    return spl_terms_ok(terms);
}

bool spl_terms_put(spl_terms *terms, spl_tuple_map *map, const uint32_t *key, size_t length,
                   void *value)
{
    uint32_t *copy = spl_terms_ok(terms) ? spl_terms_copy(terms, key, length * sizeof *key) : NULL;
    if (copy && !spl_tuple_map_put(map, &terms->allocator, copy, length, value))
        spl_terms_fail_memory(terms);
    return spl_terms_ok(terms);
}

uint32_t *spl_terms_fill(spl_terms *terms, spl_buffer *buffer, size_t count, uint32_t value)
{
    if (!spl_buffer_resize(buffer, &terms->allocator, count, sizeof value)) {
        spl_terms_fail_memory(terms);
        return NULL;
    }
    uint32_t *words = buffer->data;
    for (size_t i = 0; i < count; i++)
        words[i] = value;
    return words;
}
