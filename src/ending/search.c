/*
 * The search is A* (Hart, Nilsson and Raphael, 1968) over the derivatives of one term. It leaves
 * that term's automaton as soon as it can: a state that is nullable, already measured or of a
 * simpler kind is a *way out*, and is asked for its distance. For a terminal, every move is one.
 *
 * An intersection is at least as far from an end as each of its sides. That estimate is often
 * exact, and of two equal estimates the search follows the one that has come further. So a minimum
 * length of 1,000 takes about 1,000 visits, and not that many for each state of a pattern.
 */
#include "ending/search.h"

#include "ending/distance.h"
#include "terms/free_text.h"

/* A search runs those of the intersections and free text inside its term, on the C stack. */
enum { MAX_SEARCH_DEPTH = 128 };

typedef struct lead {
    spl_length estimate; /* of the whole way from the start, through this state */
    spl_length spent;
    spl_term state;
} lead;

typedef struct distance_search {
    spl_gauge *gauge;
    spl_term start;
    uint32_t number;
    spl_buffer leads; /* a binary heap */
    spl_length best;
    spl_note *last_on_best; /* the state before the best way out */
} distance_search;

bool spl_same_automaton(const spl_terms *terms, spl_term start, spl_term state)
{
    const spl_node *first = spl_node_of(terms, start);
    const spl_node *node = spl_node_of(terms, state);
    if (spl_is_intersection(first))
        return spl_is_intersection(node) && !(first->flags & SPL_HAS_CALL) &&
               node->intersection_depth == first->intersection_depth;
    if (first->kind == SPL_TERM_FREE_TEXT)
        return spl_triggers_of(terms, state) == spl_triggers_of(terms, start);
    if (first->kind == SPL_TERM_JUMP) /* any state that it leads to may lead back */
        return state != SPL_NOTHING;
    return first->kind == SPL_TERM_MULTIPLES && node->kind == SPL_TERM_MULTIPLES;
}

/* Never more than the distance. */
static spl_length estimate_rest(spl_gauge *gauge, spl_term state)
{
    spl_node node = *spl_node_of(gauge->terms, state);
    if (node.kind == SPL_TERM_MULTIPLES) /* it counts digits exactly once no place is open */
        return node.multiples.places_and_point >> 1 == 0 ? node.shortest : 0;
    if (node.kind == SPL_TERM_EXCEPT)
        return spl_distance(gauge, node.except.kept);
    if (node.kind == SPL_TERM_BOTH) {
        spl_length one = spl_distance(gauge, node.both.one);
        return spl_longer(one, spl_distance(gauge, node.both.other));
    }
    if (node.kind == SPL_TERM_WITHIN) {
        spl_length units = spl_distance(gauge, node.within.unit_rest);
        units = spl_length_sum(units, spl_distance(gauge, node.within.units));
        return spl_longer(units, spl_distance(gauge, node.within.body));
    }
    return 0;
}

/* ---- The heap ------------------------------------------------------------------------------- */

static bool is_better_lead(lead a, lead b)
{
    return a.estimate != b.estimate ? a.estimate < b.estimate : a.spent > b.spent;
}

static void add_lead(distance_search *search, lead added)
{
    size_t place = SPL_BUFFER_COUNT(&search->leads, lead);
    if (!spl_terms_append(search->gauge->terms, &search->leads, &added, sizeof added))
        return;
    lead *leads = search->leads.data;
    for (; place > 0 && is_better_lead(added, leads[(place - 1) / 2]); place = (place - 1) / 2)
        leads[place] = leads[(place - 1) / 2];
    leads[place] = added;
}

static lead take_lead(distance_search *search)
{
    lead *leads = search->leads.data;
    lead taken = leads[0];
    search->leads.size -= sizeof taken;
    size_t count = SPL_BUFFER_COUNT(&search->leads, lead);
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && is_better_lead(leads[child + 1], leads[child]);
        if (!is_better_lead(leads[child], leads[count]))
            break;
        leads[place] = leads[child];
    }
    leads[place] = leads[count];
    return taken;
}

/* ---- The search ----------------------------------------------------------------------------- */

static void reach_state(distance_search *search, spl_term state, spl_length spent, spl_note *from)
{
    spl_gauge *gauge = search->gauge;
    spl_note *note = spl_note_of(gauge, state);
    if (spl_has_distance(gauge, note) || spl_term_is_nullable(gauge->terms, state) ||
        !spl_same_automaton(gauge->terms, search->start, state)) {
        spl_length total = spl_length_sum(spent, spl_distance(gauge, state));
        if (total < search->best) {
            search->best = total;
            search->last_on_best = from;
        }
    } else if (note->search != search->number || spent < note->spent) {
        note->search = search->number;
        note->spent = spent;
        note->came_from = from;
        add_lead(search, (lead){spl_length_sum(spent, estimate_rest(gauge, state)), spent, state});
    }
}

static void follow_moves(distance_search *search, spl_term state, spl_length spent)
{
    spl_gauge *gauge = search->gauge;
    spl_terms *terms = gauge->terms;
    size_t base = spl_scratch_top(terms);
    spl_push_moves(gauge, state);
    for (size_t i = base; i < spl_scratch_top(terms) && spl_terms_ok(terms); i++) {
        const spl_move *move = &gauge->moves[*spl_scratch_at(terms, i)];
        spl_term next = spl_state_after_move(gauge, state, move);
        if (next != SPL_NOTHING && next != search->start)
            reach_state(search, next, spl_length_sum(spent, move->price),
                        state == search->start ? NULL : spl_note_of(gauge, state));
    }
    spl_scratch_cut(terms, base);
}

spl_length spl_search_distance(spl_gauge *gauge, spl_term start)
{
    spl_terms *terms = gauge->terms;
    distance_search search = {gauge, start, ++gauge->searches, .best = SPL_ENDLESS};
    if (++gauge->search_depth > MAX_SEARCH_DEPTH)
        spl_terms_fail(terms, SAMPLER_ERROR_LIMIT, "the grammar nests too deeply for an ending");
    else
        follow_moves(&search, start, 0);
    while (search.leads.size > 0 && spl_terms_work(terms, 1)) {
        lead next = take_lead(&search);
        if (next.estimate >= search.best)
            break;
        if (next.spent == spl_note_of(gauge, next.state)->spent)
            follow_moves(&search, next.state, next.spent);
    }
    gauge->search_depth--;
    spl_buffer_free(&search.leads, &terms->allocator);
    if (!spl_terms_ok(terms))
        return SPL_ENDLESS;

    for (spl_note *note = search.last_on_best; note; note = note->came_from) {
        note->distance = search.best - note->spent;
        note->round = gauge->round;
    }
    return search.best;
}
