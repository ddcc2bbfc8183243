#include "frontend/tags/nodes.h"

#include "base/error.h"
#include "frontend/cursor.h"
#include "frontend/literal.h"
#include "vocab/vocab.h"
#include "json/decimal.h"

/* Nodes are read by recursion, and a schema or a grammar at the bottom needs stack of its own. */
enum { MAX_NODE_DEPTH = 64 };

bool spl_tags_go_on(spl_tags *tags)
{
    if (tags->input.status == SAMPLER_OK && !spl_terms_work(tags->terms, 1))
        tags->input.status = spl_terms_status(tags->terms, tags->input.error);
    return tags->input.status == SAMPLER_OK;
}

void spl_tags_append(spl_tags *tags, spl_buffer *buffer, const void *data, size_t size)
{
    if (spl_tags_go_on(tags) && !spl_buffer_append(buffer, tags->front->allocator, data, size))
        tags->input.status = spl_fail_memory(tags->input.error);
}

spl_term spl_tags_choice(spl_tags *tags, spl_buffer *options)
{
    spl_term any = spl_term_choice(tags->terms, options->data, SPL_BUFFER_COUNT(options, spl_term));
    spl_buffer_free(options, tags->front->allocator);
    return any;
}

const spl_json *spl_first_listed(spl_tags *tags, const spl_json *node, const char *key)
{
    const spl_json *list = spl_input_member(&tags->input, node, key, SPL_JSON_ARRAY);
    if (list && list->length == 0)
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, list, "must not be empty");
    return spl_json_first(list);
}

static bool is_minus_one(const spl_json *number)
{
    static const spl_decimal minus_one = {.digits = "1", .negative = true};
    spl_decimal value = spl_json_decimal(number);
    return spl_decimal_compare(&value, &minus_one) == 0;
}

uint32_t spl_read_tag_count(spl_tags *tags, const spl_json *value, uint32_t if_absent)
{
    if (!spl_input_expect(&tags->input, value, SPL_JSON_NUMBER))
        return if_absent;
    uint64_t count = 0;
    if (spl_json_count(value, &count) && count <= SPL_MAX_REPEAT)
        return (uint32_t)count;
    bool may_be_unbounded = if_absent == SPL_UNBOUNDED;
    if (!may_be_unbounded || !is_minus_one(value))
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, value,
                       "expected a whole number from 0 to 2^31%s",
                       may_be_unbounded ? ", or -1" : "");
    return if_absent;
}

/* ---- Tokens and strings --------------------------------------------------------------------- */

sampler_token spl_read_token_name(spl_tags *tags, const spl_json *name)
{
    const sampler_vocab *vocab = tags->front->vocab;
    uint64_t id = 0;
    if (!name || !spl_tags_go_on(tags))
        return SAMPLER_NO_TOKEN;
    if (spl_json_count(name, &id) && id < vocab->count)
        return (sampler_token)id;
    if (name->type != SPL_JSON_STRING) {
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, name,
                       "expected a token's spelling, or its id from 0 to %zu", vocab->count - 1);
        return SAMPLER_NO_TOKEN;
    }
    sampler_token token = sampler_vocab_find(vocab, name->bytes, name->length);
    if (token == SAMPLER_NO_TOKEN)
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, name, "no token is spelt \"%.*s\"",
                       spl_quoted_length(name->bytes, name->length), name->bytes);
    return token;
}

spl_term spl_single_token(spl_tags *tags, const spl_json *name, bool is_final)
{
    sampler_token token = spl_read_token_name(tags, name);
    if (token == SAMPLER_NO_TOKEN)
        return SPL_NOTHING;
    spl_range id = {(uint32_t)token, (uint32_t)token};
    if (!(spl_vocab_piece(tags->front->vocab, token).flags & SAMPLER_PIECE_END))
        return spl_term_tokens(tags->terms, &id, 1, false);
    if (!is_final)
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, name,
                       "this is an end token, but more must follow it");
    return spl_term_spelt_token(tags->terms, token);
}

static spl_term read_token_node(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    return spl_single_token(tags, spl_input_require(&tags->input, node, "token"), scope.is_final);
}

static spl_term read_mark(spl_tags *tags, const spl_json *mark, bool is_final)
{
    if (!spl_input_expect(&tags->input, mark, SPL_JSON_STRING))
        return SPL_NOTHING;
    sampler_text text = spl_json_text(mark);
    return is_final ? spl_final_mark(tags->front, text) : spl_literal(tags->front, text);
}

static spl_term read_const_string(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    return read_mark(tags, spl_input_require(&tags->input, node, "value"), scope.is_final);
}

/* ---- Sequences, choices and repeats --------------------------------------------------------- */

/* The elements are read from the last, since each must know whether the rest can be empty. */
static spl_term read_sequence(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    spl_buffer elements = {0};
    const spl_json *element = spl_first_listed(tags, node, "elements");
    for (; element; element = spl_json_next(element))
        spl_tags_append(tags, &elements, &element, sizeof(const spl_json *));

    spl_term rest = SPL_EMPTY;
    for (size_t i = SPL_BUFFER_COUNT(&elements, const spl_json *); i-- > 0;) {
        scope.is_final &= spl_term_is_nullable(tags->terms, rest);
        element = ((const spl_json **)elements.data)[i];
        rest = spl_term_then(tags->terms, spl_read_node(tags, element, scope), rest);
    }
    spl_buffer_free(&elements, tags->front->allocator);
    return rest;
}

static spl_term read_any_of(spl_tags *tags, const spl_json *first, spl_node_reader *read,
                            spl_tag_scope scope)
{
    spl_buffer options = {0};
    for (const spl_json *each = first; each && spl_tags_go_on(tags); each = spl_json_next(each)) {
        spl_term option = read(tags, each, scope);
        spl_tags_append(tags, &options, &option, sizeof option);
    }
    return spl_tags_choice(tags, &options);
}

static spl_term read_or(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    return read_any_of(tags, spl_first_listed(tags, node, "elements"), spl_read_node, scope);
}

static spl_term repeat_content(spl_tags *tags, const spl_json *node, spl_tag_scope scope,
                               spl_bounds bounds)
{
    scope.is_final &= bounds.min <= 1;
    spl_term content = spl_read_node(tags, spl_input_require(&tags->input, node, "content"), scope);
    return spl_term_repeat(tags->terms, content, bounds.min, bounds.max);
}

static spl_term read_optional(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    return repeat_content(tags, node, scope, (spl_bounds){0, 1});
}

static spl_term read_star(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    return repeat_content(tags, node, scope, (spl_bounds){0, SPL_UNBOUNDED});
}

static spl_term read_plus(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    return repeat_content(tags, node, scope, (spl_bounds){1, SPL_UNBOUNDED});
}

static spl_term read_repeat_node(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    spl_bounds bounds;
    bounds.min = spl_read_tag_count(tags, spl_input_require(&tags->input, node, "min"), 0);
    bounds.max =
        spl_read_tag_count(tags, spl_input_require(&tags->input, node, "max"), SPL_UNBOUNDED);
    if (bounds.min > bounds.max)
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, node, "min is above max");
    return repeat_content(tags, node, scope, bounds);
}

/* ---- Tags ----------------------------------------------------------------------------------- */

/* A string, or a node of the type "token". */
static spl_term read_tag_mark(spl_tags *tags, const spl_json *mark, spl_tag_scope scope)
{
    if (spl_json_is(mark, SPL_JSON_OBJECT))
        return read_token_node(tags, mark, scope);
    return read_mark(tags, mark, scope.is_final);
}

static spl_term read_listed_end(spl_tags *tags, const spl_json *end, spl_tag_scope scope)
{
    return read_mark(tags, end, scope.is_final);
}

spl_term spl_read_tag(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    spl_json_input *input = &tags->input;
    const spl_json *type = spl_json_given(node, "type");
    if (type && !spl_json_is_text(type, "tag"))
        spl_input_fail(input, SAMPLER_ERROR_INVALID, type, "expected \"tag\"");
    const spl_json *begin = spl_input_require(input, node, "begin");
    const spl_json *end = spl_input_require(input, node, "end");
    spl_term closing =
        spl_json_is(end, SPL_JSON_ARRAY)
            ? read_any_of(tags, spl_first_listed(tags, node, "end"), read_listed_end, scope)
            : read_tag_mark(tags, end, scope);

    bool is_endless = false;
    scope.end = end;
    scope.end_token = spl_json_get(end, "token");
    scope.is_endless = &is_endless;
    scope.is_final &= spl_term_is_nullable(tags->terms, closing);
    spl_term content = tags->is_legacy
                           ? spl_read_legacy_schema(tags, node)
                           : spl_read_node(tags, spl_input_require(input, node, "content"), scope);
    if (is_endless)
        spl_input_fail(input, SAMPLER_ERROR_INVALID, end,
                       "the content is free text, so the end must not be empty");

    scope.is_final &= spl_term_is_nullable(tags->terms, content);
    spl_term parts[] = {read_tag_mark(tags, begin, scope), content, closing};
    return spl_term_sequence(tags->terms, parts, SPL_COUNT_OF(parts));
}

static spl_term read_tags_with_separator(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    spl_terms *terms = tags->terms;
    spl_term separator = read_mark(tags, spl_input_require(&tags->input, node, "separator"), false);
    spl_term tag = read_any_of(tags, spl_first_listed(tags, node, "tags"), spl_read_tag, scope);
    uint32_t more =
        spl_input_flag(&tags->input, node, "stop_after_first", false) ? 0 : SPL_UNBOUNDED;
    spl_term some = spl_term_then(
        terms, tag, spl_term_repeat(terms, spl_term_then(terms, separator, tag), 0, more));
    return spl_term_repeat(terms, some, spl_input_flag(&tags->input, node, "at_least_one", false),
                           1);
}

/* ---- The types ------------------------------------------------------------------------------ */

static const struct {
    const char *name;
    spl_node_reader *read;
} node_types[] = {
    {"tag", spl_read_tag},
    {"json_schema", spl_read_schema_node},
    {"qwen_xml_parameter", spl_read_schema_node},
    {"any_text", spl_read_any_text},
    {"triggered_tags", spl_read_triggered_tags},
    {"sequence", read_sequence},
    {"const_string", read_const_string},
    {"tags_with_separator", read_tags_with_separator},
    {"regex", spl_read_regex_node},
    {"optional", read_optional},
    {"or", read_or},
    {"star", read_star},
    {"plus", read_plus},
    {"repeat", read_repeat_node},
    {"grammar", spl_read_grammar_node},
    {"dispatch", spl_read_dispatch},
    {"token", read_token_node},
    {"exclude_token", spl_read_exclude_token},
    {"any_tokens", spl_read_any_tokens},
    {"token_triggered_tags", spl_read_token_triggered_tags},
    {"token_dispatch", spl_read_token_dispatch},
};

spl_term spl_read_node(spl_tags *tags, const spl_json *node, spl_tag_scope scope)
{
    if (node && scope.depth++ == MAX_NODE_DEPTH)
        spl_input_fail(&tags->input, SAMPLER_ERROR_LIMIT, node, "nested more than %d levels deep",
                       MAX_NODE_DEPTH);
    if (!spl_tags_go_on(tags))
        return SPL_NOTHING;
    if (!spl_json_given(node, "type") && spl_json_given(node, "begin"))
        return spl_read_tag(tags, node, scope);

    const spl_json *type = spl_input_member(&tags->input, node, "type", SPL_JSON_STRING);
    for (size_t i = 0; i < SPL_COUNT_OF(node_types); i++) {
        if (spl_json_is_text(type, node_types[i].name))
            return node_types[i].read(tags, node, scope);
    }
    if (type)
        spl_input_fail(&tags->input, SAMPLER_ERROR_INVALID, type, "unknown type \"%.*s\"",
                       spl_quoted_length(type->bytes, type->length), type->bytes);
    return SPL_NOTHING;
}
