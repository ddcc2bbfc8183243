/* What a consumer on the CPU needs of DLPack's binary interface, version 1.3. */
#ifndef PYTHON_DLPACK_H
#define PYTHON_DLPACK_H

#include <stdint.h>

enum { DLPACK_MAJOR = 1 };

/* The last two are main memory that a GPU's driver has pinned. */
enum { DLPACK_CPU = 1, DLPACK_CUDA_HOST = 3, DLPACK_ROCM_HOST = 11 };

enum { DLPACK_INT, DLPACK_UINT, DLPACK_FLOAT, DLPACK_BFLOAT = 4 };
enum { DLPACK_READ_ONLY = 1, DLPACK_IS_COPIED = 2 };

typedef struct dlpack_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t dimensions;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL if it is contiguous */
    uint64_t byte_offset;
} dlpack_tensor;

/* In a capsule named "dltensor". */
typedef struct dlpack_managed {
    dlpack_tensor tensor;
    void *context;
    void (*release)(struct dlpack_managed *self);
} dlpack_managed;

/* In a capsule named "dltensor_versioned". */
typedef struct dlpack_versioned {
    uint32_t major, minor;
    void *context;
    void (*release)(struct dlpack_versioned *self);
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

/* The start of the table in a class's capsule "dlpack_exchange_api". */
typedef struct dlpack_exchange {
    uint32_t major, minor;
    const void *earlier_version;
    void (*unused_allocator)(void);
    int (*export_tensor)(void *object, dlpack_versioned **tensor); /* 0, or raises */
} dlpack_exchange;

#endif
