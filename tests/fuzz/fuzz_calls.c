/* The calls of the API, in any order and with any numbers. The text starts the chain. */
#include "calls/calls.h"
#include "grammar_options.h"

enum { MOST_CALLS = 48 };

static void step(struct objects *objects)
{
    step_chain(objects->chain, objects->choices);
}

static void make_calls(struct objects *objects)
{
    static call_fn *const calls[] = {step,
                                     add_sampler,
                                     call_on_stage,
                                     call_with_row,
                                     call_on_sequence,
                                     call_on_grammar,
                                     call_on_forced_text};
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

    struct objects objects = {.choices = &input.choices, .options = &options};
    objects.workspace = sampler_workspace_new(VOCAB_SIZE, &heap.allocator, NULL);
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
    sampler_workspace_free(objects.workspace);
    faulty_heap_require_empty(&heap);
    free(text);
    input_free(&input);
    return 0;
}
