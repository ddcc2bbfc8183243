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
typedef struct head_record {
    spl_survey survey;
    const spl_layer *layers;
    size_t layer_count;

    const spl_trie_node *handovers;
    size_t handover_count;
} head_record;

/* How a record serves a head, which may be another than its own. */
typedef struct head_use {
    const head_record *record; /* NULL if none does */
    const uint32_t *limit;
    bool hands_over;
    size_t serves_up_to; /* 0, or the characters past which a token must be walked */
} head_use;

/* ---- Records -------------------------------------------------------------------------------- */

static void fill_record(spl_walker *walker, spl_visit head, head_record *record)
{
    spl_terms *terms = walker->terms;
    spl_findings *found = &walker->found;
    size_t layers_base = found->layers.size;
    size_t tokens_base = found->tokens.size;
    spl_walk_surveying(walker, head, &record->survey);

    if (!record->survey.was_abandoned) {
        spl_layer own = spl_layer_of_tokens(terms, found, tokens_base);
        if (spl_terms_append(terms, &found->layers, &own, sizeof own)) {
            size_t size = found->layers.size - layers_base;
            record->layers = spl_terms_copy(terms, (char *)found->layers.data + layers_base, size);
            record->layer_count = size / sizeof own;
            record->handovers =
                spl_terms_copy(terms, walker->handovers.data, walker->handovers.size);
            record->handover_count = walker->handovers.size / sizeof(spl_trie_node);
        }
    }
    found->layers.size = layers_base;
    found->tokens.size = tokens_base;
}

/* `follow` is the partition of the tail, if any. NULL on failure, or if the walk was abandoned. */
static const head_record *record_of(spl_walker *walker, spl_tuple_map *known, spl_visit head,
                                    const spl_partition *follow)
{
    spl_terms *terms = walker->terms;
    uint32_t place = (uint32_t)(head.node->children - spl_vocab_root(walker->vocab));
    spl_charset first = follow ? follow->first : (spl_charset){0, 0};
    uint32_t key[3 + sizeof first / sizeof(uint32_t)] = {place, head.state, follow != NULL};
    memcpy(key + 3, &first, sizeof first);
    head_record *record = (head_record *)spl_tuple_map_get(known, key, SPL_COUNT_OF(key));
    if (!record) {
        record = spl_terms_remember(terms, sizeof *record);
        if (!record)
            return NULL;
        *record = (head_record){.survey.follow = first};
        if (follow)
            record->survey.follow_groups = spl_charset_groups(first) | spl_group_bit(SPL_IRREGULAR);
        fill_record(walker, head, record);
        if (!spl_terms_put(terms, known, key, SPL_COUNT_OF(key), record))
            return NULL;
    }
    return record->survey.was_abandoned ? NULL : record;
}

/* ---- x{2,40} by the record of x* ------------------------------------------------------------ */

/*
 * A path takes from one turn to as many as it has bytes, so bounds beyond that do not tell paths
 * apart. Longer tokens must take a turn for each character, so that a limit can count them.
 */
static head_use use_for_repeat(spl_walker *walker, spl_tuple_map *known, spl_visit head,
                               const spl_partition *follow)
{
    spl_terms *terms = walker->terms;
    spl_node node = *spl_node_of(terms, head.state);
    spl_term body = node.repeat.body;
    uint32_t min = node.repeat.min;
    uint32_t max = node.repeat.max;
    if (max < MIN_SHARED_TURNS)
        return (head_use){0};
    head.state = spl_term_repeat(terms, body, 0, SPL_UNBOUNDED);
    const head_record *record = record_of(walker, known, head, follow);
    if (!record)
        return (head_use){0};

    head_use use = {.record = record, .hands_over = min <= 1};
    if (use.hands_over ? record->survey.deepest_handover > max
                       : record->survey.deepest_handover >= min)
        return (head_use){0};
    if (max == SPL_UNBOUNDED)
        return use;

    const spl_subtree *subtree = spl_vocab_subtree(walker->vocab, head.node);
    if (!subtree->is_regular)
        return (head_use){0};
    use.limit = spl_vocab_short_mask(walker->vocab, (size_t)subtree->characters_above + max);
    if (use.limit && spl_term_is(terms, body, SPL_TERM_CHARS))
        return use;
    bool is_counted = record->survey.deepest_token <= max &&
                      spl_charset_covers(spl_single_characters(terms, body), record->survey.spelt);
    return is_counted ? use : (head_use){0};
}

/* ---- x* but for a few texts, by the record of x* -------------------------------------------- */

/* Whether a text of the term leads to a node with a child in these groups. Errs towards true. */
static bool leads_to_exit(spl_terms *terms, spl_term term, const spl_trie_node *node,
                          spl_groups exits, unsigned depth)
{
    const spl_memo *memo = spl_memo_of(terms, term);
    if (!memo || depth == MAX_REMOVED_DEPTH || !spl_terms_work(terms, 1))
        return true;
    const spl_partition *partition = memo->partition;
    for (unsigned byte = spl_next_byte(partition, 0); byte <= UINT8_MAX;
         byte = spl_next_byte(partition, byte + 1)) {
        const spl_trie_node *child = spl_trie_child(node, byte);
        if (!child || child->child_count == 0 ||
            !(spl_vocab_subtree(terms->vocab, child)->groups & exits))
            continue;
        spl_term rest = spl_derive(terms, term, child->byte);
        if (spl_term_is_nullable(terms, rest) ||
            leads_to_exit(terms, rest, child, exits, depth + 1))
            return true;
    }
    return false;
}

/* Whatever starts x* starts endless texts, so taking a few away can only cost handovers. */
static head_use use_for_difference(spl_walker *walker, spl_tuple_map *known, spl_visit head,
                                   const spl_partition *follow)
{
    spl_terms *terms = walker->terms;
    spl_node node = *spl_node_of(terms, head.state);
    spl_term removed = node.except.removed;
    const spl_node *kept = spl_node_of(terms, node.except.kept);
    if (kept->kind != SPL_TERM_REPEAT || kept->repeat.max != SPL_UNBOUNDED ||
        !spl_term_has(terms, removed, SPL_FINITE))
        return (head_use){0};
    const head_record *record =
        record_of(walker, known, (spl_visit){head.node, node.except.kept}, follow);
    if (!record || leads_to_exit(terms, removed, head.node, record->survey.follow_groups, 0))
        return (head_use){0};
    return (head_use){.record = record, .hands_over = true};
}

/* ---- A bound on length, by the record of its body ------------------------------------------- */

/* Whether the bound costs the term a part of its body's loop, as it does to a search for a word. */
static bool narrows_loop(spl_terms *terms, spl_term bounded, spl_term body)
{
    const spl_loop *inner = spl_loop_of(terms, body);
    const spl_loop *outer = inner ? spl_loop_of(terms, bounded) : NULL;
    return inner && !(outer && spl_charset_covers(outer->characters, inner->characters));
}

/* After a token that is short enough, the body can surely be completed within the bound. */
static head_use use_for_bound(spl_walker *walker, spl_tuple_map *known, spl_visit head,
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
        return (head_use){0};
    if (max - span < USUAL_TOKEN_LENGTH && !narrows_loop(terms, head.state, body))
        return (head_use){0};

    const head_record *record = record_of(walker, known, (spl_visit){head.node, body}, follow);
    size_t masks = spl_min(walker->vocab->longest, SPL_SLICE_DEPTH);
    if (!record || record->survey.deepest_handover > max || masks < 2)
        return (head_use){0};
    size_t characters = spl_min(spl_min(max - span, masks) + subtree->characters_above, masks - 1);
    return (head_use){record, spl_vocab_short_mask(walker->vocab, characters), true, characters};
}

/* ---- Any head ------------------------------------------------------------------------------- */

static head_use use_for(spl_walker *walker, spl_tuple_map *known, spl_visit head,
                        const spl_partition *follow)
{
    head_use use = {0};
    if (spl_term_is(walker->terms, head.state, SPL_TERM_REPEAT))
        use = use_for_repeat(walker, known, head, follow);
    else if (spl_term_is(walker->terms, head.state, SPL_TERM_EXCEPT))
        use = use_for_difference(walker, known, head, follow);
    else if (spl_term_is(walker->terms, head.state, SPL_TERM_WITHIN))
        use = use_for_bound(walker, known, head, follow);
    if (use.record)
        return use;
    return (head_use){.record = record_of(walker, known, head, follow), .hands_over = true};
}

bool spl_walk_head(spl_walker *walker, spl_tuple_map *known, spl_visit head, spl_term tail,
                   const spl_slice **cover)
{
    spl_terms *terms = walker->terms;
    const spl_memo *memo = spl_memo_of(terms, tail);
    if (!memo)
        return false;
    const spl_partition *after = memo->partition;
    head_use use = use_for(walker, known, head, tail == SPL_EMPTY ? NULL : after);
    if (!use.record || spl_charsets_meet(use.record->survey.looped, after->first))
        return false;
    if (after->is_wide && spl_charset_is_empty(use.record->survey.spelt) &&
        use.record->handover_count > MAX_HANDOVERS_INTO_LOOP)
        return false;

    for (size_t i = 0; i < use.record->layer_count; i++) {
        /* The masks of short tokens lie in one array, the strictest first. */
        spl_layer layer = use.record->layers[i];
        if (use.limit && (!layer.limit || use.limit < layer.limit))
            layer.limit = use.limit;
        spl_add_layer(terms, &walker->found, layer);
    }
    for (size_t i = 0; use.hands_over && i < use.record->handover_count; i++)
        spl_walk_narrow(walker, (spl_visit){&use.record->handovers[i], tail});
    if (use.serves_up_to) {
        spl_visit whole = {head.node, spl_term_then(terms, head.state, tail)};
        spl_walk_long(walker, whole, use.serves_up_to);
    }
    if (!use.limit && use.record->survey.cover)
        *cover = use.record->survey.cover;
    return true;
}
