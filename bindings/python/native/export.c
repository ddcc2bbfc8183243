/*
 * There are three ways in, and the quickest that an object has is taken: the buffer protocol, as in
 * NumPy; DLPack's table of C functions, as in PyTorch from 2.10; and the method __dlpack__.
 */
#include "export.h"

#include "dlpack.h"
#include "values.h"

#include <string.h>

static PyObject *exchange_name, *method_name, *autograd_name;

bool prepare_exports(void)
{
    exchange_name = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
    method_name = PyUnicode_InternFromString("__dlpack__");
    autograd_name = PyUnicode_InternFromString("requires_grad");
    return exchange_name && method_name && autograd_name;
}

bool is_array(PyObject *object)
{
    return PyObject_CheckBuffer(object) || PyObject_HasAttr(object, method_name);
}

/* For an owner that gives no strides. */
static void set_contiguous_strides(exported *array)
{
    Py_ssize_t size = (Py_ssize_t)array->item_size;
    array->strides[0] = array->dimensions == 2 ? array->shape[1] * size : size;
    array->strides[1] = size;
}

/* ---- The buffer protocol -------------------------------------------------------------------- */

/* `format` is in the syntax of the module struct. Another byte order is another kind. */
static number_kind kind_of_format(const char *format)
{
    if (!format)
        return UNSIGNED;
    if (format[0] == '@' || format[0] == '=' || format[0] == (PY_LITTLE_ENDIAN ? '<' : '>'))
        format++;
    if (!format[0] || format[1])
        return OTHER_KIND;
    if (strchr("efd", format[0]))
        return FLOAT;
    if (strchr("bhilqn", format[0]))
        return SIGNED;
    return strchr("BHILQN", format[0]) ? UNSIGNED : OTHER_KIND;
}

static void release_buffer(void *view)
{
    PyBuffer_Release(view);
}

static bool export_buffer(py_call *call, PyObject *object, exported *array)
{
    Py_buffer *view = call->buffer_count < CALL_MAX_BUFFERS ? &call->buffers[call->buffer_count++]
                                                            : allocate(call, 1, sizeof *view);
    if (!view || PyObject_GetBuffer(object, view, PyBUF_RECORDS_RO) < 0 ||
        !defer(call, release_buffer, view))
        return false;
    *array = (exported){
        .data = view->buf,
        .kind = kind_of_format(view->format),
        .item_size = (size_t)view->itemsize,
        .is_read_only = view->readonly,
        .dimensions = view->ndim,
    };
    for (int i = 0; i < view->ndim && i < 2; i++) {
        array->shape[i] = view->shape[i];
        array->strides[i] = view->strides ? view->strides[i] : 0;
    }
    if (!view->strides)
        set_contiguous_strides(array);
    return true;
}

/* NumPy has bfloat16 only from the package ml_dtypes, and exports it in neither way. */
static bool is_numpy_bfloat16(py_call *call, PyObject *object)
{
    const char *name = string_member(call, member(call, object, "dtype"), "name");
    PyErr_Clear();
    return name && strcmp(name, "bfloat16") == 0;
}

static bool export_numpy_bfloat16(py_call *call, PyObject *object, exported *array)
{
    PyObject *bits = hold(call, PyObject_CallMethod(object, "view", "s", "uint16"));
    if (!bits || !export_buffer(call, bits, array))
        return false;
    array->kind = BFLOAT;
    return true;
}

/* ---- DLPack --------------------------------------------------------------------------------- */

static bool is_in_main_memory(int device_type, const char *name)
{
    if (device_type == DLPACK_CPU || device_type == DLPACK_CUDA_HOST ||
        device_type == DLPACK_ROCM_HOST)
        return true;
    PyErr_Format(PyExc_ValueError, "%s is on a GPU or other device (type %d), not on the CPU", name,
                 device_type);
    return false;
}

static number_kind kind_of_tensor(const dlpack_tensor *tensor)
{
    static const number_kind by_code[] = {SIGNED, UNSIGNED, FLOAT, OTHER_KIND, BFLOAT};
    return tensor->code <= DLPACK_BFLOAT && tensor->lanes == 1 ? by_code[tensor->code] : OTHER_KIND;
}

static bool describe_tensor(const dlpack_tensor *tensor, const char *name, exported *array)
{
    *array = (exported){
        .data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL,
        .kind = kind_of_tensor(tensor),
        .item_size = tensor->bits / 8U,
        .dimensions = tensor->dimensions,
    };
    for (int i = 0; i < tensor->dimensions && i < 2; i++) {
        array->shape[i] = (Py_ssize_t)tensor->shape[i];
        array->strides[i] =
            tensor->strides ? (Py_ssize_t)tensor->strides[i] * (tensor->bits / 8) : 0;
    }
    if (!tensor->strides)
        set_contiguous_strides(array);
    return is_in_main_memory(tensor->device_type, name);
}

static void release_managed(void *resource)
{
    dlpack_managed *managed = resource;
    if (managed->release)
        managed->release(managed);
}

static void release_versioned(void *resource)
{
    dlpack_versioned *versioned = resource;
    if (versioned->release)
        versioned->release(versioned);
}

static bool take_versioned(py_call *call, dlpack_versioned *versioned, const char *name,
                           exported *array)
{
    if (!defer(call, release_versioned, versioned))
        return false;
    if (versioned->major != DLPACK_MAJOR) {
        PyErr_Format(PyExc_BufferError, "%s has DLPack's version %u", name, versioned->major);
        return false;
    }
    if (!describe_tensor(&versioned->tensor, name, array))
        return false;
    array->is_read_only = versioned->flags & (DLPACK_READ_ONLY | DLPACK_IS_COPIED);
    return true;
}

/* Renaming a capsule tells its owner that the tensor is now ours to release. */
static bool take_capsule(py_call *call, PyObject *capsule, const char *name, exported *array)
{
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        dlpack_versioned *versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        PyCapsule_SetName(capsule, "used_dltensor_versioned");
        return take_versioned(call, versioned, name, array);
    }
    if (PyCapsule_IsValid(capsule, "dltensor")) {
        dlpack_managed *managed = PyCapsule_GetPointer(capsule, "dltensor");
        PyCapsule_SetName(capsule, "used_dltensor");
        return defer(call, release_managed, managed) &&
               describe_tensor(&managed->tensor, name, array);
    }
    PyErr_Format(PyExc_TypeError, "__dlpack__ of %s gave no unused DLPack capsule", name);
    return false;
}

/* The device is asked first, since exporting from a GPU can wait for it. */
static bool export_by_method(py_call *call, PyObject *object, const char *name, exported *array)
{
    if (PyObject_HasAttrString(object, "__dlpack_device__")) {
        PyObject *device = hold(call, PyObject_CallMethod(object, "__dlpack_device__", NULL));
        int32_t type =
            read_int32(device ? hold(call, PySequence_GetItem(device, 0)) : NULL, "device");
        if (!is_ready() || !is_in_main_memory(type, name))
            return false;
    }
    PyObject *method = hold(call, PyObject_GetAttr(object, method_name));
    PyObject *no_arguments = method ? hold(call, PyTuple_New(0)) : NULL;
    PyObject *keywords =
        no_arguments ? hold(call, Py_BuildValue("{s(ii)}", "max_version", DLPACK_MAJOR, 0)) : NULL;
    if (!keywords)
        return false;
    PyObject *capsule = PyObject_Call(method, no_arguments, keywords);
    if (!capsule && PyErr_ExceptionMatches(PyExc_TypeError)) { /* from before version 1 */
        PyErr_Clear();
        capsule = PyObject_CallNoArgs(method);
    }
    return hold(call, capsule) && take_capsule(call, capsule, name, array);
}

/* The table lasts as long as the process does. */
static const dlpack_exchange *exchange_of(PyObject *object)
{
    PyObject *capsule = PyObject_GetAttr((PyObject *)Py_TYPE(object), exchange_name);
    const dlpack_exchange *table =
        capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    PyErr_Clear();
    return table && table->major == DLPACK_MAJOR ? table : NULL;
}

/*
 * A tensor of PyTorch that has no memory, as while a model is traced, gives its offset for an
 * address. Asking for that takes time, so only an address that is low enough to be one is checked.
 */
static bool is_bare_offset(py_call *call, PyObject *object, const exported *array)
{
    uint64_t address = (uintptr_t)array->data;
    if (address >> 44 || !PyObject_HasAttrString(object, "storage_offset"))
        return false;
    PyObject *offset = hold(call, PyObject_CallMethod(object, "storage_offset", NULL));
    return read_size(offset, "storage_offset") * array->item_size == address;
}

/* The table leaves out the checks that __dlpack__ makes, and its errors are pages long. */
static bool export_by_table(py_call *call, const dlpack_exchange *table, PyObject *object,
                            const char *name, exported *array)
{
    dlpack_versioned *versioned;
    if (table->export_tensor(object, &versioned) != 0) {
        PyErr_Clear();
        PyErr_Format(PyExc_ValueError, "%s is no dense tensor with memory of its own", name);
        return false;
    }
    if (!take_versioned(call, versioned, name, array))
        return false;
    if (is_bare_offset(call, object, array))
        array->data = NULL;
    return is_ready();
}

bool is_tracked_by_autograd(py_call *call, PyObject *object)
{
    return !PyObject_CheckBuffer(object) && PyObject_HasAttr(object, autograd_name) &&
           read_bool(hold(call, PyObject_GetAttr(object, autograd_name)));
}

static bool export_tensor(py_call *call, PyObject *object, const char *name, exported *array)
{
    const dlpack_exchange *table = exchange_of(object);
    if (table)
        return export_by_table(call, table, object, name, array);
    if (PyObject_HasAttr(object, method_name))
        return export_by_method(call, object, name, array);
    PyErr_Format(PyExc_TypeError,
                 "%s must be an array with the buffer protocol or DLPack, but is of %R", name,
                 Py_TYPE(object));
    return false;
}

bool export_array(py_call *call, PyObject *object, const char *name, exported *array)
{
    if (!is_ready())
        return false;
    if (PyObject_CheckBuffer(object)) {
        if (export_buffer(call, object, array))
            return true;
        if (!PyErr_ExceptionMatches(PyExc_Exception))
            return false;

        /* An array may refuse for its type or its device, and DLPack can then say which. */
        PyObject *type;
        PyObject *value;
        PyObject *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        if (!PyObject_HasAttr(object, method_name)) {
            PyErr_Restore(type, value, traceback);
            return false;
        }
        Py_XDECREF(type);
        Py_XDECREF(value);
        Py_XDECREF(traceback);
        if (is_numpy_bfloat16(call, object))
            return export_numpy_bfloat16(call, object, array);
    }
    return export_tensor(call, object, name, array);
}
