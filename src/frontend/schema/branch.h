/* One branch of the search for cases, and how it takes in all that needs no choice. */
#ifndef SPL_FRONTEND_SCHEMA_BRANCH_H
#define SPL_FRONTEND_SCHEMA_BRANCH_H

#include "frontend/schema/facts.h"

/* That a formula holds, or fails. Branches share the tails of their lists, which never change. */
typedef struct spl_claim {
    const struct spl_claim *next;
    spl_formula *formula;
    const spl_json *origin; /* the keyword to blame if this leads to too many cases */
    bool negated;
    bool incidental; /* these two are as in spl_fact */
    unsigned depth;
} spl_claim;

typedef struct spl_branch {
    struct spl_branch *next;
    const spl_claim *remaining; /* not looked at yet */
    const spl_claim *choices;   /* an ANY_OF or ONE_OF that holds */
    const spl_claim *denials; /* an ALL_OF or ONE_OF that fails, or a part that a ONE_OF excludes */
    const spl_claim *witnesses; /* tests of all members that one member, the witness, must fail */
    const spl_claim *facts;     /* single tests, the newest first */
    const spl_claim *seen;      /* the compound formulas that it has opened */
    uint64_t seen_since;        /* when the first of those was met, by the context's clock */
    size_t fact_count;
    spl_types types;  /* that the value may still have; with none, the branch is dead */
    unsigned depth;   /* choices made */
    bool needs_check; /* its facts may rule out some of `types` */
} spl_branch;

static inline spl_claim spl_claim_of(spl_formula *formula, const spl_json *origin, bool negated)
{
    return (spl_claim){.formula = formula, .origin = origin, .negated = negated};
}

static inline spl_claim spl_claim_pop(const spl_claim **list)
{
    spl_claim first = **list;
    *list = first.next;
    return first;
}

void spl_claim_push(spl_schema *schema, const spl_claim **list, spl_claim model);

/*
 * Notes that the branch opens a formula. False if it has done so before; if that claim was the
 * opposite of this one, the branch is also left with no type.
 */
bool spl_branch_meet(spl_schema *schema, spl_branch *self, spl_claim met);

void spl_branch_add_fact(spl_schema *schema, spl_branch *self, spl_claim fact);

/* Sorts the remaining claims into facts, choices, denials and witnesses. */
void spl_branch_take_all(spl_schema *schema, spl_branch *self);

/* Its facts so far, in the scratch pool. */
spl_case spl_branch_as_case(spl_schema *schema, const spl_branch *self);

#endif
