/*
 * A turn is an optional block of reasoning and then a *body*. With C a call, or a section of calls,
 * and white space left out, the body is:
 *
 *                    free answer                    constrained answer A
 *     none           text without a trigger         A
 *     auto           text, with C at each trigger   A | C C*
 *     required       C C*                           C C*
 *
 * A format such as Harmony has marks around its answer too. It has no bare text, and so needs no
 * triggers: its answer, free or not, takes the place of A, and preambles may come first.
 *
 * Free text could read the mark that opens the reasoning as plain text, and would then see triggers
 * inside the reasoning. So where the body starts with text, that mark is one of the text's own
 * triggers, anchored at its start. The text that follows the reasoning, or a call, is another term,
 * which lacks that trigger.
 */
#include "frontend/turn/turn.h"

#include "base/error.h"
#include "frontend/literal.h"
#include "frontend/turn/template_terms.h"

typedef struct turn_terms {
    spl_format_terms context;
    const spl_turn *turn;
    spl_terms *terms;
    spl_term gap;
    spl_term calls; /* C above; SPL_NOTHING if none is allowed */
    spl_reasoning_marks reasoning;
    spl_term after_close; /* the rest of the reasoning's tail, after its first mark */
} turn_terms;

static spl_term then_three(spl_terms *terms, spl_term first, spl_term second, spl_term third)
{
    return spl_term_sequence(terms, (spl_term[]){first, second, third}, 3);
}

spl_term spl_after_reasoning(const spl_front_end *front, spl_term close, spl_term answer)
{
    return then_three(front->terms, spl_term_reasoning(front->terms, close), spl_free_gap(front),
                      answer);
}

static void find_reasoning_marks(turn_terms *t)
{
    const spl_templates *templates = &t->turn->format->templates[SPL_ROLE_REASONING];
    t->reasoning = t->turn->reasoning;
    t->after_close = SPL_EMPTY;
    if (templates->count == 0)
        return;
    sampler_text tail = templates->items[0].tail;
    sampler_text close = spl_first_mark(tail);
    size_t rest = (size_t)(close.bytes + close.length - tail.bytes);
    t->reasoning.open = spl_parts_term(&t->context, templates->items[0].head, false);
    t->reasoning.close = spl_literal(t->context.front, close);
    t->after_close =
        spl_parts_term(&t->context, (sampler_text){tail.bytes + rest, tail.length - rest}, false);
}

/* From just inside the reasoning to the end of the turn. */
static spl_term reasoning_before(const turn_terms *t, spl_term body)
{
    return then_three(t->terms, spl_term_reasoning(t->terms, t->reasoning.close), t->after_close,
                      body);
}

/* ---- A body that starts with bare text ------------------------------------------------------ */

/* Free text in which each mark that starts a call leads to `target`, beside one `other` pattern. */
static spl_term text_with_triggers(const turn_terms *t, spl_term target, spl_after_target after,
                                   const spl_trigger_pattern *other)
{
    const spl_templates *outer = spl_outer_templates(t->turn->format);
    spl_trigger_pattern patterns[SPL_MAX_TEMPLATES + 1];
    size_t count = 0;
    if (other)
        patterns[count++] = *other;

    /* Without tools, what looks like a call is only text. */
    const spl_tool_list *tools = t->turn->tools;
    bool has_triggers =
        t->calls != SPL_NOTHING || (tools->tools && tools->choice == SPL_CALLS_NONE);
    for (size_t i = 0; i < outer->count && has_triggers; i++) {
        spl_term mark = spl_literal(t->context.front, spl_first_mark(outer->items[i].head));
        patterns[count++] = (spl_trigger_pattern){SPL_EMPTY, mark, target, .after = after};
    }
    return spl_term_free_text(t->terms, patterns, count, 0);
}

static spl_term turn_with_bare_text(const turn_terms *t)
{
    spl_term later_calls = t->turn->tools->is_parallel ? t->calls : SPL_NOTHING;
    spl_term later_text = text_with_triggers(t, later_calls, SPL_AFTER_TARGET_LOOP, NULL);
    spl_term from_call = spl_term_then(t->terms, t->calls, later_text);
    spl_term body = later_calls == t->calls
                        ? later_text
                        : text_with_triggers(t, from_call, SPL_AFTER_TARGET_END, NULL);
    if (t->reasoning.is_open)
        return reasoning_before(t, body);
    if (t->reasoning.open == SPL_NOTHING || t->reasoning.close == SPL_NOTHING)
        return body;

    spl_trigger_pattern opening = {.before = spl_term_then(t->terms, t->gap, t->reasoning.open),
                                   .replayed = SPL_EMPTY,
                                   .target = reasoning_before(t, body),
                                   .anchored = true};
    return text_with_triggers(t, from_call, SPL_AFTER_TARGET_END, &opening);
}

/* ---- Any other body ------------------------------------------------------------------------- */

static spl_term some_calls(const turn_terms *t)
{
    const spl_format *format = t->turn->format;
    bool has_section = format->templates[SPL_ROLE_CALLS].count > 0;
    spl_term separator =
        has_section ? t->gap : spl_parts_term(&t->context, format->separator, false);
    spl_term more = spl_term_repeat(t->terms, spl_term_then(t->terms, separator, t->calls), 0,
                                    t->turn->tools->is_parallel ? SPL_UNBOUNDED : 0);
    return then_three(t->terms, t->calls, more, t->gap);
}

static spl_term marked_answer(const turn_terms *t)
{
    if (t->turn->is_constrained)
        return spl_filled_template(&t->context, SPL_ROLE_ANSWER, t->turn->answer);
    return spl_text_template(&t->context, SPL_ROLE_ANSWER);
}

static spl_term turn_without_bare_text(const turn_terms *t)
{
    const spl_turn *turn = t->turn;
    spl_terms *terms = t->terms;
    bool has_marked_answer = turn->format->templates[SPL_ROLE_ANSWER].count > 0;
    spl_term answer = SPL_NOTHING;
    if (turn->tools->choice != SPL_CALLS_REQUIRED)
        answer = has_marked_answer ? marked_answer(t) : turn->answer;

    spl_term body = spl_term_either(terms, answer, some_calls(t));
    if (!turn->is_constrained && turn->tools->choice != SPL_CALLS_REQUIRED) {
        spl_term preamble = spl_text_template(&t->context, SPL_ROLE_PREAMBLE);
        body = spl_term_then(terms, spl_term_repeat(terms, preamble, 0, SPL_UNBOUNDED), body);
    }
    spl_term reasoned = reasoning_before(t, spl_term_then(terms, t->gap, body));
    if (t->reasoning.is_open)
        return reasoned;

    /* White space before an answer such as a regex's would be a text that the request forbids. */
    reasoned = spl_term_then(terms, t->reasoning.open, reasoned);
    if (answer == SPL_NOTHING || has_marked_answer || turn->is_json)
        return spl_term_then(terms, t->gap, spl_term_either(terms, reasoned, body));
    spl_term others = spl_term_either(terms, reasoned, some_calls(t));
    return spl_term_either(terms, answer, spl_term_then(terms, t->gap, others));
}

/* ---- The turn ------------------------------------------------------------------------------- */

static sampler_status compile_calls(turn_terms *t, spl_buffer *dropped)
{
    const spl_front_end *front = t->context.front;
    const spl_tool_list *tools = t->turn->tools;
    if (!tools->tools || tools->choice == SPL_CALLS_NONE)
        return SAMPLER_OK;
    if (t->turn->format->templates[SPL_ROLE_CALL].count == 0) {
        spl_fail(front->error, SAMPLER_ERROR_UNSUPPORTED, "the format has no template for a call");
        return spl_blame_value(front->error, tools->text, tools->tools);
    }

    spl_function_rules rules = {
        .mode = {.is_output = true, .style = t->turn->format->style, .is_parsed = true},
        .by_strictness = true,
    };
    spl_buffer functions = {0};
    sampler_status status = spl_compile_functions(front, tools, rules, dropped, &functions);
    if (status == SAMPLER_OK)
        t->calls = spl_calls_term(&t->context, &functions, tools->is_parallel);
    spl_buffer_free(&functions, front->allocator);
    return status;
}

sampler_status spl_turn_compile(const spl_front_end *front, const spl_turn *turn,
                                spl_buffer *dropped, spl_term *term)
{
    bool has_bare_text = !turn->is_constrained && turn->tools->choice != SPL_CALLS_REQUIRED &&
                         turn->format->templates[SPL_ROLE_ANSWER].count == 0;
    turn_terms t = {
        {front, turn->format, has_bare_text}, turn, front->terms, .gap = spl_free_gap(front)};
    sampler_status status = compile_calls(&t, dropped);
    if (status != SAMPLER_OK)
        return status;
    find_reasoning_marks(&t);
    *term = has_bare_text ? turn_with_bare_text(&t) : turn_without_bare_text(&t);
    return spl_terms_status(front->terms, front->error);
}
