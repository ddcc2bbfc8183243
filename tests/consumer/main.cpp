// The installed C++ header, in a program without exceptions. Prints the version as main.c does.
#include <sampler.hpp>

#include <cstdio>

int main()
{
    const float logits[] = {3, 2, 1};
    auto ban_best = [](sampler_set *set) { sampler_set_add(set, sampler_set_best(set), -100); };

    libsampler::Chain chain(3, 1);
    sampler_token token = SAMPLER_NO_TOKEN;
    if (chain.add("ban_best", ban_best) != SAMPLER_OK || chain.parse("greedy") != SAMPLER_OK ||
        sampler_chain_sample(chain.get(), logits, 3, &token) != SAMPLER_OK || token != 1)
        return 1;
    std::printf("%s %s\n", SAMPLER_VERSION, sampler_version());
}
