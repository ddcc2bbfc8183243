/*
 * A one-token breaker is stored as the low byte of its id. The bytes are sorted by id, so those of
 * one *page* of 256 ids lie together, and a look-up is a memchr within one page. The list is one
 * buffer without pointers, which lets a stage copy it as bytes:
 *
 *   header        32-bit words: the number of pages, the size of `longer`, the longest breaker
 *   page starts   a word for each page and one for the end: where its low bytes begin
 *   longer        the breakers of several tokens, packed as in list.h
 *   low bytes     one for each one-token breaker
 *
 * The layout cannot be added to. A change collects all breakers in a builder and lays them out
 * anew, so the old list stands if memory runs out.
 */
#include "samplers/breakers.h"

#include "base/error.h"

#include <string.h>

enum { BREAKER_PAGE = 256 };
enum { PAGE_COUNT_WORD, LONGER_SIZE_WORD, LONGEST_WORD, BREAKER_HEADER_WORDS };

spl_breakers spl_breakers_view(const spl_buffer *list)
{
    if (list->size == 0)
        return (spl_breakers){.longest = 1};
    const int32_t *words = list->data;
    spl_breakers breakers = {
        .page_count = (size_t)words[PAGE_COUNT_WORD],
        .page_starts = words + BREAKER_HEADER_WORDS,
        .longest = (size_t)words[LONGEST_WORD],
    };
    breakers.longer.next = breakers.page_starts + breakers.page_count + 1;
    breakers.longer.end = breakers.longer.next + words[LONGER_SIZE_WORD];
    breakers.low_bytes = (const uint8_t *)breakers.longer.end;
    return breakers;
}

bool spl_breakers_have(const spl_breakers *breakers, sampler_token token)
{
    size_t page = (size_t)token / BREAKER_PAGE;
    if (page >= breakers->page_count)
        return false;
    const int32_t *start = breakers->page_starts + page;
    size_t count = (size_t)(start[1] - start[0]);
    return memchr(breakers->low_bytes + start[0], token % BREAKER_PAGE, count) != NULL;
}

/* ---- Building a list ------------------------------------------------------------------------ */

typedef struct breaker_builder {
    spl_list_home home;
    spl_buffer is_single; /* a bool for each token, up to the last that is one */
    spl_buffer longer;    /* packed */
    size_t single_count;
    size_t longest;
    bool out_of_memory;
} breaker_builder;

static void add_single_breaker(breaker_builder *builder, size_t token)
{
    spl_buffer *flags = &builder->is_single;
    size_t known = flags->size;
    if (token >= known || !flags->data) {
        if (!spl_buffer_resize(flags, builder->home.allocator, token + 1, 1)) {
            builder->out_of_memory = true;
            return;
        }
        memset((char *)flags->data + known, 0, flags->size - known);
    }
    uint8_t *is_single = flags->data;
    builder->single_count += !is_single[token];
    is_single[token] = true;
}

static void add_longer_breaker(breaker_builder *builder, sampler_sequence breaker)
{
    size_t used = SPL_BUFFER_COUNT(&builder->longer, int32_t);
    if (!spl_buffer_resize(&builder->longer, builder->home.allocator,
                           used + spl_packed_size(breaker), sizeof(int32_t))) {
        builder->out_of_memory = true;
        return;
    }
    breaker.amount = 0;
    spl_pack_sequence((int32_t *)builder->longer.data + used, breaker);
    builder->longest = spl_max(builder->longest, breaker.count);
}

static void lay_out_breakers(const breaker_builder *builder, size_t pages, int32_t *words)
{
    words[PAGE_COUNT_WORD] = (int32_t)pages;
    words[LONGER_SIZE_WORD] = (int32_t)(SPL_BUFFER_COUNT(&builder->longer, int32_t));
    words[LONGEST_WORD] = (int32_t)spl_max(builder->longest, 1);
    int32_t *page_starts = words + BREAKER_HEADER_WORDS;
    uint8_t *longer = (uint8_t *)(page_starts + pages + 1);
    if (builder->longer.size > 0)
        memcpy(longer, builder->longer.data, builder->longer.size);

    const uint8_t *is_single = builder->is_single.data;
    uint8_t *low_bytes = longer + builder->longer.size;
    int32_t count = 0;
    for (size_t token = 0; token < builder->is_single.size; token++) {
        if (token % BREAKER_PAGE == 0)
            page_starts[token / BREAKER_PAGE] = count;
        if (is_single[token])
            low_bytes[count++] = (uint8_t)(token % BREAKER_PAGE);
    }
    page_starts[pages] = count;
}

/* Replaces the list by what the builder holds, if memory allows, and frees the builder. */
static sampler_status finish_breakers(breaker_builder *builder, sampler_error *error)
{
    spl_list_home home = builder->home;
    size_t pages = spl_divide_up(builder->is_single.size, BREAKER_PAGE);
    size_t contents = builder->longer.size + builder->single_count;
    size_t size = contents ? (BREAKER_HEADER_WORDS + pages + 1) * sizeof(int32_t) + contents : 0;

    bool ok = !builder->out_of_memory &&
              (size <= home.buffer->capacity || spl_buffer_fit(home.buffer, home.allocator, size));
    if (ok)
        home.buffer->size = size;
    if (ok && size > 0)
        lay_out_breakers(builder, pages, home.buffer->data);
    spl_buffer_free(&builder->is_single, home.allocator);
    spl_buffer_free(&builder->longer, home.allocator);
    return ok ? SAMPLER_OK : spl_fail_memory(error);
}

sampler_status spl_breakers_add(spl_list_home home, spl_token_test *test, const void *context,
                                sampler_error *error)
{
    spl_breakers old = spl_breakers_view(home.buffer);
    breaker_builder builder = {.home = home};
    for (size_t token = home.vocab_size; token-- > 0 && !builder.out_of_memory;) {
        if (test(context, (sampler_token)token) || spl_breakers_have(&old, (sampler_token)token))
            add_single_breaker(&builder, token);
    }
    sampler_sequence breaker;
    while (spl_unpack_sequence(&old.longer, &breaker))
        add_longer_breaker(&builder, breaker);
    return finish_breakers(&builder, error);
}

static sampler_status breaker_list_store(spl_list_home home, spl_items items, sampler_error *error)
{
    breaker_builder builder = {.home = home};
    for (size_t i = 0; i < items.count && !builder.out_of_memory; i++) {
        sampler_sequence breaker = spl_item_at(items, i);
        if (breaker.count == 1)
            add_single_breaker(&builder, (size_t)breaker.tokens[0]);
        else
            add_longer_breaker(&builder, breaker);
    }
    return finish_breakers(&builder, error);
}

static void breaker_list_write(const spl_buffer *list, size_t vocab_size, spl_writer *writer)
{
    (void)vocab_size;
    spl_breakers breakers = spl_breakers_view(list);
    const char *separator = "";
    for (size_t page = 0; page < breakers.page_count; page++) {
        for (int32_t i = breakers.page_starts[page]; i < breakers.page_starts[page + 1]; i++) {
            spl_write(writer, "%s%zu", separator, page * BREAKER_PAGE + breakers.low_bytes[i]);
            separator = ", ";
        }
    }
    sampler_sequence breaker;
    while (spl_unpack_sequence(&breakers.longer, &breaker)) {
        spl_write(writer, "%s", separator);
        spl_write_sequence(writer, breaker);
        separator = ", ";
    }
}

const spl_list_type spl_breaker_list = {
    .has_sequences = true,
    .store = breaker_list_store,
    .write = breaker_list_write,
};
