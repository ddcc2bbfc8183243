/* From an HTTP request to a job in the queue. The library reads the fields that are not here. */
#include "server.h"
#include "tool.h"

#include <event2/buffer.h>
#include <event2/util.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static uint64_t random_number(void)
{
    uint64_t number = 0;
    evutil_secure_rng_get_bytes(&number, sizeof number);
    return number;
}

/* A member that is absent or null leaves `*count` as it is. */
static bool read_count(const json_t *request, const char *key, size_t least, size_t most,
                       size_t *count)
{
    const json_t *value = json_object_get(request, key);
    if (!value || json_is_null(value))
        return true;
    *count = (size_t)json_integer_value(value);
    return json_is_integer(value) && *count >= least && *count <= most;
}

/* NULL, or what is wrong with it. */
static const char *read_job(struct job *job, const json_t *request)
{
    const struct server *server = job->server;
    const json_t *seed = json_object_get(request, "seed");
    bool has_seed = json_is_integer(seed) && json_integer_value(seed) != -1;
    job->seed = has_seed ? (uint64_t)json_integer_value(seed) : random_number();
    job->streams = json_is_true(json_object_get(request, "stream"));
    job->streams_usage =
        json_is_true(json_object_get(json_object_get(request, "stream_options"), "include_usage"));
    job->wants_logprobs = json_is_true(json_object_get(request, "logprobs"));
    size_t choices = 1;
    if (!read_count(request, "n", 1, server->slot_count, &choices))
        return "n: must be from 1 to the number of slots";
    if (!read_count(request, "top_logprobs", 0, MAX_TOP_LOGPROBS, &job->top_logprobs))
        return "top_logprobs: must be from 0 to 20";

    for (job->choice_count = 0; job->choice_count < choices; job->choice_count++)
        job->choices[job->choice_count] = (struct choice){
            .job = job,
            .tokens = allocate(server->slot_length, sizeof(llama_token)),
            .message = json_object(),
            .logprobs = json_array(),
        };
    const char *mistake = build_prompt(job, request);
    job->prompt_length = job->choices[0].count;
    for (size_t i = 1; i < choices; i++) {
        memcpy(job->choices[i].tokens, job->choices[0].tokens,
               job->prompt_length * sizeof(llama_token));
        job->choices[i].count = job->prompt_length;
    }
    job->head = json_pack("{so ss sI ss}", "id",
                          json_sprintf("chatcmpl-%llx", (unsigned long long)random_number()),
                          "object", job->streams ? "chat.completion.chunk" : "chat.completion",
                          "created", (json_int_t)time(NULL), "model", server->name);
    return mistake;
}

void free_job(struct job *job)
{
    for (size_t i = 0; i < job->choice_count; i++) {
        sampler_reply_free(job->choices[i].reply);
        free(job->choices[i].tokens);
        json_decref(job->choices[i].message);
        json_decref(job->choices[i].logprobs);
    }
    json_decref(job->head);
    free(job);
}

static void abandon(struct evhttp_connection *connection, void *job)
{
    (void)connection;
    ((struct job *)job)->is_abandoned = true;
}

void handle_completion(struct evhttp_request *http, void *server)
{
    struct evbuffer *input = evhttp_request_get_input_buffer(http);
    size_t length = evbuffer_get_length(input);
    const char *body = length > 0 ? (const char *)evbuffer_pullup(input, -1) : "";
    json_error_t error;
    json_t *request = json_loadb(body, length, 0, &error);

    struct job *job = allocate(1, sizeof *job);
    *job = (struct job){.server = server, .http = http};
    const char *mistake = request ? read_job(job, request) : error.text;
    if (!mistake && !start_replies(job, body, length))
        mistake = job->failure.message;
    json_decref(request);
    if (mistake) {
        send_error(http, HTTP_BADREQUEST, mistake);
        free_job(job);
        return;
    }
    evhttp_connection_set_closecb(evhttp_request_get_connection(http), abandon, job);
    enqueue(job);
}

void handle_models(struct evhttp_request *http, void *server)
{
    send_json(http, HTTP_OK,
              json_pack("{ss s[{ss ss}]}", "object", "list", "data", "id",
                        ((const struct server *)server)->name, "object", "model"));
}
