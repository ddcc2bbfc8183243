/* Special tokens in literals and triggers, and the end tokens of one matcher. */
#include "support/grammar.h"

#include <stdio.h>

#define TRIGGER(kind, literal, flags)                                                              \
    .triggers = &(sampler_trigger){kind, flags, .text = TEXT(literal)}, .trigger_count = 1

/* The tokens after the 256 bytes. */
enum { END = 256, OPEN, OPEN_AGAIN, SHUT, OTHER, CALL, BARS, VOCAB_SIZE };

static sampler_vocab *new_special_vocab(void)
{
    char bytes[256];
    sampler_piece pieces[VOCAB_SIZE] = {
        [END] = PIECE("</s>", SAMPLER_PIECE_SPECIAL | SAMPLER_PIECE_END),
        [OPEN] = PIECE("<|open|>", SAMPLER_PIECE_SPECIAL),
        [OPEN_AGAIN] = PIECE("<|open|>", SAMPLER_PIECE_SPECIAL),
        [SHUT] = PIECE("<|shut|>", SAMPLER_PIECE_SPECIAL),
        [OTHER] = PIECE("<|other|>", SAMPLER_PIECE_SPECIAL),
        [CALL] = PIECE("<|call|>", SAMPLER_PIECE_SPECIAL | SAMPLER_PIECE_END),
        [BARS] = PIECE("|><|", SAMPLER_PIECE_SPECIAL),
    };
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (char)i;
        pieces[i] = (sampler_piece){&bytes[i], 1, 0};
    }
    return new_vocab_of_pieces(pieces, VOCAB_SIZE);
}

static sampler_matcher *new_special_matcher(sampler_syntax syntax, const char *source,
                                            const sampler_grammar_options *options)
{
    sampler_vocab *vocab = new_special_vocab();
    sampler_grammar *grammar = new_grammar(vocab, syntax, source, options);
    sampler_matcher *matcher = new_matcher(grammar);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    return matcher;
}

/* Whether the token is allowed, on which the mask and the check must agree. */
static bool allows(sampler_matcher *matcher, sampler_token token)
{
    uint32_t bits[VOCAB_SIZE / 32 + 1];
    assert_ok(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)));
    bool is_allowed = sampler_matcher_check(matcher, token) == SAMPLER_OK;
    assert_int_equal(mask_has(bits, (size_t)token), is_allowed);
    return is_allowed;
}

/* ---- Literals ------------------------------------------------------------------------------- */

static void a_literal_allows_the_tokens_that_it_spells(void)
{
    sampler_matcher *matcher =
        new_special_matcher(SAMPLER_GBNF, "root ::= \"é<|open|>\" [a-z] \"<|shut|>!\"", NULL);
    accept_bytes(matcher, "é");
    assert_allowed(matcher, '<', OPEN, OPEN_AGAIN);
    accept_tokens(matcher, TOKENS(OPEN_AGAIN, 'a'));
    assert_allowed(matcher, '<', SHUT);
    accept_tokens(matcher, TOKENS(SHUT, '!'));
    assert_allowed(matcher, END, CALL);

    assert_ok(sampler_matcher_reset(matcher));
    accept_bytes(matcher, "é<|open|>a<|shut|>!");
    assert_true(sampler_matcher_can_end(matcher));
    sampler_matcher_free(matcher);
}

static void spellings_may_overlap(void)
{
    sampler_matcher *matcher =
        new_special_matcher(SAMPLER_GBNF, "root ::= \"<|open|><|shut|>\"", NULL);
    accept_bytes(matcher, "<|open");
    assert_allowed(matcher, '|', BARS);
    accept_tokens(matcher, TOKENS(BARS));
    assert_allowed(matcher, 's');
    sampler_matcher_free(matcher);
}

static void only_a_whole_spelling_in_one_literal_counts(void)
{
    static const struct {
        sampler_syntax syntax;
        const char *source;
    } grammars[] = {
        {SAMPLER_GBNF, "root ::= \"<|open\" \"|>\""},
        {SAMPLER_GBNF, "root ::= \"<|open|\""},
        {SAMPLER_GBNF, "root ::= [<] [a-z<>|]*"},
        {SAMPLER_REGEX, "<\\|open\\|>"},
    };
    for (size_t i = 0; i < COUNT_OF(grammars); i++) {
        note_case("%s", grammars[i].source);
        sampler_matcher *matcher =
            new_special_matcher(grammars[i].syntax, grammars[i].source, NULL);
        assert_allowed(matcher, '<');
        sampler_matcher_free(matcher);
    }
}

static void a_users_text_stays_text(void)
{
    sampler_matcher *matcher =
        new_special_matcher(SAMPLER_JSON_SCHEMA, "{\"const\": \"<|open|>\"}", NULL);
    accept_bytes(matcher, "\"");
    assert_false(allows(matcher, OPEN));
    accept_bytes(matcher, "<|open|>\"");
    sampler_matcher_free(matcher);

    sampler_vocab *vocab = new_special_vocab();
    sampler_grammar *grammar = sampler_grammar_new_choice(vocab, &TEXT("<|open|>"), 1, NULL, NULL);
    matcher = new_matcher(grammar);
    assert_allowed(matcher, '<');
    sampler_matcher_free(matcher);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
}

static void an_option_keeps_literals_as_text(void)
{
    sampler_matcher *matcher = new_special_matcher(SAMPLER_GBNF, "root ::= \"<|open|>\"",
                                                   OPTIONS(.literals_are_text = true));
    assert_allowed(matcher, '<');
    sampler_matcher_free(matcher);
}

static void a_spelt_end_token_must_complete_the_output(void)
{
    sampler_matcher *matcher = new_special_matcher(
        SAMPLER_GBNF, "root ::= \"a<|call|>\" | \"b<|call|>\" \"c\" | \"d\" !<[0]>", NULL);
    accept_bytes(matcher, "a");
    assert_allowed(matcher, '<', CALL);
    assert_false(sampler_matcher_can_end(matcher));
    accept_tokens(matcher, TOKENS(CALL));
    assert_true(sampler_matcher_has_ended(matcher));

    assert_ok(sampler_matcher_reset(matcher));
    accept_bytes(matcher, "b");
    assert_allowed(matcher, '<');

    assert_ok(sampler_matcher_reset(matcher));
    accept_bytes(matcher, "d");
    assert_true(allows(matcher, OTHER));
    assert_false(allows(matcher, CALL));
    sampler_matcher_free(matcher);
}

static void past_the_limit_a_spelling_is_only_text(void)
{
    enum { COUNT = SAMPLER_MAX_TOKEN_RANGES + 1, WIDTH = 6 };
    static char spellings[COUNT][WIDTH + 1];
    static char source[16 + COUNT * (WIDTH + 3)] = "root ::=";
    static sampler_piece pieces[COUNT + 1] = {[COUNT] = {"<", 1, 0}};
    size_t length = strlen(source);
    for (int i = 0; i < COUNT; i++) {
        snprintf(spellings[i], sizeof spellings[i], "<%04d>", i);
        pieces[i] = (sampler_piece){spellings[i], WIDTH, SAMPLER_PIECE_SPECIAL};
        length += (size_t)snprintf(source + length, sizeof source - length, "%s\"%s\"",
                                   i ? "|" : " ", spellings[i]);
    }
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    sampler_matcher *matcher = new_gbnf_matcher(vocab, source, NULL);
    assert_ok(sampler_matcher_check(matcher, COUNT - 2));
    assert_int_equal(sampler_matcher_check(matcher, COUNT - 1), SAMPLER_ERROR_REJECTED);
    assert_ok(sampler_matcher_check(matcher, COUNT));
    sampler_matcher_free(matcher);
    sampler_vocab_free(vocab);
}

/* ---- Triggers ------------------------------------------------------------------------------- */

static void a_special_token_fires_a_string_trigger(void)
{
    sampler_matcher *matcher =
        new_special_matcher(SAMPLER_GBNF, "root ::= \"<|open|>\\n1\"",
                            OPTIONS(TRIGGER(SAMPLER_TRIGGER_STRING, "<|open|>\n", 0)));
    accept_tokens(matcher, TOKENS('a', OPEN, OTHER, '\n', OPEN, 'a', '\n'));
    assert_true(allows(matcher, 'a') && allows(matcher, OTHER) && allows(matcher, OPEN));
    accept_tokens(matcher, TOKENS(OPEN, '\n'));
    assert_allowed(matcher, '1');
    sampler_matcher_free(matcher);
}

static void a_special_token_fires_a_regex_trigger_that_spells_it(void)
{
    sampler_matcher *matcher = new_special_matcher(
        SAMPLER_GBNF, "root ::= \"<|shut|>\" \"b\"+ \"c1\"",
        OPTIONS(TRIGGER(SAMPLER_TRIGGER_REGEX, "<\\|open\\|>a*(<\\|shut\\|>b+c)", 0)));
    accept_tokens(matcher, TOKENS(OPEN, 'a', 'a', SHUT, 'b', 'b'));
    assert_true(allows(matcher, 'x'));
    accept_tokens(matcher, TOKENS('c'));
    assert_allowed(matcher, '1');
    sampler_matcher_free(matcher);
}

static void a_trigger_that_the_grammar_cannot_read_is_refused(void)
{
    sampler_matcher *matcher = new_special_matcher(
        SAMPLER_REGEX, "<\\|open\\|>1", OPTIONS(TRIGGER(SAMPLER_TRIGGER_STRING, "<|open|>", 0)));
    assert_false(allows(matcher, OPEN));
    assert_true(allows(matcher, OTHER));
    sampler_matcher_free(matcher);
}

/* ---- A matcher's own end tokens -------------------------------------------------------------- */

static void an_own_end_token_is_held_until_the_end(void)
{
    sampler_matcher *matcher = new_special_matcher(SAMPLER_REGEX, "a[;b]", NULL);
    sampler_matcher *other = sampler_matcher_clone(matcher);
    assert_ok(sampler_matcher_set_end_tokens(matcher, TOKENS(OTHER, ';', ';')));
    accept_bytes(matcher, "a");
    assert_allowed(matcher, 'b');
    assert_int_equal(sampler_matcher_accept(matcher, ';'), SAMPLER_ERROR_REJECTED);
    assert_contains(sampler_matcher_error(matcher), "is an end token");
    accept_bytes(other, "a;");
    sampler_matcher_free(other);

    other = sampler_matcher_clone(matcher);
    accept_bytes(other, "b");
    assert_allowed(other, ';', END, OTHER, CALL);
    size_t valid = 0;
    assert_ok(sampler_matcher_validate(other, TOKENS(';', END), &valid));
    assert_int_equal(valid, 1);
    accept_bytes(other, ";");
    assert_true(sampler_matcher_has_ended(other));
    sampler_matcher_free(other);

    assert_ok(sampler_matcher_set_end_tokens(matcher, NULL, 0));
    assert_allowed(matcher, ';', 'b');
    sampler_matcher_free(matcher);
}

static void an_own_end_token_may_be_a_literals_last(void)
{
    sampler_matcher *matcher =
        new_special_matcher(SAMPLER_GBNF, "root ::= \"<|shut|>a<|shut|>\"", NULL);
    assert_ok(sampler_matcher_set_end_tokens(matcher, TOKENS(SHUT)));
    assert_allowed(matcher, '<');
    accept_bytes(matcher, "<|shut|>a");
    assert_allowed(matcher, '<', SHUT);
    accept_tokens(matcher, TOKENS(SHUT));
    assert_true(sampler_matcher_has_ended(matcher));
    sampler_matcher_free(matcher);
}

static void a_dead_end_names_the_end_token_that_causes_it(void)
{
    sampler_matcher *matcher = new_special_matcher(SAMPLER_REGEX, ";a", NULL);
    assert_ok(sampler_matcher_set_end_tokens(matcher, TOKENS(';')));
    uint32_t bits[VOCAB_SIZE / 32 + 1];
    assert_int_equal(sampler_matcher_mask(matcher, bits, COUNT_OF(bits)),
                     SAMPLER_ERROR_NO_CANDIDATE);
    assert_contains(sampler_matcher_error(matcher), "token 59 could continue the text");
    sampler_matcher_free(matcher);
}

static void wrong_end_tokens_change_nothing(void)
{
    sampler_matcher *matcher = new_special_matcher(SAMPLER_REGEX, "[ab]", NULL);
    assert_ok(sampler_matcher_set_end_tokens(matcher, TOKENS('a')));
    assert_int_equal(sampler_matcher_set_end_tokens(matcher, TOKENS('b', VOCAB_SIZE)),
                     SAMPLER_ERROR_INVALID);
    assert_int_equal(sampler_matcher_set_end_tokens(matcher, TOKENS(-1)), SAMPLER_ERROR_INVALID);
    assert_int_equal(sampler_matcher_set_end_tokens(matcher, NULL, 1), SAMPLER_ERROR_INVALID);
    assert_int_equal(sampler_matcher_set_end_tokens(NULL, TOKENS('b')), SAMPLER_ERROR_INVALID);
    assert_allowed(matcher, 'b');
    sampler_matcher_free(matcher);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_literal_allows_the_tokens_that_it_spells),
        TEST(spellings_may_overlap),
        TEST(only_a_whole_spelling_in_one_literal_counts),
        TEST(a_users_text_stays_text),
        TEST(an_option_keeps_literals_as_text),
        TEST(a_spelt_end_token_must_complete_the_output),
        TEST(past_the_limit_a_spelling_is_only_text),
        TEST(a_special_token_fires_a_string_trigger),
        TEST(a_special_token_fires_a_regex_trigger_that_spells_it),
        TEST(a_trigger_that_the_grammar_cannot_read_is_refused),
        TEST(an_own_end_token_is_held_until_the_end),
        TEST(an_own_end_token_may_be_a_literals_last),
        TEST(a_dead_end_names_the_end_token_that_causes_it),
        TEST(wrong_end_tokens_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
