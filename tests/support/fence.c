/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C library asks for this name */
#define _DEFAULT_SOURCE

#include "support/fence.h"

#include "support/test.h"

#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

struct fence fence_new(size_t bytes)
{
    size_t page = page_size();
    size_t inside = round_up(bytes, page);
    unsigned char *pages =
        mmap(NULL, inside + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED); /* NOLINT(performance-no-int-to-ptr) */
    assert_int_equal(mprotect(pages + page, inside, PROT_READ | PROT_WRITE), 0);
    return (struct fence){pages + page, pages + page + inside};
}

void fence_free(struct fence fence)
{
    size_t page = page_size();
    assert_int_equal(munmap(fence.start - page, (size_t)(fence.end - fence.start) + 2 * page), 0);
}

static void *fenced_allocate(void *context, size_t bytes)
{
    (void)context;
    return fence_new(bytes).end - round_up(bytes, _Alignof(max_align_t));
}

static void fenced_release(void *context, void *memory, size_t bytes)
{
    (void)context;
    unsigned char *end = (unsigned char *)memory + round_up(bytes, _Alignof(max_align_t));
    fence_free((struct fence){end - round_up(bytes, page_size()), end});
}

const sampler_allocator fenced_allocator = {sizeof(sampler_allocator), fenced_allocate,
                                            fenced_release, NULL};
