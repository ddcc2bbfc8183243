/* The terms for the templates of a format. */
#ifndef SPL_FRONTEND_TURN_TEMPLATE_TERMS_H
#define SPL_FRONTEND_TURN_TEMPLATE_TERMS_H

#include "frontend/turn/format.h"
#include "frontend/turn/tool_list.h"

typedef struct spl_format_terms {
    const spl_front_end *front;
    const spl_format *format;
    bool has_bare_text; /* calls are triggered from free text */
} spl_format_terms;

/*
 * Some parts, up to a $name if they have one. With `is_final`, the output may be complete after
 * them, so they may end in an end token.
 */
spl_term spl_parts_term(const spl_format_terms *context, sampler_text parts, bool is_final);

/* Any template of a role, with `content` in its slot. */
spl_term spl_filled_template(const spl_format_terms *context, spl_role role, spl_term content);

/* The same with free text, which ends at the first mark of the tail. */
spl_term spl_text_template(const spl_format_terms *context, spl_role role);

/*
 * What a trigger starts: one call of one of the functions or, if the format has sections, one
 * section. That holds a single call unless `is_parallel`. SPL_NOTHING also if memory runs out.
 */
spl_term spl_calls_term(const spl_format_terms *context, const spl_buffer *functions,
                        bool is_parallel);

#endif
