/* Writes a tree out as the text that the library compiles. */
#ifndef TESTS_REFERENCE_SOURCE_H
#define TESTS_REFERENCE_SOURCE_H

#include "reference/tree.h"

/* Whether the tree can be written as a regex: it has no token terminal and calls no rule. */
bool fits_regex(const struct tree *tree);

/* GBNF or a regex, to be given to free(). */
char *new_source(const struct tree *tree, sampler_syntax syntax);

#endif
