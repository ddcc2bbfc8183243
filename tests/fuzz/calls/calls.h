/* The calls of the API in groups. Each function here makes one call, which the input chooses. */
#ifndef TESTS_FUZZ_CALLS_CALLS_H
#define TESTS_FUZZ_CALLS_CALLS_H

#include "../chain_steps.h"

enum { MOST_TOKENS = 6 };

/* Any of them may be NULL after a failed allocation, except the chain. */
struct objects {
    struct choices *choices;
    const sampler_grammar_options *options; /* whose allocator serves everything */
    sampler_chain *chain;
    sampler_chain *spare; /* an earlier clone */
    sampler_workspace *workspace;
    sampler_grammar *grammar;
    sampler_matcher *matcher;
};

typedef void call_fn(struct objects *objects);

call_fn add_sampler;
call_fn call_on_stage;
call_fn call_with_row;
call_fn call_on_sequence;
call_fn call_on_grammar;
call_fn call_on_forced_text;

/* A sampler that plays some operations on the set. It holds a copy of the next choices. */
extern const sampler_vtable own_vtable;
void *own_state_new(struct choices *choices);

struct token_list {
    sampler_token tokens[MOST_TOKENS];
    float amounts[MOST_TOKENS];
    size_t count;
};

static inline struct token_list choose_tokens(struct choices *choices)
{
    struct token_list list = {.count = choose_below(choices, MOST_TOKENS + 1)};
    for (size_t i = 0; i < list.count; i++) {
        list.tokens[i] = choose_integer(choices);
        list.amounts[i] = choose_float(choices);
    }
    return list;
}

struct bits {
    uint32_t words[MASK_WORDS + 1];
    size_t count;
};

static inline struct bits choose_bits(struct choices *choices)
{
    struct bits bits = {.count = choose_below(choices, COUNT_OF(bits.words) + 1)};
    uint32_t patterns[] = {0, UINT32_MAX, (uint32_t)choose_integer(choices)};
    size_t stride = choose_byte(choices);
    for (size_t i = 0; i < bits.count; i++)
        bits.words[i] = patterns[(1 + i * stride / 4) % COUNT_OF(patterns)];
    return bits;
}

/* Any bytes. They stay valid as long as the input does. */
static inline sampler_text choose_text(struct choices *choices)
{
    sampler_text text = {.length = choose_below(choices, 8)};
    text.bytes = (const char *)choices->bytes;
    if (text.length > choices->count)
        text.length = choices->count;
    for (size_t i = 0; i < text.length; i++)
        choose_byte(choices);
    return text;
}

#endif
