#include "call.h"

#include <string.h>

static bool grow_cleanups(py_call *call)
{
    call_cleanup *grown = PyMem_Calloc(2 * call->cleanup_capacity, sizeof *grown);
    if (!grown)
        return false;
    memcpy(grown, call->cleanups, call->cleanup_count * sizeof *grown);
    if (call->cleanups != call->usual_cleanups)
        PyMem_Free(call->cleanups);
    call->cleanups = grown;
    call->cleanup_capacity *= 2;
    return true;
}

bool defer(py_call *call, void (*release)(void *), void *resource)
{
    if (call->cleanup_count == call->cleanup_capacity && !grow_cleanups(call)) {
        release(resource);
        PyErr_NoMemory();
        return false;
    }
    call->cleanups[call->cleanup_count++] = (call_cleanup){release, resource};
    return true;
}

static void drop_reference(void *object)
{
    Py_DecRef(object);
}

PyObject *hold(py_call *call, PyObject *object)
{
    return object && defer(call, drop_reference, object) ? object : NULL;
}

void *allocate(py_call *call, size_t count, size_t item_size)
{
    if (!is_ready())
        return NULL;
    void *memory = PyMem_Calloc(count, item_size);
    if (!memory)
        return PyErr_NoMemory();
    return defer(call, PyMem_Free, memory) ? memory : NULL;
}

/* Releasing can run Python code, which must not start with an exception set. */
static void end_call(py_call *call)
{
    PyObject *type;
    PyObject *value;
    PyObject *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    while (call->cleanup_count > 0) {
        call_cleanup cleanup = call->cleanups[--call->cleanup_count];
        cleanup.release(cleanup.resource);
    }
    if (call->cleanups != call->usual_cleanups)
        PyMem_Free(call->cleanups);
    PyErr_Restore(type, value, traceback);
}

static PyObject *dispatch(PyObject *capsule, PyObject *const *arguments, Py_ssize_t count)
{
    const py_function *function = PyCapsule_GetPointer(capsule, NULL);
    if (count != function->argument_count)
        return PyErr_Format(PyExc_TypeError, "%s takes %zd arguments", function->name,
                            function->argument_count);

    py_call call;
    call.unlocked = NULL;
    call.cleanups = call.usual_cleanups;
    call.cleanup_count = 0;
    call.cleanup_capacity = CALL_USUAL_CLEANUPS;
    call.buffer_count = 0;
    PyObject *result = function->run(&call, arguments);
    end_call(&call);
    return result;
}

bool add_functions(PyObject *module, const py_function *table)
{
    static PyMethodDef method = {"native", (PyCFunction)(void (*)(void))dispatch, METH_FASTCALL,
                                 NULL};
    for (; table->name; table++) {
        PyObject *capsule = PyCapsule_New((void *)table, NULL, NULL);
        PyObject *function = capsule ? PyCFunction_NewEx(&method, capsule, NULL) : NULL;
        bool is_added = function && PyModule_AddObjectRef(module, table->name, function) == 0;
        Py_XDECREF(function);
        Py_XDECREF(capsule);
        if (!is_added)
            return false;
    }
    return true;
}
