/*
 * The grammar of calls to the functions in a `tools` list. A call is
 *
 *     open {"name": "f", "arguments": ...} close
 *
 * The part from the name to the end of the arguments is a choice, with one option for each
 * function, so that the name decides which schema the arguments follow.
 */
#include "base/error.h"
#include "base/text.h"
#include "compile/compile.h"
#include "compile/fingerprints.h"
#include "frontend/literal.h"
#include "frontend/turn/tool_list.h"

typedef struct tools_input {
    sampler_text text;
    sampler_tool_options format; /* with no NULL in it */
} tools_input;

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

/* ---- Calls ---------------------------------------------------------------------------------- */

static spl_term quoted_term(spl_terms *terms, sampler_text text)
{
    spl_term quote = spl_term_char(terms, '"');
    spl_term parts[] = {quote, spl_term_text(terms, text.bytes, text.length), quote};
    return spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
}

/*
 * A mark that is exactly one special token is only that token. An end token needs no term, since it
 * is allowed when the text is complete.
 */
static spl_term mark_term(const spl_front_end *front, const char *spelling)
{
    sampler_token token = special_token(front->vocab, spelling);
    if (token == SAMPLER_NO_TOKEN)
        return spl_literal(front, spl_text_of(spelling));
    if (is_end_token(front->vocab, spelling))
        return SPL_EMPTY;
    return spl_term_tokens(front->terms, &(spl_range){(uint32_t)token, (uint32_t)token}, 1, false);
}

/* The part of a call from the function's name to the end of its arguments. */
static sampler_status compile_named_arguments(const spl_front_end *front, const tools_input *input,
                                              const spl_tool_list *list, const spl_layout *layout,
                                              spl_compiled *result)
{
    spl_terms *terms = front->terms;
    spl_buffer functions = {0};
    sampler_status status =
        spl_compile_functions(front, list, (spl_function_rules){0}, result->dropped, &functions);
    size_t count = SPL_BUFFER_COUNT(&functions, spl_function);
    spl_buffer options = {0};
    if (status == SAMPLER_OK &&
        !spl_buffer_resize(&options, front->allocator, count, sizeof(spl_term)))
        status = spl_fail_memory(front->error);

    spl_term key = quoted_term(terms, spl_text_of(input->format.arguments_key));
    for (size_t i = 0; i < count && status == SAMPLER_OK; i++) {
        const spl_function *function = (spl_function *)functions.data + i;
        spl_term parts[] = {quoted_term(terms, function->name),
                            layout->gap,
                            layout->comma,
                            key,
                            layout->gap,
                            layout->colon,
                            function->arguments};
        ((spl_term *)options.data)[i] = spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
    }
    if (status == SAMPLER_OK)
        result->start = spl_term_choice(terms, options.data, count);
    spl_buffer_free(&options, front->allocator);
    spl_buffer_free(&functions, front->allocator);
    return status;
}

static spl_term wrap_call(const spl_front_end *front, const sampler_tool_options *format,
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
        quoted_term(terms, spl_text_of("name")),
        gap,
        layout->colon,
        functions,
        gap,
        spl_term_char(terms, '}'),
        close == SPL_EMPTY ? close : spl_term_then(terms, gap, close),
    };
    return spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
}

/* ---- The output ----------------------------------------------------------------------------- */

static spl_term text_without_call(const spl_front_end *front, const sampler_tool_options *format)
{
    spl_trigger_pattern opening = {mark_term(front, format->open), SPL_EMPTY,
                                   .target = SPL_NOTHING};
    return spl_term_free_text(front->terms, &opening, *format->open ? 1 : 0, 0);
}

static sampler_status compile_output(const spl_front_end *front, const tools_input *input,
                                     const spl_tool_list *list, spl_compiled *result)
{
    spl_terms *terms = front->terms;
    const sampler_tool_options *format = &input->format;
    sampler_grammar_options *options = result->options;
    if (list->choice == SPL_CALLS_NONE) {
        options->trigger_count = 0;
        result->start = text_without_call(front, format);
        return SAMPLER_OK;
    }

    spl_layout layout;
    sampler_status status = spl_read_layout(front, &layout);
    if (status == SAMPLER_OK)
        status = compile_named_arguments(front, input, list, &layout, result);
    spl_term call = wrap_call(front, format, &layout, result->start);
    spl_term after = SPL_EMPTY;
    if (format->parallel && list->is_parallel) {
        spl_term more =
            spl_term_repeat(terms, spl_term_then(terms, layout.gap, call), 0, SPL_UNBOUNDED);
        after = spl_term_then(terms, more, spl_term_either(terms, SPL_EMPTY, layout.gap));
    } else if (options->resume && *format->open) {
        options->resume = false;
        after = text_without_call(front, format);
    }
    options->hold_end |= list->choice == SPL_CALLS_REQUIRED;
    result->start = spl_term_then(terms, call, after);
    return status;
}

static sampler_status from_tools(const spl_front_end *front, const void *given,
                                 spl_compiled *result)
{
    const tools_input *input = given;
    result->explain = from_tools;
    result->if_empty = "no arguments satisfy any of the tools";
    spl_json_document document;
    sampler_status status = spl_json_read(&document, input->text, front->allocator, front->error);
    if (status != SAMPLER_OK)
        return status;

    const spl_json *root = document.root;
    const spl_json *tools = root->type == SPL_JSON_OBJECT ? spl_json_get(root, "tools") : root;
    spl_tool_list list;
    if (!spl_json_is(tools, SPL_JSON_ARRAY) || tools->length == 0) {
        status =
            spl_fail(front->error, SAMPLER_ERROR_INVALID,
                     "expected a list with at least one tool, or an object with one as \"tools\"");
        spl_blame_value(front->error, input->text, tools ? tools : root);
    } else if ((status = spl_read_tool_list(&list, input->text, root, front->error)) ==
               SAMPLER_OK) {
        status = compile_output(front, input, &list, result);
    }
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
    if (!spl_needs_no_escape(spl_text_of(format->arguments_key)) ||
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
    tools_input list = {.text = {json, length}};
    sampler_grammar_options full;
    if (spl_check_source(&list.text, error) != SAMPLER_OK ||
        read_format(vocab, format, &list.format, error) != SAMPLER_OK ||
        spl_read_sized(&full, sizeof full, options, "options", error) != SAMPLER_OK)
        return NULL;
    full.size = sizeof full;

    sampler_trigger opening = {.text = spl_text_of(list.format.open),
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
    sampler_grammar *grammar = spl_compile(vocab, from_tools, &list, length, &full, error);
    return spl_fingerprint_tools(grammar, list.text, &list.format, options);
}
