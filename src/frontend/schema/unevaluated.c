/*
 * A schema *evaluates* the members or items that its keywords look at, and those that its parts do
 * if the value satisfies them. Which parts those are may depend on the value, so the keyword
 * becomes a choice, with one *way* for each set of parts that may hold:
 *
 *     {"anyOf": [A, B], "unevaluatedProperties": U}
 *
 * holds if U applies to all members, or A holds and U applies to those that A leaves, or the same
 * for B, or for both. No way has to deny a part, since one more that holds only leaves less to U.
 * A part that evaluates nothing, such as a bare "required", adds no ways.
 */
#include "frontend/schema/unevaluated.h"

#include "frontend/schema/container_keywords.h"

enum { MAX_EVALUATING_SCHEMAS = 64, MAX_EVALUATING_WAYS = 256 };

/* What a schema is sure to evaluate if it holds, and the choices that may add to that. */
typedef struct evaluation {
    spl_formulas covered; /* tests of keys, or the schemas of "contains" */
    uint64_t items;       /* so many from the start */
    bool everything;
    const struct evaluating_choice *choices;
} evaluation;

typedef struct evaluating_option {
    const struct evaluating_option *next;
    spl_formula *guard; /* must hold for this option; NULL if nothing must */
    evaluation evaluated;
} evaluating_option;

typedef struct evaluating_choice {
    const struct evaluating_choice *next;
    const evaluating_option *options;
    bool evaluates_any;
} evaluating_choice;

typedef struct evaluation_search {
    spl_schema *schema;
    const spl_json *keyword;
    bool of_items;
    size_t included; /* schemas on the way to here, and those sure to hold with them */
    size_t choice_count;
    spl_formulas ways;
    const char *obstacle;
} evaluation_search;

static const char too_much_evaluated[] = "what is evaluated depends on too many other schemas";

/* ---- What a schema evaluates ---------------------------------------------------------------- */

static void evaluation_include(evaluation_search *search, evaluation *found,
                               const spl_json *object);

/* The option holds if `guard` does, and then evaluates what two schemas do. Any may be NULL. */
static void add_evaluating_option(evaluation_search *search, evaluating_choice *choice,
                                  spl_formula *guard, const spl_json *one, const spl_json *other)
{
    spl_schema *schema = search->schema;
    evaluating_option *option = spl_schema_take(schema, &schema->scratch, 1, sizeof *option);
    if (!option || !spl_schema_work(schema, 2))
        return;
    *option = (evaluating_option){.next = choice->options, .guard = guard};
    choice->options = option;

    evaluation *found = &option->evaluated;
    size_t included = search->included;
    evaluation_include(search, found, one);
    evaluation_include(search, found, other);
    search->included = included;
    choice->evaluates_any |=
        found->covered.count > 0 || found->items > 0 || found->everything || found->choices;
}

static void add_evaluating_choice(evaluation_search *search, evaluation *found,
                                  evaluating_choice choice)
{
    spl_schema *schema = search->schema;
    evaluating_choice *kept =
        choice.evaluates_any ? spl_schema_take(schema, &schema->scratch, 1, sizeof *kept) : NULL;
    if (!kept)
        return;
    *kept = choice;
    kept->next = found->choices;
    found->choices = kept;
    if (++search->choice_count > MAX_EVALUATING_WAYS)
        search->obstacle = too_much_evaluated;
}

static void include_if_it_holds(evaluation_search *search, evaluation *found, spl_formula *guard,
                                const spl_json *part)
{
    evaluating_choice choice = {0};
    add_evaluating_option(search, &choice, guard, part, NULL);
    add_evaluating_option(search, &choice, NULL, NULL, NULL);
    add_evaluating_choice(search, found, choice);
}

static void include_dependent_schemas(evaluation_search *search, evaluation *found,
                                      const spl_json *dependencies)
{
    if (search->of_items || !spl_json_is(dependencies, SPL_JSON_OBJECT))
        return;
    for (const spl_json *each = spl_json_first(dependencies); each; each = spl_json_next(each)) {
        if (each->type == SPL_JSON_OBJECT && !spl_is_overridden(search->schema, each))
            include_if_it_holds(search, found, spl_has_key_test(search->schema, each), each);
    }
}

/* The first part of a keyword that is well formed. A mistake is reported where it is read. */
static const spl_json *first_part_of(const spl_json *list)
{
    return spl_json_is(list, SPL_JSON_ARRAY) ? spl_json_first(list) : NULL;
}

static void include_choices(evaluation_search *search, evaluation *found, const spl_json *const *at)
{
    spl_schema *schema = search->schema;
    for (const spl_json *part = first_part_of(at[SPL_KEY_ANY_OF]); part; part = spl_json_next(part))
        include_if_it_holds(search, found, spl_subschema(schema, part), part);

    evaluating_choice one_of = {0};
    for (const spl_json *part = first_part_of(at[SPL_KEY_ONE_OF]); part; part = spl_json_next(part))
        add_evaluating_option(search, &one_of, spl_subschema(schema, part), part, NULL);
    add_evaluating_choice(search, found, one_of);

    if (at[SPL_KEY_IF]) {
        evaluating_choice outcome = {0};
        spl_formula *met = spl_subschema(schema, at[SPL_KEY_IF]);
        add_evaluating_option(search, &outcome, met, at[SPL_KEY_IF], at[SPL_KEY_THEN]);
        add_evaluating_option(search, &outcome, spl_formula_not(schema, met), at[SPL_KEY_ELSE],
                              NULL);
        add_evaluating_choice(search, found, outcome);
    }
    include_dependent_schemas(search, found, at[SPL_KEY_DEPENDENT_SCHEMAS]);
    include_dependent_schemas(search, found, at[SPL_KEY_DEPENDENCIES]);
}

static void include_own_keywords(evaluation_search *search, evaluation *found,
                                 const spl_keywords *keywords)
{
    spl_schema *schema = search->schema;
    const spl_json *const *at = keywords->at;
    const spl_json *rest = at[spl_keyword_of(schema, search->keyword)];
    found->everything |= rest && rest != search->keyword;
    if (!search->of_items) {
        spl_list_covered_keys(schema, keywords, &found->covered);
        found->everything |= at[SPL_KEY_ADDITIONAL_PROPERTIES] != NULL;
        return;
    }
    bool is_tuple = spl_json_is(at[SPL_KEY_ITEMS], SPL_JSON_ARRAY);
    uint64_t length = spl_tuple_length(at[is_tuple ? SPL_KEY_ITEMS : SPL_KEY_PREFIX_ITEMS]);
    found->items = length > found->items ? length : found->items;
    found->everything |= at[is_tuple ? SPL_KEY_ADDITIONAL_ITEMS : SPL_KEY_ITEMS] != NULL;
    const spl_json *contains = at[SPL_KEY_CONTAINS];
    if (contains && spl_dialect_at(schema, contains) != SPL_DIALECT_2019)
        spl_formulas_add(schema, &schema->lasting, &found->covered,
                         spl_subschema(schema, contains));
}

/* The steps of going once more through the value of a keyword, which may be NULL. */
static size_t rereading_steps(const spl_json *value)
{
    size_t steps = value ? value->length : 0;
    for (const spl_json *each = spl_json_first(value); each; each = spl_json_next(each))
        steps += each->key ? 16 + each->key_length / 4 : 0;
    return steps;
}

static void evaluation_include(evaluation_search *search, evaluation *found, const spl_json *object)
{
    static const spl_keyword references[] = {SPL_KEY_REF, SPL_KEY_DYNAMIC_REF,
                                             SPL_KEY_RECURSIVE_REF};
    static const spl_keyword reread[] = {SPL_KEY_REF,           SPL_KEY_DYNAMIC_REF,
                                         SPL_KEY_RECURSIVE_REF, SPL_KEY_ALL_OF,
                                         SPL_KEY_PROPERTIES,    SPL_KEY_PATTERN_PROPERTIES,
                                         SPL_KEY_DEPENDENCIES,  SPL_KEY_DEPENDENT_SCHEMAS};
    spl_schema *schema = search->schema;
    if (!spl_json_is(object, SPL_JSON_OBJECT) || search->obstacle)
        return;
    if (++search->included > MAX_EVALUATING_SCHEMAS) {
        search->obstacle = too_much_evaluated;
        return;
    }
    spl_keywords keywords;
    spl_keywords_of(schema, object, &keywords);
    size_t steps = 1 + object->length + 4 * found->covered.count;
    for (size_t i = 0; i < SPL_COUNT_OF(reread); i++)
        steps += rereading_steps(keywords.at[reread[i]]);
    if (!spl_schema_work(schema, steps))
        return;

    include_own_keywords(search, found, &keywords);
    if (found->everything)
        return;
    const spl_json *part = first_part_of(keywords.at[SPL_KEY_ALL_OF]);
    for (; part; part = spl_json_next(part))
        evaluation_include(search, found, part);
    for (size_t i = 0; i < SPL_COUNT_OF(references); i++) {
        const spl_json *reference = keywords.at[references[i]];
        const char *obstacle = NULL;
        if (spl_json_is(reference, SPL_JSON_STRING))
            evaluation_include(search, found, spl_follow_reference(schema, reference, &obstacle));
        if (obstacle)
            search->obstacle = "what is evaluated depends on a reference that is not supported";
    }
    if (search->keyword->type != SPL_JSON_TRUE) /* which tests nothing, whatever is left to it */
        include_choices(search, found, keywords.at);
}

/* ---- Ways ----------------------------------------------------------------------------------- */

/* Adds the test of what is left. An item that satisfies a "contains" is not. */
static void read_what_is_left(const evaluation_search *search, spl_reading *reading,
                              const evaluation *found)
{
    spl_schema *schema = search->schema;
    if (found->everything)
        return;
    if (!search->of_items) {
        spl_read_other_properties(reading, search->keyword, found->covered);
        return;
    }
    spl_formula *inner = spl_subschema(schema, search->keyword);
    for (size_t i = 0; i < found->covered.count; i++)
        inner =
            spl_formula_pair(schema, SPL_ANY_OF, search->keyword, found->covered.items[i], inner);
    spl_add_later_items(reading, search->keyword, inner, found->items);
}

/* The choices that a way has still to make: a list, and then those below. */
typedef struct open_choices {
    const evaluating_choice *first;
    const struct open_choices *below;
} open_choices;

/* A list that claims to be full is copied when it grows. */
static spl_formulas joined_formulas(spl_schema *schema, spl_formulas list, spl_formula *const *more,
                                    size_t count)
{
    list.capacity = list.count;
    for (size_t i = 0; i < count; i++)
        spl_formulas_add(schema, &schema->lasting, &list, more[i]);
    spl_schema_work(schema, 1 + list.count);
    return list;
}

static void list_evaluating_ways(evaluation_search *search, evaluation so_far, spl_formulas guards,
                                 open_choices open)
{
    spl_schema *schema = search->schema;
    while (!open.first && open.below)
        open = *open.below;
    if (search->ways.count == MAX_EVALUATING_WAYS)
        search->obstacle = too_much_evaluated;
    if (search->obstacle || !spl_schema_work(schema, 8))
        return;

    if (!open.first || so_far.everything) {
        spl_reading way = {.schema = schema, .tests = joined_formulas(schema, guards, NULL, 0)};
        read_what_is_left(search, &way, &so_far);
        spl_formula all = {.kind = SPL_ALL_OF, .source = search->keyword, .parts = way.tests};
        spl_formulas_add(schema, &schema->lasting, &search->ways, spl_formula_new(schema, &all));
        return;
    }
    open_choices later = {open.first->next, open.below};
    for (const evaluating_option *option = open.first->options; option; option = option->next) {
        const evaluation *added = &option->evaluated;
        evaluation both = {
            .covered =
                joined_formulas(schema, so_far.covered, added->covered.items, added->covered.count),
            .items = added->items > so_far.items ? added->items : so_far.items,
            .everything = added->everything,
        };
        list_evaluating_ways(search, both,
                             joined_formulas(schema, guards, &option->guard, option->guard != NULL),
                             (open_choices){added->choices, &later});
    }
}

void spl_read_unevaluated(spl_reading *reading, const spl_json *value, bool of_items)
{
    evaluation_search search = {.schema = reading->schema, .keyword = value, .of_items = of_items};
    evaluation found = {0};
    evaluation_include(&search, &found, spl_json_parent(value));
    if (found.everything)
        return;
    if (found.choices)
        list_evaluating_ways(&search, found, (spl_formulas){0},
                             (open_choices){found.choices, NULL});

    if (search.obstacle && value->type != SPL_JSON_TRUE) {
        spl_add_unenforceable(reading, value, of_items ? SPL_TYPE_ARRAY : SPL_TYPE_OBJECT,
                              search.obstacle);
    } else if (found.choices) {
        spl_add_test(reading,
                     &(spl_formula){.kind = SPL_ANY_OF, .source = value, .parts = search.ways});
    } else {
        read_what_is_left(&search, reading, &found);
    }
}
