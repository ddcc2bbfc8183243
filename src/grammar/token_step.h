/* What a state makes of whole tokens: of one (token_step.c), or of all at once (token_mask.c). */
#ifndef SPL_GRAMMAR_TOKEN_STEP_H
#define SPL_GRAMMAR_TOKEN_STEP_H

#include "grammar/access.h"

/* Whether a token stands for its bytes: it is text, and no token terminal names it. */
bool spl_reads_as_text(const spl_terms *terms, sampler_token token);

/* Its state is SPL_NOTHING if the token is refused, or on a failure or a miss. */
spl_position spl_grammar_step(spl_access *access, spl_position from, sampler_token token,
                              bool is_end);

/* The two halves of that: the state after any other token, and whether an end token is allowed. */
spl_term spl_state_after_token(spl_access *access, spl_term state, sampler_token token);
bool spl_may_end_with(spl_access *access, spl_term state, sampler_token token);

/*
 * The last two parts of the first, for a caller that has read the token's bytes itself. One adds
 * the parses in which a token terminal reads it, and the other fires a trigger that waits.
 */
spl_term spl_with_token_terminals(spl_access *access, spl_term state, sampler_token token,
                                  spl_term after_bytes);
spl_term spl_state_at_token_end(spl_access *access, spl_term state);

/* The first byte from `byte` on that the state can read. Above 255 if there is none. */
unsigned spl_next_readable_byte(spl_access *access, spl_term state, unsigned byte);

/* Whether some token can come next that is read by its id. */
bool spl_reads_token_terminal(spl_access *access, spl_term state);

/* The one byte that can come next, or -1. */
int spl_grammar_forced_byte(spl_access *access, spl_term state);

/* The first words of a mask: at most as many as the vocabulary has. */
typedef struct spl_token_mask {
    uint32_t *bits;
    size_t words;
} spl_token_mask;

static inline bool spl_token_mask_has(spl_token_mask mask, sampler_token token)
{
    return (size_t)token / 32 < mask.words && mask.bits[token / 32] >> token % 32 & 1;
}

/* The mask has the token. */
static inline void spl_token_mask_remove(spl_token_mask mask, sampler_token token)
{
    mask.bits[token / 32] &= ~(UINT32_C(1) << token % 32);
}

void spl_grammar_mask(spl_access *access, spl_term state, spl_token_mask mask);

/*
 * Corrects a state's mask for further end tokens, given as spl_range. Returns one that the mask had
 * allowed and now does not, or SAMPLER_NO_TOKEN.
 */
sampler_token spl_mask_end_tokens(spl_access *access, spl_term state, const spl_buffer *ranges,
                                  spl_token_mask mask);

#endif
