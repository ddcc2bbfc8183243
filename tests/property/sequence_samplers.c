/* The samplers that look for sequences of tokens, as kinds of step. */
#include "property/sequence_samplers.h"

#include "support/test.h"

enum { LONGEST_SEQUENCE = 4 };

/* Each is a part of the history, most often its end, with the last token changed if `open`. */
static void choose_sequences(struct step *step, struct random *random, bool open)
{
    sampler_history history = step->history;
    size_t count = random_size(random, open ? 30 : 6) - 1;
    step->sequence_count = count;
    step->sequences = new_array(count, sizeof *step->sequences);
    step->sequence_tokens = new_array(count * LONGEST_SEQUENCE, sizeof(sampler_token));

    for (size_t i = 0; i < count; i++) {
        sampler_token *tokens = step->sequence_tokens + i * LONGEST_SEQUENCE;
        size_t length = 1 + random_below(random, LONGEST_SEQUENCE);
        size_t age = length - open + (open ? random_one_in(random, 4) : random_size(random, 50));
        for (size_t at = 0; at < length; at++) {
            bool in_history = at < age && age - at <= history.count;
            tokens[at] = in_history ? history.tokens[history.count - (age - at)] : -1;
            if (tokens[at] < 0)
                tokens[at] = random_token(random, step->input);
        }
        step->sequences[i] = (sampler_sequence){tokens, length, random_amount(random)};
    }
}

static void choose_sequence_bias(struct step *step, struct random *random)
{
    choose_sequences(step, random, true);
}

static sampler_status add_sequence_bias(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_sequence_bias(chain, step->sequences, step->sequence_count,
                                           step->flag);
}

static void expect_sequence_bias(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_sequence_bias(row, step->history, step->sequences, step->sequence_count, step->flag);
}

const struct kind sequence_bias_kind = {"sequence_bias", .edits = true,
                                        .choose = choose_sequence_bias, .add = add_sequence_bias,
                                        .reference = expect_sequence_bias};

static void choose_short_length(struct step *step, struct random *random)
{
    step->number = (int32_t)random_below(random, 5);
}

static sampler_status add_no_repeat_ngram(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_no_repeat_ngram(chain, step->number, step->last_n);
}

static void expect_no_repeat_ngram(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_no_repeat_ngram(row, step->history, (size_t)step->number, step->last_n);
}

const struct kind no_repeat_ngram_kind = {"no_repeat_ngram", .choose = choose_short_length,
                                          .add = add_no_repeat_ngram,
                                          .reference = expect_no_repeat_ngram};

static void choose_dry(struct step *step, struct random *random)
{
    static const float bases[] = {0.5F, 1, 1.0000005F, 1.01F, 1.75F, 1.75F, 4, 1e20F};
    step->value = random_one_in(random, 10) ? 0 : (float)random_between(random, 0, 3);
    step->second_value = RANDOM_ITEM(random, bases);
    choose_short_length(step, random);
    choose_sequences(step, random, false);
}

static sampler_status add_dry(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_dry(chain, step->value, step->second_value, step->number, step->last_n,
                                 step->flag, step->sequences, step->sequence_count);
}

static void expect_dry(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    struct dry dry = {
        .multiplier = step->value,
        .base = step->second_value,
        .allowed_length = (size_t)step->number,
        .last_n = step->last_n,
        .prompt = step->flag,
        .breakers = step->sequences,
        .breaker_count = step->sequence_count,
    };
    reference_dry(row, step->history, dry);
}

const struct kind dry_kind = {"dry", .edits = true, .choose = choose_dry, .add = add_dry,
                              .reference = expect_dry};

static void choose_min_tokens(struct step *step, struct random *random)
{
    step->number = (int32_t)random_size(random, 3000) - 1;
}

static sampler_status add_min_tokens(sampler_chain *chain, const struct step *step)
{
    return sampler_chain_add_min_tokens(chain, step->number, step->tokens, step->token_count);
}

static void expect_min_tokens(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    reference_min_tokens(row, step->history, step->position, (size_t)step->number, step->tokens,
                         step->token_count);
}

const struct kind min_tokens_kind = {"min_tokens", .choose = choose_min_tokens,
                                     .add = add_min_tokens, .reference = expect_min_tokens};

static void choose_end_marker(struct step *step, struct random *random)
{
    step->number = random_token(random, step->input);
}

static sampler_budget_options open_block(const struct step *step)
{
    return (sampler_budget_options){
        .size = sizeof(sampler_budget_options),
        .end = {&step->number, 1, 0},
        .message = {step->tokens, step->flag ? step->token_count : 0, 0},
        .started = true,
    };
}

static sampler_status add_spent_budget(sampler_chain *chain, const struct step *step)
{
    sampler_budget_options options = open_block(step);
    return sampler_chain_add_reasoning_budget(chain, 0, &options);
}

static void expect_spent_budget(struct row row, const struct step *step, struct nudge nudge)
{
    (void)nudge;
    sampler_budget_options options = open_block(step);
    sampler_token forced = reference_forced_token(0, &options, &step->number, 0);
    reference_allow(row, &forced, 1);
}

const struct kind spent_budget_kind = {"reasoning_budget", .choose = choose_end_marker,
                                       .add = add_spent_budget, .reference = expect_spent_budget};
