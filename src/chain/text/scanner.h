/* The words, numbers and marks of the chain text. Nothing here depends on the C locale. */
#ifndef SPL_CHAIN_TEXT_SCANNER_H
#define SPL_CHAIN_TEXT_SCANNER_H

#include "sampler.h"

enum { SPL_WORD_SIZE = 40 };

typedef struct spl_scanner {
    const char *text;
    const char *at; /* never at white space */
    sampler_error *error;
    bool is_near_key; /* so no message may quote the text */
} spl_scanner;

/* A number, rounded once to each width. */
typedef struct spl_number {
    double as_double;
    float as_float;
} spl_number;

spl_scanner spl_scanner_start(const char *text, sampler_error *error);

/* Each of these moves on and returns true if its thing is next, and otherwise stays put. */
bool spl_scan_mark(spl_scanner *scanner, const char *mark);
bool spl_scan_number(spl_scanner *scanner, spl_number *number);
bool spl_scan_key(spl_scanner *scanner, uint64_t *key); /* decimal, or hexadecimal after 0x */

/* Gives the word in lower case with '_' for '-', cut short if need be. */
bool spl_scan_word(spl_scanner *scanner, char word[SPL_WORD_SIZE]);

/* Fails with a syntax error that says what was expected and what is there. */
sampler_status spl_scanner_expected(const spl_scanner *scanner, const char *what);

/* Gives the failure in the scanner's error the place `at`, and returns its status. */
sampler_status spl_scanner_blame(const spl_scanner *scanner, const char *at);

/* Finds `word` among the names, or fails with the nearest of them and no place. */
sampler_status spl_look_up_word(const spl_scanner *scanner, const char *word,
                                const char *const *names, size_t count, const char *what,
                                size_t *index);

#endif
