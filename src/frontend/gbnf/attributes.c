#include "frontend/gbnf/attributes.h"

#include "base/text.h"

bool spl_gbnf_refuse_attribute(const spl_cursor *cursor, sampler_text name)
{
    if (name.length == 0)
        return spl_cursor_expected(cursor, "an attribute");
    bool is_known = spl_text_is(name, "max_tokens") || spl_text_is(name, "max_chars") ||
                    spl_text_is(name, "temperature");
    return spl_cursor_fail(cursor, name.bytes,
                           is_known ? SAMPLER_ERROR_UNSUPPORTED : SAMPLER_ERROR_SYNTAX,
                           "the attribute '%.*s' is %s", spl_quoted_length(name.bytes, name.length),
                           name.bytes, is_known ? "not supported" : "unknown");
}
