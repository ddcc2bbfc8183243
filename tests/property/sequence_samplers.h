/* The kinds of step that look for sequences of tokens. */
#ifndef TESTS_PROPERTY_SEQUENCE_SAMPLERS_H
#define TESTS_PROPERTY_SEQUENCE_SAMPLERS_H

#include "property/step.h"

extern const struct kind sequence_bias_kind, no_repeat_ngram_kind, dry_kind, min_tokens_kind;

/* A reasoning budget that has run out, and so acts as a selector. */
extern const struct kind spent_budget_kind;

#endif
