#include "property/vocabularies.h"

#include "reference/tree.h"
#include "support/grammar.h"

enum { MAX_TOKENS = 4096, MAX_LONG_CHARS = 300, MAX_TOKEN_BYTES = 4 * MAX_LONG_CHARS };

static const char common_chars[] = {'a', 'a', 'a', 'b', 'b', 'c', ' '};

/* Among them are the first and last characters of each length, and those beside the surrogates. */
static const uint32_t rare_chars[] = {
    0,     '\n',   '"',    '0',    0x7F,   0x80,   0xA0,    0xE9,    0xEA,           0x7FF,
    0x800, 0x2028, 0x20AC, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x1F600, MAX_CODE_POINT,
};

static const uint32_t spaces[] = {' ',  ' ',    ' ',    '\n',   '\n',   '\t',   '\r',   '\f',  0x85,
                                  0xA0, 0x1680, 0x2003, 0x2028, 0x2029, 0x202F, 0x3000, 0xFEFF};
static const uint32_t foreign_chars[] = {0xA1, 0xE9, 0x436, 0x2014, 0x2027, 0x4E2D, 0x1F600};
static const char punctuation[] = {'"', '"', '\\', ',', '.',  '(', ')',
                                   '_', '-', ':',  '<', '\0', 127};
static const char *const keywords[] = {"the", "then", "this", "to", "true", "if", "in", "e"};

/* Stray and missing continuations, overlong forms, a surrogate, and values past the last. */
static const char *const malformed[] = {
    "\x80",         "\xBF",         "\xC3",
    "\xE2\x80",     "\xF0\x9F",     "\xC0\x80",
    "\xC1\xA1",     "\xE0\x80",     "\xE0\x9F\xBF",
    "\xED\xA0",     "\xED\xA0\x80", "\xF0\x8F\xBF\xBF",
    "\xF4\x90",     "\xF5",         "\xF4\x90\x80\x80",
    "\xE2\x80\xC2", "\xFF",         "\xC3\xA9\xA9",
};

uint32_t random_char(struct random *random)
{
    if (random_one_in(random, 5))
        return RANDOM_ITEM(random, rare_chars);
    return (uint32_t)RANDOM_ITEM(random, common_chars);
}

const char *random_keyword(struct random *random)
{
    return RANDOM_ITEM(random, keywords);
}

/* ---- Spelling one token --------------------------------------------------------------------- */

struct draft {
    char bytes[MAX_TOKEN_BYTES];
    size_t length;
};

static void append_char(struct draft *draft, uint32_t code_point)
{
    draft->length += encode_utf8(code_point, draft->bytes + draft->length);
}

static void append_text(struct draft *draft, const char *text)
{
    while (*text != '\0')
        draft->bytes[draft->length++] = *text++;
}

static void append_some_of(struct random *random, struct draft *draft, const char *chars,
                           size_t most)
{
    for (size_t count = random_size(random, most); count > 0; count--)
        draft->bytes[draft->length++] = chars[random_below(random, strlen(chars))];
}

/* What breaks a run of letters. */
static void append_stranger(struct random *random, struct draft *draft)
{
    switch (random_below(random, 8)) {
    case 0:
        append_char(draft, RANDOM_ITEM(random, spaces));
        break;
    case 1:
        append_char(draft, RANDOM_ITEM(random, foreign_chars));
        break;
    case 2:
        append_text(draft, RANDOM_ITEM(random, malformed));
        break;
    case 3:
        append_some_of(random, draft, "019AFZ", 2);
        break;
    default:
        append_char(draft, (uint32_t)RANDOM_ITEM(random, punctuation));
    }
}

static void spell_word(struct random *random, struct draft *draft)
{
    static const char *const prefixes[] = {"", "", " ", " t", " t", "t"};
    static const char letters[] = "aabcdeeefhhimnorsttuxz";
    if (random_one_in(random, 12))
        append_stranger(random, draft);
    append_text(draft, RANDOM_ITEM(random, prefixes));
    if (random_one_in(random, 8))
        append_text(draft, random_keyword(random));
    if (!random_one_in(random, 12))
        append_some_of(random, draft, letters, 6);
    while (random_one_in(random, 6) && draft->length < 10) {
        append_stranger(random, draft);
        if (random_one_in(random, 2))
            append_some_of(random, draft, letters, 2);
    }
}

static void spell_wordy_token(struct random *random, struct draft *draft)
{
    switch (random_below(random, 16)) {
    case 0:
        append_some_of(random, draft, "0123456789", 6);
        break;
    case 1:
        for (size_t count = random_size(random, 4); count > 0; count--)
            append_char(draft, RANDOM_ITEM(random, spaces));
        break;
    case 2:
        for (size_t count = random_size(random, 4); count > 0; count--)
            append_char(draft, RANDOM_ITEM(random, foreign_chars));
        break;
    default:
        spell_word(random, draft);
        return;
    }
    if (random_one_in(random, 4))
        append_stranger(random, draft);
}

static void spell_small_token(struct random *random, struct draft *draft)
{
    for (size_t count = 1 + random_below(random, 4); count > 0; count--) {
        if (random_one_in(random, 30))
            append_text(draft, RANDOM_ITEM(random, malformed));
        else
            append_char(draft, random_char(random));
    }
}

/* ---- Adding tokens -------------------------------------------------------------------------- */

static void add(struct vocabulary *vocabulary, const char *bytes, size_t length, uint32_t flags)
{
    assert_true(vocabulary->count < MAX_TOKENS);
    char *copy = memcpy(new_array(length, 1), bytes, length);
    vocabulary->pieces[vocabulary->count++] = (sampler_piece){copy, (uint32_t)length, flags};
}

static void add_char(struct vocabulary *vocabulary, uint32_t code_point)
{
    char bytes[4];
    add(vocabulary, bytes, encode_utf8(code_point, bytes), 0);
}

/* One time in `odds` each, the token is instead special, an end token, empty or cut in two. */
static void add_draft(struct random *random, struct vocabulary *vocabulary,
                      const struct draft *draft, size_t odds)
{
    size_t cut = random_below(random, draft->length + 1);
    uint32_t end_flags = SAMPLER_PIECE_END | (random_one_in(random, 2) ? SAMPLER_PIECE_SPECIAL : 0);
    switch (random_below(random, odds)) {
    case 0:
        add(vocabulary, draft->bytes, cut, SAMPLER_PIECE_SPECIAL);
        break;
    case 1:
        add(vocabulary, draft->bytes, cut, end_flags);
        break;
    case 2:
        add(vocabulary, "", 0, 0);
        break;
    case 3:
    case 4:
        add(vocabulary, draft->bytes, cut, 0);
        add(vocabulary, draft->bytes + cut, draft->length - cut, 0);
        break;
    default:
        add(vocabulary, draft->bytes, draft->length, 0);
    }
}

static void add_long_token(struct random *random, struct vocabulary *vocabulary)
{
    struct draft draft = {.length = 0};
    uint32_t filler = random_char(random);
    for (size_t count = 20 + random_size(random, MAX_LONG_CHARS - 21); count > 0; count--)
        append_char(&draft, filler);
    append_char(&draft, random_char(random));
    add(vocabulary, draft.bytes, draft.length, 0);
}

/* The bytes that carry on after a token that stops inside a character. */
static void add_continuations(struct vocabulary *vocabulary)
{
    for (const char *byte = "\x80\x9F\xA0\xA8\xA9\xBF\xC2\xC3\xE2"; *byte != '\0'; byte++)
        add(vocabulary, byte, 1, 0);
}

static struct vocabulary finished(struct vocabulary vocabulary)
{
    vocabulary.vocab = new_vocab_of_pieces(vocabulary.pieces, vocabulary.count);
    return vocabulary;
}

struct vocabulary small_vocabulary(struct random *random)
{
    struct vocabulary vocabulary = {.pieces = new_array(MAX_TOKENS, sizeof(sampler_piece))};
    for (const char *letter = "abc "; *letter != '\0'; letter++)
        add(&vocabulary, letter, 1, 0);
    add(&vocabulary, "ab", 2, SAMPLER_PIECE_SPECIAL);
    for (size_t i = 0; i < COUNT_OF(rare_chars); i++)
        if (!random_one_in(random, 4))
            add_char(&vocabulary, rare_chars[i]);
    add_continuations(&vocabulary);
    for (size_t count = random_below(random, 70); count > 0; count--) {
        struct draft draft = {.length = 0};
        spell_small_token(random, &draft);
        add_draft(random, &vocabulary, &draft, 24);
    }
    if (random_one_in(random, 10))
        add_long_token(random, &vocabulary);
    if (!random_one_in(random, 10))
        add(&vocabulary, "a", 1, SAMPLER_PIECE_END);
    return finished(vocabulary);
}

struct vocabulary wordy_vocabulary(struct random *random)
{
    struct vocabulary vocabulary = {.pieces = new_array(MAX_TOKENS, sizeof(sampler_piece))};
    for (size_t i = 0; i < COUNT_OF(punctuation); i++)
        add_char(&vocabulary, (uint32_t)punctuation[i]);
    for (uint32_t ascii = '\t'; ascii <= '~'; ascii++)
        add_char(&vocabulary, ascii);
    add_continuations(&vocabulary);
    for (size_t count = 1100 + random_below(random, 1200); count > 0; count--) {
        struct draft draft = {.length = 0};
        spell_wordy_token(random, &draft);
        add_draft(random, &vocabulary, &draft, 120);
    }
    if (random_one_in(random, 4))
        add_long_token(random, &vocabulary);
    add(&vocabulary, "the", 3, SAMPLER_PIECE_END);
    return finished(vocabulary);
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    for (size_t i = 0; i < vocabulary->count; i++)
        free((void *)vocabulary->pieces[i].bytes);
    free(vocabulary->pieces);
    sampler_vocab_free(vocabulary->vocab);
}
