/*
 * A sampler of one's own. It cuts the best few tokens at the cliff: the widest gap between two
 * neighbouring logits. It uses only the set's operations, so like a built-in sampler it never
 * sorts or copies the row.
 */
#include <sampler.h>

#include <stdio.h>

struct cliff {
    size_t window; /* how many of the best tokens to search */
};

static sampler_status cut_at_cliff(void *state, sampler_set *set)
{
    const struct cliff *cliff = state;
    sampler_view best = sampler_set_peek(set, cliff->window);

    size_t keep = best.count;
    float widest = 0;
    for (size_t rank = 1; rank < best.count; rank++) {
        float gap = best.logits[rank - 1] - best.logits[rank];
        if (gap > widest) {
            widest = gap;
            keep = rank;
        }
    }
    sampler_set_keep_best(set, keep);
    return SAMPLER_OK;
}

/* With no `free` entry, the chain only borrows the state. */
static const sampler_vtable cliff_vtable = {
    .size = sizeof cliff_vtable,
    .name = "cliff",
    .sample = cut_at_cliff,
};

int main(void)
{
    enum { VOCAB_SIZE = 8 };
    const float logits[VOCAB_SIZE] = {0.3F, 5.0F, 1.1F, 4.6F, -2.0F, 0.9F, 4.1F, -0.5F};
    struct cliff cliff = {.window = 6};

    sampler_chain *chain = sampler_chain_new(VOCAB_SIZE, 42);
    if (!chain)
        return 1;

    sampler_candidate candidates[VOCAB_SIZE];
    size_t survivors = 0;
    sampler_status status = sampler_chain_add_custom(chain, &cliff_vtable, &cliff);
    if (status == SAMPLER_OK)
        status = sampler_chain_add_temperature(chain, 0.5F);
    if (status == SAMPLER_OK)
        status =
            sampler_chain_candidates(chain, logits, VOCAB_SIZE, candidates, VOCAB_SIZE, &survivors);

    for (size_t i = 0; i < survivors; i++)
        printf("token %d: %.1f%%\n", (int)candidates[i].token, 100.0 * candidates[i].prob);

    if (status != SAMPLER_OK)
        fprintf(stderr, "%s\n", sampler_chain_error(chain));
    sampler_chain_free(chain);
    return status != SAMPLER_OK;
}
