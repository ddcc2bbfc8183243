#include "preset/requests.h"

enum { MAX_JSON = 2048 };

static sampler_vocab *engine_vocab;

int start_engine(void **state)
{
    (void)state;
    char characters[SPACE_A];
    sampler_piece pieces[VOCAB_SIZE] = {
        [SPACE_A] = {" a", 2, 0},
        [THINK] = {"<think>", 7, SAMPLER_PIECE_SPECIAL},
        [END_THINK] = {"</think>", 8, SAMPLER_PIECE_SPECIAL},
        [END] = {"<end>", 5, SAMPLER_PIECE_END},
    };
    for (int i = 0; i < SPACE_A; i++) {
        characters[i] = (char)i;
        pieces[i] = (sampler_piece){&characters[i], 1, 0};
    }
    engine_vocab = sampler_vocab_new(pieces, VOCAB_SIZE, NULL, NULL);
    return engine_vocab ? 0 : -1;
}

int stop_engine(void **state)
{
    (void)state;
    sampler_vocab_free(engine_vocab);
    return 0;
}

static size_t tokenize_ascii(void *context, sampler_text text, sampler_token *tokens,
                             size_t capacity)
{
    (void)context;
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++, count++) {
        sampler_token token = (unsigned char)text.bytes[i];
        if (token == ' ' && i + 1 < text.length && text.bytes[i + 1] == 'a') {
            token = SPACE_A;
            i++;
        }
        if (count < capacity)
            tokens[count] = token;
    }
    return count;
}

sampler_request_options engine_options(void)
{
    return (sampler_request_options){
        .size = sizeof(sampler_request_options), .vocab = engine_vocab, .tokenize = tokenize_ascii};
}

sampler_request_options options_with_defaults(sampler_preset preset, const char *json)
{
    static char room[MAX_JSON];
    sampler_request_options options = engine_options();
    options.defaults = with_double_quotes(json, room, sizeof room);
    options.defaults_preset = preset;
    return options;
}

/* The text has no NUL and is freed at once, so a sanitizer sees a read past it or after it. */
sampler_chain *try_request(sampler_preset preset, const char *json,
                           const sampler_request_options *options, sampler_error *error)
{
    sampler_request_options usual = engine_options();
    size_t size = strlen(json) + 1;
    char *room = new_array(size, 1);
    sampler_text text = with_double_quotes(json, room, size);
    text.bytes = memmove(room + 1, room, text.length);
    sampler_chain *chain = sampler_chain_new_from_request(
        VOCAB_SIZE, preset, text.bytes, text.length, options ? options : &usual, error);
    free(room);
    return chain;
}

sampler_chain *new_request(sampler_preset preset, const char *json,
                           const sampler_request_options *options)
{
    sampler_error error = {0};
    sampler_chain *chain = try_request(preset, json, options, &error);
    if (!chain)
        fail_msg("%s: %s", json, error.message);
    return chain;
}

void check_request(struct place place, sampler_preset preset, const char *json,
                   const sampler_request_options *options, const char *stages)
{
    sampler_chain *chain = new_request(preset, json, options);
    check_stages(place, chain, stages);
    sampler_chain_free(chain);
}

void check_request_fails(struct place place, sampler_preset preset, const char *json,
                         const sampler_request_options *options, sampler_status status,
                         const char *words)
{
    note_case("%s", json);
    sampler_error error = {0};
    sampler_chain *chain = try_request(preset, json, options, &error);
    check_contains(place, error.message, words);
    check_status(place, error.status, status);
    assert_null(chain);
    assert_null(try_request(preset, json, options, NULL));
}

float flat_prob(sampler_chain *chain, sampler_token token)
{
    static const float logits[VOCAB_SIZE];
    float probs[VOCAB_SIZE];
    assert_ok(sampler_chain_probs(chain, logits, VOCAB_SIZE, probs));
    return probs[token];
}

bool can_draw(sampler_chain *chain, sampler_token token)
{
    return flat_prob(chain, token) > 0;
}

void prompt_text(sampler_chain *chain, const char *text)
{
    for (; *text; text++)
        assert_ok(sampler_chain_prompt(chain, TOKENS(*text)));
}

void accept_text(sampler_chain *chain, const char *text)
{
    for (; *text; text++)
        assert_ok(sampler_chain_accept(chain, *text));
}
