/* Vocabularies, grammars that need no text, and matchers. */
#include "calls.h"

static void flush_grammar(sampler_grammar *grammar)
{
    size_t before = sampler_grammar_cache_bytes(grammar);
    sampler_grammar_flush(grammar);
    REQUIRE(sampler_grammar_cache_bytes(grammar) <= before);
}

static void set_cache_budget(sampler_grammar *grammar, size_t bytes)
{
    sampler_grammar_set_cache_budget(grammar, bytes);
    sampler_grammar_usage usage = {.size = sizeof usage};
    if (sampler_grammar_get_usage(grammar, &usage) == SAMPLER_OK)
        REQUIRE(usage.bytes > 0 && (bytes == 0 || usage.cache_budget == bytes));
}

static void mask_draft(sampler_matcher *matcher, struct token_list draft)
{
    uint32_t masks[(MOST_TOKENS + 1) * MASK_WORDS];
    size_t masked;
    size_t valid;
    if (sampler_matcher_mask_draft(matcher, draft.tokens, draft.count, masks, MASK_WORDS,
                                   &masked) != SAMPLER_OK ||
        sampler_matcher_validate(matcher, draft.tokens, draft.count, &valid) != SAMPLER_OK)
        return;
    REQUIRE(masked == valid);
    for (size_t i = 0; i < valid; i++)
        REQUIRE(allows(masks + i * MASK_WORDS, (size_t)draft.tokens[i]));
}

static void mask_batch(sampler_matcher *matcher)
{
    enum { ROWS = 3 };
    sampler_matcher *batch[ROWS] = {matcher, NULL, matcher};
    uint32_t masks[ROWS][MASK_WORDS];
    if (sampler_batch_mask(batch, ROWS, (uint32_t *)masks, MASK_WORDS, NULL) == SAMPLER_OK)
        REQUIRE(masks[1][0] == UINT32_MAX && memcmp(masks[0], masks[2], sizeof masks[0]) == 0);
}

static void move_matcher(struct objects *objects)
{
    struct token_list list = choose_tokens(objects->choices);
    sampler_matcher *matcher = objects->matcher;
    uint32_t mask[MASK_WORDS + 1];
    size_t valid;
    switch (choose_below(objects->choices, 12)) {
    case 0:
        for (size_t i = 0; i < list.count; i++) {
            if (sampler_matcher_accept(matcher, list.tokens[i]) != SAMPLER_OK && matcher)
                REQUIRE(*sampler_matcher_error(matcher));
        }
        break;
    case 1:
        sampler_matcher_validate(matcher, list.tokens, list.count, &valid);
        break;
    case 2:
        sampler_matcher_rollback(matcher, list.count);
        break;
    case 3:
        sampler_matcher_mask(matcher, mask, COUNT_OF(mask) - list.count);
        break;
    case 4:
        objects->matcher = sampler_matcher_clone(matcher);
        sampler_matcher_free(matcher);
        break;
    case 5:
        flush_grammar(objects->grammar);
        break;
    case 6:
        sampler_matcher_set_end_tokens(matcher, list.tokens, list.count);
        break;
    case 7:
        sampler_grammar_prepare(objects->grammar, 1 + 50 * (size_t)choose_byte(objects->choices));
        break;
    case 8:
        set_cache_budget(objects->grammar, (size_t)choose_byte(objects->choices) << 8);
        break;
    case 9:
        mask_draft(matcher, list);
        break;
    case 10:
        mask_batch(matcher);
        break;
    default:
        sampler_matcher_reset(matcher);
    }
}

/* The stages that hold the old grammar keep it. */
static void replace_grammar(struct objects *objects)
{
    sampler_text strings[3];
    size_t count = choose_below(objects->choices, COUNT_OF(strings) + 1);
    for (size_t i = 0; i < count; i++)
        strings[i] = choose_text(objects->choices);
    const sampler_grammar_options *options = objects->options;
    sampler_grammar *grammar =
        choose_flag(objects->choices)
            ? sampler_grammar_new_choice(small_vocab(), strings, count, options, NULL)
            : sampler_grammar_new_json(small_vocab(), count % 2, options, NULL);
    if (!grammar)
        return;

    sampler_grammar_free(objects->grammar);
    sampler_matcher_free(objects->matcher);
    objects->grammar = sampler_grammar_retain(grammar);
    objects->matcher = sampler_matcher_new(grammar);
    sampler_grammar_free(grammar);
}

static void require_decoded(const sampler_vocab *vocab, sampler_token token,
                            sampler_spelling spelling, sampler_piece spelled)
{
    char bytes[8];
    size_t length;
    if (spelled.flags || sampler_spelling_decode(spelling, spelled.bytes, spelled.length, bytes,
                                                 &length, NULL) != SAMPLER_OK)
        return;
    sampler_piece piece = sampler_vocab_piece(vocab, token);
    REQUIRE(piece.length == length);
    REQUIRE(length == 0 || memcmp(piece.bytes, bytes, length) == 0);
}

/* A few tokens of any bytes, under a grammar that takes any text. */
static void make_vocabulary(struct objects *objects)
{
    struct choices *choices = objects->choices;
    sampler_piece pieces[MOST_TOKENS];
    size_t count = choose_below(choices, COUNT_OF(pieces) + 1);
    for (size_t i = 0; i < count; i++) {
        sampler_text text = choose_text(choices);
        uint32_t flags = choose_flag(choices) ? (uint32_t)choose_below(choices, 5) : 0;
        pieces[i] = (sampler_piece){text.bytes, (uint32_t)text.length, flags};
    }
    sampler_spelling spelling = (sampler_spelling)choose_below(choices, 4);
    sampler_vocab *vocab =
        sampler_vocab_new_spelled(pieces, count, spelling, objects->options->allocator, NULL);
    sampler_grammar *grammar = sampler_grammar_new(vocab, SAMPLER_REGEX, ".*", 2, NULL, NULL);
    sampler_matcher *matcher = sampler_matcher_new(grammar);

    uint32_t mask;
    if (sampler_matcher_mask(matcher, &mask, 1) == SAMPLER_OK) {
        for (sampler_token token = 0; (size_t)token < count; token++) {
            require_decoded(vocab, token, spelling, pieces[token]);
            sampler_status status = sampler_matcher_check(matcher, token);
            REQUIRE(status != (mask >> token & 1 ? SAMPLER_ERROR_REJECTED : SAMPLER_OK));
        }
    }
    sampler_vocab_free(vocab);
    sampler_grammar_free(grammar);
    sampler_matcher_free(matcher);
}

static void ask_for_names(struct objects *objects)
{
    REQUIRE(*sampler_status_name(choose_integer(objects->choices)));
    REQUIRE(strcmp(sampler_version(), SAMPLER_VERSION) == 0);
}

void call_on_grammar(struct objects *objects)
{
    static call_fn *const calls[] = {move_matcher,    move_matcher,    move_matcher,
                                     replace_grammar, make_vocabulary, ask_for_names};
    CHOOSE_ITEM(objects->choices, calls)(objects);
}
