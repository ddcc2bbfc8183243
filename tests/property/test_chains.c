/*
 * Random chains on awkward rows, against the reference.
 *
 * A trial grows a chain a step at a time, and after each step runs all of it from the row. The
 * reference gets what the shorter chain left and applies the new step alone. So rounding does not
 * pile up from cut to cut, and yet the library runs whole chains, as lazily as it likes.
 */
#include "property/step.h"
#include "support/rows.h"
#include "support/stages.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_STEPS = 8 };

struct trial {
    uint64_t seed;
    struct random random;
    size_t vocab_size;
    float *buffer;
    const float *logits; /* the end of `buffer`, so that a sanitizer sees a read past the row */
    size_t count;
    sampler_history history;
    struct step steps[MAX_STEPS];
    struct row rows[MAX_STEPS + 1]; /* rows[i] goes into steps[i] */
    size_t length;
    bool has_selector;
};

/* All that a chain says about one row. */
struct outcome {
    sampler_candidate *candidates;
    size_t survivors;
    float *probs;
    sampler_token token;
};

/* ---- Running the library -------------------------------------------------------------------- */

/* A custom stage that performs its step and the operations that directly follow it. */
static sampler_status run_operations(void *state, sampler_set *set)
{
    for (const struct step *step = state; step->kind && step->kind->operate; step++)
        step->kind->operate(set, step);
    return SAMPLER_OK;
}

static sampler_chain *build_chain(struct trial *trial)
{
    sampler_chain *chain = new_chain(trial->vocab_size, trial->seed, "");
    for (size_t i = 0; i < trial->length; i++) {
        struct step *step = &trial->steps[i];
        if (step->kind->add)
            assert_ok(step->kind->add(chain, step));
        else if (i == 0 || trial->steps[i - 1].kind->add)
            add_function(chain, "operations", run_operations, step);
    }
    assert_ok(sampler_chain_set_history(chain, trial->history));
    return chain;
}

static struct outcome observe(const struct trial *trial, sampler_chain *chain, const char *isa)
{
    struct outcome outcome = {
        .candidates = new_array(trial->vocab_size, sizeof *outcome.candidates),
        .probs = new_array(trial->count, sizeof *outcome.probs),
        .token = SAMPLER_NO_TOKEN,
    };
    assert_ok(sampler_chain_set_isa(chain, isa));
    assert_ok(sampler_chain_reseed(chain, trial->seed));

    sampler_status status =
        sampler_chain_candidates(chain, trial->logits, trial->count, outcome.candidates,
                                 trial->vocab_size, &outcome.survivors);
    assert_status(status, outcome.survivors > 0 ? SAMPLER_OK : SAMPLER_ERROR_NO_CANDIDATE);
    assert_status(sampler_chain_probs(chain, trial->logits, trial->count, outcome.probs), status);
    assert_status(sampler_chain_sample(chain, trial->logits, trial->count, &outcome.token), status);
    return outcome;
}

static void outcome_free(struct outcome outcome)
{
    free(outcome.candidates);
    free(outcome.probs);
}

static struct row outcome_row(const struct trial *trial, struct outcome outcome)
{
    struct row row = row_new(trial->vocab_size);
    for (size_t i = 0; i < outcome.survivors; i++) {
        assert_in_range(outcome.candidates[i].token, 0, row.size - 1);
        row.logits[outcome.candidates[i].token] = outcome.candidates[i].logit;
    }
    return row;
}

/* ---- Checks --------------------------------------------------------------------------------- */

static void check_distribution(const struct trial *trial, struct outcome outcome, struct row row)
{
    struct ranking ranking = row_rank(row);
    assert_int_equal(outcome.survivors, ranking.count);
    double distance = 0;
    for (size_t i = 0; i < ranking.count; i++) {
        sampler_candidate candidate = outcome.candidates[i];
        assert_int_equal(candidate.token, ranking.entries[i].token);
        assert_near(outcome.probs[candidate.token], candidate.prob, 0);
        distance += fabs(candidate.prob - exp(ranking.entries[i].log_prob)) / 2;
    }
    assert_near(distance, 0, 1e-5);
    for (size_t i = 0; i < trial->count; i++)
        assert_true(outcome.probs[i] == 0 || row_is_live(row, (sampler_token)i));
    assert_true(ranking.count == 0 || row_is_live(row, outcome.token));
    free(ranking.entries);
}

static sampler_status record_random_number(void *state, sampler_set *set)
{
    *(double *)state = sampler_set_random(set);
    return SAMPLER_OK;
}

/* A stream belongs to a name, so a stage called "dist" gets the number that dist would. */
static double first_random_number_of_dist(uint64_t seed)
{
    double u = NAN;
    sampler_chain *chain = new_chain(1, seed, "");
    add_function(chain, "dist", record_random_number, &u);
    draw(chain, FLOATS(0));
    sampler_chain_free(chain);
    return u;
}

static void check_draw(const struct trial *trial, struct outcome outcome, struct row row)
{
    if (!trial->has_selector && outcome.survivors > 0) {
        double u = first_random_number_of_dist(trial->seed);
        assert_in_range(outcome.token, reference_draw(row, u - 1e-6),
                        reference_draw(row, u + 1e-6));
    }
}

static void check_same_bits(const struct trial *trial, struct outcome a, struct outcome b)
{
    assert_int_equal(a.survivors, b.survivors);
    assert_int_equal(a.token, b.token);
    assert_true(memcmp(a.candidates, b.candidates, a.survivors * sizeof *a.candidates) == 0);
    assert_true(memcmp(a.probs, b.probs, trial->count * sizeof *a.probs) == 0);
}

static void note_trial(const struct trial *trial)
{
    char steps[MAX_STEPS * 100] = "";
    size_t used = 0;
    for (size_t i = 0; i < trial->length; i++) {
        const struct step *step = &trial->steps[i];
        const struct step *core = step->inner ? step->inner : step;
        used +=
            (size_t)snprintf(steps + used, sizeof steps - used, " | %s %s(%.9g, %d, min_keep=%d)",
                             step->inner ? step->kind->name : "", core->kind->name, core->value,
                             core->number, core->min_keep);
    }
    note_case("seed %" PRIu64 ", %zu logits, vocabulary %zu%s", trial->seed, trial->count,
              trial->vocab_size, steps);
}

/* Runs the steps so far on every instruction set, and returns what they leave. */
static struct row run_chain(struct trial *trial)
{
    note_trial(trial);
    sampler_chain *chain = build_chain(trial);
    struct outcome scalar = observe(trial, chain, isa_name(0));
    struct row row = outcome_row(trial, scalar);
    check_distribution(trial, scalar, row);
    check_draw(trial, scalar, row);
    for (size_t isa = 1; isa < isa_count(); isa++) {
        struct outcome vector = observe(trial, chain, isa_name(isa));
        check_same_bits(trial, scalar, vector);
        outcome_free(vector);
    }
    outcome_free(scalar);
    sampler_chain_free(chain);
    return row;
}

/* ---- Trials --------------------------------------------------------------------------------- */

/* The row is at any offset from a vector's alignment, and sometimes wider than the vocabulary. */
static void trial_begin(struct trial *trial, uint64_t seed, size_t vocab_size)
{
    *trial = (struct trial){.seed = seed, .random = {seed}, .vocab_size = vocab_size};
    struct random *random = &trial->random;
    trial->count = vocab_size + (random_one_in(random, 6) ? random_size(random, 300) : 0);

    size_t offset = random_below(random, 16);
    trial->buffer = new_array(offset + trial->count, sizeof *trial->buffer);
    fill_awkward_row(random, trial->buffer + offset, trial->count);
    trial->logits = trial->buffer + offset;
    trial->rows[0] = row_from_floats(trial->logits, trial->count, vocab_size);
    trial->history = random_history(random, trial->rows[0]);
}

static void trial_extend(struct trial *trial, const struct kind *kind)
{
    struct step *step = &trial->steps[trial->length];
    *step = (struct step){
        .kind = kind,
        .input = trial->rows[trial->length],
        .history = trial->history,
    };
    step_choose(step, &trial->random);
    trial->length++;
    trial->rows[trial->length] = run_chain(trial);
    step_check(step, trial->rows[trial->length]);
}

static void trial_end(struct trial *trial)
{
    for (size_t i = 0; i < trial->length; i++) {
        step_free(&trial->steps[i]);
        row_free(trial->rows[i + 1]);
    }
    row_free(trial->rows[0]);
    free_history(trial->history);
    free(trial->buffer);
}

static bool trial_has_candidates(const struct trial *trial)
{
    return row_count(trial->rows[trial->length]) > 0;
}

typedef const struct kind *kind_source(struct random *random);

static void run_trial(uint64_t seed, size_t vocab_size, kind_source *random_kind)
{
    struct trial trial;
    trial_begin(&trial, seed, vocab_size);

    /* The last slot stays empty, to end run_operations; the one before is for a selector. */
    size_t length = 1 + random_below(&trial.random, MAX_STEPS - 2);
    do {
        trial_extend(&trial, random_kind(&trial.random));
    } while (trial.length < length && trial_has_candidates(&trial));

    trial.has_selector = true;
    trial_extend(&trial, random_selector(&trial.random));
    trial_end(&trial);
}

static void run_trials(uint64_t first_seed, size_t rounds, size_t smallest, size_t largest,
                       kind_source *random_kind)
{
    for (size_t round = 0; round < test_rounds(rounds); round++) {
        struct random sizes = {~(first_seed + round)};
        size_t vocab_size = smallest + random_below(&sizes, largest - smallest + 1);
        run_trial(first_seed + round, vocab_size, random_kind);
    }
}

static const struct kind *random_sampler_or_operation(struct random *random)
{
    return random_one_in(random, 2) ? random_sampler(random) : random_operation(random);
}

static void samplers_on_every_tail_length(void)
{
    enum { LONGEST = 600 };
    for (size_t round = 0; round < test_rounds(LONGEST); round++)
        run_trial(round, 1 + round % LONGEST, random_sampler);
}

static void samplers_on_tiny_rows(void)
{
    run_trials(100000000, 1500, 1, 12, random_sampler);
}

static void samplers_on_rows_of_many_blocks(void)
{
    run_trials(200000000, 100, 600, 9000, random_sampler);
}

static void operations_on_short_rows(void)
{
    run_trials(300000000, 600, 1, 600, random_operation);
}

static void operations_among_samplers(void)
{
    run_trials(400000000, 100, 600, 9000, random_sampler_or_operation);
}

static void everything_on_rows_of_real_size(void)
{
    run_trials(500000000, 4, 100000, 140000, random_sampler_or_operation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(samplers_on_every_tail_length),   TEST(samplers_on_tiny_rows),
        TEST(samplers_on_rows_of_many_blocks), TEST(operations_on_short_rows),
        TEST(operations_among_samplers),       TEST(everything_on_rows_of_real_size),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
