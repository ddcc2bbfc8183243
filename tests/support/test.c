#include "support/test.h"

#include <stdio.h>

enum { TEXT_SIZE = 4096 };

static void fail_at(struct place place)
{
    _fail(place.file, place.line);
}

void check_status(struct place place, sampler_status actual, sampler_status expected)
{
    if (actual != expected) {
        print_error("got \"%s\", not \"%s\"\n", sampler_status_name(actual),
                    sampler_status_name(expected));
        fail_at(place);
    }
}

void check_near(struct place place, double actual, double expected, double tolerance)
{
    bool near = isinf(expected) ? actual == expected : fabs(actual - expected) <= tolerance;
    if (!near) {
        print_error("%.12g is not within %g of %.12g\n", actual, tolerance, expected);
        fail_at(place);
    }
}

void check_contains(struct place place, const char *text, const char *part)
{
    if (!strstr(text, part)) {
        print_error("\"%s\" lacks \"%s\"\n", text, part);
        fail_at(place);
    }
}

void check_refused(struct place place, const sampler_chain *chain, sampler_status actual,
                   sampler_status expected, const char *word)
{
    check_status(place, actual, expected);
    check_status(place, sampler_chain_error_details(chain)->status, expected);
    check_contains(place, sampler_chain_error(chain), word);
}

void check_stages(struct place place, const sampler_chain *chain, const char *text)
{
    char actual[TEXT_SIZE];
    char expected[TEXT_SIZE];
    sampler_chain *model = new_chain(sampler_chain_vocab_size(chain), 0, text);
    assert_true(sampler_chain_print(chain, actual, sizeof actual) < sizeof actual);
    assert_true(sampler_chain_print(model, expected, sizeof expected) < sizeof expected);
    sampler_chain_free(model);
    _assert_string_equal(actual, expected, place.file, place.line);
}

void check_probs(struct place place, sampler_chain *chain, const float *logits, size_t count,
                 const float *expected, size_t expected_count)
{
    assert_int_equal(count, expected_count);
    float *probs = new_array(count, sizeof *probs);
    check_status(place, sampler_chain_probs(chain, logits, count, probs), SAMPLER_OK);
    for (size_t i = 0; i < count; i++)
        check_near(place, probs[i], expected[i], expected[i] == 0 ? 0 : 1e-5);
    free(probs);
}

void check_text_probs(struct place place, const char *text, const float *logits, size_t count,
                      const float *expected, size_t expected_count)
{
    sampler_chain *chain = new_chain(count, 0, text);
    for (size_t isa = 0; isa < isa_count(); isa++) {
        assert_ok(sampler_chain_set_isa(chain, isa_name(isa)));
        check_probs(place, chain, logits, count, expected, expected_count);
    }
    sampler_chain_free(chain);
}

static char current_case[TEXT_SIZE];

void note_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

void call_test(void **state)
{
    const struct test *test = *state;
    current_case[0] = '\0';
    test->run();
    current_case[0] = '\0'; /* a failed assertion jumps past this */
}

int report_case(void **state)
{
    (void)state;
    if (current_case[0] != '\0')
        print_error("The failing case: %s\n", current_case);
    return 0;
}

size_t test_rounds(size_t usual)
{
    const char *text = getenv("SAMPLER_TEST_ROUNDS");
    if (!text)
        return usual;
    double factor = strtod(text, NULL);
    if (!(factor > 0 && factor <= 1e6))
        fail_msg("SAMPLER_TEST_ROUNDS must be above 0 and at most 1e6, not \"%s\"", text);
    return (size_t)ceil((double)usual * factor);
}

sampler_text with_double_quotes(const char *text, char *room, size_t size)
{
    size_t length = strlen(text);
    assert_true(length < size);
    for (size_t i = 0; i <= length; i++)
        room[i] = text[i] == '\'' ? '"' : text[i];
    return (sampler_text){room, length};
}

static const char *const known_isas[] = {"scalar", "avx2", "avx512", "neon"};
static const char *available_isas[COUNT_OF(known_isas)];
static size_t available_isa_count;

static bool cpu_runs(const char *isa)
{
    sampler_chain *chain = new_chain(1, 0, "");
    sampler_status status = sampler_chain_set_isa(chain, isa);
    sampler_chain_free(chain);
    return status == SAMPLER_OK;
}

size_t isa_count(void)
{
    if (available_isa_count == 0) {
        assert_true(cpu_runs("scalar"));
        for (size_t i = 0; i < COUNT_OF(known_isas); i++)
            if (cpu_runs(known_isas[i]))
                available_isas[available_isa_count++] = known_isas[i];
    }
    return available_isa_count;
}

const char *isa_name(size_t index)
{
    assert_true(index < isa_count());
    return available_isas[index];
}

int print_isas(void **state)
{
    (void)state;
    print_message("Instruction sets:");
    for (size_t i = 0; i < COUNT_OF(known_isas); i++) {
        print_message("%s %s %s", i > 0 ? "," : "", known_isas[i],
                      cpu_runs(known_isas[i]) ? "runs" : "is skipped");
    }
    print_message("\n");
    return 0;
}

void *new_array(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);
    if (!memory) {
        print_error("out of memory\n");
        abort();
    }
    return memory;
}

sampler_chain *new_chain(size_t vocab_size, uint64_t seed, const char *text)
{
    sampler_chain *chain = sampler_chain_new(vocab_size, seed);
    assert_non_null(chain);
    if (sampler_chain_parse(chain, text) != SAMPLER_OK)
        fail_msg("cannot parse \"%s\": %s", text, sampler_chain_error(chain));
    return chain;
}

sampler_stage *new_stage(size_t vocab_size, const char *text)
{
    sampler_error error;
    sampler_stage *stage = sampler_stage_parse(text, vocab_size, NULL, &error);
    if (!stage)
        fail_msg("cannot parse \"%s\": %s", text, error.message);
    return stage;
}

sampler_token draw(sampler_chain *chain, const float *logits, size_t count)
{
    sampler_token token = SAMPLER_NO_TOKEN;
    if (sampler_chain_sample(chain, logits, count, &token) != SAMPLER_OK)
        fail_msg("cannot sample: %s", sampler_chain_error(chain));
    return token;
}

sampler_token draw_and_accept(sampler_chain *chain, const float *logits, size_t count)
{
    sampler_token token = draw(chain, logits, count);
    assert_ok(sampler_chain_accept(chain, token));
    return token;
}

double parameter(const sampler_stage *stage, const char *name)
{
    double value = NAN;
    assert_ok(sampler_stage_get(stage, name, &value, NULL));
    return value;
}
