/*
 * A *fingerprint* stands for what a user gave, in saved bytes. It is the 64-bit FNV-1a hash of a
 * list of named fields. A field that is zero or empty is left out, so that a later release can add
 * one and still match. What is mixed in today must never change: see docs/saving.md.
 */
#ifndef SPL_BASE_FINGERPRINT_H
#define SPL_BASE_FINGERPRINT_H

#include "sampler.h"

#define SPL_BLANK_FINGERPRINT UINT64_C(0xCBF29CE484222325)

void spl_mix_bytes(uint64_t *hash, const void *bytes, size_t length);

/* Four bytes, the lowest first. */
void spl_mix_word(uint64_t *hash, uint32_t word);

/* Its length as a word, and its bytes. A text whose bytes are NULL counts as empty. */
void spl_mix_text(uint64_t *hash, sampler_text text);

/* The name as a text, and then the value: as two words with the lower first, or as a text. */
void spl_mix_field(uint64_t *hash, const char *name, uint64_t value);
void spl_mix_text_field(uint64_t *hash, const char *name, sampler_text value);

#endif
