#include "chain/text/scanner.h"

#include "base/ascii.h"
#include "base/error.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_word(char c)
{
    return spl_is_letter(c) || spl_is_digit(c) || c == '_' || c == '-';
}

static void move_to(spl_scanner *scanner, const char *at)
{
    static const char no_break_space[] = "\xC2\xA0";
    at += strspn(at, " \t\r\n\f\v");
    while (strncmp(at, no_break_space, 2) == 0)
        at += 2 + strspn(at + 2, " \t\r\n\f\v");
    scanner->at = at;
}

spl_scanner spl_scanner_start(const char *text, sampler_error *error)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(text, byte_order_mark, 3) == 0)
        text += 3;
    spl_scanner scanner = {.text = text, .error = error};
    move_to(&scanner, text);
    return scanner;
}

bool spl_scan_mark(spl_scanner *scanner, const char *mark)
{
    size_t length = strlen(mark);
    if (strncmp(scanner->at, mark, length) != 0)
        return false;
    move_to(scanner, scanner->at + length);
    return true;
}

bool spl_scan_word(spl_scanner *scanner, char word[SPL_WORD_SIZE])
{
    const char *at = scanner->at;
    if (!spl_is_letter(*at))
        return false;

    size_t length = 0;
    for (; is_in_word(*at); at++) {
        if (length + 1 < SPL_WORD_SIZE)
            word[length++] = (char)(*at == '-' || *at == '_' ? '_' : *at | 0x20);
    }
    word[length] = '\0';
    move_to(scanner, at);
    return true;
}

/* ---- Numbers -------------------------------------------------------------------------------- */

/* Enough to round any float correctly. A larger exponent is out of range either way. */
enum { MAX_DIGITS = 120, MAX_EXPONENT = 1000000 };

/* A number as digits * 10^exponent. With no point in it, strtod reads it alike in every locale. */
typedef struct decimal {
    char digits[MAX_DIGITS + 16];
    size_t length;
    long exponent;
} decimal;

static const char *scan_digits(const char *at, bool is_fraction, decimal *number)
{
    for (; spl_is_digit(*at); at++) {
        bool fits = number->length < MAX_DIGITS;
        if (fits && (number->length > 0 || *at != '0'))
            number->digits[number->length++] = *at;
        if (labs(number->exponent) < MAX_EXPONENT)
            number->exponent += !fits - is_fraction;
    }
    return at;
}

static const char *scan_exponent(const char *at, decimal *number)
{
    if ((*at | 0x20) != 'e')
        return at;
    const char *digits = at + 1 + (at[1] == '-' || at[1] == '+');
    if (!spl_is_digit(*digits))
        return at;

    long exponent = 0;
    for (; spl_is_digit(*digits); digits++) {
        if (exponent < MAX_EXPONENT)
            exponent = 10 * exponent + (*digits - '0');
    }
    number->exponent += at[1] == '-' ? -exponent : exponent;
    return digits;
}

static bool scan_decimal(spl_scanner *scanner, spl_number *number)
{
    const char *at = scanner->at;
    if (!spl_is_digit(at[0]) && !(at[0] == '.' && spl_is_digit(at[1])))
        return false;

    decimal value = {.length = 0};
    at = scan_digits(at, false, &value);
    if (at[0] == '.' && at[1] != '.')
        at = scan_digits(at + 1, true, &value);
    move_to(scanner, scan_exponent(at, &value));

    (void)snprintf(value.digits + value.length, sizeof value.digits - value.length, "0e%ld",
                   value.exponent - 1);
    *number = (spl_number){strtod(value.digits, NULL), strtof(value.digits, NULL)};
    return true;
}

static bool scan_named_number(spl_scanner *scanner, spl_number *number)
{
    char word[SPL_WORD_SIZE];
    if (!spl_scan_word(scanner, word))
        return false;
    bool is_infinite = strcmp(word, "inf") == 0 || strcmp(word, "infinity") == 0;
    *number =
        is_infinite ? (spl_number){(double)INFINITY, INFINITY} : (spl_number){(double)NAN, NAN};
    return is_infinite || strcmp(word, "nan") == 0;
}

bool spl_scan_number(spl_scanner *scanner, spl_number *number)
{
    spl_scanner ahead = *scanner;
    bool is_negative = spl_scan_mark(&ahead, "-");
    if (!is_negative)
        spl_scan_mark(&ahead, "+");
    if (!scan_decimal(&ahead, number) && !scan_named_number(&ahead, number))
        return false;
    if (is_negative)
        *number = (spl_number){-number->as_double, -number->as_float};
    *scanner = ahead;
    return true;
}

bool spl_scan_key(spl_scanner *scanner, uint64_t *key)
{
    bool is_hex = scanner->at[0] == '0' && (scanner->at[1] | 0x20) == 'x';
    unsigned base = is_hex ? 16 : 10;
    const char *first = scanner->at + (is_hex ? 2 : 0);
    const char *at = first;
    for (*key = 0; is_in_word(*at) || *at == '.'; at++) {
        unsigned digit = (unsigned)spl_hex_value(*at);
        if (digit >= base || *key > (UINT64_MAX - digit) / base)
            return false;
        *key = *key * base + digit;
    }
    if (at > first)
        move_to(scanner, at);
    return at > first;
}

/* ---- Mistakes ------------------------------------------------------------------------------- */

sampler_status spl_scanner_blame(const spl_scanner *scanner, const char *at)
{
    if (scanner->error->status != SAMPLER_ERROR_NO_MEMORY)
        spl_error_locate(scanner->error, scanner->text, at);
    return scanner->error->status;
}

sampler_status spl_scanner_expected(const spl_scanner *scanner, const char *what)
{
    const char *at = scanner->at;
    unsigned char byte = (unsigned char)*at;
    int length = 1;
    while (length < SPL_WORD_SIZE && is_in_word(at[0]) && is_in_word(at[length]))
        length++;

    sampler_error *error = scanner->error;
    if (byte == '\0')
        spl_fail(error, SAMPLER_ERROR_SYNTAX, "expected %s, but the text ends", what);
    else if (scanner->is_near_key)
        spl_fail(error, SAMPLER_ERROR_SYNTAX, "expected %s", what);
    else if (byte >= 0xFE)
        spl_fail(error, SAMPLER_ERROR_SYNTAX, "the text seems to be UTF-16; it must be UTF-8");
    else if (byte < ' ' || byte > '~')
        spl_fail(error, SAMPLER_ERROR_SYNTAX, "expected %s, not the byte 0x%02X", what, byte);
    else
        spl_fail(error, SAMPLER_ERROR_SYNTAX, "expected %s, not '%.*s'", what, length, at);
    return spl_scanner_blame(scanner, at);
}

/* How unlike a word is to a name: the number of edits, where an abbreviation counts as one. */
static size_t word_distance(const char *word, const char *name)
{
    size_t length = strlen(word);
    size_t shared = spl_min(length, strlen(name));
    if (shared >= 3 && strncmp(word, name, shared) == 0)
        return strcmp(word, name) != 0;

    /* edits[i] turns the first i letters of the word into the part of the name seen so far. */
    size_t edits[SPL_WORD_SIZE];
    for (size_t i = 0; i <= length; i++)
        edits[i] = i;
    for (; *name; name++) {
        size_t diagonal = edits[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (word[i - 1] != *name);
            diagonal = edits[i];
            edits[i] = spl_min(replaced, spl_min(edits[i], edits[i - 1]) + 1);
        }
    }
    return edits[length];
}

sampler_status spl_look_up_word(const spl_scanner *scanner, const char *word,
                                const char *const *names, size_t count, const char *what,
                                size_t *index)
{
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t distance = word_distance(word, names[i]);
        if (distance < least) {
            least = distance;
            *index = i;
        }
    }
    if (least == 0)
        return SAMPLER_OK;
    if (scanner->is_near_key)
        return spl_fail(scanner->error, SAMPLER_ERROR_SYNTAX, "unknown %s; did you mean '%s'?",
                        what, names[*index]);
    return spl_fail(scanner->error, SAMPLER_ERROR_SYNTAX, "unknown %s '%s'; did you mean '%s'?",
                    what, word, names[*index]);
}
