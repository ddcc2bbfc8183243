/* Making a watermark, and its stage. */
#include "samplers/watermark.h"

#include "base/error.h"
#include "base/memory.h"
#include "stage/stage.h"

#include <string.h>

/* The engines' defaults. */
enum { USUAL_CONTEXT_WIDTH = 4, USUAL_TABLE_SIZE = 1 << 16 };
enum { USUAL_GUMBEL_LOOKBACK = 8192, USUAL_SYNTHID_LOOKBACK = 1024 };

static size_t watermark_bytes(size_t table_size)
{
    return sizeof(spl_watermark) + spl_divide_up(table_size, 8);
}

static sampler_status check_watermark(const sampler_watermark *given, sampler_error *error)
{
    if (given->scheme < SAMPLER_WATERMARK_VLLM || given->scheme > SAMPLER_WATERMARK_SYNTHID)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "unknown scheme");
    if (!given->keys || given->key_count == 0)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "needs a key");
    if (given->scheme != SAMPLER_WATERMARK_SYNTHID && given->key_count > 1)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "Gumbel takes only one key");
    if (given->lookback < -1)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "lookback must be -1 or more");
    if (given->table && given->table_size == 0)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "a table needs its table_size");

    if (given->key_count > SAMPLER_MAX_WATERMARK_KEYS)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "more than %d keys",
                        SAMPLER_MAX_WATERMARK_KEYS);
    if (given->context_width > SAMPLER_MAX_WATERMARK_CONTEXT)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "context_width is more than %d",
                        SAMPLER_MAX_WATERMARK_CONTEXT);
    if (given->table_size > SAMPLER_MAX_WATERMARK_TABLE)
        return spl_fail(error, SAMPLER_ERROR_LIMIT, "table_size is more than %d",
                        SAMPLER_MAX_WATERMARK_TABLE);

    for (size_t i = 0; given->table && i < given->table_size; i++) {
        if (given->table[i] > 1)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "table[%zu] must be 0 or 1", i);
    }
    return SAMPLER_OK;
}

static size_t lookback_of(const sampler_watermark *given)
{
    if (given->lookback != 0)
        return given->lookback > 0 ? (size_t)given->lookback : 0;
    return given->scheme == SAMPLER_WATERMARK_SYNTHID ? USUAL_SYNTHID_LOOKBACK
                                                      : USUAL_GUMBEL_LOOKBACK;
}

static size_t table_size_of(const sampler_watermark *given)
{
    if (given->scheme != SAMPLER_WATERMARK_SYNTHID)
        return 0;
    return given->table_size > 0 ? given->table_size : USUAL_TABLE_SIZE;
}

spl_watermark *spl_watermark_new(const sampler_watermark *given, const sampler_allocator *allocator,
                                 sampler_error *error)
{
    sampler_watermark whole;
    if (spl_read_sized(&whole, sizeof whole, given, "watermark", error) != SAMPLER_OK)
        return NULL;
    if (check_watermark(&whole, error) != SAMPLER_OK) {
        spl_error_prefix(error, "watermark: ");
        return NULL;
    }
    spl_watermark *mark = spl_allocate_zeroed(allocator, watermark_bytes(table_size_of(&whole)));
    if (!mark) {
        spl_fail_memory(error);
        return NULL;
    }
    mark->allocator = *allocator;
    mark->scheme = whole.scheme;
    memcpy(mark->keys, whole.keys, whole.key_count * sizeof *mark->keys);
    mark->key_count = whole.key_count;
    mark->context_width = whole.context_width > 0 ? whole.context_width : USUAL_CONTEXT_WIDTH;
    mark->lookback = lookback_of(&whole);
    mark->skips_start = whole.skips_start;
    mark->table_size = table_size_of(&whole);

    if (!whole.table && mark->table_size > 0)
        spl_synthid_fill_table(mark, whole.table_seed);
    for (size_t i = 0; whole.table && i < mark->table_size; i++)
        mark->table[i / 8] |= (uint8_t)(whole.table[i] << i % 8);
    return mark;
}

void spl_watermark_free(void *mark)
{
    spl_watermark *self = mark;
    spl_release(&self->allocator, self, watermark_bytes(self->table_size));
}

/* ---- The stage ------------------------------------------------------------------------------ */

static void *watermark_clone(const void *state, const sampler_allocator *allocator)
{
    size_t bytes = watermark_bytes(((const spl_watermark *)state)->table_size);
    spl_watermark *clone = spl_allocate(allocator, bytes);
    if (clone) {
        memcpy(clone, state, bytes);
        clone->allocator = *allocator;
    }
    return clone;
}

static sampler_status watermark_copy(void *to_state, const void *from_state, bool commit)
{
    spl_watermark *to = to_state;
    const spl_watermark *from = from_state;
    if (to->table_size != from->table_size)
        return SAMPLER_ERROR_UNSUPPORTED;
    if (commit) {
        sampler_allocator allocator = to->allocator;
        memcpy(to, from, watermark_bytes(from->table_size));
        to->allocator = allocator;
    }
    return SAMPLER_OK;
}

static sampler_status watermark_get(const void *state, const char *parameter, double *value,
                                    sampler_error *error)
{
    (void)state;
    (void)parameter;
    (void)value;
    return spl_fail(error, SAMPLER_ERROR_INVALID, "its key and its settings are secret");
}

sampler_stage *spl_watermark_stage_new(const sampler_watermark *given,
                                       const sampler_allocator *allocator, sampler_error *error)
{
    spl_watermark *mark = spl_watermark_new(given, allocator, error);
    if (!mark)
        return NULL;
    bool is_synthid = mark->scheme == SAMPLER_WATERMARK_SYNTHID;
    sampler_vtable vtable = {
        .size = sizeof vtable,
        .name = is_synthid ? "synthid" : "watermark",
        .flags = is_synthid ? 0 : SAMPLER_STAGE_SELECTOR,
        .sample = is_synthid ? spl_synthid_sample : spl_gumbel_sample,
        .clone = watermark_clone,
        .copy = watermark_copy,
        .free = spl_watermark_free,
        .get = watermark_get,
    };
    return spl_stage_wrap(&vtable, mark, 0, allocator, error);
}
