/*
 * A structural tag is a tree of JSON objects, here called *nodes*, each with a "type". One function
 * for each type turns a node into a term:
 *
 *   nodes.c      the table of types, and those that combine others: sequences, repeats and tags
 *   dispatch.c   free text and free tokens, with or without triggers
 *   nested.c     schemas, regexes and grammars, which other front ends read
 */
#ifndef SPL_FRONTEND_TAGS_NODES_H
#define SPL_FRONTEND_TAGS_NODES_H

#include "frontend/json_input.h"

typedef struct spl_tags {
    const spl_front_end *front;
    spl_terms *terms;
    spl_json_input input;
    spl_buffer *dropped;
    bool is_legacy; /* a tag has a "schema" in the place of its "content" */
} spl_tags;

/* What a node must know of its place in the tree. */
typedef struct spl_tag_scope {
    const spl_json *end; /* of the nearest tag around it, which free text cannot hold; or NULL */
    const spl_json *end_token; /* the name in that end, if it is a token; or NULL */
    bool *is_endless; /* set by free text there that nothing can bring to an end; or NULL */
    bool is_final;    /* the output may be complete after it, so it may end in an end token */
    unsigned depth;
} spl_tag_scope;

/* After a failure, each of these gives any term. */
typedef spl_term spl_node_reader(spl_tags *tags, const spl_json *node, spl_tag_scope scope);

/* `node` is NULL after a failure. A "tag" need not say its type. */
spl_node_reader spl_read_node, spl_read_tag;

spl_node_reader spl_read_any_text, spl_read_triggered_tags, spl_read_dispatch;
spl_node_reader spl_read_exclude_token, spl_read_any_tokens;
spl_node_reader spl_read_token_triggered_tags, spl_read_token_dispatch;
spl_node_reader spl_read_schema_node, spl_read_regex_node, spl_read_grammar_node;

/* The "schema" of a legacy tag, under the output profile. Without one, any value is allowed. */
spl_term spl_read_legacy_schema(spl_tags *tags, const spl_json *tag);

/* ---- For the readers ------------------------------------------------------------------------ */

/* Counts a step of work. False once that is spent, or anything has failed. */
bool spl_tags_go_on(spl_tags *tags);

void spl_tags_append(spl_tags *tags, spl_buffer *buffer, const void *data, size_t size);

/* The choice of the terms in a buffer, which is freed. */
spl_term spl_tags_choice(spl_tags *tags, spl_buffer *options);

/* The first item of a member that must be a list with at least one, or NULL. */
const spl_json *spl_first_listed(spl_tags *tags, const spl_json *node, const char *key);

/* An id or a spelling. SAMPLER_NO_TOKEN is a failure. */
sampler_token spl_read_token_name(spl_tags *tags, const spl_json *name);

/* One token. It may be an end token only if `is_final`. */
spl_term spl_single_token(spl_tags *tags, const spl_json *name, bool is_final);

/* A whole number up to SPL_MAX_REPEAT. NULL and, if `if_absent` is SPL_UNBOUNDED, -1 give that. */
uint32_t spl_read_tag_count(spl_tags *tags, const spl_json *value, uint32_t if_absent);

#endif
