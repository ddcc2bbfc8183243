/* The ways to take one step, interleaved on the same values as measure.c does for contenders. */
#include "contender.h"
#include "random.h"
#include "serving.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum way { FLOOR, F32, F16, BF16, RAW_TOP, FINAL_TOP, GRAMMAR, WAY_COUNT };
enum { TOP_COUNT = 20, MOST_STEPS = 20000, CACHE_LINE = 64 };

/* A share of the made-up tokens that the grammar forbids, like the quotes within a JSON string. */
enum { FORBIDDEN_ONE_IN = 50 };

struct trial {
    const struct rows *rows;
    void *row; /* the engine's buffer */
    void *floor_state;
    sampler_chain *chains[WAY_COUNT];
    double *times[WAY_COUNT];
};

static sampler_type type_of(enum way way)
{
    if (way == F16)
        return SAMPLER_F16;
    return way == BF16 ? SAMPLER_BF16 : SAMPLER_F32;
}

/*
 * Rounds towards 0 to a float that f16 and bf16 both hold exactly, so that every type of row has
 * the same values, and returns its bits. Only a value beyond the range of f16 differs.
 */
static uint32_t bits_exact_in_16(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return fabsf(value) < 0x1p-14F ? 0 : bits & 0xFFFF0000;
}

static uint16_t to_f16(uint32_t bits)
{
    enum { REBIAS = (127 - 15) << 10, F16_INFINITY = 0x7C00 };
    uint32_t magnitude = bits ? ((bits & INT32_MAX) >> 13) - REBIAS : 0;
    return (uint16_t)((bits >> 16 & 0x8000) |
                      (magnitude < F16_INFINITY ? magnitude : F16_INFINITY));
}

static void write_typed_row(void *row, sampler_type type, const float *source, size_t width)
{
    uint32_t *words = row;
    uint16_t *halves = row;
    for (size_t i = 0; i < width; i++) {
        uint32_t bits = bits_exact_in_16(source[i]);
        if (type == SAMPLER_F32)
            words[i] = bits;
        else
            halves[i] = type == SAMPLER_F16 ? to_f16(bits) : (uint16_t)(bits >> 16);
    }
}

/* The grammar stays in one state, so after the first step its mask comes from the cache. */
static sampler_grammar *make_grammar(size_t width)
{
    static const char source[] = "root ::= \"a\"*";
    uint64_t random = 1;
    sampler_piece *pieces = allocate(width, sizeof *pieces);
    for (size_t i = 0; i < width; i++) {
        bool is_forbidden = i > 0 && random_below(&random, FORBIDDEN_ONE_IN) == 0;
        pieces[i] = (sampler_piece){is_forbidden ? "b" : "a", 1, 0};
    }
    sampler_error error;
    sampler_grammar *grammar = NULL;
    sampler_vocab *vocab = sampler_vocab_new(pieces, width, NULL, &error);
    if (vocab)
        grammar = sampler_grammar_new(vocab, SAMPLER_GBNF, source, strlen(source), NULL, &error);
    if (!grammar)
        die("%s", error.message);
    sampler_vocab_free(vocab);
    free(pieces);
    return grammar;
}

static void take_step(const struct trial *trial, enum way way)
{
    size_t width = trial->rows->width;
    if (way == FLOOR) {
        floor_contender.step(trial->floor_state, trial->row, width);
        return;
    }
    sampler_logprob top[TOP_COUNT];
    sampler_row row = {
        .size = sizeof row, .logits = trial->row, .count = width, .type = type_of(way)};
    sampler_sample_options options = {
        .size = sizeof options,
        .raw_logprob = way == RAW_TOP,
        .final_logprob = way == FINAL_TOP,
        .top_raw = way == RAW_TOP ? top : NULL,
        .top_final = way == FINAL_TOP ? top : NULL,
        .top_count = TOP_COUNT,
    };
    sampler_result result = {.size = sizeof result};
    sampler_chain *chain = trial->chains[way];
    require_ok(chain, sampler_chain_sample_row(chain, &row, &options, &result));
    require_ok(chain, sampler_chain_accept(chain, result.token));
}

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
            enum way way = (enum way)order[i];
            write_typed_row(trial->row, type_of(way), row_at(rows, step % rows->count),
                            rows->width);
            double start = now_us();
            take_step(trial, way);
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

static void report_chain(struct trial *trial, const struct chain_case *recipe,
                         sampler_grammar *grammar, const char *isa, double budget_us)
{
    size_t width = trial->rows->width;
    for (size_t way = F32; way < WAY_COUNT; way++) {
        sampler_chain *chain = make_chain(recipe->text, width, 1, isa);
        if (way == GRAMMAR)
            require_ok(chain,
                       sampler_chain_insert(chain, 0, sampler_stage_new_grammar(grammar, NULL)));
        require_ok(chain, sampler_chain_reserve(chain, 2 * MOST_STEPS));
        trial->chains[way] = chain;
    }
    run_trial(trial, 0); /* to warm up */
    print_trial(trial, recipe->name, run_trial(trial, budget_us));
    for (size_t way = F32; way < WAY_COUNT; way++)
        sampler_chain_free(trial->chains[way]);
}

void serving_report_steps(const struct chain_case *chains, size_t chain_count,
                          const struct rows *rows, const char *isa, double budget_us)
{
    char *buffer = allocate(rows->width * sizeof(float) + CACHE_LINE, 1);
    struct trial trial = {
        .rows = rows,
        .row = buffer + (CACHE_LINE - (uintptr_t)buffer % CACHE_LINE),
        .floor_state =
            floor_contender.start(&floor_contender, &(struct task){.width = rows->width}),
    };
    for (size_t way = 0; way < WAY_COUNT; way++)
        trial.times[way] = allocate(MOST_STEPS, sizeof(double));
    sampler_grammar *grammar = make_grammar(rows->width);

    printf("  %-14s %39s %30s\n", "", "µs a step", "floors added to f32");
    printf("  %-14s %9s %9s %9s %9s %9s %9s %9s\n", "chain", "floor", "f32", "f16", "bf16",
           "raw 20", "final 20", "grammar");
    for (size_t i = 0; i < chain_count; i++)
        report_chain(&trial, &chains[i], grammar, isa, budget_us);

    sampler_grammar_free(grammar);
    for (size_t way = 0; way < WAY_COUNT; way++)
        free(trial.times[way]);
    floor_contender.stop(trial.floor_state);
    free(buffer);
}
