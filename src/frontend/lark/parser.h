/*
 * Reading Lark, by recursive descent. Each function starts at the first byte of its construct.
 *
 *     line       = name attributes? ":" choice  |  directive          definitions.c
 *     choice     = both ("->" name)? ("|" both ("->" name)?)*          expressions.c
 *     both       = sequence ("&" sequence)*
 *     sequence   = ("~"? atom repeat?)*
 *     atom       = name | "(" choice ")" | "[" choice "]"
 *                | "%lark" "{" line* "}" | "@" name
 *                | literal | range | regex | token                     atoms.c
 *                | "%json" value | "%regex" value                      json_atoms.c
 */
#ifndef SPL_FRONTEND_LARK_PARSER_H
#define SPL_FRONTEND_LARK_PARSER_H

#include "frontend/lark/nodes.h"
#include "json/json.h"

/* ---- scan.c --------------------------------------------------------------------------------- */

/* Skips blanks and a comment, and gives the next byte. */
int spl_lark_skip_blanks(spl_cursor *cursor);

/* The same, and line ends too. */
int spl_lark_skip_lines(spl_cursor *cursor);

/* Skips blanks, and takes the mark if it is next. */
bool spl_lark_take_mark(spl_cursor *cursor, const char *mark);

/* A run of the characters of names, which may be empty. */
sampler_text spl_lark_take_word(spl_cursor *cursor);

/* Skips blanks, and reads the name of a rule or a terminal. */
bool spl_lark_parse_name(spl_cursor *cursor, sampler_text *name);

/* Fails with "... is not supported". */
bool spl_lark_refuse(const spl_cursor *cursor, const char *at, const char *what);

/* ---- The constructs ------------------------------------------------------------------------- */

/*
 * Reads and builds a whole grammar: up to the end of the text or, if nested, up to a '}'.
 * `*start_at` gets the place of its start rule. The caller frees `lark`.
 */
bool spl_lark_parse_grammar(spl_lark_grammar *lark, spl_term *start, const char **start_at);

spl_lark_node *spl_lark_parse_choice(spl_lark_grammar *lark);
spl_lark_node *spl_lark_parse_atom(spl_lark_grammar *lark);

spl_lark_node *spl_lark_parse_literal(spl_lark_grammar *lark);
spl_lark_node *spl_lark_parse_regex(spl_lark_grammar *lark);
spl_lark_node *spl_lark_parse_token(spl_lark_grammar *lark);

/* A quoted string, which lies in the grammar's scratch buffer. */
bool spl_lark_parse_string(spl_lark_grammar *lark, sampler_text *string);

/* These start after their keyword, which is at `at`. */
spl_lark_node *spl_lark_parse_schema(spl_lark_grammar *lark, const char *at);
spl_lark_node *spl_lark_parse_substrings(spl_lark_grammar *lark, const char *at);
bool spl_lark_parse_options(spl_lark_grammar *lark);

/* A terminal of the module `common`. */
spl_lark_node *spl_lark_common_terminal(spl_lark_grammar *lark, sampler_text name);

#endif
