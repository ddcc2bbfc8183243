/* What a chain's other stages do to its forced tokens, and that asking leaves no trace in them. */
#include "forced/words.h"
#include "support/heap.h"
#include "turn/model.h"

#include <stdio.h>

#define GBNF "root ::= '{\\'name\\':' [0-9]"
#define WHOLE_RUN "{'|name|':"

/* A # in the chain's text stands for the id of the token `name`. */
static sampler_chain *new_staged_chain(const char *stages)
{
    char text[256];
    const char *hash = strchr(stages, '#');
    if (hash)
        snprintf(text, sizeof text, "%.*s%d%s", (int)(hash - stages), stages, word("name"),
                 hash + 1);
    note_case("%s", stages);
    return new_words_chain(GBNF, hash ? text : stages);
}

static void check_stages_force(const char *stages, const char *forced)
{
    sampler_chain *chain = new_staged_chain(stages);
    assert_forced(chain, forced);
    assert_string_equal(sampler_chain_error(chain), "");
    sampler_chain_free(chain);
}

static void a_ban_ends_the_run(void)
{
    check_stages_force("bias(#:-inf)", "{'");
    check_stages_force("bias(#:-100) | dist", "{'");
    check_stages_force("chain { top_k(5) | bias(#:-inf) | greedy }", "{'");
    check_stages_force("allow(0..255)", "");
    check_stages_force("min_tokens(5, end=[#])", "{'");
}

static void penalties_truncations_and_selectors_do_not(void)
{
    check_stages_force("guidance(2) | bias(#:-20) | repetition(2) | top_k(1) | dist", WHOLE_RUN);
    check_stages_force("temperature(2) | typical(0.1) | xtc(1, 0.1) | mirostat_v2(5, 0.1)",
                       WHOLE_RUN);
    check_stages_force("adaptive_p(0.1, 0.5)", WHOLE_RUN);
}

static void a_protected_token_is_not_banned(void)
{
    sampler_chain *chain = new_words_chain("root ::= 'xy' [0-9]", "protect(120) { allow(0) }");
    assert_forced(chain, "x");
    sampler_chain_free(chain);
}

static void a_ban_sees_the_tokens_of_the_run(void)
{
    sampler_chain *chain = new_words_chain(GBNF, "");
    struct token_list banned = listed("name|':");
    sampler_sequence sequence = {banned.tokens, banned.count, -INFINITY};
    assert_ok(sampler_chain_add_sequence_bias(chain, &sequence, 1, true));
    assert_forced(chain, "{'|name");
    sampler_chain_free(chain);

    /* The first x is the only way on, which this stage spares. */
    chain = new_words_chain("root ::= 'xxnamename' [0-9]", "no_repeat_ngram(1)");
    assert_forced(chain, "x|x|name");
    sampler_chain_free(chain);
}

static void a_ban_before_the_grammar_counts_too(void)
{
    sampler_chain *chain = new_words_chain("root ::= 'x'", "min_tokens(5, end=[256])");
    assert_forced(chain, "x|</s>");
    sampler_stage *first = new_stage(sampler_chain_vocab_size(chain), "min_tokens(5, end=[256])");
    assert_ok(sampler_chain_insert(chain, 0, first));
    assert_forced(chain, "x");
    sampler_chain_free(chain);
}

static void a_second_grammar_must_agree(void)
{
    sampler_chain *chain = new_words_chain(GBNF, "");
    sampler_chain *inner = new_words_chain("root ::= '{\\'name' [^\\x22]*", "");
    assert_ok(sampler_chain_add_chain(chain, inner));
    assert_forced(chain, "{'|name");
    sampler_chain_free(inner);
    sampler_chain_free(chain);
}

static void the_run_ends_with_the_output_and_within_the_chains_vocabulary(void)
{
    sampler_chain *chain = new_words_chain(GBNF, "");
    assert_ok(sampler_chain_set_end_tokens(chain, TOKENS(word("name"))));
    assert_forced(chain, "{'|name");

    sampler_chain *narrow = new_chain((size_t)word("name"), 1, "");
    assert_ok(sampler_chain_add_grammar(narrow, sampler_matcher_grammar(matcher_of(chain))));
    assert_forced(narrow, "{'");
    sampler_chain_free(narrow);
    sampler_chain_free(chain);
}

/* ---- Reasoning budgets ---------------------------------------------------------------------- */

static void a_budget_forces_its_tokens_without_a_grammar(void)
{
    sampler_chain *chain = new_words_chain(NULL, "");
    sampler_budget_options options = {.size = sizeof options,
                                      .end = {TOKENS(word("</call>")), 0},
                                      .message = {TOKENS('o', 'k'), 0},
                                      .started = true};
    assert_ok(sampler_chain_add_reasoning_budget(chain, 1, &options));
    assert_forced(chain, "");
    accept_listed(chain, "x");
    assert_forced(chain, "o|k|</call>");
    accept_listed(chain, "o|k|</call>");
    assert_forced(chain, "");
    sampler_chain_free(chain);
}

static void the_grammar_takes_over_from_a_budget(void)
{
    assert_int_equal(load_model(NULL), 0);
    sampler_request_options options = model_options(NULL);
    sampler_chain *chain = new_turn_with(
        VLLM,
        "{'thinking_token_budget': 1, 'reasoning_budget_start_tag': '<think>', "
        "'reasoning_budget_end_tag': '</think>', 'structured_outputs': {'choice': ['yes']}}",
        &options);
    say(chain, "<think>a");
    struct token_list run;
    assert_ok(sampler_chain_forced(chain, NULL, NULL, run.tokens, MAX_LISTED, &run.count));
    assert_string_equal(list_of(model_vocab(), run.tokens, run.count), "</think>");

    say(chain, "</think>y");
    assert_ok(sampler_chain_forced(chain, NULL, NULL, run.tokens, MAX_LISTED, &run.count));
    assert_string_equal(list_of(model_vocab(), run.tokens, run.count), "e|s");
    sampler_chain_free(chain);
    unload_model(NULL);
}

/* ---- Stages of a user's own ----------------------------------------------------------------- */

static sampler_status fail_at_second_token(void *state, sampler_set *set)
{
    const sampler_step *step = sampler_set_step(set);
    assert_true(step->preview);
    return step->position == 1 ? sampler_set_fail(set, *(sampler_status *)state, "no") : SAMPLER_OK;
}

static void ignore_token(void *state, sampler_token token)
{
    (void)state;
    (void)token;
}

static void a_stages_failure_is_the_calls_and_changes_nothing(void)
{
    sampler_status failure = SAMPLER_ERROR_LIMIT;
    sampler_vtable vtable = {.size = sizeof vtable, .name = "own", .sample = fail_at_second_token};
    sampler_chain *chain = new_words_chain(GBNF, "");
    assert_ok(sampler_chain_add_custom(chain, &vtable, &failure));
    sampler_token tokens[4];
    size_t count;
    assert_refused(chain, sampler_chain_forced(chain, NULL, NULL, tokens, 4, &count), failure,
                   "own: no");
    assert_int_equal(sampler_chain_history(chain).count, 0);
    failure = SAMPLER_ERROR_NO_CANDIDATE;
    assert_forced(chain, "{'");

    vtable.accept = ignore_token;
    assert_ok(sampler_chain_add_custom(chain, &vtable, &failure));
    assert_refused(chain, sampler_chain_forced(chain, NULL, NULL, tokens, 4, &count),
                   SAMPLER_ERROR_UNSUPPORTED, "rollback");
    sampler_chain_free(chain);
}

/* ---- No trace ------------------------------------------------------------------------------- */

static void a_draw_that_waits_for_its_accept_is_remembered(void)
{
    const float logits[MAX_WORDS_VOCAB] = {0};
    sampler_chain *chain = new_words_chain(GBNF, "mirostat_v2(5, 0.5)");
    sampler_token drawn = draw(chain, logits, MAX_WORDS_VOCAB);
    sampler_chain *unasked = sampler_chain_clone(chain);
    assert_forced(chain, WHOLE_RUN);

    assert_ok(sampler_chain_accept(chain, drawn));
    assert_ok(sampler_chain_accept(unasked, drawn));
    double mu = parameter(sampler_chain_find(unasked, "mirostat_v2"), "mu");
    assert_true(mu != 10);
    assert_near(parameter(sampler_chain_find(chain, "mirostat_v2"), "mu"), mu, 0);
    sampler_chain_free(unasked);
    sampler_chain_free(chain);
}

static void a_warm_call_allocates_nothing(void)
{
    struct heap heap;
    heap_init(&heap);
    sampler_grammar *grammar =
        new_grammar(words_vocab(), SAMPLER_GBNF, "root ::= \"name<call>user\" \"Id\"?",
                    OPTIONS(.allocator = &heap.allocator, .cache_bytes = ROOMY_CACHE));
    sampler_chain *chain = new_chain_on(&heap, sampler_vocab_size(words_vocab()), 1, "");
    assert_ok(sampler_chain_add_grammar(chain, grammar));
    assert_forced(chain, "name|<call>");
    heap_refuse_all(&heap);
    assert_forced(chain, "name|<call>");
    assert_int_equal(heap.refusals, 0);
    sampler_chain_free(chain);
    sampler_grammar_free(grammar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_ban_ends_the_run),
        TEST(penalties_truncations_and_selectors_do_not),
        TEST(a_protected_token_is_not_banned),
        TEST(a_ban_sees_the_tokens_of_the_run),
        TEST(a_ban_before_the_grammar_counts_too),
        TEST(a_second_grammar_must_agree),
        TEST(the_run_ends_with_the_output_and_within_the_chains_vocabulary),
        TEST(a_budget_forces_its_tokens_without_a_grammar),
        TEST(the_grammar_takes_over_from_a_budget),
        TEST(a_stages_failure_is_the_calls_and_changes_nothing),
        TEST(a_draw_that_waits_for_its_accept_is_remembered),
        TEST(a_warm_call_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, load_words, unload_words);
}
