/* Runs each shape at two sizes, and prints the ratios of its time and of its memory. */
#include "scaling.h"

#include <math.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

enum { GROWTH = 10, TARGET = 12, PHASES = 4, DEFAULT_ROUNDS = 2 };

static const char usage[] =
    "Usage: ./run bench --scaling [--rounds N] [WORD]\n"
    "\n"
    "Shows what ten times the vocabulary, history, output or schema costs, in processor time and\n"
    "in peak bytes. A time is the best of N rounds (2). WORD picks the groups and shapes that\n"
    "have it in their name.\n";

struct cost {
    double seconds;
    double bytes;
};

static void run_once(const struct shape *shape, size_t size, struct cost *best)
{
    struct trial trial;
    trial_init(&trial);
    shape->job(shape, size, &trial);
    *best = (struct cost){fmin(best->seconds, trial.seconds), (double)trial.peak_bytes};
}

/*
 * An array that doubles is 8 or 16 times as large at ten times the size, by luck. So this takes the
 * mean over some sizes that are spread across one doubling.
 */
static void measure_costs(const struct shape *shape, uint64_t rounds, struct cost means[2])
{
    for (int phase = 0; phase < PHASES; phase++) {
        size_t size = (size_t)((double)shape->size * exp2((double)phase / PHASES - 0.5));
        struct cost best[2] = {{INFINITY, 0}, {INFINITY, 0}};
        for (uint64_t round = 0; round < rounds; round++) {
            run_once(shape, size, &best[0]);
            run_once(shape, GROWTH * size, &best[1]);
        }
        for (int i = 0; i < 2; i++) {
            means[i].seconds += best[i].seconds / PHASES;
            means[i].bytes += best[i].bytes / PHASES;
        }
    }
}

/* True if the shape is within the target. */
static bool report_shape(const struct shape *shape, uint64_t rounds)
{
    struct cost means[2] = {{0}};
    measure_costs(shape, rounds, means);
    struct cost large = means[1];
    double time_ratio = large.seconds / means[0].seconds;
    double memory_ratio = large.bytes / means[0].bytes;
    bool is_within = time_ratio <= TARGET && memory_ratio <= TARGET;
    printf("  %-33s %7s %10.2f %6.1fx %10s %6.1fx%s\n", shape->name, grouped(shape->size).text,
           1e3 * large.seconds, time_ratio, grouped((size_t)large.bytes / 1024).text, memory_ratio,
           is_within ? "" : " *");
    fflush(stdout);
    return is_within;
}

/*
 * Stops malloc from returning large blocks to the system. If it did, only the larger size would get
 * fresh pages in each round, and pay for their faults.
 */
static void keep_freed_memory(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

int main(int argc, char **argv)
{
    uint64_t rounds = DEFAULT_ROUNDS;
    const char *word = "";
    for (int i = 1; i < argc; i++) {
        if (asks_for_help(argv[i]))
            return fputs(usage, stdout) == EOF;
        if (strcmp(argv[i], "--rounds") == 0)
            rounds = option_integer(argv, &i, 1, 1000);
        else if (argv[i][0] == '-')
            die("unknown option '%s'; see --help", argv[i]);
        else if (*word)
            die("unexpected argument '%s'; give one word, or several in quotes", argv[i]);
        else
            word = argv[i];
    }

    keep_freed_memory();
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
            within += report_shape(shape, rounds);
        }
        if (measured > before)
            putchar('\n');
    }
    if (measured == 0)
        die("no group or shape has '%s' in its name", word);
    printf("%zu of %zu grow at most %d times; the others have a *.\n", within, measured, TARGET);
    return 0;
}
