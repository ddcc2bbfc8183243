/* Any allocation of a prefill, of healing or of the search for forced tokens may fail. */
#include "allocation/trial.h"
#include "support/grammar.h"

enum { X, COLON, SLASH, COLON_SLASH, END, VOCAB_SIZE };

/* The run is long enough for the history and the trail to grow. */
enum { FORCED = 300 };
static const char source[] = "root ::= \"x:/\" \"x\"{299} [x/]+ \":\"{9}";

static sampler_grammar *make_grammar(struct trial *trial, const sampler_vocab *vocab)
{
    sampler_grammar *grammar;
    MAKE(trial, grammar,
         sampler_grammar_new(vocab, SAMPLER_GBNF, source, strlen(source),
                             OPTIONS(.allocator = &trial->heap.allocator), &trial->error));
    return grammar;
}

static void begin_a_chain(struct trial *trial, const void *vocab)
{
    sampler_grammar *grammar = make_grammar(trial, vocab);
    sampler_chain *chain = make_chain(trial, VOCAB_SIZE, "");
    TRY(trial, sampler_chain_add_grammar(chain, grammar));
    TRY(trial, sampler_chain_parse(chain, "mirostat_v2(5, 0.1)"));
    TRY(trial, sampler_chain_prefill(chain, TEXT("x:")));
    size_t count;
    TRY(trial, sampler_chain_heal(chain, vocab, TOKENS(X, COLON), &count));
    assert_int_equal(count, 1);

    sampler_token tokens[FORCED + 1];
    TRY(trial, sampler_chain_sample(chain, trial_row().logits, VOCAB_SIZE, tokens));
    TRY(trial, sampler_chain_forced(chain, NULL, NULL, tokens, COUNT_OF(tokens), &count));
    assert_int_equal(count, FORCED);

    sampler_chain *clone;
    MAKE(trial, clone, sampler_chain_clone_with(chain, &trial->error));
    sampler_chain_free(clone);
    take_steps(trial, 2);
    finish_chain(trial);
    sampler_grammar_free(grammar);
}

static void begin_a_matcher(struct trial *trial, const void *vocab)
{
    sampler_grammar *grammar = make_grammar(trial, vocab);
    sampler_matcher *matcher;
    MAKE_SILENTLY(trial, matcher, sampler_matcher_new(grammar));
    trial->matcher = matcher;
    TRY(trial, sampler_matcher_prefill(matcher, TEXT("x")));

    sampler_token tokens[FORCED + 1];
    size_t count;
    TRY(trial,
        sampler_matcher_forced_tokens(matcher, NULL, NULL, tokens, COUNT_OF(tokens), &count));
    assert_int_equal(count, FORCED);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void a_chain_and_a_matcher_survive_each_failure(void)
{
    sampler_vocab *vocab = new_vocab(STRINGS("x", ":", "/", ":/"));
    fail_each_allocation("a chain", begin_a_chain, vocab);
    fail_each_allocation("a matcher", begin_a_matcher, vocab);
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_chain_and_a_matcher_survive_each_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
