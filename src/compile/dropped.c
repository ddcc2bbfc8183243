/* The strings are followed by the offset of each, and then by their count. None is aligned. */
#include "compile/dropped.h"

#include "grammar/grammar.h"

#include <string.h>

bool spl_index_dropped(spl_buffer *dropped, const sampler_allocator *allocator)
{
    size_t end = dropped->size;
    size_t count = 0;
    for (size_t at = 0; at < end; at += strlen((const char *)dropped->data + at) + 1, count++) {
        if (!spl_buffer_append(dropped, allocator, &at, sizeof at))
            return false;
    }
    return count == 0 || spl_buffer_append(dropped, allocator, &count, sizeof count);
}

static size_t number_from_end(const spl_buffer *dropped, size_t back)
{
    size_t number;
    memcpy(&number, (const char *)dropped->data + dropped->size - (back + 1) * sizeof number,
           sizeof number);
    return number;
}

const char *sampler_grammar_dropped(const sampler_grammar *grammar, size_t index)
{
    if (!grammar || grammar->dropped.size == 0)
        return NULL;
    size_t count = number_from_end(&grammar->dropped, 0);
    if (index >= count)
        return NULL;
    return (const char *)grammar->dropped.data + number_from_end(&grammar->dropped, count - index);
}
