/*
 * From a request's messages to tokens. A message's text must never become a special token. So the
 * chat template gets a placeholder for each, and its own text is tokenized apart from theirs.
 *
 * llama.cpp's C interface runs no Jinja and knows nothing of tools, so those are written into the
 * messages here, in Hermes's format.
 */
#include "server.h"
#include "tool.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <string.h>

#define PLACEHOLDER "\x1F"

static void add_string(struct evbuffer *text, const char *string)
{
    evbuffer_add_printf(text, "%s", string ? string : "");
}

static void add_json(struct evbuffer *text, const json_t *value)
{
    char *json = json_dumps(value, JSON_ENCODE_ANY);
    add_string(text, json);
    free(json);
}

static void add_tools(struct evbuffer *text, const json_t *tools)
{
    add_string(text, "You can call these functions:\n<tools>");
    add_json(text, tools);
    add_string(text, "</tools>\nWrite each call as <tool_call>\n"
                     "{\"name\": <name>, \"arguments\": <object>}\n</tool_call>");
}

/* False if it has a part that is not text. */
static bool add_content(struct evbuffer *text, const json_t *message)
{
    const json_t *content = json_object_get(message, "content");
    add_string(text, json_string_value(content));
    for (size_t i = 0; i < json_array_size(content); i++) {
        const char *part = json_string_value(json_object_get(json_array_get(content, i), "text"));
        if (!part)
            return false;
        add_string(text, part);
    }

    const json_t *calls = json_object_get(message, "tool_calls");
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *function = json_object_get(json_array_get(calls, i), "function");
        add_string(text, "<tool_call>\n{\"name\": ");
        add_json(text, json_object_get(function, "name"));
        add_string(text, ", \"arguments\": ");
        add_string(text, json_string_value(json_object_get(function, "arguments")));
        add_string(text, "}\n</tool_call>");
    }
    return true;
}

/* NULL, or what is wrong with it. */
static const char *read_message(const json_t *message, llama_chat_message *turn,
                                struct evbuffer *text)
{
    static const struct {
        const char *role, *in_template, *before, *after;
    } roles[] = {
        {"system", "system", "", ""},
        {"developer", "system", "", ""},
        {"user", "user", "", ""},
        {"assistant", "assistant", "", ""},
        {"tool", "user", "<tool_response>\n", "\n</tool_response>"},
    };
    const char *role = json_string_value(json_object_get(message, "role"));
    for (size_t i = 0; role && i < COUNT_OF(roles); i++) {
        if (strcmp(role, roles[i].role) != 0)
            continue;
        *turn = (llama_chat_message){roles[i].in_template, PLACEHOLDER};
        add_string(text, roles[i].before);
        bool is_text = add_content(text, message);
        add_string(text, roles[i].after);
        return is_text ? NULL : "messages: only text is supported";
    }
    return "messages: a role must be system, developer, user, assistant or tool";
}

/* It leaves room for one token of output. */
static bool add_tokens_of(struct job *job, const char *text, size_t length, bool is_template)
{
    struct choice *choice = &job->choices[0];
    int32_t room = (int32_t)(job->server->slot_length - 1 - choice->count);
    int32_t count =
        llama_tokenize(job->server->pieces, length > 0 ? text : "", (int32_t)length,
                       choice->tokens + choice->count, room, choice->count == 0, is_template);
    choice->count += count > 0 ? (size_t)count : 0;
    return count >= 0;
}

static const char *tokenize_turns(struct job *job, const llama_chat_message *turns,
                                  struct evbuffer *const *texts, size_t count)
{
    const char *template = llama_model_chat_template(job->server->weights, NULL);
    int32_t length = llama_chat_apply_template(template, turns, count, true, NULL, 0);
    if (length < 0)
        return "llama.cpp does not know the model's chat template";
    char *frame = allocate((size_t)length + 1, 1);
    llama_chat_apply_template(template, turns, count, true, frame, length);

    bool fits = true;
    const char *rest = frame;
    for (size_t i = 0; fits && *rest; i++) {
        size_t plain = strcspn(rest, PLACEHOLDER);
        fits = add_tokens_of(job, rest, plain, true);
        rest += plain;
        if (fits && *rest && i < count)
            fits = add_tokens_of(job, (const char *)evbuffer_pullup(texts[i], -1),
                                 evbuffer_get_length(texts[i]), false);
        rest += *rest != '\0';
    }
    free(frame);
    return fits ? NULL : "messages: the prompt does not fit in a slot's context";
}

const char *build_prompt(struct job *job, const json_t *request)
{
    const json_t *messages = json_object_get(request, "messages");
    const json_t *tools = json_object_get(request, "tools");
    if (json_array_size(messages) == 0)
        return "messages: must be an array with a message in it";
    size_t first = json_array_size(tools) > 0;
    size_t count = first + json_array_size(messages);
    llama_chat_message *turns = allocate(count, sizeof *turns);
    struct evbuffer **texts = allocate(count, sizeof(struct evbuffer *));

    const char *mistake = NULL;
    for (size_t i = 0; i < count; i++) {
        texts[i] = evbuffer_new();
        if (!texts[i])
            die("out of memory");
        if (i < first) {
            turns[i] = (llama_chat_message){"system", PLACEHOLDER};
            add_tools(texts[i], tools);
        } else if (!mistake) {
            mistake = read_message(json_array_get(messages, i - first), &turns[i], texts[i]);
        }
    }
    mistake = mistake ? mistake : tokenize_turns(job, turns, texts, count);
    for (size_t i = 0; i < count; i++)
        evbuffer_free(texts[i]);
    free(texts);
    free(turns);
    return mistake;
}
