#include "frontend/regex/records.h"

#include "base/error.h"

#include <string.h>

/* The first makes the work limit bound memory, and the second keeps within a small stack. */
enum { WORK_PER_RECORD = 3, MAX_RECORD_DEPTH = 600 };

void spl_records_free(spl_records *records)
{
    const sampler_allocator *allocator = records->cursor->front->allocator;
    spl_pool_free(&records->pool, allocator);
    spl_tuple_map_free(&records->by_key, allocator);
    spl_buffer_free(&records->by_number, allocator);
}

bool spl_records_work(spl_records *records, size_t steps)
{
    records->has_failed = records->has_failed || !spl_cursor_work(records->cursor, steps);
    return !records->has_failed;
}

bool spl_records_append(spl_records *records, spl_buffer *buffer, const void *data, size_t size)
{
    records->has_failed =
        records->has_failed || !spl_cursor_append(records->cursor, buffer, data, size);
    return !records->has_failed;
}

bool spl_records_descend(spl_records *records)
{
    if (records->depth == MAX_RECORD_DEPTH && !records->has_failed) {
        spl_cursor_fail(records->cursor, records->cursor->at, SAMPLER_ERROR_LIMIT,
                        "around its assertions, the regex nests or branches more than %d deep",
                        MAX_RECORD_DEPTH);
        records->has_failed = true;
    }
    if (!spl_records_work(records, 1))
        return false;
    records->depth++;
    return true;
}

static spl_record *blank_record(spl_records *records)
{
    records->after_failure = (spl_record){.number = 0};
    return &records->after_failure;
}

static spl_record *add_record(spl_records *records, const uint32_t *key)
{
    const spl_front_end *front = records->cursor->front;
    spl_record *record = spl_pool_take(&records->pool, front->allocator, sizeof *record);
    if (record) {
        memcpy(record->key, key, sizeof record->key);
        record->number = (uint32_t)records->by_key.count;
        record->value = SPL_NO_VALUE;
    }
    if (!record || record->number == INT32_MAX ||
        !spl_tuple_map_put(&records->by_key, front->allocator, record->key,
                           SPL_COUNT_OF(record->key), record)) {
        spl_fail_memory(front->error);
        records->has_failed = true;
    }
    bool is_added = spl_records_append(records, &records->by_number, &record, sizeof(void *)) &&
                    spl_records_work(records, WORK_PER_RECORD);
    return is_added ? record : blank_record(records);
}

spl_record *spl_record_for(spl_records *records, spl_record_kind kind, uint32_t a, uint32_t b,
                           uint32_t c, uint32_t d)
{
    if (!spl_records_work(records, 1))
        return blank_record(records);
    uint32_t key[] = {a, b, c, d, kind};
    spl_record *record = spl_tuple_map_get(&records->by_key, key, SPL_COUNT_OF(key));
    return record ? record : add_record(records, key);
}

const spl_record *spl_record_at(spl_records *records, uint32_t number)
{
    spl_record *const *all = records->by_number.data;
    return records->has_failed ? blank_record(records) : all[number];
}
