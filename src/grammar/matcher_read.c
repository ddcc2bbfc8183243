/* What a matcher can read next: one token, a draft, or the bytes that are forced. */
#include "base/error.h"
#include "grammar/matcher.h"
#include "grammar/refusal.h"

/* ---- Looking ahead -------------------------------------------------------------------------- */

size_t spl_tokens_left(const sampler_matcher *matcher, size_t passed)
{
    size_t length = spl_trail_length(&matcher->trail) + passed;
    return spl_max(matcher->deadline.last_length, length) - length;
}

bool spl_must_ask_deadline(const sampler_matcher *matcher, spl_access *access, spl_term state,
                           size_t passed)
{
    if (!matcher->deadline.admits || !spl_access_ok(access) ||
        spl_known_ample_budget(access, state, &matcher->end_tokens) <=
            spl_tokens_left(matcher, passed))
        return false;
    if (!spl_has_turn(access))
        spl_miss(access);
    return spl_has_turn(access);
}

spl_verdict spl_look_ahead(sampler_matcher *matcher, spl_access *access, sampler_token token,
                           size_t passed)
{
    if (token < 0 || (size_t)token >= matcher->grammar->vocab->count)
        return SPL_TOKEN_REFUSED;
    spl_position *ahead = &matcher->trail.ahead;
    spl_term from = ahead->state;
    *ahead = spl_grammar_step(access, *ahead, token, spl_matcher_is_end_token(matcher, token));
    if (ahead->state == SPL_NOTHING)
        return SPL_TOKEN_REFUSED;
    bool is_in_time =
        ahead->has_ended || !spl_must_ask_deadline(matcher, access, from, passed) ||
        matcher->deadline.admits(matcher, from, ahead->state, spl_tokens_left(matcher, passed));
    if (matcher->guard && spl_access_ok(access)) {
        spl_guard_follow(matcher->guard, access, from, ahead);
        if (!spl_is_viable(matcher->guard, access, ahead->state))
            return SPL_TOKEN_REPEATS;
    }
    return is_in_time ? SPL_TOKEN_ALLOWED : SPL_TOKEN_TOO_LATE;
}

/* ---- One token ------------------------------------------------------------------------------ */

typedef struct token_trial {
    sampler_token token;
    spl_position *next; /* gets the position after it, if it is allowed */
    sampler_status outcome;
} token_trial;

static void look_up_token(sampler_matcher *matcher, spl_access *access, void *context)
{
    token_trial *trial = context;
    sampler_token token = trial->token;
    spl_verdict verdict = spl_look_ahead(matcher, access, token, 0);
    if (!spl_access_ok(access))
        return;
    trial->outcome = SAMPLER_OK;
    if (matcher->guard) {
        matcher->guard->token_ahead = token;
        matcher->guard->is_ahead = verdict == SPL_TOKEN_ALLOWED;
    }
    if (verdict == SPL_TOKEN_ALLOWED)
        *trial->next = matcher->trail.ahead;
    else if (verdict == SPL_TOKEN_REPEATS)
        trial->outcome =
            spl_fail(&matcher->error, SAMPLER_ERROR_REJECTED,
                     "after token %d an item or a key would have to repeat", (int)token);
    else if (verdict == SPL_TOKEN_TOO_LATE)
        trial->outcome =
            spl_fail(&matcher->error, SAMPLER_ERROR_REJECTED,
                     "token %d leaves no room to end within the budget, of which %zu is left",
                     (int)token, spl_tokens_left(matcher, 0));
    else
        trial->outcome =
            spl_refuse_token(access, *spl_last_position(matcher), token,
                             spl_matcher_is_end_token(matcher, token), &matcher->error);
}

static sampler_status try_token(sampler_matcher *matcher, sampler_token token, spl_position *next)
{
    token_trial trial = {token, next, SAMPLER_OK};
    sampler_status status = spl_matcher_look_up(matcher, look_up_token, &trial);
    return status != SAMPLER_OK ? status : trial.outcome;
}

sampler_status sampler_matcher_check(sampler_matcher *matcher, sampler_token token)
{
    return matcher ? try_token(matcher, token, &matcher->trail.ahead) : SAMPLER_ERROR_INVALID;
}

sampler_status spl_matcher_prepare(sampler_matcher *matcher, sampler_token token)
{
    return try_token(matcher, token, &matcher->trail.prepared);
}

/* ---- A draft -------------------------------------------------------------------------------- */

typedef struct draft_trial {
    const sampler_token *tokens;
    size_t count, passed;
} draft_trial;

static void look_up_draft(sampler_matcher *matcher, spl_access *access, void *context)
{
    draft_trial *draft = context;
    for (draft->passed = 0; draft->passed < draft->count;) {
        spl_verdict verdict =
            spl_look_ahead(matcher, access, draft->tokens[draft->passed], draft->passed);
        if (verdict != SPL_TOKEN_ALLOWED || !spl_access_ok(access))
            return;
        draft->passed++;
        if (matcher->trail.ahead.has_ended)
            return;
        spl_access_refresh(access);
    }
}

sampler_status sampler_matcher_validate(sampler_matcher *matcher, const sampler_token *tokens,
                                        size_t count, size_t *valid)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    if (!valid || (count > 0 && !tokens))
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "%s is NULL",
                        valid ? "tokens" : "valid");

    draft_trial draft = {tokens, count, 0};
    sampler_status status = spl_matcher_look_up(matcher, look_up_draft, &draft);
    if (status == SAMPLER_OK)
        *valid = draft.passed;
    return status;
}

/* ---- Forced bytes --------------------------------------------------------------------------- */

typedef struct forced_bytes {
    char *bytes;
    size_t capacity, length;
} forced_bytes;

static void look_up_forced(sampler_matcher *matcher, spl_access *access, void *context)
{
    forced_bytes *forced = context;
    spl_term *state = &matcher->trail.ahead.state;
    for (forced->length = 0; forced->length < forced->capacity && spl_access_ok(access);) {
        spl_access_refresh(access);
        spl_guard *guard = matcher->guard;
        int byte = guard ? spl_guard_forced_byte(guard, access, *state)
                         : spl_grammar_forced_byte(access, *state);
        if (byte < 0)
            return;
        forced->bytes[forced->length++] = (char)byte;
        *state = guard ? spl_guard_read_byte(&guard->ledger, access, *state, (uint8_t)byte)
                       : spl_access_derive(access, *state, (unsigned)byte);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the bytes are written through the struct */
sampler_status sampler_matcher_forced(sampler_matcher *matcher, char *bytes, size_t capacity,
                                      size_t *length)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    if (!length || (capacity > 0 && !bytes))
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "%s is NULL",
                        length ? "bytes" : "length");

    forced_bytes forced = {bytes, capacity, 0};
    sampler_status status = spl_matcher_look_up(matcher, look_up_forced, &forced);
    if (status == SAMPLER_OK)
        *length = forced.length;
    return status;
}
