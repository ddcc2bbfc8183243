#include "saving/saved_chain.h"

#include "base/error.h"
#include "saving/envelope.h"
#include "vocab/tail.h"

/* ---- Saving --------------------------------------------------------------------------------- */

static void save_history(const spl_history *history, spl_saver *saver)
{
    spl_save_number(saver, history->count);
    for (size_t i = 0; i < history->count; i++) {
        spl_save_token(saver, history->tokens[i]);
        spl_save_byte(saver, history->is_prompt[i]);
    }
}

static void save_chain_values(const spl_chain_values *values, spl_saver *saver)
{
    spl_save_number(saver, values->seed);
    spl_save_number(saver, values->position);
    spl_save_number(saver, values->attempt);
    spl_save_number(saver, values->undoable);
    spl_save_byte(saver, values->has_drawn);
    spl_save_byte(saver, (uint8_t)values->row_flags);
    spl_save_byte(saver, values->strict);
    spl_save_byte(saver, values->review != NULL);
    spl_save_byte(saver, values->is_healed);
    spl_save_number(saver, values->healed_length);
    spl_save_byte(saver, values->knows_end_tokens);
}

void spl_save_chain(const void *object, spl_saver *saver)
{
    const sampler_chain *chain = object;
    spl_save_number(saver, chain->vocab_size);
    save_history(&chain->history, saver);
    save_chain_values(&chain->values, saver);
    spl_save_tokens(saver, &chain->end_tokens);
    spl_save_text(saver, spl_buffer_text(&chain->prefill));
    spl_save_byte(saver, chain->transcript.is_kept);
    spl_save_tokens(saver, &chain->transcript.tokens);
    spl_save_stages(chain, saver);
}

sampler_status sampler_chain_save(const sampler_chain *chain, void *bytes, size_t capacity,
                                  size_t *length)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;

    /* A failure changes the message, as in any call. */
    sampler_error *error = (sampler_error *)&chain->error;
    return spl_seal((spl_contents){SPL_SAVED_CHAIN, chain, spl_save_chain}, bytes, capacity, length,
                    error);
}

/* ---- Loading -------------------------------------------------------------------------------- */

static void load_history(sampler_chain *sequence, spl_loader *loader)
{
    spl_history *history = &sequence->history;
    size_t count = spl_load_count(loader, SPL_TOKEN_BYTES + 1);
    if (!spl_loader_ok(loader) ||
        spl_history_reserve(history, &sequence->allocator, count, loader->error) != SAMPLER_OK)
        return;
    while (history->count < count) {
        spl_history_append(history, spl_load_token(loader, INT32_MIN, sequence->vocab_size));
        history->is_prompt[history->count - 1] = spl_load_flag(loader);
    }
}

static void load_chain_values(spl_chain_values *values, size_t history_length, spl_loader *loader)
{
    values->seed = spl_load_number(loader);
    values->position = spl_load_number(loader);
    values->attempt = spl_load_number(loader);
    values->undoable = spl_load_size(loader, history_length);
    values->has_drawn = spl_load_flag(loader);
    values->row_flags = spl_load_byte(loader, SAMPLER_ROW_NAN | SAMPLER_ROW_INFINITY);
    values->strict = spl_load_flag(loader);
    values->review = spl_load_flag(loader) ? spl_review_for_ending : NULL;
    values->is_healed = spl_load_flag(loader);
    values->healed_length = spl_load_size(loader, SPL_TAIL_BYTES);
    values->knows_end_tokens = spl_load_flag(loader);
    spl_require_sound(loader, values->undoable <= values->position);
}

static void load_sequence(sampler_chain *sequence, spl_loader *loader)
{
    const sampler_allocator *allocator = &sequence->allocator;
    spl_transcript *transcript = &sequence->transcript;
    load_history(sequence, loader);
    load_chain_values(&sequence->values, sequence->history.count, loader);
    spl_load_tokens(loader, sequence->vocab_size, &sequence->end_tokens, allocator);
    sampler_text prefill = spl_load_text(loader);
    spl_require_memory(
        loader, spl_buffer_append(&sequence->prefill, allocator, prefill.bytes, prefill.length));
    transcript->is_kept = spl_load_flag(loader);
    spl_load_tokens(loader, sequence->vocab_size, &transcript->tokens, allocator);
    spl_require_sound(loader, transcript->is_kept || transcript->tokens.size == 0);
}

spl_loaded_chain spl_load_chain(sampler_chain *chain, const sampler_vocab *vocab,
                                spl_loader *loader)
{
    spl_loaded_chain loaded = {.stages = {.chain = chain, .vocab = vocab}};
    size_t vocab_size = spl_load_size(loader, SAMPLER_MAX_VOCAB);
    if (spl_loader_ok(loader) && vocab_size != chain->vocab_size)
        spl_fail(loader->error, SAMPLER_ERROR_INVALID,
                 "the bytes were saved with another vocabulary: %zu tokens in the place of %zu",
                 vocab_size, chain->vocab_size);
    if (spl_loader_ok(loader))
        loaded.sequence =
            sampler_chain_new_with(vocab_size, 0, NULL, &chain->allocator, loader->error);
    if (!loaded.sequence)
        return loaded;

    loaded.sequence->values.kernels = chain->values.kernels;
    load_sequence(loaded.sequence, loader);
    loaded.stages.extent = (spl_extent){vocab_size, loaded.sequence->values.undoable};
    spl_load_stages(&loaded.stages, loader);
    return loaded;
}

static sampler_status commit_chain(spl_loaded_chain *loaded)
{
    sampler_chain *chain = loaded->stages.chain;
    if (spl_chain_copy_sequence(chain, loaded->sequence, false) != SAMPLER_OK ||
        spl_commit_stages(&loaded->stages, &chain->error) != SAMPLER_OK)
        return chain->error.status;
    return spl_chain_copy_sequence(chain, loaded->sequence, true);
}

sampler_status spl_finish_loading(spl_loaded_chain *loaded, spl_loader *loader)
{
    sampler_status status;
    if (spl_require_sound(loader, loader->rest.length == 0)) {
        status = commit_chain(loaded);
    } else {
        loaded->stages.chain->error = *loader->error;
        status = loader->error->status;
    }
    spl_loaded_stages_free(&loaded->stages);
    sampler_chain_free(loaded->sequence);
    return status;
}

sampler_status sampler_chain_load(sampler_chain *chain, const void *bytes, size_t length)
{
    if (!chain)
        return SAMPLER_ERROR_INVALID;
    sampler_error failure = {0};
    spl_loader loader = spl_unseal(SPL_SAVED_CHAIN, bytes, length, &failure);
    spl_loaded_chain loaded = spl_load_chain(chain, NULL, &loader);
    return spl_finish_loading(&loaded, &loader);
}
