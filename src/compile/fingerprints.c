#include "compile/fingerprints.h"

#include "base/fingerprint.h"
#include "base/text.h"
#include "grammar/grammar.h"

/* Compiling has checked them. */
static sampler_grammar_options options_in_full(const sampler_grammar_options *given)
{
    sampler_grammar_options options;
    spl_read_sized(&options, sizeof options, given, "options", NULL);
    return options;
}

/* The allocator, `cache_bytes` and `max_work` do not change the language. */
static void mix_grammar_options(uint64_t *hash, const sampler_grammar_options *given)
{
    sampler_grammar_options options = options_in_full(given);
    spl_mix_field(hash, "strip_leading_space", options.strip_leading_space);
    for (size_t i = 0; i < options.trigger_count; i++) {
        const sampler_trigger *trigger = &options.triggers[i];
        spl_mix_field(hash, "trigger", (uint64_t)trigger->kind + 1);
        spl_mix_field(hash, "flags", trigger->flags);
        if (trigger->kind == SAMPLER_TRIGGER_TOKEN)
            spl_mix_field(hash, "token", (uint32_t)trigger->token);
        else
            spl_mix_text_field(hash, "text", trigger->text);
    }
    spl_mix_field(hash, "hold_end", options.hold_end);
    spl_mix_field(hash, "resume", options.resume);
    spl_mix_field(hash, "max_whitespace", spl_min(options.max_whitespace, UINT32_MAX));
    spl_mix_field(hash, "compact", options.compact);
    spl_mix_field(hash, "any_key_order", options.any_key_order);
    spl_mix_field(hash, "no_extra_keys", options.no_extra_keys);
    spl_mix_field(hash, "lenient", options.lenient);
    spl_mix_text_field(hash, "whitespace_pattern", options.whitespace_pattern);
    spl_mix_field(hash, "output_rules_off", options.output_rules_off);
    spl_mix_field(hash, "spaced", options.spaced);
    spl_mix_field(hash, "literals_are_text", options.literals_are_text);
}

static sampler_grammar *set_fingerprint(sampler_grammar *grammar, uint64_t hash,
                                        const sampler_grammar_options *given)
{
    mix_grammar_options(&hash, given);
    grammar->fingerprint = hash;
    return grammar;
}

/* ---- Sources -------------------------------------------------------------------------------- */

static void mix_syntax_and_text(uint64_t *hash, sampler_syntax syntax, sampler_text text)
{
    spl_mix_field(hash, "syntax", (uint64_t)syntax + 1);
    spl_mix_text_field(hash, "text", spl_source_text(text));
}

static void mix_source(uint64_t *hash, const spl_source *source,
                       const sampler_grammar_options *given)
{
    if (source->is_choice) {
        spl_mix_field(hash, "choices", source->count);
        for (size_t i = 0; i < source->count; i++)
            spl_mix_text(hash, source->texts[i]);
        return;
    }
    mix_syntax_and_text(hash, source->syntax, *source->texts);
    if (source->syntax != SAMPLER_GBNF && source->syntax != SAMPLER_EBNF)
        return;

    sampler_grammar_options options = options_in_full(given);
    if (options.start_rule)
        spl_mix_text_field(hash, "start_rule", spl_text_of(options.start_rule));
    for (size_t i = 0; i < options.rule_count; i++) {
        spl_mix_text_field(hash, "rule", spl_text_of(options.rules[i].name));
        mix_syntax_and_text(hash, options.rules[i].syntax, options.rules[i].text);
    }
}

sampler_grammar *spl_fingerprint_source(sampler_grammar *grammar, const spl_source *source,
                                        const sampler_grammar_options *given)
{
    if (!grammar)
        return NULL;
    uint64_t hash = SPL_BLANK_FINGERPRINT;
    mix_source(&hash, source, given);
    return set_fingerprint(grammar, hash, given);
}

sampler_grammar *spl_fingerprint_any_json(sampler_grammar *grammar, bool only_objects,
                                          const sampler_grammar_options *given)
{
    if (!grammar)
        return NULL;
    uint64_t hash = SPL_BLANK_FINGERPRINT;
    spl_mix_field(&hash, only_objects ? "any_object" : "any_json", true);
    return set_fingerprint(grammar, hash, given);
}

sampler_grammar *spl_fingerprint_tools(sampler_grammar *grammar, sampler_text json,
                                       const sampler_tool_options *format,
                                       const sampler_grammar_options *given)
{
    if (!grammar)
        return NULL;
    uint64_t hash = SPL_BLANK_FINGERPRINT;
    spl_mix_text_field(&hash, "tools", json);
    spl_mix_text_field(&hash, "open", spl_text_of(format->open));
    spl_mix_text_field(&hash, "close", spl_text_of(format->close));
    spl_mix_text_field(&hash, "arguments_key", spl_text_of(format->arguments_key));
    spl_mix_field(&hash, "parallel", format->parallel);
    spl_mix_field(&hash, "late_start", format->late_start);
    return set_fingerprint(grammar, hash, given);
}

/* ---- Turns ---------------------------------------------------------------------------------- */

static void mix_reasoning_mark(uint64_t *hash, const char *name, spl_mark mark)
{
    for (size_t i = 0; i < mark.count; i++)
        spl_mix_text_field(hash, name, mark.texts[i]);
    spl_mix_field(hash, name, (uint32_t)(mark.token + 1));
}

uint64_t spl_fingerprint_marks(const spl_turn_source *turn)
{
    uint64_t hash = SPL_BLANK_FINGERPRINT;
    if (turn->format)
        spl_mix_text_field(&hash, "format", turn->format->given);
    mix_reasoning_mark(&hash, "reasoning_start", turn->open);
    mix_reasoning_mark(&hash, "reasoning_end", turn->close);
    spl_mix_field(&hash, "started", turn->is_open);
    return hash;
}

static void mix_tool_list(uint64_t *hash, const spl_tool_list *list)
{
    spl_mix_text_field(hash, "tools", spl_json_source(list->tools));
    spl_mix_field(hash, "none", list->choice == SPL_CALLS_NONE);
    spl_mix_field(hash, "required", list->choice == SPL_CALLS_REQUIRED);
    if (spl_json_is(list->allowed, SPL_JSON_STRING))
        spl_mix_text_field(hash, "name", spl_json_text(list->allowed));
    else if (list->allowed)
        spl_mix_text_field(hash, "allowed", spl_json_source(list->allowed));
    spl_mix_field(hash, "parallel", list->is_parallel);
}

sampler_grammar *spl_fingerprint_turn(sampler_grammar *grammar, const spl_turn_source *turn,
                                      const sampler_grammar_options *given)
{
    if (!grammar)
        return NULL;
    uint64_t hash = spl_fingerprint_marks(turn);
    if (turn->format && turn->tools.tools)
        mix_tool_list(&hash, &turn->tools);
    if (turn->answer)
        mix_source(&hash, turn->answer, given);
    return set_fingerprint(grammar, hash, given);
}
