/*
 * A mask is put together from slices, merged suffixes, sweeps and heads that other states have
 * walked. None of that is used to try a single token, so the two must agree on every token.
 */
#include "support/grammar.h"
#include "support/heap.h"
#include "support/random.h"

#include <stdio.h>

enum { VOCAB_SIZE = 5000, MAX_TOKEN_BYTES = 200, MAX_STEPS = 40, CASES_A_VOCABULARY = 25 };

struct text {
    char bytes[2048];
    size_t length;
};

static void write_text(struct text *text, const char *more)
{
    size_t length = strlen(more);
    assert_true(text->length + length < sizeof text->bytes);
    memcpy(text->bytes + text->length, more, length + 1);
    text->length += length;
}

/* ---- A vocabulary whose tokens run over the edges of JSON's strings ------------------------- */

static const char *const letters[] = {"a", "a", "a", "b", "b", "c", "d", "e", "f", "g",       "h",
                                      "i", "j", "k", "l", "m", "n", "o", "_", "1", "\xC3\xA9"};
static const char *const starts[] = {"", "", "", " ", " ", "\"", " \"", "a", "\t", "{\""};
static const char *const edges[] = {"\"",    "\",",  "\":",      "\"}",      "\":\"",
                                    "\",\"", "\": ", "\\n",      "\\\"",     "\\",
                                    "\\u0",  "\n",   " ",        ",",        ":",
                                    "}",     "1",    "\xC2\xA0", "\xC3",     "\xFF",
                                    "\1",    ".",    "\"]",      "\xC3\xA9", "\xE2\x80\xA8",
                                    "\"a\""};

static void spell_token(struct random *random, struct text *text, size_t edge_odds)
{
    if (random_one_in(random, 12)) {
        const char *alphabet = random_one_in(random, 2) ? "  \n\t" : "0129";
        for (size_t count = random_size(random, 9); count > 0; count--)
            write_text(text, (char[]){alphabet[random_below(random, 4)], '\0'});
    } else {
        size_t most = random_one_in(random, 30) ? 40 : 6;
        write_text(text, RANDOM_ITEM(random, starts));
        for (size_t count = random_size(random, most) - 1; count > 0; count--)
            write_text(text, RANDOM_ITEM(random, letters));
    }

    /*
     * As in real vocabularies, no long token ends a string. Some take fewer turns than characters.
     */
    if (text->length > 10) {
        write_text(text, random_one_in(random, 3) ? "\\n" : "");
        return;
    }
    for (bool has_edge = random_one_in(random, edge_odds); has_edge && text->length < 16;) {
        write_text(text, RANDOM_ITEM(random, edges));
        if (random_one_in(random, 4))
            write_text(text, RANDOM_ITEM(random, letters));
        has_edge = random_one_in(random, 3);
    }
}

static sampler_vocab *new_edgy_vocab(struct random *random, struct heap *heap)
{
    char(*bytes)[MAX_TOKEN_BYTES] = new_array(VOCAB_SIZE, sizeof *bytes);
    sampler_piece *pieces = new_array(VOCAB_SIZE, sizeof *pieces);
    size_t edge_odds = random_one_in(random, 3) ? 4 : 14;
    for (size_t token = 0; token < VOCAB_SIZE; token++) {
        struct text text = {{(char)token}, token <= UINT8_MAX};
        if (token > UINT8_MAX)
            spell_token(random, &text, edge_odds);
        pieces[token] = (sampler_piece){bytes[token], (uint32_t)text.length, 0};
        memcpy(bytes[token], text.bytes, text.length);
    }
    if (random_one_in(random, 2)) {
        memset(bytes[VOCAB_SIZE - 1], 'a', MAX_TOKEN_BYTES);
        pieces[VOCAB_SIZE - 1].length = MAX_TOKEN_BYTES;
    }
    sampler_vocab *vocab = sampler_vocab_new(pieces, VOCAB_SIZE, &heap->allocator, NULL);
    assert_non_null(vocab);
    free(pieces);
    free(bytes);
    return vocab;
}

/* ---- Grammars ------------------------------------------------------------------------------- */

static void write_bounds(struct random *random, struct text *text, const char *before,
                         const char *between)
{
    size_t min = random_one_in(random, 2) ? random_below(random, 2) : random_size(random, 30);
    size_t max = min + 2 + random_size(random, random_one_in(random, 4) ? 250 : 40);
    char bounds[80];
    (void)snprintf(bounds, sizeof bounds, "%s%zu%s%zu", before, min, between, max);
    write_text(text, bounds);
}

static void write_schema(struct random *random, struct text *text, unsigned depth);

static void write_object(struct random *random, struct text *text, unsigned depth)
{
    static const char *const keys[] = {"a",        "aa", "ab",    "_a", "b",
                                       "\xC3\xA9", "c1", "defgh", "e e"};
    write_text(text, "{'type':'object','properties':{");
    size_t key = random_below(random, COUNT_OF(keys));
    for (size_t count = 1 + random_below(random, 4); count > 0; count--) {
        write_text(text, "'");
        write_text(text, keys[key++ % COUNT_OF(keys)]);
        write_text(text, "':");
        write_schema(random, text, depth + 1);
        write_text(text, count > 1 ? "," : "}");
    }
    if (random_one_in(random, 2)) {
        write_text(text, ",'additionalProperties':");
        write_schema(random, text, depth + 1);
    }
    write_text(text, "}");
}

static void write_schema(struct random *random, struct text *text, unsigned depth)
{
    static const char *const plain[] = {"{}", "{'type':'string'}", "{'type':['integer','string']}",
                                        "{'type':'array','items':{'type':'string'}}"};
    static const char *const patterns[] = {"ab",
                                           "[0-9]+",
                                           "^[a-o_ ]*$",
                                           "^.*:.*$",
                                           "^a.*b$",
                                           "^(?!.*(ab|cd)).*$",
                                           "^(?=.*a)(?=.*1)(?=.*e).{2,90}$",
                                           "^[\\\\p{L} ]+$",
                                           "[a.]$"};
    if (depth < 2 && random_below(random, 4 * depth + 2) == 0) {
        write_object(random, text, depth);
    } else if (random_one_in(random, 3)) {
        write_text(text, RANDOM_ITEM(random, plain));
    } else {
        write_text(text, "{'type':'string',");
        if (random_one_in(random, 2)) {
            write_text(text, "'pattern':'");
            write_text(text, RANDOM_ITEM(random, patterns));
            write_text(text, "',");
        }
        write_bounds(random, text, "'minLength':", ",'maxLength':");
        write_text(text, "}");
    }
}

static void write_regex(struct random *random, struct text *text)
{
    static const char *const units[] = {
        "[a-o]",
        "[^\"]",
        "[^\\n]",
        "\\s",
        "\\d",
        "\\p{L}",
        ".",
        "([^\"\\\\]|\\\\.)",
        "(ab|[a-o_])",
        "(\\\\n|[a-o_1 ])",
        "(\\\\n|[\\p{L}1 ])",
    };
    static const char *const joints[] = {"",  "\"",     "\",?",  ":",       "\\n",
                                         " ", "(\"|a)", "\\x01", "\xC3\xA9"};
    for (size_t count = 1 + random_below(random, 3); count > 0; count--) {
        write_text(text, RANDOM_ITEM(random, units));
        if (random_one_in(random, 3)) {
            write_text(text, random_one_in(random, 2) ? "*" : "+");
        } else {
            write_bounds(random, text, "{", ",");
            write_text(text, "}");
        }
        if (!random_one_in(random, 3))
            write_text(text, RANDOM_ITEM(random, joints));
    }
}

static sampler_grammar *new_random_schema(struct random *random, const sampler_vocab *vocab)
{
    struct text text = {.length = 0};
    char source[sizeof text.bytes];
    write_schema(random, &text, 0);
    with_double_quotes(text.bytes, source, sizeof source);
    note_case("%s", source);
    size_t spaces = random_size(random, 40);
    return new_grammar(vocab, SAMPLER_JSON_SCHEMA, source,
                       OPTIONS(.max_whitespace = spaces, .cache_bytes = ROOMY_CACHE));
}

static sampler_grammar *new_random_regex(struct random *random, const sampler_vocab *vocab)
{
    struct text text = {.length = 0};
    write_regex(random, &text);
    note_case("%s", text.bytes);
    return new_grammar(vocab, SAMPLER_REGEX, text.bytes, OPTIONS(.cache_bytes = ROOMY_CACHE));
}

/* ---- Walking -------------------------------------------------------------------------------- */

/* Returns how many tokens are allowed, and lists them. */
static size_t check_mask(sampler_matcher *matcher, const sampler_vocab *vocab,
                         sampler_token *allowed)
{
    uint32_t bits[VOCAB_SIZE / 32 + 1];
    sampler_status status = sampler_matcher_mask(matcher, bits, COUNT_OF(bits));
    size_t count = 0;
    for (sampler_token token = 0; token < VOCAB_SIZE; token++) {
        size_t valid;
        assert_ok(sampler_matcher_validate(matcher, &token, 1, &valid));
        sampler_piece piece = sampler_vocab_piece(vocab, token);
        if (mask_has(bits, (size_t)token) != valid)
            fail_msg("the mask is wrong about <%.*s>", (int)piece.length, piece.bytes);
        if (valid)
            allowed[count++] = token;
    }
    assert_status(status, count > 0 ? SAMPLER_OK : SAMPLER_ERROR_NO_CANDIDATE);
    return count;
}

/* A mask that runs out of memory half way must leave nothing wrong behind. */
static void interrupt_mask(struct random *random, sampler_matcher *matcher, struct heap *heap)
{
    uint32_t bits[VOCAB_SIZE / 32 + 1];
    size_t refusals = heap->refusals;
    heap->refuse_from = heap->requests + random_size(random, 60) - 1;
    heap->refuse_to = heap->refuse_from + 1;
    sampler_status status = sampler_matcher_mask(matcher, bits, COUNT_OF(bits));
    assert_int_equal(status == SAMPLER_ERROR_NO_MEMORY, heap->refusals > refusals);
    heap_refuse_none(heap);
}

/* Quotes, letters that start keys and the like come far more often than by chance. */
static sampler_token pick_token(struct random *random, sampler_matcher *matcher,
                                const sampler_token *allowed, size_t count)
{
    static const char favourites[] = "\"\"aab_:,{";
    sampler_token byte = (uint8_t)favourites[random_below(random, sizeof favourites - 1)];
    if (!random_one_in(random, 3) && sampler_matcher_check(matcher, byte) == SAMPLER_OK)
        return byte;
    return allowed[random_below(random, count)];
}

static void check_family(uint64_t first_seed, size_t cases,
                         sampler_grammar *(*make)(struct random *, const sampler_vocab *))
{
    sampler_token *allowed = new_array(VOCAB_SIZE, sizeof *allowed);
    struct heap heap;
    heap_init(&heap);
    sampler_vocab *vocab = NULL;
    for (size_t i = 0; i < test_rounds(cases); i++) {
        struct random random = {first_seed + i};
        if (i % CASES_A_VOCABULARY == 0) {
            sampler_vocab_free(vocab);
            vocab = new_edgy_vocab(&random, &heap);
        }
        sampler_grammar *grammar = make(&random, vocab);
        sampler_matcher *matcher = new_matcher(grammar);
        for (size_t step = 0; step < MAX_STEPS; step++) {
            interrupt_mask(&random, matcher, &heap);
            size_t count = check_mask(matcher, vocab, allowed);
            if (count == 0)
                break;
            assert_ok(
                sampler_matcher_accept(matcher, pick_token(&random, matcher, allowed, count)));
        }
        sampler_matcher_free(matcher);
        sampler_grammar_free(grammar);
    }
    sampler_vocab_free(vocab);
    assert_int_equal(heap.live_bytes, 0);
    free(allowed);
}

static void masks_of_schemas_agree_with_single_tokens(void)
{
    check_family(1000, 100, new_random_schema);
}

static void masks_of_repeats_agree_with_single_tokens(void)
{
    check_family(2000000, 125, new_random_regex);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(masks_of_schemas_agree_with_single_tokens),
        TEST(masks_of_repeats_agree_with_single_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
