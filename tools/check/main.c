/*
 * Checks a text against a grammar, and points at the first byte that does not fit. With one token
 * for each byte, a matcher is a recogniser, and its mask says what could have come instead.
 */
#include <sampler.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FITS, DOES_NOT_FIT, TROUBLE };
enum { END_TOKEN = 256, VOCAB_SIZE, MASK_WORDS = (VOCAB_SIZE + 31) / 32 };
enum { CONTEXT_BYTES = 60 };

static const char usage[] =
    "Usage: sampler-check [OPTION]... GRAMMAR [FILE]\n"
    "Checks FILE, or standard input, against the grammar in the file GRAMMAR, and points at the\n"
    "first byte that does not fit. Exits with 0 if the text fits, 1 if not, and 2 on an error.\n"
    "\n"
    "  --gbnf, --regex, --schema  the syntax (default: by the ending .gbnf, .regex or .json)\n"
    "  --lark, --ebnf             llguidance's Lark, or XGrammar's EBNF (endings .lark and .ebnf)\n"
    "  --rust-regex               a regex in Rust's dialect, as vLLM reads it\n"
    "  --output                   a schema, under the output profile: what a model may write\n"
    "  --tags                     a structural tag\n"
    "  --spaced, --compact        JSON has one space after each comma and colon, or none at all\n"
    "  --start RULE               the start rule of GBNF or EBNF (default: root)\n"
    "  --text TEXT                check TEXT in place of a file\n"
    "  --exact                    do not overlook a byte order mark or a last line end that the\n"
    "                             grammar has no use for\n"
    "  --help                     show this text\n";

static const struct syntax {
    const char *flag, *ending; /* the ending may be NULL */
    sampler_syntax syntax;
} syntaxes[] = {
    {"--gbnf", ".gbnf", SAMPLER_GBNF},          {"--regex", ".regex", SAMPLER_REGEX},
    {"--schema", ".json", SAMPLER_JSON_SCHEMA}, {"--output", NULL, SAMPLER_JSON_OUTPUT},
    {"--tags", NULL, SAMPLER_STRUCTURAL_TAG},   {"--lark", ".lark", SAMPLER_LARK},
    {"--ebnf", ".ebnf", SAMPLER_EBNF},          {"--rust-regex", NULL, SAMPLER_REGEX_RUST},
};

struct options {
    const struct syntax *syntax;
    const char *grammar_path, *text_path, *text, *start_rule;
    bool exact, spaced, compact;
};

struct file {
    const char *name;
    char *bytes;
    size_t length;
};

static _Noreturn void give_up(const char *subject, const char *cause)
{
    fprintf(stderr, "error: %s: %s\n", subject, cause);
    _Exit(TROUBLE);
}

static const struct syntax *syntax_of_flag(const char *flag)
{
    for (size_t i = 0; i < sizeof syntaxes / sizeof *syntaxes; i++) {
        if (strcmp(flag, syntaxes[i].flag) == 0)
            return &syntaxes[i];
    }
    return NULL;
}

static const struct syntax *syntax_of_path(const char *path)
{
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < sizeof syntaxes / sizeof *syntaxes; i++) {
        if (syntaxes[i].ending && strcmp(ending, syntaxes[i].ending) == 0)
            return &syntaxes[i];
    }
    return NULL;
}

static bool is_stdin(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static const char *option_value(char **argv, int *index)
{
    if (!argv[*index + 1])
        give_up(argv[*index], "needs a value");
    return argv[++*index];
}

static struct options parse_options(int argc, char **argv)
{
    struct options options = {0};
    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i];
        if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        if (syntax_of_flag(argument))
            options.syntax = syntax_of_flag(argument);
        else if (strcmp(argument, "--start") == 0)
            options.start_rule = option_value(argv, &i);
        else if (strcmp(argument, "--text") == 0)
            options.text = option_value(argv, &i);
        else if (strcmp(argument, "--exact") == 0)
            options.exact = true;
        else if (strcmp(argument, "--spaced") == 0)
            options.spaced = true;
        else if (strcmp(argument, "--compact") == 0)
            options.compact = true;
        else if (argument[0] == '-' && argument[1])
            give_up(argument, "unknown option; see --help");
        else if (!options.grammar_path)
            options.grammar_path = argument;
        else if (!options.text_path)
            options.text_path = argument;
        else
            give_up(argument, "unexpected argument; see --help");
    }
    if (!options.grammar_path)
        give_up("GRAMMAR", "missing; see --help");
    if (options.text && options.text_path)
        give_up(options.text_path, "a file and --text exclude each other");
    if (is_stdin(options.grammar_path) && !options.text && is_stdin(options.text_path))
        give_up("<stdin>", "it cannot give both the grammar and the text");
    if (options.spaced && options.compact)
        give_up("--spaced", "it and --compact exclude each other");
    if (!options.syntax)
        options.syntax = syntax_of_path(options.grammar_path);
    if (!options.syntax)
        give_up(options.grammar_path,
                "unknown ending; name the syntax, as with --gbnf; see --help");
    return options;
}

static struct file read_file(const char *path)
{
    struct file file = {.name = is_stdin(path) ? "<stdin>" : path};
    FILE *stream = is_stdin(path) ? stdin : fopen(path, "rb");
    if (!stream)
        give_up(file.name, strerror(errno));

    size_t capacity = 0;
    while (file.length == capacity) {
        capacity = 2 * capacity + 4096;
        char *grown = realloc(file.bytes, capacity);
        if (!grown)
            give_up(file.name, "out of memory");
        file.bytes = grown;
        file.length += fread(file.bytes + file.length, 1, capacity - file.length, stream);
    }
    if (ferror(stream))
        give_up(file.name, strerror(errno));
    if (stream != stdin)
        fclose(stream);
    return file;
}

static size_t without_line_end(sampler_text text)
{
    size_t length = text.length;
    if (length == 0 || text.bytes[length - 1] != '\n')
        return length;
    return length > 1 && text.bytes[length - 2] == '\r' ? length - 2 : length - 1;
}

static sampler_vocab *new_byte_vocab(void)
{
    unsigned char bytes[END_TOKEN];
    sampler_piece pieces[VOCAB_SIZE];
    for (int byte = 0; byte < END_TOKEN; byte++) {
        bytes[byte] = (unsigned char)byte;
        pieces[byte] = (sampler_piece){(const char *)&bytes[byte], 1, 0};
    }
    pieces[END_TOKEN] = (sampler_piece){"", 0, SAMPLER_PIECE_END};

    sampler_error error;
    sampler_vocab *vocab = sampler_vocab_new(pieces, VOCAB_SIZE, NULL, &error);
    if (!vocab)
        give_up("vocabulary", error.message);
    return vocab;
}

static sampler_matcher *new_matcher(const struct options *options)
{
    struct file source = read_file(options->grammar_path);
    sampler_syntax syntax = options->syntax->syntax;
    if (syntax == SAMPLER_REGEX || syntax == SAMPLER_REGEX_RUST)
        source.length = without_line_end((sampler_text){source.bytes, source.length});

    sampler_vocab *vocab = new_byte_vocab();
    sampler_grammar_options settings = {
        .size = sizeof settings,
        .start_rule = options->start_rule,
        .compact = options->compact,
        .spaced = options->spaced,
    };
    sampler_error error;
    sampler_grammar *grammar =
        sampler_grammar_new(vocab, syntax, source.bytes, source.length, &settings, &error);
    if (!grammar)
        give_up(source.name, error.message);
    for (size_t i = 0; sampler_grammar_dropped(grammar, i); i++)
        fprintf(stderr, "note: %s: %s\n", source.name, sampler_grammar_dropped(grammar, i));
    sampler_matcher *matcher = sampler_matcher_new(grammar);
    if (!matcher)
        give_up(source.name, "out of memory");

    /* The matcher holds what it needs. */
    sampler_grammar_free(grammar);
    sampler_vocab_free(vocab);
    free(source.bytes);
    return matcher;
}

static void print_token(int token)
{
    if (token == END_TOKEN)
        printf("end of text");
    else if (token == '\n' || token == '\r' || token == '\t')
        printf("'\\%c'", token == '\n' ? 'n' : token == '\r' ? 'r' : 't');
    else if (token >= ' ' && token <= '~')
        printf("'%c'", token);
    else
        printf("0x%02X", (unsigned)token);
}

static bool has_token(const uint32_t *bits, int token)
{
    return (bits[token / 32] >> (token % 32)) & 1;
}

static void print_expected(sampler_matcher *matcher)
{
    uint32_t bits[MASK_WORDS];
    if (sampler_matcher_mask(matcher, bits, MASK_WORDS) != SAMPLER_OK)
        return;

    const char *separator = "expected ";
    for (int token = 0; token < VOCAB_SIZE; token++) {
        if (!has_token(bits, token))
            continue;
        int last = token;
        while (last + 1 < END_TOKEN && has_token(bits, last + 1))
            last++;
        fputs(separator, stdout);
        print_token(token);
        if (last > token + 1) {
            printf(" to ");
            print_token(last);
            token = last;
        }
        separator = ", ";
    }
    putchar('\n');
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static size_t count_characters(const char *bytes, size_t from, size_t to)
{
    size_t count = 0;
    for (size_t i = from; i < to; i++)
        count += !continues_character(bytes[i]);
    return count;
}

/* Shows the part of the line around `offset`, with a caret under that byte. */
static void print_excerpt(sampler_text text, size_t line_start, size_t offset)
{
    size_t from = offset - line_start > CONTEXT_BYTES ? offset - CONTEXT_BYTES : line_start;
    while (from < offset && continues_character(text.bytes[from]))
        from++;

    printf("    ");
    for (size_t i = from; i < text.length && text.bytes[i] != '\n'; i++) {
        if (i > offset + CONTEXT_BYTES && !continues_character(text.bytes[i]))
            break;
        putchar((unsigned char)text.bytes[i] < ' ' ? ' ' : text.bytes[i]);
    }
    printf("\n    %*s^\n", (int)count_characters(text.bytes, from, offset), "");
}

/* The first line begins at `start`. */
static void print_misfit(const char *name, sampler_text text, size_t start, size_t offset)
{
    size_t line = 1;
    size_t line_start = start;
    for (size_t i = start; i < offset; i++) {
        if (text.bytes[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    }
    size_t column = 1 + count_characters(text.bytes, line_start, offset);
    printf("%s:%zu:%zu: unexpected ", name, line, column);
    print_token(offset < text.length ? (unsigned char)text.bytes[offset] : END_TOKEN);
    printf(" at byte offset %zu\n", offset);
    print_excerpt(text, line_start, offset);
}

/* The length of a byte order mark that starts the text and can start no sentence; else 0. */
static size_t useless_mark_length(sampler_matcher *matcher, sampler_text text)
{
    static const sampler_token mark[] = {0xEF, 0xBB, 0xBF};
    const size_t length = sizeof mark / sizeof *mark;
    if (text.length < length || memcmp(text.bytes, "\xEF\xBB\xBF", length) != 0)
        return 0;
    size_t valid;
    if (sampler_matcher_validate(matcher, mark, length, &valid) != SAMPLER_OK)
        give_up("byte order mark", sampler_matcher_error(matcher));
    return valid < length ? length : 0;
}

static int check(sampler_matcher *matcher, const char *name, sampler_text text, bool exact)
{
    size_t may_stop_at = exact ? text.length : without_line_end(text);
    size_t start = exact ? 0 : useless_mark_length(matcher, text);
    for (size_t offset = start;; offset++) {
        bool at_end = offset == text.length;
        if ((at_end || offset == may_stop_at) && sampler_matcher_can_end(matcher)) {
            printf("%s: fits\n", name);
            return FITS;
        }
        sampler_status status = SAMPLER_ERROR_REJECTED;
        if (!at_end)
            status = sampler_matcher_accept(matcher, (unsigned char)text.bytes[offset]);
        if (status == SAMPLER_ERROR_REJECTED) {
            print_misfit(name, text, start, offset);
            print_expected(matcher);
            return DOES_NOT_FIT;
        }
        if (status != SAMPLER_OK)
            give_up(name, sampler_matcher_error(matcher));
    }
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    sampler_matcher *matcher = new_matcher(&options);

    int verdict;
    if (options.text) {
        sampler_text text = {options.text, strlen(options.text)};
        verdict = check(matcher, "<text>", text, options.exact);
    } else {
        struct file file = read_file(options.text_path);
        verdict = check(matcher, file.name, (sampler_text){file.bytes, file.length}, options.exact);
        free(file.bytes);
    }
    sampler_matcher_free(matcher);
    return verdict;
}
