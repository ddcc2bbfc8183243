/*
 * Free text that waits for a trigger, after which the grammar starts.
 *
 * A trigger's pattern has two parts: `before`, which is only looked for, and `replayed`, which the
 * grammar reads too. By the time a trigger is complete, the bytes that the grammar should have read
 * are gone. So the grammar is run side by side with each possible match from the place where its
 * replayed part begins, and nothing is ever read twice.
 *
 * A state of free text is a list of terms, all of which read each byte. First comes, for each
 * pattern, what is left of `before`; unless the pattern is anchored, it starts afresh at every
 * byte. Then come the *attempts*, oldest first: what is left of a replayed part, and the grammar's
 * state had it begun there. When the rest of an attempt is nullable, the whole state becomes that
 * attempt's state of the grammar. Of two attempts with the same rest only the older can win, so the
 * younger is dropped, and their number is bounded.
 */
#include "terms/triggers.h"

#include "terms/normal_form.h"

enum { ATTEMPT_REST, ATTEMPT_GRAMMAR, ATTEMPT_WIDTH };

static size_t pattern_count(const spl_terms *terms)
{
    return SPL_BUFFER_COUNT(&terms->late_start.patterns, spl_trigger_pattern);
}

static spl_trigger_pattern pattern_at(const spl_terms *terms, size_t index)
{
    return ((const spl_trigger_pattern *)terms->late_start.patterns.data)[index];
}

spl_term spl_then_resume(spl_terms *terms, spl_term state)
{
    if (terms->late_start.resumed == SPL_NOTHING || state == SPL_NOTHING)
        return state;
    if (spl_term_is_nullable(terms, state))
        return terms->late_start.resumed;
    return spl_intern(terms, SPL_TERM_THEN_RESUME, state, 0, 0);
}

static bool has_attempt(const spl_terms *terms, size_t first, size_t end, spl_term rest)
{
    for (size_t at = first; at < end; at += ATTEMPT_WIDTH) {
        if (spl_scratch_at(terms, at)[ATTEMPT_REST] == rest)
            return true;
    }
    return false;
}

/* Starts the attempts that are due, and gives the grammar's state if one has matched. */
static spl_term settle_attempts(spl_terms *terms, bool may_end, size_t base)
{
    for (size_t i = 0; i < pattern_count(terms) && spl_terms_ok(terms); i++) {
        spl_term attempt[ATTEMPT_WIDTH] = {pattern_at(terms, i).replayed,
                                           terms->late_start.grammar};
        if (spl_term_is_nullable(terms, *spl_scratch_at(terms, base + i)))
            spl_terms_append(terms, &terms->scratch, attempt, sizeof attempt);
    }

    size_t first = base + pattern_count(terms);
    size_t kept = first;
    for (size_t at = first;
         at < spl_scratch_top(terms) && spl_terms_work(terms, (kept - first) / 16);
         at += ATTEMPT_WIDTH) {
        spl_term rest = spl_scratch_at(terms, at)[ATTEMPT_REST];
        spl_term grammar = spl_scratch_at(terms, at)[ATTEMPT_GRAMMAR];
        if (spl_term_is_nullable(terms, rest)) {
            spl_scratch_cut(terms, base);
            return spl_then_resume(terms, grammar);
        }
        if (rest != SPL_NOTHING && !has_attempt(terms, first, kept, rest)) {
            spl_scratch_at(terms, kept)[ATTEMPT_REST] = rest;
            spl_scratch_at(terms, kept)[ATTEMPT_GRAMMAR] = grammar;
            kept += ATTEMPT_WIDTH;
        }
    }
    spl_scratch_cut(terms, spl_min(kept, spl_scratch_top(terms)));
    return spl_intern_list(terms, SPL_TERM_FREE_TEXT, may_end, base);
}

spl_term spl_free_text_start(spl_terms *terms, bool may_end, bool is_at_start)
{
    size_t base = spl_scratch_top(terms);
    for (size_t i = 0; i < pattern_count(terms); i++) {
        spl_trigger_pattern pattern = pattern_at(terms, i);
        spl_push(terms, is_at_start || !pattern.anchored ? pattern.before : SPL_NOTHING);
    }
    return settle_attempts(terms, may_end, base);
}

spl_term spl_free_text_next(spl_terms *terms, const spl_node *node, size_t base)
{
    for (size_t i = 0; i < pattern_count(terms); i++) {
        spl_trigger_pattern pattern = pattern_at(terms, i);
        if (pattern.anchored)
            continue;
        spl_term restarted = spl_unite_two(terms, *spl_scratch_at(terms, base + i), pattern.before);
        *spl_scratch_at(terms, base + i) = restarted;
    }
    return settle_attempts(terms, node->free_text.may_end, base);
}
