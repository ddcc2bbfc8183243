#include "reply_loop.h"

#include "picker.h"
#include "tool.h"

#include <sampler_llama.h>

struct loop {
    const struct model *model;
    sampler_reply *reply;
    sampler_chain *chain;
    llama_token *tokens; /* the prompt's last, and then the output */
    size_t count;
    size_t evaluated; /* of those, by the model */
    struct tally tally;
};

static void print_event(const sampler_event *event, int32_t previous_kind)
{
    bool is_new = event->kind != previous_kind;
    if (is_new && previous_kind == SAMPLER_EVENT_REASONING)
        fputs(")\n", stdout);
    if (is_new && event->kind == SAMPLER_EVENT_REASONING)
        fputs("(reasoning: ", stdout);
    if (event->kind == SAMPLER_EVENT_CALL)
        printf("%scall %zu: ", previous_kind == SAMPLER_EVENT_NONE ? "" : "\n", event->number);
    fwrite(event->text.bytes, 1, event->text.length, stdout);
    fputs(event->kind == SAMPLER_EVENT_CALL ? " " : "", stdout);
    fflush(stdout);
}

static void skip_forced_tokens(struct loop *loop)
{
    size_t forced = 0;
    size_t room = (size_t)loop->model->room + 1 - loop->count;
    require_ok(loop->chain,
               sampler_chain_forced(loop->chain, sampler_llama_tokenize, (void *)loop->model->vocab,
                                    loop->tokens + loop->count, room, &forced));
    for (; forced > 0; forced--)
        require_ok(loop->chain, sampler_chain_accept(loop->chain, loop->tokens[loop->count++]));
}

/* One batch has the token that was drawn last, and all that were forced after it. */
static void take_step(struct loop *loop)
{
    const struct model *model = loop->model;
    double started = now_us();
    if (loop->evaluated >= loop->count) {
        loop->evaluated = loop->count - 1;
        model_keep(model, model->prompt_length - 1 + (int32_t)loop->evaluated);
    }
    model_evaluate(model, loop->tokens + loop->evaluated, (int32_t)(loop->count - loop->evaluated));
    loop->evaluated = loop->count;
    loop->tally.steps++;
    loop->tally.model_us += now_us() - started;
    require_ok(loop->chain,
               sampler_llama_sample(loop->chain, model->context, -1, &loop->tokens[loop->count++]));
}

/* It moves the model on until there is something to print. */
static sampler_event next_event(struct loop *loop, bool skips)
{
    sampler_event event = {.size = sizeof event};
    for (size_t skipped_at = 0;;) {
        if (loop->count > (size_t)loop->model->room)
            sampler_reply_cut_off(loop->reply);
        require_ok(loop->chain, sampler_reply_next(loop->reply, &event));
        if (event.kind == SAMPLER_EVENT_REWIND) {
            loop->count -= event.number;
        } else if (event.kind != SAMPLER_EVENT_NONE) {
            return event;
        } else if (skips && skipped_at != loop->count) {
            skip_forced_tokens(loop);
            skipped_at = loop->count;
        } else {
            take_step(loop);
        }
    }
}

static sampler_detection detect(const sampler_watermark *watermark, const sampler_chain *chain)
{
    sampler_detection found = {.size = sizeof found};
    sampler_error error;
    if (sampler_watermark_detect(watermark, sampler_chain_history(chain), NULL, &found, &error))
        die("%s", error.message);
    return found;
}

struct tally generate_reply(const struct options *options, const struct model *model)
{
    double started = now_us();
    struct loop loop = {model, reply_from_options(options, model), .count = 1};
    loop.chain = sampler_reply_chain(loop.reply);
    loop.tokens = allocate((size_t)model->room + 1, sizeof *loop.tokens);
    loop.tokens[0] = model->prompt[model->prompt_length - 1];
    loop.tally.set_up_us = now_us() - started;

    double busy_us = 0;
    sampler_event event = {.kind = SAMPLER_EVENT_NONE};
    while (event.kind != SAMPLER_EVENT_FINISH) {
        int32_t previous_kind = event.kind;
        started = now_us();
        event = next_event(&loop, !options->takes_every_step);
        busy_us += now_us() - started;
        print_event(&event, previous_kind);
    }
    loop.tally.tokens = (int32_t)event.tokens;
    loop.tally.finish = event.finish;
    loop.tally.sampling_us = busy_us - loop.tally.model_us;
    if (options->watermark.size)
        loop.tally.detection = detect(&options->watermark, loop.chain);
    free(loop.tokens);
    sampler_reply_free(loop.reply);
    return loop.tally;
}
