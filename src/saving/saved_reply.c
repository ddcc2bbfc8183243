/*
 * A reply as bytes: its chain, and how far it has got. Nothing of the decoder or the parser is
 * saved. Loading reads the transcript again, and the events that this gives are left out up to the
 * number of bytes that had been reported. That number means the same however events are cut.
 */
#include "base/fingerprint.h"
#include "reply/next.h"
#include "saving/envelope.h"
#include "saving/saved_chain.h"

static uint64_t reply_fingerprint(const sampler_reply *reply)
{
    const spl_reply_settings *settings = &reply->settings;
    uint64_t hash = SPL_BLANK_FINGERPRINT;
    spl_mix_field(&hash, "flags", settings->flags);
    spl_mix_field(&hash, "max_tokens", settings->max_tokens + 1); /* so that no limit is 0 */
    spl_mix_field(&hash, "max_length", settings->max_length + 1);
    spl_mix_field(&hash, "min_tokens", settings->min_tokens);
    spl_mix_field(&hash, "stop", reply->decoder.stops.fingerprint);
    spl_mix_field(&hash, "keeps_stop", reply->decoder.keeps_stop);
    spl_mix_field(&hash, "min_pattern_size", reply->loops.shortest);
    spl_mix_field(&hash, "pattern_sizes", SPL_BUFFER_COUNT(&reply->loops.runs, uint32_t));
    spl_mix_field(&hash, "min_count", reply->loops.copies);
    spl_mix_field(&hash, "marks", settings->marks_fingerprint);
    return hash;
}

/* ---- Saving --------------------------------------------------------------------------------- */

static void save_reply(const void *object, spl_saver *saver)
{
    const sampler_reply *reply = object;
    const spl_transcript *transcript = &reply->chain->transcript;
    spl_reply_progress progress = {0};
    if (reply->restarts == transcript->restarts)
        progress = reply->progress;

    spl_save_number(saver, spl_vocab_fingerprint(reply->vocab));
    spl_save_number(saver, reply_fingerprint(reply));
    spl_save_chain(reply->chain, saver);
    spl_save_number(saver, transcript->seen);
    spl_save_number(saver, spl_min(progress.rewinder.cleared, transcript->seen));
    spl_save_number(saver, progress.read);
    spl_save_number(saver, progress.last_loop);
    spl_save_number(saver, progress.rewinder.rewinds);
    spl_save_number(saver, progress.reported);
    spl_save_byte(saver, (uint8_t)progress.finish);
    spl_save_byte(saver, progress.has_begun);
    spl_save_byte(saver, progress.has_read_end);
    spl_save_byte(saver, progress.has_budget);
    spl_save_byte(saver, progress.is_cut_off);
    spl_save_byte(saver, progress.is_ending);
}

sampler_status sampler_reply_save(const sampler_reply *reply, void *bytes, size_t capacity,
                                  size_t *length)
{
    if (!reply)
        return SAMPLER_ERROR_INVALID;
    return spl_seal((spl_contents){SPL_SAVED_REPLY, reply, save_reply}, bytes, capacity, length,
                    &reply->chain->error);
}

/* ---- Loading -------------------------------------------------------------------------------- */

static spl_reply_progress load_reply_progress(size_t seen, spl_loader *loader)
{
    spl_reply_progress saved = {.rewinder.cleared = spl_load_size(loader, seen)};
    saved.read = spl_load_size(loader, saved.rewinder.cleared);
    saved.last_loop = spl_load_size(loader, saved.read);
    saved.rewinder.rewinds = spl_load_size(loader, SIZE_MAX);
    saved.reported = spl_load_number(loader);
    saved.finish = spl_load_byte(loader, SAMPLER_FINISH_LOOP);
    saved.has_begun = spl_load_flag(loader);
    saved.has_read_end = spl_load_flag(loader);
    saved.has_budget = spl_load_flag(loader);
    saved.is_cut_off = spl_load_flag(loader);
    saved.is_ending = spl_load_flag(loader);
    spl_require_sound(loader, saved.has_begun || saved.read == 0);
    return saved;
}

/* Before a reply reads on or finishes, it has reported all that it could. */
static bool parse_reported_text(sampler_reply *reply, spl_loader *loader)
{
    sampler_event event = {.text = {"", 0}};
    return spl_require_sound(loader, reply->progress.finish == 0) &&
           spl_require_memory(loader, spl_reply_parse(reply, &event) == SAMPLER_OK) &&
           spl_require_sound(loader, event.kind == SAMPLER_EVENT_NONE);
}

/* What the last move gives is left to sampler_reply_next, since only some of it may be reported. */
static void read_output_again(sampler_reply *reply, const spl_reply_progress *saved,
                              spl_loader *loader)
{
    spl_reply_progress *progress = &reply->progress;
    spl_reply_start_over(reply);
    progress->rewinder = saved->rewinder;
    progress->reported = progress->repeated = saved->reported;
    progress->has_budget = saved->has_budget;
    progress->is_cut_off = saved->is_cut_off;
    progress->is_ending = saved->is_ending;

    if (saved->has_begun)
        spl_require_memory(loader, spl_reply_read_prefill(reply) == SAMPLER_OK);
    while (progress->read < saved->read && parse_reported_text(reply, loader)) {
        bool is_end = saved->has_read_end && progress->read + 1 == saved->read;
        spl_require_memory(loader, spl_reply_read_token(reply, is_end) == SAMPLER_OK);
        if (progress->read == saved->last_loop)
            spl_reply_forget_loop(reply);
    }

    bool is_cut = saved->finish == SAMPLER_FINISH_LENGTH || saved->finish == SAMPLER_FINISH_LOOP;
    if (is_cut && progress->finish == 0 && parse_reported_text(reply, loader))
        spl_reply_finish(reply, saved->finish);
    spl_require_sound(loader, progress->finish == saved->finish);
}

/* A clone of the reply, without a chain, that has read the loaded sequence. It may be NULL. */
static sampler_reply *load_reader(const sampler_reply *reply, sampler_chain *sequence, size_t seen,
                                  spl_loader *loader)
{
    spl_reply_progress saved = load_reply_progress(seen, loader);
    if (!spl_require_sound(loader, sequence && sequence->transcript.is_kept))
        return NULL;
    sampler_reply *reader = spl_reply_clone_alone(reply);
    if (!reader) {
        spl_require_memory(loader, false);
        return NULL;
    }
    reader->chain = sequence;
    read_output_again(reader, &saved, loader);
    reader->chain = NULL;
    return reader;
}

/* The reader gets what the reply had, to be freed with it. */
static void take_over_reader(sampler_reply *reply, sampler_reply *reader, size_t seen)
{
    sampler_chain *chain = reply->chain;
    sampler_reply former = *reply;
    *reply = *reader;
    *reader = former;
    reader->chain = NULL;
    reply->chain = chain;
    reply->restarts = chain->transcript.restarts;
    chain->transcript.seen = seen;
}

sampler_status sampler_reply_load(sampler_reply *reply, const void *bytes, size_t length)
{
    if (!reply)
        return SAMPLER_ERROR_INVALID;
    sampler_error failure = {0};
    spl_loader loader = spl_unseal(SPL_SAVED_REPLY, bytes, length, &failure);
    spl_require_same(&loader, spl_load_number(&loader) == spl_vocab_fingerprint(reply->vocab),
                     "another vocabulary");
    spl_require_same(&loader, spl_load_number(&loader) == reply_fingerprint(reply),
                     "another reply: its format, stop strings, limits or flags differ");

    spl_loaded_chain loaded = spl_load_chain(reply->chain, reply->vocab, &loader);
    size_t seen =
        spl_load_size(&loader, loaded.sequence ? spl_transcript_length(loaded.sequence) : 0);
    sampler_reply *reader = load_reader(reply, loaded.sequence, seen, &loader);
    sampler_status status = spl_finish_loading(&loaded, &loader);
    if (reader && status == SAMPLER_OK)
        take_over_reader(reply, reader, seen);
    sampler_reply_free(reader);
    return status;
}
