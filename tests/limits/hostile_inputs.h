/* Texts that are made to cost much. Each is a template, as in template.h. */
#ifndef TESTS_LIMITS_HOSTILE_INPUTS_H
#define TESTS_LIMITS_HOSTILE_INPUTS_H

#include <stddef.h>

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
    {"root ::= (`[^&] '@' | `'a')*", 5000, "`&@`"},
    {"root ::= `'@' | `'a'", 300000, NULL},
    {"root ::= (`'@' | `'a')*", 8000, "`@`"},
    {"root ::= r0\n`r@ ::= r% r%\n`r@ ::= 'a' | 'b'?", 5000, "`ab`"},
    {"root ::= r0\n`r@ ::= r% 'a' | r0 'b'\n`r@ ::= 'x'", 3000, "x`a`"},
    {"root ::= r0\n`r@ ::= r% r0? | 'a' r@\n`r@ ::= r0 | ''", 40, "`aaaa`"},
    {"root ::= root root root | root 'a' root | 'a' | ''", 400, "`a`"},
    {"root ::= `'a'? 'b'? `", 10000, "`ab`"},
    {"root ::= `(`'a'{2,3}` 'b'?){2,3}`", 250, "`aaab`"},
    {"root ::= .* 'a' .{2147483648}", 2000, "`aab`"},
    {"root ::= (`<[@]> 'a'{@} | `'b')*", 250, "`\x05`"},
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
    {"(?!(a|b)*a(a|b){40}$)(a|b)*a(a|b){40}", 1, NULL},
    {"`(`a|^b`|c$){2,9}`", 250, "`aaa`"},
    {"(`a{@}|`b)*c", 3000, "`a`"},
    {"`(a)?`b", 20000, "`a`"},
};

/* Many small schemas that each use one large one. */
#define USES(definition, use) "{'$defs':{'a':" definition "},'prefixItems':[`" use ",`{}]}"
#define REF "'$ref':'#/$defs/a'"

static const struct hostile hostile_schemas[] = {
    {"{'x':[`0,`0]}", 390000, NULL},
    {"`[`", 790000, NULL},
    {"{'$schema':'`/draft-0`'}", 90000, NULL},
    {"{'const':`[`1`]`}", 100000, "`[`"},
    {"{'required':[`'a',`'b']}", 100000, NULL},
    {"{'enum':[`1e400,`0]}", 100000, NULL},
    {"{'not':{'enum':[`@e-390,`0]}}", 20000, NULL},
    {"{'properties':{`'&@':true,`'z':true}}", 20000, NULL},
    {"`{'not':`true`}`", 50000, NULL},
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
          "{'type':'string','oneOf':[{" REF "},{'const':'@'}]}"), 4000, NULL},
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

#endif
