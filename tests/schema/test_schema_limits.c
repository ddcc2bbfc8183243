/* Schemas that are deep, wide or explosive, and memory that runs out. */
#include "schema/quotes.h"
#include "support/heap.h"

#include <pthread.h>
#include <stdio.h>

/* `head`, `count` times `part` with each '@' replaced by its number, `middle`, and as many `tail`.
 */
static char *repeated(const char *head, const char *part, size_t count, const char *middle,
                      const char *tail)
{
    size_t size = strlen(head) + count * (8 * strlen(part) + strlen(tail)) + strlen(middle) + 1;
    char *text = new_array(size, 1);
    size_t length = (size_t)snprintf(text, size, "%s", head);
    for (size_t i = 0; i < count; i++) {
        for (const char *c = part; *c; c++) {
            if (*c == '@')
                length += (size_t)snprintf(text + length, size - length, "%zu", i);
            else
                text[length++] = *c;
        }
    }
    for (size_t i = 0; i <= count; i++)
        length += (size_t)snprintf(text + length, size - length, "%s", i ? tail : middle);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return text;
}

struct job {
    sampler_vocab *vocab;
    const char *schema;
    sampler_grammar *grammar;
    sampler_error error;
};

static void *run_job(void *context)
{
    struct job *job = context;
    job->grammar = sampler_grammar_new(job->vocab, SAMPLER_JSON_SCHEMA, job->schema,
                                       strlen(job->schema), NULL, &job->error);
    return NULL;
}

/* Frees the schema. */
static sampler_grammar *compile_on_small_stack(char *schema)
{
    struct job job = {.vocab = new_byte_vocab(), .schema = schema};
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 256 * 1024), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_job, &job), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    sampler_vocab_free(job.vocab);
    free(schema);
    if (!job.grammar)
        fail_msg("%s", job.error.message);
    return job.grammar;
}

static void deep_schemas_need_little_stack(void)
{
    enum { DEPTH = 1000 };
    static const char *const levels[][4] = {
        {"{'type':'array','items':", "}", "[", "]"},
        {"{'type':'object','required':['a'],'properties':{'a':", "}}", "{'a':", "}"},
        {"{'oneOf':[{'type':'string'},{'type':'array','contains':", "}]}", "[", "]"},
        {"{'allOf':[{'not':{'not':", "}}]}", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        const char *const *level = levels[i];
        note_case("%s", level[0]);
        sampler_grammar *grammar =
            compile_on_small_stack(repeated("", level[0], DEPTH, "{'const':1}", level[1]));
        for (int valid = 0; valid <= 1; valid++) {
            char *text = repeated("", level[2], DEPTH, valid ? "1" : "2", level[3]);
            assert_int_equal(matches(grammar, text), valid);
            free(text);
        }
        sampler_grammar_free(grammar);
    }
}

static void a_wide_union_with_tags_compiles(void)
{
    sampler_grammar *grammar = compile_on_small_stack(repeated(
        "{'oneOf':[", "{'type':'object','required':['k'],'properties':{'k':{'const':'v@'}}},", 2000,
        "{'type':'object','required':['k'],'properties':{'k':{'const':0}}}]}", ""));
    check_texts(grammar, "{'k':'v1999'}|{'k':0}", true);
    check_texts(grammar, "{'k':'v2000'}", false);
    sampler_grammar_free(grammar);
}

static void hundreds_of_keys_come_in_any_order(void)
{
    char *schema = repeated("{'properties':{", "'k@':{'const':@},", 500, "'z':{}}}", "");
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_JSON_SCHEMA, schema, OPTIONS(.any_key_order = true));
    check_texts(grammar, "{'k499':499,'k0':0,'k250':250}", true);
    check_texts(grammar, "{'k499':499,'k0':0,'k499':499}|{'k7':8}", false);
    sampler_grammar_free(grammar);
    free(schema);
}

static void an_explosion_is_refused_or_in_lenient_mode_cut_short(void)
{
    char *schema = repeated("{'allOf':[", "{'anyOf':[{'required':['a@']},{'required':['b@']}]},",
                            40, "{'type':'object'}]}", "");
    sampler_error error = compile_error(NULL, SAMPLER_JSON_SCHEMA, schema, NULL);
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
    assert_contains(error.message, "/anyOf: it combines");

    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_JSON_SCHEMA, schema, OPTIONS(.lenient = true));
    assert_contains(sampler_grammar_dropped(grammar, 0), "/allOf/4/anyOf: ");
    check_texts(grammar, "{'a0':0,'b1':0,'a2':0,'b3':0}", true);
    check_texts(grammar, "{}", false);
    sampler_grammar_free(grammar);
    free(schema);
}

static void a_long_base_counts_as_work_in_each_uri(void)
{
    char *head = repeated("{'$ref':'d1','$id':'urn:a/", "a", 4000, "/','$defs':{", "");
    char *schema = repeated(head, "'d@':{'$id':'d@'},", 100, "'z':{}}}", "");
    sampler_error error =
        compile_error(NULL, SAMPLER_JSON_SCHEMA, schema, OPTIONS(.max_work = 50000));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
    sampler_grammar_free(new_byte_grammar(SAMPLER_JSON_SCHEMA, schema, NULL));
    free(schema);
    free(head);
}

/* The definition has a long run of `filler`, and 2,000 schemas each read it afresh. */
static void check_each_use_is_work(const char *start, const char *filler, const char *end,
                                   const char *use)
{
    note_case("%s", start);
    char *definition = repeated(start, filler, 100000, end, "");
    char *head = repeated("{'$defs':{'a':", definition, 1, "},'prefixItems':[", "");
    char *schema = repeated(head, use, 2000, "{}]}", "");
    sampler_error error = compile_error(NULL, SAMPLER_JSON_SCHEMA, schema, OPTIONS(.max_work = 1));
    assert_status(error.status, SAMPLER_ERROR_LIMIT);
    free(schema);
    free(head);
    free(definition);
}

static void a_long_number_or_list_counts_as_work_in_each_use(void)
{
    const char *use = "{'$ref':'#/$defs/a','type':'integer','maxItems':@},";
    check_each_use_is_work("{'minimum':1.", "0", "}", use);
    check_each_use_is_work("{'multipleOf':2.", "0", "}", use);
    check_each_use_is_work("{'enum':[", "'',", "1]}", use);
}

static void long_or_many_keys_count_as_work_in_each_use(void)
{
    check_each_use_is_work("{'patternProperties':{'y':false},'properties':{'", "x", "':false}}",
                           "{'$ref':'#/$defs/a','type':'object','maxItems':@},");
    const char *use = "{'$ref':'#/$defs/a','type':'null','unevaluatedProperties':false},";
    check_each_use_is_work("{", "'x@':0,", "'z':0}", use);
    check_each_use_is_work("{'properties':{'", "x", "':false}}", use);
}

/* Counting the items before it, for each pointer, would take minutes. */
static void what_is_dropped_far_into_an_array_is_listed(void)
{
    char *head = repeated("{'$ref':'#/x/500000','x':[", "0,", 500000, "{'allOf':[", "");
    char *schema = repeated(head, "{'pattern':'(?<=a)'},", 20000, "{}]}]}", "");
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_JSON_SCHEMA, schema, OPTIONS(.lenient = true));
    assert_contains(sampler_grammar_dropped(grammar, 19999), "/x/500000/allOf/19999/pattern: ");
    sampler_grammar_free(grammar);
    free(schema);
    free(head);
}

static void every_allocation_may_fail(void)
{
    struct json_text schema = requote(
        "{'$id':'s://h/a','$defs':{'n':{'$id':'n','multipleOf':0.5,'maximum':9}},'properties':{"
        "'a\\n':{'$ref':'n'},'b':{'format':'date'},'c':{'uniqueItems':true},'d':{'$ref':'#'},"
        "'e':{'contains':{'const':[1,{'k':2}]}},'f':{'items':{'enum':[1,'x']},'uniqueItems':true}},"
        "'patternProperties':{'^x':{'pattern':'y','maxLength':3}},'dependencies':{'b':['c']},"
        "'oneOf':[{'required':['g']},{'additionalProperties':{'type':'string'}}]}");
    sampler_vocab *vocab = new_byte_vocab();
    bool was_refused = true;
    for (size_t request = 0; was_refused; request++) {
        struct heap heap;
        heap_init(&heap);
        heap.refuse_from = request;
        heap.refuse_to = request + 1;
        sampler_error error;
        const sampler_grammar_options *options =
            OPTIONS(.allocator = &heap.allocator, .lenient = true);
        sampler_grammar *grammar = sampler_grammar_new(vocab, SAMPLER_JSON_SCHEMA, schema.bytes,
                                                       strlen(schema.bytes), options, &error);
        was_refused = heap.refusals > 0;
        assert_int_equal(grammar == NULL, was_refused);
        if (was_refused)
            assert_status(error.status, SAMPLER_ERROR_NO_MEMORY);
        sampler_grammar_free(grammar);
        assert_int_equal(heap.live_bytes, 0);
    }
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(deep_schemas_need_little_stack),
        TEST(a_wide_union_with_tags_compiles),
        TEST(hundreds_of_keys_come_in_any_order),
        TEST(an_explosion_is_refused_or_in_lenient_mode_cut_short),
        TEST(a_long_base_counts_as_work_in_each_uri),
        TEST(a_long_number_or_list_counts_as_work_in_each_use),
        TEST(long_or_many_keys_count_as_work_in_each_use),
        TEST(what_is_dropped_far_into_an_array_is_listed),
        TEST(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
