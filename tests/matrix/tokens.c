/*
 * Prints the tokens that fixed chains draw from fixed rows. Every platform must print tokens.txt.
 *
 *     tokens ISA [flush]     with that instruction set, and with subnormals flushed to zero
 *     tokens                 only names the instruction set that a new chain has
 *
 * Each list ends with a hash of the probabilities, which shows a wrong last bit that no draw would.
 */
#include "flush.h"
#include "rows.h"
#include "saved_on_x86_64.h"

#include <sampler.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 16, SEED = 2024, END_TOKEN = VOCAB_SIZE - 1 };

typedef struct text_case {
    shape rows;
    const char *chain;
} text_case;

static const text_case text_cases[] = {
    {PEAKED, "greedy"},
    {PEAKED, "dist"},
    {PEAKED, "top_k(40) | top_p(0.95) | min_p(0.05) | temperature(0.8) | dist"},
    {PEAKED, "repetition(1.3) | freq_presence(0.2, 0.4) | bias(3:2.5, 5:-inf) | dist"},
    {PEAKED, "allow(0..2999) | mask(10..4000) | temperature(1.7) | top_p(0.9) | dist"},
    {PEAKED, "typical(0.9) | tail_free(0.95) | dist"},
    {PEAKED, "top_n_sigma(2.5) | top_a(0.1) | dist"},
    {PEAKED, "eta(0.001) | epsilon(0.0003) | xtc(0.5, 0.05) | dist"},
    {PEAKED, "dynamic_temperature(1.1, 0.5, 1.3) | smoothing(0.3, 1.5) | dist"},
    {PEAKED, "top_k(4) | dry(0.8, allowed_length=1) | no_repeat_ngram(3) | dist"},
    {PEAKED, "sequence_bias([1, 2]:9, 4:1.5) | min_tokens(8, end=[4]) | dist"},
    {PEAKED, "reasoning_budget(5, started=true, end=[70, 71], message=[60]) | dist"},
    {PEAKED, "protect(2, 3) { top_k(2) } | chain { temperature(3) | min_p(0.1) } | dist"},
    {PEAKED, "guidance(1.5) | dist"},
    {PEAKED, "mirostat_v1"},
    {PEAKED, "mirostat_v2(4, 0.3)"},
    {PEAKED, "min_p(0.01) | adaptive_p(0.1)"},
    {TIED, "top_k(100) | sequential"},
    {TIED, "top_p(0.5) | typical(0.5) | dist"},
    {SPOILED, "greedy"},
    {SPOILED, "repetition(1.1) | temperature(2) | top_p(0.9) | dist"},
    {INFINITE, "temperature(0.5) | top_k(5) | dist"},
    {DEEP, "dist"},
    {SUBNORMAL, "greedy"},
    {SUBNORMAL, "top_k(7) | dist"},
    {SUBNORMAL, "temperature(1e-45) | dist"},
    {SUBNORMAL, "bias(7:3e-44) | freq_presence(1e-44) | temperature(3e-45) | min_p(0.1) | dist"},
};

static const char *isa;

static sampler_chain *new_chain(void)
{
    sampler_chain *chain = sampler_chain_new(VOCAB_SIZE, SEED);
    if (sampler_chain_set_isa(chain, isa) == SAMPLER_OK)
        return chain;
    printf("%s\n", sampler_chain_error(chain));
    exit(EXIT_FAILURE);
}

#define CHECK(chain, call)                                                                         \
    do {                                                                                           \
        if ((call) != SAMPLER_OK) {                                                                \
            printf("\n%s failed: %s\n", #call, sampler_chain_error(chain));                        \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)

/* ---- Drawing -------------------------------------------------------------------------------- */

static uint32_t hash_floats(uint32_t hash, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        hash = ((hash << 5 | hash >> 27) ^ bits) * 16777619U;
    }
    return hash;
}

/* The row is valid until the next call. 16-bit rows have only one shape. */
static sampler_row make_row(sampler_type type, shape kind, uint32_t step)
{
    static float floats[2][VOCAB_SIZE];
    static uint16_t halves[2][VOCAB_SIZE];
    for (uint32_t i = 0; i < 2; i++) {
        fill_row(kind, step + i * STEPS, floats[i]);
        fill_halves(step + i * STEPS, halves[i]);
    }
    sampler_row row = {.size = sizeof row, .count = VOCAB_SIZE, .type = type};
    row.logits = type == SAMPLER_F32 ? (void *)floats[0] : halves[0];
    row.guidance = type == SAMPLER_F32 ? (void *)floats[1] : halves[1];
    return row;
}

static void print_chain(const sampler_chain *chain)
{
    char text[256];
    sampler_chain_print(chain, text, sizeof text);
    printf("%s\n   ", text);
}

/* Prints the chain and its tokens, and frees it. */
static void generate(sampler_chain *chain, sampler_type type, shape kind)
{
    static float probs[VOCAB_SIZE];
    const sampler_sample_options options = {.size = sizeof options, .raw_logprob = true};
    uint32_t hash = 0;

    print_chain(chain);
    for (uint32_t step = 0; step < STEPS; step++) {
        sampler_row row = make_row(type, kind, step);
        sampler_result result = {.size = sizeof result};
        CHECK(chain, sampler_chain_probs_row(chain, &row, probs));
        CHECK(chain, sampler_chain_sample_row(chain, &row, &options, &result));
        CHECK(chain, sampler_chain_accept(chain, result.token));
        hash = hash_floats(hash_floats(hash, probs, VOCAB_SIZE), &result.raw_logprob, 1);
        printf(" %" PRId32, result.token);
    }
    printf(" #%08" PRIx32 "\n", hash);
    sampler_chain_free(chain);
}

static sampler_chain *parsed(const char *text)
{
    sampler_chain *chain = new_chain();
    CHECK(chain, sampler_chain_parse(chain, text));
    return chain;
}

/* ---- Chains that have no text --------------------------------------------------------------- */

/* The printable characters, then pairs of them, and an end token. */
static sampler_vocab *new_vocab(void)
{
    enum { PRINTABLE = 95 };
    static char bytes[VOCAB_SIZE][2];
    static sampler_piece pieces[VOCAB_SIZE];
    for (int token = 0; token < VOCAB_SIZE; token++) {
        bytes[token][0] = (char)(' ' + token % PRINTABLE);
        bytes[token][1] = (char)(' ' + token / PRINTABLE * 7 % PRINTABLE);
        pieces[token] = (sampler_piece){bytes[token], token < PRINTABLE ? 1 : 2, 0};
    }
    pieces[END_TOKEN].flags = SAMPLER_PIECE_END;
    return sampler_vocab_new(pieces, VOCAB_SIZE, NULL, NULL);
}

static sampler_chain *constrained(sampler_syntax syntax, const char *text)
{
    sampler_vocab *vocab = new_vocab();
    sampler_grammar *grammar = sampler_grammar_new(vocab, syntax, text, strlen(text), NULL, NULL);
    sampler_chain *chain = new_chain();
    CHECK(chain, sampler_chain_add_grammar(chain, grammar));
    CHECK(chain, sampler_chain_parse(chain, "temperature(2) | dist"));
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    return chain;
}

static sampler_status remove_best(void *state, sampler_set *set)
{
    (void)state;
    sampler_set_put(set, sampler_set_best(set), -FLT_MAX);
    return SAMPLER_OK;
}

/* Subnormal arguments, by each way in but the chain text. */
static sampler_chain *typed(void)
{
    static const sampler_vtable own = {.size = sizeof own, .sample = remove_best};
    const sampler_token tokens[] = {7, 7};
    const float amounts[] = {1e-44F, 1e-44F};

    sampler_chain *chain = new_chain();
    CHECK(chain, sampler_chain_add_bias(chain, NULL, NULL, 0));
    CHECK(chain, sampler_chain_add_freq_presence(chain, 3e-45F, -1e-45F, -1, true));
    CHECK(chain, sampler_chain_add_custom(chain, &own, NULL));
    CHECK(chain, sampler_chain_add_temperature(chain, 1e-45F));
    CHECK(chain, sampler_chain_add_top_p(chain, 1, 1));
    CHECK(chain, sampler_chain_add_min_p(chain, 0, 1));
    CHECK(chain, sampler_stage_set_tokens(sampler_chain_stage(chain, 0), tokens, amounts, 2, NULL));
    CHECK(chain, sampler_stage_set(sampler_chain_find(chain, "min_p"), "p", 1e-40, NULL));
    return chain;
}

static sampler_chain *requested(void)
{
    static const char json[] = "{\"temperature\": 1e-45, \"logit_bias\": {\"7\": 2e-44}}";
    sampler_request_options options = {.size = sizeof options, .seed = SEED};
    sampler_chain *chain = sampler_chain_new_from_request(VOCAB_SIZE, SAMPLER_PRESET_OPENAI, json,
                                                          strlen(json), &options, NULL);
    CHECK(chain, sampler_chain_set_isa(chain, isa));
    return chain;
}

/* The marks are short, so that a few steps get through the reasoning and into the arguments. */
static sampler_chain *in_a_turn(void)
{
    static const char json[] =
        "{\"temperature\": 2, \"tool_choice\": \"required\", \"tools\": [{\"name\": \"f\", "
        "\"parameters\": {\"properties\": {\"a\": {\"type\": \"number\", \"maximum\": 1}, \"b\": "
        "{\"enum\": [2, 3]}}, \"required\": [\"a\"]}}], \"thinking_token_budget\": 2}";
    const sampler_grammar_options layout = {
        .size = sizeof layout, .max_whitespace = 1, .compact = true};
    const sampler_budget_options reasoning = {.size = sizeof reasoning, .started = true};
    sampler_vocab *vocab = new_vocab();
    sampler_request_options options = {
        .size = sizeof options,
        .seed = SEED,
        .vocab = vocab,
        .reasoning = &reasoning,
        .grammar_options = &layout,
        .format = "{\"reasoning\": \"($text)\", \"call\": \"<$name$arguments>\"}",
    };
    sampler_chain *chain = sampler_chain_new_from_request(VOCAB_SIZE, SAMPLER_PRESET_VLLM, json,
                                                          strlen(json), &options, NULL);
    CHECK(chain, sampler_chain_set_isa(chain, isa));
    sampler_vocab_free(vocab);
    return chain;
}

/* The budget runs out within the steps, and the phrases keep many tokens masked. */
static sampler_chain *hurried_past_phrases(void)
{
    static const char regex[] = "\\[[a-f ]*\\]";
    static const sampler_text phrases[] = {{"A", 1}, {"c ", 2}, {"de", 2}, {"e b", 3}};
    sampler_vocab *vocab = new_vocab();
    sampler_grammar *grammar =
        sampler_grammar_new(vocab, SAMPLER_REGEX, regex, strlen(regex), NULL, NULL);
    sampler_chain *chain = new_chain();
    CHECK(chain, sampler_chain_add_grammar(chain, grammar));
    CHECK(chain, sampler_chain_add_banned_phrases(chain, vocab, phrases, 4, false));
    CHECK(chain, sampler_chain_parse(chain, "bias(61:-30) | temperature(4) | dist"));
    CHECK(chain, sampler_chain_finish_within(chain, STEPS - 1));
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    return chain;
}

/* ---- Chains that were saved on x86-64 -------------------------------------------------------- */

enum { SAVED_STEPS = 5, MOST_SAVED_BYTES = 2048 };

static sampler_chain *with_mirostat_v1(void)
{
    return parsed("repetition(1.3) | mirostat_v1");
}

static sampler_chain *with_mirostat_v2(void)
{
    return parsed("reasoning_budget(6, started=true, end=[70, 71]) | mirostat_v2(4, 0.3)");
}

static sampler_chain *with_adaptive_p(void)
{
    return parsed("bias(7:3e-44) | min_p(0.01) | adaptive_p(0.1)");
}

/* The saved one had a prefill and a healed prompt, which the one that loads it has not. */
static sampler_chain *with_a_regex(bool is_healed)
{
    static const char regex[] = "<[a-z ]*>";
    const sampler_token prompt[] = {'<' - ' ', 'a' - ' '};
    sampler_vocab *vocab = new_vocab();
    sampler_grammar *grammar =
        sampler_grammar_new(vocab, SAMPLER_REGEX, regex, strlen(regex), NULL, NULL);
    sampler_chain *chain = new_chain();
    CHECK(chain, sampler_chain_add_grammar(chain, grammar));
    CHECK(chain, sampler_chain_parse(chain, "bias(30:-30) | temperature(4)"));
    if (is_healed) {
        CHECK(chain, sampler_chain_prefill(chain, (sampler_text){"<a", 2}));
        CHECK(chain, sampler_chain_heal(chain, vocab, prompt, 2, &(size_t){0}));
    }
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    return chain;
}

static sampler_chain *before_healing(void)
{
    return with_a_regex(false);
}

static void take_saved_steps(sampler_chain *chain)
{
    for (uint32_t step = 0; step <= SAVED_STEPS; step++) {
        sampler_row row = make_row(SAMPLER_F32, PEAKED, step);
        sampler_result result = {.size = sizeof result};
        CHECK(chain, sampler_chain_sample_row(chain, &row, NULL, &result));
        if (step < SAVED_STEPS)
            CHECK(chain, sampler_chain_accept(chain, result.token));
    }
}

/* For a case that has no bytes yet. */
static void print_as_hex(sampler_chain *chain)
{
    uint8_t bytes[MOST_SAVED_BYTES];
    size_t length = 0;
    take_saved_steps(chain);
    CHECK(chain, sampler_chain_save(chain, bytes, sizeof bytes, &length));
    printf("for saved_on_x86_64.h: ");
    for (size_t i = 0; i < length; i++)
        printf("%02x", bytes[i]);
    printf("\n");
    sampler_chain_free(chain);
}

static sampler_chain *loaded(sampler_chain *chain, const char *hex)
{
    uint8_t bytes[MOST_SAVED_BYTES];
    size_t length = strlen(hex) / 2;
    for (size_t i = 0; i < length; i++)
        bytes[i] = (uint8_t)strtoul((const char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    CHECK(chain, sampler_chain_reseed(chain, 0));
    CHECK(chain, sampler_chain_load(chain, bytes, length));
    return chain;
}

/* Each goes on from where it was saved, and again after a rollback of all that it had accepted. */
static void go_on_from_saved_chains(void)
{
    static const struct {
        sampler_chain *(*make)(void);
        const char *hex;
    } cases[] = {
        {with_mirostat_v1, saved_mirostat_v1},
        {with_mirostat_v2, saved_mirostat_v2},
        {with_adaptive_p, saved_adaptive_p},
        {before_healing, saved_healing},
        {in_a_turn, saved_turn},
        {hurried_past_phrases, saved_phrases},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (!*cases[i].hex) {
            print_as_hex(cases[i].make == before_healing ? with_a_regex(true) : cases[i].make());
            continue;
        }
        printf("loaded: ");
        generate(loaded(cases[i].make(), cases[i].hex), SAMPLER_F32, PEAKED);
        sampler_chain *chain = loaded(cases[i].make(), cases[i].hex);
        CHECK(chain, sampler_chain_rollback(chain, SAVED_STEPS));
        printf("loaded and rolled back: ");
        generate(chain, SAMPLER_F32, PEAKED);
    }
}

/* ---- The other calls that compute ----------------------------------------------------------- */

static void sample_by_other_calls(void)
{
    static float logits[2][VOCAB_SIZE];
    fill_row(SUBNORMAL, 0, logits[0]);
    fill_row(SUBNORMAL, 1, logits[1]);
    const sampler_row row = {.size = sizeof row, .logits = logits, .count = VOCAB_SIZE};
    sampler_chain *chain = parsed("top_k(20) | dist");
    sampler_token plain;
    sampler_token batched;
    sampler_candidate best;
    CHECK(chain, sampler_chain_sample(chain, logits[0], VOCAB_SIZE, &plain));
    CHECK(chain, sampler_batch_sample(&chain, 1, &row, 0, NULL, &batched, NULL));
    CHECK(chain, sampler_chain_candidates(chain, logits[0], VOCAB_SIZE, &best, 1, NULL));

    const sampler_draft draft = {.size = sizeof draft, .tokens = &best.token, .count = 1};
    sampler_token emitted[2];
    size_t count;
    CHECK(chain, sampler_chain_verify(chain, &row, VOCAB_SIZE, &draft, emitted, &count));
    printf("sample, batch, candidates, verify\n    %" PRId32 " %" PRId32 " %" PRId32 " %" PRId32
           "\n",
           plain, batched, best.token, emitted[count - 1]);
    sampler_chain_free(chain);
}

static void compute_on_arrays(void)
{
    static float logits[VOCAB_SIZE];
    static float results[VOCAB_SIZE];
    fill_row(DEEP, 0, logits);
    CHECK(NULL, sampler_softmax(logits, VOCAB_SIZE, results));
    printf("softmax, array softmax\n    #%08" PRIx32, hash_floats(0, results, VOCAB_SIZE));

    sampler_token tokens[] = {0, 1, 2, 3};
    fill_row(SUBNORMAL, 0, logits);
    sampler_array array = {tokens, logits, sizeof tokens / sizeof *tokens, false};
    CHECK(NULL, sampler_array_softmax(&array, NULL, NULL, NULL));
    for (size_t i = 0; i < array.count; i++)
        printf(" %" PRId32, tokens[i]);
    printf("\n");
}

static void generate_under(const char *gbnf, const sampler_piece *pieces)
{
    sampler_vocab *vocab = sampler_vocab_new(pieces, VOCAB_SIZE, NULL, NULL);
    sampler_grammar *grammar =
        sampler_grammar_new(vocab, SAMPLER_GBNF, gbnf, strlen(gbnf), NULL, NULL);
    sampler_chain *chain = new_chain();
    CHECK(chain, sampler_chain_add_grammar(chain, grammar));
    generate(chain, SAMPLER_F32, PEAKED);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

/* Most tokens lie inside a string and the rest leave it alike, so masks take their shortcuts. */
static void mask_with_shortcuts(void)
{
    static const char gbnf[] = "root ::= (\"'\" [^'\\n]{0,9} \"'\" [,. ]* \"\\n\"?)+";
    static const char *const endings[] = {"',. ", "',.\n", "',..", "'. ,", "',,'", "'"};
    enum { ENDINGS = sizeof endings / sizeof *endings, PERIOD = 64 };
    static char spellings[VOCAB_SIZE][16];
    static sampler_piece pieces[VOCAB_SIZE];
    for (unsigned token = 0; token < VOCAB_SIZE; token++) {
        /* The first few have no digits, as a precision of 0 prints none for 0. */
        bool has_ending = token % PERIOD < ENDINGS;
        int length =
            snprintf(spellings[token], sizeof *spellings, "%.0x%s", token < ENDINGS ? 0 : token,
                     has_ending ? endings[token % PERIOD] : "");
        pieces[token] = (sampler_piece){spellings[token], (uint32_t)length, 0};
    }
    generate_under(gbnf, pieces);
}

/*
 * Endings that tokens share merge into a trie, whose lists of tokens are padded to align its nodes.
 * With 32-bit pointers, wrong padding makes a token of a node's last word. A bound on the length
 * looks that token up, far outside the vocabulary, and WebAssembly traps.
 */
static void mask_with_merged_endings(void)
{
    static const char gbnf[] = "root ::= (([^'\\n] | \"',.\"){0,9} \"\\n\")+";
    static char spellings[VOCAB_SIZE][16];
    static sampler_piece pieces[VOCAB_SIZE];
    for (unsigned token = 0; token < VOCAB_SIZE; token++) {
        int digits = token == 1 ? 12 : 1; /* one token is too long */
        int length = snprintf(spellings[token], sizeof *spellings, "%.*x%s", digits, token,
                              token % 64 == 0 ? "',." : "");
        pieces[token] = (sampler_piece){spellings[token], (uint32_t)length, 0};
    }
    pieces[2] = (sampler_piece){"\n", 1, 0};
    generate_under(gbnf, pieces);
}

static void print_all(void)
{
    static const char gbnf[] = "root ::= \"(\" (root | [a-z]+) (\",\" root)* \")\"";
    static const char schema[] = "{\"type\": \"array\", \"items\": {\"type\": \"number\", "
                                 "\"minimum\": -2.5, \"maximum\": 1e10}, \"minItems\": 3}";
    static const char tag[] =
        "{\"format\": {\"type\": \"dispatch\", \"excludes\": [\"!\"], "
        "\"rules\": [[\" \", {\"type\": \"regex\", \"pattern\": \"[a-f]{3}\"}]]}}";

    for (size_t i = 0; i < sizeof text_cases / sizeof *text_cases; i++)
        generate(parsed(text_cases[i].chain), SAMPLER_F32, text_cases[i].rows);
    generate(parsed("top_p(0.9) | dist"), SAMPLER_F16, PEAKED);
    generate(parsed("top_p(0.8) | dist"), SAMPLER_BF16, PEAKED);
    generate(constrained(SAMPLER_GBNF, gbnf), SAMPLER_F32, PEAKED);
    generate(constrained(SAMPLER_REGEX, "(\\d{1,3}\\.){3}[A-F]+"), SAMPLER_F32, PEAKED);
    generate(constrained(SAMPLER_JSON_SCHEMA, schema), SAMPLER_F32, PEAKED);
    generate(typed(), SAMPLER_F32, SUBNORMAL);
    generate(requested(), SAMPLER_F32, SUBNORMAL);
    sample_by_other_calls();
    compute_on_arrays();
    mask_with_shortcuts();
    mask_with_merged_endings();
    generate(in_a_turn(), SAMPLER_F32, PEAKED);
    generate(constrained(SAMPLER_STRUCTURAL_TAG, tag), SAMPLER_F32, PEAKED);
    generate(hurried_past_phrases(), SAMPLER_F32, PEAKED);
    generate(constrained(SAMPLER_LARK,
                         "start: (head /[a-f]{3}/)* TEXT\nhead[lazy]: TEXT \" \"\nTEXT: /.*/"),
             SAMPLER_F32, PEAKED);
    generate(constrained(SAMPLER_EBNF,
                         "root ::= (word Substring(\"a\", \"b\"))+\nword[lazy] ::= [^]* \" \""),
             SAMPLER_F32, PEAKED);
    go_on_from_saved_chains();
    generate(parsed("force(7, 9, after=3) | min_length(9, end=[4]) | top_h(0.8)"), SAMPLER_F32,
             PEAKED);
    generate(parsed("temperature(2) | watermark(0xFEDCBA9876543210)"), SAMPLER_F32, PEAKED);
    generate(parsed("top_k(9) | watermark(42, context_width=1, sglang=true)"), SAMPLER_F32, PEAKED);
    generate(parsed("temperature(2) | synthid(11, 22, 33, 44, 55, 66)"), SAMPLER_F32, PEAKED);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        sampler_chain *chain = sampler_chain_new(VOCAB_SIZE, SEED);
        puts(sampler_chain_isa(chain));
        sampler_chain_free(chain);
        return EXIT_SUCCESS;
    }

    isa = argv[1];
    bool flushes = argc > 2 && strcmp(argv[2], "flush") == 0;
    if (flushes)
        start_flushing();
    print_all();
    if (flushes && !is_flushing()) {
        puts("The thread no longer flushes subnormals.");
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
