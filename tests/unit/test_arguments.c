/* A missing object or a senseless argument gets a status, from every call. */
#include "support/grammar.h"
#include "support/serving.h"
#include "support/stages.h"

#define assert_invalid(call) assert_status(call, SAMPLER_ERROR_INVALID)

/* Each call that should fail is given this. The assertion checks it, and clears it for the next. */
static sampler_error error;
#define assert_failed(expected, words)                                                             \
    do {                                                                                           \
        assert_contains(error.message, words);                                                     \
        assert_status(error.status, expected);                                                     \
        error = (sampler_error){0};                                                                \
    } while (0)

static void the_library_knows_its_version(void)
{
    assert_string_equal(sampler_version(), SAMPLER_VERSION);
}

/* ---- NULL ----------------------------------------------------------------------------------- */

static void a_null_chain_is_invalid(void)
{
    sampler_chain *other = new_chain(2, 0, "");
    const sampler_row *row = ROW(.logits = (float[]){0, 1}, .count = 2);
    sampler_token token;
    sampler_candidate best;
    float probs[2];
    size_t count;
    assert_invalid(sampler_chain_copy(NULL, other));
    assert_invalid(sampler_chain_copy(other, NULL));
    assert_invalid(sampler_chain_parse(NULL, "dist"));
    assert_invalid(sampler_chain_set_isa(NULL, "scalar"));
    assert_invalid(sampler_chain_set_workspace(NULL, NULL));
    assert_invalid(sampler_chain_reserve(NULL, 1));
    assert_invalid(sampler_chain_prompt(NULL, TOKENS(0)));
    assert_invalid(sampler_chain_set_history(NULL, (sampler_history){0}));
    assert_invalid(sampler_chain_sample(NULL, FLOATS(0, 1), &token));
    assert_invalid(sampler_chain_probs(NULL, FLOATS(0, 1), probs));
    assert_invalid(sampler_chain_candidates(NULL, FLOATS(0, 1), &best, 1, &count));
    assert_invalid(sampler_chain_verify(NULL, row, 0, DRAFT(.count = 0), &token, &count));
    assert_invalid(sampler_chain_accept(NULL, 0));
    assert_invalid(sampler_chain_accept_unconstrained(NULL, 0));
    assert_invalid(sampler_chain_rollback(NULL, 0));
    assert_invalid(sampler_chain_reset(NULL));
    assert_invalid(sampler_chain_reseed(NULL, 0));
    assert_invalid(sampler_chain_insert(NULL, 0, NULL));
    assert_invalid(sampler_chain_remove(NULL, 0));
    assert_null(sampler_chain_clone_with(NULL, &error));
    assert_failed(SAMPLER_ERROR_INVALID, "NULL");

    assert_invalid(sampler_chain_add_top_k(NULL, 1, 1));
    assert_invalid(sampler_chain_add_bias(NULL, &token, FLOATS(1)));
    assert_invalid(sampler_chain_add_allow(NULL, TOKENS(0)));
    assert_invalid(sampler_chain_add_mask(NULL, NULL, 0));
    assert_invalid(sampler_chain_add_reasoning_budget(NULL, 1, NULL));
    assert_invalid(sampler_chain_add_chain(NULL, other));
    assert_invalid(sampler_chain_add_protect(NULL, TOKENS(0), other));
    assert_invalid(sampler_chain_add_custom(NULL, NULL, NULL));
    assert_invalid(sampler_chain_add_grammar(NULL, NULL));

    assert_refused(other, sampler_chain_verify(other, row, 0, DRAFT(.count = 0), NULL, &count),
                   SAMPLER_ERROR_INVALID, "emitted is NULL");
    assert_refused(other, sampler_chain_verify(other, row, 0, DRAFT(.count = 0), &token, NULL),
                   SAMPLER_ERROR_INVALID, "emitted_count is NULL");
    sampler_chain_free(other);
}

static void a_null_stage_is_invalid(void)
{
    double value;
    assert_invalid(sampler_stage_get(NULL, "k", &value, NULL));
    assert_invalid(sampler_stage_set(NULL, "k", 1, NULL));
    assert_invalid(sampler_stage_set_tokens(NULL, NULL, NULL, 0, NULL));
    assert_invalid(sampler_stage_set_mask(NULL, NULL, 0, NULL));
    assert_invalid(sampler_stage_add_breakers(NULL, NULL, NULL, 0, NULL));
    assert_invalid(sampler_stage_apply(NULL, NULL, NULL, NULL, NULL));
    assert_invalid(sampler_stage_accept(NULL, 0, NULL));
    assert_invalid(sampler_stage_reset(NULL, NULL));
    assert_null(sampler_stage_clone(NULL, &error));
    assert_failed(SAMPLER_ERROR_INVALID, "the stage is NULL");
}

static void a_null_object_has_nothing_to_tell(void)
{
    size_t count;
    assert_int_equal(sampler_chain_length(NULL), 0);
    assert_int_equal(sampler_chain_vocab_size(NULL), 0);
    assert_int_equal(sampler_chain_row_flags(NULL), 0);
    assert_int_equal(sampler_chain_history(NULL).count, 0);
    assert_null(sampler_chain_stage(NULL, 0));
    assert_null(sampler_chain_find(NULL, "dist"));
    assert_null(sampler_stage_state(NULL));
    assert_int_equal(sampler_vocab_size(NULL), 0);
    assert_int_equal(sampler_vocab_piece(NULL, 0).length, 0);
    assert_int_equal(sampler_vocab_find(NULL, "a", 1), SAMPLER_NO_TOKEN);
    assert_null(sampler_grammar_retain(NULL));
    assert_null(sampler_grammar_dropped(NULL, 0));
    sampler_grammar_flush(NULL);
    assert_int_equal(sampler_grammar_cache_bytes(NULL), 0);
    assert_invalid(sampler_matcher_validate(NULL, TOKENS(0), &count));
    assert_invalid(sampler_matcher_forced(NULL, NULL, 0, &count));
    assert_false(sampler_matcher_can_end(NULL));
    assert_false(sampler_matcher_has_ended(NULL));
}

static void a_null_text_of_a_tokenizer_is_named(void)
{
    static const char json[] =
        "{\"decoder\": {\"type\": \"ByteLevel\"}, \"model\": {\"vocab\": {\"a\": 0}}}";
    assert_null(sampler_vocab_new_from_tokenizer(NULL, 1, NULL, 0, NULL, &error));
    assert_failed(SAMPLER_ERROR_INVALID, "json is NULL");
    assert_null(sampler_vocab_new_from_tokenizer(json, strlen(json), NULL, 1, NULL, &error));
    assert_failed(SAMPLER_ERROR_INVALID, "end_tokens is NULL");
    assert_null(sampler_vocab_new_from_tokenizer(json, strlen(json), STRINGS(NULL), NULL, &error));
    assert_failed(SAMPLER_ERROR_INVALID, "an end token is NULL");
}

/* ---- Options -------------------------------------------------------------------------------- */

static void options_of_a_later_version_are_refused_only_if_they_are_set(void)
{
    struct {
        sampler_chain_options known;
        size_t later;
    } options = {{.size = sizeof options}, 0};
    sampler_chain *chain = sampler_chain_new_with(2, 0, &options.known, NULL, &error);
    assert_non_null(chain);
    sampler_chain_free(chain);

    options.later = 1;
    assert_null(sampler_chain_new_with(2, 0, &options.known, NULL, &error));
    assert_failed(SAMPLER_ERROR_UNSUPPORTED, "options");
}

static void options_that_contradict_each_other_are_refused(void)
{
    sampler_trigger end = {SAMPLER_TRIGGER_TOKEN, .token = BYTE_END};
    const sampler_grammar_options *ending = OPTIONS(.triggers = &end, .trigger_count = 1);
    error = compile_error(NULL, SAMPLER_REGEX, "a", OPTIONS(.resume = true));
    assert_failed(SAMPLER_ERROR_INVALID, "resume needs a trigger");
    error = compile_error(NULL, SAMPLER_REGEX, "a", OPTIONS(.hold_end = true));
    assert_failed(SAMPLER_ERROR_INVALID, "hold_end needs a trigger");
    error = compile_error(NULL, SAMPLER_REGEX, "a", ending);
    assert_failed(SAMPLER_ERROR_INVALID, "token 256 is an end token");

    sampler_vocab *vocab = new_byte_vocab();
    const sampler_tool_options *late = SIZED(sampler_tool_options, .open = "<", .late_start = true);
    assert_null(sampler_grammar_new_tools(vocab, "[]", 2, late, ending, &error));
    assert_failed(SAMPLER_ERROR_INVALID, "either late_start or triggers");
    sampler_vocab_free(vocab);
}

/* ---- The set's operations ------------------------------------------------------------------- */

static sampler_status misuse_the_set(void *state, sampler_set *set)
{
    const char *words = state;
    if (strstr(words, "scale"))
        sampler_set_scale(set, 0);
    if (strstr(words, "threshold"))
        sampler_set_keep_above(set, NAN, 1);
    if (strstr(words, "mass"))
        sampler_set_keep_mass(set, NAN, 1);
    if (strstr(words, "exponent"))
        sampler_set_keep_probable(set, 0, INFINITY, 1);
    if (strstr(words, "deviations"))
        sampler_set_keep_near_best(set, NAN, 1);
    if (strstr(words, "grew"))
        sampler_set_edit(set)->count++;
    return SAMPLER_OK;
}

static void a_senseless_operation_fails_the_step(void)
{
    static char cases[][24] = {"a scale factor must", "the threshold is NaN",
                               "the mass is NaN",     "exponent must be finite",
                               "deviations must be",  "grew from 2 to 3"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sampler_token token;
        sampler_chain *chain = new_chain(2, 0, "");
        add_function(chain, "misuse", misuse_the_set, cases[i]);
        assert_refused(chain, sampler_chain_sample(chain, FLOATS(0, 1), &token),
                       SAMPLER_ERROR_INVALID, cases[i]);
        sampler_chain_free(chain);
    }
}

static sampler_status count_above_infinite_floors(void *state, sampler_set *set)
{
    (void)state;
    assert_int_equal(sampler_set_count_probable(set, INFINITY, 1e308), 0);
    assert_int_equal(sampler_set_count_probable(set, -INFINITY, -1e308), 8);
    return SAMPLER_OK;
}

static void an_infinite_factor_outweighs_any_exponent(void)
{
    sampler_chain *chain = new_chain(8, 0, "");
    add_function(chain, "count", count_above_infinite_floors, NULL);
    draw(chain, FLOATS(0, 0, 0, 0, 0, 0, 0, 0));
    sampler_chain_free(chain);
}

static sampler_status work_on_nothing(void *state, sampler_set *set)
{
    (void)state;
    sampler_set_keep_above(set, INFINITY, 0);
    sampler_set_bend(set, 1, 1);
    sampler_set_favour(set, 0.5, 1, 1, 1);
    sampler_set_guide(set, 2);
    sampler_set_keep_near_best(set, 1, 1);
    sampler_set_keep_probable(set, -1, 0, 1);
    assert_int_equal(sampler_set_count_probable(set, -1, 0), 0);
    assert_int_equal(sampler_set_count(set), 0);
    assert_int_equal(sampler_set_best(set), SAMPLER_NO_TOKEN);
    assert_near(sampler_set_log_total(set), -INFINITY, 0);
    assert_near(sampler_set_entropy(set), 0, 0);
    assert_near(sampler_set_deviation(set), 0, 0);
    return sampler_set_draw(set, NULL);
}

static void an_empty_set_stays_empty(void)
{
    const float logits[] = {0, 1};
    const sampler_row *row = ROW(.logits = logits, .guidance = logits, .count = 2);
    sampler_result result = {.size = sizeof result};
    sampler_chain *chain = new_chain(2, 0, "");
    add_function(chain, "empty", work_on_nothing, NULL);
    assert_refused(chain, sampler_chain_sample_row(chain, row, NULL, &result),
                   SAMPLER_ERROR_NO_CANDIDATE, "empty: no candidate to draw from");
    sampler_chain_free(chain);
}

/* ---- Texts ---------------------------------------------------------------------------------- */

static void a_text_in_utf16_is_called_so(void)
{
    error = compile_error(NULL, SAMPLER_GBNF, "\xFF\xFEr", NULL);
    assert_failed(SAMPLER_ERROR_SYNTAX, "UTF-16");
    assert_null(sampler_stage_parse("\xFF\xFEt", 2, NULL, &error));
    assert_failed(SAMPLER_ERROR_SYNTAX, "UTF-16");
    assert_null(
        sampler_chain_new_from_request(2, SAMPLER_PRESET_VLLM, "\xFF\xFE{", 3, NULL, &error));
    assert_failed(SAMPLER_ERROR_SYNTAX, "UTF-16");
}

static void a_mistake_in_json_has_its_cause(void)
{
    static const char *const cases[][2] = {
        {"{\xC2\xA0}", "not a no-break space"},   {"{\"a\" 1}", "':' after the key"},
        {"\"\\u12\"", "four hexadecimal digits"}, {"\"\\ud83d\\u12\"", "four hexadecimal digits"},
        {"\"a\nb\"", "control character"},        {"\"\\n\tb\"", "control character"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        error = compile_error(NULL, SAMPLER_JSON_SCHEMA, cases[i][0], NULL);
        assert_failed(SAMPLER_ERROR_SYNTAX, cases[i][1]);
    }
    error = compile_error(NULL, SAMPLER_JSON_SCHEMA, "1e001234567890", NULL);
    assert_failed(SAMPLER_ERROR_LIMIT, "more than 9 digits");
}

static void a_mistake_in_a_stage_has_its_cause(void)
{
    assert_null(sampler_stage_parse("allow(1.5)", 2, NULL, &error));
    assert_failed(SAMPLER_ERROR_INVALID, "a token id must be a whole number below 2");
    assert_null(sampler_stage_parse("greedy(1)", 2, NULL, &error));
    assert_failed(SAMPLER_ERROR_SYNTAX, "takes no arguments");

    sampler_chain *chain = new_chain(2, 0, "top_k(1)");
    assert_refused(chain, sampler_chain_insert(chain, 0, sampler_chain_stage(chain, 0)),
                   SAMPLER_ERROR_INVALID, "top_k belongs to a chain");
    sampler_array twice = {(sampler_token[]){0, 0}, (float[]){0, 1}, 2, false};
    assert_invalid(sampler_stage_apply(sampler_chain_stage(chain, 0), &twice, NULL, NULL, &error));
    assert_failed(SAMPLER_ERROR_INVALID, "twice");
    sampler_chain_free(chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_library_knows_its_version),
        TEST(a_null_chain_is_invalid),
        TEST(a_null_stage_is_invalid),
        TEST(a_null_object_has_nothing_to_tell),
        TEST(a_null_text_of_a_tokenizer_is_named),
        TEST(options_of_a_later_version_are_refused_only_if_they_are_set),
        TEST(options_that_contradict_each_other_are_refused),
        TEST(a_senseless_operation_fails_the_step),
        TEST(an_infinite_factor_outweighs_any_exponent),
        TEST(an_empty_set_stays_empty),
        TEST(a_text_in_utf16_is_called_so),
        TEST(a_mistake_in_json_has_its_cause),
        TEST(a_mistake_in_a_stage_has_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
