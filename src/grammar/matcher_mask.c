/*
 * A matcher's masks: the state's, corrected for the matcher's own end tokens and for its budget.
 * One mask is the case of a draft with no tokens.
 */
#include "base/error.h"
#include "grammar/matcher.h"

#include <string.h>

typedef struct mask_request {
    const sampler_token *draft;
    size_t draft_length;
    spl_token_mask first; /* the mask after i tokens lies i strides after it */
    size_t stride;
    bool may_be_empty; /* unless the matcher's own end tokens are the cause */

    /* The results. */
    size_t passed;           /* tokens of the draft, which is one less than the masks */
    bool is_empty;           /* the last mask is, and may not be */
    sampler_token held_back; /* from that mask: see spl_mask_end_tokens */
    bool is_hurried;         /* the budget has taken a token from the first mask */
} mask_request;

static bool is_all_zeros(spl_token_mask mask)
{
    return mask.bits[0] == 0 &&
           memcmp(mask.bits, mask.bits + 1, (mask.words - 1) * sizeof *mask.bits) == 0;
}

/* Writes the mask of `ahead`. Returns whether the request can go on. */
static bool write_mask_ahead(sampler_matcher *matcher, spl_access *access, mask_request *request)
{
    size_t passed = request->passed;
    spl_token_mask mask = {request->first.bits + passed * request->stride, request->first.words};
    spl_term state = matcher->trail.ahead.state;
    bool asks_deadline = spl_must_ask_deadline(matcher, access, state, passed);
    spl_grammar_mask(access, state, mask);
    if (matcher->guard && spl_access_ok(access))
        spl_guard_mask(matcher->guard, access, state, mask);
    if (spl_access_ok(access))
        request->held_back = spl_mask_end_tokens(access, state, &matcher->end_tokens, mask);
    if (asks_deadline && spl_access_ok(access) &&
        matcher->deadline.narrow(matcher, state, spl_tokens_left(matcher, passed), mask))
        request->is_hurried |= passed == 0;
    if (!spl_access_ok(access))
        return false;
    bool may_be_empty = request->may_be_empty && request->held_back == SAMPLER_NO_TOKEN;
    request->is_empty = !may_be_empty && is_all_zeros(mask);
    return !request->is_empty;
}

/* Moves `ahead` past the draft's next token, if there is one and it is allowed. */
static bool pass_draft_token(sampler_matcher *matcher, spl_access *access, mask_request *request)
{
    size_t passed = request->passed;
    if (passed == request->draft_length || (passed > 0 && matcher->trail.ahead.has_ended))
        return false;
    spl_access_refresh(access);
    if (spl_look_ahead(matcher, access, request->draft[passed], passed) != SPL_TOKEN_ALLOWED ||
        !spl_access_ok(access))
        return false;
    request->passed++;
    spl_access_refresh(access);
    return true;
}

static void look_up_masks(sampler_matcher *matcher, spl_access *access, void *context)
{
    mask_request *request = context;
    request->passed = 0;
    while (write_mask_ahead(matcher, access, request) && pass_draft_token(matcher, access, request))
        continue;
    if (spl_has_turn(access))
        matcher->grammar->misses += request->passed + 1;
    else if (!access->has_missed)
        matcher->trail.hits += request->passed + 1;
}

static sampler_status serve_request(sampler_matcher *matcher, mask_request *request)
{
    sampler_status status = spl_matcher_look_up(matcher, look_up_masks, request);
    if (status != SAMPLER_OK)
        return status;
    if (request->is_hurried && matcher->deadline.first_hurried == 0)
        matcher->deadline.first_hurried = spl_trail_length(&matcher->trail);
    if (!request->is_empty)
        return SAMPLER_OK;
    if (request->held_back == SAMPLER_NO_TOKEN)
        return spl_fail(&matcher->error, SAMPLER_ERROR_NO_CANDIDATE,
                        "no token of the vocabulary can continue the text");
    return spl_fail(&matcher->error, SAMPLER_ERROR_NO_CANDIDATE,
                    "token %d could continue the text, but it is an end token of this sequence, "
                    "and the text is not complete",
                    (int)request->held_back);
}

sampler_status spl_matcher_mask(sampler_matcher *matcher, spl_token_mask mask)
{
    return serve_request(matcher, &(mask_request){.first = mask, .may_be_empty = true});
}

/* ---- What the host calls -------------------------------------------------------------------- */

static void allow_every_token(uint32_t *bits, size_t words)
{
    memset(bits, UINT8_MAX, words * sizeof *bits);
}

static bool can_be_addressed(size_t masks, size_t words)
{
    return words == 0 || masks <= SIZE_MAX / sizeof(uint32_t) / words;
}

sampler_status sampler_matcher_mask_draft(sampler_matcher *matcher, const sampler_token *tokens,
                                          size_t count, uint32_t *bits, size_t words, size_t *valid)
{
    if (!matcher)
        return SAMPLER_ERROR_INVALID;
    size_t needed = matcher->grammar->vocab->words;
    if (!bits || words < needed)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID,
                        "the mask needs %zu words, and has %zu", needed, bits ? words : 0);
    if (count > 0 && !tokens)
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID, "tokens is NULL");
    if (count > 0 && (count == SIZE_MAX || !can_be_addressed(count + 1, words)))
        return spl_fail(&matcher->error, SAMPLER_ERROR_INVALID,
                        "the masks of %zu tokens do not fit in memory", count);

    mask_request request = {tokens, count, {bits, needed}, .stride = words};
    sampler_status status = serve_request(matcher, &request);
    if (status != SAMPLER_OK && status != SAMPLER_ERROR_NO_CANDIDATE)
        return status;
    for (size_t i = 0; i <= request.passed && words > needed; i++)
        memset(bits + i * words + needed, 0, (words - needed) * sizeof *bits);
    if (request.passed < count)
        allow_every_token(bits + (request.passed + 1) * words, (count - request.passed) * words);
    if (valid)
        *valid = request.passed;
    return status;
}

sampler_status sampler_matcher_mask(sampler_matcher *matcher, uint32_t *bits, size_t words)
{
    return sampler_matcher_mask_draft(matcher, NULL, 0, bits, words, NULL);
}

sampler_status sampler_batch_mask(sampler_matcher *const *matchers, size_t count, uint32_t *bits,
                                  size_t words, sampler_status *statuses)
{
    bool has_rows = matchers && bits && can_be_addressed(count, words);
    sampler_status first_failure = SAMPLER_OK;
    for (size_t i = 0; i < count; i++) {
        sampler_status status = has_rows ? SAMPLER_OK : SAMPLER_ERROR_INVALID;
        if (matchers && matchers[i])
            status = sampler_matcher_mask(matchers[i], has_rows ? bits + i * words : NULL, words);
        else if (has_rows)
            allow_every_token(bits + i * words, words);
        if (has_rows && status != SAMPLER_OK)
            memset(bits + i * words, 0, words * sizeof *bits);
        if (statuses)
            statuses[i] = status;
        if (first_failure == SAMPLER_OK)
            first_failure = status;
    }
    return first_failure;
}
