/*
 * A chain's stages in saved bytes. Each is a *record*: its name, the fingerprints of its vocabulary
 * and of all else that it was made from, and its state. A group's state is the records of its own.
 */
#ifndef SPL_SAVING_SAVED_STAGES_H
#define SPL_SAVING_SAVED_STAGES_H

#include "chain/chain.h"
#include "saving/codec.h"

void spl_save_stages(const sampler_chain *chain, spl_saver *saver);

/* The states that were loaded, and that the stages do not have yet. Set the first three members. */
typedef struct spl_loaded_stages {
    sampler_chain *chain;
    spl_extent extent;
    const sampler_vocab *vocab; /* for a stage of healing, if no other stage has one; or NULL */

    spl_buffer states;
    sampler_stage *healing; /* to be put first, since the saved chain had one and this has none */
    bool drops_healing;     /* the other way round */
} spl_loaded_stages;

/* Changes no stage. */
void spl_load_stages(spl_loaded_stages *loaded, spl_loader *loader);

/* Changes every stage, or fails and changes none. */
sampler_status spl_commit_stages(spl_loaded_stages *loaded, sampler_error *error);

void spl_loaded_stages_free(spl_loaded_stages *loaded);

/* Worked out when it is first needed. 0 for NULL. */
uint64_t spl_vocab_fingerprint(const sampler_vocab *vocab);

#endif
