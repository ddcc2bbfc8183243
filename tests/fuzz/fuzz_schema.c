/* JSON Schemas, by the letter or under the output profile. */
#include "grammar_walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = input_split(data, size);
    bool is_output = choose_flag(&input.choices);
    compile_and_walk(is_output ? SAMPLER_JSON_OUTPUT : SAMPLER_JSON_SCHEMA, &input);
    input_free(&input);
    return 0;
}
