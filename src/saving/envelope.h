/*
 * What surrounds the contents of saved bytes, in every version of the format: eight letters that
 * name the subject, the version, the contents as a text, and a checksum of all that.
 */
#ifndef SPL_SAVING_ENVELOPE_H
#define SPL_SAVING_ENVELOPE_H

#include "saving/values.h"

typedef enum spl_subject { SPL_SAVED_CHAIN, SPL_SAVED_REPLY } spl_subject;

typedef struct spl_contents {
    spl_subject subject;
    const void *object;
    void (*save)(const void *object, spl_saver *saver);
} spl_contents;

/* With the contract of sampler_chain_save. */
sampler_status spl_seal(spl_contents contents, void *bytes, size_t capacity, size_t *length,
                        sampler_error *error);

/* Checks the envelope, and gives a loader of the contents. That has failed if the check did. */
spl_loader spl_unseal(spl_subject subject, const void *bytes, size_t length, sampler_error *error);

#endif
