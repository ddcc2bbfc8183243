/* Every sampler on arrays that the caller owns: any subset of the vocabulary, in any order. */
#include "property/step.h"
#include "support/rows.h"
#include "support/test.h"

#include <inttypes.h>

static void swap_entries(sampler_array *array, size_t a, size_t b)
{
    sampler_token token = array->tokens[a];
    float logit = array->logits[a];
    array->tokens[a] = array->tokens[b];
    array->logits[a] = array->logits[b];
    array->tokens[b] = token;
    array->logits[b] = logit;
}

static struct row array_row(const sampler_array *array, size_t vocab_size)
{
    struct row row = row_new(vocab_size);
    for (size_t i = 0; i < array->count; i++) {
        assert_in_range(array->tokens[i], 0, vocab_size - 1);
        row.logits[array->tokens[i]] = isnan(array->logits[i]) ? -INFINITY : array->logits[i];
    }
    return row;
}

static void sort_array(sampler_array *array, size_t vocab_size)
{
    struct row row = array_row(array, vocab_size);
    struct ranking ranking = row_rank(row);
    for (size_t i = 0; i < ranking.count; i++) {
        array->tokens[i] = ranking.entries[i].token;
        array->logits[i] = (float)ranking.entries[i].logit;
    }
    array->count = ranking.count;
    free(ranking.entries);
    row_free(row);
}

/* In id order, shuffled or in rank order; all of the vocabulary or a part. */
static sampler_array random_array(struct random *random, size_t vocab_size)
{
    sampler_array array = {
        .tokens = new_array(vocab_size, sizeof *array.tokens),
        .logits = new_array(vocab_size, sizeof *array.logits),
    };
    size_t odds = random_size(random, 20);
    for (size_t i = 0; i < vocab_size; i++)
        if (random_one_in(random, odds) || (array.count == 0 && i == vocab_size - 1))
            array.tokens[array.count++] = (sampler_token)i;
    fill_awkward_row(random, array.logits, array.count);

    if (random_one_in(random, 3)) {
        sort_array(&array, vocab_size);
        array.sorted = !random_one_in(random, 4);
    } else if (!random_one_in(random, 3)) {
        for (size_t i = 1; i < array.count; i++)
            swap_entries(&array, i, random_below(random, i + 1));
    }
    return array;
}

static bool is_in_rank_order(const sampler_array *array)
{
    for (size_t i = 1; i < array->count; i++) {
        bool tied = array->logits[i - 1] == array->logits[i];
        if (tied ? array->tokens[i - 1] > array->tokens[i]
                 : array->logits[i - 1] < array->logits[i])
            return false;
    }
    return true;
}

static bool keeps_the_order(const sampler_array *array, const sampler_token *before, size_t count)
{
    size_t matched = 0;
    for (size_t i = 0; i < count && matched < array->count; i++)
        matched += before[i] == array->tokens[matched];
    return matched == array->count;
}

/* A stage that has outlived the chain that it was made in. */
static sampler_stage *step_stage(const struct step *step)
{
    sampler_chain *chain = new_chain(step->input.size, 0, "");
    assert_ok(step->kind->add(chain, step));
    sampler_stage *stage = sampler_stage_clone(sampler_chain_stage(chain, 0), NULL);
    assert_non_null(stage);
    sampler_chain_free(chain);
    return stage;
}

/* Returns whether any candidate is left. */
static bool apply_and_check(const struct step *step, sampler_array *array,
                            const sampler_apply_options *options, bool is_selector)
{
    size_t count = array->count;
    sampler_token *order = new_array(count, sizeof *order);
    memcpy(order, array->tokens, count * sizeof *order);

    sampler_stage *stage = step_stage(step);
    sampler_token token = 0;
    sampler_status status = sampler_stage_apply(stage, array, options, &token, NULL);
    struct row output;
    if (status == SAMPLER_OK) {
        output = array_row(array, step->input.size);
        assert_int_equal(array->count, row_count(output));
        assert_true(array->sorted ? is_in_rank_order(array) : keeps_the_order(array, order, count));
        assert_true(is_selector ? row_is_live(output, token) : token == SAMPLER_NO_TOKEN);
    } else {
        assert_status(status, SAMPLER_ERROR_NO_CANDIDATE);
        assert_int_equal(array->count, count);
        assert_memory_equal(array->tokens, order, count * sizeof *order);
        output = row_new(step->input.size);
    }
    step_check(step, output);

    row_free(output);
    sampler_stage_free(stage);
    free(order);
    return status == SAMPLER_OK;
}

static void apply_random_stages(uint64_t seed, size_t vocab_size)
{
    struct random random = {seed};
    sampler_array array = random_array(&random, vocab_size);
    sampler_apply_options options = {.size = sizeof options, .seed = seed};
    options.position = random_below(&random, 3 * vocab_size);
    if (random_one_in(&random, 2)) {
        options.workspace = sampler_workspace_new(vocab_size, NULL, NULL);
        assert_non_null(options.workspace);
    }

    bool has_candidates = true;
    for (size_t left = 1 + random_below(&random, 4); left > 0 && has_candidates; left--) {
        struct step step = {
            .kind = left == 1 ? random_selector(&random) : random_sampler(&random),
            .input = array_row(&array, vocab_size),
            .position = options.position,
        };
        step.history = options.history = random_history(&random, step.input);
        step_choose(&step, &random);
        note_case("seed %" PRIu64 ", %zu of %zu tokens, %s", seed, array.count, vocab_size,
                  step.kind->name);
        has_candidates = apply_and_check(&step, &array, &options, left == 1);
        step_free(&step);
        free_history(step.history);
        row_free(step.input);
    }
    sampler_workspace_free(options.workspace);
    free(array.tokens);
    free(array.logits);
}

static void stages_match_the_reference(void)
{
    struct random sizes = {1};
    for (size_t round = 0; round < test_rounds(2000); round++)
        apply_random_stages(round, random_size(&sizes, round % 500 == 0 ? 140000 : 3000));
}

static void check_softmax(const sampler_array *array, const float *probs, struct ranking expected)
{
    assert_true(array->sorted);
    assert_int_equal(array->count, expected.count);
    double distance = 0;
    for (size_t i = 0; i < expected.count; i++) {
        assert_int_equal(array->tokens[i], expected.entries[i].token);
        assert_near(array->logits[i], expected.entries[i].logit, 0);
        distance += fabs(probs[i] - exp(expected.entries[i].log_prob)) / 2;
    }
    assert_near(distance, 0, 1e-5);
}

static void array_softmax_matches_the_reference(void)
{
    for (size_t round = 0; round < test_rounds(500); round++) {
        note_case("seed %zu", round);
        struct random random = {round};
        size_t vocab_size = random_size(&random, 5000);
        sampler_array array = random_array(&random, vocab_size);
        struct row row = array_row(&array, vocab_size);
        struct ranking expected = row_rank(row);
        float *probs = new_array(array.count, sizeof *probs);

        sampler_status status = sampler_array_softmax(&array, probs, NULL, NULL);
        assert_status(status, expected.count > 0 ? SAMPLER_OK : SAMPLER_ERROR_NO_CANDIDATE);
        if (status == SAMPLER_OK)
            check_softmax(&array, probs, expected);
        free(probs);
        free(expected.entries);
        row_free(row);
        free(array.tokens);
        free(array.logits);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(stages_match_the_reference),
        TEST(array_softmax_matches_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
