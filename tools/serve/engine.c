/* The slots. Each is a sequence of llama.cpp's, and one batch moves them all a step. */
#include "server.h"

static void schedule_step(const struct server *server)
{
    evtimer_add(server->step, &(struct timeval){0});
}

void enqueue(struct job *job)
{
    struct job **end = &job->server->queue;
    while (*end)
        end = &(*end)->next;
    *end = job;
    schedule_step(job->server);
}

static size_t count_free_slots(const struct server *server)
{
    size_t count = 0;
    for (size_t slot = 0; slot < server->slot_count; slot++)
        count += !server->slots[slot];
    return count;
}

/* Jobs start in the order in which they came, each with all its choices at once. */
static void start_jobs(struct server *server)
{
    while (server->queue && server->queue->choice_count <= count_free_slots(server)) {
        struct job *job = server->queue;
        server->queue = job->next;
        if (job->is_abandoned) {
            job->streams = false;
            end_response(job);
            free_job(job);
            continue;
        }
        for (size_t slot = 0; job->running < job->choice_count; slot++) {
            if (!server->slots[slot])
                server->slots[slot] = &job->choices[job->running++];
        }
        start_response(job);
    }
}

/* Adds all that the model has not seen: a prompt, or a drawn token and those that it forced. */
static void add_to_batch(struct server *server, llama_seq_id slot)
{
    /* After a rewind, the last token that stays is evaluated again, for its logits. */
    struct choice *choice = server->slots[slot];
    if (choice->evaluated >= choice->count)
        choice->evaluated = choice->count - 1;
    llama_memory_seq_rm(llama_get_memory(server->context), slot, (llama_pos)choice->evaluated, -1);

    struct llama_batch *batch = &server->batch;
    for (; choice->evaluated < choice->count; choice->evaluated++, batch->n_tokens++) {
        batch->token[batch->n_tokens] = choice->tokens[choice->evaluated];
        batch->pos[batch->n_tokens] = (llama_pos)choice->evaluated;
        batch->n_seq_id[batch->n_tokens] = 1;
        batch->seq_id[batch->n_tokens][0] = slot;
        batch->logits[batch->n_tokens] = (int8_t)(choice->evaluated + 1 == choice->count);
    }
}

/* `logits` is NULL if the model failed. */
static void move_slot(struct server *server, size_t slot, const float *logits)
{
    struct choice *choice = server->slots[slot];
    struct job *job = choice->job;
    if (!logits)
        job->failure = (sampler_error){SAMPLER_ERROR_INVALID, .message = "llama_decode failed"};
    if (!job->is_abandoned && job->failure.status == SAMPLER_OK && advance(choice, logits) &&
        !choice->finish_reason)
        return;
    server->slots[slot] = NULL;
    if (--job->running == 0) {
        end_response(job);
        free_job(job);
    }
}

void take_step(evutil_socket_t unused, short events, void *context)
{
    (void)unused;
    (void)events;
    struct server *server = context;
    start_jobs(server);

    int32_t outputs[MAX_SLOTS] = {0};
    server->batch.n_tokens = 0;
    for (size_t slot = 0; slot < server->slot_count; slot++) {
        if (server->slots[slot])
            add_to_batch(server, (llama_seq_id)slot);
        outputs[slot] = server->batch.n_tokens - 1;
    }
    if (server->batch.n_tokens == 0)
        return;

    bool is_decoded = llama_decode(server->context, server->batch) == 0;
    for (size_t slot = 0; slot < server->slot_count; slot++) {
        if (server->slots[slot])
            move_slot(server, slot,
                      is_decoded ? llama_get_logits_ith(server->context, outputs[slot]) : NULL);
    }
    schedule_step(server);
}
