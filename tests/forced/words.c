#include "forced/words.h"

static const char *const specials[] = {"<s>", "<call>", "</call>"};
static const char *const words[] = {
    "{\"", "\":", " \"", "\"}",   "user", "Id", "Zone", "userId", "name", " name", "am",
    "ab",  "bc",  "see", " http", "://",  "//", "Lo",   "Lopez",  "pez",  "\n<",   "é",
};

enum { WORDS_VOCAB = BYTE_VOCAB_SIZE + COUNT_OF(specials) + COUNT_OF(words), MAX_TEXT = 8192 };

static sampler_vocab *vocab;

int load_words(void **state)
{
    (void)state;
    char bytes[BYTE_END];
    sampler_piece pieces[WORDS_VOCAB];
    sampler_piece *next = pieces;
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (char)i;
        *next++ = (sampler_piece){&bytes[i], 1, 0};
    }
    *next++ = PIECE("</s>", SAMPLER_PIECE_SPECIAL | SAMPLER_PIECE_END);
    for (size_t i = 0; i < COUNT_OF(specials); i++)
        *next++ =
            (sampler_piece){specials[i], (uint32_t)strlen(specials[i]), SAMPLER_PIECE_SPECIAL};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        *next++ = (sampler_piece){words[i], (uint32_t)strlen(words[i]), 0};
    vocab = new_vocab_of_pieces(pieces, WORDS_VOCAB);
    return 0;
}

int unload_words(void **state)
{
    (void)state;
    sampler_vocab_free(vocab);
    return 0;
}

const sampler_vocab *words_vocab(void)
{
    return vocab;
}

/* ---- Lists ---------------------------------------------------------------------------------- */

struct token_list listed(const char *list)
{
    char room[MAX_TEXT];
    struct token_list result = {.count = 0};
    for (const char *at = with_double_quotes(list, room, sizeof room).bytes; *at;) {
        size_t length = strcspn(at, "|");
        result.tokens[result.count] = sampler_vocab_find(vocab, at, length);
        if (result.tokens[result.count++] == SAMPLER_NO_TOKEN)
            fail_msg("no token is spelt %.*s", (int)length, at);
        at += length + (at[length] == '|');
    }
    return result;
}

sampler_token word(const char *spelling)
{
    return listed(spelling).tokens[0];
}

const char *list_of(const sampler_vocab *of_vocab, const sampler_token *tokens, size_t count)
{
    static char list[MAX_TEXT];
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        sampler_piece piece = sampler_vocab_piece(of_vocab, tokens[i]);
        assert_true(length + piece.length + 2 <= sizeof list);
        if (i > 0)
            list[length++] = '|';
        for (size_t at = 0; at < piece.length; at++)
            list[length++] = (char)(piece.bytes[at] == '"' ? '\'' : piece.bytes[at]);
    }
    list[length] = '\0';
    return list;
}

/* ---- The tokenizer -------------------------------------------------------------------------- */

static void assert_whole_characters(sampler_text text)
{
    size_t missing = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.bytes[i];
        assert_int_equal((byte & 0xC0) == 0x80, missing > 0);
        missing =
            missing > 0 ? missing - 1 : (size_t)(byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
    }
    assert_int_equal(missing, 0);
}

static sampler_token longest_last_token(sampler_text text, bool may_be_special)
{
    for (size_t start = 0;; start++) {
        sampler_token token = sampler_vocab_find(vocab, text.bytes + start, text.length - start);
        if (token != SAMPLER_NO_TOKEN &&
            (may_be_special || !sampler_vocab_piece(vocab, token).flags))
            return token;
    }
}

size_t tokenize_words(void *context, sampler_text text, sampler_token *tokens, size_t capacity)
{
    assert_whole_characters(text);
    struct habits habits = context ? *(const struct habits *)context : (struct habits){0};
    char bytes[MAX_TEXT];
    sampler_text rest = with_double_quotes(habits.prefix ? habits.prefix : "", bytes, sizeof bytes);
    memcpy(bytes + rest.length, text.bytes, text.length);
    rest.length += text.length;

    struct token_list reversed = {.count = 0};
    if (habits.adds_marks)
        reversed.tokens[reversed.count++] = word("</s>");
    while (rest.length > 0) {
        sampler_token token = longest_last_token(rest, habits.finds_specials);
        reversed.tokens[reversed.count++] = token;
        rest.length -= sampler_vocab_piece(vocab, token).length;
    }
    if (habits.adds_marks)
        reversed.tokens[reversed.count++] = word("<s>");

    for (size_t i = 0; i < reversed.count && i < capacity; i++)
        tokens[i] = reversed.tokens[reversed.count - 1 - i];
    return reversed.count;
}

/* ---- Chains --------------------------------------------------------------------------------- */

sampler_chain *new_words_chain(const char *gbnf, const char *text)
{
    sampler_chain *chain = new_chain(WORDS_VOCAB, 1, "");
    if (gbnf) {
        char room[MAX_TEXT];
        sampler_grammar *grammar = new_grammar(
            vocab, SAMPLER_GBNF, with_double_quotes(gbnf, room, sizeof room).bytes, NULL);
        assert_ok(sampler_chain_add_grammar(chain, grammar));
        sampler_grammar_free(grammar);
    }
    assert_ok(sampler_chain_parse(chain, text));
    return chain;
}

void accept_listed(sampler_chain *chain, const char *list)
{
    struct token_list tokens = listed(list);
    for (size_t i = 0; i < tokens.count; i++) {
        if (sampler_chain_accept(chain, tokens.tokens[i]) != SAMPLER_OK)
            fail_msg("cannot accept %s: %s", list, sampler_chain_error(chain));
    }
}

const char *forced_list(sampler_chain *chain, sampler_tokenize_fn *tokenize, void *context)
{
    struct token_list run;
    assert_ok(sampler_chain_forced(chain, tokenize, context, run.tokens, MAX_LISTED, &run.count));
    return list_of(vocab, run.tokens, run.count);
}

const char *drawable_list(sampler_chain *chain)
{
    const float logits[WORDS_VOCAB] = {0};
    float probs[WORDS_VOCAB];
    assert_ok(sampler_chain_probs(chain, logits, WORDS_VOCAB, probs));
    struct token_list drawable = {.count = 0};
    for (sampler_token token = 0; token < (sampler_token)WORDS_VOCAB; token++) {
        if (probs[token] > 0)
            drawable.tokens[drawable.count++] = token;
    }
    return list_of(vocab, drawable.tokens, drawable.count);
}
