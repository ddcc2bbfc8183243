/* Runs each shape at two sizes, and prints the ratios of its time and of its memory. */
#include "scaling.h"

#include <math.h>
#include <string.h>

enum { GROWTH = 10, TARGET = 12, DEFAULT_ROUNDS = 5 };

static const char usage[] =
    "Usage: ./run bench --scaling [--rounds N] [WORD]\n"
    "\n"
    "Shows what ten times the vocabulary, history, output or schema costs, in processor time and\n"
    "in peak bytes. A time is the best of N rounds (5). WORD picks the groups and shapes that "
    "have\n"
    "it in their name.\n";

struct cost {
    double seconds;
    size_t bytes;
};

static void run_once(const struct shape *shape, size_t size, struct cost *best)
{
    struct trial trial;
    trial_init(&trial);
    shape->job(shape, size, &trial);
    *best = (struct cost){fmin(best->seconds, trial.seconds), trial.peak_bytes};
}

/* True if the shape is within the target. */
static bool measure_shape(const struct shape *shape, uint64_t rounds)
{
    struct cost small = {INFINITY, 0};
    struct cost large = small;
    for (uint64_t round = 0; round < rounds; round++) {
        run_once(shape, shape->size, &small);
        run_once(shape, GROWTH * shape->size, &large);
    }
    double time_ratio = large.seconds / small.seconds;
    double memory_ratio = (double)large.bytes / (double)small.bytes;
    bool is_within = time_ratio <= TARGET && memory_ratio <= TARGET;
    printf("  %-33s %7s %10.2f %6.1fx %10s %6.1fx%s\n", shape->name, grouped(shape->size).text,
           1e3 * large.seconds, time_ratio, grouped(large.bytes / 1024).text, memory_ratio,
           is_within ? "" : " *");
    fflush(stdout);
    return is_within;
}

int main(int argc, char **argv)
{
    uint64_t rounds = DEFAULT_ROUNDS;
    const char *word = "";
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return fputs(usage, stdout) == EOF;
        if (strcmp(argv[i], "--rounds") == 0)
            rounds = option_integer(argv, &i, 1, 1000);
        else if (argv[i][0] == '-')
            die("unknown option '%s'; see --help", argv[i]);
        else
            word = argv[i];
    }

    size_t measured = 0;
    size_t within = 0;
    for (const struct group *group = groups; group < groups + group_count; group++) {
        size_t before = measured;
        for (const struct shape *shape = group->shapes; shape < group->shapes + group->count;
             shape++) {
            if (!strstr(group->name, word) && !strstr(shape->name, word))
                continue;
            if (measured++ == before)
                printf("%s: %s\n%43s %10s %7s %10s %7s\n", group->name, group->job, "n",
                       "ms at 10n", "ratio", "KB at 10n", "ratio");
            within += measure_shape(shape, rounds);
        }
        if (measured > before)
            putchar('\n');
    }
    if (measured == 0)
        die("no group or shape has '%s' in its name", word);
    printf("%zu of %zu grow at most %d times; the others have a *.\n", within, measured, TARGET);
    return 0;
}
