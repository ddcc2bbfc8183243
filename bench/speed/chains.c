#include "chains.h"

#include "random.h"
#include "tool.h"

#include <math.h>

#define THIRTY_KEYS                                                                                \
    "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, "              \
    "23, 24, 25, 26, 27, 28, 29, 30"

const struct chain_case chain_cases[] = {
    {"greedy", "truncating", .text = "greedy"},
    {"default", "truncating", .text = DEFAULT_CHAIN},
    {"penalties", "truncating", .text = "repetition(1.1, last_n=64) | " DEFAULT_CHAIN},
    {"frequency", "truncating",
     .text = "repetition(1.1, last_n=64) | freq_presence(0.1, presence=0.1) | " DEFAULT_CHAIN},
    {"min-p", "truncating", .text = "min_p(0.05) | temperature(0.8) | dist"},
    {"top-h", "truncating", .text = "temperature(0.8) | top_h(0.6) | dist"},
    {"temperature", "whole-row", .text = "temperature(0.8) | dist"},
    {"top-p", "whole-row", .text = "temperature(0.8) | top_p(0.95) | dist"},
    {"typical", "whole-row", .text = "typical(0.95) | dist"},
    {"tail-free", "whole-row", .text = "tail_free(0.95) | dist"},
    {"mirostat-v1", "whole-row", .text = "mirostat_v1(tau=5, eta=0.1, m=100)"},
    {"mirostat-v2", "whole-row", .text = "mirostat_v2(tau=5, eta=0.1)"},
    {"top-a", "whole-row", .text = "top_a(0.2) | dist"},
    {"top-n-sigma", "whole-row", .text = "top_n_sigma(1.5) | dist"},
    {"epsilon", "whole-row", .text = "epsilon(0.0003) | dist"},
    {"eta", "whole-row", .text = "eta(0.0003) | dist"},
    {"xtc", "whole-row", .text = "xtc(0.5, threshold=0.1) | dist"},
    {"dry", "whole-row", .text = "dry(0.8, last_n=1024) | dist"},
    {"dynamic-temp", "whole-row", .text = "dynamic_temperature(0.8, range=0.4) | dist"},
    {"smoothing", "whole-row", .text = "smoothing(0.3) | dist"},
    {"adaptive-p", "whole-row", .text = "adaptive_p(0.3)"},
    {"guidance", "whole-row", .text = "guidance(1.5) | dist"},
    {"bad-words", "truncating",
     .text = "sequence_bias([1, 2]:-inf, [3, 4, 5]:-inf, 6:-inf) | " DEFAULT_CHAIN},
    {"min-tokens", "truncating", .text = "min_tokens(1000000, end=[1, 2]) | " DEFAULT_CHAIN},
    {"budget", "truncating",
     .text = "reasoning_budget(1000000, started=true, end=[1, 2]) | " DEFAULT_CHAIN},
    {"dry-text", "history", .text = "dry(0.8, last_n=32768) | " DEFAULT_CHAIN,
     .history = HISTORY_TEXT},
    {"dry-loop", "history", .text = "dry(0.8, last_n=32768) | " DEFAULT_CHAIN,
     .history = HISTORY_ONE_TOKEN},
    {"ngram-text", "history", .text = "no_repeat_ngram(3, last_n=32768) | " DEFAULT_CHAIN,
     .history = HISTORY_TEXT},
    {"watermark", "history", DEFAULT_FILTERS " | watermark(42)", .history = HISTORY_OUTPUT},
    {"mark-sglang", "history", DEFAULT_FILTERS " | watermark(42, sglang=true)",
     .history = HISTORY_OUTPUT},
    {"mark-synthid", "history", DEFAULT_FILTERS " | synthid(" THIRTY_KEYS ") | dist",
     .history = HISTORY_OUTPUT},
    {"f16", "serving", DEFAULT_CHAIN, .extras = {.type = SAMPLER_F16}},
    {"bf16", "serving", DEFAULT_CHAIN, .extras = {.type = SAMPLER_BF16}},
    {"raw-top-20", "serving", DEFAULT_CHAIN, .extras = {.top_20 = LOGPROBS_RAW}},
    {"mask", "serving", DEFAULT_CHAIN, .extras = {.is_masked = true}},
};

const size_t chain_case_count = COUNT_OF(chain_cases);

/* By Zipf's law, with the ranks scattered over the ids. */
static sampler_token random_word(uint64_t *random, size_t vocab_size)
{
    uint64_t rank = (uint64_t)pow((double)vocab_size, random_unit(random));
    return (sampler_token)(rank * 2654435761U % vocab_size);
}

/* About a third of the tokens are in phrases of 2 to 8 that have occurred before. */
static void fill_with_text(sampler_token *tokens, size_t count, size_t vocab_size)
{
    uint64_t random = 1;
    for (size_t i = 0; i < count;) {
        if (i == 0 || random_unit(&random) >= 0.1) {
            tokens[i++] = random_word(&random, vocab_size);
            continue;
        }
        size_t source = random_below(&random, i);
        for (size_t left = 2 + random_below(&random, 7); left > 0 && i < count; left--)
            tokens[i++] = tokens[source++];
    }
}

sampler_token *make_long_history(enum history_kind kind, size_t count, size_t vocab_size)
{
    sampler_token *tokens = allocate(count, sizeof *tokens);
    if (kind != HISTORY_ONE_TOKEN)
        fill_with_text(tokens, count, vocab_size);
    return tokens;
}
