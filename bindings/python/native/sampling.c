/* The functions that run chains on rows of logits. */
#include "arrays.h"
#include "errors.h"
#include "functions.h"
#include "handle.h"
#include "values.h"

#include <math.h>

static PyTypeObject *row_class;

bool import_row_class(void)
{
    PyObject *module = PyImport_ImportModule("libsampler.rows");
    PyObject *found = module ? PyObject_GetAttrString(module, "Row") : NULL;
    Py_XDECREF(module);
    row_class = (PyTypeObject *)found;
    return found != NULL;
}

/* ---- Reading rows --------------------------------------------------------------------------- */

typedef struct rows {
    sampler_row first;
    size_t stride;
} rows;

/* `count` is 0 for one row, which has one dimension. */
static const sampler_token *read_row_tokens(py_call *call, PyObject *object, size_t count,
                                            matrix logits)
{
    matrix tokens = {.rows = 1};
    if (count > 0)
        tokens = read_token_rows(call, object, "tokens", logits.stride);
    else
        tokens.data = read_tokens(call, object, "tokens", &tokens.columns);
    if (is_ready() && (tokens.rows != logits.rows || tokens.columns != logits.columns))
        PyErr_SetString(PyExc_ValueError, "tokens must have the shape of the logits");
    return tokens.data;
}

static const void *read_guidance(py_call *call, PyObject *object, size_t count, matrix logits)
{
    matrix guidance = read_matrix(call, object, "guidance", LOGITS, count ? MANY_ROWS : ONE_ROW);
    if (is_ready() && (guidance.type != logits.type || guidance.rows != logits.rows ||
                       guidance.columns != logits.columns || guidance.stride != logits.stride))
        PyErr_SetString(PyExc_ValueError,
                        "guidance must have the dtype, shape and strides of the logits");
    return guidance.data;
}

static double number_or_nan(py_call *call, PyObject *record, const char *name)
{
    PyObject *value = member(call, record, name);
    return value ? read_double(value) : (double)NAN;
}

static const sampler_rest *read_rests(py_call *call, PyObject *object, size_t count)
{
    items list = count ? read_items(call, object, "rest") : (items){&object, 1};
    if (is_ready() && count && list.count != count)
        PyErr_SetString(PyExc_ValueError, "rest must have an entry for each row");
    sampler_rest *rests = allocate(call, list.count, sizeof *rests);
    for (size_t i = 0; rests && i < list.count; i++) {
        rests[i].max = (float)number_or_nan(call, list.at[i], "max");
        rests[i].temperature = (float)number_or_nan(call, list.at[i], "temperature");
        rests[i].log_sum = number_or_nan(call, list.at[i], "log_sum");
        rests[i].raw_log_sum = number_or_nan(call, list.at[i], "raw_log_sum");
    }
    return rests;
}

/* An array or a Row. A whole row may be padded past the vocabulary, but must cover it. */
static rows read_rows(py_call *call, PyObject *object, size_t count, size_t vocab_size)
{
    PyObject *record = PyObject_TypeCheck(object, row_class) ? object : NULL;
    PyObject *tokens = member(call, record, "tokens");
    PyObject *guidance = member(call, record, "guidance");
    PyObject *rest = member(call, record, "rest");
    PyObject *array = record ? member(call, record, "logits") : object;

    const char *name = count ? "the batch of rows" : "the row";
    matrix logits =
        read_matrix(call, array ? array : Py_None, name, LOGITS, count ? MANY_ROWS : ONE_ROW);
    require_shape(logits, name, count ? count : 1, tokens ? 0 : vocab_size);
    sampler_row row = {
        .size = sizeof row, .logits = logits.data, .count = logits.columns, .type = logits.type};
    row.tokens = tokens ? read_row_tokens(call, tokens, count, logits) : NULL;
    row.guidance = guidance ? read_guidance(call, guidance, count, logits) : NULL;
    row.rest = rest ? read_rests(call, rest, count) : NULL;
    return (rows){row, logits.stride};
}

static sampler_row read_row(py_call *call, PyObject *object, const sampler_chain *chain)
{
    return read_rows(call, object, 0, sampler_chain_vocab_size(chain)).first;
}

/* ---- One row -------------------------------------------------------------------------------- */

static PyObject *chain_sample(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    double random = read_double(given(arguments[2]));
    sampler_row row = read_row(call, arguments[1], chain);
    if (!unlock(call))
        return NULL;
    sampler_sample_options options = {.size = sizeof options, .random = &random};
    sampler_result result = {.size = sizeof result};
    sampler_status status =
        sampler_chain_sample_row(chain, &row, given(arguments[2]) ? &options : NULL, &result);
    return chain_is_ok(call, chain, status) ? PyLong_FromLong(result.token) : NULL;
}

static PyObject *new_logprob_dict(const sampler_logprob *logprobs, size_t count)
{
    PyObject *dict = is_ready() ? PyDict_New() : NULL;
    for (size_t i = 0; dict && i < count; i++) {
        PyObject *token = PyLong_FromLong(logprobs[i].token);
        PyObject *logprob = PyFloat_FromDouble((double)logprobs[i].logprob);
        if (!token || !logprob || PyDict_SetItem(dict, token, logprob) < 0)
            Py_CLEAR(dict);
        Py_XDECREF(token);
        Py_XDECREF(logprob);
    }
    return dict;
}

static sampler_logprob *read_named(py_call *call, PyObject *object, size_t *count)
{
    const sampler_token *tokens = read_tokens(call, object, "named", count);
    sampler_logprob *named = *count ? allocate(call, *count, sizeof *named) : NULL;
    for (size_t i = 0; named && i < *count; i++)
        named[i].token = tokens[i];
    return named;
}

static size_t at_most_vocab(size_t count, const sampler_chain *chain)
{
    return count < sampler_chain_vocab_size(chain) ? count : sampler_chain_vocab_size(chain);
}

static PyObject *chain_sample_with_logprobs(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    sampler_sample_options options = {.size = sizeof options};
    bool is_final = read_bool(arguments[2]);
    options.top_count = at_most_vocab(read_size(arguments[3], "top"), chain);
    sampler_logprob *top =
        options.top_count ? allocate(call, options.top_count, sizeof *top) : NULL;
    sampler_logprob *named = read_named(call, arguments[4], &options.named_count);
    options.entropy = read_bool(arguments[5]);
    options.allowed_mass = read_bool(arguments[6]);
    *(is_final ? &options.final_logprob : &options.raw_logprob) = true;
    *(is_final ? &options.top_final : &options.top_raw) = top;
    *(is_final ? &options.named_final : &options.named_raw) = named;
    sampler_row row = read_row(call, arguments[1], chain);

    sampler_result result = {.size = sizeof result};
    if (!unlock(call) ||
        !chain_is_ok(call, chain, sampler_chain_sample_row(chain, &row, &options, &result)))
        return NULL;
    size_t top_count = is_final ? result.top_final_count : result.top_raw_count;
    PyObject *top_dict = hold(call, new_logprob_dict(top, top ? top_count : 0));
    PyObject *named_dict = hold(call, new_logprob_dict(named, named ? options.named_count : 0));
    return Py_BuildValue("idnOOdd", (int)result.token,
                         (double)(is_final ? result.final_logprob : result.raw_logprob),
                         (Py_ssize_t)result.rank, top_dict, named_dict, result.entropy,
                         result.allowed_mass);
}

/* Without `out`, it returns the floats as bytes. */
static PyObject *chain_probs(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    sampler_row row = read_row(call, arguments[1], chain);
    matrix out = read_matrix(call, given(arguments[2]), "out", PROBABILITIES, ONE_ROW | WRITTEN);
    if (given(arguments[2]))
        require_shape(out, "out", 1, row.count);
    else
        out.data = allocate(call, row.count, sizeof(float));
    if (!unlock(call) || !chain_is_ok(call, chain, sampler_chain_probs_row(chain, &row, out.data)))
        return NULL;
    return new_bytes(out.data, given(arguments[2]) ? 0 : row.count * sizeof(float));
}

static PyObject *chain_candidates(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    size_t limit = at_most_vocab(read_size(arguments[2], "limit"), chain);
    sampler_candidate *found = allocate(call, limit, sizeof *found);
    sampler_row row = read_row(call, arguments[1], chain);
    if (!found || !unlock(call))
        return NULL;
    size_t count;
    sampler_status status = sampler_chain_candidates_row(chain, &row, found, limit, &count);
    PyObject *list = chain_is_ok(call, chain, status) ? PyList_New(0) : NULL;
    for (size_t i = 0; list && i < count && i < limit; i++)
        list = append_new(list, Py_BuildValue("idd", (int)found[i].token, (double)found[i].logit,
                                              (double)found[i].prob));
    return list;
}

/* ---- Many rows ------------------------------------------------------------------------------ */

static PyObject *sample_batch(py_call *call, PyObject *const *arguments)
{
    items list = read_items(call, arguments[0], "chains");
    if (is_ready() && list.count == 0)
        return Py_BuildValue("[]{}");
    sampler_chain **chains = allocate(call, list.count, sizeof(sampler_chain *));
    size_t widest = 0;
    for (size_t i = 0; chains && i < list.count; i++) {
        chains[i] = claim(call, list.at[i], CHAIN);
        size_t width = sampler_chain_vocab_size(chains[i]);
        widest = width > widest ? width : widest;
    }
    rows batch = read_rows(call, arguments[1], list.count, widest);
    sampler_token *tokens = allocate(call, list.count, sizeof *tokens);
    sampler_status *statuses = allocate(call, list.count, sizeof *statuses);
    if (!chains || !statuses || !unlock(call))
        return NULL;
    sampler_status status = sampler_batch_sample(chains, list.count, &batch.first, batch.stride,
                                                 NULL, tokens, statuses);

    lock(call);
    PyObject *failures = hold(call, PyDict_New());
    for (size_t i = 0; failures && i < list.count; i++) {
        if (statuses[i] != SAMPLER_OK) {
            note_failure(failures, i, sampler_chain_error_details(chains[i]));
            status = SAMPLER_OK;
        }
    }
    return is_ok(call, status, NULL)
               ? Py_BuildValue("NO", new_token_list(tokens, list.count), failures)
               : NULL;
}

static const sampler_distribution *read_distributions(py_call *call, PyObject *object, size_t count)
{
    matrix probs = read_matrix(call, object, "drawn_from", PROBABILITIES, MANY_ROWS);
    require_shape(probs, "drawn_from", count, 0);
    sampler_distribution *each = allocate(call, count, sizeof *each);
    for (size_t i = 0; each && i < count; i++)
        each[i] =
            (sampler_distribution){(float *)probs.data + i * probs.stride, NULL, probs.columns};
    return each;
}

static PyObject *chain_verify(py_call *call, PyObject *const *arguments)
{
    sampler_chain *chain = claim(call, arguments[0], CHAIN);
    sampler_draft draft = {.size = sizeof draft};
    draft.tokens = read_tokens(call, arguments[2], "draft", &draft.count);
    draft.method = read_int32(arguments[3], "method");
    if (given(arguments[4]))
        draft.drawn_from = read_distributions(call, arguments[4], draft.count);
    rows target = read_rows(call, arguments[1], draft.count + 1, sampler_chain_vocab_size(chain));
    sampler_token *emitted = allocate(call, draft.count + 1, sizeof *emitted);
    if (!unlock(call))
        return NULL;
    size_t count;
    sampler_status status =
        sampler_chain_verify(chain, &target.first, target.stride, &draft, emitted, &count);
    return chain_is_ok(call, chain, status) ? new_token_list(emitted, count) : NULL;
}

const py_function sampling_functions[] = {
    {"chain_sample", chain_sample, 3},
    {"chain_sample_with_logprobs", chain_sample_with_logprobs, 7},
    {"chain_probs", chain_probs, 3},
    {"chain_candidates", chain_candidates, 3},
    {"sample_batch", sample_batch, 2},
    {"chain_verify", chain_verify, 5},
    {0},
};
