/* Turning the arguments of a call, in any style (frontend/schema/styles.h), into streamed JSON. */
#ifndef SPL_REPLY_ARGUMENTS_H
#define SPL_REPLY_ARGUMENTS_H

#include "frontend/schema/styles.h"
#include "reply/argument_types.h"
#include "reply/input.h"
#include "reply/json_pieces.h"

typedef enum spl_arguments_place {
    SPL_BEFORE_ARGUMENTS,
    SPL_BEFORE_KEY,
    SPL_BEFORE_VALUE,
    SPL_IN_TRIAL, /* of a value as JSON; its text is still held */
    SPL_IN_RAW_STRING,
    SPL_IN_JSON,
    SPL_AFTER_ARGUMENTS,
    SPL_NO_ARGUMENTS /* something else came in their place */
} spl_arguments_place;

/* Where the present call has got to. */
typedef struct spl_arguments_progress {
    spl_arguments_place place;
    spl_json_nesting nesting;

    /* Only for a flat style. */
    bool has_member;
    bool has_followed_member; /* `types` has seen one */
    bool is_followed;         /* it has seen all of the present one so far */
    bool may_be_string;
    size_t tried; /* bytes of the input that `types` has followed on trial */
} spl_arguments_progress;

typedef struct spl_arguments {
    const spl_style *style;
    spl_arguments_progress progress;
    spl_argument_types types;
    spl_buffer odd_keys; /* of the present call: see spl_known_function */
    spl_buffer brackets; /* the open ones, in a nested style */
    spl_buffer out;      /* the JSON that the last read gave */
} spl_arguments;

/* These fail only if memory runs out, and then change nothing. `schema` may be empty. */
sampler_status spl_arguments_start(spl_arguments *arguments, sampler_text schema,
                                   sampler_text odd_keys, const sampler_allocator *allocator);

/* Takes input until it has some JSON in `out`, or needs more input, or the arguments are over. */
sampler_status spl_arguments_read(spl_arguments *arguments, spl_reply_input *input,
                                  const sampler_allocator *allocator);

/* A flat style has no end of its own. This is the JSON to add once the call's tail has come. */
sampler_text spl_arguments_closing(const spl_arguments *arguments);

/* Whether the input starts with an odd key and then this mark. Of several, the longest counts. */
spl_answer spl_find_odd_key(const spl_arguments *arguments, const spl_reply_input *input,
                            const char *mark, size_t *length);

/* One move of spl_arguments_read in a flat style. `out` has room. */
sampler_status spl_read_flat_arguments(spl_arguments *arguments, spl_reply_input *input);

#endif
