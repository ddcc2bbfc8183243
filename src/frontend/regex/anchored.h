/*
 * Terms know nothing of '^' and '$'. So a part of a regex has four terms, one for each set of
 * anchors that a match can pass through. For ^a|b|c$ they are b anywhere, a at the start, c at the
 * end, and nothing at both.
 *
 * Joining two parts joins each pair of their terms and unites the anchors. What comes before a '^'
 * or after a '$' must be empty, so a?^b is b at the start, and a^b is nothing. That makes anchors
 * exact wherever they stand. Only regex.c and trigger.c turn the four back into plain terms.
 */
#ifndef SPL_FRONTEND_REGEX_ANCHORED_H
#define SPL_FRONTEND_REGEX_ANCHORED_H

#include "terms/build.h"

/* Where a match must lie in the whole text. These are bits. */
enum { SPL_ANYWHERE, SPL_AT_START, SPL_AT_END, SPL_AT_BOTH, SPL_ANCHORINGS };

/* All zeros matches nothing. */
typedef struct spl_anchored {
    spl_term only[SPL_ANCHORINGS];
} spl_anchored;

static inline spl_anchored spl_anchored_term(spl_term term, unsigned anchoring)
{
    spl_anchored texts = {{SPL_NOTHING}};
    texts.only[anchoring] = term;
    return texts;
}

spl_anchored spl_anchored_then(spl_terms *terms, spl_anchored first, spl_anchored second);
spl_anchored spl_anchored_either(spl_terms *terms, spl_anchored one, spl_anchored other);
spl_anchored spl_anchored_repeat(spl_terms *terms, spl_anchored body, uint32_t min, uint32_t max);

/* The empty text if `term` matches it, and otherwise nothing. */
static inline spl_term spl_empty_part(const spl_terms *terms, spl_term term)
{
    return spl_term_is_nullable(terms, term) ? SPL_EMPTY : SPL_NOTHING;
}

#endif
