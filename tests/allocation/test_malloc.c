/* The calls that use malloc, which the linker sends here, and that no other call does. */
#include "allocation/trial.h"
#include "support/grammar.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap asks for these names */
void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes);
void __real_free(void *memory);
void __wrap_free(void *memory);

/* While there is a heap, it serves malloc. It wants the size of each block back. */
static struct heap *heap;
static struct block {
    void *memory;
    size_t bytes;
} blocks[256];

static struct block *find_block(const void *memory)
{
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        if (blocks[i].memory == memory)
            return &blocks[i];
    }
    return NULL;
}

void *__wrap_malloc(size_t bytes)
{
    if (!heap)
        return __real_malloc(bytes);
    struct block *block = find_block(NULL);
    assert_non_null(block);
    *block = (struct block){heap->allocator.allocate(heap, bytes), bytes};
    return block->memory;
}

void __wrap_free(void *memory)
{
    struct block *block = memory ? find_block(memory) : NULL;
    if (!block) {
        __real_free(memory);
        return;
    }
    block->memory = NULL;
    heap->allocator.release(heap, memory, block->bytes);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void use_no_allocator(struct trial *trial, const void *unused)
{
    (void)unused;
    heap = &trial->heap;
    sampler_chain *chain;
    MAKE_SILENTLY(trial, chain, sampler_chain_new(3, 1));
    trial->chain = chain;
    take_steps(trial, 2);
    finish_chain(trial);

    float probs[2];
    sampler_array array = {(sampler_token[]){7, 1}, (float[]){0, 1}, 2, false};
    TRY(trial, sampler_array_softmax(&array, probs, NULL, &trial->error));
    digest_bytes(&trial->digest, probs, sizeof probs);
    heap = NULL;
}

static void the_calls_without_an_allocator_survive(void)
{
    fail_each_allocation("malloc", use_no_allocator, NULL);
}

static void with_an_allocator_nothing_calls_malloc(void)
{
    static const char request[] = "{\"json_schema\": {\"pattern\": \"a\"}, \"dry_multiplier\": 1}";
    const sampler_piece pieces[] = {PIECE("\"", 0), PIECE("a", 0), PIECE("", SAMPLER_PIECE_END)};
    struct heap given;
    struct heap of_malloc;
    heap_init(&given);
    heap_init(&of_malloc);
    heap = &of_malloc;

    sampler_vocab *vocab = sampler_vocab_new(pieces, COUNT_OF(pieces), &given.allocator, NULL);
    sampler_request_options options = {sizeof options, &given.allocator, .vocab = vocab};
    sampler_chain *chain = sampler_chain_new_from_request(3, SAMPLER_PRESET_LLAMA_CPP, request,
                                                          strlen(request), &options, NULL);
    sampler_chain *twin = sampler_chain_clone(chain);
    assert_int_equal(draw_and_accept(twin, FLOATS(0, 0, 0)), 0);
    sampler_chain_free(twin);
    sampler_chain_free(chain);
    sampler_vocab_free(vocab);
    heap = NULL;
    assert_int_equal(of_malloc.requests, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_calls_without_an_allocator_survive),
        TEST(with_an_allocator_nothing_calls_malloc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
