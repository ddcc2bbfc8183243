/* Whatever is timed on a row: the floor, a libsampler on one instruction set, or a peer. */
#ifndef CONTENDER_H
#define CONTENDER_H

#include <sampler.h>

enum logprobs { LOGPROBS_NONE, LOGPROBS_RAW, LOGPROBS_FINAL };

/* What serving adds to a step. All zeros is a plain step on an f32 row. */
struct extras {
    sampler_type type;
    enum logprobs top_20;
    bool is_masked; /* by a grammar, whose cached mask forbids one token in 50 */
};

static inline bool is_plain(struct extras extras)
{
    return extras.type == SAMPLER_F32 && extras.top_20 == LOGPROBS_NONE && !extras.is_masked;
}

/* One sequence to generate. */
struct task {
    const char *chain; /* as text */
    struct extras extras;
    size_t width;
    uint64_t seed;
    const sampler_token *prompt;
    size_t prompt_length;
    bool accepts_prompt; /* which then counts as output */
    size_t most_steps;
    const sampler_token *script; /* NULL, or a token for each step to accept in place of its draw */
};

/* The release is an earlier revision of the library. A peer is given only plain tasks. */
enum role { ROLE_FLOOR, ROLE_LIBRARY, ROLE_RELEASE, ROLE_PEER };

struct contender {
    const char *name;
    enum role role;

    /* Returns the state for the other two, or NULL if the contender lacks one of the stages. */
    void *(*start)(const struct contender *self, const struct task *task);

    /*
     * The timed part: all that an engine would do between one row and the next. The row is at the
     * same address in each step, and may be overwritten.
     */
    void (*step)(void *state, void *row, size_t width);
    void (*stop)(void *state);

    /* Only for the library and the release. */
    const struct calls *calls;
    const char *isa;
};

/* One vector read of the row, and the instruction set that it uses here. */
extern const struct contender floor_contender;
const char *floor_isa(void);

/* The instruction sets of libsampler, best first. */
struct isa_names {
    const char *ours, *in_release; /* the contenders' names; the first is also the library's word */
};
extern const struct isa_names isa_names[];
extern const size_t isa_count;

/* Fills `contender`, unless that library cannot use this instruction set on this CPU. */
bool library_contender(struct contender *contender, const struct calls *calls,
                       const struct isa_names *isa);

/* Ends with NULL. A program links either peers_none.c or peers_all.c. */
extern const struct contender *const peer_contenders[];

#endif
