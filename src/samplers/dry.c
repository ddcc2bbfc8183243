/*
 * DRY, "don't repeat yourself": a penalty that grows with the repeat that a token would extend.
 *
 * It finds each token that would extend a repeat (repeats.h), with the *excess* of that repeat over
 * the allowed length. A repeat counts only back to the latest breaker (breakers.h), which is sought
 * no further than the longest repeat goes. Each token's logit falls by multiplier * base^excess.
 */
#include "base/numeric.h"
#include "samplers/breakers.h"
#include "samplers/builtin.h"
#include "samplers/repeats.h"

enum { DRY_MULTIPLIER, DRY_BASE, DRY_ALLOWED_LENGTH, DRY_LAST_N, DRY_PROMPT };

#define LOG_OF_LARGEST_FLOAT 88.7228391
#define MAX_DRY_PENALTY 1e30

/* Beyond this excess a repeat costs no more, so nothing further back needs reading. */
static size_t largest_dry_excess(double base)
{
    if (base == 1)
        return 0;
    if (base <= 1.000001)
        return SAMPLER_MAX_HISTORY;
    return (size_t)(LOG_OF_LARGEST_FLOAT / spl_log(base));
}

/*
 * 0 if none starts there. A placeholder is a breaker, since it repeats nothing. There must be none
 * after `age`.
 */
static size_t longest_breaker_at(const spl_breakers *breakers, spl_window window, size_t age)
{
    if (spl_window_at(window, age) == SAMPLER_NO_TOKEN)
        return 1;
    return spl_breakers_match(breakers, window.tokens + window.count - 1 - age, age + 1);
}

/* The number of tokens after the breaker that starts latest, up to `enough`. */
static size_t count_since_breaker(const spl_breakers *breakers, spl_window window, size_t enough)
{
    size_t ages = spl_min(window.count, enough + breakers->longest);
    for (size_t age = 0; age < ages; age++) {
        size_t length = longest_breaker_at(breakers, window, age);
        if (length > 0)
            return spl_min(age + 1 - length, enough);
    }
    return spl_min(window.count, enough);
}

static void turn_excess_into_penalty(const void *state, const spl_breakers *breakers,
                                     size_t most_excess, const spl_token_map *map)
{
    double multiplier = spl_value(state, DRY_MULTIPLIER);
    double log_base = spl_log(spl_value(state, DRY_BASE));
    for (size_t i = 0; i < map->count; i++) {
        sampler_token token = map->tokens[i];
        float excess = fminf(map->amounts[token], (float)most_excess);
        double penalty = excess > 0 ? multiplier * spl_exp((double)excess * log_base) : multiplier;
        bool is_spared = spl_breakers_have(breakers, token);
        map->amounts[token] = is_spared ? 0 : (float)-fmin(penalty, MAX_DRY_PENALTY);
    }
}

static sampler_status dry_sample(void *state, sampler_set *set)
{
    double base = spl_value(state, DRY_BASE);
    if (spl_value(state, DRY_MULTIPLIER) == 0 || base < 1)
        return SAMPLER_OK;

    sampler_history recent = spl_recent_history(set, spl_value(state, DRY_LAST_N));
    spl_window window = spl_window_of(recent, spl_value(state, DRY_PROMPT) != 0);
    spl_breakers breakers = spl_breakers_view(spl_list(state, 0));
    size_t allowed = (size_t)spl_value(state, DRY_ALLOWED_LENGTH);
    size_t glance = spl_min(allowed, 2);
    if (count_since_breaker(&breakers, window, glance) < glance)
        return SAMPLER_OK;

    spl_token_map map = spl_token_map_start(set);
    size_t longest = spl_find_repeats(&map, window, allowed);
    if (map.count == 0)
        return SAMPLER_OK;
    longest = spl_min(longest, allowed + largest_dry_excess(base));
    longest = count_since_breaker(&breakers, window, longest);
    if (longest < allowed)
        return SAMPLER_OK;
    turn_excess_into_penalty(state, &breakers, longest - allowed, &map);
    spl_token_map_add_to_logits(&map);
    return SAMPLER_OK;
}

const spl_kind spl_dry = {
    .vtable = {.name = "dry", .sample = dry_sample},
    .parameters = {{"multiplier", SPL_NOT_NEGATIVE, SPL_NO_DEFAULT},
                   {"base", SPL_NOT_NEGATIVE, 1.75},
                   {"allowed_length", SPL_COUNT, 2},
                   {"last_n", SPL_COUNT_OR_ALL, -1},
                   {"prompt", SPL_BOOLEAN, true}},
    .lists = {{.type = &spl_breaker_list, .name = "breakers"}},
};
