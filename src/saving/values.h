/*
 * The values that saved bytes are made of, with the lowest byte first and no padding:
 *
 *     byte, flag    1 byte; a flag is 0 or 1
 *     token         4 bytes, signed
 *     number        8 bytes, unsigned
 *     real          8 bytes: an IEEE 754 double
 *     text          its length as a number, and its bytes
 *     tokens        their count as a number, and each token
 *
 * A saver or a loader keeps its first failure in `error`, whose status starts as SAMPLER_OK. After
 * one, a loader gives only zeros and empty texts, so its caller need not check each value.
 */
#ifndef SPL_SAVING_VALUES_H
#define SPL_SAVING_VALUES_H

#include "base/memory.h"

enum { SPL_TOKEN_BYTES = 4, SPL_NUMBER_BYTES = 8 };

/* ---- Saving --------------------------------------------------------------------------------- */

typedef struct spl_saver {
    uint8_t *bytes; /* NULL if it only measures */
    size_t capacity;
    size_t length; /* of all that it was given, written or not; it stops at SIZE_MAX */
    sampler_error *error;
} spl_saver;

void spl_save_bytes(spl_saver *saver, const void *bytes, size_t length);
void spl_save_byte(spl_saver *saver, uint8_t byte);
void spl_save_token(spl_saver *saver, sampler_token token);
void spl_save_number(spl_saver *saver, uint64_t number);
void spl_save_real(spl_saver *saver, double real);
void spl_save_text(spl_saver *saver, sampler_text text);
void spl_save_tokens(spl_saver *saver, const spl_buffer *tokens);

/* Accounts for bytes that someone else wrote. */
void spl_saver_advance(spl_saver *saver, size_t length);

/* Makes all that is saved between these two calls one text. The second takes the first's result. */
size_t spl_begin_section(spl_saver *saver);
void spl_end_section(spl_saver *saver, size_t start);

static inline sampler_text spl_buffer_text(const spl_buffer *buffer)
{
    return (sampler_text){buffer->data, buffer->size};
}

/* ---- Loading -------------------------------------------------------------------------------- */

typedef struct spl_loader {
    sampler_text rest;
    sampler_error *error;
} spl_loader;

static inline bool spl_loader_ok(const spl_loader *loader)
{
    return loader->error->status == SAMPLER_OK;
}

/*
 * Each fails unless its condition holds, and returns whether all is well so far. The failure is
 * that no chain could have saved this, that memory ran out, or that the bytes were saved with
 * `what`, such as "another grammar".
 */
bool spl_require_sound(spl_loader *loader, bool condition);
bool spl_require_memory(spl_loader *loader, bool condition);
bool spl_require_same(spl_loader *loader, bool condition, const char *what);

uint8_t spl_load_byte(spl_loader *loader, uint8_t most);
bool spl_load_flag(spl_loader *loader);
uint64_t spl_load_number(spl_loader *loader);
size_t spl_load_size(spl_loader *loader, size_t most);

/* A finite one. */
double spl_load_real(spl_loader *loader);

/* It must be `least` or more, and below `vocab_size`. */
sampler_token spl_load_token(spl_loader *loader, sampler_token least, size_t vocab_size);

/* The count of a list whose items take so many bytes, and which the rest is long enough for. */
size_t spl_load_count(spl_loader *loader, size_t item_bytes);

/* It points into the bytes. */
sampler_text spl_load_text(spl_loader *loader);

/* Replaces the buffer's tokens. */
void spl_load_tokens(spl_loader *loader, size_t vocab_size, spl_buffer *tokens,
                     const sampler_allocator *allocator);

#endif
