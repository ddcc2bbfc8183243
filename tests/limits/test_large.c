/* The limits that take gigabytes or seconds to reach: ./run test --suite large */
#include "limits/caps.h"
#include "limits/hostile.h"
#include "limits/texts.h"

static void the_history_is_limited(void)
{
    sampler_token *zeros = new_array(SAMPLER_MAX_HISTORY + 1, sizeof *zeros);
    sampler_chain *chain = new_chain(2, 0, "repetition(9, last_n=-1) | greedy");
    assert_status(sampler_chain_reserve(chain, SAMPLER_MAX_HISTORY + 1), SAMPLER_ERROR_LIMIT);
    assert_ok(sampler_chain_reserve(chain, SAMPLER_MAX_HISTORY));
    assert_ok(sampler_chain_prompt(chain, zeros, SAMPLER_MAX_HISTORY - 1));
    assert_int_equal(draw_and_accept(chain, FLOATS(2, 1)), 1);

    sampler_history too_long = {zeros, NULL, SAMPLER_MAX_HISTORY + 1};
    assert_refused(chain, sampler_chain_accept(chain, 0), SAMPLER_ERROR_LIMIT, "268435456");
    assert_status(sampler_chain_prompt(chain, zeros, 1), SAMPLER_ERROR_LIMIT);
    assert_status(sampler_chain_set_history(chain, too_long), SAMPLER_ERROR_LIMIT);
    assert_int_equal(sampler_chain_history(chain).count, SAMPLER_MAX_HISTORY);

    sampler_array array = {(sampler_token[]){0}, (float[]){1}, 1, false};
    sampler_apply_options options = {.size = sizeof options, .history = too_long};
    sampler_stage *stage = sampler_chain_stage(chain, 0);
    assert_status(sampler_stage_apply(stage, &array, &options, NULL, NULL), SAMPLER_ERROR_LIMIT);
    options.history.count--;
    assert_ok(sampler_stage_apply(stage, &array, &options, NULL, NULL));
    sampler_chain_free(chain);
    free(zeros);
}

static void the_tokens_listed_in_a_chain_text_are_limited(void)
{
    sampler_chain *chain = new_chain(SAMPLER_MAX_VOCAB, 0, "");
    assert_refused(chain, sampler_chain_parse(chain, "allow(0..16777215) | mask(0..16777215, 0)"),
                   SAMPLER_ERROR_LIMIT, "33554432");
    assert_ok(sampler_chain_parse(chain, "allow(0..16777215) | mask(0..16777215)"));
    sampler_chain_free(chain);
}

static void the_tokens_in_one_list_are_limited(void)
{
    sampler_token *zeros = new_array(SAMPLER_MAX_VOCAB, sizeof *zeros);
    sampler_sequence run = {zeros, SAMPLER_MAX_VOCAB, 1};
    sampler_sequence list[] = {run, run, run, run, {zeros, 1, 1}};
    sampler_chain *chain = new_chain(2, 0, "");
    assert_refused(chain, sampler_chain_add_sequence_bias(chain, list, 5, true),
                   SAMPLER_ERROR_LIMIT, "67108864");
    assert_ok(sampler_chain_add_sequence_bias(chain, list, 4, true));
    sampler_chain_free(chain);
    free(zeros);
}

static void the_text_of_a_request_or_a_tokenizer_is_limited(void)
{
    enum { MOST = 1 << 30 };
    static const char both[] = "{\"decoder\":\"ByteLevel\",\"model\":{\"vocab\":{\"a\":0}}}";
    char *json = memset(new_array(MOST + 1, 1), ' ', MOST + 1);
    memcpy(json, both, sizeof both - 1);
    for (size_t length = MOST; length <= MOST + 1; length++) {
        sampler_error errors[2] = {{0}};
        sampler_chain_free(sampler_chain_new_from_request(2, SAMPLER_PRESET_OPENAI, json, length,
                                                          NULL, &errors[0]));
        sampler_vocab_free(
            sampler_vocab_new_from_tokenizer(json, length, NULL, 0, NULL, &errors[1]));
        for (size_t i = 0; i < COUNT_OF(errors); i++)
            assert_status(errors[i].status, length == MOST ? SAMPLER_OK : SAMPLER_ERROR_LIMIT);
    }
    free(json);
}

static void the_tokens_of_a_vocabulary_are_limited(void)
{
    sampler_vocab *vocab = new_numbered_vocab(SAMPLER_MAX_GRAMMAR_VOCAB);
    check_numbered_mask(vocab);
    sampler_vocab_free(vocab);

    sampler_error error;
    sampler_piece *pieces = new_array(SAMPLER_MAX_GRAMMAR_VOCAB + 1, sizeof *pieces);
    assert_null(sampler_vocab_new(pieces, SAMPLER_MAX_GRAMMAR_VOCAB + 1, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
    free(pieces);
}

static void the_ids_of_a_tokenizer_are_limited(void)
{
    for (size_t id = SAMPLER_MAX_GRAMMAR_VOCAB - 1; id <= SAMPLER_MAX_GRAMMAR_VOCAB; id++) {
        char *json = expand("{'decoder':'ByteLevel','model':{'vocab':{'a':@}}` `}", id);
        sampler_error error = {0};
        sampler_vocab *vocab =
            sampler_vocab_new_from_tokenizer(json, strlen(json), NULL, 0, NULL, &error);
        if (id < SAMPLER_MAX_GRAMMAR_VOCAB)
            assert_int_equal(sampler_vocab_find(vocab, "a", 1), id);
        else
            assert_status(error.status, SAMPLER_ERROR_LIMIT);
        sampler_vocab_free(vocab);
        free(json);
    }
}

static void the_bytes_of_a_vocabulary_are_limited(void)
{
    enum { LENGTH = 1 << 16, COUNT = SAMPLER_MAX_VOCAB_BYTES / LENGTH };
    char *letters = expand("`a`", LENGTH);
    sampler_piece *pieces = new_array(COUNT + 1, sizeof *pieces);
    for (size_t i = 0; i <= COUNT; i++)
        pieces[i] = (sampler_piece){letters, i < COUNT ? LENGTH : 1, 0};

    sampler_error error;
    assert_null(sampler_vocab_new(pieces, COUNT + 1, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);

    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT);
    sampler_matcher *matcher = new_gbnf_matcher(vocab, "root ::= [a-z]+", NULL);
    uint32_t bits[COUNT / 32];
    assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
    assert_true(mask_has(bits, COUNT - 1));
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
    free(pieces);
    free(letters);
}

static void a_regex_and_a_list_of_strings_are_limited(void)
{
    static const struct edge regex = {"[`a`]", SAMPLER_MAX_GRAMMAR_BYTES - 2, "a", "33554432"};
    check_edges(SAMPLER_REGEX, SAMPLER_ERROR_LIMIT, &regex, 1);

    /* Each string counts one byte more. */
    enum { LENGTH = 1023, COUNT = SAMPLER_MAX_GRAMMAR_BYTES / (LENGTH + 1) };
    char *text = expand("`a`", LENGTH);
    sampler_text *strings = new_array(COUNT + 1, sizeof *strings);
    for (size_t i = 0; i < COUNT; i++)
        strings[i] = (sampler_text){text, LENGTH};
    sampler_vocab *vocab = new_byte_vocab();
    sampler_error error;
    assert_null(sampler_grammar_new_choice(vocab, strings, COUNT + 1, NULL, &error));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
    sampler_grammar *grammar = sampler_grammar_new_choice(vocab, strings, COUNT, NULL, &error);
    assert_matches(grammar, text);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    free(strings);
    free(text);
}

/* These have no padding, and each has over 16 MB. */
static void dense_texts_of_16_megabytes_compile_and_run(void)
{
    static const struct {
        sampler_syntax syntax;
        const char *source;
        size_t count;
        const char *sentence;
    } cases[] = {
        {SAMPLER_GBNF, "root ::= r0\n`r@ ::= 'a@' r% | 'b'\n`r@ ::= 'c'", 520000, "a0a1b"},
        {SAMPLER_GBNF, "root ::= `'word @' | `'end'", 1100000, "word 77777"},
        {SAMPLER_REGEX, "`word @|`end", 1500000, "word 77777"},
        {SAMPLER_JSON_SCHEMA, "{'enum':[`'value @',`0]}", 1200000, "'value 77777'"},
        {SAMPLER_JSON_SCHEMA, "{'properties':{`'key @':{'type':'integer'},`'z':{}}}", 540000,
         "{'z':1}"},
        {TOOL_LIST,
         "[`{'name':'f@','parameters':{'type':'object','required':['a']}},`{'name':'g'}]", 260000,
         "{'name':'f77777','arguments':{'a':1}}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = expand(cases[i].source, cases[i].count);
        assert_in_range(strlen(text), 16 << 20, SAMPLER_MAX_GRAMMAR_BYTES);
        free(text);
        sampler_grammar *grammar =
            compile_template(cases[i].syntax, cases[i].source, cases[i].count, NULL);
        assert_true(matches_template(grammar, cases[i].sentence, 0));
        sampler_grammar_free(grammar);
    }
}

static void hostile_texts_stay_within_a_large_max_work(void)
{
    check_hostile_texts(2000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_history_is_limited),
        TEST(the_tokens_listed_in_a_chain_text_are_limited),
        TEST(the_tokens_in_one_list_are_limited),
        TEST(the_text_of_a_request_or_a_tokenizer_is_limited),
        TEST(the_tokens_of_a_vocabulary_are_limited),
        TEST(the_ids_of_a_tokenizer_are_limited),
        TEST(the_bytes_of_a_vocabulary_are_limited),
        TEST(a_regex_and_a_list_of_strings_are_limited),
        TEST(dense_texts_of_16_megabytes_compile_and_run),
        TEST(hostile_texts_stay_within_a_large_max_work),
    };
    return RUN_UNDER_CAPS(tests, 6);
}
