#include "reference/samplers.h"

#include "support/test.h"

#include <float.h>

void reference_greedy(struct row row)
{
    reference_keep_best(row, 1);
}

void reference_sequential(struct row row, uint64_t index)
{
    sampler_token token = row_next(row, (sampler_token)(index % row.size));
    if (token == SAMPLER_NO_TOKEN)
        token = row_next(row, 0);
    reference_allow(row, &token, token == SAMPLER_NO_TOKEN ? 0 : 1);
}

/* The exponent of the power law that fits the best `m` tokens, by least squares. */
static double zipf_exponent(struct row row, size_t m)
{
    struct ranking ranking = row_rank(row);
    double products = 0;
    double squares = 0;
    for (size_t j = 1; j < m && j < ranking.count; j++) {
        double t = log((double)(j + 1) / (double)j);
        products += t * (ranking.entries[j - 1].logit - ranking.entries[j].logit);
        squares += t * t;
    }
    free(ranking.entries);
    return products / squares;
}

void reference_mirostat_v1(struct row row, double mu, size_t m, struct nudge nudge)
{
    size_t live = row_count(row);
    if (live <= 1)
        return;
    if (row_max(row) == INFINITY) {
        /* No power law fits, so any number of the best tokens will do. */
        reference_keep_best(row, nudge.cut > 0 ? live : 1);
        return;
    }
    double s = zipf_exponent(row, m);
    if (s == 0)
        return;
    double e = s - 1;
    double vocab_size = (double)row.size;
    double k = fabs(e) < 1e-9 ? exp2(mu) / log(vocab_size)
                              : pow(e * exp2(mu) / (1 - pow(vocab_size, -e)), 1 / s);
    k *= 1 + nudge.cut * 1e-6;
    reference_keep_best(row, (size_t)fmax(1, fmin(floor(k), (double)live)));
}

void reference_mirostat_v2(struct row row, double mu, struct nudge nudge)
{
    double error = 1e-6 + FLT_EPSILON * fabs(mu);
    struct row log_probs = row_log_probs(row);
    size_t count = 0;
    for (size_t i = 0; i < row.size; i++)
        count += -log_probs.logits[i] / log(2) <= mu + nudge.cut * error;
    row_free(log_probs);
    reference_keep_best(row, count > 0 ? count : 1);
}

void reference_adaptive_p(struct row row, double target, double mean, struct nudge nudge)
{
    double aim = fmin(fmax(2 * target - mean, 0), 1);
    struct row log_probs = row_log_probs(row);
    for (size_t i = 0; target >= 0 && i < row.size; i++) {
        double x = fabs(exp(log_probs.logits[i]) - aim) / 0.3;
        if (row.logits[i] > -INFINITY)
            row.logits[i] = 5 - 10 * x * x / (1 + x) + nudge.statistic * 1e-5;
    }
    row_free(log_probs);
}

double reference_next_mu(double mu, double tau, double eta, double prob)
{
    return mu - eta * (-log2(prob) - tau);
}

sampler_token reference_draw(struct row row, double u)
{
    struct row log_probs = row_log_probs(row);
    sampler_token token = SAMPLER_NO_TOKEN;
    double sum = 0;
    for (size_t i = 0; i < row.size && sum <= fmax(u, 0); i++) {
        double prob = exp(log_probs.logits[i]);
        if (prob > 0) {
            token = (sampler_token)i;
            sum += prob;
        }
    }
    row_free(log_probs);
    return token;
}
