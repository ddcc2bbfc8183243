/*
 * What a state says about repeats, whatever the ledger holds. All of it is cached with the state,
 * and so lets a guard (guard.h) pass over nearly every token. Like all that takes an access, these
 * give nothing of use after a failure or a miss.
 */
#ifndef SPL_GRAMMAR_OUTLOOK_H
#define SPL_GRAMMAR_OUTLOOK_H

#include "grammar/access.h"
#include "terms/checks.h"

spl_term spl_derive_unchecked_anew(spl_access *access, spl_term state, spl_check check);

/* The derivative without the parses that check the byte, or SPL_UNKNOWN if none does. */
static inline spl_term spl_derive_unchecked(spl_access *access, spl_term state, unsigned byte)
{
    spl_check check = spl_check_of(byte);
    return check == SPL_NO_CHECK ? SPL_UNKNOWN : spl_derive_unchecked_anew(access, state, check);
}

/*
 * A state is *roomy* if, without passing a check, it can end or go on in more ways than a ledger
 * can hold. It can then be completed without a repeat. False may mean that it is not known.
 */
bool spl_is_roomy(spl_access *access, spl_term state);

/* Where a suspect branches off from the one before it, as in a trie. */
typedef struct spl_suspect_branch {
    uint32_t end;   /* the place of the first suspect that is not on this branch */
    uint8_t shared; /* bytes before the branch */
    uint8_t byte;   /* its first */
} spl_suspect_branch;

/* Text tokens, sorted by their bytes. */
typedef struct spl_suspects {
    const sampler_token *tokens;
    size_t count;
    const spl_suspect_branch *branches; /* one for each, or NULL */
} spl_suspects;

static inline spl_suspects spl_suspects_in(const spl_buffer *tokens)
{
    return (spl_suspects){tokens->data, spl_token_count(tokens), NULL};
}

typedef enum spl_suspicion {
    SPL_LATER_ENTRY,  /* the token passes a checked comma, and the entry after that may repeat */
    SPL_PRESENT_ENTRY /* an entry that has begun may repeat */
} spl_suspicion;

/* A superset of the tokens that the state allows and to which that applies. */
spl_suspects spl_suspects_of(spl_access *access, spl_term state, spl_suspicion suspicion);

/* The place of the first suspect that does not share so many bytes with the one at `first`. */
size_t spl_skip_suspects(const sampler_vocab *vocab, spl_suspects suspects, size_t first,
                         size_t shared);

#endif
