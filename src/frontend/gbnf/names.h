/* The rule names of a GBNF text. */
#ifndef SPL_FRONTEND_GBNF_NAMES_H
#define SPL_FRONTEND_GBNF_NAMES_H

#include "base/arena.h"
#include "frontend/cursor.h"
#include "frontend/index.h"

typedef struct spl_gbnf_name {
    struct spl_gbnf_name *previous; /* in order of first appearance */
    sampler_text text;              /* where it first appears */
    const char *defined_at;         /* NULL if the grammar has not defined it yet */
    spl_term term;
    bool predefined; /* by the front end's named rules */

    /* For EBNF's lazy rules, which are read again with the rules that they use put in. */
    const char *body_at;
    bool is_lazy;
    bool is_being_inlined, is_inlined;
    spl_term inlined;
} spl_gbnf_name;

/* All zeros is an empty table. */
typedef struct spl_gbnf_names {
    spl_index index;
    spl_arena entries;
    spl_gbnf_name *last;
} spl_gbnf_names;

/*
 * The entry for `text`, which must outlive the table, or NULL on failure. A new one that is not
 * predefined gets a new rule as its term.
 */
spl_gbnf_name *spl_gbnf_names_enter(spl_gbnf_names *names, const spl_cursor *cursor,
                                    sampler_text text);

/* The earliest name that is neither defined nor predefined, or NULL. */
const spl_gbnf_name *spl_gbnf_names_undefined(const spl_gbnf_names *names);

void spl_gbnf_names_free(spl_gbnf_names *names, const spl_front_end *front);

#endif
