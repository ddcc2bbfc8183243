/*
 * A *handle* is the Python object that owns one object of the library. The package's classes each
 * keep one in `_handle`. A call *claims* the handles that it uses, and while it lasts they cannot
 * be closed. Claims are made and given up under the GIL.
 */
#ifndef PYTHON_HANDLE_H
#define PYTHON_HANDLE_H

#include "call.h"

typedef enum handle_kind { VOCAB, GRAMMAR, MATCHER, CHAIN, REPLY } handle_kind;

typedef struct handle {
    PyObject base;
    handle_kind kind;
    void *object; /* NULL once it is closed */
    size_t claims;
    PyObject *origin; /* of a grammar that a request compiled: its vocabulary and its key */
} handle;

bool add_handle_class(PyObject *module);

/* Takes the GIL back, and ownership of `object`. If that is NULL, it raises `error` if given. */
PyObject *new_handle(py_call *call, handle_kind kind, void *object, const sampler_error *error);

/*
 * `owner` is a handle or an object that has one; NULL gives NULL. Many calls may claim a vocabulary
 * or a grammar, but only one any other kind. A reply's handle serves as that of its chain too.
 */
handle *claim_handle(py_call *call, PyObject *owner, handle_kind kind);

/* The same, but gives the library's object. */
void *claim(py_call *call, PyObject *owner, handle_kind kind);

#endif
