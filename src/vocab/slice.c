/*
 * Building slices, and keeping the latest.
 *
 * Algorithm
 *
 * One depth-first pass goes down the trie, for as long as the bytes belong to the loop. The tokens
 * that it meets are the inside. A child outside the loop is an exit: it is copied, and not entered.
 * On the way back up, each node with an exit below becomes a passage, which notes the buckets of
 * those exits so that a walk can skip it.
 *
 * With the loop [a-z], the tokens `a`, `ab`, `ab"`, `b`, `b1` and `cd` give:
 *
 *     inside   a  ab  b  cd
 *
 *     exits    root -+- passage a --- passage b --- exit "
 *                    +- passage b --- exit 1
 *
 * A state in which no digit can follow the letters skips the second branch, and no state visits
 * `cd`.
 *
 * Optimisations
 *
 * - A subtree with no byte in a bucket that reaches outside the loop is inside as a whole. Its
 *   tokens are one range of the sorted list, so its nodes are not visited.
 * - The inside is a list if it is small, and a bitset otherwise.
 * - The ASCII exits are also merged (suffixes.c), unless they hold a large share of the vocabulary.
 * - A slice is one allocation, and never changes, so threads share it by counting references.
 */
#include "vocab/slice.h"

#include "vocab/suffixes.h"

#include <string.h>

/* Exits are merged if they have at most one in so many of all tokens. */
enum { MERGED_SHARE = 8 };

/* ---- Building ------------------------------------------------------------------------------- */

typedef struct slicer {
    const sampler_vocab *vocab;
    spl_charset loop;
    spl_buckets leaving; /* buckets with a member outside the loop */
    spl_buffer inside;   /* a bitset */
    size_t inside_count;
    spl_buffer open;   /* a stack of nodes whose parent is not finished */
    spl_buffer closed; /* the children of finished passages, side by side */
    spl_suffixes suffixes;
    size_t suffix_tokens;
    uint8_t longest_run[128];
    bool failed;
} slicer;

static void keep_node(slicer *s, const spl_trie_node *node)
{
    s->failed |= !spl_buffer_append(&s->open, &s->vocab->allocator, node, sizeof *node);
}

static bool has_few_suffixes(const slicer *s)
{
    return s->suffix_tokens <= s->vocab->count / MERGED_SHARE;
}

static void keep_suffix(slicer *s, const spl_trie_node *node, uint8_t run)
{
    const spl_subtree *below = node->child_count ? spl_vocab_subtree(s->vocab, node) : NULL;
    s->suffix_tokens += 1 + (below ? below->end - below->first : 0);
    s->longest_run[node->byte] = (uint8_t)spl_max(s->longest_run[node->byte], run);
    if (has_few_suffixes(s))
        s->failed |=
            !spl_buffer_append(&s->suffixes.stack, &s->vocab->allocator, node, sizeof *node);
}

/* Moves the open nodes from `start` on into a passage, if there are any. */
static spl_trie_node close_passage(slicer *s, size_t start, spl_buckets exits)
{
    spl_trie_node passage = {.children_at = SPL_BUFFER_COUNT(&s->closed, spl_trie_node),
                             .is_passage = true};
    size_t size = s->open.size - start;
    passage.exits = exits;
    passage.child_count = size / sizeof passage & 0x1FF;
    if (size > 0) {
        const char *siblings = (char *)s->open.data + start;
        s->failed |= !spl_buffer_append(&s->closed, &s->vocab->allocator, siblings, size);
    }
    s->open.size = start;
    return passage;
}

/*
 * Sorts out the tokens at and below a node that is inside the slice, and returns the buckets by
 * which they leave it. The recursion ends at SPL_SLICE_DEPTH, where every byte is irregular.
 */
static spl_buckets slice_node(slicer *s, const spl_trie_node *node, uint8_t depth)
{
    const sampler_vocab *vocab = s->vocab;
    for (sampler_token token = node->token; token != SAMPLER_NO_TOKEN;) {
        spl_mask_set(s->inside.data, token);
        s->inside_count++;
        token = node->has_duplicates ? spl_vocab_duplicate(vocab, token) : SAMPLER_NO_TOKEN;
    }
    if (node->child_count == 0)
        return 0;

    const spl_subtree *subtree = spl_vocab_subtree(vocab, node);
    if (!(subtree->buckets & s->leaving)) {
        const sampler_token *tokens = vocab->by_bytes.data;
        for (size_t i = subtree->first; i < subtree->end; i++)
            spl_mask_set(s->inside.data, tokens[i]);
        s->inside_count += subtree->end - subtree->first;
        return 0;
    }

    size_t start = s->open.size;
    spl_buckets exits = 0;
    for (size_t i = 0; i < node->child_count; i++) {
        const spl_trie_node *child = &node->children[i];
        if (spl_charset_has(s->loop, child->member)) {
            exits |= slice_node(s, child, depth + 1);
        } else {
            exits |= spl_bucket_bit(child->member);
            keep_node(s, child);

            /* Only an ASCII character is its own member. */
            if (child->member == child->byte && child->member != SPL_IRREGULAR)
                keep_suffix(s, child, depth);
        }
    }
    if (exits) {
        spl_trie_node passage = close_passage(s, start, exits);
        passage.byte = node->byte;
        passage.member = node->member;
        keep_node(s, &passage);
    }
    return exits;
}

void spl_list_tokens(const uint32_t *bits, uint32_t *list, size_t count)
{
    for (uint32_t word = 0; count > 0; word++) {
        for (uint32_t rest = bits[word]; rest; rest &= rest - 1, count--)
            *list++ = 32 * word + spl_lowest_bit(rest);
    }
}

static spl_token_set list_inside(const slicer *s, uint32_t *list)
{
    spl_list_tokens(s->inside.data, list, s->inside_count);
    return (spl_token_set){s->inside_count > 0 ? list : NULL, s->inside_count};
}

/* Copies all that the slicer has made into one allocation. */
static spl_slice *pack_slice(const slicer *s, const spl_slice_key *key, spl_trie_node top)
{
    bool as_bits = spl_is_worth_a_bitset(s->vocab, s->inside_count);
    size_t inside_size = as_bits ? s->inside.size : s->inside_count * sizeof(uint32_t);
    bool has_suffixes = has_few_suffixes(s) && !s->suffixes.is_too_deep;
    size_t suffixes_size = has_suffixes ? s->suffixes.placed.size : 0;
    size_t bytes = sizeof(spl_slice) + s->closed.size + suffixes_size + inside_size;
    spl_slice *slice = spl_allocate(&s->vocab->allocator, bytes);
    if (!slice)
        return NULL;

    spl_trie_node *nodes = (spl_trie_node *)(slice + 1);
    size_t count = SPL_BUFFER_COUNT(&s->closed, spl_trie_node);
    for (size_t i = 0; i < count; i++) {
        nodes[i] = ((const spl_trie_node *)s->closed.data)[i];
        if (nodes[i].is_passage)
            nodes[i].children = nodes + nodes[i].children_at;
    }
    void *room = (char *)(nodes + count) + suffixes_size;
    spl_token_set inside = as_bits ? (spl_token_set){memcpy(room, s->inside.data, inside_size), 0}
                                   : list_inside(s, room);
    top.children = nodes + top.children_at;
    *slice =
        (spl_slice){.key = *key, .references = 1, .bytes = bytes, .inside = inside, .exits = top};
    if (has_suffixes)
        slice->suffixes = spl_suffixes_move(&s->suffixes, nodes + count);
    memcpy(slice->longest_run, s->longest_run, sizeof s->longest_run);
    return slice;
}

static spl_slice *build_slice(const sampler_vocab *vocab, const spl_trie_node *node,
                              const spl_slice_key *key)
{
    spl_charset outside = spl_charset_complement(key->loop);
    slicer s = {
        .vocab = vocab,
        .loop = key->loop,
        .suffixes.vocab = vocab,
        .leaving = spl_charset_buckets(outside) | spl_bucket_bit(SPL_IRREGULAR),
    };
    if (!spl_buffer_resize(&s.inside, &vocab->allocator, vocab->words, sizeof(uint32_t)))
        return NULL;
    memset(s.inside.data, 0, s.inside.size);

    for (size_t i = 0; i < node->child_count; i++) {
        if (spl_charset_has(key->first, node->children[i].member))
            slice_node(&s, &node->children[i], 1);
    }
    if (has_few_suffixes(&s))
        spl_suffixes_merge(&s.suffixes);
    spl_trie_node top = close_passage(&s, 0, 0);
    spl_slice *slice = s.failed || s.suffixes.failed ? NULL : pack_slice(&s, key, top);
    spl_buffer_free(&s.inside, &vocab->allocator);
    spl_buffer_free(&s.open, &vocab->allocator);
    spl_buffer_free(&s.closed, &vocab->allocator);
    spl_suffixes_free(&s.suffixes);
    return slice;
}

/* ---- Keeping. These run under the vocabulary's lock. ---------------------------------------- */

static size_t kept_count(const spl_buffer *slices)
{
    return SPL_BUFFER_COUNT(slices, spl_slice *);
}

static void drop_reference(sampler_vocab *vocab, spl_slice *slice)
{
    if (--slice->references == 0)
        spl_release(&vocab->allocator, slice, slice->bytes);
}

/* Moves a kept slice to the end of the list, and returns it. */
static spl_slice *move_last(sampler_vocab *vocab, size_t index)
{
    spl_slice **kept = vocab->slices.data;
    spl_slice *slice = kept[index];
    size_t last = kept_count(&vocab->slices) - 1;
    memmove(kept + index, kept + index + 1, (last - index) * sizeof(spl_slice *));
    kept[last] = slice;
    return slice;
}

static spl_slice *find_kept(sampler_vocab *vocab, const spl_slice_key *key)
{
    spl_slice **kept = vocab->slices.data;
    for (size_t i = kept_count(&vocab->slices); i-- > 0;) {
        if (memcmp(&kept[i]->key, key, sizeof *key) == 0) {
            kept[i]->references++;
            return move_last(vocab, i);
        }
    }
    return NULL;
}

static bool keep_slice(sampler_vocab *vocab, spl_slice *slice)
{
    if (!spl_buffer_append(&vocab->slices, &vocab->allocator, &slice, sizeof(spl_slice *)))
        return false;
    slice->references++;
    vocab->slice_bytes += slice->bytes;

    while (vocab->slice_bytes > vocab->count * SPL_SLICE_BYTES_PER_TOKEN ||
           kept_count(&vocab->slices) > SPL_MAX_KEPT_SLICES) {
        spl_slice *oldest = move_last(vocab, 0);
        vocab->slices.size -= sizeof(spl_slice *);
        vocab->slice_bytes -= oldest->bytes;
        drop_reference(vocab, oldest);
    }
    return true;
}

/*
 * The build runs outside the lock. Two threads may both build a slice, and one copy then ages out.
 */
spl_slice *spl_slice_get(sampler_vocab *vocab, const spl_trie_node *node, const spl_slice_key *key)
{
    spl_lock_take(&vocab->lock);
    spl_slice *slice = find_kept(vocab, key);
    spl_lock_give(&vocab->lock);
    if (slice)
        return slice;

    slice = build_slice(vocab, node, key);
    if (!slice)
        return NULL;
    spl_lock_take(&vocab->lock);
    if (!keep_slice(vocab, slice)) {
        drop_reference(vocab, slice);
        slice = NULL;
    }
    spl_lock_give(&vocab->lock);
    return slice;
}

void spl_slices_release(sampler_vocab *vocab, spl_buffer *slices)
{
    spl_lock_take(&vocab->lock);
    for (size_t i = 0; i < kept_count(slices); i++)
        drop_reference(vocab, ((spl_slice **)slices->data)[i]);
    spl_lock_give(&vocab->lock);
    slices->size = 0;
}
