/*
 * A request on its way to a chain. A *preset* (presets.h) is one engine's way to read it. There are
 * three passes:
 *
 * 1. Every *setting* (settings.h) gets the preset's default. Settings say what is asked for, in
 *    terms that belong to no engine.
 * 2. read_request.c goes through tables of *fields* (fields.h). Each row gives a JSON name, the
 *    setting that it fills, and its bounds or a reader. The first field to fill a setting wins: the
 *    request before the model's defaults, and the preset's own names before other engines'.
 * 3. The *builders* (builders.h) run in the preset's order, or the request's. Each appends the
 *    stages for its settings through the public calls, or none if they are off.
 *
 * A setting remembers the JSON value that filled it, so even a failure in the last pass can name
 * the field and its place.
 */
#ifndef SPL_PRESET_REQUEST_H
#define SPL_PRESET_REQUEST_H

#include "base/arena.h"
#include "base/error.h"
#include "frontend/turn/format.h"
#include "preset/presets.h"

typedef struct spl_request {
    const spl_preset *preset;
    size_t vocab_size;
    sampler_request_options options;
    sampler_allocator allocator;
    sampler_error *error; /* never NULL */

    sampler_text text;
    spl_json_document document, defaults;
    spl_setting settings[SPL_SETTING_COUNT];
    spl_format format; /* once the turn is built, if the options have one */
    spl_arena arena;   /* for the settings' lists */
    sampler_chain *chain;

    /* For a reply. */
    bool rewinds;          /* it takes banned phrases back, so they need no mask */
    bool budget_stands_by; /* for closing the reasoning, and so is no sign that there is any */
} spl_request;

/*
 * The first two passes. `request` has its `vocab_size`, `text` and `error`, and is otherwise zero.
 * It needs freeing even after a failure.
 */
sampler_status spl_request_read(spl_request *request, sampler_preset preset,
                                const sampler_request_options *options);

/* The last pass, which makes the chain. */
sampler_status spl_request_build(spl_request *request);

/* Frees the chain too, unless the caller has taken it and left NULL. */
void spl_request_free(spl_request *request);

/*
 * A field that is no setting of a chain, by the first of its names that the request has, or else
 * the defaults. The names end in NULL. An empty string or list counts as unset, as null does.
 */
const spl_json *spl_request_find(const spl_request *request, const char *const *names);

/* Room for `count` items, which may be 0, until the chain is built. NULL is a recorded failure. */
void *spl_request_take(spl_request *request, size_t count, size_t item_size);

/* Whether a value, which may be NULL, lies in the request itself and not in its defaults. */
bool spl_request_holds(const spl_request *request, const spl_json *value);

/* Puts the path of `value` before a recorded failure, as in "logit_bias[2]: ". Gives its status. */
sampler_status spl_request_name(const spl_request *request, const spl_json *value);

/* The same, and gives the failure the value's line and column. */
sampler_status spl_request_blame(const spl_request *request, const spl_json *value);

/* Refuses a value that is not `what`, such as "a string". */
sampler_status spl_request_expected(const spl_request *request, const spl_json *value,
                                    const char *what);

/* Refuses a value for want of a member of sampler_request_options. */
sampler_status spl_request_needs(const spl_request *request, const spl_json *value,
                                 const char *option);

/* Passes on the status of a call on the chain, and with a failure its message. */
sampler_status spl_request_added(const spl_request *request, sampler_status status);

static inline bool spl_follows_transformers(const spl_request *request)
{
    return request->preset == spl_preset_of(SAMPLER_PRESET_TRANSFORMERS);
}

static inline float spl_request_float(const spl_request *request, spl_setting_id id)
{
    return (float)request->settings[id].number;
}

static inline int32_t spl_request_int(const spl_request *request, spl_setting_id id)
{
    return (int32_t)request->settings[id].number;
}

static inline sampler_sequence spl_request_tokens(const spl_request *request, spl_setting_id id)
{
    return (sampler_sequence){.tokens = request->settings[id].items,
                              .count = request->settings[id].count};
}

#endif
