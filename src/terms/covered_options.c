/*
 * In `t ::= ([^\n] | "*" t "*")*`, the second option only gives each text with stars in it many
 * more parses, and a mask would follow them all through a token of 80 stars. The rule is `[^\n]*`.
 *
 * Call the characters that are a whole turn of a loop its *singles*. An option is *covered* if all
 * that it is made of, through any rules, is singles and the loop itself. Each of its texts is then
 * a run of other turns, so the loop can do without it.
 */
#include "terms/covered_options.h"

#include "terms/rebuild.h"

/* Each question looks at no more terms than these, and past them the answer is no. */
enum { MAX_TERMS_SEEN = 256 };

/* A set of terms, which is also the queue of a search. */
typedef struct seen_terms {
    spl_term terms[MAX_TERMS_SEEN];
    size_t count;
    bool has_overflowed;
} seen_terms;

static void see(seen_terms *seen, spl_term term)
{
    for (size_t i = 0; i < seen->count; i++) {
        if (seen->terms[i] == term)
            return;
    }
    seen->has_overflowed |= seen->count == MAX_TERMS_SEEN;
    if (!seen->has_overflowed)
        seen->terms[seen->count++] = term;
}

/* Sees a term's children, or a rule's body. */
static void see_parts(spl_terms *terms, seen_terms *seen, spl_term term)
{
    if (spl_term_is(terms, term, SPL_TERM_RULE))
        see(seen, spl_rule_of(terms, spl_node_of(terms, term))->body);
    spl_term child;
    for (size_t i = 0; !seen->has_overflowed && spl_terms_work(terms, 1 + seen->count / 32) &&
                       (child = spl_child_at(terms, term, i)) != SPL_UNKNOWN;
         i++)
        see(seen, child);
}

/* Whether a loop may take the parts of this term as its turns, in the place of the term. */
static bool comes_apart_in_loop(const spl_node *node)
{
    return node->kind == SPL_TERM_CHOICE || node->kind == SPL_TERM_RULE ||
           (node->kind == SPL_TERM_REPEAT && node->repeat.min <= 1);
}

/* One character out of all that the terminals among the terms have. */
static spl_term singles_among(spl_terms *terms, const seen_terms *turns)
{
    spl_buffer ranges = {0};
    for (size_t i = 0; i < turns->count; i++) {
        const spl_node *node = spl_node_of(terms, turns->terms[i]);
        if (node->kind == SPL_TERM_CHARS && spl_terms_work(terms, spl_list_length(node) / 2))
            spl_terms_append(terms, &ranges, spl_list_of(terms, node),
                             spl_list_length(node) * sizeof(uint32_t));
    }
    spl_term singles = spl_term_chars(terms, ranges.data, SPL_BUFFER_COUNT(&ranges, spl_range));
    spl_buffer_free(&ranges, &terms->allocator);
    return singles;
}

static bool has_characters_of(spl_terms *terms, spl_term whole, const spl_node *part)
{
    const spl_node *node = spl_node_of(terms, whole);
    for (size_t i = 0; i < spl_list_length(part) / 2 && spl_terms_work(terms, 1); i++) {
        if (!spl_ranges_cover(spl_ranges_of(terms, node), spl_list_length(node) / 2,
                              spl_ranges_of(terms, part)[i]))
            return false;
    }
    return true;
}

static bool is_covered(spl_terms *terms, spl_term option, spl_term loop, spl_term singles)
{
    seen_terms seen;
    seen.count = 0;
    seen.has_overflowed = false;
    see(&seen, option);
    for (size_t i = 0; i < seen.count && !seen.has_overflowed; i++) {
        const spl_node *node = spl_node_of(terms, seen.terms[i]);
        bool has_parts = node->kind == SPL_TERM_THEN || node->kind == SPL_TERM_CHOICE ||
                         node->kind == SPL_TERM_REPEAT || node->kind == SPL_TERM_RULE;
        if (has_parts && seen.terms[i] != loop)
            see_parts(terms, &seen, seen.terms[i]);
        else if (!has_parts && node->kind != SPL_TERM_CONSTANT &&
                 (node->kind != SPL_TERM_CHARS || !has_characters_of(terms, singles, node)))
            return false;
    }
    return !seen.has_overflowed && spl_terms_ok(terms);
}

/* The turns include the loop, and the terms that came apart into others. */
static spl_term loop_of_uncovered(spl_terms *terms, spl_term loop, const seen_terms *turns,
                                  spl_term singles)
{
    uint32_t min = 1;
    for (size_t i = 0; i < turns->count; i++)
        min &= !spl_term_is_nullable(terms, turns->terms[i]);

    bool has_dropped = false;
    size_t base = spl_scratch_top(terms);
    spl_push(terms, singles);
    for (size_t i = 0; i < turns->count; i++) {
        spl_term turn = turns->terms[i];
        const spl_node *node = spl_node_of(terms, turn);
        if (comes_apart_in_loop(node) || node->kind == SPL_TERM_CHARS)
            continue;

        /* A rule may hide that an option matches the empty text, which a minimum would miss. */
        if (node->flags & SPL_HAS_RULE && (min == 0 || node->shortest > 0) &&
            is_covered(terms, turn, loop, singles))
            has_dropped = true;
        else
            spl_push(terms, turn);
    }
    if (has_dropped)
        return spl_term_repeat(terms, spl_choose(terms, base), min, SPL_UNBOUNDED);
    spl_scratch_cut(terms, base);
    return loop;
}

spl_term spl_without_covered_options(spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind != SPL_TERM_REPEAT || !(node->flags & SPL_HAS_RULE) || node->repeat.min > 1 ||
        node->repeat.max != SPL_UNBOUNDED || spl_term_is(terms, node->repeat.body, SPL_TERM_THEN))
        return term;

    seen_terms turns;
    turns.count = 0;
    turns.has_overflowed = false;
    see(&turns, term);
    for (size_t i = 0; i < turns.count && !turns.has_overflowed; i++) {
        if (comes_apart_in_loop(spl_node_of(terms, turns.terms[i])))
            see_parts(terms, &turns, turns.terms[i]);
    }
    spl_term singles = turns.has_overflowed ? SPL_NOTHING : singles_among(terms, &turns);
    return singles == SPL_NOTHING ? term : loop_of_uncovered(terms, term, &turns, singles);
}
