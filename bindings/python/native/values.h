/*
 * Readers of plain values. `name` is for the message of an exception. A value that is NULL stands
 * for one that was not given, and is read as zeros.
 */
#ifndef PYTHON_VALUES_H
#define PYTHON_VALUES_H

#include "call.h"

/* NULL for None. */
static inline PyObject *given(PyObject *value)
{
    return value == Py_None ? NULL : value;
}

/* An entry of a dict, or an attribute of anything else. NULL if it is None or no such entry. */
PyObject *member(py_call *call, PyObject *record, const char *name);

/* The items of an iterable, as an array that no other code can change. */
typedef struct items {
    PyObject **at;
    size_t count;
} items;

items read_items(py_call *call, PyObject *iterable, const char *name);

bool read_bool(PyObject *value);
double read_double(PyObject *value);
int32_t read_int32(PyObject *value, const char *name);
uint64_t read_unsigned(PyObject *value, const char *name, uint64_t most);
size_t read_size(PyObject *value, const char *name);

/* These read the member of that name. */
bool bool_member(py_call *call, PyObject *record, const char *name);
int32_t int32_member(py_call *call, PyObject *record, const char *name);
size_t size_member(py_call *call, PyObject *record, const char *name);
const char *string_member(py_call *call, PyObject *record, const char *name);

/* A str in UTF-8, or bytes. Neither is copied. A string ends in NUL, and may hold no other. */
sampler_text read_text(PyObject *value, const char *name);
const char *read_string(PyObject *value, const char *name);
sampler_text *read_texts(py_call *call, PyObject *iterable, const char *name, size_t *count);

/* Bytes that are no UTF-8 become U+FFFD. */
PyObject *new_str(sampler_text text);
PyObject *new_bytes(const void *bytes, size_t length);
PyObject *new_token_list(const sampler_token *tokens, size_t count);

/* Appends a new reference, or NULL, to a list. If that fails, it drops the list and gives NULL. */
PyObject *append_new(PyObject *list, PyObject *item);

#endif
