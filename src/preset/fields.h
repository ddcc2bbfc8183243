/* The sampling fields that the presets have. Every table ends in a row without a name. */
#ifndef SPL_PRESET_FIELDS_H
#define SPL_PRESET_FIELDS_H

#include "preset/settings.h"

struct spl_request;

/* Both ends are included. */
typedef struct spl_field_bounds {
    double low, high;
    bool whole;
    const char *in_words;
} spl_field_bounds;

/*
 * Checks setting->json, which is not null, and fills in the rest of the setting from it. If the
 * value only says that the field is not in use, the reader sets setting->json to NULL.
 */
typedef sampler_status spl_field_reader(struct spl_request *request, spl_setting *setting);

/* A number has bounds, and anything else a reader. */
typedef struct spl_field {
    const char *name;
    spl_setting_id setting;
    const spl_field_bounds *bounds;
    spl_field_reader *read;
} spl_field;

extern const spl_field spl_llama_fields[], spl_openai_fields[], spl_vllm_fields[];
extern const spl_field spl_transformers_fields[];

/* Names that other servers have given to the same samplers. */
extern const spl_field spl_other_fields[];

/* The value at which a field asks for nothing. */
typedef enum spl_neutral {
    SPL_NEUTRAL_NULL,
    SPL_NEUTRAL_EMPTY,
    SPL_NEUTRAL_FALSE,
    SPL_NEUTRAL_ZERO,
    SPL_NEUTRAL_ONE
} spl_neutral;

/* A field that no chain can honour. */
typedef struct spl_unsupported_field {
    const char *name;
    spl_neutral neutral;
} spl_unsupported_field;

extern const spl_unsupported_field spl_unsupported_fields[];

#endif
