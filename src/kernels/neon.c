/* The vector layer for NEON on AArch64. */
#include "kernels/kernels.h"

#ifdef SPL_AARCH64
#include <arm_neon.h>

#define KERNELS spl_kernels_neon
#define KERNELS_NAME "neon"
#define TARGET
#define VECTOR_OP SPL_INLINE
#define LANES 4
#define HAS_FMA

typedef float32x4_t vf;
typedef uint32x4_t vi;
typedef uint32x4_t vm;

static const uint32_t lane_numbers[LANES] = {0, 1, 2, 3};
static const uint32_t lane_bits[LANES] = {1, 2, 4, 8};

VECTOR_OP vf vf_load(const float *from) { return vld1q_f32(from); }
VECTOR_OP void vf_store(float *to, vf a) { vst1q_f32(to, a); }
VECTOR_OP vf vf_set(float value) { return vdupq_n_f32(value); }
VECTOR_OP vf vf_add(vf a, vf b) { return vaddq_f32(a, b); }
VECTOR_OP vf vf_sub(vf a, vf b) { return vsubq_f32(a, b); }
VECTOR_OP vf vf_mul(vf a, vf b) { return vmulq_f32(a, b); }
VECTOR_OP vf vf_mul_add(vf a, vf b, vf c) { return vfmaq_f32(c, a, b); }
VECTOR_OP vf vf_div(vf a, vf b) { return vdivq_f32(a, b); }
VECTOR_OP vf vf_select(vm m, vf yes, vf no) { return vbslq_f32(m, yes, no); }
VECTOR_OP vi vf_bits(vf a) { return vreinterpretq_u32_f32(a); }
VECTOR_OP vf vf_from_bits(vi a) { return vreinterpretq_f32_u32(a); }

VECTOR_OP vf vf_load_f16(const void *from)
{
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
}

VECTOR_OP vf vf_load_bf16(const void *from)
{
    return vf_from_bits(vshll_n_u16(vreinterpret_u16_u8(vld1_u8(from)), 16));
}

/* These give `b` only for a quiet NaN, which is the kind that arithmetic makes. */
VECTOR_OP vf vf_min(vf a, vf b) { return vminnmq_f32(a, b); }
VECTOR_OP vf vf_max(vf a, vf b) { return vmaxnmq_f32(a, b); }
VECTOR_OP float vf_max_lanes(vf a) { return vmaxvq_f32(a); }

VECTOR_OP vi vi_load(const int32_t *from) { return vreinterpretq_u32_s32(vld1q_s32(from)); }
VECTOR_OP void vi_store(uint32_t *to, vi a) { vst1q_u32(to, a); }
VECTOR_OP vi vi_set(uint32_t value) { return vdupq_n_u32(value); }
VECTOR_OP vi vi_add(vi a, vi b) { return vaddq_u32(a, b); }
VECTOR_OP vi vi_and(vi a, vi b) { return vandq_u32(a, b); }
VECTOR_OP vi vi_or(vi a, vi b) { return vorrq_u32(a, b); }
VECTOR_OP vi vi_count_from(uint32_t first)
{
    return vi_add(vi_set(first), vld1q_u32(lane_numbers));
}
VECTOR_OP vi vi_high_half(vi a) { return vshrq_n_u32(a, 16); }
VECTOR_OP vi vi_round(vf a) { return vcvtnq_u32_f32(a); }
VECTOR_OP vi vi_truncate(vf a) { return vreinterpretq_u32_s32(vcvtq_s32_f32(a)); }
VECTOR_OP vi vi_count_if(vi count, vm m) { return vsubq_u32(count, m); }
VECTOR_OP uint32_t vi_sum_lanes(vi a) { return vaddvq_u32(a); }

#include "kernels/four_lanes.h"

VECTOR_OP size_t vi_compress(void *to, vi a, uint32_t lanes)
{
    static const uint8_t lane_count[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    vst1q_u8(to, vqtbl1q_u8(vreinterpretq_u8_u32(a), vld1q_u8(bytes_of_lanes[lanes])));
    return lane_count[lanes];
}

VECTOR_OP vm vm_at_least(vf a, vf b) { return vcgeq_f32(a, b); }
VECTOR_OP vm vm_above(vf a, vf b) { return vcgtq_f32(a, b); }
VECTOR_OP vm vm_equal(vf a, vf b) { return vceqq_f32(a, b); }
VECTOR_OP vm vm_and(vm a, vm b) { return vandq_u32(a, b); }
VECTOR_OP vm vm_or(vm a, vm b) { return vorrq_u32(a, b); }
VECTOR_OP vm vm_either_nan(vf a, vf b) { return vmvnq_u32(vm_and(vm_equal(a, a), vm_equal(b, b))); }
VECTOR_OP uint32_t vm_bits(vm m) { return vaddvq_u32(vandq_u32(m, vld1q_u32(lane_bits))); }

VECTOR_OP vm vm_from_bits(uint32_t bits, unsigned first)
{
    return vtstq_u32(vi_set(bits), vmulq_n_u32(vld1q_u32(lane_bits), 1U << first));
}

#define HALF_LANES 8

typedef int16x8_t vh;

VECTOR_OP vh vh_load(const void *from) { return vreinterpretq_s16_u8(vld1q_u8(from)); }
VECTOR_OP void vh_store(int16_t *to, vh a) { vst1q_s16(to, a); }
VECTOR_OP vh vh_set(int16_t bits) { return vdupq_n_s16(bits); }
VECTOR_OP vh vh_min(vh a, vh b) { return vminq_s16(a, b); }
VECTOR_OP vh vh_max(vh a, vh b) { return vmaxq_s16(a, b); }
VECTOR_OP int16_t vh_max_lanes(vh a) { return vmaxvq_s16(a); }

VECTOR_OP vh vh_max_unsigned(vh a, vh b)
{
    return vreinterpretq_s16_u16(vmaxq_u16(vreinterpretq_u16_s16(a), vreinterpretq_u16_s16(b)));
}

VECTOR_OP vh vh_flip_if_negative(vh a, vh b)
{
    return vbslq_s16(vcltzq_s16(a), veorq_s16(b, vh_set(INT16_MAX)), a);
}

#include "kernels/body.h"
#endif
