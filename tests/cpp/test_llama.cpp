// sampler_llama.h, driven by llama.cpp's own calls. The argument is a GGUF file, for its
// vocabulary.
#include <sampler.hpp>
#include <sampler_llama.h>

#include <llama-cpp.h>

#include <string>
#include <vector>

#include "cmocka.hpp"

using libsampler::Chain;

namespace
{

using Candidates = std::vector<llama_token_data>;

constexpr llama_token end_token = 3;
constexpr float logits[] = {1, 4, 3, 0, 2};
constexpr size_t vocab_size = std::size(logits);

const char *model_path;

Chain make_chain(const char *text)
{
    Chain chain(vocab_size, 42);
    assert_ok(chain.parse(text));
    return chain;
}

llama_sampler_ptr wrap(Chain chain)
{
    return llama_sampler_ptr(sampler_llama_new(chain.release(), end_token));
}

// Allows only token 0, then token 2, then the end.
llama_sampler_ptr wrap_grammar()
{
    const sampler_piece pieces[] = {
        {"a", 1, 0}, {"b", 1, 0}, {"c", 1, 0}, {"", 0, SAMPLER_PIECE_END}};
    Chain chain(vocab_size, 42);
    assert_ok(chain.add(libsampler::Grammar(libsampler::Vocab(pieces), SAMPLER_REGEX, "ac")));
    return wrap(std::move(chain));
}

Candidates whole_row()
{
    Candidates candidates;
    for (float logit : logits)
        candidates.push_back({static_cast<llama_token>(candidates.size()), logit, 0});
    return candidates;
}

// What llama_sampler_sample does, and asserts, once it has the logits.
llama_token next(const llama_sampler_ptr &sampler, Candidates candidates = whole_row())
{
    llama_token_data_array array = {candidates.data(), candidates.size(), -1, false};
    llama_sampler_apply(sampler.get(), &array);
    assert_in_range(array.selected, 0, array.size - 1);
    llama_token token = array.data[array.selected].id;
    llama_sampler_accept(sampler.get(), token);
    return token;
}

sampler_status status_of(const llama_sampler_ptr &sampler)
{
    const sampler_error *error = sampler_llama_error(sampler.get());
    return error ? error->status : SAMPLER_OK;
}

void test_it_draws_as_the_chain_does_in_any_order(void **)
{
    const char *text = "repetition(1.5, last_n=2) | temperature(2) | dist";
    Chain chain = make_chain(text);
    llama_sampler_ptr sampler = wrap(make_chain(text));
    for (size_t step = 0; step < 200; step++) {
        sampler_token expected = SAMPLER_NO_TOKEN;
        assert_ok(chain.sample(logits, expected));
        assert_ok(chain.accept(expected));

        Candidates candidates = whole_row();
        std::swap(candidates[step % vocab_size], candidates.back());
        assert_int_equal(next(sampler, candidates), expected);
    }
}

void test_it_sees_only_what_earlier_samplers_left(void **)
{
    llama_sampler_ptr host(llama_sampler_chain_init(llama_sampler_chain_default_params()));
    llama_sampler_chain_add(host.get(), llama_sampler_init_top_k(2));
    llama_sampler_chain_add(host.get(), wrap(make_chain("freq_presence(10) | greedy")).release());
    for (llama_token expected : {1, 2, 1, 2})
        assert_int_equal(next(host), expected);
}

void test_stale_and_foreign_ids_are_never_drawn(void **)
{
    llama_sampler_ptr sampler = wrap(make_chain("greedy"));
    assert_int_equal(next(sampler), 1);
    assert_int_equal(next(sampler, {{-1, 9, 0}, {4, -5, 0}, {5, 9, 0}}), 4);
}

void test_clone_and_reset(void **)
{
    llama_sampler_ptr sampler = wrap_grammar();
    assert_int_equal(next(sampler), 0);
    llama_sampler_ptr twin(llama_sampler_clone(sampler.get()));
    llama_sampler_reset(sampler.get());
    assert_int_equal(next(sampler), 0);
    sampler = nullptr;
    assert_int_equal(next(twin), 2);
    assert_int_equal(next(twin), end_token);
    assert_ok(status_of(twin));
}

void test_a_refused_token_ends_the_text_until_cleared(void **)
{
    llama_sampler_ptr sampler = wrap_grammar();
    llama_sampler_accept(sampler.get(), next(sampler));
    assert_int_equal(status_of(sampler), SAMPLER_ERROR_REJECTED);
    assert_int_equal(next(sampler), end_token);
    llama_sampler_ptr twin(llama_sampler_clone(sampler.get()));
    assert_int_equal(status_of(twin), SAMPLER_ERROR_REJECTED);

    sampler_llama_clear_error(sampler.get());
    assert_int_equal(next(sampler), 2);
    llama_sampler_reset(twin.get());
    assert_int_equal(next(twin), 0);
}

void test_no_candidate_selects_the_end_even_if_it_was_cut(void **)
{
    llama_sampler_ptr sampler = wrap_grammar();
    assert_int_equal(next(sampler, {{1, 4, 0}}), end_token);
    assert_int_equal(status_of(sampler), SAMPLER_ERROR_NO_CANDIDATE);
    const sampler_error *error = sampler_llama_error(sampler.get());
    assert_contains(error ? error->message : "", "grammar");
}

void test_without_an_end_token_a_failure_selects_the_first(void **)
{
    llama_sampler_ptr sampler(sampler_llama_new(make_chain("dist").release(), LLAMA_TOKEN_NULL));
    assert_int_equal(next(sampler, {{4, -INFINITY, 0}}), 4);
    assert_int_equal(status_of(sampler), SAMPLER_ERROR_NO_CANDIDATE);
}

void test_a_failed_clone_is_a_failed_sampler(void **)
{
    Chain chain(vocab_size, 42);
    assert_ok(chain.add("unique", [only = std::make_unique<int>()](sampler_set *) {}));
    llama_sampler_ptr sampler = wrap(std::move(chain));
    llama_sampler_ptr twin(llama_sampler_clone(sampler.get()));
    llama_sampler_reset(twin.get());
    assert_int_equal(next(twin), end_token);
    assert_int_equal(status_of(twin), SAMPLER_ERROR_UNSUPPORTED);
    assert_ok(status_of(sampler));
}

void test_other_samplers_are_told_apart(void **)
{
    llama_sampler_ptr theirs(llama_sampler_init_top_k(2));
    assert_null(sampler_llama_chain(theirs.get()));
    assert_null(sampler_llama_error(theirs.get()));
    assert_null(sampler_llama_new(nullptr, end_token));

    llama_sampler_ptr ours = wrap(make_chain("top_k(2) | dist"));
    assert_int_equal(sampler_chain_length(sampler_llama_chain(ours.get())), 2);
}

void test_the_vocabulary_spells_what_the_tokenizer_read(void **)
{
    llama_model_params parameters = llama_model_default_params();
    parameters.vocab_only = true;
    llama_model_ptr model(llama_model_load_from_file(model_path, parameters));
    assert_non_null(model.get());
    const llama_vocab *theirs = llama_model_get_vocab(model.get());
    libsampler::Vocab ours(sampler_llama_vocab_new(theirs, nullptr));
    assert_int_equal(ours.size(), llama_vocab_n_tokens(theirs));
    assert_int_equal(sampler_vocab_piece(ours.get(), llama_vocab_eos(theirs)).flags,
                     SAMPLER_PIECE_SPECIAL | SAMPLER_PIECE_END);

    const char text[] = "A naïve\n\t  灯台 🦑";
    llama_token tokens[sizeof text];
    int32_t count =
        llama_tokenize(theirs, text, sizeof text - 1, tokens, sizeof text, false, false);
    std::string spelt;
    for (int32_t i = 0; i < count; i++) {
        assert_int_equal(sampler_vocab_piece(ours.get(), tokens[i]).flags, 0);
        spelt += ours[tokens[i]];
    }
    // SentencePiece puts a space first.
    assert_string_equal(spelt.c_str() + (spelt[0] == ' '), text);

    sampler_error error{};
    assert_null(sampler_llama_vocab_new(nullptr, &error));
    assert_int_equal(error.status, SAMPLER_ERROR_INVALID);
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: test_llama MODEL.gguf\n", stderr);
        return 2;
    }
    model_path = argv[1];
    llama_log_set([](ggml_log_level, const char *, void *) {}, nullptr);

    const CMUnitTest tests[] = {
        cmocka_unit_test(test_it_draws_as_the_chain_does_in_any_order),
        cmocka_unit_test(test_it_sees_only_what_earlier_samplers_left),
        cmocka_unit_test(test_stale_and_foreign_ids_are_never_drawn),
        cmocka_unit_test(test_clone_and_reset),
        cmocka_unit_test(test_a_refused_token_ends_the_text_until_cleared),
        cmocka_unit_test(test_no_candidate_selects_the_end_even_if_it_was_cut),
        cmocka_unit_test(test_without_an_end_token_a_failure_selects_the_first),
        cmocka_unit_test(test_a_failed_clone_is_a_failed_sampler),
        cmocka_unit_test(test_other_samplers_are_told_apart),
        cmocka_unit_test(test_the_vocabulary_spells_what_the_tokenizer_read),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
