/* What the ways of verifying a draft share. */
#ifndef SPL_CHAIN_VERIFY_H
#define SPL_CHAIN_VERIFY_H

#include "chain/run.h"

/* One call of sampler_chain_verify, all checked. The chain has room for every accept. */
typedef struct spl_verification {
    sampler_chain *chain;
    sampler_set *set;
    sampler_row first;
    size_t stride;
    sampler_draft draft;
    sampler_sample_options options; /* if the draft has results */
} spl_verification;

/* The rule by which row `index` judges the draft's token, or draws if there is none left. */
spl_draw_rule spl_verify_rule(const spl_verification *job, size_t index);

/* These fail with the chain's error, which names the row. The second reports on the draw too. */
sampler_status spl_verify_draw(const spl_verification *job, size_t index, spl_draw_rule rule);
sampler_status spl_verify_accept(const spl_verification *job, size_t index);

/* Appends the emitted tokens to the chain. After a failure, some tokens may be left there. */
sampler_status spl_verify_block(const spl_verification *job);

#endif
