/* A matcher under a budget of tokens. */
#include "support/grammar.h"
#include "support/heap.h"

enum { OPEN, CLOSE, CLOSE_TWICE, ONE, END };

static sampler_matcher *matcher_over(sampler_vocab *vocab, const char *gbnf,
                                     const sampler_grammar_options *options)
{
    sampler_matcher *matcher = new_gbnf_matcher(vocab, gbnf, options);
    sampler_vocab_free(vocab);
    return matcher;
}

static sampler_matcher *new_brackets(void)
{
    return matcher_over(new_vocab(STRINGS("[", "]", "]]", "1")),
                        "root ::= \"1\" | \"[\" root \"]\"", NULL);
}

static size_t least_budget(sampler_matcher *matcher)
{
    size_t least;
    assert_ok(sampler_matcher_least_budget(matcher, &least));
    return least;
}

/* Over the byte vocabulary. */
static size_t least_for(sampler_syntax syntax, const char *source)
{
    char room[512];
    note_case("%s", source);
    sampler_grammar *grammar =
        new_byte_grammar(syntax, with_double_quotes(source, room, sizeof room).bytes, NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    size_t least = least_budget(matcher);
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
    return least;
}

static void only_tokens_that_leave_room_are_allowed(void)
{
    sampler_matcher *matcher = new_brackets();
    assert_ok(sampler_matcher_finish_within(matcher, 4));
    accept_tokens(matcher, TOKENS(OPEN));
    assert_allowed(matcher, ONE);

    assert_ok(sampler_matcher_reset(matcher));
    assert_ok(sampler_matcher_finish_within(matcher, 5));
    accept_tokens(matcher, TOKENS(OPEN));
    assert_allowed(matcher, OPEN, ONE);
    accept_tokens(matcher, TOKENS(OPEN, ONE));
    assert_allowed(matcher, CLOSE_TWICE);
    assert_status(sampler_matcher_accept(matcher, CLOSE), SAMPLER_ERROR_REJECTED);
    assert_contains(sampler_matcher_error(matcher), "budget, of which 2 is left");
    accept_tokens(matcher, TOKENS(CLOSE_TWICE, END));
    assert_int_equal(least_budget(matcher), 0);
    assert_allowed(matcher, END);
    sampler_matcher_free(matcher);
}

static void a_small_budget_is_refused_and_changes_nothing(void)
{
    sampler_matcher *matcher = new_brackets();
    assert_status(sampler_matcher_finish_within(matcher, 0), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_finish_within(matcher, 1), SAMPLER_ERROR_INVALID);
    assert_contains(sampler_matcher_error(matcher), "the least is 2");
    assert_allowed(matcher, OPEN, ONE);

    assert_ok(sampler_matcher_finish_within(matcher, 2));
    assert_status(sampler_matcher_finish_within(matcher, 1), SAMPLER_ERROR_INVALID);
    assert_allowed(matcher, ONE);
    assert_ok(sampler_matcher_finish_within(matcher, SIZE_MAX));
    assert_allowed(matcher, OPEN, ONE);
    sampler_matcher_free(matcher);
}

static void null_is_refused(void)
{
    size_t least;
    sampler_matcher *matcher = new_brackets();
    assert_status(sampler_matcher_least_budget(matcher, NULL), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_least_budget(NULL, &least), SAMPLER_ERROR_INVALID);
    assert_status(sampler_matcher_finish_within(NULL, 9), SAMPLER_ERROR_INVALID);
    assert_false(sampler_matcher_was_hurried(NULL));
    sampler_matcher_free(matcher);
}

static void a_draft_is_valid_as_far_as_it_leaves_room(void)
{
    size_t valid;
    sampler_matcher *matcher = new_brackets();
    assert_ok(sampler_matcher_finish_within(matcher, 5));
    assert_ok(sampler_matcher_validate(matcher, TOKENS(OPEN, OPEN, ONE, CLOSE, CLOSE), &valid));
    assert_int_equal(valid, 3);
    assert_ok(sampler_matcher_validate(matcher, TOKENS(OPEN, OPEN, ONE, CLOSE_TWICE, END), &valid));
    assert_int_equal(valid, 5);
    sampler_matcher_free(matcher);
}

static void the_budget_follows_rollback_clone_and_reset(void)
{
    sampler_matcher *matcher = new_brackets();
    assert_ok(sampler_matcher_finish_within(matcher, 4));
    assert_allowed(matcher, OPEN, ONE);
    assert_false(sampler_matcher_was_hurried(matcher));
    accept_tokens(matcher, TOKENS(OPEN));
    assert_allowed(matcher, ONE);
    accept_tokens(matcher, TOKENS(ONE));

    sampler_matcher *clone = sampler_matcher_clone(matcher);
    assert_ok(sampler_matcher_rollback(clone, 1));
    assert_true(sampler_matcher_was_hurried(clone));
    assert_allowed(clone, ONE);
    assert_ok(sampler_matcher_rollback(clone, 1));
    assert_false(sampler_matcher_was_hurried(clone));
    assert_allowed(clone, OPEN, ONE);

    assert_ok(sampler_matcher_reset(matcher));
    assert_false(sampler_matcher_was_hurried(matcher));
    accept_tokens(matcher, TOKENS(OPEN, OPEN, OPEN, OPEN, OPEN));
    sampler_matcher_free(clone);
    sampler_matcher_free(matcher);
}

static void a_rollback_to_before_the_budget_keeps_its_last_place(void)
{
    sampler_matcher *matcher = new_brackets();
    accept_tokens(matcher, TOKENS(OPEN, ONE));
    assert_ok(sampler_matcher_finish_within(matcher, 2));
    assert_ok(sampler_matcher_rollback(matcher, 1));
    assert_allowed(matcher, ONE);
    sampler_matcher_free(matcher);
}

/* The plan spells the shortest text, "ab", which here takes more tokens than "long". */
static void a_budget_that_has_become_too_small_still_ends_the_output(void)
{
    enum { A, B, LONG, STOP };
    sampler_matcher *matcher =
        matcher_over(new_vocab(STRINGS("a", "b", "long")), "root ::= \"ab\" | \"long\"", NULL);
    assert_int_equal(least_budget(matcher), 3);
    accept_tokens(matcher, TOKENS(LONG));
    assert_ok(sampler_matcher_finish_within(matcher, 1));
    assert_ok(sampler_matcher_rollback(matcher, 1));
    assert_allowed(matcher, A, LONG);
    accept_tokens(matcher, TOKENS(A, B, STOP));
    sampler_matcher_free(matcher);
}

static void the_least_budget_is_exact_over_single_bytes(void)
{
    assert_int_equal(least_for(SAMPLER_REGEX, "(ab|c){1000}é?"), 1001);
    assert_int_equal(least_for(SAMPLER_REGEX, "[é-ü]{3}"), 7);
    assert_int_equal(least_for(SAMPLER_REGEX, "a{2000000000}"), 2000000001);
    assert_int_equal(least_for(SAMPLER_GBNF, "root ::= root 'x' | a\n a ::= '(' root ')' | 'abcd'"),
                     5);
    assert_int_equal(least_for(SAMPLER_JSON_SCHEMA, "{'type': 'integer', 'minimum': 1000}"), 5);
    assert_int_equal(least_for(SAMPLER_JSON_SCHEMA, "{'type': 'string', 'format': 'uuid'}"), 39);
    assert_int_equal(
        least_for(SAMPLER_JSON_SCHEMA, "{'type': 'integer', 'minimum': 1, 'multipleOf': 1000003}"),
        8);
    assert_int_equal(least_for(SAMPLER_JSON_SCHEMA,
                               "{'type': 'string', 'pattern': '^(abc)+$', 'minLength': 999}"),
                     1002);
    assert_int_equal(least_for(SAMPLER_JSON_SCHEMA,
                               "{'type': 'object', 'minProperties': 2, 'required': ['needed'], "
                               "'properties': {'long': {}, 'x': {}, 'needed': {}}, "
                               "'additionalProperties': false}"),
                     sizeof "{'x':0,'needed':0}");
}

static void a_token_that_commits_to_much_is_removed_early(void)
{
    const char *schema = "{\"properties\": {\"a\": {\"type\": \"string\", \"minLength\": 5000}}}";
    sampler_grammar *grammar =
        new_byte_grammar(SAMPLER_JSON_SCHEMA, schema, OPTIONS(.no_extra_keys = true));
    sampler_matcher *matcher = new_matcher(grammar);
    accept_bytes(matcher, "{");
    assert_ok(sampler_matcher_finish_within(matcher, 5000 + sizeof "'a':''}"));
    assert_ok(sampler_matcher_check(matcher, '"'));
    assert_ok(sampler_matcher_finish_within(matcher, 4999 + sizeof "'a':''}"));
    assert_allowed(matcher, '\t', '\n', '\r', ' ', '}');
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
}

static void a_long_run_is_planned_in_long_tokens(void)
{
    sampler_matcher *matcher =
        matcher_over(new_vocab(STRINGS("a", "z", "zzzzzzzzzz")), "root ::= [a-z]{1000}", NULL);
    assert_int_equal(least_budget(matcher), 101);
    sampler_matcher_free(matcher);
}

/* So many tokens start with "a" that they are judged together, but one stops inside a character. */
static void an_unfinished_character_needs_its_bytes(void)
{
    enum { FIRST_WORD = BYTE_VOCAB_SIZE, CUT_WORD = FIRST_WORD + 80, COUNT };
    char bytes[COUNT][2];
    sampler_piece pieces[COUNT];
    for (size_t token = 0; token < COUNT; token++) {
        bool is_word = token >= FIRST_WORD;
        bytes[token][0] = is_word ? 'a' : (char)token;
        bytes[token][1] = (char)(token == CUT_WORD ? 0xF1 : token - FIRST_WORD + '#');
        pieces[token] =
            (sampler_piece){bytes[token], 1U + is_word, token == BYTE_END ? SAMPLER_PIECE_END : 0};
    }
    sampler_matcher *matcher =
        matcher_over(new_vocab_of_pieces(pieces, COUNT), "root ::= [^\"]{0,500} \"\\\"\"", NULL);
    for (size_t budget = 2; budget <= 6; budget++) {
        uint32_t bits[COUNT / 32 + 1];
        assert_ok(sampler_matcher_finish_within(matcher, budget));
        assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
        assert_int_equal(mask_has(bits, FIRST_WORD), budget >= 3);
        assert_int_equal(mask_has(bits, CUT_WORD), budget >= 6);
    }
    sampler_matcher_free(matcher);
}

static void the_plan_keeps_to_what_the_vocabulary_can_spell(void)
{
    size_t least;
    const char *gbnf = "root ::= \"true\" | \"false\"";
    sampler_matcher *matcher = matcher_over(new_vocab(STRINGS("fal", "se")), gbnf, NULL);
    assert_int_equal(least_budget(matcher), 3);
    sampler_matcher_free(matcher);

    matcher = matcher_over(new_vocab(STRINGS("fal")), gbnf, NULL);
    assert_status(sampler_matcher_least_budget(matcher, &least), SAMPLER_ERROR_NO_CANDIDATE);
    assert_status(sampler_matcher_finish_within(matcher, SIZE_MAX), SAMPLER_ERROR_NO_CANDIDATE);
    sampler_matcher_free(matcher);
}

static void own_end_tokens_end_the_output_and_spell_nothing(void)
{
    sampler_vocab *vocab = new_vocab_of_pieces((sampler_piece[]){PIECE("a", 0), PIECE("b", 0)}, 2);
    sampler_matcher *matcher = matcher_over(vocab, "root ::= \"a\" | \"bbb\"", NULL);
    assert_status(sampler_matcher_finish_within(matcher, 9), SAMPLER_ERROR_UNSUPPORTED);
    sampler_matcher *other = sampler_matcher_clone(matcher);
    assert_ok(sampler_matcher_set_end_tokens(matcher, TOKENS(0)));
    assert_ok(sampler_matcher_set_end_tokens(other, TOKENS(1)));
    assert_int_equal(least_budget(matcher), 4);
    assert_int_equal(least_budget(other), 2);
    sampler_matcher_free(other);
    sampler_matcher_free(matcher);
}

static void an_end_token_in_a_literal_counts_only_at_the_end(void)
{
    const sampler_piece pieces[] = {PIECE("a", 0), PIECE("<", 0), PIECE(">", 0),
                                    PIECE("<>", SAMPLER_PIECE_SPECIAL | SAMPLER_PIECE_END)};
    sampler_matcher *matcher =
        matcher_over(new_vocab_of_pieces(pieces, COUNT_OF(pieces)), "root ::= \"a<>\"", NULL);
    assert_int_equal(least_budget(matcher), 2);
    sampler_matcher_free(matcher);

    matcher =
        matcher_over(new_vocab_of_pieces(pieces, COUNT_OF(pieces)), "root ::= \"<>\" \"a\"", NULL);
    assert_int_equal(least_budget(matcher), 4);
    assert_status(sampler_matcher_finish_within(matcher, 3), SAMPLER_ERROR_INVALID);
    sampler_matcher_free(matcher);
}

static void a_late_start_is_not_triggered_without_room(void)
{
    enum { A, GO, X, STOP };
    sampler_trigger trigger = {SAMPLER_TRIGGER_TOKEN, SAMPLER_TRIGGER_MARKER, .token = GO};
    for (int hold_end = 0; hold_end < 2; hold_end++) {
        sampler_matcher *matcher =
            matcher_over(new_vocab(STRINGS("a", "go", "x")), "root ::= \"xx\"",
                         OPTIONS(.triggers = &trigger, .trigger_count = 1, .hold_end = hold_end));
        assert_int_equal(least_budget(matcher), hold_end ? 4 : 1);
        assert_ok(sampler_matcher_finish_within(matcher, hold_end ? 4 : 3));
        if (hold_end)
            assert_allowed(matcher, GO);
        else
            assert_allowed(matcher, A, X, STOP);
        sampler_matcher_free(matcher);
    }
}

/* The plain mask is cheap here, and so is the plan. The plan after the b is not. */
static void running_out_of_work_leaves_the_plan(void)
{
    enum { A, B, C, STOP };
    sampler_matcher *matcher =
        matcher_over(new_vocab(STRINGS("a", "b", "c")), "root ::= \"a\" | \"cc\" | \"b\"{9000}",
                     OPTIONS(.max_work = 20000));
    assert_ok(sampler_matcher_finish_within(matcher, 50));
    assert_allowed(matcher, A);
    accept_tokens(matcher, TOKENS(A, STOP));
    sampler_matcher_free(matcher);

    matcher =
        matcher_over(new_vocab(STRINGS("b")), "root ::= \"b\"{9000}", OPTIONS(.max_work = 20000));
    assert_status(sampler_matcher_finish_within(matcher, 50), SAMPLER_ERROR_LIMIT);
    sampler_matcher_free(matcher);
}

static void a_warm_step_does_not_allocate(void)
{
    struct heap heap;
    heap_init(&heap);
    sampler_matcher *matcher =
        matcher_over(new_byte_vocab(), "root ::= \"[\" ([a-z]+ | root) \"]\"",
                     OPTIONS(.allocator = &heap.allocator, .cache_bytes = ROOMY_CACHE));
    for (int round = 0; round < 2; round++) {
        uint32_t bits[BYTE_VOCAB_SIZE / 32 + 1];
        assert_ok(sampler_matcher_finish_within(matcher, sizeof "[[abc]]"));
        for (const char *text = "[[abc]]"; *text; text++) {
            assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
            assert_ok(sampler_matcher_accept(matcher, *text));
        }
        assert_true(sampler_matcher_was_hurried(matcher));
        assert_ok(sampler_matcher_reset(matcher));
        heap_refuse_all(&heap);
    }
    assert_int_equal(heap.refusals, 0);
    sampler_matcher_free(matcher);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_tokens_that_leave_room_are_allowed),
        TEST(a_small_budget_is_refused_and_changes_nothing),
        TEST(null_is_refused),
        TEST(a_draft_is_valid_as_far_as_it_leaves_room),
        TEST(the_budget_follows_rollback_clone_and_reset),
        TEST(a_rollback_to_before_the_budget_keeps_its_last_place),
        TEST(a_budget_that_has_become_too_small_still_ends_the_output),
        TEST(the_least_budget_is_exact_over_single_bytes),
        TEST(a_token_that_commits_to_much_is_removed_early),
        TEST(a_long_run_is_planned_in_long_tokens),
        TEST(an_unfinished_character_needs_its_bytes),
        TEST(the_plan_keeps_to_what_the_vocabulary_can_spell),
        TEST(own_end_tokens_end_the_output_and_spell_nothing),
        TEST(an_end_token_in_a_literal_counts_only_at_the_end),
        TEST(a_late_start_is_not_triggered_without_room),
        TEST(running_out_of_work_leaves_the_plan),
        TEST(a_warm_step_does_not_allocate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
