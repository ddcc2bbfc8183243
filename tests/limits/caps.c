#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include "limits/caps.h"

#include <pthread.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define IS_SANITIZED 1
#endif
#endif
#ifndef IS_SANITIZED
#define IS_SANITIZED 0
#endif

/* A sanitizer pads every frame, and reserves terabytes. The seconds are only to stop a runaway. */
enum { STACK_BYTES = (IS_SANITIZED ? 1024 : 256) * 1024, CPU_SECONDS = 300 };

struct group {
    const struct CMUnitTest *tests;
    size_t count;
    int failures;
};

static void *run_group(void *argument)
{
    struct group *group = argument;
    group->failures = _cmocka_run_group_tests("limits", group->tests, group->count, NULL, NULL);
    return NULL;
}

#ifndef _WIN32
/* It only ever lowers one. */
static bool set_cap(int resource, uint64_t cap)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    if (cap < limit.rlim_cur)
        limit.rlim_cur = (rlim_t)cap;
    return setrlimit(resource, &limit) == 0;
}
#endif

int run_under_caps(const struct CMUnitTest *tests, size_t count, unsigned gigabytes)
{
#ifdef _WIN32
    (void)gigabytes;
#else
    if (!set_cap(RLIMIT_CPU, (uint64_t)gigabytes * CPU_SECONDS) ||
        (!IS_SANITIZED && !set_cap(RLIMIT_AS, (uint64_t)gigabytes << 30)))
        return EXIT_FAILURE;
#endif
    struct group group = {tests, count, 1};
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0 ||
        pthread_attr_setstacksize(&attributes, STACK_BYTES) != 0 ||
        pthread_create(&thread, &attributes, run_group, &group) != 0)
        return EXIT_FAILURE;
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return group.failures;
}
