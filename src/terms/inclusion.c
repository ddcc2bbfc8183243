/*
 * Two ways to one place in a grammar need not give one term: reading leaves `(a b) c` or `a (b c)`,
 * by the number of bytes read. So the two terms are derived side by side, by every symbol, until
 * they meet. Regrouping each pair first makes that a matter of a move or two. The question is
 * undecidable in general, so the search gives up after some pairs.
 */
#include "terms/inclusion.h"

#include "terms/derive.h"

/* Also bounds the recursion. */
enum { MAX_PAIRS = 256 };

/* The same sequence, with a head that is no sequence. */
static spl_term regrouped(spl_terms *terms, spl_term term)
{
    while (spl_term_is(terms, term, SPL_TERM_THEN) && spl_terms_work(terms, 1)) {
        spl_node outer = *spl_node_of(terms, term);
        spl_node head = *spl_node_of(terms, outer.then.head);
        if (head.kind != SPL_TERM_THEN)
            break;
        term = spl_term_then(terms, head.then.head,
                             spl_term_then(terms, head.then.tail, outer.then.tail));
    }
    return term;
}

static bool includes(spl_terms *terms, spl_term wide, spl_term narrow, size_t *pairs)
{
    wide = regrouped(terms, wide);
    narrow = regrouped(terms, narrow);
    if (wide == narrow)
        return true;
    if (wide == SPL_NOTHING || ++*pairs > MAX_PAIRS ||
        (spl_term_is_nullable(terms, narrow) && !spl_term_is_nullable(terms, wide)))
        return false;

    /* Neighbouring symbols mostly lead to the same pair. Whole characters are read as bytes. */
    spl_term last_wide = SPL_NOTHING;
    spl_term last_narrow = SPL_NOTHING;
    size_t symbols = SPL_SYMBOL_TOKEN + SPL_BUFFER_COUNT(&terms->token_intervals, spl_range);
    for (unsigned symbol = 0; symbol < symbols; symbol++) {
        bool is_character = symbol >= SPL_SYMBOL_CHARACTER && symbol < SPL_SYMBOL_SPECIAL;
        spl_term next_narrow = is_character ? SPL_NOTHING : spl_derive(terms, narrow, symbol);
        if (next_narrow == SPL_NOTHING)
            continue;
        spl_term next_wide = spl_derive(terms, wide, symbol);
        if ((next_wide != last_wide || next_narrow != last_narrow) &&
            !includes(terms, next_wide, next_narrow, pairs))
            return false;
        last_wide = next_wide;
        last_narrow = next_narrow;
    }
    return true;
}

bool spl_surely_includes(spl_terms *terms, spl_term wide, spl_term narrow)
{
    size_t pairs = 0;
    return includes(terms, wide, narrow, &pairs) && spl_terms_ok(terms);
}
