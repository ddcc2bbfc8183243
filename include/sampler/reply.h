/*
 * Replies. A reply owns a chain, reads the tokens which that chain has accepted, and turns them
 * into what a server sends: text, reasoning, calls, and the reason why it all finished.
 * docs/replies.md has an engine's whole loop.
 *
 * Text is released as soon as it cannot be part of a stop string, a mark, a banned phrase or an
 * unfinished character, so no event is ever taken back. Once neighbouring pieces are joined, the
 * events do not depend on how the output was cut into tokens.
 */
#ifndef SAMPLER_REPLY_H
#define SAMPLER_REPLY_H

#include "request.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sampler_reply sampler_reply;

/* For the stop strings of a reply, and for the phrases of a stage. */
enum {
    SAMPLER_MAX_PHRASE_BYTES = 1024,        /* of one */
    SAMPLER_MAX_PHRASE_LIST_BYTES = 1 << 22 /* of all together */
};

enum {
    SAMPLER_EVENT_NONE, /* the reply has caught up with its chain */
    SAMPLER_EVENT_TEXT,
    SAMPLER_EVENT_REASONING,
    SAMPLER_EVENT_CALL,      /* call `number` starts, and `text` is its name */
    SAMPLER_EVENT_ARGUMENTS, /* the next piece of its arguments, as JSON */
    SAMPLER_EVENT_REWIND,    /* the chain has dropped its last `number` tokens; drop them too */
    SAMPLER_EVENT_FINISH
};

enum {
    SAMPLER_FINISH_END = 1, /* an end token */
    SAMPLER_FINISH_STOP,    /* a stop string */
    SAMPLER_FINISH_LENGTH,  /* the limit on tokens */
    SAMPLER_FINISH_CALLS,   /* an end token or the end of a budget, after a whole call */
    SAMPLER_FINISH_LOOP     /* the output repeated itself */
};

typedef struct sampler_event {
    size_t size;
    int32_t kind, finish;
    size_t number;     /* of the call, from 0; or of the tokens to take back */
    sampler_text text; /* whole UTF-8, and valid until the next call on the reply */

    /* The output tokens that have been read. At the finish, any later ones are no part of it. */
    size_t tokens;
    sampler_text stop; /* with SAMPLER_FINISH_STOP, the string that matched */
} sampler_event;

/* A host's choices, for `reply_flags` in a request's options and for `flags` below. */
enum {
    SAMPLER_REPLY_FINISH_WITHIN = 1, /* `max_tokens` is a budget for sampler_chain_finish_within */
    SAMPLER_REPLY_NO_REWIND = 2,     /* a request's banned phrases are masked instead */
    SAMPLER_REPLY_KEEP_STOP = 4,     /* a stop string is part of the text */
    SAMPLER_REPLY_STRIP_SPACE = 8,   /* as the grammar option `strip_leading_space` */

    /* A loop finishes the reply, unless one of these applies. */
    SAMPLER_REPLY_LOOP_CLOSES_REASONING = 16, /* inside reasoning */
    SAMPLER_REPLY_LOOP_STARTS_ENDING = 32     /* under a grammar: its shortest ending follows */
};

/*
 * The reply that a request asks for, or NULL. Its chain is that of sampler_chain_new_from_request.
 * It also reads the stop strings, the limit on tokens and `repetition_detection`. It needs `vocab`,
 * and refuses tools without a `format`.
 */
SAMPLER_API sampler_reply *sampler_reply_new(size_t vocab_size, sampler_preset preset,
                                             const char *json, size_t length,
                                             const sampler_request_options *options,
                                             sampler_error *error);

typedef struct sampler_reply_options {
    size_t size;
    const sampler_text *stop; /* in UTF-8; an empty one is skipped */
    size_t stop_count;
    size_t max_tokens; /* 0 is no limit */
    uint32_t flags;
} sampler_reply_options;

/*
 * A reply of plain text over any chain, which reads what that accepts from now on. It ends at the
 * vocabulary's end tokens, or at those of sampler_chain_set_end_tokens if that was called. On
 * success the reply owns the chain. One that a reply owns already is refused.
 */
SAMPLER_API sampler_reply *sampler_reply_new_from_chain(sampler_chain *chain,
                                                        const sampler_vocab *vocab,
                                                        const sampler_reply_options *options,
                                                        sampler_error *error);

/* The copy goes on from the same event. Reseed its chain, or it will draw the same tokens. */
SAMPLER_API sampler_reply *sampler_reply_clone(const sampler_reply *reply, sampler_error *error);
SAMPLER_API void sampler_reply_free(sampler_reply *reply);

/*
 * As sampler_chain_save and sampler_chain_load, for a reply with its chain, which gets the error.
 * Load into a reply that was made in the same way. It goes on from the same event.
 */
SAMPLER_API sampler_status sampler_reply_save(const sampler_reply *reply, void *bytes,
                                              size_t capacity, size_t *length);
SAMPLER_API sampler_status sampler_reply_load(sampler_reply *reply, const void *bytes,
                                              size_t length);

/*
 * Sample and accept on it in any way, but do not free it. It refuses a rollback past what the reply
 * has read. A reset, or copying or loading into it, restarts the reply. It has the reply's error.
 */
SAMPLER_API sampler_chain *sampler_reply_chain(sampler_reply *reply);

/*
 * Fills in the next event, whose `size` must be set. After the finish, it gives that again. No
 * output makes it fail: what does not fit the format is text, or an unfinished call. It fails for
 * want of memory, if a prefill or a healing has left the budget too small, or if a banned phrase
 * must be taken back and a stage has no rollback.
 */
SAMPLER_API sampler_status sampler_reply_next(sampler_reply *reply, sampler_event *event);

/*
 * For an engine that can give no more tokens, as when its context is full. The reply releases what
 * it holds back, and finishes as if the limit on tokens were reached.
 */
SAMPLER_API void sampler_reply_cut_off(sampler_reply *reply);

/*
 * Appends a stage named "banned_phrases", which keeps these texts out of the output in any
 * tokenisation and in either case of ASCII letters. It bans no special token. Put it after a
 * grammar and before any filter.
 *
 * With `rewinds` it needs a reply, which takes a phrase back once it is whole. Without, it masks
 * each token that would complete one. Where the stages before it allow nothing else, a phrase
 * stays.
 */
SAMPLER_API sampler_status sampler_chain_add_banned_phrases(sampler_chain *chain,
                                                            const sampler_vocab *vocab,
                                                            const sampler_text *phrases,
                                                            size_t count, bool rewinds);

#ifdef __cplusplus
}
#endif

#endif
