#include "reference/earley.h"

#include "support/test.h"

/* A node that is being read, from column `origin` on. */
struct item {
    const struct node *node;
    uint32_t origin;
    uint32_t done;    /* parts read so far */
    uint32_t partial; /* the bytes of an unfinished character, the latest lowest */
    uint32_t next;    /* in its bucket: an index plus 1, or 0 */
};

struct column {
    size_t begin, end; /* its items */
    bool is_start;
};

/* ---- UTF-8 ---------------------------------------------------------------------------------- */

static const struct form {
    uint32_t lead_mask, lead_mark;
    struct range code_points;
} forms[] = {
    {0x80, 0x00, {0, 0x7F}},
    {0xE0, 0xC0, {0x80, 0x7FF}},
    {0xF0, 0xE0, {0x800, 0xFFFF}},
    {0xF8, 0xF0, {0x10000, MAX_CODE_POINT}},
};

/* The characters whose encoding starts with some bytes. `first > last` if there are none. */
struct decoded {
    struct range range;
    bool whole;
};

static struct decoded decode(uint32_t bytes)
{
    const struct decoded invalid = {{1, 0}, false};
    uint32_t tail = 0;
    uint32_t bits = 0;
    for (; bytes > 0xFF; bytes >>= 8, tail++) {
        if ((bytes & 0xC0) != 0x80)
            return invalid;
        bits |= (bytes & 0x3F) << (6 * tail);
    }
    for (uint32_t full_tail = tail; full_tail < COUNT_OF(forms); full_tail++) {
        const struct form *form = &forms[full_tail];
        if ((bytes & form->lead_mask) != form->lead_mark)
            continue;
        bits |= (bytes & ~form->lead_mask) << (6 * tail);
        uint32_t open_bits = 6 * (full_tail - tail);
        struct range range = {bits << open_bits, ((bits + 1) << open_bits) - 1};
        if (range.first < form->code_points.first)
            range.first = form->code_points.first;
        if (range.last > form->code_points.last)
            range.last = form->code_points.last;
        return (struct decoded){range, open_bits == 0};
    }
    return invalid;
}

/* ---- Items ---------------------------------------------------------------------------------- */

static bool is_finished(struct item item)
{
    switch (item.node->kind) {
    case NODE_EMPTY:
        return true;
    case NODE_SEQUENCE:
        return item.done == 2;
    case NODE_REPEAT: /* empty rounds make up any shortfall */
        return item.done >= item.node->min || item.node->first->nullable;
    default:
        return item.done == 1;
    }
}

static bool waits_for(struct item item, const struct node *part)
{
    const struct node *node = item.node;
    if (node->kind == NODE_SEQUENCE)
        return item.done < 2 && part == (item.done == 0 ? node->first : node->second);
    uint32_t most = node->kind == NODE_REPEAT ? node->max : 1;
    return item.done < most && (part == node->first || part == node->second);
}

/* A repeat without an upper bound stops counting at its lower one. */
static struct item advanced(struct item item)
{
    const struct node *node = item.node;
    bool counts = node->kind != NODE_REPEAT || node->max != UNBOUNDED || item.done < node->min;
    return (struct item){node, item.origin, .done = counts ? item.done + 1 : item.done};
}

/* ---- Columns -------------------------------------------------------------------------------- */

static void *with_room(void *array, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return array;
    *capacity = 2 * count + 64;
    void *larger = new_array(*capacity, size);
    if (count > 0)
        memcpy(larger, array, count * size);
    free(array);
    return larger;
}

static void open_column(struct earley *earley, bool is_start)
{
    earley->columns = with_room(earley->columns, earley->column_count, &earley->column_capacity,
                                sizeof *earley->columns);
    size_t begin = earley->item_count;
    earley->columns[earley->column_count++] = (struct column){begin, begin, is_start};
    memset(earley->buckets, 0, sizeof earley->buckets);
}

/* Adds an item to the newest column, unless it is there. */
static void add(struct earley *earley, struct item item)
{
    size_t hash = (size_t)(item.node - earley->tree->nodes) + 37 * item.origin + 11 * item.done;
    uint32_t *bucket = &earley->buckets[hash % EARLEY_BUCKETS];
    for (uint32_t link = *bucket; link != 0; link = earley->items[link - 1].next) {
        struct item other = earley->items[link - 1];
        earley->work++;
        if (other.node == item.node && other.origin == item.origin && other.done == item.done &&
            other.partial == item.partial)
            return;
    }
    earley->items =
        with_room(earley->items, earley->item_count, &earley->item_capacity, sizeof item);
    item.next = *bucket;
    earley->items[earley->item_count++] = item;
    *bucket = (uint32_t)earley->item_count;
}

/* An empty part is stepped over here, so `complete` only deals with parts that read something. */
static void predict(struct earley *earley, struct item item, const struct node *part, size_t here)
{
    if (!part || !part->productive || !waits_for(item, part))
        return;
    add(earley, (struct item){part, .origin = (uint32_t)here});
    if (part->nullable && item.node->kind != NODE_REPEAT)
        add(earley, advanced(item));
}

static void complete(struct earley *earley, struct item item)
{
    struct column origin = earley->columns[item.origin];
    for (size_t i = origin.begin; i < origin.end; i++)
        if (waits_for(earley->items[i], item.node))
            add(earley, advanced(earley->items[i]));
    earley->work += origin.end - origin.begin;
}

/* Adds all that follows from the items of the newest column. */
static size_t close_column(struct earley *earley)
{
    size_t here = earley->column_count - 1;
    size_t begin = earley->columns[here].begin;
    for (size_t i = begin; i < earley->item_count; i++) {
        struct item item = earley->items[i];
        predict(earley, item, item.node->first, here);
        predict(earley, item, item.node->second, here);
        if (is_finished(item) && item.origin != here)
            complete(earley, item);
    }
    earley->columns[here].end = earley->item_count;
    return earley->item_count > begin ? here : DEAD_COLUMN;
}

void earley_init(struct earley *earley, const struct tree *tree)
{
    *earley = (struct earley){.tree = tree};
    open_column(earley, false); /* DEAD_COLUMN */
}

void earley_free(struct earley *earley)
{
    free(earley->items);
    free(earley->columns);
}

void earley_truncate(struct earley *earley, size_t column_count)
{
    earley->column_count = column_count;
    earley->item_count = earley->columns[column_count - 1].end;
}

/* ---- Reading -------------------------------------------------------------------------------- */

size_t earley_start(struct earley *earley)
{
    const struct node *root = earley->tree->nodes;
    uint32_t here = (uint32_t)earley->column_count;
    open_column(earley, true);
    if (root->productive)
        add(earley, (struct item){root, .origin = here});
    return close_column(earley);
}

static bool expects(struct item item, enum node_kind terminal)
{
    return item.node->kind == terminal && item.done == 0;
}

size_t earley_byte(struct earley *earley, size_t column, unsigned char byte)
{
    struct column from = earley->columns[column];
    open_column(earley, false);
    for (size_t i = from.begin; i < from.end; i++) {
        struct item item = earley->items[i];
        if (!expects(item, NODE_CHARS))
            continue;
        item.partial = item.partial << 8 | byte;
        struct decoded decoded = decode(item.partial);
        if (node_has_char_in(item.node, decoded.range))
            add(earley, decoded.whole ? advanced(item) : item);
    }
    earley->work += from.end - from.begin;
    return close_column(earley);
}

/* Whether the item is a literal of one character, and the token a special one with those bytes. */
static bool spells(const struct earley *earley, struct item item, size_t token)
{
    const struct node *node = item.node;
    if (!earley->pieces || !(earley->pieces[token].flags & SAMPLER_PIECE_SPECIAL) ||
        !expects(item, NODE_CHARS) || item.partial != 0 || node->negated ||
        node->range_count != 1 || node->ranges[0].first != node->ranges[0].last)
        return false;
    char bytes[4];
    size_t length = encode_utf8(node->ranges[0].first, bytes);
    sampler_piece piece = earley->pieces[token];
    return piece.length == length && memcmp(piece.bytes, bytes, length) == 0;
}

size_t earley_end_token(struct earley *earley, size_t column, sampler_token token)
{
    struct column from = earley->columns[column];
    open_column(earley, false);
    for (size_t i = from.begin; i < from.end; i++)
        if (spells(earley, earley->items[i], (size_t)token))
            add(earley, advanced(earley->items[i]));
    return close_column(earley);
}

static bool expects_terminal(const struct earley *earley, size_t column)
{
    for (size_t i = earley->columns[column].begin; i < earley->columns[column].end; i++)
        if (expects(earley->items[i], NODE_TOKENS))
            return true;
    return false;
}

size_t earley_token(struct earley *earley, size_t column, sampler_token token, size_t as_text)
{
    bool may_be_spelt = earley->pieces && earley->pieces[token].flags;
    if (!may_be_spelt && !expects_terminal(earley, column))
        return as_text;
    struct column from = earley->columns[column];
    struct column other = earley->columns[as_text];
    open_column(earley, false);
    for (size_t i = from.begin; i < from.end; i++) {
        struct item item = earley->items[i];
        if ((expects(item, NODE_TOKENS) && node_has(item.node, (uint32_t)token)) ||
            spells(earley, item, (size_t)token))
            add(earley, advanced(item));
    }
    for (size_t i = other.begin; i < other.end; i++)
        add(earley, earley->items[i]);
    return close_column(earley);
}

bool earley_is_sentence(const struct earley *earley, size_t column)
{
    for (size_t i = earley->columns[column].begin; i < earley->columns[column].end; i++) {
        struct item item = earley->items[i];
        bool from_start = earley->columns[item.origin].is_start;
        if (item.node == earley->tree->nodes && from_start && is_finished(item))
            return true;
    }
    return false;
}

bool earley_expects_token(const struct earley *earley, size_t column)
{
    for (size_t token = 0; earley->pieces && token < earley->piece_count; token++)
        for (size_t i = earley->columns[column].begin; i < earley->columns[column].end; i++)
            if (spells(earley, earley->items[i], token))
                return true;
    return expects_terminal(earley, column);
}
