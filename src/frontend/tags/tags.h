/* The front end for structural tags. docs/structural-tags.md has the syntax. */
#ifndef SPL_FRONTEND_TAGS_TAGS_H
#define SPL_FRONTEND_TAGS_TAGS_H

#include "frontend/frontend.h"

/* Takes either envelope. `dropped` is as for spl_schema_compile. */
sampler_status spl_tags_compile(const spl_front_end *front, sampler_text text, spl_buffer *dropped,
                                spl_term *term);

#endif
