/* Small operations on a sampler_text. */
#ifndef SPL_BASE_TEXT_H
#define SPL_BASE_TEXT_H

#include "sampler.h"

#include <string.h>

static inline sampler_text spl_text_of(const char *string)
{
    return (sampler_text){string, strlen(string)};
}

static inline sampler_text spl_text_from(sampler_text text, size_t start)
{
    return (sampler_text){text.bytes + start, text.length - start};
}

static inline bool spl_text_starts_with(sampler_text text, sampler_text start)
{
    return start.length <= text.length &&
           (start.length == 0 || memcmp(text.bytes, start.bytes, start.length) == 0);
}

static inline bool spl_texts_equal(sampler_text one, sampler_text other)
{
    return one.length == other.length && spl_text_starts_with(one, other);
}

static inline bool spl_text_is(sampler_text text, const char *string)
{
    return spl_texts_equal(text, spl_text_of(string));
}

/* The four characters that JSON takes for white space. */
static inline bool spl_is_white_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

/* The text from its first byte that is not white space. */
static inline sampler_text spl_skip_white_space(sampler_text text)
{
    while (text.length > 0 && spl_is_white_space(*text.bytes))
        text = spl_text_from(text, 1);
    return text;
}

static inline sampler_text spl_trim_white_space(sampler_text text)
{
    while (text.length > 0 && spl_is_white_space(text.bytes[text.length - 1]))
        text.length--;
    return spl_skip_white_space(text);
}

#endif
