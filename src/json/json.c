#include "json/json.h"

#include "base/text.h"

#include <string.h>

const spl_json *spl_json_find(const spl_json *object, sampler_text key)
{
    if (!spl_json_is(object, SPL_JSON_OBJECT))
        return NULL;
    const spl_json *found = NULL;
    for (const spl_json *member = spl_json_first(object); member; member = spl_json_next(member)) {
        if (member->key_length == key.length && memcmp(member->key, key.bytes, key.length) == 0)
            found = member;
    }
    return found;
}

const spl_json *spl_json_get(const spl_json *object, const char *key)
{
    return spl_json_find(object, spl_text_of(key));
}

bool spl_json_is_text(const spl_json *value, const char *text)
{
    return spl_json_is(value, SPL_JSON_STRING) && spl_text_is(spl_json_text(value), text);
}

const char *spl_json_type_name(spl_json_type type)
{
    static const char names[][12] = {
        [SPL_JSON_NULL] = "null",        [SPL_JSON_FALSE] = "a boolean",
        [SPL_JSON_TRUE] = "a boolean",   [SPL_JSON_NUMBER] = "a number",
        [SPL_JSON_STRING] = "a string",  [SPL_JSON_ARRAY] = "an array",
        [SPL_JSON_OBJECT] = "an object",
    };
    return names[type];
}

const spl_json *spl_json_given(const spl_json *object, const char *key)
{
    const spl_json *member = spl_json_get(object, key);
    return spl_json_is(member, SPL_JSON_NULL) ? NULL : member;
}

/* The reader has seen to it that the brackets match. */
sampler_text spl_json_source(const spl_json *container)
{
    const char *at = container->bytes;
    size_t depth = 0;
    bool in_string = false;
    do {
        if (*at == '\\')
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string && (*at == '{' || *at == '['))
            depth++;
        else if (!in_string && (*at == '}' || *at == ']'))
            depth--;
        at++;
    } while (depth > 0);
    return (sampler_text){container->bytes, (size_t)(at - container->bytes)};
}
