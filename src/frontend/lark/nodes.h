/*
 * A Lark grammar as trees. Unlike GBNF, it cannot be turned into terms as it is read: a terminal
 * may be intersected before it is defined, and a later line may change what an earlier one means.
 *
 *   parser.h    reads the text into definitions, each with a tree of nodes
 *   resolve.c   puts those in order, and works out each node's terms and properties
 *   rivals.c    gives the term of the start rule, in which lazy lexemes cut their rivals
 *
 * A *lexeme* is a literal, a regex, a terminal or a lazy rule, where a rule uses it. Ignored text,
 * the *gap*, can come before each.
 *
 * A function that returns false or NULL has filled in the front end's error.
 */
#ifndef SPL_FRONTEND_LARK_NODES_H
#define SPL_FRONTEND_LARK_NODES_H

#include "base/arena.h"
#include "frontend/cursor.h"
#include "frontend/index.h"

typedef struct spl_lark_node spl_lark_node;
typedef struct spl_lark_definition spl_lark_definition;

typedef enum spl_lark_kind {
    SPL_LARK_TEXT,   /* a literal, a range or a regex; also the empty text */
    SPL_LARK_TOKEN,  /* one whole token */
    SPL_LARK_NESTED, /* a schema or another grammar */
    SPL_LARK_NAME,
    SPL_LARK_THEN,
    SPL_LARK_CHOICE,
    SPL_LARK_REPEAT,
    SPL_LARK_BOTH,
    SPL_LARK_NOT
} spl_lark_kind;

struct spl_lark_node {
    spl_lark_kind kind;
    uint32_t number; /* its place in the grammar's list, where its children come before it */
    const char *at;
    spl_lark_node *left, *right; /* a choice has its first option in `left` */
    spl_lark_node *next_option;  /* of the choice that it is in */
    spl_lark_definition *named;
    spl_bounds bounds;
    bool is_end_token;

    /* Of a lexeme, or a part of one. */
    spl_term bytes; /* what it matches as text, which can be intersected */
    spl_term spelt; /* the same, and the special tokens that its literals spell */

    /* Of a part of a rule. */
    spl_term term; /* with its gaps; for a node that holds no lazy lexeme */
    bool is_nullable, holds_lazy, may_start_lazy;
    bool is_followed;                   /* somewhere, more must be read after it */
    uint32_t met_leading, met_trailing; /* the last searches of rivals.c that came by */
};

typedef enum spl_lark_visit { SPL_LARK_UNSEEN, SPL_LARK_OPEN, SPL_LARK_DONE } spl_lark_visit;

struct spl_lark_definition {
    sampler_text name;
    const char *defined_at; /* NULL if it is only used */
    spl_lark_node *body;
    uint32_t first_node; /* its nodes are those from this number to its body's */
    bool is_lexeme;      /* a terminal or a lazy rule */
    bool is_lazy;

    spl_lark_visit visit;
    uint32_t next_node; /* to look at, while it is open */
    bool is_recursive;  /* every cycle of rules has one with this mark */
    spl_term rule;
};

typedef struct spl_lark_grammar {
    spl_cursor cursor;
    spl_terms *terms;
    spl_buffer *dropped;
    const spl_index *listed; /* the spl_term of each named grammar in the envelope, or NULL */
    size_t depth;            /* of groups and nested grammars */

    spl_arena arena;
    spl_index index;
    spl_buffer nodes;   /* spl_lark_node * */
    spl_buffer ignored; /* spl_lark_definition *, without names */
    spl_buffer pending; /* a stack of spl_lark_node *: the parts of what is being read */
    spl_buffer scratch;
    spl_lark_definition *first_rule;
    bool ignores_once, may_start_with_gap;
    spl_term gap;
} spl_lark_grammar;

void spl_lark_free(spl_lark_grammar *lark);

/* Zeroed memory that lasts as long as the grammar. It counts as work. */
void *spl_lark_take(spl_lark_grammar *lark, size_t size);

/* Enters a key, which must last as long, into the index. */
bool spl_lark_remember(spl_lark_grammar *lark, const void *owner, sampler_text key,
                       const void *value);

/* Adds a copy of the node to the list. */
spl_lark_node *spl_lark_add(spl_lark_grammar *lark, const spl_lark_node *node);

spl_lark_node *spl_lark_add_pair(spl_lark_grammar *lark, spl_lark_kind kind, spl_lark_node *left,
                                 spl_lark_node *right);

/* A node for a text that spells no special token. */
spl_lark_node *spl_lark_add_text(spl_lark_grammar *lark, const char *at, spl_term bytes);

/* The entry for a name, which is new if the name is. */
spl_lark_definition *spl_lark_name(spl_lark_grammar *lark, sampler_text name);

/* Fails at `at` with "the rule 'x' " or "the terminal 'X' ", and then `fault`. */
bool spl_lark_blame(const spl_lark_grammar *lark, const char *at, sampler_text name,
                    const char *fault);

bool spl_lark_is_terminal_name(sampler_text name);

static inline spl_lark_node *spl_lark_node_at(const spl_lark_grammar *lark, uint32_t number)
{
    return ((spl_lark_node **)lark->nodes.data)[number];
}

static inline uint32_t spl_lark_node_count(const spl_lark_grammar *lark)
{
    return (uint32_t)SPL_BUFFER_COUNT(&lark->nodes, spl_lark_node *);
}

static inline bool spl_lark_names_rule(const spl_lark_node *node)
{
    return node->kind == SPL_LARK_NAME && !node->named->is_lexeme;
}

static inline bool spl_lark_names_lazy(const spl_lark_node *node)
{
    return node->kind == SPL_LARK_NAME && node->named->is_lazy;
}

/* ---- resolve.c ------------------------------------------------------------------------------ */

/* Checks and works out all that the start rule and the gap use. */
bool spl_lark_resolve(spl_lark_grammar *lark, spl_lark_definition *start);

/* Works out a part of a rule, whose children have been. */
bool spl_lark_describe(spl_lark_grammar *lark, spl_lark_node *node);

/* ---- rivals.c ------------------------------------------------------------------------------- */

bool spl_lark_start_term(spl_lark_grammar *lark, spl_lark_definition *start, spl_term *term);

#endif
