/*
 * A *codec* saves and loads one sort of the library's own stages. These do not use the vtable's
 * `save` and `load`, since every program that has such a stage would then link its codec.
 *
 * A codec saves what a state means, and not how it is held. Where accepting the tokens again gives
 * the state, it saves just those: no later release can then misread them, and no bytes can give a
 * state that tokens could not. Whatever else it loads, it checks.
 */
#ifndef SPL_SAVING_CODEC_H
#define SPL_SAVING_CODEC_H

#include "saving/values.h"
#include "stage/stage.h"

/* What a codec needs to know of the saved chain. */
typedef struct spl_extent {
    size_t vocab_size;
    size_t undoable; /* every stage must be able to roll back so many accepts */
} spl_extent;

/* Any entry may be NULL. */
typedef struct spl_codec {
    const sampler_vocab *(*vocab)(const sampler_stage *stage);

    /* Mixes in the rest of what the stage was made from, which a message calls `difference`. */
    void (*mix)(const sampler_stage *stage, uint64_t *hash);
    const char *difference;

    /* `load` gets a clone, which is thrown away after a failure. */
    void (*save)(const sampler_stage *stage, spl_extent extent, spl_saver *saver);
    void (*load)(sampler_stage *clone, spl_extent extent, spl_loader *loader);
} spl_codec;

/* builtin_codecs.c. The first is for a built-in sampler without state. */
extern const spl_codec spl_plain_codec, spl_feedback_codec, spl_budget_codec;

/* text_codecs.c */
extern const spl_codec spl_healing_codec, spl_phrase_codec;

/* grammar_codec.c. A guided budget has a matcher too. */
extern const spl_codec spl_grammar_codec;
void spl_save_matcher(const sampler_matcher *matcher, spl_saver *saver);
void spl_load_matcher(sampler_matcher *matcher, spl_extent extent, spl_loader *loader);

#endif
