/*
 * Keeps subnormal numbers from being read or written as 0. A thread can ask its CPU for that, and
 * every program linked with -Ofast does, but tiny logits and temperatures would give other tokens.
 */
#ifndef SPL_BASE_SUBNORMALS_H
#define SPL_BASE_SUBNORMALS_H

#include <stdint.h>

/* The bits of the CPU's control register that flush subnormals, if they are set. */
uint32_t spl_flush_bits(void);

/* Sets exactly these of them. */
void spl_set_flush_bits(uint32_t bits);

/* The same value, even while the thread flushes: a cast would turn a subnormal into 0. */
double spl_widen(float value);

/*
 * The first statement of a function that computes with floats on behalf of the host. `call` is the
 * function's own call, and `type` its result. If the thread flushes subnormals, this returns the
 * result of that call made with flushing off. Otherwise it does nothing.
 *
 * Compilers move arithmetic across a change of the control register, but not into or out of a call.
 */
#define SPL_KEEP_SUBNORMALS(type, call)                                                            \
    do {                                                                                           \
        uint32_t spl_host_bits = spl_flush_bits();                                                 \
        if (spl_host_bits) {                                                                       \
            spl_set_flush_bits(0);                                                                 \
            type spl_result_of_call = (call); /* NOLINT(bugprone-macro-parentheses) */             \
            spl_set_flush_bits(spl_host_bits);                                                     \
            return spl_result_of_call;                                                             \
        }                                                                                          \
    } while (0)

#endif
