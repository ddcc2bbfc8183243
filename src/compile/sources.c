/* Grammars from a text in one of the syntaxes, from a list of strings, or of any JSON. */
#include "base/error.h"
#include "compile/compile.h"
#include "compile/fingerprints.h"
#include "compile/syntax_hint.h"
#include "frontend/index.h"
#include "frontend/lark/lark.h"
#include "frontend/schema/schema.h"
#include "frontend/tags/tags.h"

#include <string.h>

/* ---- The front ends -------------------------------------------------------------------------- */

static const char start_derives_nothing[] =
    "the start rule derives nothing: every way through it goes on for ever, or needs what cannot "
    "match";

static sampler_status from_gbnf_in(spl_gbnf_dialect dialect, const spl_front_end *front,
                                   const sampler_text *text, spl_compiled *result)
{
    result->if_empty = start_derives_nothing;
    result->text = text->bytes;
    return spl_gbnf_compile(front, dialect, *text, &result->start, &result->at);
}

static sampler_status from_gbnf(const spl_front_end *front, const void *input, spl_compiled *result)
{
    return from_gbnf_in(SPL_GBNF, front, input, result);
}

static sampler_status from_ebnf(const spl_front_end *front, const void *input, spl_compiled *result)
{
    return from_gbnf_in(SPL_EBNF, front, input, result);
}

static sampler_status from_lark(const spl_front_end *front, const void *input, spl_compiled *result)
{
    const sampler_text *text = input;
    result->if_empty = start_derives_nothing;
    result->text = text->bytes;
    return spl_lark_compile(front, *text, result->dropped, &result->start, &result->at);
}

static sampler_status from_regex_in(spl_regex_dialect dialect, const spl_front_end *front,
                                    const sampler_text *text, spl_compiled *result)
{
    result->if_empty = "the regex matches nothing";
    result->text = text->bytes;
    result->at = text->bytes;
    return spl_regex_compile(front, *text, (spl_regex_mode){.dialect = dialect}, &result->start);
}

static sampler_status from_regex(const spl_front_end *front, const void *input,
                                 spl_compiled *result)
{
    return from_regex_in(SPL_ECMASCRIPT, front, input, result);
}

static sampler_status from_rust_regex(const spl_front_end *front, const void *input,
                                      spl_compiled *result)
{
    return from_regex_in(SPL_RUST, front, input, result);
}

static sampler_status from_schema_in(spl_schema_mode mode, const spl_front_end *front,
                                     const sampler_text *text, spl_compiled *result)
{
    result->if_empty =
        "no value satisfies the schema: each would have to nest for ever, or to hold "
        "what cannot exist";
    result->text = text->bytes;
    result->at = text->bytes;
    return spl_schema_compile(front, *text, mode, result->dropped, &result->start);
}

static sampler_status from_schema(const spl_front_end *front, const void *input,
                                  spl_compiled *result)
{
    return from_schema_in((spl_schema_mode){.is_output = false}, front, input, result);
}

static sampler_status from_output_schema(const spl_front_end *front, const void *input,
                                         spl_compiled *result)
{
    return from_schema_in((spl_schema_mode){.is_output = true}, front, input, result);
}

static sampler_status from_tags(const spl_front_end *front, const void *input, spl_compiled *result)
{
    result->if_empty = "no text fits the structural tag";
    return spl_tags_compile(front, *(const sampler_text *)input, result->dropped, &result->start);
}

static spl_front_end_fn *front_end_for(sampler_syntax syntax, sampler_error *error)
{
    static spl_front_end_fn *const front_ends[] = {[SAMPLER_GBNF] = from_gbnf,
                                                   [SAMPLER_REGEX] = from_regex,
                                                   [SAMPLER_REGEX_RUST] = from_rust_regex,
                                                   [SAMPLER_JSON_SCHEMA] = from_schema,
                                                   [SAMPLER_JSON_OUTPUT] = from_output_schema,
                                                   [SAMPLER_STRUCTURAL_TAG] = from_tags,
                                                   [SAMPLER_LARK] = from_lark,
                                                   [SAMPLER_EBNF] = from_ebnf};
    if (syntax >= 0 && (size_t)syntax < SPL_COUNT_OF(front_ends))
        return front_ends[syntax];
    spl_fail(error, SAMPLER_ERROR_INVALID, "unknown syntax %d", (int)syntax);
    return NULL;
}

/* The syntax is a known one. */
static sampler_status from_text(sampler_syntax syntax, const spl_front_end *front,
                                sampler_text text, spl_compiled *result)
{
    sampler_status status = front_end_for(syntax, NULL)(front, &text, result);
    if (status != SAMPLER_OK)
        spl_hint_at_syntax(front, syntax, text);
    return status;
}

/* ---- Named rules ----------------------------------------------------------------------------- */

static bool takes_named_rules(sampler_syntax syntax)
{
    return syntax == SAMPLER_GBNF || syntax == SAMPLER_EBNF;
}

/* Compiles a rule, which may use those that are in `named`, and adds it to them. */
static sampler_status add_rule(const spl_front_end *front, const sampler_rule *rule,
                               spl_buffer *dropped, spl_index *named, spl_term *term)
{
    sampler_text name = {rule->name, strlen(rule->name)};
    if (spl_index_get(named, front, NULL, name))
        return spl_fail(front->error, SAMPLER_ERROR_INVALID, "the name is given twice");
    sampler_text text = rule->text;
    if (!front_end_for(rule->syntax, front->error) ||
        spl_check_source(&text, front->error) != SAMPLER_OK)
        return front->error->status;

    spl_compiled result = {.dropped = dropped};
    sampler_status status = from_text(rule->syntax, front, text, &result);
    if (status != SAMPLER_OK)
        return status;
    if (result.start == SPL_NOTHING)
        return spl_fail(front->error, SAMPLER_ERROR_INVALID, "%s", result.if_empty);
    *term = result.start;
    if (!spl_index_put(named, front, NULL, name, term))
        return spl_fail_memory(front->error);
    return SAMPLER_OK;
}

/* Fails at the first named schema that no value satisfies. */
static sampler_status explain_rules(const spl_front_end *front, spl_compiled *result)
{
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; status == SAMPLER_OK && i < front->options->rule_count; i++) {
        const sampler_rule *rule = &front->options->rules[i];
        spl_schema_mode mode = {.is_output = rule->syntax == SAMPLER_JSON_OUTPUT};
        if (rule->syntax == SAMPLER_JSON_SCHEMA || mode.is_output)
            status = from_schema_in(mode, front, &rule->text, result);
        if (status != SAMPLER_OK)
            spl_error_prefix(front->error, "rule %.60s: ", rule->name);
    }
    return status;
}

static sampler_status from_text_with_rules(sampler_syntax syntax, const spl_front_end *front,
                                           sampler_text text, spl_compiled *result)
{
    const sampler_grammar_options *options = front->options;
    spl_buffer terms = {0};
    if (!spl_buffer_resize(&terms, front->allocator, options->rule_count, sizeof(spl_term)))
        return spl_fail_memory(front->error);

    sampler_grammar_options from_root = *options;
    from_root.start_rule = NULL;
    spl_index named = {0};
    spl_front_end inner = *front;
    inner.options = &from_root;
    inner.rules = &named;
    inner.is_forgiving = false;

    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; status == SAMPLER_OK && i < options->rule_count; i++) {
        const sampler_rule *rule = &options->rules[i];
        status = add_rule(&inner, rule, result->dropped, &named, (spl_term *)terms.data + i);
        if (status != SAMPLER_OK)
            spl_error_prefix(front->error, "rule %.60s: ", rule->name);
    }
    inner.options = options;
    inner.is_forgiving = front->is_forgiving;
    if (status == SAMPLER_OK)
        status = from_text(syntax, &inner, text, result);
    spl_index_free(&named, front);
    spl_buffer_free(&terms, front->allocator);
    return status;
}

/* Checks the list of rules, and adds the lengths of their texts to `*length`. */
static sampler_status measure_rules(const sampler_grammar_options *given, size_t *length,
                                    sampler_error *error)
{
    sampler_grammar_options options;
    sampler_status status = spl_read_sized(&options, sizeof options, given, "options", error);
    if (status != SAMPLER_OK)
        return status;
    if (options.rule_count > SAMPLER_MAX_NAMED_RULES)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "more than %d named rules",
                        SAMPLER_MAX_NAMED_RULES);

    for (size_t i = 0; i < options.rule_count; i++) {
        if (!options.rules || !options.rules[i].name)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "rule %zu has no name", i);
        if (options.rules[i].text.length > SAMPLER_MAX_GRAMMAR_BYTES - *length)
            return spl_fail(error, SAMPLER_ERROR_LIMIT, "the texts are longer than %d bytes in all",
                            SAMPLER_MAX_GRAMMAR_BYTES);
        *length += options.rules[i].text.length;
    }
    return SAMPLER_OK;
}

/* ---- A list of strings ----------------------------------------------------------------------- */

static sampler_status from_choice(const spl_front_end *front, const spl_source *source,
                                  spl_compiled *result)
{
    spl_buffer options = {0};
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < source->count && status == SAMPLER_OK; i++) {
        sampler_text text = source->texts[i];
        status = spl_check_text(&text, front->error);
        if (status != SAMPLER_OK) {
            spl_error_prefix(front->error, "string %zu: ", i);
            break;
        }
        spl_term option = spl_term_text(front->terms, text.bytes, text.length);
        if (!spl_buffer_append(&options, front->allocator, &option, sizeof option))
            status = spl_fail_memory(front->error);
    }
    result->if_empty = "there are no strings to choose from";
    result->start =
        spl_term_choice(front->terms, options.data, SPL_BUFFER_COUNT(&options, spl_term));
    spl_buffer_free(&options, front->allocator);
    return status;
}

static sampler_status measure_choice(const spl_source *source, size_t *length, sampler_error *error)
{
    if (source->count > 0 && !source->texts)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "strings is NULL");
    for (size_t i = 0; i < source->count; i++) {
        if (source->texts[i].length >= SAMPLER_MAX_GRAMMAR_BYTES - *length)
            return spl_fail(error, SAMPLER_ERROR_LIMIT,
                            "the strings are longer than %d bytes in all",
                            SAMPLER_MAX_GRAMMAR_BYTES);
        *length += source->texts[i].length + 1;
    }
    return SAMPLER_OK;
}

/* ---- Any source ----------------------------------------------------------------------------- */

sampler_status spl_measure_source(const spl_source *source, const sampler_grammar_options *options,
                                  size_t *length, sampler_error *error)
{
    *length = 0;
    if (source->is_choice)
        return measure_choice(source, length, error);
    if (!front_end_for(source->syntax, error))
        return SAMPLER_ERROR_INVALID;
    sampler_text text = spl_source_text(*source->texts);
    sampler_status status = spl_check_text(&text, error);
    *length = text.length;
    bool has_rules = status == SAMPLER_OK && takes_named_rules(source->syntax);
    return has_rules ? measure_rules(options, length, error) : status;
}

sampler_status spl_from_source(const spl_front_end *front, const void *input, spl_compiled *result)
{
    const spl_source *source = input;
    if (source->is_choice)
        return from_choice(front, source, result);
    if (front->is_explaining && takes_named_rules(source->syntax))
        return explain_rules(front, result);

    sampler_text text = spl_source_text(*source->texts);
    spl_front_end reader = *front;
    reader.is_forgiving = source->is_forgiving;
    bool is_regex = source->syntax == SAMPLER_REGEX || source->syntax == SAMPLER_REGEX_RUST;
    result->explain = is_regex ? NULL : spl_from_source;
    if (takes_named_rules(source->syntax))
        return from_text_with_rules(source->syntax, &reader, text, result);
    return from_text(source->syntax, &reader, text, result);
}

static sampler_grammar *compile_source(const sampler_vocab *vocab, spl_source source,
                                       const sampler_grammar_options *options, sampler_error *error)
{
    size_t length;
    if (spl_measure_source(&source, options, &length, error) != SAMPLER_OK)
        return NULL;
    sampler_grammar *grammar = spl_compile(vocab, spl_from_source, &source, length, options, error);
    return spl_fingerprint_source(grammar, &source, options);
}

sampler_grammar *sampler_grammar_new(const sampler_vocab *vocab, sampler_syntax syntax,
                                     const char *text, size_t length,
                                     const sampler_grammar_options *options, sampler_error *error)
{
    spl_source source = {&(sampler_text){text, length}, 1, .syntax = syntax};
    return compile_source(vocab, source, options, error);
}

sampler_grammar *sampler_grammar_new_choice(const sampler_vocab *vocab, const sampler_text *strings,
                                            size_t count, const sampler_grammar_options *options,
                                            sampler_error *error)
{
    return compile_source(vocab, (spl_source){strings, count, .is_choice = true}, options, error);
}

static sampler_status from_any_json(const spl_front_end *front, const void *input,
                                    spl_compiled *result)
{
    const bool *only_objects = input;
    return spl_schema_any_json(front, (spl_schema_mode){.only_objects = *only_objects},
                               &result->start);
}

sampler_grammar *sampler_grammar_new_json(const sampler_vocab *vocab, bool only_objects,
                                          const sampler_grammar_options *options,
                                          sampler_error *error)
{
    sampler_grammar *grammar = spl_compile(vocab, from_any_json, &only_objects, 0, options, error);
    return spl_fingerprint_any_json(grammar, only_objects, options);
}
