/*
 * The grammar of calls to the functions in a `tools` list. A call is
 *
 *     open {"name": "f", "arguments": ...} close
 *
 * The part from the name to the end of the arguments is a choice, with one option for each
 * function, so that the name decides which schema the arguments follow.
 */
#include "base/error.h"
#include "compile/compile.h"
#include "frontend/schema/schema.h"

#include <string.h>

typedef struct tool_list {
    sampler_text text;
    sampler_tool_options format; /* with no NULL in it */
} tool_list;

static sampler_text text_of(const char *string)
{
    return (sampler_text){string, strlen(string)};
}

/* The special or end token that has this spelling, if there is one. */
static sampler_token special_token(const sampler_vocab *vocab, const char *spelling)
{
    sampler_token token = sampler_vocab_find(vocab, spelling, strlen(spelling));
    return *spelling && sampler_vocab_piece(vocab, token).flags ? token : SAMPLER_NO_TOKEN;
}

static bool is_end_token(const sampler_vocab *vocab, const char *spelling)
{
    return sampler_vocab_piece(vocab, special_token(vocab, spelling)).flags & SAMPLER_PIECE_END;
}

static bool needs_no_escape(sampler_text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if ((uint8_t)text.bytes[i] < ' ' || text.bytes[i] == '"' || text.bytes[i] == '\\')
            return false;
    }
    return true;
}

/* ---- One function --------------------------------------------------------------------------- */

static sampler_status fail_tool(const spl_front_end *front, const tool_list *list,
                                const spl_json *value, sampler_status status, const char *why)
{
    spl_fail(front->error, status, "%s", why);
    spl_error_locate(front->error, list->text.bytes, list->text.bytes + value->offset);
    return status;
}

static spl_term quoted_term(spl_terms *terms, sampler_text text)
{
    spl_term quote = spl_term_char(terms, '"');
    spl_term parts[] = {quote, spl_term_text(terms, text.bytes, text.length), quote};
    return spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
}

/* OpenAI's name for it, then MCP's and Anthropic's. */
static const spl_json *find_parameters(const spl_json *function)
{
    static const char keys[][16] = {"parameters", "inputSchema", "input_schema"};
    for (size_t i = 0; i < SPL_COUNT_OF(keys); i++) {
        const spl_json *schema = spl_json_get(function, keys[i]);
        if (schema && schema->type != SPL_JSON_NULL)
            return schema;
    }
    return NULL;
}

static sampler_status compile_arguments(const spl_front_end *front, const tool_list *list,
                                        const spl_layout *layout, const spl_json *function,
                                        spl_buffer *dropped, spl_term *term)
{
    spl_terms *terms = front->terms;
    const spl_json *schema = find_parameters(function);
    sampler_grammar_options options = *front->options;
    options.no_extra_keys |= spl_json_is(spl_json_get(function, "strict"), SPL_JSON_TRUE);

    /* The schema {} allows any value, but arguments are an object, and it names none of its keys.
     */
    bool is_blank = spl_json_is(schema, SPL_JSON_OBJECT) && schema->length == 0;
    if (!schema || (is_blank && options.no_extra_keys)) {
        spl_term parts[] = {spl_term_char(terms, '{'), layout->gap, spl_term_char(terms, '}')};
        *term = spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
        return SAMPLER_OK;
    }
    if (is_blank)
        return spl_schema_any_json(front, (spl_schema_mode){.only_objects = true}, term);

    spl_front_end with_strictness = *front;
    with_strictness.options = &options;
    return spl_schema_compile_value(&with_strictness, list->text, schema, (spl_schema_mode){0},
                                    dropped, term);
}

/* The part of a call from the function's name to the end of its arguments. */
static sampler_status compile_tool(const spl_front_end *front, const tool_list *list,
                                   const spl_layout *layout, const spl_json *tool,
                                   spl_buffer *dropped, spl_term *term)
{
    const spl_json *type = spl_json_get(tool, "type");
    if (type && !spl_json_is_text(type, "function"))
        return fail_tool(front, list, type, SAMPLER_ERROR_UNSUPPORTED,
                         "only a tool of the type \"function\" has a grammar");
    const spl_json *function = spl_json_get(tool, "function");
    function = function ? function : tool;
    const spl_json *name = spl_json_get(function, "name");
    if (!spl_json_is(name, SPL_JSON_STRING) || name->length == 0 ||
        !needs_no_escape(spl_json_text(name)))
        return fail_tool(
            front, list, name ? name : function, SAMPLER_ERROR_INVALID,
            "a function needs a name: a string with no quote, backslash or control character");

    spl_term arguments = SPL_NOTHING;
    sampler_status status = compile_arguments(front, list, layout, function, dropped, &arguments);
    spl_terms *terms = front->terms;
    spl_term key = quoted_term(terms, text_of(list->format.arguments_key));
    spl_term parts[] = {quoted_term(terms, spl_json_text(name)),
                        layout->gap,
                        layout->comma,
                        key,
                        layout->gap,
                        layout->colon,
                        arguments};
    *term = spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
    return status;
}

/* ---- The list ------------------------------------------------------------------------------- */

/* An end token needs no term: it is allowed when the text is complete. */
static spl_term mark_term(const spl_front_end *front, const char *spelling)
{
    sampler_token token = special_token(front->vocab, spelling);
    if (token == SAMPLER_NO_TOKEN)
        return spl_term_text(front->terms, spelling, strlen(spelling));
    if (is_end_token(front->vocab, spelling))
        return SPL_EMPTY;
    return spl_term_tokens(front->terms, &(spl_range){(uint32_t)token, (uint32_t)token}, 1, false);
}

static spl_term wrap_calls(const spl_front_end *front, const sampler_tool_options *format,
                           const spl_layout *layout, spl_term functions)
{
    spl_terms *terms = front->terms;
    spl_term gap = layout->gap;
    spl_term open = mark_term(front, format->open);
    spl_term close = mark_term(front, format->close);
    spl_term parts[] = {
        open == SPL_EMPTY ? open : spl_term_then(terms, open, gap),
        spl_term_char(terms, '{'),
        gap,
        quoted_term(terms, text_of("name")),
        gap,
        layout->colon,
        functions,
        gap,
        spl_term_char(terms, '}'),
        close == SPL_EMPTY ? close : spl_term_then(terms, gap, close),
    };
    spl_term call = spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
    spl_term another = format->parallel ? spl_term_then(terms, gap, call) : SPL_NOTHING;
    return spl_term_then(terms, call, spl_term_repeat(terms, another, 0, SPL_UNBOUNDED));
}

static sampler_status compile_tools(const spl_front_end *front, const tool_list *list,
                                    const spl_json *root, spl_compiled *result)
{
    const spl_json *tools = root->type == SPL_JSON_OBJECT ? spl_json_get(root, "tools") : root;
    if (!spl_json_is(tools, SPL_JSON_ARRAY) || tools->length == 0)
        return fail_tool(
            front, list, tools ? tools : root, SAMPLER_ERROR_INVALID,
            "expected a list with at least one tool, or an object with one as \"tools\"");

    spl_buffer functions = {0};
    spl_layout layout;
    sampler_status status = spl_read_layout(front, &layout);
    for (const spl_json *tool = spl_json_first(tools); tool && status == SAMPLER_OK;
         tool = spl_json_next(tool)) {
        spl_term function = SPL_NOTHING;
        status = compile_tool(front, list, &layout, tool, result->dropped, &function);
        if (status == SAMPLER_OK &&
            !spl_buffer_append(&functions, front->allocator, &function, sizeof function))
            status = spl_fail_memory(front->error);
    }
    spl_term any =
        spl_term_choice(front->terms, functions.data, SPL_BUFFER_COUNT(&functions, spl_term));
    spl_buffer_free(&functions, front->allocator);
    if (status == SAMPLER_OK && !front->is_explaining)
        result->start = wrap_calls(front, &list->format, &layout, any);
    result->if_empty = "no arguments satisfy any of the tools";
    return status;
}

static sampler_status from_tools(const spl_front_end *front, const void *input,
                                 spl_compiled *result)
{
    const tool_list *list = input;
    result->explain = from_tools;
    spl_json_document document;
    sampler_status status = spl_json_read(&document, list->text, front->allocator, front->error);
    if (status == SAMPLER_OK)
        status = compile_tools(front, list, document.root, result);
    spl_json_free(&document, front->allocator);
    return status;
}

static sampler_status read_format(const sampler_vocab *vocab, const sampler_tool_options *given,
                                  sampler_tool_options *format, sampler_error *error)
{
    sampler_status status = spl_read_sized(format, sizeof *format, given, "format", error);
    if (status != SAMPLER_OK)
        return status;
    format->open = format->open ? format->open : "";
    format->close = format->close ? format->close : "";
    format->arguments_key = format->arguments_key ? format->arguments_key : "arguments";

    const char *fault = NULL;
    if (!needs_no_escape(text_of(format->arguments_key)) ||
        strcmp(format->arguments_key, "name") == 0)
        fault = "arguments_key must differ from \"name\", and need no escape";
    else if (is_end_token(vocab, format->open))
        fault = "open is an end token";
    else if (format->parallel && is_end_token(vocab, format->close))
        fault = "close is an end token, so no parallel call could follow it";
    else if (format->late_start && !*format->open)
        fault = "late_start needs open";
    return fault ? spl_fail(error, SAMPLER_ERROR_INVALID, "format: %s", fault) : SAMPLER_OK;
}

sampler_grammar *sampler_grammar_new_tools(const sampler_vocab *vocab, const char *json,
                                           size_t length, const sampler_tool_options *format,
                                           const sampler_grammar_options *options,
                                           sampler_error *error)
{
    tool_list list = {.text = {json, length}};
    sampler_grammar_options full;
    if (spl_check_source(&list.text, error) != SAMPLER_OK ||
        read_format(vocab, format, &list.format, error) != SAMPLER_OK ||
        spl_read_sized(&full, sizeof full, options, "options", error) != SAMPLER_OK)
        return NULL;
    full.size = sizeof full;

    sampler_trigger opening = {.text = text_of(list.format.open),
                               .token = special_token(vocab, list.format.open)};
    opening.kind =
        opening.token == SAMPLER_NO_TOKEN ? SAMPLER_TRIGGER_STRING : SAMPLER_TRIGGER_TOKEN;
    if (list.format.late_start) {
        if (full.trigger_count > 0) {
            spl_fail(error, SAMPLER_ERROR_INVALID,
                     "give either late_start or triggers of your own");
            return NULL;
        }
        full.triggers = &opening;
        full.trigger_count = 1;
    }
    return spl_compile(vocab, from_tools, &list, length, &full, error);
}
