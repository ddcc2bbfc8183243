/*
 * A term's *partition* sorts the input symbols into classes that the term cannot tell apart. For
 * `[a-z]+ "="?` after one letter there are three: the letters, "=", and class 0, which leads
 * nowhere. A state then needs one derivative for each class rather than for each byte, and most
 * states share their partition with the term at their front.
 */
#ifndef SPL_TERMS_PARTITION_H
#define SPL_TERMS_PARTITION_H

#include "terms/store.h"

/*
 * The symbols 0 to 255 are bytes. SPL_SYMBOL_CHARACTER plus SPL_COMMON or SPL_ODD stands for any
 * one whole character of that kind (see vocab/charset.h), which lets a search cross thousands of
 * characters in one move. SPL_SYMBOL_SPECIAL is any special or empty token that no terminal names,
 * which only free text reads. SPL_SYMBOL_TOKEN + i is any token of the grammar's token interval i.
 */
enum { SPL_SYMBOL_CHARACTER = 256, SPL_SYMBOL_SPECIAL = 258, SPL_SYMBOL_TOKEN };

/* Class 0 has the symbols that surely lead nowhere. */
typedef struct spl_partition {
    uint32_t number; /* names it in the key of a refinement */
    uint16_t classes;
    uint16_t words; /* in a set of symbols */

    /* The characters that may come first. If any beyond ASCII may, both such members are in it. */
    spl_charset first;
    bool is_wide;  /* `first` spells so many tokens that a slice may pay */
    bool is_plain; /* every byte that may come is an ASCII member of `first` */

    /* Classes other than 0 may lead nowhere too, as in an intersection. Only deriving tells. */
    bool is_inexact;

    /*
     * Has the bit of SPL_COMMON or SPL_ODD if the term tells characters of that kind apart. The
     * symbol for any such character is then in class 0, and they must be read byte by byte.
     */
    uint8_t mixed;

    const uint64_t *sets; /* the symbols of each class, as bits */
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

/* Whether a search can skip this symbol, as those for whole characters get there in one move. */
static inline bool spl_is_covered_by_characters(const spl_partition *partition, unsigned symbol)
{
    return symbol >= 0xC0 && symbol < SPL_SYMBOL_CHARACTER && !partition->mixed;
}

/* These are for any class but 0. */
spl_charset spl_class_members(const spl_partition *partition, size_t number);
unsigned spl_class_example(const spl_partition *partition, size_t number);
bool spl_class_is_one_byte(const spl_partition *partition, size_t number);

/* These return NULL on failure. */

/* For a constant, or a terminal. */
spl_partition *spl_partition_of_terminal(spl_terms *terms, spl_term term);

/* Which symbols may lead on. All but the first give an inexact partition. */
typedef enum spl_refinement {
    SPL_REFINE_ANY,      /* those that do in any part */
    SPL_REFINE_FIRST,    /* in the first part */
    SPL_REFINE_BOTH,     /* in both of two parts */
    SPL_REFINE_FREE_TEXT /* every byte and character, and every token that is not text */
} spl_refinement;

/*
 * The coarsest partition that refines those of the terms on the scratch stack from `base` on, which
 * have their memos and are popped.
 */
spl_partition *spl_partition_refine(spl_terms *terms, size_t base, spl_refinement how);

#endif
