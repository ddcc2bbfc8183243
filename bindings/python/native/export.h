/* Asking an array of any package for its memory, by the buffer protocol or by DLPack. */
#ifndef PYTHON_EXPORT_H
#define PYTHON_EXPORT_H

#include "call.h"

typedef enum number_kind { SIGNED, UNSIGNED, FLOAT, BFLOAT, OTHER_KIND } number_kind;

/* An array in main memory, as its owner describes it. Only the first two dimensions are noted. */
typedef struct exported {
    char *data;
    number_kind kind;
    size_t item_size;
    bool is_read_only;
    int dimensions;
    Py_ssize_t shape[2];
    Py_ssize_t strides[2]; /* in bytes */
} exported;

/* Makes the names that are looked up in each call, once, before any other function is used. */
bool prepare_exports(void);

bool is_array(PyObject *object);

/* Writing to such a tensor behind its back would spoil the gradients. */
bool is_tracked_by_autograd(py_call *call, PyObject *object);

/* The call keeps the array alive. But PyTorch lets a tensor be resized even so, which nothing here
 * can stop. */
bool export_array(py_call *call, PyObject *object, const char *name, exported *array);

#endif
