/* Tail-free: a cut where the curve of the ranked probabilities has done most of its bending. */
#include "base/numeric.h"
#include "samplers/builtin.h"

enum { TAIL_FREE_Z, TAIL_FREE_MIN_KEEP };

/* With no more curvature than this, every term counts the same. */
#define FLAT_CURVATURE 1e-6

/* The leading logits in rank order, which may lie backwards in memory. */
typedef struct ranked_logits {
    const float *best;
    ptrdiff_t stride;
    size_t count;
} ranked_logits;

static float logit_at_rank(ranked_logits ranked, size_t rank)
{
    return ranked.best[(ptrdiff_t)rank * ranked.stride];
}

/* Sums the absolute second differences of the probabilities. */
typedef struct curvature_walk {
    double last;  /* the latest probability */
    double slope; /* how far it fell from the one before */
    double sum;
    size_t terms;
} curvature_walk;

/* The share of its probability that one rank loses to the next: 1 - exp(-gap). */
SPL_INLINE double share_lost_after(ranked_logits ranked, size_t rank)
{
    /* A long walk has tiny gaps, for which three terms of the series are as good as a double. */
    double gap = spl_logit_gap(logit_at_rank(ranked, rank), logit_at_rank(ranked, rank + 1));
    if (gap < 0x1p-12)
        return gap * (1 - gap * (1.0 / 2 - gap * (1.0 / 6)));
    return 1 - spl_exp(-gap);
}

/* Walks to the first term at which the sum passes `share`, or else to the last. */
static curvature_walk walk_curvature(ranked_logits ranked, double best_probability, double share)
{
    curvature_walk walk = {.slope = best_probability * share_lost_after(ranked, 0)};
    walk.last = best_probability - walk.slope;
    while (walk.sum <= share && walk.terms + 2 < ranked.count) {
        double lost = share_lost_after(ranked, ++walk.terms);
        double slope = walk.last * lost;
        walk.sum += fabs(walk.slope - slope);
        walk.slope = slope;
        walk.last *= 1 - lost;
    }
    return walk;
}

typedef struct tail_free_task {
    size_t live;
    double best_probability;
    double z;
    size_t min_keep;
} tail_free_task;

/* The number of tokens to keep, or 0 if that takes more logits than these to tell. */
static size_t tail_free_count(const tail_free_task *task, ranked_logits ranked)
{
    bool all_tied = logit_at_rank(ranked, 0) == logit_at_rank(ranked, ranked.count - 1);
    curvature_walk whole = {.last = task->best_probability};
    if (!all_tied)
        whole = walk_curvature(ranked, task->best_probability, INFINITY);

    /* Each later slope enters two terms, and those slopes sum to at most the last probability. */
    bool seen_all = ranked.count == task->live;
    double least = whole.sum;
    double most = seen_all ? least : least + whole.slope + 2 * whole.last;

    size_t term;
    if (most <= FLAT_CURVATURE) {
        term = (size_t)(task->z * (double)(task->live - 2)) + 1;
    } else if (least <= FLAT_CURVATURE) {
        return 0;
    } else {
        curvature_walk walk = walk_curvature(ranked, task->best_probability, task->z * least);
        if (walk.sum <= task->z * most)
            return seen_all ? task->live : 0;
        term = walk.terms;
    }
    size_t keep = spl_max(term - 1, task->min_keep);
    return keep + 1 <= task->live - 2 ? keep : task->live;
}

/* Compares two arrays entry by entry. Chunks let compilers vectorise it. */
static bool never_below(const float *higher, const float *lower, size_t count)
{
    enum { CHUNK = 256 };
    int broken = 0;
    for (size_t first = 0; first < count && !broken; first += CHUNK) {
        size_t end = spl_min(first + CHUNK, count);
        for (size_t i = first; i < end; i++)
            broken |= higher[i] < lower[i];
    }
    return !broken;
}

/* All the logits, which need no sort if they already fall or rise. */
static ranked_logits rank_all_logits(sampler_set *set)
{
    sampler_view all = sampler_set_read(set);
    size_t steps = all.count - 1;
    if (never_below(all.logits, all.logits + 1, steps))
        return (ranked_logits){all.logits, 1, all.count};
    if (never_below(all.logits + 1, all.logits, steps))
        return (ranked_logits){all.logits + steps, -1, all.count};
    return (ranked_logits){sampler_set_peek(set, all.count).logits, 1, all.count};
}

static sampler_status tail_free_sample(void *state, sampler_set *set)
{
    enum { FIRST_LOOK = 128, GROWTH = 8 };
    tail_free_task task = {
        .z = spl_value(state, TAIL_FREE_Z),
        .min_keep = spl_max((size_t)spl_value(state, TAIL_FREE_MIN_KEEP), 1),
    };
    task.live = task.z < 1 ? sampler_set_count(set) : 0;
    if (task.live <= 2)
        return SAMPLER_OK;
    task.best_probability = spl_exp(-sampler_set_log_total(set));

    /* Without a peak the tail bends as much as the head does, and no short look can settle it. */
    bool has_peak = task.best_probability > 1e-3;
    size_t keep = 0;
    for (size_t look = FIRST_LOOK; has_peak && keep == 0 && look < task.live / 2; look *= GROWTH)
        keep = tail_free_count(&task, (ranked_logits){sampler_set_peek(set, look).logits, 1, look});
    if (keep == 0)
        keep = tail_free_count(&task, rank_all_logits(set));
    sampler_set_keep_best(set, keep);
    return SAMPLER_OK;
}

const spl_kind spl_tail_free = {
    .vtable = {.name = "tail_free", .sample = tail_free_sample},
    .parameters = {{"z", SPL_PROBABILITY, SPL_REQUIRED}, {"min_keep", SPL_COUNT, 1}},
};
