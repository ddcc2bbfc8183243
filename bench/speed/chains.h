/* The chains that the benchmark times. */
#ifndef CHAINS_H
#define CHAINS_H

#include <sampler.h>

enum history_kind {
    HISTORY_DRAWN,    /* a short prompt, and then what the chain draws */
    HISTORY_TEXT,     /* a long text, which goes on whatever is drawn */
    HISTORY_ONE_TOKEN /* likewise, but of one token over and over */
};

struct chain_case {
    const char *name;
    const char *kind; /* "truncating" is judged in floors, and "whole-row" against the peers */
    const char *text;
    enum history_kind history;
};

extern const struct chain_case chain_cases[];
extern const size_t chain_case_count;

enum { LONG_HISTORY = 32768 };

/* The tokens of a long history, for the caller to free. */
sampler_token *make_long_history(enum history_kind kind, size_t count, size_t vocab_size);

#endif
