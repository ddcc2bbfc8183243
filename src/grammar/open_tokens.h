/* Which of a text's last tokens may still change, once more text follows. */
#ifndef SPL_GRAMMAR_OPEN_TOKENS_H
#define SPL_GRAMMAR_OPEN_TOKENS_H

#include "terms/build.h"

/*
 * How many of the last tokens are open: at most SPL_TAIL_TOKENS. The tokens spell `text`, which
 * `state` follows. It needs the turn; with NULL for `terms`, any text may follow.
 */
size_t spl_count_open_tokens(const sampler_vocab *vocab, spl_terms *terms, spl_term state,
                             sampler_text text, const sampler_token *tokens, size_t count);

#endif
