/* A chain's history, its clones and its memory. */
#include "calls.h"

static void set_budget(sampler_chain *chain, size_t slack)
{
    size_t least = 0;
    bool was_hurried = sampler_chain_was_hurried(chain);
    sampler_chain_least_budget(chain, &least);
    sampler_chain_finish_within(chain, least + slack - 1);
    REQUIRE(sampler_chain_was_hurried(chain) == was_hurried);
}

static void move_chain(struct objects *objects)
{
    struct token_list list = choose_tokens(objects->choices);
    sampler_chain *chain = objects->chain;
    switch (choose_below(objects->choices, 9)) {
    case 0:
        sampler_chain_accept(chain, list.tokens[0]);
        break;
    case 1:
        sampler_chain_accept_unconstrained(chain, list.tokens[0]);
        break;
    case 2:
        sampler_chain_rollback(chain, list.count);
        break;
    case 3:
        sampler_chain_prompt(chain, list.tokens, list.count);
        break;
    case 4:
        sampler_chain_set_history(chain, (sampler_history){list.tokens, NULL, list.count});
        break;
    case 5:
        sampler_chain_reseed(chain, (uint64_t)list.tokens[0]);
        REQUIRE(!chain || sampler_chain_seed(chain) == (uint64_t)list.tokens[0]);
        break;
    case 6:
        sampler_chain_reserve(chain, 100 * list.count);
        break;
    case 7:
        sampler_chain_set_end_tokens(chain, list.tokens, list.count);
        set_budget(chain, list.count);
        break;
    default:
        sampler_chain_reset(chain);
    }
}

static void clone_chain(struct objects *objects)
{
    sampler_chain_free(objects->spare);
    sampler_error error = {0};
    objects->spare = sampler_chain_clone_with(objects->chain, &error);
    if (!objects->spare) {
        REQUIRE(error.status != SAMPLER_OK);
        return;
    }
    REQUIRE(sampler_chain_vocab_size(objects->spare) == VOCAB_SIZE);
    REQUIRE(strcmp(sampler_chain_isa(objects->spare), sampler_chain_isa(objects->chain)) == 0);
}

static void copy_chain_back(struct objects *objects)
{
    if (sampler_chain_copy(objects->chain, objects->spare) != SAMPLER_OK)
        REQUIRE(*sampler_chain_error(objects->chain));
}

static void lend_workspace(struct objects *objects)
{
    sampler_chain_set_workspace(objects->chain,
                                choose_flag(objects->choices) ? objects->workspace : NULL);
}

/* A clone on the portable kernels draws the same token. */
static void compare_with_clone(struct objects *objects)
{
    float logits[VOCAB_SIZE];
    choose_logits(objects->choices, logits, VOCAB_SIZE);
    sampler_chain *clone = sampler_chain_clone(objects->chain);
    sampler_chain_set_isa(clone, "scalar");
    sampler_token token;
    sampler_token clone_token;
    if (sampler_chain_sample(objects->chain, logits, VOCAB_SIZE, &token) == SAMPLER_OK &&
        sampler_chain_sample(clone, logits, VOCAB_SIZE, &clone_token) == SAMPLER_OK)
        REQUIRE(token == clone_token);
    sampler_chain_free(clone);
}

void call_on_sequence(struct objects *objects)
{
    static call_fn *const calls[] = {move_chain,      move_chain,     clone_chain,
                                     copy_chain_back, lend_workspace, compare_with_clone};
    CHOOSE_ITEM(objects->choices, calls)(objects);
}
