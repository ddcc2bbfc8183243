// Use from C++: sampler.hpp owns the chain, and takes a lambda as a sampler.
#include <sampler.hpp>

#include <cstdio>

namespace
{

constexpr float logits[] = {1.0F, 3.0F, 0.5F, 2.0F};

// Each token that is drawn falls behind all the others. So the favourite comes first, and then the
// rest in order of merit.
bool print_ranking(libsampler::Chain &chain, sampler_token favourite)
{
    auto favour = [favourite](sampler_set *set) { sampler_set_add(set, favourite, 5); };
    if (chain.add("favour", favour) != SAMPLER_OK ||
        chain.parse("freq_presence(10) | greedy") != SAMPLER_OK)
        return false;

    for (size_t step = 0; step < std::size(logits); step++) {
        sampler_token token = SAMPLER_NO_TOKEN;
        if (chain.sample(logits, token) != SAMPLER_OK || chain.accept(token) != SAMPLER_OK)
            return false;
        std::printf("%d\n", token);
    }
    return true;
}

} // namespace

int main()
{
    sampler_error error;
    libsampler::Chain chain(std::size(logits), 42, &error);
    if (chain && print_ranking(chain, 2))
        return 0;
    std::fprintf(stderr, "%s\n", chain ? chain.error() : error.message);
    return 1;
}
