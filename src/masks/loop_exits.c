/*
 * Finding the exits of a loop, so that the walk can skip the tokens that leave it in another way.
 *
 * The result is a set of characters, given coarsely as buckets (vocab/charset.h). It may be too
 * large, which only costs a longer walk, but never too small.
 *
 * It is worked out from the term's structure, with no derivatives. A term that cannot start with a
 * character of the run exits by its first characters. A choice has the exits of all its options, a
 * repeat those of its body, and an intersection those of its first operand. A sequence has those of
 * its head, and also those of its tail if the head may end within the run. Of any other term, all
 * exits are assumed, unless loop.c has followed its derivatives and seen them.
 *
 * For the run [a-z], `[a-z]* "=" [0-9]` has the exit `=`. The repeat lets the run through to the
 * `=`, which stops it, so the digits are never reached.
 *
 * A memo keeps the result for the latest run only.
 */
#include "masks/loop_exits.h"

#include "masks/loop.h"
#include "terms/derive.h"
#include "terms/evaluate.h"

static bool knows_exits(const spl_memo *memo, spl_charset run)
{
    return spl_charset_equal(memo->exits_from, run);
}

/* Adds the exits of a subterm, if they are ready. */
static bool add_exits(spl_job *job, spl_term subterm, uint32_t *exits)
{
    const spl_memo *memo = spl_memo_of(job->terms, subterm);
    if (!memo ||
        (!knows_exits(memo, *(const spl_charset *)job->argument) && !spl_need(job, subterm)))
        return false;
    *exits |= memo->exits;
    return true;
}

static bool exits_of_subterms(spl_job *job, spl_term term, uint32_t *exits)
{
    spl_terms *terms = job->terms;
    spl_node node = *spl_node_of(terms, term);
    bool is_ready = true;
    spl_term subterm;
    switch (spl_node_kind(&node)) {
    case SPL_TERM_THEN:
        is_ready = add_exits(job, node.then.head, exits);
        if (!is_ready || !(*exits & SPL_LETS_RUN_THROUGH))
            return is_ready;
        *exits &= SPL_ALL_BUCKETS;
        return add_exits(job, node.then.tail, exits);
    case SPL_TERM_CHOICE:
        for (size_t i = 0; (subterm = spl_child_at(terms, term, i)) != SPL_UNKNOWN; i++)
            is_ready &= add_exits(job, subterm, exits);
        return is_ready;
    case SPL_TERM_REPEAT:
    case SPL_TERM_BOTH:
    case SPL_TERM_EXCEPT:
    case SPL_TERM_WITHIN:
        return add_exits(job, spl_child_at(terms, term, 0), exits);
    case SPL_TERM_CONSTANT:
    case SPL_TERM_CHARS:
    case SPL_TERM_TOKENS:
    case SPL_TERM_RULE:
    case SPL_TERM_CALL:
    case SPL_TERM_MULTIPLES:
    case SPL_TERM_JUMP:
    case SPL_TERM_BAG:
    case SPL_TERM_BAG_PICK:
    case SPL_TERM_BAG_ITEMS:
    case SPL_TERM_FREE_TEXT:
    case SPL_TERM_RECORD:
    case SPL_TERM_THEN_RESUME:
    case SPL_TERM_LEADING_SPACE:
        break;
    }
    *exits = SPL_ALL_BUCKETS | SPL_LETS_RUN_THROUGH;
    return true;
}

static bool visit_for_exits(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    spl_charset run = *(const spl_charset *)job->argument;
    spl_memo *memo = spl_node_of(terms, term)->memo;
    if (knows_exits(memo, run))
        return true;

    const spl_loop *loop = memo->loop;
    spl_charset first = memo->partition->first;
    uint32_t exits = 0;
    if (!spl_charsets_meet(first, run)) {
        exits = spl_charset_buckets(first);
    } else if (spl_term_is(terms, term, SPL_TERM_CHARS)) {
        exits = spl_charset_buckets(spl_charset_without(first, run)) | SPL_LETS_RUN_THROUGH;
    } else if (loop && loop->was_followed && spl_charset_covers(loop->characters, run)) {
        exits = spl_charset_buckets(spl_charset_without(loop->seen, run)) | SPL_LETS_RUN_THROUGH;
    } else if (!exits_of_subterms(job, term, &exits)) {
        return false;
    }
    memo->exits = exits | (spl_term_is_nullable(terms, term) ? SPL_LETS_RUN_THROUGH : 0);
    memo->exits_from = run;
    return true;
}

spl_buckets spl_loop_exits(spl_terms *terms, spl_term term, spl_charset run)
{
    spl_evaluate(terms, term, visit_for_exits, &run);
    return spl_node_of(terms, term)->memo->exits;
}
