/*
 * A *ledger* follows JSON as it is written, byte by byte, and knows when an item repeats an earlier
 * one of its array, or a key an earlier one of its object. Values are equal as JSON Schema says:
 * escapes, the spelling of a number and the order of keys make no difference.
 *
 * It looks only at *watched* containers and what they hold, and its caller says which those are. An
 * *entry* is an item of a watched array, or a key of a watched object. It checks no syntax, and any
 * bytes are safe to read. Its memory grows with the text that it has read, and with nothing else.
 */
#ifndef SPL_JSON_LEDGER_H
#define SPL_JSON_LEDGER_H

#include "base/memory.h"

/* The members of these two are for ledger.c. A *node* stands for a value, or the start of one. */

typedef struct spl_ledger_frame {
    uint64_t opening_print, members_print;
    uint32_t identity; /* the node under which its entries are filed; 0 outside all containers */
    uint32_t contents; /* the node of the items or members so far */
    uint32_t key, value;
    uint32_t risk, outer_risk; /* the first node that would make the entry new, or 0 if it is */
    uint32_t outer;            /* the place of the enclosing frame among the saved ones */
    uint32_t depth, entry_start;
    bool is_object, is_watched, is_compared, is_in_key;
} spl_ledger_frame;

/* How far a ledger has read. All zeros is the start. */
typedef struct spl_ledger_mark {
    spl_ledger_frame frame; /* of the innermost container */
    uint64_t print;
    uint32_t nodes, frames;
    uint32_t newest_value;
    uint32_t entries, settled_entries;
    uint32_t offset, longest_entry;
    uint32_t unread; /* bytes to pass over, which the caller may set */

    /* The string or number that is being read. */
    uint32_t scalar, scalar_start, scalar_length;
    uint32_t digits;       /* the value of an escape's or an exponent's */
    uint32_t zeros, scale; /* digits not yet in `scalar`; those in it that follow the point */
    uint16_t high_surrogate;
    uint8_t lexeme, hex_digits_due;
    bool is_negative, has_negative_exponent;
} spl_ledger_mark;

/* All zeros but for the allocator is an empty one. */
typedef struct spl_ledger {
    const sampler_allocator *allocator;
    spl_ledger_mark at;
    spl_buffer nodes, buckets, frames, members;
    bool has_failed;

    /* The length of the longest string that began past an offset and has ended, rewound or not. */
    struct {
        uint32_t offset, longest;
    } later_strings;
} spl_ledger;

typedef enum spl_ledger_verdict {
    SPL_NO_REPEAT,
    SPL_REPEAT,     /* the byte is a comma, a colon or a bracket, and may follow a repeated entry */
    SPL_LEDGER_FULL /* memory has run out; rewind */
} spl_ledger_verdict;

/*
 * With `is_checked`, an opening bracket is watched. A comma, a colon or a closing bracket that is
 * checked gives SPL_REPEAT also if it does not belong to a watched container.
 */
spl_ledger_verdict spl_ledger_read(spl_ledger *ledger, uint8_t byte, bool is_checked);

/* Goes back to an earlier value of `at`. */
void spl_ledger_rewind(spl_ledger *ledger, const spl_ledger_mark *mark);

/* Whether no entry that has begun or is due after a comma can still turn out to be a repeat. */
static inline bool spl_ledger_is_clear(const spl_ledger *ledger)
{
    return ledger->at.newest_value >= ledger->at.frame.risk;
}

/* Whether the outermost entry that could be a repeat has ended since the mark, or there is none. */
static inline bool spl_ledger_has_settled(const spl_ledger *ledger, const spl_ledger_mark *since)
{
    return ledger->at.frame.risk == 0 || ledger->at.settled_entries != since->settled_entries;
}

/* True only if reading the byte would make it so. It is far quicker than reading and rewinding. */
bool spl_ledger_surely_clears(const spl_ledger *ledger, uint8_t byte);

bool spl_ledger_is_in_string(const spl_ledger *ledger);
bool spl_ledger_is_in_number(const spl_ledger *ledger);

/* A hash of the text so far, to which its spelling and the order of its keys make no difference. */
uint64_t spl_ledger_fingerprint(const spl_ledger *ledger);

/* A hash of how many entries have ended, and of the length of the string or number that is open. */
uint64_t spl_ledger_scatter(const spl_ledger *ledger);

/* The bytes of the longest entry so far, also of one that has not ended. */
size_t spl_ledger_longest_entry(const spl_ledger *ledger);

/*
 * What was read since the mark makes no difference to the verdicts that follow, as long as every
 * later string is shorter than this.
 */
size_t spl_ledger_indifference(const spl_ledger *ledger, const spl_ledger_mark *since);

/* As spl_buffer_copy. */
bool spl_ledger_copy(spl_ledger *to, const spl_ledger *from, bool commit);
void spl_ledger_free(spl_ledger *ledger);

#endif
