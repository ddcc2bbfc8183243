/*
 * A fuzzer's bytes, as a text and some choices. The first byte 0xFF, which UTF-8 never holds,
 * parts the two. Choices that have run out are 0, so a bare text gets the defaults.
 */
#ifndef TESTS_FUZZ_INPUT_H
#define TESTS_FUZZ_INPUT_H

#include "target.h"

struct choices {
    const uint8_t *bytes;
    size_t count;
};

struct input {
    char *text; /* a block of exactly `length` bytes, so that reading past it shows */
    size_t length;
    struct choices choices;
};

struct input input_split(const uint8_t *data, size_t size);
void input_free(struct input *input);

/* The text with a NUL after it, to be given to free(). */
char *input_string(const struct input *input);

/* Ends the string after its first line, and gives what followed. */
char *cut_line(char *text);

uint8_t choose_byte(struct choices *choices);
bool choose_flag(struct choices *choices);

/* The bound is from 1 to 65,536. */
size_t choose_below(struct choices *choices, size_t bound);

/* Ordinary values, those at the edges of a type, and any bits at all. */
float choose_float(struct choices *choices);
int32_t choose_integer(struct choices *choices);

#define CHOOSE_ITEM(choices, array) ((array)[choose_below(choices, COUNT_OF(array))])

#endif
