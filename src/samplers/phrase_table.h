/* Banned phrases over a vocabulary. A table never changes, so the clones of a stage share it. */
#ifndef SPL_SAMPLERS_PHRASE_TABLE_H
#define SPL_SAMPLERS_PHRASE_TABLE_H

#include "base/phrases.h"
#include "vocab/vocab.h"

typedef struct spl_phrase_table {
    sampler_allocator allocator;
    sampler_vocab *vocab;
    spl_phrases phrases;
    spl_buffer masks; /* only if it masks: those of the first states, one after another */
    size_t mask_count;

    spl_lock lock;
    size_t references;
} spl_phrase_table;

/* With `masks`, the table is for spl_phrase_table_mask too. NULL is a failure. */
spl_phrase_table *spl_phrase_table_new(const sampler_vocab *vocab, spl_phrase_list list, bool masks,
                                       const sampler_allocator *allocator, sampler_error *error);
spl_phrase_table *spl_phrase_table_hold(spl_phrase_table *table);
void spl_phrase_table_release(spl_phrase_table *table);

/*
 * Moves `state` over a token, and gives how many bytes before the token's end the first phrase in
 * it started, or 0 if it completes none. Only a text token completes one.
 */
size_t spl_phrase_table_read(const spl_phrase_table *table, spl_phrase_state *state,
                             sampler_piece piece);

/* What a token adds to the text in which phrases are sought: as in a reply, an end token nothing.
 */
static inline sampler_text spl_phrase_text(sampler_piece piece)
{
    return (sampler_text){piece.bytes, piece.flags & SAMPLER_PIECE_END ? 0 : piece.length};
}

/* Fills `words` words with the tokens that complete no phrase from this state. */
void spl_phrase_table_mask(const spl_phrase_table *table, spl_phrase_state state, uint32_t *bits,
                           size_t words);

#endif
