/*
 * Once a ledger is clear, it stays so up to the next checked comma. So a token can be at fault only
 * if it never makes the ledger clear, or by an entry that it begins itself. Each has its suspects.
 */
#include "grammar/guard.h"

/* The states after the first bytes of a token. The ledger has read them too. */
typedef struct token_start {
    size_t length;
    spl_term state;
    spl_term uncut; /* as if there were no guard */
} token_start;

static void read_next_byte(spl_sifting *sifting, token_start *start, sampler_piece piece)
{
    uint8_t byte = (uint8_t)piece.bytes[start->length++];
    if (start->uncut != SPL_NOTHING)
        start->uncut = spl_access_derive(sifting->access, start->uncut, byte);
    if (start->state != SPL_NOTHING)
        start->state =
            spl_guard_read_byte(&sifting->guard->ledger, sifting->access, start->state, byte);
}

/* Returns how many of the token's bytes settle all tokens that start with them, or 0. */
static size_t sift_token(spl_sifting *sifting, sampler_token token, token_start start,
                         bool until_clear)
{
    sampler_piece piece = spl_vocab_piece(sifting->access->grammar->vocab, token);
    while (start.length < piece.length) {
        read_next_byte(sifting, &start, piece);
        if (start.uncut == SPL_NOTHING || (until_clear && start.state == start.uncut &&
                                           spl_ledger_is_clear(&sifting->guard->ledger)))
            return start.length;
    }
    if (!spl_token_mask_has(sifting->mask, token) ||
        spl_is_named(&sifting->access->grammar->terms, token))
        return 0;
    spl_term next = spl_with_token_terminals(sifting->access, sifting->state, token, start.state);
    if (!sifting->keeps(sifting, token, next) && spl_access_ok(sifting->access))
        spl_sift_out(sifting, token);
    return 0;
}

/* Neighbouring branches share their `stem`, which is read once for them all. */
void spl_sift_suspects(spl_sifting *sifting, spl_suspects suspects, bool until_clear)
{
    if (suspects.count == 0)
        return;
    const sampler_vocab *vocab = sifting->access->grammar->vocab;
    spl_ledger *ledger = &sifting->guard->ledger;
    const token_start root = {0, sifting->state, sifting->state};
    const spl_ledger_mark root_mark = ledger->at;
    token_start stem = root;
    spl_ledger_mark stem_mark = root_mark;
    for (size_t i = 0; i < suspects.count && spl_access_ok(sifting->access);) {
        const spl_suspect_branch *branch = suspects.branches ? &suspects.branches[i] : NULL;
        if (branch && branch->shared != stem.length) {
            if (branch->shared < stem.length) {
                spl_ledger_rewind(ledger, &root_mark);
                stem = root;
            }
            while (stem.length < branch->shared)
                read_next_byte(sifting, &stem, spl_vocab_piece(vocab, suspects.tokens[i]));
            stem_mark = ledger->at;
        }
        if (branch && until_clear && stem.state == stem.uncut &&
            spl_ledger_surely_clears(ledger, branch->byte)) {
            i = branch->end;
            continue;
        }
        size_t settled = sift_token(sifting, suspects.tokens[i], stem, until_clear);
        spl_ledger_rewind(ledger, &stem_mark);
        if (branch && settled == stem.length + 1)
            i = branch->end;
        else
            i = settled > 0 ? spl_skip_suspects(vocab, suspects, i, settled) : i + 1;
    }
    spl_ledger_rewind(ledger, &root_mark);
}

static bool keeps_if_viable(spl_sifting *sifting, sampler_token token, spl_term next)
{
    (void)token;
    return spl_is_viable(sifting->guard, sifting->access, next);
}

void spl_guard_mask(spl_guard *guard, spl_access *access, spl_term state, spl_token_mask mask)
{
    spl_sifting sifting = {guard, access, state, mask, keeps_if_viable, false};
    if (!spl_ledger_is_clear(&guard->ledger))
        spl_sift_suspects(&sifting, spl_suspects_of(access, state, SPL_PRESENT_ENTRY), true);
    spl_sift_suspects(&sifting, spl_suspects_of(access, state, SPL_LATER_ENTRY), false);
}
