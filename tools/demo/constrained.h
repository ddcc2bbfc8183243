/* The demo's constrained run: one answer, generated without a grammar and then with one. */
#ifndef CONSTRAINED_H
#define CONSTRAINED_H

#include <stdint.h>

/* `isa` may be NULL, as for make_chain. */
void show_constrained(const char *chain_text, uint64_t seed, const char *isa);

#endif
