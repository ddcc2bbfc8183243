#include "masks/pause.h"

/* Steps of work and nodes of the trie. So many take about as long as waking a thread does. */
enum { WORK_BETWEEN_PAUSES = 2048 };

typedef struct paused_mask {
    spl_walker walker;
    size_t work_left;
} paused_mask;

/* What all masks share stays with the walker, whichever mask it is working on. */
static void hand_over_shared(spl_walker *to, const spl_walker *from)
{
    to->slice_map = from->slice_map;
    to->slices = from->slices;
    to->slice_bytes = from->slice_bytes;
    to->found.unions = from->found.unions;
}

static void set_mask_aside(spl_walker *walker, paused_mask *paused)
{
    *paused = (paused_mask){*walker, spl_terms_pause(walker->terms)};
    *walker = (spl_walker){.terms = walker->terms, .vocab = walker->vocab};
    hand_over_shared(walker, &paused->walker);
}

static void take_mask_up(spl_walker *walker, paused_mask *paused)
{
    hand_over_shared(&paused->walker, walker);
    spl_walker_free_stacks(walker);
    *walker = paused->walker;
    spl_terms_resume(walker->terms, paused->work_left);
}

void spl_schedule_pause(spl_walker *walker)
{
    walker->next_pause =
        spl_max(spl_walk_allowance(walker), WORK_BETWEEN_PAUSES) - WORK_BETWEEN_PAUSES;
}

void spl_offer_pause(spl_walker *walker)
{
    spl_terms *terms = walker->terms;
    if (spl_turn_is_wanted(&terms->turns) && spl_terms_can_pause(terms)) {
        paused_mask paused;
        set_mask_aside(walker, &paused);
        spl_yield_turn(&terms->turns);
        take_mask_up(walker, &paused);
    }
    spl_schedule_pause(walker);
}

spl_slice *spl_slice_out_of_turn(spl_walker *walker, const spl_trie_node *node,
                                 const spl_slice_key *key)
{
    spl_terms *terms = walker->terms;
    sampler_vocab *vocab = walker->vocab;
    if (!spl_terms_can_pause(terms))
        return spl_slice_get(vocab, node, key);

    paused_mask paused;
    set_mask_aside(walker, &paused);
    spl_end_turn(&terms->turns);
    spl_slice *slice = spl_slice_get(vocab, node, key);
    spl_take_turn(&terms->turns);
    take_mask_up(walker, &paused);
    return slice;
}
