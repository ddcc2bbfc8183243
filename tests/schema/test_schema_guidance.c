/* The keyword "x-guidance". */
#include "support/mistakes.h"

static void it_sets_the_layout(void)
{
    static const struct sample samples[] = {
        {"{\"x-guidance\": {\"whitespace_flexible\": false}}", {"{\"a\":[1,2]}"}, {"[1, 2]"}},
        {"{\"x-guidance\": {\"whitespace_flexible\": true, \"whitespace_pattern\": null}}",
         {"[ 1,\n2]"},
         {" 1"}},
        {"{\"x-guidance\": {\"whitespace_pattern\": \" {1,2}\"}}",
         {"[1,  2]"},
         {"[   1]", "[\n1]"}},
        {"{\"x-guidance\": {\"whitespace_flexible\": false,\n"
         "\"item_separator\": \", ?\", \"key_separator\": \": \"}}",
         {"{\"a\": [1,2, 3]}"},
         {"{\"a\":1}", "[ 1]"}},
    };
    check_samples(SAMPLER_JSON_SCHEMA, samples, COUNT_OF(samples));
}

static void it_narrows_the_escapes(void)
{
    static const struct sample samples[] = {
        {"{\"x-guidance\": {\"json_allowed_escapes\": \"n\\\"\"}}",
         {"\"\\n\\\"\""},
         {"\"\\t\"", "\"\\u0001\"", "\"\\/\""}},
        {"{\"x-guidance\": {\"json_allow_general_unicode_escapes\": false}}",
         {"\"\\u001f\\t\""},
         {"\"\\u00e9\"", "\"\\u0041\""}},
        {"{\"x-guidance\": {\"json_allow_general_unicode_escapes\": true}}",
         {"\"\\u00e9\""},
         {"\"\\u00e\""}},
    };
    check_samples(SAMPLER_JSON_SCHEMA, samples, COUNT_OF(samples));
}

static void a_fixed_text_with_a_banned_escape_is_still_tested(void)
{
    static const struct sample samples[] = {
        {"{\"x-guidance\": {\"json_allowed_escapes\": \"t\"}, "
         "\"enum\": [\"a\\n\", \"a\\nb\"], \"maxLength\": 2}",
         {"\"a\\n\""},
         {"\"a\\nb\""}},
        {"{\"x-guidance\": {\"json_allowed_escapes\": \"t\"}, "
         "\"enum\": [\"a\\n\", \"b\\n\"], \"not\": {\"pattern\": \"a\"}}",
         {"\"b\\n\""},
         {"\"a\\n\""}},
        {"{\"x-guidance\": {\"json_allowed_escapes\": \"t\"}, "
         "\"pattern\": \"^a\", \"maxLength\": 2}",
         {"\"a\\t\""},
         {"\"a\\n\""}},
        {"{\"x-guidance\": {\"json_allowed_escapes\": \"t\"}, "
         "\"properties\": {\"a\\n\": {}}, \"patternProperties\": {\"^a\": {\"type\": \"null\"}}}",
         {"{\"a\\n\": null}", "{\"a\\t\": null}"},
         {"{\"a\\n\": 1}", "{\"ab\\n\": null}", "{\"b\\n\": 1}"}},
    };
    check_samples(SAMPLER_JSON_SCHEMA, samples, COUNT_OF(samples));
}

static void it_loosens_keywords(void)
{
    static const struct sample samples[] = {
        {"{\"oneOf\": [{\"const\": 1}, {\"type\": \"integer\"}],\n"
         "\"x-guidance\": {\"coerce_one_of\": true}}",
         {"1"},
         {"null"}},
        {"{\"oneOf\": [{\"const\": 1}, {\"type\": \"integer\"}],\n"
         "\"x-guidance\": {\"coerce_one_of\": false}}",
         {"2"},
         {"1"}},
        {"{\"type\": \"string\", \"pattern\": \"(a)\\\\1\",\n"
         "\"x-guidance\": {\"lenient\": true}}",
         {"\"b\""},
         {"1"}},
    };
    check_samples(SAMPLER_JSON_SCHEMA, samples, COUNT_OF(samples));
}

static void bad_values_are_located(void)
{
    static const struct mistake mistakes[] = {
        {"{\"x-guidance\": 1}", 1, 16, "expected an object"},
        {"{\"x-guidance\": {\"lenient\": \"yes\"}}", 1, 28, "expected a boolean"},
        {"{\"x-guidance\": {\"json_allowed_escapes\": \"q\"}}", 1, 41, "expected only some of"},
        {"{\"x-guidance\": {\"whitespace_pattern\": \"a\"}}", 1, 39, "only spaces"},
    };
    check_mistakes(SAMPLER_JSON_SCHEMA, SAMPLER_ERROR_INVALID, mistakes, COUNT_OF(mistakes));
}

static void what_is_not_supported_is_named(void)
{
    static const struct mistake mistakes[] = {
        {"{\"x-guidance\": {\"style\": \"xml\"}}", 1, 26, "/x-guidance/style"},
        {"{\"x-guidance\": {\"item_separator\": \";\"}}", 1, 35, "it must match ','"},
    };
    check_mistakes(SAMPLER_JSON_SCHEMA, SAMPLER_ERROR_UNSUPPORTED, mistakes, COUNT_OF(mistakes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_sets_the_layout),
        TEST(it_narrows_the_escapes),
        TEST(a_fixed_text_with_a_banned_escape_is_still_tested),
        TEST(it_loosens_keywords),
        TEST(bad_values_are_located),
        TEST(what_is_not_supported_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
