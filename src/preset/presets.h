/* How the presets differ: their fields, their defaults and the order of their stages. */
#ifndef SPL_PRESET_PRESETS_H
#define SPL_PRESET_PRESETS_H

#include "preset/builders.h"
#include "preset/fields.h"

typedef struct spl_preset {
    const spl_field *fields;
    const spl_builder_id *order; /* of the builders that follow the biases and bans */

    float temperature, top_p, min_p;
    int32_t top_k, penalty_window;
    bool greedy_by_default;
    bool takes_greedy_default; /* a model's "do_sample": false, unless the request samples */

    bool prompt_counts;      /* towards the frequency and presence penalties */
    bool temperature_first;  /* so that at 0 the filters have nothing left to do */
    bool mirostat_is_alone;  /* it replaces the penalties and the filters */
    float least_temperature; /* to which any other above 0 is raised */
} spl_preset;

/* NULL if there is no such preset. */
const spl_preset *spl_preset_of(sampler_preset id);

/* Gives every setting the value that it has if no field sets it. */
void spl_set_default_settings(const spl_preset *preset, spl_setting settings[SPL_SETTING_COUNT]);

#endif
