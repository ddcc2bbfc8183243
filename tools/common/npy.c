#include "npy.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";

enum { MAGIC_SIZE = sizeof magic - 1, VERSION_SIZE = 2, MAX_AXES = 64 };

struct layout {
    size_t item_size;
    bool big_endian;
    bool fortran_order;
    size_t axes;
    size_t shape[MAX_AXES];
    size_t items;
};

/* Removes `size` bytes from the front of the file, and returns them. */
static const unsigned char *take(const char *name, struct bytes *file, size_t size,
                                 const char *part)
{
    if (file->size < size)
        die("%s: truncated: the %s needs %s bytes, but %s are left", name, part, grouped(size).text,
            grouped(file->size).text);
    const unsigned char *taken = file->data;
    file->data += size;
    file->size -= size;
    return taken;
}

static uint32_t read_unsigned(const unsigned char *bytes, size_t size, bool big_endian)
{
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

/* The header is a Python dictionary. Returns it as a string, for free(). */
static char *take_header(const char *name, struct bytes *file)
{
    if (file->size == 0)
        die("%s: the file is empty", name);
    if (file->size >= 2 && memcmp(file->data, "PK", 2) == 0)
        die("%s: this is a zip archive, such as .npz; save one array with numpy.save", name);
    if (memcmp(file->data, magic, file->size < MAGIC_SIZE ? file->size : MAGIC_SIZE) != 0)
        die("%s: not a .npy file: it does not start with \\x93NUMPY", name);

    unsigned version = take(name, file, MAGIC_SIZE + VERSION_SIZE, "signature")[MAGIC_SIZE];
    if (version < 1 || version > 3)
        die("%s: version %u of the .npy format is not supported", name, version);

    size_t field_size = version == 1 ? 2 : 4;
    size_t length = read_unsigned(take(name, file, field_size, "header length"), field_size, false);
    const unsigned char *text = take(name, file, length, "header");
    return memcpy(allocate(length + 1, 1), text, length);
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static const char *find_value(const char *name, const char *header, const char *key)
{
    const char *found = strstr(header, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    if (!colon)
        die("%s: the header has no '%s'", name, key);
    return skip_spaces(colon + 1);
}

static void parse_type(const char *name, const char *value, struct layout *layout)
{
    if (*value != '\'' && *value != '"')
        die("%s: the array holds records, not f32 or f16 numbers", name);

    const char *type = value + 1;
    size_t length = strcspn(type, "'\"");
    if (length != 3 || !strchr("<>", type[0]) || type[1] != 'f' || !strchr("24", type[2]))
        die("%s: the type is '%.*s', not f32 or f16; convert with .astype('float32')", name,
            (int)(length < 16 ? length : 16), type);
    layout->big_endian = type[0] == '>';
    layout->item_size = type[2] == '2' ? 2 : 4;
}

static void parse_shape(const char *name, const char *value, struct layout *layout)
{
    if (*value != '(')
        die("%s: the header's shape is malformed", name);

    layout->items = 1;
    const char *next = skip_spaces(value + 1);
    while (*next != ')') {
        if (!isdigit((unsigned char)*next) || layout->axes == MAX_AXES)
            die("%s: the header's shape is malformed", name);
        char *end;
        unsigned long long extent = strtoull(next, &end, 10);
        if (extent == 0)
            die("%s: the array is empty: an axis has length 0", name);
        if (extent > SIZE_MAX / sizeof(float) / layout->items)
            die("%s: the header's shape is too large", name);
        layout->shape[layout->axes++] = (size_t)extent;
        layout->items *= (size_t)extent;

        next = skip_spaces(end);
        if (*next == ',')
            next = skip_spaces(next + 1);
    }
    if (layout->axes == 0)
        die("%s: the array is a single number, not a row of logits", name);
}

static struct layout parse_header(const char *name, const char *header)
{
    struct layout layout = {0};
    parse_type(name, find_value(name, header, "descr"), &layout);
    parse_shape(name, find_value(name, header, "shape"), &layout);

    const char *order = find_value(name, header, "fortran_order");
    layout.fortran_order = strncmp(order, "True", strlen("True")) == 0;
    if (!layout.fortran_order && strncmp(order, "False", strlen("False")) != 0)
        die("%s: the header's fortran_order is neither True nor False", name);
    return layout;
}

static float from_f16(uint32_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1f);
    uint32_t fraction = bits & 0x3ff;

    float magnitude;
    if (exponent == 0x1f)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexpf((float)fraction, -24);
    else
        magnitude = ldexpf((float)(fraction | 0x400), exponent - 25);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static float from_f32(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Where the file keeps the item that is number `index` when the last axis runs fastest. */
static size_t stored_index(const struct layout *layout, size_t index)
{
    if (!layout->fortran_order)
        return index;

    size_t stored = 0;
    for (size_t axis = layout->axes; axis-- > 0;) {
        stored = stored * layout->shape[axis] + index % layout->shape[axis];
        index /= layout->shape[axis];
    }
    return stored;
}

struct rows npy_decode(const char *name, struct bytes file)
{
    char *header = take_header(name, &file);
    struct layout layout = parse_header(name, header);
    free(header);

    size_t width = layout.shape[layout.axes - 1];
    if (width > SAMPLER_MAX_VOCAB)
        die("%s: a row has %s logits, and the limit is %s", name, grouped(width).text,
            grouped(SAMPLER_MAX_VOCAB).text);
    const unsigned char *data = take(name, &file, layout.items * layout.item_size, "data");
    if (file.size > 0)
        die("%s: %s bytes follow the array that the header describes", name,
            grouped(file.size).text);

    float *logits = allocate(layout.items, sizeof *logits);
    for (size_t i = 0; i < layout.items; i++) {
        const unsigned char *item = data + stored_index(&layout, i) * layout.item_size;
        uint32_t bits = read_unsigned(item, layout.item_size, layout.big_endian);
        logits[i] = layout.item_size == 2 ? from_f16(bits) : from_f32(bits);
    }
    return (struct rows){.logits = logits, .count = layout.items / width, .width = width};
}

struct rows npy_load(const char *path)
{
    size_t size;
    char *data = read_file(path, &size);
    struct rows rows = npy_decode(path, (struct bytes){(const unsigned char *)data, size});
    free(data);
    return rows;
}
