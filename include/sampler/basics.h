/*
 * What every part of the API shares: the version, statuses, errors, allocators and limits.
 */
#ifndef SAMPLER_BASICS_H
#define SAMPLER_BASICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SAMPLER_VERSION_MAJOR 0
#define SAMPLER_VERSION_MINOR 2
#define SAMPLER_VERSION_PATCH 0
#define SAMPLER_VERSION "0.2.0"

/* Define SAMPLER_BUILD_DLL to build a Windows DLL. A program that uses one defines nothing. */
#ifndef SAMPLER_API
#if defined(_WIN32) && defined(SAMPLER_BUILD_DLL)
#define SAMPLER_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define SAMPLER_API __attribute__((visibility("default")))
#else
#define SAMPLER_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t sampler_token;
typedef int32_t sampler_status;

enum {
    SAMPLER_OK,
    SAMPLER_ERROR_INVALID,      /* an argument is out of range, or the call is out of place */
    SAMPLER_ERROR_NO_MEMORY,    /* the allocator returned NULL */
    SAMPLER_ERROR_NO_CANDIDATE, /* no live token is left */
    SAMPLER_ERROR_REJECTED,     /* a stage refuses the token */
    SAMPLER_ERROR_SYNTAX,       /* a text is malformed */
    SAMPLER_ERROR_UNSUPPORTED,  /* this stage or this CPU cannot do it */
    SAMPLER_ERROR_LIMIT,        /* a documented limit was passed */
    SAMPLER_ERROR_NEED_FULL_ROW /* a sparse row is not enough for this step */
};

enum { SAMPLER_NO_TOKEN = -1 };

enum {
    SAMPLER_MAX_VOCAB = 1 << 24,   /* tokens in a vocabulary */
    SAMPLER_MAX_HISTORY = 1 << 28, /* tokens in a history */
    SAMPLER_MAX_STAGES = 4096,     /* stages side by side in one chain */
    SAMPLER_MAX_NESTING = 256      /* levels of anything that nests */
};

/* `line` and `column` count from 1, and are 0 unless the cause lies in a text. */
typedef struct sampler_error {
    sampler_status status;
    uint32_t line, column;
    char message[256];
} sampler_error;

/* `allocate` returns memory aligned as by malloc, or NULL. `release` gets the size back. */
typedef struct sampler_allocator {
    size_t size;
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *memory, size_t bytes);
    void *context;
} sampler_allocator;

/* Tokens, oldest first. A negative id is a placeholder, as for an image; no penalty counts it. */
typedef struct sampler_history {
    const sampler_token *tokens;
    const bool *is_prompt; /* one flag a token; NULL means that all are output */
    size_t count;
} sampler_history;

/* Candidates as two parallel arrays. `sorted` says that they are in rank order. */
typedef struct sampler_array {
    sampler_token *tokens;
    float *logits;
    size_t count;
    bool sorted;
} sampler_array;

/* UTF-8 that need not end in NUL. */
typedef struct sampler_text {
    const char *bytes;
    size_t length;
} sampler_text;

/* Some tokens in a row. Only a sequence bias reads `amount`. */
typedef struct sampler_sequence {
    const sampler_token *tokens;
    size_t count;
    float amount;
} sampler_sequence;

typedef struct sampler_chain sampler_chain;
typedef struct sampler_grammar sampler_grammar;
typedef struct sampler_matcher sampler_matcher;
typedef struct sampler_stage sampler_stage;
typedef struct sampler_set sampler_set;
typedef struct sampler_vocab sampler_vocab;
typedef struct sampler_vtable sampler_vtable;
typedef struct sampler_workspace sampler_workspace;

/* The SAMPLER_VERSION that the library was built with. */
SAMPLER_API const char *sampler_version(void);

/* The status in a few words, such as "no candidate". */
SAMPLER_API const char *sampler_status_name(sampler_status status);

/*
 * The softmax and log-softmax of `count` logits. `out` may be `logits` itself. They allocate
 * nothing, and fail with SAMPLER_ERROR_NO_CANDIDATE if no logit is live.
 */
SAMPLER_API sampler_status sampler_softmax(const float *logits, size_t count, float *out);
SAMPLER_API sampler_status sampler_log_softmax(const float *logits, size_t count, float *out);

#ifdef __cplusplus
}
#endif

#endif
