/* A grammar in a chain: whatever the logits prefer, the output is a sentence of the grammar. */
#include <sampler.h>

#include <stdio.h>
#include <string.h>

static const char gbnf[] = "root ::= \"{\\\"ok\\\": \" (\"true\" | \"false\") \"}\"";

static const sampler_piece pieces[] = {
    {"Sure", 4, 0}, {"{\"", 2, 0},   {"ok", 2, 0}, {"\": ", 3, 0},
    {"true", 4, 0}, {"false", 5, 0}, {"}", 1, 0},  {"", 0, SAMPLER_PIECE_END},
};
enum { VOCAB_SIZE = sizeof pieces / sizeof *pieces };

static sampler_status generate(sampler_chain *chain)
{
    const float logits[VOCAB_SIZE] = {9, 1, 1, 1, 3, 2, 1, 5};
    for (;;) {
        sampler_token token;
        sampler_status status = sampler_chain_sample(chain, logits, VOCAB_SIZE, &token);
        if (status == SAMPLER_OK)
            status = sampler_chain_accept(chain, token);
        if (status != SAMPLER_OK || pieces[token].flags & SAMPLER_PIECE_END)
            return status;
        fwrite(pieces[token].bytes, 1, pieces[token].length, stdout);
    }
}

int main(void)
{
    sampler_error error;
    sampler_grammar *grammar = NULL;
    sampler_chain *chain = NULL;
    sampler_vocab *vocab = sampler_vocab_new(pieces, VOCAB_SIZE, NULL, &error);
    if (vocab)
        grammar = sampler_grammar_new(vocab, SAMPLER_GBNF, gbnf, strlen(gbnf), NULL, &error);
    if (grammar)
        chain = sampler_chain_new_with(VOCAB_SIZE, 42, NULL, NULL, &error);

    /* The grammar comes first, so that the filters choose among allowed tokens. */
    bool succeeded = chain && sampler_chain_add_grammar(chain, grammar) == SAMPLER_OK &&
                     sampler_chain_parse(chain, "top_k(2) | dist") == SAMPLER_OK &&
                     generate(chain) == SAMPLER_OK;
    if (succeeded)
        putchar('\n');
    else
        fprintf(stderr, "%s\n", chain ? sampler_chain_error(chain) : error.message);

    sampler_chain_free(chain);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    return !succeeded;
}
