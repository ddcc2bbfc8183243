/*
 * A front end turns a text in some syntax into a term, the language of that text, by calling the
 * constructors of terms/build.h. It knows nothing of masks or matchers. src/compile checks the text
 * and the options, runs the front end within the limits on work and memory, adds the triggers and
 * links the result. GBNF and regexes are declared here, and the others in their folders.
 * docs/contributing.md says how to add one.
 *
 * The text may come from a stranger. So a front end takes all memory from its `allocator`, bounds
 * its recursion, and counts with spl_terms_work any work that the text's length does not bound.
 */
#ifndef SPL_FRONTEND_FRONTEND_H
#define SPL_FRONTEND_FRONTEND_H

#include "base/memory.h"
#include "terms/build.h"

typedef struct spl_index spl_index;

/* What every front end works with. No pointer but `rules` is NULL, and texts are valid UTF-8. */
typedef struct spl_front_end {
    spl_terms *terms;
    const sampler_vocab *vocab;
    const sampler_grammar_options *options; /* at full size */
    const sampler_allocator *allocator;
    sampler_error *error;
    const spl_index *rules; /* the spl_term of each name that GBNF may use and need not define */
    bool is_explaining;     /* linking left nothing, and this run only asks a schema why */
    bool is_forgiving;      /* GBNF may have what llama.cpp lets pass, and Lark what vLLM does */
} spl_front_end;

static inline spl_term spl_any_char(spl_terms *terms)
{
    return spl_term_chars(terms, &(spl_range){0, SPL_MAX_CODE_POINT}, 1);
}

/* Any text at all, as plain UTF-8. */
static inline spl_term spl_any_chars(spl_terms *terms)
{
    return spl_term_any_text(terms, spl_any_char(terms));
}

typedef enum spl_gbnf_dialect { SPL_GBNF, SPL_EBNF /* XGrammar's */ } spl_gbnf_dialect;

/*
 * Whether the start rule derives anything is known only later, so `*start_at` gets the place of
 * its definition, for the message.
 */
sampler_status spl_gbnf_compile(const spl_front_end *front, spl_gbnf_dialect dialect,
                                sampler_text text, spl_term *start, const char **start_at);

typedef enum spl_regex_dialect { SPL_ECMASCRIPT, SPL_RUST } spl_regex_dialect;

enum {
    SPL_REGEX_IGNORE_CASE = 1, /* i */
    SPL_REGEX_MULTILINE = 2,   /* m */
    SPL_REGEX_DOT_ALL = 4,     /* s */
    SPL_REGEX_VERBOSE = 8      /* x; and u needs no flag, since both dialects start with it */
};

typedef struct spl_regex_mode {
    spl_regex_dialect dialect;
    unsigned flags; /* those in force at the start */

    bool search; /* the match may lie anywhere in the text, as for JSON Schema's "pattern" */

    /*
     * Gives the term for the ways to write one character out of `ranges`, which are sorted and
     * apart, and may include surrogates. A schema adds JSON's escapes here; NULL is plain UTF-8. A
     * negative look-ahead subtracts bytes, so it is exact only if the ways to write a character do
     * not depend on the ranges that it comes in.
     */
    spl_term (*encode)(void *context, const spl_range *ranges, size_t count);
    void *context;

    bool has_literals; /* a run of plain characters is a literal (literal.h), as in a trigger */
} spl_regex_mode;

/* The result has no rules in it. A mistake gets its line and column within `text`. */
sampler_status spl_regex_compile(const spl_front_end *front, sampler_text text, spl_regex_mode mode,
                                 spl_term *term);

/* The text in any case, as a regex with the flag i reads it. It spells no special token. */
spl_term spl_caseless_text(const spl_front_end *front, sampler_text text);

/*
 * Splits a regex at the first capturing group that matches any text, or at its start if none does;
 * alternatives may split in different places. Appends spl_trigger_pattern entries to `patterns`:
 * none if the regex matches nothing.
 */
sampler_status spl_regex_compile_trigger(const spl_front_end *front, sampler_text text,
                                         spl_buffer *patterns);

#endif
