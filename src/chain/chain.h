/* The chain, inside. */
#ifndef SPL_CHAIN_CHAIN_H
#define SPL_CHAIN_CHAIN_H

#include "chain/history.h"
#include "kernels/kernels.h"
#include "stage/abilities.h"
#include "stage/group.h"

/* Gets the outcome of a step's stages, and may put another in its place. */
typedef sampler_status spl_step_review(sampler_chain *chain, sampler_set *set,
                                       const sampler_row *row, sampler_status status);

/* The plain values, which a copy of the chain takes over whole. */
typedef struct spl_chain_values {
    const spl_kernels *kernels;
    spl_step_review *review; /* NULL until ending.c needs one */
    bool strict;
    bool knows_end_tokens;
    uint32_t row_flags;
    uint64_t seed;
    uint64_t position;
    uint64_t attempt;
    bool has_drawn;  /* since the last accept or rollback, so a stage may remember the draw */
    size_t undoable; /* accepts since the last thing that rollback cannot cross */

    bool is_healed;       /* since the last reset */
    size_t healed_length; /* the transcript's first bytes that only repeat the prompt's end */
} spl_chain_values;

/*
 * The tokens that a chain has accepted, for the reply that reads them. The history would not do,
 * since an engine may replace that at any time.
 */
typedef struct spl_transcript {
    bool has_reader;   /* a reply owns the chain */
    bool is_kept;      /* for that, or because the chain is a copy of such a one */
    spl_buffer tokens; /* sampler_token */
    size_t seen;       /* so many the reply has looked at, and no rollback may take them */
    size_t restarts;   /* counts the resets, and the copies and loads into this chain */
} spl_transcript;

struct sampler_chain {
    sampler_allocator allocator;
    size_t vocab_size;
    spl_chain_values values;
    sampler_stage *body; /* a group */
    spl_history history;
    spl_transcript transcript;
    spl_buffer end_tokens;        /* sampler_token */
    spl_buffer prefill;           /* the text of sampler_chain_prefill */
    sampler_workspace *workspace; /* its own; NULL until it is needed */
    sampler_workspace *borrowed;  /* used instead, if not NULL */
    sampler_error error;
};

static inline size_t spl_transcript_length(const sampler_chain *chain)
{
    return SPL_BUFFER_COUNT(&chain->transcript.tokens, sampler_token);
}

/* Makes room in the transcript for `count` more accepts, if it is kept. */
sampler_status spl_transcript_reserve(sampler_chain *chain, size_t count);

/* Copies all but the stages, in two calls as the vtable's `copy` does. */
sampler_status spl_chain_copy_sequence(sampler_chain *to, const sampler_chain *from, bool commit);

/* The review that a budget of tokens needs. */
spl_step_review spl_review_for_ending;

/* The set that the chain works in, or NULL with the chain's error if memory runs out. */
sampler_set *spl_chain_scratch(sampler_chain *chain);

/* Fails unless the workspace is large enough for the chain. */
sampler_status spl_chain_check_workspace(sampler_chain *chain, const sampler_workspace *workspace);

/* Makes room for `count` more accepts, in the history and in every stage. */
sampler_status spl_chain_make_room(sampler_chain *chain, size_t count);

/*
 * Gives a long history an index if a stage looks for repeats, and memory allows. Call it when the
 * history has grown or the stages have changed.
 */
void spl_chain_index_history(sampler_chain *chain);

/* Whether the engine stops after this token: see sampler_chain_set_end_tokens. */
bool spl_chain_ends_at(const sampler_chain *chain, sampler_token token);

/* The same for a token that was just accepted, when a stage may say so too. */
bool spl_chain_stops_after(const sampler_chain *chain, sampler_token token);

/* As spl_group_append. */
sampler_status spl_chain_append(sampler_chain *chain, sampler_stage *stage);

#endif
