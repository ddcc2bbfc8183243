/*
 * A checked byte is the intersection of a character with itself. No constructor makes that, and
 * none takes it apart. So it keeps its identity in every state, and needs no kind of its own.
 */
#include "terms/checks.h"

#include "terms/derive.h"
#include "terms/evaluate.h"
#include "terms/intersect.h"

static const char checked_bytes[SPL_NO_CHECK + 1] = "[{,:]";

spl_term spl_term_checked(spl_terms *terms, char punctuation)
{
    spl_term plain = spl_term_char(terms, (uint32_t)punctuation);
    terms->has_checks = true;
    return spl_if_nonempty(terms, spl_intern(terms, SPL_TERM_BOTH, plain, plain, 0));
}

static const spl_range json_white_space[] = {{'\t', '\n'}, {'\r', '\r'}, {' ', ' '}};

static bool may_start_with_space(spl_terms *terms, spl_term separator)
{
    for (const char *space = "\t\n\r "; *space; space++) {
        if (spl_derive(terms, separator, (uint8_t)*space) != SPL_NOTHING)
            return true;
    }
    return false;
}

spl_term spl_term_checked_separator(spl_terms *terms, spl_term separator, char punctuation)
{
    spl_term checked = spl_term_checked(terms, punctuation);
    if (!may_start_with_space(terms, separator))
        return spl_term_then(terms, checked, spl_derive(terms, separator, (uint8_t)punctuation));
    spl_term blank = spl_term_chars(terms, json_white_space, SPL_COUNT_OF(json_white_space));
    spl_term blanks = spl_term_repeat(terms, blank, 0, SPL_UNBOUNDED);
    return spl_term_both(terms, separator,
                         spl_term_sequence(terms, (spl_term[]){blanks, checked, blanks}, 3));
}

void spl_note_separator(spl_terms *terms, spl_term separator)
{
    terms->has_spaced_separators |= may_start_with_space(terms, separator);
}

void spl_demand_entries(spl_terms *terms, uint32_t count)
{
    if (count > 1)
        terms->entries_due += count - 1;
}

static spl_checks *known_checks(const spl_terms *terms, spl_term term)
{
    return spl_node_of(terms, term)->memo->checks;
}

/* For a term with the checks of its front known. */
static spl_term derive_unchecked(spl_terms *terms, spl_term term, spl_check check)
{
    unsigned byte = (uint8_t)checked_bytes[check];
    size_t base = spl_scratch_top(terms);
    spl_term part;
    for (size_t i = 0; (part = spl_front_at(terms, term, i)) != SPL_UNKNOWN && spl_terms_ok(terms);
         i++) {
        spl_term rest = known_checks(terms, part)->unchecked[check];
        spl_push(terms, rest != SPL_UNKNOWN ? rest : spl_derive(terms, part, byte));
    }
    if (spl_terms_ok(terms))
        return spl_join_derivatives(terms, term, byte, base);
    spl_scratch_cut(terms, base);
    return SPL_NOTHING;
}

/* Gives a bit for each check at the term's front, or -1 if a part is not ready. */
static int checks_at_front(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    bool is_ready = true;
    int found = 0;
    spl_term part;
    for (size_t i = 0; (part = spl_front_at(terms, term, i)) != SPL_UNKNOWN && spl_terms_ok(terms);
         i++) {
        if (!known_checks(terms, part) && !spl_need(job, part)) {
            is_ready = false;
            continue;
        }
        for (int check = 0; check < SPL_NO_CHECK; check++)
            found |= (known_checks(terms, part)->unchecked[check] != SPL_UNKNOWN) << check;
    }
    return is_ready && spl_terms_ok(terms) ? found : -1;
}

static bool visit_for_checks(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    if (known_checks(terms, term))
        return true;
    spl_node node = *spl_node_of(terms, term);
    int found = checks_at_front(job, term);
    if (found < 0)
        return false;

    spl_checks checks = {0};
    for (spl_check check = 0; check < SPL_NO_CHECK; check++)
        checks.unchecked[check] =
            found >> check & 1 ? derive_unchecked(terms, term, check) : SPL_UNKNOWN;
    if (node.kind == SPL_TERM_BOTH && node.both.one == node.both.other) {
        uint32_t byte = spl_ranges_of(terms, spl_node_of(terms, node.both.one))->first;
        checks.unchecked[spl_check_of(byte)] = SPL_NOTHING;
    }
    spl_checks *kept = spl_terms_ok(terms) ? spl_terms_copy(terms, &checks, sizeof checks) : NULL;
    if (kept)
        spl_publish_pointer(&spl_node_of(terms, term)->memo->checks, kept);
    return kept != NULL;
}

spl_checks *spl_checks_of(spl_terms *terms, spl_term term)
{
    const spl_memo *memo = spl_memo_of(terms, term);
    if (memo && !memo->checks)
        spl_evaluate(terms, term, visit_for_checks, NULL);
    return memo ? memo->checks : NULL;
}
