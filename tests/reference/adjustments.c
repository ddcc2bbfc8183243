#include "reference/samplers.h"

#include "support/test.h"

#include <float.h>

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
    for (size_t i = 0; i < row.size; i++)
        if (occurrences[i] > 0)
            row.logits[i] = row.logits[i] > 0 ? row.logits[i] / penalty : row.logits[i] * penalty;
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
    for (size_t i = 0; i < row.size; i++)
        row.logits[i] = (row.logits[i] - shift) / t;
}
