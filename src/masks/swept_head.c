/*
 * Algorithm
 *
 * Call a character *inner* if the tail cannot start with it. A token of inner characters cannot
 * cross into the tail, so the head alone decides on it, and one sweep of the head serves all tails.
 * In a JSON string that leaves the tokens with a quote in them. Those are the exits of the slice of
 * inner characters, and are walked in the whole state.
 *
 * A bound on length would make each state of a string a new head. So its body is swept instead, and
 * the grade of a token is the number of units that the body still needs after it. With `[.!?]$`:
 *
 *     0 due    `.`  `end.`  `?!`          1 due    `end`  `.com`
 *
 * If 4 units are left, the mask has those of the first set with up to 4 characters, and those of
 * the second with up to 3. A minimum refuses none of them if the body can always pad its text. Here
 * only characters that are one unit each count as inner, so tokens with escapes are walked too.
 *
 * A counted repeat is served likewise, by a sweep of the repeat without its count.
 */
#include "masks/swept_head.h"

#include "masks/loop.h"
#include "masks/sweep.h"
#include "terms/derive.h"
#include "terms/unfold.h"
#include "terms/unit_graph.h"

/* One sweep may find the edges of so many states of a body. */
enum { MAX_UNIT_VISITS = 32768 };

/* What is swept. Its words are the key. */
typedef struct sweep_key {
    uint32_t place; /* of the node's children in the trie */
    spl_term body;
    spl_term unit;     /* SPL_NOTHING for a head with no bound */
    uint32_t must_pad; /* the bound has a minimum that one token may not reach */
} sweep_key;

enum { KEY_WORDS = sizeof(sweep_key) / sizeof(uint32_t) };

typedef struct sweep_entry {
    const spl_swept *swept; /* NULL if it was given up */
} sweep_entry;

/* How a head is served by a sweep. */
typedef struct sweep_plan {
    sweep_key key;
    uint32_t max;        /* units, or turns */
    spl_charset singles; /* characters that are surely one of those each, if they can come at all */
} sweep_plan;

/* The characters with which a repeat's body starts no text of several characters. */
static spl_charset single_turns(const spl_terms *terms, spl_term body)
{
    spl_charset singles = {UINT64_MAX, UINT64_MAX};
    bool is_choice = spl_term_is(terms, body, SPL_TERM_CHOICE);
    spl_term option = is_choice ? spl_child_at(terms, body, 0) : body;
    for (size_t i = 1; option != SPL_UNKNOWN; i++) {
        const spl_node *node = spl_node_of(terms, option);
        if (node->kind != SPL_TERM_CHARS)
            singles = spl_charset_without(singles, node->memo->partition->first);
        option = is_choice ? spl_child_at(terms, body, i) : SPL_UNKNOWN;
    }
    return singles;
}

static sweep_plan plan_sweep(const spl_walker *walker, spl_walk_point head)
{
    spl_terms *terms = walker->terms;
    uint32_t place = (uint32_t)(head.node->children - spl_vocab_root(walker->vocab));
    sweep_plan plan = {
        {.place = place, .body = head.state}, SPL_UNBOUNDED, {UINT64_MAX, UINT64_MAX}};
    spl_node node = *spl_node_of(terms, head.state);
    if (node.kind == SPL_TERM_WITHIN && node.within.unit_rest == SPL_EMPTY) {
        spl_node units = *spl_node_of(terms, node.within.units);
        plan.key = (sweep_key){place, node.within.body, units.repeat.body, units.repeat.min > 1};
        plan.max = units.repeat.max;
        plan.singles = spl_single_characters(terms, units.repeat.body);
    } else if (node.kind == SPL_TERM_REPEAT && !spl_is_folded(terms, node.repeat.body)) {
        spl_charset singles =
            node.repeat.max == SPL_UNBOUNDED ? plan.singles : single_turns(terms, node.repeat.body);
        if (spl_charset_letters(singles) == SPL_LETTERS && singles.low & SPL_NOT_ASCII) {
            plan.key.body = spl_term_repeat(terms, node.repeat.body, 0, SPL_UNBOUNDED);
            plan.max = node.repeat.max;
            plan.singles = singles;
        }
    }
    return plan;
}

/* NULL if there is none. A sweep that has shown padding also serves where none is needed. */
static const sweep_entry *known_sweep(const spl_tuple_map *cache, sweep_key key)
{
    uint32_t padded[KEY_WORDS] = {key.place, key.body, key.unit, true};
    const sweep_entry *entry = spl_tuple_map_get(cache, padded, KEY_WORDS);
    if (key.must_pad || (entry && entry->swept))
        return entry;
    uint32_t plain[KEY_WORDS] = {key.place, key.body, key.unit, false};
    return spl_tuple_map_get(cache, plain, KEY_WORDS);
}

bool spl_was_swept(const spl_walker *walker, const spl_tuple_map *cache, spl_walk_point head)
{
    const sweep_entry *entry =
        cache->count ? known_sweep(cache, plan_sweep(walker, head).key) : NULL;
    return entry && entry->swept;
}

/* ---- The body of a bound, as an automaton --------------------------------------------------- */

typedef struct body_automaton {
    spl_unit_graph graph;
    bool must_pad;
} body_automaton;

static uint64_t packed(spl_unit_state state)
{
    return state.body == SPL_NOTHING ? 0 : (uint64_t)state.body << 32 | state.unit_rest;
}

static spl_unit_state unpacked(uint64_t state)
{
    return (spl_unit_state){(spl_term)(state >> 32), (spl_term)state};
}

/* An escape is refused at its first byte. The tokens that have one are walked. */
static uint64_t next_of_body(void *context, uint64_t state, unsigned byte)
{
    const body_automaton *body = context;
    spl_unit_state next = spl_unit_state_next(&body->graph, unpacked(state), byte);
    return byte < 0x80 && next.unit_rest != SPL_EMPTY ? 0 : packed(next);
}

/* One more than the units due. */
static uint8_t grade_of_body(void *context, uint64_t state)
{
    body_automaton *body = context;
    uint32_t due = spl_units_due(&body->graph, unpacked(state));
    if (due >= UINT8_MAX || (body->must_pad && !spl_can_pad(&body->graph, unpacked(state))))
        return 0;
    return (uint8_t)(due + 1);
}

/* NULL on failure, or if the sweep was given up. */
static const spl_swept *sweep_of(spl_walker *walker, spl_tuple_map *cache,
                                 const spl_trie_node *node, sweep_key key)
{
    spl_terms *terms = walker->terms;
    const sweep_entry *known = known_sweep(cache, key);
    if (known)
        return known->swept;

    body_automaton body = {{terms, key.unit, MAX_UNIT_VISITS}, key.must_pad};
    spl_automaton automaton = {packed((spl_unit_state){key.body, SPL_EMPTY}), next_of_body,
                               grade_of_body, &body};
    sweep_entry entry = {key.unit == SPL_NOTHING ? spl_sweep_term(walker, node, key.body)
                                                 : spl_sweep(walker, node, &automaton)};
    uint32_t words[KEY_WORDS] = {key.place, key.body, key.unit, key.must_pad};
    sweep_entry *kept = spl_terms_copy(terms, &entry, sizeof entry);
    return spl_terms_put(terms, cache, words, KEY_WORDS, kept) ? entry.swept : NULL;
}

/* ---- The mask ------------------------------------------------------------------------------- */

/* Adds the tokens of each grade that leave room for the units due, if `max` are left. */
static void add_graded_parts(spl_walker *walker, const spl_trie_node *node, const spl_swept *swept,
                             uint32_t max)
{
    const sampler_vocab *vocab = walker->vocab;
    size_t above = spl_vocab_subtree(vocab, node)->characters_above;
    for (size_t i = 0; i < swept->count; i++) {
        spl_mask_part part = swept->parts[i].tokens;
        uint32_t due = swept->parts[i].grade - 1U;
        if (max <= due)
            continue;
        size_t characters = above + spl_min(max - due, SPL_SLICE_DEPTH);
        if (vocab->longest > SPL_SLICE_DEPTH)
            characters = spl_min(characters, SPL_SLICE_DEPTH - 1);
        part.limit = max == SPL_UNBOUNDED ? NULL : spl_vocab_short_mask(vocab, characters);
        spl_add_part(walker->terms, &walker->found, part);
    }
}

bool spl_sweep_head(spl_walker *walker, spl_tuple_map *cache, spl_walk_point head, spl_term tail)
{
    spl_terms *terms = walker->terms;
    const spl_partition *after = spl_node_of(terms, tail)->memo->partition;
    sweep_plan plan = plan_sweep(walker, head);
    spl_charset inner = spl_charset_without(plan.singles, after->first);
    if (after->is_wide || (inner.low & SPL_NOT_ASCII) != SPL_NOT_ASCII)
        return false;
    const spl_swept *swept = sweep_of(walker, cache, head.node, plan.key);
    if (!swept)
        return false;

    add_graded_parts(walker, head.node, swept, plan.max);
    spl_walk_point whole = {head.node, spl_term_then(terms, head.state, tail)};
    spl_walk_outside(walker, whole, inner);

    /* No mask of short tokens tells the longest ones apart. */
    if (walker->vocab->longest > SPL_SLICE_DEPTH && plan.max != SPL_UNBOUNDED &&
        !spl_walk_long(walker, head, SPL_SLICE_DEPTH - 1))
        spl_walk_all(walker, whole);
    return true;
}
