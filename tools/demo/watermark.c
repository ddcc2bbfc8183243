/* Recorded rows stand in for the model, in turn. The texts mean nothing, but a mark needs none. */
#include "watermark.h"

#include "recording.h"

#define FILTERS "top_k(40) | temperature(1.2)"

enum { TEXT_TOKENS = 200 };

static sampler_watermark watermark_of(const uint64_t *key)
{
    return (sampler_watermark){.size = sizeof(sampler_watermark), .keys = key, .key_count = 1};
}

/* The text is the chain's history. `key` may be NULL. */
static sampler_chain *generate_text(const struct rows *rows, const uint64_t *key, uint64_t seed,
                                    const char *isa)
{
    sampler_chain *chain = make_chain(FILTERS, rows->width, seed, isa);
    sampler_watermark watermark = watermark_of(key);
    if (key)
        require_ok(chain, sampler_chain_add_watermark(chain, &watermark));
    for (size_t step = 0; step < TEXT_TOKENS; step++) {
        sampler_token token;
        const float *row = row_at(rows, step % rows->count);
        require_ok(chain, sampler_chain_sample(chain, row, rows->width, &token));
        require_ok(chain, sampler_chain_accept(chain, token));
    }
    return chain;
}

static void show_detection(const char *title, const sampler_chain *chain, uint64_t key)
{
    sampler_watermark watermark = watermark_of(&key);
    sampler_detection found = {.size = sizeof found};
    sampler_error error;
    if (sampler_watermark_detect(&watermark, sampler_chain_history(chain), NULL, &found, &error))
        die("%s", error.message);
    printf("    %-28s score %5.1f on %3zu tokens   p = %-8.2g %s\n", title, found.score,
           found.scored, found.p_value, found.p_value < 0.001 ? "detected" : "not detected");
}

void show_watermark(uint64_t seed, const char *isa)
{
    struct recording recording = recording_embedded(0);
    uint64_t key = seed;
    sampler_chain *marked = generate_text(&recording.rows, &key, seed, isa);
    sampler_chain *unmarked = generate_text(&recording.rows, NULL, seed, isa);

    printf("\n━━ A watermark  on %d tokens from the recorded rows\n", TEXT_TOKENS);
    printf("\n  The chain is " FILTERS " | watermark(key). The detector gets only the tokens.\n\n");
    show_detection("marked text, with its key", marked, key);
    show_detection("the same, with another key", marked, ~key);
    show_detection("unmarked text", unmarked, key);

    sampler_chain_free(unmarked);
    sampler_chain_free(marked);
    recording_free(&recording);
}
