/*
 * Free text: any bytes and any special tokens, until a trigger matches and its target takes over.
 *
 * A trigger's pattern has two parts: `before`, which is only looked for, and `replayed`, which the
 * target reads too. By the time a trigger is complete, the bytes that the target should have read
 * are gone. So the target is run side by side with each possible match from the place where its
 * replayed part begins, and nothing is ever read twice.
 *
 * A state is a list of terms, all of which read each symbol:
 *
 *     table | for each trigger, what is left of `before` | the attempts, oldest first
 *
 * Unless a trigger is anchored, its `before` starts afresh at every symbol. An *attempt* is a
 * trigger, what is left of its replayed part, and the state of its target had it begun there. When
 * the rest of an attempt is nullable, the whole state becomes that attempt's state of the target.
 * Of two attempts with the same rest only the older can win, so the younger is dropped. That bounds
 * the number of states, whatever the length of the text.
 *
 * With the trigger `<f=` and the target `<f=a>` | `<f=b>`, the attempts are:
 *
 *     at the start    (`<f=`, `<f=a>` | `<f=b>`)
 *     after x<f       (`=`, `=a>` | `=b>`)   (`<f=`, `<f=a>` | `<f=b>`)
 *     after x<f=      none: the state is `a>` | `b>`
 *
 * An excluded string is a trigger whose target is SPL_NOTHING. A way back to the free text cannot
 * be part of a target, since terms have no cycles. So it is a flag, and is added on firing.
 */
#include "terms/free_text.h"

#include "terms/normal_form.h"

/* A trigger is a record of these terms. Its first operand has its spl_after_target, and flags. */
enum { TRIGGER_BEFORE, TRIGGER_REPLAYED, TRIGGER_TARGET };
enum { TRIGGER_AFTER_BITS = 3, TRIGGER_IS_ANCHORED = 4, TRIGGER_WAITS_FOR_TOKEN_END = 8 };

enum { STATE_TABLE, STATE_FIRST_BEFORE };
enum { ATTEMPT_TRIGGER, ATTEMPT_REST, ATTEMPT_TARGET, ATTEMPT_WIDTH };

static uint32_t trigger_flags(const spl_terms *terms, spl_term trigger)
{
    return spl_node_of(terms, trigger)->record.flags;
}

static size_t first_attempt(const spl_terms *terms, spl_term table)
{
    return STATE_FIRST_BEFORE + spl_list_length(spl_node_of(terms, table));
}

spl_term spl_triggers_of(const spl_terms *terms, spl_term state)
{
    bool is_free_text = spl_term_is(terms, state, SPL_TERM_FREE_TEXT);
    return is_free_text ? spl_child_at(terms, state, STATE_TABLE) : SPL_NOTHING;
}

bool spl_free_text_may_return(const spl_terms *terms, spl_term state)
{
    spl_term table = spl_triggers_of(terms, state);
    spl_term trigger;
    for (size_t i = 0; (trigger = spl_child_at(terms, table, i)) != SPL_UNKNOWN; i++) {
        if ((trigger_flags(terms, trigger) & TRIGGER_AFTER_BITS) != SPL_AFTER_TARGET_END)
            return true;
    }
    return false;
}

/* ---- Firing --------------------------------------------------------------------------------- */

/* Each attempt is compared with those that are kept. So many words of them are a step of work. */
enum { WORDS_PER_WORK = 24 };

/* Here and below, `manner` has the SPL_TEXT_ flags of build.h, such as SPL_TEXT_NEEDS_TRIGGER. */
static spl_term start_free_text(spl_terms *terms, spl_term table, uint32_t manner);

spl_term spl_then_resume(spl_terms *terms, spl_term state, spl_term triggers)
{
    if (state == SPL_NOTHING)
        return state;
    if (spl_term_is_nullable(terms, state))
        return start_free_text(terms, triggers, 0);
    return spl_intern(terms, SPL_TERM_THEN_RESUME, state, triggers, 0);
}

static spl_term fire(spl_terms *terms, spl_term table, uint32_t manner, const spl_term *attempt)
{
    spl_term target = attempt[ATTEMPT_TARGET];
    switch (
        (spl_after_target)(trigger_flags(terms, attempt[ATTEMPT_TRIGGER]) & TRIGGER_AFTER_BITS)) {
    case SPL_AFTER_TARGET_END:
        break;
    case SPL_AFTER_TARGET_LOOP:
        return spl_continue(terms, target, start_free_text(terms, table, manner));
    case SPL_AFTER_TARGET_RESUME:
        return spl_then_resume(terms, target, table);
    }
    return target;
}

static bool waits_for_token_end(const spl_terms *terms, const spl_term *attempt)
{
    return trigger_flags(terms, attempt[ATTEMPT_TRIGGER]) & TRIGGER_WAITS_FOR_TOKEN_END;
}

/* The mask has allowed the token by now, so a target that has failed cannot fire. */
spl_term spl_free_text_at_token_end(spl_terms *terms, spl_term state)
{
    spl_term table = spl_triggers_of(terms, state);
    const spl_node *node = spl_node_of(terms, state);
    if (table == SPL_NOTHING || !(trigger_flags(terms, table) & TRIGGER_WAITS_FOR_TOKEN_END))
        return state;
    for (size_t at = first_attempt(terms, table); at < spl_list_length(node); at += ATTEMPT_WIDTH) {
        const spl_term *attempt = spl_list_of(terms, node) + at;
        if (spl_term_is_nullable(terms, attempt[ATTEMPT_REST]) &&
            attempt[ATTEMPT_TARGET] != SPL_NOTHING)
            return fire(terms, table, node->free_text.manner, attempt);
    }
    return state;
}

/* ---- A state in the making, on the scratch stack from `base` on ------------------------------ */

static void push_due_attempts(spl_terms *terms, spl_term table, size_t base)
{
    spl_term trigger;
    for (size_t i = 0;
         spl_terms_ok(terms) && (trigger = spl_child_at(terms, table, i)) != SPL_UNKNOWN; i++) {
        spl_term attempt[ATTEMPT_WIDTH] = {trigger, spl_child_at(terms, trigger, TRIGGER_REPLAYED),
                                           spl_child_at(terms, trigger, TRIGGER_TARGET)};
        if (spl_term_is_nullable(terms, *spl_scratch_at(terms, base + STATE_FIRST_BEFORE + i)))
            spl_terms_append(terms, &terms->scratch, attempt, sizeof attempt);
    }
}

/* Whether one of the attempts from `first` to `end` fires whenever this one would. */
static bool is_forestalled(const spl_terms *terms, size_t first, size_t end,
                           const spl_term *attempt)
{
    for (size_t at = first; at < end; at += ATTEMPT_WIDTH) {
        const spl_term *older = spl_scratch_at(terms, at);
        if (older[ATTEMPT_REST] == attempt[ATTEMPT_REST] &&
            (!waits_for_token_end(terms, older) || waits_for_token_end(terms, attempt)))
            return true;
    }
    return false;
}

/* Starts the attempts that are due, and gives the state: a target's, if a trigger has matched. */
static spl_term settle_attempts(spl_terms *terms, spl_term table, uint32_t manner, size_t base)
{
    push_due_attempts(terms, table, base);
    size_t first = base + first_attempt(terms, table);
    size_t kept = first;
    for (size_t at = first;
         at < spl_scratch_top(terms) && spl_terms_work(terms, (kept - first) / WORDS_PER_WORK);
         at += ATTEMPT_WIDTH) {
        spl_term attempt[ATTEMPT_WIDTH];
        memcpy(attempt, spl_scratch_at(terms, at), sizeof attempt);
        if (spl_term_is_nullable(terms, attempt[ATTEMPT_REST]) &&
            !waits_for_token_end(terms, attempt)) {
            spl_scratch_cut(terms, base);
            return fire(terms, table, manner, attempt);
        }
        if (attempt[ATTEMPT_REST] != SPL_NOTHING && !is_forestalled(terms, first, kept, attempt)) {
            memcpy(spl_scratch_at(terms, kept), attempt, sizeof attempt);
            kept += ATTEMPT_WIDTH;
        }
    }
    spl_scratch_cut(terms, spl_min(kept, spl_scratch_top(terms)));
    return spl_intern_list(terms, SPL_TERM_FREE_TEXT, manner, base);
}

static spl_term start_free_text(spl_terms *terms, spl_term table, uint32_t manner)
{
    size_t base = spl_scratch_top(terms);
    spl_push(terms, table);
    spl_term trigger;
    for (size_t i = 0; (trigger = spl_child_at(terms, table, i)) != SPL_UNKNOWN; i++)
        spl_push(terms, spl_child_at(terms, trigger, TRIGGER_BEFORE));
    spl_terms_work(terms, (spl_scratch_top(terms) - base) / 4);
    return settle_attempts(terms, table, manner, base);
}

spl_term spl_free_text_next(spl_terms *terms, const spl_node *node, size_t base)
{
    /* A record reads nothing, so the derivatives have SPL_NOTHING in the places of the records. */
    spl_term table = spl_list_of(terms, node)[STATE_TABLE];
    *spl_scratch_at(terms, base + STATE_TABLE) = table;
    for (size_t at = first_attempt(terms, table); at < spl_list_length(node); at += ATTEMPT_WIDTH)
        spl_scratch_at(terms, base + at)[ATTEMPT_TRIGGER] =
            spl_list_of(terms, node)[at + ATTEMPT_TRIGGER];

    spl_term trigger;
    for (size_t i = 0; (trigger = spl_child_at(terms, table, i)) != SPL_UNKNOWN; i++) {
        if (trigger_flags(terms, trigger) & TRIGGER_IS_ANCHORED)
            continue;
        size_t at = base + STATE_FIRST_BEFORE + i;
        spl_term restarted = spl_unite_two(terms, *spl_scratch_at(terms, at),
                                           spl_child_at(terms, trigger, TRIGGER_BEFORE));
        *spl_scratch_at(terms, at) = restarted;
    }
    return settle_attempts(terms, table, node->free_text.manner, base);
}

/* ---- The constructor ------------------------------------------------------------------------ */

static spl_term make_trigger(spl_terms *terms, const spl_trigger_pattern *pattern)
{
    if (spl_term_is_nullable(terms, pattern->before) &&
        spl_term_is_nullable(terms, pattern->replayed))
        return spl_terms_fail(terms, SAMPLER_ERROR_INVALID, "a trigger matches the empty text");

    size_t base = spl_scratch_top(terms);
    spl_term parts[] = {[TRIGGER_BEFORE] = pattern->before,
                        [TRIGGER_REPLAYED] = pattern->replayed,
                        [TRIGGER_TARGET] = pattern->target};
    spl_terms_append(terms, &terms->scratch, parts, sizeof parts);
    uint32_t flags = (uint32_t)pattern->after | (pattern->anchored ? TRIGGER_IS_ANCHORED : 0) |
                     (pattern->at_token_end ? TRIGGER_WAITS_FOR_TOKEN_END : 0);
    return spl_intern_list(terms, SPL_TERM_RECORD, flags, base);
}

spl_term spl_term_free_text(spl_terms *terms, const spl_trigger_pattern *patterns, size_t count,
                            uint32_t manner)
{
    size_t base = spl_scratch_top(terms);
    uint32_t flags = 0;
    for (size_t i = 0; i < count; i++) {
        spl_push(terms, make_trigger(terms, &patterns[i]));
        flags |= patterns[i].at_token_end ? TRIGGER_WAITS_FOR_TOKEN_END : 0;
    }
    spl_term table = spl_intern_list(terms, SPL_TERM_RECORD, flags, base);
    return spl_terms_ok(terms) ? start_free_text(terms, table, manner) : SPL_NOTHING;
}

spl_term spl_term_reasoning(spl_terms *terms, spl_term close)
{
    spl_trigger_pattern closing = {.before = close, .replayed = SPL_EMPTY, .target = SPL_EMPTY};
    if (close == SPL_NOTHING)
        return SPL_NOTHING;
    return spl_term_free_text(terms, &closing, 1, SPL_TEXT_NEEDS_TRIGGER | SPL_TEXT_IS_REASONING);
}
