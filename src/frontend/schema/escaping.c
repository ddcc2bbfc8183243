#include "frontend/schema/escaping.h"

#include <string.h>

enum { FIRST_LOW_SURROGATE = 0xDC00, FIRST_PAIRED = 0x10000, LOW_SURROGATES = 0x400 };

static const char escaped_chars[] = "\"\\\b\f\n\r\t/";
static const char escape_letters[] = "\"\\bfnrt/";

/* ---- Canonical escaping --------------------------------------------------------------------- */

static bool needs_escape(char byte)
{
    return (unsigned char)byte < ' ' || byte == '"' || byte == '\\';
}

static size_t write_escape(char byte, char *room)
{
    const char *known = byte ? strchr(escaped_chars, byte) : NULL;
    if (known) {
        room[0] = '\\';
        room[1] = escape_letters[known - escaped_chars];
        return 2;
    }
    const char escape[] = {'\\', 'u', '0', '0', "01"[byte >> 4], "0123456789abcdef"[byte & 15]};
    memcpy(room, escape, sizeof escape);
    return sizeof escape;
}

sampler_text spl_escape_text(spl_schema *schema, spl_pool *pool, sampler_text text)
{
    size_t escapes = 0;
    for (size_t i = 0; i < text.length; i++)
        escapes += needs_escape(text.bytes[i]);
    char *room = escapes ? spl_schema_take(schema, pool, text.length + 5 * escapes, 1) : NULL;
    if (!room)
        return text;

    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (needs_escape(text.bytes[i]))
            length += write_escape(text.bytes[i], room + length);
        else
            room[length++] = text.bytes[i];
    }
    return (sampler_text){room, length};
}

spl_term spl_canonical_text(spl_schema *schema, sampler_text text)
{
    sampler_text escaped = spl_escape_text(schema, &schema->scratch, text);
    return spl_term_text(schema->terms, escaped.bytes, escaped.length);
}

/* ---- Escapes by number ---------------------------------------------------------------------- */

static spl_term hex_digit_between(spl_terms *terms, uint32_t first, uint32_t last)
{
    spl_range ranges[3];
    size_t count = 0;
    if (first <= 9)
        ranges[count++] = (spl_range){'0' + first, '0' + (last < 9 ? last : 9)};
    if (last >= 10) {
        uint32_t from = first > 10 ? first - 10 : 0;
        ranges[count++] = (spl_range){'A' + from, 'A' + last - 10};
        ranges[count++] = (spl_range){'a' + from, 'a' + last - 10};
    }
    return spl_term_chars(terms, ranges, count);
}

/* The numbers of so many hexadecimal digits from `first` to `last`. Recurses once a digit. */
static spl_term hex_between(spl_terms *terms, uint32_t first, uint32_t last, unsigned digits)
{
    if (digits == 1)
        return hex_digit_between(terms, first, last);
    unsigned shift = 4 * (digits - 1);
    uint32_t all = (UINT32_C(1) << shift) - 1;

    /* At most three runs, so 0x123 to 0x456 is 123-1FF, 200-3FF and 400-456. */
    spl_term result = SPL_NOTHING;
    while (first <= last) {
        uint32_t end = (first | all) < last ? first | all : last;
        if ((first & all) == 0 && (end & all) == all)
            end = ((last + 1) & ~all) - 1;
        spl_term lead = hex_digit_between(terms, first >> shift, end >> shift);
        spl_term rest = hex_between(terms, first & all, end & all, digits - 1);
        result = spl_term_either(terms, result, spl_term_then(terms, lead, rest));
        first = end + 1;
    }
    return result;
}

/* What follows the first \u of the surrogate pairs for these code points. */
static spl_term pairs_between(spl_terms *terms, uint32_t first, uint32_t last)
{
    const uint32_t all = LOW_SURROGATES - 1;
    first -= FIRST_PAIRED;
    last -= FIRST_PAIRED;
    spl_term result = SPL_NOTHING;
    while (first <= last) {
        uint32_t end = (first | all) < last ? first | all : last;
        if ((first & all) == 0 && (end & all) == all)
            end = ((last + 1) & ~all) - 1;
        spl_term parts[] = {
            hex_between(terms, SPL_FIRST_SURROGATE + first / LOW_SURROGATES,
                        SPL_FIRST_SURROGATE + end / LOW_SURROGATES, 4),
            spl_term_text(terms, "\\u", 2),
            hex_between(terms, FIRST_LOW_SURROGATE + (first & all),
                        FIRST_LOW_SURROGATE + (end & all), 4),
        };
        result = spl_term_either(terms, result, spl_term_sequence(terms, parts, 3));
        first = end + 1;
    }
    return result;
}

/* ---- Sets of characters --------------------------------------------------------------------- */

/* Writes the parts of `ranges` that lie in any of `windows`. There are at most as many as both. */
static size_t clip_ranges(const spl_range *ranges, size_t count, const spl_range *windows,
                          size_t window_count, spl_range *clipped)
{
    size_t kept = 0;
    for (const spl_range *window = windows; window < windows + window_count; window++) {
        size_t i = spl_ranges_seek(ranges, count, window->first);
        for (; i < count && ranges[i].first <= window->last; i++) {
            clipped[kept].first = (uint32_t)spl_max(ranges[i].first, window->first);
            clipped[kept++].last = (uint32_t)spl_min(ranges[i].last, window->last);
        }
    }
    return kept;
}

static bool is_banned(const spl_schema *schema, char letter)
{
    return strchr(schema->guidance.banned_escapes, letter) != NULL;
}

static spl_term escapes_by_letter(spl_schema *schema, const spl_range *ranges, size_t count,
                                  bool is_free)
{
    spl_range letters[sizeof escape_letters];
    size_t found = 0;
    for (size_t i = 0; escaped_chars[i]; i++) {
        spl_range meaning = {(uint32_t)escaped_chars[i], (uint32_t)escaped_chars[i]};
        bool is_allowed = is_free ? !is_banned(schema, escape_letters[i]) : escaped_chars[i] != '/';
        if (is_allowed && spl_ranges_touch(ranges, count, meaning))
            letters[found++] =
                (spl_range){(uint32_t)escape_letters[i], (uint32_t)escape_letters[i]};
    }
    return found ? spl_term_chars(schema->terms, letters, found) : SPL_NOTHING;
}

static spl_term escapes_by_number(spl_schema *schema, const spl_range *ranges, size_t count)
{
    spl_terms *terms = schema->terms;
    spl_term *options = spl_schema_take(schema, &schema->scratch, count, sizeof *options);
    if (!options || count == 0)
        return SPL_NOTHING;
    for (size_t i = 0; i < count; i++) {
        options[i] = ranges[i].first < FIRST_PAIRED
                         ? hex_between(terms, ranges[i].first, ranges[i].last, 4)
                         : pairs_between(terms, ranges[i].first, ranges[i].last);
    }
    return spl_term_then(terms, spl_term_char(terms, 'u'), spl_term_choice(terms, options, count));
}

static spl_term encode_chars(spl_schema *schema, const spl_range *ranges, size_t count,
                             bool is_free)
{
    static const spl_range unescaped[] = {{' ', '!'}, {'#', '['}, {']', SPL_MAX_CODE_POINT}};
    static const spl_range controls[] = {{0, ' ' - 1}, {'~' + 1, '~' + 1}};
    const spl_range numbered[] = {{0, is_free ? '~' : ' ' - 1},
                                  {'~' + 1, SPL_FIRST_SURROGATE - 1},
                                  {SPL_LAST_SURROGATE + 1, FIRST_PAIRED - 1},
                                  {FIRST_PAIRED, SPL_MAX_CODE_POINT}};
    spl_terms *terms = schema->terms;
    spl_pool earlier = schema->scratch;
    spl_range *part =
        spl_schema_take(schema, &schema->scratch, count + SPL_COUNT_OF(numbered), sizeof *part);
    if (!part)
        return SPL_NOTHING;

    size_t kept = clip_ranges(ranges, count, unescaped, SPL_COUNT_OF(unescaped), part);
    spl_term bare = spl_term_chars(terms, part, kept);
    kept = is_free && schema->guidance.numbers_only_controls
               ? clip_ranges(ranges, count, controls, SPL_COUNT_OF(controls), part)
               : clip_ranges(ranges, count, numbered, SPL_COUNT_OF(numbered), part);
    if (is_free && is_banned(schema, 'u'))
        kept = 0;
    spl_term escape = spl_term_either(terms, escapes_by_letter(schema, ranges, count, is_free),
                                      escapes_by_number(schema, part, kept));
    spl_pool_rewind(&schema->scratch, earlier);
    if (escape == SPL_NOTHING)
        return bare;
    return spl_term_either(terms, bare, spl_term_then(terms, spl_term_char(terms, '\\'), escape));
}

static const spl_range every_char = {0, SPL_MAX_CODE_POINT};

spl_term spl_plain_char(spl_schema *schema)
{
    if (schema->common.plain_char == SPL_NOTHING)
        schema->common.plain_char = encode_chars(schema, &every_char, 1, false);
    return schema->common.plain_char;
}

spl_term spl_free_char(spl_schema *schema)
{
    if (schema->common.free_char == SPL_NOTHING)
        schema->common.free_char = encode_chars(schema, &every_char, 1, true);
    return schema->common.free_char;
}

spl_term spl_any_plain_text(spl_schema *schema)
{
    return spl_term_repeat(schema->terms, spl_plain_char(schema), 0, SPL_UNBOUNDED);
}

spl_term spl_without_banned_escapes(spl_schema *schema, spl_term texts)
{
    bool bans_any = schema->guidance.banned_escapes[0] || schema->guidance.numbers_only_controls;
    if (!bans_any || schema->probe_depth > 0)
        return texts;
    spl_term allowed = spl_term_repeat(schema->terms, spl_free_char(schema), 0, SPL_UNBOUNDED);
    return spl_term_both(schema->terms, texts, allowed);
}

spl_term spl_plain_text(spl_schema *schema, sampler_text text)
{
    size_t printable = 0;
    while (printable < text.length && text.bytes[printable] >= ' ' && text.bytes[printable] <= '~')
        printable++;
    spl_term start = spl_canonical_text(schema, (sampler_text){text.bytes, printable});
    if (printable == text.length)
        return start;

    spl_term *parts = spl_schema_take(schema, &schema->scratch, text.length + 1, sizeof *parts);
    if (!parts)
        return SPL_NOTHING;
    size_t count = 0;
    parts[count++] = start;
    for (size_t at = printable; at < text.length && spl_schema_work(schema, 1);) {
        uint32_t code_point = 0;
        at += spl_utf8_decode(text.bytes + at, text.length - at, &code_point);
        parts[count++] = encode_chars(schema, &(spl_range){code_point, code_point}, 1, false);
    }
    return spl_term_sequence(schema->terms, parts, count);
}

static spl_term encode_for_regex(void *schema, const spl_range *ranges, size_t count)
{
    if (spl_ranges_cover(ranges, count, every_char))
        return spl_plain_char(schema);
    return encode_chars(schema, ranges, count, false);
}

sampler_status spl_escaped_regex(spl_schema *schema, sampler_text text, bool search, spl_term *term,
                                 sampler_error *error)
{
    spl_front_end front = *schema->front;
    front.error = error;
    return spl_regex_compile(
        &front, text,
        (spl_regex_mode){.search = search, .encode = encode_for_regex, .context = schema}, term);
}

spl_term spl_raw_regex(spl_schema *schema, sampler_text text, bool search)
{
    const void *owner = search ? &schema->owners.raw_patterns : &schema->owners.raw_formats;
    spl_term *term = spl_schema_recall(schema, owner, text);
    if (term)
        return *term;
    term = spl_schema_take(schema, &schema->lasting, 1, sizeof *term);
    if (!term || !spl_schema_work(schema, 1))
        return SPL_NOTHING;
    schema->status =
        spl_regex_compile(schema->front, text, (spl_regex_mode){.search = search}, term);
    spl_schema_remember(schema, owner, text, term);
    return *term;
}

spl_term spl_enclose(spl_schema *schema, char open, spl_term inside, char close)
{
    spl_terms *terms = schema->terms;
    spl_term rest = spl_term_then(terms, inside, spl_term_char(terms, (uint32_t)close));
    return spl_term_then(terms, spl_term_char(terms, (uint32_t)open), rest);
}
