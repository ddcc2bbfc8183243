/* The moves that sampler_reply_next is made of, which loading a reply makes again. */
#ifndef SPL_REPLY_NEXT_H
#define SPL_REPLY_NEXT_H

#include "reply/reply.h"

/* Goes back to before the transcript's first token. */
void spl_reply_start_over(sampler_reply *reply);

/*
 * These three fail only if memory runs out, with the chain's error. The prefill comes before the
 * first token, and nothing is read until parsing has left the event's kind SAMPLER_EVENT_NONE.
 */
sampler_status spl_reply_read_prefill(sampler_reply *reply);
sampler_status spl_reply_read_token(sampler_reply *reply, bool is_end);
sampler_status spl_reply_parse(sampler_reply *reply, sampler_event *event);

/* Looks for loops afresh, from the next token on. */
void spl_reply_forget_loop(sampler_reply *reply);

/* Reading a token does this itself, at an end token or a stop string. */
void spl_reply_finish(sampler_reply *reply, int32_t finish);

#endif
