/*
 * One pass over the text, which appends each value to a flat array as it starts (see spl_json).
 * When an array or object closes, its `up` leads to the one around it, so the reader needs neither
 * a stack nor recursion.
 */
#include "json/json.h"

#include "base/ascii.h"
#include "base/error.h"
#include "base/unicode.h"

#include <string.h>

enum { JSON_END = -1, JSON_MAX_EXPONENT_DIGITS = 9 };

typedef struct json_reader {
    const char *text;
    const char *start; /* past the byte order mark */
    const char *at;
    const char *end;
    spl_json_document *document;
    size_t open; /* the index of the innermost unfinished array or object */
    size_t depth;
    const sampler_allocator *allocator;
    sampler_error *error;
    sampler_status status;
} json_reader;

static bool json_fail(json_reader *reader, sampler_status status, const char *at, const char *cause)
{
    reader->status = spl_fail(reader->error, status, "%s", cause);
    spl_error_locate(reader->error, reader->start, at);
    return false;
}

static bool json_mistake(json_reader *reader, const char *at, const char *cause)
{
    return json_fail(reader, SAMPLER_ERROR_SYNTAX, at, cause);
}

static bool json_out_of_memory(json_reader *reader)
{
    reader->status = spl_fail_memory(reader->error);
    return false;
}

static int json_peek(const json_reader *reader)
{
    return reader->at < reader->end ? (unsigned char)*reader->at : JSON_END;
}

static bool json_take(json_reader *reader, char mark)
{
    if (json_peek(reader) != mark)
        return false;
    reader->at++;
    return true;
}

static bool json_take_word(json_reader *reader, const char *word)
{
    size_t length = strlen(word);
    if ((size_t)(reader->end - reader->at) < length || memcmp(reader->at, word, length) != 0)
        return false;
    reader->at += length;
    return true;
}

static void json_skip_space(json_reader *reader)
{
    for (int c = json_peek(reader); c == ' ' || c == '\n' || c == '\r' || c == '\t';) {
        reader->at++;
        c = json_peek(reader);
    }
}

/* What people most often write in place of JSON, in words. */
static const char *json_hint(const json_reader *reader)
{
    json_reader ahead = *reader;
    if (json_peek(reader) == JSON_END)
        return ", but the text ends";
    if (json_take_word(&ahead, "//") || json_take_word(&ahead, "/*") || json_take(&ahead, '#'))
        return "; JSON has no comments";
    if (json_take(&ahead, '\'') || json_take_word(&ahead, "\xE2\x80\x9C"))
        return "; JSON strings take straight double quotes";
    if (json_take_word(&ahead, "True") || json_take_word(&ahead, "False") ||
        json_take_word(&ahead, "None"))
        return "; JSON spells true, false and null in lower case";
    if (json_take_word(&ahead, "NaN") || json_take_word(&ahead, "Infinity"))
        return "; JSON has no NaN or Infinity";
    if (json_take_word(&ahead, "```"))
        return ", not a Markdown fence";
    if (json_take_word(&ahead, "\xC2\xA0"))
        return ", not a no-break space";
    if (json_take_word(&ahead, "\xFF\xFE") || json_take_word(&ahead, "\xFE\xFF") ||
        json_take(&ahead, '\0'))
        return "; the text must be UTF-8, and looks like UTF-16";
    return "";
}

static bool json_expected(json_reader *reader, const char *what)
{
    reader->status =
        spl_fail(reader->error, SAMPLER_ERROR_SYNTAX, "expected %s%s", what, json_hint(reader));
    spl_error_locate(reader->error, reader->start, reader->at);
    return false;
}

/* ---- Strings -------------------------------------------------------------------------------- */

static bool json_take_hex_unit(json_reader *reader, uint32_t *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++, reader->at++) {
        int digit = spl_hex_value(json_peek(reader));
        if (digit < 0)
            return json_expected(reader, "four hexadecimal digits after \\u");
        *unit = *unit * 16 + (uint32_t)digit;
    }
    return true;
}

static bool json_read_escape(json_reader *reader, uint32_t *code_point)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *backslash = reader->at++;
    for (size_t i = 0; letters[i]; i++) {
        *code_point = (uint32_t)meanings[i];
        if (json_take(reader, letters[i]))
            return true;
    }

    if (!json_take(reader, 'u'))
        return json_mistake(reader, backslash, "unknown escape; a backslash is written \\\\");
    if (!json_take_hex_unit(reader, code_point))
        return false;
    if (*code_point < SPL_FIRST_SURROGATE || *code_point > SPL_LAST_SURROGATE)
        return true;

    uint32_t low = 0;
    if (*code_point < 0xDC00 && json_take_word(reader, "\\u") && !json_take_hex_unit(reader, &low))
        return false;
    if (low < 0xDC00 || low > SPL_LAST_SURROGATE)
        return json_mistake(reader, backslash, "half of a surrogate pair");
    *code_point = 0x10000 + ((*code_point - SPL_FIRST_SURROGATE) << 10) + (low - 0xDC00);
    return true;
}

/* Moves to the next backslash or the closing quote. */
static bool json_skip_plain_text(json_reader *reader, const char *opening_quote)
{
    for (int c = json_peek(reader); c != '"' && c != '\\'; c = json_peek(reader)) {
        if (c == JSON_END)
            return json_mistake(reader, opening_quote, "the string never ends");
        if (c < ' ')
            return json_mistake(reader, reader->at,
                                "a line end or other control character in a string");
        uint32_t ignored;
        size_t left = (size_t)(reader->end - reader->at);
        size_t length = c < 0x80 ? 1 : spl_utf8_decode(reader->at, left, &ignored);
        if (length == 0)
            return json_mistake(reader, reader->at, "invalid UTF-8");
        reader->at += length;
    }
    return true;
}

static bool json_read_string(json_reader *reader, const char **bytes, uint32_t *length)
{
    const char *quote = reader->at++;
    const char *run = reader->at;
    if (!json_skip_plain_text(reader, quote))
        return false;
    *bytes = run;
    *length = (uint32_t)(reader->at - run);
    if (json_take(reader, '"'))
        return true;

    /* Decoding never lengthens, so room for the rest of the text means that nothing moves later. */
    spl_buffer *store = &reader->document->unescaped;
    if (!store->data && !spl_buffer_reserve(store, reader->allocator, (size_t)(reader->end - run)))
        return json_out_of_memory(reader);
    char *decoded = (char *)store->data + store->size;
    size_t size = 0;
    for (;;) {
        memcpy(decoded + size, run, (size_t)(reader->at - run));
        size += (size_t)(reader->at - run);
        if (json_take(reader, '"'))
            break;
        uint32_t code_point;
        if (!json_read_escape(reader, &code_point))
            return false;
        size += spl_utf8_encode(code_point, decoded + size);
        run = reader->at;
        if (!json_skip_plain_text(reader, quote))
            return false;
    }
    store->size += size;
    *bytes = decoded;
    *length = (uint32_t)size;
    return true;
}

/* ---- Numbers -------------------------------------------------------------------------------- */

static size_t json_skip_digits(json_reader *reader)
{
    const char *first = reader->at;
    while (spl_is_digit(json_peek(reader)))
        reader->at++;
    return (size_t)(reader->at - first);
}

static bool json_read_exponent(json_reader *reader)
{
    if (!json_take(reader, '-'))
        json_take(reader, '+');
    const char *first = reader->at;
    while (json_peek(reader) == '0')
        reader->at++;
    if (json_skip_digits(reader) > JSON_MAX_EXPONENT_DIGITS)
        return json_fail(reader, SAMPLER_ERROR_LIMIT, first, "the exponent has more than 9 digits");
    return reader->at > first || json_expected(reader, "a digit in the exponent");
}

static bool json_read_number(json_reader *reader, spl_json *number)
{
    json_take(reader, '-');
    const char *whole = reader->at;
    size_t digits = json_skip_digits(reader);
    if (digits == 0)
        return json_expected(reader, whole == number->bytes ? "a value" : "a digit");
    if (digits > 1 && *whole == '0')
        return json_mistake(reader, whole, "a number cannot start with a needless 0");
    if (json_take(reader, '.') && json_skip_digits(reader) == 0)
        return json_expected(reader, "a digit after the point");
    if ((json_take(reader, 'e') || json_take(reader, 'E')) && !json_read_exponent(reader))
        return false;
    number->length = (uint32_t)(reader->at - number->bytes);
    return true;
}

/* ---- Values --------------------------------------------------------------------------------- */

static spl_json *json_open_value(const json_reader *reader)
{
    return (spl_json *)reader->document->values.data + reader->open;
}

static size_t json_value_count(const json_reader *reader)
{
    return SPL_BUFFER_COUNT(&reader->document->values, spl_json);
}

static bool json_read_key(json_reader *reader, spl_json *member)
{
    if (json_peek(reader) != '"')
        return json_expected(reader, "a key in double quotes");
    if (!json_read_string(reader, &member->key, &member->key_length))
        return false;
    json_skip_space(reader);
    if (!json_take(reader, ':'))
        return json_expected(reader, "':' after the key");
    json_skip_space(reader);
    return true;
}

/* Reads a scalar, or the bracket that opens an array or an object. */
static bool json_read_token(json_reader *reader, spl_json *value)
{
    value->bytes = reader->at;
    value->offset = (uint32_t)(reader->at - reader->text);
    if (json_peek(reader) == '"') {
        value->type = SPL_JSON_STRING;
        return json_read_string(reader, &value->bytes, &value->length);
    }
    if (json_take(reader, '{'))
        value->type = SPL_JSON_OBJECT;
    else if (json_take(reader, '['))
        value->type = SPL_JSON_ARRAY;
    else if (json_take_word(reader, "true"))
        value->type = SPL_JSON_TRUE;
    else if (json_take_word(reader, "false"))
        value->type = SPL_JSON_FALSE;
    else if (json_take_word(reader, "null"))
        value->type = SPL_JSON_NULL;
    else
        value->type = SPL_JSON_NUMBER;
    return value->type != SPL_JSON_NUMBER || json_read_number(reader, value);
}

static bool json_read_entry(json_reader *reader)
{
    spl_json value = {.span = 1};
    size_t index = json_value_count(reader);
    json_skip_space(reader);
    if (reader->depth > 0) {
        spl_json *parent = json_open_value(reader);
        if (parent->length > 0 && (json_peek(reader) == '}' || json_peek(reader) == ']'))
            return json_mistake(reader, reader->at, "JSON allows no comma after the last entry");
        if (parent->type == SPL_JSON_OBJECT && !json_read_key(reader, &value))
            return false;
        if (parent->type == SPL_JSON_ARRAY)
            value.position = parent->length;
        parent->length++;
        value.up = (uint32_t)(index - reader->open);
    }

    if (!json_read_token(reader, &value))
        return false;
    if (!spl_buffer_append(&reader->document->values, reader->allocator, &value, sizeof value))
        return json_out_of_memory(reader);
    if (value.type == SPL_JSON_ARRAY || value.type == SPL_JSON_OBJECT) {
        reader->open = index;
        reader->depth++;
    }
    return true;
}

/* Closes what ends here, and stops where the next entry starts or the root is complete. */
static bool json_read_punctuation(json_reader *reader)
{
    for (json_skip_space(reader); reader->depth > 0; json_skip_space(reader)) {
        spl_json *open = json_open_value(reader);
        bool is_object = open->type == SPL_JSON_OBJECT;
        if (!json_take(reader, is_object ? '}' : ']')) {
            return open->length == 0 || json_take(reader, ',') ||
                   json_expected(reader, is_object ? "',' or '}'" : "',' or ']'");
        }
        open->span = (uint32_t)(json_value_count(reader) - reader->open);
        reader->open -= open->up;
        reader->depth--;
    }
    return reader->at == reader->end || json_expected(reader, "nothing after the value");
}

sampler_status spl_json_read(spl_json_document *document, sampler_text text,
                             const sampler_allocator *allocator, sampler_error *error)
{
    *document = (spl_json_document){0};
    if (text.length > SPL_JSON_MAX_BYTES)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "the JSON text is longer than 1 GB");
    if (text.length == 0)
        text.bytes = "";

    const char *start = text.bytes + spl_utf8_bom_length(text.bytes, text.length);
    json_reader reader = {.text = text.bytes,
                          .start = start,
                          .at = start,
                          .end = text.bytes + text.length,
                          .document = document,
                          .allocator = allocator,
                          .error = error};
    do {
        if (!json_read_entry(&reader) || !json_read_punctuation(&reader)) {
            spl_json_free(document, allocator);
            return reader.status;
        }
    } while (reader.depth > 0);
    document->root = document->values.data;
    return SAMPLER_OK;
}

void spl_json_free(spl_json_document *document, const sampler_allocator *allocator)
{
    spl_buffer_free(&document->values, allocator);
    spl_buffer_free(&document->unescaped, allocator);
    document->root = NULL;
}
