/* Moves matchers at random, and compares all that they say with the reference at every stop. */
#ifndef TESTS_PROPERTY_WALK_H
#define TESTS_PROPERTY_WALK_H

#include "property/vocabularies.h"
#include "reference/tree.h"

struct walk_plan {
    uint64_t seed; /* of the case, for the report of a failure */
    const struct vocabulary *vocabulary;
    struct tree *tree;
    sampler_grammar_options options;
    size_t stops;

    /* NULL, or the text to compile. It has the tree's language. */
    const char *source;
    sampler_syntax syntax;
};

/* Returns the number of stops made: none if the grammar derives nothing and is rightly refused. */
size_t check_walk(struct random *random, const struct walk_plan *plan);

#endif
