/*
 * What the built-in samplers share. A kind names its numbers and its lists in two tables, and
 * from those come the checks, the defaults, the chain text, get, set, clone and copy.
 */
#ifndef SPL_SAMPLERS_BUILTIN_H
#define SPL_SAMPLERS_BUILTIN_H

#include "samplers/list.h"
#include "stage/stage.h"

#include <math.h>

enum { SPL_MAX_PARAMETERS = 5, SPL_MAX_LISTS = 4 };

typedef enum spl_domain {
    SPL_ANY_FINITE,
    SPL_POSITIVE,
    SPL_NOT_NEGATIVE,
    SPL_PROBABILITY,
    SPL_AT_MOST_1,
    SPL_DECAY, /* from 0 to 0.99 */
    SPL_FROM_1_TO_3,
    SPL_BOOLEAN,
    SPL_COUNT,        /* a whole number from 0 */
    SPL_COUNT_OR_ALL, /* from -1 */
    SPL_COUNT_FROM_2
} spl_domain;

#define SPL_NO_DEFAULT ((double)NAN)

typedef struct spl_parameter {
    const char *name;
    spl_domain domain;
    double fallback;
} spl_parameter;

typedef struct spl_list_parameter {
    const spl_list_type *type;

    /* NULL for a first list that is the stage's subject: its items stand bare in the text. */
    const char *name;
    bool required; /* it may not be empty */
} spl_list_parameter;

typedef struct spl_kind {
    sampler_vtable vtable; /* without the shared entries, but it may bring its own get and set */
    spl_parameter parameters[SPL_MAX_PARAMETERS];
    spl_list_parameter lists[SPL_MAX_LISTS];
    size_t state_size; /* of a struct that starts with an spl_builtin and adds plain values */
    size_t most_keys;  /* only in chain text, for a watermark: its keys stand first, and bare */
} spl_kind;

typedef struct spl_builtin {
    const spl_kind *kind;
    sampler_allocator allocator;
    size_t vocab_size;
    spl_buffer data; /* for the kind's own use */
    spl_buffer lists[SPL_MAX_LISTS];
    double values[SPL_MAX_PARAMETERS];
} spl_builtin;

extern const spl_kind spl_repetition, spl_freq_presence, spl_dry, spl_no_repeat_ngram;
extern const spl_kind spl_bias, spl_sequence_bias, spl_allow, spl_mask, spl_min_tokens;
extern const spl_kind spl_min_length, spl_force, spl_reasoning_budget, spl_guidance;
extern const spl_kind spl_temperature, spl_dynamic_temperature, spl_smoothing;
extern const spl_kind spl_top_k, spl_top_p, spl_min_p, spl_typical, spl_tail_free;
extern const spl_kind spl_top_a, spl_top_h, spl_top_n_sigma, spl_epsilon, spl_eta, spl_xtc;
extern const spl_kind spl_greedy, spl_dist, spl_sequential;
extern const spl_kind spl_mirostat_v1, spl_mirostat_v2, spl_adaptive_p;

size_t spl_kind_parameter_count(const spl_kind *kind);
size_t spl_kind_list_count(const spl_kind *kind);
bool spl_parameter_is_whole(const spl_parameter *parameter);

/* Checks a value, and rounds it to what the typed call would have taken. */
sampler_status spl_parameter_check(const spl_parameter *parameter, double *value,
                                   sampler_error *error);

/* Takes a value for each parameter and items for each list. `allocator` must be checked. */
sampler_stage *spl_builtin_new(const spl_kind *kind, const double *values, const spl_items *lists,
                               size_t vocab_size, const sampler_allocator *allocator,
                               sampler_error *error);

/* A failure names the list, but not the stage. */
sampler_status spl_builtin_set_list(spl_builtin *builtin, size_t list, spl_items items,
                                    sampler_error *error);

/* NULL if the stage is not built on a kind. */
spl_builtin *spl_builtin_of(const sampler_stage *stage);

sampler_status spl_builtin_get(const void *state, const char *parameter, double *value,
                               sampler_error *error);
sampler_status spl_builtin_set(void *state, const char *parameter, double value,
                               sampler_error *error);

static inline double spl_value(const void *state, size_t parameter)
{
    return ((const spl_builtin *)state)->values[parameter];
}

static inline const spl_buffer *spl_list(const void *state, size_t list)
{
    return &((const spl_builtin *)state)->lists[list];
}

/* The last `last_n` tokens of the step's history, or all of it for -1. */
sampler_history spl_recent_history(const sampler_set *set, double last_n);

/* The accepts since the last reset, or the history's output tokens if those are more. */
size_t spl_output_length(const sampler_step *step);

/* So that a token which meets a cut on paper also meets it after its logit was rounded. */
#define SPL_ROUNDING_SLACK 1e-6

#endif
