#include "frontend/schema/branch.h"

void spl_claim_push(spl_schema *schema, const spl_claim **list, spl_claim model)
{
    spl_claim *added = spl_schema_take(schema, &schema->scratch, 1, sizeof *added);
    if (!added || !spl_schema_work(schema, 1))
        return;
    *added = model;
    added->next = *list;
    *list = added;
}

bool spl_branch_meet(spl_schema *schema, spl_branch *self, spl_claim met)
{
    size_t steps = 0;
    /* A formula that no branch has met since this list began cannot be on it. */
    const spl_claim *seen = met.formula->met_at >= self->seen_since ? self->seen : NULL;
    for (; seen && seen->formula != met.formula; seen = seen->next)
        steps++;
    spl_schema_work(schema, steps / 16);
    if (seen) {
        self->types = seen->negated == met.negated ? self->types : 0;
        return false;
    }
    met.formula->met_at = ++schema->clock;
    if (!self->seen)
        self->seen_since = schema->clock;
    spl_claim_push(schema, &self->seen, met);
    return true;
}

void spl_branch_add_fact(spl_schema *schema, spl_branch *self, spl_claim fact)
{
    fact.depth = self->depth;
    spl_claim_push(schema, &self->facts, fact);
    self->fact_count++;
}

static void branch_take_test(spl_schema *schema, spl_branch *self, spl_claim taken)
{
    const spl_formula *test = taken.formula;
    if (test->kind == SPL_OF_TYPE) {
        self->types &= taken.negated ? ~test->types : test->types;
        return;
    }
    if (test->kind == SPL_LISTED)
        self->types &= taken.negated ? ~(test->types & SPL_TYPES_LITERAL) : test->types;
    else if (taken.negated)
        self->types &= test->types;
    if (!(self->types & test->types))
        return;

    if (taken.negated && (test->kind == SPL_MEMBERS || test->kind == SPL_NAMES))
        spl_claim_push(schema, &self->witnesses, taken);
    else
        spl_branch_add_fact(schema, self, taken);
}

static void branch_take(spl_schema *schema, spl_branch *self, spl_claim taken,
                        const spl_claim **new_choices)
{
    spl_formula *formula = spl_formula_unwrap(schema, taken.formula);
    taken.formula = formula;
    if (formula->kind == SPL_NOT) {
        const spl_json *origin = taken.negated ? taken.origin : formula->source;
        spl_claim_push(schema, &self->remaining,
                       spl_claim_of(formula->inner, origin, !taken.negated));
    } else if (formula->kind > SPL_NOT) {
        branch_take_test(schema, self, taken);
    } else if (formula == schema->always || formula == schema->never) {
        self->types = (formula == schema->always) != taken.negated ? self->types : 0;
    } else if (taken.negated && formula->kind != SPL_ANY_OF) {
        spl_claim_push(schema, &self->denials, taken);
    } else if (!spl_branch_meet(schema, self, taken)) {
        return;
    } else if (taken.negated || formula->kind == SPL_ALL_OF) {
        for (size_t i = formula->parts.count; i-- > 0;) {
            taken.formula = formula->parts.items[i];
            spl_claim_push(schema, &self->remaining, taken);
        }
    } else {
        taken.origin = formula->source;
        spl_claim_push(schema, new_choices, taken);
    }
}

void spl_branch_take_all(spl_schema *schema, spl_branch *self)
{
    const spl_claim *new_choices = NULL;
    while (self->remaining && self->types && spl_schema_work(schema, 0))
        branch_take(schema, self, spl_claim_pop(&self->remaining), &new_choices);
    while (new_choices)
        spl_claim_push(schema, &self->choices, spl_claim_pop(&new_choices));
}

spl_case spl_branch_as_case(spl_schema *schema, const spl_branch *self)
{
    static const spl_fact no_facts[1];
    spl_fact *facts = spl_schema_take(schema, &schema->scratch, self->fact_count, sizeof *facts);
    if (!facts || !spl_schema_work(schema, self->fact_count / 4))
        return (spl_case){.types = self->types, .facts = no_facts};

    spl_case made = {.types = self->types, .facts = facts, .count = self->fact_count};
    size_t at = made.count;
    for (const spl_claim *fact = self->facts; fact; fact = fact->next) {
        bool holds = fact->negated == fact->formula->flipped;
        facts[--at] = (spl_fact){fact->formula, holds, fact->incidental, fact->depth};
    }
    return made;
}
