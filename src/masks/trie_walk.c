/*
 * Walking the vocabulary's trie and the grammar's lazy automaton side by side.
 *
 * Algorithm
 *
 * The walk is depth first, on a stack of frames. A frame is a run of siblings, and the state at
 * their parent. For each sibling the state is derived by the sibling's byte. If that gives
 * SPL_NOTHING, the whole subtree is skipped. Otherwise the tokens that end at the sibling are
 * allowed, and its children become a new frame.
 *
 * In the state `true`, the root has one live child, `t`. The walk allows `t`, `tr`, `tru` and
 * `true`, where those are tokens, and never sees what lies below `a` or `ta`.
 *
 * Optimisations
 *
 * - A byte in class 0 of the state's partition is refused without a derivative. At a leaf, a byte
 *   of any other class is allowed without one, unless the partition is inexact. So no state is made
 *   that only a token's last byte would reach.
 * - A state that wants few of a node's many children looks them up, and does not try them all.
 * - At a heavy node, a wide state takes the slices that slice_choice.c chooses. The inside of each
 *   goes into the mask as one part, limited by length if the loop is bounded. Each other token with
 *   one of the slice's first characters leaves the loop somewhere, so it lies in the slice's tree
 *   of exits. That tree is walked like the trie, with real derivatives, but a passage is skipped if
 *   none of its exits can follow the loop in this state. Children that no slice covers are walked
 *   as usual.
 * - If every run of the loop leads to one state, the way to an exit does not matter. The walk then
 *   starts at the exits, in that state, and takes them merged (vocab/suffixes.c).
 * - A walk from a heavy node has an allowance. Past it, or if its slice is sure to leave it most
 *   words, it is *overlong*: what it has found is dropped, and the node is swept (sweep.c).
 *
 * So the walk meets three kinds of node: those of the trie and copies of them, passages, and merged
 * nodes. Only the first kind stands for one prefix and all that lies below it, so only there can a
 * slice start or a point be deferred.
 */
#include "masks/trie_walk.h"

#include "masks/pause.h"
#include "masks/slice_choice.h"
#include "masks/sweep.h"
#include "terms/derive.h"
#include "vocab/suffixes.h"

#include <string.h>

/* One mask may take this much in new slices. It then walks without more, to bound its memory. */
enum { NEW_SLICE_BYTES_PER_TOKEN = 128 };

/*
 * One walk is bounded by the size of the trie, but the subterms of a state may each walk it again.
 * So once a mask has visited as many nodes as this many whole walks, they count as work.
 */
enum { FREE_WALKS = 4 };

/* From this many children on, a node is worth deferring, and its children worth looking up. */
enum { MANY_CHILDREN = 16 };

/* Looking one child up takes as long as trying this many. */
enum { CHILDREN_PER_LOOK_UP = 8 };

/* With more handovers than these, it is quicker to walk a head together with its tail. */
enum { MAX_HANDOVERS = 4096, MAX_HEAVY_HANDOVERS = 6 };

/*
 * A walk from a heavy node is *overlong* once it has taken a turn for one in so many of the tokens
 * below, and for one in so many of all. A sweep would have been nearly half done by then.
 */
enum { TOKENS_BELOW_PER_TURN = 12, TOKENS_PER_TURN = 64 };

/* About 50 bytes from the first on can start a character beyond ASCII. */
enum { FIRST_LEAD_BYTE = 0xC0, MANY_LEAD_BYTES = 32 };

static const spl_charset no_characters = {0, 0};

/* Siblings that are still to be tried in one state. */
typedef struct walk_frame {
    const spl_trie_node *next, *end;
    const spl_memo *memo;
    spl_term state;
    uint32_t depth;      /* of their parent, from the start of the walk */
    spl_buckets exits;   /* a passage to none of these is not worth taking */
    spl_charset skipped; /* siblings that a slice has covered, or that are not wanted */
} walk_frame;

static inline bool pay_for_nodes(spl_walker *walker, size_t count)
{
    if (count > walker->free_nodes)
        return spl_terms_work(walker->terms, count);
    walker->free_nodes -= count;
    return spl_terms_ok(walker->terms);
}

/* Filled in place: copying a frame that was just written would stall on its narrow stores. */
SPL_INLINE void push_siblings(spl_walker *walker, const spl_trie_node *first, size_t count,
                              spl_term state, uint32_t depth, spl_buckets exits,
                              spl_charset skipped)
{
    spl_buffer *frames = &walker->frames;
    size_t size = frames->size + sizeof(walk_frame);
    if (size > frames->capacity && !spl_buffer_reserve(frames, &walker->terms->allocator, size)) {
        spl_terms_fail_memory(walker->terms);
        return;
    }
    walk_frame *frame = (walk_frame *)((char *)frames->data + frames->size);
    frame->next = first;
    frame->end = first + count;
    frame->memo = spl_node_of(walker->terms, state)->memo;
    frame->state = state;
    frame->depth = depth;
    frame->exits = exits;
    frame->skipped = skipped;
    frames->size = size;
}

SPL_INLINE void push_frame(spl_walker *walker, const spl_trie_node *parent, spl_term state,
                           uint32_t depth, spl_buckets exits, spl_charset skipped)
{
    push_siblings(walker, parent->children, parent->child_count, state, depth, exits, skipped);
}

/* For a state that wants only these ASCII children. If they are few of many, it looks them up. */
static void push_wanted(spl_walker *walker, const spl_trie_node *parent, spl_term state,
                        uint32_t depth, spl_buckets exits, spl_charset wanted)
{
    if (spl_charset_size(wanted) * CHILDREN_PER_LOOK_UP > parent->child_count) {
        push_frame(walker, parent, state, depth, exits, spl_charset_complement(wanted));
        return;
    }
    while (!spl_charset_is_empty(wanted)) {
        const spl_trie_node *child = spl_trie_child(parent, spl_charset_take(&wanted));
        if (child)
            push_siblings(walker, child, 1, state, depth, exits, no_characters);
    }
}

/* ---- Head summaries ------------------------------------------------------------------------- */

static void note_handover(spl_walker *walker, const spl_trie_node *node, uint32_t depth)
{
    spl_head_summary *summary = walker->summary;
    spl_terms_append(walker->terms, &walker->handovers, node, sizeof *node);
    summary->deepest_handover = (uint32_t)spl_max(summary->deepest_handover, depth);
    summary->heavy_handovers += node->is_heavy;
    summary->was_abandoned = summary->heavy_handovers > MAX_HEAVY_HANDOVERS ||
                             walker->handovers.size > MAX_HANDOVERS * sizeof *node;
}

/*
 * Notes the node if it is a handover. A child that is a passage continues a loop, which the
 * summary's `looped` accounts for. Of an irregular child no charset can tell, so it counts.
 */
static void check_for_handover(spl_walker *walker, spl_walk_point at, uint32_t depth)
{
    const spl_head_summary *summary = walker->summary;
    if (!summary->follow_buckets || !spl_term_has(walker->terms, at.state, SPL_NULLABLE))
        return;
    for (size_t i = 0; i < at.node->child_count; i++) {
        const spl_trie_node *child = &at.node->children[i];
        if (!child->is_passage &&
            (child->member == SPL_IRREGULAR || spl_charset_has(summary->follow, child->member))) {
            note_handover(walker, at.node, depth);
            return;
        }
    }
}

/* A superset of the characters on the way from the root to a heavy node. */
static spl_charset characters_above(const sampler_vocab *vocab, const spl_trie_node *node)
{
    const spl_subtree *subtree = spl_vocab_subtree(vocab, node);
    sampler_token token = ((const sampler_token *)vocab->by_bytes.data)[subtree->first];
    const uint8_t *bytes = (const uint8_t *)spl_vocab_piece(vocab, token).bytes;
    spl_charset characters = no_characters;
    for (size_t i = 0; i < subtree->characters_above; i++) {
        if (bytes[i] >= 0x80)
            return spl_charset_complement(no_characters);
        spl_charset_add(&characters, bytes[i]);
    }
    return characters;
}

static void note_slice(spl_walker *walker, const spl_trie_node *node, uint32_t depth,
                       const spl_slice *slice, bool is_whole)
{
    spl_head_summary *summary = walker->summary;
    const spl_slice_key *key = &slice->key;
    summary->slice_characters =
        spl_charset_or(summary->slice_characters, spl_charset_or(key->first, key->loop));
    if (depth > 0)
        summary->slice_characters =
            spl_charset_or(summary->slice_characters, characters_above(walker->vocab, node));
    else if (is_whole &&
             (!summary->whole_slice ||
              spl_charset_score(key->first) > spl_charset_score(summary->whole_slice->key.first)))
        summary->whole_slice = slice;
}

/* ---- Slices --------------------------------------------------------------------------------- */

/*
 * The slice, held until the walker is cleared. NULL on failure, or if this mask may take no more.
 */
static const spl_slice *hold_slice(spl_walker *walker, const spl_trie_node *node,
                                   const spl_slice_key *key)
{
    spl_terms *terms = walker->terms;
    uint32_t words[sizeof *key / sizeof(uint32_t)];
    memcpy(words, key, sizeof words);
    const spl_slice *held = spl_tuple_map_get(&walker->slice_map, words, SPL_COUNT_OF(words));
    const spl_subtree *subtree = spl_vocab_subtree(walker->vocab, node);
    if (held || walker->slice_bytes_left == 0 ||
        !pay_for_nodes(walker, subtree->end - subtree->first))
        return held;

    walker->sliced_nodes += subtree->end - subtree->first;
    spl_slice *slice = spl_slice_out_of_turn(walker, node, key);
    if (!slice ||
        !spl_buffer_append(&walker->slices, &terms->allocator, &slice, sizeof(spl_slice *))) {
        spl_slices_release(walker->vocab,
                           &(spl_buffer){&slice, slice ? sizeof(spl_slice *) : 0, 0});
        spl_terms_fail_memory(terms);
        return NULL;
    }
    walker->slice_bytes += slice->bytes;
    walker->slice_bytes_left -= spl_min(slice->bytes, walker->slice_bytes_left);
    return spl_terms_put(terms, &walker->slice_map, words, SPL_COUNT_OF(words), slice) ? slice
                                                                                       : NULL;
}

/*
 * Walks a slice's merged ASCII exits in `state`, the one that every run of the loop leads to. The
 * root of the merged tree stands for the ends of all runs, so one handover there serves for all.
 */
static void push_suffixes(spl_walker *walker, const spl_slice *slice, spl_term state,
                          uint32_t depth)
{
    spl_terms *terms = walker->terms;
    const spl_trie_node *root = &slice->suffixes;
    const spl_partition *partition = spl_node_of(terms, state)->memo->partition;
    bool may_hand_over = walker->summary && spl_term_has(terms, state, SPL_NULLABLE);
    size_t run_to_handover = 0;
    for (const spl_trie_node *exit = root->children; exit < root->children + root->child_count;
         exit++) {
        uint8_t run = slice->longest_run[exit->byte];
        if (partition->class_of[exit->byte])
            push_siblings(walker, exit, 1, state, depth + run, 0, no_characters);
        if (may_hand_over && spl_charset_has(walker->summary->follow, exit->byte))
            run_to_handover = spl_max(run_to_handover, run);
    }
    if (run_to_handover > 0)
        note_handover(walker, root, depth + (uint32_t)run_to_handover);
}

/* Adds a slice's inside, and pushes its exits. Returns the first characters that it has covered. */
static spl_charset apply_slice(spl_walker *walker, spl_walk_point at, uint32_t depth,
                               spl_slice_choice choice)
{
    spl_terms *terms = walker->terms;
    const sampler_vocab *vocab = walker->vocab;
    const spl_trie_node *node = at.node;

    spl_buckets exits = choice.exits;

    /* If a head can end within the run, the first characters of its tail are exits too. */
    if (walker->summary && exits & SPL_LETS_RUN_THROUGH) {
        exits |= walker->summary->follow_buckets;
        walker->summary->looped = spl_charset_or(walker->summary->looped, choice.loop);
    }

    /*
     * Most words start with a space. If letters are exits of this loop, as after white space, all
     * those words would be walked. Left out here, the space is walked instead, and its own heavy
     * node can take a slice of letters.
     */
    if (node == spl_vocab_root(vocab) && exits & spl_bucket_bit('a') &&
        !spl_charset_has(choice.loop, 'a'))
        choice.first.low &= ~(UINT64_C(1) << ' ');

    spl_slice_key key = {choice.first, choice.loop,
                         (uint64_t)(node->children - spl_vocab_root(vocab))};
    const spl_slice *slice = hold_slice(walker, node, &key);
    if (!slice)
        return no_characters;

    /* The longest token that fits has the way here, a first character, and the longest run. */
    size_t characters = spl_vocab_subtree(vocab, node)->characters_above + 1 + choice.length;
    spl_mask_part part = {slice->inside.words, slice->inside.listed,
                          spl_vocab_short_mask(vocab, characters)};
    spl_add_part(terms, &walker->found, part);
    if (walker->summary)
        note_slice(walker, node, depth, slice, !part.limit);

    if (choice.fixed_point != SPL_NOTHING && slice->suffixes.is_merged) {
        push_suffixes(walker, slice, choice.fixed_point, depth);
        exits &=
            spl_bucket_bit(SPL_COMMON) | spl_bucket_bit(SPL_ODD) | spl_bucket_bit(SPL_IRREGULAR);
    }
    push_frame(walker, &slice->exits, at.state, depth, exits, no_characters);
    return choice.first;
}

/* Whether the state reads much of what lies beyond ASCII, though not all. */
static bool reads_many_scripts(const spl_partition *partition)
{
    return partition->mixed & 1 << SPL_COMMON &&
           spl_popcount(~partition->sets[FIRST_LEAD_BYTE / 64]) >= MANY_LEAD_BYTES;
}

/* Whether most words, or most of those in other scripts, would be left to the walk. */
static bool is_leaky(const spl_slice_choice *choice, const spl_partition *partition)
{
    unsigned letters = spl_charset_letters(choice->loop);
    if (letters < SPL_MANY_LETTERS || choice->length <= 1)
        return false;
    return (letters < SPL_LETTERS && choice->exits & spl_bucket_bit('a')) ||
           (reads_many_scripts(partition) && choice->exits & spl_bucket_bit(SPL_COMMON));
}

static spl_charset apply_slices(spl_walker *walker, spl_walk_point at, uint32_t depth)
{
    spl_charset sliced = no_characters;
    spl_slice_choice choices[SPL_MAX_SLICE_CHOICES];
    size_t count = spl_choose_slices(walker->terms, at.state, choices);
    for (size_t i = 0; i < count && depth == 0 && walker->turns_left != SIZE_MAX; i++) {
        if (is_leaky(&choices[i], spl_node_of(walker->terms, at.state)->memo->partition))
            walker->turns_left = 0;
    }
    for (size_t i = 0; i < count && walker->turns_left > 0 && spl_terms_ok(walker->terms); i++)
        sliced = spl_charset_or(sliced, apply_slice(walker, at, depth, choices[i]));
    return sliced;
}

/* ---- The walk ------------------------------------------------------------------------------- */

/*
 * Arranges for the children of a node to be tried: defers it, or applies slices and pushes the
 * rest.
 */
SPL_INLINE void enter_node(spl_walker *walker, spl_walk_point at, uint32_t depth, spl_buckets exits)
{
    const spl_trie_node *node = at.node;
    if (walker->found_up_to &&
        spl_vocab_subtree(walker->vocab, node)->longest <= walker->found_up_to)
        return;
    const spl_memo *memo = spl_memo_of(walker->terms, at.state);
    if (!memo)
        return;
    spl_charset sliced = no_characters;
    if (memo->partition->is_wide && spl_is_prefix(node) && !walker->found_up_to) {
        if (walker->may_defer && (node->is_heavy || node->child_count >= MANY_CHILDREN)) {
            spl_terms_append(walker->terms, &walker->deferred, &at, sizeof at);
            return;
        }
        if (node->is_heavy)
            sliced = apply_slices(walker, at, depth);
    }
    if (node->child_count >= MANY_CHILDREN && memo->partition->is_plain)
        push_wanted(walker, node, at.state, depth, exits,
                    spl_charset_without(memo->partition->first, sliced));
    else
        push_frame(walker, node, at.state, depth, exits, sliced);
}

SPL_INLINE void allow_child(spl_walker *walker, const walk_frame *frame, const spl_trie_node *node)
{
    if (!node->is_merged) {
        for (sampler_token token = node->token; token != SAMPLER_NO_TOKEN;) {
            spl_push_word(walker->terms, &walker->found.tokens, (uint32_t)token);
            token =
                node->has_duplicates ? spl_vocab_duplicate(walker->vocab, token) : SAMPLER_NO_TOKEN;
        }
    } else if (node->token_count > 0) {
        spl_mask_part part = {spl_merged_tokens(node), node->token_count, NULL};
        spl_add_part(walker->terms, &walker->found, part);
    }
    if (walker->summary && frame->depth >= walker->summary->deepest_token)
        walker->summary->deepest_token = frame->depth + 1;
}

/* Tries the siblings of the top frame, up to the first that must be entered. */
SPL_INLINE void advance_walk(spl_walker *walker, walk_frame *frame)
{
    const spl_partition *partition = frame->memo->partition;
    for (const spl_trie_node *node = frame->next; node < frame->end; node++) {
        if (partition->class_of[node->byte] == 0 ||
            (node->is_passage && !(node->exits & frame->exits)) ||
            spl_charset_has(frame->skipped, node->member))
            continue;

        /* In an exact partition every class but 0 leads on, and a leaf needs no more than that. */
        if (node->child_count == 0 && !partition->is_inexact) {
            allow_child(walker, frame, node);
            continue;
        }
        spl_term next = frame->memo->next[partition->class_of[node->byte]];
        if (next == SPL_UNKNOWN)
            next = spl_derive_anew(walker->terms, frame->state, node->byte);
        if (next == SPL_NOTHING)
            continue;
        if (!node->is_passage)
            allow_child(walker, frame, node);
        if (node->child_count > 0) {
            frame->next = node + 1;
            if (frame->next == frame->end)
                walker->frames.size -= sizeof *frame;
            spl_walk_point at = {node, next};
            if (walker->summary)
                check_for_handover(walker, at, frame->depth + 1);
            enter_node(walker, at, frame->depth + 1, frame->exits);
            return;
        }
    }
    walker->frames.size -= sizeof *frame;
}

/* Returns false if the walk is overlong. */
static bool finish_walk(spl_walker *walker)
{
    spl_buffer *frames = &walker->frames;
    const spl_head_summary *summary = walker->summary;
    size_t turns_left = walker->turns_left;
    for (; frames->size > 0 && turns_left > 0; turns_left--) {
        if (!pay_for_nodes(walker, 1) || (summary && summary->was_abandoned))
            break;
        advance_walk(walker, (walk_frame *)((char *)frames->data + frames->size) - 1);
        if (spl_walk_allowance(walker) < walker->next_pause)
            spl_offer_pause(walker);
    }
    frames->size = 0;
    if (!summary && turns_left > 0)
        spl_pack_tokens(walker->terms, &walker->found);
    return turns_left > 0;
}

static void begin_walk(spl_walker *walker, spl_head_summary *summary, bool may_defer)
{
    walker->summary = summary;
    walker->may_defer = may_defer;
    walker->turns_left = SIZE_MAX;
}

/* Returns false, having found nothing, if the walk is overlong. */
static bool try_walk(spl_walker *walker, spl_walk_point at, spl_head_summary *summary)
{
    size_t parts_size = walker->found.parts.size;
    size_t tokens_size = walker->found.tokens.size;
    begin_walk(walker, summary, false);
    if (at.node->is_heavy) {
        const spl_subtree *subtree = spl_vocab_subtree(walker->vocab, at.node);
        walker->turns_left = (subtree->end - subtree->first) / TOKENS_BELOW_PER_TURN +
                             walker->vocab->count / TOKENS_PER_TURN;
    }
    enter_node(walker, at, 0, 0);
    if (finish_walk(walker))
        return true;
    walker->found.parts.size = parts_size;
    walker->found.tokens.size = tokens_size;
    return false;
}

void spl_walk_all(spl_walker *walker, spl_walk_point at)
{
    if (try_walk(walker, at, NULL))
        return;
    const spl_swept *swept = spl_sweep_term(walker, at.node, at.state);
    if (swept) {
        spl_add_part(walker->terms, &walker->found, swept->parts[0].tokens);
        return;
    }
    begin_walk(walker, NULL, false);
    enter_node(walker, at, 0, 0);
    finish_walk(walker);
}

void spl_walk_summarising(spl_walker *walker, spl_walk_point at, spl_head_summary *summary)
{
    walker->handovers.size = 0;
    summary->was_overlong = !try_walk(walker, at, summary);
    summary->was_abandoned |= summary->was_overlong;
}

bool spl_walk_long(spl_walker *walker, spl_walk_point at, size_t characters)
{
    walker->found_up_to = characters;
    bool is_done = try_walk(walker, at, NULL);
    walker->found_up_to = 0;
    return is_done;
}

void spl_walk_outside(spl_walker *walker, spl_walk_point at, spl_charset characters)
{
    spl_slice_key key = {characters, characters,
                         (uint64_t)(at.node->children - spl_vocab_root(walker->vocab))};
    if (!spl_memo_of(walker->terms, at.state))
        return;
    const spl_slice *slice = hold_slice(walker, at.node, &key);
    begin_walk(walker, NULL, true);
    if (slice) {
        spl_buckets exits = spl_loop_exits(walker->terms, at.state, characters);
        push_frame(walker, &slice->exits, at.state, 0, exits | spl_bucket_bit(SPL_IRREGULAR),
                   no_characters);
    }
    push_frame(walker, at.node, at.state, 0, 0, slice ? characters : no_characters);
    finish_walk(walker);
}

void spl_walk_deferring(spl_walker *walker, spl_walk_point at)
{
    begin_walk(walker, NULL, true);
    enter_node(walker, at, 0, 0);
    finish_walk(walker);
}

void spl_walk_children(spl_walker *walker, spl_walk_point at, spl_charset first,
                       const spl_slice *whole_slice)
{
    begin_walk(walker, NULL, true);
    if (whole_slice) {
        push_wanted(walker, &whole_slice->exits, at.state, 0, SPL_ALL_BUCKETS, first);
        first = spl_charset_without(first, whole_slice->key.first);
    }
    push_wanted(walker, at.node, at.state, 0, 0, first);
    finish_walk(walker);
}

/* ---- Starting and clearing ------------------------------------------------------------------ */

static size_t free_nodes_of_a_mask(const sampler_vocab *vocab)
{
    return SPL_BUFFER_COUNT(&vocab->nodes, spl_trie_node) * FREE_WALKS;
}

/* A slice takes nodes as if it were built, but mostly the vocabulary has it already. */
size_t spl_take_unpaid_work(spl_walker *walker)
{
    enum { NODES_PER_WORK = 2, SLICED_NODES_PER_WORK = 256 };
    size_t nodes = free_nodes_of_a_mask(walker->vocab) - walker->free_nodes;
    size_t sliced = spl_min(walker->sliced_nodes, nodes);
    walker->free_nodes += nodes;
    return (nodes - sliced) / NODES_PER_WORK + sliced / SLICED_NODES_PER_WORK;
}

void spl_walker_begin(spl_walker *walker)
{
    walker->found.parts.size = 0;
    walker->found.tokens.size = 0;
    walker->deferred.size = 0;
    walker->slice_bytes_left = walker->vocab->count * NEW_SLICE_BYTES_PER_TOKEN;
    walker->free_nodes = free_nodes_of_a_mask(walker->vocab);
    walker->sliced_nodes = 0;
    spl_schedule_pause(walker);
}

void spl_walker_free_stacks(spl_walker *walker)
{
    spl_buffer *stacks[] = {&walker->found.parts, &walker->found.tokens, &walker->deferred,
                            &walker->handovers, &walker->frames};
    for (size_t i = 0; i < SPL_COUNT_OF(stacks); i++)
        spl_buffer_free(stacks[i], &walker->terms->allocator);
}

void spl_walker_clear(spl_walker *walker)
{
    const sampler_allocator *allocator = &walker->terms->allocator;
    spl_slices_release(walker->vocab, &walker->slices);
    spl_buffer_free(&walker->slices, allocator);
    walker->slice_bytes = 0;
    spl_tuple_map_free(&walker->slice_map, allocator);
    spl_tuple_map_free(&walker->found.unions, allocator);
    spl_walker_free_stacks(walker);
}
