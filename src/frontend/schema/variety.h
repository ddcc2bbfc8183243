/*
 * Counting the distinct values that a schema has. A container can demand entries that differ only
 * if there are enough of them. Each count is a lower bound, and stops at `enough`.
 */
#ifndef SPL_FRONTEND_SCHEMA_VARIETY_H
#define SPL_FRONTEND_SCHEMA_VARIETY_H

#include "frontend/schema/cases.h"

/* Of the values that satisfy all of a list. */
uint64_t spl_count_values(spl_schema *schema, const spl_formulas *list, uint32_t enough);

typedef struct spl_text_count {
    uint64_t count;
    bool is_exact; /* there are no more */
} spl_text_count;

/* Of the strings that a term matches, with their quotes or without. */
spl_text_count spl_count_strings(spl_schema *schema, spl_term strings, uint32_t enough);

#endif
