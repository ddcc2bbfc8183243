/* The 16-bit lanes of the vector layer, for AVX2 and for AVX-512, whose foundation has none. */

#define KEY_LANES 16

typedef __m256i vk;

VECTOR_OP vk vk_set(int16_t key) { return _mm256_set1_epi16(key); }
VECTOR_OP vk vk_min(vk a, vk b) { return _mm256_min_epi16(a, b); }
VECTOR_OP vk vk_max(vk a, vk b) { return _mm256_max_epi16(a, b); }

VECTOR_OP vk vk_load(const void *halves)
{
    vk bits = _mm256_loadu_si256(halves);
    return _mm256_xor_si256(bits, _mm256_and_si256(_mm256_srai_epi16(bits, 15), vk_set(INT16_MAX)));
}

/* The one horizontal instruction is an unsigned minimum. `flip` maps the wanted order onto that. */
VECTOR_OP int16_t first_of_eight_keys(__m128i keys, int16_t flip)
{
    __m128i first = _mm_minpos_epu16(_mm_xor_si128(keys, _mm_set1_epi16(flip)));
    return (int16_t)(_mm_cvtsi128_si32(first) ^ flip);
}

VECTOR_OP int16_t vk_min_lanes(vk a)
{
    __m128i eight = _mm_min_epi16(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
    return first_of_eight_keys(eight, INT16_MIN);
}

VECTOR_OP int16_t vk_max_lanes(vk a)
{
    __m128i eight = _mm_max_epi16(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
    return first_of_eight_keys(eight, INT16_MAX);
}
