/* sampler_reply_new: the fields of a request that a chain alone has no use for. */
#include "reply/reply.h"

#include "base/subnormals.h"
#include "chain/matchers.h"
#include "compile/fingerprints.h"
#include "frontend/schema/layout.h"
#include "preset/constraint.h"
#include "preset/length_limit.h"
#include "preset/plain_fields.h"
#include "preset/reasoning.h"
#include "reply/rule_table.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* ---- Finishing ------------------------------------------------------------------------------ */

static sampler_status read_stop_strings(spl_request *request, sampler_reply *reply)
{
    spl_setting stops = {
        .json = spl_request_find(request, NAMES("stop", "stop_sequences", "stop_sequence",
                                                "stop_strings", "stopping_strings"))};
    if (stops.json && spl_read_one_or_more_strings(request, &stops) != SAMPLER_OK)
        return request->error->status;
    if (spl_phrases_build(&reply->decoder.stops, (spl_phrase_list){stops.items, stops.count, 0},
                          &reply->allocator, request->error) != SAMPLER_OK)
        return stops.json ? spl_request_blame(request, stops.json) : request->error->status;

    reply->settings.min_tokens = (size_t)spl_request_int(request, SPL_SETTING_MIN_TOKENS);
    reply->decoder.keeps_stop |= spl_follows_transformers(request);
    return spl_read_boolean(
        request, spl_request_find(request, NAMES("include_stop_str_in_output", "no_stop_trim")),
        &reply->decoder.keeps_stop);
}

static sampler_status read_loop_detection(const spl_request *request, sampler_reply *reply)
{
    static const spl_field_bounds period = {0, SPL_MAX_LOOP_PERIOD, true,
                                            "a whole number from 0 to 16384"};
    static const spl_field_bounds copies = {2, INT32_MAX, true, "a whole number, 2 or more"};
    const spl_json *field = spl_request_find(request, NAMES("repetition_detection"));
    if (field && field->type != SPL_JSON_OBJECT)
        return spl_request_expected(request, field, "an object");
    const spl_json *max_size = spl_json_given(field, "max_pattern_size");
    const spl_json *min_size = spl_json_given(field, "min_pattern_size");
    double longest = 0;
    double shortest = 0;
    if ((max_size && spl_read_number(request, max_size, &period, &longest) != SAMPLER_OK) ||
        (min_size && spl_read_number(request, min_size, &period, &shortest) != SAMPLER_OK))
        return request->error->status;
    if (shortest > longest)
        return spl_request_expected(request, min_size, "at most max_pattern_size");
    if (longest == 0)
        return SAMPLER_OK;

    const spl_json *min_count = spl_required_member(request, field, "min_count");
    double count = 0;
    if (!min_count || spl_read_number(request, min_count, &copies, &count) != SAMPLER_OK)
        return request->error->status;
    bool is_made = spl_loops_init(&reply->loops, spl_max((size_t)shortest, 1), (size_t)longest,
                                  (size_t)count, &reply->allocator);
    return is_made ? SAMPLER_OK : spl_fail_memory(request->error);
}

/* ---- The parser ----------------------------------------------------------------------------- */

static sampler_status read_turn_to_parse(spl_request *request, spl_turn_source *turn)
{
    const spl_constraint *constraint = request->settings[SPL_SETTING_CONSTRAINT].items;
    turn->answer = constraint ? &constraint->source : NULL;
    turn->format = request->options.format ? &request->format : NULL;
    if (spl_read_tool_list(&turn->tools, request->text, request->document.root, request->error) !=
        SAMPLER_OK)
        return request->error->status;
    if (!turn->format && turn->tools.tools && turn->tools.choice != SPL_CALLS_NONE)
        return spl_request_needs(request, turn->tools.tools, "format");
    return spl_find_reasoning(request, turn);
}

static sampler_status set_up_parser(spl_request *request, sampler_reply *reply)
{
    spl_turn_source turn = {0};
    sampler_grammar_options options;
    if (read_turn_to_parse(request, &turn) != SAMPLER_OK ||
        spl_read_sized(&options, sizeof options, request->options.grammar_options,
                       "grammar_options", request->error) != SAMPLER_OK)
        return request->error->status;
    if (options.strip_leading_space)
        reply->settings.flags |= SAMPLER_REPLY_STRIP_SPACE;
    reply->settings.has_free_answer = !turn.answer && turn.tools.choice != SPL_CALLS_REQUIRED;
    reply->settings.marks_fingerprint = spl_fingerprint_marks(&turn);

    spl_turn_parser *parser = &reply->parser;
    const sampler_matcher *matcher = spl_chain_first_matcher(request->chain);
    parser->starts_in_reasoning =
        turn.close.count > 0 && (turn.is_open || (matcher && spl_matcher_is_reasoning(matcher)));
    parser->arguments.style = request->format.style;
    parser->arguments.types.max_work = options.max_work;
    parser->arguments.types.output_rules_off = options.output_rules_off;
    parser->rules.longest_gap = spl_longest_gap(&options);
    return spl_build_rules(&parser->rules, &turn, &reply->allocator)
               ? SAMPLER_OK
               : spl_fail_memory(request->error);
}

/* ---- The call ------------------------------------------------------------------------------- */

/* It takes a budget to close the reasoning, so one that is never reached stands by. */
static void provide_reasoning_budget(spl_request *request)
{
    spl_setting *budget = &request->settings[SPL_SETTING_BUDGET];
    if (budget->number >= 0)
        return;
    *budget = (spl_setting){.json = request->document.root, .number = INT32_MAX};
    request->budget_stands_by = true;
}

static sampler_status fill_reply(spl_request *request, sampler_reply *reply)
{
    uint32_t flags = reply->settings.flags;
    spl_length_limit limit;
    if (read_stop_strings(request, reply) != SAMPLER_OK ||
        spl_read_length_limit(request, &limit) != SAMPLER_OK ||
        read_loop_detection(request, reply) != SAMPLER_OK)
        return request->error->status;
    if (limit.exists && limit.counts_prompt)
        reply->settings.max_length = limit.tokens;
    else if (limit.exists)
        reply->settings.max_tokens = limit.tokens;
    request->rewinds = !(flags & SAMPLER_REPLY_NO_REWIND);
    if (flags & SAMPLER_REPLY_LOOP_CLOSES_REASONING && reply->loops.copies > 0)
        provide_reasoning_budget(request);

    if (spl_request_build(request) != SAMPLER_OK || set_up_parser(request, reply) != SAMPLER_OK)
        return request->error->status;

    /* But for memory, only the budget can be at fault. */
    const spl_json *max_tokens = limit.counts_prompt ? NULL : limit.json;
    if (spl_reply_adopt(reply, request->chain, request->error) != SAMPLER_OK)
        return max_tokens ? spl_request_blame(request, max_tokens) : request->error->status;
    request->chain = NULL;
    return SAMPLER_OK;
}

static sampler_reply *reply_to_request(spl_request *request)
{
    const sampler_request_options *options = &request->options;
    if (!options->vocab) {
        spl_fail(request->error, SAMPLER_ERROR_UNSUPPORTED,
                 "a reply needs vocab in sampler_request_options");
        return NULL;
    }
    sampler_reply *reply =
        spl_reply_new(options->vocab, options->reply_flags, &request->allocator, request->error);
    if (!reply || fill_reply(request, reply) == SAMPLER_OK)
        return reply;
    sampler_reply_free(reply);
    return NULL;
}

sampler_reply *sampler_reply_new(size_t vocab_size, sampler_preset preset, const char *json,
                                 size_t length, const sampler_request_options *options,
                                 sampler_error *error)
{
    SPL_KEEP_SUBNORMALS(sampler_reply *,
                        sampler_reply_new(vocab_size, preset, json, length, options, error));
    sampler_error unwanted;
    spl_request request = {
        .vocab_size = vocab_size, .text = {json, length}, .error = error ? error : &unwanted};
    sampler_reply *reply = spl_request_read(&request, preset, options) == SAMPLER_OK
                               ? reply_to_request(&request)
                               : NULL;
    spl_request_free(&request);
    return reply;
}
