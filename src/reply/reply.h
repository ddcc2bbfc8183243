/*
 * The reply, inside. A token of the chain's transcript passes through these in turn, and each may
 * hold some of it back:
 *
 *     rewinder    until it cannot start a banned phrase        rewind.h
 *     next.c      does it finish the reply?                    loops.h
 *     decoder     until it cannot start a stop string, and     decoder.h
 *                 its characters are whole
 *     parser      until it cannot start a mark                 parser.h
 */
#ifndef SPL_REPLY_REPLY_H
#define SPL_REPLY_REPLY_H

#include "reply/decoder.h"
#include "reply/loops.h"
#include "reply/parser.h"
#include "reply/rewind.h"

#define SPL_NO_TOKEN_LIMIT SIZE_MAX

typedef struct spl_reply_settings {
    uint32_t flags;
    size_t max_tokens;
    size_t max_length; /* in its place, of the prompt and the output together */
    size_t min_tokens; /* within which no stop string counts */
    bool has_free_answer;
    uint64_t marks_fingerprint; /* of the format and the marks of reasoning; 0 without a request */
} spl_reply_settings;

/* All zeros is the start. */
typedef struct spl_reply_progress {
    spl_rewinder rewinder;
    size_t read;       /* tokens of the transcript */
    size_t bytes_read; /* of those tokens */
    size_t parsed;     /* bytes of the reply's `text` */
    size_t unreported; /* bytes at its start that the prompt holds already */
    int32_t finish;    /* 0 until it is known */
    bool has_budget, has_begun, is_cut_off;
    bool has_read_end; /* the last token was an end token */

    /* Bytes of the events' texts. */
    uint64_t reported;
    uint64_t repeated; /* the next ones, which were reported before the reply was saved */

    /* What loops have led to. */
    bool has_looped; /* with the last token, and nothing has been done about it yet */
    bool is_ending;
    size_t last_loop; /* the tokens that were read when one was last dealt with */
} spl_reply_progress;

struct sampler_reply {
    sampler_allocator allocator;
    sampler_chain *chain;
    sampler_vocab *vocab;
    spl_reply_settings settings;
    size_t restarts; /* those of the transcript that it has followed */

    spl_reply_progress progress;
    spl_loops loops;
    spl_decoder decoder;
    spl_buffer text; /* on its way from the decoder to the parser */
    spl_turn_parser parser;
};

/* One without a chain, which finishes only at an end token. NULL is a failure. */
sampler_reply *spl_reply_new(const sampler_vocab *vocab, uint32_t flags,
                             const sampler_allocator *allocator, sampler_error *error);

/* A clone of all but the chain. NULL if memory runs out. */
sampler_reply *spl_reply_clone_alone(const sampler_reply *reply);

/* The most tokens of output. These three take the chain, since the reply may not own it yet. */
size_t spl_reply_limit(const sampler_reply *reply, const sampler_chain *chain);

/* Whether that limit is to be the chain's budget, and making what is left of it so. */
bool spl_reply_has_budget(const sampler_reply *reply, const sampler_chain *chain);
sampler_status spl_reply_set_budget(const sampler_reply *reply, sampler_chain *chain);

/* The last step in making one, after its settings and its stops. On success it owns the chain. */
sampler_status spl_reply_adopt(sampler_reply *reply, sampler_chain *chain, sampler_error *error);

#endif
