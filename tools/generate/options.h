/* The command line of the generator. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <sampler.h>

/* Who samples, and how. */
enum route { ROUTE_DIRECT, ROUTE_ADAPTER, ROUTE_LLAMA, ROUTE_LLAMA_REDRAW };

/* A file that was read whole, with a NUL after it. `path` is NULL if none was named. */
struct file {
    const char *path;
    char *bytes;
    size_t length;
};

struct options {
    const char *prompt, *model_path;
    bool raw, verbose;
    bool finishes_within, takes_every_step;
    int32_t max_tokens, threads;

    enum route route;
    uint64_t seed;
    const char *chain; /* NULL means the preset */
    sampler_preset preset;
    struct file request;
    const char *format;
    sampler_syntax syntax;
    struct file grammar;
    bool compact, spaced;

    /* Its `size` is 0 if there is none. The keys are set from `key`, once all is parsed. */
    sampler_watermark watermark;
    uint64_t key;
};

/* Exits on --help, and dies on a mistake. */
struct options options_parse(int argc, char **argv);
void options_free(struct options *options);

const char *route_name(enum route route);

#endif
