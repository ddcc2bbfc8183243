/* Reading plain values of a request. Whatever fails here has been blamed on its value. */
#ifndef SPL_PRESET_PLAIN_FIELDS_H
#define SPL_PRESET_PLAIN_FIELDS_H

#include "preset/request.h"

/* A member that is there and not null. NULL is a recorded failure. */
const spl_json *spl_required_member(const spl_request *request, const spl_json *object,
                                    const char *key);

/* A number that need not be whole is rounded to a float before it is checked. */
sampler_status spl_read_number(const spl_request *request, const spl_json *value,
                               const spl_field_bounds *bounds, double *number);

/* False unless the value is whole and fits 64 bits, signed or not. It records no failure. */
bool spl_read_64_bits(const spl_json *value, uint64_t *bits, bool *negative);

/* A NULL value leaves `*flag` as it is. */
sampler_status spl_read_boolean(const spl_request *request, const spl_json *value, bool *flag);

sampler_status spl_read_token(const spl_request *request, const spl_json *value,
                              sampler_token *token);

/* The tokens of a text that `value` gave, from the caller's tokenizer. */
sampler_status spl_tokenize(spl_request *request, const spl_json *value, sampler_text text,
                            sampler_sequence *sequence);

/* Fails as unsupported unless `value`, which may be NULL, asks for nothing. */
sampler_status spl_require_neutral(const spl_request *request, const spl_json *value,
                                   spl_neutral neutral);

/* Readers of fields. A string is a list of one. */
spl_field_reader spl_read_flag, spl_read_string, spl_read_strings, spl_read_one_or_more_strings;
spl_field_reader spl_read_seed, spl_read_llama_seed;

#endif
