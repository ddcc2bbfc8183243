/* Holding back the tokens that may start a banned phrase, and taking back those that make one. */
#ifndef SPL_REPLY_REWIND_H
#define SPL_REPLY_REWIND_H

#include "sampler.h"

typedef struct spl_rewinder {
    size_t cleared; /* the tokens of the transcript that will never be taken back */
    size_t rewinds; /* since that number last grew */
} spl_rewinder;

/*
 * Looks at the first token of the chain's transcript that has not been seen. If that completes a
 * phrase, it rolls the chain back by `*taken_back` tokens. If not, that is 0, and the token is
 * seen.
 */
sampler_status spl_screen_token(spl_rewinder *rewinder, sampler_chain *chain, size_t *taken_back);

#endif
