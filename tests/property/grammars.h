/* Random grammars. Each function adds nodes to a tree, and returns one to hang below its root. */
#ifndef TESTS_PROPERTY_GRAMMARS_H
#define TESTS_PROPERTY_GRAMMARS_H

#include "property/vocabularies.h"
#include "reference/tree.h"

struct grammar_plan {
    size_t most_rules;               /* they call each other in any position */
    const struct vocabulary *tokens; /* for token terminals; NULL for none */
    bool negated_tokens;             /* some of those are negated */
};

/* Any shape at all, over the characters of a small vocabulary. It may derive nothing. */
const struct node *random_expression(struct random *random, struct tree *tree,
                                     struct grammar_plan plan);

/* Counted repeats over the same few characters: side by side, in a row and in each other. */
const struct node *random_counters(struct random *random, struct tree *tree);

/* Loops over wide classes, between keywords and punctuation, for a wordy vocabulary. */
const struct node *random_loops(struct random *random, struct tree *tree);

/* Any character, and then a loop over one of those classes. */
const struct node *random_loop_after_any_char(struct random *random, struct tree *tree);

#endif
