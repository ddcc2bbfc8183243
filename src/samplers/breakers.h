/*
 * The *breakers* of DRY: tokens, or sequences of them, that a repeat may not reach back across. The
 * usual four strings occur in thousands of tokens and every chain has its own list, so a breaker of
 * one token takes one byte.
 */
#ifndef SPL_SAMPLERS_BREAKERS_H
#define SPL_SAMPLERS_BREAKERS_H

#include "samplers/list.h"

extern const spl_list_type spl_breaker_list;

/* A view of such a list. A page is 256 ids. */
typedef struct spl_breakers {
    size_t page_count;
    const int32_t *page_starts;  /* in `low_bytes`, with one more for the end */
    const uint8_t *low_bytes;    /* of the one-token breakers, by rising id */
    spl_packed_sequences longer; /* in the order given */
    const int32_t *sorted;       /* where each starts in `longer`, in the order of a dictionary */
    size_t longer_count;
    size_t longest;
} spl_breakers;

spl_breakers spl_breakers_view(const spl_buffer *list);

/* Whether the token, which must not be negative, is a breaker by itself. */
bool spl_breakers_have(const spl_breakers *breakers, sampler_token token);

/* The length of the longest breaker that starts these tokens, or 0. None may be negative. */
size_t spl_breakers_match(const spl_breakers *breakers, const sampler_token *tokens, size_t count);

/* Adds a one-token breaker for each token that passes the test, or changes nothing. */
typedef bool spl_token_test(const void *context, sampler_token token);
sampler_status spl_breakers_add(spl_list_home home, spl_token_test *test, const void *context,
                                sampler_error *error);

#endif
