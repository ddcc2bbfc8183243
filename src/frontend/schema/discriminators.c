#include "frontend/schema/discriminators.h"

#include "frontend/schema/numbers.h"

/* The tests that a formula is directly made of. Counts a pass over them; none if that fails. */
static spl_formulas direct_tests(spl_schema *schema, spl_formula **formula)
{
    *formula = spl_formula_unwrap(schema, *formula);
    spl_formulas tests = {formula, 1, 1};
    if ((*formula)->kind == SPL_ALL_OF)
        tests = (*formula)->parts;
    return spl_schema_work(schema, 1 + tests.count / 8) ? tests : (spl_formulas){0};
}

/* The LISTED test among the direct tests of a formula, or NULL. */
static const spl_formula *own_list(spl_schema *schema, spl_formula *formula)
{
    spl_formulas tests = direct_tests(schema, &formula);
    for (size_t i = 0; i < tests.count; i++) {
        if (tests.items[i]->kind == SPL_LISTED)
            return tests.items[i];
    }
    return NULL;
}

bool spl_tells_apart(spl_schema *schema, const spl_formula *test)
{
    if (test->kind == SPL_PROPERTY)
        return own_list(schema, test->inner) != NULL;
    return test->kind == SPL_OF_TYPE || test->kind == SPL_HAS_KEY;
}

/* As own_list for the value of a key, if the formula allows only objects that have it. */
static const spl_formula *member_list(spl_schema *schema, spl_formula *formula,
                                      const spl_name *name)
{
    spl_formulas tests = direct_tests(schema, &formula);
    const spl_formula *list = NULL;
    bool is_object = false;
    bool is_required = false;
    for (size_t i = 0; i < tests.count; i++) {
        const spl_formula *test = tests.items[i];
        is_object |= test->kind == SPL_OF_TYPE && test->types == SPL_TYPE_OBJECT;
        is_required |= test->kind == SPL_HAS_KEY && test->name == name && !test->flipped;
        if (test->kind == SPL_PROPERTY && test->name == name)
            list = own_list(schema, test->inner);
    }
    return is_object && is_required ? list : NULL;
}

/* Equal values get equal texts. So do 1 and "1", which at worst hides a discriminator. */
static sampler_text value_as_key(spl_schema *schema, const spl_json *value)
{
    if (value->type == SPL_JSON_NUMBER)
        return spl_number_text(schema, &schema->lasting, value);
    return value->type == SPL_JSON_STRING ? spl_json_text(value) : (sampler_text){value->bytes, 1};
}

/* Whether no value is listed twice for the key `name` or, if it is NULL, by the parts. */
static bool lists_are_disjoint(spl_schema *schema, const spl_formulas *parts, const spl_name *name)
{
    const char *owner = spl_schema_take(schema, &schema->lasting, 1, 1);
    for (size_t i = 0; i < parts->count; i++) {
        spl_formula *part = parts->items[i];
        const spl_formula *list = name ? member_list(schema, part, name) : own_list(schema, part);
        if (!list || !owner)
            return false;
        for (const spl_json *value = NULL; (value = spl_next_listed(schema, list, value));) {
            sampler_text text = value_as_key(schema, value);
            if (!spl_schema_work(schema, 4) || spl_schema_recall(schema, owner, text))
                return false;
            spl_schema_remember(schema, owner, text, part);
        }
    }
    return true;
}

bool spl_has_discriminator(spl_schema *schema, spl_formula *one_of)
{
    if (one_of->discriminator_check == SPL_FINISHED || one_of->parts.count == 0)
        return one_of->has_discriminator;
    one_of->discriminator_check = SPL_FINISHED;
    one_of->has_discriminator = lists_are_disjoint(schema, &one_of->parts, NULL);

    spl_formula *first = one_of->parts.items[0];
    spl_formulas tests = direct_tests(schema, &first);
    for (size_t i = 0; i < tests.count && !one_of->has_discriminator; i++) {
        const spl_formula *test = tests.items[i];
        if (test->kind == SPL_PROPERTY && own_list(schema, test->inner))
            one_of->has_discriminator = lists_are_disjoint(schema, &one_of->parts, test->name);
    }
    return one_of->has_discriminator;
}
