/* Memory between two pages that fault when touched. It needs POSIX. */
#ifndef TESTS_SUPPORT_FENCE_H
#define TESTS_SUPPORT_FENCE_H

#include <sampler.h>

struct fence {
    unsigned char *start, *end;
};

/* At least `bytes`, in whole pages. */
struct fence fence_new(size_t bytes);
void fence_free(struct fence fence);

/* Each of its blocks ends as near to such a page as malloc's alignment allows. */
extern const sampler_allocator fenced_allocator;

#endif
