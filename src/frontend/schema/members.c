#include "frontend/schema/members.h"

#include "frontend/schema/strings.h"

static bool name_matches(spl_schema *schema, const spl_name *name, spl_term keys)
{
    /* A known derivative counts no work of its own. */
    return keys != SPL_NOTHING && spl_schema_work(schema, name->spelled.length / 4) &&
           spl_term_matches(schema->terms, keys, name->spelled.bytes, name->spelled.length);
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

/* A selector made ready to ask about many names. It holds the stamp. */
typedef struct name_filter {
    const spl_selector *selector;
    spl_term excepted;
    uint64_t stamp;
} name_filter;

static name_filter name_filter_start(spl_schema *schema, const spl_selector *selector)
{
    name_filter filter = {selector, spl_excepted_by_pattern(schema, selector), ++schema->stamp};
    if (!spl_schema_work(schema, selector->exceptions.count / 8))
        return filter;
    for (size_t i = 0; i < selector->exceptions.count; i++) {
        if (selector->exceptions.items[i]->kind == SPL_PROPERTY)
            selector->exceptions.items[i]->name->stamp = filter.stamp;
    }
    return filter;
}

static bool name_filter_passes(spl_schema *schema, const name_filter *filter, const spl_name *name)
{
    if (name->stamp == filter->stamp || name_matches(schema, name, filter->excepted))
        return false;
    return !filter->selector->has_pattern || name_matches(schema, name, filter->selector->pattern);
}

/* ---- Gathering ------------------------------------------------------------------------------ */

static bool fact_names_key(spl_fact fact)
{
    return fact.test->kind == SPL_PROPERTY || fact.test->kind == SPL_REQUIRED;
}

/* Only a key that is there can fail to have the right value. */
static bool fact_requires_key(spl_fact fact)
{
    return fact_names_key(fact) && fact.holds == (fact.test->kind == SPL_REQUIRED);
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
        spl_formulas_add(schema, &schema->scratch, &member->rules, spl_fact_inner(schema, fact));
    else if (!fact.holds)
        spl_formulas_add(schema, &schema->scratch, &member->rules, schema->never);
}

static void members_apply_selector(spl_schema *schema, spl_members *members,
                                   const spl_formula *test)
{
    name_filter filter = name_filter_start(schema, test->selector);
    for (size_t i = 0; i < members->count && spl_schema_work(schema, 1); i++) {
        spl_member *member = &members->items[i];
        if (name_filter_passes(schema, &filter, member->name)) {
            spl_formulas_add(schema, &schema->scratch, &member->rules, test->inner);
            member->expected = true;
        }
    }
}

static void members_apply_names(spl_schema *schema, spl_members *members, const spl_formula *test)
{
    spl_term allowed = spl_key_term(schema, test->inner);
    for (size_t i = 0; i < members->count && spl_schema_work(schema, 1); i++) {
        if (!name_matches(schema, members->items[i].name, allowed))
            spl_formulas_add(schema, &schema->scratch, &members->items[i].rules, schema->never);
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
    name_filter filter =
        name_filter_start(schema, test->kind == SPL_NAMES ? &bad_names : test->selector);
    for (size_t i = 0; i < members.count && spl_schema_work(schema, 4); i++) {
        if (!name_filter_passes(schema, &filter, members.items[i].name))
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
