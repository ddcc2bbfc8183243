/* The front end for a whole turn of a chat: reasoning, and then an answer or calls. */
#ifndef SPL_FRONTEND_TURN_TURN_H
#define SPL_FRONTEND_TURN_TURN_H

#include "frontend/turn/format.h"
#include "frontend/turn/tool_list.h"

typedef struct spl_turn {
    const spl_format *format;
    const spl_tool_list *tools;
    spl_reasoning_marks reasoning; /* the marks are used only if the format has none */

    bool is_constrained; /* if not, the answer is free text */
    spl_term answer;
    bool is_json; /* the answer is, so white space before it changes nothing */
} spl_turn;

/* `dropped` is as for spl_schema_compile. */
sampler_status spl_turn_compile(const spl_front_end *front, const spl_turn *turn,
                                spl_buffer *dropped, spl_term *term);

/* Reasoning that is open already, its closing mark, bounded white space, and then the answer. */
spl_term spl_after_reasoning(const spl_front_end *front, spl_term close, spl_term answer);

#endif
