#include "support/random.h"

/* SplitMix64. */
uint64_t random_bits(struct random *random)
{
    random->state += 0x9E3779B97F4A7C15U;
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

size_t random_below(struct random *random, size_t bound)
{
    return (size_t)(random_bits(random) % bound);
}

bool random_one_in(struct random *random, size_t odds)
{
    return random_below(random, odds) == 0;
}

double random_between(struct random *random, double low, double high)
{
    double unit = (double)(random_bits(random) >> 11) * 0x1p-53;
    return low + unit * (high - low);
}

/* A sum of uniform numbers needs no libm, whose last bit differs between platforms. */
double random_normal(struct random *random)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += random_between(random, -1, 1);
    return sum;
}

size_t random_size(struct random *random, size_t most)
{
    size_t magnitudes = 0;
    while (most >> magnitudes != 0)
        magnitudes++;
    size_t bound = magnitudes > 0 ? most >> random_below(random, magnitudes) : 1;
    return 1 + random_below(random, bound);
}
