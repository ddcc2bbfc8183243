#include "support/rows.h"

#include <math.h>
#include <string.h>

typedef void row_fn(struct random *random, float *logits, size_t count);

float to_bf16(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits &= 0xFFFF0000U;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* ---- Shapes --------------------------------------------------------------------------------- */

static void fill_noise(struct random *random, float *logits, size_t count)
{
    for (size_t i = 0; i < count; i++)
        logits[i] = (float)(2.2 * random_normal(random));
}

void fill_model_row(struct random *random, float *logits, size_t count)
{
    static const struct {
        double top, slope;
    } laws[] = {{24, 3.5}, {18, 1.7}, {13.5, 1.05}};
    size_t law = random_below(random, sizeof laws / sizeof laws[0]);

    fill_noise(random, logits, count);
    double logit = laws[law].top;
    for (size_t rank = 1; rank <= 1 + count / 8 && rank <= 2000; rank++) {
        logits[random_below(random, count)] = (float)logit;
        logit -= laws[law].slope / ((double)rank + 0.5); /* ln(rank + 1) - ln(rank), nearly */
    }
}

static void fill_equal(struct random *random, float *logits, size_t count)
{
    float logit = (float)random_below(random, 5) - 2;
    for (size_t i = 0; i < count; i++)
        logits[i] = logit;
}

/* Rising or falling. */
static void fill_ramp(struct random *random, float *logits, size_t count)
{
    static const double rises[] = {0.01, 5, 300, -0.01, -5, -300};
    double rise = RANDOM_ITEM(random, rises);
    for (size_t i = 0; i < count; i++)
        logits[i] = (float)(rise * (double)i / (double)count);
}

static void fill_few_levels(struct random *random, float *logits, size_t count)
{
    size_t levels = 2 + random_below(random, 6);
    for (size_t i = 0; i < count; i++)
        logits[i] = -(float)random_below(random, levels);
}

/* Neighbouring floats, which a scale or a shift merges into new ties. */
static void fill_near_ties(struct random *random, float *logits, size_t count)
{
    for (size_t i = 0; i < count; i++)
        logits[i] = 1.75F + (float)random_below(random, 16) * 0x1p-23F;
}

/* So wide that most weights underflow. */
static void fill_wide(struct random *random, float *logits, size_t count)
{
    for (size_t i = 0; i < count; i++)
        logits[i] = (float)random_between(random, -400, 400);
}

/* ---- Flaws ---------------------------------------------------------------------------------- */

static void round_to_bf16(struct random *random, float *logits, size_t count)
{
    (void)random;
    for (size_t i = 0; i < count; i++)
        logits[i] = to_bf16(logits[i]);
}

static void shift(struct random *random, float *logits, size_t count)
{
    static const float offsets[] = {-100, -100, 430, -30000};
    float offset = RANDOM_ITEM(random, offsets);
    for (size_t i = 0; i < count; i++)
        logits[i] += offset;
}

static void mask_scattered(struct random *random, float *logits, size_t count)
{
    static const size_t percentages[] = {1, 50, 99};
    size_t percentage = RANDOM_ITEM(random, percentages);
    for (size_t i = 0; i < count; i++)
        if (random_below(random, 100) < percentage)
            logits[i] = -INFINITY;
}

static void mask_a_run(struct random *random, float *logits, size_t count)
{
    size_t first = random_below(random, count);
    size_t length = random_below(random, count - first + 1);
    for (size_t i = first; i < first + length; i++)
        logits[i] = -INFINITY;
}

/* The last token is the one that a vector loop is likeliest to miss. */
static void raise_the_last(struct random *random, float *logits, size_t count)
{
    logits[count - 1] += (float)random_between(random, 0, 30);
}

static void sprinkle(struct random *random, float *logits, size_t count)
{
    static const float oddities[] = {NAN, -NAN, INFINITY, -0.0F, 0.0F, -1e20F, 1e-7F};
    float oddity = RANDOM_ITEM(random, oddities);
    for (size_t left = random_size(random, 1 + count / 4); left > 0; left--)
        logits[random_below(random, count)] = oddity;
}

void fill_awkward_row(struct random *random, float *logits, size_t count)
{
    static row_fn *const shapes[] = {fill_model_row,  fill_model_row, fill_noise,
                                     fill_noise,      fill_equal,     fill_ramp,
                                     fill_few_levels, fill_near_ties, fill_wide};
    static row_fn *const flaws[] = {round_to_bf16,  shift,    mask_scattered, mask_a_run,
                                    raise_the_last, sprinkle, sprinkle};

    RANDOM_ITEM(random, shapes)(random, logits, count);
    for (size_t left = random_below(random, 4); left > 0; left--)
        RANDOM_ITEM(random, flaws)(random, logits, count);
}
