/* Lark grammars. */
#include "grammar_walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = input_split(data, size);
    compile_and_walk(SAMPLER_LARK, &input);
    input_free(&input);
    return 0;
}
