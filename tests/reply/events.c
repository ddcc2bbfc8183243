#include "reply/events.h"

#include <stdio.h>

sampler_reply *try_reply(sampler_preset preset, const char *json,
                         const sampler_request_options *options, sampler_error *error)
{
    char room[MAX_TEXT];
    sampler_text text = with_double_quotes(json, room, sizeof room);
    return sampler_reply_new(model_vocab_size(), preset, text.bytes, text.length, options, error);
}

sampler_reply *new_reply_with(sampler_preset preset, const char *json,
                              const sampler_request_options *options)
{
    sampler_error error;
    sampler_reply *reply = try_reply(preset, json, options, &error);
    if (!reply)
        fail_msg("%s: %s", json, error.message);
    return reply;
}

sampler_reply *new_reply(const char *format, const char *json)
{
    sampler_request_options options = model_options(format);
    return new_reply_with(OPENAI, json, &options);
}

sampler_reply *without_grammar(sampler_reply *reply)
{
    sampler_chain *chain = sampler_reply_chain(reply);
    assert_string_equal(sampler_stage_name(sampler_chain_stage(chain, 0)), "grammar");
    assert_ok(sampler_chain_remove(chain, 0));
    return reply;
}

static void add_to_line(struct events *events, const char *bytes, size_t length)
{
    assert_true(events->length + length < sizeof events->line);
    memcpy(events->line + events->length, bytes, length);
    events->length += length;
    events->line[events->length] = '\0';
}

static void add_event(struct events *events, const sampler_event *event)
{
    static const char *const kinds[] = {"", "text", "reasoning", "call", "arguments"};
    static const char *const finishes[] = {"", "end", "stop", "length", "calls", "loop"};
    char label[32] = "";
    if (event->kind == SAMPLER_EVENT_FINISH)
        (void)snprintf(label, sizeof label, "[%s]", finishes[event->finish]);
    else if (event->kind < SAMPLER_EVENT_CALL && event->kind != events->last.kind)
        (void)snprintf(label, sizeof label, "[%s]", kinds[event->kind]);
    else if (event->kind == SAMPLER_EVENT_CALL || event->kind != events->last.kind)
        (void)snprintf(label, sizeof label, "[%s %zu]", kinds[event->kind], event->number);
    assert_true(event->text.length > 0 || event->kind == SAMPLER_EVENT_FINISH);
    assert_true(event->text.length == 0 || (*event->text.bytes & 0xC0) != 0x80);
    assert_true(event->tokens >= events->last.tokens);
    add_to_line(events, label, strlen(label));
    add_to_line(events, event->text.bytes, event->text.length);
    events->last = *event;
}

bool read_events(sampler_reply *reply, struct events *events)
{
    while (events->last.kind != SAMPLER_EVENT_FINISH) {
        sampler_event event = {.size = sizeof event};
        assert_ok(sampler_reply_next(reply, &event));
        if (event.kind == SAMPLER_EVENT_NONE)
            return false;
        if (event.kind == SAMPLER_EVENT_REWIND)
            events->taken_back += event.number;
        else
            add_event(events, &event);
    }
    return true;
}

static bool feed_token(sampler_reply *reply, sampler_token token, struct events *events)
{
    sampler_chain *chain = sampler_reply_chain(reply);
    if (read_events(reply, events))
        return true;
    if (sampler_chain_accept(chain, token) != SAMPLER_OK)
        fail_msg("after %s: %s", events->line, sampler_chain_error(chain));
    return read_events(reply, events);
}

static bool feed_cut_text(sampler_reply *reply, const char *text, bool as_bytes,
                          struct events *events)
{
    sampler_token tokens[MAX_TEXT];
    size_t count = tokenize_marked(text, tokens, COUNT_OF(tokens));
    for (size_t i = 0; i < count; i++) {
        sampler_piece piece = sampler_vocab_piece(model_vocab(), tokens[i]);
        if (!as_bytes || piece.flags & SAMPLER_PIECE_END) {
            feed_token(reply, tokens[i], events);
            continue;
        }
        for (size_t j = 0; j < piece.length; j++)
            feed_token(reply, (unsigned char)piece.bytes[j], events);
    }
    return read_events(reply, events);
}

bool feed_text(sampler_reply *reply, const char *text, struct events *events)
{
    return feed_cut_text(reply, text, false, events);
}

void generate(sampler_reply *reply, const float *(*logits_after)(sampler_history history),
              struct events *events)
{
    sampler_chain *chain = sampler_reply_chain(reply);
    for (size_t steps = 0; !read_events(reply, events); steps++) {
        assert_true(steps < MAX_LINE);
        draw_and_accept(chain, logits_after(sampler_chain_history(chain)), model_vocab_size());
    }
}

void check_line(struct place place, const struct events *events, const char *expected)
{
    char room[MAX_TEXT];
    _assert_string_equal(events->line, with_double_quotes(expected, room, sizeof room).bytes,
                         place.file, place.line);
}

void check_reply(struct place place, sampler_reply *reply, const char *output, const char *expected)
{
    for (int as_bytes = 0; as_bytes < 2; as_bytes++) {
        struct events events = {0};
        assert_ok(sampler_chain_reset(sampler_reply_chain(reply)));
        if (!feed_cut_text(reply, output, as_bytes, &events)) {
            sampler_reply_cut_off(reply);
            assert_true(read_events(reply, &events));
        }
        check_line(place, &events, expected);
    }
    sampler_reply_free(reply);
}

void check_releases(struct place place, sampler_reply *reply, const char *text,
                    const char *expected)
{
    struct events events = {0};
    feed_text(reply, text, &events);
    check_line(place, &events, expected);
}
