/* What the benchmark asks of the operating system. */
#ifndef MACHINE_H
#define MACHINE_H

#include <stddef.h>

enum { CACHE_LINE = 64 };

struct machine {
    char cpu[128];
    const char *compiler;
    const char *floor_isa;
};

struct machine machine_describe(void);

/* Stays on the present core from here on, where the system allows that. */
void machine_pin(void);

/* How often another process has taken this one's core so far. */
long machine_interruptions(void);

/* Memory that is read to push all else out of the caches. One of all zeros does nothing. */
struct evictor {
    unsigned char *bytes;
    size_t size;
};

struct evictor evictor_new(void);
void evictor_run(const struct evictor *evictor);
void evictor_free(struct evictor *evictor);

#endif
