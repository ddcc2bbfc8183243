/* Any part of a regex that matches one character: a class in brackets, or one of characters.h. */
#ifndef SPL_FRONTEND_REGEX_CLASSES_H
#define SPL_FRONTEND_REGEX_CLASSES_H

#include "frontend/regex/marks.h"

/* Reads one such part, and replaces what `ranges` holds by its ranges, sorted and merged. */
bool spl_regex_parse_chars(spl_regex_reader *reader, spl_buffer *ranges);

#endif
