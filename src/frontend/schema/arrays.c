/*
 * The facts of a case become a plan: the bounds on the length, the formulas for each position of a
 * prefix, and those for all later items. There are three ways to a term:
 *
 *   by position   the prefix, and then a repeat. This is the usual one.
 *   counted       for "contains": an automaton over the position and the matches so far
 *   listed        for "uniqueItems" over a list of scalars: a bag of those, in any order
 *
 * Any other "uniqueItems" takes one of the first two ways, with punctuation that a guard checks.
 */
#include "frontend/schema/arrays.h"

#include "frontend/schema/escaping.h"
#include "frontend/schema/numbers.h"
#include "frontend/schema/strings.h"
#include "frontend/schema/value_terms.h"
#include "frontend/schema/variety.h"
#include "frontend/word_set.h"

enum { MAX_COUNTERS = 6, MAX_COUNTER_MOVES = 1 << 16 };

typedef struct array_plan {
    spl_sizes sizes;
    size_t prefix;                   /* leading items with formulas of their own */
    spl_formulas *formulas;          /* for each of those, and then for all the rest */
    spl_fact counters[MAX_COUNTERS]; /* CONTAINS facts: a minimum if it holds, else a maximum */
    size_t counter_count;
    bool is_checked; /* a guard keeps the items distinct */
} array_plan;

static const char too_much_counting[] = "counting the items takes too many states";

/* "No item satisfies S" needs no counter: it gives every item the formula "not S". */
static bool applies_to_all_items(spl_fact fact)
{
    return fact.test->kind == SPL_CONTAINS && !fact.holds && fact.test->count == 1;
}

static void plan_add_fact(spl_schema *schema, array_plan *plan, spl_fact fact)
{
    const spl_formula *test = fact.test;
    if (test->kind == SPL_ITEM) {
        spl_formulas_add(schema, &schema->scratch, &plan->formulas[test->position],
                         spl_fact_inner(schema, fact));
        if (!fact.holds)
            plan->sizes.min = (uint32_t)spl_max(plan->sizes.min, (size_t)test->position + 1);
    } else if (applies_to_all_items(fact)) {
        for (size_t i = (size_t)test->position; i <= plan->prefix && spl_schema_work(schema, 1);
             i++)
            spl_formulas_add(schema, &schema->scratch, &plan->formulas[i],
                             spl_fact_inner(schema, fact));
    } else if (test->kind == SPL_CONTAINS && plan->counter_count < MAX_COUNTERS) {
        plan->counters[plan->counter_count++] = fact;
    } else if (test->kind == SPL_CONTAINS) {
        spl_schema_refuse(schema, SAMPLER_ERROR_LIMIT, test->source, too_much_counting);
    } else if (test->kind == SPL_UNIQUE && !fact.holds) {
        plan->sizes.min = (uint32_t)spl_max(plan->sizes.min, 2);
    }
}

/* False if the sizes leave nothing. */
static bool plan_array(spl_schema *schema, const spl_case *each, array_plan *plan)
{
    *plan = (array_plan){0};
    if (!spl_case_sizes(each, SPL_TYPE_ARRAY, &plan->sizes))
        return false;
    for (size_t i = 0; i < each->count; i++) {
        const spl_formula *test = each->facts[i].test;
        if (test->kind == SPL_ITEM || test->kind == SPL_CONTAINS)
            plan->prefix = spl_max(plan->prefix, (size_t)test->position + (test->kind == SPL_ITEM));
    }
    plan->formulas =
        spl_schema_take(schema, &schema->scratch, plan->prefix + 1, sizeof *plan->formulas);
    if (!plan->formulas || !spl_schema_work(schema, plan->prefix / 4))
        return false;
    for (size_t i = 0; i < each->count; i++)
        plan_add_fact(schema, plan, each->facts[i]);
    return plan->sizes.min <= plan->sizes.max;
}

static const spl_formulas *formulas_at(const array_plan *plan, size_t position)
{
    return &plan->formulas[spl_min(position, plan->prefix)];
}

bool spl_array_may_exist(spl_schema *schema, const spl_case *each)
{
    array_plan plan;
    if (!plan_array(schema, each, &plan))
        return false;
    for (size_t i = 0; i < plan.sizes.min && i <= plan.prefix; i++) {
        if (!spl_may_hold(schema, &plan.formulas[i]))
            return false;
    }
    for (const spl_fact *counter = plan.counters; counter < plan.counters + plan.counter_count;
         counter++) {
        bool may_count = !counter->holds;
        for (size_t i = (size_t)counter->test->position; i <= plan.prefix && !may_count; i++) {
            spl_formulas counted =
                spl_formulas_with(schema, &plan.formulas[i], counter->test->inner);
            may_count = i < plan.sizes.max && spl_may_hold(schema, &counted);
        }
        if (!may_count)
            return false;
    }
    return true;
}

/* ---- Items by position ---------------------------------------------------------------------- */

static spl_term item_at(spl_schema *schema, const array_plan *plan, size_t position, spl_term entry)
{
    return position == 0
               ? entry
               : spl_term_then(schema->terms, spl_comma_term(schema, plan->is_checked), entry);
}

static spl_term positional_items(spl_schema *schema, const array_plan *plan)
{
    spl_terms *terms = schema->terms;
    spl_sizes sizes = plan->sizes;

    /* The first item differs from the rest in any case, since no comma comes before it. */
    uint32_t leading = (uint32_t)spl_min(spl_max(plan->prefix, 1), sizes.max);
    spl_term rest = SPL_EMPTY;
    if (sizes.max > leading) {
        spl_term item =
            item_at(schema, plan, leading, spl_entry_term(schema, formulas_at(plan, leading)));
        rest = spl_term_repeat(terms, item, sizes.min > leading ? sizes.min - leading : 0,
                               sizes.max == SPL_UNBOUNDED ? sizes.max : sizes.max - leading);
    }
    for (size_t position = leading; position-- > 0;) {
        spl_term item =
            item_at(schema, plan, position, spl_entry_term(schema, formulas_at(plan, position)));
        rest = spl_term_then(terms, item, rest);
        if (position >= sizes.min)
            rest = spl_term_either(terms, SPL_EMPTY, rest);
    }
    return rest;
}

/* ---- Items that are counted ----------------------------------------------------------------- */

/*
 * A state holds the values of all counters, as the digits of one number. Each item moves some set
 * of them up by one. For a minimum, an item may move the counter only if it satisfies the formula,
 * and the array may end only when the counter is at its top. For a maximum, an item may leave the
 * counter alone only if it fails the formula, and the counter cannot pass its top. So an item has
 * to prove only one side of each test. The terms are built from the last position to the first.
 */

static uint64_t counter_values(spl_fact counter)
{
    return counter.test->count + (counter.holds && counter.test->count < UINT64_MAX);
}

static spl_term counted_item(spl_schema *schema, const array_plan *plan, size_t position,
                             unsigned moved)
{
    spl_formulas formulas = *formulas_at(plan, position);
    for (size_t i = 0; i < plan->counter_count; i++) {
        spl_fact counter = plan->counters[i];
        bool counts = (moved >> i & 1) != 0;
        if (position < counter.test->position && counts)
            return SPL_NOTHING;
        if (position >= counter.test->position && counts == counter.holds)
            formulas = spl_formulas_with(schema, &formulas, spl_fact_inner(schema, counter));
    }
    return item_at(schema, plan, position, spl_entry_term(schema, &formulas));
}

/* The state after a move, or SIZE_MAX if a counter would pass its top value. */
static size_t state_after(const array_plan *plan, size_t state, unsigned moved)
{
    size_t after = state;
    size_t unit = 1;
    for (size_t i = 0; i < plan->counter_count; i++) {
        size_t values = (size_t)counter_values(plan->counters[i]);
        if (moved >> i & 1) {
            if (state / unit % values == values - 1)
                return SIZE_MAX;
            after += unit;
        }
        unit *= values;
    }
    return after;
}

static bool minimums_reached(const array_plan *plan, size_t state)
{
    for (size_t i = 0; i < plan->counter_count; i++) {
        if (plan->counters[i].holds && state_after(plan, state, 1U << i) != SIZE_MAX)
            return false;
    }
    return true;
}

/*
 * Turns `rest`, what may follow each state of the next position, into the same for this one. The
 * position that `repeats` is its own next, so it needs its higher states first.
 */
static void prepend_position(spl_schema *schema, const array_plan *plan, size_t position,
                             bool repeats, spl_term *rest, size_t states)
{
    spl_terms *terms = schema->terms;
    spl_term items[1 << MAX_COUNTERS] = {0};
    unsigned moves = position < plan->sizes.max ? 1U << plan->counter_count : 0;
    for (unsigned moved = 0; moved < moves; moved++)
        items[moved] = counted_item(schema, plan, position, moved);

    for (size_t i = 0; i < states; i++) {
        size_t state = repeats ? states - 1 - i : i;
        bool may_end = position >= plan->sizes.min && minimums_reached(plan, state);
        spl_term onward = may_end ? SPL_EMPTY : SPL_NOTHING;
        for (unsigned moved = repeats ? 1 : 0; moved < moves; moved++) {
            size_t after = state_after(plan, state, moved);
            if (after != SIZE_MAX)
                onward =
                    spl_term_either(terms, onward, spl_term_then(terms, items[moved], rest[after]));
        }
        spl_term idle = repeats ? spl_term_repeat(terms, items[0], 0, SPL_UNBOUNDED) : SPL_EMPTY;
        rest[state] = spl_term_then(terms, idle, onward);
    }
}

static spl_term counted_items(spl_schema *schema, const array_plan *plan)
{
    bool is_bounded = plan->sizes.max != SPL_UNBOUNDED;
    size_t last = is_bounded ? plan->sizes.max : spl_max(spl_max(plan->prefix, 1), plan->sizes.min);
    size_t room = MAX_COUNTER_MOVES / (last + 1) >> plan->counter_count;
    size_t states = 1;
    for (size_t i = 0; i < plan->counter_count; i++) {
        uint64_t values = counter_values(plan->counters[i]);
        if (values > room / states) {
            for (size_t j = 0; j < plan->counter_count; j++)
                spl_schema_refuse(schema, SAMPLER_ERROR_LIMIT, plan->counters[j].test->source,
                                  too_much_counting);
            return positional_items(schema, plan);
        }
        states *= (size_t)values;
    }

    spl_term *rest = spl_schema_take(schema, &schema->scratch, states, sizeof *rest);
    if (!rest)
        return SPL_NOTHING;
    for (size_t position = last + 1; position-- > 0 && spl_schema_work(schema, states);)
        prepend_position(schema, plan, position, !is_bounded && position == last, rest, states);
    return rest[0];
}

/* ---- Unique items --------------------------------------------------------------------------- */

typedef struct value_set {
    spl_term *values;
    size_t count;
} value_set;

static spl_term text_if_allowed(spl_schema *schema, spl_term allowed, sampler_text text)
{
    bool is_allowed = spl_schema_work(schema, 2 + text.length / 4) &&
                      spl_term_matches(schema->terms, allowed, text.bytes, text.length);
    return is_allowed ? spl_term_text(schema->terms, text.bytes, text.length) : SPL_NOTHING;
}

static void value_set_add(spl_schema *schema, value_set *set, spl_term value)
{
    if (value != SPL_NOTHING)
        set->values[set->count++] = spl_term_then(schema->terms, value, schema->layout.gap);
}

static void value_set_add_string(spl_schema *schema, value_set *set, spl_term contents,
                                 const spl_json *string)
{
    bool is_raw = spl_style_is_nested(schema->mode.style);
    sampler_text text = spl_json_text(string);
    text = is_raw ? text : spl_escape_text(schema, &schema->scratch, text);
    spl_term content = text_if_allowed(schema, contents, text);
    value_set_add(schema, set, spl_quoted_string(schema, content));
}

static const sampler_text json_literals[] = {{"null", 4}, {"false", 5}, {"true", 4}};

static void value_set_add_case(spl_schema *schema, value_set *set, const spl_case *each)
{
    spl_term allowed = spl_case_term(schema, each, SPL_TYPES_LITERAL | SPL_TYPES_NUMBER);
    for (size_t i = 0; i < SPL_COUNT_OF(json_literals); i++)
        value_set_add(schema, set, text_if_allowed(schema, allowed, json_literals[i]));

    spl_term contents = SPL_NOTHING;
    if (each->types & SPL_TYPE_STRING)
        contents = spl_string_contents(schema, each);
    if (contents != SPL_NOTHING)
        spl_refuse_unenforceable(schema, each, SPL_TYPE_STRING);

    const spl_formula *listed = spl_case_find(each, SPL_LISTED, true);
    for (const spl_json *value = NULL;
         listed && (value = spl_next_listed(schema, listed, value));) {
        if (value->type == SPL_JSON_STRING)
            value_set_add_string(schema, set, contents, value);
        if (value->type != SPL_JSON_NUMBER)
            continue;
        sampler_text number = spl_number_text(schema, &schema->scratch, value);
        value_set_add(schema, set, text_if_allowed(schema, allowed, number));
    }
}

/* False unless the items come from a list of scalars. */
static bool listed_items(spl_schema *schema, const array_plan *plan, spl_term *items)
{
    if (plan->prefix > 0 || plan->counter_count > 0)
        return false;
    spl_case *cases =
        spl_split_into_cases(schema, spl_formula_all(schema, plan->formulas), SPL_TYPES_ALL);
    size_t most = 0;
    for (const spl_case *each = cases; each; each = each->next) {
        const spl_formula *listed = spl_case_find(each, SPL_LISTED, true);
        if (!listed && (each->types & ~(spl_types)SPL_TYPES_LITERAL))
            return false;
        size_t candidates = SPL_COUNT_OF(json_literals) + (listed ? listed->source->span : 0);
        if (!spl_schema_work(schema, candidates))
            return true;
        most += candidates;
    }

    value_set set = {spl_schema_take(schema, &schema->scratch, most, sizeof(spl_term)), 0};
    bool *required = spl_schema_take(schema, &schema->scratch, most, sizeof *required);
    if (!set.values || !required)
        return true;
    for (const spl_case *each = cases; each; each = each->next)
        value_set_add_case(schema, &set, each);

    /* Equal values have the same shortest text, and so the same term. */
    set.count = spl_make_word_set(set.values, set.count);
    spl_bag bag = {.items = set.values, .required = required, .count = set.count};
    bag.separator = schema->layout.comma;
    bag.min = plan->sizes.min;
    bag.max = plan->sizes.max;
    bag.order = SPL_ANY_ORDER;
    *items = spl_term_bag(schema->terms, &bag);
    return true;
}

/*
 * A guard needs to know that the items which are due can differ, whatever came before them. That
 * is so if each position has more values than there are positions before it.
 */
static bool due_items_can_differ(spl_schema *schema, const array_plan *plan)
{
    uint32_t min = plan->sizes.min;
    for (uint32_t position = 1; position < min && spl_schema_work(schema, 1); position++) {
        position = position < plan->prefix ? position : min - 1;
        if (spl_count_values(schema, formulas_at(plan, position), position + 1) <= position)
            return false;
    }
    return true;
}

/* Any earlier item may take a value that would count, even without counting, as 1.0 takes 1. */
static bool counted_items_can_differ(spl_schema *schema, const array_plan *plan)
{
    if (plan->counter_count == 0)
        return true;
    spl_formulas counted = spl_formulas_with(schema, plan->formulas, plan->counters->test->inner);
    return spl_count_values(schema, &counted, plan->sizes.max) == plan->sizes.max;
}

/* Why a guard cannot keep the items distinct, or NULL. */
static const char *obstacle_to_guard(spl_schema *schema, const array_plan *plan)
{
    if (spl_style_is_nested(schema->mode.style))
        return "in this style, uniqueness can be enforced only for items from a list of scalars";

    if (plan->counter_count > 1 ||
        (plan->counter_count == 1 && (!plan->counters->holds || plan->prefix > 0)))
        return "uniqueness cannot be enforced while items are counted in this way";
    if (!schema->is_explaining &&
        !(due_items_can_differ(schema, plan) && counted_items_can_differ(schema, plan)))
        return "too few distinct values were found for the items that are required";
    return NULL;
}

static bool may_hold_containers(spl_schema *schema, const array_plan *plan)
{
    if (plan->prefix > 0)
        return true;
    return spl_split_into_cases(schema, spl_formula_all(schema, plan->formulas),
                                SPL_TYPE_ARRAY | SPL_TYPE_OBJECT) != NULL;
}

static spl_term planned_items(spl_schema *schema, const array_plan *plan)
{
    return plan->counter_count ? counted_items(schema, plan) : positional_items(schema, plan);
}

spl_term spl_array_term(spl_schema *schema, const spl_case *each)
{
    array_plan plan;
    if (!plan_array(schema, each, &plan))
        return SPL_NOTHING;

    const spl_formula *unique = plan.sizes.max > 1 ? spl_case_find(each, SPL_UNIQUE, true) : NULL;
    const spl_formula *repeating = spl_case_find(each, SPL_UNIQUE, false);
    if (unique && repeating)
        return SPL_NOTHING;
    spl_term items = SPL_NOTHING;
    if (unique && listed_items(schema, &plan, &items))
        return spl_container_term(schema, '[', items, false);

    items = planned_items(schema, &plan);
    if (repeating && items != SPL_NOTHING)
        spl_schema_refuse(schema, SAMPLER_ERROR_UNSUPPORTED, repeating->source,
                          "that some item repeats cannot be enforced");
    if (!unique || items == SPL_NOTHING || items == SPL_EMPTY)
        return spl_container_term(schema, '[', items, false);

    const char *obstacle = obstacle_to_guard(schema, &plan);
    if (obstacle) {
        spl_schema_refuse(schema, SAMPLER_ERROR_UNSUPPORTED, unique->source, obstacle);
        return spl_container_term(schema, '[', items, false);
    }
    plan.is_checked = true;
    schema->compares_containers |= may_hold_containers(schema, &plan);
    size_t counted = plan.counter_count > 0 ? (size_t)plan.counters->test->count + 1 : 0;
    spl_demand_entries(schema->terms, (uint32_t)spl_max(plan.sizes.min, counted));
    return spl_container_term(schema, '[', planned_items(schema, &plan), true);
}

uint64_t spl_count_arrays(spl_schema *schema, const spl_case *each, uint32_t enough)
{
    array_plan plan;
    if (!plan_array(schema, each, &plan) || plan.counter_count > 0)
        return 0;
    if (plan.sizes.max == 0)
        return 1;

    /* Those of the least length that has an item. Of unique ones, only the first item is varied. */
    bool is_unique = spl_case_find(each, SPL_UNIQUE, true) != NULL;
    size_t length = spl_max(plan.sizes.min, 1);
    uint64_t count = 1;
    for (size_t i = 0; i < length && (i <= plan.prefix || (count > 1 && count < enough)) &&
                       spl_schema_work(schema, 1);
         i++) {
        count *= spl_count_values(schema, formulas_at(&plan, i), is_unique && i > 0 ? 1 : enough);
        count = count < enough ? count : enough;
        length = is_unique ? spl_min(length, plan.prefix + 1) : length;
    }
    if (count > 0 && !is_unique && plan.prefix == 0 && plan.sizes.max == SPL_UNBOUNDED)
        return enough;
    return count + (plan.sizes.min == 0);
}
