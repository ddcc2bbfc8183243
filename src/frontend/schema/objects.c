/*
 * An object is a bag (terms/build.h). The members whose keys the case names are its items, and
 * every other member is its filler.
 *
 * The other, unnamed keys are divided into classes, within which the same formulas apply to the
 * value. With "patternProperties" for ^a and z$ there are four: keys that match both, only one,
 * only the other, or neither. The named keys are subtracted from every class, so that a filler can
 * never pass for a named member.
 *
 * A test of all members, such as "additionalProperties", can be negated, and then some member must
 * fail it. That member is the test's witness. cases.c has tried each named key in that role, so a
 * witness here has an unnamed key. It is one more required entry.
 *
 * No term can keep two unnamed members from having the same key, and a parser then keeps only one.
 * Where that matters, the object is *checked*, and a guard keeps them distinct (spl_term_checked).
 *
 * The output profile *closes* an object that declares keys and says nothing of others. That is done
 * here, after all the logic, so it cannot change what "not", "if" or "oneOf" tests. A case that is
 * left with no object falls back, by what it lacks:
 *
 * - If "minProperties" needs more keys than are declared, the case stays open.
 * - If it needs an undeclared key only to fail some other schema, as one branch of a "oneOf" may
 *   need a bad value under another's key, it is dropped. Such cases are kept only if the formula
 *   would have no object without them (objects_of_cases in value_terms.c).
 */
#include "frontend/schema/objects.h"

#include "frontend/schema/escaping.h"
#include "frontend/schema/members.h"
#include "frontend/schema/strings.h"
#include "frontend/schema/styled_terms.h"
#include "frontend/schema/value_terms.h"
#include "frontend/schema/variety.h"

enum { MAX_KEY_CLASSES = 256, MAX_WITNESSES = 4, MAX_COUNTED_KEYS = 1024 };

/* Unnamed keys to which the same formulas apply. */
typedef struct key_class {
    struct key_class *next;
    spl_term keys;
    spl_formulas formulas;
} key_class;

typedef struct object_plan {
    spl_schema *schema;
    bool is_flat;
    bool is_closed; /* it has only the keys that the schema names or has a rule for */
    bool is_checked;
    spl_bag bag;
    spl_term *items; /* the bag's, with room for the witnesses */
    bool *required;
    size_t required_count;
    key_class *classes;

    /* Tests that some unnamed member must fail. */
    const spl_formula *witnesses[MAX_WITNESSES];
    size_t witness_count;
    size_t value_witnesses; /* those that a key alone does not fail */
} object_plan;

bool spl_object_may_exist(spl_schema *schema, const spl_case *each)
{
    spl_sizes sizes;
    if (!spl_case_sizes(each, SPL_TYPE_OBJECT, &sizes))
        return false;
    spl_members members = spl_gather_members(schema, each, true);
    for (size_t i = 0; i < members.count; i++) {
        if (!spl_may_hold(schema, &members.items[i].formulas))
            return false;
    }
    return members.count <= sizes.max;
}

static bool has_bare_keys(const object_plan *plan)
{
    return plan->is_flat || spl_style_is_nested(plan->schema->mode.style);
}

static spl_term planned_member(const object_plan *plan, spl_term key, const spl_formulas *formulas,
                               bool is_checked)
{
    if (plan->is_flat)
        return spl_flat_member(plan->schema, key, formulas);
    return spl_member_term(plan->schema, key, spl_entry_term(plan->schema, formulas), is_checked);
}

/* ---- Unnamed keys --------------------------------------------------------------------------- */

static spl_term keys_in_both(spl_schema *schema, spl_term one, spl_term other)
{
    return one == spl_any_plain_text(schema) ? other : spl_term_both(schema->terms, one, other);
}

/* Splits each class into the keys that a MEMBERS test selects and the rest. Counts new classes. */
static size_t split_classes(spl_schema *schema, key_class *classes, const spl_formula *test)
{
    const spl_selector *selector = test->selector;
    spl_term pattern =
        selector->has_pattern ? selector->pattern : spl_excepted_by_pattern(schema, selector);
    size_t added = 0;
    for (key_class *each = classes, *next; each && spl_schema_work(schema, 1); each = next) {
        next = each->next;
        spl_term matching = keys_in_both(schema, each->keys, pattern);
        spl_term others = matching == SPL_NOTHING
                              ? each->keys
                              : spl_term_except(schema->terms, each->keys, pattern);
        spl_term selected = selector->has_pattern ? matching : others;
        if (selected == SPL_NOTHING)
            continue;

        each->keys = selector->has_pattern ? others : matching;
        if (spl_fails_by_key(schema, test))
            continue;
        key_class *part = each;
        if (each->keys != SPL_NOTHING) {
            part = spl_schema_take(schema, &schema->scratch, 1, sizeof *part);
            if (!part)
                break;
            each->next = part;
            added++;
        }
        *part =
            (key_class){next, selected, spl_formulas_with(schema, &each->formulas, test->inner)};
    }
    return added;
}

static spl_term name_to_subtract(spl_schema *schema, spl_name *name)
{
    if (name->term == SPL_NOTHING)
        name->term = spl_plain_text(schema, name->text);
    return name->term;
}

static spl_term named_keys(spl_schema *schema, const spl_members *members)
{
    spl_term *names = spl_schema_take(schema, &schema->scratch, members->count, sizeof *names);
    if (!names)
        return SPL_NOTHING;
    for (size_t i = 0; i < members->count; i++)
        names[i] = name_to_subtract(schema, members->items[i].name);
    return spl_term_choice(schema->terms, names, members->count);
}

static key_class *classify_keys(const object_plan *plan, const spl_case *each,
                                const spl_members *members)
{
    spl_schema *schema = plan->schema;
    key_class *classes = spl_schema_take(schema, &schema->scratch, 1, sizeof *classes);
    if (!classes || spl_is_closed(schema, each) ||
        (plan->is_closed && !spl_case_find(each, SPL_MEMBERS, true)))
        return NULL;
    classes->keys = has_bare_keys(plan) ? spl_any_bare_key(schema) : spl_any_plain_text(schema);

    size_t count = 1;
    for (const spl_fact *fact = each->facts; fact < each->facts + each->count; fact++) {
        if (!fact->holds || fact->test->kind != SPL_MEMBERS)
            continue;
        if (count > MAX_KEY_CLASSES)
            spl_schema_refuse(schema, SAMPLER_ERROR_LIMIT, fact->test->source,
                              "the patterns for keys overlap in too many ways");
        else
            count += split_classes(schema, classes, fact->test);
    }
    for (const spl_fact *fact = each->facts; fact < each->facts + each->count; fact++) {
        if (!fact->holds || fact->test->kind != SPL_NAMES)
            continue;
        spl_term allowed = spl_key_term(schema, fact->test->inner);
        for (key_class *part = classes; part && spl_schema_work(schema, 1); part = part->next)
            part->keys = keys_in_both(schema, part->keys, allowed);
    }

    spl_term names = named_keys(schema, members);
    for (key_class *part = classes; part; part = part->next) {
        bool is_extra = plan->is_closed && part->formulas.count == 0;
        part->keys = is_extra ? SPL_NOTHING : spl_term_except(schema->terms, part->keys, names);
    }
    return classes;
}

static spl_term unnamed_member(const object_plan *plan, spl_term keys, const spl_formulas *formulas)
{
    spl_schema *schema = plan->schema;
    if (keys == SPL_NOTHING)
        return SPL_NOTHING;
    if (keys == spl_any_plain_text(schema))
        keys = spl_term_repeat(schema->terms, spl_free_char(schema), 0, SPL_UNBOUNDED);
    else
        keys = spl_without_banned_escapes(schema, keys);
    return planned_member(plan, spl_without_excluded(schema, keys), formulas, plan->is_checked);
}

/* ---- Witnesses ------------------------------------------------------------------------------ */

/* Those of `keys` that a MEMBERS test is about, or that fail a NAMES test. */
static spl_term keys_for_witness(spl_schema *schema, spl_term keys, const spl_formula *test)
{
    if (test->kind == SPL_NAMES)
        return keys_in_both(schema, keys,
                            spl_key_term(schema, spl_formula_not(schema, test->inner)));
    if (test->selector->has_pattern)
        return keys_in_both(schema, keys, test->selector->pattern);

    const spl_formulas *exceptions = &test->selector->exceptions;
    spl_term *excepted =
        spl_schema_take(schema, &schema->scratch, exceptions->count, sizeof *excepted);
    if (!excepted || !spl_schema_work(schema, exceptions->count))
        return SPL_NOTHING;
    for (size_t i = 0; i < exceptions->count; i++) {
        const spl_formula *exception = exceptions->items[i];
        excepted[i] = exception->kind == SPL_PROPERTY ? name_to_subtract(schema, exception->name)
                                                      : exception->selector->pattern;
    }
    return spl_term_except(schema->terms, keys,
                           spl_term_choice(schema->terms, excepted, exceptions->count));
}

static bool subset_needs_value(const object_plan *plan, unsigned subset)
{
    for (; subset; subset &= subset - 1) {
        if (!spl_fails_by_key(plan->schema, plan->witnesses[spl_lowest_bit(subset)]))
            return true;
    }
    return false;
}

/*
 * Two members that fail by their values must have different keys. Unless a guard sees to that, each
 * keeps only a share of the keys that could serve another such test too.
 */
static spl_term uncontested_keys(const object_plan *plan, spl_term keys, unsigned subset)
{
    spl_schema *schema = plan->schema;
    spl_term kept = keys;
    for (size_t i = 0; i < plan->witness_count && subset_needs_value(plan, subset); i++) {
        if (subset >> i & 1 || !subset_needs_value(plan, 1U << i))
            continue;
        const spl_formula *rival = plan->witnesses[i];
        spl_term contested = keys_for_witness(schema, keys, rival);
        spl_term share = spl_share_of_keys(schema, (uint32_t)spl_lowest_bit(subset),
                                           (uint32_t)plan->witness_count);
        kept =
            spl_term_except(schema->terms, kept, spl_term_except(schema->terms, contested, share));
        if (kept == SPL_NOTHING && keys != SPL_NOTHING)
            spl_schema_refuse(schema, SAMPLER_ERROR_UNSUPPORTED, rival->source,
                              "it must fail for the same object as another, with too few keys");
    }
    return kept;
}

/* The part of a class that fails all the tests in `subset`, a set of bits. */
static key_class witness_class(const object_plan *plan, key_class part, unsigned subset)
{
    spl_schema *schema = plan->schema;
    for (; subset; subset &= subset - 1) {
        const spl_formula *test = plan->witnesses[spl_lowest_bit(subset)];
        part.keys = keys_for_witness(schema, part.keys, test);
        if (!spl_fails_by_key(schema, test))
            part.formulas =
                spl_formulas_with(schema, &part.formulas, spl_formula_not(schema, test->inner));
    }
    return part;
}

static spl_term witness_member(const object_plan *plan, unsigned subset)
{
    spl_schema *schema = plan->schema;
    spl_term member = SPL_NOTHING;
    for (const key_class *part = plan->classes; part && spl_schema_work(schema, 1);
         part = part->next) {
        key_class failing = witness_class(plan, *part, subset);
        if (!plan->is_checked)
            failing.keys = uncontested_keys(plan, failing.keys, subset);
        member = spl_term_either(schema->terms, member,
                                 unnamed_member(plan, failing.keys, &failing.formulas));
    }
    return member;
}

/* Whether other members can never take all the keys that a witness could have. */
static bool witnesses_have_spare_keys(const object_plan *plan)
{
    spl_schema *schema = plan->schema;
    for (unsigned subset = 1; subset < 1U << plan->witness_count; subset++) {
        for (const key_class *part = plan->classes; part && spl_schema_work(schema, 1);
             part = part->next) {
            key_class failing = witness_class(plan, *part, subset);
            spl_term keys = spl_without_excluded(schema, failing.keys);
            if (unnamed_member(plan, failing.keys, &failing.formulas) != SPL_NOTHING &&
                spl_count_strings(schema, keys, plan->bag.max).count < plan->bag.max)
                return false;
        }
    }
    return true;
}

/* The members that end an object, in any order. */
typedef struct last_members {
    spl_term members[MAX_WITNESSES];
    uint32_t count;
} last_members;

static spl_term last_members_term(const object_plan *plan, const last_members *last)
{
    static const bool required[MAX_WITNESSES] = {true, true, true, true};
    spl_bag bag = {.items = last->members,
                   .required = required,
                   .count = last->count,
                   .separator = plan->bag.separator,
                   .max = SPL_UNBOUNDED,
                   .order = SPL_ANY_ORDER};
    return last->count == 1 ? last->members[0] : spl_term_bag(plan->schema->terms, &bag);
}

static spl_term bag_before(const object_plan *plan, spl_bag bag, last_members last)
{
    spl_terms *terms = plan->schema->terms;
    if (last.count == 0)
        return spl_term_bag(terms, &bag);
    if (bag.max < last.count)
        return SPL_NOTHING;

    bool may_be_alone =
        bag.min <= last.count && plan->required_count == 0 && bag.count == plan->bag.count;
    bag.min = bag.min > last.count ? bag.min - last.count : 1;
    bag.max -= bag.max != SPL_UNBOUNDED ? last.count : 0;
    spl_term others = bag.max > 0 ? spl_term_bag(terms, &bag) : SPL_NOTHING;
    others = spl_term_then(terms, others, bag.separator);
    return spl_term_then(terms, may_be_alone ? spl_term_either(terms, SPL_EMPTY, others) : others,
                         last_members_term(plan, &last));
}

/*
 * One member may serve several tests, so this tries every partition of those that are `left`. A
 * member that fails by its value comes last, where no repeat of its key can replace that value.
 */
static spl_term entries_with_witnesses(const object_plan *plan, spl_bag bag, unsigned left,
                                       last_members last)
{
    if (left == 0)
        return bag_before(plan, bag, last);
    unsigned first = 1U << spl_lowest_bit(left);
    spl_term entries = SPL_NOTHING;
    for (unsigned subset = left; subset; subset = (subset - 1) & left) {
        spl_term member = subset & first ? witness_member(plan, subset) : SPL_NOTHING;
        if (member == SPL_NOTHING)
            continue;
        spl_bag grown = bag;
        last_members longer = last;
        if (subset_needs_value(plan, subset)) {
            longer.members[longer.count++] = member;
        } else {
            plan->items[grown.count] = member;
            plan->required[grown.count++] = true;
        }
        spl_term way = entries_with_witnesses(plan, grown, left & ~subset, longer);
        entries = spl_term_either(plan->schema->terms, entries, way);
    }
    return entries;
}

static void plan_witnesses(object_plan *plan, const spl_case *each)
{
    for (const spl_fact *fact = each->facts; fact < each->facts + each->count; fact++) {
        const spl_formula *test = fact->test;
        if (fact->holds || (test->kind != SPL_MEMBERS && test->kind != SPL_NAMES))
            continue;
        if (plan->witness_count == MAX_WITNESSES) {
            spl_schema_refuse(plan->schema, SAMPLER_ERROR_UNSUPPORTED, test->source,
                              "too many keywords like this one must fail for the same object");
            continue;
        }
        plan->value_witnesses += !spl_fails_by_key(plan->schema, test);
        plan->witnesses[plan->witness_count++] = test;
    }
}

/* False if some test can have no witness. The case is then empty, and need not be refused. */
static bool witnesses_may_exist(const object_plan *plan, const spl_case *each)
{
    object_plan single = *plan;
    for (const spl_fact *fact = each->facts; fact < each->facts + each->count; fact++) {
        single.witnesses[0] = fact->test;
        bool is_witness = fact->test->kind == SPL_MEMBERS || fact->test->kind == SPL_NAMES;
        if (is_witness && !fact->holds && witness_member(&single, 1) == SPL_NOTHING)
            return false;
    }
    return true;
}

/* ---- Objects -------------------------------------------------------------------------------- */

static spl_term named_key(const object_plan *plan, const spl_name *name)
{
    if (has_bare_keys(plan))
        return spl_bare_key(plan->schema, name->text);
    return spl_term_text(plan->schema->terms, name->escaped.bytes, name->escaped.length);
}

/* False if a required member cannot exist. */
static bool plan_named_members(object_plan *plan, const spl_members *members)
{
    spl_schema *schema = plan->schema;
    size_t room = members->count + MAX_WITNESSES;
    plan->items = spl_schema_take(schema, &schema->scratch, room, sizeof *plan->items);
    plan->required = spl_schema_take(schema, &schema->scratch, room, sizeof *plan->required);
    if (!plan->items || !plan->required)
        return false;
    plan->bag.items = plan->items;
    plan->bag.required = plan->required;
    plan->required_count = members->required_count;

    for (size_t i = 0; i < members->count; i++) {
        const spl_member *member = &members->items[i];
        spl_term item = SPL_NOTHING;
        if (member->expected || !plan->is_closed)
            item = planned_member(plan, named_key(plan, member->name), &member->formulas, false);
        if (item == SPL_NOTHING && member->required)
            return false;
        if (item == SPL_NOTHING)
            continue;
        plan->items[plan->bag.count] = item;
        plan->required[plan->bag.count++] = member->required;
    }
    return true;
}

static spl_term filler_of(const object_plan *plan)
{
    spl_term filler = SPL_NOTHING;
    for (const key_class *part = plan->classes; part; part = part->next) {
        spl_term member = unnamed_member(plan, part->keys, &part->formulas);
        filler = spl_term_either(plan->schema->terms, filler, member);
    }
    return filler;
}

/* Counts the keys that unnamed members can have, up to the bag's minimum. */
static spl_text_count count_unnamed_keys(const object_plan *plan)
{
    spl_schema *schema = plan->schema;
    spl_text_count total = {0, true};
    for (const key_class *part = plan->classes; part; part = part->next) {
        if (unnamed_member(plan, part->keys, &part->formulas) == SPL_NOTHING)
            continue;

        /* Beside other classes, one might turn out to have no value only once rules are linked. */
        spl_text_count keys = {0, false};
        if (total.count < plan->bag.min &&
            (!plan->classes->next || spl_count_values(schema, &part->formulas, 1) > 0))
            keys =
                spl_count_strings(schema, spl_without_excluded(schema, part->keys), plan->bag.min);
        total = (spl_text_count){total.count + keys.count, total.is_exact && keys.is_exact};
    }
    return total;
}

/* Has a guard keep the unnamed keys distinct, if that is wanted or something rests on it. */
static void check_keys(object_plan *plan)
{
    spl_schema *schema = plan->schema;
    spl_bag *bag = &plan->bag;
    if (bag->filler == SPL_NOTHING || has_bare_keys(plan) ||
        (bag->max < 2 && plan->value_witnesses < 2))
        return;
    bool fillers_can_count = false;
    if (bag->min > plan->required_count + 1 && bag->min <= MAX_COUNTED_KEYS) {
        spl_text_count keys = count_unnamed_keys(plan);
        fillers_can_count = plan->required_count + keys.count >= bag->min;
        if (keys.is_exact && bag->count + keys.count < bag->min) {
            bag->filler = SPL_NOTHING; /* and so no object is left */
            plan->classes = NULL;
            return;
        }
    }
    bool is_wanted =
        fillers_can_count || plan->value_witnesses > 1 || spl_wants_distinct_keys(schema);
    plan->is_checked = is_wanted && witnesses_have_spare_keys(plan);
    schema->may_repeat_keys |= !plan->is_checked;
    if (!plan->is_checked && schema->mode.has_distinct_keys && plan->witness_count > 0)
        spl_schema_refuse(schema, SAMPLER_ERROR_UNSUPPORTED, plan->witnesses[0]->source,
                          "too few keys can make it fail, where unique items keep them distinct");
    if (!plan->is_checked)
        return;

    bag->fillers_differ = fillers_can_count;
    bag->filler = filler_of(plan);
    bag->separator = spl_comma_term(schema, true);
    size_t due = fillers_can_count ? bag->min - plan->required_count : 0;
    spl_demand_entries(schema->terms, (uint32_t)spl_max(due, plan->witness_count));
}

/* Unless they differ, only one unnamed member counts, and the named ones must make up the rest. */
static void check_minimum(object_plan *plan, const spl_case *each)
{
    size_t countable = plan->witness_count > 0 ? plan->required_count : plan->bag.count;
    if (plan->bag.filler == SPL_NOTHING || plan->bag.fillers_differ ||
        plan->bag.min <= countable + 1)
        return;
    for (const spl_fact *fact = each->facts; fact < each->facts + each->count; fact++) {
        const spl_formula *test = fact->test;
        if (fact->holds && test->kind == SPL_SIZE && test->types == SPL_TYPE_OBJECT &&
            test->count > countable + 1)
            spl_schema_refuse(plan->schema, SAMPLER_ERROR_UNSUPPORTED, test->source,
                              "it needs two or more undeclared keys, which might be the same");
    }
    plan->bag.min = (uint32_t)countable + 1;
}

static spl_bag_order order_of_keys(const spl_schema *schema)
{
    if (schema->options->any_key_order)
        return SPL_ANY_ORDER;
    return spl_follows_rule(schema, SAMPLER_OUTPUT_KEY_ORDER) ? SPL_REQUIRED_IN_ORDER
                                                              : SPL_ALL_IN_ORDER;
}

static spl_term planned_object(object_plan plan, const spl_case *each, spl_sizes sizes)
{
    spl_schema *schema = plan.schema;
    plan.bag = (spl_bag){
        .separator =
            plan.is_flat ? spl_flat_gap(schema->front, schema->mode) : schema->layout.comma,
        .min = sizes.min,
        .max = sizes.max,
        .order = order_of_keys(schema),
        .required_first = spl_follows_rule(schema, SAMPLER_OUTPUT_DECLARED_KEYS),
    };
    spl_members members = spl_gather_members(schema, each, false);
    if (members.required_count > sizes.max || !plan_named_members(&plan, &members))
        return SPL_NOTHING;
    schema->closing_took_values |= plan.is_closed && sizes.min > members.required_count;
    plan.classes = classify_keys(&plan, each, &members);
    if (!witnesses_may_exist(&plan, each))
        return SPL_NOTHING;
    plan.bag.filler = filler_of(&plan);
    plan_witnesses(&plan, each);
    check_keys(&plan);
    check_minimum(&plan, each);

    unsigned all_witnesses = (1U << plan.witness_count) - 1;
    spl_term entries =
        entries_with_witnesses(&plan, plan.bag, all_witnesses, (last_members){.count = 0});
    return plan.is_flat ? entries : spl_container_term(schema, '{', entries, plan.is_checked);
}

/* ---- Closing -------------------------------------------------------------------------------- */

/* Whether the case declares keys, and says nothing of others. */
static bool invites_closing(const spl_case *each)
{
    bool declares = false;
    for (const spl_fact *fact = each->facts; fact < each->facts + each->count; fact++) {
        const spl_formula *test = fact->test;
        if (!fact->holds || fact->incidental)
            continue;
        bool has_pattern = test->kind == SPL_MEMBERS && test->selector->has_pattern;
        declares |= test->kind == SPL_PROPERTY || has_pattern;

        /* What lenient mode has dropped may have declared keys, unless it is the schema `false`. */
        bool is_unknown = test->kind == SPL_UNENFORCEABLE && test->types & SPL_TYPE_OBJECT &&
                          test->source->type != SPL_JSON_FALSE;
        if (is_unknown || test->kind == SPL_NAMES || (test->kind == SPL_MEMBERS && !has_pattern))
            return false;
    }
    return declares;
}

/* Whether some member must be there only to make a test fail. */
static bool needs_failing_member(spl_schema *schema, const spl_case *each)
{
    spl_members members = spl_gather_members(schema, each, true);
    for (size_t i = 0; i < members.count; i++) {
        if (!members.items[i].expected)
            return true;
    }
    return spl_case_find(each, SPL_MEMBERS, false) || spl_case_find(each, SPL_NAMES, false);
}

spl_term spl_object_term(spl_schema *schema, const spl_case *each, bool is_flat)
{
    spl_sizes sizes;
    if (!spl_case_sizes(each, SPL_TYPE_OBJECT, &sizes))
        return SPL_NOTHING;
    object_plan plan = {.schema = schema, .is_flat = is_flat};
    plan.is_closed = schema->options->no_extra_keys;
    if (plan.is_closed || !spl_follows_rule(schema, SAMPLER_OUTPUT_DECLARED_KEYS) ||
        !invites_closing(each))
        return planned_object(plan, each, sizes);

    object_plan closed_plan = plan;
    closed_plan.is_closed = true;
    spl_term closed = planned_object(closed_plan, each, sizes);

    /* The search for a conflict asks whether closing can work, so it must not fall back. */
    if (closed != SPL_NOTHING || schema->is_explaining)
        return closed;
    if (schema->closing.keeps_every_case || !needs_failing_member(schema, each))
        return planned_object(plan, each, sizes);
    schema->closing.has_dropped_case = true;
    schema->closing_took_values = true;
    return SPL_NOTHING;
}
