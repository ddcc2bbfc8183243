#include "preset/presets.h"

#include "base/compiler.h"

/*
 * An order has a place for the samplers that its engine lacks too, since another preset's field
 * can ask for them.
 */

static const spl_builder_id llama_order[] = {
    SPL_BUILDER_PENALTIES, SPL_BUILDER_DRY,         SPL_BUILDER_TOP_N_SIGMA, SPL_BUILDER_TOP_H,
    SPL_BUILDER_TOP_K,     SPL_BUILDER_TAIL_FREE,   SPL_BUILDER_TYPICAL,     SPL_BUILDER_TOP_P,
    SPL_BUILDER_MIN_P,     SPL_BUILDER_TOP_A,       SPL_BUILDER_EPSILON,     SPL_BUILDER_ETA,
    SPL_BUILDER_XTC,       SPL_BUILDER_TEMPERATURE, SPL_BUILDER_END,
};

static const spl_builder_id vllm_order[] = {
    SPL_BUILDER_PENALTIES, SPL_BUILDER_DRY,     SPL_BUILDER_TEMPERATURE, SPL_BUILDER_TOP_N_SIGMA,
    SPL_BUILDER_TOP_H,     SPL_BUILDER_MIN_P,   SPL_BUILDER_TOP_K,       SPL_BUILDER_TOP_P,
    SPL_BUILDER_TYPICAL,   SPL_BUILDER_EPSILON, SPL_BUILDER_ETA,         SPL_BUILDER_TAIL_FREE,
    SPL_BUILDER_TOP_A,     SPL_BUILDER_XTC,     SPL_BUILDER_ADAPTIVE_P,  SPL_BUILDER_END,
};

static const spl_builder_id transformers_order[] = {
    SPL_BUILDER_PENALTIES, SPL_BUILDER_DRY,     SPL_BUILDER_TEMPERATURE, SPL_BUILDER_TOP_N_SIGMA,
    SPL_BUILDER_TOP_H,     SPL_BUILDER_TOP_K,   SPL_BUILDER_TOP_P,       SPL_BUILDER_MIN_P,
    SPL_BUILDER_TYPICAL,   SPL_BUILDER_EPSILON, SPL_BUILDER_ETA,         SPL_BUILDER_TAIL_FREE,
    SPL_BUILDER_TOP_A,     SPL_BUILDER_XTC,     SPL_BUILDER_ADAPTIVE_P,  SPL_BUILDER_END,
};

static const spl_preset llama_preset = {
    .fields = spl_llama_fields,
    .order = llama_order,
    .temperature = 0.8F,
    .top_k = 40,
    .top_p = 0.95F,
    .min_p = 0.05F,
    .penalty_window = 64,
    .prompt_counts = true,
    .mirostat_is_alone = true,
};

/* OpenAI documents no order. vLLM's is the one that most servers of its API have. */
static const spl_preset openai_preset = {
    .fields = spl_openai_fields,
    .order = vllm_order,
    .temperature = 1,
    .top_p = 1,
    .penalty_window = -1,
    .takes_greedy_default = true,
    .temperature_first = true,
};

static const spl_preset vllm_preset = {
    .fields = spl_vllm_fields,
    .order = vllm_order,
    .temperature = 1,
    .top_p = 1,
    .penalty_window = -1,
    .temperature_first = true,
    .least_temperature = 0.01F,
};

static const spl_preset transformers_preset = {
    .fields = spl_transformers_fields,
    .order = transformers_order,
    .temperature = 1,
    .top_k = 50,
    .top_p = 1,
    .penalty_window = -1,
    .greedy_by_default = true,
    .temperature_first = true,
};

const spl_preset *spl_preset_of(sampler_preset id)
{
    static const spl_preset *const presets[] = {
        [SAMPLER_PRESET_LLAMA_CPP] = &llama_preset,
        [SAMPLER_PRESET_OPENAI] = &openai_preset,
        [SAMPLER_PRESET_VLLM] = &vllm_preset,
        [SAMPLER_PRESET_TRANSFORMERS] = &transformers_preset,
    };
    return id >= 0 && (size_t)id < SPL_COUNT_OF(presets) ? presets[id] : NULL;
}

void spl_set_default_settings(const spl_preset *preset, spl_setting settings[SPL_SETTING_COUNT])
{
    const double numbers[SPL_SETTING_COUNT] = {
        [SPL_SETTING_DO_SAMPLE] = !preset->greedy_by_default,
        [SPL_SETTING_TEMPERATURE] = (double)preset->temperature,
        [SPL_SETTING_TOP_K] = preset->top_k,
        [SPL_SETTING_TOP_P] = (double)preset->top_p,
        [SPL_SETTING_MIN_P] = (double)preset->min_p,
        [SPL_SETTING_PENALTY_WINDOW] = preset->penalty_window,

        [SPL_SETTING_DYNATEMP_EXPONENT] = 1,
        [SPL_SETTING_SMOOTHING_CURVE] = 1,
        [SPL_SETTING_TYPICAL] = 1,
        [SPL_SETTING_TAIL_FREE] = 1,
        [SPL_SETTING_XTC_THRESHOLD] = 0.1,
        [SPL_SETTING_REPETITION] = 1,
        [SPL_SETTING_DRY_BASE] = 1.75,
        [SPL_SETTING_DRY_ALLOWED_LENGTH] = 2,
        [SPL_SETTING_DRY_WINDOW] = -1,
        [SPL_SETTING_MIROSTAT_TAU] = 5,
        [SPL_SETTING_MIROSTAT_ETA] = 0.1,
        [SPL_SETTING_ADAPTIVE_TARGET] = -1,
        [SPL_SETTING_ADAPTIVE_DECAY] = 0.9,
        [SPL_SETTING_GUIDANCE] = 1,
        [SPL_SETTING_BUDGET] = -1,
    };
    for (size_t i = 0; i < SPL_SETTING_COUNT; i++)
        settings[i] = (spl_setting){.number = numbers[i]};

    static const sampler_text breakers[] = {{"\n", 1}, {":", 1}, {"\"", 1}, {"*", 1}};
    settings[SPL_SETTING_DRY_BREAKERS].items = breakers;
    settings[SPL_SETTING_DRY_BREAKERS].count = SPL_COUNT_OF(breakers);
    settings[SPL_SETTING_ORDER].items = preset->order;
}
