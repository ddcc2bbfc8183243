/* Requests. Each text is read under every preset, as the request or as the model's defaults. */
#include "chain_steps.h"
#include "grammar_options.h"

enum { STEPS = 2 };

static void serve(sampler_preset preset, sampler_text request, struct choices choices)
{
    static const sampler_token marks[] = {THINK_TOKEN, END_THINK_TOKEN};
    static const sampler_budget_options reasoning = {
        .size = sizeof reasoning,
        .start = {.tokens = &marks[0], .count = 1},
        .end = {.tokens = &marks[1], .count = 1},
    };
    struct faulty_heap heap;
    faulty_heap_init(&heap, &choices);
    sampler_request_options options = {.size = sizeof options, .allocator = &heap.allocator};
    options.vocab = choose_flag(&choices) ? NULL : small_vocab();
    options.tokenize = choose_flag(&choices) ? NULL : tokenize_bytes;
    options.reasoning = choose_flag(&choices) ? NULL : &reasoning;
    if (choose_flag(&choices)) {
        options.defaults = request;
        options.defaults_preset = (sampler_preset)choose_below(&choices, 4);
        request = (sampler_text){"{}", 2};
    }
    sampler_grammar_options grammar_options = choose_grammar_options(&choices, &heap);
    options.grammar_options = &grammar_options;

    sampler_error error = {0};
    sampler_chain *chain = sampler_chain_new_from_request(VOCAB_SIZE, preset, request.bytes,
                                                          request.length, &options, &error);
    if (!chain)
        require_explained(&error);
    for (int step = 0; chain && step < STEPS; step++)
        step_chain(chain, &choices);
    sampler_chain_free(chain);
    faulty_heap_require_empty(&heap);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const sampler_preset presets[] = {SAMPLER_PRESET_LLAMA_CPP, SAMPLER_PRESET_OPENAI,
                                             SAMPLER_PRESET_VLLM, SAMPLER_PRESET_TRANSFORMERS};
    struct input input = input_split(data, size);
    for (size_t i = 0; i < COUNT_OF(presets); i++)
        serve(presets[i], (sampler_text){input.text, input.length}, input.choices);
    input_free(&input);
    return 0;
}
