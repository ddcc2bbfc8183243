#include "base/fingerprint.h"

#include "base/text.h"

#define FINGERPRINT_PRIME UINT64_C(0x100000001B3)

void spl_mix_bytes(uint64_t *hash, const void *bytes, size_t length)
{
    uint64_t mixed = *hash;
    for (size_t i = 0; i < length; i++)
        mixed = (mixed ^ ((const uint8_t *)bytes)[i]) * FINGERPRINT_PRIME;
    *hash = mixed;
}

void spl_mix_word(uint64_t *hash, uint32_t word)
{
    for (unsigned shift = 0; shift < 32; shift += 8)
        *hash = (*hash ^ (uint8_t)(word >> shift)) * FINGERPRINT_PRIME;
}

void spl_mix_text(uint64_t *hash, sampler_text text)
{
    size_t length = text.bytes ? text.length : 0;
    spl_mix_word(hash, (uint32_t)length);
    spl_mix_bytes(hash, text.bytes, length);
}

void spl_mix_field(uint64_t *hash, const char *name, uint64_t value)
{
    if (value == 0)
        return;
    spl_mix_text(hash, spl_text_of(name));
    spl_mix_word(hash, (uint32_t)value);
    spl_mix_word(hash, (uint32_t)(value >> 32));
}

void spl_mix_text_field(uint64_t *hash, const char *name, sampler_text value)
{
    if (value.length == 0)
        return;
    spl_mix_text(hash, spl_text_of(name));
    spl_mix_text(hash, value);
}
