/* The module's functions, by subject. libsampler/_native.pyi has their signatures. */
#ifndef PYTHON_FUNCTIONS_H
#define PYTHON_FUNCTIONS_H

#include "call.h"

extern const py_function vocab_functions[];
extern const py_function grammar_functions[];
extern const py_function matcher_functions[];
extern const py_function mask_functions[];
extern const py_function chain_functions[];
extern const py_function sampling_functions[];
extern const py_function watermark_functions[];
extern const py_function request_functions[];
extern const py_function reply_functions[];

/* Imports libsampler.Row, once, before any of the sampling functions is used. */
bool import_row_class(void);

/* Readers of what one subject defines and a request uses too. They give NULL for NULL. */
const sampler_grammar_options *read_grammar_options(py_call *call, PyObject *from);
const sampler_watermark *read_watermark(py_call *call, PyObject *from);

#endif
