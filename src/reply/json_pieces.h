/* JSON that comes and goes a piece at a time. */
#ifndef SPL_REPLY_JSON_PIECES_H
#define SPL_REPLY_JSON_PIECES_H

#include "base/memory.h"

/* Just enough of a reader to know where a value ends. All zeros is the start. */
typedef struct spl_json_nesting {
    size_t depth;
    bool in_string, after_backslash;
} spl_json_nesting;

void spl_nest_by(spl_json_nesting *nesting, char byte);

/* The most bytes that one byte becomes, as in \u001f. */
enum { SPL_LONGEST_ESCAPE = 6 };

/* These append to a buffer that has room. The second spells the inside of a string. */
void spl_put_text(spl_buffer *out, sampler_text text);
void spl_put_escaped(spl_buffer *out, sampler_text text);

static inline void spl_put_byte(spl_buffer *out, char byte)
{
    ((char *)out->data)[out->size++] = byte;
}

#endif
