/* The functions behind libsampler.Watermark. */
#include "arrays.h"
#include "errors.h"
#include "functions.h"
#include "handle.h"
#include "values.h"

const sampler_watermark *read_watermark(py_call *call, PyObject *from)
{
    items list = read_items(call, member(call, from, "keys"), "keys");
    uint64_t *keys = allocate(call, list.count, sizeof *keys);
    for (size_t i = 0; keys && i < list.count; i++)
        keys[i] = read_unsigned(list.at[i], "a key", UINT64_MAX);
    sampler_watermark *mark = from ? allocate(call, 1, sizeof *mark) : NULL;
    if (!mark)
        return NULL;
    sampler_text table = read_text(member(call, from, "table"), "table");
    mark->size = sizeof *mark;
    mark->scheme = int32_member(call, from, "scheme");
    mark->keys = keys;
    mark->key_count = list.count;
    mark->context_width = size_member(call, from, "context_width");
    mark->lookback = int32_member(call, from, "lookback");
    mark->skips_start = bool_member(call, from, "skips_start");
    mark->table = table.length ? (const uint8_t *)table.bytes : NULL;
    mark->table_size = table.length ? table.length : size_member(call, from, "table_size");
    mark->table_seed =
        (uint32_t)read_unsigned(member(call, from, "table_seed"), "table_seed", UINT32_MAX);
    return mark;
}

static PyObject *chain_add_watermark(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    const sampler_watermark *mark = read_watermark(call, arguments[1]);
    return none_if(unlock(call) &&
                   chain_is_ok(call, chain, sampler_chain_add_watermark(chain, mark)));
}

static PyObject *watermark_detect(py_call *call, PyObject *const *arguments)
{
    const sampler_watermark *mark = read_watermark(call, arguments[0]);
    sampler_history text = {0};
    text.tokens = read_tokens(call, arguments[1], "tokens", &text.count);
    size_t prompt_length = read_size(arguments[2], "prompt_length");
    bool *is_prompt = allocate(call, text.count, sizeof *is_prompt);
    for (size_t i = 0; is_prompt && i < text.count; i++)
        is_prompt[i] = i < prompt_length;
    text.is_prompt = is_prompt;

    sampler_detection found = {.size = sizeof found};
    sampler_error error;
    if (!unlock(call) ||
        !is_ok(call, sampler_watermark_detect(mark, text, NULL, &found, &error), &error))
        return NULL;
    return Py_BuildValue("ndd", (Py_ssize_t)found.scored, found.score, found.p_value);
}

const py_function watermark_functions[] = {
    {"chain_add_watermark", chain_add_watermark, 2},
    {"watermark_detect", watermark_detect, 3},
    {0},
};
