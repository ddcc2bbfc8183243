// libsampler for C++17: owning handles, and a lambda as a sampler.
// SPDX-License-Identifier: MIT
//
// A member does what the C function of the same name does, and sampler.h is the reference. For any
// call that has no member here, pass get() to the C function.
//
// Nothing here throws, so it works with -fno-exceptions. A constructor that fails leaves an empty
// handle, which tests false and may only be assigned to or destroyed. Other calls return a status.
#ifndef SAMPLER_HPP
#define SAMPLER_HPP

#include "sampler.h"

#include <exception>
#include <iterator>
#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

namespace libsampler
{

// The one owner of an object. It moves, and does not copy.
template <class Object, void (*free_object)(Object *)> class Handle
{
  public:
    Handle() noexcept = default;

    // Adopts what a C function returned, as in Grammar(sampler_grammar_new_json(...)).
    explicit Handle(Object *adopted) noexcept : object(adopted)
    {
    }

    explicit operator bool() const noexcept
    {
        return object != nullptr;
    }

    Object *get() const noexcept
    {
        return object.get();
    }

    // Gives up ownership, for a C function that takes it.
    [[nodiscard]] Object *release() noexcept
    {
        return object.release();
    }

  private:
    struct Deleter {
        void operator()(Object *owned) const noexcept
        {
            free_object(owned);
        }
    };

    std::unique_ptr<Object, Deleter> object;
};

using Stage = Handle<sampler_stage, sampler_stage_free>;
using Workspace = Handle<sampler_workspace, sampler_workspace_free>;

// Borrows an array, a vector or any other contiguous container, or {pointer, count}.
template <class Element> struct Span {
    Element *data;
    size_t count;

    Span(Element *first, size_t length) noexcept : data(first), count(length)
    {
    }

    template <class Container, class Pointer = decltype(std::data(std::declval<Container &>())),
              class = std::enable_if_t<std::is_convertible_v<Pointer, Element *>>>
    Span(Container &&all) noexcept : data(std::data(all)), count(std::size(all))
    {
    }
};

namespace detail
{

// A callable as the state of a stage. No exception may unwind through the library's C frames.
template <class Function> struct Callable {
    Function function;

    sampler_status invoke(sampler_set *set) const
    {
        if constexpr (std::is_void_v<decltype(function(set))>) {
            function(set);
            return SAMPLER_OK;
        } else {
            return function(set);
        }
    }

    static sampler_status sample(void *state, sampler_set *set) noexcept
    {
        const auto *self = static_cast<const Callable *>(state);
#ifdef __cpp_exceptions
        try {
            return self->invoke(set);
        } catch (const std::bad_alloc &) {
            return sampler_set_fail(set, SAMPLER_ERROR_NO_MEMORY, "out of memory");
        } catch (const std::exception &exception) {
            return sampler_set_fail(set, SAMPLER_ERROR_INVALID, exception.what());
        } catch (...) {
            return sampler_set_fail(set, SAMPLER_ERROR_INVALID, "an exception was thrown");
        }
#else
        return self->invoke(set);
#endif
    }

    template <class Source> static Callable *create(Source &&source) noexcept
    {
#ifdef __cpp_exceptions
        try {
            return new Callable{std::forward<Source>(source)};
        } catch (...) {
            return nullptr;
        }
#else
        return new (std::nothrow) Callable{std::forward<Source>(source)};
#endif
    }

    static void *clone(const void *state, const sampler_allocator *) noexcept
    {
        return create(static_cast<const Callable *>(state)->function);
    }

    static void destroy(void *state) noexcept
    {
        delete static_cast<Callable *>(state);
    }
};

} // namespace detail

class Vocab : public Handle<sampler_vocab, sampler_vocab_free>
{
  public:
    using Handle::Handle;

    explicit Vocab(Span<const sampler_piece> pieces, sampler_error *error = nullptr) noexcept
        : Handle(sampler_vocab_new(pieces.data, pieces.count, nullptr, error))
    {
    }

    size_t size() const noexcept
    {
        return sampler_vocab_size(get());
    }

    // The bytes of a token, which the vocabulary owns.
    std::string_view operator[](sampler_token token) const noexcept
    {
        sampler_piece piece = sampler_vocab_piece(get(), token);
        return {piece.bytes, piece.length};
    }
};

class Grammar : public Handle<sampler_grammar, sampler_grammar_free>
{
  public:
    using Handle::Handle;

    Grammar(const Vocab &vocab, sampler_syntax syntax, std::string_view text,
            const sampler_grammar_options *options = nullptr,
            sampler_error *error = nullptr) noexcept
        : Handle(sampler_grammar_new(vocab.get(), syntax, text.data(), text.size(), options, error))
    {
    }

    // Null past the last.
    const char *dropped(size_t index) const noexcept
    {
        return sampler_grammar_dropped(get(), index);
    }

    // These change only the cache, which any thread may do.
    [[nodiscard]] sampler_status prepare(size_t max_work = 0) const noexcept
    {
        return sampler_grammar_prepare(get(), max_work);
    }

    void flush() const noexcept
    {
        sampler_grammar_flush(get());
    }

    void set_cache_budget(size_t bytes) const noexcept
    {
        sampler_grammar_set_cache_budget(get(), bytes);
    }

    sampler_grammar_usage usage() const noexcept
    {
        sampler_grammar_usage found{};
        found.size = sizeof found;
        sampler_grammar_get_usage(get(), &found);
        return found;
    }
};

class Matcher : public Handle<sampler_matcher, sampler_matcher_free>
{
  public:
    using Handle::Handle;

    explicit Matcher(const Grammar &grammar) noexcept : Handle(sampler_matcher_new(grammar.get()))
    {
    }

    Grammar grammar() const noexcept
    {
        return Grammar(sampler_grammar_retain(sampler_matcher_grammar(get())));
    }

    [[nodiscard]] sampler_status set_end_tokens(Span<const sampler_token> tokens) noexcept
    {
        return sampler_matcher_set_end_tokens(get(), tokens.data, tokens.count);
    }

    [[nodiscard]] sampler_status forced_tokens(sampler_tokenize_fn *tokenize, void *context,
                                               Span<sampler_token> tokens, size_t &count) noexcept
    {
        return sampler_matcher_forced_tokens(get(), tokenize, context, tokens.data, tokens.count,
                                             &count);
    }

    [[nodiscard]] sampler_status prefill(std::string_view text) noexcept
    {
        return sampler_matcher_prefill(get(), {text.data(), text.size()});
    }

    [[nodiscard]] sampler_status finish_within(size_t tokens) noexcept
    {
        return sampler_matcher_finish_within(get(), tokens);
    }

    [[nodiscard]] sampler_status least_budget(size_t &tokens) noexcept
    {
        return sampler_matcher_least_budget(get(), &tokens);
    }

    bool was_hurried() const noexcept
    {
        return sampler_matcher_was_hurried(get());
    }

    [[nodiscard]] sampler_status mask(Span<uint32_t> bits) noexcept
    {
        return sampler_matcher_mask(get(), bits.data, bits.count);
    }

    // The words are divided evenly among the masks, of which there is one more than tokens.
    [[nodiscard]] sampler_status mask_draft(Span<const sampler_token> tokens, Span<uint32_t> bits,
                                            size_t &valid) noexcept
    {
        return sampler_matcher_mask_draft(get(), tokens.data, tokens.count, bits.data,
                                          bits.count / (tokens.count + 1), &valid);
    }

    bool can_end() const noexcept
    {
        return sampler_matcher_can_end(get());
    }

    [[nodiscard]] sampler_status accept(sampler_token token) noexcept
    {
        return sampler_matcher_accept(get(), token);
    }

    [[nodiscard]] sampler_status rollback(size_t count) noexcept
    {
        return sampler_matcher_rollback(get(), count);
    }

    [[nodiscard]] sampler_status reset() noexcept
    {
        return sampler_matcher_reset(get());
    }

    [[nodiscard]] Matcher clone() const noexcept
    {
        return Matcher(sampler_matcher_clone(get()));
    }

    const char *error() const noexcept
    {
        return sampler_matcher_error(get());
    }
};

// The words are divided evenly among the matchers.
[[nodiscard]] inline sampler_status batch_mask(Span<sampler_matcher *const> matchers,
                                               Span<uint32_t> bits,
                                               sampler_status *statuses = nullptr) noexcept
{
    size_t words = matchers.count > 0 ? bits.count / matchers.count : 0;
    return sampler_batch_mask(matchers.data, matchers.count, bits.data, words, statuses);
}

[[nodiscard]] inline sampler_status mask_logits(Span<float> logits,
                                                Span<const uint32_t> bits) noexcept
{
    return sampler_mask_logits(logits.data, logits.count, SAMPLER_F32, bits.data, bits.count);
}

[[nodiscard]] inline sampler_status watermark_detect(const sampler_watermark &watermark,
                                                     Span<const sampler_token> output,
                                                     sampler_detection &detection,
                                                     sampler_error *error = nullptr) noexcept
{
    detection.size = sizeof detection;
    return sampler_watermark_detect(&watermark, {output.data, nullptr, output.count}, nullptr,
                                    &detection, error);
}

class Chain : public Handle<sampler_chain, sampler_chain_free>
{
  public:
    using Handle::Handle;

    Chain(size_t vocab_size, uint64_t seed, sampler_error *error = nullptr) noexcept
        : Handle(sampler_chain_new_with(vocab_size, seed, nullptr, nullptr, error))
    {
    }

    [[nodiscard]] static Chain from_request(size_t vocab_size, sampler_preset preset,
                                            std::string_view json,
                                            const sampler_request_options *options = nullptr,
                                            sampler_error *error = nullptr) noexcept
    {
        return Chain(sampler_chain_new_from_request(vocab_size, preset, json.data(), json.size(),
                                                    options, error));
    }

    // That of the first grammar stage, or an empty handle.
    Grammar grammar() const noexcept
    {
        sampler_matcher *matcher = sampler_stage_matcher(sampler_chain_find(get(), "grammar"));
        return Grammar(sampler_grammar_retain(sampler_matcher_grammar(matcher)));
    }

    [[nodiscard]] sampler_status set_end_tokens(Span<const sampler_token> tokens) noexcept
    {
        return sampler_chain_set_end_tokens(get(), tokens.data, tokens.count);
    }

    [[nodiscard]] sampler_status parse(const char *text) noexcept
    {
        return sampler_chain_parse(get(), text);
    }

    [[nodiscard]] sampler_status add(const Grammar &grammar) noexcept
    {
        return sampler_chain_add_grammar(get(), grammar.get());
    }

    [[nodiscard]] sampler_status add_watermark(const sampler_watermark &watermark) noexcept
    {
        return sampler_chain_add_watermark(get(), &watermark);
    }

    // Appends a sampler of your own: a callable that takes the sampler_set * and returns nothing or
    // a status. `name` must outlive the chain, and `flags` are those of sampler_vtable.
    //
    // It is called as const: state that follows the sequence needs a vtable's accept and rollback.
    // A clone of the chain copies it, and fails if it cannot be copied. An exception from it fails
    // the step. If it cannot be stored, the status is SAMPLER_ERROR_NO_MEMORY, with no message.
    template <class Function>
    [[nodiscard]] sampler_status add(const char *name, Function &&function,
                                     uint32_t flags = 0) noexcept
    {
        using Stored = std::decay_t<Function>;
        using State = detail::Callable<Stored>;
        static_assert(std::is_invocable_v<const Stored &, sampler_set *>,
                      "a sampler takes a sampler_set *, and must not be mutable");

        sampler_vtable vtable{};
        vtable.size = sizeof vtable;
        vtable.name = name;
        vtable.flags = flags;
        vtable.sample = State::sample;
        vtable.free = State::destroy;
        if constexpr (std::is_copy_constructible_v<Stored>)
            vtable.clone = State::clone;

        State *state = State::create(std::forward<Function>(function));
        if (!state)
            return SAMPLER_ERROR_NO_MEMORY;
        sampler_status status = sampler_chain_add_custom(get(), &vtable, state);
        if (status != SAMPLER_OK)
            State::destroy(state);
        return status;
    }

    [[nodiscard]] sampler_status prompt(Span<const sampler_token> tokens) noexcept
    {
        return sampler_chain_prompt(get(), tokens.data, tokens.count);
    }

    [[nodiscard]] sampler_status sample(Span<const float> logits, sampler_token &token) noexcept
    {
        return sampler_chain_sample(get(), logits.data, logits.count, &token);
    }

    [[nodiscard]] sampler_status forced(sampler_tokenize_fn *tokenize, void *context,
                                        Span<sampler_token> tokens, size_t &count) noexcept
    {
        return sampler_chain_forced(get(), tokenize, context, tokens.data, tokens.count, &count);
    }

    [[nodiscard]] sampler_status prefill(std::string_view text) noexcept
    {
        return sampler_chain_prefill(get(), {text.data(), text.size()});
    }

    [[nodiscard]] sampler_status finish_within(size_t tokens) noexcept
    {
        return sampler_chain_finish_within(get(), tokens);
    }

    [[nodiscard]] sampler_status least_budget(size_t &tokens) noexcept
    {
        return sampler_chain_least_budget(get(), &tokens);
    }

    bool was_hurried() const noexcept
    {
        return sampler_chain_was_hurried(get());
    }

    [[nodiscard]] sampler_status
    add_banned_phrases(const Vocab &vocab, Span<const sampler_text> phrases, bool rewinds) noexcept
    {
        return sampler_chain_add_banned_phrases(get(), vocab.get(), phrases.data, phrases.count,
                                                rewinds);
    }

    [[nodiscard]] sampler_status heal(const Vocab &vocab, Span<const sampler_token> prompt,
                                      size_t &dropped) noexcept
    {
        return sampler_chain_heal(get(), vocab.get(), prompt.data, prompt.count, &dropped);
    }

    [[nodiscard]] uint64_t seed() const noexcept
    {
        return sampler_chain_seed(get());
    }

    [[nodiscard]] sampler_status reseed(uint64_t seed) noexcept
    {
        return sampler_chain_reseed(get(), seed);
    }

    [[nodiscard]] sampler_status accept(sampler_token token) noexcept
    {
        return sampler_chain_accept(get(), token);
    }

    [[nodiscard]] sampler_status rollback(size_t count) noexcept
    {
        return sampler_chain_rollback(get(), count);
    }

    [[nodiscard]] sampler_status reset() noexcept
    {
        return sampler_chain_reset(get());
    }

    // An empty span, {nullptr, 0}, only asks for the length.
    [[nodiscard]] sampler_status save(Span<unsigned char> bytes, size_t &length) const noexcept
    {
        return sampler_chain_save(get(), bytes.data, bytes.count, &length);
    }

    [[nodiscard]] sampler_status load(Span<const unsigned char> bytes) noexcept
    {
        return sampler_chain_load(get(), bytes.data, bytes.count);
    }

    [[nodiscard]] Chain clone() const noexcept
    {
        return Chain(sampler_chain_clone(get()));
    }

    const char *error() const noexcept
    {
        return sampler_chain_error(get());
    }
};

class Reply : public Handle<sampler_reply, sampler_reply_free>
{
  public:
    Reply() noexcept = default;

    explicit Reply(sampler_reply *adopted) noexcept
        : Handle(adopted), borrowed(sampler_reply_chain(adopted))
    {
    }

    Reply(size_t vocab_size, sampler_preset preset, std::string_view json,
          const sampler_request_options &options, sampler_error *error = nullptr) noexcept
        : Reply(sampler_reply_new(vocab_size, preset, json.data(), json.size(), &options, error))
    {
    }

    // It takes the chain only if it succeeds.
    Reply(Chain &&owned, const Vocab &vocab, const sampler_reply_options *options = nullptr,
          sampler_error *error = nullptr) noexcept
        : Reply(sampler_reply_new_from_chain(owned.get(), vocab.get(), options, error))
    {
        if (*this)
            static_cast<void>(owned.release());
    }

    Reply(Reply &&) noexcept = default;

    Reply &operator=(Reply &&other) noexcept
    {
        std::swap(static_cast<Handle &>(*this), static_cast<Handle &>(other));
        std::swap(borrowed, other.borrowed);
        return *this;
    }

    ~Reply()
    {
        static_cast<void>(borrowed.release());
    }

    // The reply owns it, so do not move from it, assign to it or release it.
    Chain &chain() noexcept
    {
        return borrowed;
    }

    // This sets the event's size itself.
    [[nodiscard]] sampler_status next(sampler_event &event) noexcept
    {
        event.size = sizeof event;
        return sampler_reply_next(get(), &event);
    }

    void cut_off() noexcept
    {
        sampler_reply_cut_off(get());
    }

    [[nodiscard]] sampler_status save(Span<unsigned char> bytes, size_t &length) const noexcept
    {
        return sampler_reply_save(get(), bytes.data, bytes.count, &length);
    }

    [[nodiscard]] sampler_status load(Span<const unsigned char> bytes) noexcept
    {
        return sampler_reply_load(get(), bytes.data, bytes.count);
    }

    [[nodiscard]] Reply clone() const noexcept
    {
        return Reply(sampler_reply_clone(get(), nullptr));
    }

  private:
    Chain borrowed;
};

} // namespace libsampler

#endif
