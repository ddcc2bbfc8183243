/*
 * A conflict is a set of formulas that no value satisfies together, though one does if any of them
 * is left out. The search opens up all the conjunctions and references that apply to one value,
 * and shrinks that list to a conflict, with spl_has_value as the judge. If the conflict says that a
 * member or an item must be there and cannot be, the search goes on with that member or item. So
 *
 *     {"type": "object", "required": ["n"], "maxProperties": 5,
 *      "properties": {"n": {"type": "integer", "minimum": 2, "maximum": 1, "multipleOf": 3}}}
 *
 * shrinks to "type", "required" and "n", and then to the "type", "minimum" and "maximum" of "n". To
 * meet a formula twice on the way down is to have found endless recursion.
 */
#include "frontend/schema/conflicts.h"

#include "frontend/schema/value_terms.h"
#include "json/decimal.h"

#include <stdio.h>
#include <string.h>

/* ---- Finding a conflict --------------------------------------------------------------------- */

/*
 * Lists the formulas, none of them an ALL_OF, whose conjunction is `whole`. If one is the schema
 * `false`, returns the keyword or schema that holds it, and otherwise NULL.
 */
static const spl_json *list_conjuncts(spl_schema *schema, spl_formula *whole,
                                      spl_formulas *conjuncts)
{
    if (whole == schema->never)
        return whole->source;
    spl_formulas queue = {0};
    spl_formulas_add(schema, &schema->scratch, &queue, whole);
    uint64_t now = ++schema->clock;
    for (size_t i = 0; i < queue.count; i++) {
        spl_formula *formula = queue.items[i];
        if (formula->kind != SPL_ALL_OF) {
            spl_formulas_add(schema, &schema->scratch, conjuncts, formula);
            continue;
        }
        for (size_t j = 0; j < formula->parts.count && spl_schema_work(schema, 1); j++) {
            spl_formula *part = formula->parts.items[j];
            spl_formula *bare = spl_formula_unwrap(schema, part);
            if (bare == schema->never)
                return part == bare ? formula->source : part->source;
            if (bare->joined_at != now)
                spl_formulas_add(schema, &schema->scratch, &queue, bare);
            bare->joined_at = now;
        }
    }
    return NULL;
}

/* Whether a value satisfies all of `kept` and the first `count` of `candidates`. */
static bool has_value_with(spl_schema *schema, const spl_formulas *kept,
                           const spl_formulas *candidates, size_t count)
{
    spl_pool earlier = schema->scratch;
    spl_formulas all = {0};
    for (size_t i = 0; i < kept->count + count; i++)
        spl_formulas_add(schema, &schema->scratch, &all,
                         i < count ? candidates->items[i] : kept->items[i - count]);
    bool has_value = spl_has_value(schema, spl_formula_all(schema, &all));
    spl_pool_rewind(&schema->scratch, earlier);
    return has_value;
}

/*
 * No value satisfies all the candidates. Bisection finds the shortest run from their start that
 * leaves no value beside those kept so far. Its last formula is needed, and those after it are not.
 */
static spl_formulas shrink_to_conflict(spl_schema *schema, spl_formulas candidates)
{
    spl_formulas kept = {0};
    while (candidates.count > 0 && has_value_with(schema, &kept, &candidates, 0)) {
        size_t too_few = 0;
        size_t enough = candidates.count;
        while (enough - too_few > 1) {
            size_t middle = too_few + (enough - too_few) / 2;
            if (has_value_with(schema, &kept, &candidates, middle))
                too_few = middle;
            else
                enough = middle;
        }
        candidates.count = enough - 1;
        spl_formulas_add(schema, &schema->scratch, &kept, candidates.items[enough - 1]);
    }
    return kept;
}

/* What a test asks of the members or items that it is about, or NULL. */
static spl_formula *demand_on_child(spl_schema *schema, const spl_formula *test)
{
    if (test->kind == SPL_CONTAINS && test->flipped)
        return test->count == 1 ? spl_formula_not(schema, test->inner) : NULL;
    bool has_demand = test->kind == SPL_PROPERTY || test->kind == SPL_MEMBERS ||
                      test->kind == SPL_ITEM || test->kind == SPL_CONTAINS;
    return has_demand ? test->inner : NULL;
}

/* Whether a test is about one member or item, and not about all of some sort. */
static bool singles_out_child(const spl_formula *test)
{
    return test->kind == SPL_PROPERTY || test->kind == SPL_ITEM ||
           (test->kind == SPL_CONTAINS && !test->flipped);
}

static bool have_same_child(const spl_formula *one, const spl_formula *other)
{
    if (one->kind != other->kind || one->kind == SPL_CONTAINS)
        return false;
    return one->kind == SPL_PROPERTY ? one->name == other->name : one->position == other->position;
}

/*
 * All that a conflict asks of the one member or item that it is about, with `*at` set to a schema
 * that asks it. NULL if it is about none or several, or has a choice in it.
 */
static spl_formula *child_in_conflict(spl_schema *schema, const spl_formulas *conflict,
                                      const spl_json **at)
{
    spl_formulas demands = {0};
    const spl_formula *chosen = NULL;
    for (size_t i = 0; i < conflict->count; i++) {
        const spl_formula *test = conflict->items[i];
        if (test->kind <= SPL_NOT)
            return NULL;
        if (singles_out_child(test)) {
            if (chosen && !have_same_child(chosen, test))
                return NULL;
            chosen = test;
        }
        spl_formula *demand = demand_on_child(schema, test);
        if (demand) {
            spl_formulas_add(schema, &schema->scratch, &demands, demand);
            *at = test->source;
        }
    }
    return demands.count > 0 ? spl_formula_all(schema, &demands) : NULL;
}

/* ---- The message ---------------------------------------------------------------------------- */

static bool is_bound(const spl_formula *test)
{
    return test->kind == SPL_SIZE || test->kind == SPL_AT_LEAST || test->kind == SPL_ABOVE;
}

static bool is_above_a_maximum(const spl_formula *minimum, const spl_formulas *conflict)
{
    for (size_t i = 0; i < conflict->count; i++) {
        const spl_formula *maximum = conflict->items[i];
        if (!is_bound(maximum) || !maximum->flipped || maximum->types != minimum->types)
            continue;
        if (minimum->kind == SPL_SIZE)
            return minimum->count >= maximum->count;
        spl_decimal low = spl_json_decimal(minimum->bound);
        spl_decimal high = spl_json_decimal(maximum->bound);
        return spl_decimal_compare(&low, &high) > 0;
    }
    return false;
}

/* From the least telling to the most. The blame goes to the last formula with the most telling. */
typedef enum conflict_cause {
    CAUSE_TYPES,
    CAUSE_OTHER,
    CAUSE_NO_ITEM,
    CAUSE_NO_MEMBER,
    CAUSE_LIST,
    CAUSE_BOUNDS,
    CAUSE_NOT,
    CAUSE_ANY_OF,
    CAUSE_ONE_OF
} conflict_cause;

static const char *const cause_texts[] = {
    [CAUSE_TYPES] = "no type is left",
    [CAUSE_OTHER] = "this keyword rules out all that the others allow",
    [CAUSE_NO_ITEM] = "this forbids an item that is required",
    [CAUSE_NO_MEMBER] = "this forbids a key that is required",
    [CAUSE_LIST] = "no listed value is allowed",
    [CAUSE_BOUNDS] = "the minimum is above the maximum",
    [CAUSE_NOT] = "this excludes every value that is left",
    [CAUSE_ANY_OF] = "none of the alternatives is possible",
    [CAUSE_ONE_OF] = "no value fits exactly one of the alternatives",
};

static conflict_cause cause_of(spl_schema *schema, const spl_formula *formula,
                               const spl_formulas *conflict)
{
    if (formula->kind == SPL_OF_TYPE)
        return CAUSE_TYPES;
    if (formula->kind == SPL_LISTED)
        return CAUSE_LIST;
    if (formula->kind == SPL_NOT)
        return CAUSE_NOT;
    if (formula->kind < SPL_NOT)
        return formula->kind == SPL_ONE_OF ? CAUSE_ONE_OF : CAUSE_ANY_OF;
    if (is_bound(formula) && !formula->flipped && is_above_a_maximum(formula, conflict))
        return CAUSE_BOUNDS;
    spl_formula *demand = demand_on_child(schema, formula);
    if (demand && !spl_has_value(schema, spl_formula_unwrap(schema, demand)))
        return formula->types == SPL_TYPE_OBJECT ? CAUSE_NO_MEMBER : CAUSE_NO_ITEM;
    return CAUSE_OTHER;
}

static void fail_unsatisfiable(spl_schema *schema, const spl_json *at, const char *cause,
                               const char *others)
{
    /* Once the work is spent every formula seems to have no value, so the finding is void. */
    if (spl_schema_work(schema, 0))
        spl_schema_fail(schema, SAMPLER_ERROR_INVALID, at, "no value satisfies the schema%s: %s%s",
                        schema->options->no_extra_keys ? " without extra keys" : "", cause, others);
}

/* Names the other keywords of a conflict, as many as fit: by key if beside `blamed`. */
static void name_others(const spl_formulas *conflict, const spl_json *blamed, char *text,
                        size_t size)
{
    size_t length = 0;
    const spl_json *previous = NULL;
    for (size_t i = 0; i < conflict->count; i++) {
        const spl_json *other = conflict->items[i]->source;
        if (other == blamed || other == previous)
            continue;
        previous = other;
        char buffer[64];
        const char *name = spl_pointer_of(other, buffer, sizeof buffer);
        const char *slash = strrchr(name, '/');
        bool is_beside = slash && other->key && spl_json_parent(other) == spl_json_parent(blamed);
        const char *quote = is_beside ? "\"" : "";
        int added = snprintf(text + length, size - length, "%s%s%s%s", length ? ", " : "; see ",
                             quote, is_beside ? slash + 1 : name, quote);
        if (added < 0 || (size_t)added >= size - length)
            break;
        length += (size_t)added;
    }
    text[length] = '\0';
}

/* No keyword stands for this test, so its source is the whole schema. */
static bool needs_an_object(const spl_schema *schema, const spl_formulas *conflict)
{
    for (size_t i = 0; i < conflict->count; i++) {
        if (conflict->items[i]->kind == SPL_OF_TYPE && conflict->items[i]->source == schema->root)
            return schema->mode.only_objects;
    }
    return false;
}

static void describe_conflict(spl_schema *schema, const spl_formulas *conflict)
{
    const spl_formula *blamed = NULL;
    conflict_cause cause = CAUSE_TYPES;
    for (size_t i = 0; i < conflict->count && spl_schema_work(schema, conflict->count); i++) {
        conflict_cause own = cause_of(schema, conflict->items[i], conflict);
        bool is_later = blamed && conflict->items[i]->source > blamed->source;
        if (!blamed || own > cause || (own == cause && is_later)) {
            blamed = conflict->items[i];
            cause = own;
        }
    }
    if (!blamed)
        return;
    char others[96] = "; arguments must be an object";
    if (cause != CAUSE_TYPES || !needs_an_object(schema, conflict))
        name_others(conflict, blamed->source, others, sizeof others);
    fail_unsatisfiable(schema, blamed->source, cause_texts[cause], others);
}

/* ---- The search ----------------------------------------------------------------------------- */

/* Reports the conflict in a formula, or returns that of the member or item which it lies in. */
static spl_formula *report_or_descend(spl_schema *schema, spl_formula *formula)
{
    spl_formulas conjuncts = {0};
    const spl_json *holds_false = list_conjuncts(schema, formula, &conjuncts);
    if (holds_false) {
        fail_unsatisfiable(schema, holds_false, "this is, or includes, a schema that is false", "");
        return NULL;
    }
    spl_formulas conflict = shrink_to_conflict(schema, conjuncts);
    const spl_json *at = NULL;
    spl_formula *child = child_in_conflict(schema, &conflict, &at);
    if (!child || child == schema->never || spl_has_value(schema, child)) {
        describe_conflict(schema, &conflict);
        return NULL;
    }

    sampler_text no_text = {"", 0};
    spl_schema_remember(schema, spl_formula_unwrap(schema, formula), no_text, formula);
    if (!spl_schema_recall(schema, child, no_text))
        return child;
    const spl_json *reference = spl_json_get(at, "$ref");
    fail_unsatisfiable(schema, reference ? reference : at,
                       "this is required at every depth, so a value would nest for ever", "");
    return NULL;
}

void spl_report_conflict(spl_schema *schema, spl_formula *root)
{
    if (spl_has_value(schema, spl_formula_unwrap(schema, root)))
        return;
    spl_pool earlier = schema->scratch;
    for (spl_formula *formula = root; formula && spl_schema_work(schema, 1);) {
        formula = report_or_descend(schema, formula);
        spl_pool_rewind(&schema->scratch, earlier);
    }
}
