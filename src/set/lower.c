/*
 * Penalties touch a token for each of the history, and each touch of a dense row copies a block.
 * Top-k then removes nearly all of those tokens. So a change that can only lower logits is noted,
 * and made when the next operation settles the set.
 *
 * Top-k alone does not wait for that. It gathers a few more contenders than it needs from the row
 * as it is, and lowers just those. Every other token was below the contenders' bound, and lowering
 * cannot lift it. So if k contenders still reach the bound, the best k are among them.
 */
#include "set/lower.h"

#include "base/numeric.h"
#include "set/cut.h"
#include "set/rest.h"

/* A sampler_update_fn, which holds the lowering's own to its promise. */
static float lowered(const void *context, float logit, uint32_t occurrences)
{
    const spl_lowering *lowering = context;
    float wanted = lowering->update(lowering->context, logit, occurrences);
    return wanted < logit ? spl_at_least_finite(wanted) : logit;
}

void spl_set_lower_now(sampler_set *set)
{
    size_t count = set->lowering_count;
    set->lowering_count = 0;
    for (const spl_lowering *next = set->lowerings; next < set->lowerings + count; next++)
        spl_set_update_listed(set, next->history, next->prompt, lowered, next);
}

void sampler_set_lower(sampler_set *set, sampler_history history, bool prompt,
                       sampler_update_fn *update, const void *context)
{
    if (set->lent || set->lowering_count == SPL_MAX_LOWERINGS)
        spl_set_settle(set);
    set->rest.touched += spl_rest_count_in(set, history, prompt);
    set->lowerings[set->lowering_count++] = (spl_lowering){history, prompt, update, context};
    if (set->compact)
        spl_set_lower_now(set);
}

/* ---- Lowering the contenders ---------------------------------------------------------------- */

/* A bit for each contender, by its id modulo this. It rules out most of a history at once. */
enum { FILTER_BITS = 2048 };

typedef struct contender_list {
    spl_pairs pairs; /* in id order */
    size_t count;
    uint64_t filter[FILTER_BITS / 64];

    /* How often a history has each, and the places of those that it has at all. */
    uint32_t *occurrences;
    uint32_t *occurring;
    size_t occurring_count;
} contender_list;

static uint32_t filter_bit(sampler_token token)
{
    return (uint32_t)token % FILTER_BITS;
}

/* With many contenders it would rule out little, and is not worth making. */
static void fill_filter(contender_list *list)
{
    bool pays = list->count <= FILTER_BITS / 4;
    memset(list->filter, pays ? 0 : 0xFF, sizeof list->filter);
    for (size_t i = 0; pays && i < list->count; i++) {
        uint32_t bit = filter_bit(list->pairs.tokens[i]);
        list->filter[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

/* The last place whose token is `token` or below, else the first. It takes no branch on them. */
static size_t nearest_place(const contender_list *list, sampler_token token)
{
    size_t place = 0;
    for (size_t left = list->count; left > 1; left -= left / 2)
        place += list->pairs.tokens[place + left / 2] <= token ? left / 2 : 0;
    return place;
}

/* A bit for each of at most 64 tokens that may be a contender. */
static uint64_t sift(const contender_list *list, const sampler_token *tokens, size_t count)
{
    uint64_t likely = 0;
    while (count-- > 0) {
        uint32_t bit = filter_bit(tokens[count]);
        likely = likely << 1 | (list->filter[bit / 64] >> bit % 64 & 1);
    }
    return likely;
}

static void count_occurrences(contender_list *list, const spl_lowering *lowering)
{
    sampler_history history = lowering->history;
    const bool *skip = lowering->prompt ? NULL : history.is_prompt;
    memset(list->occurrences, 0, list->count * sizeof *list->occurrences);
    size_t occurring = 0;
    for (size_t first = 0; first < history.count; first += 64) {
        uint64_t likely = sift(list, history.tokens + first, spl_min(history.count - first, 64));
        for (; likely; likely &= likely - 1) {
            size_t i = first + spl_lowest_bit(likely);
            size_t place = nearest_place(list, history.tokens[i]);
            uint32_t counts = !(skip && skip[i]) && list->pairs.tokens[place] == history.tokens[i];
            list->occurring[occurring] = (uint32_t)place;
            occurring += counts & (list->occurrences[place] == 0);
            list->occurrences[place] += counts;
        }
    }
    list->occurring_count = occurring;
}

static bool count_alike(const spl_lowering *a, const spl_lowering *b)
{
    return a->history.tokens == b->history.tokens && a->history.count == b->history.count &&
           a->history.is_prompt == b->history.is_prompt && a->prompt == b->prompt;
}

/* Lowers the `count` spare pairs, which reach `bound`, and returns how many then still do. */
static size_t lower_spare(sampler_set *set, size_t count, float bound)
{
    uint32_t *scratch = (uint32_t *)set->floats;
    contender_list list = {set->spare, count, {0}, scratch, scratch + count, 0};
    fill_filter(&list);

    size_t fallen = 0;
    for (size_t i = 0; i < set->lowering_count; i++) {
        const spl_lowering *lowering = &set->lowerings[i];
        if (i == 0 || !count_alike(lowering, lowering - 1))
            count_occurrences(&list, lowering);
        for (size_t j = 0; j < list.occurring_count; j++) {
            uint32_t place = list.occurring[j];
            float *logit = list.pairs.logits + place;
            fallen -= *logit < bound;
            *logit = lowered(lowering, *logit, list.occurrences[place]);
            fallen += *logit < bound;
        }
    }
    return count - fallen;
}

/* Whether the cut leaves out some logits, and all that it leaves out are below all that it holds.
 */
static bool is_plain_bound(spl_cut cut)
{
    return cut.band.low > -FLT_MAX && cut.edge_quota == 0;
}

bool spl_set_lower_contenders(sampler_set *set, size_t count)
{
    enum { TRIES = 2, GROWTH = 4 };
    if (set->lowering_count == 0 || count == 0 || count > set->row.blocks / 2)
        return false;
    if (set->needs_scan)
        spl_set_scan_now(set);

    spl_amount goal = {count + count / 8 + 1, 0};
    for (size_t tries = 0; tries < TRIES; tries++, goal.count *= GROWTH) {
        spl_contenders contenders = spl_contenders_for(set, SPL_RANK_ORDER, goal);
        if (!is_plain_bound(contenders.cut))
            break;
        size_t gathered = spl_contenders_gather(set, &contenders, true);
        if (!is_plain_bound(contenders.cut) || gathered > set->limit / 2)
            break;
        if (lower_spare(set, gathered, contenders.cut.band.low) >= count) {
            set->lowering_count = 0;
            spl_set_adopt_spare(set, gathered);
            return true;
        }
    }
    return false;
}
