/* A mutex and a condition variable, from the platform's C library. */
#ifndef SPL_BASE_LOCK_H
#define SPL_BASE_LOCK_H

#if defined(_WIN32)

/* Declared as <windows.h> does, which would also claim such words as `near`, `min` and `ERROR`. */
struct _RTL_SRWLOCK;
__declspec(dllimport) void __stdcall AcquireSRWLockExclusive(struct _RTL_SRWLOCK *lock);
__declspec(dllimport) void __stdcall ReleaseSRWLockExclusive(struct _RTL_SRWLOCK *lock);
struct _RTL_CONDITION_VARIABLE;
__declspec(dllimport) int __stdcall SleepConditionVariableSRW(
    struct _RTL_CONDITION_VARIABLE *condition, struct _RTL_SRWLOCK *lock,
    unsigned long milliseconds, unsigned long flags);
__declspec(dllimport) void __stdcall WakeConditionVariable(
    struct _RTL_CONDITION_VARIABLE *condition);
__declspec(dllimport) void __stdcall WakeAllConditionVariable(
    struct _RTL_CONDITION_VARIABLE *condition);

typedef void *spl_lock;
#define spl_lock_init(lock) ((void)(*(lock) = 0))
#define spl_lock_take(lock) AcquireSRWLockExclusive((struct _RTL_SRWLOCK *)(lock))
#define spl_lock_give(lock) ReleaseSRWLockExclusive((struct _RTL_SRWLOCK *)(lock))
#define spl_lock_destroy(lock) ((void)(lock))

typedef void *spl_condition;
#define SPL_NATIVE_CONDITION(condition) ((struct _RTL_CONDITION_VARIABLE *)(condition))
#define spl_condition_init(condition) ((void)(*(condition) = 0))
#define spl_condition_wait(condition, lock)                                                        \
    ((void)SleepConditionVariableSRW(SPL_NATIVE_CONDITION(condition),                              \
                                     (struct _RTL_SRWLOCK *)(lock), 0xFFFFFFFF /* for ever */, 0))
#define spl_condition_wake_one(condition) WakeConditionVariable(SPL_NATIVE_CONDITION(condition))
#define spl_condition_wake_all(condition) WakeAllConditionVariable(SPL_NATIVE_CONDITION(condition))
#define spl_condition_destroy(condition) ((void)(condition))

#elif defined(__wasm__) && !defined(__wasm_atomics__) /* which has no threads */

typedef char spl_lock;
#define spl_lock_init(lock) ((void)(lock))
#define spl_lock_take(lock) ((void)(lock))
#define spl_lock_give(lock) ((void)(lock))
#define spl_lock_destroy(lock) ((void)(lock))

typedef char spl_condition;
#define spl_condition_init(condition) ((void)(condition))
#define spl_condition_wait(condition, lock) ((void)(condition), (void)(lock))
#define spl_condition_wake_one(condition) ((void)(condition))
#define spl_condition_wake_all(condition) ((void)(condition))
#define spl_condition_destroy(condition) ((void)(condition))

#else

#include <pthread.h>

typedef pthread_mutex_t spl_lock;
#define spl_lock_init(lock) ((void)(*(lock) = (spl_lock)PTHREAD_MUTEX_INITIALIZER))
#define spl_lock_take(lock) ((void)pthread_mutex_lock(lock))
#define spl_lock_give(lock) ((void)pthread_mutex_unlock(lock))
#define spl_lock_destroy(lock) ((void)pthread_mutex_destroy(lock))

typedef pthread_cond_t spl_condition;
#define spl_condition_init(condition)                                                              \
    ((void)(*(condition) = (spl_condition)PTHREAD_COND_INITIALIZER))
#define spl_condition_wait(condition, lock) ((void)pthread_cond_wait(condition, lock))
#define spl_condition_wake_one(condition) ((void)pthread_cond_signal(condition))
#define spl_condition_wake_all(condition) ((void)pthread_cond_broadcast(condition))
#define spl_condition_destroy(condition) ((void)pthread_cond_destroy(condition))

#endif

#endif
