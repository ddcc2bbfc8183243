/*
 * Runs one case for check.py: driver CHAIN VOCAB_SIZE [HISTORY_TOKEN...], with the logits on the
 * standard input, one a line. Prints the drawn token, then "token logit probability" for each
 * survivor.
 */
#include <sampler.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_LOGITS = 1 << 16, EXIT_USAGE = 2 };

static float logits[MAX_LOGITS];
static sampler_candidate candidates[MAX_LOGITS];

static size_t read_logits(void)
{
    char line[64];
    size_t count = 0;
    while (count < MAX_LOGITS && fgets(line, sizeof line, stdin))
        logits[count++] = strtof(line, NULL);
    return count;
}

static sampler_status run_case(sampler_chain *chain, const char *text, char **history)
{
    sampler_status status = sampler_chain_parse(chain, text);
    for (; status == SAMPLER_OK && *history; history++)
        status = sampler_chain_accept(chain, (sampler_token)strtol(*history, NULL, 10));
    size_t count = read_logits();
    size_t survivors = 0;
    sampler_token token = SAMPLER_NO_TOKEN;
    if (status == SAMPLER_OK)
        status = sampler_chain_candidates(chain, logits, count, candidates, count, &survivors);
    if (status == SAMPLER_OK)
        status = sampler_chain_sample(chain, logits, count, &token);
    printf("%d\n", (int)token);
    for (size_t i = 0; i < survivors; i++)
        printf("%d %.9g %.9g\n", (int)candidates[i].token, candidates[i].logit, candidates[i].prob);
    return status;
}

int main(int argc, char **argv)
{
    sampler_chain *chain = argc >= 3 ? sampler_chain_new(strtoul(argv[2], NULL, 10), 0) : NULL;
    if (!chain) {
        (void)fputs("usage: driver CHAIN VOCAB_SIZE [HISTORY_TOKEN...] < LOGITS\n", stderr);
        return EXIT_USAGE;
    }
    sampler_status status = run_case(chain, argv[1], argv + 3);
    (void)fputs(sampler_chain_error(chain), stderr);
    sampler_chain_free(chain);
    return status == SAMPLER_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
