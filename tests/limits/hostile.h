/* Grammars, regexes, schemas, lists of tools, structural tags and turns made to cost much. */
#ifndef TESTS_LIMITS_HOSTILE_H
#define TESTS_LIMITS_HOSTILE_H

#include <stddef.h>

/*
 * Compiles each at a size to suit `max_work`, and generates under those that compile. Every call
 * must succeed or meet a limit, within the memory that `max_work` promises.
 */
void check_hostile_texts(size_t max_work);

#endif
