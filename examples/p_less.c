/*
 * P-less sampling, written as a sampler of one's own. It has no parameter: a token stays if it is
 * at least as likely as two independent draws are to agree, which is the sum of all p^2.
 *
 * Usage: p_less [PROBABILITY...]
 */
#include <sampler.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static sampler_status p_less_sample(void *state, sampler_set *set)
{
    (void)state;
    sampler_view view = sampler_set_softmax(set);
    double threshold = 0;
    for (size_t i = 0; i < view.count; i++)
        threshold += (double)view.probs[i] * view.probs[i];

    /* Equally likely tokens all lie on the threshold, and rounding must not drop them. */
    threshold *= 1 - 1e-6;

    size_t keep = 0;
    for (size_t i = 0; i < view.count; i++)
        keep += view.probs[i] >= threshold;
    sampler_set_keep_best(set, keep);
    return SAMPLER_OK;
}

static const sampler_vtable p_less_vtable = {
    .size = sizeof p_less_vtable,
    .name = "p_less",
    .sample = p_less_sample,
};

enum { MAX_TOKENS = 64 };

static int print_survivors(const float *logits, size_t count)
{
    sampler_chain *chain = sampler_chain_new(count, 42);
    if (!chain)
        return 1;

    sampler_candidate candidates[MAX_TOKENS];
    size_t survivors = 0;
    sampler_status status = sampler_chain_add_custom(chain, &p_less_vtable, NULL);
    if (status == SAMPLER_OK)
        status = sampler_chain_candidates(chain, logits, count, candidates, count, &survivors);
    for (size_t i = 0; i < survivors; i++)
        printf("token %d: %.6f\n", (int)candidates[i].token, candidates[i].prob);

    if (status != SAMPLER_OK)
        fprintf(stderr, "%s\n", sampler_chain_error(chain));
    sampler_chain_free(chain);
    return status != SAMPLER_OK;
}

int main(int argc, char **argv)
{
    static const char *const usual[] = {"0.1", "0.15", "0.2", "0.25", "0.3"};
    const char *const *words = argc > 1 ? (const char *const *)argv + 1 : usual;
    size_t count = argc > 1 ? (size_t)argc - 1 : sizeof usual / sizeof usual[0];

    float logits[MAX_TOKENS];
    for (size_t i = 0; i < count; i++) {
        char *end;
        double probability = strtod(words[i], &end);
        if (i == MAX_TOKENS || end == words[i] || *end || !(probability >= 0)) {
            fprintf(stderr, "give up to %d probabilities, such as: 0.7 0.2 0.1\n", MAX_TOKENS);
            return 2;
        }
        logits[i] = (float)log(probability);
    }
    return print_survivors(logits, count);
}
