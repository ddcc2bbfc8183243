/*
 * The content of a string is the intersection of the lists, patterns and formats that hold, less
 * those that fail. Its length is bounded last, in characters, however each is escaped.
 */
#include "frontend/schema/strings.h"

#include "frontend/schema/escaping.h"
#include "frontend/schema/string_formats.h"
#include "frontend/schema/value_terms.h"

static spl_term listed_strings(spl_schema *schema, const spl_formula *listed, bool to_subtract)
{
    size_t most = listed->source->span;
    spl_term *options = spl_schema_take(schema, &schema->scratch, most, sizeof *options);
    if (!options)
        return SPL_NOTHING;
    size_t count = 0;
    for (const spl_json *value = NULL; (value = spl_next_listed(schema, listed, value));) {
        if (value->type != SPL_JSON_STRING)
            continue;
        sampler_text text = spl_json_text(value);
        options[count++] =
            to_subtract ? spl_plain_text(schema, text) : spl_canonical_text(schema, text);
    }
    return spl_term_choice(schema->terms, options, count);
}

static bool is_about_content(spl_fact fact)
{
    spl_formula_kind kind = fact.test->kind;
    return kind == SPL_LISTED || kind == SPL_PATTERN || kind == SPL_STRING_FORMAT;
}

/* The texts that a fact keeps if it holds, and takes away if it does not. */
static spl_term texts_of_fact(spl_schema *schema, spl_fact fact)
{
    if (fact.test->kind == SPL_LISTED)
        return listed_strings(schema, fact.test, !fact.holds);
    if (fact.test->kind == SPL_PATTERN)
        return fact.test->pattern;

    /* A grammar must err towards too few texts, and a probe towards too many. */
    bool is_probe = schema->probe_depth > 0;
    if (is_probe && !fact.holds && spl_string_format_max_length(fact.test->format) != SPL_UNBOUNDED)
        return SPL_NOTHING;
    return spl_string_format_term(schema, fact.test->format, fact.holds == is_probe);
}

/* False if no fact constrains more than the length. */
static bool constrained_content(spl_schema *schema, const spl_case *each, spl_term *content)
{
    const spl_fact *end = each->facts + each->count;
    bool constrained = false;
    for (const spl_fact *fact = each->facts; fact < end; fact++) {
        if (!fact->holds || !is_about_content(*fact))
            continue;
        spl_term kept = texts_of_fact(schema, *fact);
        *content = constrained ? spl_term_both(schema->terms, *content, kept) : kept;
        constrained = true;
    }
    for (const spl_fact *fact = each->facts; fact < end; fact++) {
        if (fact->holds || !is_about_content(*fact))
            continue;
        spl_term kept = constrained ? *content : spl_any_plain_text(schema);
        *content = spl_term_except(schema->terms, kept, texts_of_fact(schema, *fact));
        constrained = true;
    }
    return constrained;
}

static spl_term string_content(spl_schema *schema, const spl_case *each, bool is_key)
{
    spl_sizes sizes;
    if (!spl_case_sizes(each, SPL_TYPE_STRING, &sizes))
        return SPL_NOTHING;
    spl_term content = SPL_NOTHING;
    if (!constrained_content(schema, each, &content)) {
        spl_term unit = is_key ? spl_plain_char(schema) : spl_free_char(schema);
        return spl_term_repeat(schema->terms, unit, sizes.min, sizes.max);
    }

    for (size_t i = 0; i < each->count && schema->probe_depth == 0; i++) {
        const spl_formula *test = each->facts[i].test;
        if (test->kind == SPL_STRING_FORMAT && each->facts[i].holds)
            sizes.max = (uint32_t)spl_min(sizes.max, spl_string_format_max_length(test->format));
    }
    if (sizes.min > sizes.max)
        return SPL_NOTHING;
    if (sizes.min == 0 && sizes.max == SPL_UNBOUNDED)
        return content;
    return spl_term_within(schema->terms, content, spl_plain_char(schema), sizes.min, sizes.max);
}

spl_term spl_string_term(spl_schema *schema, const spl_case *each)
{
    return spl_enclose(schema, '"', string_content(schema, each, false), '"');
}

spl_term spl_key_term(spl_schema *schema, spl_formula *formula)
{
    spl_pool earlier = schema->scratch;
    spl_term keys = SPL_NOTHING;
    for (spl_case *each = spl_split_into_cases(schema, formula, SPL_TYPE_STRING); each;
         each = each->next) {
        spl_term content = string_content(schema, each, true);
        if (content != SPL_NOTHING)
            spl_refuse_unenforceable(schema, each, SPL_TYPE_STRING);
        keys = spl_term_either(schema->terms, keys, content);
    }
    spl_pool_rewind(&schema->scratch, earlier);
    return keys;
}
