/* Cutting the text of a turn into reasoning, answer and calls, by the rules of its format. */
#ifndef SPL_REPLY_PARSER_H
#define SPL_REPLY_PARSER_H

#include "reply/arguments.h"
#include "reply/rules.h"

/* All zeros is a parser of plain text. */
typedef struct spl_turn_parser {
    spl_rules rules;
    spl_arguments arguments;
    bool starts_in_reasoning;

    spl_turn_place place;
    size_t call_count;
    bool has_whole_call; /* the latest one is */
    bool has_later_text; /* than that call */
} spl_turn_parser;

/*
 * Takes input until it can fill in an event's kind, text and number. If it needs more input, or has
 * used all that there will be, it leaves the event alone. It fails only if memory runs out.
 */
sampler_status spl_parser_next(spl_turn_parser *parser, spl_reply_input *input,
                               sampler_event *event, const sampler_allocator *allocator);

void spl_parser_restart(spl_turn_parser *parser);

#endif
