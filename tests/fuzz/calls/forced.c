/* Forced tokens, the end tokens that stop them, healing and prefills. */
#include "calls.h"

/* A token for each byte, or whatever the input says. */
static size_t tokenize_any_way(void *choices, sampler_text text, sampler_token *tokens,
                               size_t capacity)
{
    REQUIRE(text.length <= capacity);
    for (size_t i = 0; i < text.length; i++)
        tokens[i] = choose_flag(choices) ? choose_integer(choices) : (uint8_t)text.bytes[i];
    return choose_flag(choices) ? (size_t)choose_integer(choices) : text.length;
}

static void force_on_chain(struct objects *objects)
{
    sampler_token tokens[MOST_TOKENS];
    size_t count = 0;
    size_t length = sampler_chain_history(objects->chain).count;
    sampler_chain_forced(objects->chain, choose_flag(objects->choices) ? NULL : tokenize_any_way,
                         objects->choices, tokens, MOST_TOKENS, &count);
    REQUIRE(sampler_chain_history(objects->chain).count == length);
    REQUIRE(count <= MOST_TOKENS);
}

static void force_on_matcher(struct objects *objects)
{
    sampler_token tokens[MOST_TOKENS];
    size_t count = 0;
    size_t valid;
    sampler_matcher_forced_tokens(objects->matcher, tokenize_any_way, objects->choices, tokens,
                                  MOST_TOKENS, &count);
    if (sampler_matcher_validate(objects->matcher, tokens, count, &valid) == SAMPLER_OK)
        REQUIRE(valid == count);
}

static void heal_prompt(struct objects *objects)
{
    struct token_list prompt = choose_tokens(objects->choices);
    size_t length = sampler_chain_history(objects->chain).count;
    size_t dropped;
    if (sampler_chain_heal(objects->chain, small_vocab(), prompt.tokens, prompt.count, &dropped) ==
        SAMPLER_OK)
        length += prompt.count - dropped;
    REQUIRE(sampler_chain_history(objects->chain).count == length);
}

static void prefill_both(struct objects *objects)
{
    sampler_text text = choose_text(objects->choices);
    sampler_chain_prefill(objects->chain, text);
    sampler_matcher_prefill(objects->matcher, text);
}

static void set_end_tokens(struct objects *objects)
{
    struct token_list ends = choose_tokens(objects->choices);
    sampler_chain_set_end_tokens(objects->chain, ends.tokens, ends.count);
    if (sampler_matcher_set_end_tokens(objects->matcher, ends.tokens, ends.count) == SAMPLER_OK)
        REQUIRE(sampler_matcher_grammar(objects->matcher) == objects->grammar);
}

void call_on_forced_text(struct objects *objects)
{
    static call_fn *const calls[] = {force_on_chain, force_on_matcher, heal_prompt, prefill_both,
                                     set_end_tokens};
    CHOOSE_ITEM(objects->choices, calls)(objects);
}
