#include "preset/plain_fields.h"

#include "json/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const spl_json *spl_required_member(const spl_request *request, const spl_json *object,
                                    const char *key)
{
    if (object->type != SPL_JSON_OBJECT) {
        spl_request_expected(request, object, "an object");
        return NULL;
    }
    const spl_json *member = spl_json_given(object, key);
    if (!member) {
        spl_fail(request->error, SAMPLER_ERROR_INVALID, "needs the member \"%s\"", key);
        spl_request_blame(request, object);
    }
    return member;
}

/* ---- Numbers -------------------------------------------------------------------------------- */

/* With no point in it, strtod reads a number alike in every locale. */
static double decimal_to_double(const spl_decimal *decimal)
{
    enum { KEPT_DIGITS = 40, EXPONENT_ROOM = 24 };
    char text[KEPT_DIGITS + EXPONENT_ROOM];
    for (int i = 0; i < KEPT_DIGITS; i++)
        text[i] = (char)('0' + spl_decimal_digit(decimal, decimal->top - i));
    (void)snprintf(text + KEPT_DIGITS, EXPONENT_ROOM, "e%" PRId64, decimal->top + 1 - KEPT_DIGITS);

    double magnitude = strtod(text, NULL);
    return decimal->negative ? -magnitude : magnitude;
}

sampler_status spl_read_number(const spl_request *request, const spl_json *value,
                               const spl_field_bounds *bounds, double *number)
{
    if (value->type != SPL_JSON_NUMBER)
        return spl_request_expected(request, value, bounds->in_words);

    spl_decimal decimal = spl_json_decimal(value);
    *number = decimal_to_double(&decimal);
    if (!bounds->whole)
        *number = (double)(float)*number;

    bool is_inside = *number >= bounds->low && *number <= bounds->high;
    if (!is_inside || (bounds->whole && !spl_decimal_is_integer(&decimal)))
        return spl_request_expected(request, value, bounds->in_words);
    return SAMPLER_OK;
}

bool spl_read_64_bits(const spl_json *value, uint64_t *bits, bool *negative)
{
    if (value->type != SPL_JSON_NUMBER)
        return false;
    spl_decimal decimal = spl_json_decimal(value);
    if (!spl_decimal_is_integer(&decimal))
        return false;

    uint64_t most = decimal.negative ? UINT64_C(1) << 63 : UINT64_MAX;
    uint64_t magnitude = 0;
    for (int64_t place = decimal.top; place >= 0; place--) {
        unsigned digit = spl_decimal_digit(&decimal, place);
        if (magnitude > (most - digit) / 10)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    *negative = decimal.negative;
    *bits = decimal.negative ? 0 - magnitude : magnitude;
    return true;
}

sampler_status spl_read_seed(spl_request *request, spl_setting *setting)
{
    uint64_t *seed = spl_request_take(request, 1, sizeof *seed);
    if (!seed)
        return SAMPLER_ERROR_NO_MEMORY;
    bool negative = false;
    if (!spl_read_64_bits(setting->json, seed, &negative))
        return spl_request_expected(request, setting->json, "a whole number of up to 64 bits");

    bool is_minus_one = negative && *seed == UINT64_MAX;
    setting->items = is_minus_one ? NULL : seed;
    return SAMPLER_OK;
}

/* llama.cpp keeps its seed in 32 bits, and so reports -1 back to its clients as 2^32 - 1. */
sampler_status spl_read_llama_seed(spl_request *request, spl_setting *setting)
{
    sampler_status status = spl_read_seed(request, setting);
    const uint64_t *seed = setting->items;
    if (seed && *seed == UINT32_MAX)
        setting->items = NULL;
    return status;
}

/* ---- Flags and strings ---------------------------------------------------------------------- */

sampler_status spl_read_boolean(const spl_request *request, const spl_json *value, bool *flag)
{
    if (!value)
        return SAMPLER_OK;
    if (value->type != SPL_JSON_TRUE && value->type != SPL_JSON_FALSE)
        return spl_request_expected(request, value, "true or false");
    *flag = value->type == SPL_JSON_TRUE;
    return SAMPLER_OK;
}

sampler_status spl_read_flag(spl_request *request, spl_setting *setting)
{
    bool flag = false;
    sampler_status status = spl_read_boolean(request, setting->json, &flag);
    setting->number = flag;
    return status;
}

static sampler_status read_sibling_strings(spl_request *request, const spl_json *first,
                                           size_t count, spl_setting *setting)
{
    sampler_text *strings = spl_request_take(request, count, sizeof *strings);
    if (!strings)
        return SAMPLER_ERROR_NO_MEMORY;
    setting->items = strings;
    for (const spl_json *item = first; setting->count < count; item = spl_json_next(item)) {
        if (item->type != SPL_JSON_STRING)
            return spl_request_expected(request, item, "a string");
        strings[setting->count++] = spl_json_text(item);
    }
    return SAMPLER_OK;
}

sampler_status spl_read_string(spl_request *request, spl_setting *setting)
{
    return read_sibling_strings(request, setting->json, 1, setting);
}

sampler_status spl_read_strings(spl_request *request, spl_setting *setting)
{
    const spl_json *list = setting->json;
    if (list->type != SPL_JSON_ARRAY)
        return spl_request_expected(request, list, "an array of strings");
    return read_sibling_strings(request, spl_json_first(list), list->length, setting);
}

sampler_status spl_read_one_or_more_strings(spl_request *request, spl_setting *setting)
{
    if (setting->json->type != SPL_JSON_STRING)
        return spl_read_strings(request, setting);
    return read_sibling_strings(request, setting->json, setting->json->length > 0, setting);
}

/* ---- Tokens --------------------------------------------------------------------------------- */

sampler_status spl_read_token(const spl_request *request, const spl_json *value,
                              sampler_token *token)
{
    uint64_t id = 0;
    if (spl_json_count(value, &id) && id < request->vocab_size) {
        *token = (sampler_token)id;
        return SAMPLER_OK;
    }
    char what[48];
    (void)snprintf(what, sizeof what, "a token id from 0 to %zu", request->vocab_size - 1);
    return spl_request_expected(request, value, what);
}

static sampler_status check_tokenized(const spl_request *request, const spl_json *value,
                                      sampler_sequence sequence)
{
    for (size_t i = 0; i < sequence.count; i++) {
        sampler_token token = sequence.tokens[i];
        if (token < 0 || (size_t)token >= request->vocab_size) {
            spl_fail(request->error, SAMPLER_ERROR_INVALID,
                     "the tokenizer gave token %d, which is outside the vocabulary", (int)token);
            return spl_request_blame(request, value);
        }
    }
    return SAMPLER_OK;
}

sampler_status spl_tokenize(spl_request *request, const spl_json *value, sampler_text text,
                            sampler_sequence *sequence)
{
    const sampler_request_options *options = &request->options;
    if (!options->tokenize)
        return spl_request_needs(request, value, "tokenize");

    /*
     * Room for a token a byte and one for a leading space is nearly always enough. If not, the
     * tokenizer says how many it has, and is asked again.
     */
    size_t capacity = text.length + 1;
    for (int attempt = 0; attempt < 2 && capacity <= SAMPLER_MAX_HISTORY; attempt++) {
        sampler_token *tokens = spl_request_take(request, capacity, sizeof *tokens);
        if (!tokens)
            return SAMPLER_ERROR_NO_MEMORY;
        size_t count = options->tokenize(options->context, text, tokens, capacity);
        if (count == 0)
            break;
        if (count <= capacity) {
            sequence->tokens = tokens;
            sequence->count = count;
            return check_tokenized(request, value, *sequence);
        }
        capacity = count;
    }
    spl_fail(request->error, SAMPLER_ERROR_INVALID, "the tokenizer gave no tokens, or too many");
    return spl_request_blame(request, value);
}

/* ---- What cannot be honoured ---------------------------------------------------------------- */

static bool is_neutral_value(const spl_json *value, spl_neutral neutral)
{
    uint64_t count = 0;
    switch (neutral) {
    case SPL_NEUTRAL_EMPTY:
        return (value->type == SPL_JSON_ARRAY || value->type == SPL_JSON_STRING) && !value->length;
    case SPL_NEUTRAL_FALSE:
        return value->type == SPL_JSON_FALSE;
    case SPL_NEUTRAL_ZERO:
        return spl_json_count(value, &count) && count == 0;
    case SPL_NEUTRAL_ONE:
        return spl_json_count(value, &count) && count == 1;
    default:
        return false;
    }
}

sampler_status spl_require_neutral(const spl_request *request, const spl_json *value,
                                   spl_neutral neutral)
{
    static const char names[][6] = {
        [SPL_NEUTRAL_NULL] = "null", [SPL_NEUTRAL_EMPTY] = "empty", [SPL_NEUTRAL_FALSE] = "false",
        [SPL_NEUTRAL_ZERO] = "0",    [SPL_NEUTRAL_ONE] = "1",
    };
    if (!value || is_neutral_value(value, neutral))
        return SAMPLER_OK;
    spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED, "not supported, unless it is %s",
             names[neutral]);
    return spl_request_blame(request, value);
}
