/* The limits of a reply: the longest phrase on a small stack, and no allocation in a warm step. */
#include "limits/caps.h"
#include "support/grammar.h"
#include "support/heap.h"

/* The mask follows the phrase down the trie, a level of recursion for each byte. */
static void the_longest_phrase_is_masked_within_one_token(void)
{
    char phrase[SAMPLER_MAX_PHRASE_BYTES];
    memset(phrase, 'a', sizeof phrase);
    phrase[0] = 'b';
    const sampler_piece pieces[] = {
        PIECE("b", 0), {phrase + 1, sizeof phrase - 1, 0}, PIECE("c", 0)};
    sampler_vocab *vocab = new_vocab_of_pieces(pieces, COUNT_OF(pieces));
    sampler_chain *chain = sampler_chain_new(COUNT_OF(pieces), 1);
    assert_ok(sampler_chain_add_banned_phrases(chain, vocab, &(sampler_text){phrase, sizeof phrase},
                                               1, false));
    assert_ok(sampler_chain_accept(chain, 0));
    assert_probs(chain, FLOATS(0, 0, 0), FLOATS(0.5F, 0, 0.5F));
    sampler_chain_free(chain);
    sampler_vocab_free(vocab);
}

static size_t count_text_of(sampler_reply *reply, const char *output)
{
    size_t length = 0;
    for (; *output; output++) {
        sampler_event event = {.size = sizeof event};
        assert_ok(sampler_chain_accept(sampler_reply_chain(reply), *output));
        do {
            assert_ok(sampler_reply_next(reply, &event));
            assert_int_not_equal(event.kind, SAMPLER_EVENT_FINISH);
            length += event.text.length;
        } while (event.kind != SAMPLER_EVENT_NONE);
    }
    return length;
}

static void a_warm_reply_allocates_nothing(void)
{
    enum { TURNS = 200 };
    static const char request[] =
        "{\"tools\": [{\"name\": \"f\"}], \"stop\": \"END\", \"banned_strings\": [\"bad\"]}";
    static const char output[] = "EN ba [TOOL_CALLS]f[ARGS]{}.";
    struct heap heap;
    heap_init(&heap);
    sampler_vocab *vocab = new_byte_vocab();
    sampler_request_options options = {sizeof options, &heap.allocator, .vocab = vocab,
                                       .format = "mistral"};
    sampler_reply *reply = sampler_reply_new(BYTE_VOCAB_SIZE, SAMPLER_PRESET_OPENAI, request,
                                             strlen(request), &options, NULL);
    size_t length = count_text_of(reply, output);
    assert_int_equal(length, strlen("EN ba f{}."));
    assert_ok(sampler_chain_reserve(sampler_reply_chain(reply), (TURNS + 1) * sizeof output));
    heap_refuse_all(&heap);
    for (int turn = 0; turn < TURNS; turn++)
        assert_int_equal(count_text_of(reply, output), length);
    assert_int_equal(heap.refusals, 0);
    sampler_reply_free(reply);
    sampler_vocab_free(vocab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_longest_phrase_is_masked_within_one_token),
        TEST(a_warm_reply_allocates_nothing),
    };
    return RUN_UNDER_CAPS(tests, 1);
}
