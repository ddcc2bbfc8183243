/* The public operations of the candidate set as kinds of step. Those that read check themselves. */
#include "property/step.h"

#include "support/test.h"

/* ---- Reading -------------------------------------------------------------------------------- */

static void read_count(sampler_set *set, const struct step *step)
{
    assert_int_equal(sampler_set_count(set), row_count(step->input));
}

static void read_max(sampler_set *set, const struct step *step)
{
    assert_near(sampler_set_max(set), row_max(step->input), 0);
}

static void read_best(sampler_set *set, const struct step *step)
{
    assert_int_equal(sampler_set_best(set), row_best(step->input));
}

static void read_tokens(sampler_set *set, const struct step *step)
{
    for (size_t i = 0; i < step->token_count; i++) {
        sampler_token token = step->tokens[i];
        assert_near(sampler_set_get(set, token), step->input.logits[token], 0);
        assert_int_equal(sampler_set_next(set, token), row_next(step->input, token));
    }
    sampler_token past_the_end = (sampler_token)step->input.size;
    assert_near(sampler_set_get(set, -1), -INFINITY, 0);
    assert_near(sampler_set_get(set, past_the_end), -INFINITY, 0);
    assert_int_equal(sampler_set_next(set, past_the_end), SAMPLER_NO_TOKEN);
}

static void read_log_probs(sampler_set *set, const struct step *step)
{
    assert_near(sampler_set_log_total(set), row_log_total(step->input), 1e-6);
    struct row log_probs = row_log_probs(step->input);
    for (size_t i = 0; i < step->token_count; i++) {
        double expected = log_probs.logits[step->tokens[i]];
        assert_near(sampler_set_log_prob(set, step->tokens[i]), expected, 1e-6 * (1 - expected));
    }
    row_free(log_probs);
}

static void read_entropy(sampler_set *set, const struct step *step)
{
    assert_near(sampler_set_entropy(set), row_entropy(step->input), 1e-5);
}

/* The view holds the first `count` live tokens, in the order that its flag claims. */
static void check_view(sampler_view view, struct row row, size_t count)
{
    struct ranking ranking = row_rank(row);
    assert_int_equal(view.count, count < ranking.count ? count : ranking.count);
    sampler_token token = SAMPLER_NO_TOKEN;
    for (size_t i = 0; i < view.count; i++) {
        token = view.sorted ? ranking.entries[i].token : row_next(row, token + 1);
        assert_int_equal(view.tokens[i], token);
        assert_near(view.logits[i], row.logits[token], 0);
    }
    free(ranking.entries);
}

static void read_arrays(sampler_set *set, const struct step *step)
{
    check_view(sampler_set_read(set), step->input, SIZE_MAX);
}

static void read_sorted(sampler_set *set, const struct step *step)
{
    sampler_view view = sampler_set_sort(set);
    assert_true(view.sorted);
    check_view(view, step->input, SIZE_MAX);
}

static void read_softmax(sampler_set *set, const struct step *step)
{
    sampler_view view = sampler_set_softmax(set);
    check_view(view, step->input, SIZE_MAX);
    struct row log_probs = row_log_probs(step->input);
    double distance = 0;
    for (size_t i = 0; i < view.count; i++)
        distance += fabs(view.probs[i] - exp(log_probs.logits[view.tokens[i]])) / 2;
    assert_near(distance, 0, 1e-5);
    row_free(log_probs);
}

static void choose_count(struct step *step, struct random *random)
{
    step->number = (int32_t)random_size(random, step->input.size + 2);
}

static void peek(sampler_set *set, const struct step *step)
{
    sampler_view view = sampler_set_peek(set, (size_t)step->number);
    assert_true(view.sorted);
    check_view(view, step->input, (size_t)step->number);
}

/* ---- Editing -------------------------------------------------------------------------------- */

static void add(sampler_set *set, const struct step *step)
{
    for (size_t i = 0; i < step->token_count; i++)
        sampler_set_add(set, step->tokens[i], step->amounts[i]);
    sampler_set_add(set, -1, 1);
    sampler_set_add(set, (sampler_token)step->input.size, 1);
}

static void expect_add(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_bias(row, step->tokens, step->amounts, step->token_count);
}

static void put(sampler_set *set, const struct step *step)
{
    for (size_t i = 0; i < step->token_count; i++)
        sampler_set_put(set, step->tokens[i], step->amounts[i]);
    sampler_set_put(set, -1, 1);
    sampler_set_put(set, (sampler_token)step->input.size, 1);
}

static void expect_put(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    for (size_t i = 0; i < step->token_count; i++)
        row.logits[step->tokens[i]] = step->amounts[i];
}

static float subtract_occurrences(const void *context, float logit, uint32_t occurrences)
{
    const float *each = context;
    assert_true(logit > -INFINITY);
    return logit - *each * (float)occurrences;
}

static void update(sampler_set *set, const struct step *step)
{
    const float each = 0.5F;
    sampler_set_update(set, sampler_set_step(set)->history, step->flag, subtract_occurrences,
                       &each);
}

static void lower(sampler_set *set, const struct step *step)
{
    static const float each = 0.5F;
    sampler_set_lower(set, sampler_set_step(set)->history, step->flag, subtract_occurrences, &each);
}

static void expect_update(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_freq_presence(row, step->history, 0.5, 0, -1, step->flag);
}

static void choose_factor(struct step *step, struct random *random)
{
    step->value = (float)random_between(random, 0.05, 4);
}

static void scale(sampler_set *set, const struct step *step)
{
    sampler_set_scale(set, step->value);
}

static void expect_scale(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_temperature(row, 1.0 / step->value);
}

/* An edit by id, so that its result does not depend on the order of the arrays. */
static float edited_logit(sampler_token token, float logit)
{
    switch (token % 7) {
    case 1:
        return -INFINITY;
    case 2:
        return (float)(token % 5);
    case 3:
        return NAN;
    default:
        return logit;
    }
}

/* Changes logits, drops every eleventh id by lowering the count, and so reorders the entries. */
static void edit(sampler_set *set, const struct step *step)
{
    (void)step;
    sampler_array *array = sampler_set_edit(set);
    for (size_t i = array->count; i-- > 0;) {
        array->logits[i] = edited_logit(array->tokens[i], array->logits[i]);
        if (array->tokens[i] % 11 == 10) {
            array->count--;
            array->tokens[i] = array->tokens[array->count];
            array->logits[i] = array->logits[array->count];
        }
    }
}

static void expect_edit(struct row row, const struct step *step, struct nudge nudge)
{
    (void)step;
    (void)nudge;
    for (sampler_token token = 0; (size_t)token < row.size; token++) {
        if (row_is_live(row, token)) {
            float logit = edited_logit(token, (float)row.logits[token]);
            row.logits[token] = isnan(logit) || token % 11 == 10 ? -INFINITY : logit;
        }
    }
}

/* ---- Filtering ------------------------------------------------------------------------------ */

static void mask(sampler_set *set, const struct step *step)
{
    sampler_set_mask(set, step->bits, step->words);
}

static void expect_mask(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_mask(row, step->bits, step->words);
}

static void keep_best(sampler_set *set, const struct step *step)
{
    sampler_set_keep_best(set, (size_t)step->number);
}

static void expect_keep_best(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_keep_best(row, (size_t)step->number);
}

static void choose_threshold(struct step *step, struct random *random)
{
    step->value = (float)step->input.logits[random_token(random, step->input)];
}

/* Exactly some token's logit, or above it by less than a float can tell. */
static double threshold(const struct step *step)
{
    return step->flag ? nextafter((double)step->value, INFINITY) : step->value;
}

static void keep_above(sampler_set *set, const struct step *step)
{
    sampler_set_keep_above(set, threshold(step), (size_t)step->min_keep);
}

static void expect_keep_above(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_keep_above(row, threshold(step), (size_t)step->min_keep);
}

static void choose_mass(struct step *step, struct random *random)
{
    step->value = random_probability(random);
}

static void keep_mass(sampler_set *set, const struct step *step)
{
    sampler_set_keep_mass(set, step->value, (size_t)step->min_keep);
}

static void expect_keep_mass(struct row row, const struct step *step, struct nudge nudge)
{
    reference_keep_mass(row, step->value, (size_t)step->min_keep, nudge);
}

static void keep_typical(sampler_set *set, const struct step *step)
{
    sampler_set_keep_typical(set, step->value, (size_t)step->min_keep);
}

static void expect_keep_typical(struct row row, const struct step *step, struct nudge nudge)
{
    reference_typical(row, step->value, (size_t)step->min_keep, nudge);
}

/* ---- The table ------------------------------------------------------------------------------ */

static const struct kind operations[] = {
    {"set_count", .operate = read_count},
    {"set_max", .operate = read_max},
    {"set_best", .operate = read_best},
    {"set_get", .operate = read_tokens},
    {"set_log_prob", .operate = read_log_probs},
    {"set_entropy", .operate = read_entropy},
    {"set_read", .operate = read_arrays},
    {"set_sort", .operate = read_sorted},
    {"set_softmax", .operate = read_softmax},
    {"set_peek", .choose = choose_count, .operate = peek},
    {"set_add", .adds_amounts = true, .operate = add, .reference = expect_add},
    {"set_put", .operate = put, .reference = expect_put},
    {"set_update", .edits = true, .operate = update, .reference = expect_update},
    {"set_lower", .edits = true, .operate = lower, .reference = expect_update},
    {"set_scale", .edits = true, .choose = choose_factor, .operate = scale,
     .reference = expect_scale},
    {"set_edit", .operate = edit, .reference = expect_edit},
    {"set_mask", .operate = mask, .reference = expect_mask},
    {"set_keep_best", .choose = choose_count, .operate = keep_best, .reference = expect_keep_best},
    {"set_keep_above", .choose = choose_threshold, .operate = keep_above,
     .reference = expect_keep_above},
    {"set_keep_mass", .has_cut = true, .keeps_a_prefix = true, .choose = choose_mass,
     .operate = keep_mass, .reference = expect_keep_mass},
    {"set_keep_typical", .has_cut = true, .choose = choose_mass, .operate = keep_typical,
     .reference = expect_keep_typical},
};

const struct kind *random_operation(struct random *random)
{
    return &RANDOM_ITEM(random, operations);
}
