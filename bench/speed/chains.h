/* The chains that the benchmark times. */
#ifndef CHAINS_H
#define CHAINS_H

#include "contender.h"

enum history_kind {
    HISTORY_DRAWN,     /* a short prompt, and then what the chain draws */
    HISTORY_TEXT,      /* a long text, whose next token is accepted in place of the draw */
    HISTORY_ONE_TOKEN, /* likewise, but of one token over and over */
    HISTORY_OUTPUT     /* the same text, as output and not as a prompt */
};

struct chain_case {
    const char *name;
    const char *kind; /* "truncating", "whole-row", "history" or "serving"; see bench/README.md */
    const char *text;
    enum history_kind history;
    struct extras extras;
};

/* Whether the case adds to the default chain, which is then timed beside it, as its baseline. */
static inline bool has_baseline(const struct chain_case *chain)
{
    return chain->history != HISTORY_DRAWN || !is_plain(chain->extras);
}

extern const struct chain_case chain_cases[];
extern const size_t chain_case_count;

enum { LONG_HISTORY = 32768 };

/* The tokens of a long history, for the caller to free. */
sampler_token *make_long_history(enum history_kind kind, size_t count, size_t vocab_size);

#endif
