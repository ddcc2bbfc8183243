/* The vector layer for WebAssembly. A module cannot ask for SIMD128, so -msimd128 decides. */
#include "kernels/kernels.h"

#ifdef SPL_SIMD128
#include <wasm_simd128.h>

#define KERNELS spl_kernels_simd128
#define KERNELS_NAME "simd128"
#define TARGET
#define VECTOR_OP SPL_INLINE
#define LANES 4

typedef v128_t vf;
typedef v128_t vi;
typedef v128_t vm;

VECTOR_OP v128_t swap_halves(v128_t a) { return wasm_i32x4_shuffle(a, a, 2, 3, 0, 1); }
VECTOR_OP v128_t swap_neighbours(v128_t a) { return wasm_i32x4_shuffle(a, a, 1, 0, 3, 2); }

VECTOR_OP vf vf_load(const float *from) { return wasm_v128_load(from); }
VECTOR_OP void vf_store(float *to, vf a) { wasm_v128_store(to, a); }
VECTOR_OP vf vf_set(float value) { return wasm_f32x4_splat(value); }
VECTOR_OP vf vf_add(vf a, vf b) { return wasm_f32x4_add(a, b); }
VECTOR_OP vf vf_sub(vf a, vf b) { return wasm_f32x4_sub(a, b); }
VECTOR_OP vf vf_mul(vf a, vf b) { return wasm_f32x4_mul(a, b); }
VECTOR_OP vf vf_div(vf a, vf b) { return wasm_f32x4_div(a, b); }
VECTOR_OP vf vf_select(vm m, vf yes, vf no) { return wasm_v128_bitselect(yes, no, m); }
VECTOR_OP vi vf_bits(vf a) { return a; }
VECTOR_OP vf vf_from_bits(vi a) { return a; }

/* There is no fused multiply-add, so the lanes go through doubles, two at a time. */
VECTOR_OP vf mul_add_low_half(vf a, vf b, vf c)
{
    v128_t product =
        wasm_f64x2_mul(wasm_f64x2_promote_low_f32x4(a), wasm_f64x2_promote_low_f32x4(b));
    return wasm_f32x4_demote_f64x2_zero(wasm_f64x2_add(product, wasm_f64x2_promote_low_f32x4(c)));
}

VECTOR_OP vf vf_mul_add(vf a, vf b, vf c)
{
    vf low = mul_add_low_half(a, b, c);
    vf high = mul_add_low_half(swap_halves(a), swap_halves(b), swap_halves(c));
    return wasm_i32x4_shuffle(low, high, 0, 1, 4, 5);
}

/* Beside NaN, these instructions give their first operand. */
VECTOR_OP vf vf_min(vf a, vf b) { return wasm_f32x4_pmin(b, a); }
VECTOR_OP vf vf_max(vf a, vf b) { return wasm_f32x4_pmax(b, a); }

VECTOR_OP float vf_max_lanes(vf a)
{
    vf two = vf_max(a, swap_halves(a));
    return wasm_f32x4_extract_lane(vf_max(two, swap_neighbours(two)), 0);
}

VECTOR_OP vi vi_load(const int32_t *from) { return wasm_v128_load(from); }
VECTOR_OP void vi_store(uint32_t *to, vi a) { wasm_v128_store(to, a); }
VECTOR_OP vi vi_set(uint32_t value) { return wasm_i32x4_splat((int32_t)value); }
VECTOR_OP vi vi_add(vi a, vi b) { return wasm_i32x4_add(a, b); }
VECTOR_OP vi vi_and(vi a, vi b) { return wasm_v128_and(a, b); }
VECTOR_OP vi vi_or(vi a, vi b) { return wasm_v128_or(a, b); }
VECTOR_OP vi vi_count_if(vi count, vm m) { return wasm_i32x4_sub(count, m); }
VECTOR_OP vi vi_high_half(vi a) { return wasm_u32x4_shr(a, 16); }
VECTOR_OP vi vi_round(vf a) { return wasm_i32x4_trunc_sat_f32x4(wasm_f32x4_nearest(a)); }
VECTOR_OP vi vi_truncate(vf a) { return wasm_i32x4_trunc_sat_f32x4(a); }

VECTOR_OP vi vi_count_from(uint32_t first)
{
    return vi_add(vi_set(first), wasm_i32x4_make(0, 1, 2, 3));
}

VECTOR_OP uint32_t vi_sum_lanes(vi a)
{
    vi two = vi_add(a, swap_halves(a));
    return (uint32_t)wasm_i32x4_extract_lane(vi_add(two, swap_neighbours(two)), 0);
}

#include "kernels/four_lanes.h"

VECTOR_OP size_t vi_compress(void *to, vi a, uint32_t lanes)
{
    wasm_v128_store(to, wasm_i8x16_swizzle(a, wasm_v128_load(bytes_of_lanes[lanes])));
    return spl_popcount(lanes);
}

VECTOR_OP vm vm_at_least(vf a, vf b) { return wasm_f32x4_ge(a, b); }
VECTOR_OP vm vm_above(vf a, vf b) { return wasm_f32x4_gt(a, b); }
VECTOR_OP vm vm_equal(vf a, vf b) { return wasm_f32x4_eq(a, b); }
VECTOR_OP vm vm_and(vm a, vm b) { return wasm_v128_and(a, b); }
VECTOR_OP vm vm_or(vm a, vm b) { return wasm_v128_or(a, b); }
VECTOR_OP vm vm_either_nan(vf a, vf b) { return vm_or(wasm_f32x4_ne(a, a), wasm_f32x4_ne(b, b)); }
VECTOR_OP uint32_t vm_bits(vm m) { return (uint32_t)wasm_i32x4_bitmask(m); }

VECTOR_OP vm vm_from_bits(uint32_t bits, unsigned first)
{
    vi lane_bits = wasm_i32x4_shl(wasm_i32x4_make(1, 2, 4, 8), first);
    return wasm_i32x4_eq(vi_and(vi_set(bits), lane_bits), lane_bits);
}

VECTOR_OP vf vf_load_bf16(const void *from)
{
    return wasm_i32x4_shl(wasm_u32x4_load16x4(from), 16);
}

/* There is no instruction for it, so this is spl_f16_value, lane by lane. */
VECTOR_OP vf vf_load_f16(const void *from)
{
    vi halves = wasm_u32x4_load16x4(from);
    vi sign = wasm_i32x4_shl(vi_and(halves, vi_set(0x8000)), 16);
    vi fields = wasm_i32x4_shl(vi_and(halves, vi_set(0x7FFF)), 13);
    vm if_special = wasm_i32x4_ge(fields, vi_set(31U << 23));
    vm if_subnormal = wasm_i32x4_lt(fields, vi_set(1U << 23));

    vi rebiased = vi_add(fields, vi_set(112U << 23));
    rebiased = vi_add(rebiased, vi_and(if_special, vi_set(112U << 23)));
    rebiased = vi_add(rebiased, vi_and(if_subnormal, vi_set(1U << 23)));
    vf leading_one = vi_and(if_subnormal, vf_set(0x1p-14F));
    return vi_or(vf_sub(rebiased, leading_one), sign);
}

#define HALF_LANES 8

typedef v128_t vh;

VECTOR_OP vh vh_load(const void *from) { return wasm_v128_load(from); }
VECTOR_OP void vh_store(int16_t *to, vh a) { wasm_v128_store(to, a); }
VECTOR_OP vh vh_set(int16_t bits) { return wasm_i16x8_splat(bits); }
VECTOR_OP vh vh_min(vh a, vh b) { return wasm_i16x8_min(a, b); }
VECTOR_OP vh vh_max(vh a, vh b) { return wasm_i16x8_max(a, b); }
VECTOR_OP vh vh_max_unsigned(vh a, vh b) { return wasm_u16x8_max(a, b); }

VECTOR_OP vh vh_flip_if_negative(vh a, vh b)
{
    return wasm_v128_bitselect(wasm_v128_xor(b, vh_set(INT16_MAX)), a, wasm_i16x8_shr(a, 15));
}

VECTOR_OP int16_t vh_max_lanes(vh a)
{
    vh four = vh_max(a, swap_halves(a));
    vh two = vh_max(four, swap_neighbours(four));
    return wasm_i16x8_extract_lane(vh_max(two, wasm_u32x4_shr(two, 16)), 0);
}

#include "kernels/body.h"
#endif
