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

void table_add_rows(const char *name, const struct rows *rows)
{
    printf("\n%s: %s rows of %s logits\n", name, grouped(rows->count).text,
           grouped(rows->width).text);
    printf("  %-12s %6s %6s  %-10s %9s %9s %9s %8s\n", "chain", "steps", "floor", "on", "mean",
           "p50", "p99", "floors");
}

static void print_speedups(const struct measurement *measurement, const struct timing *ours)
{
    for (size_t i = 0; i < measurement->count; i++) {
        const struct timing *peer = &measurement->timings[i];
        if (peer->contender->role == ROLE_PEER)
            printf(" %6.1f× %s", peer->mean / ours->mean, peer->contender->name);
    }
}

void table_add(const struct measurement *measurement)
{
    double floor_us = measurement->timings[0].mean;
    for (size_t i = 1; i < measurement->count; i++) {
        const struct timing *timing = &measurement->timings[i];
        if (i == 1)
            printf("  %-12s %6zu %6.1f", measurement->chain->name, measurement->steps, floor_us);
        else
            printf("  %-12s %6s %6s", "", "", "");
        printf("  %-10s %9.1f %9.1f %9.1f %8.1f", timing->contender->name, timing->mean,
               timing->p50, timing->p99, timing->mean / floor_us);
        if (timing->contender->role == ROLE_LIBRARY)
            print_speedups(measurement, timing);
        putchar('\n');
    }
}
