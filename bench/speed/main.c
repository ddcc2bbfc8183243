/* The benchmark: each chain of the plan on each set of rows, reported as it is measured. */
#include "plan.h"
#include "report.h"
#include "serving.h"

#include <stdlib.h>
#include <string.h>

struct output {
    bool has_table;
    struct table table;
    struct json json; /* its file is NULL if none is wanted */
    size_t spoiled;
};

/* A terminal gets one line that is rewritten, and a log gets a line for each set of rows. */
static void show_progress(const struct plan *plan, size_t rows_index, size_t chain_index)
{
    const char *rows_name = plan->rows[rows_index].name;
    size_t done = rows_index * plan->chain_count + chain_index;
    size_t percent = 100 * done / (plan->rows_count * plan->chain_count);

    fflush(stdout);
    if (is_terminal(stderr))
        fprintf(stderr, "[%3zu%%] %s on %s\r", percent, plan->chains[chain_index].name, rows_name);
    else if (chain_index == 0)
        fprintf(stderr, "[%3zu%%] %s\n", percent, rows_name);
}

static void clear_progress(void)
{
    if (is_terminal(stderr))
        fputs("\033[K", stderr);
}

static void report(struct output *output, const struct result *result)
{
    output->spoiled += result->hot.spoiled + result->cold.spoiled;
    if (output->has_table)
        table_add(&output->table, result);
    if (output->json.file)
        json_add(&output->json, result);
}

static void run_rows(const struct plan *plan, size_t rows_index, struct output *output)
{
    const struct rows_case *source = &plan->rows[rows_index];
    struct rows rows = rows_case_load(source);
    for (size_t i = 0; i < plan->chain_count; i++) {
        show_progress(plan, rows_index, i);
        const struct chain_case *chain = &plan->chains[i];
        struct result result = {.rows_name = source->name, .rows = &rows};
        result.hot = measure(&plan->lineup, chain, &rows, CACHES_HOT, plan->budget_us);
        if (plan->is_also_cold)
            result.cold = measure(&plan->lineup, chain, &rows, CACHES_COLD, plan->budget_us);
        clear_progress();
        report(output, &result);
    }
    free(rows.logits);
}

/* These figures are for chains that need neither a long history nor a special row. */
static size_t choose_serving_chains(const struct plan *plan, struct chain_case *chains)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->chain_count; i++) {
        const struct chain_case *chain = &plan->chains[i];
        if (!has_baseline(chain) && strcmp(chain->name, "guidance") != 0)
            chains[count++] = *chain;
    }
    return count;
}

static void run_serving(const struct plan *plan, const struct machine *machine)
{
    struct chain_case chains[MAX_CASES];
    size_t chain_count = choose_serving_chains(plan, chains);
    if (chain_count == 0)
        die("--serving takes none of these chains, which need a long history or a special row");
    const struct contender *library = &plan->lineup.contenders[1];
    const char *isa = library->isa;
    printf("%s, with %s, built with %s.\n", machine->cpu, isa, machine->compiler);
    for (size_t i = 0; i < plan->rows_count; i++) {
        struct rows rows = rows_case_load(&plan->rows[i]);
        printf("\n%s: %s rows of %s logits\n", plan->rows[i].name, grouped(rows.count).text,
               grouped(rows.width).text);
        serving_report_steps(chains, chain_count, &rows, library, plan->budget_us);
        putchar('\n');
        serving_report_batches(chains, chain_count, &rows, isa, plan->budget_us);
        free(rows.logits);
    }
}

int main(int argc, char **argv)
{
    static struct plan plan;
    plan_from_arguments(&plan, argc, argv);

    struct machine machine = machine_describe();
    if (plan.serving) {
        run_serving(&plan, &machine);
        return EXIT_SUCCESS;
    }
    machine_pin();

    struct output output = {.has_table = !plan.json_path || strcmp(plan.json_path, "-") != 0};
    if (plan.json_path)
        output.json = json_begin(plan.json_path, &machine);
    if (output.has_table)
        table_begin(&machine);

    for (size_t i = 0; i < plan.rows_count; i++)
        run_rows(&plan, i, &output);
    if (output.has_table)
        table_end(&output.table);
    fflush(stdout);
    if (output.spoiled > 0)
        fprintf(stderr, "warning: the core was busy; %zu timed steps include other work\n",
                output.spoiled);

    if (output.json.file)
        json_end(&output.json);
    return EXIT_SUCCESS;
}
