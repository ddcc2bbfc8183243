/* The jobs that build a vocabulary or follow a grammar. */
#include "random.h"
#include "scaling.h"
#include "template.h"

#include <stdlib.h>
#include <string.h>

enum { BYTE_TOKENS = 256, END_TOKEN = BYTE_TOKENS, LONGEST_WORD = 12 };

/* Stands in place of a sampler_syntax when the source is a list of tools. */
enum { TOOL_LIST = 100 };

/* Every byte, the end token, and then random words, half of which start with a space. */
static sampler_vocab *new_vocab(size_t count, struct trial *trial)
{
    static const char letters[] = "eeeettttaaaooiinnsshhrrddllcumwfgypbvkjxqzETAS012_.,\"";
    uint64_t random = 3;
    char *bytes = allocate(count, LONGEST_WORD);
    sampler_piece *pieces = allocate(count, sizeof *pieces);
    for (size_t token = 0; token < count; token++) {
        char *word = bytes + token * LONGEST_WORD;
        size_t length = token <= END_TOKEN ? 1 : 2 + random_below(&random, LONGEST_WORD - 2);
        for (size_t i = 0; i < length; i++)
            word[i] = letters[random_below(&random, sizeof letters - 1)];
        if (token < BYTE_TOKENS || token % 2)
            word[0] = (char)(token < BYTE_TOKENS ? token : ' ');
        pieces[token] =
            (sampler_piece){word, (uint32_t)length, token == END_TOKEN ? SAMPLER_PIECE_END : 0};
    }
    sampler_error error;
    trial_start(trial);
    sampler_vocab *vocab = sampler_vocab_new(pieces, count, &trial->allocator, &error);
    trial_stop(trial);
    if (!vocab)
        die("%s", error.message);
    free(pieces);
    free(bytes);
    return vocab;
}

/* The numbers all have six digits, so that ten times the rounds are ten times the bytes. */
static char *expand(const char *template, size_t count)
{
    char *text = expand_template(template, 100000, count);
    if (!text)
        die("out of memory");
    return text;
}

static void generate(const struct shape *shape, sampler_grammar *grammar, size_t vocab_size,
                     const char *output)
{
    size_t words = (vocab_size + 31) / 32;
    uint32_t *bits = allocate(words, sizeof *bits);
    sampler_matcher *matcher = sampler_matcher_new(grammar);
    for (const char *next = output; *next; next++) {
        if (sampler_matcher_mask(matcher, bits, words) != SAMPLER_OK ||
            sampler_matcher_accept(matcher, (unsigned char)*next) != SAMPLER_OK)
            die("%s: %s", shape->name, sampler_matcher_error(matcher));
    }
    if (!sampler_matcher_can_end(matcher))
        die("%s: the output is not complete", shape->name);
    sampler_matcher_free(matcher);
    free(bits);
}

/* The vocabulary's memory counts, and the time to build it does not. */
static void follow(const struct shape *shape, size_t size, size_t vocab_size, sampler_syntax syntax,
                   sampler_grammar_options options, struct trial *trial)
{
    sampler_vocab *vocab = new_vocab(vocab_size, trial);
    char *source = expand(shape->source, size);
    char *output = expand(shape->output, size);
    options.size = sizeof options;
    sampler_error error;

    trial->seconds = 0;
    trial_start(trial);
    sampler_grammar *grammar =
        syntax == TOOL_LIST
            ? sampler_grammar_new_tools(vocab, source, strlen(source), NULL, &options, &error)
            : sampler_grammar_new(vocab, syntax, source, strlen(source), &options, &error);
    if (!grammar)
        die("%s: %s", shape->name, error.message);
    generate(shape, grammar, vocab_size, output);
    trial_stop(trial);

    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    free(output);
    free(source);
}

static const sampler_grammar_options defaults = {0};

void build_vocabulary(const struct shape *shape, size_t size, struct trial *trial)
{
    (void)shape;
    sampler_vocab_free(new_vocab(size, trial));
}

void mask_wide_vocabulary(const struct shape *shape, size_t size, struct trial *trial)
{
    follow(shape, 0, size, SAMPLER_JSON_SCHEMA, defaults, trial);
}

void follow_gbnf(const struct shape *shape, size_t size, struct trial *trial)
{
    follow(shape, size, END_TOKEN + 1, SAMPLER_GBNF, defaults, trial);
}

void follow_after_trigger(const struct shape *shape, size_t size, struct trial *trial)
{
    sampler_trigger trigger = {.kind = SAMPLER_TRIGGER_STRING, .text = {"<call>", 6}};
    sampler_grammar_options options = {.triggers = &trigger, .trigger_count = 1, .resume = true};
    follow(shape, size, END_TOKEN + 1, SAMPLER_GBNF, options, trial);
}

void follow_schema(const struct shape *shape, size_t size, struct trial *trial)
{
    follow(shape, size, END_TOKEN + 1, SAMPLER_JSON_SCHEMA, defaults, trial);
}

void follow_schema_in_any_order(const struct shape *shape, size_t size, struct trial *trial)
{
    sampler_grammar_options options = {.any_key_order = true};
    follow(shape, size, END_TOKEN + 1, SAMPLER_JSON_SCHEMA, options, trial);
}

void follow_tools(const struct shape *shape, size_t size, struct trial *trial)
{
    follow(shape, size, END_TOKEN + 1, TOOL_LIST, defaults, trial);
}
