/*
 * No call touches a byte outside the arrays that it is given. Each array lies at a guard page, or a
 * gap away from one. The gap holds poison, which spoils a result if read and shows if written.
 */
#include "support/digest.h"
#include "support/fence.h"
#include "support/grammar.h"
#include "support/rows.h"
#include "support/serving.h"
#include "support/stages.h"

#include <stdio.h>

enum { EVERY_LENGTH_TO = 300, LONGEST = 8193, ALIGNMENTS = 64, MAX_ARRAYS = 16 };

/* A huge float, bfloat16 or token, and a NaN as f16. */
enum { POISON = 0x7F };

/* Around whole blocks of logits, and whole blocks of their maxima. */
static const size_t long_lengths[] = {511, 512, 513, 1023, 1025, 4095, 4096, 4097, LONGEST};

/* ---- Placing arrays ------------------------------------------------------------------------- */

enum side { AT_START, AT_END, IN_THE_OPEN };

struct layout {
    enum side side;
    size_t gap; /* bytes between an array and its guard page */
    size_t count;
    struct {
        unsigned char *start, *end;
    } arrays[MAX_ARRAYS];
};

static struct fence fences[MAX_ARRAYS];

static int put_up_fences(void **state)
{
    for (size_t i = 0; i < MAX_ARRAYS; i++)
        fences[i] = fence_new(LONGEST * sizeof(sampler_candidate) + 4 * ALIGNMENTS);
    return print_isas(state);
}

static int take_down_fences(void **state)
{
    (void)state;
    for (size_t i = 0; i < MAX_ARRAYS; i++)
        fence_free(fences[i]);
    return 0;
}

static size_t margin(const unsigned char *from, const unsigned char *to)
{
    return to - from < ALIGNMENTS ? (size_t)(to - from) : ALIGNMENTS;
}

/* Arrays in the open give the results to compare with, so they have other neighbours. */
static int filler(const struct layout *layout)
{
    return layout->side == IN_THE_OPEN ? 0 : POISON;
}

/* A copy of `contents`, or zeros if that is NULL. */
static void *place_bytes(struct layout *layout, const void *contents, size_t bytes,
                         size_t alignment)
{
    assert_true(layout->count < MAX_ARRAYS);
    struct fence fence = fences[layout->count];
    size_t gap = layout->side == IN_THE_OPEN ? ALIGNMENTS : layout->gap / alignment * alignment;
    unsigned char *start = layout->side == AT_END ? fence.end - gap - bytes : fence.start + gap;
    unsigned char *end = start + bytes;
    size_t before = margin(fence.start, start);
    memset(start - before, filler(layout), before + bytes + margin(end, fence.end));

    layout->arrays[layout->count].start = start;
    layout->arrays[layout->count++].end = end;
    return contents ? memcpy(start, contents, bytes) : memset(start, 0, bytes);
}

#define PLACE(layout, type, contents, count)                                                       \
    ((type *)place_bytes(layout, contents, (count) * sizeof(type), _Alignof(type)))

/* Checks the bytes beside each array, and digests what the arrays now hold. */
static void digest_arrays(uint64_t *digest, const struct layout *layout)
{
    unsigned char untouched[ALIGNMENTS];
    memset(untouched, filler(layout), sizeof untouched);
    for (size_t i = 0; i < layout->count; i++) {
        const unsigned char *start = layout->arrays[i].start;
        const unsigned char *end = layout->arrays[i].end;
        size_t before = margin(fences[i].start, start);
        assert_true(memcmp(start - before, untouched, before) == 0);
        assert_true(memcmp(end, untouched, margin(end, fences[i].end)) == 0);
        digest_bytes(digest, start, (size_t)(end - start));
    }
}

/* ---- Scenes --------------------------------------------------------------------------------- */

enum { ROWS = 2 };

/* What one length is tried with. The arrays that hold rows have ROWS of them, end to end. */
struct scene {
    size_t length, vocab_size;
    sampler_type type;
    bool is_sparse;
    float *floats;
    void *logits; /* the same as `type` */
    sampler_token *tokens;
    uint32_t *bits;
    float *probs;
    sampler_chain *chain;
    const char *text;
    const uint32_t *placed_bits; /* for the stage that masks */
};

static size_t logit_size(const struct scene *scene)
{
    return scene->type == SAMPLER_F32 ? sizeof(float) : sizeof(uint16_t);
}

/* Each row has a live token that the mask allows: its first. */
static void fill_rows(struct scene *scene, struct random *random)
{
    size_t length = scene->length;
    for (size_t row = 0; row < ROWS; row++) {
        float *floats = scene->floats + row * length;
        (random_one_in(random, 2) ? fill_model_row : fill_awkward_row)(random, floats, length);
        floats[0] = floats[0] > -1e4F ? floats[0] : 0;
        for (size_t i = 0; i < length; i++)
            scene->tokens[row * length + i] = (sampler_token)((length - i) % length);
    }
    for (size_t i = 0; i < ROWS * length; i++) {
        if (scene->type == SAMPLER_F32)
            ((float *)scene->logits)[i] = scene->floats[i];
        else
            ((uint16_t *)scene->logits)[i] = to_half(scene->type, scene->floats[i]);
    }
}

/* Most masks keep half of the tokens, and some so few that the set picks them out. */
static void fill_mask(struct scene *scene, struct random *random)
{
    size_t odds = random_one_in(random, 3) ? 100 : 2;
    for (size_t i = 0; i < 32 * mask_words(scene->length); i++) {
        bool is_allowed = i == 0 || i + 1 == scene->length || random_one_in(random, odds);
        scene->bits[i / 32] |= (uint32_t)is_allowed << i % 32;
    }
}

static struct scene new_scene(size_t length, sampler_type type, bool is_sparse,
                              struct random *random)
{
    const size_t vocab_sizes[] = {length, length, length + 70, length - length / 4};
    struct scene scene = {
        .length = length,
        .vocab_size = RANDOM_ITEM(random, vocab_sizes),
        .type = type,
        .is_sparse = is_sparse,
        .floats = new_array(ROWS * length, sizeof(float)),
        .logits = new_array(ROWS * length, sizeof(float)),
        .tokens = new_array(ROWS * length, sizeof(sampler_token)),
        .bits = new_array(mask_words(length), sizeof(uint32_t)),
        .probs = new_array(length, sizeof(float)),
        .text = "",
    };
    fill_rows(&scene, random);
    fill_mask(&scene, random);
    for (size_t i = 0; i < length; i++)
        scene.probs[i] = 1 / (float)length;
    return scene;
}

static void scene_free(struct scene *scene)
{
    free(scene->floats);
    free(scene->logits);
    free(scene->tokens);
    free(scene->bits);
    free(scene->probs);
}

/* Makes calls on arrays that it places, and digests any result that is not in one of them. */
typedef void calls_fn(struct scene *scene, struct layout *layout, uint64_t *digest);

static uint64_t observe(calls_fn *calls, struct scene *scene, enum side side, size_t gap)
{
    note_case("%zu entries of type %d%s, %s, side %d, gap %zu: %s", scene->length, scene->type,
              scene->is_sparse ? ", sparse" : "",
              scene->chain ? sampler_chain_isa(scene->chain) : "the best kernels", side, gap,
              scene->text);
    struct layout layout = {.side = side, .gap = gap};
    uint64_t digest = 0;
    calls(scene, &layout, &digest);
    digest_arrays(&digest, &layout);
    return digest;
}

/* The first gap is 0, and ALIGNMENTS of them are all. Fewer differ from one length to the next. */
static void check_layouts(calls_fn *calls, struct scene *scene, size_t gaps)
{
    uint64_t expected = observe(calls, scene, IN_THE_OPEN, 0);
    for (size_t isa = 0; isa < (scene->chain ? isa_count() : 1); isa++) {
        if (scene->chain)
            assert_ok(sampler_chain_set_isa(scene->chain, isa_name(isa)));
        for (size_t i = 0; i < gaps && i < ALIGNMENTS; i++) {
            size_t gap = i * (2 * scene->length + 1) % ALIGNMENTS;
            assert_int_equal(observe(calls, scene, AT_START, gap), expected);
            assert_int_equal(observe(calls, scene, AT_END, gap), expected);
        }
    }
}

enum { LENGTHS = EVERY_LENGTH_TO + COUNT_OF(long_lengths) };

static size_t nth_length(size_t index)
{
    return index < EVERY_LENGTH_TO ? index + 1 : long_lengths[index - EVERY_LENGTH_TO];
}

/* ---- Rows ----------------------------------------------------------------------------------- */

/* Between them, and with the calls below, they run every kernel on both forms of the set. */
static const char *const texts[] = {
    "temperature(0.8) | dist",
    "repetition(1.3) | top_k(40) | top_p(0.95) | min_p(0.05) | temperature(0.8)",
    "guidance(1.5) | top_p(0.9) | greedy",
    "min_p(0.001) | smoothing(0.2, 2) | tail_free(0.9) | adaptive_p(0.3)",
    "typical(0.9) | xtc(1, 0.01) | mirostat_v1",
    "top_n_sigma(2) | dynamic_temperature(1, 0.5) | eta(0.01) | mirostat_v2",
    "protect(0) { top_k(3) } | top_a(0.01)",
};

enum { TYPES = 3, FORMATS = 2 * TYPES };

static sampler_row place_rows(const struct scene *scene, struct layout *layout, size_t rows)
{
    size_t bytes = rows * scene->length * logit_size(scene);
    sampler_row row = *ROW(.count = scene->length, .type = scene->type);
    row.logits = place_bytes(layout, scene->logits, bytes, 1);
    row.guidance = place_bytes(layout, scene->logits, bytes, 1);
    if (scene->is_sparse)
        row.tokens = PLACE(layout, sampler_token, scene->tokens, rows * scene->length);
    return row;
}

static void draw_once(struct scene *scene, struct layout *layout, uint64_t *digest)
{
    sampler_row row = place_rows(scene, layout, 1);
    digest_number(digest, (uint64_t)sample_row(scene->chain, &row, NULL).token);
    digest_number(digest, sampler_chain_row_flags(scene->chain));
}

static void a_row_is_read_within_bounds_at_every_alignment(void)
{
    struct random random = {1};
    for (size_t i = 0; i < TYPES * EVERY_LENGTH_TO; i++) {
        struct scene scene = new_scene(1 + i / TYPES, (sampler_type)(i % TYPES), false, &random);
        scene.chain = new_chain(scene.vocab_size, 0, "greedy");
        check_layouts(draw_once, &scene, test_rounds(ALIGNMENTS));
        sampler_chain_free(scene.chain);
        scene_free(&scene);
    }
}

static void verify_a_draft(struct scene *scene, struct layout *layout)
{
    sampler_row rows = place_rows(scene, layout, ROWS);
    sampler_distribution drawn_from = {
        .probs = PLACE(layout, float, scene->probs, scene->length),
        .tokens = scene->is_sparse ? rows.tokens + scene->length : NULL,
        .count = scene->length,
    };
    const sampler_token *draft = PLACE(layout, sampler_token, NULL, ROWS - 1);
    sampler_token *emitted = PLACE(layout, sampler_token, NULL, ROWS);
    size_t count;
    assert_ok(sampler_chain_verify(
        scene->chain, &rows, scene->length,
        DRAFT(.tokens = draft, .count = ROWS - 1, .drawn_from = &drawn_from), emitted, &count));
}

static void make_every_call(struct scene *scene, struct layout *layout, uint64_t *digest)
{
    sampler_chain *chain = scene->chain;
    size_t length = scene->length;
    size_t listed = length % 2 == 0 ? length : 1 + length / 16;
    scene->placed_bits = PLACE(layout, uint32_t, scene->bits, mask_words(length));
    sampler_row row = place_rows(scene, layout, 1);
    assert_ok(sampler_chain_reset(chain));
    assert_ok(sampler_chain_prompt(chain, PLACE(layout, sampler_token, NULL, 1), 1));

    size_t survivors;
    sampler_candidate *candidates = PLACE(layout, sampler_candidate, NULL, listed);
    assert_ok(sampler_chain_candidates_row(chain, &row, candidates, listed, &survivors));
    assert_ok(sampler_chain_probs_row(chain, &row, PLACE(layout, float, NULL, length)));

    sampler_sample_options *options = ASKING(.raw_logprob = true, .top_count = listed);
    options->top_raw = PLACE(layout, sampler_logprob, NULL, listed);
    options->top_final = PLACE(layout, sampler_logprob, NULL, listed);
    sampler_result result = sample_row(chain, &row, options);
    digest_number(digest, survivors);
    digest_number(digest, (uint64_t)result.token);
    digest_number(digest, result.rank);
    verify_a_draft(scene, layout);
}

static sampler_status apply_placed_mask(void *state, sampler_set *set)
{
    const struct scene *scene = state;
    sampler_set_mask(set, scene->placed_bits, mask_words(scene->length));
    return SAMPLER_OK;
}

static void check_chain(struct scene *scene, const char *text, bool is_masked)
{
    scene->text = text;
    scene->chain = new_chain(scene->vocab_size, 0, "");
    sampler_workspace *workspace =
        sampler_workspace_new(scene->vocab_size, &fenced_allocator, NULL);
    assert_ok(sampler_chain_set_workspace(scene->chain, workspace));
    if (is_masked)
        add_function(scene->chain, "placed mask", apply_placed_mask, scene);
    assert_ok(sampler_chain_parse(scene->chain, text));
    check_layouts(make_every_call, scene, test_rounds(2));
    sampler_chain_free(scene->chain);
    sampler_workspace_free(workspace);
}

/* Each length meets every format. With SAMPLER_TEST_ROUNDS=7, it meets every text in each. */
static void every_call_on_a_row_stays_within_bounds(void)
{
    struct random random = {2};
    for (size_t round = 0; round < test_rounds(FORMATS); round++) {
        for (size_t i = 0; i < LENGTHS; i++) {
            size_t format = (i + round) % FORMATS;
            struct scene scene =
                new_scene(nth_length(i), (sampler_type)(format % TYPES), format >= TYPES, &random);
            check_chain(&scene, texts[(i + round) % COUNT_OF(texts)], random_one_in(&random, 3));
            scene_free(&scene);
        }
    }
}

/* ---- Arrays and masks ----------------------------------------------------------------------- */

static void check_every_length(calls_fn *calls)
{
    struct random random = {3};
    for (size_t i = 0; i < LENGTHS; i++) {
        struct scene scene = new_scene(nth_length(i), SAMPLER_F32, false, &random);
        check_layouts(calls, &scene, test_rounds(4));
        scene_free(&scene);
    }
}

static void take_softmaxes(struct scene *scene, struct layout *layout, uint64_t *digest)
{
    (void)digest;
    size_t length = scene->length;
    float *logits = PLACE(layout, float, scene->floats, length);
    assert_ok(sampler_softmax(logits, length, PLACE(layout, float, NULL, length)));
    assert_ok(sampler_log_softmax(logits, length, PLACE(layout, float, NULL, length)));
}

static void a_softmax_stays_within_bounds(void)
{
    check_every_length(take_softmaxes);
}

static void mask_in_place(struct scene *scene, struct layout *layout, uint64_t *digest)
{
    (void)digest;
    size_t length = scene->length;
    size_t words = mask_words(length);
    const uint32_t *bits = PLACE(layout, uint32_t, scene->bits, words);
    float *floats = PLACE(layout, float, scene->floats, length);
    uint16_t *halves = PLACE(layout, uint16_t, NULL, length);
    assert_ok(sampler_mask_logits(floats, length, SAMPLER_F32, bits, words));
    assert_ok(sampler_mask_logits(halves, length, SAMPLER_F16, bits, words));
}

static void a_row_is_masked_within_bounds(void)
{
    check_every_length(mask_in_place);
}

static void work_on_an_array(struct scene *scene, struct layout *layout, uint64_t *digest)
{
    size_t length = scene->length;
    sampler_array array = {.count = length};
    array.tokens = PLACE(layout, sampler_token, scene->tokens, length);
    array.logits = PLACE(layout, float, scene->floats, length);
    sampler_stage *stage = new_stage(length, length % 2 == 0 ? "temperature(2)" : "top_p(0.99)");
    assert_ok(sampler_stage_apply(stage, &array, NULL, NULL, NULL));
    sampler_stage_free(stage);
    assert_ok(sampler_array_softmax(&array, PLACE(layout, float, NULL, array.count), NULL, NULL));

    const uint32_t *bits = PLACE(layout, uint32_t, scene->bits, mask_words(length));
    stage = new_stage(scene->vocab_size, "mask()");
    assert_ok(sampler_stage_set_mask(stage, bits, mask_words(length), NULL));
    size_t text_length = sampler_stage_print(stage, PLACE(layout, char, NULL, length), length);
    digest_number(digest, text_length);
    sampler_stage_free(stage);
}

static void a_stage_outside_a_chain_stays_within_bounds(void)
{
    check_every_length(work_on_an_array);
}

/* Token t is t in decimal. The vocabulary and the grammar end at guard pages too. */
static sampler_matcher *new_number_matcher(size_t vocab_size, const char *regex)
{
    char(*spellings)[24] = new_array(vocab_size, sizeof *spellings);
    sampler_piece *pieces = new_array(vocab_size, sizeof *pieces);
    for (size_t i = 0; i < vocab_size; i++) {
        int length = snprintf(spellings[i], sizeof *spellings, "%zu", i);
        pieces[i] = (sampler_piece){spellings[i], (uint32_t)length, 0};
    }
    sampler_vocab *vocab = sampler_vocab_new(pieces, vocab_size, &fenced_allocator, NULL);
    sampler_grammar *grammar = new_grammar(vocab, SAMPLER_REGEX, regex, NULL);
    sampler_matcher *matcher = new_matcher(grammar);
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    free(pieces);
    free(spellings);
    return matcher;
}

/* The first mask is computed, and the second comes from the cache. */
static void check_grammar_mask(size_t vocab_size, const char *regex, size_t most, enum side side)
{
    note_case("%zu tokens, side %d: %s", vocab_size, side, regex);
    sampler_matcher *matcher = new_number_matcher(vocab_size, regex);
    struct layout layout = {.side = side};
    size_t words = mask_words(vocab_size);
    for (size_t i = 0; i < 2; i++) {
        uint32_t *bits = PLACE(&layout, uint32_t, NULL, words);
        assert_ok(sampler_matcher_mask(matcher, bits, words));
        for (size_t token = 0; token < 32 * words; token++)
            assert_int_equal(mask_has(bits, token), token < vocab_size && token <= most);
    }
    sampler_matcher_free(matcher);
}

static void a_grammar_writes_its_mask_within_bounds(void)
{
    for (size_t i = 0; i < LENGTHS; i++) {
        check_grammar_mask(nth_length(i), "[0-9]+", SIZE_MAX, i % 2 == 0 ? AT_END : AT_START);
        check_grammar_mask(nth_length(i), "[0-9]{1,3}", 999, i % 2 == 0 ? AT_START : AT_END);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_row_is_read_within_bounds_at_every_alignment),
        TEST(every_call_on_a_row_stays_within_bounds),
        TEST(a_softmax_stays_within_bounds),
        TEST(a_row_is_masked_within_bounds),
        TEST(a_stage_outside_a_chain_stays_within_bounds),
        TEST(a_grammar_writes_its_mask_within_bounds),
    };
    return cmocka_run_group_tests(tests, put_up_fences, take_down_fences);
}
