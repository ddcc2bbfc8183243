#include "preset/watermark_fields.h"

#include "base/ascii.h"
#include "preset/plain_fields.h"
#include "json/decimal.h"

/* ---- Members. Each may be absent, and then leaves its result as it is. ---------------------- */

/* Unlike spl_request_expected, it does not say what the value is: it may be a misplaced key. */
static sampler_status refuse_unquoted(const spl_request *request, const spl_json *value,
                                      const char *what)
{
    spl_fail(request->error, SAMPLER_ERROR_INVALID, "must be %s", what);
    return spl_request_blame(request, value);
}

static bool read_switch(const spl_request *request, const spl_json *value, bool *flag)
{
    if (value && value->type != SPL_JSON_TRUE && value->type != SPL_JSON_FALSE) {
        refuse_unquoted(request, value, "true or false");
        return false;
    }
    *flag = value ? value->type == SPL_JSON_TRUE : *flag;
    return true;
}

static bool read_size(const spl_request *request, const spl_json *value, size_t least, size_t most,
                      size_t *size)
{
    uint64_t count = *size;
    if (value && !(spl_json_count(value, &count) && count >= least && count <= most)) {
        spl_fail(request->error, SAMPLER_ERROR_INVALID, "must be a whole number from %zu to %zu",
                 least, most);
        spl_request_blame(request, value);
        return false;
    }
    *size = (size_t)count;
    return true;
}

static bool read_lookback(const spl_request *request, const spl_json *value, int32_t *lookback)
{
    size_t steps = 0;
    if (!read_size(request, value, 0, INT32_MAX, &steps))
        return false;
    if (value)
        *lookback = steps > 0 ? (int32_t)steps : -1;
    return true;
}

static bool read_secret_bits(const spl_request *request, const spl_json *value, uint64_t *bits)
{
    bool negative = false;
    if (!value || spl_read_64_bits(value, bits, &negative))
        return true;
    refuse_unquoted(request, value, "a whole number of up to 64 bits");
    return false;
}

static bool require_choice(const spl_request *request, const spl_json *value, const char *choice)
{
    if (!value || spl_json_is_text(value, choice))
        return true;
    spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED, "not supported, unless it is \"%s\"",
             choice);
    spl_request_blame(request, value);
    return false;
}

/* ---- Fields --------------------------------------------------------------------------------- */

/* A setting's watermark, with room for its keys. */
typedef struct requested_mark {
    sampler_watermark mark;
    uint64_t keys[SAMPLER_MAX_WATERMARK_KEYS];
} requested_mark;

/* Gives the setting a watermark that has no key yet. NULL is a recorded failure. */
static requested_mark *start_mark(spl_request *request, spl_setting *setting,
                                  sampler_watermark_scheme scheme)
{
    if (setting->json->type != SPL_JSON_OBJECT) {
        refuse_unquoted(request, setting->json, "an object");
        return NULL;
    }
    requested_mark *own = spl_request_take(request, 1, sizeof *own);
    if (own) {
        own->mark =
            (sampler_watermark){.size = sizeof own->mark, .scheme = scheme, .keys = own->keys};
        setting->items = &own->mark;
        setting->number = true;
    }
    return own;
}

sampler_status spl_read_watermark_switch(spl_request *request, spl_setting *setting)
{
    bool is_on = false;
    if (!read_switch(request, setting->json, &is_on))
        return request->error->status;
    setting->number = is_on;
    return SAMPLER_OK;
}

sampler_status spl_read_vllm_watermark(spl_request *request, spl_setting *setting)
{
    const spl_json *config = setting->json;
    requested_mark *own = start_mark(request, setting, SAMPLER_WATERMARK_VLLM);
    const spl_json *key = own ? spl_required_member(request, config, "key") : NULL;
    const spl_json *scope = spl_json_given(config, "deduplicate_contexts");
    bool marks_repeats = spl_json_is_text(scope, "none");
    if (!key || !read_secret_bits(request, key, own->keys) ||
        !require_choice(request, spl_json_given(config, "algorithm"), "gumbel") ||
        !require_choice(request, spl_json_given(config, "prf"), "philox") ||
        !require_choice(request, marks_repeats ? NULL : scope, "single_turn") ||
        !read_size(request, spl_json_given(config, "context_width"), 1,
                   SAMPLER_MAX_WATERMARK_CONTEXT, &own->mark.context_width) ||
        !read_lookback(request, spl_json_given(config, "deduplicate_contexts_max_history"),
                       &own->mark.lookback))
        return request->error->status;
    own->mark.key_count = 1;
    own->mark.lookback = marks_repeats ? -1 : own->mark.lookback;
    return SAMPLER_OK;
}

static bool parse_hex_key(const spl_json *value, uint64_t *key)
{
    if (value->type != SPL_JSON_STRING)
        return false;
    bool has_prefix =
        value->length > 2 && value->bytes[0] == '0' && (value->bytes[1] | 0x20) == 'x';
    size_t first = has_prefix ? 2 : 0;
    *key = 0;
    for (size_t i = first; i < value->length; i++) {
        int digit = spl_hex_value(value->bytes[i]);
        if (digit < 0)
            return false;
        *key = *key << 4 | (unsigned)digit;
    }
    return value->length > first && value->length - first <= 16;
}

/* To TGI, this field is a plain switch. */
sampler_status spl_read_sglang_watermark(spl_request *request, spl_setting *setting)
{
    const spl_json *config = setting->json;
    if (config->type == SPL_JSON_TRUE || config->type == SPL_JSON_FALSE)
        return spl_read_watermark_switch(request, setting);

    requested_mark *own = start_mark(request, setting, SAMPLER_WATERMARK_SGLANG);
    bool is_on = true;
    if (!own || !read_switch(request, spl_json_given(config, "enabled"), &is_on) ||
        !read_size(request, spl_json_given(config, "context_window"), 1,
                   SAMPLER_MAX_WATERMARK_CONTEXT, &own->mark.context_width))
        return request->error->status;
    const spl_json *key = spl_json_given(config, "key");
    if (key && !parse_hex_key(key, own->keys))
        return refuse_unquoted(request, key, "a string of 1 to 16 hexadecimal digits");
    own->mark.key_count = key ? 1 : 0;
    setting->number = is_on;
    return SAMPLER_OK;
}

static bool read_layer_keys(const spl_request *request, const spl_json *keys, requested_mark *own)
{
    if (keys->type != SPL_JSON_ARRAY || keys->length == 0) {
        refuse_unquoted(request, keys, "an array of one key or more");
        return false;
    }
    if (keys->length > SAMPLER_MAX_WATERMARK_KEYS) {
        spl_fail(request->error, SAMPLER_ERROR_LIMIT, "more than %d keys",
                 SAMPLER_MAX_WATERMARK_KEYS);
        spl_request_blame(request, keys);
        return false;
    }
    for (const spl_json *key = spl_json_first(keys); key; key = spl_json_next(key)) {
        if (!read_secret_bits(request, key, &own->keys[own->mark.key_count++]))
            return false;
    }
    return true;
}

/* Without keys, the field asks for transformers' other watermark. */
static sampler_status refuse_green_list(const spl_request *request, spl_setting *setting)
{
    if (!spl_request_holds(request, setting->json) &&
        spl_preset_of(request->options.defaults_preset) != request->preset) {
        setting->json = NULL;
        return SAMPLER_OK;
    }
    spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED,
             "not supported, unless it is SynthID's, with \"keys\"");
    return spl_request_blame(request, setting->json);
}

sampler_status spl_read_synthid_watermark(spl_request *request, spl_setting *setting)
{
    const spl_json *config = setting->json;
    requested_mark *own = start_mark(request, setting, SAMPLER_WATERMARK_SYNTHID);
    if (!own)
        return request->error->status;
    const spl_json *keys = spl_json_given(config, "keys");
    if (!keys)
        return refuse_green_list(request, setting);

    const spl_json *ngram = spl_required_member(request, config, "ngram_len");
    size_t ngram_length = 0;
    uint64_t seed = 0;
    if (!ngram || !read_layer_keys(request, keys, own) ||
        !read_size(request, ngram, 2, SAMPLER_MAX_WATERMARK_CONTEXT + 1, &ngram_length) ||
        !read_lookback(request, spl_json_given(config, "context_history_size"),
                       &own->mark.lookback) ||
        !read_size(request, spl_json_given(config, "sampling_table_size"), 1,
                   SAMPLER_MAX_WATERMARK_TABLE, &own->mark.table_size) ||
        !read_secret_bits(request, spl_json_given(config, "sampling_table_seed"), &seed) ||
        !read_switch(request, spl_json_given(config, "skip_first_ngram_calls"),
                     &own->mark.skips_start))
        return request->error->status;
    own->mark.context_width = ngram_length - 1;
    own->mark.table_seed = (uint32_t)seed; /* PyTorch's generator takes no more of it */
    return spl_require_neutral(request, spl_json_given(config, "debug_mode"), SPL_NEUTRAL_FALSE);
}

/* ---- Whose word counts ---------------------------------------------------------------------- */

/* Applies the fields of the request, or those of its defaults. `*last` has the last word. */
static void apply_watermark_fields(const spl_request *request, bool of_request,
                                   sampler_watermark *mark, const spl_setting **last)
{
    static const spl_setting_id ids[] = {SPL_SETTING_WATERMARK_CONFIG, SPL_SETTING_WATERMARK,
                                         SPL_SETTING_WATERMARKING};
    for (size_t i = 0; i < SPL_COUNT_OF(ids); i++) {
        const spl_setting *setting = &request->settings[ids[i]];
        if (!setting->json || spl_request_holds(request, setting->json) != of_request)
            continue;
        *last = setting;

        /* A model's own watermark gives way to the host's. */
        const sampler_watermark *given = setting->items;
        if (!given || (!of_request && request->options.watermark))
            continue;
        if (given->key_count > 0)
            *mark = *given;
        else if (given->context_width > 0)
            mark->context_width = given->context_width;
    }
}

sampler_status spl_choose_watermark(const spl_request *request, sampler_watermark *mark)
{
    const sampler_request_options *options = &request->options;
    sampler_error *error = request->error;
    if (spl_read_sized(mark, sizeof *mark, options->watermark, "watermark", error) != SAMPLER_OK)
        return error->status;
    if (options->enforces_watermark && !options->watermark)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "enforces_watermark needs a watermark");
    if (options->enforces_watermark)
        return SAMPLER_OK;

    const spl_setting *last = NULL;
    apply_watermark_fields(request, false, mark, &last);
    apply_watermark_fields(request, true, mark, &last);
    if (last && last->number == 0)
        mark->size = 0;
    else if (last && mark->size == 0)
        return spl_request_needs(request, last->json, "watermark");
    return SAMPLER_OK;
}
