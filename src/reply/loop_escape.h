/* Getting a reply out of a loop without finishing it, in the ways that its flags allow. */
#ifndef SPL_REPLY_LOOP_ESCAPE_H
#define SPL_REPLY_LOOP_ESCAPE_H

#include "reply/reply.h"

/* Tells whether the reply `*goes_on`. It fails only if memory runs out, and then changes nothing.
 */
sampler_status spl_escape_loop(sampler_reply *reply, bool *goes_on);

#endif
