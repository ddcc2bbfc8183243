/* The text of a tokenizer.json. */
#include "faulty_heap.h"

static void require_tokens_are_found(const sampler_vocab *vocab)
{
    enum { MOST_CHECKED = 200 };
    for (size_t token = 0; token < sampler_vocab_size(vocab) && token < MOST_CHECKED; token++) {
        sampler_piece piece = sampler_vocab_piece(vocab, (sampler_token)token);
        sampler_token found = sampler_vocab_find(vocab, piece.bytes, piece.length);
        REQUIRE(found != SAMPLER_NO_TOKEN);

        sampler_piece twin = sampler_vocab_piece(vocab, found);
        REQUIRE(twin.length == piece.length);
        REQUIRE(piece.length == 0 || memcmp(twin.bytes, piece.bytes, piece.length) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const end_tokens[] = {"</s>", "a"};
    struct input input = input_split(data, size);
    struct faulty_heap heap;
    faulty_heap_init(&heap, &input.choices);
    size_t end_count = choose_below(&input.choices, COUNT_OF(end_tokens) + 1);

    sampler_error error = {0};
    sampler_vocab *vocab = sampler_vocab_new_from_tokenizer(input.text, input.length, end_tokens,
                                                            end_count, &heap.allocator, &error);
    input_free(&input);
    if (vocab)
        require_tokens_are_found(vocab);
    else
        require_explained(&error);
    sampler_vocab_free(vocab);
    faulty_heap_require_empty(&heap);
    return 0;
}
