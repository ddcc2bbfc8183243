/*
 * The stage that bans phrases, as the reply sees it. In one that rewinds, the stage only finds the
 * phrases and enforces single bans; the reply decides which token to take back (reply/rewind.h).
 *
 * These calls name an accepted token by its *age*, where the latest has 1.
 */
#ifndef SPL_CHAIN_PHRASE_STAGE_H
#define SPL_CHAIN_PHRASE_STAGE_H

#include "samplers/phrase_table.h"

/* An accepted token, and what it led to. */
typedef struct spl_phrase_step {
    sampler_token token;
    spl_phrase_state state;
    uint32_t reach; /* as from spl_phrase_table_read */
} spl_phrase_step;

typedef struct spl_placed_ban {
    size_t place; /* the number of tokens before it */
    sampler_token token;
} spl_placed_ban;

typedef struct spl_phrase_stage {
    sampler_allocator allocator;
    spl_phrase_table *table;
    bool rewinds;
    spl_buffer steps; /* spl_phrase_step */
    spl_buffer bans;  /* spl_placed_ban, by rising place */
} spl_phrase_stage;

/* How many tokens a phrase spans, up to and including a certain one. 0 means that there is none. */
typedef struct spl_phrase_spans {
    size_t matched; /* the first phrase that this token completes */
    size_t begun;   /* the longest start of a phrase that the output then ends with */
} spl_phrase_spans;

/* sampler_chain_add_banned_phrases, with exempt texts. */
sampler_status spl_chain_add_phrases(sampler_chain *chain, const sampler_vocab *vocab,
                                     spl_phrase_list list, bool rewinds);

/* NULL if the stage is another. */
spl_phrase_stage *spl_phrase_stage_of(const sampler_stage *stage);

/* The chain's first stage that rewinds, or NULL. */
spl_phrase_stage *spl_find_rewinding_stage(const sampler_chain *chain);

spl_phrase_spans spl_phrase_spans_at(const spl_phrase_stage *stage, size_t age);

/* Whether the token came although it was banned there, as it does if nothing else could. */
bool spl_came_despite_ban(const spl_phrase_stage *stage, size_t age);

/*
 * Bans the token at its place, for as long as the tokens before it stay. The caller then rolls the
 * chain back to that place. False if memory runs out.
 */
bool spl_ban_in_place(spl_phrase_stage *stage, size_t age);

#endif
