/*
 * Sets of characters, put together on a stack of ranges. A set is the ranges from the index `base`
 * to the top. Each call but the first leaves its set normal: sorted and merged.
 */
#ifndef SPL_FRONTEND_REGEX_SETS_H
#define SPL_FRONTEND_REGEX_SETS_H

#include "frontend/cursor.h"

typedef struct spl_set_stack {
    const spl_cursor *cursor;
    spl_buffer *ranges;
} spl_set_stack;

static inline size_t spl_set_top(spl_set_stack sets)
{
    return SPL_BUFFER_COUNT(sets.ranges, spl_range);
}

bool spl_set_push(spl_set_stack sets, uint32_t first, uint32_t last);
bool spl_set_normalize(spl_set_stack sets, size_t base);
bool spl_set_invert(spl_set_stack sets, size_t base);

/* Which characters stay. Bit 1 is for those only in the first set, 2 the second, and 3 both. */
typedef enum spl_set_operation {
    SPL_SET_INTERSECTION = 1 << 3,
    SPL_SET_DIFFERENCE = 1 << 1,
    SPL_SET_SYMMETRIC_DIFFERENCE = 1 << 1 | 1 << 2
} spl_set_operation;

/* Makes one set of two normal ones, the second of which starts at `middle`. */
bool spl_set_combine(spl_set_stack sets, size_t base, size_t middle, spl_set_operation operation);

#endif
