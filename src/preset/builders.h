/* From settings to stages. A builder appends the stages of its settings, unless they are off. */
#ifndef SPL_PRESET_BUILDERS_H
#define SPL_PRESET_BUILDERS_H

#include "preset/fields.h"

/* The builders whose place differs between presets, and that a request may put in its own order. */
typedef enum spl_builder_id {
    SPL_BUILDER_PENALTIES,
    SPL_BUILDER_DRY,
    SPL_BUILDER_TEMPERATURE,
    SPL_BUILDER_TOP_K,
    SPL_BUILDER_TOP_P,
    SPL_BUILDER_MIN_P,
    SPL_BUILDER_TYPICAL,
    SPL_BUILDER_TAIL_FREE,
    SPL_BUILDER_TOP_A,
    SPL_BUILDER_TOP_H,
    SPL_BUILDER_TOP_N_SIGMA,
    SPL_BUILDER_EPSILON,
    SPL_BUILDER_ETA,
    SPL_BUILDER_XTC,
    SPL_BUILDER_ADAPTIVE_P, /* a selector, so it goes last wherever it is named */
    SPL_BUILDER_END
} spl_builder_id;

/* llama.cpp's `samplers`: an array of names, or a string of letters. */
spl_field_reader spl_read_order;

/*
 * Other servers' `sampler_priority`, by name, and KoboldCpp's `sampler_order`, by number. They only
 * reorder: what they leave out keeps its place in the preset's order.
 */
spl_field_reader spl_read_priority;

/* Changes the request's order, for `temperature_last`. */
sampler_status spl_move_temperature_last(struct spl_request *request);

/* Whether the order, which ends in SPL_BUILDER_END, has this builder. */
bool spl_order_names(const spl_builder_id *order, spl_builder_id builder);

/* Fills the request's chain, which is empty. */
sampler_status spl_run_builders(struct spl_request *request);

typedef sampler_status spl_builder_fn(struct spl_request *request);

spl_builder_fn spl_build_dry, spl_build_banned_phrases;

/* The grammar, and at the front of the chain the reasoning budget. */
spl_builder_fn spl_build_turn;

/* The allow-list, the biases, the bans, the forced tokens and the minimum length. */
spl_builder_fn spl_build_token_rules;

/* DRY's breakers, as strings. */
spl_field_reader spl_read_breakers;

#endif
