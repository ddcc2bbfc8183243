/* The typed call of each sampler. */
#include "calls.h"

/* Chosen beforehand, since C leaves the order of a call's arguments open. */
struct arguments {
    float x, y, z;
    int32_t m, n;
    bool flag;
    struct token_list list;
};

static struct arguments choose_arguments(struct choices *choices)
{
    struct arguments any;
    any.x = choose_float(choices);
    any.y = choose_float(choices);
    any.z = choose_float(choices);
    any.m = choose_integer(choices);
    any.n = choose_integer(choices);
    any.flag = choose_flag(choices);
    any.list = choose_tokens(choices);
    return any;
}

static sampler_status add_filter(struct objects *objects, const struct arguments *any)
{
    static sampler_status (*const calls[])(sampler_chain *, float, int32_t) = {
        sampler_chain_add_top_p,     sampler_chain_add_min_p,       sampler_chain_add_typical,
        sampler_chain_add_tail_free, sampler_chain_add_top_n_sigma, sampler_chain_add_epsilon,
        sampler_chain_add_eta,       sampler_chain_add_repetition,  sampler_chain_add_top_h,
    };
    return CHOOSE_ITEM(objects->choices, calls)(objects->chain, any->x, any->n);
}

static sampler_status add_plain_selector(struct objects *objects, const struct arguments *any)
{
    static sampler_status (*const calls[])(sampler_chain *) = {
        sampler_chain_add_greedy, sampler_chain_add_dist, sampler_chain_add_sequential};
    (void)any;
    return CHOOSE_ITEM(objects->choices, calls)(objects->chain);
}

static sampler_status add_with_numbers(struct objects *objects, const struct arguments *any)
{
    sampler_chain *chain = objects->chain;
    switch (choose_below(objects->choices, 11)) {
    case 0:
        return sampler_chain_add_freq_presence(chain, any->x, any->y, any->n, any->flag);
    case 1:
        return sampler_chain_add_no_repeat_ngram(chain, any->m, any->n);
    case 2:
        return sampler_chain_add_guidance(chain, any->x);
    case 3:
        return sampler_chain_add_temperature(chain, any->x);
    case 4:
        return sampler_chain_add_dynamic_temperature(chain, any->x, any->y, any->z);
    case 5:
        return sampler_chain_add_smoothing(chain, any->x, any->y);
    case 6:
        return sampler_chain_add_top_k(chain, any->m, any->n);
    case 7:
        return sampler_chain_add_top_a(chain, any->x, any->y, any->n);
    case 8:
        return sampler_chain_add_mirostat_v1(chain, any->x, any->y, any->n);
    case 9:
        return sampler_chain_add_mirostat_v2(chain, any->x, any->y);
    default:
        return sampler_chain_add_adaptive_p(chain, any->x, any->y);
    }
}

static sampler_status add_with_tokens(struct objects *objects, const struct arguments *any)
{
    sampler_chain *chain = objects->chain;
    const sampler_token *tokens = any->list.tokens;
    size_t count = any->list.count;
    sampler_sequence halves[] = {{tokens, count / 2, any->x},
                                 {tokens + count / 2, count - count / 2, any->y}};
    sampler_budget_options budget = {sizeof budget, halves[0], halves[1],
                                     halves[0],     any->flag, small_vocab()};

    switch (choose_below(objects->choices, 10)) {
    case 0:
        return sampler_chain_add_bias(chain, tokens, any->list.amounts, count);
    case 1:
        return sampler_chain_add_allow(chain, tokens, count);
    case 2:
        return sampler_chain_add_sequence_bias(chain, halves, COUNT_OF(halves), any->flag);
    case 3:
        return sampler_chain_add_dry(chain, any->x, any->y, any->m, any->n, any->flag, halves, 1);
    case 4:
        return sampler_chain_add_min_tokens(chain, any->n, tokens, count);
    case 5:
        return sampler_chain_add_reasoning_budget(chain, any->n, &budget);
    case 6:
        return sampler_chain_add_xtc(chain, any->x, any->y, any->n, tokens, count);
    case 7:
        return sampler_chain_add_min_length(chain, any->n, tokens, count);
    case 8:
        return sampler_chain_add_force(chain, tokens, count, any->n, any->flag);
    default:
        return sampler_chain_add_protect(chain, tokens, count, objects->spare);
    }
}

static sampler_status add_with_object(struct objects *objects, const struct arguments *any)
{
    (void)any;
    struct bits bits = choose_bits(objects->choices);
    switch (choose_below(objects->choices, 3)) {
    case 0:
        return sampler_chain_add_mask(objects->chain, bits.words, bits.count);
    case 1:
        return sampler_chain_add_chain(objects->chain, objects->spare);
    default:
        return sampler_chain_add_grammar(objects->chain, objects->grammar);
    }
}

/* It also looks for that mark in what the chain has so far. */
static sampler_status add_watermark(struct objects *objects, const struct arguments *any)
{
    const uint64_t keys[] = {(uint64_t)any->m, (uint64_t)any->m << 32, 7};
    sampler_watermark mark = {
        .size = sizeof mark, .keys = keys, .lookback = any->n, .skips_start = any->flag};
    mark.scheme = (sampler_watermark_scheme)choose_below(objects->choices, 4);
    mark.key_count = (1 + choose_below(objects->choices, 4)) % 4;
    mark.context_width = choose_below(objects->choices, SAMPLER_MAX_WATERMARK_CONTEXT + 2);
    sampler_text table = choose_text(objects->choices);
    mark.table = table.length > 0 ? (const uint8_t *)table.bytes : NULL;
    mark.table_size = table.length > 0 ? table.length : 1 + choose_below(objects->choices, 2000);

    sampler_detection found = {.size = sizeof found};
    sampler_error error;
    sampler_history text = sampler_chain_history(objects->chain);
    if (sampler_watermark_detect(&mark, text, objects->options->allocator, &found, &error) ==
        SAMPLER_OK)
        REQUIRE(found.scored <= text.count && found.p_value >= 0 && found.p_value <= 1);
    else
        require_explained(&error);
    return sampler_chain_add_watermark(objects->chain, &mark);
}

static sampler_status add_own(struct objects *objects, const struct arguments *any)
{
    (void)any;
    void *state = own_state_new(objects->choices);
    sampler_status status = sampler_chain_add_custom(objects->chain, &own_vtable, state);
    if (status != SAMPLER_OK)
        own_vtable.free(state);
    return status;
}

void add_sampler(struct objects *objects)
{
    static sampler_status (*const calls[])(struct objects *, const struct arguments *) = {
        add_filter, add_with_numbers,   add_with_tokens, add_with_object,
        add_own,    add_plain_selector, add_watermark,
    };

    /* A chain that takes in its own clone doubles, and many such would only be slow. */
    enum { LONGEST_TEXT = 1000 };
    if (sampler_chain_print(objects->chain, NULL, 0) > LONGEST_TEXT)
        return;

    size_t length = sampler_chain_length(objects->chain);
    struct arguments any = choose_arguments(objects->choices);
    if (CHOOSE_ITEM(objects->choices, calls)(objects, &any) == SAMPLER_OK)
        length++;
    else
        require_explained(sampler_chain_error_details(objects->chain));
    REQUIRE(sampler_chain_length(objects->chain) == length);
}
