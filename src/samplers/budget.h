/* The reasoning budget, and what it needs to know of a vocabulary. */
#ifndef SPL_SAMPLERS_BUDGET_H
#define SPL_SAMPLERS_BUDGET_H

#include "samplers/builtin.h"

/* Its parameters, and its lists. */
enum { SPL_BUDGET_TOKENS, SPL_BUDGET_STARTED };
enum { SPL_BUDGET_START, SPL_BUDGET_END, SPL_BUDGET_MESSAGE, SPL_BUDGET_PARTIAL };

/* The most bytes that can follow the first of a UTF-8 character. */
enum { SPL_MAX_CONTINUATION = 3 };

typedef enum spl_budget_phase {
    SPL_BUDGET_IDLE,
    SPL_BUDGET_COUNTING,
    SPL_BUDGET_FORCING
} spl_budget_phase;

/*
 * The length of a phase is worked out from `since`, and not counted here. So most tokens leave this
 * as it is, and need no entry in the log.
 */
typedef struct spl_budget_progress {
    uint32_t since;   /* the number of accepts when the phase began */
    uint32_t matched; /* tokens of the marker that would end the phase */
    uint8_t phase;
    uint8_t missing; /* bytes of an unfinished character */
} spl_budget_progress;

typedef struct spl_budget_change {
    uint32_t accepts; /* before the one that changed the progress */
    spl_budget_progress before;
} spl_budget_change;

typedef struct spl_budget {
    spl_builtin builtin; /* its data is the changes, for rollback */
    uint32_t accepts;    /* only differences matter, so it may wrap */
    spl_budget_progress progress;
    bool is_withdrawn;
    double former_budget; /* if so */
} spl_budget;

/* `allocator` must be checked. */
sampler_stage *spl_budget_new(int32_t budget, const sampler_budget_options *options,
                              size_t vocab_size, const sampler_allocator *allocator,
                              sampler_error *error);

/* The token that the stage selects at the next step, or SAMPLER_NO_TOKEN. */
sampler_token spl_budget_next_token(const void *state);

/* In the place of the stage's accept, for a token that someone else has seen to open the block. */
void spl_budget_accept_opening(void *state);

/* Makes the budget 0, until a reset or a new budget. So it forces the end of the block. */
void spl_budget_withdraw(spl_budget *self);

/*
 * The tokens that hold part of a character at their end. An amount n above 0 says that n bytes are
 * missing after the token, and -n that the token is nothing but n continuation bytes.
 */
extern const spl_list_type spl_partial_list;

/* Fills an empty list of that type. */
sampler_status spl_partial_list_fill(spl_list_home home, const sampler_vocab *vocab,
                                     sampler_error *error);

/* How many bytes of a character are missing after `token`, if `missing` were before it. */
int spl_missing_after(const spl_buffer *partial, sampler_token token, int missing);

#endif
