#include "masks/head_cache.h"

#include "masks/loop.h"
#include "terms/derive.h"

/* A repeat with fewer turns is soon walked, and seldom like one without a bound. */
enum { MIN_SHARED_TURNS = 4 };

/* With more, a head without a loop is better sliced together with the loop that it leads into. */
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

/* How a entry serves a head, which may be another than its own. */
typedef struct head_match {
    const head_entry *entry; /* NULL if none does */
    const uint32_t *limit;
    bool hands_over;
    size_t serves_up_to; /* 0, or the characters past which a token must be walked */
} head_match;

/* ---- Entries -------------------------------------------------------------------------------- */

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

/* `follow` is the partition of the tail, if any. NULL on failure, or if the walk was abandoned. */
static const head_entry *entry_of(spl_walker *walker, spl_tuple_map *cache, spl_walk_point head,
                                  const spl_partition *follow)
{
    spl_terms *terms = walker->terms;
    uint32_t place = (uint32_t)(head.node->children - spl_vocab_root(walker->vocab));
    spl_charset first = follow ? follow->first : (spl_charset){0, 0};
    uint32_t key[3 + sizeof first / sizeof(uint32_t)] = {place, head.state, follow != NULL};
    memcpy(key + 3, &first, sizeof first);
    const head_entry *entry = spl_tuple_map_get(cache, key, SPL_COUNT_OF(key));
    if (!entry) {
        head_entry *fresh = spl_terms_remember(terms, sizeof *fresh);
        if (!fresh)
            return NULL;
        *fresh = (head_entry){.summary.follow = first};
        if (follow)
            fresh->summary.follow_buckets =
                spl_charset_buckets(first) | spl_bucket_bit(SPL_IRREGULAR);
        fill_entry(walker, head, fresh);
        if (!spl_terms_put(terms, cache, key, SPL_COUNT_OF(key), fresh))
            return NULL;
        entry = fresh;
    }
    return entry->summary.was_abandoned ? NULL : entry;
}

/* ---- x{2,40} by the entry of x* ------------------------------------------------------------ */

/*
 * A path takes from one turn to as many as it has bytes, so bounds beyond that do not tell paths
 * apart. Longer tokens must take a turn for each character, so that a limit can count them.
 */
static head_match match_repeat(spl_walker *walker, spl_tuple_map *cache, spl_walk_point head,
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
    const head_entry *entry = entry_of(walker, cache, head, follow);
    if (!entry)
        return (head_match){0};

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

/* Whether a text of the term leads to a node with a child in these buckets. Errs towards true. */
static bool leads_to_exit(spl_terms *terms, spl_term term, const spl_trie_node *node,
                          spl_buckets exits, unsigned depth)
{
    const spl_memo *memo = spl_memo_of(terms, term);
    if (!memo || depth == MAX_REMOVED_DEPTH || !spl_terms_work(terms, 1))
        return true;
    const spl_partition *partition = memo->partition;
    for (unsigned byte = spl_next_byte(partition, 0); byte <= UINT8_MAX;
         byte = spl_next_byte(partition, byte + 1)) {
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

/* Whatever starts x* starts endless texts, so taking a few away can only cost handovers. */
static head_match match_difference(spl_walker *walker, spl_tuple_map *cache, spl_walk_point head,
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

/* Whether the bound costs the term a part of its body's loop, as it does to a search for a word. */
static bool narrows_loop(spl_terms *terms, spl_term bounded, spl_term body)
{
    const spl_loop *inner = spl_loop_of(terms, body);
    const spl_loop *outer = inner ? spl_loop_of(terms, bounded) : NULL;
    return inner && !(outer && spl_charset_covers(outer->characters, inner->characters));
}

/* After a token that is short enough, the body can surely be completed within the bound. */
static head_match match_bound(spl_walker *walker, spl_tuple_map *cache, spl_walk_point head,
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
    if (max - span < USUAL_TOKEN_LENGTH && !narrows_loop(terms, head.state, body))
        return (head_match){0};

    const head_entry *entry = entry_of(walker, cache, (spl_walk_point){head.node, body}, follow);
    size_t masks = spl_min(walker->vocab->longest, SPL_SLICE_DEPTH);
    if (!entry || entry->summary.deepest_handover > max || masks < 2)
        return (head_match){0};
    size_t characters = spl_min(spl_min(max - span, masks) + subtree->characters_above, masks - 1);
    return (head_match){entry, spl_vocab_short_mask(walker->vocab, characters), true, characters};
}

/* ---- Any head ------------------------------------------------------------------------------- */

static head_match match_head(spl_walker *walker, spl_tuple_map *cache, spl_walk_point head,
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
    return (head_match){.entry = entry_of(walker, cache, head, follow), .hands_over = true};
}

bool spl_walk_head(spl_walker *walker, spl_tuple_map *cache, spl_walk_point head, spl_term tail,
                   const spl_slice **whole_slice)
{
    spl_terms *terms = walker->terms;
    const spl_memo *memo = spl_memo_of(terms, tail);
    if (!memo)
        return false;
    const spl_partition *after = memo->partition;
    head_match match = match_head(walker, cache, head, tail == SPL_EMPTY ? NULL : after);
    if (!match.entry || spl_charsets_meet(match.entry->summary.looped, after->first))
        return false;
    if (after->is_wide && spl_charset_is_empty(match.entry->summary.slice_characters) &&
        match.entry->handover_count > MAX_HANDOVERS_INTO_LOOP)
        return false;

    for (size_t i = 0; i < match.entry->part_count; i++) {
        /* The masks of short tokens lie in one array, the strictest first. */
        spl_mask_part part = match.entry->parts[i];
        if (match.limit && (!part.limit || match.limit < part.limit))
            part.limit = match.limit;
        spl_add_part(terms, &walker->found, part);
    }
    for (size_t i = 0; match.hands_over && i < match.entry->handover_count; i++)
        spl_walk_deferring(walker, (spl_walk_point){&match.entry->handovers[i], tail});
    if (match.serves_up_to) {
        spl_walk_point whole = {head.node, spl_term_then(terms, head.state, tail)};
        spl_walk_long(walker, whole, match.serves_up_to);
    }
    if (!match.limit && match.entry->summary.whole_slice)
        *whole_slice = match.entry->summary.whole_slice;
    return true;
}
