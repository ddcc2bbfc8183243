/*
 * A one-token breaker is stored as the low byte of its id. The bytes are sorted by id, so those of
 * one *page* of 256 ids lie together, and a look-up is a memchr within one page. The list is one
 * buffer without pointers, which lets a stage copy it as bytes:
 *
 *   header        32-bit words: the number of pages, the size and count of `longer`, the longest
 *   page starts   a word for each page and one for the end: where its low bytes begin
 *   longer        the breakers of several tokens, packed as in list.h
 *   sorted        a word for each of those: where it starts, in the order of a dictionary
 *   low bytes     one for each one-token breaker
 *
 * The breakers that start alike are neighbours in `sorted`, so a look-up narrows a range of it with
 * each token, as it would descend a trie.
 *
 * The layout cannot be added to. A change collects all breakers in a builder and lays them out
 * anew, so the old list stands if memory runs out.
 */
#include "samplers/breakers.h"

#include "base/error.h"

#include <string.h>

enum { BREAKER_PAGE = 256 };
enum { PAGE_COUNT_WORD, LONGER_SIZE_WORD, LONGER_COUNT_WORD, LONGEST_WORD, BREAKER_HEADER_WORDS };

spl_breakers spl_breakers_view(const spl_buffer *list)
{
    if (list->size == 0)
        return (spl_breakers){.longest = 1};
    const int32_t *words = list->data;
    spl_breakers breakers = {
        .page_count = (size_t)words[PAGE_COUNT_WORD],
        .page_starts = words + BREAKER_HEADER_WORDS,
        .longer_count = (size_t)words[LONGER_COUNT_WORD],
        .longest = (size_t)words[LONGEST_WORD],
    };
    breakers.longer.next = breakers.page_starts + breakers.page_count + 1;
    breakers.longer.end = breakers.longer.next + words[LONGER_SIZE_WORD];
    breakers.sorted = breakers.longer.end;
    breakers.low_bytes = (const uint8_t *)(breakers.sorted + breakers.longer_count);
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

/* Of the packed breaker at `start`. Past its end comes SAMPLER_NO_TOKEN, which sorts first. */
static sampler_token breaker_token(const int32_t *longer, int32_t start, size_t depth)
{
    sampler_sequence breaker = spl_packed_sequence_at(longer + start);
    return depth < breaker.count ? breaker.tokens[depth] : SAMPLER_NO_TOKEN;
}

/* The first in a range of `sorted` whose token at `depth` is at least `token`. */
static size_t first_breaker_from(const spl_breakers *breakers, size_t low, size_t high,
                                 size_t depth, sampler_token token)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (breaker_token(breakers->longer.next, breakers->sorted[middle], depth) < token)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t spl_breakers_match(const spl_breakers *breakers, const sampler_token *tokens, size_t count)
{
    const int32_t *longer = breakers->longer.next;
    size_t longest = spl_breakers_have(breakers, tokens[0]) ? 1 : 0;
    size_t low = 0;
    size_t high = breakers->longer_count;
    for (size_t depth = 0; depth < count; depth++) {
        low = first_breaker_from(breakers, low, high, depth, tokens[depth]);
        if (low == high || breaker_token(longer, breakers->sorted[low], depth) != tokens[depth])
            break;
        if (breaker_token(longer, breakers->sorted[low], depth + 1) == SAMPLER_NO_TOKEN)
            longest = depth + 1;
        high = first_breaker_from(breakers, low, high, depth, tokens[depth] + 1);
    }
    return longest;
}

/* ---- Building a list ------------------------------------------------------------------------ */

typedef struct breaker_builder {
    spl_list_home home;
    spl_buffer is_single; /* a bool for each token, up to the last that is one */
    spl_buffer longer;    /* packed */
    spl_buffer sorted;    /* their starts */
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
    int32_t start = (int32_t)used;
    if (!spl_buffer_resize(&builder->longer, builder->home.allocator,
                           used + spl_packed_size(breaker), sizeof(int32_t)) ||
        !spl_buffer_append(&builder->sorted, builder->home.allocator, &start, sizeof start)) {
        builder->out_of_memory = true;
        return;
    }
    breaker.amount = 0;
    spl_pack_sequence((int32_t *)builder->longer.data + used, breaker);
    builder->longest = spl_max(builder->longest, breaker.count);
}

static bool breaker_precedes(const int32_t *longer, int32_t one, int32_t other)
{
    for (size_t depth = 0;; depth++) {
        sampler_token ours = breaker_token(longer, one, depth);
        sampler_token theirs = breaker_token(longer, other, depth);
        if (ours != theirs || ours == SAMPLER_NO_TOKEN)
            return ours < theirs;
    }
}

static void sift_breaker_down(const int32_t *longer, int32_t *heap, size_t parent, size_t count)
{
    int32_t sifted = heap[parent];
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && breaker_precedes(longer, heap[child], heap[child + 1]);
        if (!breaker_precedes(longer, sifted, heap[child]))
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = sifted;
}

/* By heapsort, which needs no memory. */
static void sort_longer_breakers(const int32_t *longer, int32_t *sorted, size_t count)
{
    for (size_t i = count / 2; i-- > 0;)
        sift_breaker_down(longer, sorted, i, count);
    while (count-- > 1) {
        int32_t last = sorted[0];
        sorted[0] = sorted[count];
        sorted[count] = last;
        sift_breaker_down(longer, sorted, 0, count);
    }
}

static void lay_out_breakers(const breaker_builder *builder, size_t pages, int32_t *words)
{
    words[PAGE_COUNT_WORD] = (int32_t)pages;
    words[LONGER_SIZE_WORD] = (int32_t)(SPL_BUFFER_COUNT(&builder->longer, int32_t));
    words[LONGER_COUNT_WORD] = (int32_t)(SPL_BUFFER_COUNT(&builder->sorted, int32_t));
    words[LONGEST_WORD] = (int32_t)spl_max(builder->longest, 1);
    int32_t *page_starts = words + BREAKER_HEADER_WORDS;
    int32_t *longer = page_starts + pages + 1;
    int32_t *sorted = longer + words[LONGER_SIZE_WORD];
    if (builder->longer.size > 0) {
        memcpy(longer, builder->longer.data, builder->longer.size);
        memcpy(sorted, builder->sorted.data, builder->sorted.size);
    }

    const uint8_t *is_single = builder->is_single.data;
    uint8_t *low_bytes = (uint8_t *)sorted + builder->sorted.size;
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
    size_t contents = builder->longer.size + builder->sorted.size + builder->single_count;
    size_t size = contents ? (BREAKER_HEADER_WORDS + pages + 1) * sizeof(int32_t) + contents : 0;

    bool ok = !builder->out_of_memory &&
              (size <= home.buffer->capacity || spl_buffer_fit(home.buffer, home.allocator, size));
    if (ok)
        home.buffer->size = size;
    if (ok && size > 0)
        lay_out_breakers(builder, pages, home.buffer->data);
    spl_buffer_free(&builder->is_single, home.allocator);
    spl_buffer_free(&builder->sorted, home.allocator);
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
    if (builder.sorted.data)
        memcpy(builder.sorted.data, old.sorted, builder.sorted.size);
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
    if (!builder.out_of_memory)
        sort_longer_breakers(builder.longer.data, builder.sorted.data,
                             SPL_BUFFER_COUNT(&builder.sorted, int32_t));
    return finish_breakers(&builder, error);
}

static void breaker_list_visit(const spl_buffer *list, size_t vocab_size, spl_item_visitor visitor)
{
    (void)vocab_size;
    spl_breakers breakers = spl_breakers_view(list);
    for (size_t page = 0; page < breakers.page_count; page++) {
        sampler_token first = (sampler_token)(page * BREAKER_PAGE);
        for (int32_t i = breakers.page_starts[page]; i < breakers.page_starts[page + 1]; i++)
            spl_visit_token(visitor, first + breakers.low_bytes[i], 0);
    }
    for (sampler_sequence breaker; spl_unpack_sequence(&breakers.longer, &breaker);)
        visitor.take(visitor.context, breaker);
}

const spl_list_type spl_breaker_list = {
    .has_sequences = true,
    .store = breaker_list_store,
    .visit = breaker_list_visit,
};
