// sampler.hpp. This file is built twice: with exceptions, and without.
#include <sampler.hpp>

#include <array>
#include <stdexcept>
#include <vector>

#include "cmocka.hpp"

using libsampler::Chain;
using libsampler::Grammar;
using libsampler::Matcher;
using libsampler::Vocab;

static_assert(sizeof(Chain) == sizeof(sampler_chain *));
static_assert(std::is_nothrow_move_assignable_v<Chain> && !std::is_copy_constructible_v<Chain>);

namespace
{

constexpr float logits[] = {1, 4, 3, 2};
constexpr sampler_piece pieces[] = {
    {"a", 1, 0}, {"b", 1, 0}, {"c", 1, 0}, {"", 0, SAMPLER_PIECE_END}};

sampler_token next(Chain &chain)
{
    sampler_token token = SAMPLER_NO_TOKEN;
    assert_ok(chain.sample(logits, token));
    assert_ok(chain.accept(token));
    return token;
}

void test_a_failed_constructor_leaves_an_empty_handle(void **)
{
    sampler_error error{};
    assert_empty(Chain(0, 1, &error));
    assert_int_equal(error.status, SAMPLER_ERROR_INVALID);
    assert_empty(Grammar(Vocab(pieces), SAMPLER_REGEX, "a(", nullptr, &error));
    assert_int_equal(error.status, SAMPLER_ERROR_SYNTAX);
    assert_empty(Matcher(Grammar()));
}

void test_a_failed_call_leaves_a_message(void **)
{
    Chain chain(4, 1);
    assert_int_equal(chain.parse("top_q(3)"), SAMPLER_ERROR_SYNTAX);
    assert_contains(chain.error(), "top_q");
}

void test_rows_come_from_any_contiguous_container(void **)
{
    Chain chain(4, 1);
    assert_ok(chain.parse("greedy"));
    sampler_token token = SAMPLER_NO_TOKEN;
    assert_ok(chain.sample(std::vector<float>{0, 0, 1}, token));
    assert_int_equal(token, 2);
    assert_ok(chain.sample(std::array<float, 4>{0, 0, 0, 1}, token));
    assert_int_equal(token, 3);
    assert_ok(chain.sample({logits, 1}, token));
    assert_int_equal(token, 0);
}

void test_a_chain_follows_its_sequence(void **)
{
    Chain chain(4, 1);
    assert_ok(chain.parse("freq_presence(10) | greedy"));
    assert_ok(chain.prompt(std::array{1}));
    assert_int_equal(next(chain), 2);
    Chain twin = chain.clone();
    assert_ok(chain.rollback(1));
    assert_int_equal(next(chain), 2);
    assert_ok(chain.reset());
    assert_int_equal(next(chain), 1);
    assert_int_equal(next(twin), 3);
}

void test_reseeding_gives_the_tokens_of_that_seed(void **)
{
    Chain reseeded(4, 1);
    Chain expected(4, 2);
    assert_ok(reseeded.reseed(2));
    for (int step = 0; step < 64; step++)
        assert_int_equal(next(reseeded), next(expected));
}

void test_a_grammar_outlives_its_handles(void **)
{
    Chain chain(4, 1);
    assert_ok(chain.add(Grammar(Vocab(pieces), SAMPLER_REGEX, "ca")));
    for (sampler_token expected : {2, 0, 3})
        assert_int_equal(next(chain), expected);
}

void test_a_matcher_follows_its_sequence(void **)
{
    Vocab vocab(pieces);
    assert_int_equal(vocab.size(), 4);
    assert_true(vocab[2] == "c");

    Matcher matcher(Grammar(vocab, SAMPLER_REGEX, "[ac]b"));
    uint32_t bits[1];
    assert_ok(matcher.mask(bits));
    assert_int_equal(bits[0], 0b101);
    assert_int_equal(matcher.accept(1), SAMPLER_ERROR_REJECTED);
    assert_string_not_equal(matcher.error(), "");
    assert_ok(matcher.accept(0));
    assert_ok(matcher.accept(1));

    Matcher twin = matcher.clone();
    assert_ok(matcher.rollback(1));
    assert_false(matcher.can_end());
    assert_true(twin.can_end());
    assert_ok(twin.reset());
    assert_ok(twin.accept(2));
}

void test_a_matcher_is_prefilled_forced_and_hurried(void **)
{
    Matcher matcher(Grammar(Vocab(pieces), SAMPLER_REGEX, "abc+"));
    assert_ok(matcher.prefill("a"));
    sampler_token tokens[4];
    size_t count = 0;
    assert_ok(matcher.forced_tokens(nullptr, nullptr, tokens, count));
    assert_int_equal(count, 2);
    assert_int_equal(tokens[0], 1);
    assert_int_equal(tokens[1], 2);

    size_t least = 0;
    assert_ok(matcher.least_budget(least));
    assert_int_equal(least, 3);
    assert_ok(matcher.finish_within(least));
    assert_ok(matcher.accept(1));
    assert_ok(matcher.accept(2));
    uint32_t bits[1];
    assert_ok(matcher.mask(bits));
    assert_int_equal(bits[0], 0b1000);
    assert_true(matcher.was_hurried());
}

void test_a_grammar_can_be_prepared_and_measured(void **)
{
    const Grammar grammar(Vocab(pieces), SAMPLER_REGEX, "[ac]b");
    assert_ok(grammar.prepare());
    uint32_t bits[1];
    assert_ok(Matcher(grammar).mask(bits));
    assert_int_equal(grammar.usage().hits, 1);
    grammar.flush();
    grammar.set_cache_budget(4096);
    assert_int_equal(grammar.usage().collections, 1);
    assert_int_equal(grammar.usage().cache_budget, 4096);
}

void test_masks_come_for_drafts_and_batches(void **)
{
    Matcher matcher(Grammar(Vocab(pieces), SAMPLER_REGEX, "[ac]b"));
    uint32_t bits[2];
    size_t valid = 0;
    assert_ok(matcher.mask_draft(std::array{2}, bits, valid));
    assert_int_equal(valid, 1);
    assert_int_equal(bits[1], 0b010);

    sampler_matcher *batch[] = {nullptr, matcher.get()};
    assert_ok(libsampler::batch_mask(batch, bits));
    float row[] = {1, 2, 3};
    assert_ok(libsampler::mask_logits(row, {bits + 1, 1}));
    assert_true(row[0] == 1 && row[1] < -1e38F && row[2] == 3);
}

void test_a_watermark_is_added_and_detected(void **)
{
    uint64_t key = 42;
    sampler_watermark mark{};
    mark.size = sizeof mark;
    mark.keys = &key;
    mark.key_count = 1;
    Chain chain(64, 1);
    assert_ok(chain.add_watermark(mark));

    std::array<sampler_token, 30> output{};
    for (sampler_token &token : output) {
        assert_ok(chain.sample(std::array<float, 64>{}, token));
        assert_ok(chain.accept(token));
    }
    sampler_detection found{};
    assert_ok(libsampler::watermark_detect(mark, output, found));
    assert_true(found.p_value < 1e-9);
}

void test_end_tokens_can_be_set(void **)
{
    Matcher matcher(Grammar(Vocab(pieces), SAMPLER_REGEX, "a?"));
    assert_ok(matcher.set_end_tokens(std::array{2}));
    uint32_t bits[1];
    assert_ok(matcher.mask(bits));
    assert_int_equal(bits[0], 0b1101);
    assert_ok(Matcher(matcher.grammar()).mask(bits));
    assert_int_equal(bits[0], 0b1001);

    Chain chain(4, 1);
    assert_ok(chain.set_end_tokens(std::array{2}));
    assert_int_equal(chain.set_end_tokens(std::array{2, 4}), SAMPLER_ERROR_INVALID);
}

void test_a_request_gives_a_chain_and_its_grammar(void **)
{
    Vocab vocab(pieces);
    sampler_request_options options{};
    options.size = sizeof options;
    options.vocab = vocab.get();
    options.format = "hermes";
    Chain chain = Chain::from_request(4, SAMPLER_PRESET_OPENAI, R"({"tools": [7]})", &options);
    assert_contains(chain.grammar().dropped(0), "/tools/0: ");
    assert_null(chain.grammar().dropped(1));
    assert_empty(Chain(4, 1).grammar());

    sampler_error error{};
    assert_empty(Chain::from_request(4, SAMPLER_PRESET_OPENAI, "{", nullptr, &error));
    assert_int_equal(error.status, SAMPLER_ERROR_SYNTAX);
}

void test_a_reply_owns_its_chain_and_gives_events(void **)
{
    const sampler_piece letters[] = {{"a", 1, 0}, {"b", 1, 0}, {"", 0, SAMPLER_PIECE_END}};
    Vocab vocab(letters);
    sampler_request_options options{};
    options.size = sizeof options;
    options.vocab = vocab.get();
    libsampler::Reply reply(3, SAMPLER_PRESET_VLLM, R"({"guided_regex": "bab+"})", options);
    assert_ok(reply.chain().prefill("b"));
    size_t least = 0;
    assert_ok(reply.chain().least_budget(least));
    assert_int_equal(least, 3);
    assert_ok(reply.chain().finish_within(least));
    sampler_token tokens[4];
    size_t count = 0;
    assert_ok(reply.chain().forced(nullptr, nullptr, tokens, count));
    assert_int_equal(count, 2);
    assert_ok(reply.chain().accept(tokens[0]));

    libsampler::Reply moved(std::move(reply));
    reply = moved.clone();
    sampler_event event{};
    assert_ok(reply.next(event));
    assert_true(std::string_view(event.text.bytes, event.text.length) == "a");

    Chain chain(3, 1);
    const sampler_text phrases[] = {{"a", 1}};
    const float logits[] = {9, 1, 0};
    assert_ok(chain.add_banned_phrases(vocab, phrases, false));
    assert_ok(chain.parse("greedy"));
    assert_ok(chain.sample(logits, tokens[0]));
    assert_int_equal(tokens[0], 1);
    assert_empty(libsampler::Reply(std::move(chain), Vocab()));
    reply = libsampler::Reply(std::move(chain), vocab); // NOLINT(bugprone-use-after-move)
    reply.cut_off();
    assert_ok(reply.next(event));
    assert_int_equal(event.finish, SAMPLER_FINISH_LENGTH);
}

void test_chains_and_replies_move_as_bytes(void **)
{
    unsigned char bytes[512];
    size_t length = 0;
    Chain chain(2, 7);
    Chain other(2, 8);
    assert_int_equal(chain.save({nullptr, 0}, length), SAMPLER_ERROR_LIMIT);
    assert_ok(chain.save(bytes, length));
    assert_ok(other.load({bytes, length}));
    assert_int_equal(other.seed(), 7);

    const sampler_piece letters[] = {{"a", 1, 0}, {"b", 1, 0}};
    libsampler::Reply reply(std::move(chain), Vocab(letters));
    libsampler::Reply twin = reply.clone();
    assert_ok(reply.chain().accept(1));
    assert_ok(reply.save(bytes, length));
    assert_ok(twin.load({bytes, length}));
    sampler_event event{};
    assert_ok(twin.next(event));
    assert_true(std::string_view(event.text.bytes, event.text.length) == "b");
}

void test_a_released_stage_belongs_to_the_chain(void **)
{
    Chain chain(4, 1);
    libsampler::Stage stage(sampler_stage_parse("bias(0:99)", 4, nullptr, nullptr));
    assert_ok(sampler_chain_insert(chain.get(), 0, stage.release()));
    assert_empty(stage);
    assert_int_equal(next(chain), 0);
}

void test_a_lambda_lives_as_long_as_its_chains(void **)
{
    auto favourite = std::make_shared<sampler_token>(3);
    Chain chain(4, 1);
    assert_ok(
        chain.add("favour", [favourite](auto *set) { sampler_set_add(set, *favourite, 99); }));
    Chain twin = chain.clone();
    assert_int_equal(favourite.use_count(), 3);

    chain = std::move(twin);
    assert_int_equal(favourite.use_count(), 2);
    assert_int_equal(next(chain), 3);
    chain = Chain();
    assert_int_equal(favourite.use_count(), 1);
}

void test_a_refused_lambda_is_destroyed(void **)
{
    auto token = std::make_shared<sampler_token>(0);
    auto select = [token](sampler_set *set) { return sampler_set_select(set, *token); };
    Chain chain(4, 1);
    assert_ok(chain.add("first", select, SAMPLER_STAGE_SELECTOR));
    assert_int_equal(chain.add("second", select), SAMPLER_ERROR_INVALID);
    assert_int_equal(token.use_count(), 3);
    assert_int_equal(next(chain), 0);
}

struct KeepBest {
    std::unique_ptr<size_t> count = std::make_unique<size_t>(1);

    void operator()(sampler_set *set) const
    {
        sampler_set_keep_best(set, *count);
    }
};

void test_a_callable_that_only_moves_forbids_cloning(void **)
{
    Chain chain(4, 1);
    assert_ok(chain.add("keep", KeepBest{}));
    assert_int_equal(next(chain), 1);
    assert_empty(chain.clone());
}

template <class Function>
void assert_step_fails(Function function, sampler_status status, const char *message)
{
    Chain chain(4, 1);
    assert_ok(chain.add("failing", function));
    sampler_token token = SAMPLER_NO_TOKEN;
    assert_int_equal(chain.sample(logits, token), status);
    assert_contains(chain.error(), message);
}

sampler_status refuse(sampler_set *set)
{
    return sampler_set_fail(set, SAMPLER_ERROR_LIMIT, "too much");
}

void test_a_status_fails_the_step(void **)
{
    assert_step_fails(refuse, SAMPLER_ERROR_LIMIT, "too much");
}

#ifdef __cpp_exceptions
void test_an_exception_fails_the_step(void **)
{
    assert_step_fails([](auto *) { throw std::range_error("far"); }, SAMPLER_ERROR_INVALID, "far");
    assert_step_fails([](auto *) { throw std::bad_alloc(); }, SAMPLER_ERROR_NO_MEMORY, "memory");
    assert_step_fails([](auto *) { throw 1; }, SAMPLER_ERROR_INVALID, "exception");
}

struct ThrowsWhenCopied {
    ThrowsWhenCopied() = default;
    ThrowsWhenCopied(ThrowsWhenCopied &&) = default;

    ThrowsWhenCopied(const ThrowsWhenCopied &)
    {
        throw std::bad_alloc();
    }

    void operator()(sampler_set *) const
    {
    }
};

void test_an_exception_fails_the_copy(void **)
{
    Chain chain(4, 1);
    ThrowsWhenCopied function;
    assert_int_equal(chain.add("copied", function), SAMPLER_ERROR_NO_MEMORY);
    assert_ok(chain.add("moved", ThrowsWhenCopied()));
    assert_empty(chain.clone());
}
#endif

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(test_a_failed_constructor_leaves_an_empty_handle),
        cmocka_unit_test(test_a_failed_call_leaves_a_message),
        cmocka_unit_test(test_rows_come_from_any_contiguous_container),
        cmocka_unit_test(test_a_chain_follows_its_sequence),
        cmocka_unit_test(test_reseeding_gives_the_tokens_of_that_seed),
        cmocka_unit_test(test_a_grammar_outlives_its_handles),
        cmocka_unit_test(test_a_matcher_follows_its_sequence),
        cmocka_unit_test(test_a_matcher_is_prefilled_forced_and_hurried),
        cmocka_unit_test(test_a_grammar_can_be_prepared_and_measured),
        cmocka_unit_test(test_masks_come_for_drafts_and_batches),
        cmocka_unit_test(test_a_watermark_is_added_and_detected),
        cmocka_unit_test(test_end_tokens_can_be_set),
        cmocka_unit_test(test_a_request_gives_a_chain_and_its_grammar),
        cmocka_unit_test(test_a_reply_owns_its_chain_and_gives_events),
        cmocka_unit_test(test_chains_and_replies_move_as_bytes),
        cmocka_unit_test(test_a_released_stage_belongs_to_the_chain),
        cmocka_unit_test(test_a_lambda_lives_as_long_as_its_chains),
        cmocka_unit_test(test_a_refused_lambda_is_destroyed),
        cmocka_unit_test(test_a_callable_that_only_moves_forbids_cloning),
        cmocka_unit_test(test_a_status_fails_the_step),
#ifdef __cpp_exceptions
        cmocka_unit_test(test_an_exception_fails_the_step),
        cmocka_unit_test(test_an_exception_fails_the_copy),
#endif
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
