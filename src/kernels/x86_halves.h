/* The 16-bit lanes of the vector layer, for AVX2 and for AVX-512, whose foundation has none. */

#define HALF_LANES 16

typedef __m256i vh;

VECTOR_OP vh vh_load(const void *from) { return _mm256_loadu_si256(from); }
VECTOR_OP void vh_store(int16_t *to, vh a) { _mm256_storeu_si256((void *)to, a); }
VECTOR_OP vh vh_set(int16_t bits) { return _mm256_set1_epi16(bits); }
VECTOR_OP vh vh_min(vh a, vh b) { return _mm256_min_epi16(a, b); }
VECTOR_OP vh vh_max(vh a, vh b) { return _mm256_max_epi16(a, b); }
VECTOR_OP vh vh_max_unsigned(vh a, vh b) { return _mm256_max_epu16(a, b); }

VECTOR_OP vh vh_flip_if_negative(vh a, vh b)
{
    return _mm256_blendv_epi8(a, _mm256_xor_si256(b, vh_set(INT16_MAX)), _mm256_srai_epi16(a, 15));
}

VECTOR_OP __m128i max_of_both_sides(vh a)
{
    return _mm_max_epi16(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
}

/* The one horizontal instruction is an unsigned minimum, and the flip maps this order onto that. */
VECTOR_OP int16_t vh_max_lanes(vh a)
{
    __m128i flipped = _mm_xor_si128(max_of_both_sides(a), _mm_set1_epi16(INT16_MAX));
    return (int16_t)(_mm_cvtsi128_si32(_mm_minpos_epu16(flipped)) ^ INT16_MAX);
}

/* Each level of the tree interleaves two vectors, and halves the lanes that stand for each. */
#define HAS_STORE_HALF_MAXIMA
VECTOR_OP void vh_store_maxima(int16_t *to, const vh of[8])
{
    vh ab = vh_max(_mm256_unpacklo_epi16(of[0], of[1]), _mm256_unpackhi_epi16(of[0], of[1]));
    vh cd = vh_max(_mm256_unpacklo_epi16(of[2], of[3]), _mm256_unpackhi_epi16(of[2], of[3]));
    vh ef = vh_max(_mm256_unpacklo_epi16(of[4], of[5]), _mm256_unpackhi_epi16(of[4], of[5]));
    vh gh = vh_max(_mm256_unpacklo_epi16(of[6], of[7]), _mm256_unpackhi_epi16(of[6], of[7]));
    vh abcd = vh_max(_mm256_unpacklo_epi32(ab, cd), _mm256_unpackhi_epi32(ab, cd));
    vh efgh = vh_max(_mm256_unpacklo_epi32(ef, gh), _mm256_unpackhi_epi32(ef, gh));
    vh all = vh_max(_mm256_unpacklo_epi64(abcd, efgh), _mm256_unpackhi_epi64(abcd, efgh));
    _mm_storeu_si128((void *)to, max_of_both_sides(all));
}
