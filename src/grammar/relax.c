/* Counters make every state new, but far from their bounds all those states have one mask. */
#include "grammar/algebra.h"
#include "grammar/derive.h"
#include "grammar/evaluate.h"

static bool is_relaxed(const spl_terms *terms, spl_term term)
{
    const spl_memo *memo = spl_node_of(terms, term)->memo;
    return memo && memo->relaxed != SPL_UNKNOWN;
}

static bool relax_step(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    spl_memo *memo = spl_memo_of(terms, term);
    if (!memo || memo->relaxed != SPL_UNKNOWN)
        return memo != NULL;

    spl_node node = *spl_node_of(terms, term);
    spl_term relaxed = node.arg[0]; /* which is right for a bound on length */
    if (node.kind == SPL_TERM_REPEAT) {
        uint32_t min = (uint32_t)spl_min(node.arg[1], terms->vocab->longest + 1);
        relaxed = spl_term_repeat(terms, node.arg[0], min, SPL_UNBOUNDED);
    } else if (node.kind != SPL_TERM_WITHIN) {
        size_t base = spl_scratch_top(terms);
        bool is_ready = true;
        spl_term part;
        for (size_t i = 0; (part = spl_child_at(terms, term, i)) != SPL_UNKNOWN; i++) {
            bool is_far = spl_term_has(terms, part, SPL_HAS_FAR_BOUND);
            is_ready &= !is_far || is_relaxed(terms, part) || spl_need(job, part);
            spl_push(terms, is_far && is_ready ? spl_node_of(terms, part)->memo->relaxed : part);
        }
        if (!is_ready) {
            spl_scratch_cut(terms, base);
            return false;
        }
        relaxed = spl_rebuild(terms, term, base);
    }
    if (spl_terms_ok(terms))
        memo->relaxed = relaxed;
    return spl_terms_ok(terms);
}

spl_term spl_relax(spl_terms *terms, spl_term term)
{
    if (!spl_term_has(terms, term, SPL_HAS_FAR_BOUND))
        return term;
    return spl_evaluate(terms, term, relax_step, NULL) ? spl_node_of(terms, term)->memo->relaxed
                                                       : SPL_NOTHING;
}
