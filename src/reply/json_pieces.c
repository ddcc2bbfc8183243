#include "reply/json_pieces.h"

#include <string.h>

void spl_nest_by(spl_json_nesting *nesting, char byte)
{
    if (nesting->in_string) {
        nesting->in_string = nesting->after_backslash || byte != '"';
        nesting->after_backslash = !nesting->after_backslash && byte == '\\';
    } else if (byte == '"') {
        nesting->in_string = true;
    } else if (byte == '{' || byte == '[') {
        nesting->depth++;
    } else if ((byte == '}' || byte == ']') && nesting->depth > 0) {
        nesting->depth--;
    }
}

void spl_put_text(spl_buffer *out, sampler_text text)
{
    memcpy((char *)out->data + out->size, text.bytes, text.length);
    out->size += text.length;
}

/* It escapes no more than it must, as a schema's grammar expects of a key or a constant. */
void spl_put_escaped(spl_buffer *out, sampler_text text)
{
    static const char letters[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                   ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = (uint8_t)text.bytes[i];
        if (byte < sizeof letters && letters[byte]) {
            spl_put_text(out, (sampler_text){(char[]){'\\', letters[byte]}, 2});
        } else if (byte < ' ') {
            char escape[] = {'\\', 'u', '0', '0', digits[byte / 16], digits[byte % 16]};
            spl_put_text(out, (sampler_text){escape, sizeof escape});
        } else {
            spl_put_byte(out, text.bytes[i]);
        }
    }
}
