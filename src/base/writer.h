/* Text built up in a caller's buffer, cut short and measured as snprintf does it. */
#ifndef SPL_BASE_WRITER_H
#define SPL_BASE_WRITER_H

#include "base/compiler.h"

typedef struct spl_writer {
    char *next;    /* always at a NUL, if there is any room */
    size_t room;   /* from `next` on, the NUL included */
    size_t length; /* of the whole text, written or not */
} spl_writer;

spl_writer spl_writer_start(char *text, size_t size);

void spl_write(spl_writer *writer, const char *format, ...) SPL_PRINTF(2, 3);

/* The shortest decimal that reads back as `value`, with a point in every locale. */
void spl_write_float(spl_writer *writer, float value);

/* Accounts for a text of `length` that someone else wrote into `next` and `room`. */
void spl_writer_advance(spl_writer *writer, size_t length);

#endif
