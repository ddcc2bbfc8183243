#include "grammar_options.h"

#include "vocabulary.h"

#define TEXT(literal) .text = {(literal), sizeof(literal) - 1}

static const sampler_trigger triggers[] = {
    {.kind = SAMPLER_TRIGGER_STRING, TEXT("a")},
    {.kind = SAMPLER_TRIGGER_STRING, .flags = SAMPLER_TRIGGER_MARKER, TEXT("b\"")},
    {.kind = SAMPLER_TRIGGER_REGEX, TEXT("\\s+([{\"1])")},
    {.kind = SAMPLER_TRIGGER_TOKEN, .flags = SAMPLER_TRIGGER_MARKER, .token = END_THINK_TOKEN},
};

static const sampler_rule rules[] = {
    {.name = "word", .syntax = SAMPLER_REGEX, TEXT("(?!the)[a-z]+")},
    {.name = "list", .syntax = SAMPLER_JSON_SCHEMA, TEXT("{\"type\":\"array\",\"maxItems\":2}")},
    {.name = "pair", .syntax = SAMPLER_JSON_OUTPUT, TEXT("{\"properties\":{\"a\":{},\"b\":{}}}")},
};

static void choose_triggers(struct choices *choices, sampler_grammar_options *options)
{
    size_t first = choose_below(choices, COUNT_OF(triggers));
    options->triggers = triggers + first;
    options->trigger_count = 1 + choose_below(choices, COUNT_OF(triggers) - first);
    options->hold_end = choose_flag(choices);
    options->resume = choose_flag(choices);
}

static void choose_layout(struct choices *choices, sampler_grammar_options *options)
{
    static const size_t gap_sizes[] = {2, 1, 0, SIZE_MAX};
    static const char *const patterns[] = {" ?", "\\s*", "\\n {2}", "(?! )\\s{0,2}", "a?", "("};

    options->max_whitespace = CHOOSE_ITEM(choices, gap_sizes);
    options->compact = choose_below(choices, 4) == 1;
    options->spaced = choose_below(choices, 4) == 1;
    if (choose_below(choices, 4) == 1) {
        const char *pattern = CHOOSE_ITEM(choices, patterns);
        options->whitespace_pattern = (sampler_text){pattern, strlen(pattern)};
    }
}

sampler_grammar_options choose_grammar_options(struct choices *choices, struct faulty_heap *heap)
{
    enum { AMPLE_WORK = 60000 };
    static const size_t cache_sizes[] = {0, 1, 20000};

    sampler_grammar_options options = {.size = sizeof options, .allocator = &heap->allocator};
    options.max_work = choose_below(choices, 4) < 3 ? AMPLE_WORK : 1 + choose_below(choices, 8000);
    options.cache_bytes = CHOOSE_ITEM(choices, cache_sizes);
    choose_layout(choices, &options);
    options.strip_leading_space = choose_flag(choices);
    options.literals_are_text = choose_below(choices, 4) == 1;
    options.output_rules_off = choose_flag(choices) ? choose_byte(choices) & SAMPLER_OUTPUT_ALL : 0;
    options.any_key_order = choose_flag(choices);
    options.no_extra_keys = choose_flag(choices);
    options.lenient = choose_flag(choices);
    if (choose_flag(choices)) {
        options.rules = rules;
        options.rule_count = COUNT_OF(rules);
    }
    if (choose_flag(choices))
        choose_triggers(choices, &options);
    return options;
}
