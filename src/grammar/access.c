/*
 * What turns publish for readers.
 *
 * A reader follows the memos, as a turn does: from a node to its memo, and from there by the class
 * of a symbol to the next term. That is safe beside a turn for three reasons:
 *
 * - Memos, partitions and stored masks never move, and each is complete before the pointer to it is
 *   published. A derivative is published after its node.
 * - The array of nodes does move. The old one is freed, and the new one added to, only once all who
 *   might hold the old one have ended (terms/store.c).
 * - A collection shuts readers out.
 *
 * Searches write to the rest of a node, so a reader must not look there. What it needs from there
 * is copied into a *known state*, which hangs on the memo of each state that a matcher has met.
 */
#include "grammar/access.h"

#include "terms/free_text.h"

typedef struct ample_budget {
    const struct ample_budget *older;
    const spl_buffer *end_tokens;
    uint64_t tokens;
} ample_budget;

/* Both pointers start as NULL, and are published later. */
typedef struct spl_known_state {
    spl_traits traits;
    const spl_stored_mask *mask;
    const ample_budget *ample;
} spl_known_state;

spl_access spl_begin_reading_grammar(sampler_grammar *grammar, spl_trail *trail)
{
    spl_begin_reading(&grammar->terms.readers, &trail->reader);
    return (spl_access){grammar, spl_acquire_pointer(&grammar->terms.nodes.data), false};
}

/* NULL if the state is not known. */
static spl_known_state *find_known(const spl_access *access, spl_term state)
{
    const spl_node *nodes =
        spl_has_turn(access) ? access->grammar->terms.nodes.data : access->nodes;
    const spl_memo *memo = spl_acquire_pointer(&nodes[state].memo);
    return memo ? spl_acquire_pointer(&memo->known) : NULL;
}

static spl_traits traits_from_node(const sampler_grammar *grammar, spl_term state)
{
    return (spl_traits){.can_end = spl_term_is_nullable(&grammar->terms, state),
                        .is_reasoning = spl_term_has(&grammar->terms, state, SPL_IS_REASONING),
                        .awaits_late_start = spl_awaits_late_start(grammar, state)};
}

/* The caller can do without, so running out of work gives NULL, but is no failure. */
static spl_known_state *make_known(sampler_grammar *grammar, spl_term state)
{
    spl_terms *terms = &grammar->terms;
    size_t held_back = spl_terms_begin_optional(terms);
    spl_memo *memo = spl_memo_of(terms, state);
    spl_traits traits = traits_from_node(grammar, state);
    traits.fires_trigger = spl_free_text_at_token_end(terms, state) != state;
    spl_known_state *known = memo ? spl_terms_remember(terms, sizeof *known) : NULL;
    spl_terms_end_optional(terms, held_back);
    if (known) {
        *known = (spl_known_state){.traits = traits};
        spl_publish_pointer(&memo->known, known);
    }
    return known;
}

static spl_known_state *know_state(spl_access *access, spl_term state)
{
    spl_known_state *known = find_known(access, state);
    if (known)
        return known;
    if (spl_has_turn(access))
        return make_known(access->grammar, state);
    spl_miss(access);
    return NULL;
}

spl_traits spl_access_traits(spl_access *access, spl_term state)
{
    if (state == SPL_NOTHING)
        return (spl_traits){0};
    const spl_known_state *known = know_state(access, state);
    if (known)
        return known->traits;
    return spl_has_turn(access) ? traits_from_node(access->grammar, state) : (spl_traits){0};
}

const spl_stored_mask *spl_access_mask(spl_access *access, spl_term state)
{
    if (!spl_has_turn(access)) {
        const spl_known_state *known = find_known(access, state);
        const spl_stored_mask *mask = known ? spl_acquire_pointer(&known->mask) : NULL;
        access->has_missed |= !mask;
        return mask;
    }
    const spl_stored_mask *mask = spl_mask_of(&access->grammar->masker, state);
    spl_known_state *known = mask ? know_state(access, state) : NULL;
    if (known && !known->mask)
        spl_publish_pointer(&known->mask, mask);
    return mask;
}

uint64_t spl_known_ample_budget(const spl_access *access, spl_term state,
                                const spl_buffer *end_tokens)
{
    const spl_known_state *known = find_known(access, state);
    const ample_budget *ample = known ? spl_acquire_pointer(&known->ample) : NULL;
    for (; ample; ample = ample->older) {
        if (spl_ranges_are_equal(ample->end_tokens, end_tokens))
            return ample->tokens;
    }
    return UINT64_MAX;
}

void spl_publish_ample_budget(sampler_grammar *grammar, spl_term state,
                              const spl_buffer *end_tokens, uint64_t budget)
{
    spl_terms *terms = &grammar->terms;
    spl_access access = {.grammar = grammar};
    if (!spl_terms_ok(terms) || budget >= spl_known_ample_budget(&access, state, end_tokens))
        return;
    spl_known_state *known = know_state(&access, state);
    size_t held_back = spl_terms_begin_optional(terms);
    ample_budget *ample = known ? spl_terms_remember(terms, sizeof *ample) : NULL;
    spl_terms_end_optional(terms, held_back);
    if (ample) {
        *ample = (ample_budget){known->ample, end_tokens, budget};
        spl_publish_pointer(&known->ample, ample);
    }
}
