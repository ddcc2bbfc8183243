/* The mode is in force. Otherwise the other tests of this suite would show nothing. */
#include "support/grammar.h"
#include "support/random.h"

/* The last 12 letters make thousands of states, which the usual budget holds with ease. */
static size_t most_cache_bytes(const sampler_grammar_options *options)
{
    sampler_grammar *grammar = new_byte_grammar(SAMPLER_REGEX, "[ab]*a[ab]{12}", options);
    sampler_matcher *matcher = new_matcher(grammar);
    struct random random = {1};
    size_t most = 0;
    for (size_t step = 0; step < 2000; step++) {
        accept_bytes(matcher, random_one_in(&random, 2) ? "a" : "b");
        size_t bytes = sampler_grammar_cache_bytes(grammar);
        most = bytes > most ? bytes : most;
    }
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
    return most;
}

static void the_cache_cannot_grow(void)
{
    size_t undisturbed = most_cache_bytes(OPTIONS(.cache_bytes = ROOMY_CACHE));
    assert_in_range(most_cache_bytes(NULL), 0, undisturbed / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(the_cache_cannot_grow)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
