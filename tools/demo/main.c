/* The demo: runs a chain over rows of logits, and shows what each stage does. */
#include "constrained.h"
#include "embedded.h"
#include "view.h"
#include "watermark.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: sampler-demo [OPTION]... [CHAIN] [FILE]\n"
    "Runs a chain over rows of logits. Shows how many tokens each stage left and their entropy,\n"
    "the final candidates, the drawn token and the time of one call. With neither CHAIN nor FILE,\n"
    "it ends with a run that a grammar constrains, and a watermark that is detected.\n"
    "\n"
    "  CHAIN          default: '" DEFAULT_CHAIN "'\n"
    "  FILE           a .npy file of f32 or f16 whose last axis is the vocabulary\n"
    "                 default: rows recorded from real models\n"
    "  --seed N       seed of the first row; each later row adds 1 (default: 1)\n"
    "  --rows N       show at most N rows of a file (default: 8)\n"
    "  --isa NAME     scalar, avx2, avx512 or neon (default: the best that this CPU has)\n"
    "  --constrained  show only the constrained run\n"
    "  --watermark    show only the watermark\n"
    "  --help         show this text\n";

struct options {
    const char *chain, *file, *isa;
    uint64_t seed;
    size_t rows;
    bool show_rows, show_constrained, show_watermark;
};

static struct options parse_options(int argc, char **argv)
{
    struct options options = {.seed = 1, .rows = 8};
    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i];
        if (asks_for_help(argument)) {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        if (strcmp(argument, "--seed") == 0)
            options.seed = option_integer(argv, &i, 0, UINT64_MAX);
        else if (strcmp(argument, "--rows") == 0)
            options.rows = (size_t)option_integer(argv, &i, 1, INT32_MAX);
        else if (strcmp(argument, "--isa") == 0)
            options.isa = option_value(argv, &i);
        else if (strcmp(argument, "--constrained") == 0)
            options.show_constrained = true;
        else if (strcmp(argument, "--watermark") == 0)
            options.show_watermark = true;
        else if (argument[0] == '-')
            die("unknown option '%s'; see --help", argument);
        else if (!options.chain && !ends_with(argument, ".npy"))
            options.chain = argument;
        else if (!options.file)
            options.file = argument;
        else
            die("unexpected argument '%s'; put the chain in quotes", argument);
    }
    options.show_rows = !options.show_constrained && !options.show_watermark;
    if (options.file && !options.show_rows)
        die("a file and %s exclude each other",
            options.show_constrained ? "--constrained" : "--watermark");
    if (options.show_rows && !options.chain && !options.file)
        options.show_constrained = options.show_watermark = true;
    if (!options.chain)
        options.chain = DEFAULT_CHAIN;
    return options;
}

/* A row that cannot be sampled is reported, and does not stop the others. */
static bool show_row(const struct recording *recording, size_t row, sampler_chain *chain)
{
    view_row(recording, row);
    struct trace trace;
    if (trace_row(chain, row_at(&recording->rows, row), &trace) != SAMPLER_OK) {
        fflush(stdout);
        fprintf(stderr, "error: row %zu: %s\n", row + 1, sampler_chain_error(chain));
        return false;
    }
    view_trace(recording, row, &trace);
    trace_free(&trace);
    return true;
}

/* Frees the recording, and returns how many of its rows failed. */
static size_t show_recording(struct recording recording, const struct options *options)
{
    const struct rows *rows = &recording.rows;
    sampler_chain *chain = make_chain(options->chain, rows->width, options->seed, options->isa);
    view_recording(&recording);

    size_t failures = 0;
    for (size_t row = 0; row < rows->count && row < options->rows; row++) {
        require_ok(chain, sampler_chain_reset(chain));
        require_ok(chain, sampler_chain_reseed(chain, options->seed + row));
        recording_feed_prompt(&recording, row, chain);
        failures += !show_row(&recording, row, chain);
    }
    if (rows->count > options->rows)
        printf("\n  %s more not shown; see --rows.\n", grouped(rows->count - options->rows).text);

    sampler_chain_free(chain);
    recording_free(&recording);
    return failures;
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    size_t failures = 0;
    if (options.file) {
        failures = show_recording(recording_load(options.file), &options);
    } else if (options.show_rows) {
        for (size_t i = 0; i < embedded_recording_count; i++)
            failures += show_recording(recording_embedded(i), &options);
    }
    if (options.show_constrained)
        show_constrained(options.chain, options.seed, options.isa);
    if (options.show_watermark)
        show_watermark(options.seed, options.isa);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
