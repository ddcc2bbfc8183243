/*
 * An example server of chat completions over llama.cpp, to copy from. It has one thread: libevent
 * takes requests, and between its turns the engine takes one step for all the slots together.
 *
 *     main.c       the command line, the model and the socket
 *     requests.c   from HTTP to a job in the queue
 *     prompt.c     from a request's messages to tokens
 *     engine.c     the slots, and one batch a step
 *     sampling.c   all that it does about sampling, constraints and parsing
 *     responses.c  from a reply's events to OpenAI's JSON
 */
#ifndef SERVER_H
#define SERVER_H

#include <sampler_llama.h>

#include <event2/event.h>
#include <event2/http.h>
#include <jansson.h>

enum { MAX_SLOTS = 16, MAX_TOP_LOGPROBS = 20 };

/* How the model writes calls. prompt.c teaches it the same. */
#define MODEL_FORMAT "hermes"

/* One of the `n` answers to a request. While it runs, it has a slot. */
struct choice {
    struct job *job;
    sampler_reply *reply;
    llama_token *tokens; /* the prompt and then the output, with room for a slot's whole context */
    size_t count;
    size_t evaluated; /* of those, by the model */

    json_t *message;           /* so far, unless it is streamed */
    json_t *logprobs;          /* one for each output token */
    size_t reported;           /* output tokens that events have reached to */
    const char *finish_reason; /* NULL until it has finished */
};

/* A request that has not been answered in full. */
struct job {
    struct job *next; /* in the queue */
    struct server *server;
    struct evhttp_request *http;
    bool is_abandoned; /* the client has gone */
    sampler_error failure;

    json_t *head; /* the members that every response and chunk starts with */
    bool streams, streams_usage, wants_logprobs;
    size_t top_logprobs;
    uint64_t seed;
    size_t prompt_length;
    struct choice choices[MAX_SLOTS];
    size_t choice_count, running;
};

struct server {
    const char *name;
    struct llama_model *weights;
    const struct llama_vocab *pieces;
    struct llama_context *context;
    size_t slot_length; /* in tokens */
    sampler_vocab *vocab;
    sampler_workspace *workspace; /* for all the chains, which never run at the same time */

    struct llama_batch batch;
    struct choice *slots[MAX_SLOTS];
    size_t slot_count;
    struct job *queue;
    struct event *step; /* a timer, which runs take_step after libevent's next turn */
};

/* requests.c: libevent's callbacks, whose context is the server. */
void handle_completion(struct evhttp_request *http, void *server);
void handle_models(struct evhttp_request *http, void *server);
void free_job(struct job *job);

/* prompt.c: fills in the tokens of the first choice. NULL, or what is wrong with the request. */
const char *build_prompt(struct job *job, const json_t *request);

/* engine.c */
void enqueue(struct job *job);
void take_step(evutil_socket_t unused, short events, void *context);

/* sampling.c. On failure these give false, and the job has the cause. */
bool start_replies(struct job *job, const char *body, size_t length);
bool advance(struct choice *choice, const float *logits);

/* Keeps the error of the choice's chain, if it has one yet, and gives false. */
static inline bool fail_with_chain(const struct choice *choice)
{
    if (choice->reply)
        choice->job->failure = *sampler_chain_error_details(sampler_reply_chain(choice->reply));
    return false;
}

/* responses.c */
void send_json(struct evhttp_request *http, int code, json_t *body);
void send_error(struct evhttp_request *http, int code, const char *message);
void start_response(struct job *job);
void note_logprobs(struct choice *choice, const sampler_result *result, const sampler_logprob *top);
void send_event(struct choice *choice, const sampler_event *event);
void end_response(struct job *job);

#endif
