/*
 * The floor: the least that any sampler must do, which is to load every logit once. The loads are
 * as wide as the CPU allows and are folded with OR, the cheapest operation that keeps them alive,
 * into several accumulators so that none waits for another. It shares no code with the library.
 */
#include "contender.h"
#include "tool.h"

#include <stdlib.h>
#include <string.h>

static uint32_t fold_words(const void *memory, size_t count)
{
    uint32_t folded = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, (const char *)memory + i * sizeof word, sizeof word);
        folded |= word;
    }
    return folded;
}

#ifdef __GNUC__
#define DEFINE_READ(name, bytes, attributes)                                                       \
    attributes static uint32_t name(const float *row, size_t width)                                \
    {                                                                                              \
        typedef uint32_t vector __attribute__((vector_size(bytes), aligned(4), may_alias));        \
        const size_t lanes = (bytes) / sizeof *row;                                                \
        vector a = {0};                                                                            \
        vector b = {0};                                                                            \
        vector c = {0};                                                                            \
        vector d = {0};                                                                            \
        size_t i = 0;                                                                              \
        for (; i + 4 * lanes <= width; i += 4 * lanes) {                                           \
            const vector *next = (const vector *)(row + i);                                        \
            a |= next[0];                                                                          \
            b |= next[1];                                                                          \
            c |= next[2];                                                                          \
            d |= next[3];                                                                          \
        }                                                                                          \
        vector all = a | b | c | d;                                                                \
        return fold_words(&all, lanes) | fold_words(row + i, width - i);                           \
    }

DEFINE_READ(read_baseline, 16, )
#else
static uint32_t read_baseline(const float *row, size_t width)
{
    return fold_words(row, width);
}
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#define HAS_WIDE_READS
DEFINE_READ(read_avx2, 32, __attribute__((target("avx2"))))
DEFINE_READ(read_avx512, 64, __attribute__((target("avx512f"))))
#endif

struct reader {
    const char *isa;
    uint32_t (*read)(const float *row, size_t width);
    volatile uint32_t result; /* stored so that the compiler must keep the read */
};

static struct reader best_reader(void)
{
#ifdef HAS_WIDE_READS
    if (__builtin_cpu_supports("avx512f"))
        return (struct reader){.isa = "avx512", .read = read_avx512};
    if (__builtin_cpu_supports("avx2"))
        return (struct reader){.isa = "avx2", .read = read_avx2};
    return (struct reader){.isa = "sse2", .read = read_baseline};
#elif defined(__aarch64__)
    return (struct reader){.isa = "neon", .read = read_baseline};
#else
    return (struct reader){.isa = "portable C", .read = read_baseline};
#endif
}

const char *floor_isa(void)
{
    return best_reader().isa;
}

static void *start(const struct contender *self, const struct task *task)
{
    (void)self;
    (void)task;
    struct reader *reader = allocate(1, sizeof *reader);
    *reader = best_reader();
    return reader;
}

static void step(void *state, void *row, size_t width)
{
    struct reader *reader = state;
    reader->result = reader->read(row, width);
}

const struct contender floor_contender = {
    .name = "floor", .role = ROLE_FLOOR, .start = start, .step = step, .stop = free};
