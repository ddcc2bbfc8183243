#include "allocation/trial.h"

enum { MAX_CALLS = 4096, TEXT_SIZE = 2048, STEPS_AHEAD = 3 };

/* What the watched objects were like before each call of a run without failures. */
struct record {
    bool is_complete;
    uint64_t before[MAX_CALLS];
};

sampler_row trial_row(void)
{
    static float logits[TRIAL_MAX_VOCAB];
    for (size_t i = 0; logits[TRIAL_MAX_VOCAB - 1] == 0; i++)
        logits[i] = 1 + (float)(i * 7 % 11) / 8;
    return (sampler_row){sizeof(sampler_row), logits, TRIAL_MAX_VOCAB, .guidance = logits};
}

/* ---- What an object is like. None of this may change it. ------------------------------------ */

static void digest_chain(uint64_t *digest, const sampler_chain *chain)
{
    char text[TEXT_SIZE];
    sampler_chain_print(chain, text, sizeof text);
    digest_bytes(digest, text, strlen(text));
    sampler_history history = sampler_chain_history(chain);
    digest_bytes(digest, history.tokens, history.count * sizeof *history.tokens);

    sampler_chain *twin = sampler_chain_clone(chain);
    sampler_row row = trial_row();
    row.count = sampler_chain_vocab_size(chain);
    for (size_t step = 0; step < STEPS_AHEAD; step++) {
        float probs[TRIAL_MAX_VOCAB];
        sampler_result result = {.size = sizeof result};
        assert_ok(sampler_chain_probs_row(twin, &row, probs));
        assert_ok(sampler_chain_sample_row(twin, &row, NULL, &result));
        assert_ok(sampler_chain_accept(twin, result.token));
        digest_bytes(digest, probs, row.count * sizeof *probs);
        digest_number(digest, (uint64_t)result.token);
    }
    while (sampler_chain_rollback(twin, 1) == SAMPLER_OK)
        digest_number(digest, 1);
    sampler_chain_free(twin);
}

static void digest_stage(uint64_t *digest, const sampler_stage *stage)
{
    char text[TEXT_SIZE];
    double mu = 0;
    sampler_stage_print(stage, text, sizeof text);
    digest_bytes(digest, text, strlen(text));
    if (sampler_stage_get(stage, "mu", &mu, NULL) == SAMPLER_OK)
        digest_bytes(digest, &mu, sizeof mu);
}

static void digest_matcher(uint64_t *digest, const sampler_matcher *matcher)
{
    uint32_t bits[TRIAL_MAX_VOCAB / 32];
    sampler_matcher *twin = sampler_matcher_clone(matcher);
    assert_ok(sampler_matcher_mask(twin, bits, COUNT_OF(bits)));
    digest_bytes(digest, bits, sizeof bits);
    while (sampler_matcher_rollback(twin, 1) == SAMPLER_OK)
        digest_number(digest, sampler_matcher_can_end(twin));
    sampler_matcher_free(twin);
}

static uint64_t digest_watched(const struct trial *trial)
{
    uint64_t digest = 0;
    if (trial->chain)
        digest_chain(&digest, trial->chain);
    if (trial->stage)
        digest_stage(&digest, trial->stage);
    if (trial->matcher)
        digest_matcher(&digest, trial->matcher);
    return digest;
}

/* ---- Calls ---------------------------------------------------------------------------------- */

void begin_call(struct trial *trial)
{
    assert_true(trial->calls < MAX_CALLS);
    if (!trial->record->is_complete)
        trial->record->before[trial->calls] = digest_watched(trial);
    trial->calls++;
}

sampler_status status_of_new(struct trial *trial, const void *object, bool has_error)
{
    if (object)
        return SAMPLER_OK;
    if (!has_error)
        trial->error = (sampler_error){SAMPLER_ERROR_NO_MEMORY, .message = "out of memory"};
    assert_int_not_equal(trial->error.status, SAMPLER_OK);
    return trial->error.status;
}

static const char *last_message(const struct trial *trial)
{
    if (trial->error.status != SAMPLER_OK)
        return trial->error.message;
    if (trial->matcher)
        return sampler_matcher_error(trial->matcher);
    return sampler_chain_error(trial->chain);
}

bool must_retry(struct place place, struct trial *trial, sampler_status status)
{
    if (status == SAMPLER_OK)
        return false;
    check_contains(place, last_message(trial), "memory");
    check_status(place, status, SAMPLER_ERROR_NO_MEMORY);

    /* Under a lasting refusal, a call that has failed is made once more before memory is back. */
    struct heap *heap = &trial->heap;
    assert_true(heap->refusals > 0 && heap->refuse_to > 0);
    if (++trial->failures == 1 && heap->refuse_to == SIZE_MAX)
        return true;
    heap_refuse_none(heap);
    if (digest_watched(trial) != trial->record->before[trial->calls - 1]) {
        print_error("the call that failed has changed its object\n");
        _fail(place.file, place.line);
    }
    return true;
}

sampler_status copy_failure(struct trial *trial, sampler_reply *reply, sampler_status status)
{
    if (status != SAMPLER_OK)
        trial->error = *sampler_chain_error_details(sampler_reply_chain(reply));
    return status;
}

sampler_chain *make_chain(struct trial *trial, size_t vocab_size, const char *text)
{
    sampler_chain *chain;
    MAKE(trial, chain,
         sampler_chain_new_with(vocab_size, 1, NULL, &trial->heap.allocator, &trial->error));
    trial->chain = chain;
    TRY(trial, sampler_chain_parse(chain, text));
    return chain;
}

void take_steps(struct trial *trial, size_t steps)
{
    sampler_row row = trial_row();
    for (size_t step = 0; step < steps; step++) {
        sampler_result result = {.size = sizeof result};
        TRY(trial, sampler_chain_sample_row(trial->chain, &row, NULL, &result));
        TRY(trial, sampler_chain_accept(trial->chain, result.token));
        digest_number(&trial->digest, (uint64_t)result.token);
    }
}

/* The library's own requests alone are numbered and refused, and not those for the digest. */
void finish_chain(struct trial *trial)
{
    struct heap heap = trial->heap;
    heap_refuse_none(&trial->heap);
    digest_chain(&trial->digest, trial->chain);
    trial->heap.requests = heap.requests;
    trial->heap.refuse_to = heap.refuse_to;

    sampler_chain_free(trial->chain);
    trial->chain = NULL;
}

/* ---- The driver ----------------------------------------------------------------------------- */

struct scenario {
    const char *name;
    scenario_fn *run;
    const void *argument;
    struct record record;
};

struct outcome {
    uint64_t digest;
    size_t refusals;
};

static size_t small_requests;

bool next_small_request_may_fail(void)
{
    enum { FIRST_FEW = 64, STRIDE = 32 };
    size_t request = small_requests++;
    return request < FIRST_FEW || request % STRIDE < test_rounds(1);
}

static struct outcome run_trial(struct scenario *scenario, size_t refuse_from, size_t refuse_to)
{
    note_case("%s, refusing requests %zu to %zu", scenario->name, refuse_from, refuse_to);
    struct trial trial = {.record = &scenario->record};
    small_requests = 0;
    heap_init(&trial.heap);
    trial.heap.refuse_from = refuse_from;
    trial.heap.refuse_to = refuse_to;
    scenario->run(&trial, scenario->argument);
    assert_int_equal(trial.heap.live_bytes, 0);
    return (struct outcome){trial.digest, trial.heap.refusals};
}

void fail_each_allocation(const char *name, scenario_fn *run, const void *argument)
{
    struct scenario scenario = {name, run, argument, .record.is_complete = false};
    uint64_t expected = run_trial(&scenario, 0, 0).digest;
    scenario.record.is_complete = true;

    for (size_t request = 0;; request++) {
        struct outcome once = run_trial(&scenario, request, request + 1);
        assert_int_equal(once.digest, expected);
        if (once.refusals == 0) {
            assert_true(request > 0);
            return;
        }
        assert_int_equal(run_trial(&scenario, request, SIZE_MAX).digest, expected);
    }
}
