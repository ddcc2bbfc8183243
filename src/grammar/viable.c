/*
 * Whether a state can be completed without a repeat.
 *
 * It surely can if the ledger is clear or the state is roomy. The entries that have begun can then
 * all be made new, and a front end demands further entries only where it knows of enough values.
 * Such a pair is *safe*. Any other is viable if a depth-first search over bytes reaches a safe one.
 *
 * A way that is not safe spells only values that the ledger holds, so the search is about as large
 * as the ledger at most, and mostly ends at its first byte. But a value has many spellings. So the
 * search passes over each pair whose fingerprint it has met, and over white space that can wait.
 */
#include "grammar/guard.h"

enum { VISITED_SLOTS = 2048 };

/* A search that takes more steps than this counts as having found nothing. */
enum { MOST_SEARCH_STEPS = 1 << 22 };

typedef struct search_step {
    spl_ledger_mark mark;
    spl_term state;
    unsigned next_byte;
    uint64_t *slot; /* among the visited */
} search_step;

static bool is_safe(spl_guard *guard, spl_access *access, spl_term state)
{
    return spl_ledger_is_clear(&guard->ledger) || spl_is_roomy(access, state);
}

/* White space is passed over, unless the layout demands it. */
static unsigned first_byte_to_try(const spl_ledger *ledger, spl_access *access, spl_term state)
{
    if (spl_ledger_is_in_string(ledger) || access->grammar->terms.has_spaced_separators)
        return 0;
    bool can_wait = spl_next_readable_byte(access, state, ' ' + 1) <= UINT8_MAX;
    if (spl_ledger_is_in_number(ledger))
        can_wait = spl_access_derive(access, state, ',') != SPL_NOTHING ||
                   spl_access_derive(access, state, ']') != SPL_NOTHING ||
                   spl_access_derive(access, state, '}') != SPL_NOTHING;
    return can_wait ? ' ' + 1 : 0;
}

static bool has_safe_successor(spl_guard *guard, spl_access *access, const search_step *step)
{
    bool is_found = false;
    for (unsigned byte = step->next_byte;
         !is_found && (byte = spl_next_readable_byte(access, step->state, byte)) <= UINT8_MAX;
         byte++) {
        spl_term next = spl_guard_read_byte(&guard->ledger, access, step->state, (uint8_t)byte);
        is_found = next != SPL_NOTHING && is_safe(guard, access, next);
        guard->bytes_searched++;
        spl_ledger_rewind(&guard->ledger, &step->mark);
    }
    return is_found;
}

/* Notes the pair as visited, and gives its slot; or NULL if it was, or on failure. */
static uint64_t *note_visit(spl_guard *guard, spl_access *access, spl_term state)
{
    if (guard->visited.size == 0) {
        if (!spl_buffer_resize(&guard->visited, guard->ledger.allocator, VISITED_SLOTS,
                               sizeof(uint64_t))) {
            spl_guard_fail(access);
            return NULL;
        }
        memset(guard->visited.data, 0, guard->visited.size);
    }

    /* A collection renumbers the states, and can run within a question that has the turn. */
    uint64_t collections = spl_has_turn(access) ? access->grammar->collections : 0;
    uint64_t print = spl_hash_step(spl_ledger_fingerprint(&guard->ledger), state);
    print = spl_hash_step(print, guard->question << 32 ^ collections);
    uint64_t *slot = (uint64_t *)guard->visited.data + (print >> 32) % VISITED_SLOTS;
    if (*slot == print)
        return NULL;
    *slot = print;
    return slot;
}

/* Puts a pair that is not safe on the path. Returns whether one byte more would make it safe. */
static bool visit_pair(spl_guard *guard, spl_access *access, spl_term state)
{
    search_step step = {guard->ledger.at, state, 0, note_visit(guard, access, state)};
    if (!step.slot)
        return false;
    step.next_byte = first_byte_to_try(&guard->ledger, access, state);
    if (!spl_buffer_append(&guard->path, guard->ledger.allocator, &step, sizeof step))
        return spl_guard_fail(access) != SPL_NOTHING;
    return has_safe_successor(guard, access, &step);
}

static bool search_for_safety(spl_guard *guard, spl_access *access, spl_term state)
{
    spl_buffer *path = &guard->path;
    bool is_found = visit_pair(guard, access, state);
    for (size_t steps = 0;
         !is_found && path->size > 0 && steps < MOST_SEARCH_STEPS && spl_access_ok(access);
         steps++) {
        search_step *top = (search_step *)((char *)path->data + path->size) - 1;
        unsigned byte = spl_next_readable_byte(access, top->state, top->next_byte);
        if (byte > UINT8_MAX) {
            path->size -= sizeof *top;
            continue;
        }
        top->next_byte = byte + 1;
        spl_ledger_rewind(&guard->ledger, &top->mark);
        spl_term next = spl_guard_read_byte(&guard->ledger, access, top->state, (uint8_t)byte);
        is_found = next != SPL_NOTHING && visit_pair(guard, access, next);
    }

    /* The pairs that were left behind are dead ends, which later searches may rely on. */
    for (size_t i = 0; i < SPL_BUFFER_COUNT(path, search_step); i++)
        *((search_step *)path->data)[i].slot = 0;
    path->size = 0;
    return is_found;
}

bool spl_is_viable(spl_guard *guard, spl_access *access, spl_term state)
{
    if (state == SPL_NOTHING || is_safe(guard, access, state))
        return state != SPL_NOTHING;
    spl_ledger_mark start = guard->ledger.at;
    bool is_found = search_for_safety(guard, access, state);
    spl_ledger_rewind(&guard->ledger, &start);
    guard->question += !spl_access_ok(access);
    return is_found;
}
