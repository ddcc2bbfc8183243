/* The front end for Lark, in llguidance's dialect. docs/lark.md has the syntax. */
#ifndef SPL_FRONTEND_LARK_LARK_H
#define SPL_FRONTEND_LARK_LARK_H

#include "frontend/frontend.h"

/*
 * Takes one grammar, or llguidance's JSON that lists several. `dropped` is as for
 * spl_schema_compile, and `*start_at` as for spl_gbnf_compile.
 */
sampler_status spl_lark_compile(const spl_front_end *front, sampler_text text, spl_buffer *dropped,
                                spl_term *start, const char **start_at);

#endif
