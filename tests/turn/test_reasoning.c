/* Reasoning and its budget beside a grammar, and the settings that llama.cpp's server derives. */
#include "turn/model.h"

#define TAGS "'reasoning_budget_start_tag': '<think>', 'reasoning_budget_end_tag': '</think>'"
#define LAZY                                                                                       \
    "'grammar': 'root ::= \\'<tool_call>\\' [0-9]', 'grammar_lazy': true, 'preserved_tokens': "    \
    "['<tool_call>'], 'grammar_triggers': [{'type': 1, 'value': '<tool_call>'}]"

static sampler_chain *new_llama_request(const char *json)
{
    sampler_request_options options = model_options(NULL);
    return new_turn_with(LLAMA, json, &options);
}

static void the_budget_closes_the_reasoning_of_a_format(void)
{
    assert_outputs(new_turn("hermes", "{'thinking_token_budget': 2}"),
                   OUTPUTS("<think>ab</think>long answer", "`<think>ab</think>", "long answer",
                           "<think></think>a <think>long"),
                   OUTPUTS("<think>abc...", "`<think>abc..."));
    assert_outputs(new_turn("harmony", "{'thinking_token_budget': 1}"),
                   OUTPUTS("<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>"
                           "final<|message|>long<|return|>"),
                   OUTPUTS("<|channel|>analysis<|message|>ab..."));
    assert_outputs(new_turn("llama3", "{'thinking_token_budget': 1}"), OUTPUTS("long"), NO_OUTPUTS);
}

static void the_format_supplies_the_marks_of_a_started_block(void)
{
    sampler_request_options options = model_options("hermes");
    options.reasoning =
        &(sampler_budget_options){.size = sizeof(sampler_budget_options), .started = true};
    assert_outputs(new_turn_with(OPENAI, "{" JSON_ANSWER "}", &options),
                   OUTPUTS("hm</think>\n\n{'n': 1}"), OUTPUTS("{'n': 1}"));
    assert_outputs(new_turn_with(OPENAI, "{" TOOLS ", 'thinking_token_budget': 1}", &options),
                   OUTPUTS("<tool_call></think>Hi"), OUTPUTS("ab..."));

    options.format = "llama3";
    sampler_error error;
    assert_null(try_turn(OPENAI, "{}", &options, &error));
    assert_contains(error.message, "no end marker");
}

static void the_budget_follows_the_grammar_and_not_the_tokens(void)
{
    sampler_request_options options = model_options(NULL);
    options.reasoning =
        &(sampler_budget_options){.size = sizeof(sampler_budget_options),
                                  .start = {TOKENS(token_spelt("<think>")), 0},
                                  .end = {TOKENS('<', '/', token_spelt("think>")), 0}};
    const char *json = "{'thinking_token_budget': 9, 'guided_json': {'type': 'string'}}";
    assert_outputs(new_turn_with(VLLM, json, &options),
                   OUTPUTS("<think>a </think>\n\n'a long text'", "<think>a</`think>'long'"),
                   OUTPUTS("<think>abcdefghij..."));
}

static void the_budget_follows_rollback_clone_and_its_parameter(void)
{
    sampler_chain *chain = new_turn("hermes", "{'thinking_token_budget': 2}");
    say(chain, "<think>ab");
    assert_false(may_draw(chain, 'c'));
    sampler_chain *clone = sampler_chain_clone(chain);
    assert_ok(sampler_chain_rollback(chain, 3));
    say(chain, "abc");
    assert_false(may_draw(clone, 'c'));
    assert_ok(sampler_chain_copy(clone, chain));
    say(clone, "d");

    sampler_stage *budget = sampler_chain_stage(chain, 0);
    assert_string_equal(sampler_stage_name(budget), "reasoning_budget");
    assert_ok(sampler_stage_set(budget, "budget", 1, NULL));
    assert_near(parameter(budget, "budget"), 1, 0);
    sampler_error error;
    assert_status(sampler_stage_set(budget, "k", 1, &error), SAMPLER_ERROR_INVALID);
    assert_string_equal(error.message, "reasoning_budget: there is no parameter 'k'");
    assert_status(sampler_stage_get(budget, "p", &(double){0}, &error), SAMPLER_ERROR_INVALID);
    assert_string_equal(error.message, "reasoning_budget: there is no parameter 'p'");
    assert_ok(sampler_chain_reset(chain));
    say(chain, "<think>");
    assert_ok(sampler_chain_accept_unconstrained(chain, 'a'));
    assert_false(may_draw(chain, 'b'));
    sampler_chain_free(clone);
    sampler_chain_free(chain);
}

static void a_lazy_grammar_does_not_start_inside_reasoning(void)
{
    assert_outputs(new_llama_request("{" LAZY ", " TAGS "}"),
                   OUTPUTS("hi<tool_call>1", "<think>use <tool_call></think><tool_call>1"),
                   OUTPUTS("hi<tool_call>x", "<think></think><tool_call>x"));
    assert_outputs(
        new_llama_request("{" LAZY ", " TAGS ", 'generation_prompt': 'assistant\\n<think>\\n'}"),
        OUTPUTS("<tool_call>x</think>"), OUTPUTS("</think><tool_call>x"));
    assert_outputs(
        new_llama_request("{" LAZY ", " TAGS ", 'generation_prompt': '<think></think>'}"),
        OUTPUTS("hi"), OUTPUTS("<tool_call>x..."));
    assert_outputs(new_llama_request("{" LAZY ", " TAGS ", 'reasoning_budget_tokens': 1}"),
                   OUTPUTS("<think>a</think>long"), OUTPUTS("<think>ab..."));
}

static void the_generation_prompt_is_a_prefill(void)
{
#define PREFILLED "'grammar': 'root ::= \\'<|start|>assistant\\' [0-9]'"
    assert_outputs(new_llama_request("{" PREFILLED ", 'generation_prompt': '<|start|>assistant'}"),
                   OUTPUTS("1"), OUTPUTS("<|start|>..."));
    assert_outputs(new_llama_request(
                       "{'grammar': 'root ::= [0-9]', 'generation_prompt': '<|start|>assistant'}"),
                   OUTPUTS("1"), OUTPUTS("x"));
    assert_outputs(new_llama_request("{'json_schema': {'const': 1}, " TAGS
                                     ", 'generation_prompt': '<think>'}"),
                   OUTPUTS("hm</think>1"), OUTPUTS("1"));
    assert_outputs(new_llama_request(
                       "{" TAGS ", 'generation_prompt': '<think>', 'reasoning_budget_tokens': 1}"),
                   OUTPUTS("a</think>"), OUTPUTS("ab..."));

    sampler_request_options options = model_options(NULL);
    sampler_error error;
    assert_null(try_turn(LLAMA,
                         "{" PREFILLED
                         ", 'grammar_type': 'tool_calls', 'generation_prompt': '<|start|>user'}",
                         &options, &error));
    assert_contains(error.message, "generation_prompt: the grammar cannot start with this text");
}

static void a_dollar_in_a_trigger_holds_at_the_end_of_a_token(void)
{
#define TRIGGERED(trigger)                                                                         \
    "{'grammar': 'root ::= [ ]+ \\'a=\\'', 'grammar_lazy': true, 'grammar_triggers': [" trigger "]}"
    assert_outputs(new_llama_request(TRIGGERED("{'type': 2, 'value': '^\\\\s+a$'}")),
                   OUTPUTS(" a=", " aE free", "x ab"), OUTPUTS(" ab"));

    sampler_request_options options = model_options(NULL);
    sampler_error error;
    assert_null(try_turn(LLAMA, TRIGGERED("{'type': 3, 'value': 'a)(b'}"), &options, &error));
    assert_status(error.status, SAMPLER_ERROR_SYNTAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_budget_closes_the_reasoning_of_a_format),
        TEST(the_format_supplies_the_marks_of_a_started_block),
        TEST(the_budget_follows_the_grammar_and_not_the_tokens),
        TEST(the_budget_follows_rollback_clone_and_its_parameter),
        TEST(a_lazy_grammar_does_not_start_inside_reasoning),
        TEST(the_generation_prompt_is_a_prefill),
        TEST(a_dollar_in_a_trigger_holds_at_the_end_of_a_token),
    };
    return cmocka_run_group_tests(tests, load_model, unload_model);
}
