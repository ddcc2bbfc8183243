/* Whatever is timed on a row: the floor, libsampler on one instruction set, or a peer. */
#ifndef CONTENDER_H
#define CONTENDER_H

#include <sampler.h>

/* One sequence to generate. */
struct task {
    const char *chain; /* as text */
    size_t width;
    uint64_t seed;
    const sampler_token *prompt;
    size_t prompt_length;
    size_t most_steps;
    const sampler_token *script; /* NULL, or a token for each step to accept in place of its draw */
};

enum role { ROLE_FLOOR, ROLE_LIBRARY, ROLE_PEER };

struct contender {
    const char *name;
    enum role role;

    /* Returns the state for the other two, or NULL if the contender lacks one of the stages. */
    void *(*start)(const struct contender *self, const struct task *task);

    /* The timed part: all that an engine would do between one row and the next. */
    void (*step)(void *state, const float *row, size_t width);
    void (*stop)(void *state);
};

/* One vector read of the row, and the instruction set that it uses here. */
extern const struct contender floor_contender;
const char *floor_isa(void);

/* libsampler on each instruction set, best first, and whether this CPU can run that one. */
extern const struct contender library_contenders[];
extern const size_t library_contender_count;
bool library_can_run(const struct contender *contender);

/* Ends with NULL. A program links either peers_none.c or peers_llama.c. */
extern const struct contender *const peer_contenders[];

#endif
