/* The calls that take a row of logits. */
#include "calls.h"

#include <math.h>

/* `row` points into the other members. */
struct any_row {
    sampler_row row;
    float logits[VOCAB_SIZE];
    float guidance[VOCAB_SIZE];
    struct token_list sparse;
    sampler_rest rest;
};

static sampler_rest choose_rest(struct choices *choices)
{
    sampler_rest rest;
    rest.max = choose_float(choices);
    rest.temperature = choose_float(choices);
    rest.log_sum = choose_flag(choices) ? choose_float(choices) : NAN;
    rest.raw_log_sum = choose_flag(choices) ? choose_float(choices) : NAN;
    return rest;
}

static void choose_row(struct choices *choices, struct any_row *any)
{
    choose_logits(choices, any->logits, VOCAB_SIZE);
    any->sparse = choose_tokens(choices);
    any->row = (sampler_row){.size = sizeof any->row, .logits = any->logits, .count = VOCAB_SIZE};
    any->row.type = (sampler_type)choose_below(choices, 4);
    if (choose_flag(choices)) {
        choose_logits(choices, any->guidance, VOCAB_SIZE);
        any->row.guidance = any->guidance;
    }
    if (any->sparse.count > 0) {
        any->row.tokens = any->sparse.tokens;
        any->row.count = any->sparse.count;
        any->rest = choose_rest(choices);
        any->row.rest = choose_flag(choices) ? &any->rest : NULL;
    }
}

static void sample_any_row(struct objects *objects)
{
    struct choices *choices = objects->choices;
    struct any_row any;
    choose_row(choices, &any);

    sampler_logprob top_raw[MOST_TOKENS];
    sampler_logprob top_final[MOST_TOKENS];
    sampler_logprob named[] = {{0, 0}, {VOCAB_SIZE - 1, 0}};
    double random = choose_float(choices);
    sampler_sample_options options = {
        .size = sizeof options,
        .raw_logprob = true,
        .final_logprob = true,
        .top_raw = top_raw,
        .top_final = top_final,
        .top_count = MOST_TOKENS,
        .random = choose_flag(choices) ? &random : NULL,
        .named_raw = named,
        .named_final = named + 1,
        .named_count = 1,
        .entropy = true,
        .allowed_mass = true,
    };
    sampler_result result = {.size = sizeof result};
    if (sampler_chain_sample_row(objects->chain, &any.row, &options, &result) != SAMPLER_OK)
        return;
    REQUIRE(result.token >= 0 && result.token < VOCAB_SIZE);
    REQUIRE(result.raw_logprob <= 0);
    REQUIRE(result.final_logprob <= 0);
    REQUIRE(named[0].logprob <= 0 && named[1].logprob <= 0);
    REQUIRE(result.entropy >= 0 && result.allowed_mass >= 0 && result.allowed_mass <= 1);
}

static void verify_draft(struct objects *objects)
{
    float logits[VOCAB_SIZE];
    choose_logits(objects->choices, logits, VOCAB_SIZE);
    sampler_row row = {.size = sizeof row, .logits = logits, .count = VOCAB_SIZE};
    struct token_list list = choose_tokens(objects->choices);
    sampler_distribution drawn_from[MOST_TOKENS];
    for (size_t i = 0; i < MOST_TOKENS; i++)
        drawn_from[i] = (sampler_distribution){list.amounts, list.tokens, list.count};

    sampler_draft draft = {.size = sizeof draft, .tokens = list.tokens, .count = list.count};
    sampler_result results[MOST_TOKENS + 1] = {{.size = sizeof *results}};
    sampler_sample_options options = {.size = sizeof options, .raw_logprob = true};
    draft.method = (sampler_verification)choose_below(objects->choices, 3);
    draft.results = results;
    draft.options = choose_flag(objects->choices) ? &options : NULL;
    draft.drawn_from = choose_flag(objects->choices) ? drawn_from : NULL;
    size_t before = sampler_chain_history(objects->chain).count;
    sampler_token emitted[MOST_TOKENS + 1];
    size_t count;
    if (sampler_chain_verify(objects->chain, &row, 0, &draft, emitted, &count) != SAMPLER_OK)
        count = 0;
    REQUIRE(sampler_chain_history(objects->chain).count == before + count);
    for (size_t i = 0; i < count; i++)
        REQUIRE(results[i].token == emitted[i]);
}

static void preview_any_row(struct objects *objects)
{
    struct any_row any;
    choose_row(objects->choices, &any);
    float probs[VOCAB_SIZE];
    if (sampler_chain_probs_row(objects->chain, &any.row, probs) == SAMPLER_OK &&
        !may_add_tokens(objects->chain))
        require_distribution(probs, any.row.count);

    sampler_candidate best[MOST_TOKENS];
    size_t survivors;
    if (sampler_chain_candidates_row(objects->chain, &any.row, best, COUNT_OF(best), &survivors) ==
        SAMPLER_OK)
        REQUIRE(survivors > 0 && survivors <= VOCAB_SIZE);
}

static void list_candidates(struct objects *objects)
{
    float logits[VOCAB_SIZE];
    choose_logits(objects->choices, logits, VOCAB_SIZE);
    sampler_candidate best[MOST_TOKENS];
    size_t survivors;
    if (sampler_chain_candidates(objects->chain, logits, VOCAB_SIZE, best, COUNT_OF(best),
                                 &survivors) != SAMPLER_OK)
        return;
    for (size_t i = 1; i < survivors && i < COUNT_OF(best); i++)
        REQUIRE(best[i - 1].logit >= best[i].logit);

    bool has_nan = false;
    for (size_t token = 0; token < VOCAB_SIZE; token++)
        has_nan |= isnan(logits[token]);
    REQUIRE(has_nan == !!(sampler_chain_row_flags(objects->chain) & SAMPLER_ROW_NAN));
}

static void sample_batch(struct objects *objects)
{
    struct any_row any;
    choose_row(objects->choices, &any);
    sampler_rest rests[] = {choose_rest(objects->choices), choose_rest(objects->choices)};
    any.row.rest = any.row.rest ? rests : NULL;
    sampler_chain *chains[] = {objects->chain, objects->spare};
    sampler_token tokens[] = {SAMPLER_NO_TOKEN, SAMPLER_NO_TOKEN};
    sampler_status statuses[] = {SAMPLER_ERROR_INVALID, SAMPLER_ERROR_INVALID};
    sampler_workspace *workspace = choose_flag(objects->choices) ? objects->workspace : NULL;
    sampler_batch_sample(chains, COUNT_OF(tokens), &any.row, 0, workspace, tokens, statuses);
    for (size_t i = 0; i < COUNT_OF(tokens); i++)
        REQUIRE((statuses[i] == SAMPLER_OK) == (tokens[i] != SAMPLER_NO_TOKEN));
}

static void take_softmax(struct objects *objects)
{
    float logits[VOCAB_SIZE];
    float probs[VOCAB_SIZE];
    choose_logits(objects->choices, logits, VOCAB_SIZE);
    size_t count = choose_below(objects->choices, VOCAB_SIZE + 1);
    sampler_status status = sampler_softmax(logits, count, probs);
    REQUIRE(sampler_log_softmax(logits, count, logits) == status);
    if (status != SAMPLER_OK)
        return;
    require_distribution(probs, count);
    for (size_t token = 0; token < count; token++)
        REQUIRE(fabsf(expf(logits[token]) - probs[token]) < 1e-5F);
}

static void mask_in_place(struct objects *objects)
{
    float logits[VOCAB_SIZE];
    choose_logits(objects->choices, logits, VOCAB_SIZE);
    size_t count = choose_below(objects->choices, VOCAB_SIZE + 1);
    sampler_type type = (sampler_type)choose_below(objects->choices, 4);
    struct bits bits = choose_bits(objects->choices);
    sampler_status status = sampler_mask_logits(logits, count, type, bits.words, bits.count);
    REQUIRE((status == SAMPLER_OK) == (type <= SAMPLER_BF16));
    for (size_t token = 0; type == SAMPLER_F32 && token < count; token++) {
        bool is_allowed = token / 32 < bits.count && allows(bits.words, token);
        REQUIRE(is_allowed || logits[token] == -INFINITY);
    }
}

static void merge_shards(struct objects *objects)
{
    struct token_list lists[2];
    sampler_shard shards[2];
    for (size_t i = 0; i < 2; i++) {
        lists[i] = choose_tokens(objects->choices);
        sampler_token first = choose_integer(objects->choices);
        shards[i] = (sampler_shard){lists[i].amounts, lists[i].tokens, lists[i].count, first,
                                    choose_rest(objects->choices)};
    }
    float logits[2 * MOST_TOKENS];
    sampler_token tokens[2 * MOST_TOKENS];
    sampler_rest rest;
    sampler_type type = (sampler_type)choose_below(objects->choices, 4);
    if (sampler_merge_shards(shards, 2, type, logits, tokens, &rest, NULL) == SAMPLER_OK)
        REQUIRE(rest.max >= shards[0].rest.max && rest.max >= shards[1].rest.max);
}

void call_with_row(struct objects *objects)
{
    static call_fn *const calls[] = {sample_any_row, verify_draft, preview_any_row, list_candidates,
                                     sample_batch,   take_softmax, mask_in_place,   merge_shards};
    CHOOSE_ITEM(objects->choices, calls)(objects);
}
