/* The calls of libsampler that a contender makes, so that two revisions can share one process. */
#ifndef CALLS_H
#define CALLS_H

#include <sampler.h>

#define EACH_CALL(X)                                                                               \
    X(chain_accept)                                                                                \
    X(chain_add_mask)                                                                              \
    X(chain_error)                                                                                 \
    X(chain_find)                                                                                  \
    X(chain_free)                                                                                  \
    X(chain_insert)                                                                                \
    X(chain_new)                                                                                   \
    X(chain_parse)                                                                                 \
    X(chain_prompt)                                                                                \
    X(chain_reserve)                                                                               \
    X(chain_sample_row)                                                                            \
    X(chain_set_isa)                                                                               \
    X(grammar_free)                                                                                \
    X(grammar_new)                                                                                 \
    X(stage_new_grammar)                                                                           \
    X(vocab_free)                                                                                  \
    X(vocab_new)

struct calls {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator */
#define DECLARE_CALL(name) __typeof__(sampler_##name) *name;
    EACH_CALL(DECLARE_CALL)
};

/* Of the library that this program is linked with. */
extern const struct calls linked_calls;

/* Of the shared library at `path`, which stays loaded. Dies if it is no libsampler. */
struct calls load_calls(const char *path);

#endif
