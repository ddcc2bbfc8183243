/*
 * What the options put before a grammar: free text until a trigger, and a space that is dropped.
 *
 * A trigger that is a string or a regex is a pattern of the free text. One that is a token cannot
 * be: a terminal for it would stop that token from being text everywhere, and the grammar may want
 * to read it as text. So the grammar keeps a list of those, with the state that each leads to, and
 * looks there first while the state is this free text.
 */
#include "grammar/token_step.h"
#include "terms/free_text.h"

bool spl_awaits_late_start(const sampler_grammar *grammar, spl_term state)
{
    const spl_terms *terms = &grammar->terms;
    if (spl_term_is(terms, state, SPL_TERM_LEADING_SPACE))
        state = spl_node_of(terms, state)->wrapper.inner;
    return grammar->late_triggers != SPL_NOTHING &&
           spl_triggers_of(terms, state) == grammar->late_triggers;
}

const spl_token_trigger *spl_find_token_trigger(const sampler_grammar *grammar, sampler_token token)
{
    const spl_token_trigger *triggers = grammar->token_triggers.data;
    size_t count = SPL_BUFFER_COUNT(&grammar->token_triggers, spl_token_trigger);
    for (size_t i = 0; i < count; i++) {
        if (triggers[i].token == token)
            return &triggers[i];
    }
    return NULL;
}

/* `triggers` is the table of the free text that resumes, or SPL_NOTHING if none does. */
static spl_term state_after_trigger(sampler_grammar *grammar, const sampler_trigger *trigger,
                                    spl_term start, spl_term triggers)
{
    spl_terms *terms = &grammar->terms;
    if (trigger->flags & SAMPLER_TRIGGER_MARKER)
        return triggers != SPL_NOTHING ? spl_then_resume(terms, start, triggers) : start;

    /* The grammar reads this token even if it is complete without it. */
    if (triggers != SPL_NOTHING)
        start = spl_intern(terms, SPL_TERM_THEN_RESUME, start, triggers, 0);
    return spl_state_after_token(SPL_IN_TURN(grammar), start, trigger->token);
}

static spl_term wait_for_triggers(sampler_grammar *grammar, spl_term start, spl_late_start *late,
                                  const sampler_grammar_options *options)
{
    spl_terms *terms = &grammar->terms;
    spl_trigger_pattern *patterns = late->patterns.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&late->patterns, spl_trigger_pattern); i++) {
        patterns[i].target = start;
        patterns[i].after = options->resume ? SPL_AFTER_TARGET_RESUME : SPL_AFTER_TARGET_END;
    }
    spl_term reasoning = spl_term_reasoning(terms, late->reasoning.close);
    spl_trigger_pattern opening = {.before = late->reasoning.open,
                                   .replayed = SPL_EMPTY,
                                   .target = reasoning,
                                   .after = SPL_AFTER_TARGET_LOOP};
    if (reasoning != SPL_NOTHING && opening.before != SPL_NOTHING)
        spl_terms_append(terms, &late->patterns, &opening, sizeof opening);

    spl_term text = spl_term_free_text(terms, late->patterns.data,
                                       SPL_BUFFER_COUNT(&late->patterns, spl_trigger_pattern),
                                       options->hold_end ? SPL_TEXT_NEEDS_TRIGGER : 0);
    spl_term triggers = spl_triggers_of(terms, text);
    for (size_t i = 0; i < options->trigger_count && spl_terms_ok(terms); i++) {
        const sampler_trigger *trigger = &options->triggers[i];
        if (trigger->kind != SAMPLER_TRIGGER_TOKEN)
            continue;
        spl_token_trigger entry = {
            trigger->token,
            state_after_trigger(grammar, trigger, start, options->resume ? triggers : SPL_NOTHING)};
        spl_terms_append(terms, &grammar->token_triggers, &entry, sizeof entry);
    }
    grammar->late_triggers = triggers;
    return late->reasoning.is_open ? spl_term_then(terms, reasoning, text) : text;
}

sampler_status spl_grammar_finish(sampler_grammar *grammar, spl_term start, spl_late_start *late,
                                  const sampler_grammar_options *options, sampler_error *error)
{
    spl_terms *terms = &grammar->terms;
    if (options->trigger_count > 0)
        start = wait_for_triggers(grammar, start, late, options);
    if (options->strip_leading_space)
        start = spl_intern(terms, SPL_TERM_LEADING_SPACE, start, 0, 0);

    grammar->start = spl_position_at(terms, start);
    spl_terms_seal(terms);
    return spl_terms_status(terms, error);
}
