/* What the benchmark asks of the operating system. */
#ifndef MACHINE_H
#define MACHINE_H

struct machine {
    char cpu[128];
    const char *compiler;
    const char *floor_isa;
};

struct machine machine_describe(void);

/* Stays on the present core from here on, where the system allows that. */
void machine_pin(void);

#endif
