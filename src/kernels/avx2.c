/* The vector layer for AVX2. */
#include "kernels/kernels.h"

#ifdef SPL_X86_64
#include "base/x86_intrinsics.h"

#define KERNELS spl_kernels_avx2
#define KERNELS_NAME "avx2"
#define TARGET SPL_TARGET("avx2,f16c,fma,popcnt")
#define VECTOR_OP SPL_INLINE TARGET
#define LANES 8
#define HAS_FMA

typedef __m256 vf;
typedef __m256i vi;
typedef __m256 vm;

VECTOR_OP vf vf_load(const float *from) { return _mm256_loadu_ps(from); }
VECTOR_OP void vf_store(float *to, vf a) { _mm256_storeu_ps(to, a); }
VECTOR_OP vf vf_set(float value) { return _mm256_set1_ps(value); }
VECTOR_OP vf vf_add(vf a, vf b) { return _mm256_add_ps(a, b); }
VECTOR_OP vf vf_sub(vf a, vf b) { return _mm256_sub_ps(a, b); }
VECTOR_OP vf vf_mul(vf a, vf b) { return _mm256_mul_ps(a, b); }
VECTOR_OP vf vf_mul_add(vf a, vf b, vf c) { return _mm256_fmadd_ps(a, b, c); }
VECTOR_OP vf vf_div(vf a, vf b) { return _mm256_div_ps(a, b); }
VECTOR_OP vf vf_select(vm m, vf yes, vf no) { return _mm256_blendv_ps(no, yes, m); }
VECTOR_OP vi vf_bits(vf a) { return _mm256_castps_si256(a); }
VECTOR_OP vf vf_from_bits(vi a) { return _mm256_castsi256_ps(a); }
VECTOR_OP vf vf_min(vf a, vf b) { return _mm256_min_ps(a, b); }
VECTOR_OP vf vf_max(vf a, vf b) { return _mm256_max_ps(a, b); }

VECTOR_OP vf vf_load_f16(const void *from) { return _mm256_cvtph_ps(_mm_loadu_si128(from)); }

/* The load fills both halves of the vector for free, which leaves one shuffle within each. */
VECTOR_OP vf vf_load_bf16(const void *from)
{
    vi order = _mm256_setr_epi32(0x01008080, 0x03028080, 0x05048080, 0x07068080, 0x09088080,
                                 0x0B0A8080, 0x0D0C8080, 0x0F0E8080);
    vi twice = _mm256_broadcastsi128_si256(_mm_loadu_si128(from));
    return vf_from_bits(_mm256_shuffle_epi8(twice, order));
}

VECTOR_OP float vf_max_lanes(vf a)
{
    __m128 four = _mm_max_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)));
}

#define HAS_STORE_MAXIMA
VECTOR_OP void vf_store_maxima(float *to, const vf four[4])
{
    vf ab = vf_max(_mm256_unpacklo_ps(four[0], four[1]), _mm256_unpackhi_ps(four[0], four[1]));
    vf cd = vf_max(_mm256_unpacklo_ps(four[2], four[3]), _mm256_unpackhi_ps(four[2], four[3]));
    vf abcd = vf_max(_mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xEE));
    _mm_storeu_ps(to, _mm_max_ps(_mm256_castps256_ps128(abcd), _mm256_extractf128_ps(abcd, 1)));
}

VECTOR_OP vi vi_load(const int32_t *from) { return _mm256_loadu_si256((const void *)from); }
VECTOR_OP void vi_store(uint32_t *to, vi a) { _mm256_storeu_si256((void *)to, a); }
VECTOR_OP vi vi_set(uint32_t value) { return _mm256_set1_epi32((int)value); }
VECTOR_OP vi vi_add(vi a, vi b) { return _mm256_add_epi32(a, b); }
VECTOR_OP vi vi_and(vi a, vi b) { return _mm256_and_si256(a, b); }
VECTOR_OP vi vi_or(vi a, vi b) { return _mm256_or_si256(a, b); }
VECTOR_OP vi vi_count_if(vi count, vm m) { return _mm256_sub_epi32(count, vf_bits(m)); }
VECTOR_OP vi vi_high_half(vi a) { return _mm256_srli_epi32(a, 16); }
VECTOR_OP vi vi_round(vf a) { return _mm256_cvtps_epi32(a); }
VECTOR_OP vi vi_truncate(vf a) { return _mm256_cvttps_epi32(a); }

VECTOR_OP vi vi_count_from(uint32_t first)
{
    return vi_add(vi_set(first), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

VECTOR_OP uint32_t vi_sum_lanes(vi a)
{
    __m128i four = _mm_add_epi32(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
    __m128i two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(two, _mm_shuffle_epi32(two, 1)));
}

/* For each set of lanes, their numbers in rising order, four bits each. */
#define PUSH_LANE(set, lane, rest)                                                                 \
    ((rest) << ((set) >> (lane)&1) * 4 | ((set) >> (lane)&1) * (lane))
#define HIGH_LANES(s) PUSH_LANE(s, 4, PUSH_LANE(s, 5, PUSH_LANE(s, 6, PUSH_LANE(s, 7, 0U))))
#define ORDER_1(s) PUSH_LANE(s, 0, PUSH_LANE(s, 1, PUSH_LANE(s, 2, PUSH_LANE(s, 3, HIGH_LANES(s)))))
#define ORDER_4(s) ORDER_1(s), ORDER_1((s) + 1), ORDER_1((s) + 2), ORDER_1((s) + 3)
#define ORDER_16(s) ORDER_4(s), ORDER_4((s) + 4), ORDER_4((s) + 8), ORDER_4((s) + 12)
#define ORDER_64(s) ORDER_16(s), ORDER_16((s) + 16), ORDER_16((s) + 32), ORDER_16((s) + 48)
static const uint32_t lane_order[256] = {ORDER_64(0U), ORDER_64(64U), ORDER_64(128U),
                                         ORDER_64(192U)};

VECTOR_OP size_t vi_compress(void *to, vi a, uint32_t lanes)
{
    vi shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    vi order = _mm256_srlv_epi32(vi_set(lane_order[lanes]), shifts);
    _mm256_storeu_si256(to, _mm256_permutevar8x32_epi32(a, order));
    return spl_popcount(lanes);
}

VECTOR_OP vm vm_at_least(vf a, vf b) { return _mm256_cmp_ps(a, b, _CMP_GE_OQ); }
VECTOR_OP vm vm_above(vf a, vf b) { return _mm256_cmp_ps(a, b, _CMP_GT_OQ); }
VECTOR_OP vm vm_equal(vf a, vf b) { return _mm256_cmp_ps(a, b, _CMP_EQ_OQ); }
VECTOR_OP vm vm_either_nan(vf a, vf b) { return _mm256_cmp_ps(a, b, _CMP_UNORD_Q); }
VECTOR_OP vm vm_and(vm a, vm b) { return _mm256_and_ps(a, b); }
VECTOR_OP vm vm_or(vm a, vm b) { return _mm256_or_ps(a, b); }
VECTOR_OP uint32_t vm_bits(vm m) { return (uint32_t)_mm256_movemask_ps(m); }

/* Only vf_select and vm_bits get these, and they read no more than the sign of a lane. */
VECTOR_OP vm vm_from_bits(uint32_t bits, unsigned first)
{
    vi shifts = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    return vf_from_bits(_mm256_sllv_epi32(vi_set(bits), _mm256_sub_epi32(shifts, vi_set(first))));
}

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

#include "kernels/body.h"
#endif
