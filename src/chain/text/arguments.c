#include "chain/text/arguments.h"

#include "base/error.h"

#include <string.h>

/* A range spells many tokens in a few bytes, so the lists of one text have a limit in all. */
#define MAX_LISTED_TOKENS ((size_t)2 * SAMPLER_MAX_VOCAB)

/* Where each token of a range takes memory, the limit follows the vocabulary. */
enum { SPELT_OUT_VOCABULARIES = 4, SPELT_OUT_ANYWAY = 1 << 16 };

static sampler_status blame_stage(const spl_parser *p, const char *at)
{
    spl_error_prefix(p->scanner.error, "%s: ", p->kind->vtable.name);
    return spl_scanner_blame(&p->scanner, at);
}

/* ---- Lists ---------------------------------------------------------------------------------- */

static sampler_status parse_token(spl_parser *p, sampler_token *token)
{
    const char *start = p->scanner.at;
    spl_number number;
    if (!spl_scan_number(&p->scanner, &number))
        return spl_scanner_expected(&p->scanner, "a token id");

    if (number.as_double != floor(number.as_double) || fabs(number.as_double) > INT32_MAX) {
        spl_fail(p->scanner.error, SAMPLER_ERROR_INVALID,
                 "a token id must be a whole number below %zu", p->vocab_size);
        return blame_stage(p, start);
    }
    *token = (sampler_token)number.as_double;
    if (spl_check_token(*token, p->vocab_size, p->scanner.error) != SAMPLER_OK)
        return blame_stage(p, start);
    return SAMPLER_OK;
}

static sampler_status parse_amount(spl_parser *p, sampler_token token, float *amount)
{
    if (!spl_scan_mark(&p->scanner, ":"))
        return spl_scanner_expected(&p->scanner, "':' and an amount");
    const char *start = p->scanner.at;
    spl_number number;
    if (!spl_scan_number(&p->scanner, &number))
        return spl_scanner_expected(&p->scanner, "an amount");
    *amount = number.as_float;
    if (spl_check_amount(token, *amount, p->scanner.error) != SAMPLER_OK)
        return blame_stage(p, start);
    return SAMPLER_OK;
}

static sampler_status spell_out_range(spl_parser *p, spl_buffer *tokens, sampler_token first,
                                      sampler_token last)
{
    size_t most = SPELT_OUT_VOCABULARIES * p->vocab_size + SPELT_OUT_ANYWAY;
    p->spelt_out += (size_t)(last - first);
    if (p->spelt_out > most)
        return spl_fail(p->scanner.error, SAMPLER_ERROR_LIMIT,
                        "ranges outside bias, allow, mask and force add more than %zu tokens",
                        most);
    for (sampler_token token = first; token <= last; token++) {
        if (!spl_buffer_append(tokens, p->allocator, &token, sizeof token))
            return spl_fail_memory(p->scanner.error);
    }
    return SAMPLER_OK;
}

static sampler_status append_range(spl_parser *p, size_t list, sampler_token first,
                                   sampler_token last)
{
    sampler_error *error = p->scanner.error;
    if (last < first)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the range %d..%d is reversed", (int)first,
                        (int)last);
    p->listed_tokens += (size_t)(last - first) + 1;
    if (p->listed_tokens > MAX_LISTED_TOKENS)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "the text lists more than %zu tokens",
                        MAX_LISTED_TOKENS);

    spl_list_builder *builder = &p->builders[list];
    if (!p->kind->lists[list].type->has_ranges)
        return spell_out_range(p, &builder->tokens, first, last);
    bool ok = spl_buffer_append(&builder->tokens, p->allocator, &first, sizeof first) &&
              spl_buffer_append(&builder->lasts, p->allocator, &last, sizeof last);
    return ok ? SAMPLER_OK : spl_fail_memory(error);
}

static sampler_status parse_token_or_range(spl_parser *p, size_t list, bool allows_range)
{
    const char *start = p->scanner.at;
    sampler_token first = 0;
    sampler_status status = parse_token(p, &first);
    sampler_token last = first;
    if (status == SAMPLER_OK && allows_range && spl_scan_mark(&p->scanner, ".."))
        status = parse_token(p, &last);
    if (status == SAMPLER_OK && append_range(p, list, first, last) != SAMPLER_OK)
        return blame_stage(p, start);
    return status;
}

static sampler_status parse_token_sequence(spl_parser *p, size_t list)
{
    if (!spl_scan_mark(&p->scanner, "["))
        return parse_token_or_range(p, list, false);
    do {
        sampler_status status = parse_token_or_range(p, list, false);
        if (status != SAMPLER_OK)
            return status;
    } while (spl_scan_mark(&p->scanner, ","));
    if (!spl_scan_mark(&p->scanner, "]"))
        return spl_scanner_expected(&p->scanner, "',' or ']'");
    return SAMPLER_OK;
}

static sampler_status parse_list_item(spl_parser *p, size_t list)
{
    const spl_list_type *type = p->kind->lists[list].type;
    spl_list_builder *builder = &p->builders[list];
    size_t first = SPL_BUFFER_COUNT(&builder->tokens, sampler_token);
    sampler_status status =
        type->has_sequences ? parse_token_sequence(p, list) : parse_token_or_range(p, list, true);
    if (status != SAMPLER_OK)
        return status;

    /* The tokens may still move, so a sequence gets its pointer at the end. */
    size_t end = SPL_BUFFER_COUNT(&builder->tokens, sampler_token);
    sampler_sequence item = {NULL, end - first, 0};
    const spl_buffer *lasts = type->has_ranges ? &builder->lasts : &builder->tokens;
    sampler_token last = ((const sampler_token *)lasts->data)[end - 1];
    if (type->has_amounts && parse_amount(p, last, &item.amount) != SAMPLER_OK)
        return p->scanner.error->status;

    bool ok = true;
    if (type->has_sequences) {
        ok = spl_buffer_append(&builder->sequences, p->allocator, &item, sizeof item);
    } else if (type->has_amounts) {
        for (size_t i = 0; i < item.count && ok; i++)
            ok = spl_buffer_append(&builder->amounts, p->allocator, &item.amount,
                                   sizeof item.amount);
    }
    return ok ? SAMPLER_OK : spl_fail_memory(p->scanner.error);
}

static sampler_status parse_named_list(spl_parser *p, size_t list)
{
    p->builders[list].given = true;
    if (!spl_scan_mark(&p->scanner, "["))
        return spl_scanner_expected(&p->scanner, "'[' and a list");
    if (spl_scan_mark(&p->scanner, "]"))
        return SAMPLER_OK;
    do {
        sampler_status status = parse_list_item(p, list);
        if (status != SAMPLER_OK)
            return status;
    } while (spl_scan_mark(&p->scanner, ","));
    if (!spl_scan_mark(&p->scanner, "]"))
        return spl_scanner_expected(&p->scanner, "',' or ']'");
    return SAMPLER_OK;
}

static spl_items finish_list(const spl_list_builder *builder)
{
    const sampler_token *tokens = builder->tokens.data;
    if (builder->sequences.size == 0)
        return (spl_items){NULL, tokens, builder->amounts.data,
                           SPL_BUFFER_COUNT(&builder->tokens, sampler_token),
                           builder->lasts.size > 0 ? builder->lasts.data : NULL};

    sampler_sequence *sequences = builder->sequences.data;
    size_t count = SPL_BUFFER_COUNT(&builder->sequences, sampler_sequence);
    for (size_t i = 0; i < count; i++) {
        sequences[i].tokens = tokens;
        tokens += sequences[i].count;
    }
    return (spl_items){.sequences = sequences, .count = count};
}

/* ---- Numbers -------------------------------------------------------------------------------- */

static bool scan_boolean(spl_scanner *scanner, double *value)
{
    spl_scanner ahead = *scanner;
    char word[SPL_WORD_SIZE];
    if (!spl_scan_word(&ahead, word) || (strcmp(word, "true") != 0 && strcmp(word, "false") != 0))
        return false;
    *value = word[0] == 't';
    *scanner = ahead;
    return true;
}

static sampler_status parse_parameter_value(spl_parser *p, size_t index)
{
    const spl_parameter *parameter = &p->kind->parameters[index];
    bool is_boolean = parameter->domain == SPL_BOOLEAN;
    double *value = &p->values[index];
    spl_number number;
    const char *start = p->scanner.at;
    if (spl_scan_number(&p->scanner, &number))
        *value = spl_parameter_is_whole(parameter) ? number.as_double : (double)number.as_float;
    else if (!is_boolean || !scan_boolean(&p->scanner, value))
        return spl_scanner_expected(&p->scanner, is_boolean ? "true or false" : "a number");

    if (spl_parameter_check(parameter, value, p->scanner.error) == SAMPLER_OK)
        return SAMPLER_OK;
    if (p->scanner.is_near_key)
        spl_fail(p->scanner.error, SAMPLER_ERROR_INVALID, "%s is out of range", parameter->name);
    return blame_stage(p, start);
}

static sampler_status parse_key(spl_parser *p)
{
    size_t most = p->kind->most_keys;
    sampler_error *error = p->scanner.error;
    if (p->key_count == most && most == 1)
        spl_fail(error, SAMPLER_ERROR_SYNTAX, "takes one key, and its other arguments by name");
    else if (p->key_count == most)
        spl_fail(error, SAMPLER_ERROR_LIMIT, "more than %zu keys", most);
    else if (!spl_scan_key(&p->scanner, &p->keys[p->key_count++]))
        spl_fail(error, SAMPLER_ERROR_INVALID, "key must be a whole number from 0 to 2^64 - 1");
    else
        return SAMPLER_OK;
    return blame_stage(p, p->scanner.at);
}

/* ---- Arguments ------------------------------------------------------------------------------ */

/* The numbers come first in `*index`, and the lists after them. */
static sampler_status find_named_argument(const spl_parser *p, const char *word, size_t *index)
{
    const spl_kind *kind = p->kind;
    const char *names[SPL_MAX_PARAMETERS + SPL_MAX_LISTS];
    size_t numbers = spl_kind_parameter_count(kind);
    size_t count = 0;
    for (; count < numbers; count++)
        names[count] = kind->parameters[count].name;
    for (size_t i = 0; i < spl_kind_list_count(kind) && kind->lists[i].name; i++)
        names[count++] = kind->lists[i].name;

    if (count == 0)
        return spl_fail(p->scanner.error, SAMPLER_ERROR_SYNTAX, "takes no arguments by name");
    if (spl_look_up_word(&p->scanner, word, names, count, "parameter", index) != SAMPLER_OK)
        return SAMPLER_ERROR_SYNTAX;
    if (*index < numbers ? !isnan(p->values[*index]) : p->builders[*index - numbers].given)
        return spl_fail(p->scanner.error, SAMPLER_ERROR_SYNTAX, "%s is given twice", word);
    return SAMPLER_OK;
}

static sampler_status parse_unnamed_argument(spl_parser *p)
{
    const spl_list_parameter *first_list = &p->kind->lists[0];
    size_t numbers = spl_kind_parameter_count(p->kind);
    if (!p->saw_named && p->kind->most_keys > 0)
        return parse_key(p);
    if (!p->saw_named && first_list->type && !first_list->name)
        return parse_list_item(p, 0);

    spl_scanner ahead = p->scanner;
    sampler_error *error = p->scanner.error;
    if (p->saw_named)
        spl_fail(error, SAMPLER_ERROR_SYNTAX, "after a named argument, all need names");
    else if (first_list->type && spl_scan_mark(&ahead, "["))
        spl_fail(error, SAMPLER_ERROR_SYNTAX, "a list needs its name, as in %s=[...]",
                 first_list->name);
    else if (numbers == 0)
        spl_fail(error, SAMPLER_ERROR_SYNTAX, "takes no arguments");
    else if (p->positional == numbers)
        spl_fail(error, SAMPLER_ERROR_SYNTAX, "too many arguments; it takes %zu", numbers);
    else
        return parse_parameter_value(p, p->positional++);
    return blame_stage(p, p->scanner.at);
}

static sampler_status parse_argument(spl_parser *p)
{
    spl_scanner ahead = p->scanner;
    char word[SPL_WORD_SIZE];
    if (!spl_scan_word(&ahead, word) || !spl_scan_mark(&ahead, "="))
        return parse_unnamed_argument(p);
    if (p->kind->most_keys > 0 && strcmp(word, "key") == 0) {
        p->scanner = ahead;
        return parse_key(p);
    }

    size_t index = 0;
    if (find_named_argument(p, word, &index) != SAMPLER_OK)
        return blame_stage(p, p->scanner.at);
    p->scanner = ahead;
    p->saw_named = true;
    size_t numbers = spl_kind_parameter_count(p->kind);
    return index < numbers ? parse_parameter_value(p, index) : parse_named_list(p, index - numbers);
}

static sampler_status parse_parentheses(spl_parser *p)
{
    if (!spl_scan_mark(&p->scanner, "(") || spl_scan_mark(&p->scanner, ")"))
        return SAMPLER_OK;
    do {
        sampler_status status = parse_argument(p);
        if (status != SAMPLER_OK)
            return status;
    } while (spl_scan_mark(&p->scanner, ","));
    if (!spl_scan_mark(&p->scanner, ")"))
        return spl_scanner_expected(&p->scanner, "',' or ')'");
    return SAMPLER_OK;
}

static void forget_arguments(spl_parser *p)
{
    p->positional = 0;
    p->key_count = 0;
    p->saw_named = false;
    for (size_t i = 0; i < SPL_MAX_PARAMETERS; i++)
        p->values[i] = (double)NAN;
    for (spl_list_builder *builder = p->builders; builder < p->builders + SPL_MAX_LISTS;
         builder++) {
        builder->given = false;
        builder->tokens.size = 0;
        builder->lasts.size = 0;
        builder->amounts.size = 0;
        builder->sequences.size = 0;
    }
}

sampler_status spl_parse_arguments(spl_parser *p, const spl_kind *kind, const char *start)
{
    p->kind = kind;
    forget_arguments(p);

    /* It stays set, since a stray parenthesis can put a part of the key after the arguments. */
    p->scanner.is_near_key |= kind->most_keys > 0;
    sampler_status status = parse_parentheses(p);
    if (status != SAMPLER_OK)
        return status;
    if (kind->most_keys > 0 && p->key_count == 0) {
        spl_fail(p->scanner.error, SAMPLER_ERROR_SYNTAX, "needs a key");
        return blame_stage(p, start);
    }

    for (size_t i = 0; i < spl_kind_parameter_count(kind); i++) {
        if (isnan(p->values[i]))
            p->values[i] = kind->parameters[i].fallback;
        if (isnan(p->values[i])) {
            spl_fail(p->scanner.error, SAMPLER_ERROR_SYNTAX, "needs a value for %s",
                     kind->parameters[i].name);
            return blame_stage(p, start);
        }
    }
    for (size_t i = 0; i < SPL_MAX_LISTS; i++)
        p->lists[i] = finish_list(&p->builders[i]);
    return SAMPLER_OK;
}

void spl_parser_free(spl_parser *p)
{
    for (spl_list_builder *builder = p->builders; builder < p->builders + SPL_MAX_LISTS;
         builder++) {
        spl_buffer_free(&builder->tokens, p->allocator);
        spl_buffer_free(&builder->lasts, p->allocator);
        spl_buffer_free(&builder->amounts, p->allocator);
        spl_buffer_free(&builder->sequences, p->allocator);
    }
}
