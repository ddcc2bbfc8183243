/* Calls on a chain and a matcher, in any order and with any numbers. The text starts the chain. */
#include "chain_steps.h"
#include "grammar_options.h"

enum { MOST_CALLS = 48, MOST_TOKENS = 6 };

struct objects {
    struct choices *choices;
    sampler_chain *chain;
    sampler_chain *spare; /* an earlier clone, or NULL */
    sampler_grammar *grammar;
    sampler_matcher *matcher;
};

struct token_list {
    sampler_token tokens[MOST_TOKENS];
    float amounts[MOST_TOKENS];
    size_t count;
};

static struct token_list choose_tokens(struct choices *choices)
{
    struct token_list list = {.count = choose_below(choices, MOST_TOKENS + 1)};
    for (size_t i = 0; i < list.count; i++) {
        list.tokens[i] = choose_integer(choices);
        list.amounts[i] = choose_float(choices);
    }
    return list;
}

/* ---- Stages --------------------------------------------------------------------------------- */

static size_t choose_index(const struct objects *objects)
{
    return choose_below(objects->choices, sampler_chain_length(objects->chain) + 1);
}

static sampler_stage *choose_stage(const struct objects *objects)
{
    return sampler_chain_stage(objects->chain, choose_index(objects));
}

static void set_parameter(struct objects *objects)
{
    static const char *const names[] = {
        "t",         "k",         "p",        "n",          "a",        "z",
        "m",         "mu",        "tau",      "eta",        "min_keep", "last_n",
        "penalty",   "frequency", "presence", "multiplier", "base",     "allowed_length",
        "range",     "exponent",  "factor",   "curve",      "epsilon",  "probability",
        "threshold", "target",    "decay",    "scale",      "budget",   "minimum",
        "prompt",    "started",
    };
    struct choices *choices = objects->choices;
    sampler_stage *stage = choose_stage(objects);
    double value = choose_flag(choices) ? (double)choose_integer(choices) : choose_float(choices);

    /* It takes the next name that the stage knows. */
    size_t first = choose_below(choices, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *name = names[(first + i) % COUNT_OF(names)];
        double old_value;
        if (sampler_stage_get(stage, name, &old_value, NULL) == SAMPLER_OK) {
            sampler_stage_set(stage, name, value, NULL);
            return;
        }
    }
}

static void set_list(struct objects *objects)
{
    sampler_stage *stage = choose_stage(objects);
    struct token_list list = choose_tokens(objects->choices);
    sampler_sequence sequence = {list.tokens, list.count, list.amounts[0]};
    if (choose_flag(objects->choices))
        sampler_stage_set_sequences(stage, &sequence, 1, NULL);
    else
        sampler_stage_set_tokens(stage, list.tokens, list.amounts, list.count, NULL);
}

static void insert_stage(struct objects *objects)
{
    sampler_stage *stage = choose_flag(objects->choices)
                               ? sampler_stage_new_grammar(objects->grammar, NULL)
                               : sampler_stage_clone(choose_stage(objects), NULL);
    if (sampler_chain_insert(objects->chain, choose_index(objects), stage) != SAMPLER_OK)
        sampler_stage_free(stage);
}

static void remove_stage(struct objects *objects)
{
    sampler_chain_remove(objects->chain, choose_index(objects));
}

static void apply_stage(struct objects *objects)
{
    sampler_stage *stage = choose_stage(objects);
    struct token_list list = choose_tokens(objects->choices);
    for (size_t i = 0; i < list.count; i++) {
        /* The call allocates for the largest id. */
        if (list.tokens[i] < SAMPLER_MAX_VOCAB)
            list.tokens[i] %= 2 * VOCAB_SIZE;
    }
    sampler_array array = {.tokens = list.tokens, .logits = list.amounts, .count = list.count};
    sampler_stage_apply(stage, &array, NULL, NULL, NULL);
    REQUIRE(array.count <= list.count);
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static void step(struct objects *objects)
{
    step_chain(objects->chain, objects->choices);
}

static void sample_any_row(struct objects *objects)
{
    struct choices *choices = objects->choices;
    float logits[VOCAB_SIZE];
    float guidance[VOCAB_SIZE];
    choose_logits(choices, logits);
    choose_logits(choices, guidance);
    struct token_list sparse = choose_tokens(choices);
    sampler_row row = {.size = sizeof row, .logits = logits, .count = VOCAB_SIZE};
    row.type = (sampler_type)choose_below(choices, 4);
    row.guidance = choose_flag(choices) ? NULL : guidance;
    if (sparse.count > 0) {
        row.tokens = sparse.tokens;
        row.count = sparse.count;
    }

    sampler_logprob top_raw[MOST_TOKENS];
    sampler_logprob top_final[MOST_TOKENS];
    double random = choose_float(choices);
    sampler_sample_options options = {
        .size = sizeof options,
        .raw_logprob = true,
        .final_logprob = true,
        .top_raw = top_raw,
        .top_final = top_final,
        .top_count = MOST_TOKENS,
        .random = choose_flag(choices) ? &random : NULL,
    };
    sampler_result result = {.size = sizeof result};
    if (sampler_chain_sample_row(objects->chain, &row, &options, &result) != SAMPLER_OK)
        return;
    REQUIRE(result.token >= 0 && result.token < VOCAB_SIZE);
    REQUIRE(result.raw_logprob <= 0);
    REQUIRE(result.final_logprob <= 0);
}

static void verify_draft(struct objects *objects)
{
    float logits[VOCAB_SIZE];
    choose_logits(objects->choices, logits);
    sampler_row row = {.size = sizeof row, .logits = logits, .count = VOCAB_SIZE};
    struct token_list list = choose_tokens(objects->choices);
    sampler_distribution drawn_from[MOST_TOKENS];
    for (size_t i = 0; i < MOST_TOKENS; i++)
        drawn_from[i] = (sampler_distribution){list.amounts, list.tokens, list.count};

    sampler_draft draft = {.size = sizeof draft, .tokens = list.tokens, .count = list.count};
    draft.method = choose_flag(objects->choices) ? SAMPLER_VERIFY_MATCH : SAMPLER_VERIFY_REJECTION;
    draft.drawn_from = choose_flag(objects->choices) ? drawn_from : NULL;
    size_t before = sampler_chain_history(objects->chain).count;
    sampler_token emitted[MOST_TOKENS + 1];
    size_t count;
    if (sampler_chain_verify(objects->chain, &row, 0, &draft, emitted, &count) != SAMPLER_OK)
        count = 0;
    REQUIRE(sampler_chain_history(objects->chain).count == before + count);
}

/* ---- Sequences ------------------------------------------------------------------------------ */

static void move_chain(struct objects *objects)
{
    struct token_list list = choose_tokens(objects->choices);
    sampler_chain *chain = objects->chain;
    switch (choose_below(objects->choices, 6)) {
    case 0:
        sampler_chain_accept(chain, list.tokens[0]);
        break;
    case 1:
        sampler_chain_accept_unconstrained(chain, list.tokens[0]);
        break;
    case 2:
        sampler_chain_rollback(chain, list.count);
        break;
    case 3:
        sampler_chain_prompt(chain, list.tokens, list.count);
        break;
    case 4:
        sampler_chain_set_history(chain, (sampler_history){list.tokens, NULL, list.count});
        break;
    default:
        sampler_chain_reset(chain);
    }
}

static void clone_chain(struct objects *objects)
{
    sampler_chain_free(objects->spare);
    objects->spare = sampler_chain_clone(objects->chain);
}

static void copy_chain_back(struct objects *objects)
{
    sampler_chain_copy(objects->chain, objects->spare);
}

static void move_matcher(struct objects *objects)
{
    struct token_list list = choose_tokens(objects->choices);
    sampler_matcher *matcher = objects->matcher;
    uint32_t mask[MASK_WORDS + 1];
    size_t valid;
    switch (choose_below(objects->choices, 7)) {
    case 0:
        for (size_t i = 0; i < list.count; i++)
            sampler_matcher_accept(matcher, list.tokens[i]);
        break;
    case 1:
        sampler_matcher_validate(matcher, list.tokens, list.count, &valid);
        break;
    case 2:
        sampler_matcher_rollback(matcher, list.count);
        break;
    case 3:
        sampler_matcher_mask(matcher, mask, COUNT_OF(mask) - list.count);
        break;
    case 4:
        objects->matcher = sampler_matcher_clone(matcher);
        sampler_matcher_free(matcher);
        break;
    case 5:
        sampler_grammar_flush(objects->grammar);
        break;
    default:
        sampler_matcher_reset(matcher);
    }
}

static void make_calls(struct objects *objects)
{
    static void (*const calls[])(struct objects *) = {
        step,           set_parameter, set_list,   insert_stage, remove_stage,    apply_stage,
        sample_any_row, verify_draft,  move_chain, clone_chain,  copy_chain_back, move_matcher,
    };
    for (int made = 0; made < MOST_CALLS && objects->choices->count > 0; made++)
        CHOOSE_ITEM(objects->choices, calls)(objects);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char source[] = "root ::= ([^()]{1,3} | \"(\" root \")\" | <think>)*";
    static const char *const instruction_sets[] = {"scalar", "avx2", "avx512", "neon"};
    struct input input = input_split(data, size);
    struct faulty_heap heap;
    faulty_heap_init(&heap, &input.choices);
    sampler_grammar_options options = choose_grammar_options(&input.choices, &heap);

    struct objects objects = {.choices = &input.choices};
    objects.grammar =
        sampler_grammar_new(small_vocab(), SAMPLER_GBNF, source, strlen(source), &options, NULL);
    objects.matcher = sampler_matcher_new(objects.grammar);
    objects.chain = sampler_chain_new_with(VOCAB_SIZE, 0, NULL, &heap.allocator, NULL);
    sampler_chain_set_isa(objects.chain, CHOOSE_ITEM(&input.choices, instruction_sets));
    char *text = input_string(&input);
    if (sampler_chain_parse(objects.chain, text) == SAMPLER_OK)
        make_calls(&objects);

    sampler_grammar_free(objects.grammar);
    sampler_matcher_free(objects.matcher);
    sampler_chain_free(objects.chain);
    sampler_chain_free(objects.spare);
    faulty_heap_require_empty(&heap);
    free(text);
    input_free(&input);
    return 0;
}
