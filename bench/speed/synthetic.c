#include "synthetic.h"

#include "random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_COUNT = 30, RAISED_TOKENS = 2000, LLAMA3_WIDTH = 128256 };

static const double noise_deviation = 2.2;

/* A raised token gets top - slope * ln(rank). The entropies are near 0.6, 2.5 and 6.7 nats. */
static const struct peak {
    double top, slope;
} peaks[] = {{24, 3.5}, {18, 1.7}, {13.5, 1.05}};

/* By the Box-Muller transform. */
static double random_normal(uint64_t *random)
{
    const double full_turn = 6.283185307179586;
    double radius = sqrt(-2 * log(1 - random_unit(random)));
    return radius * cos(full_turn * random_unit(random));
}

static void fill_usual(float *row, size_t width, struct peak peak, uint64_t *random)
{
    size_t *places = allocate(width, sizeof *places);
    for (size_t i = 0; i < width; i++) {
        row[i] = (float)(noise_deviation * random_normal(random));
        places[i] = i;
    }
    random_choose(random, places, width, RAISED_TOKENS);
    for (size_t rank = 1; rank <= RAISED_TOKENS; rank++)
        row[places[rank - 1]] = (float)(peak.top - peak.slope * log((double)rank));
    free(places);
}

static void fill_ramp(float *row, size_t width, double first, double last)
{
    for (size_t i = 0; i < width; i++)
        row[i] = (float)(first + (last - first) * (double)i / (double)(width - 1));
}

static float round_to_bf16(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t tie_to_even = bits >> 16 & 1;
    bits = (bits + 0x7fff + tie_to_even) & 0xffff0000;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The shapes that are a usual row with each logit changed. */
static float distort(float logit, enum row_shape shape, uint64_t *random)
{
    switch (shape) {
    case ROW_BF16:
        return round_to_bf16(logit);
    case ROW_SHIFTED:
        return logit - 100;
    case ROW_MASKED:
        return random_unit(random) < 0.99 ? -INFINITY : logit;
    default:
        return logit;
    }
}

static void fill(float *row, size_t width, enum row_shape shape, struct peak peak, uint64_t *random)
{
    switch (shape) {
    case ROW_EQUAL:
        fill_ramp(row, width, 1, 1);
        break;
    case ROW_RISING:
        fill_ramp(row, width, -10, 10);
        break;
    case ROW_FALLING:
        fill_ramp(row, width, 10, -10);
        break;
    default:
        fill_usual(row, width, peak, random);
        for (size_t i = 0; i < width; i++)
            row[i] = distort(row[i], shape, random);
    }
}

const struct synthetic_case synthetic_cases[] = {
    {"synthetic-32000", 32000, ROW_USUAL},     {"synthetic-128256", LLAMA3_WIDTH, ROW_USUAL},
    {"synthetic-262144", 262144, ROW_USUAL},   {"hard-equal", LLAMA3_WIDTH, ROW_EQUAL},
    {"hard-rising", LLAMA3_WIDTH, ROW_RISING}, {"hard-falling", LLAMA3_WIDTH, ROW_FALLING},
    {"hard-bf16", LLAMA3_WIDTH, ROW_BF16},     {"hard-shifted", LLAMA3_WIDTH, ROW_SHIFTED},
    {"hard-masked", LLAMA3_WIDTH, ROW_MASKED},
};

const size_t synthetic_case_count = COUNT_OF(synthetic_cases);

struct rows synthetic_rows(const struct synthetic_case *recipe)
{
    struct rows rows = {
        .logits = allocate(ROW_COUNT * recipe->width, sizeof *rows.logits),
        .count = ROW_COUNT,
        .width = recipe->width,
    };
    for (size_t i = 0; i < rows.count; i++) {
        /* Each row has its own seed, so a hard row starts from the same values as a usual one. */
        uint64_t random = i;
        fill(row_at(&rows, i), rows.width, recipe->shape, peaks[i % COUNT_OF(peaks)], &random);
    }
    return rows;
}
