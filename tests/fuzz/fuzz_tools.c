/* Lists of tools, in several formats of a call. */
#include "grammar_options.h"
#include "grammar_walk.h"
#include "vocabulary.h"

static sampler_tool_options choose_format(struct choices *choices)
{
    static const char *const marks[] = {NULL, "<call>", "a", "", "<call>\n", "<end>", "\xC3"};
    static const char *const keys[] = {NULL, "parameters", "name", "", "\"\n"};

    sampler_tool_options format = {.size = sizeof format};
    format.open = CHOOSE_ITEM(choices, marks);
    format.close = CHOOSE_ITEM(choices, marks);
    format.arguments_key = CHOOSE_ITEM(choices, keys);
    format.parallel = choose_flag(choices);
    format.late_start = choose_flag(choices);
    return format;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = input_split(data, size);
    struct faulty_heap heap;
    faulty_heap_init(&heap, &input.choices);
    sampler_tool_options format = choose_format(&input.choices);
    sampler_grammar_options options = choose_grammar_options(&input.choices, &heap);

    sampler_error error = {0};
    sampler_grammar *grammar = sampler_grammar_new_tools(small_vocab(), input.text, input.length,
                                                         &format, &options, &error);
    walk_grammar(grammar, &error, false, &input.choices);
    faulty_heap_require_empty(&heap);
    input_free(&input);
    return 0;
}
