/* Takes a state apart into heads that other states share, and walks only what is left. */
#include "masks/masker.h"

#include "masks/head_cache.h"
#include "masks/relax.h"
#include "terms/algebra.h"
#include "terms/derive.h"
#include "terms/unfold.h"

/* The parts of a state can overlap, so past these it is walked as a whole. */
enum { MAX_HEADS = 64, MAX_WIDE_OPTIONS = 4, MAX_SPLIT_DEPTH = 16 };

/* Looking at so many options of a choice counts as a step of work. */
enum { OPTIONS_PER_WORK = 8 };

/* One state at one node, while it is taken apart. */
typedef struct split {
    spl_masker *masker;
    const spl_trie_node *node;
    spl_charset left;       /* what the parts that no head serves can start with */
    bool needs_whole_walk;  /* one of them may have a loop, or start beyond ASCII */
    const spl_slice *cover; /* its tokens are found */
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

static void leave_part(split *s, spl_term part)
{
    const spl_partition *partition = partition_of(s->masker->walker.terms, part);
    s->left = spl_charset_or(s->left, partition->first);
    s->needs_whole_walk |= partition->is_wide || !partition->is_plain;
}

/* A head is the largest part that other states may have too. Bags and stacks are seldom alike. */
static bool comes_apart(const spl_terms *terms, spl_term part, spl_term tail)
{
    return tail == SPL_EMPTY || spl_term_has(terms, part, SPL_HAS_BAG) ||
           spl_holds_stack(terms, part);
}

static void split_part(split *s, spl_term part, spl_term tail, unsigned depth);

static void split_sequence(split *s, spl_node sequence, spl_term tail, unsigned depth)
{
    spl_terms *terms = s->masker->walker.terms;
    spl_term head = sequence.then.head;
    if (partition_of(terms, head)->is_wide)
        split_part(s, head, spl_term_then(terms, sequence.then.tail, tail), depth + 1);
    else
        leave_part(s, head);
    if (!sequence.then.head_must_read && spl_term_is_nullable(terms, head))
        split_part(s, sequence.then.tail, tail, depth + 1);
}

/* For the tokens of which a term at the front of the state reads a byte, with `tail` after it. */
static void split_part(split *s, spl_term part, spl_term tail, unsigned depth)
{
    spl_masker *masker = s->masker;
    spl_terms *terms = masker->walker.terms;
    if (part == SPL_EMPTY || s->needs_whole_walk || !spl_terms_work(terms, 1))
        return;
    spl_node node = *spl_node_of(terms, part);
    if (!node.memo->partition->is_wide || depth == MAX_SPLIT_DEPTH || masker->heads_left == 0) {
        leave_part(s, part);
    } else if (spl_is_folded(terms, part)) {
        split_part(s, node.memo->unfolded, tail, depth + 1);
    } else if (node.kind == SPL_TERM_THEN && comes_apart(terms, part, tail)) {
        split_sequence(s, node, tail, depth);
    } else if (node.kind == SPL_TERM_CHOICE && comes_apart(terms, part, tail)) {
        spl_terms_work(terms, spl_list_length(&node) / OPTIONS_PER_WORK);
        s->needs_whole_walk = count_wide_options(terms, &node) > MAX_WIDE_OPTIONS;
        for (size_t i = 0; i < spl_list_length(&node); i++)
            split_part(s, spl_list_of(terms, &node)[i], tail, depth + 1);
    } else {
        masker->heads_left--;
        spl_visit head = {s->node, part};
        if (!spl_walk_head(&masker->walker, &masker->heads, head, tail, &s->cover))
            leave_part(s, part);
    }
}

static void serve_visit(spl_masker *masker, spl_visit visit)
{
    split s = {.masker = masker, .node = visit.node};
    split_part(&s, visit.state, SPL_EMPTY, 0);
    spl_charset bare = s.cover ? spl_charset_without(s.left, s.cover->key.first) : s.left;
    if (s.needs_whole_walk || spl_charset_worth(bare) >= SPL_WORTH_A_SLICE)
        spl_walk_all(&masker->walker, visit);
    else
        spl_walk_beside(&masker->walker, visit, s.left, s.cover);
}

static const spl_stored_mask *find_recipe(spl_masker *masker, spl_term state)
{
    spl_walker *walker = &masker->walker;
    spl_terms *terms = walker->terms;
    spl_walker_begin(walker);
    masker->heads_left = MAX_HEADS;
    spl_walk_narrow(walker, (spl_visit){spl_vocab_root(walker->vocab), state});
    while (walker->visits.size > 0 && spl_terms_ok(terms)) {
        walker->visits.size -= sizeof(spl_visit);
        serve_visit(masker, *(spl_visit *)((char *)walker->visits.data + walker->visits.size));
    }
    return spl_terms_ok(terms) ? spl_keep_recipe(terms, &walker->found) : NULL;
}

const spl_stored_mask *spl_recipe_of(spl_masker *masker, spl_term state)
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
        shared->mask = find_recipe(masker, relaxed);
    memo->mask = shared->mask;
    return memo->mask;
}

size_t spl_masker_bytes(const spl_masker *masker)
{
    const spl_walker *walker = &masker->walker;
    size_t maps = masker->heads.slots.size + walker->found.blends.slots.size;
    return walker->slice_bytes + walker->found.tokens.capacity + 3 * maps;
}

void spl_masker_clear(spl_masker *masker)
{
    spl_tuple_map_free(&masker->heads, &masker->walker.terms->allocator);
    spl_walker_clear(&masker->walker);
}
