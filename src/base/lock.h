/* A mutex from the platform's C library. */
#ifndef SPL_BASE_LOCK_H
#define SPL_BASE_LOCK_H

#if defined(_WIN32)

/* Declared as <windows.h> does, which would also claim such words as `near`, `min` and `ERROR`. */
struct _RTL_SRWLOCK;
__declspec(dllimport) void __stdcall AcquireSRWLockExclusive(struct _RTL_SRWLOCK *lock);
__declspec(dllimport) void __stdcall ReleaseSRWLockExclusive(struct _RTL_SRWLOCK *lock);

typedef void *spl_lock;
#define spl_lock_init(lock) ((void)(*(lock) = 0))
#define spl_lock_take(lock) AcquireSRWLockExclusive((struct _RTL_SRWLOCK *)(lock))
#define spl_lock_give(lock) ReleaseSRWLockExclusive((struct _RTL_SRWLOCK *)(lock))
#define spl_lock_destroy(lock) ((void)(lock))

#elif defined(__wasm__) && !defined(__wasm_atomics__) /* which has no threads */

typedef char spl_lock;
#define spl_lock_init(lock) ((void)(lock))
#define spl_lock_take(lock) ((void)(lock))
#define spl_lock_give(lock) ((void)(lock))
#define spl_lock_destroy(lock) ((void)(lock))

#else

#include <pthread.h>

typedef pthread_mutex_t spl_lock;
#define spl_lock_init(lock) ((void)(*(lock) = (spl_lock)PTHREAD_MUTEX_INITIALIZER))
#define spl_lock_take(lock) ((void)pthread_mutex_lock(lock))
#define spl_lock_give(lock) ((void)pthread_mutex_unlock(lock))
#define spl_lock_destroy(lock) ((void)pthread_mutex_destroy(lock))

#endif

#endif
