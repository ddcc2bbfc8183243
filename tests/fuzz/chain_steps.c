#include "chain_steps.h"

#include <math.h>

void choose_logits(struct choices *choices, float *logits, size_t count)
{
    float base = choose_float(choices);
    float slope = choose_flag(choices) ? choose_float(choices) : 0.125F;
    for (size_t token = 0; token < count; token++)
        logits[token] = base + slope * (float)(token * 37 % 101);

    for (size_t left = choose_below(choices, 8); left > 0; left--) {
        size_t token = choose_below(choices, count);
        logits[token] = choose_float(choices);
    }
}

bool may_add_tokens(sampler_chain *chain)
{
    return sampler_chain_find(chain, "own") != NULL;
}

void require_distribution(const float *probs, size_t count)
{
    double total = 0;
    for (size_t token = 0; token < count; token++) {
        REQUIRE(probs[token] >= 0);
        total += probs[token];
    }
    REQUIRE(fabs(total - 1) < 1e-4);
}

void step_chain(sampler_chain *chain, struct choices *choices)
{
    float logits[VOCAB_SIZE];
    float probs[VOCAB_SIZE];
    choose_logits(choices, logits, VOCAB_SIZE);
    size_t count = VOCAB_SIZE - choose_byte(choices);
    if (sampler_chain_probs(chain, logits, count, probs) == SAMPLER_OK)
        require_distribution(probs, count);

    sampler_token token;
    if (sampler_chain_sample(chain, logits, count, &token) != SAMPLER_OK) {
        require_explained(sampler_chain_error_details(chain));
        return;
    }
    REQUIRE(token >= 0 && (size_t)token < count);
    REQUIRE(logits[token] > -INFINITY || may_add_tokens(chain));
    if (sampler_chain_accept(chain, token) != SAMPLER_OK)
        require_explained(sampler_chain_error_details(chain));
}
