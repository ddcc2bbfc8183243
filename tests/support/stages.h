/* Custom stages that several tests use. */
#ifndef TESTS_SUPPORT_STAGES_H
#define TESTS_SUPPORT_STAGES_H

#include <sampler.h>

/* Appends a stage that has only `sample`, and borrows `state`. */
void add_function(sampler_chain *chain, const char *name,
                  sampler_status (*sample)(void *state, sampler_set *set), void *state);

/*
 * Appends "script", a stage with state and every entry that state needs. Like a grammar, it allows
 * only the next of `tokens`, and anything once they are through. It borrows the tokens.
 */
void add_script(sampler_chain *chain, const sampler_token *tokens, size_t count);

/* How many tokens the chain's script has accepted. */
size_t script_position(sampler_chain *chain);

#endif
