/*
 * What a reply adds to a step, with few and with many stop strings and banned phrases.
 *
 * The language is made up: its tokens are runs of letters as frequent as in English, and its text
 * follows Zipf's law. A phrase is two frequent tokens and a rare one, so the text keeps starting
 * phrases and hardly ever ends one. The settings take turns, and each keeps its best round.
 */
#include "random.h"
#include "tool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VOCAB_SIZE = 128256, MAX_PIECE = 10, MOST_PHRASES = 10000, STEPS = 2000, ROUNDS = 9 };

enum use { AS_STOPS, BY_REWINDING, BY_MASKING };

static const struct setting {
    const char *name;
    enum use use;
    size_t count;
} settings[] = {
    {"plain text", AS_STOPS, 0},
    {"10 stop strings", AS_STOPS, 10},
    {"10,000 stop strings", AS_STOPS, MOST_PHRASES},
    {"10 phrases, rewinding", BY_REWINDING, 10},
    {"10,000 phrases, rewinding", BY_REWINDING, MOST_PHRASES},
    {"10 phrases, masking", BY_MASKING, 10},
    {"10,000 phrases, masking", BY_MASKING, MOST_PHRASES},
};

struct language {
    sampler_vocab *vocab;
    char spellings[VOCAB_SIZE][MAX_PIECE];
    sampler_piece pieces[VOCAB_SIZE];
    char phrase_bytes[MOST_PHRASES][3 * MAX_PIECE];
    sampler_text phrases[MOST_PHRASES];
    sampler_token text[STEPS];
    float logits[VOCAB_SIZE];
};

/* In µs. */
struct times {
    double set_up, reading, step;
};

static sampler_token frequent_token(uint64_t *random)
{
    return (sampler_token)pow(VOCAB_SIZE, random_unit(random)) - 1;
}

/* Rarer tokens are longer, and most start a word. */
static void make_tokens(struct language *language, uint64_t *random)
{
    static const char letters[] = "eeeeeetttttaaaaooooiiiinnnnssshhhrrrddllcumwfgypbvk";
    for (size_t token = 0; token < VOCAB_SIZE; token++) {
        size_t length = 2 + (size_t)log10((double)token + 1) + random_below(random, 3);
        char *spelling = language->spellings[token];
        for (size_t i = 0; i < length; i++)
            spelling[i] = letters[random_below(random, strlen(letters))];
        if (random_unit(random) < 0.7)
            spelling[0] = ' ';
        language->pieces[token] = (sampler_piece){spelling, (uint32_t)length, 0};
        language->logits[token] = (float)(4 * random_unit(random) - 2 * log((double)token + 1));
    }
    language->vocab = sampler_vocab_new(language->pieces, VOCAB_SIZE, NULL, NULL);
    if (!language->vocab)
        die("out of memory");
}

static void make_texts(struct language *language, uint64_t *random)
{
    for (size_t i = 0; i < MOST_PHRASES; i++) {
        sampler_text *phrase = &language->phrases[i];
        phrase->bytes = language->phrase_bytes[i];
        for (int part = 0; part < 3; part++) {
            sampler_piece piece = language->pieces[part < 2 ? (size_t)frequent_token(random)
                                                            : random_below(random, VOCAB_SIZE)];
            memcpy(language->phrase_bytes[i] + phrase->length, piece.bytes, piece.length);
            phrase->length += piece.length;
        }
    }
    for (size_t i = 0; i < STEPS; i++)
        language->text[i] = frequent_token(random);
}

static sampler_reply *make_reply(const struct language *language, const struct setting *setting)
{
    sampler_chain *chain = sampler_chain_new(VOCAB_SIZE, 1);
    sampler_reply_options options = {sizeof options, .stop = language->phrases};
    if (setting->use == AS_STOPS)
        options.stop_count = setting->count;
    else
        require_ok(chain,
                   sampler_chain_add_banned_phrases(chain, language->vocab, language->phrases,
                                                    setting->count, setting->use == BY_REWINDING));
    require_ok(chain, sampler_chain_parse(chain, DEFAULT_CHAIN));
    sampler_error error;
    sampler_reply *reply = sampler_reply_new_from_chain(chain, language->vocab, &options, &error);
    if (!reply)
        die("%s", error.message);
    return reply;
}

/* The mean time of a token. What is drawn is not used, so that all settings read the same text. */
static double time_text(const struct language *language, sampler_reply *reply, bool draws)
{
    sampler_chain *chain = sampler_reply_chain(reply);
    require_ok(chain, sampler_chain_reset(chain));
    double started = now_us();
    for (size_t i = 0; i < STEPS; i++) {
        sampler_token drawn;
        if (draws)
            require_ok(chain, sampler_chain_sample(chain, language->logits, VOCAB_SIZE, &drawn));
        require_ok(chain, sampler_chain_accept(chain, language->text[i]));
        sampler_event event = {.size = sizeof event};
        do {
            require_ok(chain, sampler_reply_next(reply, &event));
            if (event.kind == SAMPLER_EVENT_FINISH)
                die("the text holds a stop string");
        } while (event.kind != SAMPLER_EVENT_NONE);
    }
    return (now_us() - started) / STEPS;
}

static void time_round(const struct language *language, const struct setting *setting,
                       struct times *best)
{
    double started = now_us();
    sampler_reply *reply = make_reply(language, setting);
    best->set_up = fmin(best->set_up, now_us() - started);
    best->reading = fmin(best->reading, time_text(language, reply, false));
    best->step = fmin(best->step, time_text(language, reply, true));
    sampler_reply_free(reply);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        puts("Usage: ./run bench --replies\n"
             "Times what a reply adds to a step, with few and with many stop strings and phrases.");
        return !asks_for_help(argv[1]);
    }
    uint64_t random = 1;
    struct language *language = allocate(1, sizeof *language);
    make_tokens(language, &random);
    make_texts(language, &random);

    struct times best[COUNT_OF(settings)];
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        best[i] = (struct times){INFINITY, INFINITY, INFINITY};
    for (size_t turn = 0; turn < ROUNDS * COUNT_OF(settings); turn++)
        time_round(language, &settings[turn % COUNT_OF(settings)],
                   &best[turn % COUNT_OF(settings)]);

    puts(
        "| Reply | Set-up, ms | Accepting and reading, µs | Whole step, µs | Against plain text |");
    puts("|---|--:|--:|--:|--:|");
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        printf("| %s | %.2f | %.2f | %.1f | %.2f× |\n", settings[i].name, best[i].set_up / 1e3,
               best[i].reading, best[i].step, best[i].step / best[0].step);
    sampler_vocab_free(language->vocab);
    free(language);
    return 0;
}
