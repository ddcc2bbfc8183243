/* Breakers from strings. It stands apart so that DRY alone links nothing of the vocabulary. */
#include "base/error.h"
#include "samplers/breakers.h"
#include "samplers/builtin.h"

#include <string.h>

/* The strings that start with one byte form a list, in which 0 is the end and i + 1 is string i. */
typedef struct breaker_search {
    const sampler_vocab *vocab;
    const sampler_text *strings;
    size_t first[256];
    size_t *next;
} breaker_search;

static bool starts_with_breaker(const breaker_search *search, const char *bytes, size_t length)
{
    for (size_t link = search->first[(uint8_t)*bytes]; link; link = search->next[link - 1]) {
        sampler_text string = search->strings[link - 1];
        if (string.length <= length && memcmp(bytes, string.bytes, string.length) == 0)
            return true;
    }
    return false;
}

static bool token_contains_breaker(const void *context, sampler_token token)
{
    const breaker_search *search = context;
    sampler_piece piece = sampler_vocab_piece(search->vocab, token);
    for (size_t at = 0; at < piece.length; at++) {
        if (starts_with_breaker(search, piece.bytes + at, piece.length - at))
            return true;
    }
    return false;
}

static sampler_status add_breakers(spl_builtin *dry, const sampler_vocab *vocab,
                                   const sampler_text *strings, size_t count, sampler_error *error)
{
    spl_buffer links = {0};
    if (!spl_buffer_resize(&links, &dry->allocator, count, sizeof(size_t)))
        return spl_fail_memory(error);
    breaker_search search = {.vocab = vocab, .strings = strings, .next = links.data};
    for (size_t i = 0; i < count; i++) {
        size_t *first = &search.first[(uint8_t)strings[i].bytes[0]];
        search.next[i] = *first;
        *first = i + 1;
    }
    spl_list_home home = {&dry->lists[0], &dry->allocator, dry->vocab_size};
    sampler_status status = spl_breakers_add(home, token_contains_breaker, &search, error);
    spl_buffer_free(&links, &dry->allocator);
    return status;
}

sampler_status sampler_stage_add_breakers(sampler_stage *stage, const sampler_vocab *vocab,
                                          const sampler_text *strings, size_t count,
                                          sampler_error *error)
{
    if (!stage)
        return spl_fail_no_stage(error);
    spl_builtin *dry = spl_builtin_of(stage);
    if (!dry || dry->kind != &spl_dry)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%.60s: has no breakers", stage->vtable.name);
    if (!vocab || (count > 0 && !strings))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "dry: %s is NULL",
                        vocab ? "strings" : "vocab");

    for (size_t i = 0; i < count; i++) {
        if (!strings[i].bytes || strings[i].length == 0)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "dry: breaker string %zu is empty", i);
    }
    return add_breakers(dry, vocab, strings, count, error);
}
