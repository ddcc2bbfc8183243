/*
 * The terminals of GBNF. Each function starts at its terminal's first byte, and overwrites what
 * `scratch` holds.
 */
#ifndef SPL_FRONTEND_GBNF_TERMINALS_H
#define SPL_FRONTEND_GBNF_TERMINALS_H

#include "frontend/cursor.h"

/* "text" */
bool spl_gbnf_parse_literal(spl_cursor *cursor, spl_buffer *scratch, spl_term *term);

/* [a-z] and [^a-z] */
bool spl_gbnf_parse_class(spl_cursor *cursor, spl_buffer *scratch, spl_term *term);

/* <[7,20-29]> and <think>, and either after a '!' */
bool spl_gbnf_parse_tokens(spl_cursor *cursor, spl_buffer *scratch, spl_term *term);

#endif
