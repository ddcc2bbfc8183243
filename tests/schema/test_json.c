/* The JSON reader, and the exact decimals that it gives for numbers. */
#include "support/test.h"
#include "json/decimal.h"

static sampler_allocator allocator;

static sampler_status read_json(spl_json_document *document, const char *text, sampler_error *error)
{
    assert_ok(spl_allocator_init(&allocator, NULL, NULL));
    return spl_json_read(document, (sampler_text){text, strlen(text)}, &allocator, error);
}

static void values_keep_their_structure(void)
{
    spl_json_document document;
    assert_ok(read_json(&document,
                        "{\"a\": 1, \"\\u0062\": [[], \"\\ud83d\\ude00\\n\"], \"a\": null}", NULL));
    const spl_json *list = spl_json_get(document.root, "b");
    assert_int_equal(list->length, 2);
    const spl_json *string = spl_json_next(spl_json_first(list));
    assert_true(spl_json_is_text(string, "\xF0\x9F\x98\x80\n"));
    assert_null(spl_json_next(string));
    assert_ptr_equal(spl_json_parent(string), list);
    assert_true(spl_json_is(spl_json_get(document.root, "a"), SPL_JSON_NULL));
    spl_json_free(&document, &allocator);
}

static void numbers_compare_exactly(void)
{
    spl_json_document document;
    assert_ok(read_json(&document,
                        "[[-1e400, -10E+399], [-0.5, -5e-1], [0, -0.0], [0.1, 0.10],"
                        "[0.1000000000000000000001, 1.000000000000000000001e-1], [120, 1.2e2]]",
                        NULL));
    const spl_json *pair = spl_json_first(document.root);
    for (; pair; pair = spl_json_next(pair)) {
        spl_decimal one = spl_json_decimal(pair + 1);
        spl_decimal same = spl_json_decimal(pair + 2);
        assert_int_equal(spl_decimal_compare(&one, &same), 0);
        for (const spl_json *later = spl_json_next(pair); later; later = spl_json_next(later)) {
            spl_decimal larger = spl_json_decimal(later + 1);
            assert_true(spl_decimal_compare(&one, &larger) < 0);
            assert_true(spl_decimal_compare(&larger, &one) > 0);
        }
    }
    spl_json_free(&document, &allocator);
}

static void mistakes_get_line_column_and_cause(void)
{
    static const char *const cases[][2] = {
        {"", "line 1, column 1: expected a value, but the text ends"},
        {"[1,\r\n 2,]", "line 2, column 4: JSON allows no comma"},
        {"[\"\xC3\xA9\" 1]", "column 6: expected ',' or ']'"},
        {"{'a': 1}", "double quotes"},
        {"[1 // one\n]", "no comments"},
        {"[True]", "lower case"},
        {"[NaN]", "no NaN"},
        {"```json", "Markdown"},
        {"01", "needless 0"},
        {"1.", "a digit after the point"},
        {"1e", "a digit in the exponent"},
        {"\"\\d\"", "unknown escape"},
        {"\"\\ud800\"", "half of a surrogate pair"},
        {"\"\xC0\x80\"", "invalid UTF-8"},
        {"\"a", "never ends"},
        {"{} {}", "nothing after"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        spl_json_document document;
        sampler_error error;
        assert_status(read_json(&document, cases[i][0], &error), SAMPLER_ERROR_SYNTAX);
        assert_contains(error.message, cases[i][1]);
        assert_null(document.root);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_keep_their_structure),
        TEST(numbers_compare_exactly),
        TEST(mistakes_get_line_column_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
