/* Telling the syntaxes apart by how a text begins. */
#ifndef SPL_COMPILE_SYNTAX_HINT_H
#define SPL_COMPILE_SYNTAX_HINT_H

#include "frontend/frontend.h"

typedef enum spl_look {
    SPL_LOOKS_UNKNOWN,
    SPL_LOOKS_LIKE_GBNF, /* or like EBNF */
    SPL_LOOKS_LIKE_LARK,
    SPL_LOOKS_LIKE_JSON
} spl_look;

/* Goes by the first line that is no comment. */
spl_look spl_look_of(sampler_text text);

/* After a mistake in `text`, adds the name of another syntax to the message, if one fits better. */
void spl_hint_at_syntax(const spl_front_end *front, sampler_syntax given, sampler_text text);

#endif
