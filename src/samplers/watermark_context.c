/*
 * The context of a step, and whether it is new. A context that came again would get the same
 * numbers, which would bias the text and could lock it in a loop.
 *
 * The *output* here is all that follows the history's last prompt token. Near its start a context
 * is short of tokens: vLLM pads it with -1 and transformers with 0, and SGLang reads on into the
 * prompt, as far as there is one.
 */
#include "base/compiler.h"
#include "samplers/repeat_index.h"
#include "samplers/scratch.h"
#include "samplers/watermark.h"

#include <string.h>

/* Where the output starts, or else `reach` before the end, if that is later. */
static size_t start_of_output(sampler_history history, size_t reach)
{
    size_t start = history.count - spl_min(reach, history.count);
    const bool *flags = history.is_prompt;
    while (flags && start < history.count) {
        const bool *prompt = memchr(flags + start, true, history.count - start);
        if (!prompt)
            break;
        const bool *output = memchr(prompt, false, history.count - (size_t)(prompt - flags));
        start = output ? (size_t)(output - flags) : history.count;
    }
    return start;
}

/* The context before `position`, of the tokens from `first` on. */
static void read_context(const spl_watermark *mark, const sampler_token *tokens, size_t first,
                         size_t position, spl_mark_context *context)
{
    size_t known = spl_min(position - first, mark->context_width);
    size_t padding = spl_watermark_reads_prompt(mark) ? 0 : mark->context_width - known;
    context->count = 0;
    while (context->count < padding)
        context->tokens[context->count++] = mark->scheme == SAMPLER_WATERMARK_VLLM ? -1 : 0;
    for (size_t i = position - known; i < position; i++)
        context->tokens[context->count++] = tokens[i];
}

static bool starts_with_context(const sampler_token *tokens, const spl_mark_context *context)
{
    size_t same = 0;
    while (same < context->count && tokens[same] == context->tokens[same])
        same++;
    return same == context->count;
}

/* It compares only the two ends, and has no early exit, so that compilers vectorise it. */
enum { CONTEXT_CHUNK = 64 };
static bool chunk_may_hold_context(const sampler_token *tokens, const spl_mark_context *context)
{
    size_t last = context->count - 1;
    int found = 0;
    for (size_t i = 0; i < CONTEXT_CHUNK; i++)
        found |= -(tokens[i] == context->tokens[0]) & -(tokens[i + last] == context->tokens[last]);
    return found != 0;
}

/* Whether the context starts at any of the first `starts` tokens. */
static bool holds_context(const sampler_token *tokens, size_t starts,
                          const spl_mark_context *context)
{
    for (size_t chunk = 0; chunk < starts; chunk += CONTEXT_CHUNK) {
        size_t end = spl_min(chunk + CONTEXT_CHUNK, starts);
        if (end - chunk == CONTEXT_CHUNK && !chunk_may_hold_context(tokens + chunk, context))
            continue;
        for (size_t i = chunk; i < end; i++) {
            if (starts_with_context(tokens + i, context))
                return true;
        }
    }
    return false;
}

/* Whether a step from `first` on had the context, by an index that covers all the history. */
static bool index_has_context(const spl_repeat_index *index, sampler_history history, size_t first,
                              const spl_mark_context *context)
{
    for (size_t step = spl_repeat_index_earlier(index, history.count); step >= first;
         step = spl_repeat_index_earlier(index, step)) {
        if (starts_with_context(history.tokens + (step - context->count), context))
            return true;
    }
    return false;
}

/* The steps from `first` on have whole contexts, as the present one has. */
static bool context_came_since(sampler_set *set, size_t first, const spl_mark_context *context)
{
    sampler_history history = sampler_set_step(set)->history;
    size_t steps = history.count - first;
    spl_repeat_index *index = spl_repeat_index_of(set);
    if (index && steps > SPL_LONGEST_UNINDEXED_MARKED) {
        spl_repeat_index_advance(index, history, spl_min(context->count, SPL_LONGEST_KEY));
        if (index->count == history.count)
            return index_has_context(index, history, first, context);
    }
    return holds_context(history.tokens + (first - context->count), steps, context);
}

bool spl_watermark_context(const spl_watermark *mark, sampler_set *set, spl_mark_context *context)
{
    sampler_history history = sampler_set_step(set)->history;
    size_t width = mark->context_width;
    size_t lookback = spl_min(mark->lookback, history.count);
    size_t output = start_of_output(history, lookback + width);
    size_t first_marked = mark->skips_start ? output + width : output;
    if (history.count < first_marked)
        return false;
    size_t first_read = spl_watermark_reads_prompt(mark) ? 0 : output;
    read_context(mark, history.tokens, first_read, history.count, context);

    /* The earlier steps whose contexts were short come first, and then all others at once. */
    size_t step = spl_max(first_marked, history.count - lookback);
    for (; step < spl_min(first_read + width, history.count); step++) {
        spl_mark_context earlier;
        read_context(mark, history.tokens, first_read, step, &earlier);
        if (earlier.count == context->count && starts_with_context(earlier.tokens, context))
            return false;
    }
    return step == history.count || !context_came_since(set, step, context);
}
