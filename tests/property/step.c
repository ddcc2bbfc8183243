#include "property/step.h"

#include "support/test.h"

#include <float.h>

/* ---- Random arguments ----------------------------------------------------------------------- */

float random_probability(struct random *random)
{
    static const float notable[] = {0, 1e-8F, 0.05F, 0.25F, 0.5F, 0.9F, 0.95F, 0.9999F, 1};
    if (random_one_in(random, 2))
        return RANDOM_ITEM(random, notable);
    return (float)random_between(random, 0, 1);
}

float random_amount(struct random *random)
{
    float amount = ((float)random_below(random, 321) - 160) / 8; /* coarse, to make ties */
    return random_one_in(random, 8) ? -INFINITY : amount;
}

sampler_token random_token(struct random *random, struct row row)
{
    sampler_token any = (sampler_token)random_below(random, row.size);
    sampler_token token = any;
    if (random_one_in(random, 16))
        token = row_best(row);
    else if (random_one_in(random, 2))
        token = row_next(row, any);
    return token == SAMPLER_NO_TOKEN ? any : token;
}

static sampler_token *random_tokens(struct random *random, struct row row, size_t count)
{
    sampler_token *tokens = new_array(count, sizeof *tokens);
    for (size_t i = 0; i < count; i++) {
        bool repeat = i > 0 && random_one_in(random, 4);
        tokens[i] = repeat ? tokens[random_below(random, i)] : random_token(random, row);
    }
    return tokens;
}

sampler_history random_history(struct random *random, struct row row)
{
    size_t count = random_size(random, 600) - 1;
    sampler_token *tokens = random_tokens(random, row, count);
    if (count > 1 && random_one_in(random, 2)) {
        size_t period = random_size(random, count - 1);
        for (size_t i = count - random_size(random, count - period); i < count; i++)
            tokens[i] = tokens[i - period];
    }

    bool *is_prompt = new_array(count, sizeof *is_prompt);
    size_t prompt_odds = random_one_in(random, 2) ? 3 : 50;
    for (size_t i = 0; i < count; i++) {
        is_prompt[i] = random_one_in(random, prompt_odds);
        if (is_prompt[i] && random_one_in(random, 8))
            tokens[i] = -(sampler_token)random_size(random, 1000);
    }
    return (sampler_history){tokens, is_prompt, count};
}

void free_history(sampler_history history)
{
    free((void *)history.tokens);
    free((void *)history.is_prompt);
}

static void choose_tokens(struct step *step, struct random *random)
{
    step->token_count = random_one_in(random, 30) ? 0 : random_size(random, 600);
    step->tokens = random_tokens(random, step->input, step->token_count);
    step->amounts = new_array(step->token_count, sizeof *step->amounts);
    for (size_t i = 0; i < step->token_count; i++)
        step->amounts[i] = random_amount(random);
}

enum texture { EMPTY, FULL, HALF, SPARSE, NEARLY_FULL, TEXTURE_COUNT };

static uint32_t random_word(struct random *random, size_t texture)
{
    uint32_t one_bit = 1U << random_below(random, 32);
    switch (texture) {
    case EMPTY:
        return 0;
    case FULL:
        return UINT32_MAX;
    case HALF:
        return (uint32_t)random_bits(random);
    case SPARSE:
        return random_one_in(random, 4) ? one_bit : 0;
    default:
        return ~one_bit;
    }
}

/* Runs of words with one texture, and sometimes too few or too many words. */
static void choose_bits(struct step *step, struct random *random)
{
    size_t needed = (step->input.size + 31) / 32;
    step->words = random_one_in(random, 4) ? random_below(random, needed + 3) : needed;
    step->bits = new_array(step->words, sizeof *step->bits);

    size_t mean_run = random_size(random, 4 * needed);
    size_t texture = FULL + random_below(random, TEXTURE_COUNT - FULL);
    for (size_t i = 0; i < step->words; i++) {
        step->bits[i] = random_word(random, texture);
        if (random_one_in(random, mean_run))
            texture = random_below(random, TEXTURE_COUNT);
    }
}

void step_choose(struct step *step, struct random *random)
{
    size_t most_min_keep = random_one_in(random, 3) ? step->input.size + 3 : 2;
    step->min_keep = (int32_t)random_size(random, most_min_keep) - 1;
    step->last_n = random_one_in(random, 3) ? -1 : (int32_t)random_size(random, 700) - 1;
    step->flag = random_one_in(random, 2);
    choose_tokens(step, random);
    choose_bits(step, random);
    if (step->kind->choose)
        step->kind->choose(step, random);
}

void step_free(struct step *step)
{
    if (step->inner)
        step_free(step->inner);
    free(step->inner);
    free(step->tokens);
    free(step->amounts);
    free(step->bits);
    free(step->sequences);
    free(step->sequence_tokens);
}

/* ---- Judging the result --------------------------------------------------------------------- */

static const struct nudge nudges[] = {{-1, -1}, {-1, +1}, {+1, -1}, {+1, +1}};

/* Each edit of a logit rounds, by as much as its largest term allows. */
static double logit_tolerance(const struct step *step, size_t token, double expected)
{
    const struct step *core = step->inner ? step->inner : step;
    double input = step->input.logits[token];
    double magnitude = fabs(expected) + (isfinite(input) ? fabs(input) : 0);
    double edits = core->kind->edits ? 1 : 0;
    for (size_t i = 0; core->kind->adds_amounts && i < core->token_count; i++) {
        if ((size_t)core->tokens[i] == token) {
            magnitude += fabsf(core->amounts[i]);
            edits++;
        }
    }
    return edits * (FLT_EPSILON * magnitude + FLT_TRUE_MIN);
}

static void check_token(const struct step *step, const struct row *expected, size_t variants,
                        size_t token, double actual)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (size_t i = 0; i < variants; i++) {
        double logit = expected[i].logits[token];
        lowest = fmin(lowest, logit);
        highest = fmax(highest, logit);
        if (actual == logit ||
            (isfinite(logit) && fabs(actual - logit) <= logit_tolerance(step, token, logit)))
            return;
    }
    const struct step *core = step->inner ? step->inner : step;
    if (core->kind->has_range && lowest <= actual && actual <= highest)
        return;
    fail_msg("%s turned token %zu from %.9g into %.9g, not %.9g", step->kind->name, token,
             step->input.logits[token], actual, expected[0].logits[token]);
}

static void check_prefix(struct row input, struct row output)
{
    struct row prefix = row_clone(input);
    reference_keep_best(prefix, row_count(output));
    for (size_t i = 0; i < input.size; i++)
        assert_near(output.logits[i], prefix.logits[i], 0);
    row_free(prefix);
}

void step_check(const struct step *step, struct row output)
{
    const struct kind *kind = step->kind;
    struct row expected[COUNT_OF(nudges)];
    bool step_runs = row_count(step->input) > 0; /* no stage is called on an empty set */
    size_t variants = kind->has_cut || kind->has_range ? COUNT_OF(nudges) : 1;
    for (size_t i = 0; i < variants; i++) {
        expected[i] = row_clone(step->input);
        if (kind->reference && step_runs)
            kind->reference(expected[i], step, nudges[i]);
    }
    for (size_t token = 0; token < output.size; token++)
        check_token(step, expected, variants, token, output.logits[token]);
    if (kind->keeps_a_prefix)
        check_prefix(step->input, output);
    for (size_t i = 0; i < variants; i++)
        row_free(expected[i]);
}
