#include "frontend/schema/styled_terms.h"

#include "base/text.h"
#include "frontend/literal.h"
#include "frontend/schema/strings.h"
#include "frontend/schema/value_terms.h"

#include <string.h>

/* A mark that the style does not have is the empty text. */
static spl_term style_mark(const spl_schema *schema, const char *mark)
{
    return mark ? spl_literal(schema->front, spl_text_of(mark)) : SPL_EMPTY;
}

/* ---- Raw text ------------------------------------------------------------------------------- */

/* Any character but these two, which may be the same. */
static spl_term any_char_but(spl_terms *terms, uint32_t one, uint32_t other)
{
    uint32_t low = one < other ? one : other;
    uint32_t high = one < other ? other : one;
    spl_range ranges[] = {{0, low - 1}, {low + 1, high - 1}, {high + 1, SPL_MAX_CODE_POINT}};
    return spl_term_chars(terms, ranges, SPL_COUNT_OF(ranges));
}

/*
 * Subtracting "any text with the mark in it" would make every mask in a string slow. So the text is
 * written out as runs, each of which starts at the mark's first character. For the mark `</p>`:
 *
 *     [^<]* ( "<" ( "" | [^</] [^<]* | "/" ( "" | [^<p] [^<]* | "p" ( "" | [^<>] [^<]* ))))*
 *
 * That needs a mark whose first character does not come again. If it does, the part of the mark
 * before it is what the text cannot hold.
 */
static spl_term text_without(spl_terms *terms, const char *mark)
{
    const char *again = strchr(mark + 1, *mark);
    size_t length = again ? (size_t)(again - mark) : strlen(mark);
    uint32_t first = (uint8_t)*mark;
    spl_term others = spl_term_repeat(terms, any_char_but(terms, first, first), 0, SPL_UNBOUNDED);

    spl_term rest = SPL_NOTHING;
    for (size_t start = length; start-- > 1;) {
        uint32_t next = 0;
        if (spl_utf8_decode(mark + start, length - start, &next) == 0)
            continue;
        spl_term options[] = {SPL_EMPTY,
                              spl_term_then(terms, any_char_but(terms, first, next), others),
                              spl_term_then(terms, spl_term_char(terms, next), rest)};
        rest = spl_term_choice(terms, options, SPL_COUNT_OF(options));
    }
    spl_term run = spl_term_then(terms, spl_term_char(terms, first), rest);
    return spl_term_then(terms, others, spl_term_repeat(terms, run, 0, SPL_UNBOUNDED));
}

spl_term spl_any_raw_text(spl_schema *schema)
{
    const spl_style *style = schema->mode.style;
    if (schema->common.raw_text == SPL_NOTHING)
        schema->common.raw_text = text_without(
            schema->terms, style->string_mark ? style->string_mark : style->after_value);
    return schema->common.raw_text;
}

spl_term spl_marked_string(spl_schema *schema, spl_term raw)
{
    spl_term mark = style_mark(schema, schema->mode.style->string_mark);
    return spl_term_sequence(schema->terms, (spl_term[]){mark, raw, mark}, 3);
}

/* ---- Keys ----------------------------------------------------------------------------------- */

spl_term spl_bare_key(spl_schema *schema, sampler_text key)
{
    spl_terms *terms = schema->terms;
    spl_term rest = SPL_EMPTY;
    for (size_t at = key.length; schema->mode.style->escapes_keys && at-- > 0;) {
        if (key.bytes[at] != '&' && key.bytes[at] != '"')
            continue;
        const char *entity = key.bytes[at] == '&' ? "&amp;" : "&quot;";
        spl_term parts[] = {spl_term_text(terms, entity, strlen(entity)),
                            spl_term_text(terms, key.bytes + at + 1, key.length - at - 1), rest};
        rest = spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
        key.length = at;
    }
    return spl_term_then(terms, spl_term_text(terms, key.bytes, key.length), rest);
}

spl_term spl_any_bare_key(spl_schema *schema)
{
    static const spl_range word[] = {{'A', 'Z'}, {'a', 'z'}, {'_', '_'}, {'0', '9'}};
    spl_terms *terms = schema->terms;
    spl_term later = spl_term_chars(terms, word, SPL_COUNT_OF(word));
    return spl_term_then(terms, spl_term_chars(terms, word, SPL_COUNT_OF(word) - 1),
                         spl_term_repeat(terms, later, 0, SPL_UNBOUNDED));
}

/* ---- Flat members --------------------------------------------------------------------------- */

static spl_term between(spl_terms *terms, spl_term edge, spl_term inside)
{
    return spl_term_sequence(terms, (spl_term[]){edge, inside, edge}, 3);
}

/* A parser takes one newline off each side of a padded string, so an unpadded one can have none. */
static spl_term padded_or_not(spl_schema *schema, spl_term raw)
{
    spl_terms *terms = schema->terms;
    spl_term newline = spl_term_char(terms, '\n');
    spl_term any = spl_any_raw_text(schema);
    spl_term at_edge = spl_term_either(terms, spl_term_then(terms, newline, any),
                                       spl_term_then(terms, any, newline));
    return spl_term_either(terms, between(terms, newline, raw),
                           spl_term_except(terms, raw, at_edge));
}

static spl_term flat_string(spl_schema *schema, const spl_case *each)
{
    spl_term raw = spl_raw_string_term(schema, each);
    if (raw != SPL_NOTHING)
        spl_refuse_unenforceable(schema, each, SPL_TYPE_STRING);
    if (raw == spl_any_raw_text(schema) || schema->mode.style->has_exact_strings)
        return raw;
    if (!schema->mode.is_parsed)
        return between(schema->terms, spl_flat_gap(schema->front, schema->mode), raw);
    return schema->mode.style->pads_with_newlines ? padded_or_not(schema, raw) : raw;
}

static const spl_types flagged_types[SPL_FLAGGED_TYPE_COUNT] = {
    [SPL_FLAGGED_STRING] = SPL_TYPE_STRING,    [SPL_FLAGGED_NUMBER] = SPL_TYPES_NUMBER,
    [SPL_FLAGGED_BOOLEAN] = SPL_TYPES_BOOLEAN, [SPL_FLAGGED_NULL] = SPL_TYPE_NULL,
    [SPL_FLAGGED_ARRAY] = SPL_TYPE_ARRAY,      [SPL_FLAGGED_OBJECT] = SPL_TYPE_OBJECT,
};

/* The values of one type in all the cases. */
static spl_term flat_values(spl_schema *schema, const spl_case *cases, spl_flagged_type type)
{
    spl_terms *terms = schema->terms;
    spl_term values = SPL_NOTHING;
    for (const spl_case *each = cases; each && spl_schema_work(schema, 1); each = each->next) {
        if (each->types & flagged_types[type])
            values = spl_term_either(terms, values,
                                     type == SPL_FLAGGED_STRING
                                         ? flat_string(schema, each)
                                         : spl_case_term(schema, each, flagged_types[type]));
    }
    return type == SPL_FLAGGED_STRING
               ? values
               : between(terms, spl_flat_gap(schema->front, schema->mode), values);
}

spl_term spl_flat_member(spl_schema *schema, spl_term key, const spl_formulas *formulas)
{
    const spl_style *style = schema->mode.style;
    spl_terms *terms = schema->terms;
    const spl_case *cases =
        spl_split_into_cases(schema, spl_formula_all(schema, formulas), SPL_TYPES_ALL);
    spl_term before_value = style_mark(schema, style->before_value);

    spl_term options[SPL_FLAGGED_TYPE_COUNT] = {0};
    for (spl_flagged_type type = 0; type < SPL_FLAGGED_TYPE_COUNT; type++) {
        spl_term values = flat_values(schema, cases, type);
        if (values == SPL_NOTHING)
            continue;
        spl_term parts[] = {style_mark(schema, style->type_flags[type]), before_value, values};
        options[type] = spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));

        /* Where no flag tells the types apart, the JSON of any other is a raw text too. */
        if (values == spl_any_raw_text(schema) && !style->type_flags[type])
            break;
    }
    spl_term parts[] = {
        style_mark(schema, style->before_key),
        key,
        style_mark(schema, style->after_key),
        style->has_gap_after_key ? spl_flat_gap(schema->front, schema->mode) : SPL_EMPTY,
        spl_term_choice(terms, options, SPL_COUNT_OF(options)),
        style_mark(schema, style->after_value),
    };
    return spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
}
