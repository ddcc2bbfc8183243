/*
 * In some styles the text 123 may be a number or a string, and only the tool's schema can tell. So
 * the JSON that the parser writes is followed through that schema's own grammar, byte by byte. To
 * type a value, the parser tries it there as JSON. That is right for every keyword, $ref and oneOf
 * too, with no second reader of schemas.
 */
#ifndef SPL_REPLY_ARGUMENT_TYPES_H
#define SPL_REPLY_ARGUMENT_TYPES_H

#include "sampler.h"

/* All zeros is one that has no schema yet. */
typedef struct spl_argument_types {
    /* Of the host's grammar options, those that change which arguments are valid, or the cost. */
    size_t max_work;
    uint32_t output_rules_off;

    sampler_vocab *bytes;     /* a token for each */
    sampler_matcher *matcher; /* of the latest schema */
} spl_argument_types;

/*
 * These fail only if memory runs out, and then change nothing.
 *
 * A schema that is empty or does not compile allows any arguments.
 */
sampler_status spl_types_use_schema(spl_argument_types *types, sampler_text schema,
                                    const sampler_allocator *allocator);

/* Moves over all of the text if it `*fits`, and else over none of it. */
sampler_status spl_types_follow(spl_argument_types *types, sampler_text text, bool *fits);

/* Whether any of these bytes may come next. */
sampler_status spl_types_allow(spl_argument_types *types, const char *bytes, bool *is_allowed);

/* Gives a struct that is a plain copy objects of its own. False, and none, if memory runs out. */
bool spl_types_unshare(spl_argument_types *types, const sampler_allocator *allocator);
void spl_types_free(spl_argument_types *types);

#endif
