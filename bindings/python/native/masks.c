/* The functions on masks that need no matcher, and those for the logits processor. */
#include "arrays.h"
#include "errors.h"
#include "functions.h"
#include "values.h"

#include <string.h>

typedef struct masked_row {
    char *logits;
    size_t count, item_size;
    sampler_type type;
    const uint32_t *bits;
    size_t words;
} masked_row;

/* The first token from `token` on that the mask allows and the row has, or else `count`. */
static size_t next_allowed(const masked_row *row, size_t token)
{
    while (token < row->count && token / 32 < row->words) {
        uint32_t ahead = row->bits[token / 32] >> token % 32;
        if (ahead & 1)
            return token;
        token = ahead ? token + 1 : (token / 32 + 1) * 32;
    }
    return row->count;
}

static bool is_minus_infinity(const masked_row *row, size_t token)
{
    if (row->type == SAMPLER_F32)
        return ((const uint32_t *)row->logits)[token] == 0xFF800000;
    return ((const uint16_t *)row->logits)[token] == (row->type == SAMPLER_F16 ? 0xFC00 : 0xFF80);
}

/* If every allowed logit is -infinity, they all become 0. */
static void revive_if_empty(const masked_row *row)
{
    for (size_t t = next_allowed(row, 0); t < row->count; t = next_allowed(row, t + 1)) {
        if (!is_minus_infinity(row, t))
            return;
    }
    for (size_t t = next_allowed(row, 0); t < row->count; t = next_allowed(row, t + 1))
        memset(row->logits + t * row->item_size, 0, row->item_size);
}

static PyObject *mask_rows(py_call *call, PyObject *const *arguments, size_t least_length,
                           bool revives)
{
    matrix masks = read_matrix(call, arguments[1], "the mask", MASK_WORDS, ONE_ROW | MANY_ROWS);
    matrix rows = read_matrix(call, arguments[0], "logits", LOGITS, ONE_ROW | MANY_ROWS | WRITTEN);
    require_shape(rows, "logits", masks.rows, least_length);
    if (!unlock(call))
        return NULL;
    masked_row row = {.count = rows.columns, .type = rows.type, .words = masks.columns};
    row.item_size = rows.type == SAMPLER_F32 ? sizeof(float) : sizeof(uint16_t);
    sampler_status status = SAMPLER_OK;
    for (size_t i = 0; i < rows.rows && status == SAMPLER_OK; i++) {
        row.logits = (char *)rows.data + i * rows.stride * row.item_size;
        row.bits = (uint32_t *)masks.data + i * masks.stride;
        status = sampler_mask_logits(row.logits, row.count, row.type, row.bits, row.words);
        if (revives)
            revive_if_empty(&row);
    }
    return none_if(is_ok(call, status, NULL));
}

static PyObject *apply_mask(py_call *call, PyObject *const *arguments)
{
    return mask_rows(call, arguments, read_size(arguments[2], "least_length"), false);
}

static PyObject *mask_scores(py_call *call, PyObject *const *arguments)
{
    return mask_rows(call, arguments, 0, true);
}

static PyObject *tokens_of_mask(py_call *call, PyObject *const *arguments)
{
    matrix mask = read_matrix(call, arguments[0], "the mask", MASK_WORDS, ONE_ROW);
    masked_row row = {.count = 32 * mask.columns, .bits = mask.data, .words = mask.columns};
    PyObject *list = is_ready() ? PyList_New(0) : NULL;
    for (size_t t = next_allowed(&row, 0); list && t < row.count; t = next_allowed(&row, t + 1))
        list = append_new(list, PyLong_FromSize_t(t));
    return list;
}

static PyObject *pack_token_rows(py_call *call, PyObject *const *arguments)
{
    matrix rows = read_token_rows(call, arguments[0], "input_ids", 0);
    PyObject *list = is_ready() ? PyList_New(0) : NULL;
    for (size_t i = 0; list && i < rows.rows; i++) {
        const sampler_token *row = (sampler_token *)rows.data + i * rows.stride;
        list = append_new(list, new_bytes(row, rows.columns * sizeof *row));
    }
    return list;
}

const py_function mask_functions[] = {
    {"apply_mask", apply_mask, 3},
    {"mask_scores", mask_scores, 2},
    {"tokens_of_mask", tokens_of_mask, 1},
    {"pack_token_rows", pack_token_rows, 1},
    {0},
};
