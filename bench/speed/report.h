/* Results as they come in: a table for people, JSON for programs. */
#ifndef REPORT_H
#define REPORT_H

#include "machine.h"
#include "measure.h"

/* The table goes to stdout. */
void table_begin(const struct machine *machine);
void table_add_rows(const char *name, const struct rows *rows);
void table_add(const struct measurement *measurement);

struct json {
    FILE *file;
    size_t results;
};

/* `path` may be "-" for stdout. json_end closes the file. */
struct json json_begin(const char *path, const struct machine *machine);
void json_add(struct json *json, const char *rows_name, const struct rows *rows,
              const struct measurement *measurement);
void json_end(struct json *json);

#endif
