/*
 * A state's own plan may repeat an item. So a *guarded plan* is made one token at a time. It takes
 * the first token of the state's own plan, or *swerves* by one byte if that leads to a repeat.
 * Each token depends only on the state and the ledger. So the plan after the first token is the
 * rest of the plan, and that token always fits, as it does without a guard.
 *
 * A shortest text holds a second entry only where the grammar demands one. If it nowhere does, the
 * two plans are the same once the ledger is clear, and the plain sieve judges nearly every token.
 */
#include "ending/guarded.h"

#include "ending/ceiling.h"
#include "ending/plan.h"
#include "ending/sieve.h"

/* A state's own plan is tried against the ledger for so many tokens, before its first is taken. */
enum { FORESEEN_TOKENS = 8 };

enum { REMEMBERED_VERDICTS = 64, WORK_PER_SWERVE = 32 };

/* The state after a token, which the ledger reads too; SPL_NOTHING if the guard refuses it. */
static spl_term pass_guard(spl_gauge *gauge, spl_guard *guard, spl_term state, sampler_token token)
{
    spl_access *access = SPL_IN_TURN(gauge->grammar);
    spl_position from = {.state = state};
    spl_term next =
        spl_guard_step(guard, access, from, token, spl_gauge_ends_at(gauge, token)).state;
    size_t searched = guard->bytes_searched;
    bool is_viable = spl_is_viable(guard, access, next);
    bool has_work_left = spl_terms_work(gauge->terms, 1 + guard->bytes_searched - searched);
    return is_viable && has_work_left ? next : SPL_NOTHING;
}

/*
 * How many tokens of the state's own plan the guard allows, up to FORESEEN_TOKENS. It gives that
 * many also if they finish the entry that is at risk, or the output.
 */
static size_t follow_own_plan(spl_gauge *gauge, spl_guard *guard, spl_term state)
{
    spl_ledger_mark start = guard->ledger.at;
    size_t passed = 0;
    while (passed < FORESEEN_TOKENS) {
        sampler_token token = spl_plan_first_token(gauge, state);
        if (token == SAMPLER_NO_TOKEN ||
            (state = pass_guard(gauge, guard, state, token)) == SPL_NOTHING)
            break;
        bool is_safe =
            spl_ledger_has_settled(&guard->ledger, &start) || spl_gauge_ends_at(gauge, token);
        passed = is_safe ? FORESEEN_TOKENS : passed + 1;
    }
    spl_ledger_rewind(&guard->ledger, &start);
    return passed;
}

/*
 * Twice the distance after the move, and 1 more if the state's own plan will not do from there. It
 * may give SPL_ENDLESS instead of a cost of `most` or more.
 */
static spl_length cost_of_swerve(spl_gauge *gauge, spl_guard *guard, spl_term state,
                                 const spl_move *move, spl_length most)
{
    spl_length cost =
        spl_length_times(2, spl_distance(gauge, spl_derive(gauge->terms, state, move->symbol)));
    if (cost >= most || move->token == SAMPLER_NO_TOKEN || spl_gauge_ends_at(gauge, move->token))
        return SPL_ENDLESS;

    spl_ledger *ledger = &guard->ledger;
    spl_ledger_mark start = ledger->at;
    uint64_t print = spl_ledger_fingerprint(ledger);
    bool is_space = move->symbol <= ' ' && !spl_ledger_is_in_string(ledger);
    spl_term next = pass_guard(gauge, guard, state, move->token);
    if (next == SPL_NOTHING)
        cost = SPL_ENDLESS;
    else if (is_space || spl_ledger_fingerprint(ledger) == print) /* as with 1.000, for ever */
        cost = spl_length_sum(cost, SPL_DEAR);
    else
        cost += follow_own_plan(gauge, guard, next) < FORESEEN_TOKENS;
    spl_ledger_rewind(ledger, &start);
    return cost;
}

/*
 * The byte that costs least, and less than `least`. Of those that lead to one state, each entry
 * takes another, or the entries would all start alike and grow long.
 */
static sampler_token swerve(spl_gauge *gauge, spl_guard *guard, spl_term state, spl_length least)
{
    if (!spl_terms_work(gauge->terms, WORK_PER_SWERVE))
        return SAMPLER_NO_TOKEN;
    uint64_t seed = spl_ledger_scatter(&guard->ledger);
    const spl_move *best = NULL;
    for (const spl_move *move = gauge->moves; move <= &gauge->moves[UINT8_MAX]; move++) {
        spl_term next = spl_derive(gauge->terms, state, move->symbol);
        spl_length cost =
            next == SPL_NOTHING ? SPL_ENDLESS : cost_of_swerve(gauge, guard, state, move, least);
        if (cost < least ||
            (best && cost == least && next == spl_derive(gauge->terms, state, best->symbol) &&
             spl_hash_step(seed, move->symbol) < spl_hash_step(seed, best->symbol))) {
            best = move;
            least = cost;
        }
    }
    return best ? best->token : SAMPLER_NO_TOKEN;
}

/* A plan that will meet a repeat later is left at once only for a way that is as short. */
static sampler_token guarded_first_token(spl_gauge *gauge, spl_guard *guard, spl_term state)
{
    size_t passed = follow_own_plan(gauge, guard, state);
    sampler_token token = SAMPLER_NO_TOKEN;
    if (passed < FORESEEN_TOKENS)
        token =
            swerve(gauge, guard, state,
                   passed > 0 ? spl_length_times(2, spl_distance(gauge, state)) - 1 : SPL_ENDLESS);
    return token == SAMPLER_NO_TOKEN && passed > 0 ? spl_plan_first_token(gauge, state) : token;
}

/* Moves the ledger. It stops counting past `most`. */
static spl_length follow_guarded_plan(spl_gauge *gauge, spl_guard *guard, spl_term state,
                                      spl_length budget, spl_length most)
{
    spl_terms *terms = gauge->terms;
    for (spl_length spent = 0; state != SPL_NOTHING && spent < most && spl_terms_work(terms, 1);
         spent++) {
        if (terms->entries_due == 0 && spl_ledger_is_clear(&guard->ledger))
            return spl_length_sum(
                spent, spl_tokens_needed(gauge, state, budget - spl_shorter(budget, spent)));
        sampler_token token = guarded_first_token(gauge, guard, state);
        if (token == SAMPLER_NO_TOKEN)
            break;
        if (spl_gauge_ends_at(gauge, token))
            return spent + 1;
        spl_position from = {.state = state};
        state = spl_guard_step(guard, SPL_IN_TURN(gauge->grammar), from, token, false).state;
    }
    return SPL_ENDLESS;
}

spl_length spl_guarded_tokens_needed(spl_gauge *gauge, spl_guard *guard, spl_term state,
                                     spl_length budget)
{
    spl_ledger_mark start = guard->ledger.at;
    spl_length needed = follow_guarded_plan(gauge, guard, state, budget, SPL_ENDLESS);
    spl_ledger_rewind(&guard->ledger, &start);
    return needed;
}

/*
 * An entry is new at the latest when it is longer than all before it, and the ceiling bounds what
 * is left then. That may happen once for the present entry, and once for each that is demanded.
 */
static bool is_ample_with_guard(spl_gauge *gauge, spl_guard *guard, spl_term state,
                                spl_length budget)
{
    spl_length per_entry = spl_length_sum(spl_budget_by_ceiling(gauge, state),
                                          spl_ledger_longest_entry(&guard->ledger));
    spl_length entries = spl_length_times(gauge->terms->entries_due + 1, per_entry);
    return spl_length_sum(entries, gauge->terms->vocab->longest) <= budget;
}

/* The tokens that are left after this one. A plan that does not fit ends late: see deadline.c. */
static spl_length guarded_room(spl_gauge *gauge, spl_guard *guard, spl_term state,
                               spl_length budget)
{
    spl_length needed = spl_guarded_tokens_needed(gauge, guard, state, budget);
    return spl_longer(budget, needed == SPL_ENDLESS ? 1 : needed) - 1;
}

bool spl_guarded_admits(spl_gauge *gauge, spl_guard *guard, spl_term state, sampler_token token,
                        spl_length budget)
{
    if (is_ample_with_guard(gauge, guard, state, budget) ||
        token == guarded_first_token(gauge, guard, state))
        return true;
    spl_length room = guarded_room(gauge, guard, state, budget);
    spl_term uncut = spl_state_after_token(SPL_IN_TURN(gauge->grammar), state, token);
    spl_ledger_mark start = guard->ledger.at;
    bool fits = spl_tokens_needed(gauge, uncut, room) <= room &&
                follow_guarded_plan(gauge, guard, pass_guard(gauge, guard, state, token), room,
                                    room) <= room;
    spl_ledger_rewind(&guard->ledger, &start);
    return fits;
}

/* ---- A whole mask --------------------------------------------------------------------------- */

/*
 * Whether the plan from a state fits. That holds for every token that leads there, if its own text
 * cannot be repeated by strings as short as the plan's: see spl_ledger_indifference.
 */
typedef struct shared_verdict {
    spl_term state;
    size_t longest_string; /* of those that planning wrote */
    bool fits;
} shared_verdict;

typedef struct guarded_sieve {
    spl_sifting sifting; /* first, for keeps_if_in_time */
    spl_gauge *gauge;
    spl_ledger_mark start;
    spl_length room;
    sampler_token planned;
    shared_verdict verdicts[REMEMBERED_VERDICTS];
} guarded_sieve;

static bool keeps_if_in_time(spl_sifting *sifting, sampler_token token, spl_term next)
{
    guarded_sieve *sieve = (guarded_sieve *)sifting;
    if (token == sieve->planned || spl_gauge_ends_at(sieve->gauge, token))
        return true;
    spl_ledger *ledger = &sifting->guard->ledger;
    size_t indifference = spl_ledger_indifference(ledger, &sieve->start);
    shared_verdict *known = &sieve->verdicts[next % REMEMBERED_VERDICTS];
    if (known->state == next && indifference > known->longest_string)
        return known->fits;

    ledger->later_strings.offset = ledger->at.offset;
    ledger->later_strings.longest = 0;
    spl_term state = spl_state_at_token_end(sifting->access, next);
    bool fits = follow_guarded_plan(sieve->gauge, sifting->guard, state, sieve->room,
                                    sieve->room) <= sieve->room;
    if (indifference > ledger->later_strings.longest)
        *known = (shared_verdict){next, ledger->later_strings.longest, fits};
    return fits;
}

static void sift_by_guarded_plans(guarded_sieve *sieve)
{
    const sampler_vocab *vocab = sieve->gauge->terms->vocab;
    spl_sifting *sifting = &sieve->sifting;
    if (sieve->gauge->terms->entries_due > 0) {
        spl_sift_suspects(sifting, spl_suspects_in(&vocab->by_bytes), false);
        return;
    }
    if (!spl_ledger_is_clear(&sifting->guard->ledger))
        spl_sift_suspects(sifting, spl_suspects_in(&vocab->by_bytes), true);
    spl_sift_suspects(sifting, spl_suspects_in(&vocab->comma_tokens), false);
}

static void sift_special_tokens(guarded_sieve *sieve)
{
    spl_sifting *sifting = &sieve->sifting;
    const spl_buffer *tokens = &sieve->gauge->terms->vocab->other_tokens;
    for (size_t i = 0; i < spl_token_count(tokens) && spl_access_ok(sifting->access); i++) {
        sampler_token token = ((const sampler_token *)tokens->data)[i];
        if (spl_token_mask_has(sifting->mask, token) &&
            !keeps_if_in_time(sifting, token,
                              spl_state_after_token(sifting->access, sifting->state, token)))
            spl_sift_out(sifting, token);
        spl_ledger_rewind(&sifting->guard->ledger, &sieve->start);
    }
}

bool spl_guarded_narrow(spl_gauge *gauge, spl_guard *guard, spl_term state, spl_length budget,
                        spl_token_mask mask)
{
    spl_terms *terms = gauge->terms;
    if (is_ample_with_guard(gauge, guard, state, budget))
        return false;
    guarded_sieve sieve = {
        .sifting = {guard, SPL_IN_TURN(gauge->grammar), state, mask, keeps_if_in_time, false},
        .gauge = gauge,
        .start = guard->ledger.at,
        .room = guarded_room(gauge, guard, state, budget),
        .planned = guarded_first_token(gauge, guard, state),
    };
    if (spl_ample_budget(gauge, state) > sieve.room + 1 && spl_terms_ok(terms))
        sieve.sifting.has_removed = spl_sieve_mask(gauge, state, sieve.room + 1, mask);
    if (sieve.planned != SAMPLER_NO_TOKEN && (size_t)sieve.planned / 32 < mask.words)
        spl_mask_set(mask.bits, sieve.planned);

    size_t held_back = spl_terms_begin_optional(terms);
    sift_by_guarded_plans(&sieve);
    sift_special_tokens(&sieve);
    bool is_done = spl_terms_ok(terms);
    spl_terms_end_optional(terms, held_back);

    /* The ending has been promised, so running out of work must not fail the step. */
    if (!is_done) {
        guard->question++;
        sieve.sifting.has_removed |= spl_keep_only_planned(gauge, sieve.planned, mask);
    }
    return sieve.sifting.has_removed;
}
