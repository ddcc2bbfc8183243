#include "input.h"

#include <float.h>
#include <math.h>

enum { SEPARATOR = 0xFF };

struct input input_split(const uint8_t *data, size_t size)
{
    struct input input = {.length = size};
    const uint8_t *separator = memchr(data, SEPARATOR, size);
    if (separator) {
        input.length = (size_t)(separator - data);
        input.choices = (struct choices){separator + 1, size - input.length - 1};
    }
    input.text = malloc(input.length > 0 ? input.length : 1);
    REQUIRE(input.text);
    memcpy(input.text, data, input.length);
    return input;
}

void input_free(struct input *input)
{
    free(input->text);
}

char *input_string(const struct input *input)
{
    char *string = calloc(input->length + 1, 1);
    REQUIRE(string);
    return memcpy(string, input->text, input->length);
}

char *cut_line(char *text)
{
    char *end = text + strcspn(text, "\n");
    bool has_next = *end != '\0';
    *end = '\0';
    return end + has_next;
}

uint8_t choose_byte(struct choices *choices)
{
    if (choices->count == 0)
        return 0;
    choices->count--;
    return *choices->bytes++;
}

bool choose_flag(struct choices *choices)
{
    return choose_byte(choices) & 1;
}

size_t choose_below(struct choices *choices, size_t bound)
{
    size_t value = choose_byte(choices);
    if (bound > 256)
        value += 256 * (size_t)choose_byte(choices);
    return value % bound;
}

static void choose_bytes(struct choices *choices, void *value, size_t size)
{
    uint8_t *bytes = value;
    for (size_t i = 0; i < size; i++)
        bytes[i] = choose_byte(choices);
}

float choose_float(struct choices *choices)
{
    static const float edges[] = {
        0.0F,     -0.0F,   1.0F,         -1.0F,       INFINITY,    -INFINITY, NAN,    FLT_MAX,
        -FLT_MAX, FLT_MIN, FLT_TRUE_MIN, FLT_EPSILON, 0.99999994F, 1e30F,     -1e30F, 1e-30F,
    };
    float any;
    switch (choose_below(choices, 4)) {
    case 0:
        return (float)choose_byte(choices) / 255;
    case 1:
        return (float)(choose_byte(choices) - 128) / 4;
    case 2:
        return CHOOSE_ITEM(choices, edges);
    default:
        choose_bytes(choices, &any, sizeof any);
        return any;
    }
}

int32_t choose_integer(struct choices *choices)
{
    static const int32_t edges[] = {-1, -2, INT32_MIN, INT32_MAX, SAMPLER_MAX_VOCAB};
    int32_t any;
    switch (choose_below(choices, 4)) {
    case 0:
        return choose_byte(choices);
    case 1:
        return (int32_t)choose_below(choices, 1024);
    case 2:
        return CHOOSE_ITEM(choices, edges);
    default:
        choose_bytes(choices, &any, sizeof any);
        return any;
    }
}
