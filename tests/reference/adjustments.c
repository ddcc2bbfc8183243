#include "reference/samplers.h"

#include "support/test.h"

#include <float.h>

double within_float_range(double logit)
{
    return isfinite(logit) ? fmax(fmin(logit, FLT_MAX), -FLT_MAX) : logit;
}

/* How often each token occurs in the window. The caller frees the result. */
static size_t *count_occurrences(size_t size, sampler_history history, int32_t last_n, bool prompt)
{
    size_t *occurrences = new_array(size, sizeof *occurrences);
    for (size_t i = 0; i < history.count; i++) {
        sampler_token token = history.tokens[i];
        bool in_window = last_n < 0 || history.count - i <= (size_t)last_n;
        bool is_prompt = history.is_prompt && history.is_prompt[i];
        if (in_window && (prompt || !is_prompt) && token >= 0 && (size_t)token < size)
            occurrences[token]++;
    }
    return occurrences;
}

void reference_repetition(struct row row, sampler_history history, double penalty, int32_t last_n)
{
    size_t *occurrences = count_occurrences(row.size, history, last_n, true);
    for (size_t i = 0; i < row.size; i++) {
        double logit = row.logits[i];
        if (occurrences[i] > 0)
            row.logits[i] = within_float_range(logit > 0 ? logit / penalty : logit * penalty);
    }
    free(occurrences);
}

void reference_freq_presence(struct row row, sampler_history history, double frequency,
                             double presence, int32_t last_n, bool prompt)
{
    size_t *occurrences = count_occurrences(row.size, history, last_n, prompt);
    for (size_t i = 0; i < row.size; i++)
        if (occurrences[i] > 0)
            row.logits[i] -= (double)occurrences[i] * frequency + presence;
    free(occurrences);
}

void reference_bias(struct row row, const sampler_token *tokens, const float *amounts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (row_is_live(row, tokens[i])) {
            double *logit = &row.logits[tokens[i]];
            *logit = amounts[i] == -INFINITY ? -INFINITY : *logit + amounts[i];
        }
    }
}

void reference_restore(struct row row, struct row before, const sampler_token *tokens, size_t count)
{
    for (size_t i = 0; i < count; i++)
        row.logits[tokens[i]] = before.logits[tokens[i]];
}

void reference_allow(struct row row, const sampler_token *tokens, size_t count)
{
    struct row before = row_clone(row);
    for (size_t i = 0; i < row.size; i++)
        row.logits[i] = -INFINITY;
    reference_restore(row, before, tokens, count);
    row_free(before);
}

void reference_mask(struct row row, const uint32_t *bits, size_t words)
{
    for (size_t i = 0; i < row.size; i++) {
        bool allowed = i / 32 < words && (bits[i / 32] >> (i % 32) & 1) != 0;
        if (!allowed)
            row.logits[i] = -INFINITY;
    }
}

void reference_temperature(struct row row, double t)
{
    if (t == 0) {
        reference_keep_best(row, 1);
        return;
    }
    double max = row_max(row);
    double shift = isfinite(max) && fabs(max / t) > FLT_MAX ? max : 0;
    for (size_t i = 0; i < row.size; i++) {
        double logit = (row.logits[i] - shift) / t;
        row.logits[i] = logit < -FLT_MAX ? -INFINITY : logit;
    }
}

void reference_dynamic_temperature(struct row row, double t, double range, double exponent,
                                   struct nudge nudge)
{
    double live = (double)row_count(row);
    if (range > 0 && live == 1)
        return;
    if (range > 0) {
        /* Each token's weight is rounded to 1e-12 of the best one's. */
        double entropy = row_entropy(row);
        entropy += nudge.statistic * (2e-6 * entropy + 2e-11 * live);
        double flatness = fmin(fmax(entropy / log(live), 0), 1);
        double lowest = fmax(0, t - range);
        t = lowest + (t + range - lowest) * pow(flatness, exponent);
    }
    reference_temperature(row, t);
}

void reference_smoothing(struct row row, double factor, double curve, struct nudge nudge)
{
    double max = row_max(row);
    for (size_t i = 0; factor > 0 && isfinite(max) && i < row.size; i++) {
        if (row.logits[i] == -INFINITY)
            continue;
        double d = row.logits[i] - max;
        double change = -factor * (3 - curve) / 2 * d * d + factor * (curve - 1) / 2 * d * d * d;
        double error = FLT_EPSILON * (fabs(max) + 4 * fabs(change));
        row.logits[i] = within_float_range(max + change + nudge.statistic * error);
    }
}

void reference_guidance(struct row row, struct row negative, double scale)
{
    struct row a = row_log_probs(row);
    struct row b = row_log_probs(negative);
    for (size_t i = 0; scale != 1 && i < row.size; i++) {
        bool in_both = a.logits[i] > -INFINITY && b.logits[i] > -INFINITY;
        row.logits[i] = in_both ? b.logits[i] + scale * (a.logits[i] - b.logits[i]) : a.logits[i];
    }
    row_free(a);
    row_free(b);
}
