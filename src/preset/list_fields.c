#include "preset/list_fields.h"

#include "base/ascii.h"
#include "preset/plain_fields.h"

#include <math.h>
#include <string.h>

enum { OPENAI_MOST_BIAS = 100 };

static const spl_field_bounds any_bias = {-(double)INFINITY, (double)FLT_MAX, false, "a number"};

/* ---- Tokens --------------------------------------------------------------------------------- */

static sampler_status read_token_array(spl_request *request, const spl_json *array,
                                       bool may_be_empty, sampler_sequence *sequence)
{
    if (array->type != SPL_JSON_ARRAY)
        return spl_request_expected(request, array, "an array of token ids");
    if (array->length == 0 && !may_be_empty) {
        spl_fail(request->error, SAMPLER_ERROR_INVALID, "must not be empty");
        return spl_request_blame(request, array);
    }
    sampler_token *tokens = spl_request_take(request, array->length, sizeof *tokens);
    if (!tokens)
        return SAMPLER_ERROR_NO_MEMORY;

    sequence->tokens = tokens;
    sequence->count = array->length;
    sampler_status status = SAMPLER_OK;
    for (const spl_json *id = spl_json_first(array); id && status == SAMPLER_OK;
         id = spl_json_next(id))
        status = spl_read_token(request, id, tokens++);
    return status;
}

static sampler_status read_token_setting(spl_request *request, bool may_be_empty,
                                         spl_setting *setting)
{
    sampler_sequence list = {0};
    sampler_status status = read_token_array(request, setting->json, may_be_empty, &list);
    setting->items = list.tokens;
    setting->count = list.count;
    return status;
}

sampler_status spl_read_tokens(spl_request *request, spl_setting *setting)
{
    return read_token_setting(request, true, setting);
}

sampler_status spl_read_some_tokens(spl_request *request, spl_setting *setting)
{
    return read_token_setting(request, false, setting);
}

sampler_status spl_read_one_or_more_tokens(spl_request *request, spl_setting *setting)
{
    if (setting->json->type == SPL_JSON_ARRAY)
        return spl_read_some_tokens(request, setting);
    sampler_token *token = spl_request_take(request, 1, sizeof *token);
    if (!token)
        return SAMPLER_ERROR_NO_MEMORY;
    setting->items = token;
    setting->count = 1;
    return spl_read_token(request, setting->json, token);
}

sampler_status spl_read_end_tokens(spl_request *request, spl_setting *setting)
{
    static const spl_field_bounds any_id = {0, INT32_MAX, true, "a token id"};
    bool is_list = setting->json->type == SPL_JSON_ARRAY;
    size_t count = is_list ? setting->json->length : 1;
    sampler_token *tokens = spl_request_take(request, count, sizeof *tokens);
    if (!tokens)
        return SAMPLER_ERROR_NO_MEMORY;

    setting->items = tokens;
    const spl_json *item = is_list ? spl_json_first(setting->json) : setting->json;
    for (size_t i = 0; i < count; i++, item = spl_json_next(item)) {
        double id = 0;
        if (spl_read_number(request, item, &any_id, &id) != SAMPLER_OK)
            return request->error->status;
        if (id < (double)request->vocab_size)
            tokens[setting->count++] = (sampler_token)id;
    }
    return SAMPLER_OK;
}

/* ---- Lists of sequences --------------------------------------------------------------------- */

typedef sampler_status sequence_reader(spl_request *request, const spl_json *item,
                                       sampler_sequence *sequence);

/* Reads a sequence from each child of the setting's value, which must be of `type`. */
static sampler_status read_each_sequence(spl_request *request, spl_setting *setting,
                                         spl_json_type type, sequence_reader *read_item)
{
    const spl_json *list = setting->json;
    if (list->type != type)
        return spl_request_expected(request, list, spl_json_type_name(type));
    sampler_sequence *sequences = spl_request_take(request, list->length, sizeof *sequences);
    if (!sequences)
        return SAMPLER_ERROR_NO_MEMORY;

    setting->items = sequences;
    for (const spl_json *item = spl_json_first(list); item; item = spl_json_next(item)) {
        if (type == SPL_JSON_OBJECT && item->type == SPL_JSON_NULL)
            continue;
        if (read_item(request, item, &sequences[setting->count++]) != SAMPLER_OK)
            return request->error->status;
    }
    return SAMPLER_OK;
}

static sampler_status read_bias_amount(const spl_request *request, const spl_json *value,
                                       const spl_field_bounds *bounds, sampler_sequence *sequence)
{
    double amount = 0;
    sampler_status status = spl_read_number(request, value, bounds, &amount);
    sequence->amount = (float)amount;
    return status;
}

static sampler_status require_pair(const spl_request *request, const spl_json *value,
                                   const char *parts)
{
    if (value->type == SPL_JSON_ARRAY && value->length == 2)
        return SAMPLER_OK;
    spl_fail(request->error, SAMPLER_ERROR_INVALID, "must be a pair of %s", parts);
    return spl_request_blame(request, value);
}

/* ---- Logit bias ----------------------------------------------------------------------------- */

/* Whether a key is an integer, and which. One that is far out of range may come out as another. */
static bool parse_integer_key(sampler_text key, int64_t *integer)
{
    bool negative = key.length > 0 && key.bytes[0] == '-';
    int64_t magnitude = 0;
    for (size_t i = negative; i < key.length; i++) {
        if (!spl_is_digit(key.bytes[i]))
            return false;
        if (magnitude <= SAMPLER_MAX_VOCAB)
            magnitude = magnitude * 10 + (key.bytes[i] - '0');
    }
    *integer = negative ? -magnitude : magnitude;
    return key.length > (size_t)negative;
}

static sampler_status set_single_token(spl_request *request, sampler_token id,
                                       sampler_sequence *sequence)
{
    sampler_token *token = spl_request_take(request, 1, sizeof *token);
    if (!token)
        return SAMPLER_ERROR_NO_MEMORY;
    *token = id;
    sequence->tokens = token;
    sequence->count = 1;
    return SAMPLER_OK;
}

static sampler_status read_id_key(spl_request *request, const spl_json *member,
                                  sampler_sequence *sequence)
{
    int64_t id = 0;
    if (parse_integer_key(spl_json_key(member), &id) && id >= 0 &&
        id < (int64_t)request->vocab_size)
        return set_single_token(request, (sampler_token)id, sequence);
    spl_fail(request->error, SAMPLER_ERROR_INVALID, "the key must be a token id from 0 to %zu",
             request->vocab_size - 1);
    return spl_request_blame(request, member);
}

static sampler_status read_openai_bias_member(spl_request *request, const spl_json *member,
                                              sampler_sequence *sequence)
{
    static const spl_field_bounds bounds = {-OPENAI_MOST_BIAS, OPENAI_MOST_BIAS, false,
                                            "a number from -100 to 100"};
    if (read_bias_amount(request, member, &bounds, sequence) != SAMPLER_OK)
        return request->error->status;
    return read_id_key(request, member, sequence);
}

sampler_status spl_read_openai_bias(spl_request *request, spl_setting *setting)
{
    return read_each_sequence(request, setting, SPL_JSON_OBJECT, read_openai_bias_member);
}

static sampler_status read_vllm_bias_member(spl_request *request, const spl_json *member,
                                            sampler_sequence *sequence)
{
    if (read_bias_amount(request, member, &any_bias, sequence) != SAMPLER_OK)
        return request->error->status;
    sequence->amount = fmaxf(-OPENAI_MOST_BIAS, fminf(sequence->amount, OPENAI_MOST_BIAS));
    return read_id_key(request, member, sequence);
}

sampler_status spl_read_vllm_bias(spl_request *request, spl_setting *setting)
{
    return read_each_sequence(request, setting, SPL_JSON_OBJECT, read_vllm_bias_member);
}

static sampler_status read_llama_amount(const spl_request *request, const spl_json *value,
                                        sampler_sequence *sequence)
{
    static const spl_field_bounds bounds = {-(double)INFINITY, (double)FLT_MAX, false,
                                            "a number or false"};
    if (value->type != SPL_JSON_FALSE)
        return read_bias_amount(request, value, &bounds, sequence);
    sequence->amount = -INFINITY;
    return SAMPLER_OK;
}

static sampler_status read_llama_bias_member(spl_request *request, const spl_json *member,
                                             sampler_sequence *sequence)
{
    int64_t id = 0;
    if (read_llama_amount(request, member, sequence) != SAMPLER_OK)
        return request->error->status;
    if (parse_integer_key(spl_json_key(member), &id))
        return read_id_key(request, member, sequence);
    return spl_tokenize(request, member, spl_json_key(member), sequence);
}

static sampler_status read_llama_bias_pair(spl_request *request, const spl_json *pair,
                                           sampler_sequence *sequence)
{
    if (require_pair(request, pair, "a token id or a text, and an amount") != SAMPLER_OK)
        return request->error->status;
    const spl_json *subject = spl_json_first(pair);
    if (read_llama_amount(request, spl_json_next(subject), sequence) != SAMPLER_OK)
        return request->error->status;
    if (subject->type == SPL_JSON_STRING)
        return spl_tokenize(request, subject, spl_json_text(subject), sequence);

    sampler_token id = 0;
    if (spl_read_token(request, subject, &id) != SAMPLER_OK)
        return request->error->status;
    return set_single_token(request, id, sequence);
}

sampler_status spl_read_llama_bias(spl_request *request, spl_setting *setting)
{
    if (setting->json->type == SPL_JSON_ARRAY)
        return read_each_sequence(request, setting, SPL_JSON_ARRAY, read_llama_bias_pair);
    if (setting->json->type == SPL_JSON_OBJECT)
        return read_each_sequence(request, setting, SPL_JSON_OBJECT, read_llama_bias_member);
    return spl_request_expected(request, setting->json, "an object or an array of pairs");
}

/* ---- Biased and banned sequences ------------------------------------------------------------ */

static sampler_status read_biased_sequence(spl_request *request, const spl_json *pair,
                                           sampler_sequence *sequence)
{
    if (require_pair(request, pair, "an array of token ids, and an amount") != SAMPLER_OK ||
        read_token_array(request, spl_json_first(pair), false, sequence) != SAMPLER_OK)
        return request->error->status;
    return read_bias_amount(request, spl_json_next(spl_json_first(pair)), &any_bias, sequence);
}

sampler_status spl_read_sequence_bias(spl_request *request, spl_setting *setting)
{
    return read_each_sequence(request, setting, SPL_JSON_ARRAY, read_biased_sequence);
}

static sampler_status read_bad_sequence(spl_request *request, const spl_json *array,
                                        sampler_sequence *sequence)
{
    sequence->amount = -INFINITY;
    return read_token_array(request, array, false, sequence);
}

sampler_status spl_read_bad_sequences(spl_request *request, spl_setting *setting)
{
    return read_each_sequence(request, setting, SPL_JSON_ARRAY, read_bad_sequence);
}

/* Tokenizes a word without its leading white space, and then after one space. */
static sampler_status tokenize_bad_word(spl_request *request, const spl_json *value,
                                        sampler_sequence *bare, sampler_sequence *spaced)
{
    if (value->type != SPL_JSON_STRING)
        return spl_request_expected(request, value, "a string");
    sampler_text word = spl_json_text(value);
    while (word.length > 0 && *word.bytes && strchr(" \t\n\v\f\r", *word.bytes))
        word = (sampler_text){word.bytes + 1, word.length - 1};
    if (word.length == 0)
        return spl_request_expected(request, value, "a word");

    char *after_space = spl_request_take(request, word.length + 1, 1);
    if (!after_space)
        return SAMPLER_ERROR_NO_MEMORY;
    after_space[0] = ' ';
    memcpy(after_space + 1, word.bytes, word.length);

    if (spl_tokenize(request, value, word, bare) != SAMPLER_OK)
        return request->error->status;
    return spl_tokenize(request, value, (sampler_text){after_space, word.length + 1}, spaced);
}

sampler_status spl_read_bad_words(spl_request *request, spl_setting *setting)
{
    const spl_json *list = setting->json;
    if (list->type != SPL_JSON_ARRAY)
        return spl_request_expected(request, list, "an array of strings");
    sampler_sequence *sequences = spl_request_take(request, list->length, 2 * sizeof *sequences);
    if (!sequences)
        return SAMPLER_ERROR_NO_MEMORY;

    setting->items = sequences;
    for (const spl_json *word = spl_json_first(list); word; word = spl_json_next(word)) {
        sampler_sequence bare = {.amount = -INFINITY};
        sampler_sequence spaced = bare;
        if (tokenize_bad_word(request, word, &bare, &spaced) != SAMPLER_OK)
            return request->error->status;
        sequences[setting->count++] = bare;

        /* vLLM's rule: the second form counts if the space only changes the first token. */
        if (spaced.count > 0 && spaced.count == bare.count && spaced.tokens[0] != bare.tokens[0])
            sequences[setting->count++] = spaced;
    }
    return SAMPLER_OK;
}
