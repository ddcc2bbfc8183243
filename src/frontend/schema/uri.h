/* URI references, as RFC 3986 resolves them. */
#ifndef SPL_FRONTEND_SCHEMA_URI_H
#define SPL_FRONTEND_SCHEMA_URI_H

#include "sampler.h"

/* What comes before the '#', and what follows it. */
sampler_text spl_uri_without_fragment(sampler_text uri);
sampler_text spl_uri_fragment(sampler_text uri);

/* Neither may have a fragment. `room` needs one byte more than both together. */
sampler_text spl_uri_resolve(sampler_text base, sampler_text reference, char *room);

/* Replaces %HH by its byte. `room` needs the length of the text. */
sampler_text spl_uri_decode(sampler_text text, char *room);

#endif
