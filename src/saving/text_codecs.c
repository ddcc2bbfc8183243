/* The codecs of the stages that follow the output's bytes without a grammar. */
#include "base/fingerprint.h"
#include "chain/healing_stage.h"
#include "chain/phrase_stage.h"
#include "saving/codec.h"

/* ---- Healing -------------------------------------------------------------------------------- */

static const sampler_vocab *vocab_of_healing(const sampler_stage *stage)
{
    return spl_healing_of(stage)->vocab;
}

/* Each written byte has the age of its accept. Those beyond a rollback's reach share one age. */
static void save_healing(const sampler_stage *stage, spl_extent extent, spl_saver *saver)
{
    const spl_healing_progress *progress = &spl_healing_of(stage)->progress;
    spl_save_text(saver, spl_tail_text(&progress->healed));
    spl_save_number(saver, progress->written);
    for (size_t i = 0; i < progress->written; i++)
        spl_save_number(
            saver, spl_min(progress->accepts - progress->accepts_before[i], extent.undoable + 1));
}

static void load_healing(sampler_stage *clone, spl_extent extent, spl_loader *loader)
{
    spl_healing_progress *progress = &spl_healing_of(clone)->progress;
    sampler_text healed = spl_load_text(loader);
    if (!spl_require_sound(loader, healed.length <= SPL_TAIL_BYTES))
        return;
    *progress =
        (spl_healing_progress){.healed.length = healed.length, .accepts = extent.undoable + 1};
    memcpy(progress->healed.bytes, healed.bytes, healed.length);

    progress->written = spl_load_size(loader, healed.length);
    size_t age = progress->accepts;
    for (size_t i = 0; i < progress->written; i++) {
        age = spl_load_size(loader, age);
        progress->accepts_before[i] = progress->accepts - age;
    }
    spl_require_sound(loader, age > 0);
}

const spl_codec spl_healing_codec = {
    .vocab = vocab_of_healing, .save = save_healing, .load = load_healing};

/* ---- Banned phrases ------------------------------------------------------------------------- */

static const sampler_vocab *vocab_of_phrases(const sampler_stage *stage)
{
    return spl_phrase_stage_of(stage)->table->vocab;
}

static void mix_phrases(const sampler_stage *stage, uint64_t *hash)
{
    const spl_phrase_stage *phrases = stage->state;
    spl_mix_field(hash, "phrases", phrases->table->phrases.fingerprint);
    spl_mix_field(hash, "rewinds", phrases->rewinds);
}

static void save_phrases(const sampler_stage *stage, spl_extent extent, spl_saver *saver)
{
    (void)extent;
    const spl_phrase_stage *phrases = stage->state;
    const spl_phrase_step *steps = phrases->steps.data;
    size_t step_count = SPL_BUFFER_COUNT(&phrases->steps, spl_phrase_step);
    spl_save_number(saver, step_count);
    for (size_t i = 0; i < step_count; i++)
        spl_save_token(saver, steps[i].token);

    const spl_placed_ban *bans = phrases->bans.data;
    size_t ban_count = SPL_BUFFER_COUNT(&phrases->bans, spl_placed_ban);
    spl_save_number(saver, ban_count);
    for (size_t i = 0; i < ban_count; i++) {
        spl_save_number(saver, bans[i].place);
        spl_save_token(saver, bans[i].token);
    }
}

/* A stage may have come from a chain with more tokens than this one, and takes any id. */
static void load_phrases(sampler_stage *clone, spl_extent extent, spl_loader *loader)
{
    spl_phrase_stage *phrases = clone->state;
    clone->vtable.reset(phrases);
    size_t step_count = spl_load_count(loader, SPL_TOKEN_BYTES);
    if (!spl_require_sound(loader, step_count >= extent.undoable) ||
        !spl_require_memory(loader, spl_stage_reserve(clone, step_count) == SAMPLER_OK))
        return;
    for (size_t i = 0; i < step_count; i++)
        spl_stage_commit(clone, spl_load_token(loader, 0, SAMPLER_MAX_VOCAB));

    size_t ban_count = spl_load_count(loader, SPL_NUMBER_BYTES + SPL_TOKEN_BYTES);
    if (!spl_require_memory(loader, spl_buffer_resize(&phrases->bans, &phrases->allocator,
                                                      ban_count, sizeof(spl_placed_ban))))
        return;
    spl_placed_ban *bans = phrases->bans.data;
    for (size_t i = 0; i < ban_count; i++) {
        bans[i].place = spl_load_size(loader, step_count);
        bans[i].token = spl_load_token(loader, 0, SAMPLER_MAX_VOCAB);
        spl_require_sound(loader, i == 0 || bans[i].place >= bans[i - 1].place);
    }
}

const spl_codec spl_phrase_codec = {vocab_of_phrases, mix_phrases, "other phrases", save_phrases,
                                    load_phrases};
