/*
 * Runs any test with the grammars' caches disturbed, which must change no answer. The linker puts
 * these functions in front of the library's, and SAMPLER_TEST_CACHE names the mode:
 *
 *     off       the cache is emptied before each call, and between the tokens of a call
 *     tiny      it overflows after a few states
 *     flushed   it is emptied at one in four of those places, at random
 *
 * A grammar with a `cache_bytes` of its own is left alone, so a test of the cache itself sets one.
 */
#include "grammar/access.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Two roomy budgets that no test asks for mark the grammars to flush. */
enum { TINY_BYTES = 8 << 10, OFF_BYTES = (16 << 20) + 1, FLUSHED_BYTES };

static size_t budget_of_mode(void)
{
    static const struct {
        const char *name;
        size_t bytes;
    } modes[] = {{"off", OFF_BYTES}, {"tiny", TINY_BYTES}, {"flushed", FLUSHED_BYTES}};
    const char *name = getenv("SAMPLER_TEST_CACHE");
    if (!name)
        return 0;
    for (size_t i = 0; i < SPL_COUNT_OF(modes); i++) {
        if (strcmp(name, modes[i].name) == 0)
            return modes[i].bytes;
    }
    (void)fprintf(stderr, "SAMPLER_TEST_CACHE must be off, tiny or flushed, not \"%s\"\n", name);
    exit(EXIT_FAILURE);
}

static bool should_flush(size_t budget)
{
    static _Thread_local struct random random;
    return budget == OFF_BYTES || (budget == FLUSHED_BYTES && random_one_in(&random, 4));
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap asks for these names */
__typeof__(spl_grammar_begin) __real_spl_grammar_begin, __wrap_spl_grammar_begin;
__typeof__(spl_grammar_refresh) __real_spl_grammar_refresh, __wrap_spl_grammar_refresh;
__typeof__(spl_begin_reading_grammar) __real_spl_begin_reading_grammar,
    __wrap_spl_begin_reading_grammar;

sampler_grammar *__wrap_spl_grammar_begin(const sampler_vocab *vocab,
                                          const sampler_grammar_options *options,
                                          size_t text_length, sampler_error *error)
{
    sampler_grammar_options disturbed = *options;
    if (disturbed.cache_bytes == 0)
        disturbed.cache_bytes = budget_of_mode();
    return __real_spl_grammar_begin(vocab, &disturbed, text_length, error);
}

spl_access __wrap_spl_begin_reading_grammar(sampler_grammar *grammar, spl_trail *trail)
{
    if (should_flush(grammar->chosen_budget))
        sampler_grammar_flush(grammar);
    return __real_spl_begin_reading_grammar(grammar, trail);
}

void __wrap_spl_grammar_refresh(sampler_grammar *grammar)
{
    grammar->is_collection_due |= should_flush(grammar->chosen_budget);
    __real_spl_grammar_refresh(grammar);
}
/* NOLINTEND(bugprone-reserved-identifier) */
