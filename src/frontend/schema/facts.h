/* A case: tests and their outcomes, with no "or" left in them. */
#ifndef SPL_FRONTEND_SCHEMA_FACTS_H
#define SPL_FRONTEND_SCHEMA_FACTS_H

#include "frontend/schema/formula.h"

/*
 * A test and its outcome, with `flipped` already applied. A MEMBERS or NAMES test that does not
 * hold is broken by a member whose key no fact of the case names.
 */
typedef struct spl_fact {
    const spl_formula *test;
    bool holds;
    bool incidental; /* it only tells the case from others, and the schema did not ask for it */
    unsigned depth;  /* how many choices led to it; facts of one depth were stated together */
} spl_fact;

/* The values of these types that agree with every fact about their type. */
typedef struct spl_case {
    struct spl_case *next;
    spl_types types;
    const spl_fact *facts; /* in the order of the schema; never NULL */
    size_t count;
} spl_case;

/* What the SIZE facts allow for one type. False if that is nothing. */
typedef struct spl_sizes {
    uint32_t min, max;
} spl_sizes;

bool spl_case_sizes(const spl_case *each, spl_types type, spl_sizes *sizes);

/* How many plain cases this one counts as. Intersected patterns cost more, in every mask too. */
size_t spl_case_weight(const spl_case *each);

/* The first fact of a kind with this outcome, or NULL. */
const spl_formula *spl_case_find(const spl_case *each, spl_formula_kind kind, bool holds);

/* The formula that the fact gives the item, the value or the key that it is about. */
spl_formula *spl_fact_inner(spl_schema *schema, spl_fact fact);

#endif
