#include "support/grammar.h"

enum { SMALL_MASK_WORDS = 32 };

sampler_vocab *new_vocab_of_pieces(const sampler_piece *pieces, size_t count)
{
    sampler_error error;
    sampler_vocab *vocab = sampler_vocab_new(pieces, count, NULL, &error);
    if (!vocab)
        fail_msg("cannot make a vocabulary: %s", error.message);
    return vocab;
}

sampler_vocab *new_byte_vocab(void)
{
    unsigned char bytes[BYTE_END];
    sampler_piece pieces[BYTE_VOCAB_SIZE];
    for (size_t byte = 0; byte < BYTE_END; byte++) {
        bytes[byte] = (unsigned char)byte;
        pieces[byte] = (sampler_piece){(const char *)&bytes[byte], 1, 0};
    }
    pieces[BYTE_END] = PIECE("</s>", SAMPLER_PIECE_END);
    return new_vocab_of_pieces(pieces, BYTE_VOCAB_SIZE);
}

sampler_vocab *new_vocab(const char *const *strings, size_t count)
{
    sampler_piece *pieces = new_array(count + 1, sizeof *pieces);
    for (size_t i = 0; i < count; i++)
        pieces[i] = (sampler_piece){strings[i], (uint32_t)strlen(strings[i]), 0};
    pieces[count] = PIECE("</s>", SAMPLER_PIECE_END);
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, count + 1);
    free(pieces);
    return vocab;
}

sampler_grammar *new_grammar(const sampler_vocab *vocab, sampler_syntax syntax, const char *source,
                             const sampler_grammar_options *options)
{
    sampler_error error;
    sampler_grammar *grammar =
        sampler_grammar_new(vocab, syntax, source, strlen(source), options, &error);
    if (!grammar)
        fail_msg("%u:%u: %s, in: %.500s", error.line, error.column, error.message, source);
    return grammar;
}

sampler_grammar *new_byte_grammar(sampler_syntax syntax, const char *source,
                                  const sampler_grammar_options *options)
{
    sampler_vocab *vocab = new_byte_vocab();
    sampler_grammar *grammar = new_grammar(vocab, syntax, source, options);
    sampler_vocab_free(vocab);
    return grammar;
}

sampler_matcher *new_matcher(sampler_grammar *grammar)
{
    sampler_matcher *matcher = sampler_matcher_new(grammar);
    assert_non_null(matcher);
    return matcher;
}

sampler_matcher *new_gbnf_matcher(const sampler_vocab *vocab, const char *source,
                                  const sampler_grammar_options *options)
{
    sampler_grammar *grammar = new_grammar(vocab, SAMPLER_GBNF, source, options);
    sampler_matcher *matcher = new_matcher(grammar);
    sampler_grammar_free(grammar);
    return matcher;
}

sampler_matcher *matcher_of(sampler_chain *chain)
{
    return sampler_stage_matcher(sampler_chain_find(chain, "grammar"));
}

void accept_tokens(sampler_matcher *matcher, const sampler_token *tokens, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (sampler_matcher_accept(matcher, tokens[i]) != SAMPLER_OK)
            fail_msg("cannot accept token %d: %s", tokens[i], sampler_matcher_error(matcher));
    }
}

void accept_bytes(sampler_matcher *matcher, const char *text)
{
    for (; *text != '\0'; text++)
        accept_tokens(matcher, TOKENS((unsigned char)*text));
}

sampler_error compile_error(const sampler_vocab *vocab, sampler_syntax syntax, const char *source,
                            const sampler_grammar_options *options)
{
    sampler_vocab *bytes = vocab ? NULL : new_byte_vocab();
    sampler_error error = {0};
    if (sampler_grammar_new(vocab ? vocab : bytes, syntax, source, strlen(source), options, &error))
        fail_msg("this should not compile: %.500s", source);
    sampler_vocab_free(bytes);
    assert_int_not_equal(error.status, SAMPLER_OK);
    assert_string_not_equal(error.message, "");
    return error;
}

/* Accepts bytes up to the first that is rejected, and counts them. */
static size_t accept_what_fits(sampler_matcher *matcher, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        sampler_status status = sampler_matcher_accept(matcher, (unsigned char)text[i]);
        if (status == SAMPLER_ERROR_REJECTED)
            return i;
        if (status != SAMPLER_OK)
            fail_msg("cannot accept byte %zu: %s", i, sampler_matcher_error(matcher));
    }
    return length;
}

size_t fitting_length(sampler_grammar *grammar, const char *text, size_t length)
{
    sampler_matcher *matcher = new_matcher(grammar);
    size_t fitting = accept_what_fits(matcher, text, length);
    sampler_matcher_free(matcher);
    return fitting;
}

bool matches_bytes(sampler_grammar *grammar, const char *text, size_t length)
{
    sampler_matcher *matcher = new_matcher(grammar);
    bool fits = accept_what_fits(matcher, text, length) == length;
    bool whole = fits && sampler_matcher_can_end(matcher);
    sampler_matcher_free(matcher);
    return whole;
}

bool matches(sampler_grammar *grammar, const char *text)
{
    return matches_bytes(grammar, text, strlen(text));
}

void check_matches(struct place place, sampler_grammar *grammar, const char *text, bool expected)
{
    if (matches(grammar, text) != expected) {
        print_error("\"%.500s\" should %smatch\n", text, expected ? "" : "not ");
        _fail(place.file, place.line);
    }
}

size_t mask_words(size_t vocab_size)
{
    return (vocab_size + 31) / 32;
}

bool mask_has(const uint32_t *bits, size_t token)
{
    return (bits[token / 32] >> (token % 32)) & 1;
}

void check_allowed(struct place place, sampler_matcher *matcher, const sampler_token *tokens,
                   size_t count)
{
    uint32_t expected[SMALL_MASK_WORDS] = {0};
    for (size_t i = 0; i < count; i++)
        expected[tokens[i] / 32] |= UINT32_C(1) << (tokens[i] % 32);

    uint32_t actual[SMALL_MASK_WORDS];
    memset(actual, 0xFF, sizeof actual);
    check_status(place, sampler_matcher_mask(matcher, actual, SMALL_MASK_WORDS), SAMPLER_OK);
    for (size_t token = 0; token < 32 * SMALL_MASK_WORDS; token++) {
        bool allowed = mask_has(expected, token);
        if (mask_has(actual, token) != allowed) {
            print_error("token %zu should be %s\n", token, allowed ? "allowed" : "masked");
            _fail(place.file, place.line);
        }
    }
}

void check_samples(sampler_syntax syntax, const struct sample *samples, size_t count)
{
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        note_case("%s", sample->source);
        sampler_grammar *grammar = new_byte_grammar(syntax, sample->source, NULL);
        for (size_t i = 0; i < COUNT_OF(sample->matched) && sample->matched[i]; i++)
            assert_matches(grammar, sample->matched[i]);
        for (size_t i = 0; i < COUNT_OF(sample->refused) && sample->refused[i]; i++)
            assert_no_match(grammar, sample->refused[i]);
        sampler_grammar_free(grammar);
    }
}
