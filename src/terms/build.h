/*
 * How a front end describes a language: as terms, which are shared and never change.
 *
 * No call here reports failure. When memory or the work limit runs out, the calls give SPL_NOTHING
 * from then on, and spl_terms_status tells. Arrays are copied.
 *
 * The plain constructors are in build.c. The others are with their kinds of term, in intersect.c,
 * multiples.c, bag.c, checks.c and free_text.c.
 */
#ifndef SPL_TERMS_BUILD_H
#define SPL_TERMS_BUILD_H

#include "base/unicode.h"
#include "sampler.h"

typedef struct spl_terms spl_terms;

/* Equal descriptions get equal numbers. */
typedef uint32_t spl_term;

enum {
    SPL_NOTHING, /* matches nothing; no other term without rules in it does */
    SPL_EMPTY    /* matches only the empty text */
};

#define SPL_UNBOUNDED UINT32_MAX
#define SPL_MAX_REPEAT (UINT32_C(1) << 31)

/* SAMPLER_OK, or the failure, which then also goes to `error`. */
sampler_status spl_terms_status(const spl_terms *terms, sampler_error *error);

/* Counts a front end's own work against the limit. False once that is spent, or anything failed. */
bool spl_terms_work(spl_terms *terms, size_t work);

/*
 * Brackets a part that a grammar can do without. The part gets half of the work that is left, and
 * if it passes a limit, the second call undoes that failure. Pass it what the first one returned.
 */
size_t spl_terms_begin_optional(spl_terms *terms);
void spl_terms_end_optional(spl_terms *terms, size_t held_back);

/* One character, as UTF-8. The ranges may overlap, in any order. Surrogates are left out. */
spl_term spl_term_chars(spl_terms *terms, const spl_range *ranges, size_t count);
spl_term spl_term_char(spl_terms *terms, uint32_t code_point);

/* `text` must be valid UTF-8. */
spl_term spl_term_text(spl_terms *terms, const char *text, size_t length);

/*
 * One whole token with an id in the ranges or, if `negated`, outside them. The ids must lie in the
 * vocabulary, and stop being text anywhere in the grammar. An end token never matches.
 */
spl_term spl_term_tokens(spl_terms *terms, const spl_range *ranges, size_t count, bool negated);

/*
 * One special or end token, for frontend/literal.h. Past SAMPLER_MAX_TOKEN_RANGES different ones in
 * a grammar, it gives SPL_NOTHING and is no failure.
 */
spl_term spl_term_spelt_token(spl_terms *terms, sampler_token token);

/* Reading is quickest in `a (b (c d))`, so build a sequence from its end, as the second does. */
spl_term spl_term_then(spl_terms *terms, spl_term first, spl_term second);
spl_term spl_term_sequence(spl_terms *terms, const spl_term *parts, size_t count);

spl_term spl_term_either(spl_terms *terms, spl_term one, spl_term other);
spl_term spl_term_choice(spl_terms *terms, const spl_term *options, size_t count);

/* The cost does not depend on the bounds. */
spl_term spl_term_repeat(spl_terms *terms, spl_term body, uint32_t min, uint32_t max);

/*
 * Any run of units, where a unit is any one character in some encoding. It lets an intersection
 * drop a pattern that has been found. So both sides of one that holds this term must be runs of its
 * units.
 */
spl_term spl_term_any_text(spl_terms *terms, spl_term unit);

/*
 * Intersection and difference, of terms without rules and token terminals. Each searches for one
 * text in the result, so combine the terms without large counters first.
 */
spl_term spl_term_both(spl_terms *terms, spl_term one, spl_term other);
spl_term spl_term_except(spl_terms *terms, spl_term kept, spl_term removed);

/*
 * The texts of `body` that are `min` to `max` units long. Faster than an intersection, but every
 * text of `body` must be a run of units, and no unit may be empty or a prefix of another.
 */
spl_term spl_term_within(spl_terms *terms, spl_term body, spl_term unit, uint32_t min,
                         uint32_t max);

/*
 * Fails if many intersections have left a term with more states than a mask could go through. Its
 * texts must be runs of the unit. spl_term_within sees to that by itself.
 */
void spl_check_patterns(spl_terms *terms, spl_term texts, spl_term unit);

/*
 * Runs of digits with at most one point in them, whose value is a multiple of divisor / 10^places.
 * Intersect it with the syntax of a number. Needs divisor >= 1 and places <= SPL_MAX_PLACES.
 */
enum { SPL_MAX_PLACES = 400 };
spl_term spl_term_multiples(spl_terms *terms, uint32_t divisor, uint32_t places);

/*
 * Punctuation of JSON that a matcher's guard checks for repeats. An array whose items must differ
 * has its brackets and commas checked. An object has its opening brace and commas checked, and the
 * colon after each key that must differ from all earlier ones.
 */
spl_term spl_term_checked(spl_terms *terms, char punctuation);

/* The same for a comma or a colon with white space around it. */
spl_term spl_term_checked_separator(spl_terms *terms, spl_term separator, char punctuation);

/* Must be told of each separator that might start with white space, checked or not. */
void spl_note_separator(spl_terms *terms, spl_term separator);

/* Notes that such a container needs so many entries. The caller sees that they can all differ. */
void spl_demand_entries(spl_terms *terms, uint32_t count);

/* Which items of a bag keep their order. */
typedef enum spl_bag_order { SPL_ALL_IN_ORDER, SPL_ANY_ORDER, SPL_REQUIRED_IN_ORDER } spl_bag_order;

/* Entries with separators between them, such as the members of an object. None may match "". */
typedef struct spl_bag {
    const spl_term *items; /* each occurs at most once */
    const bool *required;
    size_t count;
    spl_term filler; /* may occur any number of times; SPL_NOTHING for none */
    spl_term separator;
    uint32_t min, max; /* entries in all. Of fillers that may be equal, one counts towards `min`. */
    spl_bag_order order;
    bool required_first; /* no filler comes before a required item */
    bool fillers_differ; /* so they all count towards `min` */
} spl_bag;

spl_term spl_term_bag(spl_terms *terms, const spl_bag *bag);

/*
 * A rule can be used before it is defined, and in its own definition, in any position. One that is
 * never defined matches nothing.
 */
spl_term spl_term_rule(spl_terms *terms);
void spl_term_define(spl_terms *terms, spl_term rule, spl_term body);

/*
 * Stands for a state of an automaton whose term is not made yet, and must get that term from
 * spl_term_define before anything reads it. Unlike a rule it may lie in an intersection. The term
 * must match some text, hold no rule, token or intersection, and read a character before it comes
 * back to the jump. `due` is about the length of its shortest text, and 0 exactly if that is empty.
 */
spl_term spl_term_jump(spl_terms *terms, uint32_t due);

/* What follows a trigger's target. */
typedef enum spl_after_target {
    SPL_AFTER_TARGET_END,   /* nothing: the target is the rest of the term */
    SPL_AFTER_TARGET_LOOP,  /* the free text again, wherever the target can end */
    SPL_AFTER_TARGET_RESUME /* the same, but at the first place; for a term with no rules in it */
} spl_after_target;

/*
 * One way for a trigger to match: `before`, and then `replayed`, which the target reads too. The
 * two have no rules in them, and may not both match the empty text.
 */
typedef struct spl_trigger_pattern {
    spl_term before;
    spl_term replayed;
    spl_term target; /* SPL_NOTHING excludes the pattern from the text */
    spl_after_target after;
    bool anchored;     /* only at the start of the free text */
    bool at_token_end; /* only if a token ends with it; for the triggers of a late start */
} spl_trigger_pattern;

enum {
    SPL_TEXT_NEEDS_TRIGGER = 1, /* it cannot end before one; the caller sees that one can come */
    SPL_TEXT_IS_REASONING = 2
};

/*
 * Any bytes and any special tokens, up to the first place where a pattern is complete; it may also
 * end before. Of several that are complete there, the one whose target has read most wins, and then
 * the first. A token that a pattern does not spell breaks a match. `manner` has the flags above.
 */
spl_term spl_term_free_text(spl_terms *terms, const spl_trigger_pattern *patterns, size_t count,
                            uint32_t manner);

/* Free text up to and including the first `close`, in which a matcher knows that it reasons. */
spl_term spl_term_reasoning(spl_terms *terms, spl_term close);

/* The marks around a block of reasoning. All zeros is none. They have no rules in them. */
typedef struct spl_reasoning_marks {
    spl_term open, close;
    bool is_open; /* the prompt has opened the block */
} spl_reasoning_marks;

/* Whether a term without rules in it matches the empty text, or this text. */
bool spl_term_is_nullable(const spl_terms *terms, spl_term term);
bool spl_term_matches(spl_terms *terms, spl_term term, const char *text, size_t length);

/* True only if the term surely matches finitely many texts. */
bool spl_term_is_finite(const spl_terms *terms, spl_term term);

#endif
