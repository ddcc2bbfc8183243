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
 */
#include "samplers/repeats.h"

#include "base/compiler.h"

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

static void extend_match(repeat_scan *scan)
{
    spl_window window = scan->window;
    size_t matched = scan->matched;
    while (scan->shift + matched < window.count &&
           spl_window_at(window, matched) == spl_window_at(window, scan->shift + matched))
        matched++;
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
            scan->shift += square.period;
            scan->matched -= square.period;
            return;
        }
    }
    scan->shift += spl_max(scan->matched / 2, 1);
    scan->matched = 0;
}

void spl_find_repeats(spl_token_map *map, spl_window window, size_t shortest, size_t longest)
{
    repeat_scan scan = {.window = window, .shift = 1};
    for (;; step_past_match(&scan)) {
        if (scan.matched == 0 && shortest > 0)
            scan.shift = skip_to_likely_shift(window, scan.shift, spl_min(shortest, 2));
        if (scan.shift >= window.count)
            return;

        extend_match(&scan);
        note_if_new_square(&scan);
        if (scan.matched >= shortest) {
            float excess = (float)(spl_min(scan.matched, longest) - shortest);
            float *most = spl_token_map_entry(map, spl_window_at(window, scan.shift - 1));
            if (most && excess > *most)
                *most = excess;
        }

        /* Every later shift lies within this match. */
        if (scan.shift + scan.matched == window.count)
            return;
    }
}
