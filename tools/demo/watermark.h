/* The demo's watermark: one text with it and one without, and what the detector says of each. */
#ifndef WATERMARK_H
#define WATERMARK_H

#include <stdint.h>

/* `isa` may be NULL, as for make_chain. */
void show_watermark(uint64_t seed, const char *isa);

#endif
