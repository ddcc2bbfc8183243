/*
 * The parser's states are *places* in a turn. A *rule* leads from some places to another, over a
 * pattern that is made from a format's templates. rule_table.c says which rules a turn has.
 */
#ifndef SPL_REPLY_RULES_H
#define SPL_REPLY_RULES_H

#include "base/memory.h"
#include "reply/input.h"

typedef enum spl_turn_place {
    /* Between the pieces of a turn. If no rule matches right there, text follows. */
    SPL_AT_TURN_START,
    SPL_AT_OPEN_START, /* the prompt has opened the reasoning */
    SPL_AT_BODY,
    SPL_AT_CALL_TAIL,
    SPL_AFTER_CALL,

    /* Inside a text, which goes on until a rule matches. */
    SPL_IN_REASONING,
    SPL_IN_TEXT,
    SPL_IN_PREAMBLE,
    SPL_IN_ANSWER,

    SPL_IN_ARGUMENTS
} spl_turn_place;

#define SPL_FROM(place) (1U << (place))

/* A pattern is a run of these. Any smaller number is that byte. */
typedef uint16_t spl_step;
enum {
    SPL_STEP_GAP = UINT8_MAX + 1, /* as much white space as the grammar allows, or none */
    SPL_STEP_NAME,                /* of a function */
    SPL_STEP_NUMBER,
    SPL_STEP_MAY_END, /* what follows holds no content, so the output may end anywhere in it */
    SPL_STEP_MUST_END
};

typedef struct spl_parser_rule {
    unsigned from; /* SPL_FROM of each place */
    spl_turn_place to;
    size_t first, end; /* its steps */
} spl_parser_rule;

/* A run of the table's `texts`. */
typedef struct spl_stored_text {
    size_t start, length;
} spl_stored_text;

/*
 * A style writes keys without quotes, so a declared one such as a>b could be taken for less than it
 * is. Those with ASCII punctuation or white space are *odd*, and are listed, each with a NUL.
 */
typedef struct spl_known_function {
    spl_stored_text name, schema, odd_keys;
} spl_known_function;

/* All zeros has no rules, so that the whole output is text. */
typedef struct spl_rules {
    spl_buffer rules, steps, functions, texts;
    size_t longest_gap;
    uint16_t places_by_first_byte[UINT8_MAX + 1]; /* the texts in which a rule starts with it */
} spl_rules;

typedef struct spl_rule_match {
    spl_answer answer;
    size_t length;
    bool is_whole; /* the output did not end inside it */
    spl_turn_place to;
    const spl_known_function *function; /* if it has a name */
} spl_rule_match;

/* The rule from this place that matches the most of the input from `at` on. */
spl_rule_match spl_match_rules(const spl_rules *rules, spl_turn_place place,
                               const spl_reply_input *input, size_t at);

static inline sampler_text spl_stored(const spl_rules *rules, spl_stored_text text)
{
    return (sampler_text){(const char *)rules->texts.data + text.start, text.length};
}

#endif
