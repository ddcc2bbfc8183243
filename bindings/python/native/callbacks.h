/*
 * Python functions that the library calls while the GIL is released. An exception stays set until
 * the library returns, and no later callback of that call runs.
 */
#ifndef PYTHON_CALLBACKS_H
#define PYTHON_CALLBACKS_H

#include "handle.h"

/* The context of each function below. */
typedef struct callbacks {
    py_call *call;
    PyObject *tokenize;     /* (str) -> tokens */
    PyObject *find_grammar; /* (key) -> a grammar, or None */
    PyObject *keep_grammar; /* (key, handle) */
    handle *vocab;          /* of those grammars */
} callbacks;

sampler_tokenize_fn call_tokenize;
sampler_grammar *call_find_grammar(void *context, sampler_text key);
void call_keep_grammar(void *context, sampler_text key, sampler_grammar *grammar);

#endif
