/* The chains that the benchmark times. */
#ifndef CHAINS_H
#define CHAINS_H

#include <stddef.h>

struct chain_case {
    const char *name;
    const char *kind; /* "truncating" is judged in floors, and "whole-row" against the peers */
    const char *text;
};

extern const struct chain_case chain_cases[];
extern const size_t chain_case_count;

#endif
