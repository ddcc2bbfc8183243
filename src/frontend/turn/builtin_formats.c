/* The formats that the library knows by name. A host's description has the same members. */
#include "frontend/turn/format.h"

#define THINK                                                                                      \
    {                                                                                              \
        "<think>$text</think>"                                                                     \
    }

/* DeepSeek's marks have the full-width bar U+FF5C, and the low block U+2581 for a space. */
#define BAR "\357\275\234"
#define LOW "\342\226\201"
#define DSML BAR "DSML" BAR

/* Harmony lets the recipient stand before or after the channel, and may or may not name JSON. */
#define TO_FUNCTION " to=functions.$name"
#define MESSAGE "<|message|>$arguments<|call|>"
#define NEXT_MESSAGE "<|end|>~<|start|>assistant"

const spl_builtin_format spl_builtin_formats[] = {
    {
        .name = "hermes",
        .templates[SPL_ROLE_REASONING] = THINK,
        .templates[SPL_ROLE_CALL] = {"<tool_call>~\n{~\"name\":~ \"$name\",~ \"arguments\":~ "
                                     "$arguments~}~\n</tool_call>"},
        .separator = "~\n",
    },
    {
        .name = "qwen3-coder",
        .templates[SPL_ROLE_REASONING] = THINK,
        .templates[SPL_ROLE_CALL] =
            {
                "<tool_call>~\n<function=$name>~\n$arguments~\n</function>~\n</tool_call>",
                /* The model sometimes drops the first mark. */
                "<function=$name>~\n$arguments~\n</function>~\n</tool_call>",
            },
        .style = "qwen_xml",
    },
    {
        .name = "llama3",
        .templates[SPL_ROLE_CALL] =
            {
                "{\"name\": ~\"$name\",~ \"parameters\":~ $arguments~}",
                "{\"type\": \"function\", \"name\": ~\"$name\",~ \"parameters\":~ $arguments~}",
                "<|python_tag|>~{\"name\":~ \"$name\",~ \"parameters\":~ $arguments~}",
                "<|python_tag|>~{\"type\":~ \"function\",~ \"name\":~ \"$name\",~ \"parameters\":~ "
                "$arguments~}",
            },
        .separator = "~\n",
    },
    {
        .name = "mistral",
        .templates[SPL_ROLE_REASONING] = {"[THINK]$text[/THINK]"},
        .templates[SPL_ROLE_CALL] = {"[TOOL_CALLS]~$name[ARGS]~$arguments"},
    },
    {
        .name = "deepseek-v3.1",
        .templates[SPL_ROLE_REASONING] = THINK,
        .templates[SPL_ROLE_CALLS] = {"<" BAR "tool" LOW "calls" LOW "begin" BAR ">~$calls~"
                                      "<" BAR "tool" LOW "calls" LOW "end" BAR ">"},
        .templates[SPL_ROLE_CALL] = {"<" BAR "tool" LOW "call" LOW "begin" BAR ">$name"
                                     "<" BAR "tool" LOW "sep" BAR ">~$arguments~"
                                     "<" BAR "tool" LOW "call" LOW "end" BAR ">"},
    },
    {
        .name = "deepseek-v3.2",
        .templates[SPL_ROLE_REASONING] = THINK,
        .templates[SPL_ROLE_CALLS] = {"<" DSML "function_calls>~\n$calls~\n</" DSML
                                      "function_calls>"},
        .templates[SPL_ROLE_CALL] = {"<" DSML "invoke name=\"$name\">~\n$arguments~\n</" DSML
                                     "invoke>"},
        .style = "deepseek_xml",
    },
    {
        .name = "kimi-k2",
        .templates[SPL_ROLE_REASONING] = THINK,
        .templates[SPL_ROLE_CALLS] =
            {"<|tool_calls_section_begin|>~$calls~<|tool_calls_section_end|>"},
        .templates[SPL_ROLE_CALL] = {"<|tool_call_begin|>functions.$name:$number"
                                     "<|tool_call_argument_begin|>~$arguments~<|tool_call_end|>"},
    },
    {
        .name = "glm",
        .templates[SPL_ROLE_REASONING] = THINK,
        .templates[SPL_ROLE_CALL] = {"<tool_call>$name~$arguments~</tool_call>"},
        .style = "glm_xml",
    },
    {
        .name = "harmony",
        .templates[SPL_ROLE_REASONING] = {"<|channel|>analysis<|message|>$text" NEXT_MESSAGE},
        .templates[SPL_ROLE_PREAMBLE] = {"<|channel|>commentary<|message|>$text" NEXT_MESSAGE},
        .templates[SPL_ROLE_ANSWER] =
            {
                "<|channel|>final<|message|>$text<|return|>",
                "<|channel|>final<|message|>$text<|end|>",
                "<|channel|>final~ <|constrain|>json<|message|>$text<|return|>",
            },
        .templates[SPL_ROLE_CALL] =
            {
                "<|channel|>commentary" TO_FUNCTION "~ <|constrain|>json" MESSAGE,
                "<|channel|>commentary" TO_FUNCTION " json" MESSAGE,
                "<|channel|>commentary" TO_FUNCTION MESSAGE,
                TO_FUNCTION "<|channel|>commentary~ <|constrain|>json" MESSAGE,
                TO_FUNCTION "<|channel|>commentary json" MESSAGE,
                TO_FUNCTION "<|channel|>commentary" MESSAGE,
            },
        .separator = "<|start|>assistant",
    },
    {
        .name = "gemma4",
        .templates[SPL_ROLE_REASONING] = {"<|channel>thought$text<channel|>"},
        .templates[SPL_ROLE_CALL] = {"<|tool_call>~call:$name$arguments<tool_call|>"},
        .style = "gemma",
    },
    {
        .name = "minimax",
        .templates[SPL_ROLE_REASONING] = THINK,
        .templates[SPL_ROLE_CALLS] = {"<minimax:tool_call>~\n$calls~\n</minimax:tool_call>"},
        .templates[SPL_ROLE_CALL] = {"<invoke name=\"$name\">~\n$arguments~\n</invoke>"},
        .style = "minimax_xml",
    },
    {0},
};
