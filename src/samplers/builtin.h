/*
 * What the built-in samplers share. A kind lists its parameters in a table, and from that table
 * come the checks, the defaults, the chain text, get, set, clone and copy.
 */
#ifndef SPL_SAMPLERS_BUILTIN_H
#define SPL_SAMPLERS_BUILTIN_H

#include "base/memory.h"
#include "stage/stage.h"

#include <math.h>

enum { SPL_MAX_PARAMETERS = 5 };

typedef enum spl_domain {
    SPL_FINITE,
    SPL_POSITIVE,
    SPL_NOT_NEGATIVE,
    SPL_PROBABILITY,
    SPL_BOOLEAN,
    SPL_COUNT,        /* a whole number from 0 */
    SPL_COUNT_OR_ALL, /* from -1 */
    SPL_COUNT_FROM_2
} spl_domain;

#define SPL_REQUIRED NAN

typedef struct spl_parameter {
    const char *name;
    spl_domain domain;
    double fallback;
} spl_parameter;

typedef struct spl_builtin spl_builtin;

/* For a kind whose arguments are a list of tokens. */
typedef struct spl_token_list {
    bool has_amounts;
    /* Gets checked tokens, and must change nothing if it fails. */
    sampler_status (*replace)(spl_builtin *builtin, const sampler_token *tokens,
                              const float *amounts, size_t count, sampler_error *error);
    void (*write)(const spl_builtin *builtin, spl_writer *writer);
} spl_token_list;

typedef struct spl_kind {
    sampler_vtable vtable; /* without the shared entries, but it may bring its own get and set */
    spl_parameter parameters[SPL_MAX_PARAMETERS];
    const spl_token_list *list;
    size_t state_size; /* of a struct that starts with an spl_builtin and adds plain values */
} spl_kind;

struct spl_builtin {
    const spl_kind *kind;
    sampler_allocator allocator;
    size_t vocab_size;
    spl_buffer data; /* for the kind's own use */
    double values[SPL_MAX_PARAMETERS];
};

extern const spl_kind spl_repetition, spl_freq_presence, spl_bias, spl_allow, spl_mask;
extern const spl_kind spl_temperature, spl_top_k, spl_top_p, spl_min_p, spl_typical, spl_tail_free;
extern const spl_kind spl_greedy, spl_dist, spl_sequential, spl_mirostat_v1, spl_mirostat_v2;

size_t spl_kind_parameter_count(const spl_kind *kind);
bool spl_parameter_is_whole(const spl_parameter *parameter);

/* Checks a value, and rounds it to what the typed call would have taken. */
sampler_status spl_parameter_check(const spl_parameter *parameter, double *value,
                                   sampler_error *error);

/* Checks the amount of a bias. */
sampler_status spl_check_amount(sampler_token token, float amount, sampler_error *error);

/* `values` has one for each parameter. A list starts empty. `allocator` must be checked. */
sampler_stage *spl_builtin_new(const spl_kind *kind, const double *values, size_t vocab_size,
                               const sampler_allocator *allocator, sampler_error *error);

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

#endif
