/* Streams text from a model that llama.cpp runs, and tells how much of the time was sampling. */
#include "model.h"
#include "options.h"
#include "picker.h"
#include "tool.h"

#include <inttypes.h>

/* The times leave out the prompt, and printing. */
struct tally {
    int32_t tokens; /* with the end token */
    bool ended;
    double model_us, sampling_us;
};

static struct tally generate(const struct model *model, struct picker picker)
{
    /* With the prompt's last token held back, every step is one evaluation and one draw. */
    model_evaluate(model, model->prompt, model->prompt_length - 1);
    llama_token token = model->prompt[model->prompt_length - 1];

    struct tally tally = {0};
    while (!tally.ended && tally.tokens < model->room) {
        double started = now_us();
        model_evaluate(model, &token, 1);
        double evaluated = now_us();
        token = picker.pick(picker.state, model->context);
        tally.sampling_us += now_us() - evaluated;
        tally.model_us += evaluated - started;

        tally.tokens++;
        tally.ended = llama_vocab_is_eog(model->vocab, token);
        if (!tally.ended)
            model_print(model, token);
    }
    putchar('\n');
    fflush(stdout);
    return tally;
}

static void report(const struct options *options, struct tally tally, double set_up_us)
{
    double total_us = tally.model_us + tally.sampling_us;
    fprintf(stderr, "\n%d tokens, %s, at %.1f tokens/s with seed %" PRIu64 ".\n", tally.tokens,
            tally.ended ? "ended by the model" : "cut off at the limit",
            1e6 * tally.tokens / total_us, options->seed);
    fprintf(stderr, "Sampling (%s): %.1f ms to set up, then %.1f us a token, %.2f%% of the time.\n",
            route_name(options->route), set_up_us / 1e3, tally.sampling_us / tally.tokens,
            100 * tally.sampling_us / total_us);
}

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    struct model model = model_open(&options);

    bool is_ours = options.route == ROUTE_DIRECT || options.route == ROUTE_ADAPTER;
    double started = now_us();
    struct picker picker = (is_ours ? libsampler_picker : llama_picker)(&options, &model);
    double set_up_us = now_us() - started;

    report(&options, generate(&model, picker), set_up_us);

    picker.free(picker.state);
    model_close(&model);
    options_free(&options);
    return 0;
}
