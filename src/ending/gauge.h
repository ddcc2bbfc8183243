/*
 * A *gauge* measures how far a grammar's states are from an end. The answer depends on which tokens
 * end the output, so matchers share a gauge if they have the same end tokens. It is part of the
 * grammar's cache: use it in a turn, and do not keep it past a collection.
 *
 * It measures in *moves*. A move reads one byte or one whole token, and has a *price*: 1 if a token
 * makes just that move, and far more if it can only be a part of a longer token. So a length below
 * SPL_DEAR is also a number of tokens that will surely do.
 */
#ifndef SPL_ENDING_GAUGE_H
#define SPL_ENDING_GAUGE_H

#include "grammar/token_step.h"

/* A sum of prices, or a number of tokens. It saturates at SPL_ENDLESS. */
typedef uint64_t spl_length;

#define SPL_DEAR (UINT64_C(1) << 32)
#define SPL_ENDLESS UINT64_MAX

typedef struct spl_move {
    spl_length price;
    unsigned symbol;     /* SPL_UNKNOWN for a token that triggers a late start */
    sampler_token token; /* that makes this move alone, or SAMPLER_NO_TOKEN */
} spl_move;

/* Of a character that has begun. */
enum { SPL_MOST_BYTES_DUE = 3 };

/* See detours.h. Both sets are of the buckets that hold only detours. */
typedef struct spl_detours {
    spl_buckets exact;
    spl_buckets near; /* a token may also stop inside a character, and leave some bytes due */
    bool is_known;
} spl_detours;

/* All that a gauge has found out about one term. It starts as zeros, and never moves. */
typedef struct spl_note {
    /* distance.c */
    spl_length distance;
    uint32_t round; /* in which `distance` was found; SPL_EVERY_ROUND if it holds in all */

    /* search.c */
    uint32_t search; /* the last that came here */
    spl_length spent;
    struct spl_note *came_from;

    /* ceiling.c */
    spl_length ceiling, under_call;
    uint32_t survey; /* the last that came here */
    bool has_ceiling;

    /* plan.c */
    const spl_move *move;
    spl_term after_move;
    sampler_token first_token;
    spl_length plan_length; /* 0 until it is known */

    spl_detours detours;

    /* A budget that is known to remove no token here, or 0. */
    spl_length ample;
} spl_note;

#define SPL_EVERY_ROUND UINT32_MAX

typedef struct spl_gauge {
    struct spl_gauge *next;
    sampler_grammar *grammar;
    spl_terms *terms;
    spl_buffer own_end_tokens; /* spl_range; its memory is the memos' */

    /* In order of preference: the bytes, then the token intervals, then the token triggers. */
    spl_move *moves;
    uint8_t rank_of_byte[UINT8_MAX + 1];

    bool spells_any_text; /* each printable ASCII byte and each continuation byte is a token */
    bool reads_ids;       /* a terminal may read a text token by its id */

    spl_note **notes; /* by term */
    size_t note_count;
    spl_note blank; /* stands in for a note after a failure */

    uint32_t round, searches, surveys;
    unsigned search_depth;
    bool has_settled; /* see distance.c */

    bool has_allowances; /* see ceiling.c */
    spl_length free_text_allowance, nesting_allowance;
} spl_gauge;

/* The gauge for a matcher with these end tokens of its own, as spl_range. NULL on failure. */
spl_gauge *spl_gauge_for(sampler_grammar *grammar, const spl_buffer *own_end_tokens);

bool spl_gauge_ends_at(const spl_gauge *gauge, sampler_token token);

spl_note *spl_note_anew(spl_gauge *gauge, spl_term term);

/* Never NULL. After a failure, what is written to it may be lost. */
static inline spl_note *spl_note_of(spl_gauge *gauge, spl_term term)
{
    spl_note *note = term < gauge->note_count ? gauge->notes[term] : NULL;
    return note ? note : spl_note_anew(gauge, term);
}

/*
 * Pushes onto the scratch stack the places in `moves` of those that may lead on from a state, best
 * first. Of moves that the state cannot tell apart, it pushes only the best.
 */
void spl_push_moves(spl_gauge *gauge, spl_term state);

spl_term spl_state_after_move(spl_gauge *gauge, spl_term state, const spl_move *move);

static inline spl_length spl_length_sum(spl_length a, spl_length b)
{
    return a < SPL_ENDLESS - b ? a + b : SPL_ENDLESS;
}

static inline spl_length spl_length_times(spl_length a, spl_length b)
{
    return b == 0 || a <= SPL_ENDLESS / b ? a * b : SPL_ENDLESS;
}

static inline spl_length spl_shorter(spl_length a, spl_length b)
{
    return a < b ? a : b;
}

static inline spl_length spl_longer(spl_length a, spl_length b)
{
    return a > b ? a : b;
}

/* The tokens that surely cover a length, one for each move and the end token; or SPL_ENDLESS. */
static inline spl_length spl_tokens_to_cover(spl_length length)
{
    return length < SPL_DEAR ? length + 1 : SPL_ENDLESS;
}

#endif
