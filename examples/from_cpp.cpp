// Use from C++: the same header, with a unique_ptr for the chain and exceptions for the statuses.
#include <sampler.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

namespace
{

class Chain
{
  public:
    Chain(const char *text, size_t vocab_size, uint64_t seed)
        : handle(sampler_chain_new(vocab_size, seed), sampler_chain_free)
    {
        if (!handle)
            throw std::runtime_error("cannot create the chain");
        check(sampler_chain_parse(handle.get(), text));
    }

    sampler_token next(const std::vector<float> &logits)
    {
        sampler_token token = SAMPLER_NO_TOKEN;
        check(sampler_chain_sample(handle.get(), logits.data(), logits.size(), &token));
        check(sampler_chain_accept(handle.get(), token));
        return token;
    }

  private:
    void check(sampler_status status) const
    {
        if (status != SAMPLER_OK)
            throw std::runtime_error(sampler_chain_error(handle.get()));
    }

    std::unique_ptr<sampler_chain, decltype(&sampler_chain_free)> handle;
};

} // namespace

int main()
{
    try {
        // Each token that is drawn falls behind all the others, so they come in order of merit.
        const std::vector<float> logits = {1.0F, 3.0F, 0.5F, 2.0F};
        Chain chain("freq_presence(10) | greedy", logits.size(), 42);
        for (size_t step = 0; step < logits.size(); step++)
            std::cout << chain.next(logits) << '\n';
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
