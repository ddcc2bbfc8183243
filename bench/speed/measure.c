#include "measure.h"

#include "machine.h"
#include "random.h"
#include "row_buffer.h"

#include <stdlib.h>

enum {
    HEATS = 4,
    WARM_UP_STEPS = 6,
    LEAST_STEPS = 30,
    ENOUGH_STEPS = 100000,
    RETAKES_OF_A_STEP = 3,
    RETAKES_IN_ALL = 10000,
    PROMPT_LENGTH = 64,
    MAX_RUNNERS = 2 * MAX_CONTENDERS
};

struct runner {
    const struct contender *contender;
    struct task task;
    void *state;
    sampler_type type;
    bool is_baseline; /* of the runner before it */
    bool is_timed;    /* in the present step, without an interruption */
    double *times;
};

struct race {
    struct runner runners[MAX_RUNNERS];
    size_t order[MAX_RUNNERS];
    size_t count;
    const struct rows *rows;
    void *row;              /* the engine's buffer, which every runner reads */
    struct evictor evictor; /* empty unless the caches are to be cold */
    sampler_token prompt[PROMPT_LENGTH];
    sampler_token *long_history;
    uint64_t random;
    size_t retakes, spoiled;
};

static void write_row(struct race *race, const struct runner *runner, size_t step)
{
    const struct rows *rows = race->rows;
    row_buffer_write(race->row, runner->type, row_at(rows, step % rows->count), rows->width);
}

static void take_step(struct race *race, struct runner *runner, size_t step)
{
    evictor_run(&race->evictor);
    long interruptions = machine_interruptions();
    write_row(race, runner, step);
    double start = now_us();
    runner->contender->step(runner->state, race->row, race->rows->width);
    double time = now_us() - start;
    if (!runner->is_timed) {
        runner->times[step] = time;
        runner->is_timed = machine_interruptions() == interruptions;
    }
}

/*
 * Each runner takes one step. The order is random, so that none always runs after one that empties
 * the caches. Returns how many have no clean time yet.
 */
static size_t run_round(struct race *race, size_t step)
{
    size_t untimed = 0;
    random_choose(&race->random, race->order, race->count, race->count);
    for (size_t i = 0; i < race->count; i++) {
        struct runner *runner = &race->runners[race->order[i]];
        take_step(race, runner, step);
        untimed += !runner->is_timed;
    }
    return untimed;
}

/*
 * One interruption by another process outweighs hundreds of steps, so the row is then taken again.
 * All runners take it, which keeps their histories and random numbers alike.
 */
static void run_step(struct race *race, size_t step)
{
    for (size_t i = 0; i < race->count; i++)
        race->runners[i].is_timed = false;
    size_t untimed = run_round(race, step);
    for (size_t i = 0; untimed && i < RETAKES_OF_A_STEP && race->retakes < RETAKES_IN_ALL; i++) {
        race->retakes++;
        untimed = run_round(race, step);
    }
    race->spoiled += untimed;
}

/* Returns NULL if the contender lacks the chain. */
static struct runner *enter(struct race *race, const struct contender *contender,
                            const struct task *task)
{
    if (contender->role == ROLE_PEER && !is_plain(task->extras))
        return NULL;
    void *state = contender->start(contender, task);
    if (!state)
        return NULL;

    race->order[race->count] = race->count;
    struct runner *runner = &race->runners[race->count++];
    *runner = (struct runner){
        .contender = contender,
        .task = *task,
        .state = state,
        .type = contender->role == ROLE_FLOOR ? SAMPLER_F32 : task->extras.type,
        .times = allocate(task->most_steps, sizeof *runner->times),
    };
    return runner;
}

static void enter_runners(struct race *race, const struct lineup *lineup,
                          const struct chain_case *chain)
{
    for (size_t i = 0; i < PROMPT_LENGTH; i++)
        race->prompt[i] = (sampler_token)random_below(&race->random, race->rows->width);

    struct task task = {
        .chain = chain->text,
        .extras = chain->extras,
        .width = race->rows->width,
        .seed = 1,
        .prompt = race->prompt,
        .prompt_length = PROMPT_LENGTH,
        .most_steps = WARM_UP_STEPS + ENOUGH_STEPS + RETAKES_IN_ALL + race->rows->count,
    };
    if (chain->history != HISTORY_DRAWN) {
        race->long_history =
            make_long_history(chain->history, LONG_HISTORY + task.most_steps, task.width);
        task.prompt = race->long_history;
        task.prompt_length = LONG_HISTORY;
        task.accepts_prompt = chain->history == HISTORY_OUTPUT;
        task.script = race->long_history + LONG_HISTORY;
    }
    struct task baseline = task;
    baseline.chain = DEFAULT_CHAIN;
    baseline.extras = (struct extras){0};

    for (size_t i = 0; i < lineup->count; i++) {
        const struct contender *contender = &lineup->contenders[i];
        /* The release runs the baseline too, since that keeps a library's code in the caches. */
        if (enter(race, contender, &task) && contender->calls && has_baseline(chain))
            enter(race, contender, &baseline)->is_baseline = true;
    }
}

/*
 * Where a runner's memory happens to lie can cost it a quarter, for as long as it lives. So each
 * heat starts all runners anew, in another order.
 */
static void start_heat(struct race *race)
{
    for (size_t i = 0; i < race->count; i++)
        race->runners[i].contender->stop(race->runners[i].state);
    random_choose(&race->random, race->order, race->count, race->count);
    for (size_t i = 0; i < race->count; i++) {
        struct runner *runner = &race->runners[race->order[i]];
        runner->state = runner->contender->start(runner->contender, &runner->task);
        for (size_t step = 0; step < WARM_UP_STEPS; step++) {
            write_row(race, runner, step);
            runner->contender->step(runner->state, race->row, race->rows->width);
        }
    }
}

/* Returns the number of timed steps. */
static size_t run_race(struct race *race, double budget_us)
{
    size_t steps = 0;
    size_t heats = 0;
    double spent_us = 0;
    do {
        if (heats == 0 || (steps >= LEAST_STEPS && spent_us > budget_us * (double)heats / HEATS)) {
            start_heat(race);
            heats++;
        }
        double start = now_us();
        for (size_t i = 0; i < race->rows->count; i++)
            run_step(race, steps++);
        spent_us += now_us() - start;
    } while (steps < LEAST_STEPS || (steps < ENOUGH_STEPS && spent_us < budget_us));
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
                           const struct rows *rows, enum caches caches, double budget_us)
{
    struct race race = {.rows = rows, .row = row_buffer_new(rows->width)};
    if (caches == CACHES_COLD)
        race.evictor = evictor_new();
    enter_runners(&race, lineup, chain);

    struct measurement result = {.chain = chain};
    result.steps = run_race(&race, budget_us);
    result.spoiled = race.spoiled;
    for (size_t i = 0; i < race.count; i++) {
        struct runner *runner = &race.runners[i];
        struct timing timing = summarise(runner, result.steps);
        if (runner->is_baseline)
            result.timings[result.count - 1].baseline = timing.mean;
        else
            result.timings[result.count++] = timing;
        runner->contender->stop(runner->state);
        free(runner->times);
    }
    evictor_free(&race.evictor);
    free(race.long_history);
    free(race.row);
    return result;
}

const struct timing *release_of(const struct measurement *measurement, const struct timing *ours)
{
    for (size_t i = 0; i < measurement->count; i++) {
        const struct contender *other = measurement->timings[i].contender;
        if (other->role == ROLE_RELEASE && other->isa == ours->contender->isa)
            return &measurement->timings[i];
    }
    return NULL;
}

const struct timing *fastest_peer(const struct measurement *measurement)
{
    const struct timing *fastest = NULL;
    for (size_t i = 0; i < measurement->count; i++) {
        const struct timing *timing = &measurement->timings[i];
        if (timing->contender->role == ROLE_PEER && (!fastest || timing->mean < fastest->mean))
            fastest = timing;
    }
    return fastest;
}
