#include "base/tuples.h"

#include "base/compiler.h"

#include <string.h>

/* ---- Sorting -------------------------------------------------------------------------------- */

SPL_INLINE bool tuple_before(const uint32_t *a, const uint32_t *b, size_t width)
{
    for (size_t i = 0; i + 1 < width; i++) {
        if (a[i] != b[i])
            return a[i] < b[i];
    }
    return a[width - 1] < b[width - 1];
}

SPL_INLINE void swap_tuples(uint32_t *a, uint32_t *b, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        uint32_t word = a[i];
        a[i] = b[i];
        b[i] = word;
    }
}

static void sift_down(uint32_t *heap, size_t parent, size_t count, size_t width)
{
    for (size_t child = 2 * parent + 1; child < count; child = 2 * parent + 1) {
        uint32_t *larger = heap + child * width;
        if (child + 1 < count && tuple_before(larger, larger + width, width)) {
            larger += width;
            child++;
        }
        if (!tuple_before(heap + parent * width, larger, width))
            return;
        swap_tuples(heap + parent * width, larger, width);
        parent = child;
    }
}

static void heap_sort(uint32_t *words, size_t count, size_t width)
{
    for (size_t i = count / 2; i-- > 0;)
        sift_down(words, i, count, width);
    while (count-- > 1) {
        swap_tuples(words, words + count * width, width);
        sift_down(words, 0, count, width);
    }
}

/*
 * Most input is short or nearly in order, so insertion sort goes first. After 8 moves a tuple it
 * gives way to heapsort, which keeps the worst case at n log n.
 */
void spl_sort_tuples(uint32_t *words, size_t count, size_t width)
{
    size_t moves_left = 8 * count;
    for (size_t i = 1; i < count; i++) {
        uint32_t *tuple = words + i * width;
        for (; tuple > words && tuple_before(tuple, tuple - width, width); tuple -= width) {
            if (moves_left-- == 0) {
                heap_sort(words, count, width);
                return;
            }
            swap_tuples(tuple, tuple - width, width);
        }
    }
}

/* ---- The map -------------------------------------------------------------------------------- */

typedef struct tuple_slot {
    const uint32_t *key;
    void *value; /* NULL in a free slot */
    uint32_t length;
    uint32_t hash;
} tuple_slot;

static size_t slot_count(const spl_tuple_map *map)
{
    return SPL_BUFFER_COUNT(&map->slots, tuple_slot);
}

/* The slot that has the key, or the free one where it belongs. */
static tuple_slot *probe(const spl_tuple_map *map, const tuple_slot *wanted)
{
    for (size_t i = wanted->hash;; i++) {
        tuple_slot *slot = (tuple_slot *)map->slots.data + (i & (slot_count(map) - 1));
        if (!slot->value || (slot->hash == wanted->hash && slot->length == wanted->length &&
                             memcmp(slot->key, wanted->key, slot->length * sizeof(uint32_t)) == 0))
            return slot;
    }
}

void *spl_tuple_map_get(const spl_tuple_map *map, const uint32_t *key, size_t length)
{
    tuple_slot wanted = {key, NULL, (uint32_t)length, spl_hash_words(0, key, length)};
    return map->count ? probe(map, &wanted)->value : NULL;
}

static bool grow_map(spl_tuple_map *map, const sampler_allocator *allocator)
{
    spl_tuple_map larger = {.count = map->count};
    size_t slots = spl_max(2 * slot_count(map), 64);
    if (!spl_buffer_resize(&larger.slots, allocator, slots, sizeof(tuple_slot)))
        return false;
    memset(larger.slots.data, 0, larger.slots.size);

    const tuple_slot *old = map->slots.data;
    for (size_t i = 0; i < slot_count(map); i++) {
        if (old[i].value)
            *probe(&larger, &old[i]) = old[i];
    }
    spl_tuple_map_free(map, allocator);
    *map = larger;
    return true;
}

bool spl_tuple_map_put(spl_tuple_map *map, const sampler_allocator *allocator, const uint32_t *key,
                       size_t length, void *value)
{
    if (2 * map->count >= slot_count(map) && !grow_map(map, allocator))
        return false;
    tuple_slot entry = {key, value, (uint32_t)length, spl_hash_words(0, key, length)};
    tuple_slot *slot = probe(map, &entry);
    map->count += !slot->value;
    *slot = entry;
    return true;
}

void spl_tuple_map_free(spl_tuple_map *map, const sampler_allocator *allocator)
{
    spl_buffer_free(&map->slots, allocator);
    map->count = 0;
}
