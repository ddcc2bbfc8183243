/* DRY, whose breakers a request gives as strings. They become tokens by llama.cpp's rule. */
#include "base/unicode.h"
#include "preset/plain_fields.h"
#include "vocab/vocab.h" /* to read pieces inline, in a loop over the whole vocabulary */

#include <string.h>

/* Each breaker costs a pass over the vocabulary, and a long one many sequences. */
enum { MAX_BREAKER_STRINGS = 256, MAX_BREAKER_BYTES = 40, MAX_BREAKER_SEQUENCES = 1 << 17 };
_Static_assert(MAX_BREAKER_BYTES < 64, "each byte of a breaker needs a bit of a word");

/* Some clients send the array as the text of a string. */
static sampler_status read_breakers_in_text(spl_request *request, spl_setting *setting)
{
    const spl_json *string = setting->json;
    if (string->length == 0) {
        setting->json = NULL;
        return SAMPLER_OK;
    }
    spl_json_document document;
    sampler_status status =
        spl_json_read(&document, spl_json_text(string), &request->allocator, request->error);
    if (status == SAMPLER_ERROR_NO_MEMORY)
        return status;
    const spl_json *list = document.root;
    bool is_valid = spl_json_is(list, SPL_JSON_ARRAY) && list->length <= MAX_BREAKER_STRINGS;
    sampler_text *texts = is_valid ? spl_request_take(request, list->length, sizeof *texts) : NULL;
    char *bytes = texts ? spl_request_take(request, string->length, 1) : NULL;
    setting->items = texts;
    for (const spl_json *item = spl_json_first(list); bytes && item && is_valid;
         item = spl_json_next(item)) {
        is_valid =
            item->type == SPL_JSON_STRING && item->length > 0 && item->length <= MAX_BREAKER_BYTES;
        size_t length = is_valid ? item->length : 0;
        texts[setting->count++] = (sampler_text){memcpy(bytes, item->bytes, length), length};
        bytes += length;
    }
    spl_json_free(&document, &request->allocator);
    if (!is_valid)
        return spl_request_expected(request, string,
                                    "an array of up to 256 strings of 1 to 40 bytes");
    return bytes ? SAMPLER_OK : SAMPLER_ERROR_NO_MEMORY;
}

sampler_status spl_read_breakers(spl_request *request, spl_setting *setting)
{
    if (setting->json->type == SPL_JSON_STRING)
        return read_breakers_in_text(request, setting);
    if (spl_read_strings(request, setting) != SAMPLER_OK)
        return request->error->status;
    if (setting->count > MAX_BREAKER_STRINGS) {
        spl_fail(request->error, SAMPLER_ERROR_LIMIT, "more than %d strings", MAX_BREAKER_STRINGS);
        return spl_request_blame(request, setting->json);
    }
    for (const spl_json *item = spl_json_first(setting->json); item; item = spl_json_next(item)) {
        if (item->length == 0 || item->length > MAX_BREAKER_BYTES)
            return spl_request_expected(request, item, "a string of 1 to 40 bytes");
    }
    return SAMPLER_OK;
}

/* Bit i of an entry is set if byte i of a breaker is that byte. */
typedef struct breaker_places {
    uint64_t of_byte[256];
    uint64_t last;
} breaker_places;

/*
 * Bit i is set if the piece ends in the breaker's first i + 1 bytes, and none is if it contains all
 * of them. This is the shift-and search, which follows every partial match at once.
 */
static uint64_t starts_of_breaker_at_end(const breaker_places *places, sampler_piece piece)
{
    uint64_t matches = 0;
    for (size_t i = 0; i < piece.length; i++) {
        matches = (matches << 1 | 1) & places->of_byte[(uint8_t)piece.bytes[i]];
        if (matches & places->last)
            return 0;
    }
    return matches;
}

static sampler_status append_breaker(spl_request *request, sampler_token first,
                                     sampler_sequence rest, spl_buffer *sequences)
{
    if (SPL_BUFFER_COUNT(sequences, sampler_sequence) == MAX_BREAKER_SEQUENCES) {
        spl_fail(request->error, SAMPLER_ERROR_LIMIT, "they make more than %d sequences of tokens",
                 MAX_BREAKER_SEQUENCES);
        return spl_request_blame(request, request->settings[SPL_SETTING_DRY_BREAKERS].json);
    }
    sampler_token *tokens = spl_request_take(request, rest.count + 1, sizeof *tokens);
    if (!tokens)
        return SAMPLER_ERROR_NO_MEMORY;
    tokens[0] = first;
    memcpy(tokens + 1, rest.tokens, rest.count * sizeof *tokens);

    sampler_sequence breaker = {.tokens = tokens, .count = rest.count + 1};
    if (!spl_buffer_append(sequences, &request->allocator, &breaker, sizeof breaker))
        return spl_fail_memory(request->error);
    return SAMPLER_OK;
}

/*
 * Each token that ends in some whole characters of the string, followed by the rest's tokens.
 * `source` is the value to blame.
 */
static sampler_status append_split_breakers(spl_request *request, sampler_text string,
                                            const spl_json *source, spl_buffer *sequences)
{
    breaker_places places = {.last = UINT64_C(1) << (string.length - 1)};
    sampler_sequence rest_after[MAX_BREAKER_BYTES] = {{0}};
    for (size_t i = 0; i < string.length; i++) {
        places.of_byte[(uint8_t)string.bytes[i]] |= UINT64_C(1) << i;
        sampler_text rest = {string.bytes + i + 1, string.length - i - 1};
        bool ends_character = spl_utf8_valid_length(string.bytes, i + 1) == i + 1;
        if (ends_character && rest.length > 0 &&
            spl_tokenize(request, source, rest, &rest_after[i]) != SAMPLER_OK)
            return request->error->status;
    }

    const sampler_vocab *vocab = request->options.vocab;
    sampler_token count = (sampler_token)spl_min(vocab->count, request->vocab_size);
    for (sampler_token token = 0; token < count; token++) {
        uint64_t starts = starts_of_breaker_at_end(&places, spl_vocab_piece(vocab, token));
        for (size_t i = 0; starts >> i != 0; i++) {
            bool splits_here = (starts >> i & 1) && rest_after[i].count > 0;
            if (splits_here &&
                append_breaker(request, token, rest_after[i], sequences) != SAMPLER_OK)
                return request->error->status;
        }
    }
    return SAMPLER_OK;
}

/* The breakers that span tokens. The default strings, being one character each, have none. */
static sampler_status gather_split_breakers(spl_request *request, spl_buffer *sequences)
{
    const spl_setting *setting = &request->settings[SPL_SETTING_DRY_BREAKERS];
    const sampler_text *strings = setting->items;
    const spl_json *item = spl_json_first(setting->json); /* NULL if the list came as a text */
    for (size_t i = 0; i < setting->count; i++) {
        if (strings[i].length > 1 &&
            append_split_breakers(request, strings[i], item ? item : setting->json, sequences) !=
                SAMPLER_OK)
            return request->error->status;
        item = item ? spl_json_next(item) : NULL;
    }
    return SAMPLER_OK;
}

sampler_status spl_build_dry(spl_request *request)
{
    const spl_setting *strings = &request->settings[SPL_SETTING_DRY_BREAKERS];
    float multiplier = spl_request_float(request, SPL_SETTING_DRY_MULTIPLIER);
    float base = spl_request_float(request, SPL_SETTING_DRY_BASE);
    int32_t allowed_length = spl_request_int(request, SPL_SETTING_DRY_ALLOWED_LENGTH);
    int32_t window = spl_request_int(request, SPL_SETTING_DRY_WINDOW);
    if (multiplier == 0 || window == 0)
        return SAMPLER_OK;
    if (strings->count > 0 && !request->options.vocab)
        return spl_request_needs(request, request->settings[SPL_SETTING_DRY_MULTIPLIER].json,
                                 "an empty dry_sequence_breakers, or vocab");

    sampler_chain *chain = request->chain;
    spl_buffer split = {0};
    sampler_status status = gather_split_breakers(request, &split);
    if (status == SAMPLER_OK) {
        status = sampler_chain_add_dry(chain, multiplier, base, allowed_length, window, true,
                                       split.data, SPL_BUFFER_COUNT(&split, sampler_sequence));
        spl_request_added(request, status);
    }
    spl_buffer_free(&split, &request->allocator);
    if (status != SAMPLER_OK || strings->count == 0)
        return status;

    sampler_stage *dry = sampler_chain_stage(chain, sampler_chain_length(chain) - 1);
    return sampler_stage_add_breakers(dry, request->options.vocab, strings->items, strings->count,
                                      request->error);
}
