#include "tool.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void die(const char *format, ...)
{
    fflush(stdout);
    fputs("error: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    /* Not exit(): a leak checker would bury the message under what the callers still hold. */
    _Exit(EXIT_FAILURE);
}

void require_ok(const sampler_chain *chain, sampler_status status)
{
    if (status != SAMPLER_OK)
        die("%s", sampler_chain_error(chain));
}

static _Noreturn void die_pointing(const char *text, const sampler_error *error)
{
    if (error->column == 0)
        die("%s", error->message);

    const char *line = text;
    for (uint32_t number = 1; number < error->line && strchr(line, '\n'); number++)
        line = strchr(line, '\n') + 1;
    die("%s\n    %.*s\n    %*s", error->message, (int)strcspn(line, "\n"), line, (int)error->column,
        "^");
}

sampler_chain *make_chain(const char *text, size_t vocab_size, uint64_t seed, const char *isa)
{
    sampler_error error;
    sampler_chain *chain = sampler_chain_new_with(vocab_size, seed, NULL, NULL, &error);
    if (!chain)
        die("%s", error.message);
    if (sampler_chain_parse(chain, text) != SAMPLER_OK)
        die_pointing(text, sampler_chain_error_details(chain));
    if (isa)
        require_ok(chain, sampler_chain_set_isa(chain, isa));
    return chain;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        die("out of memory");
    return memory;
}

char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        die("%s: %s", path, strerror(errno));

    char *data = NULL;
    *size = 0;
    for (size_t capacity = 1 << 16; !data || !feof(file); capacity *= 2) {
        char *grown = realloc(data, capacity + 1);
        if (!grown)
            die("%s: too large to hold in memory", path);
        data = grown;
        *size += fread(data + *size, 1, capacity - *size, file);
        if (ferror(file))
            die("%s: %s", path, strerror(errno));
    }
    fclose(file);
    data[*size] = '\0';
    return data;
}

bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

const char *option_value(char **argv, int *index)
{
    if (!argv[*index + 1])
        die("%s needs a value", argv[*index]);
    return argv[++*index];
}

uint64_t option_integer(char **argv, int *index, uint64_t least, uint64_t most)
{
    const char *option = argv[*index];
    const char *text = option_value(argv, index);
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno || value < least || value > most)
        die("%s needs a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, least,
            most, text);
    return value;
}

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool is_terminal(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double percentile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, compare_doubles);
    size_t rank = (size_t)ceil(share * (double)count);
    return values[rank ? rank - 1 : 0];
}

struct grouped grouped(size_t number)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%zu", number);

    struct grouped result = {{0}};
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}
