/*
 * The fewest tokens that complete a state are too costly to find: with keys in any order, that is a
 * travelling salesman's problem. So a plan spells one shortest text, in as few tokens as it can.
 *
 * Each state has one *move*, the best of those that bring it nearer an end by their whole price.
 * Following those moves spells the text. It is the same from every state on the way, and depends
 * only on the language, not on what is cached. A plan is then the best of the tokens that start the
 * text, followed by the plan of the state after that token. Plans are noted by state, so the many
 * states that one mask leads to share their work from where their texts meet.
 */
#include "ending/plan.h"

#include "terms/evaluate.h"

/* One run of the evaluator. Its result counts only if the plan after every token was ready. */
typedef struct planning {
    spl_ruler *ruler;
    spl_job *job;
    spl_term state;
    bool is_ready;
    spl_length length;
    sampler_token first_token;
} planning;

/* Gives the state's note, whose `move` is NULL if it has none. */
static const spl_note *find_move(spl_ruler *ruler, spl_term state)
{
    spl_terms *terms = ruler->terms;
    spl_note *note = spl_note_of(ruler, state);
    if (note->move || spl_term_is_nullable(terms, state))
        return note;

    spl_length distance = spl_distance(ruler, state);
    size_t base = spl_scratch_top(terms);
    spl_push_moves(ruler, state);
    for (size_t i = base; i < spl_scratch_top(terms) && !note->move; i++) {
        const spl_move *move = &ruler->moves[*spl_scratch_at(terms, i)];
        spl_term next = spl_state_after_move(ruler, state, move);
        if (spl_length_sum(move->price, spl_distance(ruler, next)) <= distance &&
            spl_terms_ok(terms)) {
            note->move = move;
            note->after_move = next;
        }
    }
    spl_scratch_cut(terms, base);
    return note;
}

/* An end token that the state allows, or SAMPLER_NO_TOKEN. */
static sampler_token allowed_end_token(spl_ruler *ruler, spl_term state)
{
    spl_terms *terms = ruler->terms;
    if (spl_term_is_nullable(terms, state) && terms->vocab->end_tokens.size > 0)
        return *(const sampler_token *)terms->vocab->end_tokens.data;
    if (spl_term_is_nullable(terms, state) && ruler->own_end_tokens.size > 0)
        return (sampler_token)((const spl_range *)ruler->own_end_tokens.data)->first;

    const spl_range *spelt = terms->spelt_tokens.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&terms->spelt_tokens, spl_range); i++) {
        sampler_token token = (sampler_token)spelt[i].first;
        if (spl_ruler_ends_at(ruler, token) && spl_may_end_with(terms, state, token))
            return token;
    }
    return SAMPLER_NO_TOKEN;
}

/* `next` is the state after the token, or SPL_UNKNOWN. */
static void consider_token(planning *p, sampler_token token, spl_term next)
{
    spl_ruler *ruler = p->ruler;
    if (token == SAMPLER_NO_TOKEN || spl_ruler_ends_at(ruler, token))
        return;
    if (next == SPL_UNKNOWN)
        next = spl_state_after_token(ruler->grammar, p->state, token);
    if (spl_distance(ruler, next) >= spl_distance(ruler, p->state))
        return;

    const spl_note *note = spl_note_of(ruler, next);
    p->is_ready &= note->plan_length > 0 || spl_need(p->job, next);
    if (note->plan_length < p->length) { /* of equals, the longer token wins */
        p->length = note->plan_length + 1;
        p->first_token = token;
    }
}

/* Goes down the trie along the state's text. */
static void consider_text_tokens(planning *p)
{
    spl_ruler *ruler = p->ruler;
    const sampler_vocab *vocab = ruler->terms->vocab;
    bool goes_by_bytes = !ruler->reads_ids && ruler->grammar->late_triggers == SPL_NOTHING;
    const spl_trie_node *node = spl_vocab_root(vocab);
    for (const spl_note *at = find_move(ruler, p->state);
         at->move && at->move->symbol <= UINT8_MAX &&
         (node = spl_trie_child(node, at->move->symbol)) && spl_terms_work(ruler->terms, 1);
         at = find_move(ruler, at->after_move)) {
        for (sampler_token token = node->token; token != SAMPLER_NO_TOKEN;
             token = spl_vocab_duplicate(vocab, token))
            consider_token(p, token, goes_by_bytes ? at->after_move : SPL_UNKNOWN);
    }
}

static void make_plan(planning *p)
{
    spl_ruler *ruler = p->ruler;
    p->first_token = allowed_end_token(ruler, p->state);
    if (p->first_token != SAMPLER_NO_TOKEN) {
        p->length = 1;
        return;
    }
    spl_length distance = spl_distance(ruler, p->state);
    const spl_move *move = distance == SPL_ENDLESS ? NULL : find_move(ruler, p->state)->move;
    if (!move)
        return;
    if (distance / SPL_DEAR + distance % SPL_DEAR > SPL_MOST_PLANNED_MOVES) {
        p->length = spl_tokens_to_cover(distance);
        p->first_token = move->token;
    } else if (move->symbol <= UINT8_MAX) {
        consider_text_tokens(p);
    } else {
        consider_token(p, move->token, SPL_UNKNOWN);
    }
}

static bool visit_for_plan(spl_job *job, spl_term state)
{
    planning p = {*(spl_ruler *const *)job->argument, job, state, true, .length = SPL_ENDLESS};
    spl_note *note = spl_note_of(p.ruler, state);
    if (note->plan_length > 0)
        return true;
    make_plan(&p);
    if (!p.is_ready || !spl_terms_ok(job->terms))
        return false;
    note->plan_length = p.length;
    note->first_token = p.first_token;
    return true;
}

spl_length spl_plan_length(spl_ruler *ruler, spl_term state)
{
    const spl_note *note = spl_note_of(ruler, state);
    bool is_known =
        note->plan_length > 0 || spl_evaluate(ruler->terms, state, visit_for_plan, &ruler);
    return is_known ? note->plan_length : SPL_ENDLESS;
}

sampler_token spl_plan_first_token(spl_ruler *ruler, spl_term state)
{
    return spl_plan_length(ruler, state) == SPL_ENDLESS ? SAMPLER_NO_TOKEN
                                                        : spl_note_of(ruler, state)->first_token;
}
