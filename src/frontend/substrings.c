#include "frontend/substrings.h"

/* The runs from one chunk on are that chunk, and perhaps a run from the next: a (b (c)?)? */
spl_term spl_runs_of_chunks(spl_terms *terms, spl_term *chunks, size_t count)
{
    spl_term more = SPL_EMPTY;
    for (size_t i = count; i-- > 0;) {
        chunks[i] = spl_term_then(terms, chunks[i], more);
        more = spl_term_repeat(terms, chunks[i], 0, 1);
    }
    return spl_term_repeat(terms, spl_term_choice(terms, chunks, count), 0, 1);
}
