/*
 * A vocabulary of all bytes and some words, with a tokenizer. A list of tokens is written as their
 * bytes with a bar between them. In every text of these tests, ' stands for ".
 */
#ifndef TESTS_FORCED_WORDS_H
#define TESTS_FORCED_WORDS_H

#include "support/grammar.h"

enum { MAX_LISTED = 2048, MAX_WORDS_VOCAB = 512 };

/* cmocka's group fixtures. The special tokens are <s>, <call>, </call> and the end token </s>. */
int load_words(void **state);
int unload_words(void **state);

const sampler_vocab *words_vocab(void);
sampler_token word(const char *spelling);

struct token_list {
    sampler_token tokens[MAX_LISTED];
    size_t count;
};

struct token_list listed(const char *list);

/* The list for some tokens of any vocabulary. It lasts until the next call. */
const char *list_of(const sampler_vocab *vocab, const sampler_token *tokens, size_t count);

/* What a host's tokenizer may do besides. NULL is none of it. */
struct habits {
    const char *prefix; /* a text that it puts first */
    bool adds_marks;    /* <s> and </s> around all */
    bool finds_specials;
};

/*
 * Takes the longest token that ends the text, again and again, and so differs from the library's
 * longest match. It fails the test unless the text is UTF-8. The context is a `struct habits`.
 */
sampler_tokenize_fn tokenize_words;

/* A chain of a grammar in GBNF, unless that is NULL, and then of the stages of a text. */
sampler_chain *new_words_chain(const char *gbnf, const char *text);
void accept_listed(sampler_chain *chain, const char *list);

/* The list that the chain forces, and the list of all tokens that it could draw. */
const char *forced_list(sampler_chain *chain, sampler_tokenize_fn *tokenize, void *context);
const char *drawable_list(sampler_chain *chain);

#define assert_forced(chain, list)                                                                 \
    assert_string_equal(forced_list(chain, tokenize_words, NULL), list)

#endif
