/* A mutex from the platform's C library. */
#ifndef SPL_BASE_LOCK_H
#define SPL_BASE_LOCK_H

#if defined(_WIN32)

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef SRWLOCK spl_lock;
#define SPL_LOCK_INIT SRWLOCK_INIT
#define spl_lock_take AcquireSRWLockExclusive
#define spl_lock_give ReleaseSRWLockExclusive
#define spl_lock_destroy(lock) ((void)(lock))

#elif defined(__wasm__) && !defined(__wasm_atomics__) /* which has no threads */

typedef char spl_lock;
#define SPL_LOCK_INIT                                                                              \
    {                                                                                              \
        0                                                                                          \
    }
#define spl_lock_take(lock) ((void)(lock))
#define spl_lock_give(lock) ((void)(lock))
#define spl_lock_destroy(lock) ((void)(lock))

#else

#include <pthread.h>

typedef pthread_mutex_t spl_lock;
#define SPL_LOCK_INIT PTHREAD_MUTEX_INITIALIZER
#define spl_lock_take(lock) ((void)pthread_mutex_lock(lock))
#define spl_lock_give(lock) ((void)pthread_mutex_unlock(lock))
#define spl_lock_destroy(lock) ((void)pthread_mutex_destroy(lock))

#endif

static inline void spl_lock_init(spl_lock *lock)
{
    *lock = (spl_lock)SPL_LOCK_INIT;
}

#endif
