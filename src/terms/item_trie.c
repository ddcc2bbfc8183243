/*
 * All branches of a trie point into one array of its items. To give a branch its children is to
 * take the next head from each of its items, and to sort them by it. The children are then runs of
 * the branch's own items.
 *
 * The trie lies among the memos, and the terms that refer to a branch outlive those. So they hold
 * its name, by which it is found in a map, or else made again from the root down.
 */
#include "terms/item_trie.h"

#include "terms/bag_table.h"

enum { NAME_WORDS = sizeof(spl_branch_name) / sizeof(uint32_t) };

/* Looking through so many items is a step of work. */
enum { ITEMS_PER_WORK = 16 };

static bool may_be_complete(const spl_terms *terms, const spl_option *item)
{
    return spl_term_is_nullable(terms, item->front) && spl_term_is_nullable(terms, item->after);
}

static spl_item_branch *known_branch(const spl_terms *terms, spl_branch_name name)
{
    uint32_t key[NAME_WORDS] = {name.table, name.depth, name.item};
    return spl_tuple_map_get(&terms->item_branches, key, NAME_WORDS);
}

static bool note_branch(spl_terms *terms, spl_item_branch *branch)
{
    uint32_t key[NAME_WORDS] = {branch->name.table, branch->name.depth, branch->name.item};
    return spl_terms_put(terms, &terms->item_branches, key, NAME_WORDS, branch);
}

static spl_item_branch *root_branch(spl_terms *terms, spl_term table)
{
    spl_item_branch *root = known_branch(terms, (spl_branch_name){.table = table});
    if (root)
        return root;
    size_t count = spl_table_item_count(terms, table);
    spl_option *items = spl_terms_remember(terms, count * sizeof *items);
    root = spl_terms_remember(terms, sizeof *root);
    if (!items || !root)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        items[i] = (spl_option){SPL_EMPTY, spl_table_item(terms, table, i), SPL_EMPTY, i};
    *root = (spl_item_branch){.name.table = table, .items = items, .count = count};
    return note_branch(terms, root) ? root : NULL;
}

/* Moves the items that may be complete to the end, and returns how many others there are. */
static size_t set_complete_apart(const spl_terms *terms, spl_option *items, size_t count)
{
    size_t others = 0;
    for (size_t i = 0; i < count; i++) {
        spl_option item = items[i];
        if (!may_be_complete(terms, &item)) {
            items[i] = items[others];
            items[others++] = item;
        }
    }
    return others;
}

/* Lists the parent's children, as runs of `sorted`, which is to replace its items. */
static void list_children(spl_terms *terms, const spl_item_branch *parent, spl_option *sorted,
                          spl_buffer *children)
{
    for (size_t at = 0; at < parent->count && spl_terms_ok(terms);) {
        size_t end = at + spl_count_same_head(sorted + at, parent->count - at);
        for (size_t count = spl_max(set_complete_apart(terms, sorted + at, end - at), 1); at < end;
             at += count, count = 1) {
            spl_item_branch child = {
                .name = {parent->name.table, parent->name.depth + 1, UINT32_MAX},
                .head = sorted[at].head,
                .items = parent->items + at,
                .count = count};
            for (size_t i = at; i < at + count; i++)
                child.name.item = (uint32_t)spl_min(child.name.item, sorted[i].number);
            spl_terms_append(terms, children, &child, sizeof child);
        }
    }
}

/* It works on a copy of the items, so that a failure leaves the branch as it was. */
static bool add_children(spl_terms *terms, spl_item_branch *branch)
{
    size_t base = spl_scratch_top(terms);
    size_t size = branch->count * sizeof *branch->items;
    if (branch->children || !spl_terms_append(terms, &terms->scratch, branch->items, size))
        return spl_terms_ok(terms);

    spl_option *sorted = (spl_option *)spl_scratch_at(terms, base);
    spl_buffer children = {0};
    spl_take_heads(terms, sorted, branch->count);
    list_children(terms, branch, sorted, &children);
    spl_item_branch *kept = spl_terms_copy(terms, children.data, children.size);
    if (spl_terms_ok(terms)) {
        memcpy(branch->items, sorted, size);
        branch->children = kept;
        branch->child_count = SPL_BUFFER_COUNT(&children, spl_item_branch);
    }
    for (size_t i = 0; branch->children && i < branch->child_count; i++) {
        if (branch->children[i].count > 1)
            note_branch(terms, &branch->children[i]);
    }
    spl_buffer_free(&children, &terms->allocator);
    spl_scratch_cut(terms, base);
    return spl_terms_ok(terms);
}

static bool has_item(const spl_item_branch *branch, uint32_t item)
{
    for (size_t i = 0; i < branch->count; i++) {
        if (branch->items[i].number == item)
            return true;
    }
    return false;
}

const spl_item_branch *spl_item_branch_of(spl_terms *terms, spl_branch_name name)
{
    spl_item_branch *branch = known_branch(terms, name);
    if (branch)
        return add_children(terms, branch) ? branch : NULL;

    branch = root_branch(terms, name.table);
    while (branch && add_children(terms, branch) && branch->name.depth < name.depth &&
           spl_terms_work(terms, 1 + branch->count / ITEMS_PER_WORK)) {
        for (branch = branch->children; !has_item(branch, name.item);)
            branch++;
    }
    return spl_terms_ok(terms) ? branch : NULL;
}
