/*
 * Replies over the model of turn/model.h, and their events as one line, such as
 *
 *     [reasoning]hm[text]Sure.[call 0]brew[arguments 0]{'tea': 'mint'}[calls]
 *
 * Neighbouring pieces of one kind are joined. In what a test expects, ' stands for " as ever.
 */
#ifndef TESTS_REPLY_EVENTS_H
#define TESTS_REPLY_EVENTS_H

#include "turn/model.h"

enum { MAX_LINE = 1 << 15 };

/* All zeros is an empty one. */
struct events {
    char line[MAX_LINE];
    size_t length;
    sampler_event last; /* that was not SAMPLER_EVENT_NONE */
    size_t taken_back;  /* by all rewinds together */
};

sampler_reply *try_reply(sampler_preset preset, const char *json,
                         const sampler_request_options *options, sampler_error *error);
sampler_reply *new_reply_with(sampler_preset preset, const char *json,
                              const sampler_request_options *options);

/* Under OpenAI's preset. `format` may be NULL. */
sampler_reply *new_reply(const char *format, const char *json);

/* Removes the grammar, so that any output can follow. Gives the reply. */
sampler_reply *without_grammar(sampler_reply *reply);

/* Adds all the events that the reply has now, and tells whether it has finished. */
bool read_events(sampler_reply *reply, struct events *events);

/* Accepts a text, and reads the events after each token. It stops at the finish. */
bool feed_text(sampler_reply *reply, const char *text, struct events *events);

/* Samples from a model's logits until the finish. */
void generate(sampler_reply *reply, const float *(*logits_after)(sampler_history history),
              struct events *events);

#define assert_line(events, expected) check_line(HERE, events, expected)

/* Takes a reply, which it frees. The output is given as tokens, and again byte by byte. */
#define assert_reply(reply, output, expected) check_reply(HERE, reply, output, expected)

/* Feeds more text, and checks just the events that this gives. */
#define assert_releases(reply, text, expected) check_releases(HERE, reply, text, expected)

void check_line(struct place place, const struct events *events, const char *expected);
void check_reply(struct place place, sampler_reply *reply, const char *output,
                 const char *expected);
void check_releases(struct place place, sampler_reply *reply, const char *text,
                    const char *expected);

#endif
