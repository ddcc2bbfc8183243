#include "report.h"

void table_begin(const struct machine *machine)
{
    printf("%s, one core, built with %s.\n", machine->cpu, machine->compiler);
    printf("Times are µs a step (sample and accept). The floor is one read of the row with %s.\n",
           machine->floor_isa);
#if defined(__GNUC__) && !defined(__OPTIMIZE__)
    puts("This build is not optimised, so its figures mean little.");
#endif
}

static void print_heading(const struct result *result)
{
    printf("\n%s: %s rows of %s logits\n", result->rows_name, grouped(result->rows->count).text,
           grouped(result->rows->width).text);
    printf("  %-12s %6s %6s  %-10s %9s %9s %9s %8s\n", "chain", "steps", "floor", "on", "mean",
           "p50", "p99", "floors");
}

static void print_comparisons(const struct measurement *measurement, const struct timing *ours)
{
    const struct timing *release = release_of(measurement, ours);
    const struct timing *peer = fastest_peer(measurement);
    if (release)
        printf(" %6.2f× release", release->mean / ours->mean);
    if (peer)
        printf(" %6.1f× %s", peer->mean / ours->mean, peer->contender->name);
    if (has_baseline(measurement->chain))
        printf(" %+6.2f floors on default",
               (ours->mean - ours->baseline) / measurement->timings[0].mean);
}

static void print_measurement(const struct measurement *measurement, const char *label)
{
    for (size_t i = 1; i < measurement->count; i++) {
        double floor_us = measurement->timings[0].mean;
        const struct timing *timing = &measurement->timings[i];
        if (i == 1)
            printf("  %-12s %6zu %6.1f", label, measurement->steps, floor_us);
        else
            printf("  %-12s %6s %6s", "", "", "");
        printf("  %-10s %9.1f %9.1f %9.1f %8.2f", timing->contender->name, timing->mean,
               timing->p50, timing->p99, timing->mean / floor_us);
        if (timing->contender->role == ROLE_LIBRARY)
            print_comparisons(measurement, timing);
        putchar('\n');
    }
}

static void note_worst(struct table *table, const struct measurement *measurement)
{
    for (size_t i = 0; i < measurement->count; i++) {
        const struct timing *ours = &measurement->timings[i];
        const struct timing *release = release_of(measurement, ours);
        if (ours->contender->role != ROLE_LIBRARY || !release)
            continue;
        double speedup = release->mean / ours->mean;
        if (!table->worst.chain || speedup < table->worst.speedup)
            table->worst = (struct worst_line){table->rows_name, measurement->chain->name,
                                               ours->contender->isa, speedup};
    }
}

void table_add(struct table *table, const struct result *result)
{
    if (table->rows_name != result->rows_name)
        print_heading(result);
    table->rows_name = result->rows_name;
    print_measurement(&result->hot, result->hot.chain->name);
    print_measurement(&result->cold, "  cold");
    note_worst(table, &result->hot);
    note_worst(table, &result->cold);
}

void table_end(const struct table *table)
{
    const struct worst_line *worst = &table->worst;
    if (worst->chain)
        printf("\nThe least ratio to the release is %.2f, for %s on %s with %s.\n", worst->speedup,
               worst->chain, worst->rows_name, worst->isa);
}
