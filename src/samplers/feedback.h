/* The state of a selector that steers by one running value, which moves when its draw is taken. */
#ifndef SPL_SAMPLERS_FEEDBACK_H
#define SPL_SAMPLERS_FEEDBACK_H

#include "samplers/builtin.h"

typedef struct spl_feedback {
    spl_builtin builtin; /* its data is the value before each accept, for rollback */
    const char *name;    /* of the value, as a parameter */
    double value;
    sampler_token drawn;
    double observed; /* what the selector measured of `drawn` */
} spl_feedback;

void spl_feedback_start(spl_feedback *feedback, const char *name, double value);

/* Notes the value for rollback. Returns whether `token` is the one drawn, so that it must move. */
bool spl_feedback_accept(spl_feedback *feedback, sampler_token token);

/* Entries for the vtable. */
sampler_status spl_feedback_reserve(void *state, size_t count);
void spl_feedback_rollback(void *state, size_t count);
sampler_status spl_feedback_get(const void *state, const char *parameter, double *value,
                                sampler_error *error);
sampler_status spl_feedback_set(void *state, const char *parameter, double value,
                                sampler_error *error);

#endif
