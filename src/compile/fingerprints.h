/* A grammar's fingerprint, which covers what it was made from and nothing of its terms. */
#ifndef SPL_COMPILE_FINGERPRINTS_H
#define SPL_COMPILE_FINGERPRINTS_H

#include "compile/turns.h"

/* Each takes the grammar that was just made from its other arguments, or NULL, and returns it. */
sampler_grammar *spl_fingerprint_source(sampler_grammar *grammar, const spl_source *source,
                                        const sampler_grammar_options *given);
sampler_grammar *spl_fingerprint_any_json(sampler_grammar *grammar, bool only_objects,
                                          const sampler_grammar_options *given);
sampler_grammar *spl_fingerprint_turn(sampler_grammar *grammar, const spl_turn_source *turn,
                                      const sampler_grammar_options *given);

/* `format` has no NULL in it. */
sampler_grammar *spl_fingerprint_tools(sampler_grammar *grammar, sampler_text json,
                                       const sampler_tool_options *format,
                                       const sampler_grammar_options *given);

/* That of a turn's format and its marks of reasoning alone. */
uint64_t spl_fingerprint_marks(const spl_turn_source *turn);

#endif
