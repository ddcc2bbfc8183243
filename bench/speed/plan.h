/* What to measure, as the command line asks. */
#ifndef PLAN_H
#define PLAN_H

#include "calls.h"
#include "measure.h"
#include "synthetic.h"

enum { MAX_CASES = 128 };

/* A set of rows, not yet in memory. */
struct rows_case {
    char name[256];
    const char *path;                       /* a user's file, */
    const struct synthetic_case *synthetic; /* or made-up rows, */
    size_t embedded;                        /* or else this recording */
};

struct plan {
    struct rows_case rows[MAX_CASES];
    size_t rows_count;
    struct chain_case chains[MAX_CASES];
    size_t chain_count;
    struct lineup lineup;
    struct calls release; /* if the lineup has it */
    bool is_also_cold;
    double budget_us;      /* for one chain on one set of rows */
    const char *json_path; /* or NULL */
    bool serving;          /* on the first instruction set of the lineup */
};

/* Exits after --help, --list or a mistake. */
void plan_from_arguments(struct plan *plan, int argc, char **argv);

struct rows rows_case_load(const struct rows_case *source);

#endif
