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
 * Places the tokens of these nodes, the last twice if that aligns what follows. Nodes keep their
 * own alignment, whatever the width of a pointer, so only a token can have broken it.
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

/* One node for those from `first` to `end`. Their children, from `base` on, are popped. */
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
