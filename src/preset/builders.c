#include "preset/builders.h"

#include "base/text.h"
#include "preset/end_tokens.h"
#include "preset/watermark_fields.h"

#include <math.h>

/* No preset has a field for these. */
enum { MIROSTAT_FITTED_TOKENS = 100, USUAL_TOP_A_EXPONENT = 2 };

static int32_t requested_min_keep(const spl_request *request)
{
    int32_t min_keep = spl_request_int(request, SPL_SETTING_MIN_KEEP);
    return min_keep > 1 ? min_keep : 1;
}

/* ---- Adjustments ---------------------------------------------------------------------------- */

static sampler_status build_guidance(spl_request *request)
{
    float scale = spl_request_float(request, SPL_SETTING_GUIDANCE);
    if (scale == 1)
        return SAMPLER_OK;
    return spl_request_added(request, sampler_chain_add_guidance(request->chain, scale));
}

static sampler_status build_penalties(spl_request *request)
{
    float repetition = spl_request_float(request, SPL_SETTING_REPETITION);
    float frequency = spl_request_float(request, SPL_SETTING_FREQUENCY);
    float presence = spl_request_float(request, SPL_SETTING_PRESENCE);
    int32_t window = spl_request_int(request, SPL_SETTING_PENALTY_WINDOW);
    if (window == 0)
        return SAMPLER_OK;

    sampler_status status = SAMPLER_OK;
    if (repetition != 1)
        status = sampler_chain_add_repetition(request->chain, repetition, window);
    if (status == SAMPLER_OK && (frequency != 0 || presence != 0))
        status = sampler_chain_add_freq_presence(request->chain, frequency, presence, window,
                                                 request->preset->prompt_counts);
    return spl_request_added(request, status);
}

static sampler_status build_plain_temperature(spl_request *request)
{
    float temperature = spl_request_float(request, SPL_SETTING_TEMPERATURE);
    if (temperature == 1)
        return SAMPLER_OK;
    if (temperature > 0)
        temperature = fmaxf(temperature, request->preset->least_temperature);
    return spl_request_added(request, sampler_chain_add_temperature(request->chain, temperature));
}

static sampler_status build_dynamic_temperature(spl_request *request)
{
    float temperature = spl_request_float(request, SPL_SETTING_TEMPERATURE);
    float range = spl_request_float(request, SPL_SETTING_DYNATEMP_RANGE);
    float exponent = spl_request_float(request, SPL_SETTING_DYNATEMP_EXPONENT);
    if (range == 0)
        return build_plain_temperature(request);
    return spl_request_added(request, sampler_chain_add_dynamic_temperature(
                                          request->chain, temperature, range, exponent));
}

static sampler_status build_temperature(spl_request *request)
{
    float factor = spl_request_float(request, SPL_SETTING_SMOOTHING_FACTOR);
    float curve = spl_request_float(request, SPL_SETTING_SMOOTHING_CURVE);
    sampler_status status = build_dynamic_temperature(request);
    if (status != SAMPLER_OK || factor == 0)
        return status;
    return spl_request_added(request, sampler_chain_add_smoothing(request->chain, factor, curve));
}

/* ---- Filters -------------------------------------------------------------------------------- */

/* llama.cpp applies min_keep neither to top-k nor to top-n-sigma. */
static sampler_status build_top_k(spl_request *request)
{
    int32_t k = spl_request_int(request, SPL_SETTING_TOP_K);
    if (k <= 0)
        return SAMPLER_OK;
    return spl_request_added(request, sampler_chain_add_top_k(request->chain, k, 1));
}

static sampler_status build_top_n_sigma(spl_request *request)
{
    float n = spl_request_float(request, SPL_SETTING_TOP_N_SIGMA);
    if (n <= 0)
        return SAMPLER_OK;
    return spl_request_added(request, sampler_chain_add_top_n_sigma(request->chain, n, 1));
}

static sampler_status build_xtc(spl_request *request)
{
    float probability = spl_request_float(request, SPL_SETTING_XTC_PROBABILITY);
    float threshold = spl_request_float(request, SPL_SETTING_XTC_THRESHOLD);
    if (probability == 0 || threshold > 0.5F)
        return SAMPLER_OK;
    return spl_request_added(request, sampler_chain_add_xtc(request->chain, probability, threshold,
                                                            requested_min_keep(request), NULL, 0));
}

static sampler_status add_squared_top_a(sampler_chain *chain, float a, int32_t min_keep)
{
    return sampler_chain_add_top_a(chain, a, USUAL_TOP_A_EXPONENT, min_keep);
}

/* ---- The order ------------------------------------------------------------------------------ */

enum { OFF_AT_0 = 1, OFF_AT_1 = 2 };

/* A row either adds a filter of one parameter, unless that is off, or has a function to run. */
typedef struct ordered_builder {
    sampler_status (*add_filter)(sampler_chain *chain, float parameter, int32_t min_keep);
    spl_setting_id parameter;
    unsigned off;

    spl_builder_fn *run;
    bool is_penalty; /* and so applies to a greedy choice too */
} ordered_builder;

static const ordered_builder ordered_builders[SPL_BUILDER_END] = {
    [SPL_BUILDER_TOP_P] = {sampler_chain_add_top_p, SPL_SETTING_TOP_P, .off = OFF_AT_1},
    [SPL_BUILDER_MIN_P] = {sampler_chain_add_min_p, SPL_SETTING_MIN_P, .off = OFF_AT_0},
    [SPL_BUILDER_TYPICAL] = {sampler_chain_add_typical, SPL_SETTING_TYPICAL, .off = OFF_AT_1},
    [SPL_BUILDER_TAIL_FREE] = {sampler_chain_add_tail_free, SPL_SETTING_TAIL_FREE, .off = OFF_AT_1},
    [SPL_BUILDER_TOP_A] = {add_squared_top_a, SPL_SETTING_TOP_A, .off = OFF_AT_0},
    [SPL_BUILDER_TOP_H] = {sampler_chain_add_top_h, SPL_SETTING_TOP_H, .off = OFF_AT_0},
    [SPL_BUILDER_EPSILON] = {sampler_chain_add_epsilon, SPL_SETTING_EPSILON,
                             .off = OFF_AT_0 | OFF_AT_1},
    [SPL_BUILDER_ETA] = {sampler_chain_add_eta, SPL_SETTING_ETA, .off = OFF_AT_0 | OFF_AT_1},

    [SPL_BUILDER_PENALTIES] = {.run = build_penalties, .is_penalty = true},
    [SPL_BUILDER_DRY] = {.run = spl_build_dry, .is_penalty = true},
    [SPL_BUILDER_TEMPERATURE] = {.run = build_temperature},
    [SPL_BUILDER_TOP_K] = {.run = build_top_k},
    [SPL_BUILDER_TOP_N_SIGMA] = {.run = build_top_n_sigma},
    [SPL_BUILDER_XTC] = {.run = build_xtc},
};

static sampler_status run_ordered_builder(spl_request *request, const ordered_builder *builder)
{
    if (builder->run)
        return builder->run(request);
    float value = spl_request_float(request, builder->parameter);
    if ((value == 0 && (builder->off & OFF_AT_0)) || (value == 1 && (builder->off & OFF_AT_1)))
        return SAMPLER_OK;
    return spl_request_added(
        request, builder->add_filter(request->chain, value, requested_min_keep(request)));
}

static sampler_status run_order(spl_request *request, bool only_penalties)
{
    const spl_builder_id *order = request->settings[SPL_SETTING_ORDER].items;
    for (; *order != SPL_BUILDER_END; order++) {
        const ordered_builder *builder = &ordered_builders[*order];
        if (*order == SPL_BUILDER_ADAPTIVE_P || (only_penalties && !builder->is_penalty))
            continue;
        if (run_ordered_builder(request, builder) != SAMPLER_OK)
            return request->error->status;
    }
    return SAMPLER_OK;
}

/* ---- Selectors ------------------------------------------------------------------------------ */

/* The field that asks for a selector other than a plain draw, or NULL. */
static const spl_json *steering_field(const spl_request *request)
{
    const spl_setting *mirostat = &request->settings[SPL_SETTING_MIROSTAT];
    const spl_setting *target = &request->settings[SPL_SETTING_ADAPTIVE_TARGET];
    const spl_builder_id *order = request->settings[SPL_SETTING_ORDER].items;
    if (mirostat->number > 0)
        return mirostat->json;
    bool adapts = target->number >= 0 && spl_order_names(order, SPL_BUILDER_ADAPTIVE_P);
    return adapts ? target->json : NULL;
}

static sampler_status add_drawing_selector(const spl_request *request)
{
    int32_t mirostat = spl_request_int(request, SPL_SETTING_MIROSTAT);
    float tau = spl_request_float(request, SPL_SETTING_MIROSTAT_TAU);
    float eta = spl_request_float(request, SPL_SETTING_MIROSTAT_ETA);
    if (mirostat == 1)
        return sampler_chain_add_mirostat_v1(request->chain, tau, eta, MIROSTAT_FITTED_TOKENS);
    if (mirostat == 2)
        return sampler_chain_add_mirostat_v2(request->chain, tau, eta);

    float target = spl_request_float(request, SPL_SETTING_ADAPTIVE_TARGET);
    float decay = spl_request_float(request, SPL_SETTING_ADAPTIVE_DECAY);
    if (steering_field(request))
        return sampler_chain_add_adaptive_p(request->chain, target, decay);
    return sampler_chain_add_dist(request->chain);
}

/* Gumbel is the selector, and SynthID goes before it. Only transformers marks a greedy choice. */
static sampler_status build_selector(spl_request *request, bool is_greedy)
{
    sampler_watermark mark;
    if (spl_choose_watermark(request, &mark) != SAMPLER_OK)
        return request->error->status;
    bool is_gumbel = mark.scheme != SAMPLER_WATERMARK_SYNTHID;
    bool marks = mark.size > 0 && (!is_greedy || (!is_gumbel && spl_follows_transformers(request)));
    if (marks && is_gumbel && steering_field(request)) {
        spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED,
                 "cannot be combined with a Gumbel watermark, which picks the token itself");
        return spl_request_blame(request, steering_field(request));
    }

    sampler_status status = marks ? sampler_chain_add_watermark(request->chain, &mark) : SAMPLER_OK;
    if (status == SAMPLER_OK && !(marks && is_gumbel))
        status =
            is_greedy ? sampler_chain_add_greedy(request->chain) : add_drawing_selector(request);
    return spl_request_added(request, status);
}

static bool shapes_the_draw(const spl_request *request)
{
    static const spl_setting_id shapers[] = {SPL_SETTING_TEMPERATURE, SPL_SETTING_TOP_K,
                                             SPL_SETTING_TOP_P, SPL_SETTING_MIN_P};
    bool shapes = false;
    for (size_t i = 0; i < SPL_COUNT_OF(shapers); i++)
        shapes |= spl_request_holds(request, request->settings[shapers[i]].json);
    return shapes;
}

static bool asks_for_greedy(const spl_request *request)
{
    const spl_setting *do_sample = &request->settings[SPL_SETTING_DO_SAMPLE];
    const spl_setting *temperature = &request->settings[SPL_SETTING_TEMPERATURE];
    if (request->preset->temperature_first && temperature->number == 0 &&
        request->settings[SPL_SETTING_DYNATEMP_RANGE].number == 0)
        return true;

    if (do_sample->number != 0)
        return false;
    return request->preset->greedy_by_default || spl_request_holds(request, do_sample->json) ||
           (request->preset->takes_greedy_default && !shapes_the_draw(request));
}

/* Other servers give the two ends of a dynamic temperature. A range of the request's own wins. */
static void centre_dynamic_temperature(spl_setting *settings)
{
    const spl_setting *is_on = &settings[SPL_SETTING_DYNATEMP_ON];
    const spl_setting *high = &settings[SPL_SETTING_DYNATEMP_HIGH];
    double low = settings[SPL_SETTING_DYNATEMP_LOW].number;

    /* Clients send dynatemp_high also when it is off. Only dynatemp_max comes without a switch. */
    bool is_implied = high->json && spl_text_is(spl_json_key(high->json), "dynatemp_max");
    if (!(is_on->json ? is_on->number != 0 : is_implied) || high->number <= 0 ||
        settings[SPL_SETTING_DYNATEMP_RANGE].number != 0)
        return;
    settings[SPL_SETTING_TEMPERATURE].number = (low + high->number) / 2;
    settings[SPL_SETTING_DYNATEMP_RANGE].number = fabs(high->number - low) / 2;
}

static sampler_status build_order_and_selector(spl_request *request)
{
    centre_dynamic_temperature(request->settings);
    if (spl_request_int(request, SPL_SETTING_TEMPERATURE_LAST) &&
        spl_move_temperature_last(request) != SAMPLER_OK)
        return SAMPLER_ERROR_NO_MEMORY;
    if (asks_for_greedy(request)) {
        if (run_order(request, true) != SAMPLER_OK)
            return request->error->status;
        return build_selector(request, true);
    }

    bool only_mirostat =
        request->preset->mirostat_is_alone && spl_request_int(request, SPL_SETTING_MIROSTAT) > 0;
    if ((only_mirostat ? build_plain_temperature(request) : run_order(request, false)) !=
        SAMPLER_OK)
        return request->error->status;
    return build_selector(request, false);
}

static sampler_status build_end_tokens(spl_request *request)
{
    sampler_sequence ends;
    if (spl_stopping_tokens(request, &ends) != SAMPLER_OK)
        return SAMPLER_ERROR_NO_MEMORY;
    return spl_request_added(request,
                             sampler_chain_set_end_tokens(request->chain, ends.tokens, ends.count));
}

sampler_status spl_run_builders(spl_request *request)
{
    /*
     * Guidance needs the model's own logits. Then comes the grammar, so that no filter can remove
     * all that it allows. A budget that has run out settles the step, so it goes in front of both.
     */
    static spl_builder_fn *const builders[] = {
        build_guidance,           spl_build_turn,   spl_build_token_rules,
        build_order_and_selector, build_end_tokens,
    };
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < SPL_COUNT_OF(builders) && status == SAMPLER_OK; i++)
        status = builders[i](request);
    return status;
}
