#include "limits/hostile.h"

#include "limits/texts.h"
#include "support/heap.h"

/* The counts suit this much work. Those above FIXED_COUNT grow and shrink with it. */
enum { USUAL_WORK = 400000, FIXED_COUNT = 400, MOST_TOKENS = 48, CACHE_BYTES = 1 << 20 };

struct hostile {
    const char *source;
    size_t count;
    const char *output; /* if not NULL, a template of what to generate under it */
};

static const struct hostile hostile_gbnf[] = {
    {"root ::= 'a'` `", 4000000, NULL},
    {"root ::= `'' `", 1000000, NULL},
    {"root ::= 'a'`?*`", 1000000, NULL},
    {"root ::= '`abc`'", 1000000, NULL},
    {"root ::= [`zyxwvutsrqponmlkjihgfedcba`]", 28000, "a"},
    {"root ::= [`&`]+", 100000, "`&`"},
    {"root ::= (`[^&] '@' | `'a')*", 5000, "`a@`"},
    {"root ::= `'@' | `'a'", 300000, NULL},
    {"root ::= (`'@' | `'a')*", 8000, "`@`"},
    {"root ::= r0\n`r@ ::= r% r%\n`r@ ::= 'a' | 'b'?", 5000, "`ab`"},
    {"root ::= r0\n`r@ ::= r% 'a' | r0 'b'\n`r@ ::= 'x'", 3000, "x`a`"},
    {"root ::= r0\n`r@ ::= r% r0? | 'a' r@\n`r@ ::= r0 | ''", 40, "`aaaa`"},
    {"root ::= root root root | root 'a' root | 'a' | ''", 400, "`a`"},
    {"root ::= `'a'? 'b'? `", 10000, "`ab`"},
    {"root ::= `(`'a'{2,3}` 'b'?){2,3}`", 250, "`aaab`"},
    {"root ::= .* 'a' .{2147483648}", 2000, "`aab`"},
    {"root ::= (`<[@]> .{@} | `'b')*", 90, "`\x05xxxxx`"},
};

static const struct hostile hostile_regexes[] = {
    {"`a`", 4000000, NULL},
    {"`|`", 4000000, NULL},
    {"`^$`", 1000000, NULL},
    {"[`zyxwvutsrqponmlkjihgfedcba`]", 28000, "a"},
    {"[`\\P{Cn}`]", 100000, NULL},
    {"`\\p{Lo}`", 100000, NULL},
    {"`[\\p{L}&]`", 100, "`a`"},
    {"(a|b)*a(a|b){5000}", 3000, "`abaab`"},
    {"`(?=.*&)`.*", 60, "`&`"},
    {"(?=(a{9973})+$)(?=(a{9967})+$)a+", 1, NULL},
    {"(?!(a|b)*a(a|b){40}$)(b|a)*a[ab]{40}", 1, NULL},
    {"`(`a|^b`|c$){2,9}`", 250, "`aaa`"},
    {"(`a{@}|`b)*c", 3000, "`a`"},
    {"`(a)?`b", 20000, "`a`"},
};

/* Many small schemas that each use one large one. */
#define USES(definition, use) "{'$defs':{'a':" definition "},'prefixItems':[`" use ",`{}]}"
#define REF "'$ref':'#/$defs/a'"

static const struct hostile hostile_schemas[] = {
    {"{'x':[`0,`0]}", 390000, NULL},
    {"{'x':`[``]`}", 390000, NULL},
    {"{'$schema':'`/draft-0`'}", 90000, NULL},
    {"{'const':`[`1`]`}", 100000, "`[`"},
    {"{'required':[`'a',`'b']}", 100000, NULL},
    {"{'enum':[`1e400,`0]}", 100000, NULL},
    {"{'not':{'enum':[`@e-390,`0]}}", 20000, NULL},
    {"{'properties':{`'&@':true,`'z':true}}", 20000, NULL},
    {"`{'not':{'not':`true`}}`", 25000, NULL},
    {"`{'items':`true`}`", 50000, "`[`"},
    {"{'allOf':[`{'pattern':'@'},`{}]}", 90, NULL},
    {"{'allOf':[`{'type':'object','properties':{'a':{'maxLength':@}}},`{}]}", 4000, NULL},
    {"{'allOf':[`{'anyOf':[{'required':['a@']},{'required':['b@']}]},`{}]}", 3000, NULL},
    {"{'oneOf':[`{'minimum':@},`{}]}", 10000, NULL},
    {"{'not':{'oneOf':[`{'required':['@']},`{}]}}", 10000, NULL},
    {"{'dependentRequired':{`'@':['%'],`'z':[]}}", 5000, NULL},
    {"{'patternProperties':{`'&':{'minimum':@},`'z':{}}}", 5000, NULL},
    {"{'anyOf':[`{'multipleOf':%7,'maximum':1e300},`false]}", 2000, "`1`"},
    {"{'items':{'enum':[`@,`'']},'uniqueItems':true}", 5000, "[`@,`"},
    {"{'contains':{'const':1},'minContains':100,'maxItems':300}", 300, "[`1,`"},
    {"{'x':[`{},`{'type':'null'}],'anyOf':[`{'$ref':'#/x/@'},`false]}", 20000, NULL},
    {"{'prefixItems':[`{'pattern':'(?<=@)'},`{}]}", 20000, NULL},
    {"`{'$id':'aaaaaaaaaaaaaaaa/','not':`{'$ref':'b'}`}`", 10000, NULL},
    {"{'pattern':'`\\\\p{L}`'}", 10000, NULL},
    {"{'type':'string','format':'regex','pattern':'a.{30}$','minLength':1000}", 1000, "'`a`"},
    {USES("{'type':'null','required':[`'a','a','a','a',`'b']}",
          "{'type':'string','oneOf':[{" REF "},{'const':'@'}]}"),
     4000, NULL},
    {USES("{'required':[`'a',`'b']}", "{'not':{'properties':{'k':{" REF "}},'maxItems':@}}"), 3000,
     NULL},
    {USES("{'enum':[`[],`'']}", "{" REF ",'type':'string','maxLength':%}"), 3000, NULL},
    {USES("{'prefixItems':[`true,`false]}", "{'not':{" REF "},'type':'array','maxItems':@}"), 3000,
     NULL},
    {USES("{'properties':{`'@':true,`'z':true},'additionalProperties':false}",
          "{'not':{" REF "},'type':'object','maxItems':@}"),
     3000, NULL},
    {USES("{'properties':{`'@':true,`'z':true}}", "{" REF ",'unevaluatedProperties':false}"), 3000,
     NULL},
    {USES("{'const':'`\\n`'}", "{" REF ",'maxItems':@}"), 5000, NULL},
    {USES("{'propertyNames':{'anyOf':[`{'maxLength':@},`false]}}", "{" REF ",'maxItems':@}"), 1000,
     NULL},
};

static const struct hostile hostile_tools[] = {
    {"[`{'name':'f@'},`{'name':'g'}]", 40000, NULL},
    {"[`{'name':'f','parameters':true},`{'name':'g'}]", 20000, "{'name':'f','arguments':`[`"},
    {"[`{'name':'f','parameters':{'items':{'maxItems':%}}},`{'name':'g'}]", 200,
     "{'name':'f','arguments':`[`"},
    {"[`{'name':'f@','parameters':{'format':'iri-reference'}},`{'name':'g'}]", 10000, NULL},
    {"[{'name':'`f`'}]", 1000000, NULL},
    {"[{`'x':0,`'name':'f'}]", 1000000, NULL},
};

static bool goes_on(sampler_status status)
{
    if (status != SAMPLER_ERROR_LIMIT)
        assert_ok(status);
    return status == SAMPLER_OK;
}

/* What is there before a token may be copied once, when its array grows. */
static void generate(sampler_grammar *grammar, const char *output, struct heap *heap,
                     size_t max_work)
{
    sampler_matcher *matcher = new_matcher(grammar);
    uint32_t bits[BYTE_VOCAB_SIZE / 32 + 1];
    bool is_alive = true;
    for (size_t i = 0; is_alive && i < MOST_TOKENS; i++) {
        size_t before = heap->live_bytes;
        heap->peak_bytes = before;
        is_alive = goes_on(sampler_matcher_mask(matcher, bits, COUNT_OF(bits))) && output[i] &&
                   goes_on(sampler_matcher_accept(matcher, (unsigned char)output[i]));
        assert_in_range(heap->peak_bytes, 0, 2 * before + 96 * max_work + 256 * BYTE_VOCAB_SIZE);
    }
    sampler_matcher_free(matcher);
}

static void check_hostile(sampler_syntax syntax, const struct hostile *text, size_t max_work)
{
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
        generate(grammar, output, &heap, max_work);
        free(output);
    }
    sampler_grammar_free(grammar);
    assert_int_equal(heap.live_bytes, 0);
}

void check_hostile_texts(size_t max_work)
{
    for (size_t i = 0; i < COUNT_OF(hostile_gbnf); i++)
        check_hostile(SAMPLER_GBNF, &hostile_gbnf[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_regexes); i++)
        check_hostile(SAMPLER_REGEX, &hostile_regexes[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_schemas); i++)
        check_hostile(SAMPLER_JSON_SCHEMA, &hostile_schemas[i], max_work);
    for (size_t i = 0; i < COUNT_OF(hostile_tools); i++)
        check_hostile(TOOL_LIST, &hostile_tools[i], max_work);
}
