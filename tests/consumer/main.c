/*
 * What each route builds: a chain with a schema, over a row that holds NaN, and a sampler that
 * takes a backtrace. Prints the version.
 */
#include <sampler.h>

#include <execinfo.h>
#include <stdio.h>
#include <string.h>

enum { VOCAB_SIZE = 4, MAX_FRAMES = 64 };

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

/* Return addresses, innermost first. */
struct stack {
    void *frames[MAX_FRAMES];
    int depth;
};

static sampler_status take_backtrace(void *state, sampler_set *set)
{
    (void)set;
    struct stack *stack = state;
    stack->depth = backtrace(stack->frames, MAX_FRAMES);
    return SAMPLER_OK;
}

static const sampler_vtable backtrace_vtable = {
    .size = sizeof backtrace_vtable,
    .name = "backtrace",
    .sample = take_backtrace,
};

static bool has_frame(const struct stack *stack, const void *return_address)
{
    for (int i = 0; i < stack->depth; i++)
        if (stack->frames[i] == return_address)
            return true;
    return false;
}

int main(void)
{
    struct stack stack = {.depth = 0};
    sampler_grammar *grammar = new_boolean_grammar();
    sampler_chain *chain = sampler_chain_new(VOCAB_SIZE, 1);
    bool works = sampler_chain_add_custom(chain, &backtrace_vtable, &stack) == SAMPLER_OK &&
                 samples_false(chain, grammar);

    /* The unwinder finds main's caller only by way of every frame in between. */
    bool unwinds = has_frame(&stack, __builtin_return_address(0));
    if (!works)
        printf("failed: %s\n", sampler_chain_error(chain));
    else if (!unwinds)
        printf("the backtrace stops after %d frames\n", stack.depth);
    else
        printf("%d.%d.%d %s\n", SAMPLER_VERSION_MAJOR, SAMPLER_VERSION_MINOR, SAMPLER_VERSION_PATCH,
               sampler_version());
    sampler_chain_free(chain);
    sampler_grammar_free(grammar);
    return !(works && unwinds);
}
