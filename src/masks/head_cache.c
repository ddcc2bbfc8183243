/*
 * Most states are a head that the grammar has in many places, such as the rest of a string, before
 * a tail that is new. Nearly all the cost of the mask lies in the head.
 *
 * Algorithm
 *
 * A token that "head, then tail" can read either stays within the head, or passes a node at which
 * the head is complete and goes on in the tail. Such a node is a handover. So the head is walked
 * alone, once, and its entry in the cache keeps the tokens within it and the handovers. A mask is
 * then those tokens, and a walk of the tail from each handover.
 *
 * Take the head `[a-z]*`, and the tokens `a`, `ab`, `a",` and `b"}`. The entry has the tokens `a`
 * and `ab`. For tails that start with a quote, the nodes `a` and `b` are handovers. From those the
 * tail `",` finds `a",`, and the tail `"}` finds `b"}`.
 *
 * Only nodes with a child by which the tail may start are listed, or every node within a string
 * would be. So an entry's key is the node, the head, and the set of the tail's first characters. A
 * tail that can start with a character of the head's own loop is refused, since its handovers lie
 * inside a slice, where the walk does not go.
 *
 * Optimisations
 *
 * Three kinds of head change with each token, or from one object to the next, and would seldom be
 * met twice. Each borrows the entry of a simpler head, where that is provably the same:
 *
 *     x{2,40}                     that of x*, limited to tokens that are short enough
 *     x* except a few texts       that of x*, as for a key that may be any string but a few
 *     x within a bound on length  that of x for short tokens; long ones are walked
 *
 * The conditions stand with match_repeat, match_difference and match_bound. If they fail, the head
 * gets an entry of its own. If the walk for an entry is overlong, swept_head.c takes over.
 */
#include "masks/head_cache.h"

#include "masks/loop.h"
#include "terms/derive.h"

/* A repeat with a lower maximum is quick to walk, and could seldom borrow the entry of x*. */
enum { MIN_SHARED_TURNS = 4 };

/*
 * A head that used no slice is refused if it has more handovers than this into a wide tail. Walked
 * together, the two can take one slice, with the head as its first character.
 */
enum { MAX_HANDOVERS_INTO_LOOP = 4 };

/* How far the texts that a difference takes away are looked up in the trie. */
enum { MAX_REMOVED_DEPTH = 8 };

/* Few tokens have more characters. */
enum { USUAL_TOKEN_LENGTH = 20 };

/* What the walk of a head found. */
typedef struct head_entry {
    spl_head_summary summary;
    const spl_mask_part *parts;
    size_t part_count;

    const spl_trie_node *handovers;
    size_t handover_count;
} head_entry;

/* An entry, perhaps of a simpler head, and how to adapt it to the head in hand. */
typedef struct head_match {
    const head_entry *entry; /* NULL if none serves */
    const uint32_t *limit;   /* NULL, or the mask of short tokens to which its parts are limited */
    bool hands_over;         /* whether its handovers hold for this head */
    size_t serves_up_to;     /* 0, or the characters past which a token must be walked */
} head_match;

/* ---- Entries -------------------------------------------------------------------------------- */

/* Walks the head on top of the mask in the making, and moves what it finds into the entry. */
static void fill_entry(spl_walker *walker, spl_walk_point head, head_entry *entry)
{
    spl_terms *terms = walker->terms;
    spl_mask_builder *found = &walker->found;
    size_t parts_base = found->parts.size;
    size_t tokens_base = found->tokens.size;
    spl_walk_summarising(walker, head, &entry->summary);

    if (!entry->summary.was_abandoned) {
        spl_mask_part own = spl_part_of_tokens(terms, found, tokens_base);
        if (spl_terms_append(terms, &found->parts, &own, sizeof own)) {
            size_t size = found->parts.size - parts_base;
            entry->parts = spl_terms_copy(terms, (char *)found->parts.data + parts_base, size);
            entry->part_count = size / sizeof own;
            entry->handovers =
                spl_terms_copy(terms, walker->handovers.data, walker->handovers.size);
            entry->handover_count = SPL_BUFFER_COUNT(&walker->handovers, spl_trie_node);
        }
    }
    found->parts.size = parts_base;
    found->tokens.size = tokens_base;
}

/* `follow` is the partition of the tail, if any. NULL on failure. */
static const head_entry *any_entry_of(spl_walker *walker, spl_head_cache *cache,
                                      spl_walk_point head, const spl_partition *follow)
{
    spl_terms *terms = walker->terms;
    uint32_t place = (uint32_t)(head.node->children - spl_vocab_root(walker->vocab));
    spl_charset first = follow ? follow->first : (spl_charset){0, 0};
    uint32_t key[3 + sizeof first / sizeof(uint32_t)] = {place, head.state, follow != NULL};
    memcpy(key + 3, &first, sizeof first);
    const head_entry *entry = spl_tuple_map_get(&cache->entries, key, SPL_COUNT_OF(key));
    if (!entry) {
        head_entry *fresh = spl_terms_remember(terms, sizeof *fresh);
        if (!fresh)
            return NULL;
        *fresh = (head_entry){.summary.follow = first};
        if (follow)
            fresh->summary.follow_buckets =
                spl_charset_buckets(first) | spl_bucket_bit(SPL_IRREGULAR);
        fill_entry(walker, head, fresh);
        if (!spl_terms_put(terms, &cache->entries, key, SPL_COUNT_OF(key), fresh))
            return NULL;
        entry = fresh;
    }
    return entry;
}

/* The same, but NULL also if the walk was abandoned. */
static const head_entry *entry_of(spl_walker *walker, spl_head_cache *cache, spl_walk_point head,
                                  const spl_partition *follow)
{
    const head_entry *entry = any_entry_of(walker, cache, head, follow);
    return entry && !entry->summary.was_abandoned ? entry : NULL;
}

/* ---- x{2,40} by the entry of x* ------------------------------------------------------------ */

/*
 * A path of n bytes through x* takes from 1 to n turns. So all handovers hold if min <= 1 and none
 * is deeper than max, and none holds if all are shallower than min. In between, the entry cannot
 * tell.
 *
 * The minimum refuses no token within the head, since more turns can follow. The maximum allows
 * every token of at most max characters. A limit on length is exact if it also refuses all longer
 * ones, that is, if each of their characters is a whole turn. That holds if x is one character. It
 * also holds if the longer tokens all come from slices, whose characters are each a whole x.
 */
static head_match match_repeat(spl_walker *walker, spl_head_cache *cache, spl_walk_point head,
                               const spl_partition *follow)
{
    spl_terms *terms = walker->terms;
    spl_node node = *spl_node_of(terms, head.state);
    spl_term body = node.repeat.body;
    uint32_t min = node.repeat.min;
    uint32_t max = node.repeat.max;
    if (max < MIN_SHARED_TURNS)
        return (head_match){0};
    head.state = spl_term_repeat(terms, body, 0, SPL_UNBOUNDED);
    const head_entry *entry = any_entry_of(walker, cache, head, follow);
    if (!entry || entry->summary.was_abandoned)
        return (head_match){.entry = entry && entry->summary.was_overlong ? entry : NULL};

    head_match match = {.entry = entry, .hands_over = min <= 1};
    if (match.hands_over ? entry->summary.deepest_handover > max
                         : entry->summary.deepest_handover >= min)
        return (head_match){0};
    if (max == SPL_UNBOUNDED)
        return match;

    const spl_subtree *subtree = spl_vocab_subtree(walker->vocab, head.node);
    if (!subtree->is_regular)
        return (head_match){0};
    match.limit = spl_vocab_short_mask(walker->vocab, (size_t)subtree->characters_above + max);
    if (match.limit && spl_term_is(terms, body, SPL_TERM_CHARS))
        return match;
    bool is_counted =
        entry->summary.deepest_token <= max &&
        spl_charset_covers(spl_single_characters(terms, body), entry->summary.slice_characters);
    return is_counted ? match : (head_match){0};
}

/* ---- x* but for a few texts, by the entry of x* -------------------------------------------- */

/* Whether a text of the term leads to a node with any of these buckets below. Errs towards true. */
static bool leads_to_exit(spl_terms *terms, spl_term term, const spl_trie_node *node,
                          spl_buckets exits, unsigned depth)
{
    const spl_memo *memo = spl_memo_of(terms, term);
    if (!memo || depth == MAX_REMOVED_DEPTH)
        return true;
    const spl_partition *partition = memo->partition;
    for (unsigned byte = spl_next_byte(partition, 0); byte <= UINT8_MAX;
         byte = spl_next_byte(partition, byte + 1)) {
        if (!spl_terms_work(terms, 1))
            return true;
        const spl_trie_node *child = spl_trie_child(node, byte);
        if (!child || child->child_count == 0 ||
            !(spl_vocab_subtree(terms->vocab, child)->buckets & exits))
            continue;
        spl_term rest = spl_derive(terms, term, child->byte);
        if (spl_term_is_nullable(terms, rest) ||
            leads_to_exit(terms, rest, child, exits, depth + 1))
            return true;
    }
    return false;
}

/*
 * Every prefix of a text of x* can be continued in infinitely many ways. Removing finitely many
 * texts leaves some of them, so the tokens within the head are those of x*. Only the handovers can
 * differ: the head is not complete at the end of a removed text. So the entry serves if no removed
 * text leads to a node below which the tail could start.
 */
static head_match match_difference(spl_walker *walker, spl_head_cache *cache, spl_walk_point head,
                                   const spl_partition *follow)
{
    spl_terms *terms = walker->terms;
    spl_node node = *spl_node_of(terms, head.state);
    spl_term removed = node.except.removed;
    const spl_node *kept = spl_node_of(terms, node.except.kept);
    if (kept->kind != SPL_TERM_REPEAT || kept->repeat.max != SPL_UNBOUNDED ||
        !spl_term_has(terms, removed, SPL_FINITE))
        return (head_match){0};
    const head_entry *entry =
        entry_of(walker, cache, (spl_walk_point){head.node, node.except.kept}, follow);
    if (!entry || leads_to_exit(terms, removed, head.node, entry->summary.follow_buckets, 0))
        return (head_match){0};
    return (head_match){.entry = entry, .hands_over = true};
}

/* ---- A bound on length, by the entry of its body ------------------------------------------- */

/*
 * From any of its states the body can be completed in `span` characters, and a text has no more
 * units than characters. So the maximum refuses no token that adds at most max - span characters,
 * and for those the body's entry is exact. The caller walks the longer ones. The handovers hold if
 * none is deeper than max and min <= 1, as each comes after at least one unit.
 */
static head_match match_bound(spl_walker *walker, spl_head_cache *cache, spl_walk_point head,
                              const spl_partition *follow)
{
    spl_terms *terms = walker->terms;
    spl_node node = *spl_node_of(terms, head.state);
    spl_term body = node.within.body;
    uint32_t min = spl_node_of(terms, node.within.units)->repeat.min;
    uint32_t max = spl_node_of(terms, node.within.units)->repeat.max;
    uint32_t span = spl_node_of(terms, body)->span;
    const spl_subtree *subtree = spl_vocab_subtree(walker->vocab, head.node);
    if (node.within.unit_rest != SPL_EMPTY || min > 1 || max <= span || span == UINT16_MAX ||
        spl_term_has(terms, body, SPL_IS_OPAQUE) || !subtree->is_regular)
        return (head_match){0};
    if (max - span < USUAL_TOKEN_LENGTH)
        return (head_match){0};

    const head_entry *entry = entry_of(walker, cache, (spl_walk_point){head.node, body}, follow);
    size_t masks = spl_min(walker->vocab->longest, SPL_SLICE_DEPTH);
    if (!entry || entry->summary.deepest_handover > max || masks < 2)
        return (head_match){0};
    size_t characters = spl_min(spl_min(max - span, masks) + subtree->characters_above, masks - 1);
    return (head_match){entry, spl_vocab_short_mask(walker->vocab, characters), true, characters};
}

/* ---- Any head ------------------------------------------------------------------------------- */

static head_match match_head(spl_walker *walker, spl_head_cache *cache, spl_walk_point head,
                             const spl_partition *follow)
{
    head_match match = {0};
    if (spl_term_is(walker->terms, head.state, SPL_TERM_REPEAT))
        match = match_repeat(walker, cache, head, follow);
    else if (spl_term_is(walker->terms, head.state, SPL_TERM_EXCEPT))
        match = match_difference(walker, cache, head, follow);
    else if (spl_term_is(walker->terms, head.state, SPL_TERM_WITHIN))
        match = match_bound(walker, cache, head, follow);
    if (match.entry)
        return match;
    return (head_match){.entry = any_entry_of(walker, cache, head, follow), .hands_over = true};
}

/*
 * Whether the head is a bound on several patterns that together take runs of most letters. Its walk
 * would be overlong, and would first search for a text in each of hundreds of new states.
 */
static bool bounds_broad_patterns(const spl_walker *walker, spl_walk_point head)
{
    const spl_node *node = spl_node_of(walker->terms, head.state);
    if (node->kind != SPL_TERM_WITHIN || head.node != spl_vocab_root(walker->vocab) ||
        !spl_term_is(walker->terms, node->within.body, SPL_TERM_BOTH))
        return false;
    const spl_loop *loop = spl_loop_of(walker->terms, node->within.body);
    return loop && loop->length == SPL_UNBOUNDED &&
           spl_charset_letters(loop->characters) >= SPL_MANY_LETTERS;
}

bool spl_walk_head(spl_walker *walker, spl_head_cache *cache, spl_walk_point head, spl_term tail,
                   const spl_slice **whole_slice)
{
    spl_terms *terms = walker->terms;
    const spl_memo *memo = spl_memo_of(terms, tail);
    if (!memo)
        return false;
    const spl_partition *after = memo->partition;
    if (spl_was_swept(walker, &cache->sweeps, head) || bounds_broad_patterns(walker, head))
        return spl_sweep_head(walker, &cache->sweeps, head, tail);
    head_match match = match_head(walker, cache, head, tail == SPL_EMPTY ? NULL : after);
    if (match.entry && match.entry->summary.was_overlong)
        return spl_sweep_head(walker, &cache->sweeps, head, tail);
    if (!match.entry || match.entry->summary.was_abandoned ||
        spl_charsets_meet(match.entry->summary.looped, after->first))
        return false;
    if (after->is_wide && spl_charset_is_empty(match.entry->summary.slice_characters) &&
        match.entry->handover_count > MAX_HANDOVERS_INTO_LOOP)
        return false;
    if (match.serves_up_to && !spl_walk_long(walker, head, match.serves_up_to))
        return false;

    for (size_t i = 0; i < match.entry->part_count; i++) {
        /* The masks of short tokens lie in one array, by rising length: the lower is stricter. */
        spl_mask_part part = match.entry->parts[i];
        if (match.limit && (!part.limit || match.limit < part.limit))
            part.limit = match.limit;
        spl_add_part(terms, &walker->found, part);
    }
    for (size_t i = 0; match.hands_over && i < match.entry->handover_count; i++)
        spl_walk_deferring(walker, (spl_walk_point){&match.entry->handovers[i], tail});
    if (!match.limit && match.entry->summary.whole_slice)
        *whole_slice = match.entry->summary.whole_slice;
    return true;
}

size_t spl_head_cache_bytes(const spl_head_cache *cache)
{
    return cache->entries.slots.size + cache->sweeps.slots.size;
}

void spl_head_cache_free(spl_head_cache *cache, const sampler_allocator *allocator)
{
    spl_tuple_map_free(&cache->entries, allocator);
    spl_tuple_map_free(&cache->sweeps, allocator);
}
