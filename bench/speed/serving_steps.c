/* The ways to take one step, interleaved on the same values as measure.c does for contenders. */
#include "random.h"
#include "row_buffer.h"
#include "serving.h"

#include <stdlib.h>

enum way { FLOOR, F32, F16, BF16, RAW_TOP, FINAL_TOP, GRAMMAR, WAY_COUNT };
enum { MOST_STEPS = 20000 };

static const struct extras extras_of[WAY_COUNT] = {
    [F16] = {.type = SAMPLER_F16},        [BF16] = {.type = SAMPLER_BF16},
    [RAW_TOP] = {.top_20 = LOGPROBS_RAW}, [FINAL_TOP] = {.top_20 = LOGPROBS_FINAL},
    [GRAMMAR] = {.is_masked = true},
};

struct trial {
    const struct rows *rows;
    void *row; /* the engine's buffer */
    const struct contender *contenders[WAY_COUNT];
    void *states[WAY_COUNT];
    double *times[WAY_COUNT];
};

/* Returns the number of steps: whole passes over the rows, as far as there is room. */
static size_t run_trial(struct trial *trial, double budget_us)
{
    const struct rows *rows = trial->rows;
    size_t order[WAY_COUNT];
    for (size_t way = 0; way < WAY_COUNT; way++)
        order[way] = way;

    uint64_t random = 1;
    double deadline = now_us() + budget_us;
    size_t step = 0;
    do {
        random_choose(&random, order, WAY_COUNT, WAY_COUNT);
        for (size_t i = 0; i < WAY_COUNT; i++) {
            size_t way = order[i];
            row_buffer_write(trial->row, extras_of[way].type, row_at(rows, step % rows->count),
                             rows->width);
            double start = now_us();
            trial->contenders[way]->step(trial->states[way], trial->row, rows->width);
            trial->times[way][step] = now_us() - start;
        }
        step++;
    } while (step < MOST_STEPS && (step % rows->count != 0 || now_us() < deadline));
    return step;
}

/*
 * The mean over the rows of each row's median time. The median drops steps that the scheduler
 * interrupted, and the mean keeps a slow kind of row in the figure.
 */
static double typical_time(const double *times, size_t steps, size_t row_count)
{
    double *of_row = allocate(steps, sizeof *of_row);
    double total = 0;
    row_count = row_count < steps ? row_count : steps;
    for (size_t row = 0; row < row_count; row++) {
        size_t count = 0;
        for (size_t step = row; step < steps; step += row_count)
            of_row[count++] = times[step];
        total += percentile(of_row, count, 0.5);
    }
    free(of_row);
    return total / (double)row_count;
}

static void print_trial(const struct trial *trial, const char *name, size_t steps)
{
    double means[WAY_COUNT];
    printf("  %-14s", name);
    for (size_t way = 0; way < WAY_COUNT; way++) {
        means[way] = typical_time(trial->times[way], steps, trial->rows->count);
        if (way < RAW_TOP)
            printf(" %9.1f", means[way]);
        else
            printf(" %+9.1f", (means[way] - means[F32]) / means[FLOOR]);
    }
    putchar('\n');
}

static void report_chain(struct trial *trial, const struct chain_case *recipe, double budget_us)
{
    struct task task = {.chain = recipe->text,
                        .width = trial->rows->width,
                        .seed = 1,
                        .most_steps = 2 * MOST_STEPS};
    for (size_t way = 0; way < WAY_COUNT; way++) {
        task.extras = extras_of[way];
        trial->states[way] = trial->contenders[way]->start(trial->contenders[way], &task);
    }
    run_trial(trial, 0); /* to warm up */
    print_trial(trial, recipe->name, run_trial(trial, budget_us));
    for (size_t way = 0; way < WAY_COUNT; way++)
        trial->contenders[way]->stop(trial->states[way]);
}

void serving_report_steps(const struct chain_case *chains, size_t chain_count,
                          const struct rows *rows, const struct contender *library,
                          double budget_us)
{
    /* Every type of row gets the same values. */
    struct rows rounded = *rows;
    rounded.logits = allocate(rows->count * rows->width, sizeof *rounded.logits);
    for (size_t i = 0; i < rows->count * rows->width; i++)
        rounded.logits[i] = exact_in_16_bits(rows->logits[i]);

    struct trial trial = {.rows = &rounded, .row = row_buffer_new(rows->width)};
    for (size_t way = 0; way < WAY_COUNT; way++) {
        trial.contenders[way] = way == FLOOR ? &floor_contender : library;
        trial.times[way] = allocate(MOST_STEPS, sizeof(double));
    }

    printf("  %-14s %39s %30s\n", "", "µs a step", "floors added to f32");
    printf("  %-14s %9s %9s %9s %9s %9s %9s %9s\n", "chain", "floor", "f32", "f16", "bf16",
           "raw 20", "final 20", "grammar");
    for (size_t i = 0; i < chain_count; i++)
        report_chain(&trial, &chains[i], budget_us);

    for (size_t way = 0; way < WAY_COUNT; way++)
        free(trial.times[way]);
    free(trial.row);
    free(rounded.logits);
}
