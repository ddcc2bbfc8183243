/* The parts of a regex that match one character: literals, '.', escapes and classes. */
#ifndef SPL_FRONTEND_REGEX_CHARACTERS_H
#define SPL_FRONTEND_REGEX_CHARACTERS_H

#include "frontend/cursor.h"

/* Reads one such part, and replaces what `ranges` holds by its ranges, sorted and merged. */
bool spl_regex_parse_chars(spl_cursor *cursor, spl_buffer *ranges);

#endif
