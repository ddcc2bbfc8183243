/* The table of what is measured. tools/common/template.h explains the marks in the templates. */
#include "scaling.h"

static const struct shape vocabulary[] = {
    {"default chain", 20000, sample_wide_rows, DEFAULT_CHAIN, NULL},
    {"temperature", 20000, sample_wide_rows, "temperature(0.8) | dist", NULL},
    {"top-p", 20000, sample_wide_rows, "top_p(0.95) | dist", NULL},
    {"typical", 20000, sample_wide_rows, "typical(0.95) | dist", NULL},
    {"mirostat", 20000, sample_wide_rows, "mirostat_v2", NULL},
    {"building it", 20000, build_vocabulary, NULL, NULL},
    {"masks for any JSON", 20000, mask_wide_vocabulary, "{}", "{'name': ['some text', 1.5, null]}"},
    {"masks for patterns", 20000, mask_wide_vocabulary,
     "{'prefixItems':[{'maxLength':9},{'pattern':'^[a-z]+( [a-z]+)*$'},{'format':'date'}]}",
     "['some text', 'more words', '2024-02-29']"},
};

static const struct shape history[] = {
    {"repetition", 20000, sample_after_noise, "repetition(1.1, last_n=-1) | greedy", NULL},
    {"frequency", 20000, sample_after_noise, "freq_presence(0.1, 0.1, last_n=-1) | greedy", NULL},
    {"DRY", 20000, sample_after_noise, "dry(0.8) | greedy", NULL},
    {"DRY, in a loop", 20000, sample_after_loop, "dry(0.8) | greedy", NULL},
    {"n-gram ban", 20000, sample_after_noise, "no_repeat_ngram(3, last_n=-1) | greedy", NULL},
    {"n-gram ban, in a loop", 20000, sample_after_loop, "no_repeat_ngram(50, last_n=-1) | greedy",
     NULL},
};

static const struct shape output[] = {
    {"penalties in a window", 2000, sample_long_output,
     "repetition(1.1) | dry(0.8, last_n=256) | " DEFAULT_CHAIN, NULL},
    {"flat array", 3000, follow_schema, "{}", "[`{'k':@},`0]"},
    {"nested arrays", 3000, follow_schema, "{}", "`[`0`]`"},
    {"nested objects", 300, follow_schema,
     "{'properties':{'a':{'$ref':'#'},'b':{'type':'integer'}}}", "`{'a':`0`,'b':1}`"},
    {"counted items", 2000, follow_schema, "{'maxItems':1000000}", "[`1,`0]"},
    {"counted characters", 2000, follow_schema, "{'maxLength':1000000}", "'`word `'"},
    {"left recursion", 2000, follow_gbnf, "root ::= root '+' [0-9]+ | [0-9]+", "`@+`0"},
    {"right recursion", 2000, follow_gbnf, "root ::= [0-9]+ ('+' root)?", "`@+`0"},
    {"free text and calls", 2000, follow_after_trigger, "root ::= '<call>' [0-9]+ ';'",
     "`text <call>@;`"},
};

#define OPTIONAL_KEYS "{'properties':{`'key@':{'type':'integer'},`'z':{}}}"

static const struct shape schema[] = {
    {"optional properties", 300, follow_schema, OPTIONAL_KEYS, "{'key100001':1,'z':2}"},
    {"the same in any order", 300, follow_schema_in_any_order, OPTIONAL_KEYS,
     "{'z':2,'key100001':1}"},
    {"required properties, all written", 200, follow_schema,
     "{'properties':{`'key@':{'type':'integer'},`'z':{}},'required':[`'key@',`'z'],"
     "'additionalProperties':false}",
     "{`'key@':1,`'z':2}"},
    {"enum of strings", 1000, follow_schema, "{'enum':[`'value @',`'z']}", "'value 100001'"},
    {"enum of numbers", 1000, follow_schema, "{'enum':[`@,`0.5]}", "100001"},
    {"unique items", 300, follow_schema, "{'items':{'enum':[`@,`'z']},'uniqueItems':true}",
     "[100001,'z']"},
    {"definitions", 300, follow_schema,
     "{'$ref':'#/$defs/100000','$defs':{`'@':{'properties':{'a@':{'$ref':'#/$defs/%'}}},`'@':{}}}",
     "{'a100000':{'a100001':1}}"},
    {"anyOf", 200, follow_schema,
     "{'anyOf':[`{'type':'object','required':['k@'],'additionalProperties':{'const':@}},`false]}",
     "{'k100001':100001}"},
    {"oneOf with tags", 200, follow_schema,
     "{'oneOf':[`{'type':'object','required':['k'],'properties':{'k':{'const':'v@'}}},`"
     "{'type':'object','required':['k'],'properties':{'k':{'const':0}}}]}",
     "{'k':'v100001'}"},
    {"allOf", 300, follow_schema,
     "{'allOf':[`{'type':'object','properties':{'k@':{'type':'null'}}},`{}]}", "{'k100001':null}"},
    {"depth", 1000, follow_schema, "`{'type':'array','items':`{}`}`", "[[]]"},
    {"tools", 200, follow_tools,
     "[`{'name':'f@','parameters':{'properties':{'a@':{'type':'string'}}}},`{'name':'g'}]",
     "{'name':'f100001','arguments':{'a100001':'x'}}"},
};

const struct group groups[] = {
    {"vocabulary", "32 steps, or the first masks of a grammar", vocabulary, COUNT_OF(vocabulary)},
    {"history", "some steps that look at all of it", history, COUNT_OF(history)},
    {"output", "generating all of it", output, COUNT_OF(output)},
    {"schema", "compiling it, and one text under it", schema, COUNT_OF(schema)},
};

const size_t group_count = COUNT_OF(groups);
