#include "reference/samplers.h"

#include "support/test.h"

#include <float.h>

/* What rounding to f32 may do to a sum of probabilities. */
static const double mass_error = 5e-7;

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* Removes all but the first `count` tokens of the ranking, and frees it. */
static void keep_first(struct row row, struct ranking ranking, size_t count)
{
    for (size_t i = count; i < ranking.count; i++)
        row.logits[ranking.entries[i].token] = -INFINITY;
    free(ranking.entries);
}

/* The length of the shortest prefix that has more than `mass`, or of the whole ranking. */
static size_t count_to_pass(struct ranking ranking, double mass)
{
    double sum = 0;
    size_t count = 0;
    while (count < ranking.count && sum <= mass)
        sum += exp(ranking.entries[count++].log_prob);
    return count;
}

void reference_keep_best(struct row row, size_t count)
{
    keep_first(row, row_rank(row), count);
}

void reference_keep_above(struct row row, double threshold, size_t min_keep)
{
    size_t count = 0;
    for (size_t i = 0; i < row.size; i++)
        count += row.logits[i] >= threshold;
    reference_keep_best(row, larger(count, min_keep));
}

void reference_keep_mass(struct row row, double mass, size_t min_keep, struct nudge nudge)
{
    struct ranking ranking = row_rank(row);
    size_t count = count_to_pass(ranking, mass + nudge.cut * mass_error);
    keep_first(row, ranking, larger(count, larger(min_keep, 1)));
}

void reference_top_k(struct row row, int32_t k, size_t min_keep)
{
    if (k > 0)
        reference_keep_best(row, larger((size_t)k, min_keep));
}

void reference_top_p(struct row row, double p, size_t min_keep, struct nudge nudge)
{
    if (p < 1)
        reference_keep_mass(row, p - 1e-6, min_keep, nudge);
}

void reference_min_p(struct row row, double p, size_t min_keep, struct nudge nudge)
{
    if (p == 0)
        return;
    double threshold = row_max(row) + log(p);
    if (p < 1 && isfinite(threshold))
        threshold -= nudge.cut * (fabs(threshold) - log(p)) * FLT_EPSILON;
    reference_keep_above(row, threshold, larger(min_keep, 1));
}

void reference_typical(struct row row, double p, size_t min_keep, struct nudge nudge)
{
    if (p >= 1)
        return;

    /* The log total is in every surprise too, so only the rest of the entropy can do harm. */
    double entropy = row_entropy(row);
    entropy += nudge.statistic * (1e-12 + 2e-6 * (entropy - row_log_total(row)));

    struct ranking ranking = row_rank(row);
    for (size_t i = 0; i < ranking.count; i++)
        ranking.entries[i].score = fabs(-ranking.entries[i].log_prob - entropy);
    ranking_sort(ranking);
    size_t count = count_to_pass(ranking, p + nudge.cut * mass_error);
    keep_first(row, ranking, larger(count, larger(min_keep, 1)));
}

/* The size of the second difference of the probabilities at rank `j`, which counts from 1. */
static double curvature(struct ranking ranking, size_t j)
{
    const struct entry *at = &ranking.entries[j - 1];
    return fabs(exp(at[0].log_prob) - 2 * exp(at[1].log_prob) + exp(at[2].log_prob));
}

void reference_tail_free(struct row row, double z, size_t min_keep, struct nudge nudge)
{
    if (z >= 1 || row_count(row) <= 2)
        return;
    struct ranking ranking = row_rank(row);
    size_t terms = ranking.count - 2;
    double total = 0;
    for (size_t j = 1; j <= terms; j++)
        total += curvature(ranking, j);
    bool flat = total + nudge.statistic * mass_error <= 1e-6;
    double cut = z + nudge.cut * (flat ? mass_error : mass_error / total);

    size_t count = ranking.count;
    double sum = 0;
    for (size_t j = 1; j <= terms; j++) {
        sum += flat ? 1 / (double)terms : curvature(ranking, j) / total;
        if (sum > cut && j - 1 >= larger(min_keep, 1)) {
            count = j - 1;
            break;
        }
    }
    keep_first(row, ranking, count);
}

/* How many tokens reach a log-probability. One that does so on paper may fall 1e-6 short. */
static size_t count_reaching(struct ranking ranking, double log_prob, struct nudge nudge)
{
    if (isfinite(log_prob))
        log_prob -= 1e-6 + nudge.cut * 1e-6 * (1 + fabs(log_prob));
    size_t count = 0;
    while (count < ranking.count && ranking.entries[count].log_prob >= log_prob)
        count++;
    return count;
}

static void keep_probabilities_from(struct row row, double least, size_t min_keep,
                                    struct nudge nudge)
{
    struct ranking ranking = row_rank(row);
    size_t count = count_reaching(ranking, log(least), nudge);
    keep_first(row, ranking, larger(count, larger(min_keep, 1)));
}

void reference_top_a(struct row row, double a, double exponent, size_t min_keep, struct nudge nudge)
{
    keep_probabilities_from(row, a * pow(exp(-row_log_total(row)), exponent), min_keep, nudge);
}

void reference_epsilon(struct row row, double epsilon, size_t min_keep, struct nudge nudge)
{
    if (epsilon < 1)
        keep_probabilities_from(row, epsilon, min_keep, nudge);
}

void reference_eta(struct row row, double epsilon, size_t min_keep, struct nudge nudge)
{
    if (epsilon < 1)
        keep_probabilities_from(row, fmin(epsilon, sqrt(epsilon) * exp(-row_entropy(row))),
                                min_keep, nudge);
}

/* Of the finite logits. */
static double standard_deviation(struct row row)
{
    double count = 0;
    double sum = 0;
    for (size_t i = 0; i < row.size; i++) {
        count += isfinite(row.logits[i]) ? 1 : 0;
        sum += isfinite(row.logits[i]) ? row.logits[i] : 0;
    }
    double squares = 0;
    for (size_t i = 0; i < row.size; i++)
        squares += isfinite(row.logits[i]) ? pow(row.logits[i] - sum / count, 2) : 0;
    return count > 0 ? sqrt(squares / count) : 0;
}

void reference_top_n_sigma(struct row row, double n, size_t min_keep, struct nudge nudge)
{
    double reach = n * standard_deviation(row) * (1 + nudge.cut * 2e-6);
    if (n > 0)
        reference_keep_above(row, row_max(row) - reach, larger(min_keep, 1));
}

void reference_top_h(struct row row, double h, size_t min_keep, struct nudge nudge)
{
    struct ranking ranking = row_rank(row);
    size_t candidates = ranking.count < 100 ? ranking.count : 100;
    double gaps[100];
    double others = 0;
    for (size_t i = 0; i < candidates; i++) {
        double logit = ranking.entries[i].logit;
        gaps[i] = logit == ranking.entries[0].logit ? 0 : logit - ranking.entries[0].logit;
        others += i > 0 ? exp(gaps[i]) : 0;
    }
    double sums[101] = {0};
    for (size_t i = 0; i < candidates; i++) {
        double log_prob = gaps[i] - log1p(others);
        sums[i + 1] = sums[i] - (log_prob > -707 ? exp(log_prob) * log_prob : 0);
    }
    double allowed = h * sums[candidates] * (1 + 1e-6 + nudge.cut * mass_error);
    size_t count = 0;
    while (count < candidates && (h == 1 || sums[count + 1] < allowed))
        count++;
    keep_first(row, ranking, larger(count, larger(min_keep, 1)));
}

void reference_xtc(struct row row, double threshold, size_t min_keep, sampler_sequence spared,
                   struct nudge nudge)
{
    struct ranking ranking = row_rank(row);
    size_t removed = larger(count_reaching(ranking, log(threshold), nudge), 1) - 1;
    bool acts = threshold <= 0.5 && ranking.count - removed >= min_keep;

    struct row rest = row_clone(row);
    for (size_t i = 0; i < removed; i++)
        rest.logits[ranking.entries[i].token] = -INFINITY;
    for (size_t i = 0; i < spared.count; i++)
        acts = acts && row_is_live(rest, spared.tokens[i]) == row_is_live(row, spared.tokens[i]);
    if (acts)
        memcpy(row.logits, rest.logits, row.size * sizeof *row.logits);
    row_free(rest);
    free(ranking.entries);
}
