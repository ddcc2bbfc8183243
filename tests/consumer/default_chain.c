/* A program with the default chain and no grammar, to weigh against one without the library. */
#include <sampler.h>

int main(void)
{
#ifdef WITHOUT_LIBRARY
    return 0;
#else
    static const char text[] = "top_k(40) | top_p(0.95) | min_p(0.05) | temperature(0.8) | dist";
    const float logits[] = {0, 20, 0};
    sampler_token token;
    sampler_chain *chain = sampler_chain_new(3, 1);
    bool works = sampler_chain_parse(chain, text) == SAMPLER_OK &&
                 sampler_chain_sample(chain, logits, 3, &token) == SAMPLER_OK &&
                 sampler_chain_accept(chain, token) == SAMPLER_OK && token == 1;
    sampler_chain_free(chain);
    return !works;
#endif
}
