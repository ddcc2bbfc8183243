/*
 * A depth-first search, as in a tableau proof. A branch holds claims, each that some formula holds
 * or fails, and works them down to facts about single tests:
 *
 *   1. It takes in all that needs no choice: tests, an "allOf" that holds, an "anyOf" that fails.
 *   2. It forks on each choice, which is an "anyOf" or a "oneOf" that holds. A fork of a "oneOf"
 *      also claims that the other parts fail, unless a discriminator makes that certain.
 *   3. It forks on each denial, a claim such as "not all of these hold", by which part fails.
 *   4. It forks on each test of all members that must fail, by which member is the witness.
 *
 * A branch with no claim left is a case, and one with no type left is dropped. Denials come late
 * because the facts have settled most of them by then. In
 *
 *     {"oneOf": [{"type": "string", "minLength": 2}, {"type": "null"}]}
 *
 * the fork for the second part denies the first. But null is no string, so it need not fork again.
 *
 * A probe is what finds that out. It is the same search with a small budget, which makes no cases
 * and only asks which types might be left. It may keep a type that has no value, but never drops
 * one that has. Each new fork's facts are checked in the same way, to end dead branches early.
 */
#include "frontend/schema/cases.h"

#include "frontend/schema/branch.h"
#include "frontend/schema/discriminators.h"
#include "frontend/schema/members.h"
#include "frontend/schema/value_terms.h"

enum {
    MAX_CASES = 1024, /* beyond the alternatives of the widest single choice */
    BRANCHES_FOR_A_CASE = 16,
    MAX_PROBE_BRANCHES = 128,
    MAX_PROBE_DEPTH = 8
};

typedef struct case_search {
    spl_schema *schema;
    spl_branch *pending;
    unsigned max_depth;
    size_t branches;
    size_t widest_choice;
    const spl_json *last_origin;

    spl_case *cases;
    size_t case_count;
    spl_types found;
} case_search;

static const char too_many_cases[] = "it combines with other keywords into too many cases";

static spl_types probe_branch(spl_schema *schema, spl_branch start);

/* ---- Choices -------------------------------------------------------------------------------- */

/* A copy of the branch that waits its turn, or NULL. */
static spl_branch *search_fork(case_search *search, const spl_branch *parent)
{
    spl_schema *schema = search->schema;
    spl_branch *fork = spl_schema_take(schema, &schema->scratch, 1, sizeof *fork);
    if (!fork || !spl_schema_work(schema, 3))
        return NULL;
    *fork = *parent;
    fork->next = search->pending;
    search->pending = fork;
    return fork;
}

static spl_branch *search_assume(case_search *search, const spl_branch *parent, spl_claim assumed)
{
    spl_branch *fork = search_fork(search, parent);
    if (!fork)
        return NULL;
    fork->depth++;
    fork->needs_check = true;
    spl_claim_push(search->schema, &fork->remaining, assumed);
    return fork;
}

/* Notes a choice, unless lenient mode has given up on choices this deep. */
static bool search_may_choose(case_search *search, const spl_branch *self, spl_claim choice,
                              size_t width)
{
    if (self->depth >= search->max_depth) {
        spl_schema_refuse(search->schema, SAMPLER_ERROR_LIMIT, choice.origin, too_many_cases);
        return false;
    }
    search->widest_choice = spl_max(search->widest_choice, width);
    search->last_origin = choice.origin;
    return true;
}

static void deny_parts(spl_schema *schema, spl_branch *self, spl_claim one_of, size_t spared)
{
    const spl_formulas *parts = &one_of.formula->parts;
    for (size_t i = parts->count; i-- > 0;) {
        spl_formula *part = spl_formula_unwrap(schema, parts->items[i]);
        if (i != spared)
            spl_claim_push(schema, &self->denials, spl_claim_of(part, one_of.origin, true));
    }
}

/*
 * One test for the patterns among the parts of an "anyOf", so that several such choices on one
 * string do not multiply. NULL if there are not two, or raw strings need the text of each.
 */
static spl_formula *unite_patterns(spl_schema *schema, const spl_formula *choice)
{
    if (choice->kind != SPL_ANY_OF || schema->mode.style)
        return NULL;
    spl_term *patterns =
        spl_schema_take(schema, &schema->scratch, choice->parts.count, sizeof *patterns);
    size_t count = 0;
    for (size_t i = 0; patterns && i < choice->parts.count; i++) {
        const spl_formula *part = spl_formula_unwrap(schema, choice->parts.items[i]);
        if (part->kind == SPL_PATTERN)
            patterns[count++] = part->pattern;
    }
    spl_formula *test =
        count > 1 ? spl_schema_take(schema, &schema->scratch, 1, sizeof *test) : NULL;
    if (test) {
        *test = (spl_formula){.kind = SPL_PATTERN, .types = SPL_TYPE_STRING};
        test->source = choice->source;
        test->pattern = spl_term_choice(schema->terms, patterns, count);
    }
    return test;
}

/* The functions that choose return true if forks have taken the place of the branch. */
static bool choose_part(case_search *search, spl_branch *self, spl_claim choice)
{
    spl_schema *schema = search->schema;
    const spl_formulas *parts = &choice.formula->parts;
    if (!search_may_choose(search, self, choice, parts->count))
        return false;
    bool exclusive = choice.formula->kind == SPL_ONE_OF && schema->probe_depth == 0 &&
                     !spl_has_discriminator(schema, choice.formula);
    spl_formula *patterns = unite_patterns(schema, choice.formula);
    if (patterns)
        search_assume(search, self, spl_claim_of(patterns, choice.origin, false));
    for (size_t i = parts->count; i-- > 0;) {
        if (patterns && spl_formula_unwrap(schema, parts->items[i])->kind == SPL_PATTERN)
            continue;
        spl_claim part = spl_claim_of(parts->items[i], choice.origin, false);
        spl_branch *fork = search_assume(search, self, part);
        if (fork && exclusive)
            deny_parts(schema, fork, choice, i);
    }
    return true;
}

/*
 * "Not (A and B)" forks into "not A" and "not B". If A is a test that tells schemas apart, such as
 * one of the type, the second fork is "A and not B" instead. Knowing A settles most other denials
 * in that fork, so that their cases add up where they would otherwise multiply.
 */
static bool choose_failing_part(case_search *search, const spl_branch *self, spl_claim denial)
{
    const spl_formulas *parts = &denial.formula->parts;
    if (!search_may_choose(search, self, denial, parts->count))
        return false;
    spl_branch rest = *self;
    for (size_t i = 0; i < parts->count; i++) {
        if (!spl_tells_apart(search->schema, parts->items[i]))
            continue;
        search_assume(search, &rest, spl_claim_of(parts->items[i], denial.origin, true));
        spl_claim passed = {
            .formula = parts->items[i], .origin = denial.origin, .incidental = true};
        spl_claim_push(search->schema, &rest.remaining, passed);
    }
    for (size_t i = 0; i < parts->count; i++) {
        if (!spl_tells_apart(search->schema, parts->items[i]))
            search_assume(search, &rest, spl_claim_of(parts->items[i], denial.origin, true));
    }
    return true;
}

/* "Not exactly one" is none, or some two. */
static bool choose_none_or_two(case_search *search, spl_branch *self, spl_claim denial)
{
    spl_schema *schema = search->schema;
    const spl_formulas *parts = &denial.formula->parts;
    if (!search_may_choose(search, self, denial, parts->count))
        return false;
    spl_branch *none = search_assume(search, self, (spl_claim){.formula = schema->always});
    if (none)
        deny_parts(schema, none, denial, SIZE_MAX);
    if (spl_has_discriminator(schema, denial.formula))
        return true;

    for (size_t i = 0; i < parts->count; i++) {
        for (size_t j = 0; j < i; j++) {
            spl_branch *two =
                search_assume(search, self, spl_claim_of(parts->items[i], denial.origin, false));
            if (!two)
                return true;
            spl_claim_push(schema, &two->remaining,
                           spl_claim_of(parts->items[j], denial.origin, false));
        }
    }
    return true;
}

/*
 * A denial matters only for the types whose values might satisfy the denied formula. The branch
 * keeps those, and a fork goes on with the others. False if the denial matters for none.
 */
static bool narrow_to_overlap(case_search *search, spl_branch *self, spl_claim denial)
{
    spl_schema *schema = search->schema;
    spl_claim opposite = spl_claim_of(denial.formula, denial.origin, false);
    spl_branch trial = {.remaining = &opposite, .types = self->types};
    trial.seen = self->seen;
    trial.seen_since = self->seen_since;
    trial.facts = self->facts;
    trial.fact_count = self->fact_count;
    spl_types overlap = probe_branch(schema, trial);
    if (overlap == 0)
        return false;

    spl_branch *settled = overlap != self->types ? search_fork(search, self) : NULL;
    if (settled)
        settled->types &= ~overlap;
    self->types = overlap;
    return true;
}

static bool choose_denial(case_search *search, spl_branch *self, spl_claim denial)
{
    spl_schema *schema = search->schema;
    if (schema->probe_depth == 0 && !narrow_to_overlap(search, self, denial))
        return false;
    spl_formula_kind kind = denial.formula->kind;
    if (denial.formula == schema->always || (kind != SPL_ALL_OF && kind != SPL_ONE_OF)) {
        spl_claim_push(schema, &self->remaining, denial);
        self->needs_check = true;
        return false;
    }
    if (!spl_branch_meet(schema, self, denial))
        return false;
    if (kind == SPL_ONE_OF)
        return choose_none_or_two(search, self, denial);
    return choose_failing_part(search, self, denial);
}

/* The member that fails a test has one of the keys that the branch knows, or else some other. */
static bool choose_witness(case_search *search, spl_branch *self, spl_claim witness,
                           const spl_case *so_far)
{
    spl_schema *schema = search->schema;
    spl_formulas candidates = {0};
    if (spl_list_witnesses(schema, so_far, witness.formula, &candidates))
        return false;
    if (!search_may_choose(search, self, witness, candidates.count))
        return false;

    for (size_t i = 0; i < candidates.count; i++)
        search_assume(search, self, spl_claim_of(candidates.items[i], witness.origin, true));
    spl_branch *unnamed = spl_is_closed(schema, so_far)
                              ? NULL
                              : search_assume(search, self, (spl_claim){.formula = schema->always});
    if (unnamed)
        spl_branch_add_fact(schema, unnamed, witness);
    return true;
}

/* ---- The search ----------------------------------------------------------------------------- */

static void search_finish(case_search *search, const spl_branch *self)
{
    spl_schema *schema = search->schema;
    search->found |= self->types;
    if (schema->probe_depth > 0)
        return;
    spl_case *made = spl_schema_take(schema, &schema->scratch, 1, sizeof *made);
    if (!made)
        return;
    *made = spl_branch_as_case(schema, self);
    made->next = search->cases;
    search->cases = made;
    search->case_count += spl_case_weight(made);
}

/* Takes the next choice of a branch. True if that ends it. */
static bool search_choose(case_search *search, spl_branch *self)
{
    if (self->choices)
        return choose_part(search, self, spl_claim_pop(&self->choices));

    /* A witness is chosen among all named keys. Denials may name more, unless it is closed. */
    if (self->witnesses) {
        spl_case so_far = spl_branch_as_case(search->schema, self);
        if (!self->denials || spl_is_closed(search->schema, &so_far))
            return choose_witness(search, self, spl_claim_pop(&self->witnesses), &so_far);
    }
    if (self->denials)
        return choose_denial(search, self, spl_claim_pop(&self->denials));
    search_finish(search, self);
    return true;
}

/* Drops the types that the facts so far rule out. */
static void branch_check(spl_schema *schema, spl_branch *self)
{
    spl_pool earlier = schema->scratch;
    spl_case so_far = spl_branch_as_case(schema, self);
    schema->probe_depth++;
    self->types = spl_possible_types(schema, &so_far);
    schema->probe_depth--;
    self->needs_check = false;
    spl_pool_rewind(&schema->scratch, earlier);
}

static void search_follow(case_search *search, spl_branch self)
{
    spl_schema *schema = search->schema;
    do {
        spl_branch_take_all(schema, &self);
        if (self.types && self.needs_check)
            branch_check(schema, &self);
    } while (self.types && spl_schema_work(schema, 1) && !search_choose(search, &self));
}

static spl_branch search_next(case_search *search)
{
    spl_branch next = *search->pending;
    search->pending = next.next;
    search->branches++;
    return next;
}

static spl_types probe_branch(spl_schema *schema, spl_branch start)
{
    if (schema->probe_depth >= MAX_PROBE_DEPTH)
        return start.types;
    spl_pool earlier = schema->scratch;
    schema->probe_depth++;
    start.needs_check = true;

    case_search search = {.schema = schema, .pending = &start, .max_depth = UINT32_MAX};
    while (search.pending && search.found != start.types) {
        spl_branch next = search_next(&search);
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
        spl_claim whole = spl_claim_of(formula, formula->source, false);
        formula->possible =
            probe_branch(schema, (spl_branch){.remaining = &whole, .types = SPL_TYPES_ALL});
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

/* If there are too many cases, lenient mode tries again and drops the choices beyond a depth. */
spl_case *spl_split_into_cases(spl_schema *schema, spl_formula *formula, spl_types types)
{
    static const unsigned depths_to_try[] = {UINT32_MAX, 4, 1};
    spl_pool earlier = schema->scratch;
    spl_claim whole = spl_claim_of(formula, formula->source, false);
    for (size_t i = 0; i < SPL_COUNT_OF(depths_to_try) && spl_schema_work(schema, 1); i++) {
        spl_branch start = {.remaining = &whole, .types = types};
        case_search search = {.schema = schema, .pending = &start, .max_depth = depths_to_try[i]};
        search.last_origin = formula->source; /* one case can weigh too much, with no choice made */
        if (search_run(&search))
            return search.cases;
        spl_pool_rewind(&schema->scratch, earlier);
        if (!schema->options->lenient || i + 1 == SPL_COUNT_OF(depths_to_try))
            spl_schema_fail(schema, SAMPLER_ERROR_LIMIT, search.last_origin, "%s", too_many_cases);
    }
    return NULL;
}
