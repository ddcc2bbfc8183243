#include "limits/texts.h"

#include "template.h"

char *expand(const char *template, size_t count)
{
    char *text = expand_template(template, 0, count);
    assert_non_null(text);
    return text;
}

/* Reading a request is outside `max_work`, so only the grammar has the allocator of `options`. */
static sampler_grammar *try_turn(const sampler_vocab *vocab, char *text,
                                 const sampler_grammar_options *options, sampler_error *error)
{
    char *request = strchr(text, '\n');
    assert_non_null(request);
    *request++ = '\0';
    sampler_request_options settings = {
        .size = sizeof settings, .vocab = vocab, .grammar_options = options, .format = text};
    sampler_chain *chain =
        sampler_chain_new_from_request(sampler_vocab_size(vocab), SAMPLER_PRESET_OPENAI, request,
                                       strlen(request), &settings, error);
    sampler_matcher *matcher = sampler_stage_matcher(sampler_chain_find(chain, "grammar"));
    sampler_grammar *grammar = sampler_grammar_retain(sampler_matcher_grammar(matcher));
    sampler_chain_free(chain);
    return grammar;
}

sampler_grammar *try_template(const sampler_vocab *vocab, sampler_syntax syntax,
                              const char *template, size_t count,
                              const sampler_grammar_options *options, sampler_error *error)
{
    note_case("%s, with %zu", template, count);
    sampler_vocab *bytes = vocab ? NULL : new_byte_vocab();
    vocab = vocab ? vocab : bytes;
    char *text = expand(template, count);
    *error = (sampler_error){0};
    sampler_grammar *grammar;
    if (syntax == TURN)
        grammar = try_turn(vocab, text, options, error);
    else if (syntax == TOOL_LIST)
        grammar = sampler_grammar_new_tools(vocab, text, strlen(text), NULL, options, error);
    else
        grammar = sampler_grammar_new(vocab, syntax, text, strlen(text), options, error);
    free(text);
    sampler_vocab_free(bytes);
    return grammar;
}

sampler_grammar *compile_template(sampler_syntax syntax, const char *template, size_t count,
                                  const sampler_grammar_options *options)
{
    sampler_error error;
    sampler_grammar *grammar = try_template(NULL, syntax, template, count, options, &error);
    if (!grammar)
        fail_msg("%s", error.message);
    return grammar;
}

bool matches_template(sampler_grammar *grammar, const char *template, size_t count)
{
    char *text = expand(template, count);
    bool is_sentence = matches(grammar, text);
    free(text);
    return is_sentence;
}

void check_edges(sampler_syntax syntax, sampler_status status, const struct edge *edges,
                 size_t count)
{
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        sampler_grammar *grammar = compile_template(syntax, edge->source, edge->most, NULL);
        if (edge->sentence)
            assert_true(matches_template(grammar, edge->sentence, edge->most));
        sampler_grammar_free(grammar);

        sampler_error error;
        assert_null(try_template(NULL, syntax, edge->source, edge->most + 1, NULL, &error));
        assert_contains(error.message, edge->words);
        assert_status(error.status, status);
    }
}

static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
enum { BASE = sizeof digits - 1, PLACES = 4 };

sampler_vocab *new_numbered_vocab(size_t count)
{
    char *bytes = new_array(count, PLACES);
    sampler_piece *pieces = new_array(count, sizeof *pieces);
    for (size_t token = 0; token < count; token++) {
        char *text = bytes + token * PLACES;
        for (size_t place = 0, rest = token; place < PLACES; place++, rest /= BASE)
            text[place] = digits[rest % BASE];
        pieces[token] = (sampler_piece){text, PLACES, token + 1 == count ? SAMPLER_PIECE_END : 0};
    }
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, count);
    free(pieces);
    free(bytes);
    return vocab;
}

void check_numbered_mask(const sampler_vocab *vocab)
{
    size_t count = sampler_vocab_size(vocab);
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= [0-9] [^z]*", NULL);
    uint32_t *bits = new_array(mask_words(count), sizeof *bits);
    assert_ok(sampler_matcher_mask(matcher, bits, mask_words(count)));
    for (size_t token = 0; token < count; token++) {
        const char *text = sampler_vocab_piece(vocab, (sampler_token)token).bytes;
        bool fits = token + 1 < count && text[0] <= '9' && !memchr(text, 'z', PLACES);
        if (mask_has(bits, token) != fits)
            fail_msg("the mask is wrong about token %zu", token);
    }
    free(bits);
    sampler_matcher_free(matcher);
}
