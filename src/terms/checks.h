/*
 * No term can say that the items of an array differ, or the keys of an object. So a front end
 * writes such a container with *checked* punctuation (spl_term_checked), which reads like any
 * other, and grammar/guard.h remembers the text. Here it learns what a state has checked.
 */
#ifndef SPL_TERMS_CHECKS_H
#define SPL_TERMS_CHECKS_H

#include "terms/memo.h"

/* The bytes that can be checked. Those from SPL_CHECK_COMMA on follow an item or a key. */
typedef enum spl_check {
    SPL_CHECK_ARRAY,
    SPL_CHECK_OBJECT,
    SPL_CHECK_COMMA,
    SPL_CHECK_COLON,
    SPL_CHECK_ARRAY_END,
    SPL_NO_CHECK
} spl_check;

static inline spl_check spl_check_of(unsigned byte)
{
    switch (byte) {
    case '[':
        return SPL_CHECK_ARRAY;
    case '{':
        return SPL_CHECK_OBJECT;
    case ',':
        return SPL_CHECK_COMMA;
    case ':':
        return SPL_CHECK_COLON;
    case ']':
        return SPL_CHECK_ARRAY_END;
    default:
        return SPL_NO_CHECK;
    }
}

/* It hangs on a term's memo. */
typedef struct spl_checks {
    /* For a byte that some parse reads as checked, the derivative without those; or SPL_UNKNOWN. */
    spl_term unchecked[SPL_NO_CHECK];

    /* grammar/outlook.c publishes its results here. They start as zeros. */
    uint32_t room;
    const struct spl_suspects *suspects[2];
} spl_checks;

/* NULL on failure. */
spl_checks *spl_checks_of(spl_terms *terms, spl_term term);

#endif
