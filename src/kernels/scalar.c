/*
 * The portable kernels: in generic vectors where the compiler and the target have them, and else in
 * plain C, with vectors of one lane. That version also defines what each vector operation means.
 */
#include "base/numeric.h"
#include "kernels/kernels.h"

#define KERNELS spl_kernels_scalar
#define KERNELS_NAME "scalar"
#define TARGET
#define VECTOR_OP SPL_INLINE
#define COMPACT

#if (defined(__clang__) || __GNUC__ >= 9) && !defined(SPL_PLAIN_C) &&                              \
    (defined(__SSE2__) || defined(__wasm_simd128__) || defined(SPL_AARCH64))
#include "kernels/generic.h"
#else
#define LANES 1

typedef float vf;
typedef uint32_t vi;
typedef bool vm;

/* Loads and stores need no alignment. */
VECTOR_OP vf vf_load(const float *from) { return spl_logit_in(from, SAMPLER_F32, 0); }
VECTOR_OP vf vf_load_f16(const void *from) { return spl_f16_value(spl_load_half(from)); }
VECTOR_OP vf vf_load_bf16(const void *from) { return spl_bf16_value(spl_load_half(from)); }
VECTOR_OP void vf_store(float *to, vf a) { *to = a; }
VECTOR_OP vf vf_set(float value) { return value; }
VECTOR_OP vf vf_add(vf a, vf b) { return a + b; }
VECTOR_OP vf vf_sub(vf a, vf b) { return a - b; }
VECTOR_OP vf vf_mul(vf a, vf b) { return a * b; }
VECTOR_OP vf vf_div(vf a, vf b) { return a / b; }
VECTOR_OP vf vf_select(vm m, vf yes, vf no) { return m ? yes : no; }
VECTOR_OP vi vf_bits(vf a) { return spl_float_bits(a); }
VECTOR_OP vf vf_from_bits(vi a) { return spl_bits_float(a); }

/* Rounds once. Only for operands whose exact result fits a double, so that no CPU needs FMA. */
VECTOR_OP vf vf_mul_add(vf a, vf b, vf c) { return (float)((double)a * (double)b + (double)c); }

/* If `a` is NaN, these give `b`. */
VECTOR_OP vf vf_min(vf a, vf b) { return a < b ? a : b; }
VECTOR_OP vf vf_max(vf a, vf b) { return a > b ? a : b; }
VECTOR_OP float vf_max_lanes(vf a) { return a; }

/* Integer lanes wrap around. */
VECTOR_OP vi vi_load(const int32_t *from) { return (vi)*from; }
VECTOR_OP void vi_store(uint32_t *to, vi a) { *to = a; }
VECTOR_OP vi vi_set(uint32_t value) { return value; }
VECTOR_OP vi vi_count_from(uint32_t first) { return first; }
VECTOR_OP vi vi_add(vi a, vi b) { return a + b; }
VECTOR_OP vi vi_and(vi a, vi b) { return a & b; }
VECTOR_OP vi vi_or(vi a, vi b) { return a | b; }
VECTOR_OP vi vi_high_half(vi a) { return a >> 16; }
VECTOR_OP vi vi_truncate(vf a) { return (vi)(int32_t)a; }
VECTOR_OP uint32_t vi_sum_lanes(vi a) { return a; }

/* To the nearest integer, ties to even, for values from 0 to below 2^31. */
VECTOR_OP vi vi_round(vf a) { return (vi)spl_round_to_even((double)a); }

/* Adds 1 in the lanes where a comparison held. */
VECTOR_OP vi vi_count_if(vi count, vm m) { return count + m; }

/* Stores the lanes whose bit is set, side by side, and counts them. It may write a whole vector. */
VECTOR_OP size_t vi_compress(void *to, vi a, uint32_t lanes)
{
    memcpy(to, &a, sizeof a);
    return lanes;
}

VECTOR_OP vm vm_at_least(vf a, vf b) { return a >= b; }
VECTOR_OP vm vm_above(vf a, vf b) { return a > b; }
VECTOR_OP vm vm_equal(vf a, vf b) { return a == b; }
VECTOR_OP vm vm_either_nan(vf a, vf b) { return isunordered(a, b); }
VECTOR_OP vm vm_and(vm a, vm b) { return a & b; }
VECTOR_OP vm vm_or(vm a, vm b) { return a | b; }

/* Lane i is bit i, or bit `first` + i. Bits past the last lane are ignored. */
VECTOR_OP uint32_t vm_bits(vm m) { return m; }
VECTOR_OP vm vm_from_bits(uint32_t bits, unsigned first) { return bits >> first & 1; }

#define HALF_LANES 1

typedef int16_t vh;

/* The bits of 16-bit floats, which compare as signed integers unless the name says otherwise. */
VECTOR_OP vh vh_load(const void *from) { return (vh)spl_load_half(from); }
VECTOR_OP vh vh_set(int16_t bits) { return bits; }
VECTOR_OP vh vh_min(vh a, vh b) { return (vh)(a < b ? a : b); }
VECTOR_OP vh vh_max(vh a, vh b) { return (vh)(a > b ? a : b); }
VECTOR_OP vh vh_max_unsigned(vh a, vh b) { return (vh)((uint16_t)a > (uint16_t)b ? a : b); }
VECTOR_OP void vh_store(int16_t *to, vh a) { *to = a; }
VECTOR_OP int16_t vh_max_lanes(vh a) { return a; }

/* In the lanes where `a` is negative, `b` with all but its sign inverted. Elsewhere `a`. */
VECTOR_OP vh vh_flip_if_negative(vh a, vh b) { return (vh)(a < 0 ? b ^ INT16_MAX : a); }
#endif

#include "kernels/body.h"
