/* The grammar of a request: its constraint, with the reasoning and the calls around it. */
#ifndef SPL_COMPILE_TURNS_H
#define SPL_COMPILE_TURNS_H

#include "compile/compile.h"
#include "frontend/turn/turn.h"

/* A mark of reasoning: any of its texts, or else a token that has no spelling. Or it is absent. */
typedef struct spl_mark {
    const sampler_text *texts;
    size_t count;
    sampler_token token; /* SAMPLER_NO_TOKEN if there is none */
} spl_mark;

static inline bool spl_has_mark(spl_mark mark)
{
    return mark.count > 0 || mark.token != SAMPLER_NO_TOKEN;
}

typedef struct spl_turn_source {
    const spl_source *answer; /* NULL is free text, and needs a format */
    const spl_format *format; /* or NULL */
    spl_tool_list tools;      /* only read with a format */

    /*
     * Without a format, these do one of two things. If the options have triggers, those do not
     * count between the marks. If not, the answer waits for `close` if `is_open`, and else for
     * nothing.
     */
    spl_mark open, close;
    bool is_open;
} spl_turn_source;

/* On failure, `*is_answers_fault` tells whether the message is about the text of the answer. */
sampler_grammar *spl_compile_turn(const sampler_vocab *vocab, const spl_turn_source *source,
                                  const sampler_grammar_options *options, bool *is_answers_fault,
                                  sampler_error *error);

#endif
