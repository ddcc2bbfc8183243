/* Any allocation of a chain, a stage or a workspace may fail. */
#include "allocation/trial.h"
#include "support/grammar.h"
#include "support/serving.h"

/* A history or a stage's log outgrows its first block within LONG steps. */
enum { VOCAB = 257, LONG = 70 };

#define SEQUENCE(...) ((sampler_sequence){TOKENS(__VA_ARGS__), 1})

/* ---- Building chains ------------------------------------------------------------------------ */

static void add_adjustments(struct trial *trial, const void *vocab)
{
    const sampler_sequence sequences[] = {SEQUENCE(1, 2), SEQUENCE(3), SEQUENCE(4, 5, 6)};
    const sampler_budget_options *budget =
        SIZED(sampler_budget_options, .start = SEQUENCE(7), .end = SEQUENCE(8, 9),
              .message = SEQUENCE(5), .started = true, .vocab = vocab);
    sampler_chain *chain = make_chain(trial, VOCAB, "");
    TRY(trial, sampler_chain_add_reasoning_budget(chain, LONG - 9, budget));
    TRY(trial, sampler_chain_add_guidance(chain, 1.5F));
    TRY(trial, sampler_chain_add_repetition(chain, 1.5F, 4));
    TRY(trial, sampler_chain_add_freq_presence(chain, 0.1F, 0.2F, -1, true));
    TRY(trial, sampler_chain_add_bias(chain, (sampler_token[]){3, 1, 3}, FLOATS(1, 2, 3)));
    TRY(trial, sampler_chain_add_allow(chain, TOKENS(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 200)));
    TRY(trial, sampler_chain_add_mask(chain, (const uint32_t[]){0x3FE}, 1));
    TRY(trial, sampler_chain_add_sequence_bias(chain, sequences, COUNT_OF(sequences), true));
    TRY(trial, sampler_chain_add_no_repeat_ngram(chain, 3, -1));
    TRY(trial, sampler_chain_add_dry(chain, 1, 1.75F, 1, -1, true, sequences, COUNT_OF(sequences)));
    TRY(trial, sampler_chain_add_min_tokens(chain, 5, TOKENS(1, 2)));
    TRY(trial, sampler_chain_add_min_length(chain, 7, TOKENS(3)));
    TRY(trial, sampler_chain_add_force(chain, TOKENS(4, 5), 2, true));
    take_steps(trial, LONG);
    finish_chain(trial);
}

static void add_filters(struct trial *trial, const void *unused)
{
    (void)unused;
    sampler_chain *chain = make_chain(trial, VOCAB, "");
    TRY(trial, sampler_chain_add_temperature(chain, 0.5F));
    TRY(trial, sampler_chain_add_dynamic_temperature(chain, 1, 0.5F, 1));
    TRY(trial, sampler_chain_add_smoothing(chain, 0.1F, 2));
    TRY(trial, sampler_chain_add_top_k(chain, 200, 1));
    TRY(trial, sampler_chain_add_top_p(chain, 0.99F, 1));
    TRY(trial, sampler_chain_add_min_p(chain, 0.01F, 1));
    TRY(trial, sampler_chain_add_typical(chain, 0.99F, 1));
    TRY(trial, sampler_chain_add_tail_free(chain, 0.99F, 1));
    TRY(trial, sampler_chain_add_top_a(chain, 0.1F, 2, 1));
    TRY(trial, sampler_chain_add_top_h(chain, 0.99F, 1));
    TRY(trial, sampler_chain_add_top_n_sigma(chain, 3, 1));
    TRY(trial, sampler_chain_add_epsilon(chain, 0.001F, 1));
    TRY(trial, sampler_chain_add_eta(chain, 0.001F, 1));
    TRY(trial, sampler_chain_add_xtc(chain, 0.5F, 0.01F, 1, TOKENS(1, 2)));
    take_steps(trial, 2);
    finish_chain(trial);
}

static void add_selectors(struct trial *trial, const void *unused)
{
    (void)unused;
    sampler_chain *chain = make_chain(trial, VOCAB, "");
    TRY(trial, sampler_chain_add_greedy(chain));
    TRY(trial, sampler_chain_remove(chain, 0));
    TRY(trial, sampler_chain_add_dist(chain));
    TRY(trial, sampler_chain_remove(chain, 0));
    TRY(trial, sampler_chain_add_sequential(chain));
    TRY(trial, sampler_chain_remove(chain, 0));
    TRY(trial, sampler_chain_add_mirostat_v1(chain, 5, 0.1F, 100));
    take_steps(trial, LONG);
    TRY(trial, sampler_chain_remove(chain, 0));
    TRY(trial, sampler_chain_add_mirostat_v2(chain, 5, 0.1F));
    take_steps(trial, LONG);
    TRY(trial, sampler_chain_remove(chain, 0));
    TRY(trial, sampler_chain_add_adaptive_p(chain, 0.1F, 0.9F));
    take_steps(trial, LONG);
    finish_chain(trial);
}

static void mark_and_detect(struct trial *trial, const void *scheme)
{
    const sampler_watermark *mark =
        SIZED(sampler_watermark, .scheme = *(const sampler_watermark_scheme *)scheme,
              .keys = &(uint64_t){42}, .key_count = 1, .table_size = 100);
    sampler_chain *chain = make_chain(trial, VOCAB, "");
    TRY(trial, sampler_chain_add_watermark(chain, mark));
    take_steps(trial, 8);
    sampler_chain *clone;
    MAKE(trial, clone, sampler_chain_clone_with(chain, &trial->error));
    sampler_chain_free(clone);

    trial->chain = NULL;
    sampler_detection found = {.size = sizeof found};
    TRY(trial, sampler_watermark_detect(mark, sampler_chain_history(chain), &trial->heap.allocator,
                                        &found, &trial->error));
    digest_bytes(&trial->digest, &found.score, sizeof found.score);
    trial->chain = chain;
    finish_chain(trial);
}

static sampler_status do_nothing(void *state, sampler_set *set)
{
    (void)state;
    (void)set;
    return SAMPLER_OK;
}

static const sampler_vtable idle = {.size = sizeof idle, .sample = do_nothing};

static void nest_stages(struct trial *trial, const void *unused)
{
    (void)unused;
    sampler_stage *stage;
    sampler_chain *chain = make_chain(trial, VOCAB, "bias(1:1) | top_k(99)");
    TRY(trial, sampler_chain_add_protect(chain, TOKENS(1), chain));
    TRY(trial, sampler_chain_add_chain(chain, chain));
    TRY(trial, sampler_chain_add_custom(chain, &idle, NULL));
    MAKE(trial, stage, sampler_stage_new(&idle, NULL, &trial->heap.allocator, &trial->error));
    for (size_t i = 0; i < 20; i++) {
        sampler_stage *twin;
        MAKE(trial, twin, sampler_stage_clone(stage, &trial->error));
        TRY(trial, sampler_chain_insert(chain, i / 2, twin));
    }
    sampler_stage_free(stage);
    take_steps(trial, 2);
    finish_chain(trial);
}

static void every_typed_call_survives(void)
{
    sampler_vocab *vocab = new_byte_vocab();
    fail_each_allocation("adjustments", add_adjustments, vocab);
    fail_each_allocation("filters", add_filters, NULL);
    fail_each_allocation("selectors", add_selectors, NULL);
    for (sampler_watermark_scheme scheme = 0; scheme <= SAMPLER_WATERMARK_SYNTHID; scheme++)
        fail_each_allocation("watermarks", mark_and_detect, &scheme);
    fail_each_allocation("nesting", nest_stages, NULL);
    sampler_vocab_free(vocab);
}

/* ---- Sequences ------------------------------------------------------------------------------ */

/* Between them, they have every kind of stage that holds a list or keeps state. */
static const char *const texts[] = {
    "bias(5:2, 6:-inf) | mask(0..200) | repetition(1.1) | typical(0.9) | mirostat_v1",
    "protect(1, 2) { allow(3..200) | chain { top_p(0.5) } } | chain { mirostat_v2 }",
    "dry(1, allowed_length=0, breakers=[1, [2, 3]]) | xtc(0.5, spared=[4]) | adaptive_p(0.5)",
    "reasoning_budget(9, true, start=[3], end=[1, 2], message=[4], partial=[5:1])",
    "min_tokens(9, end=[1]) | sequence_bias([1, 2]:1, 3:2) | no_repeat_ngram(2)",
};

static void for_each_text(scenario_fn *scenario)
{
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        fail_each_allocation(texts[i], scenario, texts[i]);
}

static void live_a_sequence(struct trial *trial, const void *text)
{
    static const sampler_token zeros[8 * LONG];
    sampler_chain *chain = make_chain(trial, VOCAB, text);
    TRY(trial, sampler_chain_prompt(chain, TOKENS(1, 2)));
    take_steps(trial, LONG);
    TRY(trial, sampler_chain_rollback(chain, 3));
    for (size_t i = 0; i < LONG; i++)
        TRY(trial, sampler_chain_accept_unconstrained(chain, 3));
    TRY(trial, sampler_chain_prompt(chain, zeros, 2 * LONG));
    TRY(trial, sampler_chain_set_history(chain, (sampler_history){zeros, NULL, COUNT_OF(zeros)}));
    TRY(trial, sampler_chain_reserve(chain, 4 * COUNT_OF(zeros)));
    take_steps(trial, 2);
    TRY(trial, sampler_chain_reseed(chain, 2));
    TRY(trial, sampler_chain_reset(chain));
    finish_chain(trial);
}

static void a_sequence_survives(void)
{
    for_each_text(live_a_sequence);
}

static void copy_into(struct trial *trial, const char *text, const sampler_chain *from)
{
    sampler_chain *to = make_chain(trial, VOCAB, text);
    TRY(trial, sampler_chain_copy(to, from));
    finish_chain(trial);
}

static void clone_and_copy(struct trial *trial, const void *text)
{
    sampler_chain *twins[2];
    sampler_chain *chain = make_chain(trial, VOCAB, text);
    take_steps(trial, LONG);
    MAKE(trial, twins[0], sampler_chain_clone_with(chain, &trial->error));
    MAKE_SILENTLY(trial, twins[1], sampler_chain_clone(twins[0]));
    finish_chain(trial);

    copy_into(trial, "greedy", twins[0]);
    copy_into(trial, text, twins[1]);

    /* The same kinds of stage as in the first two texts, with less room. */
    copy_into(trial, "bias(1:1) | mask(0) | repetition(2) | typical(1) | mirostat_v1(2)", twins[1]);
    copy_into(trial, "protect() { allow(3) | chain { top_p(1) } } | chain { mirostat_v2 }",
              twins[1]);
    sampler_chain_free(twins[0]);
    sampler_chain_free(twins[1]);
}

static void clones_and_copies_survive(void)
{
    for_each_text(clone_and_copy);
}

/* ---- Serving -------------------------------------------------------------------------------- */

/* The next call on a row has to allocate the chain's scratch memory. */
static void drop_scratch(struct trial *trial, sampler_workspace *workspace)
{
    TRY(trial, sampler_chain_set_workspace(trial->chain, workspace));
    TRY(trial, sampler_chain_set_workspace(trial->chain, NULL));
}

static void read_rows(struct trial *trial, const void *text)
{
    struct {
        sampler_token tokens[2];
        float probs[2][VOCAB];
        sampler_candidate candidates[2][3];
    } seen = {.tokens = {0}};
    size_t survivors;
    sampler_row row = *ROW(.logits = trial_row().logits, .count = VOCAB);
    sampler_workspace *workspace;
    MAKE(trial, workspace, sampler_workspace_new(VOCAB, &trial->heap.allocator, &trial->error));
    sampler_chain *chain = make_chain(trial, VOCAB, text);

    TRY(trial, sampler_chain_sample(chain, row.logits, VOCAB, &seen.tokens[0]));
    drop_scratch(trial, workspace);
    TRY(trial, sampler_batch_sample(&chain, 1, &row, 0, NULL, &seen.tokens[1], NULL));
    drop_scratch(trial, workspace);
    TRY(trial, sampler_chain_probs(chain, row.logits, VOCAB, seen.probs[0]));
    drop_scratch(trial, workspace);
    TRY(trial, sampler_chain_probs_row(chain, &row, seen.probs[1]));
    drop_scratch(trial, workspace);
    TRY(trial,
        sampler_chain_candidates(chain, row.logits, VOCAB, seen.candidates[0], 3, &survivors));
    drop_scratch(trial, workspace);
    TRY(trial, sampler_chain_candidates_row(chain, &row, seen.candidates[1], 3, &survivors));

    digest_bytes(&trial->digest, &seen, sizeof seen);
    sampler_workspace_free(workspace);
    finish_chain(trial);
}

static void every_call_on_a_row_survives(void)
{
    for_each_text(read_rows);
}

/* The draft outgrows the history and the stages' logs. After the first, a draw is pending. */
static void verify_drafts(struct trial *trial, const void *text)
{
    enum { LIKELY = 7, DRAFTED = 2 * LONG };
    static const float logits[VOCAB] = {[LIKELY] = 60};
    sampler_token draft[DRAFTED];
    for (size_t i = 0; i < DRAFTED; i++)
        draft[i] = LIKELY;

    sampler_chain *chain = make_chain(trial, VOCAB, text);
    for (size_t round = 0; round < 3; round++) {
        sampler_token emitted[DRAFTED + 1];
        size_t count;
        TRY(trial, sampler_chain_verify(chain, ROW(.logits = logits, .count = VOCAB), 0,
                                        DRAFT(.tokens = draft, .count = DRAFTED), emitted, &count));
        digest_bytes(&trial->digest, emitted, count * sizeof *emitted);
        TRY(trial, sampler_chain_sample(chain, trial_row().logits, VOCAB, emitted));
    }
    finish_chain(trial);
}

static void verification_survives(void)
{
    for_each_text(verify_drafts);
}

/* ---- Stages outside a chain ----------------------------------------------------------------- */

static sampler_stage *make_stage(struct trial *trial, const char *text)
{
    sampler_stage *stage;
    MAKE(trial, stage, sampler_stage_parse(text, VOCAB, &trial->heap.allocator, &trial->error));
    return trial->stage = stage;
}

static void finish_stage(struct trial *trial)
{
    sampler_token tokens[] = {7, 3, 200, 1};
    float logits[] = {1, 2, 3, 4};
    sampler_array array = {tokens, logits, COUNT_OF(tokens), false};
    sampler_token token;
    sampler_stage *twin;
    MAKE(trial, twin, sampler_stage_clone(trial->stage, &trial->error));
    TRY(trial, sampler_stage_apply(twin, &array, NULL, &token, &trial->error));
    digest_bytes(&trial->digest, tokens, array.count * sizeof *tokens);
    digest_bytes(&trial->digest, logits, array.count * sizeof *logits);

    char text[512];
    sampler_stage_print(twin, text, sizeof text);
    digest_bytes(&trial->digest, text, strlen(text));
    sampler_stage_free(twin);
    sampler_stage_free(trial->stage);
    trial->stage = NULL;
}

static void run_a_stage(struct trial *trial, const void *text)
{
    sampler_stage *stage = make_stage(trial, text);
    for (size_t i = 0; i < LONG; i++)
        TRY(trial, sampler_stage_accept(stage, 3, &trial->error));
    TRY(trial, sampler_stage_reset(stage, &trial->error));
    finish_stage(trial);
}

static void set_tokens(struct trial *trial, const void *text)
{
    sampler_token tokens[LONG];
    float amounts[LONG];
    for (size_t i = 0; i < LONG; i++) {
        tokens[i] = (sampler_token)(LONG - i);
        amounts[i] = (float)i;
    }
    sampler_stage *stage = make_stage(trial, text);
    TRY(trial, sampler_stage_set_tokens(stage, tokens, amounts, LONG, &trial->error));
    finish_stage(trial);
}

static void set_sequences(struct trial *trial, const void *vocab)
{
    sampler_sequence sequences[LONG];
    sampler_token tokens[LONG + 1];
    for (size_t i = 0; i <= LONG; i++)
        tokens[i] = (sampler_token)i;
    for (size_t i = 0; i < LONG; i++)
        sequences[i] = (sampler_sequence){&tokens[i], 1 + i % 2, 1};
    const sampler_text strings[] = {TEXT("a"), TEXT("s>")};

    sampler_stage *stage = make_stage(trial, "sequence_bias([1, 2]:1)");
    TRY(trial, sampler_stage_set_sequences(stage, sequences, LONG, &trial->error));
    finish_stage(trial);
    stage = make_stage(trial, "dry(1, breakers=[9, [1, 2]])");
    TRY(trial, sampler_stage_add_breakers(stage, vocab, strings, 2, &trial->error));
    TRY(trial, sampler_stage_set_sequences(stage, sequences, LONG, &trial->error));
    TRY(trial, sampler_stage_add_breakers(stage, vocab, strings, 2, &trial->error));
    finish_stage(trial);
}

static void a_stage_outside_a_chain_survives(void)
{
    static const char *const with_tokens[] = {
        "bias(1:1)", "allow(1)", "min_tokens(1, end=[1])", "xtc(1)", "protect(1) { top_k(1) }",
    };
    for_each_text(run_a_stage);
    for (size_t i = 0; i < COUNT_OF(with_tokens); i++)
        fail_each_allocation(with_tokens[i], set_tokens, with_tokens[i]);

    sampler_vocab *vocab = new_byte_vocab();
    fail_each_allocation("sequences", set_sequences, vocab);
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_typed_call_survives), TEST(a_sequence_survives),
        TEST(clones_and_copies_survive), TEST(every_call_on_a_row_survives),
        TEST(verification_survives),     TEST(a_stage_outside_a_chain_survives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
