/* A row gives the same whatever its type, and whether it is dense or sparse. */
#include "property/step.h"
#include "support/rows.h"
#include "support/serving.h"
#include "support/stages.h"

#include <inttypes.h>

enum { MAX_STEPS = 4, HALF_COUNT = 1 << 16 };

static const sampler_type half_types[] = {SAMPLER_F16, SAMPLER_BF16};

/* All that a chain says about one row. */
struct outcome {
    sampler_status status;
    uint32_t flags;
    sampler_candidate *candidates;
    size_t survivors;
    float *probs;
    sampler_result result;
};

static struct outcome observe(sampler_chain *chain, const sampler_row *row, const char *isa)
{
    size_t vocab_size = sampler_chain_vocab_size(chain);
    struct outcome seen = {
        .candidates = new_array(vocab_size, sizeof *seen.candidates),
        .probs = new_array(row->count, sizeof *seen.probs),
        .result = {.size = sizeof seen.result},
    };
    assert_ok(sampler_chain_set_isa(chain, isa));
    assert_ok(sampler_chain_reseed(chain, vocab_size));
    seen.status =
        sampler_chain_candidates_row(chain, row, seen.candidates, vocab_size, &seen.survivors);
    assert_status(sampler_chain_probs_row(chain, row, seen.probs), seen.status);
    assert_status(sampler_chain_sample_row(
                      chain, row, ASKING(.raw_logprob = true, .final_logprob = true), &seen.result),
                  seen.status);
    seen.flags = sampler_chain_row_flags(chain);
    return seen;
}

static void outcome_free(struct outcome outcome)
{
    free(outcome.candidates);
    free(outcome.probs);
}

/* `expected` is of a dense row with the same values. */
static void check_same(sampler_chain *chain, const sampler_row *row, const char *isa,
                       struct outcome expected)
{
    struct outcome seen = observe(chain, row, isa);
    bool needs_more = row->tokens && expected.status == SAMPLER_ERROR_NO_CANDIDATE;
    assert_status(seen.status, needs_more ? SAMPLER_ERROR_NEED_FULL_ROW : expected.status);
    assert_int_equal(seen.flags, expected.flags);
    assert_int_equal(seen.survivors, expected.survivors);
    assert_true(memcmp(seen.candidates, expected.candidates,
                       seen.survivors * sizeof *seen.candidates) == 0);
    for (size_t i = 0; i < row->count; i++)
        assert_true(seen.probs[i] == expected.probs[row->tokens ? (size_t)row->tokens[i] : i]);
    assert_int_equal(seen.result.token, expected.result.token);
    assert_int_equal(seen.result.rank, expected.result.rank);
    assert_true(seen.result.raw_logprob == expected.result.raw_logprob);
    assert_true(seen.result.final_logprob == expected.result.final_logprob);
    outcome_free(seen);
}

/* ---- Random chains -------------------------------------------------------------------------- */

/* One row as floats, as 16-bit values and as a sparse list of either, each with guidance. */
struct forms {
    sampler_type type;
    size_t count, listed;
    float *floats[2], *listed_floats[2];
    uint16_t *halves[2], *listed_halves[2];
    sampler_token *tokens;
};

/* Lists all tokens or a few, in any order, and makes the others dead in the dense forms. */
static void list_tokens(struct forms *forms, struct random *random)
{
    forms->tokens = new_array(forms->count, sizeof *forms->tokens);
    for (size_t i = 0; i < forms->count; i++) {
        size_t place = random_below(random, i + 1);
        forms->tokens[i] = forms->tokens[place];
        forms->tokens[place] = (sampler_token)i;
    }
    forms->listed = random_one_in(random, 4) ? random_size(random, forms->count) : forms->count;
}

static void fill_forms(struct forms *forms, size_t which, struct random *random)
{
    float *floats = forms->floats[which] = new_array(forms->count, sizeof(float));
    forms->halves[which] = new_array(forms->count, sizeof(uint16_t));
    forms->listed_floats[which] = new_array(forms->listed, sizeof(float));
    forms->listed_halves[which] = new_array(forms->listed, sizeof(uint16_t));
    fill_awkward_row(random, floats, forms->count);
    for (size_t i = 0; i < forms->count; i++) {
        sampler_token token = forms->tokens[i];
        uint16_t half = to_half(forms->type, i < forms->listed ? floats[token] : -INFINITY);
        forms->halves[which][token] = half;
        floats[token] = half_value(forms->type, half);
        if (i < forms->listed) {
            forms->listed_halves[which][i] = half;
            forms->listed_floats[which][i] = floats[token];
        }
    }
}

static void forms_free(struct forms *forms)
{
    for (size_t which = 0; which < 2; which++) {
        free(forms->floats[which]);
        free(forms->halves[which]);
        free(forms->listed_floats[which]);
        free(forms->listed_halves[which]);
    }
    free(forms->tokens);
}

static void check_forms(sampler_chain *chain, const struct forms *forms)
{
    sampler_row dense =
        *ROW(.logits = forms->floats[0], .guidance = forms->floats[1], .count = forms->count);
    sampler_row others[] = {
        *ROW(.logits = forms->halves[0], .guidance = forms->halves[1], .count = forms->count,
             .type = forms->type),
        *ROW(.logits = forms->listed_floats[0], .guidance = forms->listed_floats[1],
             .count = forms->listed, .tokens = forms->tokens),
        *ROW(.logits = forms->listed_halves[0], .guidance = forms->listed_halves[1],
             .count = forms->listed, .tokens = forms->tokens, .type = forms->type),
    };
    struct outcome expected = observe(chain, &dense, isa_name(0));
    for (size_t isa = 0; isa < isa_count(); isa++) {
        for (size_t i = 0; i < COUNT_OF(others); i++)
            check_same(chain, &others[i], isa_name(isa), expected);
    }
    outcome_free(expected);
}

static sampler_status guide_by_half_again(void *state, sampler_set *set)
{
    (void)state;
    sampler_set_guide(set, 1.5);
    return SAMPLER_OK;
}

static void run_trial(uint64_t seed, size_t largest)
{
    struct random random = {seed};
    size_t vocab_size = 1 + random_below(&random, largest);
    struct forms forms = {
        .type = RANDOM_ITEM(&random, half_types),
        .count = vocab_size + (random_one_in(&random, 6) ? random_size(&random, 100) : 0),
    };
    note_case("seed %" PRIu64 ", %zu logits of type %d", seed, forms.count, forms.type);
    list_tokens(&forms, &random);
    fill_forms(&forms, 0, &random);
    fill_forms(&forms, 1, &random);

    struct row input = row_from_floats(forms.floats[0], forms.count, vocab_size);
    sampler_history history = random_history(&random, input);
    sampler_chain *chain = new_chain(vocab_size, seed, "");
    assert_ok(sampler_chain_set_history(chain, history));

    struct step steps[MAX_STEPS];
    size_t length = 1 + random_below(&random, MAX_STEPS);
    for (size_t i = 0; i < length; i++) {
        if (random_one_in(&random, 12))
            add_function(chain, "guide", guide_by_half_again, NULL);
        bool selects = i + 1 == length && random_one_in(&random, 3);
        const struct kind *kind = selects ? random_selector(&random) : random_sampler(&random);
        steps[i] = (struct step){.kind = kind, .input = input, .history = history};
        step_choose(&steps[i], &random);
        assert_ok(kind->add(chain, &steps[i]));
    }
    check_forms(chain, &forms);

    sampler_chain_free(chain);
    for (size_t i = 0; i < length; i++)
        step_free(&steps[i]);
    free_history(history);
    row_free(input);
    forms_free(&forms);
}

static void every_form_gives_the_same_on_short_rows(void)
{
    for (size_t round = 0; round < test_rounds(1200); round++)
        run_trial(round, 300);
}

static void every_form_gives_the_same_on_rows_of_many_blocks(void)
{
    for (size_t round = 0; round < test_rounds(80); round++)
        run_trial(100000000 + round, 12000);
}

/* ---- Every 16-bit value --------------------------------------------------------------------- */

static sampler_status read_each_logit(void *state, sampler_set *set)
{
    for (sampler_token token = 0; token < HALF_COUNT; token++)
        ((float *)state)[token] = sampler_set_get(set, token);
    return SAMPLER_OK;
}

static sampler_status read_all_logits(void *state, sampler_set *set)
{
    sampler_view view = sampler_set_read(set);
    for (size_t i = 0; i < HALF_COUNT; i++)
        ((float *)state)[i] = -INFINITY;
    for (size_t i = 0; i < view.count; i++)
        ((float *)state)[view.tokens[i]] = view.logits[i];
    return SAMPLER_OK;
}

/* The row starts at an odd address. With NaN the set copies it, and without it reads in place. */
static void check_every_value(sampler_type type, const char *isa, bool with_nan)
{
    char *bytes = new_array(1 + HALF_COUNT * sizeof(uint16_t), 1);
    float *expected = new_array(HALF_COUNT, sizeof(float));
    float *singly = new_array(HALF_COUNT, sizeof(float));
    float *together = new_array(HALF_COUNT, sizeof(float));
    for (size_t i = 0; i < HALF_COUNT; i++) {
        float value = half_value(type, (uint16_t)i);
        uint16_t half = isnan(value) && !with_nan ? to_half(type, -INFINITY) : (uint16_t)i;
        memcpy(bytes + 1 + i * sizeof half, &half, sizeof half);
        expected[i] = isnan(value) ? -INFINITY : value;
    }
    sampler_chain *chain = new_chain(HALF_COUNT, 0, "");
    assert_ok(sampler_chain_set_isa(chain, isa));
    add_function(chain, "singly", read_each_logit, singly);
    add_function(chain, "together", read_all_logits, together);
    sample_row(chain, ROW(.logits = bytes + 1, .count = HALF_COUNT, .type = type), NULL);

    assert_int_equal(sampler_chain_row_flags(chain),
                     SAMPLER_ROW_INFINITY | (with_nan ? SAMPLER_ROW_NAN : 0));
    assert_memory_equal(singly, expected, HALF_COUNT * sizeof(float));
    assert_memory_equal(together, expected, HALF_COUNT * sizeof(float));
    sampler_chain_free(chain);
    free(together);
    free(singly);
    free(expected);
    free(bytes);
}

static void every_16_bit_value_converts_exactly(void)
{
    for (size_t isa = 0; isa < isa_count(); isa++) {
        for (size_t i = 0; i < 2 * COUNT_OF(half_types); i++)
            check_every_value(half_types[i / 2], isa_name(isa), i % 2);
    }
}

/* The scan compares integers, among which NaNs of the two signs lie at opposite ends. */
static void one_nan_of_either_sign_is_seen_anywhere(void)
{
    enum { COUNT = 130 };
    sampler_chain *chain = new_chain(COUNT, 0, "greedy");
    for (size_t i = 0; i < 4 * isa_count() * COUNT; i++) {
        sampler_type type = half_types[i % 2];
        size_t place = i / 4 % COUNT;
        uint16_t halves[COUNT];
        for (size_t token = 0; token < COUNT; token++)
            halves[token] = to_half(type, -1 - (float)token);
        halves[place] = to_half(type, i & 2 ? -INFINITY : INFINITY) + 1;

        assert_ok(sampler_chain_set_isa(chain, isa_name(i / 4 / COUNT)));
        sampler_row *row = ROW(.logits = halves, .count = COUNT, .type = type);
        assert_int_equal(sample_row(chain, row, NULL).token, place == 0);
        assert_int_equal(sampler_chain_row_flags(chain), SAMPLER_ROW_NAN);
    }
    sampler_chain_free(chain);
}

/* ---- Faults of other samplers, and bad input ------------------------------------------------ */

static void check_certain(const char *text, sampler_type type, const float logits[3], size_t token)
{
    uint16_t halves[3];
    float probs[3];
    for (size_t i = 0; i < 3; i++)
        halves[i] = to_half(type, logits[i]);
    sampler_chain *chain = new_chain(3, 0, text);
    assert_ok(
        sampler_chain_probs_row(chain, ROW(.logits = halves, .count = 3, .type = type), probs));
    for (size_t i = 0; i < 3; i++)
        assert_near(probs[i], i == token, 0);
    sampler_chain_free(chain);
}

static void a_tiny_temperature_does_not_overflow_f16(void)
{
    static const char *const texts[] = {"temperature(1e-4)", "temperature(1e-38)",
                                        "temperature(1e-45)", "temperature(0)"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        check_certain(texts[i], SAMPLER_F16, (const float[]){12, 11, -100}, 0);
}

static void a_tiny_top_p_keeps_the_best_bf16_token(void)
{
    check_certain("top_p(1e-8)", SAMPLER_BF16, (const float[]){1, 3, 2}, 1);
    check_certain("top_p(0)", SAMPLER_BF16, (const float[]){1, 3, 2}, 1);
}

static void a_sparse_row_that_the_mask_empties_asks_for_the_full_one(void)
{
    const float logits[] = {4, 3, 2, 1};
    sampler_result result = {.size = sizeof result};
    sampler_chain *chain = new_chain(4, 0, "allow(3)");
    sampler_row *best_two = ROW(.logits = logits, .count = 2, .tokens = (sampler_token[]){0, 1});
    assert_refused(chain, sampler_chain_sample_row(chain, best_two, NULL, &result),
                   SAMPLER_ERROR_NEED_FULL_ROW, "allow");
    assert_int_equal(sample_row(chain, ROW(.logits = logits, .count = 4), NULL).token, 3);
    sampler_chain_free(chain);
}

static void check_invalid(sampler_chain *chain, const sampler_row *row, const char *word)
{
    float probs[8];
    sampler_result result = {.size = sizeof result};
    assert_refused(chain, sampler_chain_sample_row(chain, row, NULL, &result),
                   SAMPLER_ERROR_INVALID, word);
    assert_refused(chain, sampler_chain_probs_row(chain, row, probs), SAMPLER_ERROR_INVALID, word);
}

static void a_bad_row_is_refused_by_name(void)
{
    const float logits[] = {1, 2, NAN, 4, 5};
    const sampler_token tokens[] = {1, 0, 2, 1, 1, -1};
    sampler_chain *chain =
        sampler_chain_new_with(3, 0, SIZED(sampler_chain_options, .strict = true), NULL, NULL);
    check_invalid(chain, NULL, "row is NULL");
    check_invalid(chain, &(sampler_row){.logits = logits, .count = 2}, "size");
    check_invalid(chain, ROW(.count = 2), "logits is NULL");
    check_invalid(chain, ROW(.logits = logits, .count = 2, .type = 3), "type 3");
    check_invalid(chain, ROW(.logits = logits, .count = 2, .tokens = tokens + 3),
                  "1 appears twice");
    check_invalid(chain, ROW(.logits = logits, .count = 5, .tokens = tokens), "1 appears twice");
    check_invalid(chain, ROW(.logits = logits, .count = 2, .tokens = tokens + 4), "token -1");
    check_invalid(chain, ROW(.logits = logits + 2, .count = 1, .tokens = tokens), "token 1 is NaN");
    check_invalid(chain, ROW(.logits = (uint16_t[]){0, 0x7C00}, .count = 2, .type = SAMPLER_F16),
                  "token 1 is +infinity");
    add_function(chain, "guide", guide_by_half_again, NULL);
    check_invalid(chain, ROW(.logits = logits, .count = 2), "no guidance");
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_form_gives_the_same_on_short_rows),
        TEST(every_form_gives_the_same_on_rows_of_many_blocks),
        TEST(every_16_bit_value_converts_exactly),
        TEST(one_nan_of_either_sign_is_seen_anywhere),
        TEST(a_tiny_temperature_does_not_overflow_f16),
        TEST(a_tiny_top_p_keeps_the_best_bf16_token),
        TEST(a_sparse_row_that_the_mask_empties_asks_for_the_full_one),
        TEST(a_bad_row_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
