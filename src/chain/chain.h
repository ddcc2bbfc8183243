/* The chain, inside. */
#ifndef SPL_CHAIN_CHAIN_H
#define SPL_CHAIN_CHAIN_H

#include "chain/history.h"
#include "kernels/kernels.h"
#include "stage/group.h"

/* The plain values, which a copy of the chain takes over whole. */
typedef struct spl_chain_values {
    const spl_kernels *kernels;
    bool strict;
    uint32_t row_flags;
    uint64_t seed;
    uint64_t position;
    uint64_t attempt;
    size_t undoable; /* accepts since the last thing that rollback cannot cross */
} spl_chain_values;

struct sampler_chain {
    sampler_allocator allocator;
    size_t vocab_size;
    spl_chain_values values;
    sampler_stage *body; /* a group */
    spl_history history;
    sampler_workspace *workspace; /* NULL until it is needed */
    sampler_error error;
};

sampler_status spl_chain_need_workspace(sampler_chain *chain);

/* As spl_group_append. */
sampler_status spl_chain_append(sampler_chain *chain, sampler_stage *stage);

#endif
