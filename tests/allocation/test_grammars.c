/* Any allocation of a vocabulary, a compiler or a matcher may fail. */
#include "allocation/trial.h"
#include "property/vocabularies.h"
#include "support/grammar.h"

#include <stdio.h>

enum { MAX_TOKENS = 256, LONGEST_TOKEN = 8, MAX_SOURCE = 2048 };

/* ---- Vocabularies --------------------------------------------------------------------------- */

/* Every byte is a token, and then come these. */
enum { TAG = 256, SMALL_VOCAB = TAG + 6 };

static sampler_vocab *make_small_vocab(struct trial *trial)
{
    unsigned char bytes[TAG];
    sampler_piece pieces[SMALL_VOCAB] = {
        [TAG] = PIECE("<t>", SAMPLER_PIECE_SPECIAL),
        PIECE("true", 0),
        PIECE("\",(", 0),
        PIECE("é", 0),
        PIECE("\":", 0),
        PIECE("</s>", SAMPLER_PIECE_END),
    };
    for (size_t byte = 0; byte < TAG; byte++) {
        bytes[byte] = (unsigned char)byte;
        pieces[byte] = (sampler_piece){(const char *)&bytes[byte], 1, 0};
    }
    sampler_vocab *vocab;
    MAKE(trial, vocab,
         sampler_vocab_new(pieces, SMALL_VOCAB, &trial->heap.allocator, &trial->error));
    return vocab;
}

static void finish_vocab(struct trial *trial, sampler_vocab *vocab)
{
    for (sampler_token token = 0; (size_t)token < sampler_vocab_size(vocab); token++) {
        sampler_piece piece = sampler_vocab_piece(vocab, token);
        digest_bytes(&trial->digest, piece.bytes, piece.length);
        digest_number(&trial->digest, piece.flags);
    }
    sampler_vocab_free(vocab);
}

static void spell_a_vocab(struct trial *trial, const void *unused)
{
    (void)unused;
    const sampler_piece pieces[] = {PIECE("▁a", 0), PIECE("<0x0A>", 0), PIECE("b", 0),
                                    PIECE("</s>", SAMPLER_PIECE_END)};
    sampler_vocab *vocab;
    MAKE(trial, vocab,
         sampler_vocab_new_spelled(pieces, COUNT_OF(pieces), SAMPLER_SPELLING_SENTENCEPIECE,
                                   &trial->heap.allocator, &trial->error));
    finish_vocab(trial, vocab);
}

static void read_a_tokenizer(struct trial *trial, const void *text)
{
    char json[MAX_SOURCE];
    size_t length = with_double_quotes(text, json, sizeof json).length;
    sampler_vocab *vocab;
    MAKE(trial, vocab,
         sampler_vocab_new_from_tokenizer(json, length, STRINGS("</s>"), &trial->heap.allocator,
                                          &trial->error));
    finish_vocab(trial, vocab);
}

static void every_kind_of_vocabulary_survives(void)
{
    fail_each_allocation("spellings", spell_a_vocab, NULL);
    fail_each_allocation(
        "byte-level BPE", read_a_tokenizer,
        "{'added_tokens': [{'id': 0, 'content': '</s>', 'special': true},"
        " {'id': 900, 'content': '<\\u00e9>'}], 'decoder': {'type': 'ByteLevel'},"
        " 'model': {'vocab': {'\\u0120a': 2, '</s>': 0, '\\u010a': 1, '\\u00c3': 300}}}");
    fail_each_allocation("unigram", read_a_tokenizer,
                         "{'pre_tokenizer': {'type': 'Metaspace'}, 'model': {'unk_id': 1,"
                         " 'vocab': [['</s>', 0], ['?', 0], ['\\u2581the', -3.5]]}}");
}

/* ---- Following a text ----------------------------------------------------------------------- */

/* The longest token first. */
static size_t tokenize(const sampler_vocab *vocab, const char *text, sampler_token *tokens)
{
    size_t count = 0;
    for (size_t length = 0; *text != '\0'; text += length, count++) {
        assert_true(count < MAX_TOKENS);
        length = strlen(text) < LONGEST_TOKEN ? strlen(text) : LONGEST_TOKEN;
        while ((tokens[count] = sampler_vocab_find(vocab, text, length)) == SAMPLER_NO_TOKEN)
            assert_true(--length > 0);
    }
    return count;
}

static void look_ahead(struct trial *trial)
{
    uint32_t bits[TRIAL_MAX_VOCAB / 32];
    char forced[4];
    size_t length;
    TRY(trial, sampler_matcher_mask(trial->matcher, bits, COUNT_OF(bits)));
    TRY(trial, sampler_matcher_forced(trial->matcher, forced, sizeof forced, &length));
    digest_bytes(&trial->digest, bits, sizeof bits);
    digest_bytes(&trial->digest, forced, length);
}

/* Preparing has no place for a message, so the trial's error stands in. */
static sampler_status prepare_a_little(struct trial *trial, sampler_grammar *grammar)
{
    sampler_status status = sampler_grammar_prepare(grammar, 200);
    return status == SAMPLER_OK ? status : status_of_new(trial, NULL, false);
}

static void mask_many(struct trial *trial, sampler_grammar *grammar, const sampler_token *tokens,
                      size_t count)
{
    enum { DRAFTED = 2, WORDS = TRIAL_MAX_VOCAB / 32 };
    uint32_t bits[DRAFTED + 1][WORDS] = {{0}};
    size_t drafted = count < DRAFTED ? count : DRAFTED;
    TRY(trial, sampler_batch_mask(&trial->matcher, 1, bits[0], WORDS, NULL));
    TRY(trial, prepare_a_little(trial, grammar));
    TRY(trial, sampler_matcher_mask_draft(trial->matcher, tokens, drafted, bits[0], WORDS, NULL));
    digest_bytes(&trial->digest, bits, sizeof bits);
}

static void follow_tokens(struct trial *trial, sampler_grammar *grammar,
                          const sampler_token *tokens, size_t count)
{
    sampler_matcher *matcher;
    MAKE_SILENTLY(trial, matcher, sampler_matcher_new(grammar));
    trial->matcher = matcher;
    size_t valid;
    TRY(trial, sampler_matcher_validate(matcher, tokens, count / 2, &valid));
    assert_int_equal(valid, count / 2);

    for (size_t i = 0; i < count; i++) {
        if (i % 3 == 1)
            TRY(trial, sampler_matcher_check(matcher, tokens[i]));
        if (i % 3 != 2)
            look_ahead(trial);
        TRY(trial, sampler_matcher_accept(matcher, tokens[i]));
    }
    assert_true(sampler_matcher_can_end(matcher));

    /* After a flush, a long rollback has to read the tokens again. */
    sampler_matcher *twin;
    MAKE_SILENTLY(trial, twin, sampler_matcher_clone(matcher));
    sampler_matcher_free(matcher);
    trial->matcher = twin;
    sampler_grammar_flush(grammar);
    TRY(trial, sampler_matcher_rollback(twin, count - count / 4));
    look_ahead(trial);
    TRY(trial, sampler_matcher_reset(twin));
    look_ahead(trial);
    sampler_grammar_flush(grammar);
    mask_many(trial, grammar, tokens, count);
    sampler_matcher_free(twin);
    trial->matcher = NULL;
}

/* Frees the grammar and the vocabulary too. In the text, ' stands for ". */
static void follow_text(struct trial *trial, sampler_vocab *vocab, sampler_grammar *grammar,
                        const char *text)
{
    const char *dropped;
    for (size_t i = 0; (dropped = sampler_grammar_dropped(grammar, i)) != NULL; i++)
        digest_bytes(&trial->digest, dropped, strlen(dropped));

    char room[MAX_SOURCE];
    sampler_token tokens[MAX_TOKENS];
    size_t count = tokenize(vocab, with_double_quotes(text, room, sizeof room).bytes, tokens);
    follow_tokens(trial, grammar, tokens, count);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

/* ---- Compilers ------------------------------------------------------------------------------ */

/* In the source and the text, ' stands for ". */
struct example {
    sampler_syntax syntax;
    const char *source;
    const char *text;
    const sampler_grammar_options *options;
};

static void compile_and_follow(struct trial *trial, sampler_vocab *vocab,
                               const struct example *example)
{
    char room[MAX_SOURCE];
    sampler_text source = with_double_quotes(example->source, room, sizeof room);
    sampler_grammar *grammar;
    MAKE(trial, grammar,
         sampler_grammar_new(vocab, example->syntax, source.bytes, source.length, example->options,
                             &trial->error));
    follow_text(trial, vocab, grammar, example->text);
}

static void run_example(struct trial *trial, const void *example)
{
    compile_and_follow(trial, make_small_vocab(trial), example);
}

static void check_example(sampler_syntax syntax, const char *source, const char *text,
                          const sampler_grammar_options *options)
{
    fail_each_allocation(source, run_example, &(struct example){syntax, source, text, options});
}

static const char list_source[] = "root ::= '(' (item (',' item){0,40})? ')'\n"
                                  "item ::= root | sum | ['] [^']* ['] | 'true' | <[256]>\n"
                                  "sum ::= sum '+' sum | [a-z]{1,30} | [0-9]+";
static const char list_text[] = "(true+a+1,'é',(<t>))</s>";

static void gbnf_survives(void)
{
    check_example(SAMPLER_GBNF, list_source, list_text, NULL);
    check_example(SAMPLER_GBNF, list_source, "((a))", OPTIONS(.cache_bytes = 1));
    check_example(SAMPLER_GBNF, "root ::= a\na ::= b 'x' | 'y'\nb ::= a 'z' | b? '(' a ')' | !<t>",
                  "(y)xzx", NULL);

    char source[MAX_SOURCE] = "root ::= 'a' (r0 | [^a-z?]{2,3} | <[1,3-5]>)+\nr40 ::= 'b'\n";
    for (int i = 0; i < 40; i++)
        (void)sprintf(source + strlen(source), "r%d ::= 'b' | 'c' r%d\n", i, i + 1);
    check_example(SAMPLER_GBNF, source, "accb", NULL);
}

static void ebnf_survives(void)
{
    check_example(SAMPLER_EBNF,
                  "root ::= head Token(0)? TagDispatch(('(', a), excludes=('!',))\n"
                  "  | TokenTagDispatch((1, a))\nhead[lazy, capture='c'] ::= a* 'x'\n"
                  "a ::= Regex('[ab]', flags='i') Substring('1', '2') (= 'x')",
                  "a1x (b2", NULL);
}

static void lark_survives(void)
{
    check_example(SAMPLER_LARK,
                  "%llguidance {'ignore_once': true}\n%import common (WS, INT)\n%ignore WS\n"
                  "start: list ['n'i] W? <t>? %lark { start: %regex {'substring_words': 'a b'} }\n"
                  "list: list ',' INT | '0'..'9'\nW: /[a-c]+/ & ~'b'",
                  "1 , 23", NULL);
    check_example(SAMPLER_LARK,
                  "start: calls TEXT\ncalls: calls call~1..2 |\nTEXT: /(?s:.*)/\n"
                  "call: head %json {'type': 'array', 'x-guidance': {'item_separator': ', '}}\n"
                  "head[suffix='<t>']: TEXT",
                  "a<t>[1, 2]b", NULL);
    check_example(SAMPLER_LARK,
                  "{'grammars': [{'lark_grammar': 'start: @a'}, {'name': 'a', 'json_schema': {}}]}",
                  "[1]", NULL);
}

static void a_regex_survives(void)
{
    check_example(SAMPLER_REGEX, "(?!ab)(^a|\\p{Lu}){1,3}[^\\W\\d]$", "aÉb", NULL);
    check_example(SAMPLER_REGEX_RUST, "(?i-u)(?=a)([[a-c]--b](?!b)|-)*(?<=c-)\\b\\d", "aC-1", NULL);
    check_example(SAMPLER_REGEX, "(?i)\\p{scx=Ogham}|[^é]", "a", NULL);
    check_example(SAMPLER_REGEX, "[ab]*a[ab]{5}",
                  "abbabaaabbbbababbaabbbaaaabababbbbbaabaabbabbbabaaabbabbbaaababbaabbbabbbab",
                  NULL);
}

static void a_late_start_survives(void)
{
    const sampler_trigger triggers[] = {
        {SAMPLER_TRIGGER_STRING, .text = TEXT("(t")},
        {SAMPLER_TRIGGER_REGEX, .text = TEXT("1+(\\(a*),")},
        {SAMPLER_TRIGGER_REGEX, .text = TEXT("x?(\\()a|(y)+|^z")},
        {SAMPLER_TRIGGER_TOKEN, SAMPLER_TRIGGER_MARKER, .token = TAG},
    };
    check_example(SAMPLER_GBNF, list_source, " b(true) <t>(1)",
                  OPTIONS(.triggers = triggers, .trigger_count = COUNT_OF(triggers), .resume = true,
                          .strip_leading_space = true));
}

static void a_schema_survives(void)
{
    check_example(
        SAMPLER_JSON_SCHEMA,
        "{'$id':'s://h/a','$defs':{'n':{'$id':'n','multipleOf':0.5,'maximum':9}},'properties':{"
        "'a\\n':{'$ref':'n'},'b':{'format':'date'},'c':{'uniqueItems':true},'d':{'$ref':'#'},"
        "'e':{'contains':{'const':[1,{'k':2}]}},'f':{'items':{'enum':[1,'x']},'uniqueItems':true}},"
        "'patternProperties':{'^x':{'pattern':'y','maxLength':3}},'dependencies':{'b':['c']},"
        "'oneOf':[{'required':['g']},{'additionalProperties':{'type':'string'}}]}",
        "{'g':1}", OPTIONS(.lenient = true));
    check_example(SAMPLER_JSON_SCHEMA,
                  "{'properties':{'a':{'type':'integer','multipleOf':7},'b':{'enum':['x',2.5]},"
                  "'c':{'prefixItems':[{'type':'null'}],'unevaluatedItems':false}},"
                  "'required':['a'],'minProperties':2,'propertyNames':{'maxLength':2}}",
                  "{'b':'x','a':14}", OPTIONS(.any_key_order = true));
    check_example(SAMPLER_JSON_SCHEMA,
                  "{'anyOf':[{'properties':{'t':{'const':'a'}},'required':['t']},"
                  "{'properties':{'t':{'const':'b'}},'required':['t']}],'if':{'maxProperties':1},"
                  "'else':{'not':{'enum':[{'t':'a','u':[1]}]}},'allOf':[{'$ref':'#n'}],"
                  "'$defs':{'n':{'$anchor':'n','type':'object'}}}",
                  "{'t':'b'}", OPTIONS(.compact = true));
}

static void unique_items_survive(void)
{
    check_example(SAMPLER_JSON_SCHEMA, "{'uniqueItems':true,'minItems':2}",
                  "[{'a':[1],'b':1},{'b':1,'a':[11]},'a','aa',true]", NULL);
    check_example(SAMPLER_JSON_OUTPUT,
                  "{'minProperties':2,'propertyNames':{'pattern':'^[ab]$'},'additionalProperties':"
                  "{'uniqueItems':true,'items':{'type':'integer','minimum':1,'maximum':2}}}",
                  "{'a':[1,2],'b':[]}", OPTIONS(.cache_bytes = 1));
}

static void the_output_profile_survives(void)
{
    check_example(SAMPLER_JSON_OUTPUT,
                  "{'properties':{'a':{'type':'number','maximum':1,'nullable':true},"
                  "'b':{'format':'uuid','pattern':'^x$'}},'allOf':[{'required':['c']}]}",
                  "{ 'b':'x','c':1,'a':null}", OPTIONS(.whitespace_pattern = TEXT(" ?")));
}

static void structural_tags_survive(void)
{
    check_example(SAMPLER_STRUCTURAL_TAG,
                  "{'triggers':['<t'],'structures':[{'begin':'<t>','schema':{'type':'array'},"
                  "'end':'.'}]}",
                  "a<t>[1, 2].b", OPTIONS(.spaced = true));
    check_example(
        SAMPLER_STRUCTURAL_TAG,
        "{'format':{'type':'sequence','elements':[{'type':'tags_with_separator','separator':',',"
        "'tags':[{'begin':'(','content':{'type':'any_text','excludes':['!']},'end':[')','<t>']}]},"
        "{'type':'or','elements':[{'type':'regex','pattern':'1+'},{'type':'grammar','grammar':"
        "'root ::= [2]'}]},{'type':'dispatch','rules':[['=',{'type':'json_schema','style':'gemma',"
        "'excludes':['x'],'json_schema':{'required':['a']}}]]}]}}",
        "(a),(<t>2 ={a:1}", NULL);
    check_example(
        SAMPLER_STRUCTURAL_TAG,
        "{'format':{'type':'token_triggered_tags','trigger_tokens':['<t>'],'exclude_tokens':[0],"
        "'tags':[{'begin':{'token':'<t>'},'end':{'token':'é'},'content':{'type':'token_dispatch',"
        "'loop':false,'rules':[['true',{'type':'any_tokens'}]]}}]}}",
        "a<t>btruecé", NULL);
}

static void named_rules_survive(void)
{
    const sampler_rule rules[] = {
        {"digit", SAMPLER_JSON_SCHEMA, TEXT("{\"type\":\"integer\",\"maximum\":9}")},
        {"label", SAMPLER_REGEX, TEXT("[a-z]{2}")},
        {"labels", SAMPLER_GBNF, TEXT("root ::= label | root \"+\" label")},
    };
    check_example(SAMPLER_GBNF, "line ::= labels '=' digit", "ab+cd=9",
                  OPTIONS(.rules = rules, .rule_count = COUNT_OF(rules), .start_rule = "line"));
}

static void follow_a_choice(struct trial *trial, const void *unused)
{
    (void)unused;
    const sampler_text strings[] = {TEXT("(true+a)"), TEXT("(a,a,a)"), TEXT("(1111)")};
    sampler_vocab *vocab = make_small_vocab(trial);
    sampler_grammar *grammar;
    MAKE(trial, grammar,
         sampler_grammar_new_choice(vocab, strings, COUNT_OF(strings), NULL, &trial->error));
    follow_text(trial, vocab, grammar, "(a,a,a)");
}

static void follow_any_json(struct trial *trial, const void *unused)
{
    (void)unused;
    sampler_vocab *vocab = make_small_vocab(trial);
    sampler_grammar *grammar;
    MAKE(trial, grammar, sampler_grammar_new_json(vocab, true, NULL, &trial->error));
    follow_text(trial, vocab, grammar, "{'é':[true]}");
}

static void follow_a_call(struct trial *trial, const void *unused)
{
    (void)unused;
    char room[MAX_SOURCE];
    sampler_text tools = with_double_quotes(
        "[{'function': {'name': 'f', 'parameters': {'required': ['x']}}}, {'name': 'g'}]", room,
        sizeof room);
    sampler_tool_options format = {sizeof format, "<c>", "<t>", "a", true, true};
    sampler_vocab *vocab = make_small_vocab(trial);
    sampler_grammar *grammar;
    MAKE(trial, grammar,
         sampler_grammar_new_tools(vocab, tools.bytes, tools.length, &format, NULL, &trial->error));
    follow_text(trial, vocab, grammar, "a<c>{'name':'f','a':{'x':1}}<t>");
}

static void the_other_compilers_survive(void)
{
    fail_each_allocation("a choice", follow_a_choice, NULL);
    fail_each_allocation("any JSON", follow_any_json, NULL);
    fail_each_allocation("tools", follow_a_call, NULL);
}

/* The second list is the longer, so that a failure finds an earlier list to keep. */
static void set_end_tokens_twice(struct trial *trial, const void *unused)
{
    (void)unused;
    sampler_token many[200];
    for (size_t i = 0; i < COUNT_OF(many); i++)
        many[i] = 'b' + (sampler_token)i % 100;
    sampler_vocab *vocab = make_small_vocab(trial);
    sampler_grammar *grammar;
    sampler_matcher *matcher;
    MAKE(trial, grammar, sampler_grammar_new(vocab, SAMPLER_REGEX, "a*", 2, NULL, &trial->error));
    MAKE_SILENTLY(trial, matcher, sampler_matcher_new(grammar));
    trial->matcher = matcher;
    TRY(trial, sampler_matcher_set_end_tokens(matcher, TOKENS('.')));
    TRY(trial, sampler_matcher_set_end_tokens(matcher, many, COUNT_OF(many)));

    sampler_matcher *twin;
    MAKE_SILENTLY(trial, twin, sampler_matcher_clone(matcher));
    trial->matcher = twin;
    look_ahead(trial);
    TRY(trial, sampler_matcher_accept(twin, 'z'));
    assert_true(sampler_matcher_has_ended(twin));
    trial->matcher = NULL;

    sampler_chain *chain = make_chain(trial, SMALL_VOCAB, "");
    TRY(trial, sampler_chain_set_end_tokens(chain, TOKENS('.')));
    TRY(trial, sampler_chain_set_end_tokens(chain, many, COUNT_OF(many)));
    sampler_chain *clone;
    MAKE(trial, clone, sampler_chain_clone_with(chain, &trial->error));
    finish_chain(trial);
    sampler_chain_free(clone);
    sampler_matcher_free(twin);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void end_tokens_survive(void)
{
    fail_each_allocation("end tokens", set_end_tokens_twice, NULL);
}

/* ---- Large vocabularies, and chains --------------------------------------------------------- */

/* The masks of wide classes come from slices, which the vocabulary allocates as they are met. */
struct wordy_example {
    struct vocabulary words;
    struct example example;
};

static void follow_over_words(struct trial *trial, const void *argument)
{
    const struct wordy_example *wordy = argument;
    sampler_vocab *vocab;
    MAKE(trial, vocab,
         sampler_vocab_new(wordy->words.pieces, wordy->words.count, &trial->heap.allocator,
                           &trial->error));
    compile_and_follow(trial, vocab, &wordy->example);
}

static void check_regex_over_words(const char *regex, const char *text)
{
    struct wordy_example wordy = {wordy_vocabulary(&(struct random){1}),
                                  {SAMPLER_REGEX, regex, text, NULL}};
    fail_each_allocation(regex, follow_over_words, &wordy);
    vocabulary_free(&wordy.words);
}

static void a_wide_class_survives(void)
{
    check_regex_over_words("[a-z]{0,5}(,[^,]*)+", "q,!,");
}

static void the_hard_kinds_survive(void)
{
    check_regex_over_words("(?!.*te).{3,9}", "q,!,"); /* its masks come from a sweep */
    check_example(SAMPLER_REGEX, "a|b|ab|abc|ac|ad|ae|af|ag|ah|ai|aj", "abc", NULL);
    check_example(SAMPLER_REGEX, "(?=.*a)(?=.*b)(?=.*c)(?=a)(?=.b)(?=..c).{3,4}", "abc", NULL);
    check_example(SAMPLER_GBNF, "root ::= ([a*] | '*' root '*' | '(' root ')')*", "*(a)*", NULL);
    check_example(SAMPLER_JSON_SCHEMA,
                  "{'uniqueItems':true,'items':{'enum':[1,12,13,2,21,3,'a','ab','abc','b']}}",
                  "[12,'ab',1,'abc']", NULL);
}

static void run_a_constrained_chain(struct trial *trial, const void *unused)
{
    (void)unused;
    static const char regex[] = "([ab]*a[ab]{3},){99}";
    sampler_vocab *vocab = make_small_vocab(trial);
    sampler_grammar *grammar;
    sampler_stage *stage;
    MAKE(trial, grammar,
         sampler_grammar_new(vocab, SAMPLER_REGEX, regex, strlen(regex), NULL, &trial->error));
    MAKE(trial, stage, sampler_stage_new_grammar(grammar, &trial->error));
    sampler_chain *chain = make_chain(trial, SMALL_VOCAB, "");
    TRY(trial, sampler_chain_add_grammar(chain, grammar));
    TRY(trial, sampler_chain_insert(chain, 0, stage));
    TRY(trial, sampler_chain_add_mirostat_v2(chain, 5, 0.1F));

    sampler_chain *twin;
    MAKE(trial, twin, sampler_chain_clone_with(chain, &trial->error));
    for (size_t round = 0; round < 20; round++) {
        sampler_row row = trial_row();
        sampler_draft draft = {sizeof draft, TOKENS('a', 'b'), .method = SAMPLER_VERIFY_MATCH};
        sampler_token emitted[3];
        size_t count;
        take_steps(trial, 1);
        TRY(trial, sampler_chain_accept_unconstrained(chain, TAG));
        TRY(trial, sampler_chain_sample(chain, row.logits, row.count, emitted));
        TRY(trial, sampler_chain_verify(chain, &row, 0, &draft, emitted, &count));
    }
    trial->chain = twin;
    TRY(trial, sampler_chain_copy(twin, chain));
    TRY(trial, sampler_chain_reserve(twin, 1000));
    sampler_grammar_flush(grammar);
    TRY(trial, sampler_chain_rollback(twin, 50));
    take_steps(trial, 2);
    finish_chain(trial);
    sampler_chain_free(chain);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void a_chain_under_a_grammar_survives(void)
{
    fail_each_allocation("a chain", run_a_constrained_chain, NULL);
}

static void end_within_a_budget(struct trial *trial, const void *unused)
{
    (void)unused;
    char json[MAX_SOURCE];
    sampler_text schema = with_double_quotes(
        "{'type': 'object', 'minProperties': 2, 'required': ['a'], 'properties': {'a': "
        "{'type': 'string', 'pattern': '^(ab)*$', 'minLength': 3, 'maxLength': 9}}}",
        json, sizeof json);
    sampler_vocab *vocab = make_small_vocab(trial);
    sampler_grammar *grammar;
    MAKE(trial, grammar,
         sampler_grammar_new(vocab, SAMPLER_JSON_SCHEMA, schema.bytes, schema.length, NULL,
                             &trial->error));
    sampler_chain *chain = make_chain(trial, SMALL_VOCAB, "bias(125:-inf)");
    TRY(trial, sampler_chain_add_grammar(chain, grammar));

    size_t least = 0;
    TRY(trial, sampler_chain_least_budget(chain, &least));
    digest_number(&trial->digest, least);
    TRY(trial, sampler_chain_finish_within(chain, least + 4));
    take_steps(trial, least / 2);
    sampler_grammar_flush(grammar);
    take_steps(trial, least - least / 2 + 4);
    assert_true(sampler_matcher_has_ended(sampler_stage_matcher(sampler_chain_stage(chain, 1))));
    finish_chain(trial);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void a_budget_survives(void)
{
    fail_each_allocation("a budget", end_within_a_budget, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_kind_of_vocabulary_survives),
        TEST(gbnf_survives),
        TEST(ebnf_survives),
        TEST(lark_survives),
        TEST(a_regex_survives),
        TEST(a_late_start_survives),
        TEST(a_schema_survives),
        TEST(unique_items_survive),
        TEST(the_output_profile_survives),
        TEST(structural_tags_survive),
        TEST(named_rules_survive),
        TEST(the_other_compilers_survive),
        TEST(end_tokens_survive),
        TEST(a_wide_class_survives),
        TEST(the_hard_kinds_survive),
        TEST(a_chain_under_a_grammar_survives),
        TEST(a_budget_survives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
