#include "reply/loops.h"

#include "base/compiler.h"

#include <string.h>

bool spl_loops_init(spl_loops *loops, size_t shortest, size_t longest, size_t copies,
                    const sampler_allocator *allocator)
{
    loops->shortest = shortest;
    loops->copies = copies;
    if (!spl_buffer_resize(&loops->runs, allocator, longest - shortest + 1, sizeof(uint32_t)))
        return false;
    spl_loops_restart(loops);
    return true;
}

bool spl_completes_loop(spl_loops *loops, const sampler_token *output, size_t count)
{
    uint32_t *run = loops->runs.data;
    size_t end = spl_min(loops->shortest + SPL_BUFFER_COUNT(&loops->runs, uint32_t), count);
    bool is_loop = false;
    for (size_t period = loops->shortest; period < end; period++, run++) {
        *run = output[count - 1] == output[count - 1 - period] ? *run + 1 : 0;
        is_loop |= *run >= (uint64_t)period * (loops->copies - 1);
    }
    return is_loop;
}

void spl_loops_restart(spl_loops *loops)
{
    if (loops->runs.size > 0)
        memset(loops->runs.data, 0, loops->runs.size);
}
