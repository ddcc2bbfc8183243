/* llguidance's keyword "x-guidance", by which a schema's root sets options for itself. */
#ifndef SPL_FRONTEND_SCHEMA_GUIDANCE_H
#define SPL_FRONTEND_SCHEMA_GUIDANCE_H

#include "frontend/schema/context.h"

/* Changes the schema's layout and guidance, and `options`, which are its own. */
void spl_read_guidance(spl_schema *schema, sampler_grammar_options *options);

#endif
