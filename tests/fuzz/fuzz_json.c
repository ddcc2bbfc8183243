/*
 * The JSON reader and its decimals. The library has a second account of JSON, its grammar for any
 * value, and the two must agree. Numbers are compared with strtod's.
 */
#include "faulty_heap.h"
#include "vocabulary.h"

#include "base/unicode.h"
#include "json/decimal.h"

#include <math.h>

static bool grammar_matches(sampler_text text)
{
    static sampler_matcher *matcher;
    if (!matcher) {
        sampler_grammar_options options = {.size = sizeof options, .max_whitespace = SIZE_MAX};
        sampler_grammar *grammar = sampler_grammar_new_json(small_vocab(), false, &options, NULL);
        matcher = sampler_matcher_new(grammar);
        sampler_grammar_free(grammar);
    }
    REQUIRE(sampler_matcher_reset(matcher) == SAMPLER_OK);
    for (size_t i = 0; i < text.length; i++) {
        if (sampler_matcher_accept(matcher, (uint8_t)text.bytes[i]) != SAMPLER_OK)
            return false;
    }
    return sampler_matcher_can_end(matcher);
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

/* The grammar takes nothing around the value. */
static sampler_text trimmed(sampler_text text)
{
    size_t first = spl_utf8_bom_length(text.bytes, text.length);
    while (first < text.length && is_space(text.bytes[first]))
        first++;
    while (text.length > first && is_space(text.bytes[text.length - 1]))
        text.length--;
    return (sampler_text){text.bytes + first, text.length - first};
}

/* Nor does it take an exponent of over three digits. */
static bool has_long_exponent(const spl_json *number)
{
    size_t digits = 0;
    for (size_t i = number->length; i-- > 0;) {
        char c = number->bytes[i];
        if (c == 'e' || c == 'E')
            return digits > 3;
        digits += c >= '0' && c <= '9';
    }
    return false;
}

static double as_double(const spl_json *number)
{
    char *text = input_string(&(struct input){(char *)number->bytes, number->length, {0}});
    double value = strtod(text, NULL);
    free(text);
    return value;
}

/* Rounding may make two numbers equal, but never swaps them. */
static void compare_numbers(const spl_json *one, const spl_json *other)
{
    spl_decimal exact = spl_json_decimal(one);
    spl_decimal other_exact = spl_json_decimal(other);
    int order = spl_decimal_compare(&exact, &other_exact);
    double value = as_double(one);
    double other_value = as_double(other);
    REQUIRE(order > 0 || value <= other_value);
    REQUIRE(order < 0 || value >= other_value);

    uint64_t count;
    if (spl_json_count(one, &count))
        REQUIRE(count == UINT64_MAX ? value >= 1e19 : value == (double)count);
    REQUIRE(!spl_decimal_is_integer(&exact) || value == floor(value));
}

static void require_utf8(sampler_text text)
{
    REQUIRE(spl_utf8_valid_length(text.bytes, text.length) == text.length);
}

static void check_children(const spl_json *container)
{
    uint32_t count = 0;
    uint32_t span = 1;
    for (const spl_json *child = spl_json_first(container); child; child = spl_json_next(child)) {
        REQUIRE(spl_json_parent(child) == container);
        if (container->type == SPL_JSON_OBJECT) {
            require_utf8(spl_json_key(child));
            REQUIRE(spl_json_find(container, spl_json_key(child)) >= child);
        } else {
            REQUIRE(!child->key && child->position == count);
        }
        count++;
        span += child->span;
    }
    REQUIRE(container->length == count && container->span == span);
}

static void check_document(const spl_json *root, sampler_text text)
{
    const spl_json *last_number = NULL;
    bool is_in_grammar = true;
    for (const spl_json *value = root; value < root + root->span; value++) {
        REQUIRE(value->offset < text.length);
        if (value->type == SPL_JSON_STRING) {
            require_utf8(spl_json_text(value));
        } else if (value->type == SPL_JSON_NUMBER) {
            compare_numbers(value, last_number ? last_number : value);
            last_number = value;
            is_in_grammar &= !has_long_exponent(value);
        } else {
            check_children(value);
        }
    }
    REQUIRE(grammar_matches(trimmed(text)) == is_in_grammar);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = input_split(data, size);
    struct faulty_heap heap;
    faulty_heap_init(&heap, &input.choices);

    sampler_text text = {input.text, input.length};
    spl_json_document document;
    sampler_error error = {0};
    if (spl_json_read(&document, text, &heap.allocator, &error) == SAMPLER_OK) {
        check_document(document.root, text);
        spl_json_free(&document, &heap.allocator);
    } else {
        require_explained(&error);
        if (error.status != SAMPLER_ERROR_NO_MEMORY)
            REQUIRE(error.line > 0 && !grammar_matches(trimmed(text)));
    }
    faulty_heap_require_empty(&heap);
    input_free(&input);
    return 0;
}
