/* No-repeat n-gram: removes each token that would complete an n-gram that the history has. */
#include "samplers/builtin.h"
#include "samplers/repeats.h"

enum { NGRAM_SIZE, NGRAM_LAST_N };

/* Among its last `count` tokens. */
static bool ends_in_placeholder(spl_window window, size_t count)
{
    for (size_t age = 0; age < count; age++) {
        if (spl_window_at(window, age) == SAMPLER_NO_TOKEN)
            return true;
    }
    return false;
}

static sampler_status no_repeat_ngram_sample(void *state, sampler_set *set)
{
    size_t n = (size_t)spl_value(state, NGRAM_SIZE);
    sampler_history recent = spl_recent_history(set, spl_value(state, NGRAM_LAST_N));
    if (n == 0 || recent.count < n)
        return SAMPLER_OK;
    spl_window window = spl_window_of(recent, true);
    if (ends_in_placeholder(window, spl_min(n - 1, 2)))
        return SAMPLER_OK;

    spl_token_map map = spl_token_map_start(set);
    spl_find_repeats(&map, window, n - 1);
    if (map.count > 0 && ends_in_placeholder(window, n - 1))
        return SAMPLER_OK;
    if (n == 1)
        spl_token_map_entry(&map, recent.tokens[0]); /* the one token that follows none */
    spl_token_map_remove_unless_all(&map);
    return SAMPLER_OK;
}

const spl_kind spl_no_repeat_ngram = {
    .vtable = {.name = "no_repeat_ngram", .sample = no_repeat_ngram_sample},
    .parameters = {{"n", SPL_COUNT, SPL_NO_DEFAULT}, {"last_n", SPL_COUNT_OR_ALL, -1}},
};
