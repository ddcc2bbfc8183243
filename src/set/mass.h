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

/* The exact sum, or 0 if no token is live. */
uint64_t spl_set_mass(sampler_set *set);

/* The same, and writes the weight at each position of the set's blocks. */
uint64_t spl_set_write_weights(sampler_set *set, float *weights);

/* The mean of max - logit, under the set's own distribution. It leaves the exact sum known. */
double spl_set_mean_gap(sampler_set *set);

/* ln(mass), in units of the top token's weight. */
double spl_log_total_of(uint64_t mass);

#endif
