/*
 * The set's *mass*, the sum of its weights (see kernels.h): exactly, or as bounds that can be
 * narrowed. Bounds often settle a draw or a cut, and then they give just what the exact sum would.
 */
#ifndef SPL_SET_MASS_H
#define SPL_SET_MASS_H

#include "set/set.h"

/*
 * Each call narrows the bounds, so call again for less doubt; by the fourth it is 0. `tolerance` is
 * a guess at the doubt that would mostly serve, as a share of the sum, and decides only the speed.
 * Some token must be live.
 */
spl_mass_bounds spl_set_narrow_mass(sampler_set *set, double tolerance);

/* Where the doubt of the latest bounds may lie. The two may add up to more than it. */
typedef struct spl_doubt_sides {
    uint64_t before; /* in the runs before one */
    uint64_t onward; /* in that run and those after it */
} spl_doubt_sides;

spl_doubt_sides spl_set_doubt_around(const sampler_set *set, size_t run);

/* The exact sum, or 0 if no token is live. */
uint64_t spl_set_mass(sampler_set *set);

/* Bounds on that sum and the rest's (rest.h) together. Some token must be live. */
spl_mass_bounds spl_set_mass_with_rest(sampler_set *set);

/* The exact sum again. It writes the weight at each position of the set's blocks. */
uint64_t spl_set_write_weights(sampler_set *set, float *weights);

/* The exact sum of a set of one block. It writes the sum up to each position, that one included. */
uint64_t spl_set_weigh_block(sampler_set *set, uint64_t sums[SPL_BLOCK]);

/* The mean of max - logit, under the set's own distribution. It leaves the exact sum known. */
double spl_set_mean_gap(sampler_set *set);

/* ln(mass), in units of the top token's weight. */
double spl_log_total_of(uint64_t mass);

#endif
