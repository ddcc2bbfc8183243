/* Options for a grammar, from the input. The work limit is small, so that runs stay quick. */
#ifndef TESTS_FUZZ_GRAMMAR_OPTIONS_H
#define TESTS_FUZZ_GRAMMAR_OPTIONS_H

#include "faulty_heap.h"

sampler_grammar_options choose_grammar_options(struct choices *choices, struct faulty_heap *heap);

#endif
