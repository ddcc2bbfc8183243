// sampler_llama.h, driven by llama.cpp's own calls. The argument is a small model's GGUF file.
#include <sampler.hpp>
#include <sampler_llama.h>

#include <llama-cpp.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cmocka.hpp"

using libsampler::Chain;

namespace
{

using Candidates = std::vector<llama_token_data>;

constexpr llama_token end_token = 3;
constexpr float logits[] = {1, 4, 3, 0, 2};
constexpr size_t vocab_size = std::size(logits);

llama_model *model;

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
    llama_sampler_ptr clone(llama_sampler_clone(sampler.get()));
    llama_sampler_reset(sampler.get());
    assert_int_equal(next(sampler), 0);
    sampler = nullptr;
    assert_int_equal(next(clone), 2);
    assert_int_equal(next(clone), end_token);
    assert_ok(status_of(clone));
}

void test_a_refused_token_ends_the_text_until_cleared(void **)
{
    llama_sampler_ptr sampler = wrap_grammar();
    llama_sampler_accept(sampler.get(), next(sampler));
    assert_int_equal(status_of(sampler), SAMPLER_ERROR_REJECTED);
    assert_int_equal(next(sampler), end_token);
    llama_sampler_ptr clone(llama_sampler_clone(sampler.get()));
    assert_int_equal(status_of(clone), SAMPLER_ERROR_REJECTED);

    sampler_llama_clear_error(sampler.get());
    assert_int_equal(next(sampler), 2);
    llama_sampler_reset(clone.get());
    assert_int_equal(next(clone), 0);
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
    llama_sampler_ptr clone(llama_sampler_clone(sampler.get()));
    llama_sampler_reset(clone.get());
    assert_int_equal(next(clone), end_token);
    assert_int_equal(status_of(clone), SAMPLER_ERROR_UNSUPPORTED);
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
    const llama_vocab *theirs = llama_model_get_vocab(model);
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

// ---- Backend samplers ---------------------------------------------------------------------------

using Samplers = std::initializer_list<llama_sampler *>;

int32_t model_vocab_size()
{
    return llama_vocab_n_tokens(llama_model_get_vocab(model));
}

Chain model_chain(const std::string &text)
{
    Chain chain(static_cast<size_t>(model_vocab_size()), 42);
    assert_ok(chain.parse(text.c_str()));
    return chain;
}

// A context that has read a prompt. Its backend runs `samplers`, which it comes to own.
struct Evaluation {
    llama_sampler_ptr backend{llama_sampler_chain_init(llama_sampler_chain_default_params())};
    llama_context_ptr context;

    explicit Evaluation(Samplers samplers)
    {
        for (llama_sampler *sampler : samplers)
            llama_sampler_chain_add(backend.get(), sampler);
        llama_sampler_seq_config sequence = {0, backend.get()};
        llama_context_params parameters = llama_context_default_params();
        parameters.n_ctx = parameters.n_batch = 32;
        parameters.n_threads = parameters.n_threads_batch = 1;
        parameters.samplers = &sequence;
        parameters.n_samplers = samplers.size() > 0;
        context.reset(llama_init_from_model(model, parameters));
        assert_non_null(context.get());

        const char text[] = "The capital of France is";
        llama_token tokens[sizeof text];
        int32_t count = llama_tokenize(llama_model_get_vocab(model), text, sizeof text - 1, tokens,
                                       sizeof text, true, false);
        assert_int_equal(llama_decode(context.get(), llama_batch_get_one(tokens, count)), 0);
    }

    llama_token draw(const Chain &chain) const
    {
        sampler_token token = SAMPLER_NO_TOKEN;
        assert_ok(sampler_llama_sample(chain.get(), context.get(), -1, &token));
        return token;
    }
};

// The model's three likeliest tokens, from a context without a backend sampler.
const std::vector<llama_token> &best_tokens()
{
    static const std::vector<llama_token> best = [] {
        Evaluation plain({});
        const float *row = llama_get_logits_ith(plain.context.get(), -1);
        std::vector<llama_token> tokens(static_cast<size_t>(model_vocab_size()));
        std::iota(tokens.begin(), tokens.end(), 0);
        std::sort(tokens.begin(), tokens.end(), [&](auto a, auto b) { return row[a] > row[b]; });
        tokens.resize(3);
        return tokens;
    }();
    return best;
}

std::string ban(llama_token token)
{
    return "bias(" + std::to_string(token) + ":-inf) | ";
}

void probs_for_logits(llama_sampler *, ggml_context *graph, ggml_cgraph *, llama_sampler_data *data)
{
    data->probs = ggml_soft_max(graph, std::exchange(data->logits, nullptr));
}

void drop_logits(llama_sampler *, ggml_context *, ggml_cgraph *, llama_sampler_data *data)
{
    data->logits = nullptr;
}

template <auto apply> llama_sampler *own_backend_sampler()
{
    static llama_sampler_i entries{};
    entries.name = [](const llama_sampler *) { return "own"; };
    entries.backend_init = [](llama_sampler *, ggml_backend_buffer_type_t) { return true; };
    entries.backend_apply = apply;
    return llama_sampler_init(&entries, nullptr);
}

void test_the_chain_draws_among_what_the_backend_left(void **)
{
    auto check = [](Samplers samplers) {
        Evaluation evaluation(samplers);
        assert_int_equal(evaluation.draw(model_chain("greedy")), best_tokens()[0]);
        assert_int_equal(evaluation.draw(model_chain(ban(best_tokens()[0]) + "greedy")),
                         best_tokens()[1]);
    };
    check({});
    check({llama_sampler_init_top_k(40)});
    check({llama_sampler_init_top_p(0.999F, 1)});
    check({llama_sampler_init_min_p(0.0001F, 1)});
    check({llama_sampler_init_greedy()});
    check({llama_sampler_init_top_k(40), llama_sampler_init_temp(5), llama_sampler_init_dist(1)});
    check({own_backend_sampler<probs_for_logits>()});
    check({llama_sampler_init_top_k(40), own_backend_sampler<probs_for_logits>()});
}

void test_what_the_backend_removed_stays_removed(void **)
{
    const llama_logit_bias bias = {best_tokens()[0], -INFINITY};
    Evaluation evaluation(
        {llama_sampler_init_logit_bias(model_vocab_size(), 1, &bias), llama_sampler_init_top_k(2)});
    Chain chain = model_chain("temperature(100) | dist");
    std::set<llama_token> drawn;
    for (int i = 0; i < 50; i++)
        drawn.insert(evaluation.draw(chain));
    assert_true(drawn == std::set<llama_token>({best_tokens()[1], best_tokens()[2]}));
}

void test_a_lone_token_is_taken_only_if_the_chain_allows_it(void **)
{
    auto check = [](Samplers samplers) {
        Evaluation evaluation(samplers);
        assert_int_equal(evaluation.draw(model_chain("dist")), best_tokens()[0]);
        Chain chain = model_chain(ban(best_tokens()[0]) + "dist");
        sampler_token token;
        assert_int_equal(sampler_llama_sample(chain.get(), evaluation.context.get(), -1, &token),
                         SAMPLER_ERROR_NEED_FULL_ROW);
    };
    check({llama_sampler_init_temp(0)});
    check({llama_sampler_init_greedy(), own_backend_sampler<drop_logits>()});
}

void test_the_wrapper_follows_backend_samplers(void **)
{
    Chain chain = model_chain(ban(best_tokens()[0]) + "greedy");
    Evaluation evaluation({llama_sampler_init_top_k(40), wrap(std::move(chain)).release()});
    assert_int_equal(llama_sampler_sample(evaluation.backend.get(), evaluation.context.get(), -1),
                     best_tokens()[1]);
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: test_llama MODEL.gguf\n", stderr);
        return 2;
    }
    llama_log_set([](ggml_log_level, const char *, void *) {}, nullptr);
    llama_backend_init();
    llama_model_ptr loaded(llama_model_load_from_file(argv[1], llama_model_default_params()));
    model = loaded.get();
    if (!model) {
        fprintf(stderr, "%s: llama.cpp cannot load it\n", argv[1]);
        return 2;
    }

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
        cmocka_unit_test(test_the_chain_draws_among_what_the_backend_left),
        cmocka_unit_test(test_what_the_backend_removed_stays_removed),
        cmocka_unit_test(test_a_lone_token_is_taken_only_if_the_chain_allows_it),
        cmocka_unit_test(test_the_wrapper_follows_backend_samplers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
