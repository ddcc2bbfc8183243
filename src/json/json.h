/*
 * A strict reader of JSON (RFC 8259), to any depth. It skips a byte order mark, and refuses invalid
 * UTF-8 and lone surrogates, so every string that it gives is valid UTF-8.
 */
#ifndef SPL_JSON_JSON_H
#define SPL_JSON_JSON_H

#include "base/memory.h"

typedef enum spl_json_type {
    SPL_JSON_NULL,
    SPL_JSON_FALSE,
    SPL_JSON_TRUE,
    SPL_JSON_NUMBER,
    SPL_JSON_STRING,
    SPL_JSON_ARRAY,
    SPL_JSON_OBJECT
} spl_json_type;

/* Values lie in the order of the text, so value[1] to value[span - 1] are all that one holds. */
typedef struct spl_json {
    const char *bytes; /* a string, decoded; any other value's first byte in the text */
    const char *key;   /* decoded; NULL unless the value is a member of an object */
    uint32_t length;   /* bytes of a string or a number; children of an array or an object */
    union {
        uint32_t key_length; /* of a member of an object */
        uint32_t position;   /* of an item of an array, from 0 */
    };
    uint32_t span;
    uint32_t up;     /* how far back the parent lies; 0 for the root */
    uint32_t offset; /* of the value in the text, for spl_error_locate */
    spl_json_type type;
} spl_json;

/* The values point into the text, which must outlive them. All zeros is an empty document. */
typedef struct spl_json_document {
    const spl_json *root;
    spl_buffer values;
    spl_buffer unescaped;
} spl_json_document;

#define SPL_JSON_MAX_BYTES (UINT32_C(1) << 30)

/* A mistake gets its line and column. A failure leaves the document empty. */
sampler_status spl_json_read(spl_json_document *document, sampler_text text,
                             const sampler_allocator *allocator, sampler_error *error);
void spl_json_free(spl_json_document *document, const sampler_allocator *allocator);

/*
 * The member with this key, by a linear search; of several, the last. NULL if there is none, or if
 * `object` is NULL or no object.
 */
const spl_json *spl_json_find(const spl_json *object, sampler_text key);
const spl_json *spl_json_get(const spl_json *object, const char *key);

/* The same, but a member that is null counts as absent, as it does in a request. */
const spl_json *spl_json_given(const spl_json *object, const char *key);

/* An object or an array as the text spells it. */
sampler_text spl_json_source(const spl_json *container);

/* Whether `value`, which may be NULL, is this string. */
bool spl_json_is_text(const spl_json *value, const char *text);

/* The JSON pointer of a value, somewhere in `buffer`. One that is too long starts with "...". */
const char *spl_pointer_of(const spl_json *value, char *buffer, size_t size);

/* For messages: "a number", "an array" and so on. */
const char *spl_json_type_name(spl_json_type type);

static inline bool spl_json_is(const spl_json *value, spl_json_type type)
{
    return value && value->type == type;
}

static inline sampler_text spl_json_text(const spl_json *string)
{
    return (sampler_text){string->bytes, string->length};
}

static inline sampler_text spl_json_key(const spl_json *member)
{
    return (sampler_text){member->key, member->key_length};
}

/* These give NULL where there is no such value. spl_json_first also takes NULL. */
static inline const spl_json *spl_json_parent(const spl_json *value)
{
    return value->up ? value - value->up : NULL;
}

static inline const spl_json *spl_json_first(const spl_json *container)
{
    return container && container->span > 1 ? container + 1 : NULL;
}

static inline const spl_json *spl_json_next(const spl_json *value)
{
    bool has_next = value->up && value->up + value->span < (value - value->up)->span;
    return has_next ? value + value->span : NULL;
}

#endif
