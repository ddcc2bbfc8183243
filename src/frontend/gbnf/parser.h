/* What the rules of GBNF and EBNF (gbnf.c) share with the macros of EBNF (macros.c). */
#ifndef SPL_FRONTEND_GBNF_PARSER_H
#define SPL_FRONTEND_GBNF_PARSER_H

#include "frontend/gbnf/names.h"

typedef struct spl_gbnf_parser {
    spl_cursor cursor;
    spl_terms *terms;
    spl_gbnf_dialect dialect;
    spl_gbnf_names names;
    spl_buffer pending; /* a stack of spl_term: the parts of every open sequence and choice */
    spl_buffer scratch;
    size_t depth;     /* open groups */
    bool is_inlining; /* a lazy rule is being read again, to get a term without rules in it */
} spl_gbnf_parser;

/* Skips blanks and comments. */
void spl_gbnf_skip_space(spl_cursor *cursor, bool across_lines);

/* It may be empty. */
sampler_text spl_gbnf_take_name(spl_cursor *cursor, spl_gbnf_dialect dialect);

/* Fails if the construct at `at`, which is more than text, is part of a lazy rule. */
bool spl_gbnf_check_not_lazy(const spl_gbnf_parser *parser, const char *at, const char *what);

bool spl_gbnf_is_macro(sampler_text name);

/* Reads what follows the macro's name. */
bool spl_gbnf_parse_macro(spl_gbnf_parser *parser, sampler_text name, spl_term *term);

#endif
