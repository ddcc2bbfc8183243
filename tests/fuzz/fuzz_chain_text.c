/* Chain text. What parses must print a text that parses into the same print, and draw the same
 * token however the row is given. */
#include "chain_steps.h"
#include "faulty_heap.h"

#include <math.h>

enum { STEPS = 4 };

static char *new_print(const sampler_chain *chain)
{
    size_t length = sampler_chain_print(chain, NULL, 0);
    char *text = malloc(length + 1);
    REQUIRE(text);
    REQUIRE(sampler_chain_print(chain, text, length + 1) == length);
    REQUIRE(strlen(text) == length);
    return text;
}

static void require_round_trip(const sampler_chain *chain)
{
    char *text = new_print(chain);
    sampler_chain *reparsed = sampler_chain_new(VOCAB_SIZE, 0);
    REQUIRE(sampler_chain_parse(reparsed, text) == SAMPLER_OK);
    char *reparsed_text = new_print(reparsed);
    REQUIRE(strcmp(text, reparsed_text) == 0);
    free(reparsed_text);
    sampler_chain_free(reparsed);
    free(text);
}

/* The row is wide enough for the shortcuts of long rows, and the two chains take different ones. */
static void require_one_token(const sampler_chain *chain, struct choices *choices)
{
    enum { WIDTH = 2500 };
    float logits[WIDTH];
    choose_logits(choices, logits, WIDTH);
    sampler_token live_tokens[WIDTH];
    float live_logits[WIDTH];
    sampler_row sparse = {.size = sizeof sparse, .logits = live_logits, .tokens = live_tokens};
    for (sampler_token token = 0; token < WIDTH; token++) {
        live_tokens[sparse.count] = token;
        live_logits[sparse.count] = logits[token];
        sparse.count += logits[token] > -INFINITY;
    }

    char *text = new_print(chain);
    sampler_chain *by_dense = sampler_chain_new(WIDTH, 0);
    REQUIRE(sampler_chain_parse(by_dense, text) == SAMPLER_OK);
    sampler_chain *by_sparse = sampler_chain_clone(by_dense);
    REQUIRE(sampler_chain_set_isa(by_sparse, "scalar") == SAMPLER_OK);

    sampler_token token;
    sampler_result result = {.size = sizeof result};
    bool drew = sampler_chain_sample(by_dense, logits, WIDTH, &token) == SAMPLER_OK;
    REQUIRE(drew == (sampler_chain_sample_row(by_sparse, &sparse, NULL, &result) == SAMPLER_OK));
    REQUIRE(!drew || token == result.token);
    sampler_chain_free(by_sparse);
    sampler_chain_free(by_dense);
    free(text);
}

static void parse_and_run(sampler_chain *chain, struct input *input)
{
    char *text = input_string(input);
    sampler_status status = sampler_chain_parse(chain, text);
    free(text);
    if (status != SAMPLER_OK) {
        require_explained(sampler_chain_error_details(chain));
        REQUIRE(sampler_chain_length(chain) == 0);
        return;
    }

    /* A watermark prints without its key, and so cannot be parsed again. */
    if (!sampler_chain_find(chain, "watermark") && !sampler_chain_find(chain, "synthid")) {
        require_round_trip(chain);
        require_one_token(chain, &input->choices);
    }
    for (int step = 0; step < STEPS; step++)
        step_chain(chain, &input->choices);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = input_split(data, size);
    struct faulty_heap heap;
    faulty_heap_init(&heap, &input.choices);
    sampler_chain *chain = sampler_chain_new_with(VOCAB_SIZE, 0, NULL, &heap.allocator, NULL);
    if (chain)
        parse_and_run(chain, &input);
    sampler_chain_free(chain);
    faulty_heap_require_empty(&heap);
    input_free(&input);
    return 0;
}
