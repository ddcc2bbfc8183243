/* From settings to stages. A step appends the stages of its settings, or none if they are off. */
#ifndef SPL_PRESET_BUILDERS_H
#define SPL_PRESET_BUILDERS_H

#include "preset/fields.h"

/* The steps whose place differs between formats, and that a request may put in its own order. */
typedef enum spl_step_id {
    SPL_STEP_PENALTIES,
    SPL_STEP_DRY,
    SPL_STEP_TEMPERATURE,
    SPL_STEP_TOP_K,
    SPL_STEP_TOP_P,
    SPL_STEP_MIN_P,
    SPL_STEP_TYPICAL,
    SPL_STEP_TAIL_FREE,
    SPL_STEP_TOP_A,
    SPL_STEP_TOP_N_SIGMA,
    SPL_STEP_EPSILON,
    SPL_STEP_ETA,
    SPL_STEP_XTC,
    SPL_STEP_ADAPTIVE_P, /* a selector, so it goes last wherever it is named */
    SPL_STEP_END
} spl_step_id;

/* llama.cpp's `samplers`: an array of names, or a string of letters. */
spl_field_reader spl_read_order;

/* An order ends in SPL_STEP_END. */
bool spl_order_names(const spl_step_id *order, spl_step_id step);

/* Fills the request's chain, which is empty. */
sampler_status spl_build_request(struct spl_request *request);

typedef sampler_status spl_step_fn(struct spl_request *request);

spl_step_fn spl_step_budget, spl_step_grammar, spl_step_dry;

/* The allow-list, the biases, the bans and the minimum length. */
spl_step_fn spl_step_token_rules;

/* DRY's breakers, as strings. */
spl_field_reader spl_read_breakers;

/*
 * Whether a grammar has to wait for a block of reasoning, and if so the trigger that ends the
 * block. The request has a vocabulary.
 */
sampler_status spl_reasoning_trigger(struct spl_request *request, bool *waits,
                                     sampler_trigger *trigger);

#endif
