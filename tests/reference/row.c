#include "reference/row.h"

#include "support/test.h"

struct row row_new(size_t size)
{
    struct row row = {new_array(size, sizeof(double)), size};
    for (size_t i = 0; i < size; i++)
        row.logits[i] = -INFINITY;
    return row;
}

struct row row_from_floats(const float *logits, size_t count, size_t size)
{
    struct row row = row_new(size);
    for (size_t i = 0; i < count && i < size; i++)
        if (!isnan(logits[i]))
            row.logits[i] = logits[i];
    return row;
}

struct row row_clone(struct row row)
{
    struct row clone = row_new(row.size);
    memcpy(clone.logits, row.logits, row.size * sizeof(double));
    return clone;
}

void row_free(struct row row)
{
    free(row.logits);
}

bool row_is_live(struct row row, sampler_token token)
{
    return token >= 0 && (size_t)token < row.size && row.logits[token] > -INFINITY;
}

size_t row_count(struct row row)
{
    size_t count = 0;
    for (size_t i = 0; i < row.size; i++)
        count += row.logits[i] > -INFINITY;
    return count;
}

sampler_token row_best(struct row row)
{
    sampler_token best = SAMPLER_NO_TOKEN;
    double max = -INFINITY;
    for (size_t i = 0; i < row.size; i++) {
        if (row.logits[i] > max) {
            max = row.logits[i];
            best = (sampler_token)i;
        }
    }
    return best;
}

double row_max(struct row row)
{
    sampler_token best = row_best(row);
    return best == SAMPLER_NO_TOKEN ? -INFINITY : row.logits[best];
}

sampler_token row_next(struct row row, sampler_token token)
{
    for (size_t i = token > 0 ? (size_t)token : 0; i < row.size; i++)
        if (row.logits[i] > -INFINITY)
            return (sampler_token)i;
    return SAMPLER_NO_TOKEN;
}

/* Taking equals as 0 apart makes the tokens at +infinity share all the probability. */
static double log_weight(double logit, double max)
{
    if (logit == -INFINITY)
        return -INFINITY;
    return logit == max ? 0 : logit - max;
}

double row_log_total(struct row row)
{
    double max = row_max(row);
    double total = 0;
    for (size_t i = 0; i < row.size; i++)
        total += exp(log_weight(row.logits[i], max));
    return log(total);
}

struct row row_log_probs(struct row row)
{
    double max = row_max(row);
    double log_total = row_log_total(row);
    struct row log_probs = row_new(row.size);
    for (size_t i = 0; i < row.size; i++)
        if (row.logits[i] > -INFINITY)
            log_probs.logits[i] = log_weight(row.logits[i], max) - log_total;
    return log_probs;
}

double row_entropy(struct row row)
{
    struct row log_probs = row_log_probs(row);
    double entropy = 0;
    for (size_t i = 0; i < row.size; i++)
        if (log_probs.logits[i] > -INFINITY)
            entropy -= exp(log_probs.logits[i]) * log_probs.logits[i];
    row_free(log_probs);
    return entropy;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    if (a->logit != b->logit)
        return a->logit > b->logit ? -1 : 1;
    return a->token - b->token;
}

void ranking_sort(struct ranking ranking)
{
    qsort(ranking.entries, ranking.count, sizeof(struct entry), compare_entries);
}

struct ranking row_rank(struct row row)
{
    struct row log_probs = row_log_probs(row);
    struct ranking ranking = {new_array(row_count(row), sizeof(struct entry)), 0};
    for (size_t i = 0; i < row.size; i++) {
        if (row.logits[i] > -INFINITY) {
            ranking.entries[ranking.count++] = (struct entry){
                .token = (sampler_token)i,
                .logit = row.logits[i],
                .log_prob = log_probs.logits[i],
            };
        }
    }
    row_free(log_probs);
    ranking_sort(ranking);
    return ranking;
}
