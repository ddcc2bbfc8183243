/* The rule names of a GBNF text, found by hash. */
#ifndef SPL_SYNTAX_GBNF_NAMES_H
#define SPL_SYNTAX_GBNF_NAMES_H

#include "syntax/cursor.h"

typedef struct spl_gbnf_name {
    sampler_text text;      /* where it first appears */
    const char *defined_at; /* NULL if the grammar has not defined it yet */
    spl_term term;
    bool predefined;
} spl_gbnf_name;

/* All zeros is an empty table. */
typedef struct spl_gbnf_names {
    spl_buffer entries; /* spl_gbnf_name, in order of first appearance */
    uint32_t *slots;    /* an entry's index plus one, or 0 */
    size_t slot_count;  /* a power of two */
} spl_gbnf_names;

/*
 * The entry for `text`, which must outlive the table. A new one gets a new rule as its term. The
 * pointer is valid until the next call, and NULL on failure.
 */
spl_gbnf_name *spl_gbnf_names_enter(spl_gbnf_names *names, const spl_cursor *cursor,
                                    sampler_text text);

/* The earliest name that is neither defined nor predefined, or NULL. */
const spl_gbnf_name *spl_gbnf_names_undefined(const spl_gbnf_names *names);

void spl_gbnf_names_free(spl_gbnf_names *names, const sampler_allocator *allocator);

#endif
