/* What each route builds: a chain with a schema, over a row that holds NaN. Prints the version. */
#include <sampler.h>

#include <stdio.h>
#include <string.h>

enum { VOCAB_SIZE = 4 };

/* From its bits, since some routes compile this file with -Ofast. */
static float not_a_number(void)
{
    const uint32_t bits = 0x7FC00000;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static sampler_grammar *new_boolean_grammar(void)
{
    static const char schema[] = "{\"type\": \"boolean\"}";
    static const sampler_piece pieces[VOCAB_SIZE] = {
        {"true", 4, 0}, {"maybe", 5, 0}, {"false", 5, 0}, {"", 0, SAMPLER_PIECE_END}};
    sampler_vocab *vocab = sampler_vocab_new(pieces, VOCAB_SIZE, NULL, NULL);
    sampler_grammar *grammar =
        sampler_grammar_new(vocab, SAMPLER_JSON_SCHEMA, schema, strlen(schema), NULL, NULL);
    sampler_vocab_free(vocab);
    return grammar;
}

/* "true" is NaN, and the schema allows neither "maybe" nor an end, which leaves "false". */
static bool samples_false(sampler_chain *chain, sampler_grammar *grammar)
{
    const float logits[VOCAB_SIZE] = {not_a_number(), 9, -9, 9};
    sampler_token token;
    return sampler_chain_add_grammar(chain, grammar) == SAMPLER_OK &&
           sampler_chain_parse(chain, "top_p(0.9) | temperature(0.8) | dist") == SAMPLER_OK &&
           sampler_chain_sample(chain, logits, VOCAB_SIZE, &token) == SAMPLER_OK && token == 2 &&
           sampler_chain_row_flags(chain) == SAMPLER_ROW_NAN;
}

int main(void)
{
    sampler_grammar *grammar = new_boolean_grammar();
    sampler_chain *chain = sampler_chain_new(VOCAB_SIZE, 1);
    bool works = samples_false(chain, grammar);
    if (works)
        printf("%d.%d.%d %s\n", SAMPLER_VERSION_MAJOR, SAMPLER_VERSION_MINOR, SAMPLER_VERSION_PATCH,
               sampler_version());
    else
        printf("failed: %s\n", sampler_chain_error(chain));
    sampler_chain_free(chain);
    sampler_grammar_free(grammar);
    return !works;
}
