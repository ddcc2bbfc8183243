/*
 * A list with its rest never gives another token than its row. Random chains get both, step by
 * step. Among their stages is one of a user's own, which calls any operation and acts on what it
 * reads.
 */
#include "support/rows.h"
#include "support/serving.h"
#include "top_list.h"

enum { WIDEST = 3000, WORDS = (WIDEST + 31) / 32, STEPS = 6, TOP = 5, FAVOURITES = 12 };

struct scene {
    size_t width, count;
    float row[WIDEST];
    sampler_token tokens[WIDEST];
    float logits[WIDEST];
    sampler_rest rest;
    uint32_t mask[WORDS];
};

/* Mostly a listed token, and often a good one. */
static sampler_token some_token(struct random *random, const struct scene *scene)
{
    if (random_one_in(random, 4))
        return (sampler_token)random_below(random, scene->width);
    return scene->tokens[random_size(random, scene->count) - 1];
}

/* ---- A user's own stage --------------------------------------------------------------------- */

struct own_stage {
    const struct scene *scene;
    uint64_t seed;
    double read; /* what it last read */
};

static float add_amount(const void *amount, float logit, uint32_t occurrences)
{
    return logit + *(const float *)amount * (float)occurrences;
}

static double sum_of_view(sampler_view view)
{
    double sum = 0;
    for (size_t i = 0; i < view.count; i++)
        sum += (double)(i + 1) * view.tokens[i];
    return sum;
}

static double read_something(sampler_set *set, struct random *random, sampler_token token)
{
    switch (random_below(random, 12)) {
    case 0:
        return (double)sampler_set_count(set);
    case 1:
        return sampler_set_max(set);
    case 2:
        return sampler_set_best(set);
    case 3:
        return sampler_set_get(set, token);
    case 4:
        return sampler_set_next(set, token);
    case 5:
        return sampler_set_log_prob(set, token);
    case 6:
        return sampler_set_entropy(set);
    case 7:
        return sampler_set_deviation(set);
    case 8:
        return sum_of_view(sampler_set_sort(set));
    case 9:
        return (double)sampler_set_count_probable(set, random_between(random, -9, 0), 0);
    default:
        return sum_of_view(sampler_set_peek(set, random_size(random, 100)));
    }
}

static void change_something(sampler_set *set, struct random *random, const struct scene *scene)
{
    static const float amounts[] = {-INFINITY, -9, -0.5F, 0, 0.5F, 9};
    const float *amount = &RANDOM_ITEM(random, amounts);
    sampler_history history = sampler_set_step(set)->history;
    switch (random_below(random, 8)) {
    case 0:
        sampler_set_add(set, some_token(random, scene), *amount);
        break;
    case 1:
        sampler_set_put(set, some_token(random, scene), scene->logits[0] + *amount);
        break;
    case 2:
        sampler_set_update(set, history, random_one_in(random, 2), add_amount, amount);
        break;
    case 3:
        sampler_set_lower(set, history, random_one_in(random, 2), add_amount, amount);
        break;
    case 4:
        sampler_set_mask(set, scene->mask, random_one_in(random, 4) ? WORDS / 8 : WORDS);
        break;
    case 5:
        sampler_set_scale(set, random_between(random, 0.5, 4));
        break;
    case 6:
        sampler_set_keep_above(set, scene->logits[0] + *amount, random_below(random, 4));
        break;
    default:
        break;
    }
}

/* It fails in its own words now and then, which must not hide that the row is needed. */
static sampler_status own_sample(void *state, sampler_set *set)
{
    struct own_stage *self = state;
    struct random random = {self->seed + sampler_set_step(set)->position};
    change_something(set, &random, self->scene);
    self->read = 0;
    if (random_one_in(&random, 2))
        self->read = read_something(set, &random, some_token(&random, self->scene));
    if (self->read == -INFINITY)
        return sampler_set_fail(set, SAMPLER_ERROR_REJECTED, "a dead token");
    change_something(set, &random, self->scene);
    return SAMPLER_OK;
}

/* ---- Chains --------------------------------------------------------------------------------- */

static const char *const stages[] = {
    "temperature(0.7)",
    "temperature(0.7)",
    "temperature(0.25)",
    "temperature(1.4)",
    "top_k(3)",
    "top_k(40)",
    "top_k(5000)",
    "top_p(0.5)",
    "top_p(0.95)",
    "top_p(0.9, 20)",
    "min_p(0.05)",
    "min_p(0.3, 10)",
    "typical(0.9)",
    "tail_free(0.9)",
    "top_a(0.2)",
    "top_h(0.6)",
    "force(0, after=0, prompt=false)",
    "synthid(11, 22, 33)",
    "top_n_sigma(1)",
    "epsilon(0.003)",
    "eta(0.003)",
    "xtc(0.7, 0.05)",
    "smoothing(0.2)",
    "repetition(1.3)",
    "repetition(0.9)",
    "freq_presence(1)",
    "dry(2, allowed_length=1)",
    "no_repeat_ngram(1)",
    "min_tokens(9, end=[0])",
    "bias(0:-inf)",
    "bias(0:30)",
    "dynamic_temperature(0.7, 0.2)",
    "protect(0) { top_k(2) }",
    "protect(0) { allow(0) }",
};

static const char *const selectors[] = {"",
                                        "",
                                        "",
                                        "dist",
                                        "greedy",
                                        "sequential",
                                        "mirostat_v1(2)",
                                        "mirostat_v2(2)",
                                        "adaptive_p(0.4)",
                                        "watermark(42)",
                                        "watermark(42, sglang=true)"};

static sampler_chain *choose_chain(struct random random, struct own_stage *own)
{
    static const sampler_vtable vtable = {.size = sizeof vtable, .sample = own_sample};
    const struct scene *scene = own->scene;
    sampler_chain *chain = new_chain(scene->width, random_bits(&random), "");
    size_t length = random_below(&random, 5);
    size_t own_place = random_below(&random, 5);
    for (size_t i = 0; i < length; i++) {
        if (i == own_place)
            assert_ok(sampler_chain_insert(chain, i, sampler_stage_new(&vtable, own, NULL, NULL)));
        else
            assert_ok(sampler_chain_parse(chain, RANDOM_ITEM(&random, stages)));
    }
    assert_ok(sampler_chain_parse(chain, RANDOM_ITEM(&random, selectors)));
    assert_ok(sampler_chain_set_isa(chain, isa_name(random_below(&random, isa_count()))));
    for (size_t left = random_below(&random, FAVOURITES); left > 0; left--)
        assert_ok(sampler_chain_prompt(chain, TOKENS(some_token(&random, scene))));
    return chain;
}

/* The engine's sums are as far off as they may be. */
static double blur(struct random *random, double log_sum)
{
    double allowance = 0x1p-16 + 0x1p-23 * fabs(log_sum);
    if (random_one_in(random, 5))
        return NAN;
    return isinf(log_sum) ? log_sum : log_sum + (random_one_in(random, 2) ? allowance : -allowance);
}

static void choose_scene(struct random *random, struct scene *scene)
{
    static const float temperatures[] = {0.7F, 0.7F, 1, 0.25F, 2};
    scene->width = random_one_in(random, 4) ? random_size(random, WIDEST) : WIDEST;
    (random_one_in(random, 3) ? fill_awkward_row : fill_model_row)(random, scene->row,
                                                                   scene->width);
    scene->count = random_one_in(random, 2) ? random_size(random, scene->width) : 64;
    scene->count = scene->count < scene->width ? scene->count : scene->width;
    scene->rest = list_best(scene->row, scene->width, RANDOM_ITEM(random, temperatures),
                            scene->count, scene->tokens, scene->logits);
    scene->rest.log_sum = blur(random, scene->rest.log_sum);
    scene->rest.raw_log_sum = blur(random, scene->rest.raw_log_sum);
    if (random_one_in(random, 8))
        scene->rest.max += 3;

    size_t odds = random_size(random, 64);
    for (size_t i = 0; i < WORDS; i++)
        scene->mask[i] = random_one_in(random, odds) ? (uint32_t)random_bits(random) : 0;
    if (random_one_in(random, 2)) {
        for (size_t i = 0; i < WORDS; i++)
            scene->mask[i] = ~scene->mask[i];
    }
}

/* ---- The property --------------------------------------------------------------------------- */

struct answer {
    sampler_status status;
    sampler_result result;
    sampler_logprob raw[TOP], final[TOP];
};

static void ask(sampler_chain *chain, const sampler_row *row, unsigned wants, struct answer *answer)
{
    *answer = (struct answer){.result.size = sizeof answer->result};
    sampler_sample_options *options =
        ASKING(.raw_logprob = wants == 0, .final_logprob = wants == 1,
               .top_raw = wants == 2 ? answer->raw : NULL,
               .top_final = wants == 3 ? answer->final : NULL, .top_count = TOP);
    answer->status = sampler_chain_sample_row(chain, row, options, &answer->result);
}

static void check_logprob(float actual, float expected)
{
    if (!isnan(expected))
        assert_near(actual, expected, 6e-4 + 1e-6 * fabsf(expected));
}

static void check_same(const struct answer *actual, const struct answer *expected)
{
    assert_int_equal(actual->status, expected->status);
    assert_int_equal(actual->result.token, expected->result.token);
    assert_int_equal(actual->result.rank, expected->result.rank);
    check_logprob(actual->result.raw_logprob, expected->result.raw_logprob);
    check_logprob(actual->result.final_logprob, expected->result.final_logprob);
    for (size_t i = 0; i < TOP; i++) {
        assert_int_equal(actual->raw[i].token, expected->raw[i].token);
        assert_int_equal(actual->final[i].token, expected->final[i].token);
        check_logprob(actual->raw[i].logprob, expected->raw[i].logprob);
        check_logprob(actual->final[i].logprob, expected->final[i].logprob);
    }
}

/*
 * Returns how many steps the list settled. After the others, the row must give what it would have.
 */
static size_t run_side_by_side(struct random *random, const struct scene *scene)
{
    struct own_stage own[2] = {{scene, random_bits(random), 0}};
    own[1] = own[0];
    sampler_chain *whole = choose_chain(*random, &own[0]);
    sampler_chain *listed = choose_chain(*random, &own[1]);
    sampler_row *row = ROW(.logits = scene->row, .count = scene->width);
    sampler_row *list = ROW(.logits = scene->logits, .count = scene->count, .tokens = scene->tokens,
                            .rest = &scene->rest);
    size_t settled = 0;
    for (size_t step = 0; step < STEPS; step++) {
        struct answer expected;
        struct answer actual;
        unsigned wants = (unsigned)random_below(random, 12);
        ask(whole, row, wants, &expected);
        ask(listed, list, wants, &actual);
        settled += actual.status == SAMPLER_OK;
        if (actual.status == SAMPLER_ERROR_NEED_FULL_ROW)
            ask(listed, row, wants, &actual);
        check_same(&actual, &expected);
        if (expected.status != SAMPLER_OK)
            break;
        assert_true(own[0].read == own[1].read);
        assert_ok(sampler_chain_accept(whole, expected.result.token));
        assert_ok(sampler_chain_accept(listed, expected.result.token));
    }
    sampler_chain_free(whole);
    sampler_chain_free(listed);
    return settled;
}

static void a_list_gives_the_token_of_its_row_or_asks_for_that(void)
{
    static struct scene scene;
    struct random random = {1};
    size_t rounds = test_rounds(1200) + 100;
    size_t settled = 0;
    for (size_t round = 0; round < rounds; round++) {
        note_case("round %zu", round);
        choose_scene(&random, &scene);
        for (size_t chains = 0; chains < 4; chains++)
            settled += run_side_by_side(&random, &scene);
    }
    assert_in_range(settled, rounds * STEPS, rounds * STEPS * 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_list_gives_the_token_of_its_row_or_asks_for_that)};
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
