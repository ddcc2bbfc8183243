/* The key under which a host can keep a request's grammar. */
#ifndef SPL_PRESET_GRAMMAR_KEY_H
#define SPL_PRESET_GRAMMAR_KEY_H

#include "compile/turns.h"

/*
 * Writes all that the grammar is made from, but for the vocabulary. `format` is the option of that
 * name. False if memory runs out.
 */
bool spl_write_grammar_key(spl_buffer *key, const sampler_allocator *allocator,
                           const spl_turn_source *turn, const char *format,
                           const sampler_grammar_options *options);

#endif
