#include "top_list.h"

#include <math.h>
#include <stdlib.h>

struct listed {
    float logit;
    sampler_token token;
};

static int by_rank(const void *first, const void *second)
{
    const struct listed *a = first;
    const struct listed *b = second;
    if (a->logit == b->logit)
        return a->token - b->token;
    return a->logit < b->logit ? 1 : -1;
}

/* Rounded to a float, as a GPU's is. */
static double log_sum_at(const struct listed *ranked, size_t width, double temperature)
{
    double top = ranked[0].logit;
    if (isinf(top))
        return top;
    double sum = 0;
    for (size_t i = 0; i < width; i++)
        sum += exp((ranked[i].logit - top) / temperature);
    return (float)(top / temperature + log(sum));
}

sampler_rest list_best(const float *row, size_t width, float temperature, size_t count,
                       sampler_token *tokens, float *logits)
{
    struct listed *ranked = malloc(width * sizeof *ranked);
    if (!ranked)
        abort();
    for (size_t i = 0; i < width; i++)
        ranked[i] = (struct listed){isnan(row[i]) ? -INFINITY : row[i], (sampler_token)i};
    qsort(ranked, width, sizeof *ranked, by_rank);
    for (size_t i = 0; i < count; i++) {
        tokens[i] = ranked[i].token;
        logits[i] = ranked[i].logit;
    }
    sampler_rest rest = {logits[count - 1], temperature, log_sum_at(ranked, width, temperature),
                         log_sum_at(ranked, width, 1)};
    free(ranked);
    return rest;
}
