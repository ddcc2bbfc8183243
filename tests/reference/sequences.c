/* The samplers that look for sequences of tokens in the history. */
#include "reference/samplers.h"

#include "support/test.h"

/* The window's tokens, with -1 for each that does not count. The caller frees them. */
static sampler_token *copy_window(sampler_history history, int32_t last_n, bool prompt,
                                  size_t *count)
{
    *count = last_n >= 0 && (size_t)last_n < history.count ? (size_t)last_n : history.count;
    sampler_token *window = new_array(*count, sizeof *window);
    for (size_t i = 0, from = history.count - *count; i < *count; i++, from++) {
        bool is_hidden = !prompt && history.is_prompt && history.is_prompt[from];
        window[i] = is_hidden || history.tokens[from] < 0 ? -1 : history.tokens[from];
    }
    return window;
}

/* A placeholder equals nothing, not even itself. */
static bool same_tokens(const sampler_token *a, const sampler_token *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i] || a[i] < 0)
            return false;
    return true;
}

static bool ends_in(const sampler_token *text, size_t length, const sampler_token *tokens,
                    size_t count)
{
    return count <= length && same_tokens(text + length - count, tokens, count);
}

static void remove_unless_all(struct row row, const sampler_token *tokens, size_t count)
{
    struct row rest = row_clone(row);
    for (size_t i = 0; i < count; i++)
        if (row_is_live(rest, tokens[i]))
            rest.logits[tokens[i]] = -INFINITY;
    if (row_count(rest) > 0)
        memcpy(row.logits, rest.logits, row.size * sizeof *row.logits);
    row_free(rest);
}

void reference_sequence_bias(struct row row, sampler_history history,
                             const sampler_sequence *sequences, size_t count, bool prompt)
{
    size_t length;
    sampler_token *window = copy_window(history, -1, prompt, &length);
    for (const sampler_sequence *sequence = sequences; sequence < sequences + count; sequence++) {
        size_t last = sequence->count - 1;
        if (ends_in(window, length, sequence->tokens, last))
            reference_bias(row, &sequence->tokens[last], &sequence->amount, 1);
    }
    free(window);
}

void reference_no_repeat_ngram(struct row row, sampler_history history, size_t n, int32_t last_n)
{
    size_t length;
    sampler_token *window = copy_window(history, last_n, true, &length);
    sampler_token *banned = new_array(length, sizeof *banned);
    size_t count = 0;
    for (size_t start = 0; n > 0 && start + n <= length; start++)
        if (ends_in(window, length, window + start, n - 1))
            banned[count++] = window[start + n - 1];
    remove_unless_all(row, banned, count);
    free(banned);
    free(window);
}

void reference_min_tokens(struct row row, sampler_history history, uint64_t position,
                          size_t minimum, const sampler_token *end_tokens, size_t count)
{
    size_t output = 0;
    for (size_t i = 0; i < history.count; i++)
        output += !history.is_prompt || !history.is_prompt[i];
    if (position < minimum && output < minimum)
        remove_unless_all(row, end_tokens, count);
}

/* ---- DRY ------------------------------------------------------------------------------------ */

static size_t tokens_after_breaker(const sampler_token *window, size_t length, struct dry dry)
{
    size_t after = length;
    for (size_t start = 0; start < length; start++) {
        size_t longest = window[start] < 0;
        for (size_t i = 0; i < dry.breaker_count; i++) {
            sampler_sequence breaker = dry.breakers[i];
            if (breaker.count > longest && start + breaker.count <= length &&
                same_tokens(window + start, breaker.tokens, breaker.count))
                longest = breaker.count;
        }
        if (longest > 0)
            after = length - start - longest;
    }
    return after;
}

static bool is_breaker_alone(struct dry dry, sampler_token token)
{
    for (size_t i = 0; i < dry.breaker_count; i++)
        if (dry.breakers[i].count == 1 && dry.breakers[i].tokens[0] == token)
            return true;
    return false;
}

static double dry_penalty(struct dry dry, size_t repeat)
{
    double excess = (double)(repeat - dry.allowed_length);
    if (dry.base > 1.000001)
        excess = fmin(excess, floor(88.7228391 / log(dry.base)));
    return fmin(dry.multiplier * pow(dry.base, excess), 1e30);
}

void reference_dry(struct row row, sampler_history history, struct dry dry)
{
    if (dry.multiplier == 0 || dry.base < 1)
        return;
    size_t length;
    sampler_token *window = copy_window(history, dry.last_n, dry.prompt, &length);
    size_t reach = tokens_after_breaker(window, length, dry);
    double *penalties = new_array(row.size, sizeof *penalties);

    for (size_t next = 1; next < length; next++) {
        size_t repeat = 0;
        while (repeat < next && repeat < reach &&
               same_tokens(&window[next - 1 - repeat], &window[length - 1 - repeat], 1))
            repeat++;
        sampler_token token = window[next];
        if (repeat >= dry.allowed_length && row_is_live(row, token) &&
            !is_breaker_alone(dry, token))
            penalties[token] = fmax(penalties[token], dry_penalty(dry, repeat));
    }
    for (size_t i = 0; i < row.size; i++)
        row.logits[i] = within_float_range(row.logits[i] - penalties[i]);
    free(penalties);
    free(window);
}

/* ---- Reasoning budget ----------------------------------------------------------------------- */

static bool ends_within_a_character(const sampler_vocab *vocab, const sampler_token *tokens,
                                    size_t count)
{
    int missing = 0;
    for (size_t i = 0; vocab && i < count; i++) {
        sampler_piece piece = sampler_vocab_piece(vocab, tokens[i]);
        for (size_t at = 0; at < piece.length; at++) {
            unsigned char byte = (unsigned char)piece.bytes[at];
            if (byte >= 0x80 && byte < 0xC0)
                missing -= missing > 0;
            else
                missing = (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
        }
    }
    return missing > 0;
}

sampler_token reference_forced_token(int32_t budget, const sampler_budget_options *options,
                                     const sampler_token *output, size_t count)
{
    sampler_sequence start = options->start;
    sampler_sequence end = options->end;
    sampler_sequence message = options->message;
    enum { IDLE, COUNTING, FORCING } phase = options->started ? COUNTING : IDLE;

    /* Each turn looks at the tokens since the phase began, and either ends it or takes one more. */
    const sampler_token *seen = output;
    size_t length = 0;
    for (;;) {
        if (phase == IDLE && start.count > 0 && ends_in(seen, length, start.tokens, start.count)) {
            phase = COUNTING;
        } else if ((phase == COUNTING && ends_in(seen, length, end.tokens, end.count)) ||
                   (phase == FORCING && length == message.count + end.count)) {
            phase = IDLE;
        } else if (phase == COUNTING && budget >= 0 && length >= (size_t)budget &&
                   !ends_within_a_character(options->vocab, seen, length)) {
            phase = FORCING;
        } else if (seen + length < output + count) {
            length++;
            continue;
        } else {
            break;
        }
        seen += length;
        length = 0;
    }
    if (phase != FORCING)
        return SAMPLER_NO_TOKEN;
    return length < message.count ? message.tokens[length] : end.tokens[length - message.count];
}
