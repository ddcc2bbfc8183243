/* The built-in samplers as kinds of step: their arguments, typed calls and references. */
#include "property/sequence_samplers.h"
#include "support/test.h"

/* ---- Adjustments ---------------------------------------------------------------------------- */

static void choose_repetition(struct step *step, struct random *random)
{
    step->value = random_one_in(random, 8) ? 1 : (float)random_between(random, 0.5, 3);
}

static sampler_status add_repetition(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_repetition(chain, step->value, step->last_n);
}

static void expect_repetition(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_repetition(row, step->history, step->value, step->last_n);
}

/* In 64ths, so that a frequency and a presence that nearly cancel do so exactly. */
static float random_penalty(struct random *random)
{
    return random_one_in(random, 4) ? 0 : ((float)random_below(random, 257) - 128) / 64;
}

static void choose_freq_presence(struct step *step, struct random *random)
{
    step->value = random_penalty(random);
    step->second_value = random_penalty(random);
}

static sampler_status add_freq_presence(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_freq_presence(chain, step->value, step->second_value, step->last_n,
                                           step->flag);
}

static void expect_freq_presence(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_freq_presence(row, step->history, step->value, step->second_value, step->last_n,
                            step->flag);
}

static sampler_status add_bias(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_bias(chain, step->tokens, step->amounts, step->token_count);
}

static void expect_bias(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_bias(row, step->tokens, step->amounts, step->token_count);
}

static sampler_status add_allow(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_allow(chain, step->tokens, step->token_count);
}

static void expect_allow(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_allow(row, step->tokens, step->token_count);
}

static sampler_status add_mask(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_mask(chain, step->bits, step->words);
}

static void expect_mask(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_mask(row, step->bits, step->words);
}

static void choose_temperature(struct step *step, struct random *random)
{
    static const float notable[] = {0, 0.05F, 0.5F, 0.8F, 1, 100};
    step->value = random_one_in(random, 2) ? RANDOM_ITEM(random, notable)
                                           : (float)random_between(random, 0.1, 3);
}

static sampler_status add_temperature(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_temperature(chain, step->value);
}

static void expect_temperature(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_temperature(row, step->value);
}

/* Near a temperature of 0 the entropy's rounding has no bound, so these stay clear of it. */
static void choose_dynamic_temperature(struct step *step, struct random *random)
{
    step->value = (float)random_between(random, 0.2, 3);
    step->second_value = step->value * 0.9F * random_probability(random);
    step->number = (int32_t)random_below(random, 7); /* twice the exponent */
}

static sampler_status add_dynamic_temperature(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_dynamic_temperature(chain, step->value, step->second_value,
                                                 (float)step->number / 2);
}

static void expect_dynamic_temperature(struct row row, const struct step *step, struct nudge nudge)
{
    reference_dynamic_temperature(row, step->value, step->second_value, step->number / 2.0, nudge);
}

static void choose_smoothing(struct step *step, struct random *random)
{
    step->value = 2 * random_probability(random);
    step->second_value = 1 + 2 * random_probability(random);
}

static sampler_status add_smoothing(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_smoothing(chain, step->value, step->second_value);
}

static void expect_smoothing(struct row row, const struct step *step, struct nudge nudge)
{
    reference_smoothing(row, step->value, step->second_value, nudge);
}

/* ---- Filters -------------------------------------------------------------------------------- */

static void choose_top_k(struct step *step, struct random *random)
{
    step->number = random_one_in(random, 10) ? -(int32_t)random_below(random, 2)
                                             : (int32_t)random_size(random, step->input.size + 2);
}

static sampler_status add_top_k(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_top_k(chain, step->number, step->min_keep);
}

static void expect_top_k(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_top_k(row, step->number, (size_t)step->min_keep);
}

static void choose_probability(struct step *step, struct random *random)
{
    step->value = random_probability(random);
}

static sampler_status add_top_p(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_top_p(chain, step->value, step->min_keep);
}

static void expect_top_p(struct row row, const struct step *step, struct nudge nudge)
{
    reference_top_p(row, step->value, (size_t)step->min_keep, nudge);
}

static sampler_status add_min_p(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_min_p(chain, step->value, step->min_keep);
}

static void expect_min_p(struct row row, const struct step *step, struct nudge nudge)
{
    reference_min_p(row, step->value, (size_t)step->min_keep, nudge);
}

static sampler_status add_typical(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_typical(chain, step->value, step->min_keep);
}

static void expect_typical(struct row row, const struct step *step, struct nudge nudge)
{
    reference_typical(row, step->value, (size_t)step->min_keep, nudge);
}

static sampler_status add_tail_free(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_tail_free(chain, step->value, step->min_keep);
}

static void expect_tail_free(struct row row, const struct step *step, struct nudge nudge)
{
    reference_tail_free(row, step->value, (size_t)step->min_keep, nudge);
}

static void choose_top_a(struct step *step, struct random *random)
{
    step->value = 4 * random_probability(random);
    step->second_value = random_one_in(random, 2) ? 2 : 3 * random_probability(random);
}

static sampler_status add_top_a(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_top_a(chain, step->value, step->second_value, step->min_keep);
}

static void expect_top_a(struct row row, const struct step *step, struct nudge nudge)
{
    reference_top_a(row, step->value, step->second_value, (size_t)step->min_keep, nudge);
}

static sampler_status add_top_h(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_top_h(chain, step->value, step->min_keep);
}

static void expect_top_h(struct row row, const struct step *step, struct nudge nudge)
{
    reference_top_h(row, step->value, (size_t)step->min_keep, nudge);
}

static void choose_top_n_sigma(struct step *step, struct random *random)
{
    step->value = 4 * random_probability(random);
}

static sampler_status add_top_n_sigma(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_top_n_sigma(chain, step->value, step->min_keep);
}

static void expect_top_n_sigma(struct row row, const struct step *step, struct nudge nudge)
{
    reference_top_n_sigma(row, step->value, (size_t)step->min_keep, nudge);
}

static void choose_small_probability(struct step *step, struct random *random)
{
    step->value = random_probability(random);
    step->value /= (float)random_size(random, step->input.size);
}

static sampler_status add_epsilon(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_epsilon(chain, step->value, step->min_keep);
}

static void expect_epsilon(struct row row, const struct step *step, struct nudge nudge)
{
    reference_epsilon(row, step->value, (size_t)step->min_keep, nudge);
}

static sampler_status add_eta(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_eta(chain, step->value, step->min_keep);
}

static void expect_eta(struct row row, const struct step *step, struct nudge nudge)
{
    reference_eta(row, step->value, (size_t)step->min_keep, nudge);
}

static void choose_xtc(struct step *step, struct random *random)
{
    choose_small_probability(step, random);
    step->second_value = random_one_in(random, 8) ? 0 : 1;
    if (step->flag)
        step->token_count = 0;
}

static sampler_status add_xtc(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_xtc(chain, step->second_value, step->value, step->min_keep,
                                 step->tokens, step->token_count);
}

static void expect_xtc(struct row row, const struct step *step, struct nudge nudge)
{
    sampler_sequence spared = {step->tokens, step->token_count, 0};
    if (step->second_value == 1)
        reference_xtc(row, step->value, (size_t)step->min_keep, spared, nudge);
}

/* ---- Wrappers ------------------------------------------------------------------------------- */

static void choose_inner(struct step *step, struct random *random)
{
    step->inner = new_array(1, sizeof *step->inner);
    *step->inner =
        (struct step){.input = step->input, .history = step->history, .position = step->position};
    do {
        step->inner->kind = random_sampler(random);
    } while (step->inner->kind->choose == choose_inner);
    step_choose(step->inner, random);
}

static sampler_chain *new_inner_chain(const struct step *step)
{
    sampler_chain *inner = new_chain(step->input.size, 0, "");
    assert_ok(step->inner->kind->add(inner, step->inner));
    return inner;
}

static sampler_status add_chain(sampler_chain *chain, const struct step *step)
{
    sampler_chain *inner = new_inner_chain(step);
    sampler_status status = sampler_chain_add_chain(chain, inner);
    sampler_chain_free(inner);
    return status;
}

static void expect_chain(struct row row, const struct step *step, struct nudge nudge)
{
    step->inner->kind->reference(row, step->inner, nudge);
}

static sampler_status add_protect(sampler_chain *chain, const struct step *step)
{
    sampler_chain *inner = new_inner_chain(step);
    sampler_status status =
        sampler_chain_add_protect(chain, step->tokens, step->token_count, inner);
    sampler_chain_free(inner);
    return status;
}

static void expect_protect(struct row row, const struct step *step, struct nudge nudge)
{
    expect_chain(row, step, nudge);
    reference_restore(row, step->input, step->tokens, step->token_count);
}

/* ---- Selectors ------------------------------------------------------------------------------ */

static sampler_status add_dist(sampler_chain *chain, const struct step *step)
{
    (void)step;
    return sampler_chain_add_dist(chain);
}

static sampler_status add_greedy(sampler_chain *chain, const struct step *step)
{
    (void)step;
    return sampler_chain_add_greedy(chain);
}

static void expect_greedy(struct row row, const struct step *step, struct nudge nudge)
{
    (void)step;
    (void)nudge;
    reference_greedy(row);
}

static sampler_status add_sequential(sampler_chain *chain, const struct step *step)
{
    (void)step;
    return sampler_chain_add_sequential(chain);
}

static void expect_sequential(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_sequential(row, step->position);
}

static void choose_mirostat(struct step *step, struct random *random)
{
    step->value = (float)random_between(random, 0, 10);
    step->second_value = (float)random_between(random, 0, 1);
    step->number = 1 + (int32_t)random_size(random, 400);
}

static sampler_status add_mirostat_v1(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_mirostat_v1(chain, step->value, step->second_value, step->number);
}

static void expect_mirostat_v1(struct row row, const struct step *step, struct nudge nudge)
{
    reference_mirostat_v1(row, 2.0 * step->value, (size_t)step->number, nudge);
}

static sampler_status add_mirostat_v2(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_mirostat_v2(chain, step->value, step->second_value);
}

static void expect_mirostat_v2(struct row row, const struct step *step, struct nudge nudge)
{
    reference_mirostat_v2(row, 2.0 * step->value, nudge);
}

static void choose_adaptive_p(struct step *step, struct random *random)
{
    step->value = random_one_in(random, 8) ? -1 : random_probability(random);
}

static sampler_status add_adaptive_p(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_adaptive_p(chain, step->value, 0.9F);
}

static void expect_adaptive_p(struct row row, const struct step *step, struct nudge nudge)
{
    reference_adaptive_p(row, step->value, step->value, nudge);
}

/* ---- The tables ----------------------------------------------------------------------------- */

static const struct kind samplers[] = {
    {"repetition", .edits = true, .choose = choose_repetition, .add = add_repetition,
     .reference = expect_repetition},
    {"freq_presence", .edits = true, .choose = choose_freq_presence, .add = add_freq_presence,
     .reference = expect_freq_presence},
    {"bias", .adds_amounts = true, .add = add_bias, .reference = expect_bias},
    {"allow", .add = add_allow, .reference = expect_allow},
    {"mask", .add = add_mask, .reference = expect_mask},
    {"temperature", .edits = true, .choose = choose_temperature, .add = add_temperature,
     .reference = expect_temperature},
    {"top_k", .choose = choose_top_k, .add = add_top_k, .reference = expect_top_k},
    {"top_p", .has_cut = true, .keeps_a_prefix = true, .choose = choose_probability,
     .add = add_top_p, .reference = expect_top_p},
    {"min_p", .has_cut = true, .keeps_a_prefix = true, .choose = choose_probability,
     .add = add_min_p, .reference = expect_min_p},
    {"typical", .has_cut = true, .choose = choose_probability, .add = add_typical,
     .reference = expect_typical},
    {"tail_free", .has_cut = true, .keeps_a_prefix = true, .choose = choose_probability,
     .add = add_tail_free, .reference = expect_tail_free},
    {"dynamic_temperature", .has_range = true, .edits = true, .choose = choose_dynamic_temperature,
     .add = add_dynamic_temperature, .reference = expect_dynamic_temperature},
    {"smoothing", .has_range = true, .choose = choose_smoothing, .add = add_smoothing,
     .reference = expect_smoothing},
    {"top_a", .has_cut = true, .keeps_a_prefix = true, .choose = choose_top_a, .add = add_top_a,
     .reference = expect_top_a},
    {"top_h", .has_cut = true, .keeps_a_prefix = true, .choose = choose_probability,
     .add = add_top_h, .reference = expect_top_h},
    {"top_n_sigma", .has_cut = true, .keeps_a_prefix = true, .choose = choose_top_n_sigma,
     .add = add_top_n_sigma, .reference = expect_top_n_sigma},
    {"epsilon", .has_cut = true, .keeps_a_prefix = true, .choose = choose_small_probability,
     .add = add_epsilon, .reference = expect_epsilon},
    {"eta", .has_cut = true, .keeps_a_prefix = true, .choose = choose_small_probability,
     .add = add_eta, .reference = expect_eta},
    {"xtc", .has_cut = true, .choose = choose_xtc, .add = add_xtc, .reference = expect_xtc},
    {"chain", .has_cut = true, .choose = choose_inner, .add = add_chain, .reference = expect_chain},
    {"protect", .has_cut = true, .choose = choose_inner, .add = add_protect,
     .reference = expect_protect},
};

static const struct kind selectors[] = {
    {"dist", .add = add_dist},
    {"greedy", .add = add_greedy, .reference = expect_greedy},
    {"sequential", .add = add_sequential, .reference = expect_sequential},
    {"mirostat_v1", .has_cut = true, .keeps_a_prefix = true, .choose = choose_mirostat,
     .add = add_mirostat_v1, .reference = expect_mirostat_v1},
    {"mirostat_v2", .has_cut = true, .keeps_a_prefix = true, .choose = choose_mirostat,
     .add = add_mirostat_v2, .reference = expect_mirostat_v2},
    {"adaptive_p", .has_range = true, .choose = choose_adaptive_p, .add = add_adaptive_p,
     .reference = expect_adaptive_p},
};

const struct kind *random_sampler(struct random *random)
{
    static const struct kind *const others[] = {&sequence_bias_kind, &no_repeat_ngram_kind,
                                                &dry_kind, &min_tokens_kind};
    size_t index = random_below(random, COUNT_OF(samplers) + COUNT_OF(others));
    return index < COUNT_OF(others) ? others[index] : &samplers[index - COUNT_OF(others)];
}

const struct kind *random_selector(struct random *random)
{
    return random_one_in(random, 12) ? &spent_budget_kind : &RANDOM_ITEM(random, selectors);
}
