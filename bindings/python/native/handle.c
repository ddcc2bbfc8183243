#include "handle.h"

#include "errors.h"

static PyTypeObject *handle_class;

static const char *const kind_names[] = {"Vocab", "Grammar", "Matcher", "Chain", "Reply"};

static void free_object(handle_kind kind, void *object)
{
    switch (kind) {
    case VOCAB:
        sampler_vocab_free(object);
        break;
    case GRAMMAR:
        sampler_grammar_free(object);
        break;
    case MATCHER:
        sampler_matcher_free(object);
        break;
    case CHAIN:
        sampler_chain_free(object);
        break;
    case REPLY:
        sampler_reply_free(object);
        break;
    }
}

PyObject *new_handle(py_call *call, handle_kind kind, void *object, const sampler_error *error)
{
    sampler_status status = SAMPLER_OK;
    if (!object)
        status = error ? error->status : SAMPLER_ERROR_NO_MEMORY;
    bool is_made = is_ok(call, status, error);
    handle *made = is_made ? (handle *)PyType_GenericAlloc(handle_class, 0) : NULL;
    if (!made) {
        free_object(kind, object);
        return NULL;
    }
    made->kind = kind;
    made->object = object;
    return &made->base;
}

/* ---- Claims --------------------------------------------------------------------------------- */

static handle *find_handle(py_call *call, PyObject *owner, handle_kind kind)
{
    PyObject *found = owner;
    if (!Py_IS_TYPE(owner, handle_class))
        found = hold(call, PyObject_GetAttrString(owner, "_handle"));
    if (!found && !PyErr_ExceptionMatches(PyExc_AttributeError))
        return NULL;
    PyErr_Clear();

    handle *self = found && Py_IS_TYPE(found, handle_class) ? (handle *)found : NULL;
    if (self && (self->kind == kind || (self->kind == REPLY && kind == CHAIN)))
        return self;
    PyErr_Format(PyExc_TypeError, "expected a %s, but got %R", kind_names[kind], Py_TYPE(owner));
    return NULL;
}

static bool is_open(const handle *self)
{
    if (!self->object)
        PyErr_Format(PyExc_ValueError, "the %s is closed", kind_names[self->kind]);
    return self->object != NULL;
}

static bool is_unclaimed(const handle *self)
{
    if (self->claims > 0)
        PyErr_Format(PyExc_RuntimeError,
                     "the %s is in use by another thread, or by the call that is running",
                     kind_names[self->kind]);
    return self->claims == 0;
}

static void give_up_claim(void *claimed)
{
    ((handle *)claimed)->claims--;
}

handle *claim_handle(py_call *call, PyObject *owner, handle_kind kind)
{
    handle *self = owner && is_ready() ? find_handle(call, owner, kind) : NULL;
    bool is_shared = kind == VOCAB || kind == GRAMMAR;
    if (!self || !is_open(self) || !(is_shared || is_unclaimed(self)))
        return NULL;
    self->claims++;
    return defer(call, give_up_claim, self) ? self : NULL;
}

void *claim(py_call *call, PyObject *owner, handle_kind kind)
{
    const handle *self = claim_handle(call, owner, kind);
    if (!self)
        return NULL;
    return self->kind == kind ? self->object : sampler_reply_chain(self->object);
}

/* ---- The class ------------------------------------------------------------------------------ */

static PyObject *handle_close(PyObject *object, PyObject *no_argument)
{
    (void)no_argument;
    handle *self = (handle *)object;
    if (!is_unclaimed(self))
        return NULL;
    free_object(self->kind, self->object);
    self->object = NULL;
    return none_if(true);
}

static PyObject *handle_address(PyObject *object, PyObject *no_argument)
{
    (void)no_argument;
    const handle *self = (handle *)object;
    return is_open(self) ? PyLong_FromVoidPtr(self->object) : NULL;
}

static void handle_dealloc(PyObject *object)
{
    handle *self = (handle *)object;
    PyObject *type = (PyObject *)Py_TYPE(object);
    free_object(self->kind, self->object);
    Py_XDECREF(self->origin);
    PyObject_Free(self);
    Py_DECREF(type);
}

bool add_handle_class(PyObject *module)
{
    static PyMethodDef methods[] = {
        {"close", handle_close, METH_NOARGS, NULL},
        {"address", handle_address, METH_NOARGS, NULL},
        {0},
    };

    /* Python's slots are data pointers, to which ISO C has no cast from a function. */
    union {
        destructor function;
        void *pointer;
    } dealloc = {handle_dealloc};
    PyType_Slot slots[] = {{Py_tp_dealloc, dealloc.pointer}, {Py_tp_methods, methods}, {0}};
    PyType_Spec spec = {
        .name = "libsampler._native.Handle",
        .basicsize = sizeof(handle),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
        .slots = slots,
    };
    handle_class = (PyTypeObject *)PyType_FromSpec(&spec);
    return handle_class && PyModule_AddType(module, handle_class) == 0;
}
