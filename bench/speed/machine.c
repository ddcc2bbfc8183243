#include "machine.h"

#include "contender.h"

#include <stdio.h>
#include <string.h>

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
