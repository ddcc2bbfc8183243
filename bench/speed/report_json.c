#include "report.h"

#include <errno.h>
#include <string.h>

static const char *const role_names[] = {
    [ROLE_FLOOR] = "floor",
    [ROLE_LIBRARY] = "library",
    [ROLE_PEER] = "peer",
};

/* Writes `before`, and then the member. */
static void write_string(FILE *file, const char *before, const char *key, const char *text)
{
    fprintf(file, "%s\"%s\": \"", before, key);
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte < ' ' || byte == '"' || byte == '\\')
            fprintf(file, "\\u%04x", byte);
        else
            fputc(byte, file);
    }
    fputc('"', file);
}

/* A clock that is coarser than a step can give a time of 0, and JSON has no infinity. */
static void write_ratio(FILE *file, const char *before, const char *key, double time, double unit)
{
    if (unit > 0)
        fprintf(file, "%s\"%s\": %.5g", before, key, time / unit);
    else
        fprintf(file, "%s\"%s\": null", before, key);
}

static void write_timing(FILE *file, const struct measurement *measurement,
                         const struct timing *timing)
{
    write_string(file, "\n      {", "name", timing->contender->name);
    write_string(file, ", ", "role", role_names[timing->contender->role]);
    fprintf(file, ", \"mean_us\": %.3f, \"p50_us\": %.3f, \"p99_us\": %.3f", timing->mean,
            timing->p50, timing->p99);
    write_ratio(file, ", ", "floors", timing->mean, measurement->timings[0].mean);

    fputs(", \"speedup\": {", file);
    const char *separator = "";
    for (size_t i = 0; i < measurement->count; i++) {
        const struct timing *peer = &measurement->timings[i];
        if (timing->contender->role == ROLE_LIBRARY && peer->contender->role == ROLE_PEER) {
            write_ratio(file, separator, peer->contender->name, peer->mean, timing->mean);
            separator = ", ";
        }
    }
    fputs("}}", file);
}

struct json json_begin(const char *path, const struct machine *machine)
{
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
    if (!file)
        die("%s: %s", path, strerror(errno));

    write_string(file, "{\n  ", "cpu", machine->cpu);
    write_string(file, ",\n  ", "compiler", machine->compiler);
    write_string(file, ",\n  ", "floor_isa", machine->floor_isa);
    fputs(",\n  \"results\": [", file);
    return (struct json){.file = file};
}

void json_add(struct json *json, const char *rows_name, const struct rows *rows,
              const struct measurement *measurement)
{
    FILE *file = json->file;
    if (json->results++ > 0)
        fputc(',', file);

    write_string(file, "\n    {", "rows", rows_name);
    fprintf(file, ", \"logits\": %zu", rows->width);
    write_string(file, ", ", "chain", measurement->chain->name);
    write_string(file, ", ", "kind", measurement->chain->kind);
    write_string(file, ", ", "text", measurement->chain->text);
    fprintf(file, ", \"steps\": %zu, \"timings\": [", measurement->steps);
    for (size_t i = 0; i < measurement->count; i++) {
        if (i > 0)
            fputc(',', file);
        write_timing(file, measurement, &measurement->timings[i]);
    }
    fputs("]}", file);
}

void json_end(struct json *json)
{
    fputs("\n  ]\n}\n", json->file);
    if (ferror(json->file) || fclose(json->file) != 0)
        die("cannot write the JSON: %s", strerror(errno));
}
