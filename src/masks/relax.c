/*
 * A counter makes every state new: x{0,1000} becomes x{0,999}, and so on. But far from their
 * bounds, all those states have one mask.
 *
 * Algorithm
 *
 * A token has at most `longest` bytes, so it takes at most that many turns of a repeat. It cannot
 * tell a maximum above `longest` from none, nor a minimum above `longest` + 1 from that number.
 * With tokens of up to 128 bytes, x{0,1000} is relaxed to x*, and x{500,1000} to x{129,}.
 *
 * A bound on length is dropped if it has no minimum, and leaves room for the longest token and then
 * for completing its body. terms/properties.c flags both cases with SPL_HAS_FAR_BOUND. Any other
 * term with that flag is made again from its relaxed children.
 *
 * The relaxed term only serves to find a mask. The matcher goes on from the real state.
 *
 * Optimisations
 *
 * - Results are memoised, so a state pays only for the subterms that are new in it.
 * - The grammar's own sequences and choices are left as they are. No counter in them has started,
 *   so they are the same in every state, and a copy would share nothing more.
 */
#include "masks/relax.h"

#include "terms/evaluate.h"
#include "terms/rebuild.h"

/* Each result takes a slot in a map. That memory counts as this much work. */
enum { WORK_PER_RELAXATION = 2 };

static bool stays_as_it_is(const spl_terms *terms, spl_term term)
{
    bool is_counter =
        spl_term_is(terms, term, SPL_TERM_REPEAT) || spl_term_is(terms, term, SPL_TERM_WITHIN);
    return !spl_term_has(terms, term, SPL_HAS_FAR_BOUND) ||
           (term < terms->permanent && !is_counter);
}

/*
 * SPL_UNKNOWN if it is not worked out yet. Results lie in a map and not in the memos, because
 * making a memo for a bag far down the tail would unfold it for nothing.
 */
static spl_term relaxed_form(const spl_terms *terms, spl_term term)
{
    if (stays_as_it_is(terms, term))
        return term;
    const spl_term *relaxed = spl_tuple_map_get(&terms->relaxations, &term, 1);
    return relaxed ? *relaxed : SPL_UNKNOWN;
}

static bool visit_to_relax(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    if (relaxed_form(terms, term) != SPL_UNKNOWN)
        return true;

    spl_node node = *spl_node_of(terms, term);
    spl_term relaxed;
    if (node.kind == SPL_TERM_REPEAT) {
        uint32_t min = (uint32_t)spl_min(node.repeat.min, terms->vocab->longest + 1);
        relaxed = spl_term_repeat(terms, node.repeat.body, min, SPL_UNBOUNDED);
    } else if (node.kind == SPL_TERM_WITHIN) {
        relaxed = node.within.body;
    } else {
        size_t base = spl_scratch_top(terms);
        bool is_ready = true;
        spl_term subterm;
        for (size_t i = 0; (subterm = spl_child_at(terms, term, i)) != SPL_UNKNOWN; i++) {
            spl_term form = relaxed_form(terms, subterm);
            if (form == SPL_UNKNOWN && spl_need(job, subterm))
                form = relaxed_form(terms, subterm);
            is_ready &= form != SPL_UNKNOWN;
            spl_push(terms, form);
        }
        if (!is_ready) {
            spl_scratch_cut(terms, base);
            return false;
        }
        relaxed = spl_rebuild(terms, term, base);
    }
    spl_term *kept = spl_terms_copy(terms, &relaxed, sizeof relaxed);
    return spl_terms_work(terms, WORK_PER_RELAXATION) &&
           spl_terms_put(terms, &terms->relaxations, &term, 1, kept);
}

spl_term spl_relax(spl_terms *terms, spl_term term)
{
    if (stays_as_it_is(terms, term))
        return term;
    return spl_evaluate(terms, term, visit_to_relax, NULL) ? relaxed_form(terms, term)
                                                           : SPL_NOTHING;
}
