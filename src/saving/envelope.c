#include "saving/envelope.h"

#include "base/error.h"
#include "base/fingerprint.h"
#include "base/text.h"

enum {
    SAVED_FORMAT_VERSION = 1,
    SUBJECT_BYTES = 8,
    ENVELOPE_BYTES = SUBJECT_BYTES + 3 * SPL_NUMBER_BYTES
};

static const struct {
    char letters[SUBJECT_BYTES + 1], name[6];
} saved_subjects[] = {
    [SPL_SAVED_CHAIN] = {"SPLCHAIN", "chain"},
    [SPL_SAVED_REPLY] = {"SPLREPLY", "reply"},
};

static uint64_t checksum_of(const void *bytes, size_t length)
{
    uint64_t checksum = SPL_BLANK_FINGERPRINT;
    spl_mix_bytes(&checksum, bytes, length);
    return checksum;
}

/* ---- Sealing -------------------------------------------------------------------------------- */

static void save_in_envelope(spl_contents contents, spl_saver *saver)
{
    spl_save_bytes(saver, saved_subjects[contents.subject].letters, SUBJECT_BYTES);
    spl_save_number(saver, SAVED_FORMAT_VERSION);
    size_t start = spl_begin_section(saver);
    contents.save(contents.object, saver);
    spl_end_section(saver, start);
    bool is_written = saver->length <= saver->capacity;
    spl_save_number(saver, is_written ? checksum_of(saver->bytes, saver->length) : 0);
}

sampler_status spl_seal(spl_contents contents, void *bytes, size_t capacity, size_t *length,
                        sampler_error *error)
{
    if (!length || (capacity > 0 && !bytes))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "%s is NULL", length ? "bytes" : "length");

    /* It measures first, so that a call which fails has written nothing. */
    sampler_error failure = {0};
    spl_saver saver = {.error = &failure};
    save_in_envelope(contents, &saver);
    if (failure.status != SAMPLER_OK) {
        *error = failure;
        return failure.status;
    }
    capacity = spl_min(capacity, SIZE_MAX - 1);
    if (saver.length <= capacity) {
        saver = (spl_saver){bytes, capacity, 0, &failure};
        save_in_envelope(contents, &saver);
    }
    *length = saver.length;
    if (saver.length <= capacity)
        return SAMPLER_OK;
    return spl_fail(error, SAMPLER_ERROR_LIMIT, "saving needs %zu bytes, and the capacity is %zu",
                    saver.length, capacity);
}

/* ---- Unsealing ------------------------------------------------------------------------------ */

/* Too few bytes pass if they are a start of the letters. */
static bool starts_as_subject(sampler_text all, spl_subject subject)
{
    all.length = spl_min(all.length, SUBJECT_BYTES);
    return spl_text_starts_with(spl_text_of(saved_subjects[subject].letters), all);
}

static sampler_status check_subject(sampler_text all, spl_subject subject, sampler_error *error)
{
    spl_subject other = subject == SPL_SAVED_CHAIN ? SPL_SAVED_REPLY : SPL_SAVED_CHAIN;
    const char *name = saved_subjects[subject].name;
    if (starts_as_subject(all, subject))
        return SAMPLER_OK;
    if (starts_as_subject(all, other))
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the bytes are a saved %s, and not a %s",
                        saved_subjects[other].name, name);
    return spl_fail(error, SAMPLER_ERROR_INVALID, "the bytes are damaged, or not a saved %s", name);
}

static sampler_status check_envelope(sampler_text all, spl_subject subject, sampler_error *error)
{
    if (all.length > 0 && !all.bytes)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "bytes is NULL");
    if (check_subject(all, subject, error) != SAMPLER_OK)
        return error->status;
    if (all.length < ENVELOPE_BYTES)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the bytes are cut short: there are only %zu",
                        all.length);

    spl_loader head = {spl_text_from(all, SUBJECT_BYTES), error};
    unsigned long long version = spl_load_number(&head);
    unsigned long long stated = spl_load_number(&head);
    unsigned long long given = all.length - ENVELOPE_BYTES;
    if (stated > given)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the bytes are cut short by %llu",
                        stated - given);
    if (stated < given)
        return spl_fail(error, SAMPLER_ERROR_INVALID,
                        "the bytes are damaged: %llu more follow their end", given - stated);

    size_t summed = all.length - SPL_NUMBER_BYTES;
    spl_loader tail = {spl_text_from(all, summed), error};
    if (spl_load_number(&tail) != checksum_of(all.bytes, summed))
        return spl_fail(error, SAMPLER_ERROR_INVALID,
                        "the bytes are damaged: the checksum is wrong");
    if (version > SAVED_FORMAT_VERSION)
        return spl_fail(error, SAMPLER_ERROR_UNSUPPORTED,
                        "the bytes are of format version %llu, and this release reads up to %d",
                        version, SAVED_FORMAT_VERSION);
    spl_require_sound(&head, version > 0);
    return error->status;
}

spl_loader spl_unseal(spl_subject subject, const void *bytes, size_t length, sampler_error *error)
{
    sampler_text all = {bytes, length};
    if (check_envelope(all, subject, error) != SAMPLER_OK)
        return (spl_loader){{"", 0}, error};
    all.length -= SPL_NUMBER_BYTES;
    return (spl_loader){spl_text_from(all, ENVELOPE_BYTES - SPL_NUMBER_BYTES), error};
}
