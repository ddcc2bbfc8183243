/* Follows a grammar for some tokens, and checks that the matcher's answers agree. */
#ifndef TESTS_FUZZ_GRAMMAR_WALK_H
#define TESTS_FUZZ_GRAMMAR_WALK_H

#include "input.h"

/*
 * Walks and frees what a compiler gave, or checks its error if that was NULL. A token that a
 * terminal names is no longer text, so only a grammar that `may_name_tokens` can run into a dead
 * end.
 */
void walk_grammar(sampler_grammar *grammar, const sampler_error *error, bool may_name_tokens,
                  struct choices *choices);

/* The same for the text of an input, which also chooses the options and an allocation to fail. */
void compile_and_walk(sampler_syntax syntax, struct input *input);

/* Whether a structural tag, a format or a request may name tokens. It errs towards yes. */
bool json_may_name_tokens(const struct input *input);

#endif
