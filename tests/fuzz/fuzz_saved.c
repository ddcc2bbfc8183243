/*
 * Saved bytes with a right checksum. The text has three parts: a line with a format, or only a
 * dash; a line with a request; and some output. The reply that reads it, or its chain, is saved,
 * and the choices change the bytes before they are sealed and loaded again.
 */
#include "chain_steps.h"

enum { ROOM = 1 << 15, LENGTH_OFFSET = 16, CONTENTS_OFFSET = 24, NUMBER_BYTES = 8 };

struct saved {
    uint8_t bytes[ROOM];
    size_t length;
};

struct subject {
    sampler_reply *reply;
    bool is_chain;
};

static bool save(struct subject subject, struct saved *saved)
{
    sampler_status status =
        subject.is_chain ? sampler_chain_save(sampler_reply_chain(subject.reply), saved->bytes,
                                              ROOM, &saved->length)
                         : sampler_reply_save(subject.reply, saved->bytes, ROOM, &saved->length);
    REQUIRE(status == (saved->length <= ROOM ? SAMPLER_OK : SAMPLER_ERROR_LIMIT));
    return status == SAMPLER_OK;
}

/* From a block of just their length, so that reading past it shows. */
static bool load(struct subject subject, const struct saved *saved)
{
    void *bytes = malloc(saved->length);
    REQUIRE(bytes);
    memcpy(bytes, saved->bytes, saved->length);
    sampler_chain *chain = sampler_reply_chain(subject.reply);
    sampler_status status = subject.is_chain
                                ? sampler_chain_load(chain, bytes, saved->length)
                                : sampler_reply_load(subject.reply, bytes, saved->length);
    free(bytes);
    if (status != SAMPLER_OK)
        require_explained(sampler_chain_error_details(chain));
    return status == SAMPLER_OK;
}

static void require_saved_as(struct subject subject, const struct saved *expected)
{
    static struct saved now;
    REQUIRE(save(subject, &now) && now.length == expected->length);
    REQUIRE(memcmp(now.bytes, expected->bytes, now.length) == 0);
}

static void put_number(uint8_t *bytes, uint64_t number)
{
    for (size_t i = 0; i < NUMBER_BYTES; i++)
        bytes[i] = (uint8_t)(number >> 8 * i);
}

static void forge(struct saved *saved, struct choices *choices)
{
    size_t end = saved->length - NUMBER_BYTES;
    for (size_t edits = 1 + choose_below(choices, 3); edits > 0 && end > CONTENTS_OFFSET; edits--) {
        size_t at = CONTENTS_OFFSET + choose_below(choices, end - CONTENTS_OFFSET);
        size_t kind = choose_below(choices, 8);
        if (kind == 0)
            memmove(saved->bytes + at, saved->bytes + at + 1, --end - at);
        else if (kind == 1)
            put_number(saved->bytes + at, (uint64_t)choose_integer(choices));
        else if (kind == 2)
            saved->bytes[at] = choose_byte(choices);
        else
            saved->bytes[at] = (uint8_t)(saved->bytes[at] + kind - 5);
    }
    put_number(saved->bytes + LENGTH_OFFSET, end - CONTENTS_OFFSET);
    uint64_t checksum = 14695981039346656037U;
    for (size_t i = 0; i < end; i++)
        checksum = (checksum ^ saved->bytes[i]) * 1099511628211U;
    put_number(saved->bytes + end, checksum);
    saved->length = end + NUMBER_BYTES;
}

static void read_events(sampler_reply *reply, size_t most)
{
    sampler_event event = {.size = sizeof event, .kind = SAMPLER_EVENT_TEXT};
    while (most-- > 0 && event.kind != SAMPLER_EVENT_NONE && event.kind != SAMPLER_EVENT_FINISH &&
           sampler_reply_next(reply, &event) == SAMPLER_OK)
        REQUIRE(event.text.length == 0 || (*event.text.bytes & 0xC0) != 0x80);
}

static void feed_output(sampler_reply *reply, const char *output, struct choices *choices)
{
    sampler_chain *chain = sampler_reply_chain(reply);
    size_t prefilled = choose_flag(choices) ? strlen(output) / 4 : 0;
    sampler_chain_prefill(chain, (sampler_text){output, prefilled});
    if (choose_flag(choices))
        sampler_chain_heal(chain, small_vocab(), (sampler_token[]){'.', ' '}, 2, &(size_t){0});
    size_t unread = choose_below(choices, 8);
    for (output += prefilled; *output; output++) {
        read_events(reply, strlen(output) > unread ? SIZE_MAX : 0);
        if (sampler_chain_accept(chain, (uint8_t)*output) != SAMPLER_OK)
            sampler_chain_accept_unconstrained(chain, (uint8_t)*output);
    }
    read_events(reply, choose_below(choices, 3));
}

static void exercise(struct subject subject, struct choices *choices)
{
    static struct saved honest;
    static struct saved forged;
    sampler_chain *chain = sampler_reply_chain(subject.reply);
    if (!save(subject, &honest))
        return;
    do {
        REQUIRE(load(subject, &honest));
        require_saved_as(subject, &honest);
        forged = honest;
        forge(&forged, choices);
        if (!load(subject, &forged)) {
            require_saved_as(subject, &honest);
            continue;
        }
        for (size_t back = choose_below(choices, 16); back > 0; back--)
            sampler_chain_rollback(chain, 1);
        for (int step = 0; step < 2; step++) {
            step_chain(chain, &(struct choices){0});
            read_events(subject.reply, SIZE_MAX);
        }
        save(subject, &forged);
    } while (choices->count > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_CHOICES = 128 };
    struct input input = input_split(data, size);
    struct choices *choices = &input.choices;
    choices->count = choices->count < MOST_CHOICES ? choices->count : MOST_CHOICES;
    char *format = input_string(&input);
    char *request = cut_line(format);
    const char *output = cut_line(request);
    sampler_request_options options = {
        .size = sizeof options,
        .vocab = small_vocab(),
        .tokenize = tokenize_bytes,
        .format = strcmp(format, "-") != 0 ? format : NULL,
        .reply_flags = choose_byte(choices) % (2 * SAMPLER_REPLY_LOOP_STARTS_ENDING),
    };
    sampler_reply *reply = sampler_reply_new(VOCAB_SIZE, SAMPLER_PRESET_LLAMA_CPP, request,
                                             strlen(request), &options, NULL);
    if (reply) {
        feed_output(reply, output, choices);
        exercise((struct subject){reply, choose_flag(choices)}, choices);
    }
    sampler_reply_free(reply);
    free(format);
    input_free(&input);
    return 0;
}
