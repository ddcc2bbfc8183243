/*
 * A style is a way other than JSON in which a family of models writes the arguments of a call. It
 * is data, so that the grammar which allows the arguments and the parser which turns them back into
 * JSON cannot disagree. A mark may hold special tokens; keys and values never do.
 *
 * A *flat* style has no braces around the arguments and no commas between them. It writes each as
 *
 *     before_key KEY after_key [type flag] before_value VALUE after_value
 *
 * where a string is *raw*, without quotes or escapes, and any other value is JSON throughout.
 * Otherwise the style is *nested*: JSON at every depth, but with bare keys, and with raw strings
 * between two `string_mark`s.
 */
#ifndef SPL_FRONTEND_SCHEMA_STYLES_H
#define SPL_FRONTEND_SCHEMA_STYLES_H

#include "sampler.h"

/* The types that a flag can tell apart. */
typedef enum spl_flagged_type {
    SPL_FLAGGED_STRING,
    SPL_FLAGGED_NUMBER,
    SPL_FLAGGED_BOOLEAN,
    SPL_FLAGGED_NULL,
    SPL_FLAGGED_ARRAY,
    SPL_FLAGGED_OBJECT,
    SPL_FLAGGED_TYPE_COUNT
} spl_flagged_type;

/* A mark that a style does not have is NULL. */
typedef struct spl_style {
    const char *name;
    const char *string_mark; /* only a nested style has it, and none of what follows */

    const char *before_key, *after_key;
    const char *type_flags[SPL_FLAGGED_TYPE_COUNT]; /* all or none */
    const char *before_value, *after_value;
    bool has_gap_after_key;  /* white space may follow `after_key` */
    bool escapes_keys;       /* in a key, & is written &amp; and " is written &quot; */
    bool pads_with_newlines; /* the model writes a newline on each side of a value */
    bool has_exact_strings;  /* white space around a string is part of it, to every parser */
} spl_style;

static inline bool spl_style_is_flat(const spl_style *style)
{
    return style && !style->string_mark;
}

static inline bool spl_style_is_nested(const spl_style *style)
{
    return style && style->string_mark;
}

/* Whether only the schema can tell a raw string from JSON, as with the text 123. */
static inline bool spl_style_needs_types(const spl_style *style)
{
    return spl_style_is_flat(style) && !style->type_flags[SPL_FLAGGED_STRING];
}

/*
 * Finds a style by XGrammar's name for it; "json" gives NULL. Fails with SAMPLER_ERROR_UNSUPPORTED
 * for one that is known and not built, and with SAMPLER_ERROR_INVALID for any other name.
 */
sampler_status spl_find_style(sampler_text name, const spl_style **style, sampler_error *error);

#endif
