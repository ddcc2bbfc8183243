/* A model under llama.cpp, and one sequence in it. Failures are fatal. */
#ifndef MODEL_H
#define MODEL_H

#include "options.h"

#include <llama.h>

struct model {
    struct llama_model *weights;
    const struct llama_vocab *vocab;
    struct llama_context *context;
    llama_token *prompt; /* never empty */
    int32_t prompt_length;
    int32_t room; /* how many tokens may follow the prompt */
};

/* Loads the model and tokenizes the prompt. It evaluates nothing yet. */
struct model model_open(const struct options *options);
void model_close(struct model *model);

/* Appends to the sequence, and returns when the logits after the last token are ready. */
void model_evaluate(const struct model *model, llama_token *tokens, int32_t count);

/* Forgets all but the first `count` tokens of the sequence. */
void model_keep(const struct model *model, int32_t count);

/* Writes the token's text to stdout at once. A special token has none. */
void model_print(const struct model *model, llama_token token);

#endif
