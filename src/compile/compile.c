/* The calls that make a grammar: they check the arguments, run a front end, and link. */
#include "base/error.h"
#include "grammar/grammar.h"
#include "grammar/link.h"
#include "schema/schema.h"
#include "syntax/syntax.h"

#include <string.h>

/* What a front end gives. */
typedef struct compiled {
    spl_term start;
    const char *if_empty; /* the message, should it match nothing */
    const char *text;     /* with `at`, the place to blame for that, if there is one */
    const char *at;
    spl_buffer *dropped; /* the grammar's, for a schema to add to */
} compiled;

typedef sampler_status front_end_fn(const spl_front_end *front, const void *input,
                                    compiled *result);

/* ---- Checks --------------------------------------------------------------------------------- */

static sampler_status check_text(sampler_text *text, sampler_error *error)
{
    if (text->length > 0 && !text->bytes)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the text is NULL");
    if (text->length > SAMPLER_MAX_GRAMMAR_BYTES)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "the text is longer than %d bytes",
                        SAMPLER_MAX_GRAMMAR_BYTES);
    if (text->length == 0)
        text->bytes = "";

    size_t valid = spl_utf8_valid_length(text->bytes, text->length);
    if (valid == text->length)
        return SAMPLER_OK;
    unsigned byte = (uint8_t)text->bytes[valid];
    spl_fail(error, SAMPLER_ERROR_SYNTAX, "invalid UTF-8 at the byte 0x%02X%s", byte,
             valid == 0 && byte >= 0xFE ? "; the text seems to be UTF-16" : "");
    spl_error_locate(error, text->bytes, text->bytes + valid);
    return SAMPLER_ERROR_SYNTAX;
}

/* For the text of a file. */
static sampler_status check_source(sampler_text *text, sampler_error *error)
{
    size_t mark = text->bytes ? spl_utf8_bom_length(text->bytes, text->length) : 0;
    if (mark > 0)
        *text = (sampler_text){text->bytes + mark, text->length - mark};
    return check_text(text, error);
}

static sampler_status check_options(const sampler_grammar_options *options, sampler_error *error)
{
    if (options->trigger_count > SAMPLER_MAX_TRIGGERS)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "more than %d triggers", SAMPLER_MAX_TRIGGERS);
    if (options->trigger_count > 0 && !options->triggers)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "triggers is NULL");
    if (options->trigger_count == 0 && (options->hold_end || options->resume))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%s needs a trigger",
                        options->resume ? "resume" : "hold_end");
    return SAMPLER_OK;
}

/* ---- Triggers ------------------------------------------------------------------------------- */

static sampler_status check_token_trigger(const spl_front_end *front, sampler_token token)
{
    if (token < 0 || (size_t)token >= front->vocab->count)
        return spl_fail(front->error, SAMPLER_ERROR_INVALID, "token %d is outside the vocabulary",
                        (int)token);
    if (spl_vocab_piece(front->vocab, token).flags & SAMPLER_PIECE_END)
        return spl_fail(front->error, SAMPLER_ERROR_INVALID, "token %d is an end token",
                        (int)token);
    return SAMPLER_OK;
}

static sampler_status add_text_trigger(const spl_front_end *front, const sampler_trigger *trigger)
{
    spl_terms *terms = front->terms;
    spl_buffer *patterns = &terms->late_start.patterns;
    size_t first = patterns->size / sizeof(spl_trigger_pattern);
    sampler_text text = trigger->text;
    sampler_status status = check_text(&text, front->error);
    if (status == SAMPLER_OK && trigger->kind == SAMPLER_TRIGGER_REGEX) {
        status = spl_regex_compile_trigger(front, text, patterns);
    } else if (status == SAMPLER_OK) {
        spl_trigger_pattern whole = {SPL_EMPTY, spl_term_text(terms, text.bytes, text.length),
                                     false};
        spl_terms_append(terms, patterns, &whole, sizeof whole);
    }

    for (size_t i = first; status == SAMPLER_OK && i < patterns->size / sizeof(spl_trigger_pattern);
         i++) {
        spl_trigger_pattern *pattern = (spl_trigger_pattern *)patterns->data + i;
        spl_term whole = spl_term_then(terms, pattern->before, pattern->replayed);
        if (spl_term_is_nullable(terms, whole))
            return spl_fail(front->error, SAMPLER_ERROR_INVALID, "it matches the empty text");
        if (trigger->flags & SAMPLER_TRIGGER_MARKER)
            *pattern = (spl_trigger_pattern){whole, SPL_EMPTY, pattern->anchored};
    }
    return status;
}

static sampler_status add_trigger(const spl_front_end *front, const sampler_trigger *trigger)
{
    if (trigger->flags & ~(uint32_t)SAMPLER_TRIGGER_MARKER)
        return spl_fail(front->error, SAMPLER_ERROR_INVALID, "unknown flags");
    if (trigger->kind == SAMPLER_TRIGGER_TOKEN)
        return check_token_trigger(front, trigger->token);
    if (trigger->kind == SAMPLER_TRIGGER_STRING || trigger->kind == SAMPLER_TRIGGER_REGEX)
        return add_text_trigger(front, trigger);
    return spl_fail(front->error, SAMPLER_ERROR_INVALID, "unknown kind %d", (int)trigger->kind);
}

/* ---- Compiling ------------------------------------------------------------------------------ */

static sampler_status fill_grammar(sampler_grammar *grammar, const spl_front_end *front,
                                   front_end_fn *front_end, const void *input)
{
    compiled result = {.dropped = &grammar->dropped};
    sampler_status status = front_end(front, input, &result);
    for (size_t i = 0; status == SAMPLER_OK && i < front->options->trigger_count; i++) {
        status = add_trigger(front, &front->options->triggers[i]);
        if (status != SAMPLER_OK)
            spl_error_prefix(front->error, "trigger %zu: ", i);
    }
    if (status != SAMPLER_OK)
        return status;

    spl_term start = spl_link(front->terms, result.start);
    if (!spl_terms_ok(front->terms))
        return spl_terms_status(front->terms, front->error);
    if (start != SPL_NOTHING)
        return spl_grammar_finish(grammar, start, front->options, front->error);

    spl_fail(front->error, SAMPLER_ERROR_INVALID, "%s", result.if_empty);
    if (result.at)
        spl_error_locate(front->error, result.text, result.at);
    return SAMPLER_ERROR_INVALID;
}

/* `length` is that of the input's text, for the work limit. */
static sampler_grammar *compile(const sampler_vocab *vocab, front_end_fn *front_end,
                                const void *input, size_t length,
                                const sampler_grammar_options *given, sampler_error *error)
{
    sampler_error unwanted;
    sampler_grammar_options options;
    error = error ? error : &unwanted;
    if (!vocab) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "the vocabulary is NULL");
        return NULL;
    }
    if (spl_read_sized(&options, sizeof options, given, "options", error) != SAMPLER_OK ||
        check_options(&options, error) != SAMPLER_OK)
        return NULL;

    sampler_grammar *grammar = spl_grammar_begin(vocab, &options, length, error);
    if (!grammar)
        return NULL;
    spl_front_end front = {
        .terms = &grammar->terms,
        .vocab = vocab,
        .options = &options,
        .allocator = &grammar->allocator,
        .error = error,
    };
    if (fill_grammar(grammar, &front, front_end, input) == SAMPLER_OK)
        return grammar;
    sampler_grammar_free(grammar);
    return NULL;
}

static sampler_status from_gbnf(const spl_front_end *front, const void *input, compiled *result)
{
    const sampler_text *text = input;
    result->if_empty = "the start rule derives nothing: every way through it goes on for ever, or "
                       "needs what cannot match";
    result->text = text->bytes;
    return spl_gbnf_compile(front, *text, &result->start, &result->at);
}

static sampler_status from_regex(const spl_front_end *front, const void *input, compiled *result)
{
    const sampler_text *text = input;
    *result =
        (compiled){.if_empty = "the regex matches nothing", .text = text->bytes, .at = text->bytes};
    return spl_regex_compile(front, *text, (spl_regex_mode){.search = false}, &result->start);
}

static sampler_status from_schema(const spl_front_end *front, const void *input, compiled *result)
{
    const sampler_text *text = input;
    result->if_empty =
        "no value satisfies the schema: each would have to nest for ever, or to hold "
        "what cannot exist";
    result->text = text->bytes;
    result->at = text->bytes;
    return spl_schema_compile(front, *text, result->dropped, &result->start);
}

sampler_grammar *sampler_grammar_new(const sampler_vocab *vocab, sampler_syntax syntax,
                                     const char *text, size_t length,
                                     const sampler_grammar_options *options, sampler_error *error)
{
    static front_end_fn *const front_ends[] = {[SAMPLER_GBNF] = from_gbnf,
                                               [SAMPLER_REGEX] = from_regex,
                                               [SAMPLER_JSON_SCHEMA] = from_schema};
    if (syntax < 0 || (size_t)syntax >= SPL_COUNT_OF(front_ends)) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "unknown syntax %d", (int)syntax);
        return NULL;
    }
    sampler_text source = {text, length};
    if (check_source(&source, error) != SAMPLER_OK)
        return NULL;
    return compile(vocab, front_ends[syntax], &source, length, options, error);
}

const char *sampler_grammar_dropped(const sampler_grammar *grammar, size_t index)
{
    const char *entries = grammar ? grammar->dropped.data : NULL;
    for (size_t at = 0; entries && at < grammar->dropped.size; at += strlen(entries + at) + 1) {
        if (index-- == 0)
            return entries + at;
    }
    return NULL;
}

static sampler_status from_any_json(const spl_front_end *front, const void *input, compiled *result)
{
    const bool *only_objects = input;
    return spl_schema_any_json(front, *only_objects, &result->start);
}

sampler_grammar *sampler_grammar_new_json(const sampler_vocab *vocab, bool only_objects,
                                          const sampler_grammar_options *options,
                                          sampler_error *error)
{
    return compile(vocab, from_any_json, &only_objects, 0, options, error);
}

typedef struct string_list {
    const sampler_text *strings;
    size_t count;
} string_list;

static sampler_status from_choice(const spl_front_end *front, const void *input, compiled *result)
{
    const string_list *list = input;
    spl_buffer options = {0};
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < list->count && status == SAMPLER_OK; i++) {
        sampler_text text = list->strings[i];
        status = check_text(&text, front->error);
        if (status == SAMPLER_OK)
            spl_push_word(front->terms, &options,
                          spl_term_text(front->terms, text.bytes, text.length));
        else
            spl_error_prefix(front->error, "string %zu: ", i);
    }
    result->if_empty = "there are no strings to choose from";
    result->start = spl_term_choice(front->terms, options.data, options.size / sizeof(spl_term));
    spl_buffer_free(&options, front->allocator);
    return status;
}

sampler_grammar *sampler_grammar_new_choice(const sampler_vocab *vocab, const sampler_text *strings,
                                            size_t count, const sampler_grammar_options *options,
                                            sampler_error *error)
{
    if (count > 0 && !strings) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "strings is NULL");
        return NULL;
    }
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        if (strings[i].length >= SAMPLER_MAX_GRAMMAR_BYTES - length) {
            spl_fail(error, SAMPLER_ERROR_LIMIT, "the strings are longer than %d bytes in all",
                     SAMPLER_MAX_GRAMMAR_BYTES);
            return NULL;
        }
        length += strings[i].length + 1;
    }
    return compile(vocab, from_choice, &(string_list){strings, count}, length, options, error);
}
