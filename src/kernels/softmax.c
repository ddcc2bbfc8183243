/* The softmax of a plain array. */
#include "base/numeric.h"
#include "base/subnormals.h"
#include "kernels/kernels.h"

/* The caller's array as whole blocks and a padded tail, since kernels read past a count. */
typedef struct measured_array {
    const spl_kernels *kernels;
    size_t whole;
    size_t rest;
    float tail[SPL_BLOCK];
    float top;
    uint64_t mass;
} measured_array;

/* Leaves the whole blocks in `out` with NaN as -infinity, and finds their maximum and mass. */
static sampler_status measure(measured_array *array, const float *logits, size_t count, float *out)
{
    if (count > 0 && (!logits || !out))
        return SAMPLER_ERROR_INVALID;
    if (count > SAMPLER_MAX_VOCAB)
        return SAMPLER_ERROR_LIMIT;
    size_t first_live = 0;
    while (first_live < count && !(logits[first_live] > -INFINITY))
        first_live++;
    if (first_live == count)
        return SAMPLER_ERROR_NO_CANDIDATE;

    const spl_kernels *kernels = spl_kernels_best();
    size_t rest = count % SPL_BLOCK;
    size_t whole = count - rest;
    *array = (measured_array){.kernels = kernels, .whole = whole, .rest = rest};
    memcpy(array->tail, logits + whole, rest * sizeof *logits);
    kernels->clean(array->tail, rest, array->tail);
    kernels->clean(logits, whole, out);

    array->top = fmaxf(kernels->max(out, whole), kernels->max(array->tail, rest));
    array->mass =
        kernels->mass(out, whole, array->top) + kernels->mass(array->tail, rest, array->top);
    return SAMPLER_OK;
}

sampler_status sampler_softmax(const float *logits, size_t count, float *out)
{
    SPL_KEEP_SUBNORMALS(sampler_status, sampler_softmax(logits, count, out));
    measured_array array;
    sampler_status status = measure(&array, logits, count, out);
    if (status != SAMPLER_OK)
        return status;

    array.kernels->weights(out, array.whole, array.top, (float)array.mass, out);
    array.kernels->weights(array.tail, array.rest, array.top, (float)array.mass, array.tail);
    memcpy(out + array.whole, array.tail, array.rest * sizeof *out);
    return SAMPLER_OK;
}

sampler_status sampler_log_softmax(const float *logits, size_t count, float *out)
{
    SPL_KEEP_SUBNORMALS(sampler_status, sampler_log_softmax(logits, count, out));
    measured_array array;
    sampler_status status = measure(&array, logits, count, out);
    if (status != SAMPLER_OK)
        return status;

    float log_total = (float)spl_log((double)array.mass / SPL_TOP_WEIGHT);
    array.kernels->log_probs(out, array.whole, array.top, log_total, out);
    array.kernels->log_probs(array.tail, array.rest, array.top, log_total, array.tail);
    memcpy(out + array.whole, array.tail, array.rest * sizeof *out);
    return SAMPLER_OK;
}
