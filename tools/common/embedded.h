/* The files of tools/rows, compiled into the program by embed.py. */
#ifndef EMBEDDED_H
#define EMBEDDED_H

#include "tool.h"

struct embedded_recording {
    const char *name;
    struct bytes npy, labels;
};

extern const struct embedded_recording embedded_recordings[];
extern const size_t embedded_recording_count;

#endif
