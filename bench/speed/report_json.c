#include "report.h"

#include <errno.h>
#include <string.h>

static const char *const role_names[] = {
    [ROLE_FLOOR] = "floor",
    [ROLE_LIBRARY] = "library",
    [ROLE_RELEASE] = "release",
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

static void write_speedups(FILE *file, const struct measurement *measurement,
                           const struct timing *ours)
{
    const struct timing *release = release_of(measurement, ours);
    if (release)
        write_ratio(file, "", "release", release->mean, ours->mean);
    const char *separator = release ? ", " : "";
    for (size_t i = 0; i < measurement->count; i++) {
        const struct timing *peer = &measurement->timings[i];
        if (peer->contender->role == ROLE_PEER) {
            write_ratio(file, separator, peer->contender->name, peer->mean, ours->mean);
            separator = ", ";
        }
    }
}

static void write_timing(FILE *file, const struct measurement *measurement,
                         const struct timing *timing)
{
    double floor_us = measurement->timings[0].mean;
    bool is_ours = timing->contender->role == ROLE_LIBRARY;
    write_string(file, "\n      {", "name", timing->contender->name);
    write_string(file, ", ", "role", role_names[timing->contender->role]);
    fprintf(file, ", \"mean_us\": %.3f, \"p50_us\": %.3f, \"p99_us\": %.3f", timing->mean,
            timing->p50, timing->p99);
    write_ratio(file, ", ", "floors", timing->mean, floor_us);
    if (is_ours && has_baseline(measurement->chain))
        write_ratio(file, ", ", "floors_added", timing->mean - timing->baseline, floor_us);

    fputs(", \"speedup\": {", file);
    if (is_ours)
        write_speedups(file, measurement, timing);
    fputs("}}", file);
}

static void write_measurement(FILE *file, const struct measurement *measurement)
{
    fprintf(file, "\"steps\": %zu", measurement->steps);
    const struct timing *peer = fastest_peer(measurement);
    if (peer)
        write_string(file, ", ", "fastest_peer", peer->contender->name);
    fputs(", \"timings\": [", file);
    for (size_t i = 0; i < measurement->count; i++) {
        if (i > 0)
            fputc(',', file);
        write_timing(file, measurement, &measurement->timings[i]);
    }
    fputc(']', file);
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

void json_add(struct json *json, const struct result *result)
{
    FILE *file = json->file;
    if (json->results++ > 0)
        fputc(',', file);

    const struct chain_case *chain = result->hot.chain;
    write_string(file, "\n    {", "rows", result->rows_name);
    fprintf(file, ", \"logits\": %zu", result->rows->width);
    write_string(file, ", ", "chain", chain->name);
    write_string(file, ", ", "kind", chain->kind);
    write_string(file, ", ", "text", chain->text);
    fputs(", ", file);
    write_measurement(file, &result->hot);
    if (result->cold.count > 0) {
        fputs(",\n     \"cold\": {", file);
        write_measurement(file, &result->cold);
        fputc('}', file);
    }
    fputc('}', file);
}

void json_end(struct json *json)
{
    fputs("\n  ]\n}\n", json->file);
    if (ferror(json->file) || fclose(json->file) != 0)
        die("cannot write the JSON: %s", strerror(errno));
}
