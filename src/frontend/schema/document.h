/* The structure of a schema document: its keywords, its dialects, and where references lead. */
#ifndef SPL_FRONTEND_SCHEMA_DOCUMENT_H
#define SPL_FRONTEND_SCHEMA_DOCUMENT_H

#include "frontend/schema/context.h"

typedef enum spl_dialect {
    SPL_DIALECT_UNSTATED, /* has the keywords of all the others */
    SPL_DIALECT_4,
    SPL_DIALECT_6,
    SPL_DIALECT_7,
    SPL_DIALECT_2019,
    SPL_DIALECT_2020
} spl_dialect;

spl_dialect spl_dialect_at(const spl_schema *schema, const spl_json *value);

typedef enum spl_keyword {
    SPL_KEY_NONE, /* an annotation, or no keyword of the dialect */
    SPL_KEY_TYPE,
    SPL_KEY_PROPERTIES,
    SPL_KEY_REQUIRED,
    SPL_KEY_ADDITIONAL_PROPERTIES,
    SPL_KEY_ITEMS,
    SPL_KEY_ENUM,
    SPL_KEY_REF,
    SPL_KEY_CONST,
    SPL_KEY_ALL_OF,
    SPL_KEY_ANY_OF,
    SPL_KEY_ONE_OF,
    SPL_KEY_NOT,
    SPL_KEY_IF,
    SPL_KEY_THEN,
    SPL_KEY_ELSE,
    SPL_KEY_MINIMUM,
    SPL_KEY_MAXIMUM,
    SPL_KEY_EXCLUSIVE_MINIMUM,
    SPL_KEY_EXCLUSIVE_MAXIMUM,
    SPL_KEY_MULTIPLE_OF,
    SPL_KEY_MIN_LENGTH,
    SPL_KEY_MAX_LENGTH,
    SPL_KEY_PATTERN,
    SPL_KEY_FORMAT,
    SPL_KEY_MIN_ITEMS,
    SPL_KEY_MAX_ITEMS,
    SPL_KEY_PREFIX_ITEMS,
    SPL_KEY_ADDITIONAL_ITEMS,
    SPL_KEY_UNEVALUATED_ITEMS,
    SPL_KEY_UNIQUE_ITEMS,
    SPL_KEY_CONTAINS,
    SPL_KEY_MIN_CONTAINS,
    SPL_KEY_MAX_CONTAINS,
    SPL_KEY_MIN_PROPERTIES,
    SPL_KEY_MAX_PROPERTIES,
    SPL_KEY_PATTERN_PROPERTIES,
    SPL_KEY_UNEVALUATED_PROPERTIES,
    SPL_KEY_PROPERTY_NAMES,
    SPL_KEY_DEPENDENCIES,
    SPL_KEY_DEPENDENT_REQUIRED,
    SPL_KEY_DEPENDENT_SCHEMAS,
    SPL_KEY_DYNAMIC_REF,
    SPL_KEY_RECURSIVE_REF,
    SPL_KEY_DEFINITIONS,
    SPL_KEY_DEFS,
    SPL_KEY_COUNT
} spl_keyword;

/* The keywords that count in one schema object, each NULL if absent. */
typedef struct spl_keywords {
    const spl_json *at[SPL_KEY_COUNT];
} spl_keywords;

/* Looks through the document once. The calls below need that to have succeeded. */
void spl_document_scan(spl_schema *schema);

spl_keyword spl_keyword_of(const spl_schema *schema, const spl_json *member);
void spl_keywords_of(const spl_schema *schema, const spl_json *object, spl_keywords *keywords);

/* Where the formula of the schema `value` is kept. */
spl_formula **spl_formula_slot(const spl_schema *schema, const spl_json *value);

/* Whether a later member of the same object has the same key, and so replaces this one. */
bool spl_is_overridden(spl_schema *schema, const spl_json *member);

/*
 * The schema that the string `reference` leads to, or NULL. If it is not a mistake but something
 * that cannot be followed, `*obstacle` says why, and nothing has failed.
 */
const spl_json *spl_follow_reference(spl_schema *schema, const spl_json *reference,
                                     const char **obstacle);

#endif
