/* Saved bytes, and chains over the model of turn/model.h to save. */
#ifndef TESTS_SAVING_SAVED_H
#define TESTS_SAVING_SAVED_H

#include "reply/events.h"
#include "support/random.h"

struct saved {
    uint8_t bytes[8192];
    size_t length;
};

struct saved save_chain(const sampler_chain *chain);
struct saved save_reply(const sampler_reply *reply);
void load_chain(sampler_chain *chain, const struct saved *saved);
void load_reply(sampler_reply *reply, const struct saved *saved);
void assert_same_bytes(const struct saved *one, const struct saved *other);

/* Gives changed bytes their right checksum, as docs/saving.md defines it. */
void reseal(struct saved *saved);

/* Between them, these have every stage with state. Each has accepted nothing. */
enum { SAMPLE_CHAINS = 7 };
sampler_chain *new_sample_chain(size_t index);

/* Draws from a random row, or gives SAMPLER_NO_TOKEN. */
sampler_token draw_at_random(sampler_chain *chain, struct random *random);

/* Makes one of the calls that move a chain. They may fail. */
void move_at_random(sampler_chain *chain, struct random *random);

#endif
