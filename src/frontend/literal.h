/*
 * The texts that a grammar's author or a model's format spells out: quoted literals, triggers and
 * marks. Only these can stand for special tokens. What comes from a user, such as a schema's keys
 * or a tool's name, goes to spl_term_text instead. All texts must be valid UTF-8.
 */
#ifndef SPL_FRONTEND_LITERAL_H
#define SPL_FRONTEND_LITERAL_H

#include "frontend/frontend.h"

/*
 * The text, where each whole spelling of a special token may be that token as well as its bytes.
 * One that is an end token too counts only at the very end, and if the output is then complete.
 */
spl_term spl_literal(const spl_front_end *front, sampler_text text);

/*
 * The same for a mark after which the output may be complete. If it ends in the spelling of an end
 * token, that is only the token. Before anything that must be read, this would be a dead end.
 */
spl_term spl_final_mark(const spl_front_end *front, sampler_text text);

/*
 * The first `length` bytes of a mark, as a trigger for it. If they stop in the middle of a special
 * token's spelling, that token is a trigger too.
 */
spl_term spl_trigger_within(const spl_front_end *front, sampler_text mark, size_t length);

#endif
