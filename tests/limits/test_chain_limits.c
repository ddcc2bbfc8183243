/* The limits of chains and requests. Those that take gigabytes to reach are in test_large.c. */
#include "limits/caps.h"
#include "limits/texts.h"
#include "support/heap.h"

#include <stdio.h>

static void the_largest_vocabulary_is_drawn_from_evenly(void)
{
    float *zeros = new_array(SAMPLER_MAX_VOCAB, sizeof *zeros);
    sampler_chain *large = new_chain(SAMPLER_MAX_VOCAB, 3, "");
    sampler_chain *small = new_chain(256, 3, "");
    sampler_token token = draw(large, zeros, SAMPLER_MAX_VOCAB);
    assert_int_equal(token / (SAMPLER_MAX_VOCAB / 256), draw(small, zeros, 256));
    sampler_chain_free(small);
    sampler_chain_free(large);

    assert_ok(sampler_softmax(zeros, SAMPLER_MAX_VOCAB, zeros));
    assert_near(zeros[SAMPLER_MAX_VOCAB - 1] * SAMPLER_MAX_VOCAB, 1, 1e-5);
    free(zeros);
}

static void one_more_token_is_refused(void)
{
    enum { TOO_MANY = SAMPLER_MAX_VOCAB + 1 };
    sampler_error errors[4];
    assert_null(sampler_chain_new_with(TOO_MANY, 0, NULL, NULL, &errors[0]));
    assert_null(sampler_workspace_new(TOO_MANY, NULL, &errors[1]));
    assert_null(sampler_stage_parse("greedy", TOO_MANY, NULL, &errors[2]));
    assert_null(
        sampler_chain_new_from_request(TOO_MANY, SAMPLER_PRESET_OPENAI, "{}", 2, NULL, &errors[3]));
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        assert_status(errors[i].status, SAMPLER_ERROR_LIMIT);

    float *zeros = new_array(TOO_MANY, sizeof *zeros);
    assert_status(sampler_softmax(zeros, TOO_MANY, zeros), SAMPLER_ERROR_LIMIT);
    assert_status(sampler_log_softmax(zeros, TOO_MANY, zeros), SAMPLER_ERROR_LIMIT);
    free(zeros);
}

/* Only the oldest tokens of the history speak against token 1, which is the best. */
static void penalties_see_a_history_of_a_million_tokens(void)
{
    enum { LENGTH = 1 << 20 };
    static const char *const texts[] = {
        "repetition(9, last_n=-1) | greedy", "freq_presence(0, 9, last_n=-1) | greedy",
        "dry(9) | greedy", "no_repeat_ngram(3, last_n=-1) | greedy"};
    sampler_token *history = new_array(LENGTH, sizeof *history);
    history[2] = 1;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        note_case("%s", texts[i]);
        sampler_chain *chain = new_chain(3, 0, texts[i]);
        assert_ok(sampler_chain_prompt(chain, history, LENGTH));
        assert_int_equal(draw_and_accept(chain, FLOATS(0, 2, 1)), 2);
        sampler_chain_free(chain);
    }
    free(history);
}

static void stages_side_by_side_are_limited(void)
{
    char *text = expand("`top_k(1) | `top_k(1)", SAMPLER_MAX_STAGES - 1);
    sampler_chain *chain = new_chain(2, 0, text);
    assert_refused(chain, sampler_chain_add_dist(chain), SAMPLER_ERROR_LIMIT, "4096");
    assert_status(sampler_chain_parse(chain, "dist"), SAMPLER_ERROR_LIMIT);
    assert_int_equal(draw(chain, FLOATS(0, 1)), 1);
    sampler_chain_free(chain);
    free(text);
}

static void check_nesting(const char *template)
{
    note_case("%s", template);
    char *deepest = expand(template, SAMPLER_MAX_NESTING);
    sampler_chain *deep = new_chain(2, 0, deepest);
    sampler_chain *clone = sampler_chain_clone(deep);
    assert_int_equal(draw_and_accept(clone, FLOATS(0, 1)), 1);
    assert_ok(sampler_chain_rollback(clone, 1));
    assert_ok(sampler_chain_copy(clone, deep));
    assert_non_null(sampler_chain_find(clone, "top_k"));
    assert_stages(clone, deepest);

    sampler_chain *chain = new_chain(2, 0, "");
    assert_refused(chain, sampler_chain_add_chain(chain, deep), SAMPLER_ERROR_LIMIT, "256");
    const size_t too_deep[] = {SAMPLER_MAX_NESTING + 1, 1000000};
    for (size_t i = 0; i < COUNT_OF(too_deep); i++) {
        char *text = expand(template, too_deep[i]);
        assert_refused(chain, sampler_chain_parse(chain, text), SAMPLER_ERROR_LIMIT, "256");
        free(text);
    }
    sampler_chain_free(chain);
    sampler_chain_free(clone);
    sampler_chain_free(deep);
    free(deepest);
}

static void the_nesting_of_stages_is_limited(void)
{
    check_nesting("`chain{`top_k(1)`}`");
    check_nesting("`protect(1){`top_k(1)`}`");
}

/* ---- Requests ------------------------------------------------------------------------------- */

static size_t tokenize_as_zero(void *context, sampler_text text, sampler_token *tokens,
                               size_t capacity)
{
    (void)context;
    if (capacity > 0)
        tokens[0] = 0;
    return text.length > 0;
}

static sampler_error request_error(const sampler_vocab *vocab, const char *template, size_t count)
{
    note_case("%s, with %zu", template, count);
    sampler_request_options options = {
        .size = sizeof options, .vocab = vocab, .tokenize = tokenize_as_zero};
    sampler_error error = {0};
    char *json = expand(template, count);
    sampler_chain *chain = sampler_chain_new_from_request(
        sampler_vocab_size(vocab), SAMPLER_PRESET_LLAMA_CPP, json, strlen(json), &options, &error);
    assert_int_equal(chain != NULL, error.status == SAMPLER_OK);
    sampler_chain_free(chain);
    free(json);
    return error;
}

static void the_lists_of_a_request_are_limited(void)
{
    static const struct edge edges[] = {
        {"{'samplers':'`k`'}", 64, NULL, "samplers: more than 64"},
        {"{'samplers':[`'top_k',`'top_p']}", 63, NULL, "samplers: more than 64"},
        {"{'samplers':[`'penalties','top_k',`'dry']}", 2, NULL,
         "penalties may be named only twice"},
        {"{'samplers':[`'typ_p',`'typical']}", 1, NULL, "may be named only twice"},
        {"{'samplers':'`pk`'}", 2, NULL, "may be named only twice"},
        {"{'samplers':'`d`'}", 1, NULL, "dry may be named only once"},
        {"{'dry_multiplier':1,'dry_sequence_breakers':[`'@',`'*']}", 255, NULL, "more than 256"},
        {"{'dry_multiplier':1,'dry_sequence_breakers':['`a`']}", 40, NULL, "1 to 40 bytes"},
    };
    sampler_vocab *vocab = new_byte_vocab();
    for (const struct edge *edge = edges; edge < edges + COUNT_OF(edges); edge++) {
        assert_ok(request_error(vocab, edge->source, edge->most).status);
        assert_contains(request_error(vocab, edge->source, edge->most + 1).message, edge->words);
    }
    sampler_vocab_free(vocab);
}

/* Every token starts the breaker. */
static void the_ways_for_breakers_to_span_tokens_are_limited(void)
{
    enum { MOST = 131072 };
    sampler_piece *pieces = new_array(MOST + 1, sizeof *pieces);
    for (size_t i = 0; i <= MOST; i++)
        pieces[i] = PIECE("a", 0);
    for (size_t count = MOST; count <= MOST + 1; count++) {
        sampler_vocab *vocab = new_vocab_of_pieces(pieces, count);
        sampler_error error =
            request_error(vocab, "{'dry_multiplier':1,'dry_sequence_breakers':['ab']}", 0);
        assert_status(error.status, count == MOST ? SAMPLER_OK : SAMPLER_ERROR_LIMIT);
        sampler_vocab_free(vocab);
    }
    free(pieces);
}

static void ranges_take_no_memory_for_their_tokens(void)
{
    static const char *const templates[] = {
        "bias(`@..128255:1, `0:1)",
        "`bias(0..128255:1) | `dist",
        "allow(`0..128255, `0)",
    };
    for (size_t i = 0; i < COUNT_OF(templates); i++) {
        note_case("%s", templates[i]);
        struct heap heap;
        heap_init(&heap);
        char *text = expand(templates[i], 250);
        sampler_chain_free(new_chain_on(&heap, 128256, 0, text));
        assert_in_range(heap.peak_bytes, 1, 200000);
        free(text);
    }
}

/* Four vocabularies and 65,536 more, where the first token of a range is free. */
static void ranges_that_are_spelt_out_are_limited(void)
{
    sampler_chain *chain = new_chain(16384, 0, "");
    for (size_t last = 8; last <= 9; last++) {
        char *whole = expand("`protect(0..16383) {} | `", 8);
        char text[512];
        snprintf(text, sizeof text, "%smin_tokens(1, end=[0..%zu])", whole, last);
        assert_status(sampler_chain_parse(chain, text),
                      last == 8 ? SAMPLER_OK : SAMPLER_ERROR_LIMIT);
        free(whole);
    }
    assert_contains(sampler_chain_error(chain), "131072");
    sampler_chain_free(chain);
}

static void the_ids_of_a_tokenizer_are_limited_by_its_length(void)
{
    static const char template[] = "{'decoder':'ByteLevel','model':{'vocab':{'a':@}}}";
    size_t most = strlen(template) + strlen("62144") + 262143;
    const size_t ids[] = {most, most + 1, SAMPLER_MAX_GRAMMAR_VOCAB - 1};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct heap heap;
        heap_init(&heap);
        char *json = expand(template, ids[i]);
        sampler_error error = {0};
        sampler_vocab_free(
            sampler_vocab_new_from_tokenizer(json, strlen(json), NULL, 0, &heap.allocator, &error));
        assert_status(error.status, ids[i] == most ? SAMPLER_OK : SAMPLER_ERROR_LIMIT);
        assert_in_range(heap.peak_bytes, 1, ids[i] == most ? 24 << 20 : 1 << 16);
        free(json);
    }
}

static void a_request_may_nest_without_limit(void)
{
    sampler_vocab *vocab = new_byte_vocab();
    assert_ok(request_error(vocab, "{'messages':`[{'a':`0`}]`}", 100000).status);
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_largest_vocabulary_is_drawn_from_evenly),
        TEST(one_more_token_is_refused),
        TEST(penalties_see_a_history_of_a_million_tokens),
        TEST(stages_side_by_side_are_limited),
        TEST(the_nesting_of_stages_is_limited),
        TEST(the_lists_of_a_request_are_limited),
        TEST(the_ways_for_breakers_to_span_tokens_are_limited),
        TEST(ranges_take_no_memory_for_their_tokens),
        TEST(ranges_that_are_spelt_out_are_limited),
        TEST(the_ids_of_a_tokenizer_are_limited_by_its_length),
        TEST(a_request_may_nest_without_limit),
    };
    return RUN_UNDER_CAPS(tests, 1);
}
