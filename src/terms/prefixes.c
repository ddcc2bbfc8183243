/*
 * A derivative of a choice looks at every option, so a list of 50,000 names would cost that much
 * for each byte that a mask tries. Such a choice is therefore built as a trie:
 *
 *     cat | car | dog   =   ca (t | r) | dog
 *
 * A *head* is the first part of an option that is no sequence. It is mostly one character, but may
 * be any term, so this serves however the options are spelt, and whatever follows their names.
 */
#include "terms/prefixes.h"

#include "terms/rebuild.h"

/* A choice with no more options is left as it is. Reading it merges them as far as it goes. */
enum { FEW_OPTIONS = 8 };

/* Bounds the recursion. It counts only the places where options part. */
enum { MAX_FORKS = 32 };

/* Taking a head from so many options, and sorting them, is a step of work. */
enum { HEADS_PER_WORK = 4 };

static void take_head(spl_terms *terms, spl_option *option)
{
    if (option->front == SPL_EMPTY) {
        option->front = option->after;
        option->after = SPL_EMPTY;
    }
    option->head = option->front;
    option->front = SPL_EMPTY;
    while (spl_term_is(terms, option->head, SPL_TERM_THEN) && spl_terms_ok(terms)) {
        spl_node sequence = *spl_node_of(terms, option->head);
        if (option->front != SPL_EMPTY && spl_terms_work(terms, 1))
            option->after = spl_term_then(terms, option->front, option->after);
        option->head = sequence.then.head;
        option->front = sequence.then.tail;
    }
}

/* A radix sort, by one bit in which the heads differ at a time. So it recurses at most 32 times. */
static void group_by_head(spl_option *options, size_t count)
{
    uint32_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= options[i].head ^ options[0].head;
    if (count < 3 || differing == 0)
        return;

    unsigned bit = spl_lowest_bit(differing);
    size_t with_bit = 0;
    for (size_t i = 0; i < count; i++) {
        spl_option option = options[i];
        options[i] = options[with_bit];
        options[with_bit] = option;
        with_bit += option.head >> bit & 1;
    }
    group_by_head(options, with_bit);
    group_by_head(options + with_bit, count - with_bit);
}

void spl_take_heads(spl_terms *terms, spl_option *options, size_t count)
{
    if (!spl_terms_work(terms, 1 + count / HEADS_PER_WORK))
        return;
    for (size_t i = 0; i < count; i++)
        take_head(terms, &options[i]);
    group_by_head(options, count);
}

size_t spl_count_same_head(const spl_option *options, size_t count)
{
    size_t same = 1;
    while (same < count && options[same].head == options[0].head)
        same++;
    return same;
}

/* Takes the heads that all options share, pushes them, and takes one more. */
static void push_common_heads(spl_terms *terms, spl_option *options, size_t count)
{
    for (;;) {
        spl_take_heads(terms, options, count);
        if (options[0].head == SPL_EMPTY || spl_count_same_head(options, count) < count ||
            !spl_terms_ok(terms))
            return;
        spl_push(terms, options[0].head);
    }
}

/* The choice of what is left of the options. */
static spl_term trie_of(spl_terms *terms, spl_option *options, size_t count, unsigned forks)
{
    size_t base = spl_scratch_top(terms);
    if (count <= FEW_OPTIONS || forks == MAX_FORKS) {
        for (size_t i = 0; i < count; i++)
            spl_push(terms, spl_term_then(terms, options[i].front, options[i].after));
        return spl_choose(terms, base);
    }

    push_common_heads(terms, options, count);
    size_t branches = spl_scratch_top(terms);
    for (size_t at = 0, same; at < count && spl_terms_ok(terms); at += same) {
        spl_term head = options[at].head;
        same = spl_count_same_head(options + at, count - at);
        spl_term rest = head == SPL_EMPTY ? head : trie_of(terms, options + at, same, forks + 1);
        spl_push(terms, spl_term_then(terms, head, rest));
    }
    spl_term trie = spl_choose(terms, branches);
    while (branches > base)
        trie = spl_term_then(terms, *spl_scratch_at(terms, --branches), trie);
    spl_scratch_cut(terms, base);
    return trie;
}

/* "0" | "1" | ... | "9" is [0-9], whose characters a state need not tell apart. */
static void merge_characters(spl_terms *terms, size_t base)
{
    spl_buffer ranges = {0};
    size_t kept = base;
    for (size_t i = base; i < spl_scratch_top(terms); i++) {
        const spl_node *node = spl_node_of(terms, *spl_scratch_at(terms, i));
        if (node->kind != SPL_TERM_CHARS || node->chars.bytes_due > 0)
            *spl_scratch_at(terms, kept++) = *spl_scratch_at(terms, i);
        else if (spl_terms_work(terms, spl_list_length(node) / 2))
            spl_terms_append(terms, &ranges, spl_list_of(terms, node),
                             spl_list_length(node) * sizeof(uint32_t));
    }
    spl_scratch_cut(terms, kept);
    if (ranges.size > 0)
        spl_push(terms, spl_term_chars(terms, ranges.data, SPL_BUFFER_COUNT(&ranges, spl_range)));
    spl_buffer_free(&ranges, &terms->allocator);
}

spl_term spl_choose_by_prefix(spl_terms *terms, size_t base)
{
    if (spl_scratch_top(terms) - base > FEW_OPTIONS)
        merge_characters(terms, base);
    size_t count = spl_scratch_top(terms) - base;
    spl_buffer buffer = {0};
    if (count <= FEW_OPTIONS || !spl_terms_grow(terms, &buffer, count * sizeof(spl_option)))
        return spl_choose(terms, base);

    spl_option *options = buffer.data;
    for (size_t i = 0; i < count; i++)
        options[i] = (spl_option){.front = *spl_scratch_at(terms, base + i), .after = SPL_EMPTY};
    spl_scratch_cut(terms, base);
    spl_term trie = trie_of(terms, options, count, 0);
    spl_buffer_free(&buffer, &terms->allocator);
    return trie;
}
