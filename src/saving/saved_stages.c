/*
 * Loading walks the chain's stages and reads a record for each, so the bytes decide nothing about
 * the depth or the sort of what is read. A state is loaded into a clone, and copied from there once
 * all are sound. So a failure changes nothing, and pointers to stages and matchers stay valid.
 */
#include "saving/saved_stages.h"

#include "base/error.h"
#include "base/fingerprint.h"
#include "base/text.h"
#include "chain/healing_stage.h"
#include "chain/phrase_stage.h"
#include "chain/reasoning_stage.h"
#include "samplers/feedback.h"

/* ---- What a stage was made from ------------------------------------------------------------- */

static void mix_protected_tokens(const sampler_stage *stage, uint64_t *hash)
{
    const spl_buffer *list = &spl_group_of(stage)->protected_tokens;
    const spl_protected_token *tokens = list->data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(list, spl_protected_token); i++)
        spl_mix_field(hash, "token", (uint64_t)tokens[i].token + 1);
}

/* A stage whose codec has no `save` takes part through its vtable. */
static const spl_codec *codec_of(const sampler_stage *stage)
{
    static const spl_codec group = {.mix = mix_protected_tokens, .difference = "other tokens"};
    static const spl_codec name_only = {0};
    if (spl_group_of(stage))
        return &group;
    if (spl_stage_is_grammar(stage))
        return &spl_grammar_codec;
    if (spl_budget_of(stage))
        return &spl_budget_codec;
    if (spl_healing_of(stage))
        return &spl_healing_codec;
    if (spl_phrase_stage_of(stage))
        return &spl_phrase_codec;
    if (stage->vtable.rollback == spl_feedback_rollback)
        return &spl_feedback_codec;
    return spl_builtin_of(stage) ? &spl_plain_codec : &name_only;
}

static const sampler_vocab *vocab_of_stage(const sampler_stage *stage)
{
    const spl_codec *codec = codec_of(stage);
    return codec->vocab ? codec->vocab(stage) : NULL;
}

uint64_t spl_vocab_fingerprint(const sampler_vocab *vocab)
{
    if (!vocab)
        return 0;
    sampler_vocab *shared = vocab->self;
    spl_lock_take(&shared->lock);
    uint64_t hash = shared->fingerprint;
    spl_lock_give(&shared->lock);
    if (hash != 0)
        return hash;

    hash = SPL_BLANK_FINGERPRINT;
    for (sampler_token token = 0; (size_t)token < vocab->count; token++) {
        sampler_piece piece = spl_vocab_piece(vocab, token);
        spl_mix_text(&hash, (sampler_text){piece.bytes, piece.length});
        spl_mix_word(&hash, piece.flags);
    }
    spl_lock_take(&shared->lock);
    shared->fingerprint = hash;
    spl_lock_give(&shared->lock);
    return hash;
}

static uint64_t stage_fingerprint(const sampler_stage *stage)
{
    const spl_codec *codec = codec_of(stage);
    uint64_t hash = SPL_BLANK_FINGERPRINT;
    if (codec->mix)
        codec->mix(stage, &hash);
    return hash;
}

/* Whether the vtable saves and loads the stage. It fails if that is needed, and cannot be done. */
static bool saves_itself(const sampler_stage *stage, sampler_error *error)
{
    const sampler_vtable *vtable = &stage->vtable;
    if (vtable->save && vtable->load)
        return true;
    if ((vtable->accept || vtable->save || vtable->load) && error->status == SAMPLER_OK)
        spl_fail(error, SAMPLER_ERROR_UNSUPPORTED, "%.60s keeps state and has no %s", vtable->name,
                 vtable->save ? "load" : "save");
    return false;
}

/* ---- Saving --------------------------------------------------------------------------------- */

static void save_own_state(const sampler_stage *stage, spl_saver *saver)
{
    size_t room = saver->capacity - spl_min(saver->length, saver->capacity);
    uint8_t *bytes = room > 0 ? saver->bytes + saver->length : NULL;
    spl_saver_advance(saver, stage->vtable.save(stage->state, bytes, room));
}

static void save_records(const spl_group *group, spl_extent extent, spl_saver *saver)
{
    spl_save_number(saver, spl_group_length(group));
    for (size_t i = 0; i < spl_group_length(group); i++) {
        const sampler_stage *stage = spl_group_at(group, i);
        spl_save_text(saver, spl_text_of(stage->vtable.name));
        spl_save_number(saver, saver->bytes ? spl_vocab_fingerprint(vocab_of_stage(stage)) : 0);
        spl_save_number(saver, saver->bytes ? stage_fingerprint(stage) : 0);

        size_t start = spl_begin_section(saver);
        const spl_codec *codec = codec_of(stage);
        if (spl_group_of(stage))
            save_records(spl_group_of(stage), extent, saver);
        else if (codec->save)
            codec->save(stage, extent, saver);
        else if (saves_itself(stage, saver->error))
            save_own_state(stage, saver);
        spl_end_section(saver, start);
    }
}

void spl_save_stages(const sampler_chain *chain, spl_saver *saver)
{
    spl_extent extent = {chain->vocab_size, chain->values.undoable};
    save_records(spl_group_of(chain->body), extent, saver);
}

/* ---- Loading -------------------------------------------------------------------------------- */

typedef struct stage_record {
    sampler_text name;
    uint64_t vocab, fingerprint;
    sampler_text state;
} stage_record;

/* A clone that has the state or, for a stage that loads itself, its bytes. */
typedef struct loaded_state {
    sampler_stage *stage;
    sampler_stage *clone;
    sampler_text bytes;
} loaded_state;

static stage_record load_record(spl_loader *loader)
{
    stage_record record = {.name = spl_load_text(loader)};
    record.vocab = spl_load_number(loader);
    record.fingerprint = spl_load_number(loader);
    record.state = spl_load_text(loader);
    return record;
}

static sampler_status load_own_state(const loaded_state *state, size_t undoable, bool commit,
                                     sampler_error *error)
{
    const sampler_stage *stage = state->stage;
    sampler_error report = {0};
    sampler_status status = stage->vtable.load(stage->state, state->bytes.bytes,
                                               state->bytes.length, undoable, commit, &report);
    return spl_stage_blame(stage, status, &report, error);
}

/* False after a failure, which names the stage. */
static bool blame_loading(const sampler_stage *stage, spl_loader *loader)
{
    if (!spl_loader_ok(loader))
        spl_error_prefix(loader->error, "%.60s: ", stage->vtable.name);
    return spl_loader_ok(loader);
}

static bool matches_record(const sampler_stage *stage, const stage_record *record,
                           spl_loader *loader)
{
    if (!spl_loader_ok(loader))
        return false;
    if (!spl_text_is(record->name, stage->vtable.name)) {
        spl_fail(loader->error, SAMPLER_ERROR_INVALID,
                 "the bytes were saved with other stages: %.*s in the place of %.60s",
                 (int)spl_min(record->name.length, 60), record->name.bytes, stage->vtable.name);
        return false;
    }
    const char *difference = codec_of(stage)->difference;
    uint64_t vocab = spl_vocab_fingerprint(vocab_of_stage(stage));
    spl_require_same(loader, (record->vocab == 0) == (vocab == 0), "another stage of that name");
    spl_require_same(loader, record->vocab == vocab, "another vocabulary");
    spl_require_same(loader, record->fingerprint == stage_fingerprint(stage),
                     difference ? difference : "another stage of that name");
    return blame_loading(stage, loader);
}

static void load_clone(loaded_state *state, const spl_codec *codec, spl_extent extent,
                       spl_loader *loader)
{
    sampler_stage *stage = state->stage;
    state->clone = spl_stage_clone(stage, &stage->allocator);
    if (spl_require_memory(loader, state->clone != NULL))
        codec->load(state->clone, extent, loader);
    if (spl_require_sound(loader, loader->rest.length == 0))
        spl_require_memory(loader, spl_stage_copy(stage, state->clone, false) == SAMPLER_OK);
    blame_loading(stage, loader);
}

static void load_state(spl_loaded_stages *loaded, sampler_stage *stage, spl_loader *loader)
{
    loaded_state state = {stage, .bytes = loader->rest};
    const spl_codec *codec = codec_of(stage);
    if (codec->load) {
        load_clone(&state, codec, loaded->extent, loader);
    } else if (saves_itself(stage, loader->error)) {
        load_own_state(&state, loaded->extent.undoable, false, loader->error);
    } else {
        if (spl_loader_ok(loader) &&
            !spl_require_same(loader, loader->rest.length == 0, "a stage that has state"))
            blame_loading(stage, loader);
        return;
    }
    if (!spl_buffer_append(&loaded->states, &loaded->chain->allocator, &state, sizeof state)) {
        spl_require_memory(loader, false);
        sampler_stage_free(state.clone);
    }
}

static bool has_stage_count(spl_loader *loader, size_t saved, size_t present)
{
    if (saved != present && spl_loader_ok(loader))
        spl_fail(loader->error, SAMPLER_ERROR_INVALID,
                 "the bytes were saved with other stages: %zu in the place of %zu", saved, present);
    return spl_loader_ok(loader);
}

/* Reads a record for each of the group's stages from `first` on. */
static void load_records(spl_loaded_stages *loaded, const spl_group *group, size_t first,
                         spl_loader *loader)
{
    for (size_t i = first; i < spl_group_length(group); i++) {
        sampler_stage *stage = spl_group_at(group, i);
        stage_record record = load_record(loader);
        if (!matches_record(stage, &record, loader))
            return;
        spl_loader state = {record.state, loader->error};
        const spl_group *inner = spl_group_of(stage);
        if (!inner) {
            load_state(loaded, stage, &state);
        } else if (has_stage_count(&state, spl_load_size(&state, SAMPLER_MAX_STAGES),
                                   spl_group_length(inner))) {
            load_records(loaded, inner, 0, &state);
            spl_require_sound(&state, state.rest.length == 0);
        }
    }
}

/* ---- The stage that healing puts first, which a new chain does not have yet ------------------ */

static bool has_vocab(const sampler_stage *stage, const void *unused)
{
    (void)unused;
    return vocab_of_stage(stage) != NULL;
}

static void load_missing_healing(spl_loaded_stages *loaded, spl_loader *loader)
{
    const sampler_chain *chain = loaded->chain;
    const sampler_stage *lender = spl_stage_search(spl_group_of(chain->body), has_vocab, NULL);
    const sampler_vocab *vocab = lender ? vocab_of_stage(lender) : loaded->vocab;
    if (!spl_require_same(loader, vocab != NULL,
                          "a healed prompt, which needs a vocabulary: call sampler_chain_heal "
                          "first, with any prompt"))
        return;
    loaded->healing = spl_healing_new(vocab, &chain->allocator, loader->error);
    stage_record record = load_record(loader);
    if (loaded->healing && matches_record(loaded->healing, &record, loader))
        load_state(loaded, loaded->healing, &(spl_loader){record.state, loader->error});
}

static bool is_at_healing_record(spl_loader loader)
{
    stage_record record = load_record(&loader);
    return spl_text_is(record.name, "healing") && record.vocab != 0;
}

void spl_load_stages(spl_loaded_stages *loaded, spl_loader *loader)
{
    const spl_group *body = spl_group_of(loaded->chain->body);
    size_t count = spl_load_size(loader, SAMPLER_MAX_STAGES);
    bool was_healed = count > 0 && is_at_healing_record(*loader);
    bool is_healed = spl_group_length(body) > 0 && spl_healing_of(spl_group_at(body, 0));
    if (!has_stage_count(loader, count - was_healed, spl_group_length(body) - is_healed))
        return;
    if (was_healed && !is_healed)
        load_missing_healing(loaded, loader);
    loaded->drops_healing = is_healed && !was_healed;
    load_records(loaded, body, loaded->drops_healing, loader);
}

/* ---- Committing ----------------------------------------------------------------------------- */

sampler_status spl_commit_stages(spl_loaded_stages *loaded, sampler_error *error)
{
    sampler_stage *body = loaded->chain->body;
    if (loaded->healing && spl_group_insert(body, 0, loaded->healing, error) != SAMPLER_OK)
        return error->status;
    if (loaded->drops_healing)
        sampler_stage_free(spl_group_take(body, 0));

    const loaded_state *states = loaded->states.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&loaded->states, loaded_state); i++) {
        if (states[i].clone)
            spl_stage_copy(states[i].stage, states[i].clone, true);
        else
            load_own_state(&states[i], loaded->extent.undoable, true, NULL);
    }
    return SAMPLER_OK;
}

void spl_loaded_stages_free(spl_loaded_stages *loaded)
{
    const loaded_state *states = loaded->states.data;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&loaded->states, loaded_state); i++)
        sampler_stage_free(states[i].clone);
    spl_buffer_free(&loaded->states, &loaded->chain->allocator);
    sampler_stage_free(loaded->healing); /* which does nothing once the chain owns it */
}
