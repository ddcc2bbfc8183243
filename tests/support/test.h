/* What every test includes: cmocka, the library, and assertions in the library's own terms. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <sampler.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* An array and its length, as two arguments. */
#define FLOATS(...) (const float[]){__VA_ARGS__}, COUNT_OF(((const float[]){__VA_ARGS__}))
#define TOKENS(...)                                                                                \
    (const sampler_token[]){__VA_ARGS__}, COUNT_OF(((const sampler_token[]){__VA_ARGS__}))

/* ---- Assertions ----------------------------------------------------------------------------- */

/* Where an assertion was written, so that a failure points there and not at the helper. */
struct place {
    const char *file;
    int line;
};
#define HERE ((struct place){__FILE__, __LINE__})

#define assert_ok(call) check_status(HERE, call, SAMPLER_OK)
#define assert_status(call, expected) check_status(HERE, call, expected)
#define assert_near(actual, expected, tolerance) check_near(HERE, actual, expected, tolerance)
#define assert_contains(text, part) check_contains(HERE, text, part)

/* The call fails with `status`, and the chain's message has `word` in it. */
#define assert_refused(chain, call, status, word) check_refused(HERE, chain, call, status, word)

/* The chain prints as the chain that `text` describes does. */
#define assert_stages(chain, text) check_stages(HERE, chain, text)

/* Takes the row and then the probabilities, each with its length. A 0 must be exact. */
#define assert_probs(chain, ...) check_probs(HERE, chain, __VA_ARGS__)

/* The same for a fresh chain made from `text`, on every instruction set. */
#define assert_text_probs(text, ...) check_text_probs(HERE, text, __VA_ARGS__)

void check_status(struct place place, sampler_status actual, sampler_status expected);
void check_near(struct place place, double actual, double expected, double tolerance);
void check_contains(struct place place, const char *text, const char *part);
void check_refused(struct place place, const sampler_chain *chain, sampler_status actual,
                   sampler_status expected, const char *word);
void check_stages(struct place place, const sampler_chain *chain, const char *text);
void check_probs(struct place place, sampler_chain *chain, const float *logits, size_t count,
                 const float *expected, size_t expected_count);
void check_text_probs(struct place place, const char *text, const float *logits, size_t count,
                      const float *expected, size_t expected_count);

/* ---- Listing tests -------------------------------------------------------------------------- */

/* A cmocka test from a function without arguments. */
#define TEST(function)                                                                             \
    ((struct CMUnitTest){#function, call_test, NULL, report_case, &(struct test){function}})

struct test {
    void (*run)(void);
};
void call_test(void **state);
int report_case(void **state);

/* For a test that loops: describes the case in hand, which is printed if the test fails. */
void note_case(const char *format, ...) CMOCKA_PRINTF_ATTRIBUTE(1, 2);

/* `usual` times the environment variable SAMPLER_TEST_ROUNDS, if that is set. */
size_t test_rounds(size_t usual);

/* Copies a text with " for each ', which keeps JSON readable in C. The copy ends in NUL. */
sampler_text with_double_quotes(const char *text, char *room, size_t size);

/* ---- Instruction sets ----------------------------------------------------------------------- */

/* Those that this CPU runs, "scalar" first. */
size_t isa_count(void);
const char *isa_name(size_t index);

/* A group setup that prints which instruction sets run and which do not. */
int print_isas(void **state);

/* ---- Calls that must succeed ---------------------------------------------------------------- */

/* Zeroed memory, to be given to free(). */
void *new_array(size_t count, size_t size);

sampler_chain *new_chain(size_t vocab_size, uint64_t seed, const char *text);
sampler_stage *new_stage(size_t vocab_size, const char *text);
sampler_token draw(sampler_chain *chain, const float *logits, size_t count);
sampler_token draw_and_accept(sampler_chain *chain, const float *logits, size_t count);
double parameter(const sampler_stage *stage, const char *name);

#endif
