#include "plan.h"

#include "embedded.h"
#include "recording.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: sampler-bench [OPTION]...\n"
    "Times each chain on each set of rows and each instruction set, beside the floor: one vector\n"
    "read of the row. './run bench --peers' times the peers too, and './run bench --release'\n"
    "an earlier revision.\n"
    "\n"
    "  --chains FILTER  only these chains, by name or kind\n"
    "  --rows FILTER    only these sets of rows\n"
    "  --isa FILTER     only these instruction sets\n"
    "  --text CHAIN     a chain of your own, instead of the usual ones\n"
    "  --file FILE      rows of your own (.npy, f32 or f16), instead of the usual ones\n"
    "  --recording FILE rows to add to the usual ones, as 'real-recorded'\n"
    "  --against FILE   also time this shared libsampler, as the release\n"
    "  --cold           also time each step with the caches emptied before it\n"
    "  --time MS        milliseconds to spend on one chain and set of rows (default: 200)\n"
    "  --json FILE      also write JSON; '-' prints it instead of the table\n"
    "  --serving        instead, time 16-bit rows, log-probabilities, a grammar and batches\n"
    "  --list           show what would be measured\n"
    "  --help           show this text\n"
    "\n"
    "A filter is a list of words with commas between, and picks the names that contain one:\n"
    "  sampler-bench --chains truncating,top-p --rows 128256,real --isa avx\n";

struct options {
    const char *chains, *rows, *isa; /* filters; NULL picks all */
    const char *text, *file, *recording, *against, *json_path;
    uint64_t milliseconds;
    bool cold, serving, list;
};

static struct options parse_options(int argc, char **argv)
{
    struct options options = {.milliseconds = 200};
    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i];
        if (asks_for_help(argument)) {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        if (strcmp(argument, "--chains") == 0)
            options.chains = option_value(argv, &i);
        else if (strcmp(argument, "--rows") == 0)
            options.rows = option_value(argv, &i);
        else if (strcmp(argument, "--isa") == 0)
            options.isa = option_value(argv, &i);
        else if (strcmp(argument, "--text") == 0)
            options.text = option_value(argv, &i);
        else if (strcmp(argument, "--file") == 0)
            options.file = option_value(argv, &i);
        else if (strcmp(argument, "--recording") == 0)
            options.recording = option_value(argv, &i);
        else if (strcmp(argument, "--against") == 0)
            options.against = option_value(argv, &i);
        else if (strcmp(argument, "--cold") == 0)
            options.cold = true;
        else if (strcmp(argument, "--time") == 0)
            options.milliseconds = option_integer(argv, &i, 0, 3600000);
        else if (strcmp(argument, "--json") == 0)
            options.json_path = option_value(argv, &i);
        else if (strcmp(argument, "--serving") == 0)
            options.serving = true;
        else if (strcmp(argument, "--list") == 0)
            options.list = true;
        else
            die("unknown option '%s'; see --help", argument);
    }
    if (options.text && options.chains)
        die("--text and --chains exclude each other");
    if (options.file && options.rows)
        die("--file and --rows exclude each other");
    if (options.serving && (options.json_path || options.against || options.cold))
        die("--serving excludes --json, --cold and a release");
    if (options.serving && !options.file && !options.rows)
        options.rows = "synthetic-128256";
    return options;
}

static bool contains(const char *name, const char *word, size_t length)
{
    for (; *name; name++)
        if (strncmp(name, word, length) == 0)
            return true;
    return false;
}

static bool picks(const char *filter, const char *name)
{
    if (!filter)
        return true;
    while (*filter) {
        size_t length = strcspn(filter, ",");
        if (length > 0 && contains(name, filter, length))
            return true;
        filter += length + strspn(filter + length, ",");
    }
    return false;
}

static void choose_chains(struct plan *plan, const struct options *options)
{
    if (options->text) {
        plan->chains[plan->chain_count++] =
            (struct chain_case){"custom", "custom", .text = options->text};
        return;
    }
    for (size_t i = 0; i < chain_case_count; i++) {
        const struct chain_case *chain = &chain_cases[i];
        if (picks(options->chains, chain->name) || picks(options->chains, chain->kind))
            plan->chains[plan->chain_count++] = *chain;
    }
    if (plan->chain_count == 0)
        die("no chain matches '%s'; see --list", options->chains);
}

static void offer_rows(struct plan *plan, const char *filter, const char *prefix, const char *name,
                       struct rows_case source)
{
    snprintf(source.name, sizeof source.name, "%s%s", prefix, name);
    if (picks(filter, source.name))
        plan->rows[plan->rows_count++] = source;
}

static void choose_rows(struct plan *plan, const struct options *options)
{
    if (options->file) {
        offer_rows(plan, NULL, "", options->file, (struct rows_case){.path = options->file});
        return;
    }
    for (size_t i = 0; i < embedded_recording_count; i++)
        offer_rows(plan, options->rows, "real-", embedded_recordings[i].name,
                   (struct rows_case){.embedded = i});
    if (options->recording)
        offer_rows(plan, options->rows, "real-", "recorded",
                   (struct rows_case){.path = options->recording});
    for (size_t i = 0; i < synthetic_case_count; i++)
        offer_rows(plan, options->rows, "", synthetic_cases[i].name,
                   (struct rows_case){.synthetic = &synthetic_cases[i]});
    if (plan->rows_count == 0)
        die("no rows match '%s'; see --list", options->rows);
}

static void offer_library(struct lineup *lineup, const struct calls *calls,
                          const struct isa_names *isa)
{
    if (library_contender(&lineup->contenders[lineup->count], calls, isa))
        lineup->count++;
}

static void choose_contenders(struct plan *plan, const struct options *options)
{
    struct lineup *lineup = &plan->lineup;
    if (options->against)
        plan->release = load_calls(options->against);

    lineup->contenders[lineup->count++] = floor_contender;
    for (size_t i = 0; i < isa_count; i++) {
        if (!picks(options->isa, isa_names[i].ours))
            continue;
        offer_library(lineup, &linked_calls, &isa_names[i]);
        if (options->against)
            offer_library(lineup, &plan->release, &isa_names[i]);
    }
    if (lineup->count == 1)
        die("no instruction set of this CPU matches '%s'; see --list", options->isa);
    for (size_t i = 0; peer_contenders[i]; i++)
        lineup->contenders[lineup->count++] = *peer_contenders[i];
}

static void print_plan(const struct plan *plan)
{
    puts("Chains:");
    for (size_t i = 0; i < plan->chain_count; i++) {
        const struct chain_case *chain = &plan->chains[i];
        printf("  %-12s %-11s %s\n", chain->name, chain->kind, chain->text);
    }
    puts("Rows:");
    for (size_t i = 0; i < plan->rows_count; i++)
        printf("  %s\n", plan->rows[i].name);
    puts("On:");
    for (size_t i = 0; i < plan->lineup.count; i++)
        printf("  %s\n", plan->lineup.contenders[i].name);
}

void plan_from_arguments(struct plan *plan, int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    *plan = (struct plan){
        .budget_us = 1e3 * (double)options.milliseconds,
        .json_path = options.json_path,
        .is_also_cold = options.cold,
        .serving = options.serving,
    };
    choose_chains(plan, &options);
    choose_rows(plan, &options);
    choose_contenders(plan, &options);
    if (options.list) {
        print_plan(plan);
        exit(EXIT_SUCCESS);
    }
}

struct rows rows_case_load(const struct rows_case *source)
{
    if (source->synthetic)
        return synthetic_rows(source->synthetic);

    struct recording recording =
        source->path ? recording_load(source->path) : recording_embedded(source->embedded);
    free(recording.labels);
    return recording.rows;
}
