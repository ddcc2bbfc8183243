/* Unicode's general categories. category_table.h states the version. */
#ifndef SPL_FRONTEND_REGEX_CATEGORIES_H
#define SPL_FRONTEND_REGEX_CATEGORIES_H

#include "base/unicode.h"

/* A set of categories, one bit each. Every code point is in one category, so ~ negates a set. */
typedef uint32_t spl_categories;

/* By a name in lower case and without underscores, such as "lu" or "letter". 0 if it is none. */
spl_categories spl_categories_named(const char *name);

/* Start with `wanted` set and all else zero. */
typedef struct spl_category_walk {
    spl_categories wanted;
    size_t offset;
    uint32_t code_point;
} spl_category_walk;

/* Gives the ranges of the wanted categories, merged and in rising order, and then false. */
bool spl_category_walk_next(spl_category_walk *walk, spl_range *range);

#endif
