#include "values.h"

#include <string.h>

static bool can_read(const PyObject *value)
{
    return value && is_ready();
}

static void refuse_type(PyObject *value, const char *name, const char *wanted)
{
    PyErr_Format(PyExc_TypeError, "%s must be %s, but is of %R", name, wanted, Py_TYPE(value));
}

PyObject *member(py_call *call, PyObject *record, const char *name)
{
    if (!can_read(record))
        return NULL;
    PyObject *value = PyDict_Check(record) ? Py_XNewRef(PyDict_GetItemString(record, name))
                                           : PyObject_GetAttrString(record, name);
    return given(hold(call, value));
}

items read_items(py_call *call, PyObject *iterable, const char *name)
{
    if (!can_read(iterable))
        return (items){0};
    if (PyUnicode_Check(iterable) || PyBytes_Check(iterable)) {
        refuse_type(iterable, name, "a list");
        return (items){0};
    }
    PyObject *tuple = hold(call, PySequence_Tuple(iterable));
    size_t count = tuple ? (size_t)PyTuple_Size(tuple) : 0;
    PyObject **at = allocate(call, count, sizeof(PyObject *));
    if (!at)
        return (items){0};
    for (size_t i = 0; i < count; i++)
        at[i] = PyTuple_GetItem(tuple, (Py_ssize_t)i);
    return (items){at, count};
}

/* ---- Numbers -------------------------------------------------------------------------------- */

bool read_bool(PyObject *value)
{
    return can_read(value) && PyObject_IsTrue(value) == 1;
}

double read_double(PyObject *value)
{
    return can_read(value) ? PyFloat_AsDouble(value) : 0;
}

/* A new reference to the value as an int, or NULL. */
static PyObject *as_integer(PyObject *value, const char *name)
{
    if (!can_read(value))
        return NULL;
    if (PyIndex_Check(value))
        return PyNumber_Index(value);
    refuse_type(value, name, "an int");
    return NULL;
}

int32_t read_int32(PyObject *value, const char *name)
{
    PyObject *integer = as_integer(value, name);
    if (!integer)
        return 0;
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(integer, &overflow);
    Py_DECREF(integer);
    if (!overflow && number >= INT32_MIN && number <= INT32_MAX)
        return (int32_t)number;
    PyErr_Format(PyExc_ValueError, "%s must fit in 32 bits", name);
    return 0;
}

uint64_t read_unsigned(PyObject *value, const char *name, uint64_t most)
{
    PyObject *integer = as_integer(value, name);
    if (!integer)
        return 0;
    unsigned long long number = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    if (is_ready() && number <= most)
        return number;
    PyErr_Clear();
    PyErr_Format(PyExc_ValueError, "%s must be from 0 to %llu", name, (unsigned long long)most);
    return 0;
}

size_t read_size(PyObject *value, const char *name)
{
    return (size_t)read_unsigned(value, name, PY_SSIZE_T_MAX);
}

bool bool_member(py_call *call, PyObject *record, const char *name)
{
    return read_bool(member(call, record, name));
}

int32_t int32_member(py_call *call, PyObject *record, const char *name)
{
    return read_int32(member(call, record, name), name);
}

size_t size_member(py_call *call, PyObject *record, const char *name)
{
    return read_size(member(call, record, name), name);
}

/* ---- Texts ---------------------------------------------------------------------------------- */

sampler_text read_text(PyObject *value, const char *name)
{
    if (!can_read(value))
        return (sampler_text){0};
    const char *bytes = NULL;
    Py_ssize_t length = 0;
    if (PyUnicode_Check(value)) {
        bytes = PyUnicode_AsUTF8AndSize(value, &length);
    } else if (PyBytes_Check(value)) {
        bytes = PyBytes_AsString(value);
        length = PyBytes_Size(value);
    } else {
        refuse_type(value, name, "a str or bytes");
    }
    return (sampler_text){bytes, bytes ? (size_t)length : 0};
}

const char *read_string(PyObject *value, const char *name)
{
    sampler_text text = read_text(value, name);
    if (text.bytes && strlen(text.bytes) != text.length)
        PyErr_Format(PyExc_ValueError, "%s holds a NUL character", name);
    return text.bytes;
}

const char *string_member(py_call *call, PyObject *record, const char *name)
{
    return read_string(member(call, record, name), name);
}

sampler_text *read_texts(py_call *call, PyObject *iterable, const char *name, size_t *count)
{
    items list = read_items(call, iterable, name);
    sampler_text *texts = allocate(call, list.count, sizeof *texts);
    *count = texts ? list.count : 0;
    for (size_t i = 0; i < *count; i++)
        texts[i] = read_text(list.at[i], name);
    return texts;
}

/* ---- Results -------------------------------------------------------------------------------- */

PyObject *new_str(sampler_text text)
{
    return PyUnicode_DecodeUTF8(text.bytes ? text.bytes : "", (Py_ssize_t)text.length, "replace");
}

PyObject *new_bytes(const void *bytes, size_t length)
{
    return PyBytes_FromStringAndSize(bytes, (Py_ssize_t)length);
}

PyObject *append_new(PyObject *list, PyObject *item)
{
    if (list && (!item || PyList_Append(list, item) < 0))
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

PyObject *new_token_list(const sampler_token *tokens, size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        list = append_new(list, PyLong_FromLong(tokens[i]));
    return list;
}
