/*
 * Most distances follow from those of a term's children:
 *
 *     d(h t) = d(h) + d(t)        d(a | b) = min(d(a), d(b))        d(x{2,5}) = 2 d(x)
 *
 * A bag takes its required items, as many of the cheapest others as its minimum asks for, and the
 * separators. The children of an intersection or of free text say too little, so search.c walks the
 * automaton of that one term. A new state is mostly made of old terms, and costs a few additions.
 *
 * A recursive rule needs its own distance, and so may free text that comes back after a trigger.
 * Each such term starts out as endless, and all are measured again in *rounds* until none shrinks.
 * All else that a round has measured may rest on too large a value, so the next ignores it.
 */
#include "ending/distance.h"

#include "ending/search.h"
#include "terms/bag.h"
#include "terms/evaluate.h"

/* Looking at so many terms counts as a step of work. */
enum { GLANCES_PER_WORK = 16 };

/* One run of the evaluator. Its result counts only if every part was ready. */
typedef struct measurement {
    spl_gauge *gauge;
    spl_job *job;
    bool is_ready;
} measurement;

static spl_length distance_of_part(measurement *m, spl_term part)
{
    const spl_note *note = spl_note_of(m->gauge, part);
    m->is_ready &= spl_has_distance(m->gauge, note) || spl_need(m->job, part);
    return note->distance;
}

static spl_length distance_of_choice(measurement *m, spl_term choice)
{
    spl_terms *terms = m->gauge->terms;
    spl_length least = SPL_ENDLESS;
    spl_term option;
    for (size_t i = 0; (option = spl_child_at(terms, choice, i)) != SPL_UNKNOWN; i++)
        least = spl_shorter(least, distance_of_part(m, option));
    spl_terms_work(terms, spl_list_length(spl_node_of(terms, choice)) / GLANCES_PER_WORK);
    return least;
}

static void push_length(spl_terms *terms, spl_length length)
{
    spl_push(terms, (uint32_t)(length >> 32));
    spl_push(terms, (uint32_t)length);
}

/* Pops the lengths from `base` on. */
static spl_length sum_of_shortest(spl_terms *terms, size_t base, size_t count)
{
    uint32_t *halves = spl_scratch_at(terms, base);
    size_t available = (spl_scratch_top(terms) - base) / 2;
    spl_length sum = count <= available ? 0 : SPL_ENDLESS;
    spl_sort_tuples(halves, available, 2);
    for (size_t i = 0; i < spl_min(count, available); i++)
        sum = spl_length_sum(sum, (spl_length)halves[2 * i] << 32 | halves[2 * i + 1]);
    spl_scratch_cut(terms, base);
    return sum;
}

static spl_length distance_of_bag(measurement *m, spl_term bag)
{
    spl_terms *terms = m->gauge->terms;
    spl_bag_debt debt = spl_bag_debt_of(terms, bag);
    size_t base = spl_scratch_top(terms);
    spl_length total = 0;
    spl_bag_entry entry = {0};
    while (spl_bag_next_entry(terms, bag, &entry)) {
        if (entry.is_required)
            total = spl_length_sum(total, distance_of_part(m, entry.term));
        else if (debt.optional_entries > 0)
            push_length(terms, distance_of_part(m, entry.term));
    }
    spl_terms_work(terms, entry.place / GLANCES_PER_WORK + spl_scratch_top(terms) - base);
    total = spl_length_sum(total, sum_of_shortest(terms, base, debt.optional_entries));
    return spl_length_sum(total,
                          spl_length_times(debt.separators, distance_of_part(m, debt.separator)));
}

static spl_length measure_term(measurement *m, spl_term term)
{
    spl_node node = *spl_node_of(m->gauge->terms, term);
    if (node.flags & SPL_NULLABLE)
        return 0;
    switch (spl_node_kind(&node)) {
    case SPL_TERM_THEN: {
        spl_length head = distance_of_part(m, node.then.head);
        return spl_length_sum(head, distance_of_part(m, node.then.tail));
    }
    case SPL_TERM_CHOICE:
        return distance_of_choice(m, term);
    case SPL_TERM_REPEAT:
        return spl_length_times(node.repeat.min, distance_of_part(m, node.repeat.body));
    case SPL_TERM_BAG:
        return distance_of_bag(m, term);
    case SPL_TERM_BAG_PICK:
        return distance_of_part(m, spl_pick_unfold(m->gauge->terms, &node));
    case SPL_TERM_THEN_RESUME:
        return distance_of_part(m, node.wrapper.inner);
    case SPL_TERM_CHARS:
    case SPL_TERM_TOKENS:
    case SPL_TERM_BOTH:
    case SPL_TERM_EXCEPT:
    case SPL_TERM_WITHIN:
    case SPL_TERM_MULTIPLES:
    case SPL_TERM_JUMP:
    case SPL_TERM_FREE_TEXT:
    case SPL_TERM_LEADING_SPACE:
        return spl_search_distance(m->gauge, term);
    case SPL_TERM_CALL: /* the rounds measure these */
    case SPL_TERM_CONSTANT:
    case SPL_TERM_RULE:
    case SPL_TERM_BAG_ITEMS:
    case SPL_TERM_RECORD:
        break;
    }
    return SPL_ENDLESS;
}

static bool visit_for_distance(spl_job *job, spl_term term)
{
    measurement m = {*(spl_gauge *const *)job->argument, job, true};
    spl_note *note = spl_note_of(m.gauge, term);
    if (spl_has_distance(m.gauge, note))
        return true;
    spl_length distance = measure_term(&m, term);
    if (!m.is_ready || !spl_terms_ok(job->terms))
        return false;
    note->distance = distance;
    note->round =
        spl_is_intersection(spl_node_of(job->terms, term)) ? SPL_EVERY_ROUND : m.gauge->round;
    return true;
}

spl_length spl_distance_anew(spl_gauge *gauge, spl_term term)
{
    return spl_evaluate(gauge->terms, term, visit_for_distance, &gauge)
               ? spl_note_of(gauge, term)->distance
               : SPL_ENDLESS;
}

/* ---- Rounds --------------------------------------------------------------------------------- */

/* An intersection with a call in it is a rule less its empty text, which linking makes. */
bool spl_leads_back(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->flags & (SPL_NULLABLE | SPL_HAS_RULE))
        return false;
    if (node->kind == SPL_TERM_CALL)
        return spl_rule_of(terms, node)->call != SPL_NOTHING;
    return node->kind == SPL_TERM_FREE_TEXT ||
           (spl_is_intersection(node) && node->flags & SPL_HAS_CALL);
}

/* Returns whether the distance has shrunk. */
static bool measure_again(spl_gauge *gauge, spl_term term)
{
    spl_terms *terms = gauge->terms;
    const spl_node *node = spl_node_of(terms, term);
    spl_length distance = node->kind == SPL_TERM_CALL
                              ? spl_distance(gauge, spl_rule_of(terms, node)->body)
                              : spl_search_distance(gauge, term);
    spl_note *note = spl_note_of(gauge, term);
    if (!spl_terms_work(terms, 1) || distance >= note->distance)
        return false;
    note->distance = distance;
    return true;
}

bool spl_settle_distances(spl_gauge *gauge)
{
    spl_terms *terms = gauge->terms;
    size_t base = spl_scratch_top(terms);
    for (spl_term term = 0; term < terms->permanent; term++) {
        if (!spl_leads_back(terms, term))
            continue;
        spl_push(terms, term);
        *spl_note_of(gauge, term) = (spl_note){.distance = SPL_ENDLESS, .round = SPL_EVERY_ROUND};
    }
    for (bool has_shrunk = true; has_shrunk && spl_terms_ok(terms);) {
        gauge->round++;
        has_shrunk = false;
        for (size_t i = base; i < spl_scratch_top(terms); i++)
            has_shrunk |= measure_again(gauge, *spl_scratch_at(terms, i));
    }
    spl_scratch_cut(terms, base);
    gauge->has_settled = spl_terms_ok(terms);
    return gauge->has_settled;
}
