/*
 * While bytes are owed, a token is allowed if it is a start of them, or they are a start of it. In
 * the vocabulary's trie, those are the tokens on the path of the owed bytes and below its end.
 */
#include "chain/healing_stage.h"

#include "base/error.h"
#include "base/text.h"
#include "set/set.h"

static sampler_text owed_text(const spl_healing *self)
{
    return spl_text_from(spl_tail_text(&self->progress.healed), self->progress.written);
}

/* ---- A step --------------------------------------------------------------------------------- */

static void allow_token(uint32_t *bits, size_t limit, sampler_token token)
{
    if ((size_t)token < limit)
        spl_mask_set(bits, token);
}

static sampler_status healing_sample(void *state, sampler_set *set)
{
    const sampler_vocab *vocab = ((const spl_healing *)state)->vocab;
    sampler_text owed = owed_text(state);
    if (owed.length == 0)
        return SAMPLER_OK;

    size_t words = spl_divide_up(set->limit, 32);
    uint32_t *bits = memset(spl_set_borrow_mask(set), 0, words * sizeof *bits);
    const spl_trie_node *node = spl_vocab_root(vocab);
    for (size_t i = 0; i < owed.length && (node = spl_trie_child(node, (uint8_t)owed.bytes[i]));
         i++) {
        for (sampler_token token = node->token; token != SAMPLER_NO_TOKEN;
             token = spl_vocab_duplicate(vocab, token))
            allow_token(bits, set->limit, token);
    }
    if (node && node->child_count > 0) {
        const spl_subtree *longer = spl_vocab_subtree(vocab, node);
        for (size_t i = longer->first; i < longer->end; i++)
            allow_token(bits, set->limit, ((const sampler_token *)vocab->by_bytes.data)[i]);
    }
    sampler_set_mask(set, bits, words);
    return SAMPLER_OK;
}

static sampler_status healing_check(void *state, sampler_token token, sampler_error *error)
{
    const spl_healing *self = state;
    sampler_text owed = owed_text(self);
    if (owed.length == 0)
        return SAMPLER_OK;
    sampler_text text = spl_token_text(self->vocab, token);
    if (spl_token_is_text(self->vocab, token) &&
        (spl_text_starts_with(owed, text) || spl_text_starts_with(text, owed)))
        return SAMPLER_OK;
    return spl_fail(error, SAMPLER_ERROR_REJECTED,
                    "token %d does not write the bytes that were dropped from the prompt",
                    (int)token);
}

static void healing_accept(void *state, sampler_token token)
{
    spl_healing *self = state;
    spl_healing_progress *progress = &self->progress;
    size_t length = spl_min(spl_token_text(self->vocab, token).length, owed_text(self).length);
    for (size_t i = 0; i < length; i++)
        progress->accepts_before[progress->written++] = progress->accepts;
    progress->accepts++;
}

/* Grammars stand still, and so still expect the bytes. */
static void healing_bypass(void *state)
{
    ((spl_healing *)state)->progress.accepts++;
}

static void healing_rollback(void *state, size_t count)
{
    spl_healing_progress *progress = &((spl_healing *)state)->progress;
    progress->accepts -= count;
    while (progress->written > 0 &&
           progress->accepts_before[progress->written - 1] >= progress->accepts)
        progress->written--;
}

/* ---- Life ----------------------------------------------------------------------------------- */

static void healing_reset(void *state)
{
    ((spl_healing *)state)->progress = (spl_healing_progress){0};
}

static void *healing_clone(const void *state, const sampler_allocator *allocator)
{
    const spl_healing *self = state;
    spl_healing *clone = spl_allocate(allocator, sizeof *clone);
    if (clone)
        *clone = (spl_healing){*allocator, spl_vocab_hold(self->vocab), self->progress};
    return clone;
}

static sampler_status healing_copy(void *to, const void *from, bool commit)
{
    spl_healing *copy = to;
    const spl_healing *original = from;
    if (!commit)
        return SAMPLER_OK;
    sampler_vocab *former = copy->vocab;
    copy->vocab = spl_vocab_hold(original->vocab);
    copy->progress = original->progress;
    sampler_vocab_free(former);
    return SAMPLER_OK;
}

static void healing_free(void *state)
{
    spl_healing *self = state;
    sampler_vocab_free(self->vocab);
    spl_release(&self->allocator, self, sizeof *self);
}

sampler_stage *spl_healing_new(const sampler_vocab *vocab, const sampler_allocator *allocator,
                               sampler_error *error)
{
    sampler_vtable vtable = {
        .size = sizeof vtable,
        .name = "healing",
        .sample = healing_sample,
        .check = healing_check,
        .accept = healing_accept,
        .rollback = healing_rollback,
        .reset = healing_reset,
        .clone = healing_clone,
        .copy = healing_copy,
        .free = healing_free,
        .bypass = healing_bypass,
    };
    spl_healing *state = healing_clone(&(spl_healing){.vocab = vocab->self}, allocator);
    if (state)
        return spl_stage_wrap(&vtable, state, 0, allocator, error);
    spl_fail_memory(error);
    return NULL;
}

spl_healing *spl_healing_of(const sampler_stage *stage)
{
    return stage->vtable.sample == healing_sample ? stage->state : NULL;
}

static bool is_healing(const sampler_stage *stage, const void *unused)
{
    (void)unused;
    return spl_healing_of(stage) != NULL;
}

size_t spl_chain_owed_before(const sampler_chain *chain, size_t accepts)
{
    const sampler_stage *stage = spl_stage_search(spl_group_of(chain->body), is_healing, NULL);
    if (!stage)
        return chain->values.healed_length;

    const spl_healing_progress *progress = &spl_healing_of(stage)->progress;
    size_t earlier = progress->written;
    while (earlier > 0 && progress->accepts - progress->accepts_before[earlier - 1] <= accepts)
        earlier--;
    return spl_min(chain->values.healed_length, progress->healed.length - earlier);
}

sampler_status spl_chain_require_start(sampler_chain *chain, const sampler_vocab *vocab,
                                       const spl_tail *healed)
{
    sampler_stage *stage = spl_stage_search(spl_group_of(chain->body), is_healing, NULL);
    if (!stage) {
        stage = spl_healing_new(vocab, &chain->allocator, &chain->error);
        if (!stage || sampler_chain_insert(chain, 0, stage) != SAMPLER_OK) {
            sampler_stage_free(stage);
            return chain->error.status;
        }
    }
    spl_healing model = {.vocab = vocab->self, .progress.healed = *healed};
    return healing_copy(stage->state, &model, true);
}
