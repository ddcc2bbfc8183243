#include "errors.h"

#include <stdio.h>
#include <string.h>

static PyObject *error_class;

bool import_error_class(void)
{
    PyObject *module = PyImport_ImportModule("libsampler.errors");
    error_class = module ? PyObject_GetAttrString(module, "Error") : NULL;
    Py_XDECREF(module);
    return error_class != NULL;
}

/* A message may quote bytes of the input that are no UTF-8. */
PyObject *new_error(const sampler_error *error)
{
    const char *text = error->message[0] ? error->message : sampler_status_name(error->status);
    PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
    return PyObject_CallFunction(error_class, "NiII", message, (int)error->status,
                                 (unsigned)error->line, (unsigned)error->column);
}

sampler_error error_of_matcher(const sampler_matcher *matcher, sampler_status status)
{
    sampler_error error = {.status = status};
    snprintf(error.message, sizeof error.message, "%s", sampler_matcher_error(matcher));
    return error;
}

bool is_ok(py_call *call, sampler_status status, const sampler_error *error)
{
    if (!lock(call))
        return false;
    if (status == SAMPLER_OK)
        return true;
    sampler_error raised = error ? *error : (sampler_error){0};
    raised.status = status;
    PyObject *exception = new_error(&raised);
    if (exception)
        PyErr_SetObject(error_class, exception);
    Py_XDECREF(exception);
    return false;
}

bool chain_is_ok(py_call *call, const sampler_chain *chain, sampler_status status)
{
    return is_ok(call, status, sampler_chain_error_details(chain));
}

bool matcher_is_ok(py_call *call, const sampler_matcher *matcher, sampler_status status)
{
    if (status == SAMPLER_OK)
        return lock(call);
    sampler_error error = error_of_matcher(matcher, status);
    return is_ok(call, status, &error);
}

void note_failure(PyObject *failures, size_t row, const sampler_error *error)
{
    PyObject *key = is_ready() ? PyLong_FromSize_t(row) : NULL;
    PyObject *exception = key ? new_error(error) : NULL;
    if (exception)
        PyDict_SetItem(failures, key, exception);
    Py_XDECREF(exception);
    Py_XDECREF(key);
}
