/* A reader for NumPy's .npy format, versions 1 to 3. */
#ifndef NPY_H
#define NPY_H

#include "tool.h"

/* `count` rows of `width` logits, back to back. The holder frees `logits`. */
struct rows {
    float *logits;
    size_t count, width;
};

static inline float *row_at(const struct rows *rows, size_t index)
{
    return rows->logits + index * rows->width;
}

/*
 * Decodes an array of f32 or f16, in either byte order and either axis order. The last axis is the
 * vocabulary, and all others count rows. Anything else dies with `name` and the cause.
 */
struct rows npy_decode(const char *name, struct bytes file);
struct rows npy_load(const char *path);

#endif
