#include "machine.h"

#include "contender.h"
#include "tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __linux__
#include <sched.h>
#endif

#if defined(__clang__)
#define COMPILER __VERSION__
#elif defined(__GNUC__)
#define COMPILER "gcc " __VERSION__
#else
#define COMPILER "an unknown compiler"
#endif

/* Leaves `name` alone if the system does not say. */
static void read_cpu_name(char *name, size_t size)
{
    FILE *file = fopen("/proc/cpuinfo", "r");
    if (!file)
        return;

    char line[256];
    while (fgets(line, sizeof line, file)) {
        const char *colon = strstr(line, ": ");
        if (colon && strncmp(line, "model name", strlen("model name")) == 0) {
            const char *value = colon + strlen(": ");
            snprintf(name, size, "%.*s", (int)strcspn(value, "\n"), value);
            break;
        }
    }
    fclose(file);
}

struct machine machine_describe(void)
{
    struct machine machine = {.cpu = "unknown CPU", .compiler = COMPILER, .floor_isa = floor_isa()};
    read_cpu_name(machine.cpu, sizeof machine.cpu);
    return machine;
}

void machine_pin(void)
{
#ifdef __linux__
    int core = sched_getcpu();
    if (core < 0)
        return;
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)core, &cores);
    (void)sched_setaffinity(0, sizeof cores, &cores);
#endif
}

long machine_interruptions(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? usage.ru_nivcsw : 0;
}

/* Twice the last cache, within bounds: a virtual machine may report none, or all of its host's. */
static size_t eviction_size(void)
{
    const long least = 64L << 20;
    const long most = 256L << 20;
    long size = 0;
#ifdef _SC_LEVEL3_CACHE_SIZE
    size = 2 * sysconf(_SC_LEVEL3_CACHE_SIZE);
#endif
    return (size_t)(size < least ? least : size > most ? most : size);
}

struct evictor evictor_new(void)
{
    size_t size = eviction_size();
    struct evictor evictor = {allocate(size, 1), size};
    memset(evictor.bytes, 1, size); /* pages that were never written would all be one page */
    return evictor;
}

void evictor_run(const struct evictor *evictor)
{
    const volatile unsigned char *bytes = evictor->bytes;
    for (size_t i = 0; i < evictor->size; i += CACHE_LINE)
        (void)bytes[i];
}

void evictor_free(struct evictor *evictor)
{
    free(evictor->bytes);
}
