/* A picker turns the model's last logits into a token, by either library. Failures are fatal. */
#ifndef PICKER_H
#define PICKER_H

#include "model.h"
#include "options.h"

struct picker {
    /* Draws a token and accepts it. */
    llama_token (*pick)(void *state, struct llama_context *context);
    void (*free)(void *state);
    void *state;
};

/* Both have seen the prompt, and keep to the grammar if the options name one. */
struct picker libsampler_picker(const struct options *options, const struct model *model);
struct picker llama_picker(const struct options *options, const struct model *model);

/* The same chain as libsampler_picker's, in a reply. */
sampler_reply *reply_from_options(const struct options *options, const struct model *model);

/* The stages of --chain or --preset, without those of a grammar file. `vocab` is for a preset. */
sampler_chain *chain_from_options(const struct options *options, const struct model *model,
                                  const sampler_vocab *vocab);

#endif
