/*
 * A character is a detour if it leads back to the state, or only counts down a repeat that may stop
 * at any time. A shortest text takes no turn of such a repeat, so the count cannot change the plan.
 */
#include "ending/detours.h"

#include "ending/plan.h"
#include "terms/derive.h"

/* Each byte is looked up once or twice. */
enum { WORK_PER_STATE = 16 };

static bool only_counts_down(spl_terms *terms, spl_term state, spl_term next, unsigned symbol)
{
    bool may_be_read_after = false; /* by what follows the repeat, once that has run out */
    for (;;) {
        spl_node before = *spl_node_of(terms, state);
        spl_node after = *spl_node_of(terms, next);
        if (before.kind == SPL_TERM_REPEAT && after.kind == SPL_TERM_REPEAT)
            return before.repeat.body == after.repeat.body && before.repeat.min == 0 &&
                   after.repeat.min == 0 && !may_be_read_after;
        if (before.kind != SPL_TERM_THEN || after.kind != SPL_TERM_THEN ||
            before.then.tail != after.then.tail || !spl_terms_work(terms, 1))
            return false;
        may_be_read_after = spl_derive(terms, before.then.tail, symbol) != SPL_NOTHING ||
                            (may_be_read_after && spl_term_is_nullable(terms, before.then.tail));
        state = before.then.head;
        next = after.then.head;
    }
}

static bool is_detour(spl_terms *terms, spl_term state, unsigned symbol)
{
    spl_term next = spl_derive(terms, state, symbol);
    return next == state || only_counts_down(terms, state, next, symbol);
}

static bool is_detour_or_refused(spl_terms *terms, spl_term state, unsigned byte)
{
    return spl_derive(terms, state, byte) == SPL_NOTHING || is_detour(terms, state, byte);
}

/* Whether the state reads only whole characters, and any beyond ASCII is a detour. */
static bool detours_by_characters(spl_gauge *gauge, spl_term state)
{
    spl_terms *terms = gauge->terms;
    for (unsigned byte = 0x80; byte < 0xC0; byte++) {
        if (spl_derive(terms, state, byte) != SPL_NOTHING)
            return false;
    }
    return gauge->spells_any_text &&
           spl_distance(gauge, state) <= SPL_MOST_PLANNED_MOVES - SPL_MOST_BYTES_DUE &&
           is_detour(terms, state, SPL_SYMBOL_CHARACTER + SPL_COMMON) &&
           is_detour(terms, state, SPL_SYMBOL_CHARACTER + SPL_ODD);
}

static spl_detours find_detours(spl_gauge *gauge, spl_term state)
{
    spl_terms *terms = gauge->terms;
    spl_buckets ascii = SPL_ALL_BUCKETS & ~spl_bucket_bit(SPL_IRREGULAR);
    for (unsigned byte = SPL_ODD + 1; byte < 0x80; byte++) {
        if (!is_detour_or_refused(terms, state, byte))
            ascii &= ~spl_bucket_bit(byte);
    }
    spl_buckets beyond_ascii = spl_bucket_bit(SPL_COMMON) | spl_bucket_bit(SPL_ODD);
    unsigned byte = 0x80;
    while (byte <= UINT8_MAX && is_detour_or_refused(terms, state, byte))
        byte++;

    spl_detours found = {.is_known = true, .exact = ascii, .near = ascii};
    if (byte <= UINT8_MAX) {
        found.exact &= ~beyond_ascii;
        found.near = detours_by_characters(gauge, state) ? ascii : found.exact;
    }
    return found;
}

spl_detours spl_detours_of(spl_gauge *gauge, spl_term state)
{
    spl_note *note = spl_note_of(gauge, state);
    if (!note->detours.is_known) {
        spl_detours found = find_detours(gauge, state);
        if (spl_terms_work(gauge->terms, WORK_PER_STATE))
            note->detours = found;
    }
    return note->detours;
}
