/*
 * The vector layer in the generic vectors of GNU C, for the portable kernels. The compiler maps
 * them to whatever every CPU of the target has, such as SSE2 or WebAssembly's SIMD.
 */

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define LANES 4
#define HALF_LANES 8

typedef float vf __attribute__((vector_size(16)));
typedef uint32_t vi __attribute__((vector_size(16)));
typedef int32_t vm __attribute__((vector_size(16)));
typedef int16_t vh __attribute__((vector_size(16)));
typedef uint16_t eight_halves __attribute__((vector_size(16)));
typedef uint16_t four_halves __attribute__((vector_size(8)));
typedef double four_doubles __attribute__((vector_size(32)));

VECTOR_OP vf vf_load(const float *from)
{
    vf a;
    memcpy(&a, from, sizeof a);
    return a;
}

VECTOR_OP void vf_store(float *to, vf a) { memcpy(to, &a, sizeof a); }
VECTOR_OP vf vf_set(float value) { return (vf){value, value, value, value}; }
VECTOR_OP vf vf_add(vf a, vf b) { return a + b; }
VECTOR_OP vf vf_sub(vf a, vf b) { return a - b; }
VECTOR_OP vf vf_mul(vf a, vf b) { return a * b; }
VECTOR_OP vf vf_div(vf a, vf b) { return a / b; }
VECTOR_OP vf vf_select(vm m, vf yes, vf no) { return (vf)((m & (vm)yes) | (~m & (vm)no)); }
VECTOR_OP vh vh_select(vh m, vh yes, vh no) { return (m & yes) | (~m & no); }
VECTOR_OP vi vf_bits(vf a) { return (vi)a; }
VECTOR_OP vf vf_from_bits(vi a) { return (vf)a; }

/* GCC does not find these instructions from the general forms. */
#ifdef __SSE2__
VECTOR_OP vf vf_min(vf a, vf b) { return _mm_min_ps(a, b); }
VECTOR_OP vf vf_max(vf a, vf b) { return _mm_max_ps(a, b); }
VECTOR_OP vh vh_min(vh a, vh b) { return (vh)_mm_min_epi16((__m128i)a, (__m128i)b); }
VECTOR_OP vh vh_max(vh a, vh b) { return (vh)_mm_max_epi16((__m128i)a, (__m128i)b); }
VECTOR_OP vh vh_max_unsigned(vh a, vh b)
{
    return (vh)_mm_add_epi16(_mm_subs_epu16((__m128i)a, (__m128i)b), (__m128i)b);
}
VECTOR_OP vm vm_either_nan(vf a, vf b) { return (vm)_mm_cmpunord_ps(a, b); }
VECTOR_OP uint32_t vm_bits(vm m) { return (uint32_t)_mm_movemask_ps((vf)m); }
#else
VECTOR_OP vf vf_min(vf a, vf b) { return vf_select(a < b, a, b); }
VECTOR_OP vf vf_max(vf a, vf b) { return vf_select(a > b, a, b); }
VECTOR_OP vh vh_min(vh a, vh b) { return vh_select(a < b, a, b); }
VECTOR_OP vh vh_max(vh a, vh b) { return vh_select(a > b, a, b); }
VECTOR_OP vh vh_max_unsigned(vh a, vh b)
{
    return vh_select((eight_halves)a > (eight_halves)b, a, b);
}
VECTOR_OP vm vm_either_nan(vf a, vf b) { return ~((a >= b) | (a < b)); }
VECTOR_OP uint32_t vm_bits(vm m)
{
    return (uint32_t)((m[0] & 1) | (m[1] & 2) | (m[2] & 4) | (m[3] & 8));
}
#endif

VECTOR_OP float vf_max_lanes(vf a)
{
    vf two = vf_max(a, (vf){a[2], a[3], a[2], a[3]});
    return vf_max(two, vf_set(two[1]))[0];
}

VECTOR_OP vf vf_mul_add(vf a, vf b, vf c)
{
    four_doubles product =
        __builtin_convertvector(a, four_doubles) * __builtin_convertvector(b, four_doubles);
    return __builtin_convertvector(product + __builtin_convertvector(c, four_doubles), vf);
}

VECTOR_OP vi vi_load(const int32_t *from) { return (vi)vf_load((const void *)from); }
VECTOR_OP void vi_store(uint32_t *to, vi a) { memcpy(to, &a, sizeof a); }
VECTOR_OP vi vi_set(uint32_t value) { return (vi){value, value, value, value}; }
VECTOR_OP vi vi_count_from(uint32_t first) { return first + (vi){0, 1, 2, 3}; }
VECTOR_OP vi vi_add(vi a, vi b) { return a + b; }
VECTOR_OP vi vi_and(vi a, vi b) { return a & b; }
VECTOR_OP vi vi_or(vi a, vi b) { return a | b; }
VECTOR_OP vi vi_high_half(vi a) { return a >> 16; }
VECTOR_OP vi vi_truncate(vf a) { return (vi) __builtin_convertvector(a, vm); }
VECTOR_OP vi vi_count_if(vi count, vm m) { return count - (vi)m; }
VECTOR_OP uint32_t vi_sum_lanes(vi a) { return a[0] + a[1] + a[2] + a[3]; }

/* From 2^23 on every float is an integer, and adding 2^23 rounds those below. */
VECTOR_OP vi vi_round(vf a)
{
#ifdef __SSE2__
    return (vi)_mm_cvtps_epi32(a);
#else
    return vi_truncate(vf_select(a < 0x1p23F, (a + 0x1p23F) - 0x1p23F, a));
#endif
}

VECTOR_OP size_t vi_compress(void *to, vi a, uint32_t lanes)
{
    size_t count = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        uint32_t value = a[lane];
        memcpy((char *)to + count * sizeof value, &value, sizeof value);
        count += lanes >> lane & 1;
    }
    return count;
}

VECTOR_OP vi vi_load_halves(const void *from)
{
    four_halves halves;
    memcpy(&halves, from, sizeof halves);
    return __builtin_convertvector(halves, vi);
}

VECTOR_OP vf vf_load_bf16(const void *from) { return (vf)(vi_load_halves(from) << 16); }

/* As spl_f16_value. */
VECTOR_OP vf vf_load_f16(const void *from)
{
    vi halves = vi_load_halves(from);
    vm fields = (vm)(halves & 0x7FFF) << 13;
    vm if_special = fields >= 31 << 23;
    vm if_subnormal = fields < 1 << 23;
    vm rebiased = fields + (112 << 23) + (if_special & 112 << 23) + (if_subnormal & 1 << 23);
    vf magnitude = (vf)rebiased - (vf)(if_subnormal & (vm)vf_set(0x1p-14F));
    return (vf)((vi)magnitude | (halves & 0x8000) << 16);
}

VECTOR_OP vm vm_at_least(vf a, vf b) { return a >= b; }
VECTOR_OP vm vm_above(vf a, vf b) { return a > b; }
VECTOR_OP vm vm_equal(vf a, vf b) { return a == b; }
VECTOR_OP vm vm_and(vm a, vm b) { return a & b; }
VECTOR_OP vm vm_or(vm a, vm b) { return a | b; }

VECTOR_OP vm vm_from_bits(uint32_t bits, unsigned first)
{
    vi lane_bits = (vi){1, 2, 4, 8} << first;
    return (bits & lane_bits) == lane_bits;
}

VECTOR_OP vh vh_load(const void *from) { return (vh)vf_load(from); }
VECTOR_OP void vh_store(int16_t *to, vh a) { memcpy(to, &a, sizeof a); }
VECTOR_OP vh vh_set(int16_t bits) { return bits + (vh){0}; }
VECTOR_OP vh vh_flip_if_negative(vh a, vh b) { return vh_select(a >> 15, b ^ INT16_MAX, a); }

VECTOR_OP int16_t vh_max_lanes(vh a)
{
    vi eight = (vi)a;
    vi four = (vi)vh_max(a, (vh)(vi){eight[2], eight[3], eight[2], eight[3]});
    vh two = vh_max((vh)four, (vh)vi_set(four[1]));
    return (int16_t)(two[0] > two[1] ? two[0] : two[1]);
}
