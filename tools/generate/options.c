#include "options.h"

#include "tool.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_MAX_TOKENS = 256, MOST_DEFAULT_THREADS = 4, SYNTHID_LAYERS = 30 };

static const char usage[] =
    "Usage: ./run generate [OPTION]... [--] PROMPT\n"
    "Streams text from a model that llama.cpp runs, and tells how much of the time was sampling.\n"
    "\n"
    "  --model FILE     any GGUF file (default: SmolLM2-135M-Instruct, fetched once)\n"
    "  --raw            continue PROMPT as it is, without the model's chat template\n"
    "  --tokens N       stop after N tokens (default: 256)\n"
    "  --finish         make a grammar end validly within those\n"
    "  --no-skip        let the model take a step for each forced token too\n"
    "  --threads N      for the model (default: one a core, up to 4)\n"
    "  --verbose        show llama.cpp's whole log\n"
    "\n"
    "  --chain TEXT     default: " DEFAULT_CHAIN "\n"
    "  --preset NAME    the chain of llama.cpp, openai, vllm or transformers\n"
    "  --request FILE   parameters for the preset, in its JSON (default: {})\n"
    "  --format NAME    how the model writes reasoning and calls, for the request's tools\n"
    "  --seed N         default: from the clock\n"
    "  --mark SCHEME    give the preset a watermark, and detect it: vllm, sglang or synthid\n"
    "  --key N          its key; the layers of SynthID count on from it (default: 0)\n"
    "\n"
    "  --grammar FILE   keep to a GBNF grammar\n"
    "  --lark FILE      keep to a Lark grammar\n"
    "  --ebnf FILE      keep to a grammar in XGrammar's EBNF\n"
    "  --regex FILE     keep to a regular expression\n"
    "  --output FILE    keep to a JSON Schema, narrowed by the output profile\n"
    "  --schema FILE    keep to a JSON Schema by the letter\n"
    "  --tags FILE      keep to a structural tag\n"
    "  --spaced         in JSON, one space after each comma and colon, and no other\n"
    "  --compact        in JSON, no white space\n"
    "\n"
    "  --sampler NAME   direct        a reply, straight from the logits (default)\n"
    "                   adapter       libsampler as a llama_sampler\n"
    "                   llama         llama.cpp's own samplers, its grammar first\n"
    "                   llama-redraw  the same, but its grammar masks only after a bad draw\n"
    "\n"
    "Or, as the first argument:\n"
    "  --verify         check all of these with the real model\n"
    "  --speed          compare their tokens a second\n"
    "  --quality        count the replies to schema requests that end, are valid or hold junk\n"
    "  --watermark      count the marked and unmarked texts that each detector flags\n"
    "  --python         generate with transformers, from Python\n";

static const char *const route_names[] = {
    [ROUTE_DIRECT] = "direct",
    [ROUTE_ADAPTER] = "adapter",
    [ROUTE_LLAMA] = "llama",
    [ROUTE_LLAMA_REDRAW] = "llama-redraw",
    NULL,
};

static const char *const preset_names[] = {
    [SAMPLER_PRESET_LLAMA_CPP] = "llama.cpp",
    [SAMPLER_PRESET_OPENAI] = "openai",
    [SAMPLER_PRESET_VLLM] = "vllm",
    [SAMPLER_PRESET_TRANSFORMERS] = "transformers",
    NULL,
};

static const char *const scheme_names[] = {
    [SAMPLER_WATERMARK_VLLM] = "vllm",
    [SAMPLER_WATERMARK_SGLANG] = "sglang",
    [SAMPLER_WATERMARK_SYNTHID] = "synthid",
    NULL,
};

static const char *const syntax_flags[] = {
    [SAMPLER_GBNF] = "--grammar",        [SAMPLER_REGEX] = "--regex",
    [SAMPLER_JSON_SCHEMA] = "--schema",  [SAMPLER_JSON_OUTPUT] = "--output",
    [SAMPLER_STRUCTURAL_TAG] = "--tags", [SAMPLER_LARK] = "--lark",
    [SAMPLER_EBNF] = "--ebnf",           NULL,
};

enum { NOT_FOUND = -1 };

const char *route_name(enum route route)
{
    return route_names[route];
}

static bool is(const char *argument, const char *word)
{
    return strcmp(argument, word) == 0;
}

static int find(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++) {
        if (is(name, names[i]))
            return i;
    }
    return NOT_FOUND;
}

static int option_choice(char **argv, int *index, const char *const *names)
{
    const char *flag = argv[*index];
    const char *name = option_value(argv, index);
    int choice = find(names, name);
    if (choice == NOT_FOUND)
        die("%s does not take '%s'; see --help", flag, name);
    return choice;
}

static void load(struct file *file)
{
    if (file->path)
        file->bytes = read_file(file->path, &file->length);
}

/* An editor ends the last line, but a regex would take that for a part of the pattern. */
static void drop_line_end(struct file *file)
{
    if (file->length > 0 && file->bytes[file->length - 1] == '\n')
        file->length--;
    if (file->length > 0 && file->bytes[file->length - 1] == '\r')
        file->length--;
    file->bytes[file->length] = '\0';
}

static void set_prompt(struct options *options, const char *argument)
{
    if (options->prompt)
        die("unexpected argument '%s'; put the prompt in quotes", argument);
    options->prompt = argument;
}

static void set_grammar(struct options *options, sampler_syntax syntax, const char *path)
{
    if (options->grammar.path)
        die("give only one of --grammar, --lark, --ebnf, --regex, --output, --schema and --tags");
    options->syntax = syntax;
    options->grammar.path = path;
}

static void parse_argument(struct options *options, char **argv, int *index)
{
    const char *argument = argv[*index];
    if (is(argument, "--model"))
        options->model_path = option_value(argv, index);
    else if (is(argument, "--raw"))
        options->raw = true;
    else if (is(argument, "--tokens"))
        options->max_tokens = (int32_t)option_integer(argv, index, 1, SAMPLER_MAX_HISTORY);
    else if (is(argument, "--finish"))
        options->finishes_within = true;
    else if (is(argument, "--no-skip"))
        options->takes_every_step = true;
    else if (is(argument, "--threads"))
        options->threads = (int32_t)option_integer(argv, index, 1, 512);
    else if (is(argument, "--verbose"))
        options->verbose = true;
    else if (is(argument, "--chain"))
        options->chain = option_value(argv, index);
    else if (is(argument, "--preset"))
        options->preset = option_choice(argv, index, preset_names);
    else if (is(argument, "--request"))
        options->request.path = option_value(argv, index);
    else if (is(argument, "--format"))
        options->format = option_value(argv, index);
    else if (is(argument, "--seed"))
        options->seed = option_integer(argv, index, 0, UINT64_MAX);
    else if (is(argument, "--mark"))
        options->watermark = (sampler_watermark){
            .size = sizeof(sampler_watermark), .scheme = option_choice(argv, index, scheme_names)};
    else if (is(argument, "--key"))
        options->key = option_integer(argv, index, 0, UINT64_MAX);
    else if (find(syntax_flags, argument) != NOT_FOUND)
        set_grammar(options, find(syntax_flags, argument), option_value(argv, index));
    else if (is(argument, "--compact"))
        options->compact = true;
    else if (is(argument, "--spaced"))
        options->spaced = true;
    else if (is(argument, "--sampler"))
        options->route = (enum route)option_choice(argv, index, route_names);
    else if (is(argument, "--"))
        set_prompt(options, option_value(argv, index));
    else if (argument[0] == '-')
        die("unknown option '%s'; see --help", argument);
    else
        set_prompt(options, argument);
}

static void refuse_conflicts(const struct options *options)
{
    if (!options->prompt)
        die("the prompt is missing; see --help");
    if (!options->model_path)
        die("--model is missing; see --help");
    if (options->chain && options->preset != NOT_FOUND)
        die("--chain and --preset exclude each other");
    if (options->request.path && options->preset == NOT_FOUND)
        die("--request needs --preset, to say whose JSON it is");
    if (options->finishes_within && options->route > ROUTE_ADAPTER)
        die("llama.cpp's samplers have no --finish");
    if (options->format && options->preset == NOT_FOUND)
        die("--format needs --preset");
    if (options->watermark.size && (options->preset == NOT_FOUND || options->route != ROUTE_DIRECT))
        die("--mark needs --preset, and the direct sampler");
    if (options->key != 0 && !options->watermark.size)
        die("--key needs --mark");
    bool has_json = (options->syntax >= SAMPLER_JSON_SCHEMA && options->syntax != SAMPLER_EBNF) ||
                    options->request.path;
    if ((options->compact || options->spaced) && !has_json)
        die("--compact and --spaced need --output, --schema, --tags, --lark or --request");
}

static void make_keys(sampler_watermark *watermark, uint64_t first)
{
    watermark->key_count = watermark->scheme == SAMPLER_WATERMARK_SYNTHID ? SYNTHID_LAYERS : 1;
    uint64_t *keys = allocate(watermark->key_count, sizeof *keys);
    for (size_t i = 0; i < watermark->key_count; i++)
        keys[i] = first + i;
    watermark->keys = keys;
}

static int32_t default_threads(void)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores >= 1 && cores < MOST_DEFAULT_THREADS ? (int32_t)cores : MOST_DEFAULT_THREADS;
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {
        .max_tokens = DEFAULT_MAX_TOKENS,
        .threads = default_threads(),
        .seed = (uint64_t)time(NULL),
        .preset = NOT_FOUND,
    };
    for (int i = 1; i < argc; i++) {
        if (asks_for_help(argv[i])) {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        parse_argument(&options, argv, &i);
    }
    refuse_conflicts(&options);

    if (!options.chain && options.preset == NOT_FOUND)
        options.chain = DEFAULT_CHAIN;
    make_keys(&options.watermark, options.key);
    load(&options.request);
    load(&options.grammar);
    if (options.grammar.path && options.syntax == SAMPLER_REGEX)
        drop_line_end(&options.grammar);
    return options;
}

void options_free(struct options *options)
{
    free(options->request.bytes);
    free(options->grammar.bytes);
    free((void *)options->watermark.keys);
}
