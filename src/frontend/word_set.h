/* Sets of 32-bit words, such as terms or code points, as sorted arrays. */
#ifndef SPL_FRONTEND_WORD_SET_H
#define SPL_FRONTEND_WORD_SET_H

#include "base/tuples.h"

/* Sorts the words and keeps one of each. Returns how many are left. */
static inline size_t spl_make_word_set(uint32_t *words, size_t count)
{
    spl_sort_tuples(words, count, 1);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || words[i] != words[kept - 1])
            words[kept++] = words[i];
    }
    return kept;
}

#endif
