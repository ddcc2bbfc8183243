/*
 * Room is found by following one way from the state, always by the widest class of letters and
 * digits, and multiplying the widths. Inside a free string, seven such steps give more texts than a
 * ledger has nodes.
 *
 * Suspects are found by reading candidates from the state, with no ledger. The candidates are the
 * tokens with a comma for a later entry, and for the present one those with a quote if the state is
 * inside a string, or else all. A refused byte skips all candidates that start alike.
 */
#include "grammar/outlook.h"

#include "grammar/token_step.h"

enum { ROOM_UNKNOWN, ROOM_FOUND, ROOM_NOT_FOUND };

/* Past these, a state counts as not roomy and each candidate as a suspect. It costs only time. */
enum { MOST_BYTES_TO_ROOM = 64, MOST_STATES_IN_STRING = 96, MOST_SUSPECTS = 4096 };

/* NULL on failure or a miss. */
static spl_checks *access_checks(spl_access *access, spl_term state)
{
    if (spl_has_turn(access))
        return spl_checks_of(&access->grammar->terms, state);
    const spl_memo *memo = spl_access_memo(access, state);
    spl_checks *checks = memo ? spl_acquire_pointer(&memo->checks) : NULL;
    access->has_missed |= !checks;
    return checks;
}

spl_term spl_derive_unchecked_anew(spl_access *access, spl_term state, spl_check check)
{
    const spl_checks *checks = access_checks(access, state);
    return checks ? checks->unchecked[check] : SPL_UNKNOWN;
}

static bool is_checked_after_entry(spl_access *access, spl_term state, unsigned byte)
{
    return spl_check_of(byte) >= SPL_CHECK_COMMA &&
           spl_derive_unchecked(access, state, byte) != SPL_UNKNOWN;
}

/* ---- Room ----------------------------------------------------------------------------------- */

/*
 * Moves the state by the letters and digits of which most lead to one state, and counts them. Two
 * texts that differ only in such places are different values, which capitals and 0 would spoil.
 */
static size_t read_widest_class(spl_terms *terms, spl_term *state)
{
    static const char telling[] = "abcdefghijklmnopqrstuvwxyz123456789";
    spl_term next[sizeof telling - 1];
    for (size_t i = 0; i < SPL_COUNT_OF(next); i++)
        next[i] = spl_derive(terms, *state, (uint8_t)telling[i]);
    spl_sort_tuples(next, SPL_COUNT_OF(next), 1);

    size_t widest = 0;
    for (size_t i = 0, width = 0; i < SPL_COUNT_OF(next); i++) {
        width = i > 0 && next[i] == next[i - 1] ? width + 1 : 1;
        if (next[i] != SPL_NOTHING && width > widest) {
            widest = width;
            *state = next[i];
        }
    }
    return widest;
}

/* The state after the first byte that passes no check. White space comes last. */
static spl_term read_first_byte(spl_access *access, spl_term state)
{
    for (unsigned i = 0; i <= UINT8_MAX; i++) {
        unsigned byte = (i + ' ' + 1) & UINT8_MAX;
        spl_term next = spl_access_derive(access, state, byte);
        if (next != SPL_NOTHING && is_checked_after_entry(access, state, byte))
            next = spl_derive_unchecked(access, state, byte);
        if (next != SPL_NOTHING)
            return next;
        if (byte == '}' && (is_checked_after_entry(access, state, ',') ||
                            is_checked_after_entry(access, state, ':') ||
                            is_checked_after_entry(access, state, ']')))
            break; /* white space would only put the check off */
    }
    return SPL_NOTHING;
}

/* A parse that awaits a token terminal is in no JSON value, and so has room. */
static bool find_room(spl_access *access, spl_term state)
{
    spl_terms *terms = &access->grammar->terms;
    uint64_t ways = 1;
    for (size_t i = 0; i < MOST_BYTES_TO_ROOM && state != SPL_NOTHING && spl_terms_ok(terms); i++) {
        const spl_checks *checks = spl_checks_of(terms, state);
        if (ways > UINT32_MAX || spl_term_is_nullable(terms, state) ||
            (checks && checks->room == ROOM_FOUND) || spl_reads_token_terminal(access, state))
            return true;
        if (ways == 1 && checks && checks->room == ROOM_NOT_FOUND)
            return false;
        size_t width = read_widest_class(terms, &state);
        if (width == 0)
            state = read_first_byte(access, state);
        ways *= spl_max(width, 1);
    }
    return false;
}

bool spl_is_roomy(spl_access *access, spl_term state)
{
    spl_checks *checks = access_checks(access, state);
    uint32_t room = checks ? spl_acquire_word(&checks->room) : ROOM_NOT_FOUND;
    if (room != ROOM_UNKNOWN)
        return room == ROOM_FOUND;
    if (!spl_has_turn(access))
        return spl_miss(access) != SPL_NOTHING;
    room = find_room(access, state) ? ROOM_FOUND : ROOM_NOT_FOUND;
    if (spl_access_ok(access))
        spl_publish_word(&checks->room, room);
    return room == ROOM_FOUND;
}

/* ---- Suspects ------------------------------------------------------------------------------- */

static bool starts_with_piece(const sampler_vocab *vocab, sampler_token token, sampler_piece start)
{
    sampler_piece piece = spl_vocab_piece(vocab, token);
    size_t same = 0;
    while (same < start.length && same < piece.length && piece.bytes[same] == start.bytes[same])
        same++;
    return same == start.length;
}

size_t spl_skip_suspects(const sampler_vocab *vocab, spl_suspects suspects, size_t first,
                         size_t shared)
{
    sampler_piece start = spl_vocab_piece(vocab, suspects.tokens[first]);
    start.length = (uint32_t)shared;
    size_t stride = 1;
    for (; stride < suspects.count - first; stride *= 2) {
        if (!starts_with_piece(vocab, suspects.tokens[first + stride], start))
            break;
        first += stride;
    }
    while (stride /= 2) {
        if (stride < suspects.count - first &&
            starts_with_piece(vocab, suspects.tokens[first + stride], start))
            first += stride;
    }
    return first + 1;
}

static bool list_state_once(spl_term *states, size_t *count, spl_term state)
{
    for (size_t i = 0; i < *count; i++) {
        if (states[i] == state)
            return true;
    }
    if (*count == MOST_STATES_IN_STRING)
        return false;
    states[(*count)++] = state;
    return true;
}

/* Whether all text without a quote passes no check and leads to a roomy state, as in a string. */
static bool stays_roomy(spl_access *access, spl_term start)
{
    spl_term states[MOST_STATES_IN_STRING] = {start};
    size_t count = 1;
    for (size_t i = 0; i < count; i++) {
        spl_term previous = SPL_NOTHING;
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
            spl_term next = byte == '"' ? SPL_NOTHING : spl_access_derive(access, states[i], byte);
            if (is_checked_after_entry(access, states[i], byte) ||
                (next != SPL_NOTHING && next != previous && !list_state_once(states, &count, next)))
                return false;
            previous = next;
        }
    }
    while (count > 0 && spl_is_roomy(access, states[count - 1]))
        count--;
    return count == 0;
}

/* Pushes the candidate at `place` if it is a suspect, and returns the place of the next to try. */
static size_t push_if_suspect(spl_access *access, spl_term state, spl_suspicion suspicion,
                              spl_suspects candidates, size_t place)
{
    const sampler_vocab *vocab = access->grammar->vocab;
    sampler_piece piece = spl_vocab_piece(vocab, candidates.tokens[place]);
    bool is_at_risk = suspicion == SPL_PRESENT_ENTRY;
    bool is_checked = false;
    for (size_t i = 0; i < piece.length; i++) {
        unsigned byte = (uint8_t)piece.bytes[i];
        spl_term next = spl_access_derive(access, state, byte);
        if (next == SPL_NOTHING)
            return spl_skip_suspects(vocab, candidates, place, i + 1);
        if (is_checked_after_entry(access, state, byte)) {
            is_checked |= is_at_risk;
            is_at_risk |= byte == ',';
        }
        state = next;
    }
    if (is_checked || (is_at_risk && !spl_is_roomy(access, state)))
        spl_push(&access->grammar->terms, (uint32_t)candidates.tokens[place]);
    return place + 1;
}

/* NULL on failure. */
static const spl_suspect_branch *find_branches(spl_terms *terms, spl_suspects suspects)
{
    spl_suspect_branch *branches = spl_terms_remember(terms, suspects.count * sizeof *branches);
    sampler_piece before = {0};
    for (size_t i = 0; branches && i < suspects.count; i++) {
        sampler_piece piece = spl_vocab_piece(terms->vocab, suspects.tokens[i]);
        size_t most = spl_min(spl_min(before.length, piece.length - 1), UINT8_MAX);
        size_t shared = 0;
        while (shared < most && piece.bytes[shared] == before.bytes[shared])
            shared++;
        size_t end = spl_skip_suspects(terms->vocab, suspects, i, shared + 1);
        branches[i] =
            (spl_suspect_branch){(uint32_t)end, (uint8_t)shared, (uint8_t)piece.bytes[shared]};
        before = piece;
    }
    return branches;
}

static spl_suspects find_suspects(spl_access *access, spl_term state, spl_suspicion suspicion)
{
    spl_terms *terms = &access->grammar->terms;
    spl_suspects candidates = spl_suspects_in(&terms->vocab->by_bytes);
    if (suspicion == SPL_LATER_ENTRY) {
        candidates = spl_suspects_in(&terms->vocab->comma_tokens);
    } else if (spl_node_of(terms, state)->memo->partition->is_wide && stays_roomy(access, state)) {
        candidates = spl_suspects_in(&terms->vocab->quote_tokens);
    }

    size_t base = spl_scratch_top(terms);
    size_t place = 0;
    for (size_t tried = 0; place < candidates.count && tried < MOST_SUSPECTS; tried++)
        place = push_if_suspect(access, state, suspicion, candidates, place);
    spl_suspects found = {NULL, spl_scratch_top(terms) - base, NULL};
    if (place < candidates.count)
        found = candidates;
    else if (found.count > 0)
        found.tokens =
            spl_terms_copy(terms, spl_scratch_at(terms, base), found.count * sizeof(sampler_token));
    spl_scratch_cut(terms, base);
    if (found.tokens && place == candidates.count)
        found.branches = find_branches(terms, found);
    return found;
}

spl_suspects spl_suspects_of(spl_access *access, spl_term state, spl_suspicion suspicion)
{
    spl_checks *checks = access_checks(access, state);
    const spl_suspects *known = checks ? spl_acquire_pointer(&checks->suspects[suspicion]) : NULL;
    if (checks && !known && spl_has_turn(access)) {
        spl_suspects found = find_suspects(access, state, suspicion);
        if (spl_access_ok(access))
            known = spl_terms_copy(&access->grammar->terms, &found, sizeof found);
        spl_publish_pointer(&checks->suspects[suspicion], known);
    }
    access->has_missed |= !known;
    return known ? *known : (spl_suspects){0};
}
