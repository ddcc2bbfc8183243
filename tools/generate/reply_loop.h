/* The generator's own way to run a model: through a reply, and past the tokens that are forced. */
#ifndef REPLY_LOOP_H
#define REPLY_LOOP_H

#include "model.h"

/* The times leave out the prompt, and printing. */
struct tally {
    int32_t tokens; /* with the end token */
    int32_t steps;  /* of the model */
    int32_t finish; /* as in a sampler_event */
    double set_up_us, model_us, sampling_us;
    sampler_detection detection; /* if the options have a watermark */
};

/* The model has evaluated all of the prompt but its last token. Failures are fatal. */
struct tally generate_reply(const struct options *options, const struct model *model);

#endif
