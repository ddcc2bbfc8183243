/* Made-up rows of logits: some shaped like a model's, and some that defeat shortcuts. */
#ifndef SYNTHETIC_H
#define SYNTHETIC_H

#include "npy.h"

enum row_shape { ROW_USUAL, ROW_EQUAL, ROW_RISING, ROW_FALLING, ROW_BF16, ROW_SHIFTED, ROW_MASKED };

struct synthetic_case {
    const char *name;
    size_t width;
    enum row_shape shape;
};

extern const struct synthetic_case synthetic_cases[];
extern const size_t synthetic_case_count;

/* The same rows on every call. */
struct rows synthetic_rows(const struct synthetic_case *recipe);

#endif
