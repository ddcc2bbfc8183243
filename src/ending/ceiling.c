/*
 * A term's *ceiling* bounds the distance of all its derivatives. One token can commit the output to
 * much, such as an optional key with a long value, so only a budget above the ceiling is ample.
 * Like distances, most ceilings follow from the children's:
 *
 *     c(h t) = max(c(h) + d(t), c(t))        c(a | b) = max(c(a), c(b))
 *
 * An intersection is *surveyed*: all its states are visited, if they are few enough.
 *
 * A recursive rule has no ceiling, so a call counts only as its distance. That is made up for once,
 * at the top. Each call that a token enters leaves behind it the rest of the rule that it stands
 * in, which `under_call` bounds; for JSON that is a closing bracket. And no token is longer than
 * the vocabulary's longest.
 *
 * A ceiling that is too high, or endless, costs only time.
 */
#include "ending/ceiling.h"

#include "ending/distance.h"
#include "ending/search.h"
#include "terms/bag.h"
#include "terms/derive.h"
#include "terms/evaluate.h"

enum { MOST_SURVEYED_STATES = 4096 };

typedef struct ceilings {
    spl_length overall;
    spl_length under_call; /* on what must still follow a call within the term */
} ceilings;

/* One run of the evaluator. Its result counts only if every part was ready. */
typedef struct bounding {
    spl_gauge *gauge;
    spl_job *job;
    bool is_ready;
} bounding;

static spl_evaluator visit_for_ceiling;

static ceilings ceilings_of(spl_gauge *gauge, spl_term term)
{
    const spl_note *note = spl_note_of(gauge, term);
    if (note->has_ceiling || spl_evaluate(gauge->terms, term, visit_for_ceiling, &gauge))
        return (ceilings){note->ceiling, note->under_call};
    return (ceilings){SPL_ENDLESS, SPL_ENDLESS};
}

static spl_length unfinished_character(const spl_gauge *gauge)
{
    return gauge->spells_any_text ? SPL_MOST_BYTES_DUE : SPL_ENDLESS;
}

/* ---- Surveys -------------------------------------------------------------------------------- */

/* Pushes the state's new successors in its automaton, and bounds those outside an intersection. */
static spl_length survey_successors(spl_gauge *gauge, spl_term start, spl_term state,
                                    uint32_t survey)
{
    spl_terms *terms = gauge->terms;
    const spl_memo *memo = spl_memo_of(terms, state);
    bool is_free_text = spl_term_is(terms, state, SPL_TERM_FREE_TEXT);
    spl_length worst = 0;
    for (size_t i = 1; memo && i < memo->partition->classes && spl_terms_work(terms, 1); i++) {
        unsigned symbol = spl_class_example(memo->partition, i);
        if (spl_is_covered_by_characters(memo->partition, symbol) && !is_free_text)
            continue;

        spl_term next = spl_derive(terms, state, symbol);
        spl_note *note = spl_note_of(gauge, next);
        if (spl_same_automaton(terms, start, next) && (is_free_text || !note->has_ceiling)) {
            if (note->survey != survey)
                spl_push(terms, next);
            note->survey = survey;
        } else if (!is_free_text) {
            worst = spl_longer(worst, ceilings_of(gauge, next).overall);
        }
    }
    return worst;
}

/* Pushes the states of a term's automaton, and gives the largest distance that it has met. */
static spl_length survey_states(spl_gauge *gauge, spl_term start)
{
    spl_terms *terms = gauge->terms;
    size_t base = spl_scratch_top(terms);
    uint32_t survey = ++gauge->surveys;
    spl_note_of(gauge, start)->survey = survey;
    spl_push(terms, start);

    spl_length worst = 0;
    for (size_t i = base; i < spl_scratch_top(terms) && worst != SPL_ENDLESS; i++) {
        if (spl_scratch_top(terms) - base > MOST_SURVEYED_STATES)
            return SPL_ENDLESS;
        worst =
            spl_longer(worst, survey_successors(gauge, start, *spl_scratch_at(terms, i), survey));
    }
    /* The later states are nearer an end, and once measured they cut the others' searches short. */
    for (size_t i = spl_scratch_top(terms); i-- > base && worst != SPL_ENDLESS;)
        worst = spl_longer(worst, spl_distance(gauge, *spl_scratch_at(terms, i)));
    return worst;
}

static spl_length ceiling_by_survey(spl_gauge *gauge, spl_term start)
{
    spl_terms *terms = gauge->terms;
    size_t base = spl_scratch_top(terms);
    spl_length ceiling = spl_length_sum(survey_states(gauge, start), unfinished_character(gauge));
    for (size_t i = base; i < spl_scratch_top(terms) && spl_terms_ok(terms); i++) {
        spl_note *note = spl_note_of(gauge, *spl_scratch_at(terms, i));
        note->ceiling = ceiling;
        note->has_ceiling = true;
    }
    spl_scratch_cut(terms, base);
    return ceiling;
}

/* ---- Ceilings from the children's ----------------------------------------------------------- */

static ceilings ceilings_of_part(bounding *b, spl_term part)
{
    const spl_note *note = spl_note_of(b->gauge, part);
    b->is_ready &= note->has_ceiling || spl_need(b->job, part);
    return (ceilings){note->ceiling, note->under_call};
}

/* Of a part that so much more must follow. */
static ceilings ceilings_before(bounding *b, spl_term part, spl_length rest)
{
    ceilings own = ceilings_of_part(b, part);
    bool has_call = spl_term_has(b->gauge->terms, part, SPL_HAS_CALL);
    return (ceilings){spl_length_sum(own.overall, rest),
                      has_call ? spl_length_sum(own.under_call, rest) : 0};
}

static ceilings higher_ceilings(ceilings a, ceilings b)
{
    return (ceilings){spl_longer(a.overall, b.overall), spl_longer(a.under_call, b.under_call)};
}

static ceilings ceilings_of_children(bounding *b, spl_term term, spl_length rest)
{
    spl_terms *terms = b->gauge->terms;
    ceilings highest = {0, 0};
    spl_term child;
    for (size_t i = 0;
         (child = spl_child_at(terms, term, i)) != SPL_UNKNOWN && spl_terms_work(terms, 1); i++)
        highest = higher_ceilings(highest, ceilings_before(b, child, rest));
    return highest;
}

/* Any entry may be under way, and the cheapest optional ones may be gone when they are needed. */
static ceilings ceilings_of_bag(bounding *b, spl_term bag, spl_term items)
{
    spl_bag_debt debt = spl_bag_debt_of(b->gauge->terms, bag);
    spl_length separator = ceilings_of_part(b, debt.separator).overall;
    spl_length rest = spl_length_times(debt.optional_entries, ceilings_of_part(b, items).overall);
    rest = spl_length_sum(rest, spl_length_times(2, separator));
    return ceilings_before(b, items, spl_length_sum(rest, spl_distance(b->gauge, bag)));
}

/* In bytes, for the few characters and escapes that make a unit of length. */
static spl_length longest_unit(const spl_terms *terms, spl_term unit)
{
    const spl_node *node = spl_node_of(terms, unit);
    if (node->kind == SPL_TERM_CHARS)
        return spl_list_of(terms, node)[spl_list_length(node) - 1] < 0x80 ? 1
                                                                          : 1 + SPL_MOST_BYTES_DUE;
    if (node->kind == SPL_TERM_REPEAT)
        return spl_length_times(node->repeat.max, longest_unit(terms, node->repeat.body));
    if (node->kind != SPL_TERM_THEN && node->kind != SPL_TERM_CHOICE)
        return node->kind == SPL_TERM_CONSTANT ? 0 : SPL_ENDLESS;

    spl_length longest = 0;
    spl_term child;
    for (size_t i = 0; (child = spl_child_at(terms, unit, i)) != SPL_UNKNOWN; i++) {
        spl_length length = longest_unit(terms, child);
        longest = node->kind == SPL_TERM_THEN ? spl_length_sum(longest, length)
                                              : spl_longer(longest, length);
    }
    return longest;
}

/*
 * A maximum length multiplies the states, so it is left out. If the shortest text without it does
 * not fit, the one that does has fewer units, though they may be longer ones.
 */
static spl_length ceiling_within(bounding *b, spl_term term)
{
    spl_terms *terms = b->gauge->terms;
    spl_node node = *spl_node_of(terms, term);
    spl_node units = *spl_node_of(terms, node.within.units);
    if (units.repeat.max == SPL_UNBOUNDED)
        return ceiling_by_survey(b->gauge, term);

    spl_term unlimited = node.within.body;
    if (units.repeat.min > 0) {
        spl_term enough =
            spl_intern(terms, SPL_TERM_REPEAT, units.repeat.body, units.repeat.min, SPL_UNBOUNDED);
        unlimited = spl_intern(terms, SPL_TERM_WITHIN, unlimited, node.within.unit_rest, enough);
    }
    spl_length most = spl_shorter(ceilings_of_part(b, unlimited).overall, units.repeat.max);
    return b->gauge->spells_any_text
               ? spl_length_times(most + 1, longest_unit(terms, units.repeat.body))
               : SPL_ENDLESS;
}

static ceilings bound_term(bounding *b, spl_term term)
{
    spl_gauge *gauge = b->gauge;
    spl_node node = *spl_node_of(gauge->terms, term);
    switch (spl_node_kind(&node)) {
    case SPL_TERM_CHARS: {
        bool is_ascii = node.chars.bytes_due == 0 && longest_unit(gauge->terms, term) == 1;
        spl_length rest = is_ascii ? 0 : unfinished_character(gauge);
        return (ceilings){spl_longer(spl_distance(gauge, term), rest), 0};
    }
    case SPL_TERM_TOKENS:
    case SPL_TERM_CALL:
        return (ceilings){spl_distance(gauge, term), 0};
    case SPL_TERM_THEN: {
        ceilings head = ceilings_before(b, node.then.head, spl_distance(gauge, node.then.tail));
        return higher_ceilings(head, ceilings_of_part(b, node.then.tail));
    }
    case SPL_TERM_REPEAT: {
        spl_length turns = node.repeat.min - (node.repeat.min > 0);
        spl_length turn = turns > 0 ? spl_distance(gauge, node.repeat.body) : 0;
        return ceilings_before(b, node.repeat.body, spl_length_times(turns, turn));
    }
    case SPL_TERM_BAG:
        return ceilings_of_bag(b, term, node.bag.items);
    case SPL_TERM_BAG_PICK: /* it is a derivative of its bag */
        return ceilings_of_part(b, node.pick.bag);
    case SPL_TERM_FREE_TEXT:
        return ceilings_of_children(b, term,
                                    node.flags & SPL_NULLABLE ? 0 : gauge->free_text_allowance);
    case SPL_TERM_CHOICE:
    case SPL_TERM_BAG_ITEMS:
    case SPL_TERM_RECORD:
    case SPL_TERM_THEN_RESUME:
    case SPL_TERM_LEADING_SPACE:
        return ceilings_of_children(b, term, 0);
    case SPL_TERM_WITHIN:
        return (ceilings){ceiling_within(b, term), 0};
    case SPL_TERM_BOTH:
    case SPL_TERM_EXCEPT:
    case SPL_TERM_MULTIPLES:
    case SPL_TERM_JUMP:
        if (node.flags & SPL_HAS_CALL) /* only the empty text is taken from it */
            return higher_ceilings(ceilings_of_part(b, node.except.kept),
                                   (ceilings){spl_distance(gauge, term), 0});
        return (ceilings){ceiling_by_survey(gauge, term), 0};
    case SPL_TERM_CONSTANT:
    case SPL_TERM_RULE:
        break;
    }
    return (ceilings){0, 0};
}

static bool visit_for_ceiling(spl_job *job, spl_term term)
{
    bounding b = {*(spl_gauge *const *)job->argument, job, true};
    spl_note *note = spl_note_of(b.gauge, term);
    if (note->has_ceiling)
        return true;
    ceilings found = bound_term(&b, term);
    if (!b.is_ready || !spl_terms_ok(job->terms))
        return false;
    note->ceiling = found.overall;
    note->under_call = found.under_call;
    note->has_ceiling = true;
    return true;
}

/* ---- What holds for the whole grammar ------------------------------------------------------- */

/* How far from an end any free text can be that waits for a trigger. */
static spl_length allowance_for_free_text(spl_gauge *gauge)
{
    spl_terms *terms = gauge->terms;
    size_t base = spl_scratch_top(terms);
    spl_length worst = 0;
    for (spl_term term = 0; term < terms->permanent; term++) {
        if (!spl_term_is(terms, term, SPL_TERM_FREE_TEXT) || !spl_leads_back(terms, term))
            continue;
        worst = spl_longer(worst, survey_states(gauge, term));
        spl_scratch_cut(terms, base);
    }
    return worst;
}

/*
 * What the calls that one token enters can add. With no left recursion, a byte enters each rule at
 * most once, and a rule that starts flat is the last that it enters.
 */
static spl_length allowance_for_nesting(spl_gauge *gauge)
{
    spl_terms *terms = gauge->terms;
    spl_length innermost = 0;
    spl_length flat = 0;
    spl_length others = 0;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&terms->rules, spl_rule); i++) {
        spl_rule rule = ((const spl_rule *)terms->rules.data)[i];
        if (rule.call == SPL_NOTHING)
            continue;
        ceilings body = ceilings_of(gauge, rule.body);
        innermost = spl_longer(innermost, body.overall);
        if (spl_term_has(terms, rule.body, SPL_STARTS_FLAT))
            flat = spl_longer(flat, body.under_call);
        else
            others = spl_length_sum(others, body.under_call);
    }
    spl_length per_byte = spl_length_sum(flat, others);
    return spl_length_sum(innermost, spl_length_times(spl_max(terms->vocab->longest, 1), per_byte));
}

static spl_length distance_after_any_token(spl_gauge *gauge, spl_term state)
{
    if (!gauge->has_allowances) {
        gauge->free_text_allowance = allowance_for_free_text(gauge);
        gauge->nesting_allowance = allowance_for_nesting(gauge);
        gauge->has_allowances = spl_terms_ok(gauge->terms);
    }
    spl_length worst = ceilings_of(gauge, state).overall;
    if (spl_term_has(gauge->terms, state, SPL_HAS_CALL))
        worst = spl_length_sum(worst, gauge->nesting_allowance);

    if (spl_awaits_late_start(gauge->grammar, state)) {
        const spl_buffer *triggers = &gauge->grammar->token_triggers;
        for (size_t i = 0; i < SPL_BUFFER_COUNT(triggers, spl_token_trigger); i++) {
            spl_term next = ((const spl_token_trigger *)triggers->data)[i].state;
            worst = spl_longer(worst, next == SPL_NOTHING ? 0 : spl_distance(gauge, next));
        }
    }
    return worst;
}

spl_length spl_budget_by_ceiling(spl_gauge *gauge, spl_term state)
{
    spl_terms *terms = gauge->terms;
    size_t held_back = spl_terms_begin_optional(terms);
    spl_length worst = distance_after_any_token(gauge, state);
    spl_length ample =
        spl_terms_ok(terms) ? spl_length_sum(1, spl_tokens_to_cover(worst)) : SPL_ENDLESS;
    spl_terms_end_optional(terms, held_back);
    return ample;
}

spl_length spl_ample_budget_anew(spl_gauge *gauge, spl_term state)
{
    spl_length ample = spl_budget_by_ceiling(gauge, state);
    spl_note_of(gauge, state)->ample = spl_terms_ok(gauge->terms) ? ample : 0;
    return ample;
}
