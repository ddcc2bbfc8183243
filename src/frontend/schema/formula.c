#include "frontend/schema/formula.h"

#include "frontend/schema/escaping.h"
#include "json/decimal.h"

spl_formula *spl_formula_new(spl_schema *schema, const spl_formula *model)
{
    spl_formula *formula = spl_schema_take(schema, &schema->lasting, 1, sizeof *formula);
    if (!formula)
        return schema->never;
    *formula = *model;
    return formula;
}

void spl_formulas_add(spl_schema *schema, spl_pool *pool, spl_formulas *list, spl_formula *formula)
{
    if (list->count == list->capacity) {
        size_t capacity = spl_max(2 * list->capacity, 2);
        spl_formula **items = spl_schema_take(schema, pool, capacity, sizeof(spl_formula *));
        if (!items)
            return;
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = formula;
}

spl_formulas spl_formulas_with(spl_schema *schema, const spl_formulas *list, spl_formula *formula)
{
    /* A list that claims to be full is copied when it grows. */
    spl_formulas copy = {list->items, list->count, list->count};
    spl_formulas_add(schema, &schema->scratch, &copy, formula);
    return copy;
}

spl_formula *spl_formula_pair(spl_schema *schema, spl_formula_kind kind, const spl_json *source,
                              spl_formula *one, spl_formula *other)
{
    spl_formula pair = {.kind = kind, .source = source};
    spl_formulas_add(schema, &schema->lasting, &pair.parts, one);
    spl_formulas_add(schema, &schema->lasting, &pair.parts, other);
    return spl_formula_new(schema, &pair);
}

spl_formula *spl_formula_not(spl_schema *schema, spl_formula *formula)
{
    if (!formula->negation) {
        spl_formula model = {
            .kind = SPL_NOT, .source = formula->source, .inner = formula, .negation = formula};
        formula->negation = spl_formula_new(schema, &model);
    }
    return formula->negation;
}

spl_formula *spl_formula_unwrap(const spl_schema *schema, spl_formula *formula)
{
    bool negated = false;
    spl_formula *bare = formula;
    while (bare->kind == SPL_NOT || (bare->kind == SPL_ALL_OF && bare->parts.count == 1)) {
        negated ^= bare->kind == SPL_NOT;
        bare = bare->kind == SPL_NOT ? bare->inner : bare->parts.items[0];
    }
    if (bare->kind == SPL_ALL_OF && bare->parts.count == 0)
        return negated ? schema->never : schema->always;
    if (bare == schema->never)
        return negated ? schema->always : schema->never;
    if (!negated)
        return bare;

    /* A negation stays as it is, since it knows which keyword asked for it. */
    while (formula->kind != SPL_NOT)
        formula = formula->parts.items[0];
    return formula;
}

/* The parts of a conjunction, unwrapped and each once, or just `never`. */
static spl_formulas distinct_parts(spl_schema *schema, const spl_formulas *list)
{
    spl_formulas distinct = {0};
    uint64_t now = ++schema->clock;
    for (size_t i = 0; i < list->count && spl_schema_work(schema, 1); i++) {
        spl_formula *part = spl_formula_unwrap(schema, list->items[i]);
        if (part == schema->never)
            return (spl_formulas){&schema->never, 1, 1};
        if (part != schema->always && part->joined_at != now)
            spl_formulas_add(schema, &schema->scratch, &distinct, part);
        part->joined_at = now;
    }
    return distinct;
}

static sampler_text formulas_as_key(const spl_formulas *list)
{
    return (sampler_text){(const char *)list->items, list->count * sizeof(spl_formula *)};
}

spl_formula *spl_formula_all(spl_schema *schema, const spl_formulas *list)
{
    if (list->count == 1)
        return spl_formula_unwrap(schema, list->items[0]);

    spl_formulas distinct = distinct_parts(schema, list);
    if (distinct.count <= 1)
        return distinct.count ? distinct.items[0] : schema->always;

    const void *owner = &schema->owners.conjunctions;
    spl_formula *known = spl_schema_recall(schema, owner, formulas_as_key(&distinct));
    if (known)
        return known;

    enum { STEPS_FOR_A_FORMULA = 8 };
    spl_formula model = {.kind = SPL_ALL_OF, .source = distinct.items[0]->source};
    for (size_t i = 0; i < distinct.count; i++)
        spl_formulas_add(schema, &schema->lasting, &model.parts, distinct.items[i]);
    if (!spl_schema_work(schema, STEPS_FOR_A_FORMULA))
        return schema->never;
    spl_formula *all = spl_formula_new(schema, &model);
    spl_schema_remember(schema, owner, formulas_as_key(&model.parts), all);
    return all;
}

/* ---- Loops ---------------------------------------------------------------------------------- */

/*
 * A formula that is part of itself for the same value, as in {"not": {"$ref": "#"}}, has no
 * meaning. A depth-first search finds such loops. Its stack is in the scratch pool, as it may be
 * deep.
 */

typedef struct loop_visit {
    struct loop_visit *below;
    spl_formula *formula;
    size_t next_part;
} loop_visit;

/* The formulas that apply to the same value as this one. */
static spl_formulas parts_in_place(spl_formula *formula)
{
    if (formula->kind == SPL_NOT)
        return (spl_formulas){&formula->inner, 1, 1};
    return formula->kind <= SPL_ONE_OF ? formula->parts : (spl_formulas){0};
}

static loop_visit *loop_enter(spl_schema *schema, loop_visit *below, spl_formula *formula)
{
    loop_visit *visit = spl_schema_take(schema, &schema->scratch, 1, sizeof *visit);
    if (visit)
        *visit = (loop_visit){below, formula, 0};
    formula->loop_check = SPL_STARTED;
    return visit;
}

/* Every loop has a reference in it, and only a reference has a string as its source. */
static void loop_report(spl_schema *schema, const loop_visit *visit)
{
    while (visit->below && visit->formula->source->type != SPL_JSON_STRING)
        visit = visit->below;
    spl_schema_fail(schema, SAMPLER_ERROR_SYNTAX, visit->formula->source,
                    "the reference is part of a loop that never enters an item or a property");
}

static void loop_search(spl_schema *schema, spl_formula *start)
{
    for (loop_visit *visit = loop_enter(schema, NULL, start); visit;) {
        spl_formula *formula = visit->formula;
        spl_formulas parts = parts_in_place(formula);
        if (visit->next_part == parts.count) {
            /* Shortening chains of references here keeps every later unwrapping quick. */
            if (formula->kind == SPL_ALL_OF && formula->parts.count == 1)
                formula->parts.items[0] = spl_formula_unwrap(schema, formula->parts.items[0]);
            formula->loop_check = SPL_FINISHED;
            visit = visit->below;
            continue;
        }
        spl_formula *part = parts.items[visit->next_part++];
        if (part->loop_check == SPL_STARTED) {
            loop_report(schema, visit);
            return;
        }
        if (part->loop_check == SPL_NOT_STARTED && part->kind <= SPL_NOT)
            visit = loop_enter(schema, visit, part);
    }
}

void spl_formula_check_loops(spl_schema *schema)
{
    spl_pool earlier = schema->scratch;
    for (size_t i = 0; i < schema->read.count && schema->status == SAMPLER_OK; i++) {
        if (schema->read.items[i]->loop_check == SPL_NOT_STARTED)
            loop_search(schema, schema->read.items[i]);
        spl_pool_rewind(&schema->scratch, earlier);
    }
}

/* ---- Values and names ----------------------------------------------------------------------- */

spl_types spl_type_of(const spl_json *value)
{
    static const spl_types types[] = {
        [SPL_JSON_NULL] = SPL_TYPE_NULL,   [SPL_JSON_FALSE] = SPL_TYPE_FALSE,
        [SPL_JSON_TRUE] = SPL_TYPE_TRUE,   [SPL_JSON_STRING] = SPL_TYPE_STRING,
        [SPL_JSON_ARRAY] = SPL_TYPE_ARRAY, [SPL_JSON_OBJECT] = SPL_TYPE_OBJECT,
    };
    if (value->type != SPL_JSON_NUMBER)
        return types[value->type];
    spl_decimal number = spl_json_decimal(value);
    return spl_decimal_is_integer(&number) ? SPL_TYPE_INTEGER : SPL_TYPE_FRACTION;
}

bool spl_scalar_work(spl_schema *schema, const spl_json *value)
{
    enum { BYTES_A_STEP = 16 };
    return spl_schema_work(schema, 1 + value->length / BYTES_A_STEP);
}

const spl_json *spl_next_listed(spl_schema *schema, const spl_formula *listed,
                                const spl_json *previous)
{
    const spl_json *value = previous ? NULL : listed->source;
    if (listed->source->type == SPL_JSON_ARRAY)
        value = previous ? spl_json_next(previous) : spl_json_first(listed->source);
    return value && spl_scalar_work(schema, value) ? value : NULL;
}

spl_name *spl_name_of(spl_schema *schema, sampler_text key)
{
    spl_name *name = spl_schema_recall(schema, &schema->owners.names, key);
    if (name)
        return name;
    name = spl_schema_take(schema, &schema->lasting, 1, sizeof *name);
    if (!name)
        return NULL;
    name->text = key;
    name->escaped = spl_escape_text(schema, &schema->lasting, key);
    spl_schema_remember(schema, &schema->owners.names, key, name);
    return name;
}
