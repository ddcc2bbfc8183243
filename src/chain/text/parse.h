/* Reading the chain text. */
#ifndef SPL_CHAIN_TEXT_PARSE_H
#define SPL_CHAIN_TEXT_PARSE_H

#include "sampler.h"

/* Appends all the stages of `text` to a group, or none. `error` must not be NULL. */
sampler_status spl_parse_stages(sampler_stage *group, const char *text, sampler_error *error);

#endif
