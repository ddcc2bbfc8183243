/*
 * The input symbols, in classes that a term cannot tell apart. A state then needs one derivative
 * for each class, and most states share their partition with the term at their front.
 */
#ifndef SPL_TERMS_PARTITION_H
#define SPL_TERMS_PARTITION_H

#include "terms/store.h"

/*
 * The symbols after the 256 bytes: any whole common or odd character at once (plus SPL_COMMON or
 * SPL_ODD), and a token from each of the grammar's token intervals.
 */
enum { SPL_SYMBOL_CHARACTER = 256, SPL_SYMBOL_TOKEN = 258 };

/* Class 0 has the symbols that surely lead nowhere. */
typedef struct spl_partition {
    uint32_t number;
    uint16_t classes;
    uint16_t words; /* in a set of symbols */

    /* What may come first. Both non-ASCII members are in it if any such character may. */
    spl_charset first;
    bool is_wide;  /* `first` is worth a slice */
    bool is_plain; /* every byte that may come is an ASCII member of `first` */

    /* Other classes may lead nowhere too. */
    bool is_inexact;

    /* Bits for SPL_COMMON and SPL_ODD, if those characters do not all go one way. Their symbol is
     * then in class 0, and only their bytes tell. */
    uint8_t mixed;

    const uint64_t *sets; /* the symbols of each class */
    bool is_marked;       /* within one refinement */
    uint16_t class_of[];
} spl_partition;

/* The first byte from `byte` on that is outside class 0. Above 255 if there is none. */
static inline unsigned spl_next_byte(const spl_partition *partition, unsigned byte)
{
    for (; byte <= UINT8_MAX; byte = (byte | 63) + 1) {
        uint64_t live = ~partition->sets[byte / 64] >> byte % 64;
        if (live)
            return byte + spl_lowest_bit(live);
    }
    return byte;
}

/* These are for any class but 0. */
spl_charset spl_class_members(const spl_partition *partition, size_t number);
unsigned spl_class_example(const spl_partition *partition, size_t number);
bool spl_class_is_one_byte(const spl_partition *partition, size_t number);

/* These return NULL on failure. */

/* For a constant, or a terminal. */
const spl_partition *spl_partition_of_terminal(spl_terms *terms, spl_term term);

/* Which symbols may lead on. All but the first give an inexact partition. */
typedef enum spl_refinement {
    SPL_REFINE_ANY,     /* those that do in any part */
    SPL_REFINE_FIRST,   /* in the first part */
    SPL_REFINE_BOTH,    /* in both of two parts */
    SPL_REFINE_ALL_TEXT /* every byte and character */
} spl_refinement;

/*
 * The coarsest partition that refines those of the terms on the scratch stack from `base` on, which
 * have their memos and are popped.
 */
const spl_partition *spl_partition_refine(spl_terms *terms, size_t base, spl_refinement how);

#endif
