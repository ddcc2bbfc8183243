/* What an x86-64 CPU offers, and its operating system lets a program use. */
#ifndef SPL_BASE_X86_FEATURES_H
#define SPL_BASE_X86_FEATURES_H

#include <stdbool.h>

typedef struct spl_x86_features {
    bool avx2;   /* with FMA, F16C and POPCNT */
    bool avx512; /* the foundation, and BW */
} spl_x86_features;

/* Defined only for x86-64. */
spl_x86_features spl_x86_detect(void);

#endif
