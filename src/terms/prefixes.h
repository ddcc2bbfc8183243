/* Sorting many options by how they start, which makes a trie of them. */
#ifndef SPL_TERMS_PREFIXES_H
#define SPL_TERMS_PREFIXES_H

#include "terms/store.h"

/*
 * An option from which some heads have been taken. What is left is `front` and then `after`, kept
 * apart so that taking a head seldom makes a term. Start with the option as `front`.
 */
typedef struct spl_option {
    spl_term head; /* the latest that was taken: no sequence, and SPL_EMPTY if none was left */
    spl_term front, after;
    uint32_t number; /* for the caller */
} spl_option;

/* Takes the next head from each option, and puts those with equal heads side by side. */
void spl_take_heads(spl_terms *terms, spl_option *options, size_t count);

/* How many of the options, from the first on, have its head. */
size_t spl_count_same_head(const spl_option *options, size_t count);

/*
 * A choice of the terms on the scratch stack from `base` on, which are popped. If they are many,
 * those that start alike share their start.
 */
spl_term spl_choose_by_prefix(spl_terms *terms, size_t base);

#endif
