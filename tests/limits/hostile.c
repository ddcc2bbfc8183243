/*
 * Each case is a template, which template.h expands into a large source. With a count of 2,
 * "root ::= `'@' | `'a'" is: root ::= "0" | "1" | "a"
 */
#include "limits/hostile.h"

#include "limits/texts.h"
#include "support/heap.h"

/* The counts suit this much work. Those above FIXED_COUNT grow and shrink with it. */
enum { USUAL_WORK = 400000, FIXED_COUNT = 400, MOST_TOKENS = 48, CACHE_BYTES = 1 << 20 };

struct hostile {
    const char *attack; /* what about it is costly */
    const char *source;
    size_t count;
    const char *output; /* if not NULL, a template of what to generate under it */
};

static const struct hostile hostile_gbnf[] = {
    {"white space without end", "root ::= 'a'` `", 4000000, NULL},
    {"a sequence of empty literals", "root ::= `'' `", 1000000, NULL},
    {"postfix operators stacked on one item", "root ::= 'a'`?*`", 1000000, NULL},
    {"one huge literal", "root ::= '`abc`'", 1000000, NULL},
    {"a class that lists the same letters again and again, in falling order",
     "root ::= [`zyxwvutsrqponmlkjihgfedcba`]", 28000, "a"},
    {"a class of many separate ranges", "root ::= [`&`]+", 100000, "`&`"},
    {"alternatives whose classes split the characters into many parts",
     "root ::= (`[^&] '@' | `'a')*", 5000, "`a@`"},
    {"a choice of very many literals", "root ::= `'@' | `'a'", 300000, NULL},
    {"a loop over many literals that share their first digits", "root ::= (`'@' | `'a')*", 8000,
     "`@`"},
    {"rules that double at each level", "root ::= r0\n`r@ ::= r% r%\n`r@ ::= 'a' | 'b'?", 5000,
     "`ab`"},
    {"left recursion through a long cycle of rules",
     "root ::= r0\n`r@ ::= r% 'a' | r0 'b'\n`r@ ::= 'x'", 3000, "x`a`"},
    {"rules that are all left-recursive, nullable and ambiguous",
     "root ::= r0\n`r@ ::= r% r0? | 'a' r@\n`r@ ::= r0 | ''", 40, "`aaaa`"},
    {"a number of parses that explodes with the output",
     "root ::= root root root | root 'a' root | 'a' | ''", 400, "`a`"},
    {"a long run of optional items, which a derivative must look past", "root ::= `'a'? 'b'? `",
     10000, "`ab`"},
    {"nested counted repeats, whose counts multiply", "root ::= `(`'a'{2,3}` 'b'?){2,3}`", 250,
     "`aaab`"},
    {"a huge counter that starts anew at every 'a'", "root ::= .* 'a' .{2147483648}", 2000,
     "`aab`"},
    {"many named tokens, each with a counter of its own", "root ::= (`<[@]> .{@} | `'b')*", 90,
     "`\x05xxxxx`"},
};

static const struct hostile hostile_ebnf[] = {
    {"lines that each might start a rule", "root ::= a\n`a[a] a[a]\n`a ::= 'a'", 200000, NULL},
    {"a lazy rule that doubles at each level",
     "root[lazy] ::= r0\n`r@ ::= r% r%\n`r@ ::= 'a' | 'b'?", 200, "`ab`"},
    {"runs of many equal chunks", "root ::= Substring(`'a', `'b')", 20000, "`a`"},
    {"a dispatch with many triggers", "root ::= TagDispatch(`('<@>', root), `)", 5000, "`<@>`"},
};

static const struct hostile hostile_lark[] = {
    {"a long chain of terminals", "start: T0\n`T@: T% 'a'?\n`T@: 'b'", 50000, "b`a`"},
    {"a cycle of rules that turn out to be nullable one by one",
     "start: r0\n`r%: r@ | r0 'a'\n`r0: r@ |", 5000, "`a`"},
    {"rules that double before a lazy one",
     "start: r0 h\nh[lazy]: /.*x/\n`r@: r% r% | 'b'\n`r@: 'a'?", 60, "`a`"},
    {"a counter over a lazy rule", "start: h~0..2000000000\nh[lazy]: /.*x/", 1, NULL},
    {"many lazy rivals", "start: (`h@ | `/.*/)*\n`h@[lazy]: /.*/ '<@>'\n`", 2000, "`a<@>`"},
    {"rivals whose states are all the subsets", "start: ('a' | h)* 'a'` ('a' | h)`\nh[lazy]: /b+/",
     40, "`ab`"},
};

static const struct hostile hostile_regexes[] = {
    {"one huge literal", "`a`", 4000000, NULL},
    {"a choice of very many empty alternatives", "`|`", 4000000, NULL},
    {"a long run of anchors", "`^$`", 1000000, NULL},
    {"a class that lists the same letters again and again, in falling order",
     "[`zyxwvutsrqponmlkjihgfedcba`]", 28000, "a"},
    {"one class that adds a large Unicode category many times", "[`\\P{Cn}`]", 100000, NULL},
    {"a long sequence of large Unicode categories", "`\\p{Lo}`", 100000, NULL},
    {"many large classes that all differ", "`[\\p{L}&]`", 100, "`a`"},
    {"an automaton with exponentially many states", "(a|b)*a(a|b){5000}", 3000, "`abaab`"},
    {"many look-aheads to intersect", "`(?=.*&)`.*", 60, "`&`"},
    {"an intersection whose shortest text has the product of two primes as its length",
     "(?=(a{9973})+$)(?=(a{9967})+$)a+", 1, NULL},
    {"a difference of two exponential automata that is empty",
     "(?!(a|b)*a(a|b){40}$)(b|a)*a[ab]{40}", 1, NULL},
    {"anchors within nested counted repeats", "`(`a|^b`|c$){2,9}`", 250, "`aaa`"},
    {"a loop over many counters of different lengths", "(`a{@}|`b)*c", 3000, "`a`"},
    {"a long run of optional groups, which a derivative must look past", "`(a)?`b", 20000, "`a`"},
    {"many large classes in any case", "(?i)`\\p{Ll}`", 100000, NULL},
    {"a look-behind with exponentially many pasts", "[ab]*(?<=a[ab]{40})", 1, NULL},
    {"a look-ahead that leaves exponentially many conditions", "((?=a.{40}b|b).)*", 1, NULL},
    {"a long count before a word boundary", ".{0,@}\\b``", 2000000, NULL},
    {"a count before a word boundary that just fits", "a{0,@}\\b``", 4000, "`a`"},
    {"many different look-behinds", ".*`(?<!&)`", 20000, NULL},
    {"look-arounds within each other", "a`(?=(?<=`a`))`", 120, NULL},
    {"assertions within nested repeats that may be empty", "`(`\\b|a`){2}`", 250, NULL},
    {"a look-ahead with many ways open at once", "a(?!`aa@|`b).*", 20000, "aaa"},
};

static const struct hostile hostile_rust_regexes[] = {
    {"a long run of Unicode's word boundaries", "`\\b`", 100000, NULL},
    {"repeats stacked on an assertion", "(a\\b)`{1,2}`", 100000, NULL},
    {"many operations on one large class", "[\\w`~~a`]", 100000, NULL},
    {"classes within each other", "(?i)`[^`\\w`]`", 250, NULL},
    {"white space and comments without end", "(?x)a` #\n`", 1000000, NULL},
};

/* Many small schemas that each use one large one. */
#define USES(definition, use) "{'$defs':{'a':" definition "},'prefixItems':[`" use ",`{}]}"
#define REF "'$ref':'#/$defs/a'"

static const struct hostile hostile_schemas[] = {
    {"a huge array under an unknown keyword", "{'x':[`0,`0]}", 390000, NULL},
    {"deep nesting under an unknown keyword", "{'x':`[``]`}", 390000, NULL},
    {"a long $schema that nearly names a version at every step", "{'$schema':'`/draft-0`'}", 90000,
     NULL},
    {"a deeply nested constant", "{'const':`[`1`]`}", 100000, "`[`"},
    {"one required key, repeated", "{'required':[`'a',`'b']}", 100000, NULL},
    {"an enum of numbers with hundreds of digits", "{'enum':[`1e400,`0]}", 100000, NULL},
    {"a negated enum of tiny numbers", "{'not':{'enum':[`@e-390,`0]}}", 20000, NULL},
    {"very many properties", "{'properties':{`'&@':true,`'z':true}}", 20000, NULL},
    {"deeply nested negations", "`{'not':{'not':`true`}}`", 25000, NULL},
    {"deeply nested arrays", "`{'items':`true`}`", 50000, "`[`"},
    {"many patterns to intersect", "{'allOf':[`{'pattern':'@'},`{}]}", 90, NULL},
    {"many schemas to merge for one property",
     "{'allOf':[`{'type':'object','properties':{'a':{'maxLength':@}}},`{}]}", 4000, NULL},
    {"a product of choices, with exponentially many cases",
     "{'allOf':[`{'anyOf':[{'required':['a@']},{'required':['b@']}]},`{}]}", 3000, NULL},
    {"a oneOf whose branches all overlap", "{'oneOf':[`{'minimum':@},`{}]}", 10000, NULL},
    {"a negated oneOf, which needs every pair of branches",
     "{'not':{'oneOf':[`{'required':['@']},`{}]}}", 10000, NULL},
    {"a long chain of dependent keys", "{'dependentRequired':{`'@':['%'],`'z':[]}}", 5000, NULL},
    {"many key patterns, any set of which a key may match",
     "{'patternProperties':{`'&':{'minimum':@},`'z':{}}}", 5000, NULL},
    {"many divisors to follow at once over long numbers",
     "{'anyOf':[`{'multipleOf':%7,'maximum':1e300},`false]}", 2000, "`1`"},
    {"unique items from a large enum", "{'items':{'enum':[`@,`'']},'uniqueItems':true}", 5000,
     "[`@,`"},
    {"a count of matching items beside the count of all",
     "{'contains':{'const':1},'minContains':100,'maxItems':300}", 300, "[`1,`"},
    {"many references into one long array",
     "{'x':[`{},`{'type':'null'}],'anyOf':[`{'$ref':'#/x/@'},`false]}", 20000, NULL},
    {"many unsupported patterns, each to be dropped and reported",
     "{'prefixItems':[`{'pattern':'(?<=@)'},`{}]}", 20000, NULL},
    {"deeply nested base URIs that grow at each level",
     "`{'$id':'aaaaaaaaaaaaaaaa/','not':`{'$ref':'b'}`}`", 10000, NULL},
    {"a pattern of many large Unicode categories", "{'pattern':'`\\\\p{L}`'}", 10000, NULL},
    {"a format, an exponential pattern and a length to intersect",
     "{'type':'string','format':'regex','pattern':'a.{30}$','minLength':1000}", 1000, "'`a`"},
    {"a long list of required keys, negated by each oneOf",
     USES("{'type':'null','required':[`'a','a','a','a',`'b']}",
          "{'type':'string','oneOf':[{" REF "},{'const':'@'}]}"),
     4000, NULL},
    {"a long list of required keys, negated under a property at each use",
     USES("{'required':[`'a',`'b']}", "{'not':{'properties':{'k':{" REF "}},'maxItems':@}}"), 3000,
     NULL},
    {"a large enum, filtered by type at each use",
     USES("{'enum':[`[],`'']}", "{" REF ",'type':'string','maxLength':%}"), 3000, NULL},
    {"a long tuple, negated at each use",
     USES("{'prefixItems':[`true,`false]}", "{'not':{" REF "},'type':'array','maxItems':@}"), 3000,
     NULL},
    {"a large closed object, negated at each use",
     USES("{'properties':{`'@':true,`'z':true},'additionalProperties':false}",
          "{'not':{" REF "},'type':'object','maxItems':@}"),
     3000, NULL},
    {"many properties, collected for unevaluatedProperties at each use",
     USES("{'properties':{`'@':true,`'z':true}}", "{" REF ",'unevaluatedProperties':false}"), 3000,
     NULL},
    {"a long constant with escapes, spelt out at each use",
     USES("{'const':'`\\n`'}", "{" REF ",'maxItems':@}"), 5000, NULL},
    {"a large choice of key names, read at each use",
     USES("{'propertyNames':{'anyOf':[`{'maxLength':@},`false]}}", "{" REF ",'maxItems':@}"), 1000,
     NULL},
};

static const struct hostile hostile_tools[] = {
    {"very many tools", "[`{'name':'f@'},`{'name':'g'}]", 40000, NULL},
    {"many tools of one name, all alive in the arguments",
     "[`{'name':'f','parameters':true},`{'name':'g'}]", 20000, "{'name':'f','arguments':`[`"},
    {"tools of one name whose counters all differ",
     "[`{'name':'f','parameters':{'items':{'maxItems':%}}},`{'name':'g'}]", 200,
     "{'name':'f','arguments':`[`"},
    {"many tools that each use a large format",
     "[`{'name':'f@','parameters':{'format':'iri-reference'}},`{'name':'g'}]", 10000, NULL},
    {"one huge name", "[{'name':'`f`'}]", 1000000, NULL},
    {"a tool with very many unknown keys", "[{`'x':0,`'name':'f'}]", 1000000, NULL},
};

static const struct hostile hostile_outputs[] = {
    {"very many optional keys, which may come in any order",
     "{'properties':{`'@':{},`'z':{}},'required':['z']}", 10000, "{`'@':1,`"},
    {"many schemas that each declare a key of one object",
     "{'allOf':[`{'properties':{'@':{}}},`{}]}", 5000, "{`'@':1,`"},
    {"many patterns that each contradict a format",
     "{'prefixItems':[`{'format':'uri','pattern':'^@$'},`{}]}", 3000, NULL},
    {"many bounds that need more digits than usual",
     "{'anyOf':[`{'type':'number','minimum':%e300},`false]}", 2000, "`1`"},
};

#define NODE(type, members) "{'type':'" type "'," members "}"
#define TAGS(type, members) "{'format':" NODE(type, members) "}"
#define LETTER NODE("const_string", "'value':'a'")
#define TEXT_NODE "{'type':'any_text'}"
#define TAG(begin, content) "{'begin':'" begin "','content':" content ",'end':'>'}"
#define OWN_TAG TAG("<", NODE("any_text", "'excludes':['@']"))
#define MANY_TEXTS NODE("or", "'elements':[`" TEXT_NODE ",`" LETTER "]")
#define STYLED(style, schema) TAGS("json_schema", "'style':'" style "','json_schema':" schema)

static const struct hostile hostile_tags[] = {
    {"nodes nested far past the limit", "{'format':`{'type':'star','content':`" LETTER "`}`}",
     20000, NULL},
    {"nested counted repeats, whose counts multiply",
     "{'format':`{'type':'repeat','min':2,'max':3,'content':`" TEXT_NODE "`}`}", 60, "`a`"},
    {"free text nested in the tags of free text",
     "{'format':`{'type':'triggered_tags','triggers':['<'],'tags':[{'begin':'<','end':'>@',"
     "'content':`" TEXT_NODE "`}]}`}",
     60, "`<`"},
    {"many free texts in a row, any of which may be reading",
     TAGS("sequence", "'elements':[`" NODE("any_text", "'excludes':['@']") ",`" LETTER "]"), 10000,
     "`a@`"},
    {"very many exclusions", TAGS("any_text", "'excludes':[`'a@b',`'c']"), 50000, "`a@`"},
    {"one long exclusion that overlaps itself", TAGS("any_text", "'excludes':['`a`b']"), 100000,
     "`a`"},
    {"many triggers, each of which meets every tag",
     TAGS("triggered_tags",
          "'triggers':[`'<@ ',`'['],'tags':[`" TAG("<@ ", LETTER) ",`" TAG("[", LETTER) "]"),
     10000, "`<@ a>`"},
    {"many tags of one trigger, all alive in their content",
     TAGS("triggered_tags", "'triggers':['<'],'tags':[`" OWN_TAG ",`" OWN_TAG "]"), 5000, "<`a`"},
    {"many ends, which each of many free texts inherits",
     TAGS("tag", "'begin':'','end':[`'@',`'a'],'content':" MANY_TEXTS), 10000, NULL},
    {"many rules whose triggers overlap",
     TAGS("dispatch", "'rules':[`['aaaa@'," LETTER "],`['b'," LETTER "]]"), 10000, "`a`"},
    {"a long list of excluded tokens", TAGS("any_tokens", "'exclude_tokens':[`2,1,`0]"), 200000,
     "`a`"},
    {"many small schemas",
     TAGS("or", "'elements':[`" NODE("json_schema", "'json_schema':true") ",`" LETTER "]"), 20000,
     "`[`"},
    {"many raw strings with lengths of their own",
     STYLED("qwen_xml", "{'properties':{`'@':{'minLength':@},`'z':{}}}"), 5000,
     "<parameter=0>`</`"},
    {"raw strings at a great depth", STYLED("gemma", "`{'items':`{'pattern':'<'}`}`"), 20000, NULL},
};

#define REQUIRING(format, tools) format "\n{'tool_choice':'required','tools':[" tools "]}"

static const struct hostile hostile_turns[] = {
    {"very many tools, in each of six templates",
     REQUIRING("harmony", "`{'name':'f@'},`{'name':'g'}"), 40000, " to=functions.f1"},
    {"many tools of one name, all alive in a raw string",
     REQUIRING("glm",
               "`{'name':'f','parameters':{'properties':{'a':{'maxLength':%}}}},`{'name':'g'}"),
     3000, "<tool_call>f<arg_key>a</arg_key><arg_value>`a`"},
    {"many tools that each take all the work that they get",
     REQUIRING("hermes", "`{'name':'f@','parameters':{'properties':{'a':{'pattern':'@.{30}$',"
                         "'not':{'pattern':'[0-9].{30}$'}}}}},`{'name':'g'}"),
     1000, NULL},
    {"very many entries to drop and report", "hermes\n{'tools':[`0,`0]}", 500000, "`a`"},
    {"a deeply nested tool",
     REQUIRING("gemma4", "{'name':'f','parameters':`{'properties':{'a':`{}`}}`}"), 20000,
     "<|tool_call>call:f`{a:`"},
    {"very many allowed tools, one of them with very many unknown keys",
     "hermes\n{'tools':[`{'name':'f@'},`{'name':'g'}],'tool_choice':{'type':'allowed_tools',"
     "'tools':[{`'x':0,`'name':'g'}`,'f@'`]}}",
     40000, NULL},
    {"a template of many gaps and numbers, which share their characters",
     "{'call':'<`~~1$number`$name$arguments'}\n{'tools':[{'name':'f'}]}", 100, "<`1`"},
};

static bool goes_on(sampler_status status)
{
    if (status != SAMPLER_ERROR_LIMIT)
        assert_ok(status);
    return status == SAMPLER_OK;
}

/* What is there before a token may be copied once, when its array grows. */
static void generate(sampler_matcher *matcher, const char *output, struct heap *heap,
                     size_t max_work)
{
    uint32_t bits[BYTE_VOCAB_SIZE / 32 + 1];
    bool is_alive = true;
    for (size_t i = 0; is_alive && i < MOST_TOKENS; i++) {
        size_t before = heap->live_bytes;
        heap->peak_bytes = before;
        is_alive = goes_on(sampler_matcher_mask(matcher, bits, COUNT_OF(bits))) && output[i] &&
                   goes_on(sampler_matcher_accept(matcher, (unsigned char)output[i]));
        assert_in_range(heap->peak_bytes, 0, 2 * before + 96 * max_work + 256 * BYTE_VOCAB_SIZE);
    }
}

/* The budget is so small that the mask has to be sieved. */
static void generate_within_budget(sampler_matcher *matcher, struct heap *heap, size_t max_work)
{
    size_t least;
    size_t before = heap->peak_bytes = heap->live_bytes;
    sampler_status status = sampler_matcher_least_budget(matcher, &least);
    bool has_ending = status != SAMPLER_ERROR_NO_CANDIDATE && goes_on(status);
    assert_in_range(heap->peak_bytes, 0, 2 * before + 96 * max_work + 256 * BYTE_VOCAB_SIZE);
    if (has_ending && goes_on(sampler_matcher_finish_within(matcher, least + 2)))
        generate(matcher, "", heap, max_work);
}

static void check_hostile(sampler_syntax syntax, const struct hostile *text, size_t max_work)
{
    /* Printed first, since a case that exceeds the cap on time ends the process. */
    print_message("%s\n", text->attack);

    size_t count = text->count;
    if (count > FIXED_COUNT)
        count = 1 + (size_t)((uint64_t)count * max_work / USUAL_WORK);

    struct heap heap;
    heap_init(&heap);
    sampler_grammar_options *options = OPTIONS(.allocator = &heap.allocator, .max_work = max_work,
                                               .cache_bytes = CACHE_BYTES, .lenient = true);
    sampler_error error;
    sampler_grammar *grammar = try_template(NULL, syntax, text->source, count, options, &error);
    assert_in_range(heap.peak_bytes, 0, 64 * max_work + (1 << 20));
    if (goes_on(error.status)) {
        char *output = expand(text->output ? text->output : "", count);
        sampler_matcher *matcher = new_matcher(grammar);
        generate(matcher, output, &heap, max_work);
        generate_within_budget(matcher, &heap, max_work);
        sampler_matcher_free(matcher);
        free(output);
    }
    sampler_grammar_free(grammar);
    assert_int_equal(heap.live_bytes, 0);
}

void check_hostile_texts(size_t max_work)
{
    for (size_t i = 0; i < COUNT_OF(hostile_gbnf); i++)
        check_hostile(SAMPLER_GBNF, &hostile_gbnf[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_ebnf); i++)
        check_hostile(SAMPLER_EBNF, &hostile_ebnf[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_lark); i++)
        check_hostile(SAMPLER_LARK, &hostile_lark[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_regexes); i++)
        check_hostile(SAMPLER_REGEX, &hostile_regexes[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_rust_regexes); i++)
        check_hostile(SAMPLER_REGEX_RUST, &hostile_rust_regexes[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_schemas); i++)
        check_hostile(SAMPLER_JSON_SCHEMA, &hostile_schemas[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_tools); i++)
        check_hostile(TOOL_LIST, &hostile_tools[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_outputs); i++)
        check_hostile(SAMPLER_JSON_OUTPUT, &hostile_outputs[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_tags); i++)
        check_hostile(SAMPLER_STRUCTURAL_TAG, &hostile_tags[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_turns); i++)
        check_hostile(TURN, &hostile_turns[i], max_work);
}
