#include "chains.h"

#include "random.h"
#include "tool.h"

#include <math.h>

const struct chain_case chain_cases[] = {
    {"greedy", "truncating", "greedy", HISTORY_DRAWN},
    {"default", "truncating", DEFAULT_CHAIN, HISTORY_DRAWN},
    {"penalties", "truncating", "repetition(1.1, last_n=64) | " DEFAULT_CHAIN, HISTORY_DRAWN},
    {"min-p", "truncating", "min_p(0.05) | temperature(0.8) | dist", HISTORY_DRAWN},
    {"temperature", "whole-row", "temperature(0.8) | dist", HISTORY_DRAWN},
    {"top-p", "whole-row", "temperature(0.8) | top_p(0.95) | dist", HISTORY_DRAWN},
    {"typical", "whole-row", "typical(0.95) | dist", HISTORY_DRAWN},
    {"tail-free", "whole-row", "tail_free(0.95) | dist", HISTORY_DRAWN},
    {"mirostat-v1", "whole-row", "mirostat_v1(tau=5, eta=0.1, m=100)", HISTORY_DRAWN},
    {"mirostat-v2", "whole-row", "mirostat_v2(tau=5, eta=0.1)", HISTORY_DRAWN},
    {"top-a", "whole-row", "top_a(0.2) | dist", HISTORY_DRAWN},
    {"top-n-sigma", "whole-row", "top_n_sigma(1.5) | dist", HISTORY_DRAWN},
    {"epsilon", "whole-row", "epsilon(0.0003) | dist", HISTORY_DRAWN},
    {"eta", "whole-row", "eta(0.0003) | dist", HISTORY_DRAWN},
    {"xtc", "whole-row", "xtc(0.5, threshold=0.1) | dist", HISTORY_DRAWN},
    {"dry", "whole-row", "dry(0.8, last_n=1024) | dist", HISTORY_DRAWN},
    {"dynamic-temp", "whole-row", "dynamic_temperature(0.8, range=0.4) | dist", HISTORY_DRAWN},
    {"smoothing", "whole-row", "smoothing(0.3) | dist", HISTORY_DRAWN},
    {"adaptive-p", "whole-row", "adaptive_p(0.3)", HISTORY_DRAWN},
    {"guidance", "whole-row", "guidance(1.5) | dist", HISTORY_DRAWN},
    {"bad-words", "truncating",
     "sequence_bias([1, 2]:-inf, [3, 4, 5]:-inf, 6:-inf) | " DEFAULT_CHAIN, HISTORY_DRAWN},
    {"min-tokens", "truncating", "min_tokens(1000000, end=[1, 2]) | " DEFAULT_CHAIN, HISTORY_DRAWN},
    {"budget", "truncating", "reasoning_budget(1000000, started=true, end=[1, 2]) | " DEFAULT_CHAIN,
     HISTORY_DRAWN},
    {"dry-text", "history", "dry(0.8, last_n=32768) | " DEFAULT_CHAIN, HISTORY_TEXT},
    {"dry-loop", "history", "dry(0.8, last_n=32768) | " DEFAULT_CHAIN, HISTORY_ONE_TOKEN},
    {"ngram-text", "history", "no_repeat_ngram(3, last_n=32768) | " DEFAULT_CHAIN, HISTORY_TEXT},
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
    if (kind == HISTORY_TEXT)
        fill_with_text(tokens, count, vocab_size);
    return tokens;
}
