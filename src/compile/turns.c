#include "compile/turns.h"

#include "compile/fingerprints.h"
#include "frontend/literal.h"

typedef struct turn_input {
    const spl_turn_source *source;
    bool *is_answers_fault;
} turn_input;

static spl_term mark_of_reasoning(const spl_front_end *front, spl_mark mark)
{
    spl_term term = SPL_NOTHING;
    if (mark.token != SAMPLER_NO_TOKEN)
        term = spl_term_tokens(front->terms,
                               &(spl_range){(uint32_t)mark.token, (uint32_t)mark.token}, 1, false);
    for (size_t i = 0; i < mark.count; i++) {
        if (mark.texts[i].length > 0)
            term = spl_term_either(front->terms, term, spl_literal(front, mark.texts[i]));
    }
    return term;
}

static sampler_status from_turn(const spl_front_end *front, const void *input, spl_compiled *result)
{
    const turn_input *given = input;
    const spl_turn_source *source = given->source;
    bool has_answer =
        source->answer && !(source->format && source->tools.choice == SPL_CALLS_REQUIRED);
    result->if_empty = "no output fits the request";
    *given->is_answers_fault = has_answer;
    sampler_status status =
        has_answer ? spl_from_source(front, source->answer, result) : SAMPLER_OK;
    result->explain = result->explain ? from_turn : NULL;

    /* Calls, or free text before a trigger, must not hide that the answer is impossible. */
    result->needed = has_answer ? result->start : SPL_EMPTY;
    if (status != SAMPLER_OK || front->is_explaining)
        return status;

    spl_turn turn = {source->format, &source->tools, .is_constrained = has_answer,
                     .answer = result->start};
    turn.reasoning.open = mark_of_reasoning(front, source->open);
    turn.reasoning.close = mark_of_reasoning(front, source->close);
    turn.reasoning.is_open = source->is_open;
    if (source->format) {
        turn.is_json = has_answer && !source->answer->is_choice &&
                       source->answer->syntax == SAMPLER_JSON_OUTPUT;
        status = spl_turn_compile(front, &turn, result->dropped, &result->start);
        *given->is_answers_fault &= status == SAMPLER_OK;
    } else if (front->options->trigger_count > 0) {
        result->reasoning = turn.reasoning;
    } else if (source->is_open) {
        result->start = spl_after_reasoning(front, turn.reasoning.close, result->start);
    }
    return status;
}

sampler_grammar *spl_compile_turn(const sampler_vocab *vocab, const spl_turn_source *source,
                                  const sampler_grammar_options *options, bool *is_answers_fault,
                                  sampler_error *error)
{
    size_t length = 0;
    *is_answers_fault = true;
    if (source->answer && spl_measure_source(source->answer, options, &length, error) != SAMPLER_OK)
        return NULL;
    *is_answers_fault = false;
    if (source->format && source->tools.tools) {
        sampler_text tools = spl_json_source(source->tools.tools);
        if (spl_check_text(&tools, error) != SAMPLER_OK) {
            spl_blame_value(error, source->tools.text, source->tools.tools);
            return NULL;
        }
        length += tools.length;
    }
    turn_input input = {source, is_answers_fault};
    sampler_grammar *grammar = spl_compile(vocab, from_turn, &input, length, options, error);
    return spl_fingerprint_turn(grammar, source, options);
}
