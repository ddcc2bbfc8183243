/* Finding where the end of the history has occurred before, in linear time at worst. */
#ifndef SPL_SAMPLERS_REPEATS_H
#define SPL_SAMPLERS_REPEATS_H

#include "samplers/scratch.h"

/* A history read backwards: age 0 is the latest token. */
typedef struct spl_window {
    const sampler_token *tokens;
    const bool *hidden; /* NULL, or the tokens that count as placeholders */
    size_t count;
} spl_window;

static inline spl_window spl_window_of(sampler_history history, bool prompt)
{
    return (spl_window){history.tokens, prompt ? NULL : history.is_prompt, history.count};
}

/* SAMPLER_NO_TOKEN for any placeholder. */
static inline sampler_token spl_window_at(spl_window window, size_t age)
{
    size_t index = window.count - 1 - age;
    bool is_placeholder = window.tokens[index] < 0 || (window.hidden && window.hidden[index]);
    return is_placeholder ? SAMPLER_NO_TOKEN : window.tokens[index];
}

/*
 * Enters in the map each token that has followed an earlier copy of the window's last `shortest` or
 * more tokens. Its number is how far the longest such copy goes beyond `shortest`, and the call
 * returns the length of the longest copy of all. The window must end the history of the map's step.
 *
 * The last two of those `shortest` tokens must be no placeholders. Further back, placeholders equal
 * each other, so the caller must cut each copy at the window's last one.
 */
size_t spl_find_repeats(spl_token_map *map, spl_window window, size_t shortest);

#endif
