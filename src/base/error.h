/* Filling in a sampler_error. Every function here takes NULL for "no error wanted". */
#ifndef SPL_BASE_ERROR_H
#define SPL_BASE_ERROR_H

#include "base/compiler.h"
#include "sampler.h"

/* Records a failure and returns `status`. */
sampler_status spl_fail(sampler_error *error, sampler_status status, const char *format, ...)
    SPL_PRINTF(3, 4);

sampler_status spl_fail_memory(sampler_error *error);

/* Fails unless the size is from 1 to SAMPLER_MAX_VOCAB. */
sampler_status spl_check_vocab_size(size_t vocab_size, sampler_error *error);

/* Puts context in front of a recorded message. */
void spl_error_prefix(sampler_error *error, const char *format, ...) SPL_PRINTF(2, 3);

/* Gives a recorded failure the line and column of `at` within `text`. Columns count characters. */
void spl_error_locate(sampler_error *error, const char *text, const char *at);

/* The same for a failure that may have a place already, within the part that starts at `part`. */
void spl_error_relocate(sampler_error *error, const char *text, const char *part);

#endif
