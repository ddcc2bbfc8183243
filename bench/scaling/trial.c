#include "scaling.h"

#include <stdlib.h>
#include <time.h>

static void *allocate_counted(void *context, size_t bytes)
{
    struct trial *trial = context;
    trial->live_bytes += bytes;
    if (trial->live_bytes > trial->peak_bytes)
        trial->peak_bytes = trial->live_bytes;
    return malloc(bytes);
}

static void release_counted(void *context, void *memory, size_t bytes)
{
    struct trial *trial = context;
    trial->live_bytes -= bytes;
    free(memory);
}

void trial_init(struct trial *trial)
{
    *trial = (struct trial){
        .allocator = {sizeof trial->allocator, allocate_counted, release_counted, trial}};
}

void trial_start(struct trial *trial)
{
    trial->seconds -= (double)clock() / CLOCKS_PER_SEC;
}

void trial_stop(struct trial *trial)
{
    trial->seconds += (double)clock() / CLOCKS_PER_SEC;
}
