/*
 * Making each term once, and dropping those that no matcher needs.
 *
 * Nodes and their lists lie in two growing arrays, and a hash table finds a node by its contents.
 * The grammar's own terms come first and are permanent. Those after them are states that reading
 * has built, which a collection may drop. It marks from the matchers' states, slides the marked
 * terms down in order, and fills the table afresh. As children come before their parents, one sweep
 * downwards marks and one upwards moves, so it needs no stack and no memory, and cannot fail.
 */
#include "terms/store.h"

#include <string.h>

enum { FIRST_NODES = 1024, MAX_TERMS = 1 << 27, MAX_WORDS = 1 << 29 };

/*
 * A slot of the table has a term in its low bits, and the top bits of that term's hash above. So
 * a probe seldom has to look at a node that is not the one it wants.
 */
#define TAG_BITS (~(uint32_t)(MAX_TERMS - 1))

/* Making a term is this much work, so that the work limit also bounds memory. */
enum { WORK_PER_TERM = 2 };

/* A longer search of the table counts as work, since a text can be made to collide. */
enum { FREE_PROBES = 32 };

/* ---- The children of a node ----------------------------------------------------------------- */

typedef struct operand_layout {
    uint8_t terms; /* how many of the operands are terms */
    enum { NO_LIST, LIST_OF_WORDS, LIST_OF_TERMS } list;
} operand_layout;

static inline operand_layout layout_of(const spl_node *node)
{
    switch (spl_node_kind(node)) {
    case SPL_TERM_CHARS:
    case SPL_TERM_TOKENS:
        return (operand_layout){0, LIST_OF_WORDS};
    case SPL_TERM_BAG:
        return (operand_layout){1, LIST_OF_WORDS};
    case SPL_TERM_CHOICE:
    case SPL_TERM_BAG_ITEMS:
    case SPL_TERM_FREE_TEXT:
    case SPL_TERM_RECORD:
        return (operand_layout){0, LIST_OF_TERMS};
    case SPL_TERM_REPEAT:
    case SPL_TERM_BAG_PICK:
    case SPL_TERM_LEADING_SPACE:
        return (operand_layout){1, NO_LIST};
    case SPL_TERM_THEN:
    case SPL_TERM_BOTH:
    case SPL_TERM_EXCEPT:
    case SPL_TERM_THEN_RESUME:
        return (operand_layout){2, NO_LIST};
    case SPL_TERM_WITHIN:
        return (operand_layout){3, NO_LIST};
    case SPL_TERM_CONSTANT:
    case SPL_TERM_RULE:
    case SPL_TERM_CALL:
    case SPL_TERM_MULTIPLES:
    case SPL_TERM_JUMP:
        break;
    }
    return (operand_layout){0, NO_LIST};
}

size_t spl_children_of(const spl_terms *terms, spl_node *node, spl_term **children)
{
    operand_layout layout = layout_of(node);
    bool are_listed = layout.list == LIST_OF_TERMS;
    *children = are_listed ? spl_list_of(terms, node) : node->operands;
    return are_listed ? spl_list_length(node) : layout.terms;
}

spl_term spl_child_at(const spl_terms *terms, spl_term term, size_t index)
{
    spl_term *children;
    size_t count = spl_children_of(terms, spl_node_of(terms, term), &children);
    return index < count ? children[index] : SPL_UNKNOWN;
}

/* ---- Hash-consing --------------------------------------------------------------------------- */

SPL_INLINE uint32_t hash_node(const spl_node *node, const uint32_t *list)
{
    uint64_t hash =
        spl_hash_step(node->kind, (uint64_t)node->operands[0] << 32 | node->operands[2]);
    if (list)
        return spl_hash_words(hash, list, spl_list_length(node));
    return (uint32_t)(spl_hash_step(hash, node->operands[1]) >> 32);
}

static size_t table_slots(const spl_terms *terms)
{
    return SPL_BUFFER_COUNT(&terms->table, spl_term);
}

static spl_term *slot_at(const spl_terms *terms, size_t index)
{
    return (spl_term *)terms->table.data + (index & (table_slots(terms) - 1));
}

static void refill_table(spl_terms *terms)
{
    memset(terms->table.data, 0, terms->table.size);
    for (spl_term term = SPL_EMPTY + 1; term < spl_terms_count(terms); term++) {
        uint32_t hash = spl_node_of(terms, term)->hash;
        size_t index = hash;
        while (*slot_at(terms, index))
            index++;
        *slot_at(terms, index) = term | (hash & TAG_BITS);
    }
}

/* Leaves the table as it was if memory runs out. Otherwise it must be refilled. */
static bool size_table(spl_terms *terms)
{
    size_t slots = (size_t)2 * FIRST_NODES;
    while (slots <= 2 * spl_terms_count(terms))
        slots *= 2;
    spl_buffer table = {0};
    if (slots == table_slots(terms))
        return true;
    if (!spl_buffer_resize(&table, &terms->allocator, slots, sizeof(spl_term)))
        return false;
    spl_buffer_free(&terms->table, &terms->allocator);
    terms->table = table;
    return true;
}

/*
 * The capacity for an array that must grow to `size`. Only the part beyond `permanent` doubles, so
 * that a large grammar does not inflate its cache. But growing copies the whole array, so it grows
 * by at least an eighth of the whole.
 */
static size_t roomy_capacity(size_t size, size_t permanent)
{
    return size + spl_max(spl_max(size - permanent, size / 8), FIRST_NODES * sizeof(spl_node) / 4);
}

/* Readers may hold the old array, which is why it outlasts them, and gains no node meanwhile. */
static bool move_nodes(spl_terms *terms, size_t capacity)
{
    spl_buffer old = terms->nodes;
    void *moved = spl_allocate(&terms->allocator, capacity);
    if (!moved)
        return false;
    memcpy(moved, old.data, old.size);
    spl_publish_pointer(&terms->nodes.data, moved);
    terms->nodes.capacity = capacity;
    spl_readers_outwait(&terms->readers);
    spl_buffer_free(&old, &terms->allocator);
    return true;
}

static bool make_room_for_node(spl_terms *terms)
{
    size_t size = terms->nodes.size + sizeof(spl_node);
    return size <= terms->nodes.capacity ||
           move_nodes(terms, roomy_capacity(size, terms->permanent * sizeof(spl_node)));
}

static bool make_room_for_list(spl_terms *terms, size_t list_size)
{
    size_t size = terms->words.size + list_size;
    return size <= terms->words.capacity ||
           spl_buffer_fit(&terms->words, &terms->allocator,
                          roomy_capacity(size, terms->permanent_words * sizeof(uint32_t)));
}

SPL_INLINE spl_term add_node(spl_terms *terms, spl_node node, const uint32_t *list, spl_term *slot)
{
    size_t count = spl_terms_count(terms);
    size_t first_word = SPL_BUFFER_COUNT(&terms->words, uint32_t);
    size_t list_size = list ? spl_list_length(&node) * sizeof *list : 0;
    if (count == MAX_TERMS || first_word > MAX_WORDS)
        return spl_terms_fail(terms, SAMPLER_ERROR_LIMIT, "the grammar has too many terms");
    if (!make_room_for_node(terms) || !make_room_for_list(terms, list_size))
        return spl_terms_fail_memory(terms);

    if (list) {
        node.list.start = (uint32_t)first_word;
        spl_buffer_append(&terms->words, &terms->allocator, list, list_size);
    }
    terms->nodes.size += sizeof node;
    *spl_node_of(terms, (spl_term)count) = node;
    spl_fill_properties(terms, spl_node_of(terms, (spl_term)count));
    *slot = (spl_term)count | (node.hash & TAG_BITS);
    return (spl_term)count;
}

SPL_INLINE bool is_same_node(const spl_terms *terms, const spl_node *old, const spl_node *node,
                             const uint32_t *list)
{
    if (old->hash != node->hash || old->kind != node->kind ||
        old->operands[0] != node->operands[0] || old->operands[2] != node->operands[2])
        return false;
    if (!list)
        return old->operands[1] == node->operands[1];
    return memcmp(spl_list_of(terms, old), list, spl_list_length(node) * sizeof *list) == 0;
}

SPL_INLINE spl_term intern_node(spl_terms *terms, spl_node node, const uint32_t *list)
{
    if (!spl_terms_work(terms, WORK_PER_TERM + (list ? spl_list_length(&node) / 2 : 0)))
        return SPL_NOTHING;
    if (2 * spl_terms_count(terms) >= table_slots(terms)) {
        if (!size_table(terms))
            return spl_terms_fail_memory(terms);
        refill_table(terms);
    }
    node.hash = hash_node(&node, list);
    for (size_t probes = 0; probes < FREE_PROBES || spl_terms_work(terms, 1); probes++) {
        spl_term *slot = slot_at(terms, node.hash + probes);
        if (!*slot)
            return add_node(terms, node, list, slot);
        spl_term old = *slot ^ (node.hash & TAG_BITS);
        if (old < MAX_TERMS && is_same_node(terms, spl_node_of(terms, old), &node, list))
            return old;
    }
    return SPL_NOTHING;
}

spl_term spl_intern(spl_terms *terms, spl_term_kind kind, uint32_t a, uint32_t b, uint32_t c)
{
    return intern_node(terms, (spl_node){.kind = (uint8_t)kind, .operands = {a, b, c}}, NULL);
}

spl_term spl_intern_list(spl_terms *terms, spl_term_kind kind, uint32_t first_operand, size_t base)
{
    spl_node node = {.kind = (uint8_t)kind,
                     .list = {first_operand, 0, (uint32_t)(spl_scratch_top(terms) - base)}};
    spl_scratch_cut(terms, base);
    return intern_node(terms, node, spl_scratch_at(terms, base));
}

/* ---- Life ----------------------------------------------------------------------------------- */

bool spl_terms_init(spl_terms *terms, const sampler_vocab *vocab,
                    const sampler_allocator *allocator)
{
    static const spl_node constants[] = {
        [SPL_NOTHING] = {.flags = SPL_FINITE | SPL_STARTS_FLAT},
        [SPL_EMPTY] = {.flags = SPL_FINITE | SPL_STARTS_FLAT | SPL_NULLABLE},
    };
    *terms = (spl_terms){.allocator = *allocator, .vocab = vocab};
    spl_turns_init(&terms->turns);
    spl_readers_init(&terms->readers);
    return spl_buffer_reserve(&terms->nodes, allocator, FIRST_NODES * sizeof(spl_node)) &&
           spl_buffer_reserve(&terms->words, allocator, FIRST_NODES * sizeof(uint32_t)) &&
           spl_buffer_reserve(&terms->scratch, allocator, FIRST_NODES) &&
           spl_buffer_append(&terms->nodes, allocator, constants, sizeof constants);
}

static void free_memos(spl_terms *terms)
{
    spl_arena_free(&terms->memos, &terms->allocator);
    spl_tuple_map_free(&terms->refinements, &terms->allocator);
    spl_tuple_map_free(&terms->relaxations, &terms->allocator);
    spl_tuple_map_free(&terms->item_branches, &terms->allocator);
    spl_tuple_map_free(&terms->unit_vertices, &terms->allocator);
    spl_buffer_free(&terms->pending, &terms->allocator);
    terms->gauges = NULL;
    terms->partition_builder = NULL;
    terms->partition_count = 0;
}

void spl_terms_free(spl_terms *terms)
{
    spl_buffer *buffers[] = {
        &terms->nodes,        &terms->words,           &terms->table,        &terms->rules,
        &terms->named_tokens, &terms->token_intervals, &terms->spelt_tokens, &terms->scratch,
    };
    for (size_t i = 0; i < SPL_COUNT_OF(buffers); i++)
        spl_buffer_free(buffers[i], &terms->allocator);
    free_memos(terms);
    spl_readers_destroy(&terms->readers);
    spl_turns_destroy(&terms->turns);
}

void spl_terms_forget(spl_terms *terms)
{
    if (terms->memos.bytes == 0)
        return;
    for (spl_term term = 0; term < spl_terms_count(terms); term++)
        spl_node_of(terms, term)->memo = NULL;
    free_memos(terms);
}

static size_t array_bytes(const spl_terms *terms)
{
    size_t table_share = spl_terms_count(terms) * 2 * sizeof(spl_term);
    return terms->nodes.size + terms->words.size + table_share;
}

void spl_terms_seal(spl_terms *terms)
{
    terms->permanent = spl_terms_count(terms);
    terms->permanent_words = SPL_BUFFER_COUNT(&terms->words, uint32_t);
    terms->bytes_after_collection = array_bytes(terms);
}

size_t spl_terms_permanent_bytes(const spl_terms *terms)
{
    return terms->permanent * (sizeof(spl_node) + 2 * sizeof(spl_term)) +
           terms->permanent_words * sizeof(uint32_t);
}

/* While an array doubles, the old and the new one together take three times its size. */
size_t spl_terms_cache_bytes(const spl_terms *terms)
{
    size_t growth = array_bytes(terms) - terms->bytes_after_collection;
    size_t maps = terms->refinements.slots.size + terms->relaxations.slots.size +
                  terms->item_branches.slots.size + terms->unit_vertices.slots.size;
    return terms->memos.bytes + 3 * (growth + maps);
}

/* ---- Collection ----------------------------------------------------------------------------- */

static void mark_root(spl_terms *terms, spl_term *root)
{
    if (*root >= terms->permanent)
        spl_node_of(terms, *root)->flags |= SPL_IS_MARKED;
}

/* During a collection the table is not needed for look-ups, and holds each term's new number. */
static void renumber_root(spl_terms *terms, spl_term *root)
{
    if (*root >= terms->permanent)
        *root = *slot_at(terms, *root);
}

static void visit_children(spl_terms *terms, spl_node *node, spl_root_visitor *visit)
{
    spl_term *children;
    for (size_t i = spl_children_of(terms, node, &children); i-- > 0;)
        visit(terms, &children[i]);
}

/* Keeps the order of the terms, so sorted lists stay sorted. */
static void compact_marked(spl_terms *terms)
{
    spl_term kept = (spl_term)terms->permanent;
    uint32_t kept_words = (uint32_t)terms->permanent_words;
    for (spl_term term = kept; term < spl_terms_count(terms); term++) {
        spl_node node = *spl_node_of(terms, term);
        if (!(node.flags & SPL_IS_MARKED))
            continue;
        node.flags ^= SPL_IS_MARKED;
        visit_children(terms, &node, renumber_root);

        uint32_t *list = NULL;
        if (layout_of(&node).list != NO_LIST) {
            list = memmove((uint32_t *)terms->words.data + kept_words, spl_list_of(terms, &node),
                           spl_list_length(&node) * sizeof *list);
            node.list.start = kept_words;
            kept_words += node.list.length;
        }
        node.hash = hash_node(&node, list);
        *spl_node_of(terms, kept) = node;
        *slot_at(terms, term) = kept++;
    }
    terms->nodes.size = kept * sizeof(spl_node);
    terms->words.size = kept_words * sizeof(uint32_t);
}

/* If memory runs out, the larger array serves as well. */
static void shrink(spl_terms *terms, spl_buffer *buffer, size_t permanent)
{
    size_t enough = roomy_capacity(buffer->size, permanent);
    if (buffer->capacity > enough + 4 * (enough - buffer->size))
        spl_buffer_fit(buffer, &terms->allocator, enough);
}

void spl_terms_collect(spl_terms *terms, void (*each_root)(void *context, spl_root_visitor *visit),
                       void *context)
{
    spl_terms_forget(terms);
    if (spl_terms_count(terms) == terms->permanent)
        return;

    each_root(context, mark_root);
    for (spl_term term = (spl_term)spl_terms_count(terms); term-- > terms->permanent;) {
        if (spl_term_has(terms, term, SPL_IS_MARKED))
            visit_children(terms, spl_node_of(terms, term), mark_root);
    }
    compact_marked(terms);
    each_root(context, renumber_root);

    shrink(terms, &terms->nodes, terms->permanent * sizeof(spl_node));
    shrink(terms, &terms->words, terms->permanent_words * sizeof(uint32_t));
    shrink(terms, &terms->scratch, 0);
    size_table(terms);
    refill_table(terms);
    terms->bytes_after_collection = array_bytes(terms);
}
