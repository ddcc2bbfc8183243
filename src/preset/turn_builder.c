/*
 * The grammar of a request, and the budget that goes with it. How the constraint and the reasoning
 * fit together depends on what the request has:
 *
 *   a format             one grammar for the whole turn, with its tools (frontend/turn)
 *   triggers             a late start, whose triggers do not count inside the reasoning
 *   a generation_prompt  llama.cpp's server has written the reasoning into the GBNF, which then
 *                        starts with that text
 *   none of those        the constraint, which waits for the end of the reasoning if there is a
 *                        sign of any
 */
#include "chain/matchers.h"
#include "preset/constraint.h"
#include "preset/end_tokens.h"
#include "preset/grammar_key.h"
#include "preset/reasoning.h"

typedef struct turn_plan {
    const spl_json *answer_field; /* NULL if the answer is free */
    spl_turn_source source;
    sampler_grammar_options options;
    sampler_text prefill;
    bool knows_reasoning; /* the grammar will */
} turn_plan;

/* ---- Planning ------------------------------------------------------------------------------- */

static sampler_status plan_options(spl_request *request, turn_plan *plan)
{
    sampler_grammar_options *options = &plan->options;
    if (spl_read_sized(options, sizeof *options, request->options.grammar_options,
                       "grammar_options", request->error) != SAMPLER_OK)
        return request->error->status;
    options->size = sizeof *options;

    const spl_constraint *given = request->settings[SPL_SETTING_CONSTRAINT].items;
    const spl_setting *pattern = &request->settings[SPL_SETTING_WHITESPACE_PATTERN];
    spl_constraint constraint = given ? *given : (spl_constraint){0};
    if (pattern->count > 0 && !constraint.whitespace_pattern.bytes)
        constraint.whitespace_pattern = *(const sampler_text *)pattern->items;
    spl_apply_constraint(&constraint, options);
    plan->answer_field = constraint.json;
    plan->source.answer = given ? &given->source : NULL;

    const spl_setting *lazy = &request->settings[SPL_SETTING_LAZY_GRAMMAR];
    const spl_setting *triggers = &request->settings[SPL_SETTING_TRIGGERS];
    if (lazy->number == 0 || !given)
        return SAMPLER_OK;
    options->triggers = triggers->items;
    options->trigger_count = triggers->count;
    if (triggers->count > 0 && !request->options.format)
        return SAMPLER_OK;
    spl_fail(request->error, SAMPLER_ERROR_INVALID, "%s",
             request->options.format ? "cannot be combined with a format"
                                     : "needs grammar_triggers");
    return spl_request_blame(request, lazy->json);
}

static sampler_status plan_with_format(spl_request *request, turn_plan *plan)
{
    if (spl_format_read(&request->format, request->options.format, &request->allocator,
                        request->error) != SAMPLER_OK) {
        spl_error_prefix(request->error, "format: ");
        return request->error->status;
    }
    plan->source.format = &request->format;
    plan->options.trigger_count = 0;
    plan->options.hold_end = false;
    plan->options.resume = false;
    plan->knows_reasoning = true;
    if (spl_read_tool_list(&plan->source.tools, request->text, request->document.root,
                           request->error) != SAMPLER_OK)
        return request->error->status;
    return spl_find_reasoning(request, &plan->source);
}

static sampler_status plan_without_format(spl_request *request, turn_plan *plan)
{
    spl_turn_source *source = &plan->source;
    bool is_late = plan->options.trigger_count > 0;
    const spl_setting *prompt = &request->settings[SPL_SETTING_GENERATION_PROMPT];
    if (!is_late && prompt->count > 0 && !source->answer->is_choice &&
        (source->answer->syntax == SAMPLER_GBNF || source->answer->syntax == SAMPLER_EBNF ||
         source->answer->syntax == SAMPLER_LARK))
        plan->prefill = *(const sampler_text *)prompt->items;
    if (plan->prefill.length > 0)
        return SAMPLER_OK;

    spl_turn_source marked = *source;
    if (spl_find_reasoning(request, &marked) != SAMPLER_OK)
        return request->error->status;

    /* Without a sign of reasoning, waiting for its end might leave the whole output free. */
    marked.is_open |=
        !is_late && spl_request_int(request, SPL_SETTING_BUDGET) >= 0 && !request->budget_stands_by;
    plan->knows_reasoning =
        spl_has_mark(marked.close) && (marked.is_open || (is_late && spl_has_mark(marked.open)));
    if (plan->knows_reasoning)
        *source = marked;
    return SAMPLER_OK;
}

/* ---- The stage ------------------------------------------------------------------------------ */

/* NULL is a recorded failure. */
static sampler_grammar *find_or_compile(spl_request *request, const turn_plan *plan,
                                        sampler_text key)
{
    const sampler_request_options *caller = &request->options;
    sampler_grammar *grammar =
        caller->find_grammar ? caller->find_grammar(caller->context, key) : NULL;
    if (grammar)
        return grammar;

    bool is_answers_fault = false;
    grammar = spl_compile_turn(caller->vocab, &plan->source, &plan->options, &is_answers_fault,
                               request->error);
    if (!grammar && plan->answer_field && (is_answers_fault || !caller->format))
        spl_request_name(request, plan->answer_field);
    if (grammar && caller->keep_grammar)
        caller->keep_grammar(caller->context, key, grammar);
    return grammar;
}

static sampler_status add_planned_grammar(spl_request *request, const turn_plan *plan)
{
    const sampler_request_options *caller = &request->options;
    spl_buffer key = {0};
    sampler_grammar *grammar = NULL;
    if ((caller->find_grammar || caller->keep_grammar) &&
        !spl_write_grammar_key(&key, &request->allocator, &plan->source, caller->format,
                               &plan->options))
        spl_fail_memory(request->error);
    else
        grammar = find_or_compile(request, plan, (sampler_text){key.data, key.size});
    spl_buffer_free(&key, &request->allocator);
    if (!grammar)
        return request->error->status;
    sampler_status status = sampler_chain_add_grammar(request->chain, grammar);
    sampler_grammar_free(grammar);
    return spl_request_added(request, status);
}

/* What belongs to this request alone goes to its matcher, so that the grammar can be shared. */
static sampler_status prepare_matcher(spl_request *request, const turn_plan *plan,
                                      sampler_matcher *matcher)
{
    sampler_sequence ends;
    if (spl_own_end_tokens(request, &ends) != SAMPLER_OK)
        return SAMPLER_ERROR_NO_MEMORY;
    sampler_status status = sampler_matcher_set_end_tokens(matcher, ends.tokens, ends.count);
    if (status == SAMPLER_OK && plan->prefill.length > 0)
        status = sampler_matcher_prefill(matcher, plan->prefill);

    /* A user's own grammar knows nothing of the prompt, and llama.cpp then starts it afresh. */
    const spl_json *type = spl_json_get(request->document.root, "grammar_type");
    if (status == SAMPLER_OK ||
        (status == SAMPLER_ERROR_REJECTED && !spl_json_is_text(type, "tool_calls")))
        return SAMPLER_OK;
    *request->error = matcher->error;
    const spl_json *prompt = request->settings[SPL_SETTING_GENERATION_PROMPT].json;
    return prompt ? spl_request_blame(request, prompt) : status;
}

sampler_status spl_build_turn(spl_request *request)
{
    const spl_constraint *constraint = request->settings[SPL_SETTING_CONSTRAINT].items;
    bool has_format = request->options.format != NULL;
    if (!constraint && !has_format)
        return spl_build_budget(request, NULL);
    if (!request->options.vocab && constraint)
        return spl_request_needs(request, constraint->json, "vocab");
    if (!request->options.vocab)
        return spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED,
                        "format: needs vocab in sampler_request_options");

    turn_plan plan = {.source = {.open.token = SAMPLER_NO_TOKEN, .close.token = SAMPLER_NO_TOKEN}};
    if (plan_options(request, &plan) != SAMPLER_OK ||
        (has_format ? plan_with_format(request, &plan) : plan_without_format(request, &plan)) !=
            SAMPLER_OK ||
        add_planned_grammar(request, &plan) != SAMPLER_OK)
        return request->error->status;
    sampler_matcher *matcher = spl_chain_first_matcher(request->chain);
    if (prepare_matcher(request, &plan, matcher) != SAMPLER_OK)
        return request->error->status;
    return spl_build_budget(request, plan.knows_reasoning ? matcher : NULL);
}
