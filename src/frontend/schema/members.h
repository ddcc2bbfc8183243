/* What the facts of a case say about each key that they name. */
#ifndef SPL_FRONTEND_SCHEMA_MEMBERS_H
#define SPL_FRONTEND_SCHEMA_MEMBERS_H

#include "frontend/schema/cases.h"

typedef struct spl_member {
    spl_name *name;
    spl_formulas formulas; /* for its value */
    bool required;
    bool expected; /* the schema asks for it or gives it a rule, and does not merely deny one */
} spl_member;

typedef struct spl_members {
    spl_member *items;
    size_t count;
    size_t required_count;
} spl_members;

/* In declared order, in the scratch pool. */
spl_members spl_gather_members(spl_schema *schema, const spl_case *each, bool only_required);

/* Whether the named keys are the only ones allowed. It may miss that they are. */
bool spl_is_closed(spl_schema *schema, const spl_case *each);

/* Whether the key alone makes a member fail this MEMBERS or NAMES test. */
bool spl_fails_by_key(const spl_schema *schema, const spl_formula *test);

/*
 * A witness is a member that makes a MEMBERS or NAMES test fail. For each named key that could be
 * one, this lists a PROPERTY test that fails just when it is. Returns true instead if there is no
 * need to choose, as when a required key is sure to be a witness.
 */
bool spl_list_witnesses(spl_schema *schema, const spl_case *each, const spl_formula *test,
                        spl_formulas *candidates);

/* The keys that match any of the patterns among a selector's exceptions. */
spl_term spl_excepted_by_pattern(spl_schema *schema, const spl_selector *selector);

#endif
