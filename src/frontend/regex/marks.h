/* The marks of a regex that match no character: flags, the openings of groups, and repeats. */
#ifndef SPL_FRONTEND_REGEX_MARKS_H
#define SPL_FRONTEND_REGEX_MARKS_H

#include "frontend/cursor.h"

/* The flags that only a regex itself can set, after those of frontend.h. */
enum {
    SPL_REGEX_ASCII = 16, /* a, or -u: \d, \s, \w, \b and cases know only ASCII */
    SPL_REGEX_BYTES = 32  /* -u: a class is one of bytes */
};

typedef struct spl_regex_reader {
    spl_cursor cursor;
    spl_regex_dialect dialect;
    unsigned flags;
} spl_regex_reader;

/* Under the flag x, moves over white space and comments. */
void spl_regex_skip_blanks(spl_regex_reader *reader);

typedef enum spl_regex_opening {
    SPL_OPENS_NOTHING, /* it was all flags, as in (?i), which hold to the end of their group */
    SPL_OPENS_GROUP,
    SPL_OPENS_CAPTURE,
    SPL_OPENS_AHEAD,
    SPL_OPENS_NOT_AHEAD,
    SPL_OPENS_BEHIND,
    SPL_OPENS_NOT_BEHIND
} spl_regex_opening;

/* Reads from a parenthesis to the body of its group, and sets the flags that it has. */
bool spl_regex_parse_opening(spl_regex_reader *reader, spl_regex_opening *opening);

/* Whether a repeat comes next. A brace that opens none is an ordinary character. */
bool spl_regex_is_at_repeat(spl_regex_reader reader);

/* Reads the repeat that comes next, with the '?' that makes it lazy. */
bool spl_regex_parse_bounds(spl_regex_reader *reader, spl_bounds *bounds);

/* Fails if a repeat comes next. */
bool spl_regex_check_no_repeat(spl_regex_reader reader);

#endif
