#include "replay.h"

#include "../speed/contender.h"
#include "tool.h"

#include <stdlib.h>

static bool is_allowed(const struct replay_engine *engine, void *matcher, sampler_token token)
{
    if (engine->allows)
        return engine->allows(matcher, token);
    return (engine->bits[token / 32] >> (token % 32)) & 1;
}

static enum replay_outcome step(const struct replay_engine *engine, void *matcher,
                                sampler_token token, bool is_last)
{
    if (engine->mask(matcher, engine->bits, engine->mask_size) != 0)
        return REPLAY_FAILED;
    if (!is_allowed(engine, matcher, token))
        return REPLAY_REJECTED;
    if (!is_last && engine->accept(matcher, token) != 0)
        return REPLAY_FAILED;
    return REPLAY_ACCEPTED;
}

enum replay_outcome replay_tokens(const struct replay_engine *engine, void *matcher,
                                  const sampler_token *tokens, size_t count, double budget_us,
                                  double *steps_us, size_t *steps)
{
    enum replay_outcome outcome = REPLAY_ACCEPTED;
    double before = now_us();
    double deadline = before + budget_us;
    *steps = 0;
    for (size_t i = 0; i < count && outcome == REPLAY_ACCEPTED; i++) {
        if (before > deadline)
            return REPLAY_OUT_OF_TIME;
        outcome = step(engine, matcher, tokens[i], i + 1 == count);
        double after = now_us();
        steps_us[(*steps)++] = after - before;
        before = after;
    }
    return outcome;
}

const char *replay_error(const struct replay_engine *engine, void *matcher)
{
    const char *message = engine->error ? engine->error(matcher) : NULL;
    return message ? message : "";
}

double replay_floor_us(size_t width)
{
    double reads_us[101];
    float *row = allocate(width, sizeof *row);
    void *reader = floor_contender.start(&floor_contender, NULL);
    for (size_t read = 0; read < COUNT_OF(reads_us); read++) {
        for (size_t i = 0; i < width; i++)
            row[i] = (float)(i + read);
        double before = now_us();
        floor_contender.step(reader, row, width);
        reads_us[read] = now_us() - before;
    }
    floor_contender.stop(reader);
    free(row);
    return percentile(reads_us, COUNT_OF(reads_us), 0.5);
}

double replay_vocab_us(const sampler_vocab *vocab)
{
    size_t count = sampler_vocab_size(vocab);
    sampler_piece *pieces = allocate(count, sizeof *pieces);
    for (size_t i = 0; i < count; i++)
        pieces[i] = sampler_vocab_piece(vocab, (sampler_token)i);

    sampler_error error;
    double before = now_us();
    sampler_vocab *another = sampler_vocab_new(pieces, count, NULL, &error);
    double took_us = now_us() - before;
    if (!another)
        die("%s", error.message);
    sampler_vocab_free(another);
    free(pieces);
    return took_us;
}

static void *allocate_counted(void *context, size_t bytes)
{
    struct replay_heap *heap = context;
    void *memory = malloc(bytes);
    if (memory)
        heap->live += bytes;
    if (heap->live > heap->peak)
        heap->peak = heap->live;
    return memory;
}

static void release_counted(void *context, void *memory, size_t bytes)
{
    struct replay_heap *heap = context;
    heap->live -= bytes;
    free(memory);
}

struct replay_heap *replay_heap_new(void)
{
    struct replay_heap *heap = allocate(1, sizeof *heap);
    heap->allocator =
        (sampler_allocator){sizeof(sampler_allocator), allocate_counted, release_counted, heap};
    return heap;
}

const sampler_allocator *replay_allocator(const struct replay_heap *heap)
{
    return &heap->allocator;
}
