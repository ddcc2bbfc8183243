#include "reference/output.h"

#include "support/test.h"

/* Stands in the free text for a token that is not text. UTF-8, and so a trigger, never holds it. */
static const char gap = '\xFF';

void rules_init(struct rules *rules, struct tree *tree, const sampler_piece *pieces, size_t count,
                const sampler_grammar_options *options)
{
    *rules = (struct rules){pieces, count, options, .is_text = new_array(count, sizeof(bool))};
    for (size_t token = 0; token < count; token++) {
        bool plain = pieces[token].flags == 0 && pieces[token].length > 0;
        rules->is_text[token] = plain && !tree_names(tree, token);
    }
    tree_analyse(tree, pieces, count);
    earley_init(&rules->earley, tree);
    rules->earley.pieces = options->literals_are_text ? NULL : pieces;
    rules->earley.piece_count = count;
}

void rules_free(struct rules *rules)
{
    earley_free(&rules->earley);
    free(rules->is_text);
}

/* ---- Under the grammar ---------------------------------------------------------------------- */

static void move_to(struct rules *rules, struct output *output, size_t column)
{
    output->column = column;
    output->free_length = 0;
    if (column == DEAD_COLUMN)
        output->phase = PHASE_REFUSED;
    else if (rules->options->resume && earley_is_sentence(&rules->earley, column))
        output->phase = PHASE_FREE;
    else
        output->phase = PHASE_GRAMMAR;
}

/* ---- In free text --------------------------------------------------------------------------- */

/* Whether the pattern matches all of the text. `*group` gets the place of its parenthesis. */
static bool regex_matches(const char *pattern, const char *text, const char *end,
                          const char **group)
{
    if (pattern[0] == '\0' || pattern[0] == ')')
        return text == end;
    if (pattern[0] == '(') {
        *group = text;
        return regex_matches(pattern + 1, text, end, group);
    }
    bool fits = text < end && *text == pattern[0];
    if (pattern[1] != '*')
        return fits && regex_matches(pattern + 1, text + 1, end, group);
    if (fits && regex_matches(pattern, text + 1, end, group))
        return true;
    return regex_matches(pattern + 2, text, end, group);
}

/* If the trigger matches the free text from `start` on, where the grammar begins to read. */
static const char *match_trigger(const sampler_trigger *trigger, const struct output *output,
                                 const char *start)
{
    const char *end = output->free_text + output->free_length;
    const char *pattern = trigger->text.bytes;
    const char *replayed = start;
    bool matched = false;
    if (trigger->kind == SAMPLER_TRIGGER_STRING) {
        size_t length = (size_t)(end - start);
        matched = length == trigger->text.length && memcmp(start, pattern, length) == 0;
    } else if (trigger->kind == SAMPLER_TRIGGER_REGEX && pattern[0] == '^') {
        matched = start == output->free_text && regex_matches(pattern + 1, start, end, &replayed);
    } else if (trigger->kind == SAMPLER_TRIGGER_REGEX) {
        matched = regex_matches(pattern, start, end, &replayed);
    }
    if (!matched)
        return NULL;
    return trigger->flags & SAMPLER_TRIGGER_MARKER ? end : replayed;
}

/* Of the matches that end here, the one from which the grammar starts earliest wins. */
static const char *earliest_replay(const struct rules *rules, const struct output *output)
{
    const char *earliest = NULL;
    for (size_t start = 0; start < output->free_length; start++) {
        for (size_t i = 0; i < rules->options->trigger_count; i++) {
            const char *replayed =
                match_trigger(&rules->options->triggers[i], output, output->free_text + start);
            if (replayed && (!earliest || replayed < earliest))
                earliest = replayed;
        }
    }
    return earliest;
}

static void read_free_byte(struct rules *rules, struct output *output, char byte)
{
    assert_true(output->free_length < MAX_FREE_TEXT);
    output->free_text[output->free_length++] = byte;
    const char *replayed = earliest_replay(rules, output);
    if (!replayed)
        return;
    size_t column = earley_start(&rules->earley);
    for (; replayed < output->free_text + output->free_length; replayed++)
        column = earley_byte(&rules->earley, column, (unsigned char)*replayed);
    output->was_triggered = true;
    move_to(rules, output, column);
}

static bool fire_token_trigger(struct rules *rules, struct output *output, sampler_token token)
{
    for (size_t i = 0; i < rules->options->trigger_count; i++) {
        const sampler_trigger *trigger = &rules->options->triggers[i];
        if (trigger->kind != SAMPLER_TRIGGER_TOKEN || trigger->token != token)
            continue;
        size_t column = earley_start(&rules->earley);
        if (!(trigger->flags & SAMPLER_TRIGGER_MARKER))
            column = earley_token(&rules->earley, column, token, DEAD_COLUMN);
        output->was_triggered = true;
        move_to(rules, output, column);
        return true;
    }
    return false;
}

/* ---- Outputs -------------------------------------------------------------------------------- */

static void read_byte(struct rules *rules, struct output *output, char byte)
{
    bool dropped = rules->options->strip_leading_space && !output->has_begun && byte == ' ';
    output->has_begun = true;
    if (dropped)
        return;
    if (output->phase == PHASE_FREE)
        read_free_byte(rules, output, byte);
    else if (output->phase == PHASE_GRAMMAR)
        move_to(rules, output, earley_byte(&rules->earley, output->column, (unsigned char)byte));
}

static void read_text(struct rules *rules, struct output *output, sampler_piece piece)
{
    for (size_t i = 0; i < piece.length && output->phase != PHASE_REFUSED; i++)
        read_byte(rules, output, piece.bytes[i]);
}

static void append_to_free_text(struct rules *rules, struct output *output, sampler_token token)
{
    if (fire_token_trigger(rules, output, token))
        return;
    if (rules->is_text[token])
        read_text(rules, output, rules->pieces[token]);
    else
        read_free_byte(rules, output, gap);
}

/* A negated token terminal may take whole the very token that characters take as text. */
static void append_to_grammar(struct rules *rules, struct output *output, sampler_token token)
{
    size_t before = output->column;
    size_t as_text = DEAD_COLUMN;
    if (rules->is_text[token]) {
        read_text(rules, output, rules->pieces[token]);
        if (output->phase == PHASE_FREE)
            return;
        as_text = output->column;
    }
    move_to(rules, output, earley_token(&rules->earley, before, token, as_text));
}

static bool may_end_with(struct rules *rules, const struct output *output, sampler_token token)
{
    if (output_can_end(rules, output))
        return true;
    return output->phase == PHASE_GRAMMAR &&
           earley_is_sentence(&rules->earley,
                              earley_end_token(&rules->earley, output->column, token));
}

struct output output_start(struct rules *rules)
{
    enum phase phase = rules->options->trigger_count > 0 ? PHASE_FREE : PHASE_GRAMMAR;
    return (struct output){phase, .column = earley_start(&rules->earley)};
}

void output_append(struct rules *rules, struct output *output, sampler_token token)
{
    if (rules->pieces[token].flags & SAMPLER_PIECE_END)
        output->phase = may_end_with(rules, output, token) ? PHASE_ENDED : PHASE_REFUSED;
    else if (output->phase == PHASE_FREE)
        append_to_free_text(rules, output, token);
    else if (output->phase == PHASE_GRAMMAR)
        append_to_grammar(rules, output, token);
    else
        output->phase = PHASE_REFUSED;
    output->has_begun = true;
}

bool output_allows(struct rules *rules, const struct output *output, sampler_token token)
{
    size_t column_count = rules->earley.column_count;
    struct output longer = *output;
    output_append(rules, &longer, token);
    earley_truncate(&rules->earley, column_count);
    return longer.phase != PHASE_REFUSED;
}

bool output_can_end(const struct rules *rules, const struct output *output)
{
    if (output->phase == PHASE_FREE)
        return output->was_triggered || !rules->options->hold_end;
    if (output->phase == PHASE_GRAMMAR)
        return earley_is_sentence(&rules->earley, output->column);
    return output->phase == PHASE_ENDED;
}

/* Whether there is just one way to go on, which is by `*byte`. */
static bool find_only_byte(struct rules *rules, const struct output *output, char *byte)
{
    if (output->phase != PHASE_GRAMMAR || output_can_end(rules, output) ||
        earley_expects_token(&rules->earley, output->column))
        return false;
    size_t ways = 0;
    for (int value = 0; value <= UINT8_MAX && ways < 2; value++) {
        struct output longer = *output;
        read_byte(rules, &longer, (char)value);
        if (longer.phase != PHASE_REFUSED) {
            *byte = (char)value;
            ways++;
        }
    }
    return ways == 1;
}

size_t output_forced(struct rules *rules, const struct output *output, char *bytes, size_t capacity)
{
    size_t column_count = rules->earley.column_count;
    struct output longer = *output;
    size_t length = 0;
    while (length < capacity && find_only_byte(rules, &longer, &bytes[length]))
        read_byte(rules, &longer, bytes[length++]);
    earley_truncate(&rules->earley, column_count);
    return length;
}
