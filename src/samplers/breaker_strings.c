/* Breakers from strings. It stands apart so that DRY alone links nothing of the vocabulary. */
#include "base/error.h"
#include "samplers/breakers.h"
#include "samplers/builtin.h"

#include <string.h>

typedef struct breaker_search {
    const sampler_vocab *vocab;
    const sampler_text *strings;
    size_t count;
    bool starts_a_string[256]; /* by byte */
} breaker_search;

static bool starts_with_breaker(const breaker_search *search, const char *bytes, size_t length)
{
    for (size_t i = 0; i < search->count; i++) {
        sampler_text string = search->strings[i];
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
        if (search->starts_a_string[(uint8_t)piece.bytes[at]] &&
            starts_with_breaker(search, piece.bytes + at, piece.length - at))
            return true;
    }
    return false;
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

    breaker_search search = {.vocab = vocab, .strings = strings, .count = count};
    for (size_t i = 0; i < count; i++) {
        if (!strings[i].bytes || strings[i].length == 0)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "dry: breaker string %zu is empty", i);
        search.starts_a_string[(uint8_t)strings[i].bytes[0]] = true;
    }
    spl_list_home home = {&dry->lists[0], &dry->allocator, dry->vocab_size};
    return spl_breakers_add(home, token_contains_breaker, &search, error);
}
