/*
 * masks/ never learns the state that a token leads to, which is what makes it fast. The sieve needs
 * just that, so it walks the trie plainly. The tokens lead to few distinct states, and most of
 * those are settled by their distance, without a plan.
 *
 * Where only detours (detours.h) lie below a node, one verdict serves for them all. So inside a
 * string, only the ways to a quote or an escape are walked.
 *
 * The walk also finds a budget that is ample for the state, which is far below the ceiling's. So a
 * state that recurs, as within a string, is walked again only once the budget is down to that.
 */
#include "ending/sieve.h"

#include "ending/detours.h"
#include "ending/plan.h"
#include "terms/derive.h"
#include "terms/free_text.h"

/* So many edges of the trie count as a step of work. */
enum { EDGES_PER_WORK = 8 };

/* After so many edges or tokens, other threads may have turns. */
enum { EDGES_BETWEEN_PAUSES = 4096 };

/* Below a node with fewer tokens than this, walking is quicker than finding a state's detours. */
enum { TOKENS_WORTH_DETOURS = 64 };

typedef struct token_sieve {
    spl_gauge *gauge;
    spl_token_mask mask;
    spl_length room;        /* for the plan after a token */
    spl_length most_needed; /* after any token so far */
    bool has_removed;
    size_t edges_since_pause;

    spl_term last_state; /* neighbours in the trie mostly lead to the same */
    bool last_fits;
} token_sieve;

static void sieve_out(token_sieve *sieve, sampler_token token)
{
    if (!spl_token_mask_has(sieve->mask, token) || spl_gauge_ends_at(sieve->gauge, token))
        return;
    spl_token_mask_remove(sieve->mask, token);
    sieve->has_removed = true;
}

static void pause_now_and_then(token_sieve *sieve, size_t edges)
{
    sieve->edges_since_pause += edges;
    if (sieve->edges_since_pause >= EDGES_BETWEEN_PAUSES) {
        sieve->edges_since_pause = 0;
        spl_terms_yield(sieve->gauge->terms);
    }
}

/* After a failure it knows nothing, and removes nothing. */
static bool leaves_room(token_sieve *sieve, spl_term next)
{
    if (next != sieve->last_state) {
        spl_terms *terms = sieve->gauge->terms;
        spl_term state = spl_free_text_at_token_end(terms, next);
        spl_length needed = spl_tokens_needed(sieve->gauge, state, sieve->room);
        sieve->most_needed = spl_longer(sieve->most_needed, needed);
        sieve->last_state = next;
        sieve->last_fits = needed <= sieve->room || !spl_terms_ok(terms);
    }
    return sieve->last_fits;
}

static void sieve_token(token_sieve *sieve, spl_term state, sampler_token token)
{
    spl_gauge *gauge = sieve->gauge;
    if (spl_gauge_ends_at(gauge, token))
        return;
    spl_term next = spl_state_after_token(SPL_IN_TURN(gauge->grammar), state, token);
    if (next != SPL_NOTHING && !leaves_room(sieve, next))
        sieve_out(sieve, token);
    pause_now_and_then(sieve, 1);
}

/* Returns whether it could judge all the tokens below the node at once. */
static bool sieve_detours(token_sieve *sieve, const spl_trie_node *node, spl_term state)
{
    spl_gauge *gauge = sieve->gauge;
    const spl_subtree *below = spl_vocab_subtree(gauge->terms->vocab, node);
    spl_detours detours = below->end - below->first < TOKENS_WORTH_DETOURS
                              ? spl_note_of(gauge, state)->detours
                              : spl_detours_of(gauge, state);
    if (below->buckets & ~detours.near)
        return false;

    if (below->buckets & ~detours.exact) {
        spl_length room = sieve->room - spl_shorter(sieve->room, SPL_MOST_BYTES_DUE);
        spl_length needed = spl_tokens_needed(gauge, state, room);
        if (needed <= room)
            sieve->most_needed = spl_longer(sieve->most_needed, needed + SPL_MOST_BYTES_DUE);
        return needed <= room;
    }
    if (!leaves_room(sieve, state)) {
        const sampler_token *by_bytes = gauge->terms->vocab->by_bytes.data;
        for (size_t i = below->first; i < below->end; i++)
            sieve_out(sieve, by_bytes[i]);
    }
    return true;
}

/* Pushes each child with tokens left to judge below it, as its place in the trie and its state. */
static void sieve_children(token_sieve *sieve, const spl_trie_node *node, spl_term state)
{
    spl_terms *terms = sieve->gauge->terms;
    const sampler_vocab *vocab = terms->vocab;
    for (const spl_trie_node *child = node->children; child < node->children + node->child_count;
         child++) {
        spl_term next = spl_derive(terms, state, child->byte);
        if (next == SPL_NOTHING)
            continue;
        if (child->token != SAMPLER_NO_TOKEN && !leaves_room(sieve, next)) {
            for (sampler_token token = child->token; token != SAMPLER_NO_TOKEN;
                 token = child->has_duplicates ? spl_vocab_duplicate(vocab, token)
                                               : SAMPLER_NO_TOKEN)
                sieve_out(sieve, token);
        }
        if (child->child_count > 0 && !sieve_detours(sieve, child, next)) {
            spl_push(terms, (uint32_t)(child - spl_vocab_root(vocab)));
            spl_push(terms, next);
        }
    }
}

static void sieve_by_trie(token_sieve *sieve, spl_term state)
{
    spl_terms *terms = sieve->gauge->terms;
    const sampler_vocab *vocab = terms->vocab;
    size_t base = spl_scratch_top(terms);
    if (spl_vocab_root(vocab)->child_count > 0)
        sieve_children(sieve, spl_vocab_root(vocab), state);
    for (size_t edges = 0; spl_scratch_top(terms) > base && spl_terms_ok(terms);) {
        size_t top = spl_scratch_top(terms) - 2;
        const spl_trie_node *node = spl_vocab_root(vocab) + spl_scratch_at(terms, top)[0];
        spl_term reached = spl_scratch_at(terms, top)[1];
        spl_scratch_cut(terms, top);
        sieve_children(sieve, node, reached);
        pause_now_and_then(sieve, node->child_count);

        edges += node->child_count;
        if (edges > UINT8_MAX && spl_terms_work(terms, edges / EDGES_PER_WORK))
            edges = 0;
    }
    spl_scratch_cut(terms, base);

    const sampler_token *others = vocab->other_tokens.data;
    for (size_t i = 0; i < spl_token_count(&vocab->other_tokens); i++)
        sieve_token(sieve, state, others[i]);
}

static void sieve_all_tokens(token_sieve *sieve, spl_term state)
{
    const sampler_grammar *grammar = sieve->gauge->grammar;
    bool awaits_token = grammar->token_triggers.size > 0 && spl_awaits_late_start(grammar, state);
    if (!sieve->gauge->reads_ids && !awaits_token) {
        sieve_by_trie(sieve, state);
        return;
    }
    /* Here a token's bytes do not tell where it leads. */
    for (size_t token = 0; token < grammar->vocab->count && spl_terms_ok(&grammar->terms); token++)
        sieve_token(sieve, state, (sampler_token)token);
}

bool spl_keep_only_planned(spl_gauge *gauge, sampler_token planned, spl_token_mask mask)
{
    token_sieve sieve = {.gauge = gauge, .mask = mask};
    for (sampler_token token = 0; (size_t)token < gauge->terms->vocab->count; token++) {
        if (token != planned)
            sieve_out(&sieve, token);
    }
    return sieve.has_removed;
}

bool spl_sieve_mask(spl_gauge *gauge, spl_term state, spl_length budget, spl_token_mask mask)
{
    spl_terms *terms = gauge->terms;
    token_sieve sieve = {gauge, mask, .room = budget - 1, .last_state = SPL_UNKNOWN};
    size_t held_back = spl_terms_begin_optional(terms);
    sieve_all_tokens(&sieve, state);
    bool is_done = spl_terms_ok(terms);
    spl_terms_end_optional(terms, held_back);
    spl_announce_news(&terms->turns);

    /* The ending has been promised, so running out of work must not fail the step. */
    if (is_done)
        spl_note_of(gauge, state)->ample = spl_length_sum(1, sieve.most_needed);
    else if (spl_terms_ok(terms))
        sieve.has_removed |= spl_keep_only_planned(gauge, spl_plan_first_token(gauge, state), mask);
    return sieve.has_removed;
}
