/*
 * The kernels, written once. Each instruction set includes this file after it has defined:
 *
 * - KERNELS, KERNELS_NAME: the table to define, and its name
 * - TARGET, VECTOR_OP: the attribute that enables the instructions, and an inline function with it
 * - LANES: floats in a vector
 * - COMPACT, if at all: every program links this table but few run it, so keep it small
 * - vf, vi, vm: vectors of floats, of 32-bit integers, and of comparison results
 * - HALF_LANES, vh: the length and type of a vector of 16-bit integers
 * - vf_*, vi_*, vm_*, vh_*: the operations, which scalar.c shows and explains
 * - HAS_FMA, if at all: vf_mul_add is one instruction
 * - HAS_STORE_MAXIMA, if at all: vf_store_maxima stores vf_max_lanes of four vectors at once
 * - HAS_MAX_ALLOWED, if at all: vf_max_allowed takes a maximum in the lanes that a mask allows
 * - HAS_STORE_HALF_MAXIMA, if at all: vh_store_maxima stores vh_max_lanes of eight
 *
 * Every operation on floats is one that IEEE 754 defines to the bit.
 */
#include "base/numeric.h"
#include "kernels/kernels.h"

#include <math.h>

enum { VECTORS = SPL_BLOCK / LANES, SIDE_BY_SIDE = 4 };

/* A short loop of known length. Unrolled, the vectors that it indexes stay in registers. */
#if defined(__clang__)
#define UNROLLED(i, count) _Pragma("unroll") for (size_t i = 0; (i) < (count); (i)++)
#elif defined(__GNUC__)
#define UNROLLED(i, count) _Pragma("GCC unroll 16") for (size_t i = 0; (i) < (count); (i)++)
#else
#define UNROLLED(i, count) for (size_t i = 0; (i) < (count); (i)++)
#endif

/* A compact table gives up the unrolling, and the further cases, that gain least for their size. */
#ifdef COMPACT
enum { IS_COMPACT = true };
#define UNROLLED_UNLESS_COMPACT(i, count) for (size_t i = 0; (i) < (count); (i)++)
#else
enum { IS_COMPACT = false };
#define UNROLLED_UNLESS_COMPACT(i, count) UNROLLED (i, count)
#endif

/* A loop over the vectors of a block. */
#define EACH_VECTOR(v) UNROLLED_UNLESS_COMPACT (v, VECTORS)

/* Each part uses those before it. */
// clang-format off
#include "kernels/body_load.h"
#include "kernels/body_maxima.h"
#include "kernels/body_scan.h"
#include "kernels/body_weights.h"
#include "kernels/body_sums.h"
#include "kernels/body_mass.h"
#include "kernels/body_estimate.h"
#include "kernels/body_select.h"
#include "kernels/body_gather.h"
#include "kernels/body_edit.h"
#include "kernels/body_forbid.h"
#include "kernels/body_spread.h"
#include "kernels/body_reshape.h"
// clang-format on

const spl_kernels KERNELS = {
    .name = KERNELS_NAME,
    .scan = kernel_scan,
    .scan_halves = kernel_scan_halves,
    .widen = kernel_widen,
    .all_within = kernel_all_within,
    .clean = kernel_clean,
    .max = kernel_max,
    .min = kernel_min,
    .find = kernel_find,
    .fold = kernel_fold,
    .weights = kernel_weights,
    .log_probs = kernel_log_probs,
    .weight = kernel_weight,
    .mass = kernel_mass,
    .surplus = kernel_surplus,
    .sum = kernel_sum,
    .spread = kernel_spread,
    .bend = kernel_bend,
    .guide = kernel_guide,
    .split = kernel_split,
    .filter = kernel_filter,
    .bisect = kernel_bisect,
    .count_above = kernel_count_above,
    .forbid = kernel_forbid,
    .row_own = kernel_row_own,
    .mask_block = kernel_mask_block,
    .row_scan_masked = kernel_row_scan_masked,
    .row_scan_owned = kernel_row_scan_owned,
    .row_count = kernel_row_count,
    .row_depths = kernel_row_depths,
    .row_gather = kernel_row_gather,
    .row_weights = kernel_row_weights,
    .row_favour = kernel_row_favour,
    .row_weigh = kernel_row_weigh,
    .row_estimate = kernel_row_estimate,
};
