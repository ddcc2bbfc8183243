/* Rows of logits that have the same bits on every platform, and in every floating-point mode. */
#ifndef MATRIX_ROWS_H
#define MATRIX_ROWS_H

#include <stdint.h>

/* Not a whole number of blocks, nor of vectors. */
enum { VOCAB_SIZE = 4999 };

typedef enum shape {
    PEAKED,    /* noise, and some favourites that recur from step to step */
    TIED,      /* only a few distinct values */
    SPOILED,   /* peaked, with NaN and -infinity */
    INFINITE,  /* peaked, with +infinity */
    SUBNORMAL, /* all below FLT_MIN */
    DEEP       /* so spread out that some probabilities are subnormal */
} shape;

void fill_row(shape kind, uint32_t step, float logits[VOCAB_SIZE]);

/* Any bits but those of an infinity or a NaN, whether read as f16 or as bf16. */
void fill_halves(uint32_t step, uint16_t halves[VOCAB_SIZE]);

#endif
