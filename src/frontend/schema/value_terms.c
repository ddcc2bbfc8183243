/*
 * A formula's term is the choice of its cases' terms, and a case's is the choice of one term for
 * each of its types. Arrays and objects come back here for the values inside them. Each formula is
 * built once. If it is asked for while it is being built, the schema is recursive, and the answer
 * is a rule that gets its body when the building ends.
 */
#include "frontend/schema/value_terms.h"

#include "frontend/schema/arrays.h"
#include "frontend/schema/escaping.h"
#include "frontend/schema/numbers.h"
#include "frontend/schema/objects.h"
#include "frontend/schema/strings.h"
#include "frontend/schema/styled_terms.h"

/* A value nested deeper gets a rule and waits, so that the stack stays small. */
enum { MAX_BUILD_DEPTH = 24 };

static spl_term punctuation_term(spl_terms *terms, char mark, bool is_checked)
{
    return is_checked ? spl_term_checked(terms, mark) : spl_term_char(terms, (uint32_t)mark);
}

spl_term spl_container_term(spl_schema *schema, char open, spl_term entries, bool is_checked)
{
    spl_terms *terms = schema->terms;
    spl_term close =
        open == '[' ? punctuation_term(terms, ']', is_checked) : spl_term_char(terms, '}');
    spl_term rest = spl_term_then(terms, spl_term_then(terms, schema->layout.gap, entries), close);
    return spl_term_then(terms, punctuation_term(terms, open, is_checked), rest);
}

spl_term spl_comma_term(spl_schema *schema, bool is_checked)
{
    spl_term comma = schema->layout.comma;
    return is_checked ? spl_term_checked_separator(schema->terms, comma, ',') : comma;
}

spl_term spl_member_term(spl_schema *schema, spl_term key, spl_term entry, bool is_checked)
{
    spl_terms *terms = schema->terms;
    spl_term quote =
        spl_style_is_nested(schema->mode.style) ? SPL_EMPTY : spl_term_char(terms, '"');
    spl_term colon = schema->layout.colon;
    if (is_checked)
        colon = spl_term_checked_separator(terms, colon, ':');
    spl_term parts[] = {quote, key, quote, schema->layout.gap, colon, entry};
    return spl_term_sequence(terms, parts, SPL_COUNT_OF(parts));
}

bool spl_wants_distinct_keys(const spl_schema *schema)
{
    return !spl_style_is_nested(schema->mode.style) &&
           (schema->mode.has_distinct_keys || spl_follows_rule(schema, SAMPLER_OUTPUT_KEY_ORDER));
}

static spl_term any_entries(spl_schema *schema, spl_term entry, bool is_checked)
{
    spl_terms *terms = schema->terms;
    spl_term next = spl_term_then(terms, spl_comma_term(schema, is_checked), entry);
    spl_term more = spl_term_repeat(terms, next, 0, SPL_UNBOUNDED);
    return spl_term_either(terms, SPL_EMPTY, spl_term_then(terms, entry, more));
}

/* Builds the terms for any value, array and object, if that is still to do. */
static const spl_common_terms *any_json_terms(spl_schema *schema)
{
    spl_terms *terms = schema->terms;
    spl_common_terms *common = &schema->common;
    if (common->any_value != SPL_NOTHING)
        return common;

    common->any_value = spl_term_rule(terms);
    spl_term entry = spl_term_then(terms, common->any_value, schema->layout.gap);
    spl_term key = spl_style_is_nested(schema->mode.style)
                       ? spl_any_bare_key(schema)
                       : spl_term_repeat(terms, spl_free_char(schema), 0, SPL_UNBOUNDED);
    bool is_checked = spl_wants_distinct_keys(schema);
    schema->may_repeat_keys |= !is_checked;
    spl_term member = spl_member_term(schema, spl_without_excluded(schema, key), entry, is_checked);
    common->any_array = spl_container_term(schema, '[', any_entries(schema, entry, false), false);
    common->any_object =
        spl_container_term(schema, '{', any_entries(schema, member, is_checked), is_checked);

    spl_fact unused = {0};
    spl_case anything = {.types = SPL_TYPES_ALL, .facts = &unused};
    spl_types scalars = SPL_TYPES_LITERAL | SPL_TYPES_NUMBER | SPL_TYPE_STRING;
    spl_term options[] = {spl_case_term(schema, &anything, scalars), common->any_array,
                          common->any_object};
    spl_term_define(terms, common->any_value,
                    spl_term_choice(terms, options, SPL_COUNT_OF(options)));
    return common;
}

/* ---- Cases ---------------------------------------------------------------------------------- */

void spl_refuse_unenforceable(spl_schema *schema, const spl_case *each, spl_types types)
{
    for (size_t i = 0; i < each->count; i++) {
        const spl_formula *test = each->facts[i].test;
        if (test->kind == SPL_UNENFORCEABLE && (test->types & types))
            spl_schema_refuse(schema, SAMPLER_ERROR_UNSUPPORTED, test->source, test->cause);
    }
}

static bool case_constrains(const spl_case *each, spl_types types)
{
    for (size_t i = 0; i < each->count; i++) {
        if (each->facts[i].test->types & types)
            return true;
    }
    return false;
}

/* `type` is one type, or the two of numbers. */
static spl_term term_of_type(spl_schema *schema, const spl_case *each, spl_types type)
{
    switch (type) {
    case SPL_TYPE_NULL:
        return spl_term_text(schema->terms, "null", 4);
    case SPL_TYPE_FALSE:
        return spl_term_text(schema->terms, "false", 5);
    case SPL_TYPE_TRUE:
        return spl_term_text(schema->terms, "true", 4);
    case SPL_TYPES_NUMBER:
        return spl_number_term(schema, each);
    case SPL_TYPE_STRING:
        return spl_quoted_string(schema, spl_string_contents(schema, each));
    case SPL_TYPE_ARRAY:
        if (!case_constrains(each, type))
            return any_json_terms(schema)->any_array;
        return spl_array_term(schema, each);
    default:
        if (!case_constrains(each, type) && !schema->options->no_extra_keys)
            return any_json_terms(schema)->any_object;
        return spl_object_term(schema, each, false);
    }
}

spl_term spl_case_term(spl_schema *schema, const spl_case *each, spl_types types)
{
    static const spl_types json_types[] = {SPL_TYPE_NULL,    SPL_TYPE_FALSE,  SPL_TYPE_TRUE,
                                           SPL_TYPES_NUMBER, SPL_TYPE_STRING, SPL_TYPE_ARRAY,
                                           SPL_TYPE_OBJECT};
    spl_term options[SPL_COUNT_OF(json_types)];
    size_t count = 0;
    for (size_t i = 0; i < SPL_COUNT_OF(json_types); i++) {
        if (!(each->types & types & json_types[i]))
            continue;
        options[count] = term_of_type(schema, each, json_types[i]);
        if (options[count++] != SPL_NOTHING)
            spl_refuse_unenforceable(schema, each, json_types[i]);
    }
    return spl_term_choice(schema->terms, options, count);
}

static bool type_may_exist(spl_schema *schema, const spl_case *each, spl_types type)
{
    if (!case_constrains(each, type))
        return true;
    if (type == SPL_TYPE_ARRAY)
        return spl_array_may_exist(schema, each);
    if (type == SPL_TYPE_OBJECT)
        return spl_object_may_exist(schema, each);
    return term_of_type(schema, each, type) != SPL_NOTHING;
}

spl_types spl_possible_types(spl_schema *schema, const spl_case *each)
{
    static const spl_types json_types[] = {SPL_TYPES_NUMBER, SPL_TYPE_STRING, SPL_TYPE_ARRAY,
                                           SPL_TYPE_OBJECT};
    spl_types types = each->types;
    for (size_t i = 0; i < SPL_COUNT_OF(json_types); i++) {
        if ((types & json_types[i]) && !type_may_exist(schema, each, json_types[i]))
            types &= ~json_types[i];
    }
    return types;
}

/* ---- Formulas ------------------------------------------------------------------------------- */

/* The values of some types in all the cases. */
static spl_term term_of_cases(spl_schema *schema, const spl_case *cases, spl_types types,
                              bool is_flat)
{
    size_t count = 0;
    for (const spl_case *each = cases; each; each = each->next)
        count++;

    spl_term *options = spl_schema_take(schema, &schema->scratch, count, sizeof *options);
    count = 0;
    for (const spl_case *each = cases; each && spl_schema_work(schema, 1); each = each->next) {
        spl_pool before_case = schema->scratch;
        options[count] =
            is_flat ? spl_object_term(schema, each, true) : spl_case_term(schema, each, types);
        if (is_flat && options[count] != SPL_NOTHING)
            spl_refuse_unenforceable(schema, each, SPL_TYPE_OBJECT);
        count++;
        spl_pool_rewind(&schema->scratch, before_case);
    }
    return count ? spl_term_choice(schema->terms, options, count) : SPL_NOTHING;
}

/* If closing has dropped every case, the cases get the keys that they need: see objects.c. */
static spl_term objects_of_cases(spl_schema *schema, const spl_case *cases, bool is_flat)
{
    spl_closing outer = schema->closing;
    schema->closing = (spl_closing){0};
    spl_term objects = term_of_cases(schema, cases, SPL_TYPE_OBJECT, is_flat);
    if (objects == SPL_NOTHING && schema->closing.has_dropped_case) {
        schema->closing.keeps_every_case = true;
        objects = term_of_cases(schema, cases, SPL_TYPE_OBJECT, is_flat);
    }
    schema->closing = outer;
    return objects;
}

static spl_term union_of_cases(spl_schema *schema, spl_formula *formula, bool is_flat)
{
    spl_pool earlier = schema->scratch;
    spl_case *cases =
        spl_split_into_cases(schema, formula, is_flat ? SPL_TYPE_OBJECT : SPL_TYPES_ALL);
    spl_term term = SPL_NOTHING;
    if (!is_flat)
        term = term_of_cases(schema, cases, SPL_TYPES_ALL & ~SPL_TYPE_OBJECT, false);
    term = spl_term_either(schema->terms, term, objects_of_cases(schema, cases, is_flat));
    spl_pool_rewind(&schema->scratch, earlier);

    /* The terms record that a limit was passed, but only here is it known in which schema. */
    sampler_error cause;
    if (spl_terms_status(schema->terms, &cause) == SAMPLER_ERROR_LIMIT)
        spl_schema_fail(schema, SAMPLER_ERROR_LIMIT, formula->source, "%s", cause.message);
    return term;
}

/* Notes whether a formula has a value. Its parents need no more, so any character will do. */
static spl_term stand_in_for(spl_schema *schema, spl_formula *formula, spl_term body)
{
    if (body == SPL_NOTHING) {
        spl_formulas_add(schema, &schema->lasting, &schema->valueless, formula);
        return SPL_NOTHING;
    }
    schema->has_found_value = true;
    return spl_term_char(schema->terms, '0');
}

/* While a formula is being built, its `term` is the rule that recursion has asked for, if any. */
static void build_formula(spl_schema *schema, spl_formula *formula)
{
    formula->build = SPL_STARTED;
    schema->build_depth++;
    spl_term body = union_of_cases(schema, formula, false);
    schema->build_depth--;
    if (schema->is_explaining)
        body = stand_in_for(schema, formula, body);
    if (formula->term != SPL_NOTHING)
        spl_term_define(schema->terms, formula->term, body);
    if (formula->term == SPL_NOTHING || body == SPL_NOTHING)
        formula->term = body;
    formula->build = SPL_FINISHED;
}

static spl_term formula_term(spl_schema *schema, spl_formula *formula)
{
    if (formula == schema->always)
        return any_json_terms(schema)->any_value;
    if (formula == schema->never || !spl_schema_work(schema, 1))
        return SPL_NOTHING;

    if (formula->build == SPL_NOT_STARTED && schema->build_depth < MAX_BUILD_DEPTH) {
        build_formula(schema, formula);
    } else if (formula->build != SPL_FINISHED && formula->term == SPL_NOTHING) {
        if (formula->build == SPL_NOT_STARTED)
            spl_formulas_add(schema, &schema->lasting, &schema->deferred, formula);
        schema->has_rule = true;
        if (!schema->is_explaining)
            formula->term = spl_term_rule(schema->terms);
    }
    return formula->term;
}

spl_term spl_entry_term(spl_schema *schema, const spl_formulas *list)
{
    spl_term value = formula_term(schema, spl_formula_all(schema, list));
    return spl_term_then(schema->terms, value, schema->layout.gap);
}

static spl_term with_rules_defined(spl_schema *schema, spl_term term)
{
    for (size_t i = 0; i < schema->deferred.count; i++)
        formula_term(schema, schema->deferred.items[i]);
    return term;
}

spl_term spl_root_term(spl_schema *schema, spl_formula *formula)
{
    return with_rules_defined(schema, formula_term(schema, spl_formula_unwrap(schema, formula)));
}

spl_term spl_flat_root_term(spl_schema *schema, spl_formula *formula)
{
    return with_rules_defined(schema, union_of_cases(schema, formula, true));
}

/*
 * A least fixed point. Where building would use a rule, a round takes the formula to have no value.
 * If the round finds a value for any formula, those that it found none for are built again.
 */
bool spl_has_value(spl_schema *schema, spl_formula *formula)
{
    for (;;) {
        schema->has_found_value = false;
        schema->valueless.count = 0;
        schema->deferred.count = 0;
        bool has_value = spl_root_term(schema, formula) != SPL_NOTHING;
        if (!schema->has_found_value)
            return has_value;
        for (size_t i = 0; i < schema->valueless.count; i++)
            schema->valueless.items[i]->build = SPL_NOT_STARTED;
        if (has_value)
            return true;
    }
}
