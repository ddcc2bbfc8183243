/* Whole turns. The first line of the text is a format, and the rest a request. */
#include "chain_steps.h"
#include "grammar_options.h"
#include "grammar_walk.h"

enum { STEPS = 4 };

/* A mutation seldom turns one name into another. */
static const char *choose_format(struct choices *choices, const char *first_line)
{
    static const char *const names[] = {
        "hermes",  "qwen3-coder", "llama3",  "mistral", "deepseek-v3.1", "deepseek-v3.2",
        "kimi-k2", "glm",         "harmony", "gemma4",  "minimax",
    };
    return choose_below(choices, 4) == 1 ? CHOOSE_ITEM(choices, names) : first_line;
}

static sampler_budget_options choose_reasoning(struct choices *choices)
{
    static const sampler_token marks[] = {THINK_TOKEN, END_THINK_TOKEN};
    sampler_budget_options reasoning = {.size = sizeof reasoning, .started = choose_flag(choices)};
    if (choose_flag(choices)) {
        reasoning.start = (sampler_sequence){.tokens = &marks[0], .count = 1};
        reasoning.end = (sampler_sequence){.tokens = &marks[1], .count = 1};
    }
    return reasoning;
}

/* A host that has a look-up makes the library write a key. */
static sampler_grammar *find_no_grammar(void *context, sampler_text key)
{
    (void)context;
    REQUIRE(key.length > 0);
    return NULL;
}

static void follow_turn(sampler_chain *chain, const sampler_error *error, struct input *input)
{
    /* With a format, the output is never left without a grammar. */
    sampler_matcher *matcher = sampler_stage_matcher(sampler_chain_find(chain, "grammar"));
    REQUIRE(matcher);
    walk_grammar(sampler_grammar_retain(sampler_matcher_grammar(matcher)), error,
                 json_may_name_tokens(input), &input->choices);
    for (int step = 0; step < STEPS; step++)
        step_chain(chain, &input->choices);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = input_split(data, size);
    struct choices *choices = &input.choices;
    char *first_line = input_string(&input);
    size_t format_length = strcspn(first_line, "\n");
    first_line[format_length] = '\0';

    struct faulty_heap heap;
    faulty_heap_init(&heap, choices);
    sampler_grammar_options grammar_options = choose_grammar_options(choices, &heap);
    sampler_budget_options reasoning = choose_reasoning(choices);
    sampler_request_options options = {
        .size = sizeof options,
        .allocator = &heap.allocator,
        .vocab = small_vocab(),
        .tokenize = tokenize_bytes,
        .grammar_options = &grammar_options,
    };
    options.format = choose_format(choices, first_line);
    options.reasoning = choose_flag(choices) ? &reasoning : NULL;
    options.find_grammar = choose_flag(choices) ? find_no_grammar : NULL;
    sampler_preset preset = (sampler_preset)choose_below(choices, 4);

    sampler_error error = {0};
    sampler_chain *chain =
        sampler_chain_new_from_request(VOCAB_SIZE, preset, input.text + format_length,
                                       input.length - format_length, &options, &error);
    if (chain)
        follow_turn(chain, &error, &input);
    else
        require_explained(&error);
    sampler_chain_free(chain);
    faulty_heap_require_empty(&heap);
    free(first_line);
    input_free(&input);
    return 0;
}
