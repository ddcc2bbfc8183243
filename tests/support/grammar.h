/* Vocabularies, grammars and matchers that must come into being, and assertions about them. */
#ifndef TESTS_SUPPORT_GRAMMAR_H
#define TESTS_SUPPORT_GRAMMAR_H

#include "support/test.h"

/* An array and its length, as two arguments. */
#define STRINGS(...)                                                                               \
    (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))

/* These take a string literal, which may hold NUL. */
#define PIECE(literal, flags) ((sampler_piece){literal, sizeof(literal) - 1, flags})
#define TEXT(literal) ((sampler_text){literal, sizeof(literal) - 1})

/* Options from designated initialisers: OPTIONS(.resume = true). */
#define OPTIONS(...)                                                                               \
    (&(sampler_grammar_options){.size = sizeof(sampler_grammar_options), __VA_ARGS__})
#define TOOL_OPTIONS(...)                                                                          \
    (&(sampler_tool_options){.size = sizeof(sampler_tool_options), __VA_ARGS__})

/* For a test that needs a warm cache. The suite "cache" leaves a stated budget alone. */
enum { ROOMY_CACHE = 16 << 20 };

/* ---- Calls that must succeed ---------------------------------------------------------------- */

/* Token b is the byte b, and BYTE_END is the end token. */
enum { BYTE_END = 256, BYTE_VOCAB_SIZE = 257 };
sampler_vocab *new_byte_vocab(void);

/* Token t is strings[t], and token `count` is the end token. */
sampler_vocab *new_vocab(const char *const *strings, size_t count);
sampler_vocab *new_vocab_of_pieces(const sampler_piece *pieces, size_t count);

sampler_grammar *new_grammar(const sampler_vocab *vocab, sampler_syntax syntax, const char *source,
                             const sampler_grammar_options *options);

/* A grammar over the byte vocabulary. */
sampler_grammar *new_byte_grammar(sampler_syntax syntax, const char *source,
                                  const sampler_grammar_options *options);

sampler_matcher *new_matcher(sampler_grammar *grammar);

/* A matcher that alone holds its grammar. */
sampler_matcher *new_gbnf_matcher(const sampler_vocab *vocab, const char *source,
                                  const sampler_grammar_options *options);

/* The matcher of the chain's grammar stage, or NULL if it has none. */
sampler_matcher *matcher_of(sampler_chain *chain);

void accept_tokens(sampler_matcher *matcher, const sampler_token *tokens, size_t count);

/* For the byte vocabulary. */
void accept_bytes(sampler_matcher *matcher, const char *text);

/* ---- Calls that must fail ------------------------------------------------------------------- */

/* Why `source` does not compile. A NULL vocabulary is the byte vocabulary. */
sampler_error compile_error(const sampler_vocab *vocab, sampler_syntax syntax, const char *source,
                            const sampler_grammar_options *options);

/* ---- Texts, under a grammar over the byte vocabulary ---------------------------------------- */

/* The length of the longest start of the text that some sentence starts with too. */
size_t fitting_length(sampler_grammar *grammar, const char *text, size_t length);

/* Whether the text is a whole sentence. */
bool matches(sampler_grammar *grammar, const char *text);
bool matches_bytes(sampler_grammar *grammar, const char *text, size_t length);

#define assert_matches(grammar, text) check_matches(HERE, grammar, text, true)
#define assert_no_match(grammar, text) check_matches(HERE, grammar, text, false)

void check_matches(struct place place, sampler_grammar *grammar, const char *text, bool expected);

/* A grammar, with texts that it must match and texts that it must not. */
struct sample {
    const char *source;
    const char *matched[5];
    const char *refused[5];
};

void check_samples(sampler_syntax syntax, const struct sample *samples, size_t count);

/* ---- Masks ---------------------------------------------------------------------------------- */

size_t mask_words(size_t vocab_size);
bool mask_has(const uint32_t *bits, size_t token);

/* The mask holds exactly the tokens listed. For vocabularies of up to 1,024 tokens. */
#define assert_allowed(matcher, ...) check_allowed(HERE, matcher, TOKENS(__VA_ARGS__))

void check_allowed(struct place place, sampler_matcher *matcher, const sampler_token *tokens,
                   size_t count);

#endif
