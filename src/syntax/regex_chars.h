/* The parts of a regex that match one character: literals, '.', escapes and classes. */
#ifndef SPL_SYNTAX_REGEX_CHARS_H
#define SPL_SYNTAX_REGEX_CHARS_H

#include "syntax/cursor.h"

/* Reads one such part, and replaces what `ranges` holds by its normal ranges. */
bool spl_regex_parse_chars(spl_cursor *cursor, spl_buffer *ranges);

#endif
