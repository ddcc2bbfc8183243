/* Grammars in every spelling, their triggers, the reasoning before them, and the look-up. */
#include "preset/requests.h"
#include "support/grammar.h"

#include <stdio.h>

static bool may_output(sampler_preset preset, const char *json,
                       const sampler_request_options *options, const char *text)
{
    sampler_chain *chain = new_request(preset, json, options);
    bool fits = true;
    for (; fits && *text; text++)
        fits = sampler_chain_accept(chain, *text == '\'' ? '"' : *text) == SAMPLER_OK;
    fits = fits && sampler_chain_accept(chain, END) == SAMPLER_OK;
    sampler_chain_free(chain);
    return fits;
}

/* A request, an output that it allows, and one that it does not. */
struct constraint {
    sampler_preset preset;
    const char *json, *good, *bad;
};

static void check_constraints(const struct constraint *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        note_case("%s", cases[i].json);
        assert_true(may_output(cases[i].preset, cases[i].json, NULL, cases[i].good));
        assert_false(may_output(cases[i].preset, cases[i].json, NULL, cases[i].bad));
    }
}

static void a_grammar_is_in_the_dialect_of_its_engine(void)
{
    static const struct constraint cases[] = {
        {VLLM, "{'guided_grammar': 'start: \\'#\\' n\\nn: \\'1\\' | \\'2\\''}", "#1", "#3"},
        {VLLM, "{'structured_outputs': {'grammar': '// ::=\\nstart: \\'::=\\''}}", "::=", "a"},
        {VLLM, "{'guided_grammar': 'first: \\u0027a\\u0027 b\\nb: /b/'}", "ab", "b"},
        {VLLM, "{'guided_grammar': '# a: b\\nroot ::= [^]\\n [a]'}", "xa", "a"},
        {VLLM, "{'guided_grammar': '{\\'grammars\\': [{\\'json_schema\\': {}}]}'}", "1", "a"},
        {OPENAI, "{'ebnf': 'root ::= [^]'}", "x", ""},
        {OPENAI, "{'grammar': {'type': 'lark', 'value': 'start: /a/'}}", "a", "b"},
        {OPENAI,
         "{'grammar': {'type': 'llguidance', 'value': {'grammars': [{'json_schema': {}}]}}}", "1",
         "a"},
        {LLAMA, "{'grammar': '%llguidance {}\\nstart: /a/'}", "a", "b"},
        {LLAMA, "{'grammar': 'root ::= [^]'}", "", "x"},
        {LLAMA, "{'grammar': 'root ::= [a-z_- ]+'}", "ab", "A"},
        {LLAMA, "{'grammar': 'root ::= [a]\\nroot ::= [b]'}", "b", "a"},
        {LLAMA, "{'grammar': 'root ::= [a]{2,1} [b]{0,9999999999}'}", "aabb", "a"},
        {LLAMA, "{'grammar': 'root ::= [a] | \\'\\\\uD800\\' | <[999]> | <[131]>'}", "a", ""},
    };
    check_constraints(cases, COUNT_OF(cases));
    assert_request_fails(LLAMA, "{'grammar': 'start: /a/'}", NULL, SAMPLER_ERROR_SYNTAX,
                         "looks like Lark");
    assert_request_fails(VLLM, "{'guided_grammar': 'root ::= [z-a]'}", NULL, SAMPLER_ERROR_SYNTAX,
                         "reversed");
}

static void every_spelling_constrains_the_output(void)
{
    static const struct constraint cases[] = {
        {LLAMA, "{'grammar': 'root ::= \\'ab\\'+'}", "abab", "aba"},
        {LLAMA, "{'grammar': '', 'json_schema': {'type': 'integer'}}", "12", "1.5"},
        {LLAMA, "{'json_schema': {'uniqueItems': true}}", "['a', 'b']", "['a', 'a']"},
        {LLAMA, "{'json_schema': {'const': '}\\\\\\'{'}, 'top_k': 1}", "'}\\\\\\'{'", "'}'"},
        {LLAMA, "{'json_schema': true}", "[1]", "x"},
        {LLAMA, "{'response_format': {'type': 'json_object', 'schema': {'const': 1}}}", "1", "{}"},
        {OPENAI, "{'response_format': {'type': 'json_object'}}", "{'a':1}", "[1]"},
        {OPENAI,
         "{'response_format': {'type': 'json_schema', 'json_schema': {'schema': {'const': 1}}}}",
         "1", "2"},
        {OPENAI, "{'text': {'format': {'type': 'json_schema', 'schema': {'const': 1}}}}", "1", "2"},
        {VLLM, "{'structured_outputs': {'json': '{\\'const\\': 1}', 'regex': null}}", "1", "2"},
        {VLLM, "{'structured_outputs': {'regex': 'a+', 'json_object': false}}", "aa", "ab"},
        {VLLM, "{'structured_outputs': {'choice': ['yes', 'no']}}", "no", "ye"},
        {VLLM, "{'structured_outputs': {'grammar': 'root ::= [ab]'}}", "b", "c"},
        {VLLM, "{'structured_outputs': {'json_object': true}}", "{ }", "1"},
        {VLLM, "{'structured_outputs': {'json': {}, 'disable_any_whitespace': true}}", "[1, 2]",
         "[1,2]"},
        {VLLM, "{'structured_outputs': {'json': {}, 'whitespace_pattern': ''}}", "[1,2]", "[1, 2]"},
        {VLLM, "{'guided_json': {}, 'guided_whitespace_pattern': ' ?'}", "[1, 2]", "[1,  2]"},
        {OPENAI, "{'response_format': {'type': 'json_schema', 'json_schema': {'name': 'n'}}}",
         "[1]", "x"},
        {OPENAI, "{'response_format': {'type': 'json_schema', 'json_schema': {'type': 'null'}}}",
         "null", "1"},
        {LLAMA, "{'response_format': {'type': 'json_object'}, 'json_schema': {'const': 1}}", "1",
         "{}"},
        {LLAMA, "{'json_schema': {'properties': {'note': {}, 'id': {}}, 'required': ['id']}}",
         "{'id': 4, 'note': 0}", "{'id': 4, 'note_id': 1}"},
        {LLAMA, "{'grammar': 'root ::= [a]', 'grammar_string': 'root ::= [a]'}", "a", "b"},
        {OPENAI, "{'grammar_string': 'root ::= [a]', 'regex': ''}", "a", "b"},
        {OPENAI, "{'regex': 'yes|no'}", "yes", "maybe"},
        {OPENAI, "{'sampling_params': {'ebnf': 'root ::= [a]'}}", "a", "b"},
        {OPENAI, "{'format': 'json'}", "{}", "hello"},
        {OPENAI, "{'format': {'type': 'integer'}}", "1", "{}"},
        {OPENAI, "{'format': 'markdown', 'options': [], 'regex': 'a'}", "a", "b"},
        {OPENAI, "{'parameters': {'grammar': {'type': 'regex', 'value': 'a'}}}", "a", "b"},
        {OPENAI, "{'response_format': {'type': 'json', 'value': {'const': 1}}}", "1", "2"},
        {OPENAI, "{'response_format': {'type': 'grammar', 'grammar': 'root ::= [a]'}}", "a", "b"},
        {OPENAI, "{'output_config': {'format': {'type': 'json_schema', 'schema': {'const': 1}}}}",
         "1", "2"},
        {VLLM,
         "{'response_format': {'type': 'structural_tag', 'format': {'type': 'regex', 'pattern': "
         "'a'}}}",
         "a", "b"},
        {VLLM,
         "{'extra_body': {'structural_tag': {'structures': [{'begin': '<', 'end': '>'}], "
         "'triggers': ['<']}}}",
         "a<1>", "<a>"},
        {VLLM,
         "{'structured_outputs': {'json': {'type': 'object', 'properties': {'a': {}}},"
         " 'disable_additional_properties': true}}",
         "{'a':1}", "{'b':1}"},
        {VLLM, "{'guided_decoding': {'regex': 'a+'}}", "aa", "ab"},
        {VLLM, "{'guided_json': {'const': 1}, 'response_format': {'type': 'text'}}", "1", "2"},
        {VLLM, "{'guided_regex': 'a+'}", "aa", "ab"},
        {VLLM, "{'guided_regex': '(?i)yes|no'}", "YES", "y"},
        {VLLM, "{'guided_regex': '[[:digit:]]+'}", "12", "d]"},
        {OPENAI, "{'regex': '[^]a]'}", "b", "ba]"},
        {VLLM, "{'guided_choice': ['yes', 'no']}", "yes", "n"},
        {VLLM, "{'guided_grammar': 'root ::= [ab]'}", "a", "ab"},
    };
    check_constraints(cases, COUNT_OF(cases));
}

static void the_grammar_comes_before_the_filters(void)
{
    const char *json = "{'grammar': 'root ::= [b]', 'top_k': 1, 'do_sample': true}";
    const float logits[VOCAB_SIZE] = {['a'] = 9, ['b'] = 1};
    for (sampler_preset preset = LLAMA; preset <= TRANSFORMERS; preset++) {
        sampler_chain *chain = new_request(preset, json, NULL);
        assert_int_equal(draw(chain, logits, VOCAB_SIZE), 'b');
        sampler_chain_free(chain);
    }
}

static const char *schema_request(const char *schema, const char *strict)
{
    static char json[256];
    (void)snprintf(json, sizeof json,
                   "{'response_format': {'type': 'json_schema',"
                   " 'json_schema': {'name': 'n', 'strict': %s, 'schema': %s}}}",
                   strict, schema);
    return json;
}

static void strict_decides_about_extra_keys_and_what_cannot_be_enforced(void)
{
    const char *open = "{'type': 'object', 'properties': {'a': {}}}";
    assert_false(may_output(OPENAI, schema_request(open, "true"), NULL, "{'b':1}"));
    assert_false(may_output(OPENAI, schema_request(open, "null"), NULL, "{'b':1}"));
    assert_true(may_output(OPENAI, schema_request("{'type': 'object'}", "true"), NULL, "{'b':1}"));

    sampler_request_options by_the_letter = engine_options();
    by_the_letter.grammar_options = OPTIONS(.output_rules_off = SAMPLER_OUTPUT_ALL);
    assert_false(may_output(OPENAI, schema_request(open, "true"), &by_the_letter, "{'b':1}"));
    assert_true(may_output(OPENAI, schema_request(open, "false"), &by_the_letter, "{'b':1}"));
    assert_true(may_output(OPENAI, schema_request(open, "null"), &by_the_letter, "{'b':1}"));

    const char *hard = "{'type': 'array', '$ref': 'other.json'}";
    const char *path = "response_format.json_schema.schema: ";
    assert_true(may_output(OPENAI, schema_request(hard, "false"), NULL, "[1]"));
    assert_request_fails(OPENAI, schema_request(hard, "null"), NULL, SAMPLER_ERROR_UNSUPPORTED,
                         path);

    sampler_request_options options = engine_options();
    options.grammar_options =
        &(sampler_grammar_options){sizeof(sampler_grammar_options), .lenient = true};
    assert_true(may_output(OPENAI, schema_request(hard, "null"), &options, "[1]"));
    assert_request_fails(OPENAI, schema_request(hard, "true"), &options, SAMPLER_ERROR_UNSUPPORTED,
                         path);
}

static void a_request_replaces_a_default_grammar(void)
{
    sampler_request_options options = options_with_defaults(LLAMA, "{'grammar': 'root ::= [a]'}");
    assert_false(may_output(VLLM, "{}", &options, "b"));
    assert_true(may_output(VLLM, "{'guided_regex': 'b'}", &options, "b"));
    assert_true(may_output(LLAMA, "{'grammar': ''}", &options, "free"));
}

/* ---- Late starts ---------------------------------------------------------------------------- */

static const char *lazy_request(const char *grammar, const char *trigger)
{
    static char json[256];
    (void)snprintf(json, sizeof json,
                   "{'grammar': '%s', 'grammar_lazy': true, 'grammar_triggers': [%s]}", grammar,
                   trigger);
    return json;
}

static void a_lazy_grammar_starts_at_a_word_or_a_pattern(void)
{
    const char *grammar = "root ::= [<] [0-9]";
    const char *anywhere[] = {"{'type': 1, 'value': '<'}", "{'type': 2, 'value': ' (<)'}",
                              "{'type': 0, 'value': '<', 'token': 60}"};
    for (size_t i = 0; i < COUNT_OF(anywhere); i++) {
        const char *json = lazy_request(grammar, anywhere[i]);
        note_case("%s", json);
        assert_true(may_output(LLAMA, json, NULL, "free"));
        assert_true(may_output(LLAMA, json, NULL, "free <1"));
        assert_false(may_output(LLAMA, json, NULL, "free <x"));
    }

    const char *at_the_start[] = {"{'type': 3, 'value': ' *(<).*'}",
                                  "{'type': 3, 'value': '-(<)| (<)'}",
                                  "{'type': 3, 'value': '^-(<)| (<)'}"};
    for (size_t i = 0; i < COUNT_OF(at_the_start); i++) {
        const char *json = lazy_request(grammar, at_the_start[i]);
        note_case("%s", json);
        assert_true(may_output(LLAMA, json, NULL, " <1"));
        assert_false(may_output(LLAMA, json, NULL, " <x"));
        assert_true(may_output(LLAMA, json, NULL, "free <x"));
    }
}

static void a_trigger_word_may_spell_a_special_token(void)
{
    sampler_chain *chain = new_request(
        LLAMA, lazy_request("root ::= <think> [0-9]", "{'type': 1, 'value': '<think>'}"), NULL);
    accept_text(chain, "free");
    assert_ok(sampler_chain_accept(chain, THINK));
    assert_near(flat_prob(chain, '7'), 0.1, 1e-6);
    sampler_chain_free(chain);
}

static void a_budget_forces_its_end_and_then_the_grammar_starts(void)
{
    sampler_chain *chain = new_request(
        LLAMA,
        "{'reasoning_budget_tokens': 2, 'reasoning_budget_start_tag': '<think>', 'samplers': '',"
        " 'reasoning_budget_end_tag': '</think>', 'reasoning_budget_message': 'so', 'grammar': "
        "'root ::= [7]'}",
        NULL);
    assert_ok(sampler_chain_accept(chain, THINK));
    assert_false(can_draw(chain, END));
    accept_text(chain, "hm");

    const sampler_token forced[] = {'s', 'o', END_THINK};
    for (size_t i = 0; i < COUNT_OF(forced); i++) {
        assert_near(flat_prob(chain, forced[i]), 1, 0);
        assert_ok(sampler_chain_accept(chain, forced[i]));
    }
    assert_false(can_draw(chain, '8'));
    accept_text(chain, "\n\n7");
    assert_near(flat_prob(chain, END), 1, 0);
    sampler_chain_free(chain);
}

static void a_grammar_waits_for_a_block_that_the_prompt_opened(void)
{
    sampler_budget_options block = {
        .size = sizeof block, .start = {TOKENS(THINK), 0}, .end = {TOKENS('-', '>'), 0}};
    sampler_request_options options = engine_options();
    options.reasoning = &block;
    const char *json = "{'guided_regex': '7'}";
    assert_true(may_output(VLLM, json, &options, "7"));

    block.started = true;
    assert_false(may_output(VLLM, json, &options, "7"));
    assert_true(may_output(VLLM, json, &options, "hm->7"));
    assert_false(may_output(VLLM, json, &options, "hm->8"));

    sampler_chain *chain = new_request(VLLM, "{'thinking_token_budget': 0}", &options);
    assert_near(flat_prob(chain, '-'), 1, 0);
    sampler_chain_free(chain);

    block.end = (sampler_sequence){TOKENS(END_THINK, '\n'), 0};
    chain = new_request(VLLM, json, &options);
    assert_ok(sampler_chain_accept(chain, END_THINK));
    accept_text(chain, "\n7");
    assert_near(flat_prob(chain, END), 1, 0);
    sampler_chain_free(chain);
}

/* ---- The look-up ---------------------------------------------------------------------------- */

struct shelf {
    struct {
        char key[256];
        size_t length;
        sampler_grammar *grammar;
    } entries[16];
    size_t count, hits;
};

static sampler_grammar *find_on_shelf(void *context, sampler_text key)
{
    struct shelf *shelf = context;
    for (size_t i = 0; i < shelf->count; i++) {
        if (shelf->entries[i].length == key.length &&
            memcmp(shelf->entries[i].key, key.bytes, key.length) == 0) {
            shelf->hits++;
            return sampler_grammar_retain(shelf->entries[i].grammar);
        }
    }
    return NULL;
}

static void keep_on_shelf(void *context, sampler_text key, sampler_grammar *grammar)
{
    struct shelf *shelf = context;
    assert_true(shelf->count < COUNT_OF(shelf->entries));
    assert_true(key.length <= sizeof shelf->entries[0].key);
    memcpy(shelf->entries[shelf->count].key, key.bytes, key.length);
    shelf->entries[shelf->count].length = key.length;
    shelf->entries[shelf->count++].grammar = sampler_grammar_retain(grammar);
}

static void equal_constraints_share_a_grammar_and_no_others_do(void)
{
    static const char *const distinct[] = {
        "{'guided_json': '{}'}",
        "{'guided_choice': ['{}']}",
        "{'guided_choice': ['{', '}']}",
        "{'structured_outputs': {'json': {}, 'disable_any_whitespace': true}}",
        "{'structured_outputs': {'json': {}, 'disable_additional_properties': true}}",
        "{'response_format': {'type': 'json_schema', 'schema': {}, 'strict': false}}",
        "{'response_format': {'type': 'json_object'}}",
        "{'json_schema': {}, 'grammar_lazy': true, 'grammar_triggers': [{'type': 1, 'value': "
        "'1'}]}",
        "{'json_schema': {}, 'grammar_lazy': true, 'grammar_triggers': [{'type': 1, 'value': "
        "'2'}]}",
        "{'json_schema': {}, 'grammar_lazy': true, 'grammar_triggers': [{'type': 2, 'value': "
        "'2'}]}",
        "{'json_schema': {}, 'thinking_token_budget': 5}",
    };
    struct shelf shelf = {0};
    sampler_request_options options = engine_options();
    options.reasoning = &(sampler_budget_options){
        sizeof(sampler_budget_options), .start = {TOKENS(THINK), 0}, .end = {TOKENS(END_THINK), 0}};
    options.find_grammar = find_on_shelf;
    options.keep_grammar = keep_on_shelf;
    options.context = &shelf;

    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(distinct); i++)
            sampler_chain_free(new_request(VLLM, distinct[i], &options));
        assert_int_equal(shelf.count, COUNT_OF(distinct));
        assert_int_equal(shelf.hits, round * COUNT_OF(distinct));
    }
    assert_true(may_output(LLAMA, "{'json_schema': {}, 'top_k': 3}", &options, "[1]"));
    assert_int_equal(shelf.count, COUNT_OF(distinct));

    for (size_t i = 0; i < shelf.count; i++)
        sampler_grammar_free(shelf.entries[i].grammar);
}

static void the_callers_triggers_hold_unless_the_request_is_lazy(void)
{
    sampler_trigger bracket = {.kind = SAMPLER_TRIGGER_STRING, .text = {"<", 1}};
    sampler_request_options options = engine_options();
    options.grammar_options = OPTIONS(.triggers = &bracket, .trigger_count = 1);
    const char *json = "{'grammar': 'root ::= [<(] [0-9]'}";
    assert_true(may_output(LLAMA, json, &options, "(x <1"));
    assert_false(may_output(LLAMA, json, &options, "(x <x"));

    json = lazy_request("root ::= [<(] [0-9]", "{'type': 1, 'value': '('}");
    assert_true(may_output(LLAMA, json, &options, "<x (1"));
    assert_false(may_output(LLAMA, json, &options, "<x (x"));
}

static void the_callers_own_mistakes_are_named(void)
{
    const char *json = "{'guided_regex': 'a'}";
    sampler_request_options options = engine_options();
    options.reasoning = &(sampler_budget_options){sizeof(sampler_budget_options), .started = true};
    assert_request_fails(VLLM, json, &options, SAMPLER_ERROR_INVALID, "it has no end marker");
    options.reasoning = &(sampler_budget_options){.size = 0};
    assert_request_fails(VLLM, json, &options, SAMPLER_ERROR_INVALID, "reasoning");
    options.grammar_options = &(sampler_grammar_options){.size = 0};
    assert_request_fails(VLLM, json, &options, SAMPLER_ERROR_INVALID, "grammar_options");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_spelling_constrains_the_output),
        TEST(a_grammar_is_in_the_dialect_of_its_engine),
        TEST(the_grammar_comes_before_the_filters),
        TEST(strict_decides_about_extra_keys_and_what_cannot_be_enforced),
        TEST(a_request_replaces_a_default_grammar),
        TEST(a_lazy_grammar_starts_at_a_word_or_a_pattern),
        TEST(a_trigger_word_may_spell_a_special_token),
        TEST(a_budget_forces_its_end_and_then_the_grammar_starts),
        TEST(a_grammar_waits_for_a_block_that_the_prompt_opened),
        TEST(equal_constraints_share_a_grammar_and_no_others_do),
        TEST(the_callers_triggers_hold_unless_the_request_is_lazy),
        TEST(the_callers_own_mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, start_engine, stop_engine);
}
