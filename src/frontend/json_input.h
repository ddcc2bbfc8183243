/* What the front ends that read JSON share: taking values apart, and messages about them. */
#ifndef SPL_FRONTEND_JSON_INPUT_H
#define SPL_FRONTEND_JSON_INPUT_H

#include "base/compiler.h"
#include "frontend/frontend.h"
#include "json/json.h"

/* Gives a recorded failure the line, column and JSON pointer of `at`, and returns its status. */
sampler_status spl_blame_value(sampler_error *error, sampler_text text, const spl_json *at);

/* Appends "pointer: cause" and a NUL to a grammar's list. False if memory runs out. */
bool spl_list_dropped(const spl_front_end *front, spl_buffer *dropped, const spl_json *at,
                      const char *cause);

/* A string that holds a grammar, without the byte order mark of the file that it came from. */
sampler_text spl_embedded_grammar(const spl_json *string);

/* A JSON text that is being read. It keeps its first failure, and calls after that are safe. */
typedef struct spl_json_input {
    sampler_text text;
    sampler_error *error;
    sampler_status status;
} spl_json_input;

/* Fails with the place of `at`. */
void spl_input_fail(spl_json_input *input, sampler_status status, const spl_json *at,
                    const char *format, ...) SPL_PRINTF(4, 5);

/* Takes the status of another call. Unless `at` is NULL, a failure gets its place. */
void spl_input_take(spl_json_input *input, sampler_status status, const spl_json *at);

/*
 * The value if it has the type, where SPL_JSON_TRUE stands for both booleans. Otherwise NULL, which
 * is a failure unless `value` is NULL too.
 */
const spl_json *spl_input_expect(spl_json_input *input, const spl_json *value, spl_json_type type);

/* A member that must be there and not be null, or NULL. `object` may be NULL after a failure. */
const spl_json *spl_input_require(spl_json_input *input, const spl_json *object, const char *key);

/* The same for one that must also have this type. */
const spl_json *spl_input_member(spl_json_input *input, const spl_json *object, const char *key,
                                 spl_json_type type);

/* An optional boolean member. */
bool spl_input_flag(spl_json_input *input, const spl_json *object, const char *key, bool if_absent);

#endif
