/* A guard's life, and reading. guard.h has the method. */
#include "grammar/guard.h"

spl_guard *spl_guard_new(const sampler_allocator *allocator)
{
    spl_guard *guard = spl_allocate_zeroed(allocator, sizeof *guard);
    if (!guard)
        return NULL;
    guard->ledger.allocator = guard->prefill.allocator = allocator;
    if (spl_buffer_append(&guard->marks, allocator, &guard->ledger.at, sizeof guard->ledger.at))
        return guard;
    spl_guard_free(guard);
    return NULL;
}

void spl_guard_free(spl_guard *guard)
{
    if (!guard)
        return;
    const sampler_allocator *allocator = guard->ledger.allocator;
    spl_ledger_free(&guard->ledger);
    spl_ledger_free(&guard->prefill);
    spl_buffer_free(&guard->marks, allocator);
    spl_buffer_free(&guard->path, allocator);
    spl_buffer_free(&guard->visited, allocator);
    spl_release(allocator, guard, sizeof *guard);
}

bool spl_guard_copy(spl_guard *to, const spl_guard *from, bool commit)
{
    const sampler_allocator *allocator = to->ledger.allocator;
    to->is_ahead = false;
    return spl_buffer_copy(&to->marks, allocator, &from->marks, false) &&
           spl_ledger_copy(&to->ledger, &from->ledger, commit) &&
           spl_buffer_copy(&to->marks, allocator, &from->marks, commit);
}

/* A reader cannot fail, so it misses, and tries again in its turn. */
spl_term spl_guard_fail(spl_access *access)
{
    return spl_has_turn(access) ? spl_terms_fail_memory(&access->grammar->terms) : spl_miss(access);
}

spl_term spl_guard_read_byte(spl_ledger *ledger, spl_access *access, spl_term state, uint8_t byte)
{
    spl_term next = spl_access_derive(access, state, byte);
    if (next == SPL_NOTHING)
        return next;
    spl_term unchecked = spl_derive_unchecked(access, state, byte);
    spl_ledger_verdict verdict = spl_ledger_read(ledger, byte, unchecked != SPL_UNKNOWN);
    if (verdict == SPL_LEDGER_FULL)
        return spl_guard_fail(access);
    return verdict == SPL_REPEAT && unchecked != SPL_UNKNOWN ? unchecked : next;
}

/* The grammar read this token when it was compiled, so every bracket in it may be a checked one. */
static bool read_trigger_token(spl_ledger *ledger, sampler_piece piece)
{
    for (size_t i = 0; i < piece.length; i++) {
        uint8_t byte = (uint8_t)piece.bytes[i];
        if (spl_ledger_read(ledger, byte, spl_check_of(byte) < SPL_CHECK_COMMA) == SPL_LEDGER_FULL)
            return false;
    }
    return true;
}

void spl_guard_follow(spl_guard *guard, spl_access *access, spl_term from, spl_position *next)
{
    sampler_grammar *grammar = access->grammar;
    if (next->state == SPL_NOTHING || next->token == SAMPLER_NO_TOKEN || next->has_ended ||
        !spl_reads_as_text(&grammar->terms, next->token))
        return;

    sampler_piece piece = spl_vocab_piece(grammar->vocab, next->token);
    if (spl_find_token_trigger(grammar, next->token) &&
        spl_access_traits(access, from).awaits_late_start) {
        if (!read_trigger_token(&guard->ledger, piece))
            next->state = spl_guard_fail(access);
        return;
    }
    spl_term state = from;
    for (size_t i = 0; i < piece.length && state != SPL_NOTHING; i++)
        state = spl_guard_read_byte(&guard->ledger, access, state, (uint8_t)piece.bytes[i]);
    state = spl_with_token_terminals(access, from, next->token, state);
    if (state != next->state) {
        state = spl_state_at_token_end(access, state);
        spl_traits traits = spl_access_traits(access, state);
        next->can_end = traits.can_end;
        next->is_reasoning = traits.is_reasoning;
    }
    next->state = spl_access_ok(access) ? state : SPL_NOTHING;
}

spl_position spl_guard_step(spl_guard *guard, spl_access *access, spl_position from,
                            sampler_token token, bool is_end)
{
    spl_position next = spl_grammar_step(access, from, token, is_end);
    spl_guard_follow(guard, access, from.state, &next);
    return next;
}

static void add_mark(spl_guard *guard, spl_access *access)
{
    if (spl_access_ok(access) && !spl_buffer_append(&guard->marks, guard->ledger.allocator,
                                                    &guard->ledger.at, sizeof guard->ledger.at))
        spl_guard_fail(access);
}

void spl_guard_catch_up(spl_guard *guard, spl_access *access, spl_trail *trail)
{
    size_t known = spl_guard_length(guard);
    if (guard->is_ahead && known < spl_trail_length(trail) &&
        spl_trail_at(trail, known)->token == guard->token_ahead)
        add_mark(guard, access);

    known = spl_guard_length(guard) - 1;
    while (spl_trail_at(trail, known)->state == SPL_UNKNOWN)
        known--;
    spl_guard_shorten(guard, known + 1);
    spl_ledger_rewind(&guard->ledger, spl_guard_mark(guard, known));
    guard->question++;

    while (known + 1 < spl_trail_length(trail) && spl_access_ok(access)) {
        spl_position *from = spl_trail_at(trail, known);
        spl_term state =
            spl_guard_step(guard, access, *from, from[1].token, from[1].has_ended).state;
        add_mark(guard, access);
        if (!spl_access_ok(access))
            return;
        from[1].state = state;
        trail->replayed = ++known;
        spl_access_refresh(access);
    }
}

int spl_guard_forced_byte(spl_guard *guard, spl_access *access, spl_term state)
{
    int forced = spl_grammar_forced_byte(access, state);
    bool may_be_narrowed = !spl_ledger_is_clear(&guard->ledger) ||
                           spl_derive_unchecked(access, state, ',') != SPL_UNKNOWN;
    if (forced >= 0 || !may_be_narrowed || spl_access_traits(access, state).can_end ||
        spl_reads_token_terminal(access, state))
        return forced;

    spl_ledger_mark start = guard->ledger.at;
    size_t count = 0;
    for (unsigned byte = 0; byte <= UINT8_MAX && count < 2; byte++) {
        spl_term next = spl_guard_read_byte(&guard->ledger, access, state, (uint8_t)byte);
        if (spl_is_viable(guard, access, next)) {
            forced = (int)byte;
            count++;
        }
        spl_ledger_rewind(&guard->ledger, &start);
    }
    return count == 1 && spl_access_ok(access) ? forced : -1;
}
