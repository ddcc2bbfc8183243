/*
 * If every run of a loop leads to the same state, that state cannot tell `.",` from `)",`: only the
 * suffix `",` matters. Many tokens share few suffixes, so a trie of those is far quicker to walk
 * than the ways to all the exits.
 *
 * Algorithm
 *
 * This is the union of tries. The nodes to merge are sorted by byte. Those with the same byte
 * become one merged node, which lists all their tokens, and whose children are the union of theirs.
 *
 *     exits of  ."  .",  )",  )"}          "  [."] -+- ,  [.",  )",]
 *                                                   +- }  [)"}]
 *
 * Optimisations
 *
 * - A node that is alone with its byte is copied as it is, and still points into the vocabulary's
 *   trie. So only what overlaps takes memory.
 * - A merged node's tokens lie just before its children, so one pointer finds both.
 *
 * The recursion is as deep as the longest suffix that two tokens share. Past SPL_SLICE_DEPTH it
 * gives up, and the slice does without.
 */
#include "vocab/suffixes.h"

#include <string.h>

static size_t stack_top(const spl_suffixes *s)
{
    return SPL_BUFFER_COUNT(&s->stack, spl_trie_node);
}

static spl_trie_node *stack_at(const spl_suffixes *s, size_t index)
{
    return (spl_trie_node *)s->stack.data + index;
}

static void append_to(spl_suffixes *s, spl_buffer *buffer, const void *data, size_t size)
{
    s->failed |= !spl_buffer_append(buffer, &s->vocab->allocator, data, size);
}

/* Sorts the nodes from `first` on by their bytes. */
SPL_NOINLINE void sort_top(spl_suffixes *s, size_t first)
{
    size_t count = stack_top(s) - first;
    if (count < 2)
        return;
    s->failed |= !spl_buffer_reserve(&s->stack, &s->vocab->allocator,
                                     s->stack.size + count * sizeof(spl_trie_node));
    if (s->failed)
        return;

    spl_trie_node *nodes = stack_at(s, first);
    const spl_trie_node *unsorted = memcpy(nodes + count, nodes, count * sizeof *nodes);
    uint32_t places[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++)
        places[unsorted[i].byte + 1]++;
    for (size_t byte = 1; byte <= UINT8_MAX; byte++)
        places[byte] += places[byte - 1];
    for (size_t i = 0; i < count; i++)
        nodes[places[unsorted[i].byte]++] = unsorted[i];
}

/*
 * Appends the tokens of these nodes to `placed`, and returns how many. Nodes come next, and must be
 * aligned, so the last token may be listed twice, which a mask does not mind. Only a token can have
 * broken the alignment, so there is one to repeat.
 */
static uint32_t place_tokens(spl_suffixes *s, size_t first, size_t end)
{
    size_t start = s->placed.size;
    for (size_t i = first; i < end; i++) {
        for (sampler_token token = stack_at(s, i)->token; token != SAMPLER_NO_TOKEN;) {
            append_to(s, &s->placed, &token, sizeof token);
            token = stack_at(s, i)->has_duplicates ? spl_vocab_duplicate(s->vocab, token)
                                                   : SAMPLER_NO_TOKEN;
        }
    }
    if (s->placed.size % _Alignof(spl_trie_node) != 0) {
        sampler_token last;
        memcpy(&last, (char *)s->placed.data + s->placed.size - sizeof last, sizeof last);
        append_to(s, &s->placed, &last, sizeof last);
    }
    return (uint32_t)((s->placed.size - start) / sizeof(sampler_token));
}

/*
 * Makes one node for those on the stack from `first` to `end`. The caller has pushed all their
 * children, from `base` on, and they are popped.
 */
static spl_trie_node merge_nodes(spl_suffixes *s, size_t first, size_t end, size_t base,
                                 unsigned depth)
{
    sort_top(s, base);
    s->is_too_deep |= depth > SPL_SLICE_DEPTH;
    size_t top = stack_top(s);
    size_t kept = base;
    for (size_t at = base, next; at < top && !s->failed && !s->is_too_deep; at = next) {
        spl_trie_node child = *stack_at(s, at);
        for (next = at + 1; next < top && stack_at(s, next)->byte == child.byte;)
            next++;
        if (next > at + 1) {
            for (size_t i = at; i < next; i++)
                append_to(s, &s->stack, stack_at(s, i)->children,
                          stack_at(s, i)->child_count * sizeof child);
            spl_trie_node merged = merge_nodes(s, at, next, top, depth + 1);
            merged.byte = child.byte;
            merged.member = child.member;
            child = merged;
        }
        *stack_at(s, kept++) = child;
    }

    spl_trie_node node = {.is_merged = true, .child_count = (kept - base) & 0x1FF};
    node.token_count = place_tokens(s, first, end);
    node.children_at = s->placed.size;
    if (kept > base)
        append_to(s, &s->placed, stack_at(s, base), (kept - base) * sizeof node);
    s->stack.size = base * sizeof node;
    return node;
}

void spl_suffixes_merge(spl_suffixes *suffixes)
{
    suffixes->root = merge_nodes(suffixes, 0, 0, 0, 0);
}

/* Turns the offsets of merged nodes into pointers. Copied nodes have theirs already. */
static void point_into(spl_trie_node *node, char *room)
{
    spl_trie_node *children = (void *)(room + node->children_at);
    node->children = children;
    for (size_t i = 0; i < node->child_count; i++) {
        if (children[i].is_merged)
            point_into(&children[i], room);
    }
}

spl_trie_node spl_suffixes_move(const spl_suffixes *suffixes, void *room)
{
    spl_trie_node root = suffixes->root;
    if (suffixes->placed.size > 0)
        memcpy(room, suffixes->placed.data, suffixes->placed.size);
    point_into(&root, room);
    return root;
}

void spl_suffixes_free(spl_suffixes *suffixes)
{
    spl_buffer_free(&suffixes->stack, &suffixes->vocab->allocator);
    spl_buffer_free(&suffixes->placed, &suffixes->vocab->allocator);
}
