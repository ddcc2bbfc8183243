#include "saving/values.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>

/* ---- Saving --------------------------------------------------------------------------------- */

void spl_saver_advance(spl_saver *saver, size_t length)
{
    saver->length += spl_min(length, SIZE_MAX - saver->length);
}

void spl_save_bytes(spl_saver *saver, const void *bytes, size_t length)
{
    size_t start = saver->length;
    spl_saver_advance(saver, length);
    if (length > 0 && saver->length <= saver->capacity)
        memcpy(saver->bytes + start, bytes, length);
}

static void save_unsigned(spl_saver *saver, uint64_t value, size_t width)
{
    uint8_t bytes[SPL_NUMBER_BYTES];
    for (size_t i = 0; i < width; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
    spl_save_bytes(saver, bytes, width);
}

void spl_save_byte(spl_saver *saver, uint8_t byte)
{
    save_unsigned(saver, byte, 1);
}

void spl_save_token(spl_saver *saver, sampler_token token)
{
    save_unsigned(saver, (uint32_t)token, SPL_TOKEN_BYTES);
}

void spl_save_number(spl_saver *saver, uint64_t number)
{
    save_unsigned(saver, number, SPL_NUMBER_BYTES);
}

void spl_save_real(spl_saver *saver, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    spl_save_number(saver, bits);
}

void spl_save_text(spl_saver *saver, sampler_text text)
{
    spl_save_number(saver, text.length);
    spl_save_bytes(saver, text.bytes, text.length);
}

void spl_save_tokens(spl_saver *saver, const spl_buffer *tokens)
{
    size_t count = SPL_BUFFER_COUNT(tokens, sampler_token);
    spl_save_number(saver, count);
    for (size_t i = 0; i < count; i++)
        spl_save_token(saver, ((const sampler_token *)tokens->data)[i]);
}

size_t spl_begin_section(spl_saver *saver)
{
    spl_save_number(saver, 0);
    return saver->length;
}

void spl_end_section(spl_saver *saver, size_t start)
{
    spl_saver at_start = *saver;
    at_start.length = start - SPL_NUMBER_BYTES;
    spl_save_number(&at_start, saver->length - start);
}

/* ---- Loading -------------------------------------------------------------------------------- */

bool spl_require_sound(spl_loader *loader, bool condition)
{
    if (!condition && spl_loader_ok(loader))
        spl_fail(loader->error, SAMPLER_ERROR_INVALID,
                 "the bytes are damaged: they describe an impossible state");
    return condition && spl_loader_ok(loader);
}

bool spl_require_memory(spl_loader *loader, bool condition)
{
    if (!condition && spl_loader_ok(loader))
        spl_fail_memory(loader->error);
    return condition && spl_loader_ok(loader);
}

bool spl_require_same(spl_loader *loader, bool condition, const char *what)
{
    if (!condition && spl_loader_ok(loader))
        spl_fail(loader->error, SAMPLER_ERROR_INVALID, "the bytes were saved with %s", what);
    return condition && spl_loader_ok(loader);
}

static uint64_t load_unsigned(spl_loader *loader, size_t width)
{
    if (!spl_require_sound(loader, width <= loader->rest.length))
        return 0;
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value |= (uint64_t)(uint8_t)loader->rest.bytes[i] << 8 * i;
    loader->rest = spl_text_from(loader->rest, width);
    return value;
}

uint8_t spl_load_byte(spl_loader *loader, uint8_t most)
{
    uint64_t byte = load_unsigned(loader, 1);
    return spl_require_sound(loader, byte <= most) ? (uint8_t)byte : 0;
}

bool spl_load_flag(spl_loader *loader)
{
    return spl_load_byte(loader, 1) != 0;
}

uint64_t spl_load_number(spl_loader *loader)
{
    return load_unsigned(loader, SPL_NUMBER_BYTES);
}

size_t spl_load_size(spl_loader *loader, size_t most)
{
    uint64_t size = spl_load_number(loader);
    return spl_require_sound(loader, size <= most) ? (size_t)size : 0;
}

double spl_load_real(spl_loader *loader)
{
    uint64_t bits = spl_load_number(loader);
    double real;
    memcpy(&real, &bits, sizeof real);
    return spl_require_sound(loader, isfinite(real)) ? real : 0;
}

sampler_token spl_load_token(spl_loader *loader, sampler_token least, size_t vocab_size)
{
    uint32_t bits = (uint32_t)load_unsigned(loader, SPL_TOKEN_BYTES);
    sampler_token token;
    memcpy(&token, &bits, sizeof token);
    return spl_require_sound(loader, token >= least && token < (sampler_token)vocab_size) ? token
                                                                                          : 0;
}

size_t spl_load_count(spl_loader *loader, size_t item_bytes)
{
    uint64_t count = spl_load_number(loader);
    return spl_require_sound(loader, count <= loader->rest.length / item_bytes) ? (size_t)count : 0;
}

sampler_text spl_load_text(spl_loader *loader)
{
    size_t length = spl_load_count(loader, 1);
    sampler_text text = {loader->rest.bytes, length};
    loader->rest = spl_text_from(loader->rest, length);
    return text;
}

void spl_load_tokens(spl_loader *loader, size_t vocab_size, spl_buffer *tokens,
                     const sampler_allocator *allocator)
{
    size_t count = spl_load_count(loader, SPL_TOKEN_BYTES);
    if (!spl_require_memory(loader,
                            spl_buffer_resize(tokens, allocator, count, sizeof(sampler_token))))
        return;
    for (size_t i = 0; i < count; i++)
        ((sampler_token *)tokens->data)[i] = spl_load_token(loader, 0, vocab_size);
}
