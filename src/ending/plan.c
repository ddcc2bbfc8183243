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
    spl_gauge *gauge;
    spl_job *job;
    spl_term state;
    bool is_ready;
    spl_length length;
    sampler_token first_token;
} planning;

/* Gives the state's note, whose `move` is NULL if it has none. */
static const spl_note *find_move(spl_gauge *gauge, spl_term state)
{
    spl_terms *terms = gauge->terms;
    spl_note *note = spl_note_of(gauge, state);
    if (note->move || spl_term_is_nullable(terms, state))
        return note;

    spl_length distance = spl_distance(gauge, state);
    size_t base = spl_scratch_top(terms);
    spl_push_moves(gauge, state);
    for (size_t i = base; i < spl_scratch_top(terms) && !note->move; i++) {
        const spl_move *move = &gauge->moves[*spl_scratch_at(terms, i)];
        spl_term next = spl_state_after_move(gauge, state, move);
        if (spl_length_sum(move->price, spl_distance(gauge, next)) <= distance &&
            spl_terms_ok(terms)) {
            note->move = move;
            note->after_move = next;
        }
    }
    spl_scratch_cut(terms, base);
    return note;
}

/* An end token that the state allows, or SAMPLER_NO_TOKEN. */
static sampler_token allowed_end_token(spl_gauge *gauge, spl_term state)
{
    spl_terms *terms = gauge->terms;
    if (spl_term_is_nullable(terms, state) && terms->vocab->end_tokens.size > 0)
        return *(const sampler_token *)terms->vocab->end_tokens.data;
    if (spl_term_is_nullable(terms, state) && gauge->own_end_tokens.size > 0)
        return (sampler_token)((const spl_range *)gauge->own_end_tokens.data)->first;

    const spl_range *spelt = terms->spelt_tokens.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&terms->spelt_tokens, spl_range); i++) {
        sampler_token token = (sampler_token)spelt[i].first;
        if (spl_gauge_ends_at(gauge, token) &&
            spl_may_end_with(SPL_IN_TURN(gauge->grammar), state, token))
            return token;
    }
    return SAMPLER_NO_TOKEN;
}

/* `next` is the state after the token, or SPL_UNKNOWN. */
static void consider_token(planning *p, sampler_token token, spl_term next)
{
    spl_gauge *gauge = p->gauge;
    if (token == SAMPLER_NO_TOKEN || spl_gauge_ends_at(gauge, token))
        return;
    if (next == SPL_UNKNOWN)
        next = spl_state_after_token(SPL_IN_TURN(gauge->grammar), p->state, token);
    if (spl_distance(gauge, next) >= spl_distance(gauge, p->state))
        return;

    const spl_note *note = spl_note_of(gauge, next);
    p->is_ready &= note->plan_length > 0 || spl_need(p->job, next);
    if (note->plan_length < p->length) { /* of equals, the longer token wins */
        p->length = note->plan_length + 1;
        p->first_token = token;
    }
}

/* Goes down the trie along the state's text. */
static void consider_text_tokens(planning *p)
{
    spl_gauge *gauge = p->gauge;
    const sampler_vocab *vocab = gauge->terms->vocab;
    bool goes_by_bytes = !gauge->reads_ids && gauge->grammar->late_triggers == SPL_NOTHING;
    const spl_trie_node *node = spl_vocab_root(vocab);
    for (const spl_note *at = find_move(gauge, p->state);
         at->move && at->move->symbol <= UINT8_MAX &&
         (node = spl_trie_child(node, at->move->symbol)) && spl_terms_work(gauge->terms, 1);
         at = find_move(gauge, at->after_move)) {
        for (sampler_token token = node->token; token != SAMPLER_NO_TOKEN;
             token = spl_vocab_duplicate(vocab, token))
            consider_token(p, token, goes_by_bytes ? at->after_move : SPL_UNKNOWN);
    }
}

static void make_plan(planning *p)
{
    spl_gauge *gauge = p->gauge;
    p->first_token = allowed_end_token(gauge, p->state);
    if (p->first_token != SAMPLER_NO_TOKEN) {
        p->length = 1;
        return;
    }
    spl_length distance = spl_distance(gauge, p->state);
    const spl_move *move = distance == SPL_ENDLESS ? NULL : find_move(gauge, p->state)->move;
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
    planning p = {*(spl_gauge *const *)job->argument, job, state, true, .length = SPL_ENDLESS};
    spl_note *note = spl_note_of(p.gauge, state);
    if (note->plan_length > 0)
        return true;
    make_plan(&p);
    if (!p.is_ready || !spl_terms_ok(job->terms))
        return false;
    note->plan_length = p.length;
    note->first_token = p.first_token;
    return true;
}

spl_length spl_plan_length(spl_gauge *gauge, spl_term state)
{
    const spl_note *note = spl_note_of(gauge, state);
    bool is_known =
        note->plan_length > 0 || spl_evaluate(gauge->terms, state, visit_for_plan, &gauge);
    return is_known ? note->plan_length : SPL_ENDLESS;
}

sampler_token spl_plan_first_token(spl_gauge *gauge, spl_term state)
{
    return spl_plan_length(gauge, state) == SPL_ENDLESS ? SAMPLER_NO_TOKEN
                                                        : spl_note_of(gauge, state)->first_token;
}
