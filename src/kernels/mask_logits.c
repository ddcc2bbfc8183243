/* Applying a mask to an engine's row, with no chain. */
#include "kernels/kernels.h"

#include <string.h>

sampler_status sampler_mask_logits(void *logits, size_t count, sampler_type type,
                                   const uint32_t *bits, size_t words)
{
    bool is_known_type = type == SAMPLER_F32 || type == SAMPLER_F16 || type == SAMPLER_BF16;
    if (!is_known_type || (count > 0 && !logits) || (words > 0 && !bits) ||
        (uintptr_t)logits % spl_type_size(type) != 0)
        return SAMPLER_ERROR_INVALID;

    const spl_kernels *kernels = spl_kernels_best();
    size_t whole_words = spl_min(count / 32, words);
    kernels->forbid(logits, type, bits, whole_words);

    /* The row may end within a word, and the mask before the row. */
    union {
        float floats[32];
        uint16_t halves[32];
    } rest = {{0}};
    for (size_t w = whole_words; w < spl_divide_up(count, 32); w++) {
        char *start = (char *)logits + 32 * w * spl_type_size(type);
        size_t size = spl_min(count - 32 * w, 32) * spl_type_size(type);
        uint32_t word = w < words ? bits[w] : 0;
        memcpy(&rest, start, size);
        kernels->forbid(&rest, type, &word, 1);
        memcpy(start, &rest, size);
    }
    return SAMPLER_OK;
}
