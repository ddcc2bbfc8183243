/* The codecs of the samplers that have a kind. */
#include "base/fingerprint.h"
#include "base/text.h"
#include "chain/reasoning_stage.h"
#include "grammar/matcher.h"
#include "samplers/feedback.h"
#include "saving/codec.h"

/* ---- Parameters and lists ------------------------------------------------------------------- */

/* One at its default is left out, as one that a later release adds will be. */
static void mix_parameter(uint64_t *hash, const spl_parameter *parameter, double value)
{
    if (value == parameter->fallback || value == (double)(float)parameter->fallback)
        return;
    uint64_t bits = 0;
    if (value != 0)
        memcpy(&bits, &value, sizeof bits);
    spl_mix_text(hash, spl_text_of(parameter->name));
    spl_mix_word(hash, (uint32_t)bits);
    spl_mix_word(hash, (uint32_t)(bits >> 32));
}

typedef struct list_mixer {
    uint64_t hash;
    bool has_amounts;
} list_mixer;

static void mix_list_item(void *context, sampler_sequence item)
{
    list_mixer *mixer = context;
    spl_mix_word(&mixer->hash, (uint32_t)item.count);
    for (size_t i = 0; i < item.count; i++)
        spl_mix_word(&mixer->hash, (uint32_t)item.tokens[i]);
    spl_mix_word(&mixer->hash, mixer->has_amounts ? spl_float_bits(item.amount) : 0);
}

static void mix_arguments(const spl_builtin *builtin, uint64_t *hash)
{
    const spl_kind *kind = builtin->kind;
    for (size_t i = 0; i < spl_kind_parameter_count(kind); i++)
        mix_parameter(hash, &kind->parameters[i], builtin->values[i]);
    for (size_t i = 0; i < spl_kind_list_count(kind); i++) {
        const spl_list_parameter *list = &kind->lists[i];
        list_mixer mixer = {SPL_BLANK_FINGERPRINT, list->type->has_amounts};
        list->type->visit(&builtin->lists[i], builtin->vocab_size,
                          (spl_item_visitor){mix_list_item, &mixer});
        if (mixer.hash != SPL_BLANK_FINGERPRINT)
            spl_mix_field(hash, list->name ? list->name : "", mixer.hash);
    }
}

static void mix_builtin(const sampler_stage *stage, uint64_t *hash)
{
    mix_arguments(stage->state, hash);
}

const spl_codec spl_plain_codec = {.mix = mix_builtin, .difference = "other parameters"};

/* ---- Mirostat and adaptive-p ---------------------------------------------------------------- */

static void save_feedback(const sampler_stage *stage, spl_extent extent, spl_saver *saver)
{
    const spl_feedback *feedback = stage->state;
    const double *past = feedback->builtin.data.data;
    size_t count = SPL_BUFFER_COUNT(&feedback->builtin.data, double);
    for (size_t i = count - extent.undoable; i < count; i++)
        spl_save_real(saver, past[i]);
    spl_save_real(saver, feedback->value);
    spl_save_token(saver, feedback->drawn);
    spl_save_real(saver, feedback->drawn == SAMPLER_NO_TOKEN ? 0 : feedback->observed);
}

static void load_feedback(sampler_stage *clone, spl_extent extent, spl_loader *loader)
{
    spl_feedback *feedback = clone->state;
    spl_buffer *past = &feedback->builtin.data;
    if (!spl_require_memory(loader, spl_buffer_resize(past, &feedback->builtin.allocator,
                                                      extent.undoable, sizeof(double))))
        return;
    for (size_t i = 0; i < extent.undoable; i++)
        ((double *)past->data)[i] = spl_load_real(loader);
    feedback->value = spl_load_real(loader);
    feedback->drawn = spl_load_token(loader, SAMPLER_NO_TOKEN, extent.vocab_size);
    feedback->observed = spl_load_real(loader);

    /* So that learning from it leaves the value finite. */
    spl_require_sound(loader, fabs(feedback->observed) <= (double)FLT_MAX);
}

const spl_codec spl_feedback_codec = {.mix = mix_builtin,
                                      .difference = "other parameters",
                                      .save = save_feedback,
                                      .load = load_feedback};

/* ---- The reasoning budget ------------------------------------------------------------------- */

/*
 * Its past is saved as *spans*, oldest first: a progress, and the accepts that left it as it was.
 * One more accept leads from each span to the next, and together they reach back as far as a
 * rollback can.
 */
enum { SPAN_BYTES = 3 * SPL_NUMBER_BYTES + 2 };

static const sampler_vocab *vocab_of_budget(const sampler_stage *stage)
{
    const sampler_matcher *guide = spl_budget_guide(stage);
    return guide ? guide->grammar->vocab : NULL;
}

/* What the library itself does to the parameters is state: a withdrawal, or a prefill's start. */
static void mix_budget(const sampler_stage *stage, uint64_t *hash)
{
    const spl_budget *budget = spl_budget_of(stage);
    const sampler_matcher *guide = spl_budget_guide(stage);
    spl_builtin given = budget->builtin;
    if (budget->is_withdrawn)
        given.values[SPL_BUDGET_TOKENS] = budget->former_budget;
    if (guide)
        given.values[SPL_BUDGET_STARTED] = false;
    mix_arguments(&given, hash);
    spl_mix_field(hash, "grammar", guide ? guide->grammar->fingerprint : 0);
}

/* `first` and `last` are the numbers of accepts between which the progress held. */
static void save_span(spl_saver *saver, spl_budget_progress progress, uint32_t first, uint32_t last)
{
    spl_save_number(saver, last - first);
    spl_save_byte(saver, progress.phase);
    spl_save_number(saver, last - progress.since);
    spl_save_number(saver, progress.matched);
    spl_save_byte(saver, progress.missing);
}

static void save_budget(const sampler_stage *stage, spl_extent extent, spl_saver *saver)
{
    const spl_budget *budget = spl_budget_of(stage);
    const spl_budget_change *changes = budget->builtin.data.data;
    size_t count = SPL_BUFFER_COUNT(&budget->builtin.data, spl_budget_change);
    size_t oldest = count;
    while (oldest > 0 && budget->accepts - changes[oldest - 1].accepts <= extent.undoable)
        oldest--;

    uint32_t first = budget->accepts - (uint32_t)extent.undoable;
    spl_save_byte(saver, budget->is_withdrawn);
    spl_save_byte(saver, first != 0);
    spl_save_number(saver, count - oldest + 1);
    for (size_t i = oldest; i < count; i++) {
        save_span(saver, changes[i].before, first, changes[i].accepts);
        first = changes[i].accepts + 1;
    }
    save_span(saver, budget->progress, first, budget->accepts);

    const sampler_matcher *guide = spl_budget_guide(stage);
    if (guide) {
        spl_save_byte(saver, spl_value(budget, SPL_BUDGET_STARTED) != 0);
        spl_save_matcher(guide, saver);
    }
}

static size_t budget_list_length(const spl_budget *budget, size_t list)
{
    return spl_listed_tokens(spl_list(budget, list)).count;
}

/* Moves the budget to the span's end. Lists are indexed by its numbers, so those must fit. */
static void load_span(spl_budget *budget, size_t most_accepts, spl_loader *loader)
{
    size_t length = spl_load_size(loader, most_accepts);
    uint8_t phase = spl_load_byte(loader, SPL_BUDGET_FORCING);
    size_t end_length = budget_list_length(budget, SPL_BUDGET_END);
    size_t forced_length = budget_list_length(budget, SPL_BUDGET_MESSAGE) + end_length;
    size_t marker_length =
        phase == SPL_BUDGET_IDLE ? budget_list_length(budget, SPL_BUDGET_START) : end_length;

    size_t in_phase =
        spl_load_size(loader, phase == SPL_BUDGET_FORCING ? forced_length - 1 : UINT32_MAX);
    spl_require_sound(loader, in_phase >= length);
    budget->accepts += (uint32_t)length;
    budget->progress.phase = phase;
    budget->progress.since = budget->accepts - (uint32_t)in_phase;
    budget->progress.matched = (uint32_t)spl_load_size(loader, spl_max(marker_length, 1) - 1);
    budget->progress.missing = spl_load_byte(loader, SPL_MAX_CONTINUATION);
}

static void load_budget(sampler_stage *clone, spl_extent extent, spl_loader *loader)
{
    spl_budget *budget = spl_budget_of(clone);
    spl_builtin *builtin = &budget->builtin;
    clone->vtable.reset(clone->state);
    if (spl_load_flag(loader))
        spl_budget_withdraw(budget);

    /* Of the accepts that cannot be undone, it only matters whether there were any. */
    budget->accepts = spl_load_flag(loader);
    size_t last = budget->accepts + extent.undoable;
    size_t spans = spl_load_count(loader, SPAN_BYTES);
    load_span(budget, extent.undoable, loader);
    for (size_t i = 1; i < spans && spl_require_sound(loader, budget->accepts < last); i++) {
        spl_budget_change change = {budget->accepts++, budget->progress};
        spl_require_memory(
            loader, spl_buffer_append(&builtin->data, &builtin->allocator, &change, sizeof change));
        load_span(budget, last - budget->accepts, loader);
    }
    spl_require_sound(loader, spans > 0 && budget->accepts == last);

    sampler_matcher *guide = spl_budget_guide(clone);
    if (guide) {
        builtin->values[SPL_BUDGET_STARTED] = spl_load_flag(loader);
        spl_load_matcher(guide, extent, loader);
    }
}

const spl_codec spl_budget_codec = {
    vocab_of_budget, mix_budget, "other parameters or another grammar", save_budget, load_budget};
