/*
 * A *guard* keeps a matcher's output free of repeated items and keys. Only the matchers of a
 * grammar with checks (terms/checks.h) have one. Its ledger (json/ledger.h) reads the same bytes as
 * the state, and the two together say where the output stands:
 *
 * - A checked comma, colon or bracket after a repeat *cuts* the parses that check it. Others go on,
 *   such as a branch of "anyOf" that allows repeats.
 * - A state and a ledger are *viable* if some text completes the state without being cut. A token
 *   is allowed exactly if it leads to a viable pair, so the output meets no dead end (viable.c).
 * - A mask is the state's own, less those of its suspects (outlook.h) that do not (guard_mask.c).
 *
 * The states stay as few as they are without a guard, and are shared as ever. A guard belongs to
 * one matcher, so it works as well for a reader. If its memory runs out, the access fails.
 */
#ifndef SPL_GRAMMAR_GUARD_H
#define SPL_GRAMMAR_GUARD_H

#include "grammar/outlook.h"
#include "grammar/token_step.h"
#include "json/ledger.h"

typedef struct spl_guard {
    spl_ledger ledger; /* within a question, it stands where the trail's `ahead` does */
    spl_buffer marks;  /* spl_ledger_mark, for the first positions of the trail; at least one */

    /* If the ledger stands just this token past the last mark, which saves reading it again. */
    sampler_token token_ahead;
    bool is_ahead;

    /* What start.c has prepared, and not yet made the start. */
    spl_ledger prefill;
    uint32_t healed_bytes;

    /* For viable.c. */
    spl_buffer path, visited;
    size_t bytes_searched; /* in all, which a budget counts as work */
    uint64_t question;     /* counts the questions; what is visited in one is void in the next */
} spl_guard;

/* The allocator must outlive it. NULL if memory runs out. */
spl_guard *spl_guard_new(const sampler_allocator *allocator);
void spl_guard_free(spl_guard *guard);

/* As spl_buffer_copy. */
bool spl_guard_copy(spl_guard *to, const spl_guard *from, bool commit);

static inline size_t spl_guard_length(const spl_guard *guard)
{
    return SPL_BUFFER_COUNT(&guard->marks, spl_ledger_mark);
}

static inline spl_ledger_mark *spl_guard_mark(const spl_guard *guard, size_t position)
{
    return (spl_ledger_mark *)guard->marks.data + position;
}

/* Forgets the positions from this one on. */
static inline void spl_guard_shorten(spl_guard *guard, size_t length)
{
    guard->is_ahead = false;
    guard->marks.size = spl_min(spl_guard_length(guard), length) * sizeof(spl_ledger_mark);
}

/* Makes the access fail for want of memory, and gives SPL_NOTHING. */
spl_term spl_guard_fail(spl_access *access);

/* Moves the ledger past a byte, unless the state cannot read it, and gives the state after it. */
spl_term spl_guard_read_byte(spl_ledger *ledger, spl_access *access, spl_term state, uint8_t byte);

/* The same in the place of spl_grammar_step. Neither asks whether the result is viable. */
spl_position spl_guard_step(spl_guard *guard, spl_access *access, spl_position from,
                            sampler_token token, bool is_end);

/* The guard's half of that: corrects the position that spl_grammar_step has given. */
void spl_guard_follow(spl_guard *guard, spl_access *access, spl_term from, spl_position *next);

/* Reads the tokens that the trail has gained, and finds the last state if it was collected. */
void spl_guard_catch_up(spl_guard *guard, spl_access *access, spl_trail *trail);

/* ---- These leave the ledger where it was ---------------------------------------------------- */

bool spl_is_viable(spl_guard *guard, spl_access *access, spl_term state);

/* As spl_grammar_forced_byte. */
int spl_guard_forced_byte(spl_guard *guard, spl_access *access, spl_term state);

/* Takes tokens out of a state's mask. */
typedef struct spl_sifting spl_sifting;
struct spl_sifting {
    spl_guard *guard;
    spl_access *access;
    spl_term state;
    spl_token_mask mask;

    /* Whether a token may stay. The ledger has read it, and `next` is the state after it. */
    bool (*keeps)(spl_sifting *sifting, sampler_token token, spl_term next);
    bool has_removed;
};

/* The token is still in the mask. */
static inline void spl_sift_out(spl_sifting *sifting, sampler_token token)
{
    spl_token_mask_remove(sifting->mask, token);
    sifting->has_removed = true;
}

/* With `until_clear`, a token stays unseen if the ledger is clear after some of its bytes. */
void spl_sift_suspects(spl_sifting *sifting, spl_suspects suspects, bool until_clear);

/* Leaves in the state's mask only the tokens that lead to a viable pair. */
void spl_guard_mask(spl_guard *guard, spl_access *access, spl_term state, spl_token_mask mask);

#endif
