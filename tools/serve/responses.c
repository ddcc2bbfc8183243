/*
 * From a reply's events to OpenAI's JSON. Each event becomes a *delta*, which is either streamed at
 * once or merged into the choice's message.
 */
#include "server.h"
#include "tool.h"

#include <event2/buffer.h>
#include <math.h>
#include <string.h>

static int add_to_buffer(const char *bytes, size_t length, void *buffer)
{
    return evbuffer_add(buffer, bytes, length);
}

/* Takes `body`, as all the functions here take the JSON that they are given. */
void send_json(struct evhttp_request *http, int code, json_t *body)
{
    evhttp_add_header(evhttp_request_get_output_headers(http), "Content-Type", "application/json");
    json_dump_callback(body, add_to_buffer, evhttp_request_get_output_buffer(http), JSON_COMPACT);
    json_decref(body);
    evhttp_send_reply(http, code, NULL, NULL);
}

static json_t *describe_error(const char *message)
{
    return json_pack("{s{so?}}", "error", "message", json_string(message));
}

void send_error(struct evhttp_request *http, int code, const char *message)
{
    send_json(http, code, describe_error(message));
}

/* NULL ends the stream. */
static void send_chunk(const struct job *job, json_t *chunk)
{
    struct evbuffer *line = evbuffer_new();
    if (!line)
        die("out of memory");
    evbuffer_add_printf(line, "data: %s", chunk ? "" : "[DONE]");
    if (chunk)
        json_dump_callback(chunk, add_to_buffer, line, JSON_COMPACT);
    evbuffer_add_printf(line, "\n\n");
    evhttp_send_reply_chunk(job->http, line);
    evbuffer_free(line);
    json_decref(chunk);
}

static json_t *describe_response(const struct job *job, json_t *choices)
{
    json_t *response = json_copy(job->head);
    json_object_set_new(response, "choices", choices);
    return response;
}

/* ---- Log-probabilities ---------------------------------------------------------------------- */

/* A token that is only a part of a character has its bytes, and U+FFFD for its text. */
static json_t *describe_token(const struct job *job, sampler_token token, float logprob)
{
    sampler_piece piece = sampler_vocab_piece(job->server->vocab, token);
    json_t *text = json_stringn(piece.bytes, piece.length);
    json_t *bytes = json_array();
    for (size_t i = 0; i < piece.length; i++)
        json_array_append_new(bytes, json_integer((unsigned char)piece.bytes[i]));
    return json_pack("{so sf so}", "token", text ? text : json_string("\xEF\xBF\xBD"), "logprob",
                     fmax(logprob, -9999), "bytes", bytes);
}

void note_logprobs(struct choice *choice, const sampler_result *result, const sampler_logprob *top)
{
    const struct job *job = choice->job;
    if (!job->wants_logprobs)
        return;
    json_t *entry = describe_token(job, result->token, result->raw_logprob);
    json_t *rivals = json_array();
    for (size_t i = 0; i < result->top_raw_count; i++)
        json_array_append_new(rivals, describe_token(job, top[i].token, top[i].logprob));
    json_object_set_new(entry, "top_logprobs", rivals);

    /* After a rewind, it takes the place of one that was taken back. */
    size_t index = choice->count - job->prompt_length - 1;
    if (json_array_set(choice->logprobs, index, entry) != 0)
        json_array_append(choice->logprobs, entry);
    json_decref(entry);
}

/* With the log-probabilities of the output tokens from `first` up to those that are reported. */
static json_t *describe_choice(const struct choice *choice, const char *key, json_t *content,
                               size_t first)
{
    json_t *logprobs = choice->job->wants_logprobs ? json_pack("{s[]}", "content") : NULL;
    for (size_t i = first; logprobs && i < choice->reported; i++)
        json_array_append(json_object_get(logprobs, "content"),
                          json_array_get(choice->logprobs, i));
    return json_pack("{sI so so? ss?}", "index", (json_int_t)(choice - choice->job->choices), key,
                     content, "logprobs", logprobs, "finish_reason", choice->finish_reason);
}

/* ---- Events --------------------------------------------------------------------------------- */

static json_t *describe_event(const struct choice *choice, const sampler_event *event)
{
    const struct job *job = choice->job;
    json_t *text = json_stringn(event->text.bytes, event->text.length);
    json_int_t index = (json_int_t)event->number;
    if (event->kind == SAMPLER_EVENT_CALL) {
        json_t *id = json_sprintf("%s-%td-%zu", json_string_value(json_object_get(job->head, "id")),
                                  choice - job->choices, event->number);
        return json_pack("{s[{sI so ss s{so ss}}]}", "tool_calls", "index", index, "id", id, "type",
                         "function", "function", "name", text, "arguments", "");
    }
    if (event->kind == SAMPLER_EVENT_ARGUMENTS)
        return json_pack("{s[{sI s{so}}]}", "tool_calls", "index", index, "function", "arguments",
                         text);
    return json_pack("{so}", event->kind == SAMPLER_EVENT_TEXT ? "content" : "reasoning_content",
                     text);
}

/* Strings are joined, and an entry of an array goes to the place that its index gives. */
static void merge_delta(json_t *message, json_t *delta)
{
    const char *key;
    json_t *added;
    json_object_foreach(delta, key, added)
    {
        json_t *kept = json_object_get(message, key);
        json_t *entry = json_array_get(added, 0);
        json_t *same =
            json_array_get(kept, (size_t)json_integer_value(json_object_get(entry, "index")));
        if (json_is_string(kept))
            json_object_set_new(message, key,
                                json_pack("s%+%", json_string_value(kept), json_string_length(kept),
                                          json_string_value(added), json_string_length(added)));
        else if (json_is_object(kept) || same)
            merge_delta(same ? same : kept, same ? entry : added);
        else if (json_is_array(kept))
            json_array_append(kept, entry);
        else
            json_object_set(message, key, added);
    }
}

static void send_delta(struct choice *choice, json_t *delta, size_t reached)
{
    size_t first = choice->reported;
    choice->reported = reached;
    if (choice->job->streams) {
        json_t *choices = json_pack("[o]", describe_choice(choice, "delta", delta, first));
        send_chunk(choice->job, describe_response(choice->job, choices));
        return;
    }
    merge_delta(choice->message, delta);
    json_decref(delta);
}

void send_event(struct choice *choice, const sampler_event *event)
{
    static const char *const reasons[] = {
        [SAMPLER_FINISH_END] = "stop",      [SAMPLER_FINISH_STOP] = "stop",
        [SAMPLER_FINISH_LENGTH] = "length", [SAMPLER_FINISH_CALLS] = "tool_calls",
        [SAMPLER_FINISH_LOOP] = "length",
    };
    bool is_last = event->kind == SAMPLER_EVENT_FINISH;
    choice->finish_reason = is_last ? reasons[event->finish] : NULL;
    send_delta(choice, is_last ? json_object() : describe_event(choice, event), event->tokens);
}

/* ---- The whole response --------------------------------------------------------------------- */

void start_response(struct job *job)
{
    if (job->streams) {
        evhttp_add_header(evhttp_request_get_output_headers(job->http), "Content-Type",
                          "text/event-stream");
        evhttp_send_reply_start(job->http, HTTP_OK, NULL);
    }
    for (size_t i = 0; i < job->choice_count; i++)
        send_delta(&job->choices[i], json_pack("{ss sn}", "role", "assistant", "content"), 0);
}

static json_t *describe_whole_response(const struct job *job)
{
    json_t *choices = json_array();
    json_int_t output = 0;
    for (const struct choice *each = job->choices; each < job->choices + job->choice_count;
         each++) {
        output += (json_int_t)each->reported;
        if (!job->streams)
            json_array_append_new(choices,
                                  describe_choice(each, "message", json_incref(each->message), 0));
    }
    json_t *response = describe_response(job, choices);
    json_int_t prompt = (json_int_t)job->prompt_length;
    json_object_set_new(response, "usage",
                        json_pack("{sI sI sI}", "prompt_tokens", prompt, "completion_tokens",
                                  output, "total_tokens", prompt + output));
    return response;
}

/* libevent frees a request when its reply ends, also one whose client has gone. */
void end_response(struct job *job)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(job->http);
    if (connection)
        evhttp_connection_set_closecb(connection, NULL, NULL);
    bool has_failed = job->failure.status != SAMPLER_OK;
    json_t *last = has_failed ? describe_error(job->failure.message) : describe_whole_response(job);
    if (!job->streams) {
        send_json(job->http, has_failed ? HTTP_INTERNAL : HTTP_OK, last);
        return;
    }
    if (has_failed || job->streams_usage)
        send_chunk(job, json_incref(last));
    json_decref(last);
    send_chunk(job, NULL);
    evhttp_send_reply_end(job->http);
}
