/*
 * Small records that are made once for each key, and numbered. The automaton of a regex keeps all
 * that it builds and works out in them. Failure is sticky: from then on every key gives record 0.
 */
#ifndef SPL_FRONTEND_REGEX_RECORDS_H
#define SPL_FRONTEND_REGEX_RECORDS_H

#include "base/pool.h"
#include "base/tuples.h"
#include "frontend/cursor.h"

/* The value of a record that has just been made. */
#define SPL_NO_VALUE UINT32_MAX

/* Each kind with its key, and after the colon its value. */
typedef enum spl_record_kind {
    SPL_RECORD_CONSTANT,  /* false or true, which are records 0 and 1: no history */
    SPL_RECORD_DECISION,  /* a path, the conditions if it fails and if it holds: their history */
    SPL_RECORD_CHOSEN,    /* the operands of spl_condition_if: its result */
    SPL_RECORD_PATH,      /* a node, its bounds, and the path after it: their history */
    SPL_RECORD_SPREAD,    /* a sequence and the path after it: the path of its items */
    SPL_RECORD_SETTLED,   /* a condition, a past, a character and a question: the answer */
    SPL_RECORD_PAST,      /* a tracker, its condition, and the rest of the past */
    SPL_RECORD_NEXT_PAST, /* a past, a character and a history: the past after it */
    SPL_RECORD_STATE,     /* a path, a condition, a past and a round: its vertex */
    SPL_RECORD_SET,       /* the term of a set: the first node that has it */
    SPL_RECORD_SYMBOLS    /* a symbol and the record of those before it: their term */
} spl_record_kind;

typedef struct spl_record {
    uint32_t key[5]; /* the last word is the kind */
    uint32_t number;
    uint32_t value;
} spl_record;

/* Start with `cursor` set and all else zero. */
typedef struct spl_records {
    const spl_cursor *cursor;
    spl_pool pool;
    spl_tuple_map by_key;
    spl_buffer by_number; /* pointers */
    spl_record after_failure;
    unsigned depth;
    bool has_failed; /* and the front end's error says why */
} spl_records;

void spl_records_free(spl_records *records);

/* Records never move. */
spl_record *spl_record_for(spl_records *records, spl_record_kind kind, uint32_t a, uint32_t b,
                           uint32_t c, uint32_t d);
const spl_record *spl_record_at(spl_records *records, uint32_t number);

/* These are false once anything has failed. */
bool spl_records_work(spl_records *records, size_t steps);
bool spl_records_append(spl_records *records, spl_buffer *buffer, const void *data, size_t size);

/* Bounds recursion. If it is true, take one from `depth` on the way back. */
bool spl_records_descend(spl_records *records);

#endif
