/*
 * The candidate set, inside. A token is *live* while its logit is above -infinity.
 *
 * A row has many tokens and few that matter, so the set avoids copying or even reading most of it.
 * It splits the row into *blocks* of 64 logits and keeps each block's maximum, by which most
 * operations skip most blocks. A block is copied, or *owned*, only when it is edited. A temperature
 * or a mask is noted in the spl_row, and applied when a block is read. A penalty is noted in the
 * set, and applied by the next operation (lower.c).
 *
 * The set holds its logits in one of two ways:
 *
 *   dense     position t is token t, and blocks that nobody edited still lie in the caller's row
 *   compact   `tokens` names the token at each position, and every block is owned
 *
 * Either may hold dead positions, whose logit is -infinity. Live positions are in id order or in
 * rank order, so among equal logits the earlier position has the smaller id.
 *
 * A dense set is *scanned* only when an operation needs its block maxima, so edits and masks that
 * come first share that one read of the row. Until then the caller's blocks may hold NaN.
 *
 * So a block may be read more than once. If another thread writes to the row meanwhile, the reads
 * disagree and the token is arbitrary, but no search runs off its array or goes on for ever.
 */
#ifndef SPL_SET_SET_H
#define SPL_SET_SET_H

#include "kernels/kernels.h"

#include <math.h>

#define SPL_LIVE_BAND ((spl_band){-FLT_MAX, INFINITY})

/* With no more blocks than this, skipping some by their maxima costs more than it saves. */
enum { SPL_FEW_BLOCKS = 7 };

/* How many random numbers the stages of one name have taken in this step. */
typedef struct spl_stream {
    uint32_t kind;
    uint32_t taken;
} spl_stream;

enum { SPL_MAX_STREAMS = 16 };

/* A sum of weights that lies from `known` to `known` + `doubt`. */
typedef struct spl_mass_bounds {
    uint64_t known, doubt;
} spl_mass_bounds;

/* How far the set's `weighing` has come: see mass.c. */
typedef enum spl_weighed {
    SPL_UNWEIGHED, /* it holds nothing */
    SPL_WEIGHED_NONE,
    SPL_WEIGHED_HEAVIEST,
    SPL_WEIGHED_HEAVY,
    SPL_WEIGHED_ROUGHLY,
    SPL_WEIGHED_ALL
} spl_weighed;

/* Figures of the live logits, each worked out when first needed. All zeros knows nothing. */
typedef struct spl_set_cache {
    bool has_max;
    float max;
    size_t count;
    spl_weighed weighed;
    uint64_t peak_sum; /* the weights of the maxima of the blocks not yet weighed */
    spl_mass_bounds mass;
} spl_set_cache;

/* A call of sampler_set_lower that has been put off: see lower.c. */
typedef struct spl_lowering {
    sampler_history history;
    bool prompt;
    sampler_update_fn *update;
    const void *context;
} spl_lowering;

enum { SPL_MAX_LOWERINGS = 4 };

/* The logarithm of a sum of exp(logit * scale) lies from `least` to `most`. */
typedef struct spl_log_sum_bounds {
    double scale, least, most;
} spl_log_sum_bounds;

/* The tokens that a sparse row left out, and that may be live: see rest.c. */
typedef struct spl_rest {
    size_t count; /* 0 if there are none, and then no other member counts */
    float max;    /* none is above this, as the set now stands */
    double scale; /* what the logits have been multiplied by, in so many steps: */
    size_t scalings;
    size_t touched; /* at most so many have been lowered, removed or listed */

    /* As the row came. */
    size_t raw_count;
    float raw_max;
    spl_log_sum_bounds sums[2];
    size_t sum_count;
} spl_rest;

/* What block verification needs to know of one row: see chain/verify_block.c. */
typedef struct spl_block_score {
    double prob;    /* of the proposal */
    double surplus; /* the sum of max(0, credit * p - q) */
} spl_block_score;

/* How the step's draw is made. All zeros is the ordinary way. */
typedef struct spl_draw_rule {
    const double *random; /* the caller's number */
    bool reloads_row;     /* for raw log-probabilities, so the scan should keep its maxima */

    /*
     * Set under rejection sampling. The draw then takes its random numbers from streams of its own:
     * a draft that was drawn with the same seed has used the usual one, and the test of a token
     * must be independent of its draw.
     */
    bool verifies;

    /* A token to keep as often as the distribution allows, and where it came from if not NULL. */
    const sampler_token *proposal;
    const sampler_distribution *drawn_from;

    /*
     * Under block verification the proposal is not tested, and p counts `credit` times in the
     * surplus. The draw either takes the proposal and fills `score`, or if that is NULL refuses it.
     */
    bool is_block;
    double credit;
    spl_block_score *score;
} spl_draw_rule;

struct sampler_set {
    const spl_kernels *kernels;
    size_t limit; /* every id is below this */

    sampler_row input; /* as the engine gave it; all zeros if the set came from an array */

    /* The caller's array if the set came from one. No other token may then become live. */
    const sampler_array *array;
    bool has_array_bits;

    bool lacks_row; /* an operation could not do without the rest, so the step must fail */
    spl_rest rest;

    /* A bit for each id in `array`, once `has_array_bits` is set; or for each in `rest`. */
    uint64_t *id_bits;

    spl_row row;
    size_t length; /* positions in use */
    sampler_token *tokens;
    bool compact;
    bool sorted;
    bool sorted_unasked; /* a peek sorted it, so sampler_stage_apply keeps the caller's order */
    bool needs_scan;
    bool has_row_flags;
    uint32_t row_flags;
    spl_set_cache cache;
    spl_weighing weighing;
    size_t lowering_count;
    spl_lowering lowerings[SPL_MAX_LOWERINGS];

    /* The block maxima of a row as it came, and that row's logits; NULL if none are kept. */
    float *raw_maxima;
    const void *raw_maxima_of;

    /*
     * Scratch within one operation. Each array has `capacity` entries and a block to spare. Files
     * outside this folder get them only through the spl_set_borrow calls below.
     */
    size_t capacity;
    spl_pairs spare;
    float *floats;

    /* While `lent` is set, a sampler may have changed the arrays: see spl_set_settle. */
    bool lent;
    sampler_array loan;

    sampler_step step;
    struct spl_repeat_index *repeat_index; /* of the step's history, for the samplers; or NULL */
    uint64_t seed;
    const char *stage_name;
    spl_stream streams[SPL_MAX_STREAMS];
    size_t stream_count;
    spl_draw_rule draw_rule;
    bool refused_proposal;
    sampler_token choice;
    sampler_error error;
};

/* A set with its arrays, in one allocation. */
struct sampler_workspace {
    sampler_set set;
    sampler_allocator allocator;
    size_t bytes;
};

/* Writes to all of it, between steps, so that no later step waits for the system to map a page. */
void spl_workspace_touch(sampler_workspace *workspace);

/* Starts a step. One of the two loads must follow. */
void spl_set_begin(sampler_set *set, const spl_kernels *kernels, sampler_step step, uint64_t seed);

/*
 * Views a dense row or copies a sparse one, as far as the step's vocabulary goes. It must not be
 * empty. A repeated or negative id fails the step.
 */
void spl_set_load_row(sampler_set *set, const sampler_row *row);

/* Loads the step's row again, and scans it unless its maxima were kept. */
void spl_set_reload_row(sampler_set *set, const sampler_row *row);

/* The SAMPLER_ROW_* flags of the loaded row. It may scan. */
uint32_t spl_set_row_flags(sampler_set *set);

/*
 * Copies an array of at most `limit` entries, which must stay as it is until the stage has run. A
 * repeated or unknown id fails the step.
 */
void spl_set_load_array(sampler_set *set, const sampler_array *array, size_t limit);

/* Whether the token may become live: it is in range, and in the caller's array if there is one. */
bool spl_set_admits(sampler_set *set, sampler_token token);

/* Writes the input's guidance for every id below `limit`, with -infinity where none is live. */
void spl_set_expand_guidance(const sampler_set *set, float *by_id);

/* Takes the arrays back from a sampler that edited them. */
void spl_set_take_back(sampler_set *set);

/* As sampler_set_update, for the tokens that the set holds. */
void spl_set_update_listed(sampler_set *set, sampler_history history, bool prompt,
                           sampler_update_fn *update, const void *context);

/* Makes the lowerings that were put off. */
void spl_set_lower_now(sampler_set *set);

/* Does whichever of those two is due. Every public operation starts here. */
static inline void spl_set_settle(sampler_set *set)
{
    if (set->lent)
        spl_set_take_back(set);
    else if (set->lowering_count > 0)
        spl_set_lower_now(set);
}

/* Works out the block maxima, which `needs_scan` asks for. They know of no pending lowering. */
void spl_set_scan_now(sampler_set *set);

/* Settles the set and brings the block maxima up to date, as the kernels that take a row need. */
static inline void spl_set_scan(sampler_set *set)
{
    spl_set_settle(set);
    if (set->needs_scan)
        spl_set_scan_now(set);
}

/* The largest of the block maxima. */
static inline float spl_set_scanned_max(sampler_set *set)
{
    if (!set->cache.has_max) {
        const spl_row *row = &set->row;
        float max =
            row->blocks > 1 ? set->kernels->max(row->block_max, row->blocks) : *row->block_max;

        /* Adding 0 hides which of -0 and +0 an instruction set happened to pick. */
        set->cache.max = max + 0.0F;
        set->cache.has_max = true;
    }
    return set->cache.max;
}

/* Whether no token is live. It first tries a few tokens, which usually spares the scan. */
bool spl_set_is_empty(sampler_set *set);

/* Returns the SAMPLER_ROW_* flags of one block, and replaces its NaN by -infinity. */
uint32_t spl_flag_and_clean(const spl_kernels *kernels, float *block);

/* Makes the set the first `count` entries of its own arrays, all of them live. */
void spl_set_adopt(sampler_set *set, size_t count);

/* The same for the spare pairs, which change places with the set's own arrays. */
void spl_set_adopt_spare(sampler_set *set, size_t count);

/* As spl_set_adopt, for entries in any order, live or not. A repeated or unknown id fails the step.
 */
void spl_set_take_unchecked(sampler_set *set, size_t count);

/* Makes the set a dense view of `limit` logits, not yet scanned. */
void spl_set_view(sampler_set *set, const void *logits, sampler_type type);

/* Brings every block into the set's own array. */
void spl_set_own_all(sampler_set *set);

/* Makes the set dense and empty. */
void spl_set_clear(sampler_set *set);

/* Makes a scanned set compact, with no dead position. */
void spl_set_squeeze(sampler_set *set);

void spl_set_order_by_id(sampler_set *set);

/* Where a token is, live or not, or SPL_NOWHERE. It may bring the set into id order. */
#define SPL_NOWHERE SIZE_MAX
size_t spl_set_position_of(sampler_set *set, sampler_token token);

/* 0 for a token that it does not list. */
float spl_draft_prob(const sampler_distribution *draft, sampler_token token);

/* The next number of the stream with this name. */
double spl_set_take_random(sampler_set *set, const char *name);

/* As sampler_set_next, _read and _sort, for the tokens that the set holds. */
sampler_token spl_set_next_listed(sampler_set *set, sampler_token token);
sampler_view spl_set_read_listed(sampler_set *set);
sampler_view spl_set_sort_listed(sampler_set *set);

/* Adds the probabilities to a view of the set or of a part of it. */
sampler_view spl_set_with_probs(sampler_set *set, sampler_view view);

/*
 * Borrowing the scratch arrays. The first three calls give separate arrays that can be indexed by
 * any id of the vocabulary. They hold garbage, and need not be given back. Any operation on the set
 * may overwrite them, with these exceptions:
 *
 *   - Once the set is settled and in id order, sampler_set_get, _add, _best, _count and a _put of
 *     -infinity leave all three alone.
 *   - In such a set, sampler_set_favour and a draw after it use only the floats.
 *   - A view from sampler_set_read, _sort or _softmax stays valid while they are written, except
 *     that its probabilities lie in the floats. A view from sampler_set_peek may lie in the others.
 */
static inline sampler_token *spl_set_borrow_tokens(sampler_set *set)
{
    return set->spare.tokens;
}

static inline float *spl_set_borrow_logits(sampler_set *set)
{
    return set->spare.logits;
}

static inline float *spl_set_borrow_floats(sampler_set *set)
{
    return set->floats;
}

/* The borrowed tokens as room for `limit` bits, which lasts through the next sampler_set_mask. */
static inline uint32_t *spl_set_borrow_mask(sampler_set *set)
{
    spl_set_settle(set);
    return (uint32_t *)spl_set_borrow_tokens(set);
}

/* Pads with -infinity. Filling a whole block after the `count` values takes no branch. */
static inline void spl_pad_to_block(float *values, size_t count)
{
    for (size_t i = 0; i < SPL_BLOCK; i++)
        values[count + i] = -INFINITY;
}

static inline bool spl_set_has_id(const sampler_set *set, sampler_token token)
{
    return token >= 0 && (size_t)token < set->limit;
}

/* As most sets are after their first filter. Such a set is a short array, and needs no blocks. */
static inline bool spl_set_is_one_block(const sampler_set *set)
{
    return set->compact && set->length <= SPL_BLOCK;
}

static inline spl_pairs spl_set_pairs(const sampler_set *set)
{
    return (spl_pairs){set->tokens, set->row.owned};
}

/* These write candidates to `out`, which may be the set's own arrays, and return how many. */
static inline size_t spl_set_gather_cut(const sampler_set *set, spl_cut cut, spl_pairs out)
{
    return set->kernels->row_gather(&set->row, set->compact ? set->tokens : NULL, cut, out);
}

static inline size_t spl_set_gather(const sampler_set *set, spl_band band, spl_pairs out)
{
    return spl_set_gather_cut(set, (spl_cut){.band = band}, out);
}

static inline sampler_token spl_set_token_at(const sampler_set *set, size_t position)
{
    return set->compact ? set->tokens[position] : (sampler_token)position;
}

static inline float spl_set_logit_at(const sampler_set *set, size_t position)
{
    const spl_row *row = &set->row;
    size_t block = position / SPL_BLOCK;
    if (spl_is_owned(row, block))
        return row->owned[position];
    if (row->is_masked && !(row->allowed[position / 32] >> position % 32 & 1))
        return -INFINITY;
    float logit = spl_logit_in(row->source, row->type, position) * row->scale;
    return isnan(logit) ? -INFINITY : logit;
}

#endif
