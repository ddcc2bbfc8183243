#include "frontend/schema/facts.h"

bool spl_case_sizes(const spl_case *each, spl_types type, spl_sizes *sizes)
{
    uint64_t min = 0;
    uint64_t beyond = UINT64_MAX;
    for (const spl_fact *fact = each->facts; fact < each->facts + each->count; fact++) {
        const spl_formula *test = fact->test;
        if (test->kind != SPL_SIZE || test->types != type)
            continue;
        if (fact->holds && test->count > min)
            min = test->count;
        if (!fact->holds && test->count < beyond)
            beyond = test->count;
    }
    if (min >= beyond || min > SPL_MAX_REPEAT)
        return false;

    sizes->min = (uint32_t)min;
    sizes->max = beyond > SPL_MAX_REPEAT ? SPL_MAX_REPEAT : (uint32_t)(beyond - 1);
    if (beyond == UINT64_MAX)
        sizes->max = SPL_UNBOUNDED;
    return true;
}

size_t spl_case_weight(const spl_case *each)
{
    size_t patterns = 0;
    for (size_t i = 0; i < each->count; i++)
        patterns += each->facts[i].test->kind == SPL_PATTERN;
    return 1 + patterns * patterns / 8;
}

const spl_formula *spl_case_find(const spl_case *each, spl_formula_kind kind, bool holds)
{
    for (size_t i = 0; i < each->count; i++) {
        if (each->facts[i].test->kind == kind && each->facts[i].holds == holds)
            return each->facts[i].test;
    }
    return NULL;
}

spl_formula *spl_fact_inner(spl_schema *schema, spl_fact fact)
{
    return fact.holds ? fact.test->inner : spl_formula_not(schema, fact.test->inner);
}
