/* The vector layer for AVX-512. It needs the foundation, and BW for 16-bit lanes. */
#include "kernels/kernels.h"

#ifdef SPL_X86_64

/* The tests emulate these instructions on machines that lack them. */
#ifdef SPL_SIMDE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#define TARGET
#else
#include "base/x86_intrinsics.h"
#define TARGET SPL_TARGET("avx512f,avx512bw,popcnt")
#endif

#define KERNELS spl_kernels_avx512
#define KERNELS_NAME "avx512"
#define VECTOR_OP SPL_INLINE TARGET
#define LANES 16
#define HAS_FMA

typedef __m512 vf;
typedef __m512i vi;
typedef uint16_t vm;

VECTOR_OP vf vf_load(const float *from) { return _mm512_loadu_ps(from); }
VECTOR_OP void vf_store(float *to, vf a) { _mm512_storeu_ps(to, a); }
VECTOR_OP vf vf_set(float value) { return _mm512_set1_ps(value); }
VECTOR_OP vf vf_add(vf a, vf b) { return _mm512_add_ps(a, b); }
VECTOR_OP vf vf_sub(vf a, vf b) { return _mm512_sub_ps(a, b); }
VECTOR_OP vf vf_mul(vf a, vf b) { return _mm512_mul_ps(a, b); }
VECTOR_OP vf vf_mul_add(vf a, vf b, vf c) { return _mm512_fmadd_ps(a, b, c); }
VECTOR_OP vf vf_div(vf a, vf b) { return _mm512_div_ps(a, b); }
VECTOR_OP vf vf_select(vm m, vf yes, vf no) { return _mm512_mask_blend_ps(m, no, yes); }
VECTOR_OP vi vf_bits(vf a) { return _mm512_castps_si512(a); }
VECTOR_OP vf vf_from_bits(vi a) { return _mm512_castsi512_ps(a); }
VECTOR_OP vf vf_min(vf a, vf b) { return _mm512_min_ps(a, b); }
VECTOR_OP vf vf_max(vf a, vf b) { return _mm512_max_ps(a, b); }
VECTOR_OP float vf_max_lanes(vf a) { return _mm512_reduce_max_ps(a); }

VECTOR_OP vf vf_load_f16(const void *from) { return _mm512_cvtph_ps(_mm256_loadu_si256(from)); }

VECTOR_OP vf vf_load_bf16(const void *from)
{
    return vf_from_bits(_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from)), 16));
}

#define HAS_STORE_MAXIMA
VECTOR_OP void vf_store_maxima(float *to, const vf four[4])
{
    vf ab = vf_max(_mm512_unpacklo_ps(four[0], four[1]), _mm512_unpackhi_ps(four[0], four[1]));
    vf cd = vf_max(_mm512_unpacklo_ps(four[2], four[3]), _mm512_unpackhi_ps(four[2], four[3]));
    vf abcd = vf_max(_mm512_shuffle_ps(ab, cd, 0x44), _mm512_shuffle_ps(ab, cd, 0xEE));
    abcd = vf_max(abcd, _mm512_shuffle_f32x4(abcd, abcd, 0x4E));
    abcd = vf_max(abcd, _mm512_shuffle_f32x4(abcd, abcd, 0xB1));
    _mm_storeu_ps(to, _mm512_castps512_ps128(abcd));
}

VECTOR_OP vi vi_load(const int32_t *from) { return _mm512_loadu_si512(from); }
VECTOR_OP void vi_store(uint32_t *to, vi a) { _mm512_storeu_si512(to, a); }
VECTOR_OP vi vi_set(uint32_t value) { return _mm512_set1_epi32((int)value); }
VECTOR_OP vi vi_add(vi a, vi b) { return _mm512_add_epi32(a, b); }
VECTOR_OP vi vi_and(vi a, vi b) { return _mm512_and_si512(a, b); }
VECTOR_OP vi vi_or(vi a, vi b) { return _mm512_or_si512(a, b); }
VECTOR_OP vi vi_count_if(vi count, vm m)
{
    return _mm512_mask_add_epi32(count, m, count, vi_set(1));
}
VECTOR_OP vi vi_high_half(vi a) { return _mm512_srli_epi32(a, 16); }
VECTOR_OP vi vi_round(vf a) { return _mm512_cvtps_epi32(a); }
VECTOR_OP vi vi_truncate(vf a) { return _mm512_cvttps_epi32(a); }

VECTOR_OP vi vi_count_from(uint32_t first)
{
    vi lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    return vi_add(vi_set(first), lanes);
}

/* Not _mm512_reduce_add_epi32, which compilers write with signed additions that may not wrap. */
VECTOR_OP uint32_t vi_sum_lanes(vi a)
{
    __m256i eight = _mm256_add_epi32(_mm512_castsi512_si256(a), _mm512_extracti64x4_epi64(a, 1));
    __m128i four = _mm_add_epi32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    __m128i two = _mm_add_epi32(four, _mm_unpackhi_epi64(four, four));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(two, _mm_shuffle_epi32(two, 1)));
}

/* In a register: compressing straight to memory is microcoded on Zen 4. */
VECTOR_OP size_t vi_compress(void *to, vi a, uint32_t lanes)
{
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32(a, (vm)lanes, a));
    return spl_popcount(lanes);
}

VECTOR_OP vm vm_at_least(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ); }
VECTOR_OP vm vm_above(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ); }
VECTOR_OP vm vm_equal(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
VECTOR_OP vm vm_either_nan(vf a, vf b) { return _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q); }
VECTOR_OP vm vm_and(vm a, vm b) { return a & b; }
VECTOR_OP vm vm_or(vm a, vm b) { return a | b; }
VECTOR_OP uint32_t vm_bits(vm m) { return m; }
VECTOR_OP vm vm_from_bits(uint32_t bits, unsigned first) { return (vm)(bits >> first); }

/* GCC would take the bits through a general register, which costs a vector operation more. */
VECTOR_OP vm load_lanes(const uint32_t *bits, size_t v)
{
    const char *from = (const char *)bits + v * sizeof(vm);
    vm lanes;
#if defined(__GNUC__) && !defined(__clang__) && !defined(SPL_SIMDE)
    __asm__("kmovw %1, %0" : "=k"(lanes) : "m"(*(const char(*)[sizeof lanes])from));
#else
    memcpy(&lanes, from, sizeof lanes);
#endif
    return lanes;
}

/* The bits are those of a block, and `a` is its vector `v`. */
#define HAS_MAX_ALLOWED
VECTOR_OP vf vf_max_allowed(vf best, vf a, const uint32_t *bits, size_t v)
{
    return _mm512_mask_max_ps(best, load_lanes(bits, v), a, best);
}

#define HALF_LANES 32

typedef __m512i vh;

VECTOR_OP vh vh_load(const void *from) { return _mm512_loadu_si512(from); }
VECTOR_OP void vh_store(int16_t *to, vh a) { _mm512_storeu_si512(to, a); }
VECTOR_OP vh vh_set(int16_t bits) { return _mm512_set1_epi16(bits); }
VECTOR_OP vh vh_min(vh a, vh b) { return _mm512_min_epi16(a, b); }
VECTOR_OP vh vh_max(vh a, vh b) { return _mm512_max_epi16(a, b); }
VECTOR_OP vh vh_max_unsigned(vh a, vh b) { return _mm512_max_epu16(a, b); }

VECTOR_OP vh vh_flip_if_negative(vh a, vh b)
{
    vh flipped = _mm512_xor_si512(b, vh_set(INT16_MAX));
    return _mm512_mask_blend_epi16(_mm512_movepi16_mask(a), a, flipped);
}

VECTOR_OP __m128i max_of_quarters(vh a)
{
    __m256i half = _mm256_max_epi16(_mm512_castsi512_si256(a), _mm512_extracti64x4_epi64(a, 1));
    return _mm_max_epi16(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
}

/* These two work as in avx2.c. */
VECTOR_OP int16_t vh_max_lanes(vh a)
{
    __m128i flipped = _mm_xor_si128(max_of_quarters(a), _mm_set1_epi16(INT16_MAX));
    return (int16_t)(_mm_cvtsi128_si32(_mm_minpos_epu16(flipped)) ^ INT16_MAX);
}

#define HAS_STORE_HALF_MAXIMA
VECTOR_OP void vh_store_maxima(int16_t *to, const vh of[8])
{
    vh ab = vh_max(_mm512_unpacklo_epi16(of[0], of[1]), _mm512_unpackhi_epi16(of[0], of[1]));
    vh cd = vh_max(_mm512_unpacklo_epi16(of[2], of[3]), _mm512_unpackhi_epi16(of[2], of[3]));
    vh ef = vh_max(_mm512_unpacklo_epi16(of[4], of[5]), _mm512_unpackhi_epi16(of[4], of[5]));
    vh gh = vh_max(_mm512_unpacklo_epi16(of[6], of[7]), _mm512_unpackhi_epi16(of[6], of[7]));
    vh abcd = vh_max(_mm512_unpacklo_epi32(ab, cd), _mm512_unpackhi_epi32(ab, cd));
    vh efgh = vh_max(_mm512_unpacklo_epi32(ef, gh), _mm512_unpackhi_epi32(ef, gh));
    vh all = vh_max(_mm512_unpacklo_epi64(abcd, efgh), _mm512_unpackhi_epi64(abcd, efgh));
    _mm_storeu_si128((void *)to, max_of_quarters(all));
}

#include "kernels/body.h"
#endif
