/* Where JSON may have white space. */
#ifndef SPL_FRONTEND_SCHEMA_LAYOUT_H
#define SPL_FRONTEND_SCHEMA_LAYOUT_H

#include "frontend/frontend.h"

/*
 * One `gap` follows each opening bracket, each key and each value inside brackets. It need not
 * match the empty text, so never put two in a row.
 */
typedef struct spl_layout {
    spl_term gap;
    spl_term comma, colon; /* each with the white space after it */
} spl_layout;

/* The layout that the options ask for. Fails for a bad `whitespace_pattern`. */
sampler_status spl_read_layout(const spl_front_end *front, spl_layout *layout);

/* So many of the four characters that JSON takes for white space, or fewer. */
spl_term spl_white_space_up_to(spl_terms *terms, uint32_t most);

/* Up to `max_whitespace` characters of white space, whatever the layout: for what is not JSON. */
spl_term spl_free_gap(const spl_front_end *front);
uint32_t spl_longest_gap(const sampler_grammar_options *options);

#endif
