/* Making, changing and applying stages. */
#include "calls.h"

static size_t choose_index(const struct objects *objects)
{
    return choose_below(objects->choices, sampler_chain_length(objects->chain) + 1);
}

static sampler_stage *choose_stage(const struct objects *objects)
{
    sampler_stage *stage = sampler_chain_stage(objects->chain, choose_index(objects));
    return stage ? stage : sampler_chain_find(objects->chain, "dry");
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

static void set_mask(struct objects *objects)
{
    struct bits bits = choose_bits(objects->choices);
    sampler_stage_set_mask(choose_stage(objects), bits.words, bits.count, NULL);
}

static void add_breakers(struct objects *objects)
{
    sampler_text text = choose_text(objects->choices);
    sampler_stage_add_breakers(choose_stage(objects), small_vocab(), &text, 1, NULL);
}

/* ---- Stages outside a chain ----------------------------------------------------------------- */

static sampler_stage *new_own_stage(const struct objects *objects)
{
    void *state = own_state_new(objects->choices);
    sampler_stage *stage = sampler_stage_new(&own_vtable, state, objects->options->allocator, NULL);
    if (stage)
        REQUIRE(sampler_stage_state(stage) == state);
    else
        own_vtable.free(state);
    return stage;
}

static sampler_stage *new_stage_from_print(const struct objects *objects)
{
    char text[100] = "";
    sampler_stage_print(choose_stage(objects), text, sizeof text);
    return sampler_stage_parse(text, VOCAB_SIZE, objects->options->allocator, NULL);
}

static sampler_stage *new_stage(const struct objects *objects)
{
    switch (choose_below(objects->choices, 4)) {
    case 0:
        return sampler_stage_clone(choose_stage(objects), NULL);
    case 1:
        return sampler_stage_new_grammar(objects->grammar, NULL);
    case 2:
        return new_own_stage(objects);
    default:
        return new_stage_from_print(objects);
    }
}

static void insert_stage(struct objects *objects)
{
    sampler_stage *stage = new_stage(objects);
    if (sampler_chain_insert(objects->chain, choose_index(objects), stage) != SAMPLER_OK)
        sampler_stage_free(stage);
}

static void remove_stage(struct objects *objects)
{
    sampler_chain_remove(objects->chain, choose_index(objects));
}

/* A call without a workspace allocates for the largest id. */
static struct token_list choose_small_tokens(struct choices *choices)
{
    struct token_list list = choose_tokens(choices);
    for (size_t i = 0; i < list.count; i++) {
        if (list.tokens[i] < SAMPLER_MAX_VOCAB)
            list.tokens[i] %= 2 * VOCAB_SIZE;
    }
    return list;
}

static void apply_to_array(const struct objects *objects, sampler_stage *stage)
{
    struct token_list list = choose_small_tokens(objects->choices);
    struct token_list history = choose_tokens(objects->choices);
    sampler_array array = {.tokens = list.tokens, .logits = list.amounts, .count = list.count};
    sampler_apply_options options = {
        .size = sizeof options,
        .history = {history.tokens, NULL, history.count},
        .workspace = choose_flag(objects->choices) ? objects->workspace : NULL,
    };
    sampler_stage_apply(stage, &array, &options, NULL, NULL);
    REQUIRE(array.count <= list.count);

    float probs[MOST_TOKENS];
    if (sampler_array_softmax(&array, probs, options.workspace, NULL) == SAMPLER_OK)
        REQUIRE(array.sorted);
}

static void apply_stage(struct objects *objects)
{
    apply_to_array(objects, choose_stage(objects));
}

/* Only its chain may move or free a stage. */
static void move_owned_stage(struct objects *objects)
{
    sampler_stage *stage = sampler_chain_stage(objects->chain, choose_index(objects));
    REQUIRE(sampler_stage_accept(stage, 0, NULL) == SAMPLER_ERROR_INVALID);
    REQUIRE(sampler_stage_reset(stage, NULL) == SAMPLER_ERROR_INVALID);
    sampler_stage_free(stage);
}

static void run_loose_stage(struct objects *objects)
{
    sampler_stage *stage = new_stage(objects);
    if (stage && sampler_stage_matcher(stage))
        REQUIRE(strcmp(sampler_stage_name(stage), "grammar") == 0);
    apply_to_array(objects, stage);
    sampler_stage_accept(stage, choose_integer(objects->choices), NULL);
    if (choose_flag(objects->choices))
        sampler_stage_reset(stage, NULL);
    apply_to_array(objects, stage);
    sampler_stage_free(stage);
}

void call_on_stage(struct objects *objects)
{
    static call_fn *const calls[] = {set_parameter, set_list,        set_mask,
                                     add_breakers,  insert_stage,    remove_stage,
                                     apply_stage,   run_loose_stage, move_owned_stage};
    CHOOSE_ITEM(objects->choices, calls)(objects);
}
