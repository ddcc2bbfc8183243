#include "arrays.h"

#include "export.h"
#include "values.h"

#include <string.h>

/* ---- Checks --------------------------------------------------------------------------------- */

static bool refuse_dtype(const exported *array, const char *name, const char *wanted)
{
    static const char *const kinds[] = {"int", "uint", "float", "bfloat"};
    if (array->kind == OTHER_KIND)
        PyErr_Format(PyExc_TypeError, "%s must have the dtype %s, in native byte order", name,
                     wanted);
    else
        PyErr_Format(PyExc_TypeError, "%s has the dtype %s%zu, but must have %s", name,
                     kinds[array->kind], 8 * array->item_size, wanted);
    return false;
}

static bool is_integer(const exported *array)
{
    return array->kind == SIGNED || array->kind == UNSIGNED;
}

static bool check_dtype(const exported *array, const char *name, array_content content)
{
    bool is_f32 = array->kind == FLOAT && array->item_size == 4;
    bool is_half = (array->kind == FLOAT || array->kind == BFLOAT) && array->item_size == 2;
    if (content == LOGITS)
        return is_f32 || is_half || refuse_dtype(array, name, "float32, float16 or bfloat16");
    if (content == PROBABILITIES)
        return is_f32 || refuse_dtype(array, name, "float32");
    return (is_integer(array) && array->item_size == 4) ||
           refuse_dtype(array, name, "int32 or uint32");
}

/* Afterwards the array has two dimensions, whichever it had. */
static bool check_shape(exported *array, const char *name, unsigned flags)
{
    if (!(array->dimensions == 1 && flags & ONE_ROW) &&
        !(array->dimensions == 2 && flags & MANY_ROWS)) {
        const char *wanted = flags & MANY_ROWS ? flags & ONE_ROW ? "1 or 2" : "2" : "1";
        PyErr_Format(PyExc_ValueError, "%s has the wrong shape: %d dimensions, and not %s", name,
                     array->dimensions, wanted);
        return false;
    }
    if (array->dimensions == 1) {
        array->shape[1] = array->shape[0];
        array->strides[1] = array->strides[0];
        array->shape[0] = 1;
    }

    /* A tensor that only stands for a shape, as while a model is traced, has no memory. */
    bool is_empty = array->shape[0] == 0 || array->shape[1] == 0;
    if (array->shape[0] >= 0 && array->shape[1] >= 0 && (array->data || is_empty))
        return true;
    PyErr_Format(PyExc_ValueError, "%s has no data", name);
    return false;
}

/* A dimension of length 1 may have any stride. */
static bool check_strides(exported *array, const char *name, unsigned flags)
{
    Py_ssize_t size = (Py_ssize_t)array->item_size;
    Py_ssize_t row_bytes = array->shape[1] * size;
    if (array->shape[0] <= 1)
        array->strides[0] = row_bytes;
    Py_ssize_t step = array->strides[0];
    if (array->shape[1] > 1 && array->strides[1] != size)
        PyErr_Format(PyExc_ValueError, "%s is not contiguous: its stride is %zd bytes, and not %zd",
                     name, array->strides[1], size);
    else if (step < row_bytes || step % size != 0 || (flags & END_TO_END && step != row_bytes))
        PyErr_Format(PyExc_ValueError,
                     "%s is not contiguous: its rows of %zd bytes have a stride of %zd", name,
                     row_bytes, step);
    return is_ready();
}

/* The library reads logits at any address. */
static bool check_access(const exported *array, const char *name, array_content content,
                         unsigned flags)
{
    if (flags & WRITTEN && array->is_read_only)
        PyErr_Format(PyExc_ValueError, "%s is read-only", name);
    else if ((flags & WRITTEN || content != LOGITS) && (uintptr_t)array->data % array->item_size)
        PyErr_Format(PyExc_ValueError, "%s is not aligned to its dtype", name);
    return is_ready();
}

void require_shape(matrix array, const char *name, size_t rows, size_t least_columns)
{
    if (is_ready() && array.rows != rows)
        PyErr_Format(PyExc_ValueError, "%s has the wrong shape: %zu rows, and not %zu", name,
                     array.rows, rows);
    if (is_ready() && array.columns < least_columns)
        PyErr_Format(PyExc_ValueError,
                     "%s has the wrong shape: a length of %zu, where %zu are needed", name,
                     array.columns, least_columns);
}

/* ---- Floats and masks ----------------------------------------------------------------------- */

static matrix copy_floats(py_call *call, PyObject *sequence, const char *name)
{
    items list = read_items(call, sequence, name);
    float *floats = allocate(call, list.count, sizeof *floats);
    if (!floats)
        return (matrix){0};
    for (size_t i = 0; i < list.count; i++)
        floats[i] = (float)read_double(list.at[i]);
    return (matrix){floats, SAMPLER_F32, 1, list.count, list.count};
}

matrix read_matrix(py_call *call, PyObject *object, const char *name, array_content content,
                   unsigned flags)
{
    if (!object || !is_ready())
        return (matrix){0};
    if (flags == ONE_ROW && content == LOGITS && (PyList_Check(object) || PyTuple_Check(object)))
        return copy_floats(call, object, name);

    if (flags & WRITTEN && is_tracked_by_autograd(call, object))
        PyErr_Format(PyExc_ValueError, "%s requires a gradient, so it cannot be written to", name);

    exported array;
    if (!export_array(call, object, name, &array) || !check_dtype(&array, name, content) ||
        !check_shape(&array, name, flags) || !check_strides(&array, name, flags) ||
        !check_access(&array, name, content, flags))
        return (matrix){0};
    sampler_type half = array.kind == BFLOAT ? SAMPLER_BF16 : SAMPLER_F16;
    return (matrix){
        .data = array.data,
        .type = array.item_size == 2 ? half : SAMPLER_F32,
        .rows = (size_t)array.shape[0],
        .columns = (size_t)array.shape[1],
        .stride = (size_t)array.strides[0] / array.item_size,
    };
}

/* ---- Tokens --------------------------------------------------------------------------------- */

/* Returns whether all fit. */
static bool copy_integers(const exported *array, const char *from, sampler_token *to)
{
    int64_t least = array->kind == SIGNED ? INT32_MIN : 0;
    bool all_fit = true;
    for (Py_ssize_t i = 0; i < array->shape[1]; i++, from += array->strides[1]) {
        int64_t wide;
        int32_t narrow;
        if (array->item_size == sizeof wide) {
            memcpy(&wide, from, sizeof wide);
        } else {
            memcpy(&narrow, from, sizeof narrow);
            wide = narrow;
        }
        all_fit &= wide >= least && wide <= INT32_MAX;
        to[i] = (sampler_token)wide;
    }
    return all_fit;
}

static matrix copy_token_array(py_call *call, PyObject *object, const char *name, unsigned flags,
                               size_t stride)
{
    exported array;
    if (!export_array(call, object, name, &array))
        return (matrix){0};
    bool has_dtype = is_integer(&array) && (array.item_size == 4 || array.item_size == 8);
    if (!(has_dtype || refuse_dtype(&array, name, "int32 or int64")) ||
        !check_shape(&array, name, flags))
        return (matrix){0};

    matrix copy = {.rows = (size_t)array.shape[0], .columns = (size_t)array.shape[1]};
    copy.stride = stride > copy.columns ? stride : copy.columns;
    sampler_token *tokens = copy.stride <= SIZE_MAX / sizeof *tokens
                                ? allocate(call, copy.rows, copy.stride * sizeof *tokens)
                                : (void *)PyErr_NoMemory();
    for (size_t row = 0; tokens && copy.columns > 0 && row < copy.rows; row++) {
        const char *from = array.data + (row > 0 ? (Py_ssize_t)row * array.strides[0] : 0);
        if (!copy_integers(&array, from, tokens + row * copy.stride))
            tokens = (void *)PyErr_Format(PyExc_ValueError, "%s must fit in 32 bits", name);
    }
    copy.data = tokens;
    return tokens ? copy : (matrix){0};
}

sampler_token *read_tokens(py_call *call, PyObject *object, const char *name, size_t *count)
{
    *count = 0;
    if (!object || !is_ready())
        return NULL;
    if (!PyList_Check(object) && is_array(object)) {
        matrix copy = copy_token_array(call, object, name, ONE_ROW, 0);
        *count = copy.columns;
        return copy.data;
    }
    items list = read_items(call, object, name);
    sampler_token *tokens = allocate(call, list.count, sizeof *tokens);
    *count = tokens ? list.count : 0;
    for (size_t i = 0; i < *count; i++)
        tokens[i] = read_int32(list.at[i], "a token");
    return tokens;
}

matrix read_token_rows(py_call *call, PyObject *object, const char *name, size_t stride)
{
    return copy_token_array(call, object, name, MANY_ROWS, stride);
}
