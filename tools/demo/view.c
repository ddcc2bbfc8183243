#include "view.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHART_LINES = 8, LEAST_NAME_COLUMNS = 28, BAR_COLUMNS = 28 };

enum style { PLAIN = 0, BOLD = 1, FAINT = 2, GREEN = 32, YELLOW = 33, BLUE = 34, CYAN = 36 };

static void use(enum style style)
{
    const char *no_color = getenv("NO_COLOR");
    if (is_terminal(stdout) && !(no_color && *no_color))
        printf("\033[0;%dm", (int)style);
}

static void pad(int used, int columns)
{
    printf("%*s", used < columns ? columns - used : 0, "");
}

/* Draws `share` of the full bar, to an eighth of a column, and returns the columns used. */
static int draw_bar(double share)
{
    static const char *const blocks[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    int eighths = (int)fmax(1, round(share * BAR_COLUMNS * 8));
    for (int left = eighths; left > 0; left -= 8)
        fputs(blocks[left < 8 ? left : 8], stdout);
    return (eighths + 7) / 8;
}

/* Prints the token's text, or else its id, and returns the columns used. */
static int print_token(const struct recording *recording, size_t row, sampler_token token)
{
    struct label label = recording_token(recording, row, token);
    if (label.length == 0)
        return printf("#%" PRId32, token);

    printf("%.*s", label.length, label.text);
    int characters = 0;
    for (int i = 0; i < label.length; i++) {
        bool continues_character = ((unsigned char)label.text[i] & 0xc0) == 0x80;
        characters += !continues_character;
    }
    return characters;
}

static int name_columns(const struct trace *trace)
{
    size_t columns = LEAST_NAME_COLUMNS;
    for (size_t i = 0; i < trace->snapshot_count; i++)
        if (strlen(trace->snapshots[i].after) > columns)
            columns = strlen(trace->snapshots[i].after);
    return (int)columns;
}

static void view_stages(const struct trace *trace, size_t width)
{
    for (size_t i = 0; i < trace->snapshot_count; i++) {
        const struct snapshot *snapshot = &trace->snapshots[i];
        printf("    %-*s %10s  ", name_columns(trace), snapshot->after,
               grouped(snapshot->live).text);
        /* On a linear scale, everything after the first filter would be a hairline. */
        use(BLUE);
        pad(draw_bar(log1p((double)snapshot->live) / log1p((double)width)), BAR_COLUMNS);
        use(FAINT);
        printf(" %5.2f nats", fabs(snapshot->entropy));
        use(PLAIN);
        putchar('\n');
    }
}

static void view_chart(const struct recording *recording, size_t row, const struct trace *trace)
{
    int columns = name_columns(trace);
    size_t hidden = 0;
    double hidden_prob = 0;
    for (size_t i = 0; i < trace->candidate_count; i++) {
        const sampler_candidate *candidate = &trace->candidates[i];
        bool drawn = candidate->token == trace->drawn;
        if (i >= CHART_LINES && !drawn) {
            hidden++;
            hidden_prob += candidate->prob;
            continue;
        }
        use(drawn ? GREEN : PLAIN);
        fputs(drawn ? "  ▸ " : "    ", stdout);
        pad(print_token(recording, row, candidate->token), columns);
        printf(" %9.2f%%  ", 100.0 * candidate->prob);
        use(drawn ? GREEN : CYAN);
        draw_bar(candidate->prob / trace->candidates[0].prob);
        use(PLAIN);
        putchar('\n');
    }
    if (hidden > 0) {
        use(FAINT);
        fputs("    ", stdout);
        pad(printf("%s more", grouped(hidden).text), columns);
        printf(" %9.2f%%\n", 100 * hidden_prob);
        use(PLAIN);
    }
}

static void view_row_flags(uint32_t flags)
{
    use(YELLOW);
    if (flags & SAMPLER_ROW_NAN)
        puts("    The row holds NaN, which counts as -infinity.");
    if (flags & SAMPLER_ROW_INFINITY)
        puts("    The row holds +infinity, which takes all the probability.");
    use(PLAIN);
}

static void view_draw(const struct recording *recording, size_t row, const struct trace *trace)
{
    fputs("    drew ", stdout);
    use(GREEN);
    print_token(recording, row, trace->drawn);
    use(PLAIN);
    if (recording_token(recording, row, trace->drawn).length > 0)
        printf(" (#%" PRId32 ")", trace->drawn);
    printf(" in %.1f µs on %s\n", trace->sample_us, trace->isa);
}

void view_recording(const struct recording *recording)
{
    struct label model = recording_model(recording);
    if (model.length == 0)
        model = (struct label){recording->name, (int)strlen(recording->name)};

    use(BOLD);
    printf("\n━━ %.*s", model.length, model.text);
    use(FAINT);
    printf("  %s %s of %s logits\n", grouped(recording->rows.count).text,
           recording->rows.count == 1 ? "row" : "rows", grouped(recording->rows.width).text);
    use(PLAIN);
}

void view_row(const struct recording *recording, size_t row)
{
    struct label prompt = recording_prompt(recording, row);
    use(BOLD);
    if (prompt.length > 0)
        printf("\n  %.*s\n\n", prompt.length, prompt.text);
    else
        printf("\n  Row %zu\n\n", row + 1);
    use(PLAIN);
}

void view_trace(const struct recording *recording, size_t row, const struct trace *trace)
{
    view_row_flags(trace->row_flags);
    view_stages(trace, recording->rows.width);
    putchar('\n');
    view_chart(recording, row, trace);
    putchar('\n');
    view_draw(recording, row, trace);
}
