/*
 * The reasoning budget: a block of free tokens that is closed by force when it grows too long.
 *
 * Accepts move it through three phases. It is *idle* until the start marker, and then *counts*
 * until the end marker. If the budget runs out first, it finishes the present character and
 * *forces* the message and the end marker, one token a step, before it is idle again. For rollback,
 * it logs each change of its progress.
 */
#include "samplers/budget.h"

#include "base/error.h"

#include <string.h>

static sampler_sequence budget_list(const spl_budget *self, size_t list)
{
    return spl_listed_tokens(spl_list(self, list));
}

static uint32_t accepts_in_phase(const spl_budget *self)
{
    return self->accepts - self->progress.since;
}

static void enter_phase(spl_budget *self, spl_budget_phase phase)
{
    if (phase == SPL_BUDGET_COUNTING && spl_value(self, SPL_BUDGET_TOKENS) == 0)
        phase = SPL_BUDGET_FORCING;
    self->progress = (spl_budget_progress){.since = self->accepts, .phase = (uint8_t)phase};
}

sampler_token spl_budget_next_token(const void *state)
{
    const spl_budget *self = state;
    if (self->progress.phase != SPL_BUDGET_FORCING || spl_value(self, SPL_BUDGET_TOKENS) < 0)
        return SAMPLER_NO_TOKEN;

    sampler_sequence message = budget_list(self, SPL_BUDGET_MESSAGE);
    size_t forced = accepts_in_phase(self);
    if (forced < message.count)
        return message.tokens[forced];
    sampler_sequence end = budget_list(self, SPL_BUDGET_END);
    return end.tokens[forced - message.count];
}

static sampler_status budget_sample(void *state, sampler_set *set)
{
    sampler_token token = spl_budget_next_token(state);
    return token == SAMPLER_NO_TOKEN ? SAMPLER_OK : sampler_set_select(set, token);
}

/* Returns whether the token completes the marker. After a mismatch, a shorter start may remain. */
static bool match_marker(spl_budget_progress *progress, sampler_sequence marker,
                         sampler_token token)
{
    if (marker.count == 0)
        return false;
    const sampler_token *seen_end = marker.tokens + progress->matched;
    for (uint32_t kept = progress->matched + 1; kept-- > 0;) {
        if (marker.tokens[kept] == token &&
            memcmp(marker.tokens, seen_end - kept, kept * sizeof token) == 0) {
            progress->matched = kept + 1;
            return progress->matched == marker.count;
        }
    }
    progress->matched = 0;
    return false;
}

static void count_against_budget(spl_budget *self, sampler_token token)
{
    double budget = spl_value(self, SPL_BUDGET_TOKENS);
    double left = budget - accepts_in_phase(self);

    /* A character that starts any earlier is whole by the time the budget runs out. */
    bool may_cut_soon = budget >= 0 && left < SPL_MAX_CONTINUATION;
    const spl_buffer *partial = spl_list(self, SPL_BUDGET_PARTIAL);
    int missing = may_cut_soon ? spl_missing_after(partial, token, self->progress.missing) : 0;
    self->progress.missing = (uint8_t)missing;
    if (may_cut_soon && left <= 0 && missing == 0)
        enter_phase(self, SPL_BUDGET_FORCING);
}

static void advance_budget(spl_budget *self, sampler_token token)
{
    sampler_sequence end = budget_list(self, SPL_BUDGET_END);
    switch (self->progress.phase) {
    case SPL_BUDGET_IDLE:
        if (match_marker(&self->progress, budget_list(self, SPL_BUDGET_START), token))
            enter_phase(self, SPL_BUDGET_COUNTING);
        break;
    case SPL_BUDGET_COUNTING:
        if (match_marker(&self->progress, end, token))
            enter_phase(self, SPL_BUDGET_IDLE);
        else
            count_against_budget(self, token);
        break;
    default:
        if (accepts_in_phase(self) == budget_list(self, SPL_BUDGET_MESSAGE).count + end.count)
            enter_phase(self, SPL_BUDGET_IDLE);
        break;
    }
}

static bool same_progress(spl_budget_progress a, spl_budget_progress b)
{
    return a.since == b.since && a.matched == b.matched && a.phase == b.phase &&
           a.missing == b.missing;
}

static sampler_status budget_reserve(void *state, size_t count)
{
    spl_builtin *builtin = state;
    bool has_room =
        spl_buffer_make_room(&builtin->data, &builtin->allocator, count, sizeof(spl_budget_change));
    return has_room ? SAMPLER_OK : SAMPLER_ERROR_NO_MEMORY;
}

static void budget_accept(void *state, sampler_token token)
{
    spl_budget *self = state;
    spl_budget_change change = {self->accepts++, self->progress};
    advance_budget(self, token);
    if (!same_progress(change.before, self->progress))
        spl_buffer_append(&self->builtin.data, &self->builtin.allocator, &change, sizeof change);
}

void spl_budget_accept_opening(void *state)
{
    spl_budget *self = state;
    spl_budget_change change = {self->accepts++, self->progress};
    enter_phase(self, SPL_BUDGET_COUNTING);
    spl_buffer_append(&self->builtin.data, &self->builtin.allocator, &change, sizeof change);
}

static void budget_rollback(void *state, size_t count)
{
    spl_budget *self = state;
    spl_buffer *log = &self->builtin.data;
    const spl_budget_change *changes = log->data;
    size_t kept = SPL_BUFFER_COUNT(log, spl_budget_change);
    while (kept > 0 && self->accepts - changes[kept - 1].accepts <= count)
        self->progress = changes[--kept].before;
    log->size = kept * sizeof *changes;
    self->accepts -= (uint32_t)count;
}

void spl_budget_withdraw(spl_budget *self)
{
    if (!self->is_withdrawn)
        self->former_budget = spl_value(self, SPL_BUDGET_TOKENS);
    self->is_withdrawn = true;
    self->builtin.values[SPL_BUDGET_TOKENS] = 0;
}

static void budget_reset(void *state)
{
    spl_budget *self = state;
    if (self->is_withdrawn)
        self->builtin.values[SPL_BUDGET_TOKENS] = self->former_budget;
    self->is_withdrawn = false;
    self->builtin.data.size = 0;
    self->accepts = 0;
    enter_phase(self,
                spl_value(self, SPL_BUDGET_STARTED) != 0 ? SPL_BUDGET_COUNTING : SPL_BUDGET_IDLE);
}

static sampler_status budget_set(void *state, const char *parameter, double value,
                                 sampler_error *error)
{
    spl_budget *self = state;
    sampler_status status = spl_builtin_set(state, parameter, value, error);
    if (status == SAMPLER_OK && strcmp(parameter, "budget") == 0)
        self->is_withdrawn = false;

    /* The first phase follows from the parameters, and an engine may learn them from the prompt. */
    if (status == SAMPLER_OK && self->accepts == 0)
        budget_reset(state);
    return status;
}

const spl_kind spl_reasoning_budget = {
    .vtable =
        {
            .name = "reasoning_budget",
            .sample = budget_sample,
            .reserve = budget_reserve,
            .accept = budget_accept,
            .rollback = budget_rollback,
            .reset = budget_reset,
            .set = budget_set,
        },
    .parameters = {{"budget", SPL_COUNT_OR_ALL, SPL_NO_DEFAULT}, {"started", SPL_BOOLEAN, false}},
    .lists =
        {
            [SPL_BUDGET_START] = {.type = &spl_token_list, .name = "start"},
            [SPL_BUDGET_END] = {.type = &spl_token_list, .name = "end", .required = true},
            [SPL_BUDGET_MESSAGE] = {.type = &spl_token_list, .name = "message"},
            [SPL_BUDGET_PARTIAL] = {.type = &spl_partial_list, .name = "partial"},
        },
    .state_size = sizeof(spl_budget),
};

sampler_stage *spl_budget_new(int32_t budget, const sampler_budget_options *options,
                              size_t vocab_size, const sampler_allocator *allocator,
                              sampler_error *error)
{
    sampler_budget_options given;
    if (spl_read_sized(&given, sizeof given, options, "reasoning_budget: options", error) !=
        SAMPLER_OK)
        return NULL;

    const double values[] = {[SPL_BUDGET_TOKENS] = budget, [SPL_BUDGET_STARTED] = given.started};
    const spl_items lists[SPL_MAX_LISTS] = {
        [SPL_BUDGET_START] = {.tokens = given.start.tokens, .count = given.start.count},
        [SPL_BUDGET_END] = {.tokens = given.end.tokens, .count = given.end.count},
        [SPL_BUDGET_MESSAGE] = {.tokens = given.message.tokens, .count = given.message.count},
    };
    sampler_stage *stage =
        spl_builtin_new(&spl_reasoning_budget, values, lists, vocab_size, allocator, error);
    if (!stage || !given.vocab)
        return stage;

    spl_builtin *builtin = stage->state;
    spl_list_home home = {&builtin->lists[SPL_BUDGET_PARTIAL], allocator, vocab_size};
    if (spl_partial_list_fill(home, given.vocab, error) == SAMPLER_OK)
        return stage;
    sampler_stage_free(stage);
    return NULL;
}
