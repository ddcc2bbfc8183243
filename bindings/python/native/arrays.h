/* Readers of arrays, which check the type, the shape and the strides. See values.h for `name`. */
#ifndef PYTHON_ARRAYS_H
#define PYTHON_ARRAYS_H

#include "call.h"

/* Rows in the caller's memory. One dimension is one row. */
typedef struct matrix {
    void *data;
    sampler_type type; /* of logits */
    size_t rows, columns;
    size_t stride; /* elements from a row to the next */
} matrix;

typedef enum array_content { LOGITS, PROBABILITIES, MASK_WORDS } array_content;

enum {
    ONE_ROW = 1,   /* it may have one dimension */
    MANY_ROWS = 2, /* it may have two */
    WRITTEN = 4,
    END_TO_END = 8 /* there is no gap between its rows */
};

/* In place, except that one row of floats which is only read may also be a list or a tuple. */
matrix read_matrix(py_call *call, PyObject *object, const char *name, array_content content,
                   unsigned flags);

/* Raises unless the matrix has so many rows, and at least so many columns. */
void require_shape(matrix array, const char *name, size_t rows, size_t least_columns);

/* A copy of an iterable of ints, or of an array of integers with one dimension. */
sampler_token *read_tokens(py_call *call, PyObject *object, const char *name, size_t *count);

/* The same for an array with two dimensions. Its rows get this stride, or for 0 lie end to end. */
matrix read_token_rows(py_call *call, PyObject *object, const char *name, size_t stride);

#endif
