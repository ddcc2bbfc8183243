/* From the library's statuses to libsampler.Error. Each function here takes the GIL back. */
#ifndef PYTHON_ERRORS_H
#define PYTHON_ERRORS_H

#include "call.h"

/* Imports the class, once, before any other function here is used. */
bool import_error_class(void);

/* A new libsampler.Error, which is not raised. */
PyObject *new_error(const sampler_error *error);
sampler_error error_of_matcher(const sampler_matcher *matcher, sampler_status status);

/* These raise unless the status is SAMPLER_OK. An exception from a callback comes first. */
bool is_ok(py_call *call, sampler_status status, const sampler_error *error);
bool chain_is_ok(py_call *call, const sampler_chain *chain, sampler_status status);
bool matcher_is_ok(py_call *call, const sampler_matcher *matcher, sampler_status status);

/* Notes the error of a batch's row in the dict `failures`, unless an exception is set. */
void note_failure(PyObject *failures, size_t row, const sampler_error *error);

#endif
