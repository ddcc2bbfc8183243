/*
 * A phrase is taken back to its first token, which is then banned at that place. Whole tokens are
 * held, since the first may have other text before the phrase.
 *
 * A place is a *dead end* if its token came despite a ban, because the grammar or another stage
 * allowed nothing else. Then the ban goes further back, as far as tokens are still held, and
 * failing that to a later token of the phrase. If every place is a dead end, the phrase stays.
 *
 * That search could take very long. So after some rewinds without progress, only the phrase's last
 * token is banned, which is the same as masking it.
 */
#include "reply/rewind.h"

#include "base/error.h"
#include "chain/chain.h"
#include "chain/phrase_stage.h"

enum { MAX_PATIENT_REWINDS = 64 };

/* All are ages, so that first >= last. Gives 0 if every place up to `oldest` is a dead end. */
static size_t choose_token_to_ban(const spl_phrase_stage *stage, size_t first, size_t last,
                                  size_t oldest)
{
    for (size_t age = first; age <= oldest; age++) {
        if (!spl_came_despite_ban(stage, age))
            return age;
    }
    for (size_t age = first - 1; age >= last; age--) {
        if (!spl_came_despite_ban(stage, age))
            return age;
    }
    return 0;
}

static sampler_status take_back(spl_rewinder *rewinder, sampler_chain *chain,
                                spl_phrase_stage *stage, size_t count)
{
    if (spl_stage_require(chain->body, SPL_ROLLBACK, &chain->error) != SAMPLER_OK)
        return chain->error.status;
    if (!spl_ban_in_place(stage, count))
        return spl_fail_memory(&chain->error);
    rewinder->rewinds++;
    chain->transcript.seen = spl_transcript_length(chain) - count;
    return sampler_chain_rollback(chain, count);
}

sampler_status spl_screen_token(spl_rewinder *rewinder, sampler_chain *chain, size_t *taken_back)
{
    spl_phrase_stage *stage = spl_find_rewinding_stage(chain);
    size_t age = spl_transcript_length(chain) - chain->transcript.seen;
    size_t oldest =
        spl_min(spl_transcript_length(chain) - rewinder->cleared, chain->values.undoable);
    spl_phrase_spans spans = {0};
    if (stage && age <= oldest)
        spans = spl_phrase_spans_at(stage, age);

    *taken_back = 0;
    if (spans.matched > 0) {
        oldest = rewinder->rewinds < MAX_PATIENT_REWINDS ? oldest : age;
        size_t first = spl_min(age + spans.matched - 1, oldest);
        *taken_back = choose_token_to_ban(stage, first, age, oldest);
    }
    if (*taken_back > 0)
        return take_back(rewinder, chain, stage, *taken_back);

    size_t seen = ++chain->transcript.seen;
    if (spans.begun < seen - rewinder->cleared)
        *rewinder = (spl_rewinder){.cleared = seen - spans.begun};
    return SAMPLER_OK;
}
