#include "vocab/tail.h"

#include <string.h>

spl_tail spl_tail_of(const sampler_vocab *vocab, const sampler_token *tokens, size_t count)
{
    spl_tail tail = {0};
    size_t length = 0;
    for (size_t back = 1; back <= spl_min(count, SPL_TAIL_TOKENS); back++) {
        sampler_text text = spl_token_text(vocab, tokens[count - back]);
        length += text.length;
        if (!spl_token_is_text(vocab, tokens[count - back]) || length > SPL_TAIL_BYTES)
            break;
        if (!spl_starts_within_character(text))
            tail.count = back;
    }

    for (size_t i = count - tail.count; i < count; i++) {
        sampler_text text = spl_token_text(vocab, tokens[i]);
        memcpy(tail.bytes + tail.length, text.bytes, text.length);
        tail.length += text.length;
    }
    return tail;
}
