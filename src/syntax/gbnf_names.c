#include "syntax/gbnf_names.h"

#include "base/error.h"

#include <string.h>

static size_t count_rule_names(const spl_gbnf_names *names)
{
    return names->entries.size / sizeof(spl_gbnf_name);
}

/* FNV-1a, folded because its low bits mix poorly. */
static size_t hash_rule_name(sampler_text text)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (uint8_t)text.bytes[i]) * UINT64_C(0x100000001B3);
    return (size_t)(hash ^ hash >> 32);
}

/* The slot that holds `text` or is free for it. NULL if names made to collide use up the work. */
static uint32_t *find_name_slot(const spl_gbnf_names *names, const spl_cursor *cursor,
                                sampler_text text)
{
    enum { FREE_PROBES = 8 };
    const spl_gbnf_name *entries = names->entries.data;
    size_t home = hash_rule_name(text);
    for (size_t probes = 0;; probes++) {
        uint32_t *slot = &names->slots[(home + probes) & (names->slot_count - 1)];
        if (*slot == 0)
            return slot;
        sampler_text held = entries[*slot - 1].text;
        if (held.length == text.length && memcmp(held.bytes, text.bytes, text.length) == 0)
            return slot;
        if (probes >= FREE_PROBES && !spl_cursor_work(cursor, 1))
            return NULL;
    }
}

static bool grow_name_slots(spl_gbnf_names *names, const spl_cursor *cursor)
{
    const sampler_allocator *allocator = cursor->front->allocator;
    size_t slot_count = spl_max(2 * names->slot_count, 64);
    uint32_t *slots = spl_allocate_zeroed(allocator, slot_count * sizeof *slots);
    if (!slots) {
        spl_fail_memory(cursor->front->error);
        return false;
    }
    spl_release(allocator, names->slots, names->slot_count * sizeof *slots);
    names->slots = slots;
    names->slot_count = slot_count;

    const spl_gbnf_name *entries = names->entries.data;
    for (size_t i = 0; i < count_rule_names(names); i++) {
        uint32_t *slot = find_name_slot(names, cursor, entries[i].text);
        if (!slot)
            return false;
        *slot = (uint32_t)i + 1;
    }
    return true;
}

spl_gbnf_name *spl_gbnf_names_enter(spl_gbnf_names *names, const spl_cursor *cursor,
                                    sampler_text text)
{
    if (2 * count_rule_names(names) >= names->slot_count && !grow_name_slots(names, cursor))
        return NULL;
    uint32_t *slot = find_name_slot(names, cursor, text);
    if (!slot)
        return NULL;

    if (*slot == 0) {
        spl_gbnf_name name = {.text = text, .term = spl_term_rule(cursor->front->terms)};
        if (!spl_cursor_append(cursor, &names->entries, &name, sizeof name))
            return NULL;
        *slot = (uint32_t)count_rule_names(names);
    }
    spl_gbnf_name *entries = names->entries.data;
    return &entries[*slot - 1];
}

const spl_gbnf_name *spl_gbnf_names_undefined(const spl_gbnf_names *names)
{
    const spl_gbnf_name *entries = names->entries.data;
    for (size_t i = 0; i < count_rule_names(names); i++) {
        if (!entries[i].defined_at && !entries[i].predefined)
            return &entries[i];
    }
    return NULL;
}

void spl_gbnf_names_free(spl_gbnf_names *names, const sampler_allocator *allocator)
{
    spl_buffer_free(&names->entries, allocator);
    spl_release(allocator, names->slots, names->slot_count * sizeof *names->slots);
}
