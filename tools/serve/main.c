/* The server's command line, its model and its socket. */
#include "server.h"
#include "tool.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BODY_BYTES = 4 << 20 };

static const char usage[] =
    "Usage: ./run serve [OPTION]...\n"
    "An example server of OpenAI's chat completions, on 127.0.0.1 only.\n"
    "\n"
    "  --model FILE   any GGUF file (default: SmolLM2-135M-Instruct, fetched once)\n"
    "  --port N       0 takes any that is free (default: 8080)\n"
    "  --slots N      sequences that run together (default: 4)\n"
    "  --context N    tokens in each (default: 2048)\n"
    "  --threads N    for the model (default: 2)\n"
    "\n"
    "Or, as the first argument:\n"
    "  --verify       check it with OpenAI's own Python client\n";

struct options {
    const char *model;
    uint64_t port, slots, context, threads;
};

static struct options parse_options(int argc, char **argv)
{
    struct options options = {.port = 8080, .slots = 4, .context = 2048, .threads = 2};
    for (int i = 1; i < argc; i++) {
        if (asks_for_help(argv[i]))
            exit(fputs(usage, stdout) < 0);
        if (strcmp(argv[i], "--model") == 0)
            options.model = option_value(argv, &i);
        else if (strcmp(argv[i], "--port") == 0)
            options.port = option_integer(argv, &i, 0, UINT16_MAX);
        else if (strcmp(argv[i], "--slots") == 0)
            options.slots = option_integer(argv, &i, 1, MAX_SLOTS);
        else if (strcmp(argv[i], "--context") == 0)
            options.context = option_integer(argv, &i, 16, 1 << 20);
        else if (strcmp(argv[i], "--threads") == 0)
            options.threads = option_integer(argv, &i, 1, 512);
        else
            die("unknown option '%s'; see --help", argv[i]);
    }
    if (!options.model)
        die("--model is missing; see --help");
    return options;
}

static void log_errors(enum ggml_log_level level, const char *text, void *context)
{
    (void)context;
    if (level == GGML_LOG_LEVEL_ERROR)
        fputs(text, stderr);
}

static void load_model(struct server *server, const struct options *options)
{
    llama_log_set(log_errors, NULL);
    llama_backend_init();
    server->name = basename(options->model);
    server->weights = llama_model_load_from_file(options->model, llama_model_default_params());
    if (!server->weights)
        die("%s: llama.cpp cannot load it", options->model);
    server->pieces = llama_model_get_vocab(server->weights);
    server->slot_count = options->slots;
    server->slot_length = options->context;

    struct llama_context_params parameters = llama_context_default_params();
    parameters.n_seq_max = (uint32_t)options->slots;
    parameters.n_ctx = parameters.n_batch = (uint32_t)(options->slots * options->context);
    parameters.n_threads = parameters.n_threads_batch = (int32_t)options->threads;
    server->context = llama_init_from_model(server->weights, parameters);
    if (!server->context)
        die("llama.cpp cannot create a context of %u tokens", parameters.n_ctx);
    server->batch = llama_batch_init((int32_t)parameters.n_batch, 0, 1);

    sampler_error error;
    server->vocab = sampler_llama_vocab_new(server->pieces, &error);
    if (server->vocab)
        server->workspace = sampler_workspace_new(sampler_vocab_size(server->vocab), NULL, &error);
    if (!server->workspace)
        die("%s", error.message);
}

static void listen_on_loopback(struct evhttp *http, uint16_t port)
{
    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", port);
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    if (!bound ||
        getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &size))
        die("cannot listen on port %u; see --port", port);
    printf("Listening at http://127.0.0.1:%u/v1\n", ntohs(address.sin_port));
    fflush(stdout);
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    static struct server server;
    load_model(&server, &options);

    signal(SIGPIPE, SIG_IGN);
    struct event_base *base = event_base_new();
    struct evhttp *http = base ? evhttp_new(base) : NULL;
    server.step = http ? evtimer_new(base, take_step, &server) : NULL;
    if (!server.step)
        die("libevent cannot start");
    evhttp_set_max_body_size(http, MAX_BODY_BYTES);
    evhttp_set_cb(http, "/v1/chat/completions", handle_completion, &server);
    evhttp_set_cb(http, "/v1/models", handle_models, &server);
    listen_on_loopback(http, (uint16_t)options.port);
    return event_base_dispatch(base) != 0;
}
