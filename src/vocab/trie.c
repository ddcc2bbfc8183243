/*
 * Building the trie of a vocabulary's text tokens.
 *
 * Algorithm
 *
 * The tokens are sorted by their bytes, so those with a given prefix are one range of the list,
 * with the prefix itself first if it is a token. A node is made from its range: the tokens that end
 * there are taken off the front, and the rest are divided by their next byte into the children's
 * ranges. The array of nodes is its own queue, so the trie is laid out breadth first.
 *
 *     sorted   a  ab  ac  b          index   0     1  2  3   4
 *                                    node    root  a  b  ab  ac
 *
 * Optimisations
 *
 * - Siblings lie side by side, in the order of their bytes, for a walk to scan or bisect.
 * - Each token adds a node for each byte that it does not share with the one before. So the nodes
 *   are counted first, allocated once, and never move.
 * - Each node is labelled with the charset member that its byte belongs to, so that slices never
 *   decode UTF-8.
 * - What a walk seldom needs is kept out of the nodes, in an spl_subtree: the range of tokens
 *   below, their buckets and their greatest length.
 * - For each length there is a mask of the tokens with at most so many characters. ANDed with a
 *   slice, it gives the tokens of a bounded loop.
 */
#include "vocab/specials.h"

#include <string.h>

/*
 * A node is heavy from this many tokens below it, where applying a slice is quicker than walking
 * them. A slice's bitset grows with the vocabulary, so they must also be one in so many of all.
 */
enum { HEAVY_TOKENS = 256, HEAVY_SHARE = 512 };

/* ---- Duplicates ------------------------------------------------------------------------------ */

static size_t common_prefix(sampler_piece a, sampler_piece b)
{
    size_t length = 0;
    while (length < a.length && length < b.length && a.bytes[length] == b.bytes[length])
        length++;
    return length;
}

/*
 * Chains the tokens with equal bytes. The same pass counts the nodes of the trie, and returns that.
 */
static size_t link_duplicates(sampler_vocab *vocab)
{
    const sampler_token *tokens = vocab->by_bytes.data;
    sampler_token *next_duplicate = vocab->next_duplicate.data;
    size_t count = spl_token_count(&vocab->by_bytes);
    size_t nodes = 1;
    sampler_piece last = {"", 0, 0};
    for (size_t i = 0; i < count; i++) {
        sampler_piece piece = spl_vocab_piece(vocab, tokens[i]);
        size_t new_bytes = piece.length - common_prefix(last, piece);
        next_duplicate[tokens[i]] = SAMPLER_NO_TOKEN;
        if (new_bytes == 0)
            next_duplicate[tokens[i - 1]] = tokens[i];
        nodes += new_bytes;
        last = piece;
    }
    return nodes;
}

/* ---- Laying out the nodes, level by level --------------------------------------------------- */

/* The bytes on the way to a node, and the tokens that start with them. */
typedef struct trie_path {
    uint32_t first, end;
    uint32_t length;
    uint8_t characters;
    uint8_t unfinished; /* bytes of a character that is not whole yet */
    bool is_irregular;
} trie_path;

/*
 * Extends the path by the byte at `last`, and returns the charset member that this byte belongs to.
 * Beyond ASCII, the bytes so far leave a range of code points possible. The member is SPL_ODD if
 * all of those are odd, and SPL_COMMON otherwise.
 */
static unsigned extend_path(trie_path *path, const uint8_t *last)
{
    const uint8_t *start = last - path->unfinished;
    spl_utf8_lead lead;
    path->is_irregular |= ++path->length > SPL_SLICE_DEPTH || *last <= SPL_ODD ||
                          !spl_utf8_read_lead(*start, &lead) ||
                          (start < last && !spl_utf8_continues(*last));
    if (path->is_irregular)
        return SPL_IRREGULAR;
    if (start == last)
        path->characters++;
    if (lead.following == 0)
        return *last;

    spl_range possible = {lead.base, lead.base};
    for (unsigned i = 1; i <= lead.following; i++) {
        unsigned shift = 6 * (lead.following - i);
        bool is_known = i <= path->unfinished;
        possible.first += is_known ? (start[i] & 0x3FU) << shift : 0;
        possible.last += (is_known ? start[i] & 0x3FU : 0x3FU) << shift;
    }
    path->is_irregular = !spl_ranges_touch(&lead.valid, 1, possible);
    path->unfinished = path->unfinished == lead.following ? 0 : path->unfinished + 1;
    if (path->is_irregular)
        return SPL_IRREGULAR;
    return spl_ranges_cover(spl_odd_characters, SPL_ODD_RANGES, possible) ? SPL_ODD : SPL_COMMON;
}

/* Completes a node and appends its children to the `count` nodes so far. Returns the new count. */
static size_t expand_node(sampler_vocab *vocab, trie_path *paths, size_t index, size_t count)
{
    const sampler_token *tokens = vocab->by_bytes.data;
    spl_trie_node *nodes = vocab->nodes.data;
    spl_trie_node *node = &nodes[index];
    trie_path path = paths[index];

    uint32_t next = path.first;
    while (next < path.end && spl_vocab_piece(vocab, tokens[next]).length == path.length)
        next++;
    node->token = next > path.first ? tokens[path.first] : SAMPLER_NO_TOKEN;
    node->has_duplicates = next > path.first + 1;
    node->children = nodes + count;
    if (next == path.end)
        return count;

    bool is_regular = !path.is_irregular && !path.unfinished;
    node->is_heavy = is_regular && path.length < SPL_SLICE_DEPTH &&
                     path.end - next >= spl_max(HEAVY_TOKENS, vocab->count / HEAVY_SHARE);
    ((spl_subtree *)vocab->subtrees.data)[count] =
        (spl_subtree){next, path.end, 0, 0, path.characters, is_regular};
    while (next < path.end) {
        const char *byte = spl_vocab_piece(vocab, tokens[next]).bytes + path.length;
        trie_path *child = &paths[count];
        *child = path;
        child->first = next;
        while (next < path.end && spl_vocab_piece(vocab, tokens[next]).bytes[path.length] == *byte)
            next++;
        child->end = next;
        uint8_t member = (uint8_t)extend_path(child, (const uint8_t *)byte);
        nodes[count++] = (spl_trie_node){.byte = (uint8_t)*byte, .member = member};
        node->child_count++;
    }
    nodes[count - 1].is_last_child = true;
    return count;
}

static size_t count_characters(sampler_piece piece)
{
    size_t characters = 0;
    for (size_t i = 0; i < piece.length; i++)
        characters += !spl_utf8_continues((uint8_t)piece.bytes[i]);
    return characters;
}

static void sum_up_children(const sampler_vocab *vocab, const spl_trie_node *node, spl_subtree *sum)
{
    size_t longest = 0;
    for (size_t i = 0; i < node->child_count; i++) {
        const spl_trie_node *child = &node->children[i];
        sum->buckets |= spl_bucket_bit(child->member);
        if (child->child_count > 0) {
            sum->buckets |= spl_vocab_subtree(vocab, child)->buckets;
            longest = spl_max(longest, spl_vocab_subtree(vocab, child)->longest);
        } else {
            longest = spl_max(longest, count_characters(spl_vocab_piece(vocab, child->token)));
        }
    }
    sum->longest = (uint8_t)spl_min(longest, UINT8_MAX);
}

/* Children come after their parents, so a backward pass meets them first. */
static void sum_up_subtrees(sampler_vocab *vocab, size_t count)
{
    const spl_trie_node *nodes = vocab->nodes.data;
    spl_subtree *subtrees = vocab->subtrees.data;
    while (count-- > 0) {
        if (nodes[count].child_count > 0)
            sum_up_children(vocab, &nodes[count], &subtrees[nodes[count].children - nodes]);
    }
}

static bool build_trie(sampler_vocab *vocab, size_t count)
{
    const sampler_allocator *allocator = &vocab->allocator;
    spl_buffer paths = {0};
    if (!spl_buffer_resize(&vocab->nodes, allocator, count, sizeof(spl_trie_node)) ||
        !spl_buffer_resize(&vocab->subtrees, allocator, count, sizeof(spl_subtree)) ||
        !spl_buffer_resize(&paths, allocator, count, sizeof(trie_path)))
        return false;

    *(spl_trie_node *)vocab->nodes.data = (spl_trie_node){.byte = 0};
    *(trie_path *)paths.data = (trie_path){.end = (uint32_t)spl_token_count(&vocab->by_bytes)};
    for (size_t index = 0, made = 1; index < made; index++)
        made = expand_node(vocab, paths.data, index, made);
    spl_buffer_free(&paths, allocator);
    sum_up_subtrees(vocab, count);
    return true;
}

static bool build_short_masks(sampler_vocab *vocab)
{
    size_t masks = spl_min(vocab->longest, SPL_SLICE_DEPTH);
    if (masks == 0)
        return true;
    if (!spl_buffer_resize(&vocab->short_masks, &vocab->allocator, masks * vocab->words,
                           sizeof(uint32_t)))
        return false;

    uint32_t *bits = memset(vocab->short_masks.data, 0, vocab->short_masks.size);
    for (sampler_token token = 0; (size_t)token < vocab->count; token++) {
        size_t characters = count_characters(spl_vocab_piece(vocab, token));
        if (characters < masks)
            spl_mask_set(bits + characters * vocab->words, token);
    }
    for (size_t i = vocab->words; i < masks * vocab->words; i++)
        bits[i] |= bits[i - vocab->words];
    return true;
}

static bool list_tokens_with(const sampler_vocab *vocab, char byte, spl_buffer *list)
{
    const sampler_token *tokens = vocab->by_bytes.data;
    for (size_t i = 0; i < spl_token_count(&vocab->by_bytes); i++) {
        sampler_piece piece = spl_vocab_piece(vocab, tokens[i]);
        if (memchr(piece.bytes, byte, piece.length) &&
            !spl_buffer_append(list, &vocab->allocator, &tokens[i], sizeof tokens[i]))
            return false;
    }
    return true;
}

bool spl_vocab_index(sampler_vocab *vocab)
{
    if (!spl_buffer_resize(&vocab->next_duplicate, &vocab->allocator, vocab->count,
                           sizeof(sampler_token)))
        return false;
    if (!spl_sort_by_bytes(vocab, &vocab->other_tokens) ||
        !spl_sort_by_bytes(vocab, &vocab->by_bytes) || !spl_index_specials(vocab))
        return false;
    return build_trie(vocab, link_duplicates(vocab)) && build_short_masks(vocab) &&
           list_tokens_with(vocab, ',', &vocab->comma_tokens) &&
           list_tokens_with(vocab, '"', &vocab->quote_tokens);
}
