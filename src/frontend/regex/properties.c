#include "frontend/regex/properties.h"

#include "frontend/regex/categories.h"
#include "frontend/regex/property_table.h"

#include <string.h>

/* A walk reads a whole table, however little it finds. */
enum { TABLE_WALK_STEPS = 256 };

/* ---- The tables ----------------------------------------------------------------------------- */

static bool push_categories(spl_set_stack sets, spl_categories wanted)
{
    size_t base = spl_set_top(sets);
    spl_category_walk walk = {.wanted = wanted};
    for (spl_range range; wanted && spl_category_walk_next(&walk, &range);) {
        if (!spl_set_push(sets, range.first, range.last))
            return false;
    }
    return spl_cursor_work(sets.cursor, TABLE_WALK_STEPS + spl_set_top(sets) - base);
}

static uint32_t take_table_number(const uint8_t **at)
{
    uint32_t number = 0;
    do
        number = number << 7 | (**at & 0x7FU);
    while (*(*at)++ & 0x80);
    return number;
}

/* Flips the characters of a table's set number `index` in the set from `base` on. */
static bool flip_listed_set(spl_set_stack sets, size_t base, const uint8_t *at, size_t index)
{
    uint32_t size = take_table_number(&at);
    for (; index > 0; index--) {
        at += size;
        size = take_table_number(&at);
    }
    size_t middle = spl_set_top(sets);
    uint32_t place = 0;
    for (const uint8_t *end = at + size; at < end;) {
        uint32_t first = place + take_table_number(&at);
        place = first + take_table_number(&at);
        if (!spl_set_push(sets, first, place - 1))
            return false;
    }
    return spl_set_combine(sets, base, middle, SPL_SET_SYMMETRIC_DIFFERENCE);
}

/* ---- Names ---------------------------------------------------------------------------------- */

static bool find_property_name(const char *names, const char *name, size_t *index)
{
    for (*index = 0; *names;) {
        size_t length = strcspn(names, "= ");
        if (length == strlen(name) && memcmp(names, name, length) == 0)
            return true;
        *index += names[length] == ' ';
        names += length + 1;
    }
    return false;
}

/* Spells a name as the tables do. False if it is longer than any. */
static bool simplify_property_name(sampler_text name, char *simple, size_t capacity)
{
    size_t length = 0;
    for (size_t i = 0; i < name.length; i++) {
        char byte = name.bytes[i];
        if (byte == ' ' || byte == '_' || byte == '-')
            continue;
        if (byte == '\0' || length + 1 == capacity)
            return false;
        simple[length++] = (char)(spl_is_letter(byte) ? byte | 0x20 : byte);
    }
    simple[length] = '\0';
    return true;
}

bool spl_push_property(spl_set_stack sets, sampler_text name, bool *is_known)
{
    enum { CATEGORY, SCRIPT, EXTENSIONS, ANY_KIND };
    static const char kinds[] = "gc=generalcategory sc=script scx=scriptextensions ";
    char simple[64];
    *is_known = false;
    if (!simplify_property_name(name, simple, sizeof simple))
        return true;

    char *value = simple;
    char *mark = strpbrk(simple, "=:");
    size_t kind = ANY_KIND;
    if (mark) {
        *mark = '\0';
        value = mark + 1;
        if (!find_property_name(kinds, simple, &kind))
            return true;
    }

    *is_known = true;
    size_t base = spl_set_top(sets);
    size_t index;
    spl_categories categories = spl_categories_named(value);
    if (categories && (kind == CATEGORY || kind == ANY_KIND))
        return push_categories(sets, categories);
    if (kind == ANY_KIND && find_property_name(binary_property_names, value, &index)) {
        return push_categories(sets, binary_property_categories[index]) &&
               flip_listed_set(sets, base, binary_property_sets, index);
    }
    if (kind != CATEGORY && find_property_name(script_names, value, &index)) {
        return spl_cursor_work(sets.cursor, TABLE_WALK_STEPS) &&
               flip_listed_set(sets, base, script_sets, 2 * index) &&
               (kind != EXTENSIONS || flip_listed_set(sets, base, script_sets, 2 * index + 1));
    }
    *is_known = false;
    return true;
}

/* ---- Cases ---------------------------------------------------------------------------------- */

static bool set_touches(spl_set_stack sets, size_t base, size_t count, uint32_t first,
                        uint32_t span)
{
    const spl_range *ranges = sets.ranges->data;
    return spl_ranges_touch(ranges + base, count, (spl_range){first, first + span});
}

/* Adds what the characters of a normal set fold to or, going `back`, what folds to them. */
static bool follow_foldings(spl_set_stack sets, size_t base, bool back)
{
    enum { LOOKS_PER_STEP = 8 };
    size_t count = spl_set_top(sets) - base;
    size_t looks = SPL_COUNT_OF(folding_runs);
    for (size_t i = 0; i < SPL_COUNT_OF(folding_runs); i++) {
        struct folding_run run = folding_runs[i];
        uint32_t folded = run.first + (uint32_t)run.shift;
        uint32_t from = back ? folded : run.first;
        uint32_t to = back ? run.first : folded;
        if (!set_touches(sets, base, count, from, run.span))
            continue;
        for (uint32_t offset = 0; offset <= run.span; offset += run.stride, looks++) {
            bool is_missing = set_touches(sets, base, count, from + offset, 0) &&
                              !set_touches(sets, base, count, to + offset, 0);
            if (is_missing && !spl_set_push(sets, to + offset, to + offset))
                return false;
        }
    }
    return spl_cursor_work(sets.cursor, looks / LOOKS_PER_STEP) && spl_set_normalize(sets, base);
}

bool spl_add_other_cases(spl_set_stack sets, size_t base)
{
    return spl_set_top(sets) == base ||
           (spl_set_normalize(sets, base) && follow_foldings(sets, base, false) &&
            follow_foldings(sets, base, true));
}
