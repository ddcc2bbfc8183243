/*
 * Tail-free sampling. Rank the probabilities, and take the size of each second difference: these
 * *terms* say how much the curve bends at each rank. The cut falls where their running sum passes
 * the share z of the whole sum, since what follows is the flat tail.
 *
 * Done plainly, that sorts the whole row. Instead, the search ranks only the best 64 tokens and
 * walks along them. The terms still unseen can add at most the last slope and twice the last
 * probability, which bounds the whole sum. If both bounds put the cut at the same term, it is
 * found. If not, the search ranks four times as many and walks on, and in the end ranks all.
 *
 * A walk works in units of the best probability, and gets each probability from the one before by
 * the gap between their logits. It therefore needs the softmax's total only to tell whether a curve
 * is flat. On a flat curve all terms count the same, and the cut is at the share z of their number.
 */
#include "base/numeric.h"
#include "samplers/builtin.h"

enum { TAIL_FREE_Z, TAIL_FREE_MIN_KEEP };

/* With no more curvature than this, every term counts the same. */
#define FLAT_CURVATURE 1e-6

/* ---- The ranked logits ---------------------------------------------------------------------- */

/* The leading logits in rank order, which may lie backwards in memory. */
typedef struct ranked_logits {
    const float *best;
    ptrdiff_t stride;
    size_t count;
    bool is_whole_set;
} ranked_logits;

static float logit_at_rank(ranked_logits ranked, size_t rank)
{
    return ranked.best[(ptrdiff_t)rank * ranked.stride];
}

/* Compares two arrays entry by entry. Chunks of one length let compilers vectorise it. */
static bool never_below(const float *higher, const float *lower, size_t count)
{
    enum { CHUNK = 256 };
    int broken = 0;
    size_t i = 0;
    for (; i + CHUNK <= count && !broken; i += CHUNK) {
        for (size_t j = 0; j < CHUNK; j++)
            broken |= higher[i + j] < lower[i + j];
    }
    for (; i < count && !broken; i++)
        broken = higher[i] < lower[i];
    return !broken;
}

static ranked_logits rank_leading(sampler_set *set, size_t count)
{
    sampler_view best = sampler_set_peek(set, count);
    return (ranked_logits){best.logits, 1, best.count, best.count < count};
}

/* Ranks the whole set. Logits that already fall or rise in memory need no sort. */
static ranked_logits rank_all(sampler_set *set)
{
    sampler_view all = sampler_set_read(set);
    if (all.count == 0)
        return (ranked_logits){all.logits, 1, 0, true};
    size_t steps = all.count - 1;
    if (never_below(all.logits, all.logits + 1, steps))
        return (ranked_logits){all.logits, 1, all.count, true};
    if (never_below(all.logits + 1, all.logits, steps))
        return (ranked_logits){all.logits + steps, -1, all.count, true};
    return rank_leading(set, all.count + 1);
}

/* ---- Curvature ------------------------------------------------------------------------------ */

/* Sums the absolute second differences of the probabilities, in units of the best one. */
typedef struct curvature_walk {
    double last;  /* the latest probability */
    double slope; /* how far it fell from the one before */
    double sum;
    size_t terms; /* two fewer than the ranks that it has seen */
} curvature_walk;

enum { BATCH = 64 };

/*
 * Far down the ranks, nearly all gaps are below this. There, four terms of a series give 1 -
 * exp(-gap) to 2 parts in 10^12.
 */
#define TINY_GAP 0x1p-8F

/* The share of its probability that each rank from `first` on loses to the next: 1 - exp(-gap). */
static void find_losses(ranked_logits ranked, size_t first, size_t count, double lost[BATCH])
{
    float logits[BATCH + 1] = {0};
    for (size_t i = 0; i <= count; i++)
        logits[i] = logit_at_rank(ranked, first + i);

    /* Of a fixed length and without a branch, so that compilers vectorise it. */
    for (size_t i = 0; i < BATCH; i++) {
        double gap = (double)logits[i] - (double)logits[i + 1];
        lost[i] = gap * (1 - gap * (1.0 / 2 - gap * (1.0 / 6 - gap * (1.0 / 24))));
    }
    int all_tiny = 1;
    for (size_t i = 0; i < BATCH; i++)
        all_tiny &= logits[i] - logits[i + 1] < TINY_GAP;
    for (size_t i = 0; i < count && !all_tiny; i++) {
        if (!(logits[i] - logits[i + 1] < TINY_GAP))
            lost[i] = 1 - spl_exp(-spl_logit_gap(logits[i], logits[i + 1]));
    }
}

static curvature_walk start_walk(ranked_logits ranked)
{
    double lost[BATCH];
    find_losses(ranked, 0, 1, lost);
    return (curvature_walk){.last = 1 - lost[0], .slope = lost[0]};
}

/* Goes on to the first term at which the sum passes `share`, or else until it has seen `ranks`. */
static curvature_walk walk_on(curvature_walk walk, ranked_logits ranked, size_t ranks, double share)
{
    while (walk.sum <= share && walk.terms + 2 < ranks) {
        double lost[BATCH];
        size_t count = spl_min(ranks - walk.terms - 2, BATCH);
        find_losses(ranked, walk.terms + 1, count, lost);
        for (size_t i = 0; i < count && walk.sum <= share; i++, walk.terms++) {
            double slope = walk.last * lost[i];
            walk.sum += fabs(walk.slope - slope);
            walk.slope = slope;
            walk.last *= 1 - lost[i];
        }
    }
    return walk;
}

/* ---- The cut -------------------------------------------------------------------------------- */

typedef struct tail_free_search {
    double z;
    double flat; /* FLAT_CURVATURE in the walk's units; where that cannot matter, more */
    curvature_walk whole, to_cut;
} tail_free_search;

enum { UNDECIDED = 0 };
#define EVEN_TERMS (SIZE_MAX - 1)
#define NO_TERM SIZE_MAX

/*
 * The first term at which the sum passes the share z, or UNDECIDED if the first `ranks` ranks
 * cannot tell. EVEN_TERMS is for a flat curve, and NO_TERM for a sum that never passes.
 */
static size_t find_term(tail_free_search *search, ranked_logits ranked, size_t ranks)
{
    curvature_walk whole = search->whole = walk_on(search->whole, ranked, ranks, (double)INFINITY);

    /* Each later slope enters two terms, and those slopes sum to at most the last probability. */
    bool seen_all = ranked.is_whole_set && ranks == ranked.count;
    double least = whole.sum;
    double most = seen_all ? least : least + whole.slope + 2 * whole.last;
    if (most <= search->flat)
        return EVEN_TERMS;
    if (least <= search->flat)
        return UNDECIDED;

    search->to_cut = walk_on(search->to_cut, ranked, ranks, search->z * least);
    if (search->to_cut.sum > search->z * most)
        return search->to_cut.terms;
    return seen_all ? NO_TERM : UNDECIDED;
}

/* Looks at ever more of the leading tokens, until the rest cannot move the cut. */
static size_t search_for_term(sampler_set *set, double z, ranked_logits *ranked)
{
    enum { FIRST_LOOK = 64, GROWTH = 4, STRIDE = 2048 };
    *ranked = rank_leading(set, FIRST_LOOK);
    if (ranked->count <= 2)
        return NO_TERM;

    /*
     * In the walk's units, the limit of flatness is FLAT_CURVATURE times the softmax's total. That
     * takes a pass over the row, but is at most the number of tokens. So start with this bound, and
     * get the total only if the head bends less.
     */
    size_t vocab_size = sampler_set_step(set)->vocab_size;
    curvature_walk start = start_walk(*ranked);
    tail_free_search search = {z, FLAT_CURVATURE * (double)vocab_size, start, start};
    search.whole = walk_on(start, *ranked, ranked->count, (double)INFINITY);
    double head = search.whole.sum;
    if (head <= search.flat) {
        search.flat = FLAT_CURVATURE * spl_exp(sampler_set_log_total(set));
        *ranked = rank_leading(set, FIRST_LOOK);
    }

    /* Without a peak the tail bends as much as the head does, and no short look can settle it. */
    size_t longest_look = head > search.flat ? vocab_size / 4 : 0;
    for (size_t ranks = ranked->count;;) {
        size_t term = find_term(&search, *ranked, ranks);
        if (term != UNDECIDED)
            return term;
        if (!ranked->is_whole_set)
            *ranked =
                GROWTH * ranks <= longest_look ? rank_leading(set, GROWTH * ranks) : rank_all(set);
        /* The ranks run short only if the engine has changed its row meanwhile. */
        if (ranked->count < spl_max(ranks, 3))
            return NO_TERM;
        if (ranked->is_whole_set && ranked->best[0] == logit_at_rank(*ranked, ranked->count - 1))
            return EVEN_TERMS;
        ranks = ranked->is_whole_set ? spl_min(ranks + STRIDE, ranked->count) : ranked->count;
    }
}

static sampler_status tail_free_sample(void *state, sampler_set *set)
{
    double z = spl_value(state, TAIL_FREE_Z);
    ranked_logits ranked;
    size_t term = z < 1 ? search_for_term(set, z, &ranked) : NO_TERM;
    if (term == NO_TERM)
        return SAMPLER_OK;
    if (term == EVEN_TERMS && !ranked.is_whole_set)
        ranked = rank_all(set);
    if (ranked.count <= 2)
        return SAMPLER_OK;
    if (term == EVEN_TERMS)
        term = (size_t)(z * (double)(ranked.count - 2)) + 1;

    /*
     * A cut within the last two tokens removes nothing. One that parts no ties can go by its logit,
     * which spares a second search for the rank.
     */
    size_t keep = spl_max(term - 1, spl_max((size_t)spl_value(state, TAIL_FREE_MIN_KEEP), 1));
    bool is_inside = keep + 3 <= ranked.count;
    if (is_inside && logit_at_rank(ranked, keep - 1) > logit_at_rank(ranked, keep))
        sampler_set_keep_above(set, (double)logit_at_rank(ranked, keep - 1), 1);
    else if (is_inside || keep + 3 <= sampler_set_count(set))
        sampler_set_keep_best(set, keep);
    return SAMPLER_OK;
}

const spl_kind spl_tail_free = {
    .vtable = {.name = "tail_free", .sample = tail_free_sample},
    .parameters = {{"z", SPL_PROBABILITY, SPL_NO_DEFAULT}, {"min_keep", SPL_COUNT, 1}},
};
