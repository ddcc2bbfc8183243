/* Rows of logits with what is known of their text. tools/rows/README.md has the file formats. */
#ifndef RECORDING_H
#define RECORDING_H

#include "npy.h"

struct recording {
    const char *name;
    struct rows rows;
    char *labels; /* the text of the .labels file; "" if there is none */
};

/* A piece of the labels, for printf's "%.*s". Its length is 0 if the labels do not say. */
struct label {
    const char *text;
    int length;
};

/* Recording `index` of embedded.h. */
struct recording recording_embedded(size_t index);

/* A .npy file, with the .labels file beside it if there is one. Keeps `path` as its name. */
struct recording recording_load(const char *path);

void recording_free(struct recording *recording);

/* The prompt and a token's text come quoted and escaped, ready to print. */
struct label recording_model(const struct recording *recording);
struct label recording_prompt(const struct recording *recording, size_t row);
struct label recording_token(const struct recording *recording, size_t row, sampler_token token);

/* Appends the tokens of the row's prompt, if they are known, to the chain's history. */
void recording_feed_prompt(const struct recording *recording, size_t row, sampler_chain *chain);

#endif
