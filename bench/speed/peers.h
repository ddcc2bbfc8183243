/* The other engines. Each has a file of its own, which only sampler-bench-peers links. */
#ifndef PEERS_H
#define PEERS_H

#include "contender.h"

extern const struct contender llama_contender, exllamav2_contender, numpy_contender;

#endif
