/* Messages about a value of a JSON text, for the front ends that read one. */
#ifndef SPL_FRONTEND_PLACE_H
#define SPL_FRONTEND_PLACE_H

#include "frontend/frontend.h"
#include "json/json.h"

/* Gives a recorded failure the line, column and JSON pointer of `at`, and returns its status. */
sampler_status spl_blame_value(sampler_error *error, sampler_text text, const spl_json *at);

/* Appends "pointer: cause" and a NUL to a grammar's list. False if memory runs out. */
bool spl_list_dropped(const spl_front_end *front, spl_buffer *dropped, const spl_json *at,
                      const char *cause);

#endif
