/*
 * The state of one schema's compilation, which has four phases:
 *
 *   document.h     finds the keywords, and where each "$ref" leads
 *   keywords.h     turns each schema into a formula: and, or and not over simple tests (formula.h)
 *   cases.h        splits a formula into cases, each a plain list of tests and their outcomes
 *   value_terms.h  gives each case a term, type by type
 *
 * The last two call each other, since the items and members of a case have formulas of their own.
 * For example, {"type": ["integer", "string"], "anyOf": [{"minimum": 5}, {"type": "string"}]} is
 *
 *   formula   (integer or string) and (at least 5 or string)
 *   cases     integer or string, with the fact "at least 5"; and string, with no fact
 *   term      the integers from 5 on, or any string
 *
 * The logic is done on formulas, and not on terms, because a nested value may need a recursive
 * rule, and terms with rules cannot be intersected or subtracted. If no value is left, conflicts.h
 * says why.
 *
 * The first failure is kept in the context. Calls after it are safe, and their results are unused.
 */
#ifndef SPL_FRONTEND_SCHEMA_CONTEXT_H
#define SPL_FRONTEND_SCHEMA_CONTEXT_H

#include "base/compiler.h"
#include "base/pool.h"
#include "frontend/index.h"
#include "frontend/schema/schema.h"

typedef struct spl_formula spl_formula;

typedef struct spl_formulas {
    spl_formula **items;
    size_t count, capacity;
} spl_formulas;

/* Terms that many places use. Each is SPL_NOTHING until it is first needed. */
typedef struct spl_common_terms {
    spl_term free_char, plain_char;
    spl_term any_value, any_object, any_array;
    spl_term any_number[2][2]; /* by whether it may have decimals, and whether it is short */
    spl_term raw_text;         /* any that a style's closing mark can follow */
} spl_common_terms;

/* How the objects of the formula that is being built are closed: see objects.c. */
typedef struct spl_closing {
    bool has_dropped_case;
    bool keeps_every_case;
} spl_closing;

/* What "x-guidance" asks for, beside a layout. All zeros is nothing. */
typedef struct spl_x_guidance {
    bool coerces_one_of;        /* into anyOf */
    bool numbers_only_controls; /* no other character may be written with \u */
    char banned_escapes[10];    /* a string of the letters that may not follow a backslash */
} spl_x_guidance;

typedef struct spl_schema {
    const spl_front_end *front;
    const sampler_grammar_options *options;
    spl_schema_mode mode;
    spl_terms *terms;
    sampler_status status;
    spl_buffer *dropped;

    sampler_text text;
    const spl_json *root;
    struct spl_place *places; /* one for each value from the root on */
    struct spl_resource *resources;
    bool resources_indexed;

    spl_pool lasting; /* until the compilation ends */
    spl_pool scratch; /* a stack: a caller rewinds it when it is done with a result */
    spl_index index;
    struct {
        char names, patterns, string_formats, raw_patterns, raw_formats, conjunctions, uris;
    } owners; /* only their addresses are used, as owners in the index */

    spl_formula *always, *never;
    spl_formulas read;     /* the formulas of schemas and constants, in the order of reading */
    spl_formulas deferred; /* those with a rule that is not defined yet */
    unsigned build_depth;
    unsigned probe_depth; /* above 0, a term may match too much and nothing is refused */
    uint64_t clock;       /* a rising number, for `joined_at` and `met_at` in formulas */
    uint64_t stamp;       /* a name is marked if it has this stamp, so a new one unmarks all */

    /* For finding a conflict: no rule is made, and nothing is refused. See spl_has_value. */
    bool is_explaining;
    bool has_found_value;   /* in this round */
    spl_formulas valueless; /* the formulas for which this round has found none */

    spl_closing closing;
    bool closing_took_values; /* it dropped a case, or made an optional member necessary */
    bool has_rule;            /* which may hide until linking that no value is left */

    /* Two objects can be compared only if neither repeats a key: see run_with_distinct_keys. */
    bool compares_containers, may_repeat_keys;
    unsigned count_depth; /* for variety.c */

    spl_layout layout;
    spl_x_guidance guidance;
    spl_common_terms common;
} spl_schema;

/* Whether one of the SAMPLER_OUTPUT rules is in force. */
bool spl_follows_rule(const spl_schema *schema, uint32_t rule);

/* Counts work against the limit. False once that is spent, or anything failed. */
bool spl_schema_work(spl_schema *schema, size_t steps);

/* Zeroed memory from one of the two pools. It counts as work, and is NULL after any failure. */
void *spl_schema_take(spl_schema *schema, spl_pool *pool, size_t count, size_t size);

/* Enters a key into the index. */
void spl_schema_remember(spl_schema *schema, const void *owner, sampler_text key,
                         const void *value);
void *spl_schema_recall(const spl_schema *schema, const void *owner, sampler_text key);

/* Fails with the line, column and JSON pointer of `at`. */
void spl_schema_fail(spl_schema *schema, sampler_status status, const spl_json *at,
                     const char *format, ...) SPL_PRINTF(4, 5);

/* For a keyword that cannot be enforced: fails, or in lenient mode lists it as dropped. */
void spl_schema_refuse(spl_schema *schema, sampler_status status, const spl_json *at,
                       const char *cause);

/* The same for a keyword that is malformed. The caller then goes on without it. */
void spl_schema_malformed(spl_schema *schema, const spl_json *at, const char *format, ...)
    SPL_PRINTF(3, 4);

/* Lists a keyword that was not taken by the letter, once. */
void spl_schema_note(spl_schema *schema, const spl_json *at, const char *cause);

#endif
