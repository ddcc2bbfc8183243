/*
 *   stages    = [ stage { ( "|" | ";" ) stage } ]
 *   stage     = name [ "(" [ argument { "," argument } ] ")" ] [ "{" stages "}" ]
 *   argument  = [ name "=" ] value  |  token [ ".." token ] [ ":" amount ]
 */
#include "text/parse.h"

#include "base/error.h"
#include "samplers/builtin.h"
#include "set/set.h"
#include "stage/group.h"
#include "text/scanner.h"

#include <string.h>

static const spl_kind *const kinds[] = {
    &spl_repetition, &spl_freq_presence, &spl_bias,        &spl_allow,
    &spl_mask,       &spl_temperature,   &spl_top_k,       &spl_top_p,
    &spl_min_p,      &spl_typical,       &spl_tail_free,   &spl_greedy,
    &spl_dist,       &spl_sequential,    &spl_mirostat_v1, &spl_mirostat_v2,
};

/* Names of stages that hold others. They are numbered on from the kinds. */
enum { CHAIN = SPL_COUNT_OF(kinds), PROTECT, STAGE_NAMES };

/* A range spells many tokens in a few bytes, so the lists of one text have a limit in all. */
#define MAX_LISTED_TOKENS ((size_t)2 * SAMPLER_MAX_VOCAB)

typedef struct parser {
    spl_scanner scanner;
    sampler_error *error;
    const sampler_allocator *allocator;
    size_t vocab_size;
    size_t listed_tokens;

    /* The arguments of the stage being read. */
    const char *stage_name;
    double values[SPL_MAX_PARAMETERS]; /* NaN until given */
    size_t positional;
    bool saw_named;
    spl_buffer tokens;
    spl_buffer amounts;
} parser;

static sampler_status blame_stage(const parser *p, const char *at)
{
    spl_error_prefix(p->error, "%s: ", p->stage_name);
    return spl_scanner_blame(&p->scanner, at);
}

/* ---- Names ---------------------------------------------------------------------------------- */

/* Finds `word` among the names, or fails with the nearest of them. */
static sampler_status look_up(const parser *p, const char *word, const char *const *names,
                              size_t count, const char *what, size_t *index)
{
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t distance = spl_word_distance(word, names[i]);
        if (distance < least) {
            least = distance;
            *index = i;
        }
    }
    if (least == 0)
        return SAMPLER_OK;
    return spl_fail(p->error, SAMPLER_ERROR_SYNTAX, "unknown %s '%s'; did you mean '%s'?", what,
                    word, names[*index]);
}

static sampler_status parse_stage_name(parser *p, size_t *index)
{
    const char *names[STAGE_NAMES] = {[CHAIN] = "chain", [PROTECT] = "protect"};
    for (size_t i = 0; i < SPL_COUNT_OF(kinds); i++)
        names[i] = kinds[i]->vtable.name;

    const char *start = p->scanner.at;
    char word[SPL_WORD_SIZE];
    if (!spl_scan_word(&p->scanner, word))
        return spl_scanner_expected(&p->scanner, "the name of a stage");
    if (look_up(p, word, names, STAGE_NAMES, "stage", index) != SAMPLER_OK)
        return spl_scanner_blame(&p->scanner, start);
    p->stage_name = names[*index];
    return SAMPLER_OK;
}

/* ---- Arguments ------------------------------------------------------------------------------ */

/* Reads "name =" if it is there, and finds which parameter the next value is for. */
static sampler_status parse_parameter(parser *p, const spl_kind *kind, size_t *index)
{
    size_t count = kind ? spl_kind_parameter_count(kind) : 0;
    if (count == 0)
        return spl_fail(p->error, SAMPLER_ERROR_SYNTAX, "takes no arguments");

    spl_scanner ahead = p->scanner;
    char word[SPL_WORD_SIZE];
    if (spl_scan_word(&ahead, word) && spl_scan_mark(&ahead, "=")) {
        const char *names[SPL_MAX_PARAMETERS];
        for (size_t i = 0; i < count; i++)
            names[i] = kind->parameters[i].name;
        p->scanner = ahead;
        p->saw_named = true;
        if (look_up(p, word, names, count, "parameter", index) != SAMPLER_OK)
            return p->error->status;
        if (!isnan(p->values[*index]))
            return spl_fail(p->error, SAMPLER_ERROR_SYNTAX, "%s is given twice", word);
        return SAMPLER_OK;
    }
    if (p->saw_named)
        return spl_fail(p->error, SAMPLER_ERROR_SYNTAX, "after a named argument, all need names");
    if (p->positional == count)
        return spl_fail(p->error, SAMPLER_ERROR_SYNTAX, "too many arguments; it takes %zu", count);
    *index = p->positional++;
    return SAMPLER_OK;
}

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

static sampler_status parse_argument(parser *p, const spl_kind *kind)
{
    const char *start = p->scanner.at;
    size_t index = 0;
    if (parse_parameter(p, kind, &index) != SAMPLER_OK)
        return blame_stage(p, start);

    const spl_parameter *parameter = &kind->parameters[index];
    bool is_boolean = parameter->domain == SPL_BOOLEAN;
    double *value = &p->values[index];
    spl_number number;
    start = p->scanner.at;
    if (spl_scan_number(&p->scanner, &number))
        *value = spl_parameter_is_whole(parameter) ? number.as_double : number.as_float;
    else if (!is_boolean || !scan_boolean(&p->scanner, value))
        return spl_scanner_expected(&p->scanner, is_boolean ? "true or false" : "a number");

    if (spl_parameter_check(parameter, value, p->error) != SAMPLER_OK)
        return blame_stage(p, start);
    return SAMPLER_OK;
}

static sampler_status parse_token(parser *p, sampler_token *token)
{
    const char *start = p->scanner.at;
    spl_number number;
    if (!spl_scan_number(&p->scanner, &number))
        return spl_scanner_expected(&p->scanner, "a token id");

    if (number.as_double != floor(number.as_double) || fabs(number.as_double) > INT32_MAX) {
        spl_fail(p->error, SAMPLER_ERROR_INVALID, "a token id must be a whole number below %zu",
                 p->vocab_size);
        return blame_stage(p, start);
    }
    *token = (sampler_token)number.as_double;
    if (spl_check_token(*token, p->vocab_size, p->error) != SAMPLER_OK)
        return blame_stage(p, start);
    return SAMPLER_OK;
}

static sampler_status parse_amount(parser *p, sampler_token token, float *amount)
{
    if (!spl_scan_mark(&p->scanner, ":"))
        return spl_scanner_expected(&p->scanner, "':' and an amount");
    const char *start = p->scanner.at;
    spl_number number;
    if (!spl_scan_number(&p->scanner, &number))
        return spl_scanner_expected(&p->scanner, "an amount");
    *amount = number.as_float;
    if (spl_check_amount(token, *amount, p->error) != SAMPLER_OK)
        return blame_stage(p, start);
    return SAMPLER_OK;
}

static sampler_status list_range(parser *p, sampler_token first, sampler_token last,
                                 const float *amount)
{
    if (last < first)
        return spl_fail(p->error, SAMPLER_ERROR_INVALID, "the range %d..%d is reversed", (int)first,
                        (int)last);
    p->listed_tokens += (size_t)(last - first) + 1;
    if (p->listed_tokens > MAX_LISTED_TOKENS)
        return spl_fail(p->error, SAMPLER_ERROR_LIMIT, "the text lists more than %zu tokens",
                        MAX_LISTED_TOKENS);

    for (sampler_token token = first; token <= last; token++) {
        if (!spl_buffer_append(&p->tokens, p->allocator, &token, sizeof token) ||
            (amount && !spl_buffer_append(&p->amounts, p->allocator, amount, sizeof *amount)))
            return spl_fail_memory(p->error);
    }
    return SAMPLER_OK;
}

static sampler_status parse_list_item(parser *p, bool has_amount)
{
    const char *start = p->scanner.at;
    sampler_token first = 0;
    float amount = 0;
    sampler_status status = parse_token(p, &first);
    sampler_token last = first;
    if (status == SAMPLER_OK && spl_scan_mark(&p->scanner, ".."))
        status = parse_token(p, &last);
    if (status == SAMPLER_OK && has_amount)
        status = parse_amount(p, first, &amount);
    if (status == SAMPLER_OK &&
        list_range(p, first, last, has_amount ? &amount : NULL) != SAMPLER_OK)
        return blame_stage(p, start);
    return status;
}

/* `kind` is NULL for a stage that holds others. */
static sampler_status parse_arguments(parser *p, const spl_kind *kind, bool is_list)
{
    for (size_t i = 0; i < SPL_MAX_PARAMETERS; i++)
        p->values[i] = NAN;
    p->positional = 0;
    p->saw_named = false;
    p->tokens.size = 0;
    p->amounts.size = 0;
    if (!spl_scan_mark(&p->scanner, "(") || spl_scan_mark(&p->scanner, ")"))
        return SAMPLER_OK;

    do {
        sampler_status status =
            is_list ? parse_list_item(p, kind && kind->list->has_amounts) : parse_argument(p, kind);
        if (status != SAMPLER_OK)
            return status;
    } while (spl_scan_mark(&p->scanner, ","));
    if (!spl_scan_mark(&p->scanner, ")"))
        return spl_scanner_expected(&p->scanner, "',' or ')'");
    return SAMPLER_OK;
}

/* ---- Stages --------------------------------------------------------------------------------- */

static sampler_stage *make_builtin(parser *p, const spl_kind *kind, const char *start)
{
    for (size_t i = 0; i < spl_kind_parameter_count(kind); i++) {
        if (isnan(p->values[i]))
            p->values[i] = kind->parameters[i].fallback;
        if (isnan(p->values[i])) {
            spl_fail(p->error, SAMPLER_ERROR_SYNTAX, "needs a value for %s",
                     kind->parameters[i].name);
            blame_stage(p, start);
            return NULL;
        }
    }
    return spl_builtin_new(kind, p->values, p->vocab_size, p->allocator, p->error);
}

/* Reads a name and its arguments. A group comes back empty. */
static sampler_stage *parse_head(parser *p)
{
    const char *start = p->scanner.at;
    size_t index = 0;
    if (parse_stage_name(p, &index) != SAMPLER_OK)
        return NULL;
    const spl_kind *kind = index < SPL_COUNT_OF(kinds) ? kinds[index] : NULL;
    bool is_list = kind ? kind->list != NULL : index == PROTECT;
    if (parse_arguments(p, kind, is_list) != SAMPLER_OK)
        return NULL;

    sampler_stage *stage =
        kind ? make_builtin(p, kind, start)
             : spl_group_new(index == PROTECT, p->vocab_size, p->allocator, p->error);
    size_t count = p->tokens.size / sizeof(sampler_token);
    if (stage && is_list &&
        sampler_stage_set_tokens(stage, p->tokens.data, p->amounts.data, count, p->error) !=
            SAMPLER_OK) {
        sampler_stage_free(stage);
        return NULL;
    }
    return stage;
}

static sampler_status parse_sequence(parser *p, sampler_stage *group, size_t depth);

static sampler_status parse_body(parser *p, sampler_stage *group, size_t depth)
{
    if (depth > SAMPLER_MAX_NESTING) {
        spl_fail(p->error, SAMPLER_ERROR_LIMIT, "stages nest more than %d deep",
                 SAMPLER_MAX_NESTING);
        return spl_scanner_blame(&p->scanner, p->scanner.at);
    }
    if (!spl_scan_mark(&p->scanner, "{"))
        return spl_scanner_expected(&p->scanner, "'{' and the inner stages");
    if (spl_scan_mark(&p->scanner, "}"))
        return SAMPLER_OK;
    sampler_status status = parse_sequence(p, group, depth);
    if (status == SAMPLER_OK && !spl_scan_mark(&p->scanner, "}"))
        return spl_scanner_expected(&p->scanner, "'|' or '}'");
    return status;
}

static sampler_status parse_sequence(parser *p, sampler_stage *group, size_t depth)
{
    do {
        const char *start = p->scanner.at;
        sampler_stage *stage = parse_head(p);
        if (!stage || (spl_group_of(stage) && parse_body(p, stage, depth + 1) != SAMPLER_OK)) {
            sampler_stage_free(stage);
            return p->error->status;
        }
        if (spl_group_append(group, stage, p->error) != SAMPLER_OK)
            return spl_scanner_blame(&p->scanner, start);
    } while (spl_scan_mark(&p->scanner, "|") || spl_scan_mark(&p->scanner, ";"));
    return SAMPLER_OK;
}

sampler_status spl_parse_stages(sampler_stage *group, const char *text, sampler_error *error)
{
    if (!text)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the text is NULL");
    parser p = {
        .scanner = spl_scanner_start(text, error),
        .error = error,
        .allocator = &group->allocator,
        .vocab_size = group->vocab_size,
    };
    size_t old_length = spl_group_length(group->state);
    sampler_status status = *p.scanner.at ? parse_sequence(&p, group, 0) : SAMPLER_OK;
    if (status == SAMPLER_OK && *p.scanner.at)
        status = spl_scanner_expected(&p.scanner, "'|' or the end of the text");

    while (status != SAMPLER_OK && spl_group_length(group->state) > old_length)
        sampler_stage_free(spl_group_take(group, spl_group_length(group->state) - 1));
    spl_buffer_free(&p.tokens, p.allocator);
    spl_buffer_free(&p.amounts, p.allocator);
    return status;
}

sampler_stage *sampler_stage_parse(const char *text, size_t vocab_size,
                                   const sampler_allocator *allocator, sampler_error *error)
{
    sampler_error unwanted;
    error = error ? error : &unwanted;
    sampler_allocator checked;
    if (spl_check_vocab_size(vocab_size, error) != SAMPLER_OK ||
        spl_allocator_init(&checked, allocator, error) != SAMPLER_OK)
        return NULL;

    sampler_stage *group = spl_group_new(false, vocab_size, &checked, error);
    if (!group || spl_parse_stages(group, text, error) != SAMPLER_OK) {
        sampler_stage_free(group);
        return NULL;
    }
    if (spl_group_length(group->state) != 1)
        return group;
    sampler_stage *only = spl_group_take(group, 0);
    sampler_stage_free(group);
    return only;
}
