/* The chain text: parsing, printing, and what a mistake is told. */
#include "support/random.h"
#include "support/test.h"

#include <locale.h>

enum { VOCAB = 100, TEXT_SIZE = 512 };

static void check_prints_as(const char *text, const char *expected)
{
    note_case("%s", text);
    char printed[TEXT_SIZE];
    sampler_chain *chain = new_chain(VOCAB, 0, text);
    assert_int_equal(sampler_chain_print(chain, printed, sizeof printed), strlen(expected));
    assert_string_equal(printed, expected);
    assert_stages(chain, printed);
    sampler_chain_free(chain);
}

static void printing_gives_every_argument(void)
{
    check_prints_as("", "");
    check_prints_as("repetition(1.1)", "repetition(1.1, last_n=64)");
    check_prints_as("freq_presence(-0.5)",
                    "freq_presence(-0.5, presence=0, last_n=64, prompt=true)");
    check_prints_as("freq_presence(1, 2, -1, false)",
                    "freq_presence(1, presence=2, last_n=-1, prompt=false)");
    check_prints_as("top_k(40) | temperature(0.8) | dist",
                    "top_k(40, min_keep=1) | temperature(0.8) | dist");
    check_prints_as("top_p(0.95) | min_p(0.05)",
                    "top_p(0.95, min_keep=1) | min_p(0.05, min_keep=1)");
    check_prints_as("typical(1) | tail_free(0)",
                    "typical(1, min_keep=1) | tail_free(0, min_keep=1)");
    check_prints_as("mirostat_v1", "mirostat_v1(5, eta=0.1, m=100)");
    check_prints_as("mirostat_v2(eta=1)", "mirostat_v2(5, eta=1)");
    check_prints_as("greedy()", "greedy");
    check_prints_as("sequential", "sequential");
}

static void lists_and_blocks_print_as_they_parse(void)
{
    static const char *const texts[] = {
        "bias(3:-inf, 7:0.25)",
        "allow(1, 5, 10..20)",
        "mask(0..99)",
        "allow()",
        "chain { temperature(2) | greedy }",
        "protect(2, 13) { temperature(2) | chain { bias(2:1) } } | dist",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        check_prints_as(texts[i], texts[i]);
}

static void spelling_makes_no_difference(void)
{
    static const char *const texts[] = {
        "top_k(40,2)|freq_presence(0.5,0,64,false)",
        "TOP_K(40, Min_Keep=2) | Freq_Presence(5E-1, PROMPT=False)",
        "top-k(40, min-keep=2); freq-presence(.5, prompt=false)",
        "top_k(min_keep=2, k=40) | freq_presence(prompt=false, frequency=+0.50)",
        " \t top_k ( 40 ,\n min_keep = 2 )\r\n|\r\nfreq_presence(0.5, prompt=false)\r\n",
        "\xEF\xBB\xBFtop_k(40, 2) | freq_presence(0.5, prompt=false)",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        check_prints_as(texts[i], "top_k(40, min_keep=2) | "
                                  "freq_presence(0.5, presence=0, last_n=64, prompt=false)");
    }
    check_prints_as("BIAS(1 : -INF)", "bias(1:-inf)");
    check_prints_as(" \r\n", "");
}

static void a_decimal_comma_in_the_locale_makes_no_difference(void)
{
    static const char *const locales[] = {"", "de_DE.UTF-8", "fr_FR.UTF-8", "tr_TR.UTF-8"};
    for (size_t i = 0; i < COUNT_OF(locales); i++) {
        if (setlocale(LC_ALL, locales[i]) && localeconv()->decimal_point[0] == ',') {
            check_prints_as("MIN_P(0.25,2)", "min_p(0.25, min_keep=2)");
            assert_non_null(setlocale(LC_ALL, "C"));
            return;
        }
    }
    assert_non_null(setlocale(LC_ALL, "C"));
    skip();
}

static void every_float_survives_printing_and_parsing(void)
{
    struct random random = {1};
    sampler_stage *stage = new_stage(VOCAB, "freq_presence(0)");
    for (size_t round = 0; round < test_rounds(3000); round++) {
        uint32_t bits = (uint32_t)random_bits(&random);
        float value;
        memcpy(&value, &bits, sizeof value);
        if (!isfinite(value))
            continue;
        char text[TEXT_SIZE];
        assert_ok(sampler_stage_set(stage, "frequency", value, NULL));
        sampler_stage_print(stage, text, sizeof text);
        note_case("%a as %s", value, text);
        sampler_stage *parsed = new_stage(VOCAB, text);
        assert_near(parameter(parsed, "frequency"), value, 0);
        assert_near(strtof(text + strlen("freq_presence("), NULL), value, 0);
        sampler_stage_free(parsed);
    }
    sampler_stage_free(stage);
}

static void printing_truncates_as_snprintf_does(void)
{
    static const char full[] = "protect(1) { bias(2:0.5) } | temperature(2) | dist";
    sampler_chain *chain = new_chain(VOCAB, 0, full);
    assert_int_equal(sampler_chain_print(chain, NULL, 0), strlen(full));
    for (size_t size = 1; size <= sizeof full; size++) {
        char text[sizeof full + 1];
        memset(text, '#', sizeof text);
        assert_int_equal(sampler_chain_print(chain, text, size), strlen(full));
        assert_memory_equal(text, full, size - 1);
        assert_int_equal(text[size - 1], '\0');
        assert_int_equal(text[size], '#');
    }
    sampler_chain_free(chain);
}

struct mistake {
    const char *text;
    uint32_t line, column;
    const char *word;
};

static void check_mistakes(const struct mistake *mistakes, size_t count, sampler_status status)
{
    sampler_chain *chain = new_chain(VOCAB, 0, "top_k(7)");
    for (const struct mistake *mistake = mistakes; mistake < mistakes + count; mistake++) {
        note_case("%s", mistake->text);
        assert_refused(chain, sampler_chain_parse(chain, mistake->text), status, mistake->word);
        assert_int_equal(sampler_chain_error_details(chain)->line, mistake->line);
        assert_int_equal(sampler_chain_error_details(chain)->column, mistake->column);
        assert_stages(chain, "top_k(7)");

        sampler_error error;
        assert_null(sampler_stage_parse(mistake->text, VOCAB, NULL, &error));
        assert_status(error.status, status);
        assert_int_equal(error.column, mistake->column);
    }

    /* The place does not linger into a failure that has none. */
    assert_status(sampler_chain_accept(chain, VOCAB), SAMPLER_ERROR_INVALID);
    assert_int_equal(sampler_chain_error_details(chain)->column, 0);
    sampler_chain_free(chain);
}

static void a_misspelt_name_gets_the_nearest_right_one(void)
{
    static const struct mistake mistakes[] = {
        {"temprature(1)", 1, 1, "temperature"},
        {"top_k(4) | tipical(0.9)", 1, 12, "typical"},
        {"top_k(4) |\r\n  Gredy", 2, 3, "greedy"},
        {"chain {\n\n repitition(2) }", 3, 2, "repetition"},
        {"top_k(4, min_kep=2)", 1, 10, "min_keep"},
        {"repetition(2, lastn=2)", 1, 15, "last_n"},
    };
    check_mistakes(mistakes, COUNT_OF(mistakes), SAMPLER_ERROR_SYNTAX);
}

static void a_malformed_text_gets_its_place(void)
{
    static const struct mistake mistakes[] = {
        {"top_k(4", 1, 8, ")"},
        {"top_k(4) top_p(1)", 1, 10, "|"},
        {"top_k(4) | | dist", 1, 12, "expected"},
        {"top_k(four)", 1, 7, "expected"},
        {"top_k(4, 1, 1)", 1, 13, "top_k"},
        {"top_k(4, k=5)", 1, 10, "twice"},
        {"top_k(k=4, 5)", 1, 12, "name"},
        {"top_p(1) | top_k", 1, 12, "top_k"},
        {"bias(3 4)", 1, 8, ":"},
        {"allow(3..)", 1, 10, "expected"},
        {"chain { dist", 1, 13, "}"},
        {"protect(1) top_k(1)", 1, 12, "{"},
        {"top_k(4) }", 1, 10, "expected"},
    };
    check_mistakes(mistakes, COUNT_OF(mistakes), SAMPLER_ERROR_SYNTAX);
}

static void a_bad_value_gets_its_place(void)
{
    static const struct mistake mistakes[] = {
        {"top_k(4) | top_p(1.5)", 1, 18, "top_p"},
        {"top_k(4,\n      -1)", 2, 7, "min_keep"},
        {"top_k(2.5)", 1, 7, "top_k"},
        {"top_k(99999999999999999999)", 1, 7, "top_k"},
        {"temperature(1e999999999999)", 1, 13, "temperature"},
        {"allow(1, 100)", 1, 10, "100"},
        {"allow(9..3)", 1, 7, "9"},
        {"bias(1:inf)", 1, 8, "bias"},
        {"greedy | top_k(4)", 1, 10, "selector"},
    };
    check_mistakes(mistakes, COUNT_OF(mistakes), SAMPLER_ERROR_INVALID);
}

static void a_damaged_text_parses_whole_or_not_at_all(void)
{
    static const char intact[] = "protect(1, 5..9) { bias(3:-inf, 4:1e-2) | chain { top_k(4) } };"
                                 "freq_presence(.5, prompt=false) | mask() |"
                                 "dry(1, breakers=[1, [2, 3]]) | sequence_bias([4, 5]:6) |"
                                 "mirostat_v1(m=9)";
    static const char damage[] = "()[]{}|;,:=.-+e09 \n\xEF\x80\"%";
    struct random random = {2};
    for (size_t round = 0; round < test_rounds(3000); round++) {
        char text[sizeof intact];
        memcpy(text, intact, sizeof text);
        for (size_t left = random_size(&random, 3); left > 0; left--)
            text[random_below(&random, sizeof text - 1)] = RANDOM_ITEM(&random, damage);
        note_case("%s", text);
        sampler_chain *chain = new_chain(VOCAB, 0, "");
        if (sampler_chain_parse(chain, text) == SAMPLER_OK) {
            char printed[TEXT_SIZE];
            sampler_chain_print(chain, printed, sizeof printed);
            assert_stages(chain, printed);
        } else {
            assert_in_range(sampler_chain_error_details(chain)->column, 1, sizeof text);
            assert_int_equal(sampler_chain_length(chain), 0);
        }
        sampler_chain_free(chain);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(printing_gives_every_argument),
        TEST(lists_and_blocks_print_as_they_parse),
        TEST(spelling_makes_no_difference),
        TEST(a_decimal_comma_in_the_locale_makes_no_difference),
        TEST(every_float_survives_printing_and_parsing),
        TEST(printing_truncates_as_snprintf_does),
        TEST(a_misspelt_name_gets_the_nearest_right_one),
        TEST(a_malformed_text_gets_its_place),
        TEST(a_bad_value_gets_its_place),
        TEST(a_damaged_text_parses_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
