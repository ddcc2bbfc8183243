/*
 * The *rest*: the tokens that a sparse row left out, of which the engine told only a bound and
 * perhaps a sum. The set's arrays hold the *listed* tokens. Each operation works on those, and uses
 * these calls to show that the rest cannot change its answer.
 *
 * Where it cannot, it *asks for the row*. That fails the step and forgets the rest, so the
 * operation and its sampler go on, harmlessly, as if the list were the whole row.
 */
#ifndef SPL_SET_REST_H
#define SPL_SET_REST_H

#include "set/set.h"

/* Starts the rest of a sparse row that has been loaded. One that contradicts it fails the step. */
void spl_rest_load(sampler_set *set, const sampler_rest *given);

static inline bool spl_rest_exists(const sampler_set *set)
{
    return set->rest.count > 0;
}

static inline bool spl_rest_has(const sampler_set *set, sampler_token token)
{
    return spl_rest_exists(set) && spl_set_has_id(set, token) &&
           set->id_bits[token / 64] >> token % 64 & 1;
}

/* ---- Asking for the row. `what` is the thing that cannot be told, for the message. ----------- */

/* There must be a rest. */
void spl_rest_ask(sampler_set *set, const char *what);

/* These ask unless there is no rest, or it is as they require. */
static inline void spl_rest_require_none(sampler_set *set, const char *what)
{
    if (spl_rest_exists(set))
        spl_rest_ask(set, what);
}

static inline void spl_rest_require_below(sampler_set *set, float logit, const char *what)
{
    if (spl_rest_exists(set) && !(set->rest.max < logit))
        spl_rest_ask(set, what);
}

/* It adds nothing to the mass, nor to the moment. The set must be scanned. */
void spl_rest_require_weightless(sampler_set *set, const char *what);

/* It has no id from `first` up to `end`. */
void spl_rest_require_none_among(sampler_set *set, size_t first, size_t end);

/* ---- Following the operations --------------------------------------------------------------- */

/* The set keeps only logits that reach `low`, which ends the rest in one way or the other. */
static inline void spl_rest_cut(sampler_set *set, float low)
{
    spl_rest_require_below(set, low, "where a filter cuts");
    set->rest.count = 0;
}

/* A token of the rest gets a logit that does not depend on its own. */
void spl_rest_remove(sampler_set *set, sampler_token token);

/* How many entries of a history name a token of the rest. */
size_t spl_rest_count_in(const sampler_set *set, sampler_history history, bool prompt);

/* These need a rest. */
void spl_rest_mask(sampler_set *set, const uint32_t *bits, size_t words);
void spl_rest_scale(sampler_set *set, float factor);

/* The sum of its weights, or zeros if there is no rest. No logit of it may be above `top`. */
spl_mass_bounds spl_rest_mass(const sampler_set *set, float top);

#endif
