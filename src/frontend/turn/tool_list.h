/* A request's tools and its choice among them, as the APIs of several makers spell those. */
#ifndef SPL_FRONTEND_TURN_TOOL_LIST_H
#define SPL_FRONTEND_TURN_TOOL_LIST_H

#include "frontend/json_input.h"
#include "frontend/schema/schema.h"

typedef enum spl_tool_choice { SPL_CALLS_NONE, SPL_CALLS_AUTO, SPL_CALLS_REQUIRED } spl_tool_choice;

/* The values are in the request's document. */
typedef struct spl_tool_list {
    sampler_text text;     /* of that document, for messages */
    const spl_json *tools; /* an array, or NULL if there is none or it is empty */
    spl_tool_choice choice;
    const spl_json *choice_json; /* NULL if the request has none */
    const spl_json *allowed;     /* a name, or an array of tools that have one; NULL allows all */
    bool is_parallel;
} spl_tool_list;

/* Takes a request, or just an array of tools. Fails if the choice is a name that no tool has. */
sampler_status spl_read_tool_list(spl_tool_list *list, sampler_text text, const spl_json *root,
                                  sampler_error *error);

/* The name of an entry of `tools` or of `allowed`, or NULL if it is no function with a name. */
const spl_json *spl_function_name(const spl_json *tool);

/* The schema of its arguments, or NULL. */
const spl_json *spl_function_parameters(const spl_json *tool);

/* A function that the model may call. */
typedef struct spl_function {
    sampler_text name;
    spl_term arguments;
} spl_function;

/* How to compile the functions' schemas. */
typedef struct spl_function_rules {
    spl_schema_mode mode;

    /*
     * A tool that is not "strict" is read leniently, and one that is, by the letter. Without this,
     * the options say which, and "strict" means `no_extra_keys`.
     */
    bool by_strictness;
} spl_function_rules;

/*
 * Appends an spl_function for each tool that the choice allows, and fails if one of those is not
 * among the tools. Where a tool is read leniently, all that is wrong with it goes to `dropped`, and
 * it is left out if it is no function with a name.
 */
sampler_status spl_compile_functions(const spl_front_end *front, const spl_tool_list *list,
                                     spl_function_rules rules, spl_buffer *dropped,
                                     spl_buffer *functions);

/* Whether a text can stand between JSON's quotes as it is. */
bool spl_needs_no_escape(sampler_text text);

#endif
