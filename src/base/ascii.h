/* Kinds of ASCII character, whatever the C locale. Any other value is of no kind. */
#ifndef SPL_BASE_ASCII_H
#define SPL_BASE_ASCII_H

#include <stdbool.h>

static inline bool spl_is_digit(int byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool spl_is_letter(int byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

/* 0 to 15, or -1 if the byte is no hexadecimal digit. */
static inline int spl_hex_value(int byte)
{
    if (spl_is_digit(byte))
        return byte - '0';
    int lower = byte | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

#endif
