/* A revision of libsampler as a contender. Its name is that of the instruction set. */
#include "calls.h"
#include "contender.h"
#include "random.h"
#include "tool.h"

#include <stdlib.h>
#include <string.h>

enum { TOP_COUNT = 20 };

/* A share of the made-up tokens that the grammar forbids, like the quotes within a JSON string. */
enum { FORBIDDEN_ONE_IN = 50 };

struct sequence {
    const struct calls *calls;
    sampler_chain *chain;
    struct extras extras;
    const sampler_token *script;
    float *guidance; /* NULL unless the chain needs a second row */
};

static void require(const struct sequence *sequence, sampler_status status)
{
    if (status != SAMPLER_OK)
        die("%s", sequence->calls->chain_error(sequence->chain));
}

static sampler_chain *new_chain(const struct calls *calls, size_t width, uint64_t seed)
{
    sampler_chain *chain = calls->chain_new(width, seed);
    if (!chain)
        die("cannot make a chain for %zu logits", width);
    return chain;
}

static float *make_guidance_row(size_t width)
{
    uint64_t random = 1;
    float *row = allocate(width, sizeof *row);
    for (size_t i = 0; i < width; i++)
        row[i] = (float)(8 * random_unit(&random));
    return row;
}

/* The grammar stays in one state, so after the first step its mask comes from the cache. */
static sampler_stage *make_grammar_stage(const struct calls *calls, size_t width)
{
    static const char source[] = "root ::= \"a\"*";
    uint64_t random = 1;
    sampler_piece *pieces = allocate(width, sizeof *pieces);
    for (size_t i = 0; i < width; i++) {
        bool is_forbidden = i > 0 && random_below(&random, FORBIDDEN_ONE_IN) == 0;
        pieces[i] = (sampler_piece){is_forbidden ? "b" : "a", 1, 0};
    }
    sampler_error error;
    sampler_grammar *grammar = NULL;
    sampler_vocab *vocab = calls->vocab_new(pieces, width, NULL, &error);
    if (vocab)
        grammar = calls->grammar_new(vocab, SAMPLER_GBNF, source, strlen(source), NULL, &error);
    sampler_stage *stage = grammar ? calls->stage_new_grammar(grammar, &error) : NULL;
    if (!stage)
        die("%s", error.message);
    calls->grammar_free(grammar);
    calls->vocab_free(vocab);
    free(pieces);
    return stage;
}

/* Each token follows a draw, as in an engine, so the chain's index keeps up with the output. */
static void replay_output(const struct sequence *sequence, const sampler_token *tokens,
                          size_t count)
{
    sampler_row row = {.size = sizeof row, .logits = &(float){0}, .count = 1};
    sampler_result result = {.size = sizeof result};
    for (size_t i = 0; i < count; i++) {
        require(sequence, sequence->calls->chain_sample_row(sequence->chain, &row, NULL, &result));
        require(sequence, sequence->calls->chain_accept(sequence->chain, tokens[i]));
    }
}

static void *start(const struct contender *self, const struct task *task)
{
    const struct calls *calls = self->calls;
    sampler_chain *chain = new_chain(calls, task->width, task->seed);
    struct sequence *sequence = allocate(1, sizeof *sequence);
    *sequence = (struct sequence){calls, chain, task->extras, task->script, NULL};

    /* Ours points at a mistake in the text. One that it takes may be too new for the release. */
    sampler_chain_free(make_chain(task->chain, task->width, task->seed, NULL));
    if (calls->chain_parse(chain, task->chain) != SAMPLER_OK) {
        self->stop(sequence);
        return NULL;
    }
    require(sequence, calls->chain_set_isa(chain, self->isa));
    if (task->extras.is_masked)
        require(sequence, calls->chain_insert(chain, 0, make_grammar_stage(calls, task->width)));
    require(sequence, calls->chain_reserve(chain, task->prompt_length + task->most_steps));
    if (task->accepts_prompt)
        replay_output(sequence, task->prompt, task->prompt_length);
    else
        require(sequence, calls->chain_prompt(chain, task->prompt, task->prompt_length));
    if (calls->chain_find(chain, "guidance"))
        sequence->guidance = make_guidance_row(task->width);
    return sequence;
}

static void step(void *state, void *row, size_t width)
{
    struct sequence *sequence = state;
    enum logprobs top_20 = sequence->extras.top_20;
    sampler_logprob top[TOP_COUNT];
    sampler_row input = {
        .size = sizeof input,
        .logits = row,
        .count = width,
        .type = sequence->extras.type,
        .guidance = sequence->guidance,
    };
    sampler_sample_options options = {
        .size = sizeof options,
        .raw_logprob = top_20 == LOGPROBS_RAW,
        .final_logprob = top_20 == LOGPROBS_FINAL,
        .top_raw = top_20 == LOGPROBS_RAW ? top : NULL,
        .top_final = top_20 == LOGPROBS_FINAL ? top : NULL,
        .top_count = TOP_COUNT,
    };
    const sampler_sample_options *asked = top_20 == LOGPROBS_NONE ? NULL : &options;
    sampler_result result = {.size = sizeof result};
    require(sequence, sequence->calls->chain_sample_row(sequence->chain, &input, asked, &result));
    sampler_token token = sequence->script ? *sequence->script++ : result.token;
    require(sequence, sequence->calls->chain_accept(sequence->chain, token));
}

static void stop(void *state)
{
    struct sequence *sequence = state;
    sequence->calls->chain_free(sequence->chain);
    free(sequence->guidance);
    free(sequence);
}

const struct isa_names isa_names[] = {
    {"avx512", "old avx512"},
    {"avx2", "old avx2"},
    {"neon", "old neon"},
    {"scalar", "old scalar"},
};

const size_t isa_count = COUNT_OF(isa_names);

bool library_contender(struct contender *contender, const struct calls *calls,
                       const struct isa_names *isa)
{
    sampler_chain *chain = new_chain(calls, 1, 0);
    bool can_run = calls->chain_set_isa(chain, isa->ours) == SAMPLER_OK;
    calls->chain_free(chain);
    if (!can_run)
        return false;

    bool is_ours = calls == &linked_calls;
    *contender = (struct contender){
        .name = is_ours ? isa->ours : isa->in_release,
        .role = is_ours ? ROLE_LIBRARY : ROLE_RELEASE,
        .start = start,
        .step = step,
        .stop = stop,
        .calls = calls,
        .isa = isa->ours,
    };
    return true;
}
