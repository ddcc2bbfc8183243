/* A request's limit on tokens, by any engine's name. A reply stops there, and EOS may be forced. */
#ifndef SPL_PRESET_LENGTH_LIMIT_H
#define SPL_PRESET_LENGTH_LIMIT_H

#include "preset/request.h"

typedef struct spl_length_limit {
    const spl_json *json; /* the field, or NULL */
    bool exists;          /* the field may also say that there is no limit */
    bool counts_prompt;
    size_t tokens; /* at most SAMPLER_MAX_HISTORY, and 0 unless it exists */
} spl_length_limit;

sampler_status spl_read_length_limit(const spl_request *request, spl_length_limit *limit);

#endif
