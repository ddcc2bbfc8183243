/*
 * Reading what stands between a stage's parentheses.
 *
 *   arguments = [ "(" [ argument { "," argument } ] ")" ]
 *   argument  = [ name "=" ] value  |  name "=" "[" [ item { "," item } ] "]"  |  item
 *             |  [ "key" "=" ] key
 *   item      = ( token [ ".." token ]  |  "[" token { "," token } "]" ) [ ":" amount ]
 */
#ifndef SPL_CHAIN_TEXT_ARGUMENTS_H
#define SPL_CHAIN_TEXT_ARGUMENTS_H

#include "chain/text/scanner.h"
#include "samplers/builtin.h"

/* The items of one list, as they are read. */
typedef struct spl_list_builder {
    bool given;
    spl_buffer tokens, amounts, sequences;
    spl_buffer lasts; /* of ranges, if the list keeps those */
} spl_list_builder;

/* Serves one text. Set the first three members and zero the rest. */
typedef struct spl_parser {
    spl_scanner scanner;
    const sampler_allocator *allocator;
    size_t vocab_size;
    size_t listed_tokens;
    size_t spelt_out; /* tokens that ranges added to lists which cannot keep a range */

    /* The stage being read. */
    const spl_kind *kind;
    size_t positional;
    bool saw_named;
    spl_list_builder builders[SPL_MAX_LISTS];

    /* Its arguments, complete with defaults once they have been read. */
    double values[SPL_MAX_PARAMETERS];
    spl_items lists[SPL_MAX_LISTS];
    uint64_t keys[SAMPLER_MAX_WATERMARK_KEYS];
    size_t key_count;
} spl_parser;

/* `start` is where the stage's name stands, which gets the blame for a missing argument. */
sampler_status spl_parse_arguments(spl_parser *p, const spl_kind *kind, const char *start);

void spl_parser_free(spl_parser *p);

#endif
