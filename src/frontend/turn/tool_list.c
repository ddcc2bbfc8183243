#include "frontend/turn/tool_list.h"

#include "base/error.h"
#include "base/text.h"
#include "frontend/cursor.h"
#include "frontend/index.h"

bool spl_needs_no_escape(sampler_text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if ((uint8_t)text.bytes[i] < ' ' || text.bytes[i] == '"' || text.bytes[i] == '\\')
            return false;
    }
    return true;
}

/* Some clients send an empty string for a member that they have not set. */
static const spl_json *unless_blank(const spl_json *value)
{
    return spl_json_is_text(value, "") ? NULL : value;
}

/* ---- One tool ------------------------------------------------------------------------------- */

/* Chat Completions nests the function. The Responses API, MCP and Anthropic's API do not. */
static const spl_json *function_of(const spl_json *tool)
{
    const spl_json *nested = spl_json_given(tool, "function");
    return nested ? nested : tool;
}

/* NULL unless it is a string. A bare string is its own name. */
static const spl_json *name_of_tool(const spl_json *tool)
{
    const spl_json *name =
        tool->type == SPL_JSON_STRING ? tool : spl_json_get(function_of(tool), "name");
    return spl_json_is(name, SPL_JSON_STRING) ? name : NULL;
}

/* OpenAI's name for it, then MCP's, Anthropic's and Gemini's. */
const spl_json *spl_function_parameters(const spl_json *tool)
{
    static const char keys[][24] = {"parameters", "inputSchema", "input_schema",
                                    "parametersJsonSchema"};
    const spl_json *schema = NULL;
    for (size_t i = 0; i < SPL_COUNT_OF(keys) && !schema; i++)
        schema = spl_json_given(function_of(tool), keys[i]);
    return schema;
}

/* To Anthropic a "custom" tool is a function. To OpenAI it takes free text, and has no schema. */
static bool is_function(const spl_json *tool)
{
    const spl_json *type = unless_blank(spl_json_given(tool, "type"));
    return !type || spl_json_is_text(type, "function") ||
           (spl_json_is_text(type, "custom") && spl_function_parameters(tool));
}

/* NULL unless it is a function with a name. */
static const spl_json *name_of_function(const spl_json *tool)
{
    return is_function(tool) ? name_of_tool(tool) : NULL;
}

static bool has_usable_name(const spl_json *tool)
{
    const spl_json *name = tool->type == SPL_JSON_OBJECT ? name_of_tool(tool) : NULL;
    return name && name->length > 0 && spl_needs_no_escape(spl_json_text(name));
}

const spl_json *spl_function_name(const spl_json *tool)
{
    const spl_json *name = name_of_function(tool);
    return name && name->length > 0 ? name : NULL;
}

/* Whether a tool of the list has this name. */
static bool lists_name(const spl_json *tools, const spl_json *name)
{
    for (const spl_json *each = spl_json_first(tools); each; each = spl_json_next(each)) {
        const spl_json *own = name_of_function(each);
        if (own && spl_texts_equal(spl_json_text(own), spl_json_text(name)))
            return true;
    }
    return false;
}

/* ---- The choice ----------------------------------------------------------------------------- */

static bool read_mode(spl_tool_list *list, const spl_json *word)
{
    if (spl_json_is_text(word, "none"))
        list->choice = SPL_CALLS_NONE;
    else if (spl_json_is_text(word, "required") || spl_json_is_text(word, "any"))
        list->choice = SPL_CALLS_REQUIRED;
    else
        return spl_json_is_text(word, "auto");
    return true;
}

static void refuse_unlisted(spl_json_input *input, const spl_tool_list *list, const spl_json *name)
{
    bool is_bare = name == list->choice_json;
    spl_input_fail(input, SAMPLER_ERROR_INVALID, name, "no tool is named \"%.*s\"%s",
                   spl_quoted_length(name->bytes, name->length), name->bytes,
                   is_bare ? "; the other choices are \"none\", \"auto\" and \"required\"" : "");
}

static void read_allowed_tools(spl_json_input *input, spl_tool_list *list, const spl_json *choice)
{
    const spl_json *nested = spl_json_given(choice, "allowed_tools");
    choice = nested ? nested : choice;
    const spl_json *mode = spl_json_given(choice, "mode");
    if (mode && !read_mode(list, mode))
        spl_input_fail(input, SAMPLER_ERROR_INVALID, mode, "expected \"auto\" or \"required\"");
    list->allowed = spl_input_member(input, choice, "tools", SPL_JSON_ARRAY);
    if (spl_json_first(list->allowed) && !list->tools)
        spl_input_fail(input, SAMPLER_ERROR_INVALID, list->allowed, "there are no tools to allow");
}

static void read_tool_choice(spl_json_input *input, spl_tool_list *list, const spl_json *choice)
{
    const spl_json *type = spl_json_given(choice, "type");
    if (spl_json_is(spl_json_get(choice, "disable_parallel_tool_use"), SPL_JSON_TRUE))
        list->is_parallel = false;
    if (read_mode(list, choice) || read_mode(list, type))
        return;
    if (spl_json_is_text(type, "allowed_tools")) {
        read_allowed_tools(input, list, choice);
        return;
    }
    list->allowed = name_of_tool(choice);
    list->choice = SPL_CALLS_REQUIRED;
    list->is_parallel = false;
    if (!list->allowed)
        spl_input_fail(input, SAMPLER_ERROR_INVALID, choice,
                       "expected \"none\", \"auto\", \"required\", or the name of a function");
    else if (!lists_name(list->tools, list->allowed))
        refuse_unlisted(input, list, list->allowed);
}

/* A member by its name, or by the one that it had before OpenAI renamed functions to tools. */
static const spl_json *member_or_former(const spl_json *root, const char *key, const char *former)
{
    const spl_json *member = spl_json_given(root, key);
    return member ? member : spl_json_given(root, former);
}

sampler_status spl_read_tool_list(spl_tool_list *list, sampler_text text, const spl_json *root,
                                  sampler_error *error)
{
    spl_json_input input = {text, error, SAMPLER_OK};
    const spl_json *tools =
        root->type == SPL_JSON_ARRAY ? root : member_or_former(root, "tools", "functions");
    tools = spl_input_expect(&input, tools, SPL_JSON_ARRAY);
    *list = (spl_tool_list){
        .text = text,
        .tools = tools && tools->length > 0 ? tools : NULL,
        .choice = SPL_CALLS_AUTO,
        .choice_json = unless_blank(member_or_former(root, "tool_choice", "function_call")),
        .is_parallel = spl_input_flag(&input, root, "parallel_tool_calls", true),
    };
    if (list->choice_json)
        read_tool_choice(&input, list, list->choice_json);
    if (!list->tools && list->choice == SPL_CALLS_REQUIRED)
        spl_input_fail(&input, SAMPLER_ERROR_INVALID, list->choice_json,
                       "a call is required, but there are no tools");
    return input.status;
}

/* ---- Compiling ------------------------------------------------------------------------------ */

/* One tool on its way to a function. */
typedef struct tool_job {
    spl_front_end front;
    sampler_grammar_options options; /* in the place of the front end's */
    const spl_tool_list *list;
    spl_index names; /* under `tools` and under `allowed`, if that is an array */
    const spl_json *tool;
    spl_schema_mode mode;
    spl_buffer *dropped;
    bool is_strict;
} tool_job;

static sampler_status refuse_or_list(const tool_job *job, sampler_status status, const spl_json *at,
                                     const char *cause)
{
    if (!job->options.lenient) {
        spl_fail(job->front.error, status, "%s", cause);
        return spl_blame_value(job->front.error, job->list->text, at);
    }
    bool is_listed =
        job->front.is_explaining || spl_list_dropped(&job->front, job->dropped, at, cause);
    return is_listed ? SAMPLER_OK : spl_fail_memory(job->front.error);
}

static sampler_status compile_no_arguments(const tool_job *job, spl_term *term)
{
    return spl_schema_compile(&job->front, spl_text_of("{\"additionalProperties\":false}"),
                              job->mode, job->dropped, term);
}

/* A schema that fails even in lenient mode, by a limit or for having no value, is dropped whole. */
static sampler_status compile_or_drop(const tool_job *job, const spl_json *schema, spl_term *term)
{
    const spl_front_end *front = &job->front;
    size_t dropped_before = job->dropped->size;
    size_t held_back = spl_terms_begin_optional(front->terms);
    sampler_status status =
        spl_schema_compile_value(front, job->list->text, schema, job->mode, job->dropped, term);
    spl_terms_end_optional(front->terms, held_back);
    if (status == SAMPLER_OK || status == SAMPLER_ERROR_NO_MEMORY ||
        !spl_terms_work(front->terms, 1))
        return status;

    job->dropped->size = dropped_before;
    spl_error_prefix(front->error, "any object is allowed in its place; ");
    status = refuse_or_list(job, status, schema, front->error->message);
    return status == SAMPLER_OK ? spl_schema_any_json(front, job->mode, term) : status;
}

static sampler_status compile_arguments(const tool_job *job, spl_term *term)
{
    const spl_json *schema = spl_function_parameters(job->tool);
    bool is_blank = spl_json_is(schema, SPL_JSON_OBJECT) && schema->length == 0;
    if (!schema || (is_blank && job->is_strict))
        return compile_no_arguments(job, term);
    if (job->options.lenient && !job->front.is_explaining)
        return compile_or_drop(job, schema, term);
    return spl_schema_compile_value(&job->front, job->list->text, schema, job->mode, job->dropped,
                                    term);
}

static bool index_names(tool_job *job, const spl_json *tools)
{
    for (const spl_json *each = spl_json_first(tools); each; each = spl_json_next(each)) {
        const spl_json *name = name_of_function(each);
        if (name && !spl_index_put(&job->names, &job->front, tools, spl_json_text(name), each))
            return false;
    }
    return true;
}

/* Both lists may be long, so they are compared through an index, and not name by name. */
static sampler_status check_allowed_tools(tool_job *job)
{
    const spl_tool_list *list = job->list;
    if (!spl_json_is(list->allowed, SPL_JSON_ARRAY))
        return SAMPLER_OK;
    if (!index_names(job, list->tools) || !index_names(job, list->allowed))
        return spl_fail_memory(job->front.error);

    for (const spl_json *each = spl_json_first(list->allowed); each; each = spl_json_next(each)) {
        const spl_json *name = name_of_function(each);
        if (!name || spl_index_get(&job->names, &job->front, list->tools, spl_json_text(name)))
            continue;
        /* An index finds nothing once the work is spent, which is then the cause. */
        spl_json_input input = {list->text, job->front.error,
                                spl_terms_status(job->front.terms, job->front.error)};
        refuse_unlisted(&input, list, name);
        return input.status;
    }
    return SAMPLER_OK;
}

static bool is_allowed(const tool_job *job, const spl_json *name)
{
    const spl_json *allowed = job->list->allowed;
    if (!allowed || allowed->type == SPL_JSON_STRING)
        return !allowed || spl_texts_equal(spl_json_text(allowed), spl_json_text(name));
    return spl_index_get(&job->names, &job->front, allowed, spl_json_text(name)) != NULL;
}

static sampler_status add_function(const tool_job *job, spl_buffer *functions)
{
    const spl_json *tool = job->tool;
    if (!is_function(tool))
        return refuse_or_list(job, SAMPLER_ERROR_UNSUPPORTED, spl_json_get(tool, "type"),
                              "only a tool of the type \"function\" has a grammar");
    if (!has_usable_name(tool)) {
        const spl_json *name = spl_json_get(function_of(tool), "name");
        return refuse_or_list(
            job, SAMPLER_ERROR_INVALID, name ? name : function_of(tool),
            "a function needs a name: a string with no quote, backslash or control character");
    }
    if (!is_allowed(job, name_of_tool(tool)))
        return SAMPLER_OK;

    spl_function function = {.name = spl_json_text(name_of_tool(tool))};
    sampler_status status = compile_arguments(job, &function.arguments);
    if (status == SAMPLER_OK &&
        !spl_buffer_append(functions, job->front.allocator, &function, sizeof function))
        return spl_fail_memory(job->front.error);
    return status;
}

sampler_status spl_compile_functions(const spl_front_end *front, const spl_tool_list *list,
                                     spl_function_rules rules, spl_buffer *dropped,
                                     spl_buffer *functions)
{
    tool_job job = {*front, *front->options, list, .mode = rules.mode, .dropped = dropped};
    job.front.options = &job.options;
    job.mode.only_objects = true;
    sampler_status status = check_allowed_tools(&job);
    for (job.tool = spl_json_first(list->tools); job.tool && status == SAMPLER_OK;
         job.tool = spl_json_next(job.tool)) {
        job.is_strict = is_function(job.tool) &&
                        spl_json_is(spl_json_get(function_of(job.tool), "strict"), SPL_JSON_TRUE);
        if (rules.by_strictness)
            job.options.lenient = !job.is_strict;
        else
            job.options.no_extra_keys = front->options->no_extra_keys || job.is_strict;
        status = add_function(&job, functions);
    }
    spl_index_free(&job.names, front);
    if (status == SAMPLER_OK)
        status = spl_terms_status(front->terms, front->error);
    if (status != SAMPLER_OK || functions->size > 0 || list->choice != SPL_CALLS_REQUIRED)
        return status;
    spl_fail(front->error, SAMPLER_ERROR_INVALID,
             "a call is required, but no tool is a function that is allowed and has a usable name");
    return spl_blame_value(front->error, list->text, list->choice_json);
}
