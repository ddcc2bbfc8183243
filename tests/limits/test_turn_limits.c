/* The limits of structural tags, formats and lists of tools. */
#include "limits/caps.h"
#include "limits/texts.h"

#include <stdio.h>

#define LETTER "{'type':'const_string','value':'a'}"
#define ONE_TOOL "\n{'tools':[{'name':'f'}]}"

/* The kind of node that takes the most stack, as far as its content, and what then closes it. */
#define TRIGGERED                                                                                  \
    "{'type':'triggered_tags','triggers':['<'],'tags':[{'begin':'<','end':'>','content':"
#define TRIGGERED_END "}]}"

enum { MOST_NODES_AROUND = 63 };

static void nodes_have_their_limits(void)
{
    static const char too_deep[] = "nested more than 64 levels";
    static const struct edge edges[] = {
        {"{'format':`" TRIGGERED "`" LETTER "`" TRIGGERED_END "`}", MOST_NODES_AROUND, "`<`a`>`",
         too_deep},
        {"{'format':`{'type':'sequence','elements':[`" LETTER "`]}`}", MOST_NODES_AROUND, "a",
         too_deep},
        {"{'format':`{'type':'dispatch','rules':[['<',`" LETTER "`]]}`}", MOST_NODES_AROUND, "`<`a",
         too_deep},
        {"{'format':" LETTER "}` `", SAMPLER_MAX_GRAMMAR_BYTES - 11 - (sizeof LETTER - 1), "a",
         "longer than"},
    };
    check_edges(SAMPLER_STRUCTURAL_TAG, SAMPLER_ERROR_LIMIT, edges, COUNT_OF(edges));

    const struct edge count = {"{'format':{'type':'repeat','min':0,'max':@,'content':" LETTER "}}",
                               1U << 31, "aa", "from 0 to 2^31"};
    check_edges(SAMPLER_STRUCTURAL_TAG, SAMPLER_ERROR_INVALID, &count, 1);
}

static void formats_have_their_limits(void)
{
    static const struct edge edges[] = {
        {"{'call':[`'<@$name$arguments',`'[$name$arguments']}" ONE_TOOL, 7, "<6f{}[f{}",
         "room for 8"},
        {"{'call':'`<`$name$arguments'}" ONE_TOOL, 1024 - 15, "`<`f{}", "up to 1024 bytes"},
        {"{'call':'<`~`$name$arguments'}" ONE_TOOL, 1024 - 16, "< f{}", "up to 1024 bytes"},
    };
    check_edges(TURN, SAMPLER_ERROR_LIMIT, edges, COUNT_OF(edges));

    const struct edge separator = {"{'separator':'`,`'}\n{}", 1024, "a", "up to 1024 bytes"};
    check_edges(TURN, SAMPLER_ERROR_INVALID, &separator, 1);
}

/* Each front end at its own deepest, below the deepest nodes. */
static void check_at_the_bottom(const char *node, size_t depth, const char *sentence)
{
    char *bottom = expand(node, depth);
    size_t size = strlen(bottom) + 256;
    char *tag = new_array(size, 1);
    (void)snprintf(tag, size, "{'format':`" TRIGGERED "`%s`" TRIGGERED_END "`}", bottom);
    sampler_grammar *grammar =
        compile_template(SAMPLER_STRUCTURAL_TAG, tag, MOST_NODES_AROUND, NULL);
    assert_true(matches_template(grammar, sentence, MOST_NODES_AROUND));
    sampler_grammar_free(grammar);
    free(tag);
    free(bottom);
}

static void deep_nodes_leave_enough_stack_for_what_they_hold(void)
{
    check_at_the_bottom("{'type':'regex','pattern':'`(a`c`|b)?`'}", SAMPLER_MAX_NESTING,
                        "`<`aab`>`");
    check_at_the_bottom("{'type':'grammar','grammar':'root ::= `([a]`[c]`|[b])?`'}",
                        SAMPLER_MAX_NESTING, "`<`aab`>`");

    enum { DEEPEST_RECURSION = 31 };
    char *pattern = expand("`(a`c`|b)?`", SAMPLER_MAX_NESTING);
    char *others = expand("`{'pattern':'^[abc&]*$'},`", 89);
    size_t size = strlen(pattern) + strlen(others) + 256;
    char *node = new_array(size, 1);
    (void)snprintf(node, size,
                   "{'type':'json_schema','json_schema':"
                   "`{'type':'array','anyOf':[{'maxItems':1},false],'items':`"
                   "{'type':'string','allOf':[%s{'pattern':'^%s$'}]}`}`}",
                   others, pattern);
    check_at_the_bottom(node, DEEPEST_RECURSION, "`<`[[]]`>`");
    free(node);
    free(others);
    free(pattern);
}

static void deep_arguments_need_little_stack(void)
{
    enum { DEPTH = 1000 };
    sampler_grammar *grammar =
        compile_template(TURN,
                         "gemma4\n{'tools':[{'name':'f','strict':true,'parameters':"
                         "`{'type':'object','required':['a'],'properties':{'a':`{'const':1}`}}`}]}",
                         DEPTH, NULL);
    assert_true(matches_template(grammar, "<|tool_call>call:f`{a:`1`}`<tool_call|>", DEPTH));
    assert_false(matches_template(grammar, "<|tool_call>call:f`{a:`2`}`<tool_call|>", DEPTH));
    sampler_grammar_free(grammar);
}

static void long_lists_of_tools_take_work_in_proportion(void)
{
    enum { COUNT = 10000, STEPS_EACH = 400 };
    sampler_grammar *grammar =
        compile_template(TURN,
                         "mistral\n{'tools':[`{'name':'f@'},`{'name':'g'},{'name':'h'}],"
                         "'tool_choice':{'type':'allowed_tools','tools':[`'f@',`'g']}}",
                         COUNT, OPTIONS(.max_work = COUNT * STEPS_EACH));
    assert_matches(grammar, "[TOOL_CALLS]f9999[ARGS]{}");
    assert_no_match(grammar, "[TOOL_CALLS]h[ARGS]{}");
    sampler_grammar_free(grammar);
}

/* Neither the triggers nor the keys are too many alone, so it is their product that is counted. */
static void a_tag_is_work_for_each_trigger(void)
{
    enum { MANY = 5000, MAX_WORK = 2000000 };
    static const struct {
        const char *triggers, *keys;
        sampler_status status;
    } cases[] = {
        {"`'@ ',`", "", SAMPLER_OK},
        {"", "`'x':0,`", SAMPLER_OK},
        {"`'@ ',`", "`'x':0,`", SAMPLER_ERROR_LIMIT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char tag[128];
        (void)snprintf(tag, sizeof tag,
                       "{'triggers':[%s'<'],'structures':[{%s'begin':'<','end':'>'}]}",
                       cases[i].triggers, cases[i].keys);
        sampler_error error;
        sampler_grammar_free(try_template(NULL, SAMPLER_STRUCTURAL_TAG, tag, MANY,
                                          OPTIONS(.max_work = MAX_WORK), &error));
        assert_status(error.status, cases[i].status);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(nodes_have_their_limits),
        TEST(formats_have_their_limits),
        TEST(deep_nodes_leave_enough_stack_for_what_they_hold),
        TEST(deep_arguments_need_little_stack),
        TEST(long_lists_of_tools_take_work_in_proportion),
        TEST(a_tag_is_work_for_each_trigger),
    };
    return RUN_UNDER_CAPS(tests, 1);
}
