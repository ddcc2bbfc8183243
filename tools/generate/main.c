/* Streams text from a model that llama.cpp runs, and tells how much of the time was sampling. */
#include "model.h"
#include "options.h"
#include "picker.h"
#include "reply_loop.h"
#include "tool.h"

#include <inttypes.h>

/* For the routes that are a llama_sampler. */
static struct tally generate_by_picker(const struct options *options, const struct model *model)
{
    double started = now_us();
    struct picker picker =
        (options->route == ROUTE_ADAPTER ? libsampler_picker : llama_picker)(options, model);
    struct tally tally = {.finish = SAMPLER_FINISH_LENGTH, .set_up_us = now_us() - started};

    llama_token token = model->prompt[model->prompt_length - 1];
    while (tally.finish == SAMPLER_FINISH_LENGTH && tally.tokens < model->room) {
        started = now_us();
        model_evaluate(model, &token, 1);
        double evaluated = now_us();
        token = picker.pick(picker.state, model->context);
        tally.sampling_us += now_us() - evaluated;
        tally.model_us += evaluated - started;

        tally.steps = ++tally.tokens;
        if (llama_vocab_is_eog(model->vocab, token))
            tally.finish = SAMPLER_FINISH_END;
        else
            model_print(model, token);
    }
    picker.free(picker.state);
    return tally;
}

static void report(const struct options *options, struct tally tally)
{
    static const char *const finishes[] = {
        [SAMPLER_FINISH_END] = "ended by the model",
        [SAMPLER_FINISH_STOP] = "ended by a stop string",
        [SAMPLER_FINISH_LENGTH] = "cut off at the limit",
        [SAMPLER_FINISH_CALLS] = "ended by the model",
        [SAMPLER_FINISH_LOOP] = "stopped in a loop",
    };
    double total_us = tally.model_us + tally.sampling_us;
    fprintf(stderr, "\n%d tokens, %s, at %.1f tokens/s with seed %" PRIu64 ".\n", tally.tokens,
            finishes[tally.finish], 1e6 * tally.tokens / total_us, options->seed);
    fprintf(stderr, "Sampling (%s): %.1f ms to set up, then %.1f us a token, %.2f%% of the time.\n",
            route_name(options->route), tally.set_up_us / 1e3, tally.sampling_us / tally.tokens,
            100 * tally.sampling_us / total_us);
    if (tally.steps != tally.tokens)
        fprintf(stderr, "The model took %d steps.\n", tally.steps);
    if (options->watermark.size)
        fprintf(stderr, "The detector gives %zu tokens the score %.4g, and p = %.3g\n",
                tally.detection.scored, tally.detection.score, tally.detection.p_value);
}

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    struct model model = model_open(&options);

    /* With the prompt's last token held back, every step is one evaluation and one draw. */
    model_evaluate(&model, model.prompt, model.prompt_length - 1);
    struct tally tally =
        (options.route == ROUTE_DIRECT ? generate_reply : generate_by_picker)(&options, &model);
    putchar('\n');
    fflush(stdout);
    report(&options, tally);

    model_close(&model);
    options_free(&options);
    return 0;
}
