#include "preset/fields.h"

#include "preset/constraint.h"
#include "preset/list_fields.h"
#include "preset/plain_fields.h"
#include "preset/watermark_fields.h"

static const spl_field_bounds number_finite = {-(double)FLT_MAX, (double)FLT_MAX, false,
                                               "a finite number"};
static const spl_field_bounds number_from_0 = {0, (double)FLT_MAX, false, "a number, 0 or more"};
static const spl_field_bounds number_from_1 = {1, (double)FLT_MAX, false, "a number, 1 or more"};
static const spl_field_bounds number_above_0 = {(double)FLT_MIN, (double)FLT_MAX, false,
                                                "a number above 0"};
static const spl_field_bounds number_above_0_to_1 = {(double)FLT_MIN, 1, false,
                                                     "a number above 0, up to 1"};
static const spl_field_bounds number_up_to_1 = {-(double)FLT_MAX, 1, false, "a number up to 1"};
static const spl_field_bounds number_0_to_099 = {0, (double)0.99F, false,
                                                 "a number from 0 to 0.99"};
static const spl_field_bounds number_0_to_1 = {0, 1, false, "a number from 0 to 1"};
static const spl_field_bounds number_0_to_2 = {0, 2, false, "a number from 0 to 2"};
static const spl_field_bounds number_1_to_3 = {1, 3, false, "a number from 1 to 3"};
static const spl_field_bounds number_within_2 = {-2, 2, false, "a number from -2 to 2"};
static const spl_field_bounds whole_0_to_2 = {0, 2, true, "0, 1 or 2"};
static const spl_field_bounds whole_from_0 = {0, INT32_MAX, true,
                                              "a whole number from 0 to 2^31 - 1"};
static const spl_field_bounds whole_from_minus_1 = {-1, INT32_MAX, true,
                                                    "a whole number from -1 to 2^31 - 1"};

/* To llama.cpp a temperature below 0 is greedy too. */
static sampler_status read_llama_temperature(spl_request *request, spl_setting *setting)
{
    sampler_status status =
        spl_read_number(request, setting->json, &number_finite, &setting->number);
    setting->number = setting->number > 0 ? setting->number : 0;
    return status;
}

/* A window as other servers give it, where 0 leaves it as it is. */
static sampler_status read_penalty_range(spl_request *request, spl_setting *setting)
{
    sampler_status status =
        spl_read_number(request, setting->json, &whole_from_minus_1, &setting->number);
    setting->json = setting->number == 0 ? NULL : setting->json;
    return status;
}

const spl_field spl_llama_fields[] = {
    {"samplers", SPL_SETTING_ORDER, .read = spl_read_order},
    {"seed", SPL_SETTING_SEED, .read = spl_read_llama_seed},
    {"temperature", SPL_SETTING_TEMPERATURE, .read = read_llama_temperature},
    {"dynatemp_range", SPL_SETTING_DYNATEMP_RANGE, .bounds = &number_from_0},
    {"dynatemp_exponent", SPL_SETTING_DYNATEMP_EXPONENT, .bounds = &number_from_0},
    {"top_k", SPL_SETTING_TOP_K, .bounds = &whole_from_minus_1},
    {"top_p", SPL_SETTING_TOP_P, .bounds = &number_0_to_1},
    {"min_p", SPL_SETTING_MIN_P, .bounds = &number_0_to_1},
    {"typical_p", SPL_SETTING_TYPICAL, .bounds = &number_0_to_1},
    {"tfs_z", SPL_SETTING_TAIL_FREE, .bounds = &number_0_to_1},
    {"top_n_sigma", SPL_SETTING_TOP_N_SIGMA, .bounds = &number_finite},
    {"xtc_probability", SPL_SETTING_XTC_PROBABILITY, .bounds = &number_0_to_1},
    {"xtc_threshold", SPL_SETTING_XTC_THRESHOLD, .bounds = &number_0_to_1},
    {"min_keep", SPL_SETTING_MIN_KEEP, .bounds = &whole_from_0},
    {"repeat_penalty", SPL_SETTING_REPETITION, .bounds = &number_above_0},
    {"frequency_penalty", SPL_SETTING_FREQUENCY, .bounds = &number_finite},
    {"presence_penalty", SPL_SETTING_PRESENCE, .bounds = &number_finite},
    {"repeat_last_n", SPL_SETTING_PENALTY_WINDOW, .bounds = &whole_from_minus_1},
    {"dry_multiplier", SPL_SETTING_DRY_MULTIPLIER, .bounds = &number_from_0},
    {"dry_base", SPL_SETTING_DRY_BASE, .bounds = &number_from_1},
    {"dry_allowed_length", SPL_SETTING_DRY_ALLOWED_LENGTH, .bounds = &whole_from_0},
    {"dry_penalty_last_n", SPL_SETTING_DRY_WINDOW, .bounds = &whole_from_minus_1},
    {"dry_sequence_breakers", SPL_SETTING_DRY_BREAKERS, .read = spl_read_breakers},
    {"mirostat", SPL_SETTING_MIROSTAT, .bounds = &whole_0_to_2},
    {"mirostat_tau", SPL_SETTING_MIROSTAT_TAU, .bounds = &number_from_0},
    {"mirostat_eta", SPL_SETTING_MIROSTAT_ETA, .bounds = &number_from_0},
    {"adaptive_target", SPL_SETTING_ADAPTIVE_TARGET, .bounds = &number_up_to_1},
    {"adaptive_decay", SPL_SETTING_ADAPTIVE_DECAY, .bounds = &number_0_to_099},
    {"logit_bias", SPL_SETTING_BIAS, .read = spl_read_llama_bias},
    {"ignore_eos", SPL_SETTING_BAN_END, .read = spl_read_flag},
    {"grammar", SPL_SETTING_CONSTRAINT, .read = spl_read_grammar_field},
    {"json_schema", SPL_SETTING_CONSTRAINT, .read = spl_read_schema},
    {"grammar_lazy", SPL_SETTING_LAZY_GRAMMAR, .read = spl_read_flag},
    {"grammar_triggers", SPL_SETTING_TRIGGERS, .read = spl_read_triggers},
    {"generation_prompt", SPL_SETTING_GENERATION_PROMPT, .read = spl_read_string},
    {"reasoning_budget_tokens", SPL_SETTING_BUDGET, .bounds = &whole_from_minus_1},
    {"thinking_budget_tokens", SPL_SETTING_BUDGET, .bounds = &whole_from_minus_1},
    {"reasoning_budget_start_tag", SPL_SETTING_REASONING_START, .read = spl_read_string},
    {"reasoning_budget_end_tags", SPL_SETTING_REASONING_END, .read = spl_read_strings},
    {"reasoning_budget_end_tag", SPL_SETTING_REASONING_END, .read = spl_read_string},
    {"reasoning_budget_message", SPL_SETTING_BUDGET_MESSAGE, .read = spl_read_string},
    {0},
};

const spl_field spl_openai_fields[] = {
    {"seed", SPL_SETTING_SEED, .read = spl_read_seed},
    {"temperature", SPL_SETTING_TEMPERATURE, .bounds = &number_0_to_2},
    {"top_p", SPL_SETTING_TOP_P, .bounds = &number_0_to_1},
    {"frequency_penalty", SPL_SETTING_FREQUENCY, .bounds = &number_within_2},
    {"presence_penalty", SPL_SETTING_PRESENCE, .bounds = &number_within_2},
    {"logit_bias", SPL_SETTING_BIAS, .read = spl_read_openai_bias},
    {"response_format", SPL_SETTING_CONSTRAINT, .read = spl_read_response_format},
    {"text", SPL_SETTING_CONSTRAINT, .read = spl_read_text_format},
    {0},
};

const spl_field spl_vllm_fields[] = {
    {"seed", SPL_SETTING_SEED, .read = spl_read_seed},
    {"temperature", SPL_SETTING_TEMPERATURE, .bounds = &number_from_0},
    {"top_k", SPL_SETTING_TOP_K, .bounds = &whole_from_minus_1},
    {"top_p", SPL_SETTING_TOP_P, .bounds = &number_above_0_to_1},
    {"min_p", SPL_SETTING_MIN_P, .bounds = &number_0_to_1},
    {"repetition_penalty", SPL_SETTING_REPETITION, .bounds = &number_above_0},
    {"frequency_penalty", SPL_SETTING_FREQUENCY, .bounds = &number_within_2},
    {"presence_penalty", SPL_SETTING_PRESENCE, .bounds = &number_within_2},
    {"logit_bias", SPL_SETTING_BIAS, .read = spl_read_vllm_bias},
    {"allowed_token_ids", SPL_SETTING_ALLOWED, .read = spl_read_some_tokens},
    {"bad_words", SPL_SETTING_BAD_WORDS, .read = spl_read_bad_words},
    {"min_tokens", SPL_SETTING_MIN_TOKENS, .bounds = &whole_from_0},
    {"stop_token_ids", SPL_SETTING_STOP_TOKENS, .read = spl_read_tokens},
    {"thinking_token_budget", SPL_SETTING_BUDGET, .bounds = &whole_from_minus_1},
    {"structured_outputs", SPL_SETTING_CONSTRAINT, .read = spl_read_structured_outputs},
    {"guided_decoding", SPL_SETTING_CONSTRAINT, .read = spl_read_structured_outputs},
    {"guided_json", SPL_SETTING_CONSTRAINT, .read = spl_read_schema},
    {"guided_regex", SPL_SETTING_CONSTRAINT, .read = spl_read_regex},
    {"guided_choice", SPL_SETTING_CONSTRAINT, .read = spl_read_choice},
    {"guided_grammar", SPL_SETTING_CONSTRAINT, .read = spl_read_vllm_grammar},
    {"guided_whitespace_pattern", SPL_SETTING_WHITESPACE_PATTERN, .read = spl_read_string},
    {"structural_tag", SPL_SETTING_CONSTRAINT, .read = spl_read_structural_tag},
    {"watermarking", SPL_SETTING_WATERMARKING, .read = spl_read_watermark_switch},
    {"watermark_config", SPL_SETTING_WATERMARK_CONFIG, .read = spl_read_vllm_watermark},
    /* vLLM still draws end tokens then, and just does not stop at them. */
    {"ignore_eos", SPL_SETTING_PASS_END, .read = spl_read_flag},
    {0},
};

const spl_field spl_transformers_fields[] = {
    {"do_sample", SPL_SETTING_DO_SAMPLE, .read = spl_read_flag},
    {"temperature", SPL_SETTING_TEMPERATURE, .bounds = &number_from_0},
    {"top_k", SPL_SETTING_TOP_K, .bounds = &whole_from_minus_1},
    {"top_p", SPL_SETTING_TOP_P, .bounds = &number_0_to_1},
    {"min_p", SPL_SETTING_MIN_P, .bounds = &number_0_to_1},
    {"typical_p", SPL_SETTING_TYPICAL, .bounds = &number_above_0_to_1},
    {"top_h", SPL_SETTING_TOP_H, .bounds = &number_above_0_to_1},
    {"epsilon_cutoff", SPL_SETTING_EPSILON, .bounds = &number_0_to_1},
    {"eta_cutoff", SPL_SETTING_ETA, .bounds = &number_0_to_1},
    {"repetition_penalty", SPL_SETTING_REPETITION, .bounds = &number_above_0},
    {"no_repeat_ngram_size", SPL_SETTING_NO_REPEAT_NGRAM, .bounds = &whole_from_0},
    {"guidance_scale", SPL_SETTING_GUIDANCE, .bounds = &number_finite},
    {"sequence_bias", SPL_SETTING_SEQUENCE_BIAS, .read = spl_read_sequence_bias},
    {"bad_words_ids", SPL_SETTING_BAD_SEQUENCES, .read = spl_read_bad_sequences},
    {"suppress_tokens", SPL_SETTING_SUPPRESSED, .read = spl_read_tokens},
    {"begin_suppress_tokens", SPL_SETTING_SUPPRESSED_FIRST, .read = spl_read_tokens},
    {"min_new_tokens", SPL_SETTING_MIN_TOKENS, .bounds = &whole_from_0},
    {"min_length", SPL_SETTING_MIN_LENGTH, .bounds = &whole_from_0},
    {"forced_bos_token_id", SPL_SETTING_FORCED_FIRST, .read = spl_read_one_or_more_tokens},
    {"forced_eos_token_id", SPL_SETTING_FORCED_LAST, .read = spl_read_one_or_more_tokens},
    {"watermarking_config", SPL_SETTING_WATERMARK_CONFIG, .read = spl_read_synthid_watermark},
    {"eos_token_id", SPL_SETTING_END_TOKENS, .read = spl_read_end_tokens},
    {0},
};

const spl_field spl_other_fields[] = {
    {"top_a", SPL_SETTING_TOP_A, .bounds = &number_0_to_1},
    {"smoothing_factor", SPL_SETTING_SMOOTHING_FACTOR, .bounds = &number_from_0},
    {"smoothing_curve", SPL_SETTING_SMOOTHING_CURVE, .bounds = &number_1_to_3},
    {"tfs", SPL_SETTING_TAIL_FREE, .bounds = &number_0_to_1},
    {"typical", SPL_SETTING_TYPICAL, .bounds = &number_0_to_1},
    {"nsigma", SPL_SETTING_TOP_N_SIGMA, .bounds = &number_finite},
    {"rep_pen", SPL_SETTING_REPETITION, .bounds = &number_above_0},
    {"mirostat_mode", SPL_SETTING_MIROSTAT, .bounds = &whole_0_to_2},
    {"sampling_seed", SPL_SETTING_SEED, .read = spl_read_seed},
    {"ban_eos_token", SPL_SETTING_BAN_END, .read = spl_read_flag},
    {"repetition_penalty_range", SPL_SETTING_PENALTY_WINDOW, .read = read_penalty_range},
    {"rep_pen_range", SPL_SETTING_PENALTY_WINDOW, .read = read_penalty_range},
    {"dry_range", SPL_SETTING_DRY_WINDOW, .read = read_penalty_range},
    {"dynamic_temperature", SPL_SETTING_DYNATEMP_ON, .read = spl_read_flag},
    {"dynatemp_low", SPL_SETTING_DYNATEMP_LOW, .bounds = &number_from_0},
    {"dynatemp_min", SPL_SETTING_DYNATEMP_LOW, .bounds = &number_from_0},
    {"dynatemp_high", SPL_SETTING_DYNATEMP_HIGH, .bounds = &number_from_0},
    {"dynatemp_max", SPL_SETTING_DYNATEMP_HIGH, .bounds = &number_from_0},
    {"sampler_priority", SPL_SETTING_ORDER, .read = spl_read_priority},
    {"sampler_order", SPL_SETTING_ORDER, .read = spl_read_priority},
    {"temperature_last", SPL_SETTING_TEMPERATURE_LAST, .read = spl_read_flag},
    {"banned_strings", SPL_SETTING_BANNED_PHRASES, .read = spl_read_one_or_more_strings},
    {"watermark", SPL_SETTING_WATERMARK, .read = spl_read_sglang_watermark},
    {"regex", SPL_SETTING_CONSTRAINT, .read = spl_read_filled_regex},
    {"regex_pattern", SPL_SETTING_CONSTRAINT, .read = spl_read_filled_regex},
    {"ebnf", SPL_SETTING_CONSTRAINT, .read = spl_read_ebnf},
    {"grammar_string", SPL_SETTING_CONSTRAINT, .read = spl_read_gbnf},
    {"format", SPL_SETTING_CONSTRAINT, .read = spl_read_ollama_format},
    {"output_format", SPL_SETTING_CONSTRAINT, .read = spl_read_format_object},
    {"output_config", SPL_SETTING_CONSTRAINT, .read = spl_read_text_format},
    {0},
};

const spl_unsupported_field spl_unsupported_fields[] = {
    /* transformers */
    {"num_beams", SPL_NEUTRAL_ONE},
    {"num_beam_groups", SPL_NEUTRAL_ONE},
    {"diversity_penalty", SPL_NEUTRAL_ZERO},
    {"penalty_alpha", SPL_NEUTRAL_ZERO},
    {"dola_layers", SPL_NEUTRAL_NULL},
    {"constraints", SPL_NEUTRAL_EMPTY},
    {"force_words_ids", SPL_NEUTRAL_EMPTY},
    {"encoder_repetition_penalty", SPL_NEUTRAL_ONE},
    {"encoder_no_repeat_ngram_size", SPL_NEUTRAL_ZERO},
    {"forced_decoder_ids", SPL_NEUTRAL_EMPTY},
    {"exponential_decay_length_penalty", SPL_NEUTRAL_NULL},
    {"token_healing", SPL_NEUTRAL_FALSE},

    /* OpenAI and vLLM */
    {"best_of", SPL_NEUTRAL_ONE},
    {"use_beam_search", SPL_NEUTRAL_FALSE},
    {"logits_processors", SPL_NEUTRAL_EMPTY},
    {"trace_decode_token_ids", SPL_NEUTRAL_NULL},

    /* llama.cpp */
    {"reasoning_control", SPL_NEUTRAL_FALSE},

    {0},
};
