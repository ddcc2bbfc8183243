/*
 * The few atomic operations that the library needs, on plain objects. MSVC 2019 has no
 * <stdatomic.h>, and a writer that holds a lock can go on reading such an object plainly.
 *
 * A thread that *acquires* a value sees all that was written before that value was *published*.
 */
#ifndef SPL_BASE_ATOMIC_H
#define SPL_BASE_ATOMIC_H

#include "base/compiler.h"

#if defined(SPL_GNU_C)

#define spl_acquire_word(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define spl_acquire_pointer(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define spl_publish_word(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define spl_publish_pointer(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define spl_add_to_word(place, amount) ((void)__atomic_fetch_add(place, amount, __ATOMIC_RELAXED))

#else

#if defined(_MSC_VER)
#include <intrin.h>
#define spl_add_to_word(place, amount)                                                             \
    ((void)_InterlockedExchangeAdd((volatile long *)(place), (long)(amount)))
#if defined(_M_IX86) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define spl_fence() _ReadWriteBarrier() /* x86 keeps these orders by itself */
#else
#define spl_fence() __dmb(0xB) /* of the inner shareable domain */
#endif
#else
#include <stdatomic.h>
#define spl_add_to_word(place, amount) ((void)atomic_fetch_add((_Atomic uint32_t *)(place), amount))
#define spl_fence() atomic_thread_fence(memory_order_acq_rel)
#endif

static inline uint32_t spl_fenced_load_word(const uint32_t *place)
{
    uint32_t value = *(const volatile uint32_t *)place;
    spl_fence();
    return value;
}

static inline void *spl_fenced_load_pointer(const void *place)
{
    void *value = *(void *const volatile *)place;
    spl_fence();
    return value;
}

static inline void spl_fenced_store_word(uint32_t *place, uint32_t value)
{
    spl_fence();
    *(volatile uint32_t *)place = value;
}

static inline void spl_fenced_store_pointer(void *place, const void *value)
{
    spl_fence();
    *(const void *volatile *)place = value;
}

#define spl_acquire_word(place) spl_fenced_load_word(place)
#define spl_acquire_pointer(place) spl_fenced_load_pointer(place)
#define spl_publish_word(place, value) spl_fenced_store_word(place, value)
#define spl_publish_pointer(place, value) spl_fenced_store_pointer(place, value)

#endif

#endif
