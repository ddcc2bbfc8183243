/*
 * sampler_reply_next. It reads one more token only when the parser has no event left, so an event
 * can tell how many tokens it reaches to, and the tokens after a stop are never read.
 */
#include "reply/next.h"

#include "base/error.h"
#include "chain/healing_stage.h"
#include "chain/matchers.h"
#include "reply/loop_escape.h"
#include "vocab/tail.h"

#include <stddef.h>

/* ---- Starting ------------------------------------------------------------------------------- */

void spl_reply_start_over(sampler_reply *reply)
{
    reply->restarts = reply->chain->transcript.restarts;
    reply->progress = (spl_reply_progress){0};
    reply->text.size = 0;
    spl_loops_restart(&reply->loops);
    spl_decoder_restart(&reply->decoder);
    spl_parser_restart(&reply->parser);
}

static void follow_restarts(sampler_reply *reply)
{
    if (reply->restarts != reply->chain->transcript.restarts)
        spl_reply_start_over(reply);
}

/* The parser must know where in the turn the output starts. */
sampler_status spl_reply_read_prefill(sampler_reply *reply)
{
    sampler_text prefill = {reply->chain->prefill.data, reply->chain->prefill.size};
    if (!spl_decoder_reserve(&reply->decoder, prefill.length, &reply->text, &reply->allocator))
        return spl_fail_memory(&reply->chain->error);
    spl_decoder_read_prompt(&reply->decoder, prefill, &reply->text);
    reply->progress.unreported = reply->text.size;
    reply->progress.has_begun = true;

    /* A chain may have written healed bytes before it kept a transcript. */
    sampler_chain *chain = reply->chain;
    chain->values.healed_length = spl_chain_owed_before(chain, spl_transcript_length(chain));
    return SAMPLER_OK;
}

/*
 * A reset clears the budget, and a prefill or a healing changes what it must cover. If the output
 * has gone too far without one, it will just be cut off.
 */
static sampler_status renew_budget(sampler_reply *reply)
{
    bool has_output = spl_transcript_length(reply->chain) > 0;
    if (has_output && reply->progress.has_budget)
        return SAMPLER_OK;
    sampler_status status = spl_reply_set_budget(reply, reply->chain);
    if (has_output && status != SAMPLER_ERROR_NO_MEMORY)
        status = SAMPLER_OK;
    reply->progress.has_budget = status == SAMPLER_OK;
    return status;
}

/* ---- Finishing ------------------------------------------------------------------------------ */

static size_t token_limit(const sampler_reply *reply)
{
    size_t limit = spl_reply_limit(reply, reply->chain);
    return reply->progress.is_cut_off ? spl_min(limit, spl_transcript_length(reply->chain)) : limit;
}

static bool ends_reply(const sampler_reply *reply, sampler_token token)
{
    bool is_end_piece = sampler_vocab_piece(reply->vocab, token).flags & SAMPLER_PIECE_END;
    return (is_end_piece && !reply->chain->values.knows_end_tokens) ||
           spl_chain_ends_at(reply->chain, token);
}

/* Tokens that were only screened are no part of the reply, so the engine may take them back. */
void spl_reply_finish(sampler_reply *reply, int32_t finish)
{
    reply->chain->transcript.seen = reply->progress.read;
    reply->progress.finish = finish;
    spl_decoder_flush(&reply->decoder, &reply->text);
}

void spl_reply_forget_loop(sampler_reply *reply)
{
    reply->progress.has_looped = false;
    reply->progress.last_loop = reply->progress.read;
    spl_loops_restart(&reply->loops);
}

static sampler_status leave_loop(sampler_reply *reply)
{
    bool goes_on = false;
    if (spl_escape_loop(reply, &goes_on) != SAMPLER_OK)
        return SAMPLER_ERROR_NO_MEMORY;
    if (!goes_on)
        spl_reply_finish(reply, SAMPLER_FINISH_LOOP);
    spl_reply_forget_loop(reply);
    return SAMPLER_OK;
}

/* ---- Reading -------------------------------------------------------------------------------- */

/* What a token adds to the text. Healed bytes are the prompt's. */
static sampler_text bytes_to_read(const sampler_reply *reply, sampler_token token, bool is_end)
{
    sampler_piece piece = sampler_vocab_piece(reply->vocab, token);
    bool is_shown =
        is_end ? reply->decoder.keeps_stop && piece.flags == 0 : !(piece.flags & SAMPLER_PIECE_END);
    sampler_text bytes = {piece.bytes, is_shown ? piece.length : 0};
    const sampler_chain *chain = reply->chain;
    size_t before = reply->progress.bytes_read;
    if (before < chain->values.healed_length)
        return spl_text_from(bytes, spl_min(bytes.length, chain->values.healed_length - before));
    bool is_stripped = reply->settings.flags & SAMPLER_REPLY_STRIP_SPACE &&
                       before + chain->prefill.size == 0 && bytes.length > 0 && *bytes.bytes == ' ';
    return is_stripped ? spl_text_from(bytes, 1) : bytes;
}

static void drop_parsed_text(sampler_reply *reply)
{
    spl_reply_progress *progress = &reply->progress;
    reply->text.size -= progress->parsed;
    memmove(reply->text.data, (char *)reply->text.data + progress->parsed, reply->text.size);
    progress->unreported -= spl_min(progress->unreported, progress->parsed);
    progress->parsed = 0;
}

sampler_status spl_reply_read_token(sampler_reply *reply, bool is_end)
{
    spl_reply_progress *progress = &reply->progress;
    const sampler_token *output = reply->chain->transcript.tokens.data;
    sampler_token token = output[progress->read];
    sampler_text bytes = bytes_to_read(reply, token, is_end);
    drop_parsed_text(reply);
    if (!spl_decoder_reserve(&reply->decoder, bytes.length, &reply->text, &reply->allocator))
        return spl_fail_memory(&reply->chain->error);

    progress->read++;
    progress->has_read_end = is_end;
    progress->bytes_read += sampler_vocab_piece(reply->vocab, token).length;
    spl_decoder_read(&reply->decoder, bytes, progress->read > reply->settings.min_tokens,
                     &reply->text);
    if (reply->decoder.stop_length > 0)
        spl_reply_finish(reply, SAMPLER_FINISH_STOP);
    else if (is_end)
        spl_reply_finish(reply, progress->is_ending ? SAMPLER_FINISH_LOOP : SAMPLER_FINISH_END);
    else
        progress->has_looped = spl_completes_loop(&reply->loops, output, progress->read);
    return SAMPLER_OK;
}

static sampler_status read_reply_token(sampler_reply *reply)
{
    const sampler_token *output = reply->chain->transcript.tokens.data;
    return spl_reply_read_token(reply, ends_reply(reply, output[reply->progress.read]));
}

/* Nothing can follow an end token, so no phrase can start there. */
static sampler_status screen_reply_token(sampler_reply *reply, sampler_event *event)
{
    spl_reply_progress *progress = &reply->progress;
    spl_transcript *transcript = &reply->chain->transcript;
    sampler_token token = ((const sampler_token *)transcript->tokens.data)[transcript->seen];
    if (ends_reply(reply, token)) {
        progress->rewinder.cleared = ++transcript->seen;
        return SAMPLER_OK;
    }
    sampler_status status = spl_screen_token(&progress->rewinder, reply->chain, &event->number);
    if (event->number > 0)
        event->kind = SAMPLER_EVENT_REWIND;
    return status;
}

/* ---- Events --------------------------------------------------------------------------------- */

/* Under a budget, all that has a structure is whole by the limit: see spl_reply_set_budget. */
static bool is_whole_at_limit(const sampler_reply *reply)
{
    return spl_reply_has_budget(reply, reply->chain) &&
           reply->progress.read == spl_reply_limit(reply, reply->chain) &&
           sampler_matcher_can_end(spl_chain_first_matcher(reply->chain));
}

static spl_input_end end_of_input(const sampler_reply *reply)
{
    switch (reply->progress.finish) {
    case 0:
        return SPL_INPUT_GOES_ON;
    case SAMPLER_FINISH_LENGTH:
        return is_whole_at_limit(reply) ? SPL_INPUT_ENDED : SPL_INPUT_CUT;
    case SAMPLER_FINISH_LOOP:
        return reply->progress.is_ending ? SPL_INPUT_ENDED : SPL_INPUT_CUT;
    case SAMPLER_FINISH_STOP:
        /* A call's closing mark ends it, but a line break may come anywhere. */
        return spl_skip_white_space(spl_decoder_stop(&reply->decoder)).length > 0 ? SPL_INPUT_ENDED
                                                                                  : SPL_INPUT_CUT;
    default:
        return SPL_INPUT_ENDED;
    }
}

/* A prefill's text is left out. Its calls are not, since half of their JSON would be of no use. */
static void leave_out_prefill(const sampler_reply *reply, sampler_event *event)
{
    if (event->kind != SAMPLER_EVENT_TEXT && event->kind != SAMPLER_EVENT_REASONING)
        return;
    size_t start = (size_t)(event->text.bytes - (const char *)reply->text.data);
    size_t known = reply->progress.unreported - spl_min(start, reply->progress.unreported);
    event->text = spl_text_from(event->text, spl_min(known, event->text.length));
    if (event->text.length == 0)
        event->kind = SAMPLER_EVENT_NONE;
}

/* A reply that was loaded finds its place by parsing again. */
static void leave_out_repeated(spl_reply_progress *progress, sampler_event *event)
{
    while (event->text.length > 0 &&
           (progress->repeated > 0 || spl_starts_within_character(event->text))) {
        progress->repeated -= progress->repeated > 0;
        event->text = spl_text_from(event->text, 1);
    }
    progress->reported += event->text.length;
    if (event->text.length == 0) {
        event->kind = SAMPLER_EVENT_NONE;
        event->number = 0;
    }
}

sampler_status spl_reply_parse(sampler_reply *reply, sampler_event *event)
{
    spl_reply_progress *progress = &reply->progress;
    sampler_text text = {reply->text.data, reply->text.size};
    spl_reply_input input = {spl_text_from(text, progress->parsed), end_of_input(reply)};
    sampler_status status = SAMPLER_OK;
    for (bool has_event = true; has_event && event->kind == SAMPLER_EVENT_NONE;) {
        status = spl_parser_next(&reply->parser, &input, event, &reply->allocator);
        has_event = event->kind != SAMPLER_EVENT_NONE;
        leave_out_prefill(reply, event);
        leave_out_repeated(progress, event);
    }
    progress->parsed = text.length - input.text.length;
    return status == SAMPLER_OK ? status : spl_fail_memory(&reply->chain->error);
}

static void describe_finish(const sampler_reply *reply, sampler_event *event)
{
    const spl_turn_parser *parser = &reply->parser;
    int32_t finish = reply->progress.finish;
    bool has_ended =
        finish == SAMPLER_FINISH_END ||
        (finish == SAMPLER_FINISH_LENGTH && !parser->has_later_text && is_whole_at_limit(reply));
    event->kind = SAMPLER_EVENT_FINISH;
    event->finish = has_ended && parser->has_whole_call ? SAMPLER_FINISH_CALLS : finish;
    event->stop = spl_decoder_stop(&reply->decoder);
}

static sampler_status find_event(sampler_reply *reply, sampler_event *event)
{
    spl_reply_progress *progress = &reply->progress;
    const spl_transcript *transcript = &reply->chain->transcript;
    sampler_status status = spl_reply_parse(reply, event);
    while (status == SAMPLER_OK && event->kind == SAMPLER_EVENT_NONE) {
        size_t limit = token_limit(reply);
        if (progress->finish != 0)
            describe_finish(reply, event);
        else if (progress->read >= limit)
            spl_reply_finish(reply, SAMPLER_FINISH_LENGTH);
        else if (progress->has_looped)
            status = leave_loop(reply);
        else if (progress->read < progress->rewinder.cleared)
            status = progress->has_begun ? read_reply_token(reply) : spl_reply_read_prefill(reply);
        else if (transcript->seen >= limit)
            progress->rewinder.cleared = transcript->seen;
        else if (transcript->seen < spl_transcript_length(reply->chain))
            status = screen_reply_token(reply, event);
        else
            break;
        if (status == SAMPLER_OK && event->kind == SAMPLER_EVENT_NONE)
            status = spl_reply_parse(reply, event);
    }
    return status;
}

sampler_status sampler_reply_next(sampler_reply *reply, sampler_event *event)
{
    if (!reply)
        return SAMPLER_ERROR_INVALID;
    if (!event || event->size < offsetof(sampler_event, tokens))
        return spl_fail(&reply->chain->error, SAMPLER_ERROR_INVALID,
                        "the event is NULL, or its size is not set");
    follow_restarts(reply);
    sampler_event found = {.size = event->size, .text = {"", 0}, .stop = {"", 0}};
    sampler_status status = renew_budget(reply);
    if (status == SAMPLER_OK)
        status = find_event(reply, &found);
    found.tokens = reply->progress.read;
    if (status == SAMPLER_OK)
        memcpy(event, &found, spl_min(event->size, sizeof found));
    return status;
}

void sampler_reply_cut_off(sampler_reply *reply)
{
    if (!reply)
        return;
    follow_restarts(reply);
    reply->progress.is_cut_off = true;
}
