#include "model.h"

#include "tool.h"

#include <stdlib.h>
#include <string.h>

static void log_errors(enum ggml_log_level level, const char *text, void *context)
{
    (void)context;
    if (level == GGML_LOG_LEVEL_ERROR)
        fputs(text, stderr);
}

/* The prompt as a user's turn, for free(). NULL if the model has no chat template. */
static char *apply_template(const struct llama_model *weights, const char *prompt)
{
    const char *template = llama_model_chat_template(weights, NULL);
    if (!template)
        return NULL;
    llama_chat_message turn = {.role = "user", .content = prompt};
    int32_t length = llama_chat_apply_template(template, &turn, 1, true, NULL, 0);
    if (length < 0)
        die("llama.cpp does not know this model's chat template; write it out, and add --raw");

    char *text = allocate((size_t)length + 1, 1);
    llama_chat_apply_template(template, &turn, 1, true, text, length);
    return text;
}

static void tokenize_prompt(struct model *model, const char *text)
{
    int32_t length = (int32_t)strlen(text);
    int32_t count = -llama_tokenize(model->vocab, text, length, NULL, 0, true, true);
    model->prompt = allocate((size_t)count + 1, sizeof *model->prompt);
    llama_tokenize(model->vocab, text, length, model->prompt, count, true, true);

    if (count == 0 && llama_vocab_bos(model->vocab) != LLAMA_TOKEN_NULL)
        model->prompt[count++] = llama_vocab_bos(model->vocab);
    if (count == 0)
        die("the prompt is empty");
    model->prompt_length = count;
}

static void create_context(struct model *model, const struct options *options)
{
    int32_t limit = llama_model_n_ctx_train(model->weights);
    if (model->prompt_length >= limit)
        die("the prompt has %d tokens, and the model's context only %d", model->prompt_length,
            limit);
    model->room = limit - model->prompt_length;
    if (model->room > options->max_tokens)
        model->room = options->max_tokens;

    struct llama_context_params parameters = llama_context_default_params();
    parameters.n_ctx = (uint32_t)(model->prompt_length + model->room);
    parameters.n_batch = parameters.n_ctx;
    parameters.n_threads = options->threads;
    parameters.n_threads_batch = options->threads;
    model->context = llama_init_from_model(model->weights, parameters);
    if (!model->context)
        die("llama.cpp cannot create a context of %u tokens", parameters.n_ctx);
}

struct model model_open(const struct options *options)
{
    if (!options->verbose)
        llama_log_set(log_errors, NULL);
    llama_backend_init();

    const char *path = options->model_path;
    struct model model = {.weights =
                              llama_model_load_from_file(path, llama_model_default_params())};
    if (!model.weights)
        die("%s: llama.cpp cannot load it", path);
    model.vocab = llama_model_get_vocab(model.weights);
    if (llama_model_has_encoder(model.weights) ||
        llama_vocab_type(model.vocab) == LLAMA_VOCAB_TYPE_NONE)
        die("%s: not a model that continues text", path);

    char *chat = options->raw ? NULL : apply_template(model.weights, options->prompt);
    tokenize_prompt(&model, chat ? chat : options->prompt);
    free(chat);
    create_context(&model, options);
    return model;
}

void model_close(struct model *model)
{
    free(model->prompt);
    llama_free(model->context);
    llama_model_free(model->weights);
    llama_backend_free();
}

void model_evaluate(const struct model *model, llama_token *tokens, int32_t count)
{
    if (count > 0 && llama_decode(model->context, llama_batch_get_one(tokens, count)) != 0)
        die("llama.cpp cannot evaluate the model");
    /* On a GPU, the wait would otherwise count as sampling. */
    llama_synchronize(model->context);
}

void model_keep(const struct model *model, int32_t count)
{
    if (!llama_memory_seq_rm(llama_get_memory(model->context), 0, count, -1))
        die("llama.cpp cannot rewind this model");
}

void model_print(const struct model *model, llama_token token)
{
    char unused;
    int32_t length = -llama_token_to_piece(model->vocab, token, &unused, 0, 0, false);
    char *text = allocate((size_t)length + 1, 1);
    llama_token_to_piece(model->vocab, token, text, length, 0, false);
    fwrite(text, 1, (size_t)length, stdout);
    fflush(stdout);
    free(text);
}
