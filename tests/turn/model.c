#include "turn/model.h"

#include <stdio.h>

static const char *const special_spellings[] = {
    "<think>",
    "</think>",
    "<tool_call>",
    "</tool_call>",
    "<|python_tag|>",
    "[TOOL_CALLS]",
    "[ARGS]",
    "[THINK]",
    "[/THINK]",
    "<｜tool▁calls▁begin｜>",
    "<｜tool▁call▁begin｜>",
    "<｜tool▁sep｜>",
    "<｜tool▁call▁end｜>",
    "<｜tool▁calls▁end｜>",
    "｜DSML｜",
    "<|tool_calls_section_begin|>",
    "<|tool_call_begin|>",
    "<|tool_call_argument_begin|>",
    "<|tool_call_end|>",
    "<|tool_calls_section_end|>",
    "<arg_key>",
    "</arg_key>",
    "<arg_value>",
    "</arg_value>",
    "<|channel|>",
    "<|constrain|>",
    "<|message|>",
    "<|start|>",
    "<|end|>",
    "<|tool_call>",
    "<tool_call|>",
    "<|\"|>",
    "<|channel>",
    "<channel|>",
    "<minimax:tool_call>",
    "</minimax:tool_call>",
    "<|other|>",
};
static const char *const end_spellings[] = {"</s>", "<|call|>", "<|return|>"};

/* Plain tokens of several bytes, which cross the edges of marks and of JSON's tokens. */
static const char *const words[] = {"\"}",    "\":", "}}\n", ">\n<", " </",
                                    "think>", "{\"", "aE",   "NDz"};

enum { VOCAB_SIZE = 256 + COUNT_OF(special_spellings) + COUNT_OF(end_spellings) + COUNT_OF(words) };
_Static_assert(VOCAB_SIZE <= (int)MAX_VOCAB, "the tests' rows must hold every token");

static sampler_vocab *vocab;

static sampler_piece *add_pieces(sampler_piece *next, const char *const *spellings, size_t count,
                                 uint32_t flags)
{
    for (size_t i = 0; i < count; i++)
        *next++ = (sampler_piece){spellings[i], (uint32_t)strlen(spellings[i]), flags};
    return next;
}

int load_model(void **state)
{
    (void)state;
    char bytes[256];
    sampler_piece pieces[VOCAB_SIZE];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (char)i;
        pieces[i] = (sampler_piece){&bytes[i], 1, 0};
    }
    sampler_piece *next = add_pieces(pieces + 256, end_spellings, COUNT_OF(end_spellings),
                                     SAMPLER_PIECE_SPECIAL | SAMPLER_PIECE_END);
    next = add_pieces(next, special_spellings, COUNT_OF(special_spellings), SAMPLER_PIECE_SPECIAL);
    add_pieces(next, words, COUNT_OF(words), 0);
    vocab = sampler_vocab_new(pieces, VOCAB_SIZE, NULL, NULL);
    return vocab ? 0 : -1;
}

int unload_model(void **state)
{
    (void)state;
    sampler_vocab_free(vocab);
    return 0;
}

const sampler_vocab *model_vocab(void)
{
    return vocab;
}

size_t model_vocab_size(void)
{
    return VOCAB_SIZE;
}

sampler_token token_spelt(const char *spelling)
{
    sampler_token token = sampler_vocab_find(vocab, spelling, strlen(spelling));
    assert_int_not_equal(token, SAMPLER_NO_TOKEN);
    return token;
}

/* ---- The tokenizer -------------------------------------------------------------------------- */

static sampler_token longest_token(sampler_text text, bool may_be_special)
{
    sampler_token best = (unsigned char)*text.bytes;
    for (sampler_token token = 256; token < (sampler_token)VOCAB_SIZE; token++) {
        sampler_piece piece = sampler_vocab_piece(vocab, token);
        if ((may_be_special || !piece.flags) && piece.length <= text.length &&
            piece.length > sampler_vocab_piece(vocab, best).length &&
            memcmp(piece.bytes, text.bytes, piece.length) == 0)
            best = token;
    }
    return best;
}

static size_t tokenize_plain(void *context, sampler_text text, sampler_token *tokens,
                             size_t capacity)
{
    (void)context;
    size_t count = 0;
    for (; text.length > 0; count++) {
        sampler_token token = longest_token(text, false);
        if (count < capacity)
            tokens[count] = token;
        size_t length = sampler_vocab_piece(vocab, token).length;
        text = (sampler_text){text.bytes + length, text.length - length};
    }
    return count;
}

size_t tokenize_marked(const char *text, sampler_token *tokens, size_t capacity)
{
    char room[MAX_TEXT];
    const char *at = with_double_quotes(text, room, sizeof room).bytes;
    size_t count = 0;
    while (*at) {
        bool is_spelt = *at == '`';
        at += is_spelt;
        sampler_token token = longest_token((sampler_text){at, strlen(at)}, true);
        size_t length = sampler_vocab_piece(vocab, token).length;
        assert_true(count + length <= capacity);
        for (size_t i = 0; i < (is_spelt ? length : 1); i++)
            tokens[count++] = is_spelt ? (unsigned char)at[i] : token;
        at += length;
    }
    return count;
}

/* ---- Chains --------------------------------------------------------------------------------- */

sampler_request_options model_options(const char *format)
{
    return (sampler_request_options){.size = sizeof(sampler_request_options),
                                     .vocab = vocab,
                                     .tokenize = tokenize_plain,
                                     .format = format};
}

sampler_chain *try_turn(sampler_preset preset, const char *json,
                        const sampler_request_options *options, sampler_error *error)
{
    char room[MAX_TEXT];
    sampler_text text = with_double_quotes(json, room, sizeof room);
    return sampler_chain_new_from_request(VOCAB_SIZE, preset, text.bytes, text.length, options,
                                          error);
}

sampler_chain *new_turn_with(sampler_preset preset, const char *json,
                             const sampler_request_options *options)
{
    sampler_error error;
    sampler_chain *chain = try_turn(preset, json, options, &error);
    if (!chain)
        fail_msg("%s: %s", json, error.message);
    return chain;
}

sampler_chain *new_turn(const char *format, const char *json)
{
    sampler_request_options options = model_options(format);
    return new_turn_with(OPENAI, json, &options);
}

sampler_chain *chain_of_grammar(sampler_grammar *grammar, const sampler_error *error)
{
    if (!grammar)
        fail_msg("%s", error->message);
    sampler_chain *chain = sampler_chain_new(VOCAB_SIZE, 1);
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    sampler_grammar_free(grammar);
    return chain;
}

static sampler_grammar *try_source(sampler_syntax syntax, const char *source,
                                   const sampler_grammar_options *options, sampler_error *error)
{
    char room[MAX_TEXT];
    sampler_text text = with_double_quotes(source, room, sizeof room);
    return sampler_grammar_new(vocab, syntax, text.bytes, text.length, options, error);
}

sampler_chain *new_constrained(sampler_syntax syntax, const char *source,
                               const sampler_grammar_options *options)
{
    sampler_error error;
    return chain_of_grammar(try_source(syntax, source, options, &error), &error);
}

sampler_error source_error(sampler_syntax syntax, const char *source)
{
    sampler_error error = {0};
    note_case("%s", source);
    assert_null(try_source(syntax, source, NULL, &error));
    return error;
}

/* ---- Outputs -------------------------------------------------------------------------------- */

bool may_draw(sampler_chain *chain, sampler_token token)
{
    sampler_matcher *matcher = matcher_of(chain);
    if (matcher) {
        uint32_t bits[VOCAB_SIZE / 32 + 1];
        assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
        assert_int_equal(mask_has(bits, (size_t)token),
                         sampler_matcher_check(matcher, token) == SAMPLER_OK);
    }
    float logits[VOCAB_SIZE] = {0};
    float probs[VOCAB_SIZE];
    logits[token] = 60;
    assert_ok(sampler_chain_probs(chain, logits, VOCAB_SIZE, probs));
    return probs[token] > 0;
}

static bool accept_all(sampler_chain *chain, const sampler_token *tokens, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!may_draw(chain, tokens[i]))
            return false;
        assert_ok(sampler_chain_accept(chain, tokens[i]));
    }
    return true;
}

void say(sampler_chain *chain, const char *text)
{
    sampler_token tokens[MAX_TEXT];
    note_case("%s", text);
    assert_true(accept_all(chain, tokens, tokenize_marked(text, tokens, COUNT_OF(tokens))));
}

static bool allows_output(sampler_chain *chain, const char *text)
{
    sampler_token tokens[MAX_TEXT] = {0};
    size_t count = tokenize_marked(text, tokens, COUNT_OF(tokens) - 1);
    size_t length = strlen(text);
    if (length >= 3 && strcmp(text + length - 3, "...") == 0)
        count -= 3;
    else if (count == 0 ||
             !(sampler_vocab_piece(vocab, tokens[count - 1]).flags & SAMPLER_PIECE_END))
        tokens[count++] = token_spelt("</s>");
    assert_ok(sampler_chain_reset(chain));
    return accept_all(chain, tokens, count);
}

void check_outputs(struct place place, sampler_chain *chain, const char *const *allowed,
                   const char *const *refused)
{
    const char *const *lists[] = {refused, allowed};
    for (size_t is_allowed = 0; is_allowed < 2; is_allowed++) {
        for (const char *const *text = lists[is_allowed]; *text; text++) {
            if (allows_output(chain, *text) == is_allowed)
                continue;
            print_error("This should be %s: %s\n", is_allowed ? "allowed" : "refused", *text);
            _fail(place.file, place.line);
        }
    }
    sampler_chain_free(chain);
}

const char *dropped_by(sampler_chain *chain)
{
    static char lines[MAX_TEXT];
    sampler_grammar *grammar = sampler_matcher_grammar(matcher_of(chain));
    size_t length = 0;
    lines[0] = '\0';
    for (size_t i = 0; sampler_grammar_dropped(grammar, i); i++) {
        length += (size_t)snprintf(lines + length, sizeof lines - length, "%s\n",
                                   sampler_grammar_dropped(grammar, i));
        assert_true(length < sizeof lines);
    }
    return lines;
}
