/* The parts of a regex that match one character, apart from classes: literals, '.' and escapes. */
#ifndef SPL_FRONTEND_REGEX_CHARACTERS_H
#define SPL_FRONTEND_REGEX_CHARACTERS_H

#include "frontend/regex/marks.h"
#include "frontend/regex/sets.h"

/* What stands for the code point of an escape such as \d, which has pushed its own ranges. */
#define SPL_WHOLE_SET UINT32_MAX

/* Reads a character or an escape. */
bool spl_regex_parse_char(spl_regex_reader *reader, spl_set_stack sets, bool in_class,
                          uint32_t *code_point);

/* Under the flag i, adds the other cases. Negates the set if asked, and leaves it normal. */
bool spl_regex_finish_set(const spl_regex_reader *reader, spl_set_stack sets, size_t base,
                          bool negated);

/* These push the normal set of \w, and that of the characters which end no line. */
bool spl_regex_push_word_chars(const spl_regex_reader *reader, spl_set_stack sets);
bool spl_regex_push_line_chars(const spl_regex_reader *reader, spl_set_stack sets);

/* Pushes ranges that are given as pairs of ASCII characters, such as "AZaz". */
bool spl_regex_push_ascii(spl_set_stack sets, const char *pairs);

#endif
