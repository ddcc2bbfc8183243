#include "recording.h"

#include "embedded.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *load_labels(const char *npy_path)
{
    size_t stem = strlen(npy_path) - (ends_with(npy_path, ".npy") ? strlen(".npy") : 0);
    size_t size = stem + sizeof ".labels";
    char *path = allocate(size, 1);
    snprintf(path, size, "%.*s.labels", (int)stem, npy_path);

    char *labels = access(path, F_OK) == 0 ? read_file(path, &size) : allocate(1, 1);
    free(path);
    return labels;
}

struct recording recording_load(const char *path)
{
    struct rows rows = npy_load(path);
    return (struct recording){.name = path, .rows = rows, .labels = load_labels(path)};
}

struct recording recording_embedded(size_t index)
{
    const struct embedded_recording *source = &embedded_recordings[index];
    char *labels = allocate(source->labels.size + 1, 1);
    memcpy(labels, source->labels.data, source->labels.size);
    return (struct recording){
        .name = source->name,
        .rows = npy_decode(source->name, source->npy),
        .labels = labels,
    };
}

void recording_free(struct recording *recording)
{
    free(recording->rows.logits);
    free(recording->labels);
}

static bool has_key(const char *line, const char *key)
{
    return strncmp(line, key, strlen(key)) == 0 && line[strlen(key)] == ' ';
}

static const char *past_byte_order_mark(const char *text)
{
    static const char mark[] = "\xEF\xBB\xBF";
    return strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : text;
}

/* Each "prompt" line opens a section. Section 0 is what comes before the first. */
static struct label look_up(const struct recording *recording, size_t section, const char *key)
{
    size_t current = 0;
    for (const char *line = past_byte_order_mark(recording->labels); *line;) {
        size_t length = strcspn(line, "\r\n");
        current += has_key(line, "prompt");
        if (current == section && has_key(line, key)) {
            size_t skipped = strlen(key) + 1;
            return (struct label){line + skipped, (int)(length - skipped)};
        }
        line += length + strspn(line + length, "\r\n");
    }
    return (struct label){"", 0};
}

struct label recording_model(const struct recording *recording)
{
    return look_up(recording, 0, "model");
}

struct label recording_prompt(const struct recording *recording, size_t row)
{
    return look_up(recording, row + 1, "prompt");
}

struct label recording_token(const struct recording *recording, size_t row, sampler_token token)
{
    char key[16];
    snprintf(key, sizeof key, "%" PRId32, token);
    return look_up(recording, row + 1, key);
}

void recording_feed_prompt(const struct recording *recording, size_t row, sampler_chain *chain)
{
    struct label history = look_up(recording, row + 1, "history");
    for (const char *next = history.text; next < history.text + history.length;) {
        char *end;
        long id = strtol(next, &end, 10);
        if (end == next || id < 0 || (size_t)id >= recording->rows.width)
            die("%s: the labels give row %zu a history that is not a list of its tokens",
                recording->name, row + 1);
        sampler_token token = (sampler_token)id;
        require_ok(chain, sampler_chain_prompt(chain, &token, 1));
        next = end + strspn(end, " ");
    }
}
