/*
 * The content of a string is the intersection of the lists, patterns and formats that hold, less
 * those that fail. Its length is bounded last, in characters, however each is escaped.
 */
#include "frontend/schema/strings.h"

#include "frontend/schema/escaping.h"
#include "frontend/schema/string_formats.h"
#include "frontend/schema/styled_terms.h"
#include "frontend/schema/value_terms.h"

/* Where a string stands, which decides how its characters are written. */
typedef enum string_place { IN_QUOTES, IN_KEY, IN_RAW_TEXT } string_place;

static spl_term listed_strings(spl_schema *schema, spl_fact fact, string_place place)
{
    size_t most = fact.test->source->span;
    spl_term *options = spl_schema_take(schema, &schema->scratch, most, sizeof *options);
    if (!options)
        return SPL_NOTHING;
    size_t count = 0;
    for (const spl_json *value = NULL; (value = spl_next_listed(schema, fact.test, value));) {
        if (value->type != SPL_JSON_STRING)
            continue;
        sampler_text text = spl_json_text(value);
        if (place == IN_RAW_TEXT)
            options[count++] = spl_term_text(schema->terms, text.bytes, text.length);
        else if (fact.holds)
            options[count++] = spl_canonical_text(schema, text);
        else
            options[count++] = spl_plain_text(schema, text);
    }
    return spl_term_choice(schema->terms, options, count);
}

static bool is_about_content(spl_fact fact)
{
    spl_formula_kind kind = fact.test->kind;
    return kind == SPL_LISTED || kind == SPL_PATTERN || kind == SPL_STRING_FORMAT;
}

/* The texts that a fact keeps if it holds, and takes away if it does not. */
static spl_term texts_of_fact(spl_schema *schema, spl_fact fact, string_place place)
{
    const spl_formula *test = fact.test;
    if (test->kind == SPL_LISTED)
        return listed_strings(schema, fact, place);
    if (test->kind == SPL_PATTERN && place == IN_RAW_TEXT)
        return spl_raw_regex(schema, spl_json_text(test->source), true);
    if (test->kind == SPL_PATTERN)
        return test->pattern;

    /* A grammar must err towards too few texts, and a probe towards too many. */
    bool is_probe = schema->probe_depth > 0;
    if (is_probe && !fact.holds && spl_string_format_max_length(test->format) != SPL_UNBOUNDED)
        return SPL_NOTHING;
    if (place == IN_RAW_TEXT)
        return spl_raw_format_term(schema, test->format, fact.holds == is_probe);
    return spl_string_format_term(schema, test->format, fact.holds == is_probe);
}

/*
 * Whether a format gives way to a pattern with which it shares no text. The two must have been
 * stated together: a format that only one branch of a choice has is meant to rule that branch out.
 */
static bool yields_to_pattern(spl_schema *schema, const spl_case *each, spl_fact format)
{
    if (format.test->kind != SPL_STRING_FORMAT || !format.holds ||
        !spl_follows_rule(schema, SAMPLER_OUTPUT_PATTERN_WINS))
        return false;
    for (size_t i = 0; i < each->count && spl_schema_work(schema, 1); i++) {
        spl_fact pattern = each->facts[i];
        if (pattern.test->kind != SPL_PATTERN || !pattern.holds || pattern.depth != format.depth)
            continue;
        spl_term formatted = spl_string_format_term(schema, format.test->format, false);
        if (spl_term_both(schema->terms, formatted, pattern.test->pattern) == SPL_NOTHING) {
            spl_schema_note(schema, format.test->source, "no text has both it and the pattern");
            return true;
        }
    }
    return false;
}

static spl_term any_char_in(spl_schema *schema, string_place place)
{
    return place == IN_RAW_TEXT ? spl_any_char(schema->terms) : spl_plain_char(schema);
}

/* False if no fact constrains more than the length. A format may lower `*max_length`. */
static bool constrained_content(spl_schema *schema, const spl_case *each, string_place place,
                                spl_term *content, uint32_t *max_length)
{
    const spl_fact *end = each->facts + each->count;
    bool constrained = false;
    for (const spl_fact *fact = each->facts; fact < end; fact++) {
        if (!fact->holds || !is_about_content(*fact) || yields_to_pattern(schema, each, *fact))
            continue;
        spl_term kept = texts_of_fact(schema, *fact, place);
        *content = constrained ? spl_term_both(schema->terms, *content, kept) : kept;
        constrained = true;
        if (fact->test->kind == SPL_STRING_FORMAT && schema->probe_depth == 0)
            *max_length =
                (uint32_t)spl_min(*max_length, spl_string_format_max_length(fact->test->format));
    }
    for (const spl_fact *fact = each->facts; fact < end; fact++) {
        if (fact->holds || !is_about_content(*fact))
            continue;
        if (!constrained)
            *content = spl_term_repeat(schema->terms, any_char_in(schema, place), 0, SPL_UNBOUNDED);
        *content = spl_term_except(schema->terms, *content, texts_of_fact(schema, *fact, place));
        constrained = true;
    }
    return constrained;
}

static spl_term string_content(spl_schema *schema, const spl_case *each, string_place place)
{
    spl_terms *terms = schema->terms;
    spl_sizes sizes;
    if (!spl_case_sizes(each, SPL_TYPE_STRING, &sizes))
        return SPL_NOTHING;
    spl_term content = SPL_NOTHING;
    bool is_constrained = constrained_content(schema, each, place, &content, &sizes.max);
    if (place == IN_RAW_TEXT) {
        spl_term raw = spl_any_raw_text(schema);
        content = is_constrained ? spl_term_both(terms, content, raw) : raw;
    } else if (!is_constrained) {
        spl_term unit = place == IN_KEY ? spl_plain_char(schema) : spl_free_char(schema);
        return spl_term_repeat(terms, unit, sizes.min, sizes.max);
    } else if (place == IN_QUOTES && !spl_case_find(each, SPL_LISTED, true)) {
        content = spl_without_banned_escapes(schema, content);
    }
    spl_check_patterns(terms, content, any_char_in(schema, place));
    if (sizes.min == 0 && sizes.max == SPL_UNBOUNDED)
        return content;
    return spl_term_within(terms, content, any_char_in(schema, place), sizes.min, sizes.max);
}

spl_term spl_without_excluded(spl_schema *schema, spl_term texts)
{
    spl_terms *terms = schema->terms;
    if (schema->mode.excluded == SPL_NOTHING || schema->probe_depth > 0)
        return texts;
    spl_term any = spl_term_repeat(terms, spl_any_char(terms), 0, SPL_UNBOUNDED);
    spl_term holding[] = {any, schema->mode.excluded, any};
    return spl_term_except(terms, texts, spl_term_sequence(terms, holding, SPL_COUNT_OF(holding)));
}

static spl_term value_content(spl_schema *schema, const spl_case *each, string_place place)
{
    spl_term content = string_content(schema, each, place);
    bool has_shape =
        spl_case_find(each, SPL_PATTERN, true) || spl_case_find(each, SPL_STRING_FORMAT, true);
    return has_shape ? content : spl_without_excluded(schema, content);
}

spl_term spl_raw_string_term(spl_schema *schema, const spl_case *each)
{
    return value_content(schema, each, IN_RAW_TEXT);
}

/* A probe keeps to JSON, since a raw string cannot hold every text. */
static bool has_raw_strings(const spl_schema *schema)
{
    return spl_style_is_nested(schema->mode.style) && schema->probe_depth == 0;
}

spl_term spl_string_contents(spl_schema *schema, const spl_case *each)
{
    return value_content(schema, each, has_raw_strings(schema) ? IN_RAW_TEXT : IN_QUOTES);
}

spl_term spl_quoted_string(spl_schema *schema, spl_term contents)
{
    return has_raw_strings(schema) ? spl_marked_string(schema, contents)
                                   : spl_enclose(schema, '"', contents, '"');
}

spl_term spl_key_term(spl_schema *schema, spl_formula *formula)
{
    spl_pool earlier = schema->scratch;
    spl_term keys = SPL_NOTHING;
    for (spl_case *each = spl_split_into_cases(schema, formula, SPL_TYPE_STRING); each;
         each = each->next) {
        spl_term content = string_content(schema, each, IN_KEY);
        if (content != SPL_NOTHING)
            spl_refuse_unenforceable(schema, each, SPL_TYPE_STRING);
        keys = spl_term_either(schema->terms, keys, content);
    }
    spl_pool_rewind(&schema->scratch, earlier);
    return keys;
}

/* A key's share is the number of its odd letters and digits, modulo `count`. */
spl_term spl_share_of_keys(spl_schema *schema, uint32_t index, uint32_t count)
{
    static const char odd[] = "13579ACEGIKMOQSUWYacegikmoqsuwy";
    spl_terms *terms = schema->terms;
    spl_range ranges[sizeof odd - 1];
    for (size_t i = 0; i < SPL_COUNT_OF(ranges); i++)
        ranges[i] = (spl_range){(uint32_t)odd[i], (uint32_t)odd[i]};
    spl_term counted = spl_term_chars(terms, ranges, SPL_COUNT_OF(ranges));
    spl_term other = spl_term_except(terms, spl_plain_char(schema), counted);
    spl_term others = spl_term_repeat(terms, other, 0, SPL_UNBOUNDED);
    spl_term step = spl_term_then(terms, counted, others);
    spl_term round = spl_term_repeat(terms, step, count, count);
    spl_term parts[] = {others, spl_term_repeat(terms, step, index, index),
                        spl_term_repeat(terms, round, 0, SPL_UNBOUNDED)};
    return spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
}
