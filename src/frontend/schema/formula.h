/*
 * A schema as logic: and, or and not over simple tests of a JSON value.
 *
 * Many keywords share a few tests. A maximum is a minimum that is `flipped`: "maxLength": 3 says
 * that a string fails "has 4 or more characters". That differs from SPL_NOT, since a flipped test
 * is still true of all other types. Likewise "items": S says that an array fails "has an item that
 * fails S". So each builder of terms has to know only a few tests, holding and failing.
 *
 * Each schema object has one formula, and a "$ref" points to that of its target. Formulas therefore
 * form a graph, with cycles where the schema is recursive.
 */
#ifndef SPL_FRONTEND_SCHEMA_FORMULA_H
#define SPL_FRONTEND_SCHEMA_FORMULA_H

#include "frontend/schema/context.h"

/* A set of these. Every JSON value is of exactly one; 1.0 is an integer. */
typedef unsigned spl_types;
enum {
    SPL_TYPE_NULL = 1,
    SPL_TYPE_FALSE = 2,
    SPL_TYPE_TRUE = 4,
    SPL_TYPE_INTEGER = 8,
    SPL_TYPE_FRACTION = 16,
    SPL_TYPE_STRING = 32,
    SPL_TYPE_ARRAY = 64,
    SPL_TYPE_OBJECT = 128,

    SPL_TYPES_BOOLEAN = SPL_TYPE_FALSE | SPL_TYPE_TRUE,
    SPL_TYPES_LITERAL = SPL_TYPE_NULL | SPL_TYPES_BOOLEAN,
    SPL_TYPES_NUMBER = SPL_TYPE_INTEGER | SPL_TYPE_FRACTION,
    SPL_TYPES_ALL = 255
};

/* An object key. Equal keys share one of these. */
typedef struct spl_name {
    sampler_text text;
    sampler_text escaped; /* in canonical escaping, without the quotes */
    spl_term term;        /* of all its plain escapings, once needed */

    /* While `stamp` is the context's the name is marked, and `slot` is its place in a list. */
    uint64_t stamp;
    size_t slot;
} spl_name;

/* The keys that match `pattern` and are none of the exceptions. */
typedef struct spl_selector {
    spl_term pattern; /* only if `has_pattern` */
    bool has_pattern;
    spl_formulas exceptions; /* tests of the kinds PROPERTY and MEMBERS */
} spl_selector;

typedef enum spl_formula_kind {
    SPL_ALL_OF, /* `parts` */
    SPL_ANY_OF,
    SPL_ONE_OF,
    SPL_NOT,     /* `inner` */
    SPL_OF_TYPE, /* is one of `types` */
    SPL_LISTED,  /* is the scalar `source`, or a scalar in the array `source`; all within `types` */

    /* The rest are true of every value that is not of `types`. */
    SPL_SIZE,          /* has `count` or more characters, items or members */
    SPL_AT_LEAST,      /* is `bound` or above */
    SPL_ABOVE,         /* is above `bound` */
    SPL_MULTIPLE,      /* is a multiple of `bound` */
    SPL_PATTERN,       /* matches `pattern` */
    SPL_STRING_FORMAT, /* has `format` */
    SPL_ITEM,          /* the item at `position`, if any, satisfies `inner` */
    SPL_CONTAINS,      /* `count` or more of the items from `position` on satisfy `inner` */
    SPL_UNIQUE,        /* no two items are equal */
    SPL_HAS_KEY,       /* has `name` */
    SPL_PROPERTY,      /* the value of `name`, if any, satisfies `inner` */
    SPL_MEMBERS,       /* the values of the keys in `selector` satisfy `inner` */
    SPL_NAMES,         /* all keys satisfy `inner` */
    SPL_UNENFORCEABLE  /* cannot be tested, for `cause` */
} spl_formula_kind;

typedef enum spl_progress { SPL_NOT_STARTED, SPL_STARTED, SPL_FINISHED } spl_progress;

struct spl_formula {
    spl_formula_kind kind;
    spl_types types;
    const spl_json *source; /* the keyword or schema to name in a message */
    spl_formula *inner;
    union {
        spl_formulas parts;
        struct {
            uint64_t count;
            uint64_t position;
        };
        const spl_json *bound;
        spl_term pattern;
        const struct spl_string_format *format;
        spl_name *name;
        spl_selector *selector;
        const char *cause;
    };
    bool flipped;     /* values of `types` must fail the test, as for a maximum */
    bool is_constant; /* stands for `source` as a value, not as a schema */

    /* What later phases have found out. */
    spl_formula *negation;
    uint64_t joined_at; /* when a conjunction last took it in, by the context's clock */
    uint64_t met_at;    /* when a branch last did */
    spl_types possible; /* the types that its probe left */
    spl_term term;      /* of its values, once built */
    uint8_t loop_check, discriminator_check, probe, build; /* each an spl_progress */
    bool has_discriminator;
};

/* A lasting copy of `model`. No call here gives a NULL formula, even if memory runs out. */
spl_formula *spl_formula_new(spl_schema *schema, const spl_formula *model);

/* ALL_OF, ANY_OF or ONE_OF over two parts. */
spl_formula *spl_formula_pair(spl_schema *schema, spl_formula_kind kind, const spl_json *source,
                              spl_formula *one, spl_formula *other);
spl_formula *spl_formula_not(spl_schema *schema, spl_formula *formula);

/*
 * The conjunction of formulas that come from the document, or of their negations. The same list
 * gives the same formula, which is how recursion ends. Only once all schemas are read.
 */
spl_formula *spl_formula_all(spl_schema *schema, const spl_formulas *list);

/* The formula without its wrappers, such as a lone "$ref". Only once loops are ruled out. */
spl_formula *spl_formula_unwrap(const spl_schema *schema, spl_formula *formula);

/* Fails if a formula is part of itself with no item or member in between. */
void spl_formula_check_loops(spl_schema *schema);

void spl_formulas_add(spl_schema *schema, spl_pool *pool, spl_formulas *list, spl_formula *formula);

/* A copy in the scratch pool with one more formula. */
spl_formulas spl_formulas_with(spl_schema *schema, const spl_formulas *list, spl_formula *formula);

spl_types spl_type_of(const spl_json *value);

/* Counts the work of passing over the text of a scalar once more. */
bool spl_scalar_work(spl_schema *schema, const spl_json *value);

/* The values of a LISTED test in turn, from NULL to NULL. They end early if the work runs out. */
const spl_json *spl_next_listed(spl_schema *schema, const spl_formula *listed,
                                const spl_json *previous);

/* NULL if memory runs out. */
spl_name *spl_name_of(spl_schema *schema, sampler_text key);

#endif
