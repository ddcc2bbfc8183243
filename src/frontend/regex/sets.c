#include "frontend/regex/sets.h"

#include <string.h>

bool spl_set_push(spl_set_stack sets, uint32_t first, uint32_t last)
{
    spl_range range = {first, last};
    return spl_cursor_append(sets.cursor, sets.ranges, &range, sizeof range);
}

bool spl_set_normalize(spl_set_stack sets, size_t base)
{
    enum { STEPS_TO_SORT_A_RANGE = 2 };
    size_t count = spl_set_top(sets) - base;
    if (count < 2)
        return true;
    if (!spl_cursor_work(sets.cursor, STEPS_TO_SORT_A_RANGE * count))
        return false;
    count = spl_ranges_normalize((spl_range *)sets.ranges->data + base, count);
    sets.ranges->size = (base + count) * sizeof(spl_range);
    return true;
}

bool spl_set_invert(spl_set_stack sets, size_t base)
{
    if (!spl_set_normalize(sets, base))
        return false;
    size_t middle = spl_set_top(sets);
    return spl_set_push(sets, 0, SPL_MAX_CODE_POINT) &&
           spl_set_combine(sets, base, middle, SPL_SET_SYMMETRIC_DIFFERENCE);
}

/* Range i starts at edge 2i and stops at edge 2i + 1, so an odd number of them leads into a set. */
static uint32_t set_edge_at(spl_set_stack sets, size_t edge, size_t end)
{
    const spl_range *ranges = sets.ranges->data;
    if (edge == 2 * end)
        return UINT32_MAX;
    return edge % 2 ? ranges[edge / 2].last + 1 : ranges[edge / 2].first;
}

bool spl_set_combine(spl_set_stack sets, size_t base, size_t middle, spl_set_operation operation)
{
    size_t top = spl_set_top(sets);
    if (top == base)
        return true;
    uint32_t first = 0;
    bool was_kept = false;
    for (size_t left = 2 * base, right = 2 * middle; left < 2 * middle || right < 2 * top;) {
        uint32_t on_left = set_edge_at(sets, left, middle);
        uint32_t on_right = set_edge_at(sets, right, top);
        uint32_t place = on_left < on_right ? on_left : on_right;
        left += on_left == place;
        right += on_right == place;

        bool is_kept = (unsigned)operation >> (left % 2 + 2 * (right % 2)) & 1;
        if (is_kept && !was_kept)
            first = place;
        if (was_kept && !is_kept && !spl_set_push(sets, first, place - 1))
            return false;
        was_kept = is_kept;
    }
    spl_range *ranges = sets.ranges->data;
    size_t count = spl_set_top(sets) - top;
    memmove(ranges + base, ranges + top, count * sizeof *ranges);
    sets.ranges->size = (base + count) * sizeof *ranges;
    return spl_cursor_work(sets.cursor, top - base);
}
