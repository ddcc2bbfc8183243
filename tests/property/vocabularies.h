/* Random vocabularies. Single characters have the lowest ids. */
#ifndef TESTS_PROPERTY_VOCABULARIES_H
#define TESTS_PROPERTY_VOCABULARIES_H

#include "support/random.h"

#include <sampler.h>

struct vocabulary {
    sampler_piece *pieces;
    size_t count;
    sampler_vocab *vocab; /* the library's copy */
};

/* The few characters that small grammars and vocabularies share: mostly a, b, c and space. */
uint32_t random_char(struct random *random);

/* A short word that large vocabularies hold whole, in parts and with more around it. */
const char *random_keyword(struct random *random);

/* Up to a hundred tokens over those few characters, with every kind of odd token among them. */
struct vocabulary small_vocabulary(struct random *random);

/* One or two thousand tokens like a tokenizer's, in which hundreds share a prefix. */
struct vocabulary wordy_vocabulary(struct random *random);

void vocabulary_free(struct vocabulary *vocabulary);

#endif
