/*
 * A state is a stack of *parts*, or a choice of stacks. A part is a term that reading has not put
 * together: a piece of the grammar, the rest of a key, a bag. A counter is the same part whatever
 * it stands at. After `{"a":"x` the parts may be
 *
 *     [^"]*    "\""    white space    the bag without "a"
 *
 * Each part has a score, which grows with the logarithm of its visits and with its depth in the
 * stack. A state's familiarity is the least score of its parts. So the hundredth string of a schema
 * is still unfamiliar while the bag behind it is, and the search goes through the string to reach
 * that. The many other ways through the same string are familiar from then on.
 */
#include "grammar/familiarity.h"

/* A part's score rises by so much when its visits double, and by 1 for each part above it. */
enum { SCORE_PER_DOUBLING = 2 };

/* Parts that lie deeper in a stack, or within more heads and choices, are not looked at. */
enum { MAX_PART_DEPTH = 8, MAX_PART_NESTING = 16 };

/* Looking at so many options of a choice counts as a step of work. */
enum { OPTIONS_SEEN_PER_WORK = 4 };

typedef struct sighting {
    uint16_t visits; /* as a part; it saturates */
    bool was_state;
} sighting;

void spl_sightings_free(spl_sightings *seen)
{
    spl_buffer_free(&seen->by_term, &seen->terms->allocator);
}

/* NULL on failure. */
static sighting *sighting_of(spl_sightings *seen, spl_term term)
{
    spl_buffer *all = &seen->by_term;
    size_t size = ((size_t)term + 1) * sizeof(sighting);
    if (size > all->size) {
        if (!spl_terms_grow(seen->terms, all, size - all->size))
            return NULL;
        memset((char *)all->data + all->size, 0, all->capacity - all->size);
        all->size = all->capacity;
    }
    return (sighting *)all->data + term;
}

bool spl_is_first_sighting(spl_sightings *seen, spl_term state)
{
    sighting *found = sighting_of(seen, state);
    if (!found || found->was_state)
        return false;
    found->was_state = true;
    return true;
}

static spl_term without_counter(const spl_terms *terms, spl_term term)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_REPEAT)
        return node->repeat.body;
    return node->kind == SPL_TERM_WITHIN ? node->within.body : term;
}

bool spl_is_spare_turn(const spl_terms *terms, spl_term from, spl_term to)
{
    const spl_node *first = spl_node_of(terms, from);
    const spl_node *second = spl_node_of(terms, to);
    return first->kind == SPL_TERM_THEN && second->kind == SPL_TERM_THEN &&
           first->then.tail == second->then.tail && spl_term_is_nullable(terms, first->then.head) &&
           without_counter(terms, first->then.head) == without_counter(terms, second->then.head);
}

/* Whether it is of this kind, and to be taken apart. Shared subterms recur, so that takes work. */
static bool is_made_of_parts(spl_terms *terms, spl_term term, spl_term_kind kind, unsigned nesting)
{
    if (term < terms->permanent || !spl_term_is(terms, term, kind) || nesting == MAX_PART_NESTING)
        return false;
    size_t options = kind == SPL_TERM_CHOICE ? spl_list_length(spl_node_of(terms, term)) : 0;
    return spl_terms_work(terms, spl_divide_up(options, OPTIONS_SEEN_PER_WORK) + (nesting > 1));
}

static void count_visits_in(spl_sightings *seen, spl_term term, unsigned nesting)
{
    spl_terms *terms = seen->terms;
    const spl_node *node = spl_node_of(terms, term);
    if (is_made_of_parts(terms, term, SPL_TERM_CHOICE, nesting)) {
        for (size_t i = 0; i < spl_list_length(node); i++)
            count_visits_in(seen, spl_list_of(terms, node)[i], nesting + 1);
    } else if (is_made_of_parts(terms, term, SPL_TERM_THEN, nesting)) {
        count_visits_in(seen, node->then.head, nesting + 1);
        if (spl_term_is_nullable(terms, node->then.head))
            count_visits_in(seen, node->then.tail, nesting + 1);
    } else {
        sighting *part = sighting_of(seen, without_counter(terms, term));
        if (part && part->visits < UINT16_MAX)
            part->visits++;
    }
}

void spl_count_visit(spl_sightings *seen, spl_term state)
{
    count_visits_in(seen, state, 0);
}

static unsigned score_of_part(spl_sightings *seen, spl_term term, unsigned depth)
{
    const sighting *part = sighting_of(seen, without_counter(seen->terms, term));
    unsigned score = depth;
    for (unsigned visits = part ? part->visits : 0; visits > 0; visits /= 2)
        score += SCORE_PER_DOUBLING;
    return score;
}

/* The least of `least` and the scores of the parts in a term that lies at `depth`. */
static unsigned least_score(spl_sightings *seen, spl_term term, unsigned depth, unsigned nesting,
                            unsigned least)
{
    spl_terms *terms = seen->terms;
    for (; depth < spl_min(least, MAX_PART_DEPTH) && term != SPL_EMPTY; depth++) {
        const spl_node *node = spl_node_of(terms, term);
        if (is_made_of_parts(terms, term, SPL_TERM_CHOICE, nesting)) {
            for (size_t i = 0; i < spl_list_length(node); i++)
                least = least_score(seen, spl_list_of(terms, node)[i], depth, nesting + 1, least);
            break;
        }
        if (!is_made_of_parts(terms, term, SPL_TERM_THEN, nesting))
            return (unsigned)spl_min(least, score_of_part(seen, term, depth));
        least = least_score(seen, node->then.head, depth, nesting + 1, least);
        term = node->then.tail;
    }
    return least;
}

unsigned spl_familiarity(spl_sightings *seen, spl_term state, unsigned limit)
{
    return state == SPL_EMPTY ? 0 : least_score(seen, state, 0, 0, limit);
}
