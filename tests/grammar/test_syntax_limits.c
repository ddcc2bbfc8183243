/* GBNF and regexes at their limits: deep on a small stack, large, and short of memory. */
#include "support/grammar.h"
#include "support/heap.h"

#include <pthread.h>
#include <stdio.h>

struct compilation {
    sampler_syntax syntax;
    const char *source;
    const sampler_grammar_options *options;
    const sampler_vocab *vocab;
    sampler_grammar *grammar;
    sampler_error error;
};

static void *compile(void *argument)
{
    struct compilation *job = argument;
    job->grammar = sampler_grammar_new(job->vocab, job->syntax, job->source, strlen(job->source),
                                       job->options, &job->error);
    return NULL;
}

static struct compilation compile_on_small_stack(sampler_syntax syntax, const char *source,
                                                 const sampler_grammar_options *options)
{
    sampler_vocab *vocab = new_byte_vocab();
    struct compilation job = {
        .syntax = syntax, .source = source, .options = options, .vocab = vocab};
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 256 * 1024), 0);
    assert_int_equal(pthread_create(&thread, &attributes, compile, &job), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    sampler_vocab_free(vocab);
    return job;
}

static void check_compiled(struct compilation job, const char *matched, const char *refused)
{
    if (!job.grammar)
        fail_msg("%s", job.error.message);
    assert_matches(job.grammar, matched);
    assert_no_match(job.grammar, refused);
    sampler_grammar_free(job.grammar);
}

static void check_too_deep(struct compilation job)
{
    assert_null(job.grammar);
    assert_status(job.error.status, SAMPLER_ERROR_LIMIT);
    assert_contains(job.error.message, "groups nest more than 256 deep");
}

/* The head, `depth` openings, the core and `depth` closings, to be given to free(). */
static char *nest(const char *head, const char *opening, const char *core, const char *closing,
                  size_t depth)
{
    size_t size = strlen(head) + strlen(core) + depth * (strlen(opening) + strlen(closing)) + 1;
    char *text = new_array(size, 1);
    char *next = text + sprintf(text, "%s", head);
    for (size_t i = 0; i < depth; i++)
        next += sprintf(next, "%s", opening);
    next += sprintf(next, "%s", core);
    for (size_t i = 0; i < depth; i++)
        next += sprintf(next, "%s", closing);
    return text;
}

static const size_t depths[] = {SAMPLER_MAX_NESTING, SAMPLER_MAX_NESTING + 1, 100000};

static void check_nesting(struct compilation job, size_t depth)
{
    note_case("depth %zu", depth);
    if (depth <= SAMPLER_MAX_NESTING)
        check_compiled(job, "aab", "aax");
    else
        check_too_deep(job);
}

static void gbnf_nests_up_to_the_limit(void)
{
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        char *source = nest("root ::= ", "(\"a\" ", "\"c\"", " | \"b\")?", depths[i]);
        check_nesting(compile_on_small_stack(SAMPLER_GBNF, source, NULL), depths[i]);
        free(source);
    }
}

static void a_regex_nests_up_to_the_limit(void)
{
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        char *source = nest("", "(a", "c", "|b$)?", depths[i]);
        check_nesting(compile_on_small_stack(SAMPLER_REGEX, source, NULL), depths[i]);
        free(source);
    }
}

static void a_trigger_nests_up_to_the_limit(void)
{
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        char *regex = nest("", "(?:", "aa", "|c){1}", depths[i]);
        sampler_trigger trigger = {.kind = SAMPLER_TRIGGER_REGEX, .text = {regex, strlen(regex)}};
        const sampler_grammar_options *options = OPTIONS(.triggers = &trigger, .trigger_count = 1);
        check_nesting(compile_on_small_stack(SAMPLER_REGEX, "aab", options), depths[i]);
        free(regex);
    }
}

static void long_flat_texts_need_no_stack(void)
{
    enum { LENGTH = 50000 };
    char *source = nest("root ::= \"b\" | ", "[ac] ", "\"d\"", "?", LENGTH);
    check_compiled(compile_on_small_stack(SAMPLER_GBNF, source, NULL), "b", "ac");
    free(source);

    source = nest("", "[ac]", "", "|b", LENGTH);
    check_compiled(compile_on_small_stack(SAMPLER_REGEX, source, NULL), "b", "ac");
    free(source);
}

static void many_rules_keep_their_names_apart(void)
{
    enum { RULES = 20000, LINE = 48 };
    char *source = new_array(RULES + 1, LINE);
    char *next = source + sprintf(source, "root ::= r0 r7777 r%d\n", RULES - 1);
    for (int i = 0; i < RULES; i++)
        next += sprintf(next, "r%d ::= \"<%d>\"\n", i, i);
    check_compiled(compile_on_small_stack(SAMPLER_GBNF, source, NULL), "<0><7777><19999>", "<0>");
    free(source);
}

/* Refuses each request in turn, until compiling makes no more of them. */
static void check_survives_refusals(sampler_syntax syntax, const char *source, const char *regex,
                                    const char *matched)
{
    sampler_vocab *vocab = new_byte_vocab();
    sampler_trigger trigger = {.kind = SAMPLER_TRIGGER_REGEX, .text = {regex, strlen(regex)}};
    struct heap heap;
    size_t request = 0;
    do {
        note_case("request %zu", request);
        heap_init(&heap);
        heap.refuse_from = request++;
        heap.refuse_to = request;
        struct compilation job = {.syntax = syntax, .source = source, .vocab = vocab};
        job.options =
            OPTIONS(.allocator = &heap.allocator, .triggers = &trigger, .trigger_count = 1);
        compile(&job);
        heap_refuse_none(&heap);

        if (job.grammar || heap.refusals == 0)
            check_compiled(job, matched, "a?");
        else
            assert_status(job.error.status, SAMPLER_ERROR_NO_MEMORY);
        assert_int_equal(heap.live_bytes, 0);
    } while (heap.refusals > 0);
    assert_true(request > 1);
    sampler_vocab_free(vocab);
}

static void any_allocation_may_fail(void)
{
    char source[2048] = "root ::= \"a\" (r0 | [^a-z?]{2,3} | <[1,3-5]>)+\nr40 ::= \"b\"\n";
    for (int i = 0; i < 40; i++)
        (void)sprintf(source + strlen(source), "r%d ::= \"b\" | \"c\" r%d\n", i, i + 1);
    check_survives_refusals(SAMPLER_GBNF, source, "(a)", "accb");
    check_survives_refusals(SAMPLER_REGEX, "(?!ab)(^a|\\p{Lu}){1,3}[^\\W\\d]$", "x?(a)|(y)+|^z",
                            "aÉb");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(gbnf_nests_up_to_the_limit),        TEST(a_regex_nests_up_to_the_limit),
        TEST(a_trigger_nests_up_to_the_limit),   TEST(long_flat_texts_need_no_stack),
        TEST(many_rules_keep_their_names_apart), TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
