/*
 * Runs random chains on this library and on the shared library of a release, side by side. Tokens,
 * ranks and the bits of log-probabilities must be the same. The rows are the benchmark's, the hard
 * ones too, and the tests' awkward ones.
 */
#include "calls.h"
#include "support/rows.h"
#include "support/serving.h"
#include "synthetic.h"
#include "tool.h"

#include <stdio.h>

enum { STEPS = 8, TOP = 20, PROMPT = 48, TEXT_SIZE = 512 };

/* A stage's text, and the range from which its one number comes, evenly in the logarithm. */
struct recipe {
    const char *before;
    double least, most;
    const char *after;
};

static const struct recipe stages[] = {
    {"repetition(", 0.8, 2, ")"},
    {"repetition(", 1, 1.5, ", last_n=-1)"},
    {"freq_presence(", 0.01, 2, ", presence=0.3)"},
    {"freq_presence(-", 0.01, 1, ", prompt=false)"},
    {"top_k(", 2, 100, ")"},
    {"top_k(", 2, 100000, ")"},
    {"top_p(", 0.3, 0.9999, ")"},
    {"top_p(", 0.9, 0.9999, ", min_keep=300)"},
    {"min_p(", 1e-7, 0.5, ")"},
    {"typical(", 0.2, 0.999, ")"},
    {"tail_free(", 0.5, 0.999, ")"},
    {"top_a(", 0.001, 1, ")"},
    {"top_n_sigma(", 0.5, 6, ")"},
    {"epsilon(", 1e-8, 0.01, ")"},
    {"eta(", 1e-6, 0.01, ")"},
    {"xtc(0.5, threshold=", 0.001, 0.4, ")"},
    {"temperature(", 0.2, 4, ")"},
    {"temperature(", 0.6, 1.4, ")"},
    {"dynamic_temperature(", 0.5, 2, ", range=0.4)"},
    {"smoothing(", 0.01, 1, ")"},
    {"dry(", 0.1, 4, ", allowed_length=1)"},
    {"no_repeat_ngram(", 2, 4, ")"},
    {"guidance(", 0.5, 3, ")"},
};

static const struct recipe selectors[] = {
    {"mirostat_v1(tau=", 1, 10, ")"},
    {"mirostat_v2(tau=", 1, 10, ")"},
    {"adaptive_p(", 0.05, 0.9, ")"},
};

static void append(char *text, struct random *random, struct recipe recipe, const char *end)
{
    double number = exp(random_between(random, log(recipe.least), log(recipe.most)));
    bool is_count = recipe.least >= 2;
    size_t used = strlen(text);
    (void)snprintf(text + used, TEXT_SIZE - used, "%s%.6g%s%s", recipe.before,
                   is_count ? floor(number) : number, recipe.after, end);
}

static void choose_chain(struct random *random, char *text)
{
    text[0] = '\0';
    for (size_t left = random_below(random, 5); left > 0; left--) {
        /* The first few are the penalties and top-k, which have shortcuts together. */
        size_t choices = random_one_in(random, 3) ? 6 : COUNT_OF(stages);
        append(text, random, stages[random_below(random, choices)], " | ");
    }
    size_t used = strlen(text);
    if (random_one_in(random, 4))
        append(text, random, RANDOM_ITEM(random, selectors), "");
    else
        (void)snprintf(text + used, TEXT_SIZE - used, random_one_in(random, 8) ? "greedy" : "dist");
}

/* ---- One chain on both ---------------------------------------------------------------------- */

struct trial {
    char text[TEXT_SIZE];
    const char *isa;
    uint64_t seed;
    uint32_t *mask; /* NULL for none */
    sampler_token prompt[PROMPT];
    sampler_row row;
    bool wants_raw, wants_final;
};

/* Compared as bytes, so it starts as zeros. */
struct outcome {
    sampler_status status;
    sampler_result result;
    sampler_logprob raw[TOP], final[TOP];
};

/* The same row comes in every step, so the tokens that were drawn are among its best. */
static void run(const struct calls *calls, const struct trial *trial, struct outcome *outcomes)
{
    size_t width = trial->row.count;
    sampler_chain *chain = calls->chain_new(width, trial->seed);
    if (!chain || calls->chain_set_isa(chain, trial->isa) ||
        (trial->mask && calls->chain_add_mask(chain, trial->mask, (width + 31) / 32)) ||
        calls->chain_parse(chain, trial->text) || calls->chain_prompt(chain, trial->prompt, PROMPT))
        die("%s: %s", trial->text, chain ? calls->chain_error(chain) : "out of memory");

    memset(outcomes, 0, STEPS * sizeof *outcomes);
    for (struct outcome *next = outcomes; next < outcomes + STEPS; next++) {
        sampler_sample_options *options =
            ASKING(.raw_logprob = trial->wants_raw, .final_logprob = trial->wants_final,
                   .top_raw = trial->wants_raw ? next->raw : NULL,
                   .top_final = trial->wants_final ? next->final : NULL, .top_count = TOP);
        next->result.size = sizeof next->result;
        next->status = calls->chain_sample_row(chain, &trial->row, options, &next->result);
        if (next->status == SAMPLER_OK)
            next->status = calls->chain_accept(chain, next->result.token);
    }
    calls->chain_free(chain);
}

static bool same_bits(float a, float b)
{
    return (a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b));
}

static bool same_list(const sampler_logprob *a, const sampler_logprob *b)
{
    bool is_same = true;
    for (size_t i = 0; i < TOP; i++)
        is_same &= a[i].token == b[i].token && same_bits(a[i].logprob, b[i].logprob);
    return is_same;
}

static bool same_outcome(const struct outcome *a, const struct outcome *b)
{
    return a->status == b->status && a->result.token == b->result.token &&
           a->result.rank == b->result.rank &&
           same_bits(a->result.raw_logprob, b->result.raw_logprob) &&
           same_bits(a->result.final_logprob, b->result.final_logprob) &&
           same_list(a->raw, b->raw) && same_list(a->final, b->final);
}

/* ---- Trials --------------------------------------------------------------------------------- */

static void *as_type(sampler_type type, const float *logits, size_t width)
{
    void *copy = allocate(width, sizeof *logits);
    for (size_t i = 0; i < width; i++) {
        if (type == SAMPLER_F32)
            ((float *)copy)[i] = logits[i];
        else
            ((uint16_t *)copy)[i] = to_half(type, logits[i]);
    }
    return copy;
}

static uint32_t *choose_mask(struct random *random, size_t width)
{
    size_t words = (width + 31) / 32;
    uint32_t *mask = allocate(words, sizeof *mask);
    size_t odds = random_size(random, 200);
    for (size_t i = 0; i < words; i++)
        mask[i] = random_one_in(random, odds) ? (uint32_t)random_bits(random) : 0;
    return mask;
}

static bool agree_on(const struct calls *release, struct random *random, const char *name,
                     const float *logits, size_t width)
{
    static const sampler_type types[] = {SAMPLER_F32, SAMPLER_F32, SAMPLER_F16, SAMPLER_BF16};
    sampler_type type = RANDOM_ITEM(random, types);
    float *second_row = allocate(width, sizeof *second_row);
    fill_model_row(random, second_row, width);
    void *row = as_type(type, logits, width);
    void *guidance = as_type(type, second_row, width);

    struct trial trial = {
        .row = *ROW(.logits = row, .count = width, .type = type, .guidance = guidance)};
    choose_chain(random, trial.text);
    trial.isa = isa_name(random_below(random, isa_count()));
    trial.seed = random_bits(random);
    trial.mask = random_one_in(random, 4) ? choose_mask(random, width) : NULL;
    trial.wants_raw = random_one_in(random, 4);
    trial.wants_final = random_one_in(random, 4);
    for (size_t i = 0; i < PROMPT; i++)
        trial.prompt[i] = (sampler_token)random_below(random, width);

    struct outcome ours[STEPS];
    struct outcome theirs[STEPS];
    run(&linked_calls, &trial, ours);
    run(release, &trial, theirs);
    size_t step = 0;
    while (step < STEPS && same_outcome(&ours[step], &theirs[step]))
        step++;
    if (step < STEPS)
        printf("step %zu differs on %s, type %d, %s: %s\n", step, name, (int)type, trial.isa,
               trial.text);
    free(trial.mask);
    free(guidance);
    free(row);
    free(second_row);
    return step == STEPS;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        die("usage: release_agreement LIBRARY");
    struct calls release = load_calls(argv[1]);
    struct random random = {1};
    size_t chains = 0;
    size_t same = 0;
    for (size_t i = 0; i < synthetic_case_count; i++) {
        struct rows rows = synthetic_rows(&synthetic_cases[i]);
        for (size_t round = 0; round < test_rounds(200); round++, chains++)
            same += agree_on(&release, &random, synthetic_cases[i].name,
                             row_at(&rows, round % rows.count), rows.width);
        free(rows.logits);
    }
    for (size_t round = 0; round < test_rounds(6000); round++, chains++) {
        size_t width = random_size(&random, 150000) + random_below(&random, 2) * 8192;
        float *logits = allocate(width, sizeof *logits);
        fill_awkward_row(&random, logits, width);
        same += agree_on(&release, &random, "an awkward row", logits, width);
        free(logits);
    }
    printf("%zu of %zu chains agree in each of %d steps\n", same, chains, STEPS);
    return same != chains;
}
