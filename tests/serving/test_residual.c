/* Rejection sampling on rows of many blocks: the same token however the two sides are held. */
#include "support/rows.h"
#include "support/serving.h"
#include "support/stages.h"

#include <inttypes.h>

static sampler_status make_compact(void *state, sampler_set *set)
{
    (void)state;
    sampler_set_sort(set);
    return SAMPLER_OK;
}

static sampler_token first_emitted(sampler_chain *chain, const sampler_row *row,
                                   sampler_token proposal, sampler_distribution drawn_from)
{
    sampler_token emitted[2];
    size_t count;
    assert_ok(sampler_chain_verify(
        chain, row, 0, DRAFT(.tokens = &proposal, .count = 1, .drawn_from = &drawn_from), emitted,
        &count));
    assert_ok(sampler_chain_rollback(chain, count));
    return emitted[0];
}

/* The tokens with any probability, from the last to the first. */
static sampler_distribution list_backwards(sampler_distribution dense)
{
    float *probs = new_array(dense.count, sizeof *probs);
    sampler_token *tokens = new_array(dense.count, sizeof *tokens);
    size_t count = 0;
    for (size_t token = dense.count; token-- > 0;) {
        probs[count] = dense.probs[token];
        tokens[count] = (sampler_token)token;
        count += dense.probs[token] > 0;
    }
    return (sampler_distribution){probs, tokens, count};
}

static void run_trial(uint64_t seed)
{
    struct random random = {seed};
    size_t vocab_size = random_size(&random, 6000);
    size_t draft_size = 1 + random_below(&random, 2 * vocab_size);
    float *logits = new_array(vocab_size, sizeof *logits);
    float *target = new_array(vocab_size, sizeof *target);
    float *draft = new_array(draft_size, sizeof *draft);
    fill_awkward_row(&random, logits, vocab_size);
    fill_awkward_row(&random, draft, draft_size);
    logits[0] = draft[0] = 1; /* so that something is live */
    assert_ok(sampler_softmax(draft, draft_size, draft));

    sampler_row *row = ROW(.logits = logits, .count = vocab_size);
    sampler_distribution dense = {draft, NULL, draft_size};
    sampler_distribution sparse = list_backwards(dense);
    sampler_chain *lazy = new_chain(vocab_size, seed, "temperature(1.3)");
    sampler_chain *compact = sampler_chain_clone(lazy);
    add_function(compact, "compact", make_compact, NULL);
    assert_ok(sampler_chain_probs_row(lazy, row, target));

    sampler_token proposal = (sampler_token)random_below(&random, vocab_size);
    sampler_token token = first_emitted(lazy, row, proposal, dense);
    assert_true(target[token] > 0);
    if (token != proposal && (size_t)token < draft_size)
        assert_true(target[token] >= 0.9999 * draft[token]);
    for (size_t isa = 0; isa < isa_count(); isa++) {
        assert_ok(sampler_chain_set_isa(lazy, isa_name(isa)));
        assert_ok(sampler_chain_set_isa(compact, isa_name(isa)));
        assert_int_equal(first_emitted(lazy, row, proposal, dense), token);
        assert_int_equal(first_emitted(lazy, row, proposal, sparse), token);
        assert_int_equal(first_emitted(compact, row, proposal, dense), token);
        assert_int_equal(first_emitted(compact, row, proposal, sparse), token);
    }
    sampler_chain_free(compact);
    sampler_chain_free(lazy);
    free((void *)sparse.tokens);
    free((void *)sparse.probs);
    free(draft);
    free(target);
    free(logits);
}

static void every_layout_and_instruction_set_emits_the_same_token(void)
{
    for (uint64_t seed = 0; seed < test_rounds(400); seed++) {
        note_case("seed %" PRIu64, seed);
        run_trial(seed);
    }
}

/* The target is flat, and the draft has taken all that it can from three of every four tokens. */
static void the_replacement_is_spread_evenly_over_the_surplus(void)
{
    enum { COUNT = 256, BINS = 8, DRAWS = 4000 };
    static float logits[COUNT];
    static float draft[COUNT];
    for (size_t token = 0; token < COUNT; token++)
        draft[token] = token % 4 ? 4.0F / 3 / COUNT : 0;

    double seen[BINS] = {0};
    sampler_chain *chain = new_chain(COUNT, 0, "");
    for (uint64_t seed = 0; seed < DRAWS; seed++) {
        assert_ok(sampler_chain_reseed(chain, seed));
        sampler_token token = first_emitted(chain, ROW(.logits = logits, .count = COUNT), 0,
                                            (sampler_distribution){draft, NULL, COUNT});
        assert_int_equal(token % 4, 0);
        seen[token / (COUNT / BINS)]++;
    }
    for (size_t bin = 0; bin < BINS; bin++)
        assert_near(seen[bin], (double)DRAWS / BINS, 4 * sqrt((double)DRAWS / BINS));
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_layout_and_instruction_set_emits_the_same_token),
        TEST(the_replacement_is_spread_evenly_over_the_surplus),
    };
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
