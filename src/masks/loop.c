/*
 * Finding a loop of a term: a set of characters, any run of which the term can read.
 *
 * A loop must be true, since a slice allows its tokens unseen. A bounded one must also be true in
 * that no longer run can be read, since longer tokens are refused unseen. But it need not be the
 * largest, and finding none only makes the mask slower.
 *
 * Algorithm
 *
 * The general way is to follow derivatives. Start with all characters. In each state, keep those
 * that lead to one and the same next state, choosing the set that spells most tokens, and go there.
 * If that is the same state, the loop is unbounded. If more of the set leads nowhere than leads on,
 * the loop ends here, and consists of those characters. After as many states as a token has bytes,
 * no slice can tell it from a longer one.
 *
 * So `[a-z][a-z0-9]?` keeps [a-z] in its first two states, finds them all refused in the third, and
 * has the loop [a-z] of length 2. This works however the grammar spells its repetition, by a
 * recursive rule for example.
 *
 * Optimisations
 *
 * Following may make a hundred states, so the term's structure is tried first, which needs only the
 * derivatives of a repeat's body:
 *
 *     x{m,n}             the characters that are a whole x, up to n times
 *     sequence, choice   the best loop of the subterms at the front
 *     x except y         the unbounded loop of x, if y is finite
 *     x and y            the unbounded loop of x, if both are searches for a pattern
 *     x within a bound   the unbounded loop of x, cut to the bound
 *
 * Derivatives are followed only for a call of a rule, and for a wide state in which the structure
 * shows no loop. Either result is kept in the memo.
 */
#include "masks/loop.h"

#include "terms/derive.h"
#include "terms/evaluate.h"
#include "terms/unfold.h"

/* Looking at so many classes counts as a step of work, even if their derivatives are known. */
enum { CLASSES_PER_WORK = 32 };

/* Past this much work, following is given up: an ambiguous grammar's states may keep growing. */
enum { MAX_FOLLOWING_WORK = 1 << 15 };

static const spl_loop no_loop = {.length = 0};
static const spl_charset all_characters = {UINT64_MAX, UINT64_MAX};

/* For a term with a memo, or one at the front of such a term, which has one too. */
static spl_memo *known_memo(const spl_terms *terms, spl_term term)
{
    return spl_node_of(terms, term)->memo;
}

static spl_charset first_of(const spl_terms *terms, spl_term term)
{
    return known_memo(terms, term)->partition->first;
}

static bool is_worth_a_slice(spl_charset characters)
{
    return spl_charset_score(characters) >= SPL_MIN_SLICE_SCORE;
}

/*
 * A lasting copy of the loop, or `no_loop` if it is not worth a slice.
 *
 * The trie takes a byte for common as long as its character can still turn out so, and most odd
 * characters begin that way. A slice can reach them only through common ones, so a loop that lacks
 * those loses the odd ones too.
 */
static const spl_loop *keep_loop(spl_terms *terms, spl_loop loop)
{
    if (!spl_charset_has(loop.characters, SPL_COMMON))
        loop.characters.low &= ~(uint64_t)SPL_NOT_ASCII;
    spl_loop *kept =
        is_worth_a_slice(loop.characters) ? spl_terms_remember(terms, sizeof loop) : NULL;
    if (!kept)
        return &no_loop;
    *kept = loop;
    return kept;
}

/* ---- By following the derivatives, which works for any term --------------------------------- */

/* The edge out of a state whose characters have the highest score. */
typedef struct best_edge {
    spl_charset characters; /* they all lead to `next` */
    spl_term next;
    spl_charset dead; /* those that surely lead nowhere */
} best_edge;

/* The characters of the classes up to `last` that lead where that one does. */
static spl_charset characters_alike(const spl_memo *memo, size_t last)
{
    spl_charset alike = {0, 0};
    for (size_t i = 1; i <= last; i++) {
        if (memo->next[i] == memo->next[last])
            alike = spl_charset_or(alike, spl_class_members(memo->partition, i));
    }
    return alike;
}

/* Only the characters in `within` are considered. */
static best_edge best_edge_of(spl_terms *terms, spl_term state, spl_charset within)
{
    best_edge best = {.next = SPL_NOTHING, .dead = within};
    const spl_memo *memo = spl_memo_of(terms, state);
    if (!memo || !spl_terms_work(terms, memo->partition->classes / CLASSES_PER_WORK))
        return best;
    const spl_partition *partition = memo->partition;
    if (partition->first.low & SPL_NOT_ASCII)
        best.dead.low &= ~(uint64_t)SPL_NOT_ASCII;

    unsigned best_score = 0;
    for (size_t i = 1; i < partition->classes; i++) {
        spl_charset members = spl_class_members(partition, i);
        if (!spl_charsets_meet(members, within))
            continue;
        spl_term next = spl_derive(terms, state, spl_class_example(partition, i));
        if (next == SPL_NOTHING || !spl_terms_work(terms, 1 + i / CLASSES_PER_WORK))
            continue;
        best.dead = spl_charset_without(best.dead, members);

        spl_charset alike = spl_charset_and(characters_alike(memo, i), within);
        unsigned score = spl_charset_score(alike);
        if (score > best_score) {
            best_score = score;
            best.characters = alike;
            best.next = next;
        }
    }
    return best;
}

static const spl_loop *follow_loop(spl_terms *terms, spl_term state)
{
    spl_loop loop = {.characters = all_characters, .was_followed = true};
    size_t work_at_start = terms->work_left;
    while (is_worth_a_slice(loop.characters)) {
        best_edge edge = best_edge_of(terms, state, loop.characters);
        bool is_growing =
            spl_holds_stack(terms, state) && work_at_start - terms->work_left > MAX_FOLLOWING_WORK;
        if (!spl_terms_ok(terms) || is_growing)
            return &no_loop;
        loop.seen = spl_charset_or(loop.seen, first_of(terms, state));
        if (loop.length >= spl_min(terms->vocab->longest, SPL_SLICE_DEPTH)) {
            loop.length = SPL_SLICE_DEPTH;
            break;
        }
        if (loop.length > 0 && spl_charset_score(edge.dead) > spl_charset_score(edge.characters)) {
            loop.characters = edge.dead;
            break;
        }
        loop.characters = edge.characters;
        if (edge.next == state) {
            loop.length = SPL_UNBOUNDED;
            break;
        }
        state = edge.next;
        loop.length++;
    }
    return keep_loop(terms, loop);
}

/* ---- By structure, which needs no new states ------------------------------------------------ */

spl_charset spl_single_characters(spl_terms *terms, spl_term term)
{
    const spl_partition *partition = known_memo(terms, term)->partition;
    spl_charset characters = {0, 0};
    for (size_t i = 1; i < partition->classes; i++) {
        spl_charset members = spl_class_members(partition, i);
        if (!spl_charset_is_empty(members) &&
            spl_derive(terms, term, spl_class_example(partition, i)) == SPL_EMPTY)
            characters = spl_charset_or(characters, members);
    }
    return characters;
}

static const spl_loop *loop_of_repeat(spl_terms *terms, const spl_node *node)
{
    spl_term body = node->repeat.body;
    spl_loop loop = {.length = node->repeat.max, .completes = node->repeat.min == 0};
    const spl_partition *partition = known_memo(terms, body)->partition;
    for (size_t i = 1; i < partition->classes; i++) {
        spl_charset members = spl_class_members(partition, i);
        if (spl_charset_is_empty(members))
            continue;
        spl_term rest = spl_derive(terms, body, spl_class_example(partition, i));

        /*
         * Under a bound a character must be exactly one turn, or a longer run might fit. Without
         * one, it is enough that it can be a turn.
         */
        if (loop.length < SPL_SLICE_DEPTH ? rest == SPL_EMPTY : spl_term_is_nullable(terms, rest))
            loop.characters = spl_charset_or(loop.characters, members);
    }
    return keep_loop(terms, loop);
}

/*
 * The loop of a subterm, as a loop of the term that holds it. `rivals` are the characters that the
 * other subterms can start with. They might make a run longer than a bounded loop says, so it loses
 * them. If that costs over half its score, it is dropped, so that the derivatives are followed
 * instead. `seen` holds for the subterm alone, and is not passed on.
 */
static const spl_loop *loop_in_whole(spl_terms *terms, const spl_loop *subterm, spl_charset rivals,
                                     bool completes_whole)
{
    bool completes = subterm->completes && completes_whole;
    spl_charset characters = subterm->characters;
    if (subterm->length < SPL_SLICE_DEPTH)
        characters = spl_charset_without(characters, rivals);
    if (subterm == &no_loop || (spl_charset_equal(characters, subterm->characters) &&
                                !subterm->was_followed && completes == subterm->completes))
        return subterm;
    if (2 * spl_charset_score(characters) < spl_charset_score(subterm->characters))
        return &no_loop;
    return keep_loop(
        terms,
        (spl_loop){.characters = characters, .length = subterm->length, .completes = completes});
}

static bool is_better_loop(const spl_loop *a, const spl_loop *b)
{
    unsigned a_score = spl_charset_score(a->characters);
    unsigned b_score = spl_charset_score(b->characters);
    if (a_score != b_score)
        return a_score > b_score;
    return a->length != b->length ? a->length > b->length : a->completes > b->completes;
}

/* NULL if it is not ready. */
static const spl_loop *loop_of_subterm(spl_job *job, spl_term subterm)
{
    const spl_memo *memo = known_memo(job->terms, subterm);
    return memo->loop || spl_need(job, subterm) ? memo->loop : NULL;
}

/* The best loop of the terms at the front of a sequence or choice. NULL if one is not ready. */
static const spl_loop *loop_of_front(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    const spl_loop *best = &no_loop;
    size_t best_index = 0;
    bool is_ready = true;
    spl_term subterm;
    for (size_t i = 0; (subterm = spl_front_at(terms, term, i)) != SPL_UNKNOWN; i++) {
        const spl_loop *loop = loop_of_subterm(job, subterm);
        is_ready &= loop != NULL;
        if (loop && is_better_loop(loop, best)) {
            best = loop;
            best_index = i;
        }
    }
    if (!is_ready || best == &no_loop)
        return is_ready ? best : NULL;

    if (spl_is_folded(terms, term))
        return loop_in_whole(terms, best, (spl_charset){0, 0}, false);

    /* All children count, not only those at the front: a tail can carry on a run of its head. */
    spl_charset rivals = {0, 0};
    for (size_t i = 0;
         best->length < SPL_SLICE_DEPTH && (subterm = spl_child_at(terms, term, i)) != SPL_UNKNOWN;
         i++) {
        if (i != best_index && spl_memo_of(terms, subterm))
            rivals = spl_charset_or(rivals, first_of(terms, subterm));
    }
    /* A nullable sequence has only nullable subterms, so it matches whatever one of them does. */
    return loop_in_whole(terms, best, rivals, spl_term_is_nullable(terms, term));
}

/* The loop of the one term inside, if that is unbounded. NULL if it is not ready. */
static const spl_loop *endless_loop_inside(spl_job *job, spl_term inner)
{
    const spl_loop *loop = loop_of_subterm(job, inner);
    if (!loop)
        return NULL;
    return loop->length == SPL_UNBOUNDED
               ? loop_in_whole(job->terms, loop, (spl_charset){0, 0}, false)
               : &no_loop;
}

/*
 * If the body matches every run of its loop, only the count of units can end a run. So the
 * characters that are one unit each make a loop as long as the bound. NULL if it is not ready.
 */
static const spl_loop *loop_of_bound(spl_job *job, const spl_node *node)
{
    spl_terms *terms = job->terms;
    const spl_loop *inner = loop_of_subterm(job, node->within.body);
    if (!inner)
        return NULL;
    if (node->within.unit_rest != SPL_EMPTY || inner->length != SPL_UNBOUNDED || !inner->completes)
        return &no_loop;
    spl_node units = *spl_node_of(terms, node->within.units);
    spl_charset singles = spl_single_characters(terms, units.repeat.body);
    return keep_loop(terms, (spl_loop){.characters = spl_charset_and(inner->characters, singles),
                                       .length = units.repeat.max});
}

static const spl_loop *find_loop(spl_job *job, spl_term term)
{
    spl_terms *terms = job->terms;
    spl_node node = *spl_node_of(terms, term);
    if (!known_memo(terms, term)->partition->is_wide)
        return &no_loop;

    switch (spl_node_kind(&node)) {
    case SPL_TERM_REPEAT:
        return loop_of_repeat(terms, &node);
    case SPL_TERM_THEN:
    case SPL_TERM_CHOICE:
        return loop_of_front(job, term);
    case SPL_TERM_EXCEPT:
        /* Any run can go on in infinitely many ways, so removing finitely many leaves some. */
        return spl_term_has(terms, node.except.removed, SPL_FINITE)
                   ? endless_loop_inside(job, node.except.kept)
                   : &no_loop;
    case SPL_TERM_BOTH:
        /* A search can be completed after any run that either side can read. */
        return node.flags & SPL_IS_SEARCH ? endless_loop_inside(job, node.both.one) : &no_loop;
    case SPL_TERM_WITHIN:
        return loop_of_bound(job, &node);
    case SPL_TERM_CALL:
        return follow_loop(terms, term);
    case SPL_TERM_CONSTANT:
    case SPL_TERM_CHARS:
    case SPL_TERM_TOKENS:
    case SPL_TERM_RULE:
    case SPL_TERM_MULTIPLES:
    case SPL_TERM_JUMP:
    case SPL_TERM_BAG:
    case SPL_TERM_BAG_PICK:
    case SPL_TERM_BAG_ITEMS:
    case SPL_TERM_FREE_TEXT:
    case SPL_TERM_RECORD:
    case SPL_TERM_THEN_RESUME:
    case SPL_TERM_LEADING_SPACE:
        break;
    }
    return &no_loop;
}

static bool visit_for_loop(spl_job *job, spl_term term)
{
    spl_memo *memo = known_memo(job->terms, term);
    const spl_loop *loop = memo->loop ? memo->loop : find_loop(job, term);
    if (spl_terms_ok(job->terms))
        memo->loop = loop;
    return memo->loop != NULL;
}

/* If not, as in a list of names, all of its many derivatives would be made for nothing. */
static bool has_wide_class(const spl_partition *partition)
{
    for (size_t i = 1; i < partition->classes; i++) {
        if (is_worth_a_slice(spl_class_members(partition, i)))
            return true;
    }
    return false;
}

const spl_loop *spl_loop_of(spl_terms *terms, spl_term term)
{
    spl_memo *memo = spl_memo_of(terms, term);
    if (!memo || (!memo->loop && !spl_evaluate(terms, term, visit_for_loop, NULL)))
        return NULL;
    if (memo->loop == &no_loop && !memo->was_followed && memo->partition->is_wide) {
        const spl_loop *loop =
            has_wide_class(memo->partition) ? follow_loop(terms, term) : &no_loop;
        if (!spl_terms_ok(terms))
            return NULL;
        memo->loop = loop;
        memo->was_followed = true;
    }
    return memo->loop == &no_loop ? NULL : memo->loop;
}
