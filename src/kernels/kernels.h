/*
 * The vector kernels: one table for each instruction set, all giving the same bits.
 *
 * A token's *weight* is exp(logit - top) * 10^12, rounded to an integer. Integers sum alike in any
 * order, so no total depends on the vector width or on where a token is held. The unit is the
 * largest power of ten at which SAMPLER_MAX_VOCAB weights fit in 64 bits.
 */
#ifndef SPL_KERNELS_KERNELS_H
#define SPL_KERNELS_KERNELS_H

#include "base/compiler.h"
#include "kernels/types.h"
#include "sampler.h"

#if defined(__x86_64__) || defined(_M_X64)
#define SPL_X86_64 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define SPL_AARCH64 1
#elif defined(__wasm_simd128__)
#define SPL_SIMD128 1
#endif

/* Logits in a block: the unit of skipping and copying, and one word of a mask. */
enum { SPL_BLOCK = 64 };

/* A run of blocks is the unit of summing. */
enum { SPL_RUN_BLOCKS = 16, SPL_RUN_LENGTH = SPL_RUN_BLOCKS * SPL_BLOCK };

/* The weight of the top token. It is 10^12 as nearly as the polynomial comes. */
#define SPL_TOP_WEIGHT 999999930368.0

/* Logits in whole blocks, with edits that are applied only when a block is read. */
typedef struct spl_row {
    size_t blocks;
    uint64_t *owned_bits; /* the blocks whose logits lie in `owned`, as they are */
    float *owned;

    /*
     * Any other block has the logits of `source` times `scale`. If `is_masked`, those whose bit in
     * `allowed` is 0 are -infinity instead.
     */
    const void *source;
    sampler_type type;
    float scale;
    bool is_masked;
    uint32_t *allowed; /* two words for each block */

    float *block_max; /* padded with -infinity to whole blocks of its own */
} spl_row;

static inline uint64_t spl_block_bits(const uint32_t *bits, size_t block)
{
    return (uint64_t)bits[2 * block + 1] << 32 | bits[2 * block];
}

/* The same of a mask that may end early. */
static inline uint64_t spl_block_bits_within(const uint32_t *bits, size_t words, size_t block)
{
    if (2 * block + 1 < words)
        return spl_block_bits(bits, block);
    return 2 * block < words ? bits[2 * block] : 0;
}

static inline bool spl_is_owned(const spl_row *row, size_t block)
{
    return row->owned_bits[block / 64] >> block % 64 & 1;
}

static inline void spl_mark_owned(spl_row *row, size_t block)
{
    row->owned_bits[block / 64] |= UINT64_C(1) << block % 64;
}

/* The first owned block from `block` on; if there is none, `blocks` or more. */
static inline size_t spl_next_owned(const spl_row *row, size_t block)
{
    for (; block < row->blocks; block = (block / 64 + 1) * 64) {
        uint64_t ahead = row->owned_bits[block / 64] >> block % 64;
        if (ahead)
            return block + spl_lowest_bit(ahead);
    }
    return block;
}

/*
 * A block with a lower peak adds nothing to a sum: each of its weights rounds to 0, even when
 * multiplied by its depth, which is top - logit.
 */
#define SPL_NEGLIGIBLE_PEAK 0x1p-7F

/* See row_estimate. */
#define SPL_ESTIMATE_REACH 1000.0F
enum { SPL_ESTIMATE_PARTS = 50 };

/* A run's mass is that of its weighed blocks, and at least the estimate for its others. */
typedef struct spl_run_mass {
    uint64_t weighed, estimated;
} spl_run_mass;

/* The sum of a row's weights, which takes its blocks in any order and over several calls. */
typedef struct spl_weighing {
    float top;
    float *peaks; /* the weight of each `block_max`, or 0 once that block is weighed */
    spl_run_mass *runs;

    /* If wanted: the sum of weight * (top - logit), each term rounded to an integer. */
    bool wants_moment;
    uint64_t moment;

    /* If not NULL, this gets each weight before it is rounded. One call must take every block. */
    float *weights;
} spl_weighing;

/* The logits from `low` to `high`, both included. */
typedef struct spl_band {
    float low, high;
} spl_band;

/* The tokens in `band`, but of those whose logit is `edge` only the first `edge_quota`. */
typedef struct spl_cut {
    spl_band band;
    float edge;
    size_t edge_quota; /* 0 if all of them stay */
} spl_cut;

/* Parallel arrays of candidates. */
typedef struct spl_pairs {
    sampler_token *tokens;
    float *logits;
} spl_pairs;

typedef struct spl_split_totals {
    size_t inside, outside;
} spl_split_totals;

/* A logit, and how many values reach it. */
typedef struct spl_level {
    float logit;
    size_t count;
} spl_level;

/* See bisect. This suits a model's logits: it looks 32 nats down, in steps of a sixteenth. */
#define SPL_BISECTED_RANGE 32.0F
enum { SPL_BISECTIONS = 9 };

/*
 * Measures how far a logit lies below `top`, in units that make every distance shorter than
 * SPL_RULER_LENGTH. The scale is a power of two, given by its root since a float may not hold it.
 */
typedef struct spl_ruler {
    float top, root_of_scale;
    float centre; /* the distance that counts as 0 */
} spl_ruler;

#define SPL_RULER_LENGTH 0x1p19F

/*
 * The number of live logits, the sum of their depths (top - logit), and the sum of the squares. The
 * sums have a relative error of at most SPL_DEPTHS_ERROR.
 */
typedef struct spl_depths {
    double count, sum, squares;
} spl_depths;

#define SPL_DEPTHS_ERROR 5e-6

/* A logit's log-probability is logit - top - log_total. */
typedef struct spl_normaliser {
    float top, log_total;
} spl_normaliser;

/* The constants of sampler_set_bend, _favour and _guide. All are finite but a `top`. */
typedef struct spl_bend {
    float top, square, cube;
} spl_bend;

typedef struct spl_favour {
    float per_weight, target, per_width, peak, sharpness;
} spl_favour;

typedef struct spl_guide {
    spl_normaliser own, other;
    float scale;
} spl_guide;

/* A kernel that takes a `count` may read and write on to the end of that block. */
typedef struct spl_kernels {
    const char *name;

    /* Writes the maximum of each block. Returns whether it met NaN, which spoils the maxima. */
    bool (*scan)(const float *logits, size_t blocks, float *block_max);

    /* The same for 16-bit logits. */
    bool (*scan_halves)(const void *logits, sampler_type type, size_t blocks, float *block_max);

    /* Converts to floats. It touches no more than `count` values. */
    void (*widen)(const void *logits, sampler_type type, size_t count, float *out);

    /* Whether every value lies in `band`, which NaN does not. It reads no more than `count`. */
    bool (*all_within)(const float *values, size_t count, spl_band band);

    /* Copies, with -infinity in the place of NaN. */
    void (*clean)(const float *logits, size_t count, float *out);

    /* The largest value; -infinity if there is none. */
    float (*max)(const float *values, size_t count);

    /* The smallest value; +infinity if there is none. */
    float (*min)(const float *values, size_t count);

    /* The first index of `value`, which must occur. */
    size_t (*find)(const float *values, float value);

    /* Splits the blocks into pieces of `width` blocks, and writes their element-wise maximum. */
    void (*fold)(const float *values, size_t blocks, size_t width, float *out);

    /* Writes each weight, before it is rounded to an integer, over `divisor`. */
    void (*weights)(const float *logits, size_t count, float top, float divisor, float *out);

    /* Writes each logit - top - log_total. */
    void (*log_probs)(const float *logits, size_t count, float top, float log_total, float *out);

    /* The weight of one logit. */
    uint64_t (*weight)(float logit, float top);

    /* The sum of the weights. No logit may be above `top`. */
    uint64_t (*mass)(const float *logits, size_t count, float top);

    /* Replaces each probability by how far the logit's weight exceeds that much `mass`, or 0. */
    void (*surplus)(const float *logits, size_t blocks, float top, float mass, float *probs);

    /* The sum of such weights, each rounded to an integer. */
    uint64_t (*sum)(const float *weights, size_t blocks);

    /* The sum of each distance times the ruler's length, or squared, rounded to an integer. */
    uint64_t (*spread)(const float *logits, size_t count, spl_ruler ruler, bool squared);

    /* These replace each live logit by a finite one. */
    void (*bend)(float *logits, size_t count, spl_bend bend);
    void (*guide)(float *logits, const float *guidance, size_t count, spl_guide guide);

    /*
     * Moves the values in `band` to `inside`, and the others to the front of `values`. Values equal
     * to `pivot`, which lies in the band, go to neither.
     */
    spl_split_totals (*split)(float *values, size_t count, spl_band band, float pivot,
                              float *inside);

    /* Of 32 logits for each word, makes those whose bit is 0 -infinity. */
    void (*forbid)(void *logits, sampler_type type, const uint32_t *bits, size_t words);

    /* Moves the pairs whose logit is in `band` to the front, in order, and counts them. */
    size_t (*filter)(spl_pairs pairs, size_t count, spl_band band);

    /*
     * The highest level that `wanted` values reach, of those that halving finds below `top`.
     * Its count is 0 if there is none.
     */
    spl_level (*bisect)(const float *values, size_t blocks, size_t wanted, float top);

    /* Writes how many of the values are larger than each. The time is quadratic in `count`. */
    void (*count_above)(const float *values, size_t count, uint32_t *above);

    /* Makes a block owned. NaN becomes -infinity. */
    void (*row_own)(spl_row *row, size_t block);

    /* Removes the positions of an owned block whose bit is 0. */
    void (*mask_block)(float *logits, uint64_t allowed);

    /*
     * Writes the maxima of the first `blocks` blocks of a masked row, as if none were owned.
     * Returns false only if their source, allowed or not, holds neither NaN nor +infinity.
     */
    bool (*row_scan_masked)(spl_row *row, size_t blocks);

    /* Writes the maxima of the owned blocks, of a row that began as a view. */
    void (*row_scan_owned)(spl_row *row);

    /*
     * The last bits differ between instruction sets, so it serves only for bounds.
     * `top` must be below +infinity.
     */
    spl_depths (*row_depths)(const spl_row *row, float top);

    /* How many logits are `low` or above. */
    size_t (*row_count)(const spl_row *row, float low);

    /*
     * Writes the logits of `cut`, in order, and their tokens unless `out.tokens` is NULL. Without
     * `tokens`, a position is its token. `out` may be the row's own arrays. Returns how many.
     */
    size_t (*row_gather)(const spl_row *row, const sampler_token *tokens, spl_cut cut,
                         spl_pairs out);

    /* Writes the weights of at most a run of blocks, before they are rounded. */
    void (*row_weights)(const spl_row *row, size_t first, size_t blocks, float top, float *out);

    /* Turns the weights of some blocks into their favoured logits. */
    void (*row_favour)(const spl_row *row, size_t first, size_t blocks, float *weights,
                       spl_favour favour);

    /* Weighs each block whose peak is `least_peak` or more. */
    void (*row_weigh)(const spl_row *row, float least_peak, spl_weighing *weighing);

    /*
     * Estimates the blocks not yet weighed, three times as fast. A run's estimate is never too
     * high, and is short by at most one part in SPL_ESTIMATE_PARTS plus 2 for each token. The top
     * and the row's scale must be smaller in size than SPL_ESTIMATE_REACH.
     */
    void (*row_estimate)(const spl_row *row, spl_weighing *weighing);
} spl_kernels;

extern const spl_kernels spl_kernels_scalar;
extern const spl_kernels spl_kernels_avx2;
extern const spl_kernels spl_kernels_avx512;
extern const spl_kernels spl_kernels_neon;
extern const spl_kernels spl_kernels_simd128;

/* The best table that this CPU can run. */
const spl_kernels *spl_kernels_best(void);

sampler_status spl_kernels_named(const char *name, const spl_kernels **kernels,
                                 sampler_error *error);

#endif
