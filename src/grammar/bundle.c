#include "grammar/bundle.h"

#include "grammar/derive.h"

/* Fewer members are walked one by one, and so are those further down. */
enum { MIN_MEMBERS = 4, MAX_DEPTH = 8 };

enum { BYTE_VALUES = 256 };

/* Counts the members' children by byte, and returns how many there are. */
static size_t count_children(const spl_bundle *bundle, uint32_t *counts, size_t *distinct)
{
    size_t total = 0;
    for (size_t i = 0; i < bundle->member_count; i++) {
        const spl_trie_node *member = &bundle->members[i];
        for (size_t j = 0; j < member->child_count; j++) {
            if (member->children[j].is_passage)
                continue;
            *distinct += counts[member->children[j].byte]++ == 0;
            total++;
        }
    }
    return total;
}

/* False on failure. */
SPL_NOINLINE bool split_bundle(spl_terms *terms, spl_bundle *bundle)
{
    uint32_t by_byte[BYTE_VALUES] = {0}; /* first a count, and then the place among the children */
    size_t distinct = 0;
    size_t total = count_children(bundle, by_byte, &distinct);
    size_t size = distinct * sizeof(spl_bundle) + total * sizeof(spl_trie_node);
    spl_bundle *children = spl_terms_remember(terms, spl_max(size, 1));
    if (!children)
        return false;

    spl_trie_node *room = (spl_trie_node *)(children + distinct);
    for (unsigned byte = 0; bundle->child_count < distinct; byte++) {
        if (by_byte[byte] == 0)
            continue;
        children[bundle->child_count] = (spl_bundle){.members = room, .byte = (uint8_t)byte};
        room += by_byte[byte];
        by_byte[byte] = bundle->child_count++;
    }
    for (size_t i = 0; i < bundle->member_count; i++) {
        const spl_trie_node *member = &bundle->members[i];
        for (size_t j = 0; j < member->child_count; j++) {
            if (member->children[j].is_passage)
                continue;
            spl_bundle *child = &children[by_byte[member->children[j].byte]];
            child->members[child->member_count++] = member->children[j];
        }
    }
    bundle->children = children;
    return true;
}

/* Lists the members' tokens, and then drops the members that lead no further. */
static void list_tokens(spl_walker *walker, spl_bundle *bundle)
{
    size_t base = walker->found.tokens.size;
    for (size_t i = 0; i < bundle->member_count; i++)
        spl_allow_node(walker, &bundle->members[i]);
    bundle->tokens = spl_layer_of_tokens(walker->terms, &walker->found, base);
    if (!spl_terms_ok(walker->terms))
        return;

    uint32_t kept = 0;
    for (size_t i = 0; i < bundle->member_count; i++) {
        bundle->members[kept] = bundle->members[i];
        kept += bundle->members[i].child_count > 0;
    }
    bundle->member_count = kept;
    bundle->is_listed = true;
}

static void walk_at_depth(spl_walker *walker, spl_bundle *bundle, spl_term state, unsigned depth)
{
    spl_terms *terms = walker->terms;
    const spl_memo *memo = bundle->member_count > 0 ? spl_memo_of(terms, state) : NULL;
    if (!memo)
        return;

    /* A wide state is better served by the slices at each member. */
    bool has_slices = false;
    for (size_t i = 0; memo->partition->is_wide && i < bundle->member_count; i++)
        has_slices |= bundle->members[i].is_heavy;
    if (has_slices || bundle->member_count < MIN_MEMBERS || depth == MAX_DEPTH) {
        for (size_t i = 0; i < bundle->member_count; i++)
            spl_walk_narrow(walker, (spl_visit){&bundle->members[i], state});
        return;
    }
    if (!bundle->children && !split_bundle(terms, bundle))
        return;

    for (size_t i = 0; i < bundle->child_count && spl_terms_ok(terms); i++) {
        spl_bundle *child = &bundle->children[i];
        spl_term next = spl_derive(terms, state, child->byte);
        if (next == SPL_NOTHING)
            continue;
        if (!child->is_listed)
            list_tokens(walker, child);
        spl_add_layer(terms, &walker->found, child->tokens);
        if (spl_terms_ok(terms))
            walk_at_depth(walker, child, next, depth + 1);
    }
}

void spl_walk_bundle(spl_walker *walker, spl_bundle *bundle, spl_term state)
{
    walk_at_depth(walker, bundle, state, 0);
}
