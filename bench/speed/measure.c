#include "measure.h"

#include "random.h"

#include <stdlib.h>

enum {
    WARM_UP_STEPS = 6,
    LEAST_STEPS = 30,
    ENOUGH_STEPS = 100000,
    PROMPT_LENGTH = 64,
    CACHE_LINE = 64
};

struct runner {
    const struct contender *contender;
    void *state;
    double *times;
};

struct race {
    struct runner runners[MAX_CONTENDERS];
    size_t order[MAX_CONTENDERS];
    size_t count;
    const struct rows *rows;
    float *row; /* the engine's buffer, which every runner reads */
    sampler_token *long_history;
    uint64_t random;
};

/*
 * Leaves the row in the caches as an engine's last layer would. Adding zero stops the compiler
 * from calling memcpy, whose stores may bypass them.
 */
static void write_row(float *restrict row, const float *restrict source, size_t width)
{
    for (size_t i = 0; i < width; i++)
        row[i] = source[i] + 0.0F;
}

/* Each runner takes one step. The order is random, so that none always runs after one that empties
 * the caches. */
static void run_step(struct race *race, size_t step)
{
    const struct rows *rows = race->rows;
    random_choose(&race->random, race->order, race->count, race->count);
    for (size_t i = 0; i < race->count; i++) {
        struct runner *runner = &race->runners[race->order[i]];
        write_row(race->row, row_at(rows, step % rows->count), rows->width);
        double start = now_us();
        runner->contender->step(runner->state, race->row, rows->width);
        runner->times[step] = now_us() - start;
    }
}

static void enter_runners(struct race *race, const struct lineup *lineup,
                          const struct chain_case *chain)
{
    sampler_token prompt[PROMPT_LENGTH];
    for (size_t i = 0; i < PROMPT_LENGTH; i++)
        prompt[i] = (sampler_token)random_below(&race->random, race->rows->width);

    struct task task = {
        .chain = chain->text,
        .width = race->rows->width,
        .seed = 1,
        .prompt = prompt,
        .prompt_length = PROMPT_LENGTH,
        .most_steps = WARM_UP_STEPS + ENOUGH_STEPS + race->rows->count,
    };
    if (chain->history != HISTORY_DRAWN) {
        race->long_history =
            make_long_history(chain->history, LONG_HISTORY + task.most_steps, task.width);
        task.prompt = race->long_history;
        task.prompt_length = LONG_HISTORY;
        task.script = race->long_history + LONG_HISTORY;
    }
    for (size_t i = 0; i < lineup->count; i++) {
        const struct contender *contender = lineup->contenders[i];
        void *state = contender->start(contender, &task);
        if (!state)
            continue;
        double *times = allocate(task.most_steps, sizeof *times);
        race->runners[race->count] = (struct runner){contender, state, times};
        race->order[race->count] = race->count;
        race->count++;
    }
}

/* Returns the number of timed steps. */
static size_t run_race(struct race *race, double budget_us)
{
    for (size_t step = 0; step < WARM_UP_STEPS; step++)
        run_step(race, step);

    double deadline = now_us() + budget_us;
    size_t steps = 0;
    do {
        for (size_t i = 0; i < race->rows->count; i++)
            run_step(race, steps++);
    } while (steps < LEAST_STEPS || (steps < ENOUGH_STEPS && now_us() < deadline));
    return steps;
}

static struct timing summarise(const struct runner *runner, size_t steps)
{
    double total = 0;
    for (size_t i = 0; i < steps; i++)
        total += runner->times[i];

    struct timing timing = {.contender = runner->contender, .mean = total / (double)steps};
    timing.p50 = percentile(runner->times, steps, 0.5);
    timing.p99 = percentile(runner->times, steps, 0.99);
    return timing;
}

struct measurement measure(const struct lineup *lineup, const struct chain_case *chain,
                           const struct rows *rows, double budget_us)
{
    /* Engines align their tensors, and the floor would be slower if loads straddled lines. */
    char *buffer = allocate(rows->width * sizeof(float) + CACHE_LINE, 1);
    void *aligned = buffer + (CACHE_LINE - (uintptr_t)buffer % CACHE_LINE);

    struct race race = {.rows = rows, .row = aligned};
    enter_runners(&race, lineup, chain);

    struct measurement result = {.chain = chain, .count = race.count};
    result.steps = run_race(&race, budget_us);
    for (size_t i = 0; i < race.count; i++) {
        struct runner *runner = &race.runners[i];
        result.timings[i] = summarise(runner, result.steps);
        runner->contender->stop(runner->state);
        free(runner->times);
    }
    free(race.long_history);
    free(buffer);
    return result;
}
