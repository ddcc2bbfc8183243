/* Regexes in either dialect, as a whole grammar or as the trigger of one. */
#include "grammar_options.h"
#include "grammar_walk.h"
#include "vocabulary.h"

static void walk_as_trigger(struct input *input)
{
    static const char source[] = "root ::= .{0,6} \"b\"";
    struct faulty_heap heap;
    faulty_heap_init(&heap, &input->choices);
    sampler_trigger trigger = {.kind = SAMPLER_TRIGGER_REGEX, .text = {input->text, input->length}};
    sampler_grammar_options options = choose_grammar_options(&input->choices, &heap);
    options.triggers = &trigger;
    options.trigger_count = 1;

    sampler_error error = {0};
    sampler_grammar *grammar =
        sampler_grammar_new(small_vocab(), SAMPLER_GBNF, source, strlen(source), &options, &error);
    walk_grammar(grammar, &error, false, &input->choices);
    faulty_heap_require_empty(&heap);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = input_split(data, size);
    if (choose_flag(&input.choices))
        walk_as_trigger(&input);
    else
        compile_and_walk(choose_flag(&input.choices) ? SAMPLER_REGEX_RUST : SAMPLER_REGEX, &input);
    input_free(&input);
    return 0;
}
