/*
 * Boolean functions of paths (paths.h), as reduced and ordered binary decision diagrams (Bryant,
 * 1986). Equal functions are one record, which is why an automaton whose states hold them is
 * finite.
 */
#ifndef SPL_FRONTEND_REGEX_CONDITIONS_H
#define SPL_FRONTEND_REGEX_CONDITIONS_H

#include "frontend/regex/records.h"

typedef uint32_t spl_path_condition;
enum { SPL_NEVER, SPL_ALWAYS };

/* The key of a decision. Both of its outcomes ask only about paths with lower numbers. */
enum { SPL_DECIDING_PATH, SPL_IF_FAILING, SPL_IF_HOLDING };

/* Makes the two constants, which must be the first records. */
void spl_conditions_init(spl_records *records);

/* That the rest of the text matches this path. */
spl_path_condition spl_condition_on(spl_records *records, uint32_t path);

spl_path_condition spl_condition_if(spl_records *records, spl_path_condition test,
                                    spl_path_condition then, spl_path_condition otherwise);

static inline spl_path_condition spl_condition_and(spl_records *records, spl_path_condition one,
                                                   spl_path_condition other)
{
    return spl_condition_if(records, one, other, SPL_NEVER);
}

static inline spl_path_condition spl_condition_or(spl_records *records, spl_path_condition one,
                                                  spl_path_condition other)
{
    return spl_condition_if(records, one, SPL_ALWAYS, other);
}

#endif
