/* What a request asks for, in terms that belong to no preset. */
#ifndef SPL_PRESET_SETTINGS_H
#define SPL_PRESET_SETTINGS_H

#include "json/json.h"

typedef enum spl_setting_id {
    /* Numbers, and flags as 0 or 1. */
    SPL_SETTING_DO_SAMPLE,
    SPL_SETTING_TEMPERATURE,
    SPL_SETTING_DYNATEMP_RANGE,
    SPL_SETTING_DYNATEMP_EXPONENT,
    SPL_SETTING_DYNATEMP_ON, /* these three say the same as a temperature and a range */
    SPL_SETTING_DYNATEMP_LOW,
    SPL_SETTING_DYNATEMP_HIGH,
    SPL_SETTING_TEMPERATURE_LAST,
    SPL_SETTING_SMOOTHING_FACTOR,
    SPL_SETTING_SMOOTHING_CURVE,
    SPL_SETTING_TOP_K,
    SPL_SETTING_TOP_P,
    SPL_SETTING_MIN_P,
    SPL_SETTING_TYPICAL,
    SPL_SETTING_TAIL_FREE,
    SPL_SETTING_TOP_A,
    SPL_SETTING_TOP_H,
    SPL_SETTING_TOP_N_SIGMA,
    SPL_SETTING_EPSILON,
    SPL_SETTING_ETA,
    SPL_SETTING_XTC_PROBABILITY,
    SPL_SETTING_XTC_THRESHOLD,
    SPL_SETTING_MIN_KEEP,
    SPL_SETTING_REPETITION,
    SPL_SETTING_FREQUENCY,
    SPL_SETTING_PRESENCE,
    SPL_SETTING_PENALTY_WINDOW,
    SPL_SETTING_DRY_MULTIPLIER,
    SPL_SETTING_DRY_BASE,
    SPL_SETTING_DRY_ALLOWED_LENGTH,
    SPL_SETTING_DRY_WINDOW,
    SPL_SETTING_NO_REPEAT_NGRAM,
    SPL_SETTING_MIROSTAT,
    SPL_SETTING_MIROSTAT_TAU,
    SPL_SETTING_MIROSTAT_ETA,
    SPL_SETTING_ADAPTIVE_TARGET,
    SPL_SETTING_ADAPTIVE_DECAY,
    SPL_SETTING_GUIDANCE,
    SPL_SETTING_MIN_TOKENS,
    SPL_SETTING_MIN_LENGTH,
    SPL_SETTING_BAN_END,  /* ignore_eos, as llama.cpp means it */
    SPL_SETTING_PASS_END, /* and as vLLM does */
    SPL_SETTING_BUDGET,
    SPL_SETTING_LAZY_GRAMMAR,

    /* Lists of sampler_token. */
    SPL_SETTING_ALLOWED,
    SPL_SETTING_SUPPRESSED,
    SPL_SETTING_SUPPRESSED_FIRST,
    SPL_SETTING_END_TOKENS,
    SPL_SETTING_STOP_TOKENS,
    SPL_SETTING_FORCED_FIRST,
    SPL_SETTING_FORCED_LAST,

    /* Lists of sampler_sequence. */
    SPL_SETTING_BIAS, /* each token of a sequence gets its amount */
    SPL_SETTING_SEQUENCE_BIAS,
    SPL_SETTING_BAD_SEQUENCES, /* which may begin in the prompt */
    SPL_SETTING_BAD_WORDS,     /* which may not */

    /* Lists of sampler_text. */
    SPL_SETTING_DRY_BREAKERS,
    SPL_SETTING_BANNED_PHRASES,
    SPL_SETTING_REASONING_START,
    SPL_SETTING_REASONING_END,
    SPL_SETTING_BUDGET_MESSAGE,
    SPL_SETTING_GENERATION_PROMPT, /* what the chat template has written of the reply */
    SPL_SETTING_WHITESPACE_PATTERN,

    /* A flag that turns marking on or off, and perhaps a sampler_watermark. */
    SPL_SETTING_WATERMARK_CONFIG,
    SPL_SETTING_WATERMARK, /* which may leave the key to another */
    SPL_SETTING_WATERMARKING,

    SPL_SETTING_SEED,       /* a uint64_t, or none for the caller's */
    SPL_SETTING_ORDER,      /* spl_builder_id, up to SPL_BUILDER_END */
    SPL_SETTING_CONSTRAINT, /* an spl_constraint, or none for free text */
    SPL_SETTING_TRIGGERS,   /* a list of sampler_trigger */
    SPL_SETTING_COUNT
} spl_setting_id;

typedef struct spl_setting {
    const spl_json *json; /* the field that gave it, or NULL if it is a preset's default */
    double number;
    const void *items;
    size_t count;
} spl_setting;

#endif
