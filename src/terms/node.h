/*
 * The kinds of term, and the node that holds one.
 *
 * To add a kind, add its enumerator and its operands here, and compile. No switch over the kinds
 * has a default, so the compiler names each place that must decide something about it:
 *
 *   store.c       which operands are terms, and whether it has a list
 *   properties.c  whether it matches the empty text, and what else follows from its children
 *   derive.c      which terms read its next symbol, and its derivative from theirs
 *   build.c       how to make it again from other children
 *   masks/        whether it swallows runs of characters; "no" is always right, and only slower
 *   ending/       the length of its shortest text, and a bound on that for its derivatives
 *
 * Its constructor goes into build.h, and must give SPL_NOTHING for a term that matches nothing. If
 * its states can be said in the existing kinds one move at a time, it is simplest to make it a
 * folded term, as multiples.c does: name it in unfold.h and unfold.c, and derive.c does the rest.
 */
#ifndef SPL_TERMS_NODE_H
#define SPL_TERMS_NODE_H

#include "terms/build.h"

/* In the place of a term that has not been worked out, or past the last of a list. */
#define SPL_UNKNOWN UINT32_MAX

typedef enum spl_term_kind {
    SPL_TERM_CONSTANT,      /* SPL_NOTHING or SPL_EMPTY */
    SPL_TERM_CHARS,         /* one character out of a list of ranges */
    SPL_TERM_TOKENS,        /* one whole token, out of a list of ranges of ids */
    SPL_TERM_THEN,          /* a sequence of two terms */
    SPL_TERM_CHOICE,        /* any one of a list of terms */
    SPL_TERM_REPEAT,        /* a term, so many times */
    SPL_TERM_BOTH,          /* the texts that two terms share */
    SPL_TERM_EXCEPT,        /* the texts of one term that another does not match */
    SPL_TERM_WITHIN,        /* the texts of a term whose length lies within bounds */
    SPL_TERM_RULE,          /* a use of a rule, which linking replaces */
    SPL_TERM_CALL,          /* a use of a recursive rule, after linking */
    SPL_TERM_JUMP,          /* a term that is made later, and closes a cycle of an automaton */
    SPL_TERM_MULTIPLES,     /* the digits of the multiples of a number: see multiples.c */
    SPL_TERM_BAG,           /* an unordered list, part of which may have been read: see bag.c */
    SPL_TERM_BAG_PICK,      /* a large bag, part of whose next item has been read */
    SPL_TERM_BAG_ITEMS,     /* no language, but the table of items that a bag's states share */
    SPL_TERM_FREE_TEXT,     /* any text, until a trigger matches: see free_text.c */
    SPL_TERM_RECORD,        /* no language, but a trigger, or a table of them */
    SPL_TERM_THEN_RESUME,   /* a term, and as soon as it is complete, free text again */
    SPL_TERM_LEADING_SPACE, /* a term, before which one space is dropped */
} spl_term_kind;

/* Which tokens a terminal matches. */
typedef enum spl_token_match {
    SPL_LISTED_TOKENS, /* those in its ranges, but no end token */
    SPL_OTHER_TOKENS,  /* those outside them, but no end token */
    SPL_SPELT_TOKEN    /* its one token, which a literal spells; it may be an end token */
} spl_token_match;

enum {
    /* These follow from a term's children, when it is made. */
    SPL_NULLABLE = 1 << 0,      /* matches the empty text; before linking, a rule may hide that */
    SPL_FINITE = 1 << 1,        /* surely matches finitely many texts */
    SPL_INFINITE = 1 << 2,      /* surely matches infinitely many */
    SPL_HAS_RULE = 1 << 3,      /* is not linked yet */
    SPL_HAS_CALL = 1 << 4,      /* can nest without bound */
    SPL_IS_OPAQUE = 1 << 5,     /* `shortest` and `span` are only guesses */
    SPL_HAS_FAR_BOUND = 1 << 6, /* has a counter whose bound no single token can reach */
    SPL_HAS_BAG = 1 << 7,       /* holds a bag, and so is seldom part of another state too */
    SPL_STARTS_FLAT = 1 << 8,   /* its next symbol is read near its top, and enters no rule */
    SPL_IS_REASONING = 1 << 9,  /* it stands inside a block of reasoning */

    /* These say what a term surely includes, with A from spl_term_any_text and w some text. */
    SPL_MATCHES_ALL = 1 << 10,   /* A */
    SPL_IS_OPEN_ENDED = 1 << 11, /* w A */
    SPL_IS_SEARCH = 1 << 12,     /* A w A */

    /* The result of searching an intersection for a text. It has neither before the search. */
    SPL_IS_NONEMPTY = 1 << 13,
    SPL_IS_EMPTY_LANGUAGE = 1 << 14,

    SPL_IS_MARKED = 1 << 15 /* set and cleared within one search or collection */
};

typedef struct spl_node {
    uint8_t kind;               /* to switch over it, use spl_node_kind */
    uint8_t intersection_depth; /* of intersections within each other */
    uint16_t flags;

    /* Both count characters, and saturate. */
    uint16_t shortest; /* the length of the term's shortest text */
    uint16_t span;     /* no derivative of the term has a larger `shortest` than this */

    /* Three words, by the names that the kind gives them. Those that are terms come first. */
    union {
        struct {
            uint32_t bytes_due; /* of a character that has begun; 0 before its first byte */
        } chars;
        struct {
            uint32_t match; /* spl_token_match */
        } tokens;
        struct {
            spl_term head, tail;
            uint32_t head_must_read; /* a nullable head may not be skipped: see spl_close */
        } then;
        struct {
            uint32_t is_closure; /* it came from spl_close */
        } choice;
        struct {
            spl_term body;
            uint32_t min, max;
        } repeat;
        struct {
            spl_term one, other;
        } both;
        struct {
            spl_term kept, removed;
        } except;
        struct {
            spl_term body;
            spl_term unit_rest; /* of the unit that is being read; SPL_EMPTY between two */
            spl_term units;     /* a repeat, of the units that may come after that one */
        } within;
        struct {
            uint32_t number;
            uint32_t is_nullable; /* for a call */
        } rule;
        struct {
            uint32_t number; /* among the rules, where its target is kept */
            uint32_t due;
        } jump;
        struct {
            uint32_t divisor, remainder, places_and_point;
        } multiples;
        struct {
            spl_term items;
        } bag;
        struct {
            spl_term bag;         /* before the item */
            uint32_t depth, item; /* of a branch: see item_trie.h */
        } pick;
        struct {
            uint32_t manner;
        } free_text;
        struct {
            uint32_t flags;
        } record;
        struct {
            spl_term inner;
            spl_term triggers; /* of the free text that resumes */
        } wrapper;             /* SPL_TERM_THEN_RESUME and SPL_TERM_LEADING_SPACE */

        /* A kind with a list names only its first word. The others place the list in `words`. */
        struct {
            uint32_t first_operand, start, length;
        } list;

        /* For code that treats all kinds alike, such as hashing. */
        uint32_t operands[3];
    };

    uint32_t hash;
    struct spl_memo *memo; /* NULL until something is worked out about the term */
} spl_node;

static inline spl_term_kind spl_node_kind(const spl_node *node)
{
    return (spl_term_kind)node->kind;
}

/* "Intersection" covers differences and bounds on length too: see intersect.c. */
static inline bool spl_is_intersection(const spl_node *node)
{
    return node->kind == SPL_TERM_BOTH || node->kind == SPL_TERM_EXCEPT ||
           node->kind == SPL_TERM_WITHIN;
}

#endif
