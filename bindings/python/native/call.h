/*
 * One call from Python into the library. Each function of the module has the same three parts:
 *
 * 1. Read the arguments. Once an exception is set, every reader does nothing and gives zeros, so
 *    the function need not check each one.
 * 2. `unlock` tells whether all went well, and if so lets other threads run while the library
 *    works. A quick function asks `is_ready` instead, and keeps the GIL.
 * 3. `lock` takes the GIL back, as does each helper that checks a status. Then build the result.
 *
 * Whatever a reader borrows or allocates belongs to the call, and is given back when that ends. So
 * no path through a function has anything to free, and neither another thread nor a callback can
 * close what the library is using. export.h has the one thing that this cannot guard against.
 */
#ifndef PYTHON_CALL_H
#define PYTHON_CALL_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <sampler.h>

typedef struct call_cleanup {
    void (*release)(void *resource);
    void *resource;
} call_cleanup;

enum { CALL_USUAL_CLEANUPS = 16, CALL_MAX_BUFFERS = 4 };

typedef struct py_call {
    PyThreadState *unlocked; /* NULL while it has the GIL */
    call_cleanup *cleanups;  /* `usual_cleanups`, until there are more */
    size_t cleanup_count, cleanup_capacity;
    call_cleanup usual_cleanups[CALL_USUAL_CLEANUPS];
    Py_buffer buffers[CALL_MAX_BUFFERS];
    size_t buffer_count;
} py_call;

/* A function of the module, which takes exactly so many arguments. A table ends with zeros. */
typedef struct py_function {
    const char *name;
    PyObject *(*run)(py_call *call, PyObject *const *arguments);
    Py_ssize_t argument_count;
} py_function;

/* Adds each function of a table to the module. */
bool add_functions(PyObject *module, const py_function *table);

/* Has the call release a resource when it ends. If that fails, it is released at once. */
bool defer(py_call *call, void (*release)(void *), void *resource);

/* Has the call own a new reference, or passes NULL on. Returns the object, or NULL. */
PyObject *hold(py_call *call, PyObject *object);

/* Zeroed memory that the call owns, or NULL. */
void *allocate(py_call *call, size_t count, size_t item_size);

static inline bool is_ready(void)
{
    return !PyErr_Occurred();
}

static inline bool unlock(py_call *call)
{
    if (!is_ready())
        return false;
    call->unlocked = PyEval_SaveThread();
    return true;
}

/* Returns is_ready(), which is false if a callback has raised. */
static inline bool lock(py_call *call)
{
    if (call->unlocked)
        PyEval_RestoreThread(call->unlocked);
    call->unlocked = NULL;
    return is_ready();
}

static inline PyObject *none_if(bool is_ok)
{
    return is_ok ? Py_NewRef(Py_None) : NULL;
}

#endif
