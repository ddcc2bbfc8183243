/*
 * Replies. The text has three parts: a line with a format, or only a dash; a line with a request;
 * and the output, which need not keep to the grammar.
 */
#include "chain_steps.h"
#include "grammar_options.h"

enum { STEPS = 6 };

/* What the events said, however it was cut into pieces. */
struct digest {
    uint64_t hash;
    size_t calls;
    bool has_finished, has_failed, has_rewound;
};

static void add_to_digest(struct digest *digest, const sampler_event *event)
{
    REQUIRE(event->text.length == 0 || (*event->text.bytes & 0xC0) != 0x80);
    digest->calls += event->kind == SAMPLER_EVENT_CALL;
    if (event->kind == SAMPLER_EVENT_CALL || event->kind == SAMPLER_EVENT_ARGUMENTS)
        REQUIRE(event->number == digest->calls - 1);
    for (size_t i = 0; i < event->text.length; i++)
        digest->hash =
            digest->hash * 1000003 + (uint8_t)event->text.bytes[i] + 256U * (unsigned)event->kind;
    digest->has_rewound |= event->kind == SAMPLER_EVENT_REWIND;
    digest->has_finished = event->kind == SAMPLER_EVENT_FINISH;
}

static void read_events(sampler_reply *reply, struct digest *digest)
{
    sampler_event event = {.size = sizeof event};
    do {
        if (sampler_reply_next(reply, &event) != SAMPLER_OK) {
            require_explained(sampler_chain_error_details(sampler_reply_chain(reply)));
            digest->has_failed = true;
            return;
        }
        add_to_digest(digest, &event);
    } while (event.kind != SAMPLER_EVENT_NONE && event.kind != SAMPLER_EVENT_FINISH);
}

/* With `is_eager` it reads after each byte, and else only at the end. */
static struct digest feed_output(sampler_reply *reply, const char *output, bool is_eager)
{
    struct digest digest = {0};
    sampler_chain *chain = sampler_reply_chain(reply);
    for (; *output; output++) {
        digest.has_failed |=
            sampler_chain_accept_unconstrained(chain, (uint8_t)*output) != SAMPLER_OK;
        if (is_eager)
            read_events(reply, &digest);
    }
    sampler_reply_cut_off(reply);
    read_events(reply, &digest);
    REQUIRE(digest.has_finished || digest.has_failed);
    return digest;
}

static void exercise(sampler_reply *reply, const char *output, struct choices *choices)
{
    sampler_reply *clone = sampler_reply_clone(reply, NULL);
    struct digest eager = feed_output(reply, output, true);
    if (clone) {
        struct digest late = feed_output(clone, output, false);
        REQUIRE(eager.hash == late.hash || eager.has_rewound || eager.has_failed ||
                late.has_failed);
    }
    sampler_reply_free(clone);

    sampler_chain *chain = sampler_reply_chain(reply);
    struct digest drawn = {0};
    if (sampler_chain_reset(chain) != SAMPLER_OK)
        return;
    if (choose_flag(choices))
        sampler_chain_prefill(chain, (sampler_text){output, strlen(output) / 2});
    for (int step = 0; step < STEPS; step++) {
        step_chain(chain, choices);
        read_events(reply, &drawn);
    }
}

/* The request's line serves as a stop string, and its start as a banned phrase. */
static sampler_reply *reply_over_chain(const char *line, const sampler_request_options *given,
                                       struct choices *choices, sampler_error *error)
{
    sampler_text stop = {line, strlen(line)};
    sampler_text phrase = {line, stop.length / 2};
    sampler_reply_options options = {sizeof options, &stop, 1, choose_byte(choices),
                                     given->reply_flags};
    sampler_chain *chain = sampler_chain_new_with(VOCAB_SIZE, 1, NULL, given->allocator, error);
    if (!chain)
        return NULL;
    sampler_chain_add_banned_phrases(chain, given->vocab, &phrase, 1, choose_flag(choices));
    sampler_chain_add_dist(chain);
    sampler_reply *reply = sampler_reply_new_from_chain(chain, given->vocab, &options, error);
    if (!reply)
        sampler_chain_free(chain);
    return reply;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = input_split(data, size);
    struct choices *choices = &input.choices;
    char *format = input_string(&input);
    char *request = cut_line(format);
    const char *output = cut_line(request);

    struct faulty_heap heap;
    faulty_heap_init(&heap, choices);
    sampler_grammar_options grammar_options = choose_grammar_options(choices, &heap);
    sampler_request_options options = {
        .size = sizeof options,
        .allocator = &heap.allocator,
        .vocab = small_vocab(),
        .tokenize = tokenize_bytes,
        .grammar_options = &grammar_options,
        .format = strcmp(format, "-") != 0 ? format : NULL,
        .reply_flags = choose_byte(choices) % (2 * SAMPLER_REPLY_LOOP_STARTS_ENDING),
    };
    sampler_error error = {0};
    sampler_reply *reply =
        *request == '{' ? sampler_reply_new(VOCAB_SIZE, (sampler_preset)choose_below(choices, 4),
                                            request, strlen(request), &options, &error)
                        : reply_over_chain(request, &options, choices, &error);
    if (reply)
        exercise(reply, output, choices);
    else
        require_explained(&error);
    sampler_reply_free(reply);
    faulty_heap_require_empty(&heap);
    free(format);
    input_free(&input);
    return 0;
}
