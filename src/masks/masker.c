/*
 * Making the mask of a state. This is the overview of the folder; docs/grammar-engine.md has worked
 * examples.
 *
 * Algorithm
 *
 * A token is allowed if the state's derivative by its bytes is not SPL_NOTHING, since every other
 * state can be completed. So a mask is a walk down the vocabulary's trie, which derives the state
 * along each edge and turns back at the first byte that is refused (trie_walk.c). That is quick for
 * a narrow state, as in the middle of `true`. It is slow for a *wide* one, which can start with
 * many characters: inside a string it would visit nearly every node.
 *
 * Optimisations
 *
 * None of these changes a bit of the mask. Where one does not apply, the walk does the work.
 *
 * 1. A mask is made once for each state, and kept in its memo as references to sets of tokens that
 *    many masks share (stored_mask.c).
 * 2. States that differ only in counters far from their bounds share one mask (relax.c).
 * 3. If a state accepts any run of some characters, a *loop* (loop.c), the tokens that lie within
 *    such a run are taken at once, as a *slice* (slice_choice.c, vocab/slice.c). The walk visits
 *    only those that leave the loop by a character that may come next, an *exit* (loop_exits.c).
 * 4. A new state is mostly a familiar *head*, such as the rest of a string, before a new *tail*.
 *    The head is walked once for all its tails (head_cache.c).
 * 5. A walk that proves long in spite of all that gives way to a *sweep* of the whole trie, whose
 *    cost is fixed (sweep.c). That of a head serves all tails and all bounds (swept_head.c).
 *
 * This file finds the heads. The walk defers each point at which the state is wide and the trie
 * branches widely, as at its root. There the state is split along its choices and sequences. For
 * example,
 *
 *     [^"]* '"' ','
 *
 * gives the head `[^"]*` with the tail `'"' ','`. The head can be empty, so the tail is split too.
 * It starts with the narrow `'"'`, which is left over, and the child `"` of the node is then walked
 * in the whole state. Those walks may defer further points, which are served in turn.
 *
 * The split is exact because a token's next byte must be read by one of the subterms at the front
 * of the state, and each of those is either served as a head or left over. A mask is a union, so it
 * does no harm to find a token twice, or to give up half way and walk the whole state.
 */
#include "masks/masker.h"

#include "masks/relax.h"
#include "terms/derive.h"
#include "terms/normal_form.h"
#include "terms/unfold.h"

/* Subterms may allow the same tokens, and so repeat work. Past these, the state is walked whole. */
enum { MAX_HEADS = 64, MAX_WIDE_OPTIONS = 4, MAX_SPLIT_DEPTH = 16 };

/* Looking at so many options of a choice counts as a step of work. */
enum { OPTIONS_PER_WORK = 8 };

/* One state at one node, while it is taken apart. */
typedef struct split {
    spl_masker *masker;
    const spl_trie_node *node;
    spl_charset left;             /* the first characters of the subterms left over */
    bool needs_whole_walk;        /* one of those is wide, or can start beyond ASCII */
    const spl_slice *whole_slice; /* a slice at this node that a head has added in full */
} split;

static const spl_partition *partition_of(const spl_terms *terms, spl_term term)
{
    return spl_node_of(terms, term)->memo->partition;
}

static size_t count_wide_options(const spl_terms *terms, const spl_node *choice)
{
    size_t count = 0;
    for (size_t i = 0; i < spl_list_length(choice); i++)
        count += partition_of(terms, spl_list_of(terms, choice)[i])->is_wide;
    return count;
}

/* Leaves a subterm, which no head serves, to the walk of the whole state. */
static void leave_subterm(split *s, spl_term subterm)
{
    const spl_partition *partition = partition_of(s->masker->walker.terms, subterm);
    s->left = spl_charset_or(s->left, partition->first);
    s->needs_whole_walk |= partition->is_wide || !partition->is_plain;
}

/*
 * Whether to split a sequence or choice further. A head should be the largest subterm that other
 * states may have too. So splitting stops once a tail has been cut off, unless the subterm holds a
 * bag or a stack, which seldom recur. Options that hold an intersection are also taken one by one,
 * since their loops must be found by following derivatives, and would narrow each other.
 */
static bool comes_apart(const spl_terms *terms, spl_term subterm, spl_term tail)
{
    const spl_node *node = spl_node_of(terms, subterm);
    return tail == SPL_EMPTY || node->flags & SPL_HAS_BAG ||
           (node->kind == SPL_TERM_CHOICE && node->intersection_depth > 0) ||
           spl_holds_stack(terms, subterm);
}

static void split_subterm(split *s, spl_term subterm, spl_term tail, unsigned depth);

static void split_sequence(split *s, spl_node sequence, spl_term tail, unsigned depth)
{
    spl_terms *terms = s->masker->walker.terms;
    spl_term head = sequence.then.head;
    if (partition_of(terms, head)->is_wide)
        split_subterm(s, head, spl_term_then(terms, sequence.then.tail, tail), depth + 1);
    else
        leave_subterm(s, head);
    if (!sequence.then.head_must_read && spl_term_is_nullable(terms, head))
        split_subterm(s, sequence.then.tail, tail, depth + 1);
}

/* Finds, or leaves over, the tokens whose next byte `subterm` reads when `tail` follows it. */
static void split_subterm(split *s, spl_term subterm, spl_term tail, unsigned depth)
{
    spl_masker *masker = s->masker;
    spl_terms *terms = masker->walker.terms;
    if (subterm == SPL_EMPTY || s->needs_whole_walk || !spl_terms_work(terms, 1))
        return;
    spl_node node = *spl_node_of(terms, subterm);
    if (!node.memo->partition->is_wide || depth == MAX_SPLIT_DEPTH ||
        masker->walker.heads_left == 0) {
        leave_subterm(s, subterm);
    } else if (node.kind == SPL_TERM_BAG_PICK) {
        /* It is no head, and is wide only as a choice of narrow options is. */
        s->left = spl_charset_or(s->left, node.memo->partition->first);
        s->needs_whole_walk = !node.memo->partition->is_plain;
    } else if (spl_is_folded(terms, subterm)) {
        split_subterm(s, node.memo->unfolded, tail, depth + 1);
    } else if (node.kind == SPL_TERM_THEN && comes_apart(terms, subterm, tail)) {
        split_sequence(s, node, tail, depth);
    } else if (node.kind == SPL_TERM_CHOICE && comes_apart(terms, subterm, tail)) {
        spl_terms_work(terms, spl_list_length(&node) / OPTIONS_PER_WORK);
        s->needs_whole_walk = count_wide_options(terms, &node) > MAX_WIDE_OPTIONS;
        for (size_t i = 0; i < spl_list_length(&node); i++)
            split_subterm(s, spl_list_of(terms, &node)[i], tail, depth + 1);
    } else {
        masker->walker.heads_left--;
        spl_walk_point head = {s->node, subterm};
        if (!spl_walk_head(&masker->walker, &masker->heads, head, tail, &s->whole_slice))
            leave_subterm(s, subterm);
    }
}

/*
 * Finds the tokens below a deferred point: by heads first, and then by walking what is left over.
 */
static void serve_point(spl_masker *masker, spl_walk_point at)
{
    split s = {.masker = masker, .node = at.node};
    split_subterm(&s, at.state, SPL_EMPTY, 0);

    /* Narrow subterms may add up to a wide set, which a walk with slices serves better. */
    spl_charset unsliced =
        s.whole_slice ? spl_charset_without(s.left, s.whole_slice->key.first) : s.left;
    if (s.needs_whole_walk || spl_charset_score(unsliced) >= SPL_MIN_SLICE_SCORE)
        spl_walk_all(&masker->walker, at);
    else
        spl_walk_children(&masker->walker, at, s.left, s.whole_slice);
}

static const spl_stored_mask *make_mask(spl_masker *masker, spl_term state)
{
    spl_walker *walker = &masker->walker;
    spl_terms *terms = walker->terms;
    spl_walker_begin(walker);
    walker->heads_left = MAX_HEADS;
    spl_walk_deferring(walker, (spl_walk_point){spl_vocab_root(walker->vocab), state});
    while (walker->deferred.size > 0 && spl_terms_ok(terms)) {
        walker->deferred.size -= sizeof(spl_walk_point);
        serve_point(masker,
                    *(spl_walk_point *)((char *)walker->deferred.data + walker->deferred.size));
    }
    return spl_terms_ok(terms) ? spl_store_mask(terms, &walker->found) : NULL;
}

/* A call that needs the very mask that a paused one is making waits for it. */
static void make_mask_once(spl_masker *masker, spl_term state, spl_memo *memo)
{
    spl_terms *terms = masker->walker.terms;
    while (memo->is_being_masked) {
        size_t work_left = spl_terms_pause(terms);
        spl_await_news(&terms->turns);
        spl_terms_resume(terms, work_left);
    }
    if (!memo->mask) {
        memo->is_being_masked = true;
        memo->mask = make_mask(masker, state);
        memo->is_being_masked = false;
    }
    spl_announce_news(&terms->turns);
}

const spl_stored_mask *spl_mask_of(spl_masker *masker, spl_term state)
{
    spl_terms *terms = masker->walker.terms;
    spl_memo *memo = spl_memo_of(terms, state);
    if (!memo || memo->mask)
        return memo ? memo->mask : NULL;

    spl_term relaxed = spl_relax(terms, state);
    spl_memo *shared = spl_terms_ok(terms) ? spl_memo_of(terms, relaxed) : NULL;
    if (!shared)
        return NULL;
    if (!shared->mask)
        make_mask_once(masker, relaxed, shared);
    memo->mask = shared->mask;
    return memo->mask;
}

size_t spl_masker_bytes(const spl_masker *masker)
{
    const spl_walker *walker = &masker->walker;
    size_t maps = spl_head_cache_bytes(&masker->heads) + walker->found.unions.slots.size;

    /* While a map doubles, it holds its old slots and twice as many new ones. */
    return walker->slice_bytes + walker->found.tokens.capacity + 3 * maps;
}

void spl_masker_clear(spl_masker *masker)
{
    spl_head_cache_free(&masker->heads, &masker->walker.terms->allocator);
    spl_walker_clear(&masker->walker);
}
