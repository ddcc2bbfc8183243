/*
 * A pattern is matched afresh each time that more text arrives. It is short, and its gaps are
 * bounded, so that costs little, and the parser needs no state for a match that is under way.
 */
#include "reply/rules.h"

#include "base/ascii.h"
#include "frontend/turn/format.h"

typedef struct rule_matcher {
    const spl_rules *rules;
    const spl_reply_input *input;
    const spl_step *end;
} rule_matcher;

/* One that is not known yet beats all others, since it may turn out to be the longest. */
static spl_rule_match better_match(spl_rule_match best, spl_rule_match other)
{
    if (best.answer == SPL_NOT_YET || other.answer == SPL_NO)
        return best;
    return other.answer == SPL_NOT_YET || best.answer == SPL_NO || other.length > best.length
               ? other
               : best;
}

/* Moves over a gap or a number. */
static spl_answer match_run(const rule_matcher *matcher, spl_step step, size_t *at)
{
    sampler_text text = matcher->input->text;
    bool is_gap = step == SPL_STEP_GAP;
    size_t most = is_gap ? matcher->rules->longest_gap : SPL_MAX_NUMBER_DIGITS;
    size_t count = 0;
    for (; count < most && *at < text.length; count++, ++*at) {
        if (!(is_gap ? spl_is_white_space(text.bytes[*at]) : spl_is_digit(text.bytes[*at])))
            break;
    }
    if (count < most && *at == text.length && spl_ran_out(matcher->input) == SPL_NOT_YET)
        return SPL_NOT_YET;
    return is_gap || count > 0 ? SPL_YES : SPL_NO;
}

static spl_answer match_step(const rule_matcher *matcher, spl_step step, size_t *at)
{
    sampler_text text = matcher->input->text;
    if (step == SPL_STEP_GAP || step == SPL_STEP_NUMBER)
        return match_run(matcher, step, at);
    if (step == SPL_STEP_MAY_END)
        return SPL_YES;
    if (*at == text.length) {
        spl_answer answer = spl_ran_out(matcher->input);
        return answer == SPL_NO && step == SPL_STEP_MUST_END ? SPL_YES : answer;
    }
    if ((uint8_t)text.bytes[*at] != step)
        return SPL_NO;
    ++*at;
    return SPL_YES;
}

static spl_rule_match match_steps(const rule_matcher *matcher, const spl_step *step, size_t at);

/* One name may start another, so each is tried with the rest of the pattern, which has no name. */
static spl_rule_match match_name(const rule_matcher *matcher, const spl_step *rest, size_t at)
{
    const spl_buffer *functions = &matcher->rules->functions;
    const spl_known_function *function = functions->data;
    spl_rule_match best = {.answer = SPL_NO};
    for (size_t i = 0; i < SPL_BUFFER_COUNT(functions, spl_known_function); i++, function++) {
        sampler_text name = spl_stored(matcher->rules, function->name);
        spl_rule_match match = {.answer = spl_has_text_at(matcher->input, at, name)};
        if (match.answer == SPL_YES)
            match = match_steps(matcher, rest, at + name.length);
        match.function = function;
        best = better_match(best, match);
    }
    return best;
}

static spl_rule_match match_steps(const rule_matcher *matcher, const spl_step *step, size_t at)
{
    spl_answer answer = SPL_YES;
    bool may_end = false;
    for (; step < matcher->end && answer == SPL_YES; step++) {
        if (*step == SPL_STEP_NAME)
            return match_name(matcher, step + 1, at);
        may_end |= *step == SPL_STEP_MAY_END;
        answer = match_step(matcher, *step, &at);
    }
    if (answer == SPL_NO && may_end && at == matcher->input->text.length)
        return (spl_rule_match){SPL_YES, at, .is_whole = false};
    return (spl_rule_match){answer, at, .is_whole = true};
}

spl_rule_match spl_match_rules(const spl_rules *rules, spl_turn_place place,
                               const spl_reply_input *input, size_t at)
{
    const spl_step *steps = rules->steps.data;
    const spl_parser_rule *rule = rules->rules.data;
    spl_rule_match best = {.answer = SPL_NO};
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&rules->rules, spl_parser_rule); i++, rule++) {
        if (!(rule->from & SPL_FROM(place)))
            continue;
        rule_matcher matcher = {rules, input, steps + rule->end};
        spl_rule_match match = match_steps(&matcher, steps + rule->first, at);
        match.length -= match.answer == SPL_YES ? at : 0;
        match.to = rule->to;
        best = better_match(best, match);
    }
    return best;
}
