/*
 * The window is read backwards and compared with itself at each *shift*. If it matches for m
 * tokens, the history's last m tokens also occurred that far back, and the token that followed them
 * there would extend the repeat. The history `a b c a b` reads `b a c b a`; at shift 3 it matches
 * for two tokens, and what followed was `c`.
 *
 * Trying every shift afresh takes quadratic time. The Z-algorithm is linear, but needs a table as
 * long as the window. This scan is linear without one, because it can skip:
 *
 * 1. Say that shift s matched for m tokens. Shift s + d, within that match, reads the same text as
 *    shift d did. Unless its match runs past the end of that text, it finds a token that shift d
 *    has found, after a copy no longer. To run past, d must be a period of the first m tokens.
 * 2. If their shortest period is above m / 2, move on by m / 2 and match afresh. That costs a
 *    constant for each token passed.
 * 3. If not, the window starts with a *square*, a text twice in a row, which the scan noted when
 *    its shift was that period. Move on by the period, and keep the rest of the match. A text
 *    starts with few such squares (Galil and Seiferas, 1983), so a small table holds them.
 * 4. If such a match is shorter than the square's reach, the text breaks the period where the match
 *    ends. The matches of the next periods end there too, so they are all passed at once.
 *
 * Most shifts do not match for even two tokens. The chain's index (repeat_index.h) lists those that
 * may, so a step's cost follows the matches and not the window. Where there is no index, vector
 * comparisons look for them.
 */
#include "samplers/repeats.h"

#include "base/compiler.h"
#include "samplers/repeat_index.h"

#include <string.h>

/* The periods of the squares that start a text grow at least as the Fibonacci numbers do. */
enum { MAX_STARTING_SQUARES = 96 };

/* The first `reach` tokens of the window, read backwards, repeat with this period. */
typedef struct starting_square {
    size_t period, reach;
} starting_square;

typedef struct repeat_scan {
    spl_window window;
    size_t shift;
    size_t matched; /* tokens known to agree at this shift */
    starting_square squares[MAX_STARTING_SQUARES];
    size_t square_count;

    const spl_repeat_index *index; /* or NULL */
    size_t history_count;
    size_t next_end; /* in the index: no later end is still to be tried */
} repeat_scan;

/* Written without an early exit, so that compilers vectorise it. */
enum { REPEAT_CHUNK = 32 };
static bool chunk_has_pair(const sampler_token *tokens, size_t distance, sampler_token earlier,
                           sampler_token later)
{
    int found = 0;
    for (size_t i = 0; i < REPEAT_CHUNK; i++)
        found |= -(tokens[i] == earlier) & -(tokens[i + distance] == later);
    return found != 0;
}

/*
 * The first shift from `shift` on at which the last `length` tokens (1 or 2) agree, or else the
 * window's count. Most shifts fail this test, and it takes many at once.
 */
static size_t skip_to_likely_shift(spl_window window, size_t shift, size_t length)
{
    const sampler_token *tokens = window.tokens;
    size_t distance = length - 1;
    size_t own_start = window.count - length;
    if (shift > own_start)
        return window.count;
    sampler_token earlier = tokens[own_start];
    sampler_token later = tokens[own_start + distance];

    size_t starts_left = own_start - shift + 1;
    while (starts_left >= REPEAT_CHUNK &&
           !chunk_has_pair(tokens + starts_left - REPEAT_CHUNK, distance, earlier, later))
        starts_left -= REPEAT_CHUNK;
    while (starts_left-- > 0) {
        if (tokens[starts_left] == earlier && tokens[starts_left + distance] == later)
            return own_start - starts_left;
    }
    return window.count;
}

/* A window of up to so many tokens is scanned as fast as it is looked up. */
enum { SHORT_WINDOW = 512 };

static void consult_index(repeat_scan *scan, sampler_set *set, size_t key_length)
{
    spl_repeat_index *index = spl_repeat_index_of(set);
    if (!index || key_length == 0 || scan->window.count <= SHORT_WINDOW)
        return;
    sampler_history history = sampler_set_step(set)->history;
    spl_repeat_index_advance(index, history, key_length);
    scan->index = index;
    scan->history_count = history.count;
    scan->next_end = spl_repeat_index_latest(index, history);
}

/* As skip_to_likely_shift, which it uses for the end of the window that the index lags behind. */
static size_t look_up_likely_shift(repeat_scan *scan, size_t length)
{
    spl_window window = scan->window;
    size_t lag = scan->history_count - scan->index->count;
    if (scan->shift < lag) {
        size_t count = spl_min(window.count, lag + length);
        spl_window tail = {window.tokens + window.count - count, NULL, count};
        size_t shift = skip_to_likely_shift(tail, scan->shift, length);
        if (shift < count)
            return shift;
    }
    while (scan->next_end > 0 && scan->history_count - scan->next_end < scan->shift)
        scan->next_end = spl_repeat_index_earlier(scan->index, scan->next_end);
    return spl_min(scan->history_count - scan->next_end, window.count);
}

/* Takes what the index knows of the match at this shift. */
static void recall_match(repeat_scan *scan)
{
    const spl_repeat_index *index = scan->index;
    if (index->shift == scan->shift && index->count == scan->history_count && !scan->window.hidden)
        scan->matched =
            spl_max(scan->matched, spl_min(index->matched, scan->window.count - scan->shift));
}

/* A copy of the last key lies on that key's chain, so the walk along it can go on from there. */
static void resume_index_at_match(repeat_scan *scan)
{
    size_t end = scan->history_count - scan->shift;
    if (scan->matched >= scan->index->key_length && end <= scan->index->count)
        scan->next_end = end;
}

/* Whether a chunk of tokens from `age` back is the very same as the one `shift` before it. */
static bool chunk_repeats(spl_window window, size_t age, size_t shift)
{
    if (age + shift + REPEAT_CHUNK > window.count)
        return false;
    size_t at = window.count - age - REPEAT_CHUNK;
    const sampler_token *tokens = window.tokens + at;
    return memcmp(tokens, tokens - shift, REPEAT_CHUNK * sizeof *tokens) == 0 &&
           (!window.hidden || memcmp(window.hidden + at, window.hidden + at - shift,
                                     REPEAT_CHUNK * sizeof *window.hidden) == 0);
}

static void extend_match(repeat_scan *scan)
{
    spl_window window = scan->window;
    size_t matched = scan->matched;
    while (scan->shift + matched < window.count &&
           spl_window_at(window, matched) == spl_window_at(window, scan->shift + matched)) {
        matched++;
        while (matched % REPEAT_CHUNK == 0 && chunk_repeats(window, matched, scan->shift))
            matched += REPEAT_CHUNK;
    }
    scan->matched = matched;
}

static void note_if_new_square(repeat_scan *scan)
{
    starting_square square = {scan->shift, scan->shift + scan->matched};
    size_t known_reach = scan->square_count ? scan->squares[scan->square_count - 1].reach : 0;
    if (scan->matched >= scan->shift && square.reach > known_reach)
        scan->squares[scan->square_count++] = square;
}

static void step_past_match(repeat_scan *scan)
{
    for (size_t i = 0; i < scan->square_count; i++) {
        starting_square square = scan->squares[i];
        if (2 * square.period <= scan->matched && scan->matched <= square.reach) {
            /* Two periods are left, so that the next match is long enough to resume the index. */
            size_t spare = scan->matched < square.reach ? scan->matched / square.period - 2 : 0;
            size_t step = spl_max(spare, 1) * square.period;
            scan->shift += step;
            scan->matched -= step;
            return;
        }
    }
    scan->shift += spl_max(scan->matched / 2, 1);
    scan->matched = 0;
}

size_t spl_find_repeats(spl_token_map *map, spl_window window, size_t shortest)
{
    size_t key_length = spl_min(shortest, SPL_LONGEST_KEY);
    size_t longest = 0;
    repeat_scan scan = {.window = window, .shift = 1};
    consult_index(&scan, map->set, key_length);
    for (;; step_past_match(&scan)) {
        if (scan.matched == 0 && key_length > 0)
            scan.shift = scan.index ? look_up_likely_shift(&scan, key_length)
                                    : skip_to_likely_shift(window, scan.shift, key_length);
        if (scan.shift >= window.count)
            return longest;

        if (scan.index)
            recall_match(&scan);
        extend_match(&scan);
        if (scan.index)
            resume_index_at_match(&scan);
        note_if_new_square(&scan);
        if (scan.matched >= shortest) {
            longest = spl_max(longest, scan.matched);
            float excess = (float)(scan.matched - shortest);
            float *most = spl_token_map_entry(map, spl_window_at(window, scan.shift - 1));
            if (most && excess > *most)
                *most = excess;
        }

        /* Every later shift lies within this match. */
        if (scan.shift + scan.matched == window.count)
            return longest;
    }
}
