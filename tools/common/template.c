#include "template.h"

#include <stdlib.h>
#include <string.h>

/* Without `bytes`, it only measures. */
struct output {
    char *bytes;
    size_t length;
};

static void put_byte(struct output *output, size_t byte)
{
    if (output->bytes)
        output->bytes[output->length] = (char)byte;
    output->length++;
}

static void put_number(struct output *output, size_t number)
{
    if (number >= 10)
        put_number(output, number / 10);
    put_byte(output, '0' + number % 10);
}

static void put_own_character(struct output *output, size_t round)
{
    size_t code_point = 0x10000 + 2 * round % 0x100000;
    put_byte(output, 0xF0 | code_point >> 18);
    for (int shift = 12; shift >= 0; shift -= 6)
        put_byte(output, 0x80 | (code_point >> shift & 0x3F));
}

static void put_part(struct output *output, const char *part, size_t length, size_t round)
{
    for (const char *c = part; c < part + length; c++) {
        if (*c == '@' || *c == '%')
            put_number(output, round + (*c == '%'));
        else if (*c == '&')
            put_own_character(output, round);
        else
            put_byte(output, *c == '\'' ? '"' : (unsigned char)*c);
    }
}

/* A part that is the same in each round is copied, since there may be millions. */
static void put_rounds(struct output *output, const char *part, size_t length, size_t first,
                       size_t count)
{
    if (count == 0 || strcspn(part, "@%&") < length) {
        for (size_t round = first; round < first + count; round++)
            put_part(output, part, length, round);
        return;
    }
    size_t start = output->length;
    put_part(output, part, length, first);
    output->length = start + count * length;
    for (size_t done = length; output->bytes && done < count * length; done *= 2) {
        size_t left = count * length - done;
        memcpy(output->bytes + start + done, output->bytes + start, left < done ? left : done);
    }
}

static void put_template(struct output *output, const char *template, size_t first, size_t count)
{
    for (size_t index = 0; *template; index++) {
        size_t length = strcspn(template, "`");
        if (index % 2 == 0)
            put_part(output, template, length, first + count);
        else
            put_rounds(output, template, length, first, count);
        template += length + (template[length] != '\0');
    }
}

char *expand_template(const char *template, size_t first, size_t count)
{
    struct output output = {0};
    put_template(&output, template, first, count);
    output = (struct output){.bytes = calloc(output.length + 1, 1)};
    if (output.bytes)
        put_template(&output, template, first, count);
    return output.bytes;
}
