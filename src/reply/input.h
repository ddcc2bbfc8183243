/* The text that the parser has not used yet, and looking for a mark in it. */
#ifndef SPL_REPLY_INPUT_H
#define SPL_REPLY_INPUT_H

#include "base/text.h"

typedef enum spl_input_end {
    SPL_INPUT_GOES_ON,
    SPL_INPUT_ENDED, /* by an end token or a stop string */
    SPL_INPUT_CUT    /* at any place, as by the limit on tokens */
} spl_input_end;

typedef struct spl_reply_input {
    sampler_text text; /* whole characters */
    spl_input_end end;
} spl_reply_input;

/*
 * The parser decides nothing while an answer is SPL_NOT_YET, which it never is once the input has
 * ended. That is why the events do not depend on how the text arrives.
 */
typedef enum spl_answer { SPL_NO, SPL_NOT_YET, SPL_YES } spl_answer;

/* The answer to a question that the text is too short for. */
static inline spl_answer spl_ran_out(const spl_reply_input *input)
{
    return input->end == SPL_INPUT_GOES_ON ? SPL_NOT_YET : SPL_NO;
}

static inline spl_answer spl_has_text_at(const spl_reply_input *input, size_t at, sampler_text text)
{
    sampler_text rest = spl_text_from(input->text, at);
    if (rest.length >= text.length)
        return spl_text_starts_with(rest, text) ? SPL_YES : SPL_NO;
    return spl_text_starts_with(text, rest) ? spl_ran_out(input) : SPL_NO;
}

static inline spl_answer spl_has_mark_at(const spl_reply_input *input, size_t at, const char *mark)
{
    bool may_start = at == input->text.length || input->text.bytes[at] == *mark;
    return may_start ? spl_has_text_at(input, at, spl_text_of(mark)) : SPL_NO;
}

/* Sets `*at` to the first place where the mark is or may yet be, or else to the end. */
static inline spl_answer spl_find_mark(const spl_reply_input *input, const char *mark, size_t *at)
{
    spl_answer answer = spl_has_mark_at(input, *at = 0, mark);
    while (answer == SPL_NO && *at < input->text.length)
        answer = spl_has_mark_at(input, ++*at, mark);
    return answer;
}

/* Takes so many bytes off the front. */
static inline sampler_text spl_take_input(spl_reply_input *input, size_t length)
{
    sampler_text taken = {input->text.bytes, length};
    input->text = spl_text_from(input->text, length);
    return taken;
}

#endif
