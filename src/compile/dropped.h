/* The list of the places where a schema was not taken by the letter: sampler_grammar_dropped. */
#ifndef SPL_COMPILE_DROPPED_H
#define SPL_COMPILE_DROPPED_H

#include "base/memory.h"

/* Makes a buffer of strings, end to end, ready for look-up by index. False if memory runs out. */
bool spl_index_dropped(spl_buffer *dropped, const sampler_allocator *allocator);

#endif
