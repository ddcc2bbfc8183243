/* The memory of a candidate set. */
#include "base/error.h"
#include "base/memory.h"
#include "set/set.h"

enum { CACHE_LINE = 64 };

/* Hands out the parts of one allocation. Without memory, it only adds up their sizes. */
typedef struct carver {
    char *memory;
    size_t used;
} carver;

static void *carve(carver *from, size_t count, size_t item_size)
{
    void *part = from->memory ? from->memory + from->used : NULL;
    from->used += spl_round_up(count * item_size, CACHE_LINE);
    return part;
}

static size_t lay_out(sampler_set *set, char *memory, size_t vocab_size)
{
    size_t blocks = spl_divide_up(vocab_size, SPL_BLOCK);
    size_t entries = (blocks + 1) * SPL_BLOCK;
    carver from = {.used = 0};
    from.memory = memory;

    set->capacity = vocab_size;
    set->row.owned = carve(&from, entries, sizeof(float));
    set->tokens = carve(&from, entries, sizeof(sampler_token));
    set->spare.logits = carve(&from, entries, sizeof(float));
    set->spare.tokens = carve(&from, entries, sizeof(sampler_token));
    set->floats = carve(&from, entries, sizeof(float));
    set->row.owned_bits = carve(&from, spl_divide_up(blocks, 64), sizeof(uint64_t));
    set->row.allowed = carve(&from, blocks, sizeof(uint64_t));
    set->id_bits = carve(&from, spl_divide_up(vocab_size, 64), sizeof(uint64_t));
    set->row.block_max = carve(&from, blocks + SPL_BLOCK, sizeof(float));
    set->raw_maxima = carve(&from, blocks, sizeof(float));
    set->weighing.peaks = carve(&from, spl_round_up(blocks, SPL_BLOCK), sizeof(float));
    set->weighing.runs = carve(&from, spl_divide_up(blocks, SPL_RUN_BLOCKS), sizeof(spl_run_mass));
    return from.used;
}

sampler_workspace *sampler_workspace_new(size_t vocab_size, const sampler_allocator *allocator,
                                         sampler_error *error)
{
    sampler_workspace plan = {0};
    if (spl_check_vocab_size(vocab_size, error) != SAMPLER_OK ||
        spl_allocator_init(&plan.allocator, allocator, error) != SAMPLER_OK)
        return NULL;

    plan.bytes = sizeof plan + CACHE_LINE + lay_out(&plan.set, NULL, vocab_size);
    sampler_workspace *workspace = spl_allocate(&plan.allocator, plan.bytes);
    if (!workspace) {
        spl_fail_memory(error);
        return NULL;
    }
    char *arrays = (char *)(workspace + 1);
    lay_out(&plan.set, arrays + (CACHE_LINE - (uintptr_t)arrays % CACHE_LINE), vocab_size);
    *workspace = plan;
    return workspace;
}

void spl_workspace_touch(sampler_workspace *workspace)
{
    memset(workspace + 1, 0, workspace->bytes - sizeof *workspace);
}

void sampler_workspace_free(sampler_workspace *workspace)
{
    if (workspace)
        spl_release(&workspace->allocator, workspace, workspace->bytes);
}
