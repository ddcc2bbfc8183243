/* The smallest use: build a chain, hand it a row of logits, and commit the token that it draws. */
#include <sampler.h>

#include <stdio.h>

int main(void)
{
    static const char *const words[] = {"the", "cat", "sat", "on", "mat"};
    const float logits[] = {2.0F, 1.5F, 1.0F, -1.0F, -3.0F};
    const size_t vocab_size = sizeof logits / sizeof *logits;

    sampler_chain *chain = sampler_chain_new(vocab_size, 42);
    if (!chain)
        return 1;

    sampler_status status = sampler_chain_parse(chain, "top_k(3) | temperature(0.8) | dist");
    for (int step = 0; step < 8 && status == SAMPLER_OK; step++) {
        sampler_token token;
        status = sampler_chain_sample(chain, logits, vocab_size, &token);
        if (status != SAMPLER_OK)
            break;
        puts(words[token]);
        status = sampler_chain_accept(chain, token);
    }

    if (status != SAMPLER_OK)
        fprintf(stderr, "%s\n", sampler_chain_error(chain));
    sampler_chain_free(chain);
    return status != SAMPLER_OK;
}
