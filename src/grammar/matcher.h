/* The matcher, inside. The grammar stage accepts in two calls, so that the second cannot fail. */
#ifndef SPL_GRAMMAR_MATCHER_H
#define SPL_GRAMMAR_MATCHER_H

#include "grammar/guard.h"

/*
 * A budget of tokens. All zeros is none. The functions are those of ending/deadline.c, which only a
 * program that sets a budget links. They run in a turn, with `left` tokens to go.
 */
typedef struct spl_deadline {
    /* Of the token in the trail's `ahead`, which a guard's ledger has not read yet. */
    bool (*admits)(sampler_matcher *matcher, spl_term from, spl_term to, size_t left);

    /* Returns whether it removed a token. */
    bool (*narrow)(sampler_matcher *matcher, spl_term state, size_t left, spl_token_mask mask);

    /* Both are lengths of the trail. */
    size_t last_length;   /* by which the output has ended */
    size_t first_hurried; /* at which a mask first lost a token, or 0 */
} spl_deadline;

struct sampler_matcher {
    sampler_allocator allocator;
    sampler_grammar *grammar;
    spl_trail trail;
    spl_buffer prefill, healed; /* the texts that have moved its start, for saving: see start.h */
    sampler_text prepared_text; /* one of those, until the move is made */
    spl_buffer end_tokens;      /* spl_range: its own, beside the vocabulary's */
    spl_deadline deadline;
    spl_guard *guard; /* NULL unless the grammar has checks */
    sampler_error error;
};

static inline spl_position *spl_last_position(const sampler_matcher *matcher)
{
    return spl_trail_at(&matcher->trail, spl_trail_length(&matcher->trail) - 1);
}

/* These return NULL if memory runs out. */
sampler_matcher *spl_matcher_new(sampler_grammar *grammar, const sampler_allocator *allocator);
sampler_matcher *spl_matcher_clone(const sampler_matcher *matcher,
                                   const sampler_allocator *allocator);

/* As the vtable's entries. */
sampler_status spl_matcher_copy(sampler_matcher *to, const sampler_matcher *from, bool commit);
sampler_status spl_matcher_reserve(sampler_matcher *matcher, size_t count);

/* As sampler_matcher_check, and remembers where the token leads, whatever is asked after it. */
sampler_status spl_matcher_prepare(sampler_matcher *matcher, sampler_token token);

/* These need room. The first takes the token that was last prepared. */
void spl_matcher_commit(sampler_matcher *matcher);
void spl_matcher_bypass(sampler_matcher *matcher);

bool spl_matcher_is_end_token(const sampler_matcher *matcher, sampler_token token);

/* Whether the next token is inside a block of reasoning: see spl_term_reasoning. */
bool spl_matcher_is_reasoning(const sampler_matcher *matcher);

/* The mask may be empty, unless the matcher's own end tokens are the cause. */
sampler_status spl_matcher_mask(sampler_matcher *matcher, spl_token_mask mask);

/* ---- Asking the grammar ---------------------------------------------------------------------- */

/* Both calls put the last position in `ahead`, and fail if the terms do. */

/* Calls `question` with the present state, in a turn. */
typedef void spl_matcher_question(sampler_matcher *matcher, spl_term state, void *context);
sampler_status spl_matcher_ask(sampler_matcher *matcher, spl_matcher_question *question,
                               void *context);

/* Calls `lookup` as a reader and, if that misses, again in a turn. */
typedef void spl_matcher_lookup(sampler_matcher *matcher, spl_access *access, void *context);
sampler_status spl_matcher_look_up(sampler_matcher *matcher, spl_matcher_lookup *lookup,
                                   void *context);

/* ---- Within a lookup, when `ahead` is `passed` tokens beyond the trail ---------------------- */

typedef enum spl_verdict {
    SPL_TOKEN_ALLOWED,
    SPL_TOKEN_REFUSED,
    SPL_TOKEN_REPEATS,
    SPL_TOKEN_TOO_LATE
} spl_verdict;

/* Moves `ahead` past a token. The verdict means nothing after a failure or a miss. */
spl_verdict spl_look_ahead(sampler_matcher *matcher, spl_access *access, sampler_token token,
                           size_t passed);

/* Of the budget. */
size_t spl_tokens_left(const sampler_matcher *matcher, size_t passed);

/* Whether there is a budget that may remove a token in this state. A reader then misses instead. */
bool spl_must_ask_deadline(const sampler_matcher *matcher, spl_access *access, spl_term state,
                           size_t passed);

#endif
