/*
 * Facts name a key through "properties" or "required", and cover it without naming it through
 * "patternProperties", "additionalProperties" or "propertyNames". Gathering first lists the named
 * keys, and then gives each the formulas of every fact that names or covers it. A key that must be
 * absent gets the formula `never`.
 *
 * Equal keys share one spl_name, so a set of keys needs no table: its names get a fresh stamp. Only
 * one such set can exist at a time.
 */
#include "frontend/schema/members.h"

#include "frontend/schema/strings.h"

static bool name_matches(spl_schema *schema, const spl_name *name, spl_term keys)
{
    /* Matching counts work only for derivatives that are new, so the length is counted here. */
    return keys != SPL_NOTHING && spl_schema_work(schema, name->escaped.length / 4) &&
           spl_term_matches(schema->terms, keys, name->escaped.bytes, name->escaped.length);
}

spl_term spl_excepted_by_pattern(spl_schema *schema, const spl_selector *selector)
{
    spl_term keys = SPL_NOTHING;
    if (!spl_schema_work(schema, selector->exceptions.count / 8))
        return keys;
    for (size_t i = 0; i < selector->exceptions.count; i++) {
        const spl_formula *exception = selector->exceptions.items[i];
        if (exception->kind == SPL_MEMBERS)
            keys = spl_term_either(schema->terms, keys, exception->selector->pattern);
    }
    return keys;
}

/* A selector made ready to ask about many names. Those that it excepts have the stamp. */
typedef struct selection {
    const spl_selector *selector;
    spl_term excepted;
    uint64_t stamp;
} selection;

static selection selection_start(spl_schema *schema, const spl_selector *selector)
{
    selection selected = {selector, spl_excepted_by_pattern(schema, selector), ++schema->stamp};
    if (!spl_schema_work(schema, selector->exceptions.count / 8))
        return selected;
    for (size_t i = 0; i < selector->exceptions.count; i++) {
        if (selector->exceptions.items[i]->kind == SPL_PROPERTY)
            selector->exceptions.items[i]->name->stamp = selected.stamp;
    }
    return selected;
}

static bool selection_has(spl_schema *schema, const selection *selected, const spl_name *name)
{
    if (name->stamp == selected->stamp || name_matches(schema, name, selected->excepted))
        return false;
    return !selected->selector->has_pattern ||
           name_matches(schema, name, selected->selector->pattern);
}

/* ---- Gathering ------------------------------------------------------------------------------ */

static bool fact_names_key(spl_fact fact)
{
    return fact.test->kind == SPL_PROPERTY || fact.test->kind == SPL_HAS_KEY;
}

/* A PROPERTY test is true of an absent key, so one that fails requires the key too. */
static bool fact_requires_key(spl_fact fact)
{
    return fact_names_key(fact) && fact.holds == (fact.test->kind == SPL_HAS_KEY);
}

static void members_enter(const spl_schema *schema, spl_members *members, spl_name *name)
{
    if (name->stamp == schema->stamp)
        return;
    name->stamp = schema->stamp;
    name->slot = members->count;
    members->items[members->count++].name = name;
}

static void members_apply_named(spl_schema *schema, spl_members *members, spl_fact fact)
{
    spl_member *member = &members->items[fact.test->name->slot];
    members->required_count += fact_requires_key(fact) && !member->required;
    member->required |= fact_requires_key(fact);
    member->expected |= fact.holds && !fact.incidental;
    if (fact.test->kind == SPL_PROPERTY)
        spl_formulas_add(schema, &schema->scratch, &member->formulas, spl_fact_inner(schema, fact));
    else if (!fact.holds)
        spl_formulas_add(schema, &schema->scratch, &member->formulas, schema->never);
}

static void members_apply_selector(spl_schema *schema, spl_members *members,
                                   const spl_formula *test)
{
    selection selected = selection_start(schema, test->selector);
    for (size_t i = 0; i < members->count && spl_schema_work(schema, 1); i++) {
        spl_member *member = &members->items[i];
        if (selection_has(schema, &selected, member->name)) {
            spl_formulas_add(schema, &schema->scratch, &member->formulas, test->inner);
            member->expected = true;
        }
    }
}

static void members_apply_names(spl_schema *schema, spl_members *members, const spl_formula *test)
{
    spl_term allowed = spl_key_term(schema, test->inner);
    for (size_t i = 0; i < members->count && spl_schema_work(schema, 1); i++) {
        if (!name_matches(schema, members->items[i].name, allowed))
            spl_formulas_add(schema, &schema->scratch, &members->items[i].formulas, schema->never);
    }
}

spl_members spl_gather_members(spl_schema *schema, const spl_case *each, bool only_required)
{
    spl_members members = {0};
    members.items = spl_schema_take(schema, &schema->scratch, each->count, sizeof *members.items);
    if (!members.items || !spl_schema_work(schema, each->count / 4))
        return members;
    const spl_fact *end = each->facts + each->count;

    schema->stamp++;
    for (const spl_fact *fact = each->facts; fact < end && !only_required; fact++) {
        if (fact->test->kind == SPL_PROPERTY && fact->holds && !fact->incidental)
            members_enter(schema, &members, fact->test->name);
    }
    for (const spl_fact *fact = each->facts; fact < end; fact++) {
        if (only_required ? fact_requires_key(*fact) : fact_names_key(*fact))
            members_enter(schema, &members, fact->test->name);
    }
    for (const spl_fact *fact = each->facts; fact < end; fact++) {
        if (fact_names_key(*fact) && fact->test->name->stamp == schema->stamp)
            members_apply_named(schema, &members, *fact);
    }

    for (const spl_fact *fact = each->facts; fact < end && members.count > 0; fact++) {
        if (fact->test->kind == SPL_MEMBERS && fact->holds)
            members_apply_selector(schema, &members, fact->test);
        if (fact->test->kind == SPL_NAMES && fact->holds && schema->probe_depth == 0)
            members_apply_names(schema, &members, fact->test);
    }
    return members;
}

/* ---- Members that must fail a test ---------------------------------------------------------- */

bool spl_fails_by_key(const spl_schema *schema, const spl_formula *test)
{
    return test->kind == SPL_NAMES || spl_formula_unwrap(schema, test->inner) == schema->never;
}

bool spl_is_closed(spl_schema *schema, const spl_case *each)
{
    for (const spl_fact *fact = each->facts; fact < each->facts + each->count; fact++) {
        const spl_formula *test = fact->test;
        if (test->kind != SPL_MEMBERS || !fact->holds || test->selector->has_pattern ||
            !spl_fails_by_key(schema, test))
            continue;
        if (!spl_schema_work(schema, test->selector->exceptions.count / 8))
            break;
        bool only_names = true;
        for (size_t i = 0; i < test->selector->exceptions.count; i++)
            only_names &= test->selector->exceptions.items[i]->kind == SPL_PROPERTY;
        if (only_names)
            return true;
    }
    return false;
}

bool spl_list_witnesses(spl_schema *schema, const spl_case *each, const spl_formula *test,
                        spl_formulas *candidates)
{
    if (test->kind == SPL_NAMES && schema->probe_depth > 0)
        return true;
    spl_members members = spl_gather_members(schema, each, false);
    spl_selector bad_names = {.has_pattern = true};
    if (test->kind == SPL_NAMES)
        bad_names.pattern = spl_key_term(schema, spl_formula_not(schema, test->inner));

    bool by_key = spl_fails_by_key(schema, test);
    selection selected =
        selection_start(schema, test->kind == SPL_NAMES ? &bad_names : test->selector);
    for (size_t i = 0; i < members.count && spl_schema_work(schema, 4); i++) {
        if (!selection_has(schema, &selected, members.items[i].name))
            continue;
        if (by_key && members.items[i].required)
            return true;
        spl_formula *candidate = spl_schema_take(schema, &schema->scratch, 1, sizeof *candidate);
        if (!candidate)
            break;
        *candidate = (spl_formula){.kind = SPL_PROPERTY, .types = SPL_TYPE_OBJECT};
        candidate->source = test->source;
        candidate->inner = by_key ? schema->never : test->inner;
        candidate->name = members.items[i].name;
        spl_formulas_add(schema, &schema->scratch, candidates, candidate);
    }
    return false;
}
