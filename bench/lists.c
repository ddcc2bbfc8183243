/* How often a list of a real row's best logits settles a step, so that the row stays on the GPU. */
#include "npy.h"
#include "top_list.h"

#include <stdlib.h>

enum { SEEDS = 8, LONGEST_LIST = 1024 };

static const size_t list_lengths[] = {64, 256, LONGEST_LIST};

static const struct setting {
    const char *chain;
    float temperature; /* at which the engine takes its sum */
} settings[] = {
    {"greedy", 1},
    {DEFAULT_CHAIN, 1},
    {"temperature(0.7) | top_p(0.95)", 0.7F},
    {"temperature(0.7) | top_p(0.8)", 0.7F},
    {"top_p(0.95)", 1},
    {"min_p(0.05)", 1},
    {"repetition(1.1) | temperature(0.7) | top_p(0.95)", 0.7F},
    {"temperature(0.7)", 0.7F},
    {"dist", 1},
};

struct list {
    sampler_token tokens[LONGEST_LIST];
    float logits[LONGEST_LIST];
    sampler_rest rest;
};

/* One chain goes through all the rows. It dies if a list gives another token than its row. */
static size_t count_settled(const char *text, uint64_t seed, const struct rows *rows,
                            const struct list *lists, size_t length)
{
    sampler_chain *whole = make_chain(text, rows->width, seed, NULL);
    sampler_chain *listed = make_chain(text, rows->width, seed, NULL);
    size_t settled = 0;
    for (size_t i = 0; i < rows->count; i++) {
        sampler_rest rest = lists[i].rest;
        rest.max = lists[i].logits[length - 1];
        sampler_row list = {.size = sizeof list,
                            .logits = lists[i].logits,
                            .count = length,
                            .tokens = lists[i].tokens,
                            .rest = &rest};
        sampler_token token;
        sampler_result result = {.size = sizeof result};
        require_ok(whole, sampler_chain_sample(whole, row_at(rows, i), rows->width, &token));
        sampler_status status = sampler_chain_sample_row(listed, &list, NULL, &result);
        if (status != SAMPLER_ERROR_NEED_FULL_ROW)
            require_ok(listed, status);
        if (status == SAMPLER_OK && result.token != token)
            die("%s: row %zu gives token %d, and its list %d", text, i, (int)token,
                (int)result.token);
        settled += status == SAMPLER_OK;
        require_ok(whole, sampler_chain_accept(whole, token));
        require_ok(listed, sampler_chain_accept(listed, token));
    }
    sampler_chain_free(whole);
    sampler_chain_free(listed);
    return settled;
}

/* An entry of a list is an id and a logit, and a row that is needed comes on top of its list. */
static void report_setting(struct setting setting, const struct rows *rows, struct list *lists)
{
    for (size_t i = 0; i < rows->count; i++)
        lists[i].rest = list_best(row_at(rows, i), rows->width, setting.temperature, LONGEST_LIST,
                                  lists[i].tokens, lists[i].logits);
    printf("%-66s", setting.chain);
    for (size_t i = 0; i < COUNT_OF(list_lengths); i++) {
        size_t settled = 0;
        for (uint64_t seed = 0; seed < SEEDS; seed++)
            settled += count_settled(setting.chain, seed, rows, lists, list_lengths[i]);
        double share = (double)settled / (double)(SEEDS * rows->count);
        size_t list_bytes =
            list_lengths[i] * (sizeof(sampler_token) + sizeof(float)) + sizeof(sampler_rest);
        double saved = share - (double)list_bytes / (double)(rows->width * sizeof(float));
        printf("  %6.1f%% %6.1f%%", 100 * share, 100 * saved);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] == '-') {
        puts("Usage: ./run bench --lists [FILE]\n\n"
             "FILE has rows of logits, as a .npy. The default is what './run record' makes.");
        return argc != 2 || !asks_for_help(argv[1]);
    }
    struct rows rows = npy_load(argv[1]);
    if (rows.width < LONGEST_LIST)
        die("%s: the rows need at least %d logits", argv[1], LONGEST_LIST);
    struct list *lists = allocate(rows.count, sizeof *lists);

    printf("%zu rows of %s logits: the steps that need no row, and the bytes of f32 not "
           "copied\n\n%-66s",
           rows.count, grouped(rows.width).text, "Chain");
    for (size_t i = 0; i < COUNT_OF(list_lengths); i++)
        printf("  %9s%6zu", "list of", list_lengths[i]);
    putchar('\n');
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        report_setting(settings[i], &rows, lists);
    free(lists);
    free(rows.logits);
    return 0;
}
