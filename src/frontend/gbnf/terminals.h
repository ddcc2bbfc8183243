/*
 * The terminals of GBNF. Each function starts at its terminal's first byte, and overwrites what
 * `scratch` holds.
 */
#ifndef SPL_FRONTEND_GBNF_TERMINALS_H
#define SPL_FRONTEND_GBNF_TERMINALS_H

#include "frontend/cursor.h"

/* "text" */
bool spl_gbnf_parse_literal(spl_cursor *cursor, spl_gbnf_dialect dialect, spl_buffer *scratch,
                            spl_term *term);

/* The same as a string in `scratch`. Its bytes are NULL if it has a forgiven non-character. */
bool spl_gbnf_parse_string(spl_cursor *cursor, spl_gbnf_dialect dialect, spl_buffer *scratch,
                           sampler_text *string);

/* [a-z] and [^a-z] */
bool spl_gbnf_parse_class(spl_cursor *cursor, spl_gbnf_dialect dialect, spl_buffer *scratch,
                          spl_term *term);

/* <[7,20-29]> and <think>, and either after a '!' */
bool spl_gbnf_parse_tokens(spl_cursor *cursor, spl_buffer *scratch, spl_term *term);

/* ---- The parts of that, for Lark and the macros. A list of ids is a buffer of spl_range. ----- */

/* 7. If the front end forgives an id outside the vocabulary, that becomes the first such. */
bool spl_gbnf_parse_token_id(spl_cursor *cursor, uint32_t *id);

/* What follows "<[". */
bool spl_gbnf_parse_token_ids(spl_cursor *cursor, spl_buffer *ranges);

/* <think>, where the angle brackets are part of the token's text */
bool spl_gbnf_parse_token_name(spl_cursor *cursor, spl_buffer *ranges);

/* One token with or without the ids that were read since `from`. */
bool spl_gbnf_token_term(const spl_cursor *cursor, const char *from, spl_buffer *ids, bool negated,
                         spl_term *term);

#endif
