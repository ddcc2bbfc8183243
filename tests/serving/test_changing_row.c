/* A row that another thread keeps rewriting gives arbitrary tokens, but no crash and no hang. */
#include "support/rows.h"
#include "support/test.h"

#include <pthread.h>
#include <stdatomic.h>

enum { VOCAB_SIZE = 9000, VERSIONS = 8, TOP = 20 };

static const char *const chains[] = {
    "greedy",
    "dist",
    "top_k(40) | top_p(0.95) | min_p(0.05) | temperature(0.8) | dist",
    "repetition(1.3) | top_k(10) | dist",
    "top_p(0.9) | dist",
    "typical(0.9) | dist",
    "tail_free(0.9) | dist",
    "top_n_sigma(2) | top_a(0.1) | dist",
    "top_h(0.4) | dist",
    "eta(0.001) | epsilon(0.0003) | dist",
    "xtc(1, 0.001) | dist",
    "min_p(0.01, min_keep=50) | dist",
    "dynamic_temperature(1.1, 0.5, 1.3) | smoothing(0.3) | dist",
    "guidance(1.5) | dist",
    "mask(10..400) | dist",
    "allow(5..200) | greedy",
    "protect(2, 3) { top_k(2) } | dist",
    "top_k(3000) | sequential",
    "mirostat_v1",
    "mirostat_v2",
    "adaptive_p(0.1)",
    "watermark(5)",
};

static float row[VOCAB_SIZE], versions[VERSIONS][VOCAB_SIZE];
static atomic_bool is_done;

static void fill_versions(void)
{
    struct random random = {1};
    for (size_t i = 0; i < VOCAB_SIZE; i++) {
        versions[0][i] = NAN;
        versions[1][i] = -INFINITY;
        versions[2][i] = 0;
        versions[3][i] = i % 99 ? 1 : INFINITY;
    }
    for (size_t v = 4; v < VERSIONS; v++) {
        fill_model_row(&random, versions[v], VOCAB_SIZE);
        for (size_t i = 0; i < VOCAB_SIZE; i++)
            versions[v][i] =
                v + 1 < VERSIONS ? versions[v][i] - 20 * (float)v : versions[v][i] * 1e30F;
    }
}

static void *rewrite_row(void *unused)
{
    struct random random = {2};
    while (!atomic_load(&is_done)) {
        memcpy(row, versions[random_bits(&random) % VERSIONS], sizeof row);
        for (uint64_t pause = random_bits(&random) % 4096; pause > 0 && !atomic_load(&is_done);)
            pause--;
    }
    return unused;
}

/* Takes each kind of step in turn. The token is 0 for a step that draws none. */
static sampler_status take_step(sampler_chain *chain, size_t step, sampler_token *token)
{
    static float probs[VOCAB_SIZE];
    sampler_row input = {.size = sizeof input, .logits = row, .count = VOCAB_SIZE, .guidance = row};
    input.type = step % 7 ? SAMPLER_F32 : SAMPLER_BF16;
    *token = 0;
    if (step % 4 == 0)
        return sampler_chain_probs_row(chain, &input, probs);
    if (step % 4 == 1) {
        sampler_token emitted[3] = {0};
        sampler_draft draft = {.size = sizeof draft, .tokens = (sampler_token[]){1, 2}, .count = 2};
        draft.method = (sampler_verification)(step % 3);
        sampler_status status =
            sampler_chain_verify(chain, &input, 0, &draft, emitted, &(size_t){0});
        *token = emitted[0];
        return status;
    }
    sampler_logprob raw[TOP];
    sampler_logprob final[TOP];
    sampler_sample_options options = {.size = sizeof options,
                                      .top_raw = raw,
                                      .top_final = final,
                                      .top_count = TOP,
                                      .entropy = true};
    sampler_result result = {.size = sizeof result};
    sampler_status status =
        sampler_chain_sample_row(chain, &input, step % 4 == 2 ? &options : NULL, &result);
    *token = result.token;
    return status;
}

static void every_chain_gives_a_token_of_the_vocabulary_or_fails(void)
{
    fill_versions();
    pthread_t writer;
    assert_int_equal(pthread_create(&writer, NULL, rewrite_row, NULL), 0);
    size_t tokens = 0;
    for (size_t i = 0; i < COUNT_OF(chains) * isa_count(); i++) {
        note_case("%s on %s", chains[i / isa_count()], isa_name(i % isa_count()));
        sampler_chain *chain = new_chain(VOCAB_SIZE, i, chains[i / isa_count()]);
        assert_ok(sampler_chain_set_isa(chain, isa_name(i % isa_count())));
        for (size_t step = 0; step < test_rounds(400); step++) {
            sampler_token token;
            if (take_step(chain, step, &token) == SAMPLER_OK) {
                assert_in_range(token, 0, VOCAB_SIZE - 1);
                tokens++;
            }
        }
        sampler_chain_free(chain);
    }
    atomic_store(&is_done, true);
    assert_int_equal(pthread_join(writer, NULL), 0);
    assert_true(tokens > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(every_chain_gives_a_token_of_the_vocabulary_or_fails)};
    return cmocka_run_group_tests(tests, print_isas, NULL);
}
