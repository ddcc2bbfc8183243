#include "chain/phrase_stage.h"

#include "base/error.h"
#include "chain/chain.h"
#include "samplers/scratch.h"
#include "set/rest.h"

static size_t phrase_step_count(const spl_phrase_stage *self)
{
    return SPL_BUFFER_COUNT(&self->steps, spl_phrase_step);
}

static const spl_phrase_step *step_of_age(const spl_phrase_stage *self, size_t age)
{
    return (const spl_phrase_step *)self->steps.data + phrase_step_count(self) - age;
}

static spl_phrase_state present_phrase_state(const spl_phrase_stage *self)
{
    return self->steps.size > 0 ? step_of_age(self, 1)->state : 0;
}

/* The number of bans at this place or before it. */
static size_t count_bans_up_to(const spl_phrase_stage *self, size_t place)
{
    const spl_placed_ban *bans = self->bans.data;
    size_t count = SPL_BUFFER_COUNT(&self->bans, spl_placed_ban);
    while (count > 0 && bans[count - 1].place > place)
        count--;
    return count;
}

/* ---- For the reply -------------------------------------------------------------------------- */

/* How many tokens hold so many bytes, going back from the end of the one with this age. */
static size_t tokens_spanned(const spl_phrase_stage *self, size_t age, size_t bytes)
{
    size_t count = 0;
    for (size_t covered = 0; covered < bytes; count++)
        covered += spl_phrase_text(sampler_vocab_piece(self->table->vocab,
                                                       step_of_age(self, age + count)->token))
                       .length;
    return count;
}

spl_phrase_spans spl_phrase_spans_at(const spl_phrase_stage *stage, size_t age)
{
    const spl_phrase_step *step = step_of_age(stage, age);
    size_t begun = spl_phrase_at(&stage->table->phrases, step->state)->length;
    return (spl_phrase_spans){tokens_spanned(stage, age, step->reach),
                              tokens_spanned(stage, age, begun)};
}

bool spl_came_despite_ban(const spl_phrase_stage *stage, size_t age)
{
    const spl_placed_ban *bans = stage->bans.data;
    size_t place = phrase_step_count(stage) - age;
    for (size_t i = count_bans_up_to(stage, place); i-- > 0 && bans[i].place == place;) {
        if (bans[i].token == step_of_age(stage, age)->token)
            return true;
    }
    return false;
}

bool spl_ban_in_place(spl_phrase_stage *stage, size_t age)
{
    spl_placed_ban ban = {phrase_step_count(stage) - age, step_of_age(stage, age)->token};
    size_t kept = count_bans_up_to(stage, ban.place);
    if (!spl_buffer_resize(&stage->bans, &stage->allocator, kept + 1, sizeof ban))
        return false;
    ((spl_placed_ban *)stage->bans.data)[kept] = ban;
    return true;
}

/* ---- The vtable ----------------------------------------------------------------------------- */

static void remove_placed_bans(const spl_phrase_stage *self, sampler_set *set)
{
    const spl_placed_ban *bans = self->bans.data;
    size_t count = SPL_BUFFER_COUNT(&self->bans, spl_placed_ban);
    size_t place = phrase_step_count(self);
    if (count == 0 || bans[count - 1].place != place)
        return;
    spl_token_map map = spl_token_map_start(set);
    for (size_t i = count; i-- > 0 && bans[i].place == place;)
        spl_token_map_entry(&map, bans[i].token);
    spl_token_map_remove_unless_all(&map);
}

/* Any token that shows it will do, so the listed ones are tried before the rest matters. */
static bool mask_would_leave_a_token(const spl_phrase_stage *self, sampler_set *set)
{
    sampler_token witness = spl_set_next_listed(set, 0);
    for (; witness != SAMPLER_NO_TOKEN; witness = spl_set_next_listed(set, witness + 1)) {
        spl_phrase_state state = present_phrase_state(self);
        sampler_piece piece = sampler_vocab_piece(self->table->vocab, witness);
        if (spl_phrase_table_read(self->table, &state, piece) == 0)
            return true;
    }
    spl_rest_require_none(set, "whether any token is left");
    return false;
}

static void mask_completions(const spl_phrase_stage *self, sampler_set *set)
{
    if (!mask_would_leave_a_token(self, set))
        return;

    /* No operation of the set may come between borrowing the bits and using them. */
    size_t words = spl_divide_up(set->limit, 32);
    uint32_t *bits = spl_set_borrow_mask(set);
    spl_phrase_table_mask(self->table, present_phrase_state(self), bits, words);
    sampler_set_mask(set, bits, words);
}

static sampler_status phrases_sample(void *state, sampler_set *set)
{
    const spl_phrase_stage *self = state;
    (self->rewinds ? remove_placed_bans : mask_completions)(self, set);
    return SAMPLER_OK;
}

static sampler_status phrases_reserve(void *state, size_t count)
{
    spl_phrase_stage *self = state;
    bool has_room =
        spl_buffer_make_room(&self->steps, &self->allocator, count, sizeof(spl_phrase_step));
    return has_room ? SAMPLER_OK : SAMPLER_ERROR_NO_MEMORY;
}

static void phrases_accept(void *state, sampler_token token)
{
    spl_phrase_stage *self = state;
    spl_phrase_step step = {token, present_phrase_state(self), 0};
    step.reach = (uint32_t)spl_phrase_table_read(self->table, &step.state,
                                                 sampler_vocab_piece(self->table->vocab, token));
    spl_buffer_append(&self->steps, &self->allocator, &step, sizeof step);
}

static void phrases_rollback(void *state, size_t count)
{
    spl_phrase_stage *self = state;
    self->steps.size -= count * sizeof(spl_phrase_step);
    self->bans.size = count_bans_up_to(self, phrase_step_count(self)) * sizeof(spl_placed_ban);
}

static void phrases_reset(void *state)
{
    spl_phrase_stage *self = state;
    self->steps.size = 0;
    self->bans.size = 0;
}

static sampler_status phrases_copy(void *to, const void *from, bool commit)
{
    spl_phrase_stage *copy = to;
    const spl_phrase_stage *original = from;
    if (copy->table != original->table)
        return SAMPLER_ERROR_UNSUPPORTED;
    bool has_room = spl_buffer_copy(&copy->steps, &copy->allocator, &original->steps, commit) &&
                    spl_buffer_copy(&copy->bans, &copy->allocator, &original->bans, commit);
    return has_room ? SAMPLER_OK : SAMPLER_ERROR_NO_MEMORY;
}

static void phrases_free(void *state)
{
    spl_phrase_stage *self = state;
    spl_phrase_table_release(self->table);
    spl_buffer_free(&self->steps, &self->allocator);
    spl_buffer_free(&self->bans, &self->allocator);
    spl_release(&self->allocator, self, sizeof *self);
}

/* Takes a reference to the table of its own. NULL if memory runs out. */
static spl_phrase_stage *phrases_new(spl_phrase_table *table, bool rewinds,
                                     const sampler_allocator *allocator)
{
    spl_phrase_stage *self = spl_allocate(allocator, sizeof *self);
    if (self)
        *self = (spl_phrase_stage){*allocator, spl_phrase_table_hold(table), .rewinds = rewinds};
    return self;
}

static void *phrases_clone(const void *state, const sampler_allocator *allocator)
{
    const spl_phrase_stage *original = state;
    spl_phrase_stage *self = phrases_new(original->table, original->rewinds, allocator);
    if (!self || phrases_copy(self, original, true) == SAMPLER_OK)
        return self;
    phrases_free(self);
    return NULL;
}

spl_phrase_stage *spl_phrase_stage_of(const sampler_stage *stage)
{
    return stage->vtable.sample == phrases_sample ? stage->state : NULL;
}

static bool is_rewinding_stage(const sampler_stage *stage, const void *context)
{
    (void)context;
    const spl_phrase_stage *self = spl_phrase_stage_of(stage);
    return self && self->rewinds;
}

spl_phrase_stage *spl_find_rewinding_stage(const sampler_chain *chain)
{
    sampler_stage *stage = spl_stage_search(spl_group_of(chain->body), is_rewinding_stage, NULL);
    return stage ? stage->state : NULL;
}

sampler_status spl_chain_add_phrases(sampler_chain *chain, const sampler_vocab *vocab,
                                     spl_phrase_list list, bool rewinds)
{
    sampler_vtable vtable = {
        .size = sizeof vtable,
        .name = "banned_phrases",
        .sample = phrases_sample,
        .reserve = phrases_reserve,
        .accept = phrases_accept,
        .rollback = phrases_rollback,
        .reset = phrases_reset,
        .clone = phrases_clone,
        .copy = phrases_copy,
        .free = phrases_free,
    };
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    if (!vocab)
        return spl_fail(&chain->error, SAMPLER_ERROR_INVALID, "the vocabulary is NULL");
    spl_phrase_table *table =
        spl_phrase_table_new(vocab, list, !rewinds, &chain->allocator, &chain->error);
    if (!table)
        return chain->error.status;
    spl_phrase_stage *self = phrases_new(table, rewinds, &chain->allocator);
    spl_phrase_table_release(table);
    if (!self)
        return spl_fail_memory(&chain->error);
    return spl_chain_append(chain,
                            spl_stage_wrap(&vtable, self, 0, &chain->allocator, &chain->error));
}

sampler_status sampler_chain_add_banned_phrases(sampler_chain *chain, const sampler_vocab *vocab,
                                                const sampler_text *phrases, size_t count,
                                                bool rewinds)
{
    return spl_chain_add_phrases(chain, vocab, (spl_phrase_list){phrases, count, 0}, rewinds);
}
