/*
 * A recorded row cannot react to what was drawn, so a script stands in for the model here. It
 * favours the tokens that it still has to say, the nearest most, and then other spellings of them.
 */
#include "constrained.h"

#include "tool.h"

#include <string.h>
#include <strings.h>

static const char gbnf[] = "root    ::= \"{\" city \", \" people \", \" capital \"}\"\n"
                           "city    ::= \"\\\"city\\\": \\\"\" [A-Za-z ]+ \"\\\"\"\n"
                           "people  ::= \"\\\"population\\\": \" [1-9] [0-9]*\n"
                           "capital ::= \"\\\"capital\\\": \" (\"true\" | \"false\")\n";

/* Tokens are separated by bars. The last, which is empty, is the end token. */
static const char script[] = "Sure|!| Here| it| is|:| |{|'|city|'|:| |'|Paris|'|,| |'|population|'|"
                             ":| |about| |210|000|0|,| |'|capital|'|:| |True|}| Enjoy|!|";
static const char other_tokens[] = "\"|true|false|null";

enum { MOST_TOKENS = 64, MOST_STEPS = 100, MOST_BYTES = 16 * MOST_STEPS };
static const float logit_step = 4.0F;

struct model {
    sampler_piece pieces[MOST_TOKENS];
    size_t vocab_size;
    sampler_token script[MOST_TOKENS];
    size_t script_length;
};

static sampler_token intern(struct model *model, const char *bytes, size_t length)
{
    for (size_t i = 0; i < model->vocab_size; i++)
        if (model->pieces[i].length == length && memcmp(model->pieces[i].bytes, bytes, length) == 0)
            return (sampler_token)i;
    uint32_t flags = length == 0 ? SAMPLER_PIECE_END : 0;
    model->pieces[model->vocab_size] = (sampler_piece){bytes, (uint32_t)length, flags};
    return (sampler_token)model->vocab_size++;
}

static size_t intern_all(struct model *model, const char *list, sampler_token *tokens)
{
    for (size_t count = 1;; count++) {
        size_t length = strcspn(list, "|");
        tokens[count - 1] = intern(model, list, length);
        if (!list[length])
            return count;
        list += length + 1;
    }
}

static bool is_quote(sampler_piece piece)
{
    return piece.length == 1 && strchr("'\"", piece.bytes[0]);
}

static bool are_alike(sampler_piece left, sampler_piece right)
{
    if (is_quote(left) && is_quote(right))
        return true;
    return left.length == right.length && strncasecmp(left.bytes, right.bytes, left.length) == 0;
}

/* The first place of the script, from `place` on, that `token` could fill; else its length. */
static size_t find_place(const struct model *model, size_t place, sampler_token token)
{
    while (place < model->script_length &&
           !are_alike(model->pieces[model->script[place]], model->pieces[token]))
        place++;
    return place;
}

static void write_logits(const struct model *model, size_t place, float *logits)
{
    for (size_t i = 0; i < model->vocab_size; i++) {
        size_t found = find_place(model, place, (sampler_token)i);
        bool is_exact = found < model->script_length && model->script[found] == (sampler_token)i;
        logits[i] = -logit_step * (float)(2 * (found - place) + !is_exact);
    }
}

static void show_piece(const char *verb, sampler_piece piece)
{
    if (piece.flags & SAMPLER_PIECE_END)
        printf("%s %-8s", verb, "the end");
    else
        printf("%s %-8.*s", verb, (int)piece.length, piece.bytes);
}

static void show_overruling(const char *output, sampler_piece wanted, sampler_piece drawn)
{
    show_piece("    wanted", wanted);
    show_piece("drew", drawn);
    printf(" %s%s\n", *output ? "after " : "at the start", output);
}

/* Shows each step at which the favourite token was not allowed, and then the output. */
static void generate(const struct model *model, sampler_chain *chain)
{
    sampler_matcher *matcher = sampler_stage_matcher(sampler_chain_stage(chain, 0));
    char output[MOST_BYTES] = "";
    size_t place = 0;
    for (size_t step = 0; step < MOST_STEPS; step++) {
        float logits[MOST_TOKENS];
        write_logits(model, place, logits);
        sampler_token token;
        require_ok(chain, sampler_chain_sample(chain, logits, model->vocab_size, &token));
        sampler_piece drawn = model->pieces[token];
        sampler_token favourite = model->script[place];
        if (matcher && sampler_matcher_check(matcher, favourite) != SAMPLER_OK)
            show_overruling(output, model->pieces[favourite], drawn);

        require_ok(chain, sampler_chain_accept(chain, token));
        if (drawn.flags & SAMPLER_PIECE_END)
            break;
        strncat(output, drawn.bytes, drawn.length);
        size_t found = find_place(model, place, token);
        if (found < model->script_length)
            place = found + 1;
    }
    printf("  ▸ %s\n", output);
}

static void insert_grammar(const struct model *model, sampler_chain *chain)
{
    sampler_error error;
    sampler_vocab *vocab = sampler_vocab_new(model->pieces, model->vocab_size, NULL, &error);
    if (!vocab)
        die("%s", error.message);
    sampler_grammar *grammar =
        sampler_grammar_new(vocab, SAMPLER_GBNF, gbnf, strlen(gbnf), NULL, &error);
    if (!grammar)
        die("%s", error.message);
    sampler_stage *stage = sampler_stage_new_grammar(grammar, &error);
    if (!stage)
        die("%s", error.message);
    require_ok(chain, sampler_chain_insert(chain, 0, stage));
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void show_grammar(void)
{
    for (const char *line = gbnf; *line; line = strchr(line, '\n') + 1)
        printf("    %.*s\n", (int)strcspn(line, "\n"), line);
}

void show_constrained(const char *chain_text, uint64_t seed, const char *isa)
{
    struct model model = {0};
    sampler_token others[MOST_TOKENS];
    model.script_length = intern_all(&model, script, model.script);
    intern_all(&model, other_tokens, others);
    sampler_chain *chain = make_chain(chain_text, model.vocab_size, seed, isa);

    printf("\n━━ A constrained run  a script of %zu tokens stands in for the model\n",
           model.script_length);
    printf("\n  Without a grammar\n\n");
    generate(&model, chain);

    printf("\n  With this one at the head of the same chain\n\n");
    show_grammar();
    putchar('\n');
    require_ok(chain, sampler_chain_reset(chain));
    insert_grammar(&model, chain);
    generate(&model, chain);
    sampler_chain_free(chain);
}
