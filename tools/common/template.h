/* Large texts from short templates, for the scaling benchmark and the tests of limits. */
#ifndef TEMPLATE_H
#define TEMPLATE_H

#include <stddef.h>

/*
 * The text for free(), or NULL if memory runs out. In the template:
 *
 *   `part`   is the part, `count` times
 *   @ and %  are the number of the round, from `first` on, and that number plus one. Outside a
 *            part, the round is the one after the last
 *   &        is a character above U+FFFF that is the round's own, with a gap to the next round's
 *   '        is a double quote
 */
char *expand_template(const char *template, size_t first, size_t count);

#endif
