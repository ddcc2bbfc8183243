/*
 * Grammars. A vocabulary and a text compile into a grammar, which sequences share; a matcher
 * follows one sequence through it. Each object holds what it was made from, so free them in any
 * order. docs/grammar-syntax.md and docs/json-schema.md have the syntaxes.
 *
 * A token is allowed if its bytes leave the output a prefix of some sentence. A special or empty
 * token is never text, but a quoted literal, a trigger or a mark that holds its whole spelling
 * allows it there. An end token is allowed when the output is a whole sentence, or would be with
 * that token as its last literal or mark. After it only end tokens are.
 */
#ifndef SAMPLER_GRAMMAR_H
#define SAMPLER_GRAMMAR_H

#include "basics.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    SAMPLER_MAX_GRAMMAR_VOCAB = 1 << 22, /* tokens in a sampler_vocab */
    SAMPLER_MAX_VOCAB_BYTES = 1 << 28,   /* bytes of all its tokens */
    SAMPLER_MAX_GRAMMAR_BYTES = 1 << 25, /* bytes of a grammar, regex or schema */
    SAMPLER_MAX_TOKEN_RANGES = 1024,     /* distinct ids and ranges of ids that a grammar names */
    SAMPLER_MAX_NAMED_RULES = 4096,
    SAMPLER_MAX_TRIGGERS = 256
};

typedef int32_t sampler_syntax;
enum {
    SAMPLER_GBNF,
    SAMPLER_REGEX,          /* ECMAScript's */
    SAMPLER_JSON_SCHEMA,    /* every valid text, which suits checking */
    SAMPLER_JSON_OUTPUT,    /* a JSON Schema, narrowed by the rules below for a model to write */
    SAMPLER_STRUCTURAL_TAG, /* XGrammar's JSON for free text with tags: docs/structural-tags.md */
    SAMPLER_LARK,           /* llguidance's: docs/lark.md */
    SAMPLER_EBNF,           /* XGrammar's dialect of GBNF */
    SAMPLER_REGEX_RUST      /* the dialect of Rust's regex crate, which vLLM and Lark take */
};

/* The rules of SAMPLER_JSON_OUTPUT. The last two are *mends*: they allow some invalid texts. */
enum {
    SAMPLER_OUTPUT_DECLARED_KEYS = 1, /* other keys only if stated, and after the required */
    SAMPLER_OUTPUT_KEY_ORDER = 2,     /* only the required keys keep their order; none repeats */
    SAMPLER_OUTPUT_SHORT_NUMBERS = 4, /* 20 digits by each side of the point; bounds, no exponent */
    SAMPLER_OUTPUT_PATTERN_WINS = 8,  /* over a format with which it shares no text */
    SAMPLER_OUTPUT_NULLABLE = 16,     /* OpenAPI's "nullable": true allows null */
    SAMPLER_OUTPUT_ALL = 31
};

typedef int32_t sampler_trigger_kind;
enum { SAMPLER_TRIGGER_STRING, SAMPLER_TRIGGER_TOKEN, SAMPLER_TRIGGER_REGEX };

/*
 * What ends the free text before a grammar. The grammar then reads the trigger itself (a regex from
 * its first group on), or with SAMPLER_TRIGGER_MARKER only what follows.
 */
enum { SAMPLER_TRIGGER_MARKER = 1 };
typedef struct sampler_trigger {
    sampler_trigger_kind kind;
    uint32_t flags;
    sampler_text text;   /* for a string or a regex */
    sampler_token token; /* for a token */
} sampler_trigger;

/* A grammar, regex or schema that a GBNF text, or a later rule in GBNF, can use by its name. */
typedef struct sampler_rule {
    const char *name;
    sampler_syntax syntax;
    sampler_text text;
} sampler_rule;

/*
 * `max_work` is the steps that compiling may take, and then each token. Compiling also holds at
 * most 64 bytes a step, and 1 MB. 0 is 8 million steps and more for a long text, so set it for the
 * grammars of strangers. The default of `cache_bytes` is 16 MB, and more for a large grammar.
 *
 * One struct can serve all the calls below. Each reads every option, except where a comment names
 * those that do; the others neither use nor check it.
 */
typedef struct sampler_grammar_options {
    size_t size;
    const sampler_allocator *allocator; /* NULL is the vocabulary's */
    size_t cache_bytes;                 /* for what the grammar learns; 0 is the default */
    size_t max_work;                    /* bounds time and memory; see above */

    /* Read only by sampler_grammar_new with SAMPLER_GBNF or SAMPLER_EBNF. */
    const char *start_rule; /* of the main text; NULL is "root", where named GBNF always starts */
    const sampler_rule *rules; /* that GBNF may name */
    size_t rule_count;

    /* The decoder drops a space at the very start of the output, as SentencePiece does. */
    bool strip_leading_space;

    /* With triggers, the output is free text until one appears. The two flags need a trigger. */
    const sampler_trigger *triggers;
    size_t trigger_count;
    bool hold_end; /* no end token before a trigger */
    bool resume;   /* once the grammar is complete, free text again, and triggers count again */

    /*
     * Read wherever a JSON Schema is: as the main text, as a named rule, or as a tool's parameters.
     * The first two also apply to sampler_grammar_new_json, and all through a call of a tool.
     */
    size_t max_whitespace; /* characters in each gap between tokens; 0 is 64 */
    bool compact;          /* no white space at all, whatever max_whitespace says */
    bool any_key_order;    /* if not, declared keys keep their order. None may come twice. */
    bool no_extra_keys;    /* only keys that the schema names or has a rule for */
    bool lenient;          /* drop what cannot be enforced, and do not refuse the schema */

    /*
     * Two more layouts, for all JSON. The first that is set of `compact`, `spaced` and the pattern
     * holds, and with none, `max_whitespace` does. The pattern is a regex for each gap between two
     * tokens. It is refused if it matches more than JSON's white space, and is not set if empty.
     */
    sampler_text whitespace_pattern;
    uint32_t output_rules_off; /* with SAMPLER_OUTPUT_ALL, the language is SAMPLER_JSON_SCHEMA's */
    bool spaced;               /* one space after each comma and colon, and no other */

    bool literals_are_text; /* no literal, trigger or mark stands for a special token */
} sampler_grammar_options;

/* A regex must match the whole output. These return NULL on failure. */
SAMPLER_API sampler_grammar *sampler_grammar_new(const sampler_vocab *vocab, sampler_syntax syntax,
                                                 const char *text, size_t length,
                                                 const sampler_grammar_options *options,
                                                 sampler_error *error);

/* Exactly one of these strings. */
SAMPLER_API sampler_grammar *sampler_grammar_new_choice(const sampler_vocab *vocab,
                                                        const sampler_text *strings, size_t count,
                                                        const sampler_grammar_options *options,
                                                        sampler_error *error);

/* How a model writes a call: `open`, {"name": ..., "arguments": ...}, and `close`. */
typedef struct sampler_tool_options {
    size_t size;
    const char *open, *close;  /* may be NULL; the spelling of a special token is that token */
    const char *arguments_key; /* NULL is "arguments" */
    bool parallel;             /* one call or more */
    bool late_start;           /* free text until `open` */
} sampler_tool_options;

/* A call of one of the functions in an OpenAI-style `tools` list. */
SAMPLER_API sampler_grammar *sampler_grammar_new_tools(const sampler_vocab *vocab, const char *json,
                                                       size_t length,
                                                       const sampler_tool_options *format,
                                                       const sampler_grammar_options *options,
                                                       sampler_error *error);

/* Takes one more reference, which sampler_grammar_free gives back. Returns `grammar`. */
SAMPLER_API sampler_grammar *sampler_grammar_retain(sampler_grammar *grammar);

/* Any JSON value, or any object. Of the options for JSON Schema, those for white space apply. */
SAMPLER_API sampler_grammar *sampler_grammar_new_json(const sampler_vocab *vocab, bool only_objects,
                                                      const sampler_grammar_options *options,
                                                      sampler_error *error);
SAMPLER_API void sampler_grammar_free(sampler_grammar *grammar);

/*
 * Where a schema was not taken by the letter: what lenient mode dropped or understood, and where a
 * mend of SAMPLER_JSON_OUTPUT applied. Each is "JSON pointer: cause". NULL past the last.
 */
SAMPLER_API const char *sampler_grammar_dropped(const sampler_grammar *grammar, size_t index);

/*
 * Works out likely masks ahead of time, say while the prompt is being read. It stops after
 * about `max_work` steps, where 0 is a default amount, or with the cache half full. It changes no
 * result, and matchers may use the grammar meanwhile. It fails only if memory runs out.
 */
SAMPLER_API sampler_status sampler_grammar_prepare(sampler_grammar *grammar, size_t max_work);

/* The bytes that the cache counts against its budget, and emptying it. Neither changes a result. */
SAMPLER_API size_t sampler_grammar_cache_bytes(sampler_grammar *grammar);
SAMPLER_API void sampler_grammar_flush(sampler_grammar *grammar);

/* Replaces the option `cache_bytes`, and empties the cache at once if it is over that. */
SAMPLER_API void sampler_grammar_set_cache_budget(sampler_grammar *grammar, size_t bytes);

typedef struct sampler_grammar_usage {
    size_t size;
    size_t bytes;        /* all that it holds from its allocator, but for its matchers */
    size_t shared_bytes; /* what it keeps alive in the vocabulary; other grammars may too */
    size_t cache_bytes;  /* as from sampler_grammar_cache_bytes; most of it is in the two above */
    size_t cache_budget;
    uint64_t hits;        /* masks that its matchers found ready */
    uint64_t misses;      /* masks that they had to work out, or to narrow for a budget of tokens */
    uint64_t collections; /* times that the cache was emptied, also by a flush */
} sampler_grammar_usage;

/* Set `size` first. Like the four calls above, any thread may call this at any time. */
SAMPLER_API sampler_status sampler_grammar_get_usage(sampler_grammar *grammar,
                                                     sampler_grammar_usage *usage);

/* Appends a stage named "grammar" with a matcher of its own. Put it before any filter. */
SAMPLER_API sampler_status sampler_chain_add_grammar(sampler_chain *chain,
                                                     sampler_grammar *grammar);

/* The same stage for sampler_chain_insert, or NULL. */
SAMPLER_API sampler_stage *sampler_stage_new_grammar(sampler_grammar *grammar,
                                                     sampler_error *error);

#ifdef __cplusplus
}
#endif

#endif
