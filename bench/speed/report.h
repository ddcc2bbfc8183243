/* Results as they come in: a table for people, JSON for programs. */
#ifndef REPORT_H
#define REPORT_H

#include "machine.h"
#include "measure.h"

/* One chain on one set of rows. Both measurements have the same contenders. */
struct result {
    const char *rows_name;
    const struct rows *rows;
    struct measurement hot, cold; /* the count of `cold` is 0 if it was not asked for */
};

/* The table goes to stdout. It starts as all zeros. */
struct table {
    const char *rows_name; /* of the last line */

    /* The line that compares worst with the release, if `chain` is set. */
    struct worst_line {
        const char *rows_name, *chain, *isa;
        double speedup;
    } worst;
};

void table_begin(const struct machine *machine);
void table_add(struct table *table, const struct result *result);
void table_end(const struct table *table);

struct json {
    FILE *file;
    size_t results;
};

/* `path` may be "-" for stdout. json_end closes the file. */
struct json json_begin(const char *path, const struct machine *machine);
void json_add(struct json *json, const struct result *result);
void json_end(struct json *json);

#endif
