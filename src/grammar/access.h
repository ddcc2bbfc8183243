/*
 * How a call reaches a grammar that other threads use too. There are two ways:
 *
 * - *In its turn*, it has the terms to itself, and works out whatever it needs.
 * - *As a reader*, it waits for nobody, and sees only what earlier turns have published. If it
 *   needs anything else, it *misses*. Like a failure of the terms, a miss gives SPL_NOTHING and is
 *   sticky, and the caller then does the whole job again in its turn.
 *
 * Code that asks through the functions here is written once, and serves both. access.c says why
 * reading is safe.
 */
#ifndef SPL_GRAMMAR_ACCESS_H
#define SPL_GRAMMAR_ACCESS_H

#include "grammar/grammar.h"
#include "terms/derive.h"

typedef struct spl_access {
    sampler_grammar *grammar;
    const spl_node *nodes; /* for a reader, which may look only at their memos; else NULL */
    bool has_missed;
} spl_access;

/* The access of a call that has the turn. */
#define SPL_IN_TURN(owner) (&(spl_access){.grammar = (owner)})

/* Until spl_end_reading, no collection runs, and so the caller may also change its trail. */
spl_access spl_begin_reading_grammar(sampler_grammar *grammar, spl_trail *trail);

static inline bool spl_has_turn(const spl_access *access)
{
    return !access->nodes;
}

static inline bool spl_access_ok(const spl_access *access)
{
    return spl_has_turn(access) ? spl_terms_ok(&access->grammar->terms) : !access->has_missed;
}

static inline spl_term spl_miss(spl_access *access)
{
    access->has_missed = true;
    return SPL_NOTHING;
}

/* Between the tokens of a call. See spl_grammar_refresh. */
static inline void spl_access_refresh(spl_access *access)
{
    if (spl_has_turn(access))
        spl_grammar_refresh(access->grammar);
}

/* NULL on failure or a miss. A reader may use only its `partition`. */
static inline const spl_memo *spl_access_memo(spl_access *access, spl_term term)
{
    if (spl_has_turn(access))
        return spl_memo_of(&access->grammar->terms, term);
    const spl_memo *memo = spl_acquire_pointer(&access->nodes[term].memo);
    access->has_missed |= !memo;
    return memo;
}

static inline spl_term spl_access_derive(spl_access *access, spl_term term, unsigned symbol)
{
    if (spl_has_turn(access))
        return spl_derive(&access->grammar->terms, term, symbol);
    const spl_memo *memo = spl_access_memo(access, term);
    spl_term next =
        memo ? spl_acquire_word(&memo->next[memo->partition->class_of[symbol]]) : SPL_UNKNOWN;
    return next != SPL_UNKNOWN ? next : spl_miss(access);
}

/* What a matcher must know of a state, beside its derivatives and its mask. */
typedef struct spl_traits {
    bool can_end;
    bool is_reasoning;
    bool awaits_late_start;
    bool fires_trigger; /* if a token ends here: see spl_free_text_at_token_end */
} spl_traits;

/* Asked in a turn, these two also publish the answer. The mask is NULL on failure or a miss. */
spl_traits spl_access_traits(spl_access *access, spl_term state);
const spl_stored_mask *spl_access_mask(spl_access *access, spl_term state);

/*
 * A budget of tokens that is known to remove none in this state, or UINT64_MAX. It depends on a
 * matcher's own end tokens, as spl_range. Those that are published must last as long as the memos.
 */
uint64_t spl_known_ample_budget(const spl_access *access, spl_term state,
                                const spl_buffer *end_tokens);
void spl_publish_ample_budget(sampler_grammar *grammar, spl_term state,
                              const spl_buffer *end_tokens, uint64_t budget);

#endif
