/* What the tests of watermarks share. */
#ifndef TESTS_WATERMARK_MARKS_H
#define TESTS_WATERMARK_MARKS_H

#include "support/random.h"
#include "support/serving.h"

enum {
    PHILOX = SAMPLER_WATERMARK_VLLM,
    MURMUR = SAMPLER_WATERMARK_SGLANG,
    SYNTHID = SAMPLER_WATERMARK_SYNTHID,
    SCHEMES
};

/* From designated initialisers: MARK(KEYS(11, 22), .scheme = SYNTHID). */
#define MARK(...) SIZED(sampler_watermark, __VA_ARGS__)
#define KEYS(...)                                                                                  \
    .keys = (const uint64_t[]){__VA_ARGS__},                                                       \
    .key_count = COUNT_OF(((const uint64_t[]){__VA_ARGS__}))

enum { LAYERS = 12 };

/* It points to `keys`, which it fills. */
static inline sampler_watermark random_mark(struct random *random, sampler_watermark_scheme scheme,
                                            uint64_t keys[LAYERS])
{
    for (size_t i = 0; i < LAYERS; i++)
        keys[i] = random_bits(random);
    return *MARK(.scheme = scheme, .keys = keys, .key_count = scheme == SYNTHID ? LAYERS : 1);
}

/* The watermark after the stages of a text. */
static inline sampler_chain *new_marking_chain(size_t vocab_size, uint64_t seed, const char *text,
                                               const sampler_watermark *mark)
{
    sampler_chain *chain = new_chain(vocab_size, seed, text);
    assert_ok(sampler_chain_add_watermark(chain, mark));
    return chain;
}

static inline void accept_all(sampler_chain *chain, const sampler_token *tokens, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_ok(sampler_chain_accept(chain, tokens[i]));
}

static inline sampler_detection detect(const sampler_watermark *mark, sampler_history text)
{
    sampler_detection found = {.size = sizeof found};
    assert_ok(sampler_watermark_detect(mark, text, NULL, &found, NULL));
    return found;
}

/* What the detector makes of one token after a context, which are the `count` tokens. */
static inline double score_of_last(const sampler_watermark *mark, const sampler_token *tokens,
                                   size_t count)
{
    return detect(mark, (sampler_history){tokens, NULL, count}).score -
           detect(mark, (sampler_history){tokens, NULL, count - 1}).score;
}

#endif
