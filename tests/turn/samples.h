/* One call of brew(tea="mint", cups=2), as the models of each built-in format write it. */
#ifndef TESTS_TURN_SAMPLES_H
#define TESTS_TURN_SAMPLES_H

/* The call is `before_name`, the tool's name, `before_tea`, `tea`, `cups` and `after`. */
struct format_sample {
    const char *format;
    const char *before_name, *before_tea, *tea, *cups, *after;
    const char *cups_as_text; /* the same member with a string in it */
    const char *reasoning;    /* a block with the text "hm", or NULL */
};

#define JSON_MEMBERS "'tea': 'mint', ", "'cups': 2"
#define THOUGHT "<think>\nhm\n</think>\n\n"

static const struct format_sample format_samples[] = {
    {"hermes", "<tool_call>\n{'name': '", "', 'arguments': {", JSON_MEMBERS, "}}\n</tool_call>",
     "'cups': 'two'", THOUGHT},
    {"qwen3-coder", "<tool_call>\n<function=", ">\n", "<parameter=tea>\nmint\n</parameter>\n",
     "<parameter=cups>\n2\n</parameter>", "\n</function>\n</tool_call>",
     "<parameter=cups>\ntwo\n</parameter>", THOUGHT},
    {"llama3", "{'name': '", "', 'parameters': {", JSON_MEMBERS, "}}", "'cups': 'two'", NULL},
    {"mistral", "[TOOL_CALLS]", "[ARGS]{", JSON_MEMBERS, "}", "'cups': 'two'", "[THINK]hm[/THINK]"},
    {"deepseek-v3.1", "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>", "<｜tool▁sep｜>{",
     JSON_MEMBERS, "}<｜tool▁call▁end｜><｜tool▁calls▁end｜>", "'cups': 'two'", THOUGHT},
    {"deepseek-v3.2", "\n\n<｜DSML｜function_calls>\n<｜DSML｜invoke name='", "'>\n",
     "<｜DSML｜parameter name='tea' string='true'>mint</｜DSML｜parameter>\n",
     "<｜DSML｜parameter name='cups' string='false'>2</｜DSML｜parameter>",
     "\n</｜DSML｜invoke>\n</｜DSML｜function_calls>",
     "<｜DSML｜parameter name='cups' string='true'>2</｜DSML｜parameter>", THOUGHT},
    {"kimi-k2", "<|tool_calls_section_begin|><|tool_call_begin|>functions.",
     ":0<|tool_call_argument_begin|>{", JSON_MEMBERS,
     "}<|tool_call_end|><|tool_calls_section_end|>", "'cups': 'two'", THOUGHT},
    {"glm", "<tool_call>", "", "<arg_key>tea</arg_key><arg_value>mint</arg_value>",
     "<arg_key>cups</arg_key>\n<arg_value>2</arg_value>", "</tool_call>",
     "<arg_key>cups</arg_key><arg_value>two</arg_value>", THOUGHT},
    {"harmony", "<|channel|>commentary to=functions.", "<|constrain|>json<|message|>{",
     JSON_MEMBERS, "}<|call|>", "'cups': 'two'",
     "<|channel|>analysis<|message|>hm<|end|><|start|>assistant"},
    {"gemma4", "<|tool_call>call:", "{", "tea:<|'|>mint<|'|>,", "cups:2", "}<tool_call|>",
     "cups:<|'|>two<|'|>", "<|channel>thought\nhm<channel|>"},
    {"minimax", "\n<minimax:tool_call>\n<invoke name='", "'>\n",
     "<parameter name='tea'>mint</parameter>\n", "<parameter name='cups'>2</parameter>",
     "\n</invoke>\n</minimax:tool_call>", "<parameter name='cups'>two</parameter>", THOUGHT},
};

#endif
