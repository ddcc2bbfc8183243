/* Finding a state's checked punctuation may run out of work at any step. */
#include "grammar/grammar.h"
#include "support/grammar.h"
#include "terms/checks.h"
#include "terms/derive.h"

/* Free text lists many terms, and joining only some of their derivatives would read stale words. */
static void running_out_of_work_reads_no_stale_scratch(void)
{
    enum { MARKERS = 40 };
    sampler_trigger triggers[MARKERS + 1];
    for (size_t i = 0; i < MARKERS; i++)
        triggers[i] =
            (sampler_trigger){SAMPLER_TRIGGER_STRING, SAMPLER_TRIGGER_MARKER, .text = TEXT("[go]")};
    triggers[MARKERS] = (sampler_trigger){SAMPLER_TRIGGER_STRING, .text = TEXT("[1")};
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_JSON_SCHEMA, "{\"type\": \"array\", \"uniqueItems\": true}",
                         OPTIONS(.triggers = triggers, .trigger_count = COUNT_OF(triggers)));
    spl_terms *terms = &grammar->terms;

    const spl_checks *checks = NULL;
    for (size_t work = 0; !checks; work++) {
        sampler_grammar_flush(grammar);
        spl_terms_begin(terms, SIZE_MAX);
        assert_non_null(spl_memo_of(terms, grammar->start.state));
        memset(terms->scratch.data, 0x7F, terms->scratch.capacity);

        spl_terms_begin(terms, work);
        checks = spl_checks_of(terms, grammar->start.state);
        assert_int_equal(terms->status, checks ? SAMPLER_OK : SAMPLER_ERROR_LIMIT);
        assert_int_equal(terms->scratch.size, 0);
    }
    assert_int_not_equal(checks->unchecked[SPL_CHECK_ARRAY], SPL_UNKNOWN);
    sampler_grammar_free(grammar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(running_out_of_work_reads_no_stale_scratch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
