/* All that the server does about sampling, constraints and parsing. */
#include "server.h"

bool start_replies(struct job *job, const char *body, size_t length)
{
    const struct server *server = job->server;
    sampler_request_options options = {.size = sizeof options,
                                       .seed = job->seed,
                                       .vocab = server->vocab,
                                       .format = MODEL_FORMAT,
                                       .tokenize = sampler_llama_tokenize,
                                       .context = (void *)server->pieces,
                                       .reply_flags = SAMPLER_REPLY_FINISH_WITHIN};
    for (size_t i = 0; i < job->choice_count; i++) {
        struct choice *choice = &job->choices[i];
        choice->reply =
            i > 0 ? sampler_reply_clone(job->choices[0].reply, &job->failure)
                  : sampler_reply_new(sampler_vocab_size(server->vocab), SAMPLER_PRESET_OPENAI,
                                      body, length, &options, &job->failure);
        sampler_chain *chain = sampler_reply_chain(choice->reply);
        if (!chain || sampler_chain_reseed(chain, job->seed + i) ||
            sampler_chain_set_workspace(chain, server->workspace) ||
            (i == 0 && sampler_chain_prompt(chain, choice->tokens, choice->count)))
            return fail_with_chain(choice);
    }
    return true;
}

/* Draws a token, and adds those that it forces. They have no log-probabilities of the model's. */
static bool add_tokens(struct choice *choice, sampler_chain *chain, const float *logits)
{
    const struct job *job = choice->job;
    sampler_logprob top[MAX_TOP_LOGPROBS];
    sampler_row row = {sizeof row, logits, .count = sampler_chain_vocab_size(chain)};
    sampler_sample_options options = {sizeof options, .raw_logprob = job->wants_logprobs,
                                      .top_raw = top, .top_count = job->top_logprobs};
    sampler_result drawn = {.size = sizeof drawn};
    if (sampler_chain_sample_row(chain, &row, &options, &drawn) ||
        sampler_chain_accept(chain, drawn.token))
        return false;
    choice->tokens[choice->count++] = drawn.token;
    note_logprobs(choice, &drawn, top);

    size_t forced = job->wants_logprobs ? 0 : job->server->slot_length - choice->count;
    bool is_fine = !sampler_chain_forced(chain, sampler_llama_tokenize, (void *)job->server->pieces,
                                         choice->tokens + choice->count, forced, &forced);
    for (; is_fine && forced > 0; forced--)
        is_fine = !sampler_chain_accept(chain, choice->tokens[choice->count++]);
    return is_fine;
}

bool advance(struct choice *choice, const float *logits)
{
    if (!add_tokens(choice, sampler_reply_chain(choice->reply), logits))
        return fail_with_chain(choice);
    if (choice->count == choice->job->server->slot_length)
        sampler_reply_cut_off(choice->reply);

    sampler_event event = {.size = sizeof event};
    do {
        if (sampler_reply_next(choice->reply, &event) != SAMPLER_OK)
            return fail_with_chain(choice);
        if (event.kind == SAMPLER_EVENT_REWIND)
            choice->count -= event.number;
        else if (event.kind != SAMPLER_EVENT_NONE)
            send_event(choice, &event);
    } while (event.kind != SAMPLER_EVENT_NONE && event.kind != SAMPLER_EVENT_FINISH);
    return true;
}
