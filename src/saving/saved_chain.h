/*
 * A chain as bytes. This is the overview of the folder, and docs/saving.md has the format.
 *
 * An envelope (envelope.h) holds the chain's own values, and a record for each stage
 * (saved_stages.h), whose state a codec writes (codec.h). A reply adds how far it has read.
 * Nothing outside this folder refers to it, so only a program that saves links it.
 */
#ifndef SPL_SAVING_SAVED_CHAIN_H
#define SPL_SAVING_SAVED_CHAIN_H

#include "saving/saved_stages.h"

/* Takes a sampler_chain. */
void spl_save_chain(const void *object, spl_saver *saver);

/* What a chain is about to get. */
typedef struct spl_loaded_chain {
    sampler_chain
        *sequence; /* a chain that has all of it but the stages; NULL after some failures */
    spl_loaded_stages stages;
} spl_loaded_chain;

/* Changes nothing of the chain. `vocab` is that of its reply, or NULL. */
spl_loaded_chain spl_load_chain(sampler_chain *chain, const sampler_vocab *vocab,
                                spl_loader *loader);

/*
 * Always follows, and frees `loaded`. If the loader has read all and is well, the chain gets it.
 * A failure is in the chain's error.
 */
sampler_status spl_finish_loading(spl_loaded_chain *loaded, spl_loader *loader);

#endif
