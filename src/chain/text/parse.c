/*
 *   stages = [ stage { ( "|" | ";" ) stage } ]
 *   stage  = name arguments [ "{" stages "}" ]
 */
#include "chain/text/parse.h"

#include "base/error.h"
#include "base/subnormals.h"
#include "chain/text/arguments.h"
#include "samplers/watermark.h"
#include "stage/group.h"

/* The stages that hold others are no kinds, but their arguments are read in the same way. */
static const spl_kind chain_head = {.vtable = {.name = "chain"}};
static const spl_kind protect_head = {
    .vtable = {.name = "protect"},
    .lists = {{.type = &spl_token_list}},
};

/* Nor are the watermarks. As in sampler_watermark, 0 asks for the default. */
enum { MARK_CONTEXT_WIDTH, MARK_LOOKBACK, MARK_SGLANG };
static const spl_kind gumbel_head = {
    .vtable = {.name = "watermark"},
    .parameters = {{"context_width", SPL_COUNT, 0},
                   {"lookback", SPL_COUNT_OR_ALL, 0},
                   {"sglang", SPL_BOOLEAN, 0}},
    .most_keys = 1,
};
static const spl_kind synthid_head = {
    .vtable = {.name = "synthid"},
    .parameters = {{"context_width", SPL_COUNT, 0}, {"lookback", SPL_COUNT_OR_ALL, 0}},
    .most_keys = SAMPLER_MAX_WATERMARK_KEYS,
};

static const spl_kind *const kinds_in_text[] = {
    &spl_repetition,      &spl_freq_presence, &spl_dry,
    &spl_no_repeat_ngram, &spl_bias,          &spl_sequence_bias,
    &spl_allow,           &spl_mask,          &spl_min_tokens,
    &spl_min_length,      &spl_force,         &spl_reasoning_budget,
    &spl_guidance,        &spl_temperature,   &spl_dynamic_temperature,
    &spl_smoothing,       &spl_top_k,         &spl_top_p,
    &spl_min_p,           &spl_typical,       &spl_tail_free,
    &spl_top_a,           &spl_top_h,         &spl_top_n_sigma,
    &spl_epsilon,         &spl_eta,           &spl_xtc,
    &spl_greedy,          &spl_dist,          &spl_sequential,
    &spl_mirostat_v1,     &spl_mirostat_v2,   &spl_adaptive_p,
    &gumbel_head,         &synthid_head,      &chain_head,
    &protect_head,
};

static const spl_kind *parse_stage_name(spl_scanner *scanner)
{
    const char *names[SPL_COUNT_OF(kinds_in_text)];
    for (size_t i = 0; i < SPL_COUNT_OF(names); i++)
        names[i] = kinds_in_text[i]->vtable.name;

    const char *start = scanner->at;
    char word[SPL_WORD_SIZE];
    if (!spl_scan_word(scanner, word)) {
        spl_scanner_expected(scanner, "the name of a stage");
        return NULL;
    }
    size_t index = 0;
    if (spl_look_up_word(scanner, word, names, SPL_COUNT_OF(names), "stage", &index) == SAMPLER_OK)
        return kinds_in_text[index];
    spl_scanner_blame(scanner, start);
    return NULL;
}

static sampler_stage *make_empty_group(const spl_parser *p, bool protects)
{
    sampler_error *error = p->scanner.error;
    sampler_stage *group = spl_group_new(protects, p->vocab_size, p->allocator, error);
    spl_items spared = p->lists[0];
    if (group &&
        spl_group_protect(group->state, spared.tokens, spared.count, error) != SAMPLER_OK) {
        sampler_stage_free(group);
        return NULL;
    }
    return group;
}

static sampler_stage *make_watermark(const spl_parser *p)
{
    sampler_watermark mark = {
        .size = sizeof mark,
        .scheme = SAMPLER_WATERMARK_SYNTHID,
        .keys = p->keys,
        .key_count = p->key_count,
        .context_width = (size_t)p->values[MARK_CONTEXT_WIDTH],
        .lookback = (int32_t)p->values[MARK_LOOKBACK],
    };
    if (p->kind == &gumbel_head)
        mark.scheme =
            p->values[MARK_SGLANG] != 0 ? SAMPLER_WATERMARK_SGLANG : SAMPLER_WATERMARK_VLLM;
    return spl_watermark_stage_new(&mark, p->allocator, p->scanner.error);
}

/* Reads a name and its arguments. A group comes back empty. */
static sampler_stage *parse_stage_head(spl_parser *p)
{
    const char *start = p->scanner.at;
    const spl_kind *kind = parse_stage_name(&p->scanner);
    if (!kind || spl_parse_arguments(p, kind, start) != SAMPLER_OK)
        return NULL;
    if (kind == &chain_head || kind == &protect_head)
        return make_empty_group(p, kind == &protect_head);

    sampler_stage *stage = kind->most_keys > 0
                               ? make_watermark(p)
                               : spl_builtin_new(kind, p->values, p->lists, p->vocab_size,
                                                 p->allocator, p->scanner.error);
    if (!stage)
        spl_scanner_blame(&p->scanner, start);
    return stage;
}

static sampler_status parse_stage_list(spl_parser *p, sampler_stage *group, size_t depth);

static sampler_status parse_inner_stages(spl_parser *p, sampler_stage *group, size_t depth)
{
    if (depth > SAMPLER_MAX_NESTING) {
        spl_fail(p->scanner.error, SAMPLER_ERROR_LIMIT, "stages nest more than %d deep",
                 SAMPLER_MAX_NESTING);
        return spl_scanner_blame(&p->scanner, p->scanner.at);
    }
    if (!spl_scan_mark(&p->scanner, "{"))
        return spl_scanner_expected(&p->scanner, "'{' and the inner stages");
    if (spl_scan_mark(&p->scanner, "}"))
        return SAMPLER_OK;
    sampler_status status = parse_stage_list(p, group, depth);
    if (status == SAMPLER_OK && !spl_scan_mark(&p->scanner, "}"))
        return spl_scanner_expected(&p->scanner, "'|' or '}'");
    return status;
}

static sampler_status parse_stage_list(spl_parser *p, sampler_stage *group, size_t depth)
{
    do {
        const char *start = p->scanner.at;
        sampler_stage *stage = parse_stage_head(p);
        if (!stage ||
            (spl_group_of(stage) && parse_inner_stages(p, stage, depth + 1) != SAMPLER_OK)) {
            sampler_stage_free(stage);
            return p->scanner.error->status;
        }
        if (spl_group_append(group, stage, p->scanner.error) != SAMPLER_OK)
            return spl_scanner_blame(&p->scanner, start);
    } while (spl_scan_mark(&p->scanner, "|") || spl_scan_mark(&p->scanner, ";"));
    return SAMPLER_OK;
}

sampler_status spl_parse_stages(sampler_stage *group, const char *text, sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_status, spl_parse_stages(group, text, error));
    if (!text)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the text is NULL");
    spl_parser p = {
        .scanner = spl_scanner_start(text, error),
        .allocator = &group->allocator,
        .vocab_size = group->vocab_size,
    };
    size_t old_length = spl_group_length(group->state);
    sampler_status status = *p.scanner.at ? parse_stage_list(&p, group, 0) : SAMPLER_OK;
    if (status == SAMPLER_OK && *p.scanner.at)
        status = spl_scanner_expected(&p.scanner, "'|' or the end of the text");

    while (status != SAMPLER_OK && spl_group_length(group->state) > old_length)
        sampler_stage_free(spl_group_take(group, spl_group_length(group->state) - 1));
    spl_parser_free(&p);
    return status;
}

sampler_stage *sampler_stage_parse(const char *text, size_t vocab_size,
                                   const sampler_allocator *allocator, sampler_error *error)
{
    sampler_error unwanted;
    error = error ? error : &unwanted;
    sampler_allocator checked;
    if (spl_check_vocab_size(vocab_size, error) != SAMPLER_OK ||
        spl_allocator_init(&checked, allocator, error) != SAMPLER_OK)
        return NULL;

    sampler_stage *group = spl_group_new(false, vocab_size, &checked, error);
    if (!group || spl_parse_stages(group, text, error) != SAMPLER_OK) {
        sampler_stage_free(group);
        return NULL;
    }
    if (spl_group_length(group->state) != 1)
        return group;
    sampler_stage *only = spl_group_take(group, 0);
    sampler_stage_free(group);
    return only;
}
