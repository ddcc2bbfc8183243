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

enum { BUDGET_TOKENS, BUDGET_STARTED };

typedef enum budget_phase { BUDGET_IDLE, BUDGET_COUNTING, BUDGET_FORCING } budget_phase;

/*
 * The length of a phase is worked out from `since`, and not counted here. So most tokens leave this
 * as it is, and need no entry in the log.
 */
typedef struct budget_progress {
    uint32_t since;   /* the number of accepts when the phase began */
    uint32_t matched; /* tokens of the marker that would end the phase */
    uint8_t phase;
    uint8_t missing; /* bytes of an unfinished character */
} budget_progress;

typedef struct budget_change {
    uint32_t accepts; /* before the one that changed the progress */
    budget_progress before;
} budget_change;

typedef struct budget_state {
    spl_builtin builtin; /* its data is the changes, for rollback */
    uint32_t accepts;    /* only differences matter, so it may wrap */
    budget_progress progress;
} budget_state;

static sampler_sequence budget_list(const budget_state *self, size_t list)
{
    return spl_listed_tokens(spl_list(self, list));
}

static uint32_t accepts_in_phase(const budget_state *self)
{
    return self->accepts - self->progress.since;
}

static void enter_phase(budget_state *self, budget_phase phase)
{
    if (phase == BUDGET_COUNTING && spl_value(self, BUDGET_TOKENS) == 0)
        phase = BUDGET_FORCING;
    self->progress = (budget_progress){.since = self->accepts, .phase = (uint8_t)phase};
}

sampler_token spl_budget_next_token(const void *state)
{
    const budget_state *self = state;
    if (self->progress.phase != BUDGET_FORCING || spl_value(self, BUDGET_TOKENS) < 0)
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
static bool match_marker(budget_progress *progress, sampler_sequence marker, sampler_token token)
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

static void count_against_budget(budget_state *self, sampler_token token)
{
    double budget = spl_value(self, BUDGET_TOKENS);
    double left = budget - accepts_in_phase(self);

    /* A character that starts any earlier is whole by the time the budget runs out. */
    bool may_cut_soon = budget >= 0 && left < SPL_MAX_CONTINUATION;
    const spl_buffer *partial = spl_list(self, SPL_BUDGET_PARTIAL);
    int missing = may_cut_soon ? spl_missing_after(partial, token, self->progress.missing) : 0;
    self->progress.missing = (uint8_t)missing;
    if (may_cut_soon && left <= 0 && missing == 0)
        enter_phase(self, BUDGET_FORCING);
}

static void advance_budget(budget_state *self, sampler_token token)
{
    sampler_sequence end = budget_list(self, SPL_BUDGET_END);
    switch (self->progress.phase) {
    case BUDGET_IDLE:
        if (match_marker(&self->progress, budget_list(self, SPL_BUDGET_START), token))
            enter_phase(self, BUDGET_COUNTING);
        break;
    case BUDGET_COUNTING:
        if (match_marker(&self->progress, end, token))
            enter_phase(self, BUDGET_IDLE);
        else
            count_against_budget(self, token);
        break;
    default:
        if (accepts_in_phase(self) == budget_list(self, SPL_BUDGET_MESSAGE).count + end.count)
            enter_phase(self, BUDGET_IDLE);
        break;
    }
}

static bool same_progress(budget_progress a, budget_progress b)
{
    return a.since == b.since && a.matched == b.matched && a.phase == b.phase &&
           a.missing == b.missing;
}

static sampler_status budget_reserve(void *state, size_t count)
{
    spl_builtin *builtin = state;
    size_t size = builtin->data.size + count * sizeof(budget_change);
    bool has_room = count <= SIZE_MAX / 2 / sizeof(budget_change) &&
                    spl_buffer_reserve(&builtin->data, &builtin->allocator, size);
    return has_room ? SAMPLER_OK : SAMPLER_ERROR_NO_MEMORY;
}

static void budget_accept(void *state, sampler_token token)
{
    budget_state *self = state;
    budget_change change = {self->accepts++, self->progress};
    advance_budget(self, token);
    if (!same_progress(change.before, self->progress))
        spl_buffer_append(&self->builtin.data, &self->builtin.allocator, &change, sizeof change);
}

void spl_budget_accept_opening(void *state)
{
    budget_state *self = state;
    budget_change change = {self->accepts++, self->progress};
    enter_phase(self, BUDGET_COUNTING);
    spl_buffer_append(&self->builtin.data, &self->builtin.allocator, &change, sizeof change);
}

static void budget_rollback(void *state, size_t count)
{
    budget_state *self = state;
    spl_buffer *log = &self->builtin.data;
    const budget_change *changes = log->data;
    size_t kept = SPL_BUFFER_COUNT(log, budget_change);
    while (kept > 0 && self->accepts - changes[kept - 1].accepts <= count)
        self->progress = changes[--kept].before;
    log->size = kept * sizeof *changes;
    self->accepts -= (uint32_t)count;
}

static void budget_reset(void *state)
{
    budget_state *self = state;
    self->builtin.data.size = 0;
    self->accepts = 0;
    enter_phase(self, spl_value(self, BUDGET_STARTED) != 0 ? BUDGET_COUNTING : BUDGET_IDLE);
}

static sampler_status budget_set(void *state, const char *parameter, double value,
                                 sampler_error *error)
{
    /* The first phase follows from the parameters, and an engine may learn them from the prompt. */
    sampler_status status = spl_builtin_set(state, parameter, value, error);
    if (status == SAMPLER_OK && ((const budget_state *)state)->accepts == 0)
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
    .state_size = sizeof(budget_state),
};

sampler_stage *spl_budget_new(int32_t budget, const sampler_budget_options *options,
                              size_t vocab_size, const sampler_allocator *allocator,
                              sampler_error *error)
{
    sampler_budget_options given;
    if (spl_read_sized(&given, sizeof given, options, "reasoning_budget: options", error) !=
        SAMPLER_OK)
        return NULL;

    const double values[] = {[BUDGET_TOKENS] = budget, [BUDGET_STARTED] = given.started};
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
