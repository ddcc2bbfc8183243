/*
 * A depth-first search, as in a tableau. A branch first takes in all that needs no choice, then the
 * choices that the schema offers, and last the denials, "not all of these", since by then most of
 * them are already settled. A probe finds out: it is the same search with a small budget, which
 * only asks which types might be left.
 */
#include "schema/cases.h"

#include "schema/members.h"
#include "schema/tags.h"
#include "schema/values.h"

enum {
    MAX_CASES = 1024, /* beyond the alternatives of the widest single choice */
    BRANCHES_FOR_A_CASE = 16,
    MAX_PROBE_BRANCHES = 128,
    MAX_PROBE_DEPTH = 8
};

/* Branches share the tails of their lists, which never change. */
typedef struct claim {
    const struct claim *next;
    spl_formula *formula;
    const spl_json *origin; /* the keyword to blame if this leads to too many cases */
    bool negated;
    bool incidental;
} claim;

typedef struct branch {
    struct branch *next;
    const claim *remaining;
    const claim *choices;
    const claim *denials;
    const claim *witnesses; /* tests of all members, which one member has to fail */
    const claim *facts;
    const claim *seen;
    size_t fact_count;
    spl_types types;
    unsigned depth; /* choices made */
    bool needs_check;
} branch;

typedef struct case_search {
    spl_schema *schema;
    branch *pending;
    unsigned max_depth;
    size_t branches;
    size_t widest_choice;
    const spl_json *last_origin;

    spl_case *cases;
    size_t case_count;
    spl_types found;
} case_search;

static const char too_many_cases[] = "it combines with other keywords into too many cases";

static spl_types probe_branch(spl_schema *schema, branch start);

static claim claim_of(spl_formula *formula, const spl_json *origin, bool negated)
{
    return (claim){.formula = formula, .origin = origin, .negated = negated};
}

static void claim_push(spl_schema *schema, const claim **list, claim model)
{
    claim *added = spl_schema_take(schema, &schema->scratch, 1, sizeof *added);
    if (!added || !spl_schema_work(schema, 1))
        return;
    *added = model;
    added->next = *list;
    *list = added;
}

static claim claim_pop(const claim **list)
{
    claim first = **list;
    *list = first.next;
    return first;
}

/* ---- What needs no choice ------------------------------------------------------------------- */

/* False if the branch has met this formula before, which ends it if that was the other way round.
 */
static bool branch_meet(spl_schema *schema, branch *self, claim met)
{
    size_t steps = 0;
    const claim *seen = self->seen;
    for (; seen && seen->formula != met.formula; seen = seen->next)
        steps++;
    spl_schema_work(schema, steps / 16);
    if (!seen)
        claim_push(schema, &self->seen, met);
    else if (seen->negated != met.negated)
        self->types = 0;
    return !seen;
}

static void branch_add_fact(spl_schema *schema, branch *self, claim fact)
{
    claim_push(schema, &self->facts, fact);
    self->fact_count++;
}

static void branch_take_test(spl_schema *schema, branch *self, claim taken)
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
        claim_push(schema, &self->witnesses, taken);
    else
        branch_add_fact(schema, self, taken);
}

static void branch_take(spl_schema *schema, branch *self, claim taken, const claim **new_choices)
{
    spl_formula *formula = spl_formula_unwrap(schema, taken.formula);
    taken.formula = formula;
    if (formula->kind == SPL_NOT) {
        const spl_json *origin = taken.negated ? taken.origin : formula->source;
        claim_push(schema, &self->remaining, claim_of(formula->inner, origin, !taken.negated));
    } else if (formula->kind > SPL_NOT) {
        branch_take_test(schema, self, taken);
    } else if (formula == schema->always || formula == schema->never) {
        self->types = (formula == schema->always) != taken.negated ? self->types : 0;
    } else if (taken.negated && formula->kind != SPL_ANY_OF) {
        claim_push(schema, &self->denials, taken);
    } else if (!branch_meet(schema, self, taken)) {
        return;
    } else if (taken.negated || formula->kind == SPL_ALL_OF) {
        for (size_t i = formula->parts.count; i-- > 0;) {
            taken.formula = formula->parts.items[i];
            claim_push(schema, &self->remaining, taken);
        }
    } else {
        taken.origin = formula->source;
        claim_push(schema, new_choices, taken);
    }
}

static void branch_take_all(spl_schema *schema, branch *self)
{
    const claim *new_choices = NULL;
    while (self->remaining && self->types && spl_schema_work(schema, 0))
        branch_take(schema, self, claim_pop(&self->remaining), &new_choices);
    while (new_choices)
        claim_push(schema, &self->choices, claim_pop(&new_choices));
}

static spl_case branch_as_case(spl_schema *schema, const branch *self)
{
    spl_case made = {.types = self->types};
    made.facts = spl_schema_take(schema, &schema->scratch, self->fact_count, sizeof *made.facts);
    if (!made.facts || !spl_schema_work(schema, self->fact_count / 4))
        return made;
    made.count = self->fact_count;
    size_t at = made.count;
    for (const claim *fact = self->facts; fact; fact = fact->next) {
        bool holds = fact->negated == fact->formula->flipped;
        made.facts[--at] = (spl_fact){fact->formula, holds, fact->incidental};
    }
    return made;
}

static void branch_check(spl_schema *schema, branch *self)
{
    spl_pool earlier = schema->scratch;
    spl_case so_far = branch_as_case(schema, self);
    schema->probe_depth++;
    self->types = spl_possible_types(schema, &so_far);
    schema->probe_depth--;
    self->needs_check = false;
    spl_pool_rewind(&schema->scratch, earlier);
}

/* ---- Choices -------------------------------------------------------------------------------- */

/* A copy of the branch that waits its turn, or NULL. */
static branch *search_fork(case_search *search, const branch *parent)
{
    spl_schema *schema = search->schema;
    branch *fork = spl_schema_take(schema, &schema->scratch, 1, sizeof *fork);
    if (!fork || !spl_schema_work(schema, 3))
        return NULL;
    *fork = *parent;
    fork->next = search->pending;
    search->pending = fork;
    return fork;
}

static branch *search_assume(case_search *search, const branch *parent, claim assumed)
{
    branch *fork = search_fork(search, parent);
    if (!fork)
        return NULL;
    fork->depth++;
    fork->needs_check = true;
    claim_push(search->schema, &fork->remaining, assumed);
    return fork;
}

/* Notes a choice, unless lenient mode has given up on choices this deep. */
static bool search_may_choose(case_search *search, const branch *self, claim choice, size_t width)
{
    if (self->depth >= search->max_depth) {
        spl_schema_refuse(search->schema, SAMPLER_ERROR_LIMIT, choice.origin, too_many_cases);
        return false;
    }
    search->widest_choice = spl_max(search->widest_choice, width);
    search->last_origin = choice.origin;
    return true;
}

static void deny_parts(spl_schema *schema, branch *self, claim one_of, size_t spared)
{
    const spl_formulas *parts = &one_of.formula->parts;
    for (size_t i = parts->count; i-- > 0;) {
        spl_formula *part = spl_formula_unwrap(schema, parts->items[i]);
        if (i != spared)
            claim_push(schema, &self->denials, claim_of(part, one_of.origin, true));
    }
}

/* The functions that choose return true if the branch has handed over to its forks. */
static bool choose_part(case_search *search, branch *self, claim choice)
{
    spl_schema *schema = search->schema;
    const spl_formulas *parts = &choice.formula->parts;
    if (!search_may_choose(search, self, choice, parts->count))
        return false;
    bool exclusive = choice.formula->kind == SPL_ONE_OF && schema->probe_depth == 0 &&
                     !spl_is_tagged_union(schema, choice.formula);
    for (size_t i = parts->count; i-- > 0;) {
        claim part = claim_of(parts->items[i], choice.origin, false);
        branch *fork = search_assume(search, self, part);
        if (fork && exclusive)
            deny_parts(schema, fork, choice, i);
    }
    return true;
}

/*
 * The tests that tell schemas apart are tried first, and hold in all later forks. That settles most
 * other denials there, so that the cases add up where they would otherwise multiply.
 */
static bool choose_failing_part(case_search *search, const branch *self, claim denial)
{
    const spl_formulas *parts = &denial.formula->parts;
    if (!search_may_choose(search, self, denial, parts->count))
        return false;
    branch rest = *self;
    for (size_t i = 0; i < parts->count; i++) {
        if (!spl_is_telling(search->schema, parts->items[i]))
            continue;
        search_assume(search, &rest, claim_of(parts->items[i], denial.origin, true));
        claim passed = {.formula = parts->items[i], .origin = denial.origin, .incidental = true};
        claim_push(search->schema, &rest.remaining, passed);
    }
    for (size_t i = 0; i < parts->count; i++) {
        if (!spl_is_telling(search->schema, parts->items[i]))
            search_assume(search, &rest, claim_of(parts->items[i], denial.origin, true));
    }
    return true;
}

/* "Not exactly one" is none, or some two. */
static bool choose_none_or_two(case_search *search, branch *self, claim denial)
{
    spl_schema *schema = search->schema;
    const spl_formulas *parts = &denial.formula->parts;
    if (!search_may_choose(search, self, denial, parts->count))
        return false;
    branch *none = search_assume(search, self, (claim){.formula = schema->always});
    if (none)
        deny_parts(schema, none, denial, SIZE_MAX);
    if (spl_is_tagged_union(schema, denial.formula))
        return true;

    for (size_t i = 0; i < parts->count; i++) {
        for (size_t j = 0; j < i; j++) {
            branch *two =
                search_assume(search, self, claim_of(parts->items[i], denial.origin, false));
            if (!two)
                return true;
            claim_push(schema, &two->remaining, claim_of(parts->items[j], denial.origin, false));
        }
    }
    return true;
}

/* Leaves the branch with the types for which the denial still matters. False if there are none. */
static bool narrow_to_overlap(case_search *search, branch *self, claim denial)
{
    spl_schema *schema = search->schema;
    claim opposite = claim_of(denial.formula, denial.origin, false);
    branch trial = {.remaining = &opposite, .types = self->types, .seen = self->seen};
    trial.facts = self->facts;
    trial.fact_count = self->fact_count;
    spl_types overlap = probe_branch(schema, trial);
    if (overlap == 0)
        return false;

    branch *settled = overlap != self->types ? search_fork(search, self) : NULL;
    if (settled)
        settled->types &= ~overlap;
    self->types = overlap;
    return true;
}

static bool choose_denial(case_search *search, branch *self, claim denial)
{
    spl_schema *schema = search->schema;
    if (schema->probe_depth == 0 && !narrow_to_overlap(search, self, denial))
        return false;
    spl_formula_kind kind = denial.formula->kind;
    if (denial.formula == schema->always || (kind != SPL_ALL_OF && kind != SPL_ONE_OF)) {
        claim_push(schema, &self->remaining, denial);
        self->needs_check = true;
        return false;
    }
    if (!branch_meet(schema, self, denial))
        return false;
    if (kind == SPL_ONE_OF)
        return choose_none_or_two(search, self, denial);
    return choose_failing_part(search, self, denial);
}

/* The member that fails a test has one of the keys that the branch knows, or else some other. */
static bool choose_witness(case_search *search, branch *self, claim witness, const spl_case *so_far)
{
    spl_schema *schema = search->schema;
    spl_formulas candidates = {0};
    if (spl_list_witnesses(schema, so_far, witness.formula, &candidates))
        return false;
    if (!search_may_choose(search, self, witness, candidates.count))
        return false;

    for (size_t i = 0; i < candidates.count; i++)
        search_assume(search, self, claim_of(candidates.items[i], witness.origin, true));
    branch *unnamed = spl_is_closed(schema, so_far)
                          ? NULL
                          : search_assume(search, self, (claim){.formula = schema->always});
    if (unnamed)
        branch_add_fact(schema, unnamed, witness);
    return true;
}

/* ---- The search ----------------------------------------------------------------------------- */

static void search_finish(case_search *search, const branch *self)
{
    spl_schema *schema = search->schema;
    search->found |= self->types;
    if (schema->probe_depth > 0)
        return;
    spl_case *made = spl_schema_take(schema, &schema->scratch, 1, sizeof *made);
    if (!made)
        return;
    *made = branch_as_case(schema, self);
    made->next = search->cases;
    search->cases = made;
    search->case_count += spl_case_weight(made);
}

/* Takes the next choice of a branch. True if that ends it. */
static bool search_choose(case_search *search, branch *self)
{
    if (self->choices)
        return choose_part(search, self, claim_pop(&self->choices));

    /* A witness needs to know all the keys, so it waits for the denials unless no more can come. */
    if (self->witnesses) {
        spl_case so_far = branch_as_case(search->schema, self);
        if (!self->denials || spl_is_closed(search->schema, &so_far))
            return choose_witness(search, self, claim_pop(&self->witnesses), &so_far);
    }
    if (self->denials)
        return choose_denial(search, self, claim_pop(&self->denials));
    search_finish(search, self);
    return true;
}

static void search_follow(case_search *search, branch self)
{
    spl_schema *schema = search->schema;
    do {
        branch_take_all(schema, &self);
        if (self.types && self.needs_check)
            branch_check(schema, &self);
    } while (self.types && spl_schema_work(schema, 1) && !search_choose(search, &self));
}

static branch search_next(case_search *search)
{
    branch next = *search->pending;
    search->pending = next.next;
    search->branches++;
    return next;
}

static spl_types probe_branch(spl_schema *schema, branch start)
{
    if (schema->probe_depth >= MAX_PROBE_DEPTH)
        return start.types;
    spl_pool earlier = schema->scratch;
    schema->probe_depth++;
    start.needs_check = true;

    case_search search = {.schema = schema, .pending = &start, .max_depth = UINT32_MAX};
    while (search.pending && search.found != start.types) {
        branch next = search_next(&search);
        next.types &= ~search.found;
        if (search.branches > MAX_PROBE_BRANCHES + search.widest_choice)
            search.found |= next.types;
        else
            search_follow(&search, next);
    }

    schema->probe_depth--;
    spl_pool_rewind(&schema->scratch, earlier);
    return search.found;
}

bool spl_may_hold(spl_schema *schema, const spl_formulas *list)
{
    spl_formula *formula = spl_formula_all(schema, list);
    if (formula->probe == SPL_NOT_STARTED && schema->probe_depth < MAX_PROBE_DEPTH) {
        formula->probe = SPL_STARTED;
        claim whole = claim_of(formula, formula->source, false);
        formula->possible =
            probe_branch(schema, (branch){.remaining = &whole, .types = SPL_TYPES_ALL});
        formula->probe = SPL_FINISHED;
    }
    return formula != schema->never && (formula->probe != SPL_FINISHED || formula->possible != 0);
}

/* False if there are too many cases. */
static bool search_run(case_search *search)
{
    while (search->pending) {
        search_follow(search, search_next(search));
        size_t allowed = MAX_CASES + search->widest_choice;
        if (search->case_count > allowed || search->branches > BRANCHES_FOR_A_CASE * allowed)
            return false;
    }
    return true;
}

spl_case *spl_split(spl_schema *schema, spl_formula *formula, spl_types types)
{
    static const unsigned depths_to_try[] = {UINT32_MAX, 4, 1};
    spl_pool earlier = schema->scratch;
    claim whole = claim_of(formula, formula->source, false);
    for (size_t i = 0; i < SPL_COUNT_OF(depths_to_try) && spl_schema_work(schema, 1); i++) {
        branch start = {.remaining = &whole, .types = types};
        case_search search = {.schema = schema, .pending = &start, .max_depth = depths_to_try[i]};
        if (search_run(&search))
            return search.cases;
        spl_pool_rewind(&schema->scratch, earlier);
        if (!schema->options->lenient || i + 1 == SPL_COUNT_OF(depths_to_try))
            spl_schema_fail(schema, SAMPLER_ERROR_LIMIT, search.last_origin, "%s", too_many_cases);
    }
    return NULL;
}
