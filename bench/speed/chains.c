#include "chains.h"

#include "tool.h"

#define DEFAULT_CHAIN "top_k(40) | top_p(0.95) | min_p(0.05) | temperature(0.8) | dist"

const struct chain_case chain_cases[] = {
    {"greedy", "truncating", "greedy"},
    {"default", "truncating", DEFAULT_CHAIN},
    {"penalties", "truncating", "repetition(1.1, last_n=64) | " DEFAULT_CHAIN},
    {"min-p", "truncating", "min_p(0.05) | temperature(0.8) | dist"},
    {"temperature", "whole-row", "temperature(0.8) | dist"},
    {"top-p", "whole-row", "temperature(0.8) | top_p(0.95) | dist"},
    {"typical", "whole-row", "typical(0.95) | dist"},
    {"tail-free", "whole-row", "tail_free(0.95) | dist"},
    {"mirostat-v1", "whole-row", "mirostat_v1(tau=5, eta=0.1, m=100)"},
    {"mirostat-v2", "whole-row", "mirostat_v2(tau=5, eta=0.1)"},
};

const size_t chain_case_count = COUNT_OF(chain_cases);
