/* A reply's life: making, cloning and freeing it. */
#include "reply/reply.h"

#include "base/error.h"
#include "chain/matchers.h"
#include "vocab/vocab.h"

enum { ALL_REPLY_FLAGS = 2 * SAMPLER_REPLY_LOOP_STARTS_ENDING - 1, REPLY_BUFFER_COUNT = 12 };

/* All else in a reply and its parts is a plain value, but for the objects that it holds. */
typedef struct reply_buffers {
    spl_buffer *each[REPLY_BUFFER_COUNT];
} reply_buffers;

static reply_buffers buffers_of_reply(sampler_reply *reply)
{
    spl_decoder *decoder = &reply->decoder;
    spl_rules *rules = &reply->parser.rules;
    spl_arguments *arguments = &reply->parser.arguments;
    return (reply_buffers){{&reply->loops.runs, &decoder->stops.nodes, &decoder->stops.labels,
                            &decoder->held, &reply->text, &rules->rules, &rules->steps,
                            &rules->functions, &rules->texts, &arguments->odd_keys,
                            &arguments->brackets, &arguments->out}};
}

sampler_reply *spl_reply_new(const sampler_vocab *vocab, uint32_t flags,
                             const sampler_allocator *allocator, sampler_error *error)
{
    if (flags > ALL_REPLY_FLAGS) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "unknown flags for a reply: %#x", (unsigned)flags);
        return NULL;
    }
    sampler_reply *reply = spl_allocate_zeroed(allocator, sizeof *reply);
    if (!reply) {
        spl_fail_memory(error);
        return NULL;
    }
    reply->allocator = *allocator;
    reply->vocab = spl_vocab_hold(vocab);
    reply->settings = (spl_reply_settings){
        .flags = flags, .max_tokens = SPL_NO_TOKEN_LIMIT, .max_length = SPL_NO_TOKEN_LIMIT};
    reply->decoder.keeps_stop = flags & SAMPLER_REPLY_KEEP_STOP;
    return reply;
}

size_t spl_reply_limit(const sampler_reply *reply, const sampler_chain *chain)
{
    const spl_reply_settings *settings = &reply->settings;
    size_t length = chain->history.count;
    size_t prompt = length - spl_min(spl_transcript_length(chain), length);
    if (settings->max_length == SPL_NO_TOKEN_LIMIT)
        return settings->max_tokens;
    return settings->max_length - spl_min(prompt, settings->max_length);
}

bool spl_reply_has_budget(const sampler_reply *reply, const sampler_chain *chain)
{
    return reply->settings.flags & SAMPLER_REPLY_FINISH_WITHIN &&
           spl_reply_limit(reply, chain) != SPL_NO_TOKEN_LIMIT && spl_chain_first_matcher(chain);
}

/*
 * Free text has nothing to complete, and should get every token of the limit. So there the end
 * token may lie just past the limit, where the reply never asks for it.
 */
sampler_status spl_reply_set_budget(const sampler_reply *reply, sampler_chain *chain)
{
    if (!spl_reply_has_budget(reply, chain))
        return SAMPLER_OK;
    size_t budget = spl_reply_limit(reply, chain) + reply->settings.has_free_answer;
    size_t used = reply->chain ? spl_transcript_length(chain) : 0;
    return sampler_chain_finish_within(chain, budget - spl_min(used, budget));
}

sampler_status spl_reply_adopt(sampler_reply *reply, sampler_chain *chain, sampler_error *error)
{
    /* With room from the start, the parser's input is never NULL. */
    if (!spl_decoder_reserve(&reply->decoder, 0, &reply->text, &reply->allocator))
        return spl_fail_memory(error);
    if (spl_reply_set_budget(reply, chain) != SAMPLER_OK)
        return spl_fail(error, chain->error.status, "%s", chain->error.message);

    reply->chain = chain;
    chain->transcript.has_reader = true;
    chain->transcript.is_kept = true;
    chain->transcript.tokens.size = 0;
    chain->transcript.seen = 0;
    reply->restarts = chain->transcript.restarts;
    spl_parser_restart(&reply->parser);
    return SAMPLER_OK;
}

sampler_reply *sampler_reply_new_from_chain(sampler_chain *chain, const sampler_vocab *vocab,
                                            const sampler_reply_options *options,
                                            sampler_error *error)
{
    sampler_reply_options given;
    if (!chain || !vocab) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "the %s is NULL", chain ? "vocabulary" : "chain");
        return NULL;
    }
    if (chain->transcript.has_reader) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "the chain belongs to a reply; pass a clone");
        return NULL;
    }
    if (spl_read_sized(&given, sizeof given, options, "options", error) != SAMPLER_OK)
        return NULL;
    sampler_reply *reply = spl_reply_new(vocab, given.flags, &chain->allocator, error);
    if (!reply)
        return NULL;
    if (given.max_tokens > 0)
        reply->settings.max_tokens = given.max_tokens;
    if (spl_phrases_build(&reply->decoder.stops, (spl_phrase_list){given.stop, given.stop_count, 0},
                          &reply->allocator, error) != SAMPLER_OK)
        spl_error_prefix(error, "stop: ");
    else if (spl_reply_adopt(reply, chain, error) == SAMPLER_OK)
        return reply;
    sampler_reply_free(reply);
    return NULL;
}

sampler_reply *spl_reply_clone_alone(const sampler_reply *reply)
{
    sampler_reply *clone = spl_allocate(&reply->allocator, sizeof *clone);
    if (!clone)
        return NULL;
    *clone = *reply;
    clone->vocab = spl_vocab_hold(reply->vocab);
    clone->chain = NULL;

    /* Even after a failure, nothing may stay shared, so that the clone can be freed. */
    bool is_whole = spl_types_unshare(&clone->parser.arguments.types, &clone->allocator);
    reply_buffers buffers = buffers_of_reply(clone);
    for (size_t i = 0; i < REPLY_BUFFER_COUNT; i++) {
        spl_buffer shared = *buffers.each[i];
        *buffers.each[i] = (spl_buffer){0};
        is_whole = is_whole && spl_buffer_reserve(buffers.each[i], &clone->allocator, 1) &&
                   spl_buffer_copy(buffers.each[i], &clone->allocator, &shared, true);
    }
    if (is_whole)
        return clone;
    sampler_reply_free(clone);
    return NULL;
}

sampler_reply *sampler_reply_clone(const sampler_reply *reply, sampler_error *error)
{
    if (!reply) {
        spl_fail(error, SAMPLER_ERROR_INVALID, "the reply is NULL");
        return NULL;
    }
    sampler_reply *clone = spl_reply_clone_alone(reply);
    if (!clone) {
        spl_fail_memory(error);
        return NULL;
    }
    clone->chain = sampler_chain_clone_with(reply->chain, error);
    if (!clone->chain) {
        sampler_reply_free(clone);
        return NULL;
    }
    clone->chain->transcript.has_reader = true;
    clone->chain->transcript.seen = reply->chain->transcript.seen;
    clone->chain->transcript.restarts = reply->chain->transcript.restarts;
    return clone;
}

void sampler_reply_free(sampler_reply *reply)
{
    if (!reply)
        return;
    reply_buffers buffers = buffers_of_reply(reply);
    for (size_t i = 0; i < REPLY_BUFFER_COUNT; i++)
        spl_buffer_free(buffers.each[i], &reply->allocator);
    spl_types_free(&reply->parser.arguments.types);
    sampler_chain_free(reply->chain);
    sampler_vocab_free(reply->vocab);
    spl_release(&reply->allocator, reply, sizeof *reply);
}

sampler_chain *sampler_reply_chain(sampler_reply *reply)
{
    return reply ? reply->chain : NULL;
}
