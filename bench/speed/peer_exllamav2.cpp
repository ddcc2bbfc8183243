// exllamav2 as a contender. Its own entry point needs PyTorch, so this calls the C++ functions
// under it in the same way: penalties on the logits, one softmax, filters on the probabilities,
// each followed by a normalisation, and a draw. Unlike that one, it keeps its arrays between steps.
#include <sampler.h>

extern "C" {
#include "peers.h"
}

#include <cpp/sampling.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <string_view>
#include <vector>

namespace
{

// Its softmax writes whole groups of 32, with aligned stores.
struct alignas(64) group {
    float probs[32];
};

struct penalties {
    float repetition = 1, frequency = 0, presence = 0;
    int last_n = 0;
};

struct mirostat {
    float tau = 0, eta = 0, mu = 0;
};

struct peer {
    penalties penalty;
    float temperature = 1, exponent = 1;
    std::vector<std::function<int(int count)>> filters; // each returns how many are left
    mirostat feedback;

    std::vector<group> groups;
    std::vector<int> tokens;
    int best = -1; // where the largest probability is, until a filter has moved it
    std::vector<uint64_t> history;
    const sampler_token *script = nullptr;
    std::mt19937 random;

    float *probs()
    {
        return reinterpret_cast<float *>(groups.data());
    }
};

float parameter(const sampler_stage *stage, const char *name)
{
    double value = NAN;
    sampler_stage_get(stage, name, &value, nullptr);
    return static_cast<float>(value);
}

// Both kinds of penalty go into one pass, so they must share a window.
bool add_penalty(penalties &penalty, const sampler_stage *stage, std::string_view name)
{
    int last_n = static_cast<int>(parameter(stage, "last_n"));
    if (penalty.last_n != 0 && penalty.last_n != last_n)
        return false;
    penalty.last_n = last_n;
    if (name == "repetition") {
        penalty.repetition = parameter(stage, "penalty");
    } else {
        penalty.frequency = parameter(stage, "frequency");
        penalty.presence = parameter(stage, "presence");
    }
    return true;
}

void add_filter(peer &p, int (*filter)(int, float *, int *, float), float value)
{
    p.filters.emplace_back([&p, filter, value](int count) {
        count = filter(count, p.probs(), p.tokens.data(), value);
        normalize_cpu(count, p.probs());
        return count;
    });
}

void add_top_k(peer &p, int k)
{
    p.filters.emplace_back([&p, k](int count) {
        if (k > 0 && k < count) {
            count = top_k_cpu(count, p.probs(), p.tokens.data(), k, p.best);
            normalize_cpu(count, p.probs());
        }
        return count;
    });
}

void add_late_temperature(peer &p, float temperature, float least, float most, float exponent)
{
    p.filters.emplace_back([=, &p](int count) {
        return post_softmax_temperature(count, p.probs(), p.tokens.data(), temperature, least, most,
                                        exponent);
    });
}

void add_mirostat(peer &p, float tau, float eta)
{
    p.feedback = {tau, eta, 0};
    p.filters.emplace_back([=, &p](int count) {
        count = mirostat_pre_cpu(count, p.probs(), p.tokens.data(), p.feedback.mu, tau, eta);
        normalize_cpu(count, p.probs());
        return count;
    });
}

// Returns false if exllamav2 has no such sampler, or none at this place in a chain.
bool add_stage(peer &p, const sampler_stage *stage)
{
    std::string_view name = sampler_stage_name(stage);
    auto value = [stage](const char *key) { return parameter(stage, key); };
    bool is_first = p.filters.empty() && p.temperature == 1 && p.exponent == 1;
    if (name == "repetition" || name == "freq_presence")
        return is_first && add_penalty(p.penalty, stage, name);

    if (name == "greedy" || (name == "temperature" && value("t") == 0)) {
        add_top_k(p, 1);
    } else if (name == "temperature" && is_first) {
        p.temperature = value("t");
    } else if (name == "smoothing" && is_first && value("curve") == 1 && value("factor") > 0) {
        p.temperature = 1 / value("factor");
        p.exponent = 2;
    } else if (name == "temperature") {
        add_late_temperature(p, value("t"), 0, 0, 1);
    } else if (name == "dynamic_temperature") {
        add_late_temperature(p, value("t"), std::max(value("t") - value("range"), 0.0F),
                             value("t") + value("range"), value("exponent"));
    } else if (name == "top_k") {
        add_top_k(p, static_cast<int>(value("k")));
    } else if (name == "top_p") {
        add_filter(p, top_p_cpu, value("p"));
    } else if (name == "top_a" && value("exponent") == 2) {
        add_filter(p, top_a_cpu, value("a"));
    } else if (name == "min_p") {
        add_filter(p, min_p_cpu, value("p"));
    } else if (name == "tail_free") {
        add_filter(p, tfs_cpu, value("z"));
    } else if (name == "typical") {
        add_filter(p, typical_cpu, value("p"));
    } else if (name == "mirostat_v2") {
        add_mirostat(p, value("tau"), value("eta"));
    } else {
        return name == "dist";
    }
    return true;
}

void *start(const contender *, const task *task)
{
    std::unique_ptr<sampler_chain, void (*)(sampler_chain *)> ours(
        sampler_chain_new(task->width, task->seed), sampler_chain_free);
    if (sampler_chain_parse(ours.get(), task->chain) != SAMPLER_OK)
        return nullptr;
    auto p = std::make_unique<peer>();
    for (size_t i = 0; i < sampler_chain_length(ours.get()); i++) {
        if (!add_stage(*p, sampler_chain_stage(ours.get(), i)))
            return nullptr;
    }
    p->groups.resize(task->width / 32 + 1);
    p->tokens.resize(task->width + 1);
    p->history.reserve(task->prompt_length + task->most_steps);
    p->history.assign(task->prompt, task->prompt + task->prompt_length);
    p->script = task->script;
    return p.release();
}

void step(void *state, void *row, size_t width)
{
    peer &p = *static_cast<peer *>(state);
    auto *logits = static_cast<float *>(row);
    int count = static_cast<int>(width);
    if (p.penalty.last_n != 0)
        apply_rep_penalty_cpu(count, p.history.data(), p.penalty.repetition, p.penalty.last_n, 0,
                              p.penalty.frequency, p.penalty.presence,
                              static_cast<int>(p.history.size()), logits);
    p.best = softmax_cpu(count, p.temperature, logits, nullptr, p.exponent, p.probs());
    std::iota(p.tokens.begin(), p.tokens.end(), 0);
    for (const auto &filter : p.filters) {
        if (count > 1)
            count = filter(count);
        p.best = -1;
    }
    float uniform = std::uniform_real_distribution<float>(0, 0.9998F)(p.random);
    multinomial_cpu(count, p.probs(), p.tokens.data(), uniform);
    if (p.feedback.tau > 0)
        p.feedback.mu = mirostat_post_cpu(count, p.probs(), p.tokens.data(), p.feedback.mu,
                                          p.feedback.tau, p.feedback.eta);
    p.history.push_back(static_cast<uint64_t>(p.script ? *p.script++ : p.tokens[0]));
}

void stop(void *state)
{
    delete static_cast<peer *>(state);
}

} // namespace

const contender exllamav2_contender = {"exllamav2", ROLE_PEER, start, step, stop, nullptr, nullptr};
