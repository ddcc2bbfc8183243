/*
 * Beam search on the public calls. Each beam is a chain, so penalties, bans and grammars follow it,
 * and its history is its text. Here the best first token does not start the most likely text.
 */
#include <sampler.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { A, B, X, Y, END, VOCAB_SIZE };
enum { MOST_BEAMS = 4, MOST_STEPS = 16 };

/* A stand-in for the model, in which the last token decides the next. */
static void evaluate(sampler_history history, float *logits)
{
    static const float first[VOCAB_SIZE] = {[A] = 0.6F, [B] = 0.4F};
    static const float after[VOCAB_SIZE][VOCAB_SIZE] = {
        [A] = {[X] = 0.55F, [Y] = 0.45F},
        [B] = {[X] = 0.9F, [Y] = 0.1F},
        [X] = {[END] = 1},
        [Y] = {[END] = 1},
    };
    const float *probs = history.count > 0 ? after[history.tokens[history.count - 1]] : first;
    for (size_t token = 0; token < VOCAB_SIZE; token++)
        logits[token] = logf(probs[token]);
}

struct beam {
    sampler_chain *chain;
    double score; /* the log-probability of its text */
};

struct extension {
    size_t beam;
    sampler_token token;
    double score;
};

struct search {
    size_t width;
    struct beam beams[MOST_BEAMS]; /* those that have not ended, best first */
    size_t count;
    struct beam best_ended;
};

static void require(bool succeeded, const sampler_chain *chain)
{
    if (succeeded)
        return;
    fprintf(stderr, "%s\n", chain ? sampler_chain_error(chain) : "out of memory");
    exit(EXIT_FAILURE);
}

static int best_first(const void *left, const void *right)
{
    double a = ((const struct extension *)left)->score;
    double b = ((const struct extension *)right)->score;
    return (a < b) - (a > b);
}

/* Twice the width from each beam, so that enough are left if some of them end. */
static size_t list_extensions(const struct search *search, struct extension *extensions)
{
    size_t count = 0;
    for (size_t i = 0; i < search->count; i++) {
        struct beam beam = search->beams[i];
        float logits[VOCAB_SIZE];
        evaluate(sampler_chain_history(beam.chain), logits);

        sampler_candidate best[2 * MOST_BEAMS];
        size_t wanted = 2 * search->width;
        size_t live = 0;
        require(!sampler_chain_candidates(beam.chain, logits, VOCAB_SIZE, best, wanted, &live),
                beam.chain);
        for (size_t j = 0; j < wanted && j < live; j++)
            extensions[count++] =
                (struct extension){i, best[j].token, beam.score + log((double)best[j].prob)};
    }
    qsort(extensions, count, sizeof *extensions, best_first);
    return count;
}

/* An engine would fork its cache here too. With sampler_chain_copy, it can reuse old chains. */
static struct beam extend(const struct search *search, struct extension extension)
{
    sampler_chain *chain = sampler_chain_clone(search->beams[extension.beam].chain);
    require(chain && !sampler_chain_accept(chain, extension.token), chain);
    return (struct beam){chain, extension.score};
}

/* Scores only fall, so nothing that is behind an ended text is worth keeping. */
static void advance(struct search *search)
{
    struct extension extensions[2 * MOST_BEAMS * MOST_BEAMS];
    size_t count = list_extensions(search, extensions);
    struct search next = {.width = search->width, .best_ended = search->best_ended};
    for (size_t i = 0;
         i < count && next.count < next.width && extensions[i].score > next.best_ended.score; i++) {
        if (extensions[i].token == END) {
            sampler_chain_free(next.best_ended.chain);
            next.best_ended = extend(search, extensions[i]);
        } else {
            next.beams[next.count++] = extend(search, extensions[i]);
        }
    }
    for (size_t i = 0; i < search->count; i++)
        sampler_chain_free(search->beams[i].chain);
    *search = next;
}

static void search_and_print(size_t width)
{
    sampler_chain *chain = sampler_chain_new(VOCAB_SIZE, 0);
    require(chain && !sampler_chain_parse(chain, "no_repeat_ngram(2)"), chain);
    struct search search = {
        .width = width, .beams = {{chain, 0}}, .count = 1, .best_ended = {NULL, -HUGE_VAL}};
    for (int step = 0; step < MOST_STEPS && search.count > 0; step++)
        advance(&search);

    struct beam best = search.best_ended.chain ? search.best_ended : search.beams[0];
    sampler_history text = sampler_chain_history(best.chain);
    printf("width %d: ", (int)width);
    for (size_t i = 0; i < text.count && text.tokens[i] != END; i++)
        putchar("ABxy"[text.tokens[i]]);
    printf(", with probability %.2f\n", exp(best.score));

    for (size_t i = 0; i < search.count; i++)
        sampler_chain_free(search.beams[i].chain);
    sampler_chain_free(search.best_ended.chain);
}

int main(void)
{
    search_and_print(1);
    search_and_print(2);
    return EXIT_SUCCESS;
}
