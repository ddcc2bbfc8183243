/* A batch with a sequence for each row, whole on one thread and split over two. */
#include "serving.h"

#include <pthread.h>
#include <stdlib.h>

/* Enough passes that starting a thread does not count. */
enum { MOST_THREADS = 2, PASSES = 16 };

/* What one thread samples. */
struct share {
    sampler_chain **chains;
    size_t count;
    sampler_row first;
    sampler_workspace *workspace;
};

static void *sample_share(void *argument)
{
    const struct share *share = argument;
    sampler_token *tokens = allocate(share->count + 1, sizeof *tokens);
    sampler_status *statuses = allocate(share->count + 1, sizeof *statuses);
    for (size_t pass = 0; pass < PASSES; pass++) {
        sampler_batch_sample(share->chains, share->count, &share->first, share->first.count,
                             share->workspace, tokens, statuses);
        for (size_t i = 0; i < share->count; i++) {
            require_ok(share->chains[i], statuses[i]);
            require_ok(share->chains[i], sampler_chain_accept(share->chains[i], tokens[i]));
        }
    }
    free(tokens);
    free(statuses);
    return NULL;
}

static double time_batch(sampler_chain **chains, const struct rows *rows,
                         sampler_workspace *const *workspaces, size_t thread_count)
{
    struct share shares[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    for (size_t i = 0; i < rows->count; i++)
        require_ok(chains[i], sampler_chain_reset(chains[i]));

    double start = now_us();
    for (size_t t = 0; t < thread_count; t++) {
        size_t first = rows->count * t / thread_count;
        size_t end = rows->count * (t + 1) / thread_count;
        sampler_row row = {.size = sizeof row, .logits = row_at(rows, first), .count = rows->width};
        shares[t] = (struct share){chains + first, end - first, row, workspaces[t]};
        if (pthread_create(&threads[t], NULL, sample_share, &shares[t]) != 0)
            die("cannot start a thread");
    }
    for (size_t t = 0; t < thread_count; t++)
        pthread_join(threads[t], NULL);
    return now_us() - start;
}

static void report_batch(const struct chain_case *recipe, const struct rows *rows,
                         sampler_workspace *const *workspaces, const char *isa, double budget_us)
{
    sampler_chain **chains = allocate(rows->count, sizeof(sampler_chain *));
    for (size_t i = 0; i < rows->count; i++)
        chains[i] = make_chain(recipe->text, rows->width, i, isa);
    time_batch(chains, rows, workspaces, MOST_THREADS); /* to warm up */

    double alone_us = 0;
    double split_us = 0;
    double tokens = 0;
    do {
        alone_us += time_batch(chains, rows, workspaces, 1);
        split_us += time_batch(chains, rows, workspaces, MOST_THREADS);
        tokens += (double)(PASSES * rows->count);
    } while (alone_us + split_us < budget_us);
    printf("  %-14s %12.0f %12.0f %8.2f\n", recipe->name, 1e6 * tokens / alone_us,
           1e6 * tokens / split_us, alone_us / split_us);

    for (size_t i = 0; i < rows->count; i++)
        sampler_chain_free(chains[i]);
    free(chains);
}

void serving_report_batches(const struct chain_case *chains, size_t chain_count,
                            const struct rows *rows, const char *isa, double budget_us)
{
    sampler_workspace *workspaces[MOST_THREADS];
    for (size_t t = 0; t < MOST_THREADS; t++) {
        sampler_error error;
        workspaces[t] = sampler_workspace_new(rows->width, NULL, &error);
        if (!workspaces[t])
            die("%s", error.message);
    }
    printf("  %-14s %12s %12s %8s\n", "tokens/s", "one thread", "two threads", "ratio");
    for (size_t i = 0; i < chain_count; i++)
        report_batch(&chains[i], rows, workspaces, isa, budget_us);
    for (size_t t = 0; t < MOST_THREADS; t++)
        sampler_workspace_free(workspaces[t]);
}
