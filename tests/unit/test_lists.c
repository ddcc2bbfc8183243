/* Lists as arguments: their chain text, their typed calls, and replacing them. */
#include "support/heap.h"
#include "support/test.h"

enum { VOCAB = 1000, TEXT_SIZE = 512 };

#define SEQUENCE(amount, ...) ((sampler_sequence){TOKENS(__VA_ARGS__), amount})

static void check_prints_as(const char *text, const char *expected)
{
    note_case("%s", text);
    char printed[TEXT_SIZE];
    sampler_chain *chain = new_chain(VOCAB, 0, text);
    sampler_chain_print(chain, printed, sizeof printed);
    assert_string_equal(printed, expected);
    assert_stages(chain, printed);
    sampler_chain_free(chain);
}

static void lists_print_as_they_parse(void)
{
    check_prints_as("sequence_bias([1,2]:-inf, 7:0.5, [8]:1)",
                    "sequence_bias([1, 2]:-inf, 7:0.5, 8:1, prompt=true)");
    check_prints_as("sequence_bias(prompt=false)", "sequence_bias(prompt=false)");
    check_prints_as("dry(0.8, breakers=[999, [3, 4], 255, 256, 0, 999])",
                    "dry(0.8, base=1.75, allowed_length=2, last_n=-1, prompt=true, "
                    "breakers=[0, 255, 256, 999, [3, 4]])");
    check_prints_as("xtc(spared=[], probability=1)", "xtc(1, threshold=0.1, min_keep=1)");
    check_prints_as("min_tokens(5, END=[9, 1..3])", "min_tokens(5, end=[9, 1, 2, 3])");
    check_prints_as("reasoning_budget(9, end=[2, 2], start=[1], partial=[7..8:-1, 5:3])",
                    "reasoning_budget(9, started=false, start=[1], end=[2, 2], "
                    "partial=[7:-1, 8:-1, 5:3])");
}

static void the_amounts_of_one_token_are_summed_first(void)
{
    check_prints_as("bias(7:1, 3:-inf, 7:0.5, 3:9)", "bias(3:-inf, 7:1.5)");
    check_prints_as("bias(998..999:1, 2..5:1, 4..6:2, 0:-0, 5:-3, 2..2:4, 999:1)",
                    "bias(0:-0, 2:5, 3:1, 4:3, 5:0, 6:2, 998:1, 999:2)");
    assert_text_probs("bias(0:1e30, 0:-1e30)", FLOATS(1, 0), FLOATS(0.731059F, 0.268941F));
    assert_text_probs("sequence_bias(0:1e30, 0:-1e30)", FLOATS(1, 0), FLOATS(0.731059F, 0.268941F));
}

static void a_mistake_in_a_list_gets_its_place(void)
{
    static const struct {
        const char *text;
        sampler_status status;
        uint32_t column;
        const char *word;
    } mistakes[] = {
        {"dry(1, breakers=3)", SAMPLER_ERROR_SYNTAX, 17, "'['"},
        {"dry(1, breakers=[3)", SAMPLER_ERROR_SYNTAX, 19, "']'"},
        {"dry(1, breakers=[[]])", SAMPLER_ERROR_SYNTAX, 19, "token id"},
        {"dry(1, brakers=[3])", SAMPLER_ERROR_SYNTAX, 8, "'breakers'"},
        {"min_tokens(1, [3])", SAMPLER_ERROR_SYNTAX, 15, "end=[...]"},
        {"min_tokens(1, end=[], end=[])", SAMPLER_ERROR_SYNTAX, 23, "twice"},
        {"xtc(1, spared=[[1, 2]])", SAMPLER_ERROR_SYNTAX, 16, "token id"},
        {"sequence_bias([1, 2])", SAMPLER_ERROR_SYNTAX, 21, "amount"},
        {"sequence_bias(prompt=true, 1:1)", SAMPLER_ERROR_SYNTAX, 28, "names"},
        {"bias(x=1)", SAMPLER_ERROR_SYNTAX, 6, "by name"},
        {"sequence_bias([1, 1000]:1)", SAMPLER_ERROR_INVALID, 19, "1000"},
        {"top_k(1) | reasoning_budget(5)", SAMPLER_ERROR_INVALID, 12, "end"},
        {"reasoning_budget(5, end=[1], partial=[2:4])", SAMPLER_ERROR_INVALID, 1, "partial"},
    };
    sampler_chain *chain = new_chain(VOCAB, 0, "");
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        note_case("%s", mistakes[i].text);
        assert_refused(chain, sampler_chain_parse(chain, mistakes[i].text), mistakes[i].status,
                       mistakes[i].word);
        assert_int_equal(sampler_chain_error_details(chain)->column, mistakes[i].column);
        assert_stages(chain, "");
    }
    sampler_chain_free(chain);
}

static void typed_calls_match_the_chain_text(void)
{
    const sampler_sequence sequences[] = {SEQUENCE(-2, 1, 2), SEQUENCE(0.5F, 3)};
    sampler_budget_options budget = {
        .size = sizeof budget,
        .start = SEQUENCE(0, 4),
        .end = SEQUENCE(0, 5, 6),
        .message = SEQUENCE(0, 7),
        .started = true,
    };
    sampler_chain *chain = new_chain(VOCAB, 0, "");
    assert_ok(sampler_chain_add_reasoning_budget(chain, 9, &budget));
    assert_ok(sampler_chain_add_sequence_bias(chain, sequences, 2, false));
    assert_ok(sampler_chain_add_dry(chain, 0.5F, 2, 3, 4, false, sequences, 2));
    assert_ok(sampler_chain_add_min_tokens(chain, 8, TOKENS(2, 1)));
    assert_ok(sampler_chain_add_xtc(chain, 0.5F, 0.25F, 3, TOKENS(9)));
    assert_stages(chain, "reasoning_budget(9, true, start=[4], end=[5, 6], message=[7]) | "
                         "sequence_bias([1, 2]:-2, 3:0.5, prompt=false) | "
                         "dry(0.5, 2, 3, 4, false, breakers=[[1, 2], 3]) | "
                         "min_tokens(8, end=[2, 1]) | xtc(0.5, 0.25, 3, spared=[9])");
    sampler_chain_free(chain);
}

static void bad_sequences_are_refused_by_name(void)
{
    sampler_chain *chain = new_chain(VOCAB, 0, "");
    const sampler_status invalid = SAMPLER_ERROR_INVALID;
    const sampler_sequence empty = {NULL, 0, 0};
    const sampler_sequence lost = {NULL, 2, 0};
    assert_refused(chain, sampler_chain_add_sequence_bias(chain, NULL, 1, true), invalid, "NULL");
    assert_refused(chain, sampler_chain_add_sequence_bias(chain, &lost, 1, true), invalid, "NULL");
    assert_refused(chain, sampler_chain_add_sequence_bias(chain, &empty, 1, true), invalid,
                   "empty");
    assert_refused(chain, sampler_chain_add_sequence_bias(chain, &SEQUENCE(NAN, 1), 1, true),
                   invalid, "nan");
    assert_refused(chain, sampler_chain_add_dry(chain, 1, 2, 2, -1, true, &SEQUENCE(0, 1, -1), 1),
                   invalid, "dry: breakers");
    assert_refused(chain, sampler_chain_add_min_tokens(chain, 1, TOKENS(VOCAB)), invalid, "end");
    assert_refused(chain, sampler_chain_add_reasoning_budget(chain, 1, NULL), invalid, "end");
    assert_refused(chain,
                   sampler_chain_add_reasoning_budget(chain, 1, &(sampler_budget_options){0}),
                   invalid, "size");
    assert_stages(chain, "");
    sampler_chain_free(chain);
}

static void a_stage_with_one_list_takes_a_new_one(void)
{
    sampler_chain *chain = new_chain(
        VOCAB, 0,
        "sequence_bias(1:1) | dry(1, breakers=[1]) | xtc(1) | reasoning_budget(1, end=[1])");
    sampler_stage *bias = sampler_chain_stage(chain, 0);
    sampler_stage *dry = sampler_chain_stage(chain, 1);
    sampler_stage *xtc = sampler_chain_stage(chain, 2);
    sampler_stage *budget = sampler_chain_stage(chain, 3);
    const sampler_sequence good = SEQUENCE(2, 3, 4);
    assert_ok(sampler_stage_set_sequences(bias, &good, 1, NULL));
    assert_ok(sampler_stage_set_sequences(dry, &good, 1, NULL));
    assert_ok(sampler_stage_set_tokens(xtc, (const sampler_token[]){5}, NULL, 1, NULL));

    sampler_error error;
    assert_status(sampler_stage_set_sequences(dry, &SEQUENCE(0, VOCAB), 1, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_status(sampler_stage_set_sequences(NULL, &good, 1, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_stage_set_sequences(xtc, &good, 1, &error), SAMPLER_ERROR_INVALID);
    assert_contains(error.message, "xtc: has no list of sequences");
    assert_status(sampler_stage_set_tokens(budget, good.tokens, NULL, 1, NULL),
                  SAMPLER_ERROR_INVALID);
    assert_stages(chain, "sequence_bias([3, 4]:2) | dry(1, breakers=[[3, 4]]) | "
                         "xtc(1, spared=[5]) | reasoning_budget(1, end=[1])");
    sampler_chain_free(chain);
}

/* ---- Lists that come from a vocabulary ------------------------------------------------------ */

static sampler_vocab *new_small_vocab(void)
{
    static const sampler_piece pieces[] = {
        {"a", 1, 0}, {".\n", 2, 0},  {"x::y", 4, 0}, {":", 1, 0},
        {"", 0, 0},  {"\xE2", 1, 0}, {"\n", 1, 0},
    };
    sampler_vocab *vocab = sampler_vocab_new(pieces, COUNT_OF(pieces), NULL, NULL);
    assert_non_null(vocab);
    return vocab;
}

static const sampler_text strings[] = {{"\n", 1}, {"::", 2}, {"", 0}};

static void strings_make_breakers_of_the_tokens_that_contain_them(void)
{
    sampler_vocab *vocab = new_small_vocab();
    sampler_chain *chain = new_chain(6, 0, "dry(1, breakers=[4, [0, 3]]) | top_k(1)");
    sampler_stage *dry = sampler_chain_stage(chain, 0);
    assert_ok(sampler_stage_add_breakers(dry, vocab, strings, 2, NULL));

    sampler_error error;
    assert_status(sampler_stage_add_breakers(dry, vocab, strings, 3, &error),
                  SAMPLER_ERROR_INVALID);
    assert_contains(error.message, "string 2 is empty");
    assert_status(sampler_stage_add_breakers(dry, NULL, strings, 1, NULL), SAMPLER_ERROR_INVALID);
    assert_status(
        sampler_stage_add_breakers(sampler_chain_stage(chain, 1), vocab, strings, 1, NULL),
        SAMPLER_ERROR_INVALID);
    sampler_vocab_free(vocab);
    assert_stages(chain, "dry(1, breakers=[1, 2, 4, [0, 3]]) | top_k(1)");
    sampler_chain_free(chain);
}

static void a_budget_lists_the_tokens_that_end_within_a_character(void)
{
    sampler_vocab *vocab = new_small_vocab();
    sampler_budget_options budget = {.size = sizeof budget, .end = SEQUENCE(0, 1), .vocab = vocab};
    sampler_chain *chain = new_chain(VOCAB, 0, "");
    assert_ok(sampler_chain_add_reasoning_budget(chain, 5, &budget));
    assert_stages(chain, "reasoning_budget(5, end=[1], partial=[5:2])");
    sampler_chain_free(chain);
    sampler_vocab_free(vocab);
}

/* The bytes that a chain holds, without a workspace, after many accepts. */
static size_t bytes_held(const char *text, size_t breaker_count)
{
    enum { LARGE_VOCAB = 128256, ACCEPTS = 20000 };
    struct heap heap;
    heap_init(&heap);
    sampler_chain *chain = new_chain_on(&heap, LARGE_VOCAB, 0, text);
    sampler_token *breakers = new_array(breaker_count, sizeof *breakers);
    for (size_t i = 0; i < breaker_count; i++)
        breakers[i] = (sampler_token)(i * LARGE_VOCAB / breaker_count);
    if (breaker_count > 0)
        assert_ok(sampler_stage_set_tokens(sampler_chain_find(chain, "dry"), breakers, NULL,
                                           breaker_count, NULL));
    for (sampler_token token = 0; token < ACCEPTS; token++)
        assert_ok(sampler_chain_accept(chain, token));
    size_t bytes = heap.live_bytes;
    free(breakers);
    sampler_chain_free(chain);
    return bytes;
}

static void a_sequence_holds_under_16_kb_beyond_its_history(void)
{
    static const char text[] = "reasoning_budget(9000, start=[5], end=[6, 7]) | dry(0.8) | "
                               "no_repeat_ngram(3) | min_tokens(9, end=[1]) | top_k(40) | "
                               "top_p(0.9) | xtc(0.5, spared=[1]) | temperature(0.8) | dist";
    size_t empty_chain = 1024;
    assert_in_range(bytes_held(text, 6000) - bytes_held("", 0), 1, 16384 - empty_chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(lists_print_as_they_parse),
        TEST(the_amounts_of_one_token_are_summed_first),
        TEST(a_mistake_in_a_list_gets_its_place),
        TEST(typed_calls_match_the_chain_text),
        TEST(bad_sequences_are_refused_by_name),
        TEST(a_stage_with_one_list_takes_a_new_one),
        TEST(strings_make_breakers_of_the_tokens_that_contain_them),
        TEST(a_budget_lists_the_tokens_that_end_within_a_character),
        TEST(a_sequence_holds_under_16_kb_beyond_its_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
