/* What the command-line tools share. Unlike the library, they stop at the first failure. */
#ifndef TOOL_H
#define TOOL_H

#include <sampler.h>

#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define DEFAULT_FILTERS "top_k(40) | top_p(0.95) | min_p(0.05) | temperature(0.8)"
#define DEFAULT_CHAIN DEFAULT_FILTERS " | dist"

#ifdef __GNUC__
#define LIKE_PRINTF __attribute__((format(printf, 1, 2)))
#else
#define LIKE_PRINTF
#endif

struct bytes {
    const unsigned char *data;
    size_t size;
};

/* Prints the message to stderr and exits with status 1. */
LIKE_PRINTF _Noreturn void die(const char *format, ...);

/* Dies with the chain's message unless `status` is SAMPLER_OK. */
void require_ok(const sampler_chain *chain, sampler_status status);

/* A chain from its text, on `isa` or, if that is NULL, the best. Dies pointing at a mistake. */
sampler_chain *make_chain(const char *text, size_t vocab_size, uint64_t seed, const char *isa);

/* Zeroed memory for free(). Never NULL. */
void *allocate(size_t count, size_t size);

/* The whole file, which may be a pipe, for free(). A NUL follows its `*size` bytes. */
char *read_file(const char *path, size_t *size);

bool asks_for_help(const char *argument);

/* The value that follows the option argv[*index]. Steps over it, or dies if there is none. */
const char *option_value(char **argv, int *index);

/* The same, as a whole number in [least, most]. */
uint64_t option_integer(char **argv, int *index, uint64_t least, uint64_t most);

bool ends_with(const char *text, const char *suffix);
bool is_terminal(FILE *stream);

/* Microseconds since some fixed moment. */
double now_us(void);

/* Sorts `values`, and returns the smallest that `share` of them do not exceed. */
double percentile(double *values, size_t count, double share);

/* For printf: grouped(128256).text is "128,256". */
struct grouped {
    char text[32];
};
struct grouped grouped(size_t number);

#endif
