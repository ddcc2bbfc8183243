/* The operations of the candidate set, as a sampler of one's own may call them. */
#include "calls.h"

#include <math.h>

enum { SCRIPT_BYTES = 24 };

static float times_factor(const void *factor, float logit, uint32_t occurrences)
{
    return logit * *(const float *)factor - (float)occurrences;
}

static void require_consistent_view(sampler_view view)
{
    for (size_t i = 0; i < view.count; i++) {
        REQUIRE(view.tokens[i] >= 0);
        REQUIRE(view.logits[i] > -INFINITY);
        REQUIRE(!view.probs || (view.probs[i] >= 0 && view.probs[i] <= 1));
        if (i > 0 && view.sorted)
            REQUIRE(view.logits[i - 1] >= view.logits[i]);
        else if (i > 0)
            REQUIRE(view.tokens[i - 1] < view.tokens[i]);
    }
}

static void read_set(sampler_set *set, struct choices *script)
{
    sampler_token token = choose_integer(script);
    sampler_token best = sampler_set_best(set);
    REQUIRE(sampler_set_get(set, best) == sampler_set_max(set));
    REQUIRE((sampler_set_count(set) == 0) == (best == SAMPLER_NO_TOKEN));

    sampler_token next = sampler_set_next(set, token);
    REQUIRE(next == SAMPLER_NO_TOKEN || (next >= token && sampler_set_get(set, next) > -INFINITY));
    REQUIRE(sampler_set_log_prob(set, token) <= 0);
    REQUIRE(best == SAMPLER_NO_TOKEN || sampler_set_log_total(set) >= 0);
    REQUIRE(sampler_set_entropy(set) >= 0);
    REQUIRE(sampler_set_deviation(set) >= 0);
    REQUIRE(sampler_set_random(set) < 1);
}

static void view_set(sampler_set *set, struct choices *script)
{
    static sampler_view (*const views[])(sampler_set *) = {sampler_set_read, sampler_set_sort,
                                                           sampler_set_softmax};
    if (choose_flag(script))
        require_consistent_view(sampler_set_peek(set, (size_t)choose_integer(script)));
    else
        require_consistent_view(CHOOSE_ITEM(script, views)(set));
}

/* A lowering may be made after its stage has returned. */
static const float lasting_factors[4] = {0.5F, 2, -INFINITY, NAN};

static void change_logits(sampler_set *set, struct choices *script)
{
    size_t operation = choose_below(script, 8);
    sampler_token token = choose_integer(script);
    float x = choose_float(script);
    float y = choose_float(script);
    switch (operation) {
    case 0:
        sampler_set_add(set, token, x);
        break;
    case 1:
        sampler_set_put(set, token, x);
        break;
    case 2:
        sampler_set_update(set, sampler_set_step(set)->history, token % 2, times_factor, &x);
        break;
    case 3:
        sampler_set_scale(set, x);
        break;
    case 4:
        sampler_set_bend(set, x, y);
        break;
    case 5:
        sampler_set_favour(set, x, y, token, choose_float(script));
        break;
    case 6:
        sampler_set_lower(set, sampler_set_step(set)->history, token % 2, times_factor,
                          &lasting_factors[(uint32_t)token % 4]);
        break;
    default:
        sampler_set_guide(set, x);
    }
}

static void filter_set(sampler_set *set, struct choices *script)
{
    static void (*const filters[])(sampler_set *, double,
                                   size_t) = {sampler_set_keep_above, sampler_set_keep_mass,
                                              sampler_set_keep_typical, sampler_set_keep_near_best};
    size_t count = (size_t)choose_integer(script);
    float value = choose_float(script);
    if (choose_flag(script))
        sampler_set_keep_best(set, count);
    else
        CHOOSE_ITEM(script, filters)(set, value, count);
}

static void keep_probable(sampler_set *set, struct choices *script)
{
    float log_factor = choose_float(script);
    float exponent = choose_float(script);
    size_t probable = sampler_set_count_probable(set, log_factor, exponent);
    REQUIRE(probable <= sampler_set_count(set));
    sampler_set_keep_probable(set, log_factor, exponent, choose_below(script, 3));
    REQUIRE(sampler_set_count(set) >= probable);
}

static void mask_set(sampler_set *set, struct choices *script)
{
    struct bits bits = choose_bits(script);
    sampler_set_mask(set, bits.words, bits.count);
}

static void edit_arrays(sampler_set *set, struct choices *script)
{
    sampler_array *array = sampler_set_edit(set);
    if (array->count == 0)
        return;
    size_t index = choose_below(script, array->count);
    array->logits[index] = choose_float(script);
    if (choose_flag(script))
        array->tokens[index] = choose_integer(script);
    array->count -= choose_below(script, array->count);
}

static sampler_status play(void *state, sampler_set *set)
{
    static void (*const operations[])(sampler_set *, struct choices *) = {
        read_set, view_set, change_logits, filter_set, keep_probable, mask_set, edit_arrays};
    struct choices script = {state, SCRIPT_BYTES};
    size_t ending = choose_below(&script, 8);
    while (script.count > 0)
        CHOOSE_ITEM(&script, operations)(set, &script);

    switch (ending) {
    case 1:
        return sampler_set_select(set, sampler_set_best(set));
    case 2:
        return sampler_set_draw(set, NULL);
    case 3:
        return sampler_set_fail(set, SAMPLER_ERROR_INVALID, "the script says so");
    default:
        return SAMPLER_OK;
    }
}

void *own_state_new(struct choices *choices)
{
    uint8_t *script = malloc(SCRIPT_BYTES);
    REQUIRE(script);
    for (size_t i = 0; i < SCRIPT_BYTES; i++)
        script[i] = choose_byte(choices);
    return script;
}

static void *clone_script(const void *state, const sampler_allocator *allocator)
{
    (void)allocator;
    return own_state_new(&(struct choices){state, SCRIPT_BYTES});
}

const sampler_vtable own_vtable = {
    .size = sizeof own_vtable, .name = "own", .sample = play, .clone = clone_script, .free = free};
