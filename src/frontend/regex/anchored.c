#include "frontend/regex/anchored.h"

spl_anchored spl_anchored_then(spl_terms *terms, spl_anchored first, spl_anchored second)
{
    spl_anchored joined = {{SPL_NOTHING}};
    for (unsigned left = 0; left < SPL_ANCHORINGS; left++) {
        for (unsigned right = 0; right < SPL_ANCHORINGS; right++) {
            spl_term head = first.only[left];
            spl_term tail = second.only[right];
            if (head == SPL_NOTHING || tail == SPL_NOTHING)
                continue;

            /* Nothing comes before the start, or after the end. */
            if (right & SPL_AT_START)
                head = spl_empty_part(terms, head);
            if (left & SPL_AT_END)
                tail = spl_empty_part(terms, tail);
            spl_term *sum = &joined.only[left | right];
            *sum = spl_term_either(terms, *sum, spl_term_then(terms, head, tail));
        }
    }
    return joined;
}

spl_anchored spl_anchored_either(spl_terms *terms, spl_anchored one, spl_anchored other)
{
    for (unsigned i = 0; i < SPL_ANCHORINGS; i++)
        one.only[i] = spl_term_either(terms, one.only[i], other.only[i]);
    return one;
}

/* ends[0], a repeat of `middle`, and ends[1]. The ends count as `rounds` towards the bounds. */
static spl_term enclose_free_rounds(spl_terms *terms, const spl_term ends[2], uint32_t rounds,
                                    spl_term middle, uint32_t min, uint32_t max)
{
    if (ends[0] == SPL_NOTHING || ends[1] == SPL_NOTHING || max < rounds)
        return SPL_NOTHING;
    min = min > rounds ? min - rounds : 0;
    max = max == SPL_UNBOUNDED ? max : max - rounds;
    spl_term parts[] = {ends[0], spl_term_repeat(terms, middle, min, max), ends[1]};
    return spl_term_sequence(terms, parts, 3);
}

/* Of the rounds that match any text, only the first can pass a '^' and only the last a '$'. */
spl_anchored spl_anchored_repeat(spl_terms *terms, spl_anchored body, uint32_t min, uint32_t max)
{
    spl_term inner = body.only[SPL_ANYWHERE];
    spl_term first = body.only[SPL_AT_START];
    spl_term last = body.only[SPL_AT_END];
    spl_term sole = body.only[SPL_AT_BOTH];

    /* An anchored round that can be empty can also be repeated to make up any minimum. */
    uint32_t min_at_start = spl_term_is_nullable(terms, first) ? 0 : min;
    uint32_t min_at_end = spl_term_is_nullable(terms, last) ? 0 : min;
    uint32_t min_at_both = min_at_start < min_at_end ? min_at_start : min_at_end;

    /* One round that passes both anchors is the whole text, so any others must be empty. */
    if (max == 0)
        sole = SPL_NOTHING;
    else if (min_at_both > 1 && !spl_term_is_nullable(terms, inner))
        sole = spl_empty_part(terms, sole);
    spl_term several =
        enclose_free_rounds(terms, (spl_term[]){first, last}, 2, inner, min_at_both, max);

    spl_anchored repeated;
    repeated.only[SPL_ANYWHERE] = spl_term_repeat(terms, inner, min, max);
    repeated.only[SPL_AT_START] =
        enclose_free_rounds(terms, (spl_term[]){first, SPL_EMPTY}, 1, inner, min_at_start, max);
    repeated.only[SPL_AT_END] =
        enclose_free_rounds(terms, (spl_term[]){SPL_EMPTY, last}, 1, inner, min_at_end, max);
    repeated.only[SPL_AT_BOTH] = spl_term_either(terms, sole, several);
    return repeated;
}
