/* Finding the special and end tokens that a text spells. */
#ifndef SPL_VOCAB_SPECIALS_H
#define SPL_VOCAB_SPECIALS_H

#include "vocab/vocab.h"

/* Fills `specials` and `special_starts`. False if memory runs out. */
bool spl_index_specials(sampler_vocab *vocab);

/* A search for the spellings that a text starts with. It begins as all zeros. */
typedef struct spl_special_search {
    size_t length;               /* of the spelling that was found; after the last, of the search */
    const sampler_token *tokens; /* those with that spelling, by rising id */
    size_t count;
    size_t candidates; /* from `tokens` on, so many start with it */
} spl_special_search;

/* Finds the next longer spelling. False if there is none. */
bool spl_next_special(const sampler_vocab *vocab, sampler_text text, spl_special_search *search);

#endif
