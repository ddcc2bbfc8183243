/* Bytes that do not fit are refused with the cause, and change nothing. */
#include "saving/saved.h"

enum { VERSION_OFFSET = 8, CONTENTS_OFFSET = 24, CHECKSUM_BYTES = 8 };

static void assert_not_loaded(sampler_chain *chain, const struct saved *saved,
                              sampler_status status, const char *cause)
{
    struct saved before = save_chain(chain);
    assert_refused(chain, sampler_chain_load(chain, saved->bytes, saved->length), status, cause);
    struct saved after = save_chain(chain);
    assert_same_bytes(&before, &after);
}

/* Frees both. With no cause, they must count as the same. */
static void compare_chains(sampler_chain *chain, sampler_chain *other, const char *cause)
{
    struct saved saved = save_chain(chain);
    assert_ok(sampler_chain_prompt(other, TOKENS(1)));
    if (cause)
        assert_not_loaded(other, &saved, SAMPLER_ERROR_INVALID, cause);
    else
        load_chain(other, &saved);
    sampler_chain_free(other);
    sampler_chain_free(chain);
}

static void every_cut_and_every_changed_byte_is_refused(void)
{
    sampler_chain *chain = new_sample_chain(0);
    assert_ok(sampler_chain_accept(chain, 'a'));
    const struct saved whole = save_chain(chain);
    assert_ok(sampler_chain_accept(chain, 'b'));
    for (size_t i = 0; i < whole.length; i++) {
        struct saved bad = whole;
        bad.length = i;
        assert_not_loaded(chain, &bad, SAMPLER_ERROR_INVALID, "cut short");
        bad.length = whole.length;
        bad.bytes[i] ^= (uint8_t)(1 << i % 8);
        assert_not_loaded(chain, &bad, SAMPLER_ERROR_INVALID,
                          i < CONTENTS_OFFSET ? "bytes" : "checksum");
    }
    struct saved bad = whole;
    bad.bytes[bad.length++] = 0;
    assert_not_loaded(chain, &bad, SAMPLER_ERROR_INVALID, "follow their end");
    bad.length--;
    bad.bytes[VERSION_OFFSET] = 200;
    reseal(&bad);
    assert_not_loaded(chain, &bad, SAMPLER_ERROR_UNSUPPORTED, "version 200");
    assert_refused(chain, sampler_chain_load(chain, NULL, 1), SAMPLER_ERROR_INVALID, "NULL");
    assert_refused(chain, sampler_chain_load(chain, NULL, 0), SAMPLER_ERROR_INVALID, "cut short");
    sampler_chain_free(chain);
}

static void other_stages_are_refused(void)
{
    static const char *const cases[][3] = {
        {"top_k(4)", "top_k(4) | dist", "other stages: 1 in the place of 2"},
        {"top_k(4)", "top_p(0.5)", "top_k in the place of top_p"},
        {"top_k(4)", "top_k(5)", "top_k: the bytes were saved with other parameters"},
        {"chain { top_k(4) }", "chain { top_k(4, min_keep=2) }", "top_k: "},
        {"chain { top_k(4) }", "chain { }", "other stages"},
        {"protect(0) { }", "protect(1) { }", "protect: "},
        {"bias(1:2)", "bias(1:3)", "other parameters"},
        {"allow(1..3)", "allow(1..4)", "other parameters"},
        {"dry(1, breakers=[1, 2])", "dry(1, breakers=[[1, 2]])", "other parameters"},
        {"reasoning_budget(1, end=[1], start=[2])", "reasoning_budget(1, end=[1], message=[2])",
         "other"},
        {"reasoning_budget(1, end=[1])", "reasoning_budget(1, end=[1], started=true)", "other"},
        {"mirostat_v2(3)", "mirostat_v2(4)", "other parameters"},
        {"bias(1..2:1) | top_k(4)", "bias(2:1, 1:0.5, 1:0.5) | top_k(k=4, min_keep=1)", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        note_case("%s", cases[i][1]);
        compare_chains(new_chain(9, 1, cases[i][0]), new_chain(9, 2, cases[i][1]), cases[i][2]);
    }
    compare_chains(new_chain(9, 1, "dist"), new_chain(8, 1, "dist"), "another vocabulary");
}

static void compare_grammars(const char *gbnf, const sampler_grammar_options *options,
                             const char *cause)
{
    compare_chains(new_constrained(SAMPLER_GBNF, "root ::= [a]", NULL),
                   new_constrained(SAMPLER_GBNF, gbnf, options), cause);
}

static sampler_chain *new_chain_over(const char *const *strings, size_t count)
{
    sampler_vocab *vocab = new_vocab(strings, count);
    sampler_chain *chain = chain_of_grammar(new_grammar(vocab, SAMPLER_REGEX, "a", NULL), NULL);
    sampler_vocab_free(vocab);
    return chain;
}

static void another_grammar_or_vocabulary_is_refused(void)
{
    const char *cause = "grammar: the bytes were saved with another grammar";
    sampler_rule rule = {"x", SAMPLER_REGEX, TEXT("x")};
    sampler_trigger trigger = {.text = TEXT("a")};
    compare_grammars("root ::= [b]", NULL, cause);
    compare_grammars("root ::= [a]", OPTIONS(.strip_leading_space = true), cause);
    compare_grammars("root ::= [a]", OPTIONS(.rules = &rule, .rule_count = 1), cause);
    compare_grammars("root ::= [a]", OPTIONS(.triggers = &trigger, .trigger_count = 1), cause);
    compare_grammars("root ::= [a]", OPTIONS(.cache_bytes = 1, .max_work = 100000), NULL);
    compare_chains(new_constrained(SAMPLER_JSON_SCHEMA, "{}", NULL),
                   new_constrained(SAMPLER_JSON_OUTPUT, "{}", NULL), cause);
    compare_chains(new_turn("hermes", "{" TOOLS "}"), new_turn("glm", "{" TOOLS "}"), cause);
    compare_chains(new_turn("hermes", "{" TOOLS "}"),
                   new_turn("hermes", "{'tool_choice': 'required', " TOOLS "}"), cause);
    compare_chains(new_turn(NULL, "{'guided_choice': ['ab', 'c']}"),
                   new_turn(NULL, "{'guided_choice': ['a', 'bc']}"), cause);
    compare_chains(new_turn(NULL, "{'banned_strings': 'a'}"),
                   new_turn(NULL, "{'banned_strings': 'b'}"), "other phrases");
    compare_chains(new_chain_over(STRINGS("a", "bc")), new_chain_over(STRINGS("ab", "c")),
                   "another vocabulary");
    compare_chains(new_chain_over(STRINGS("a", "bc")), new_chain_over(STRINGS("a", "bc")), NULL);
}

static void another_reply_is_refused(void)
{
    static const char *const requests[] = {"{'stop': 'b'}", "{'stop': 'a', 'max_tokens': 5}"};
    sampler_reply *reply = new_reply(NULL, "{'stop': 'a'}");
    struct saved saved = save_reply(reply);
    assert_not_loaded(sampler_reply_chain(reply), &saved, SAMPLER_ERROR_INVALID, "a saved reply");
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        sampler_reply *other = new_reply(NULL, requests[i]);
        assert_refused(sampler_reply_chain(other),
                       sampler_reply_load(other, saved.bytes, saved.length), SAMPLER_ERROR_INVALID,
                       "another reply");
        sampler_reply_free(other);
    }
    sampler_reply_free(reply);
}

/* Each byte in turn is one off. The chain takes that or stays as it was, and can be used. */
static void forge_each_byte(sampler_chain *chain, struct random *random)
{
    const struct saved whole = save_chain(chain);
    size_t taken = 0;
    for (size_t i = CONTENTS_OFFSET; i < whole.length - CHECKSUM_BYTES; i++) {
        struct saved forged = whole;
        forged.bytes[i] = (uint8_t)(forged.bytes[i] + (random_one_in(random, 2) ? 1 : -1));
        reseal(&forged);
        if (sampler_chain_load(chain, forged.bytes, forged.length) == SAMPLER_OK) {
            taken++;
            sampler_chain_accept(chain, draw_at_random(chain, random));
            while (sampler_chain_rollback(chain, 1) == SAMPLER_OK)
                draw_at_random(chain, random);
            load_chain(chain, &whole);
        }
        struct saved now = save_chain(chain);
        assert_same_bytes(&now, &whole);
    }
    assert_in_range(taken, 1, whole.length / 2);
}

static void a_right_checksum_is_not_trusted(void)
{
    struct random random = {3};
    for (size_t round = 0; round < test_rounds(SAMPLE_CHAINS); round++) {
        sampler_chain *chain = new_sample_chain(round % SAMPLE_CHAINS);
        for (int step = 0; step < 10; step++)
            move_at_random(chain, &random);
        forge_each_byte(chain, &random);
        sampler_chain_free(chain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_cut_and_every_changed_byte_is_refused),
        TEST(other_stages_are_refused),
        TEST(another_grammar_or_vocabulary_is_refused),
        TEST(another_reply_is_refused),
        TEST(a_right_checksum_is_not_trusted),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
