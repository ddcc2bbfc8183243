#include "grammar/mask.h"

#include "grammar/algebra.h"
#include "grammar/derive.h"
#include "grammar/loop.h"
#include "vocab/slice.h"

#include <string.h>

/* A recipe with more than this is slower to write than its bits are to copy. */
enum { MAX_LAYERS = 2, WORDS_PER_LISTED_TOKEN = 3 };

/* Slices that one node of the trie can use for one state. */
enum { MAX_OFFERS = 4 };

static const spl_charset no_characters = {0, 0};

/* Siblings that are still to be tried in one state. */
typedef struct walk_frame {
    const spl_trie_node *next, *end;
    const spl_memo *memo;
    spl_term state;
    spl_groups exits;   /* a passage to none of these is not worth taking */
    spl_charset sliced; /* siblings that a slice has dealt with */
} walk_frame;

/* Filled in place: copying a frame that was just written would stall on its narrow stores. */
SPL_INLINE void push_frame(spl_masker *masker, const spl_trie_node *siblings, size_t count,
                           spl_term state, spl_groups exits, spl_charset sliced)
{
    spl_buffer *frames = &masker->frames;
    size_t size = frames->size + sizeof(walk_frame);
    if (size > frames->capacity && !spl_buffer_reserve(frames, &masker->terms->allocator, size)) {
        spl_terms_fail_memory(masker->terms);
        return;
    }
    walk_frame *frame = (walk_frame *)((char *)frames->data + frames->size);
    frame->next = siblings;
    frame->end = siblings + count;
    frame->memo = spl_node_of(masker->terms, state)->memo;
    frame->state = state;
    frame->exits = exits;
    frame->sliced = sliced;
    frames->size = size;
}

/* ---- Slices --------------------------------------------------------------------------------- */

static const spl_slice *hold_slice(spl_masker *masker, const spl_trie_node *node,
                                   const spl_slice_key *key)
{
    spl_terms *terms = masker->terms;
    uint32_t words[sizeof *key / sizeof(uint32_t)];
    memcpy(words, key, sizeof words);
    const spl_slice *held = spl_tuple_map_get(&masker->slice_map, words, SPL_COUNT_OF(words));
    if (held)
        return held;

    size_t room = masker->slices.size + sizeof(spl_slice *);
    spl_slice *slice = spl_buffer_reserve(&masker->slices, &terms->allocator, room)
                           ? spl_slice_get(masker->vocab, node, key)
                           : NULL;
    if (!slice) {
        spl_terms_fail_memory(terms);
        return NULL;
    }
    spl_buffer_append(&masker->slices, &terms->allocator, &slice, sizeof(spl_slice *));
    masker->slice_bytes += slice->bytes;
    return spl_terms_file(terms, &masker->slice_map, words, SPL_COUNT_OF(words), slice) ? slice
                                                                                        : NULL;
}

/* Characters after each of which a state has the same loop. */
typedef struct slice_offer {
    spl_charset first;
    spl_charset loop;
    size_t length;
} slice_offer;

static size_t collect_offers(spl_terms *terms, spl_term state, slice_offer *offers)
{
    const spl_partition *partition = spl_node_of(terms, state)->memo->partition;
    size_t count = 0;
    for (size_t i = 1; i < partition->classes; i++) {
        if (spl_charset_is_empty(partition->members[i]))
            continue;
        spl_term next = spl_derive(terms, state, spl_class_example(partition, i));
        const spl_loop *loop = spl_loop_of(terms, next);
        if (!loop)
            continue;

        size_t length = spl_min(loop->length, SPL_SLICE_DEPTH);
        slice_offer *offer = offers;
        while (offer < offers + count &&
               !(offer->length == length && spl_charset_equal(offer->loop, loop->characters)))
            offer++;
        if (offer == offers + MAX_OFFERS)
            continue;
        if (offer == offers + count)
            offers[count++] = (slice_offer){.loop = loop->characters, .length = length};
        offer->first = spl_charset_or(offer->first, partition->members[i]);
    }
    return count;
}

static spl_groups exits_of_offer(spl_terms *terms, spl_term state, const slice_offer *offer)
{
    /* A first character that is odd may leave the slice before any loop has a say. */
    spl_groups exits = spl_group_bit(SPL_IRREGULAR);
    if (spl_charset_has(offer->first, SPL_COMMON))
        exits |= spl_group_bit(SPL_ODD);

    const spl_partition *partition = spl_node_of(terms, state)->memo->partition;
    for (size_t i = 1; i < partition->classes && spl_terms_ok(terms); i++) {
        if (!spl_charset_is_empty(spl_charset_and(partition->members[i], offer->first)))
            exits |= spl_loop_exits(terms, spl_node_of(terms, state)->memo->next[i], offer->loop);
    }
    return exits;
}

/* Returns the first characters that the slice has dealt with. */
static spl_charset take_offer(spl_masker *masker, const spl_trie_node *node, spl_term state,
                              slice_offer offer)
{
    spl_terms *terms = masker->terms;
    const sampler_vocab *vocab = masker->vocab;

    /* A slice judges the later bytes of a first character by its loop, so the two must agree. */
    uint64_t beyond_ascii = offer.loop.low & SPL_NOT_ASCII;
    if ((offer.first.low & beyond_ascii) != beyond_ascii)
        beyond_ascii = 0;
    offer.first.low = (offer.first.low & ~(uint64_t)SPL_NOT_ASCII) | beyond_ascii;
    if (spl_charset_worth(offer.first) < SPL_WORTH_A_SLICE)
        return no_characters;

    /* Most words start with a space. If they leave this loop, slices at that space serve better. */
    spl_groups exits = exits_of_offer(terms, state, &offer);
    if (node == spl_vocab_root(vocab) && exits & spl_group_bit('a') &&
        !spl_charset_has(offer.loop, 'a'))
        offer.first.low &= ~(UINT64_C(1) << ' ');

    spl_slice_key key = {offer.first, offer.loop,
                         (uint64_t)(node->children - spl_vocab_root(vocab))};
    const spl_slice *slice = hold_slice(masker, node, &key);
    if (!slice)
        return no_characters;
    size_t characters = spl_vocab_subtree(vocab, node)->characters_above + 1 + offer.length;
    spl_layer layer = {slice->inside, spl_vocab_short_mask(vocab, characters)};
    spl_terms_append(terms, &masker->layers, &layer, sizeof layer);

    push_frame(masker, slice->exits, slice->exit_count, state, exits, no_characters);
    return offer.first;
}

static spl_charset apply_slices(spl_masker *masker, const spl_trie_node *node, spl_term state)
{
    spl_terms *terms = masker->terms;
    spl_charset sliced = no_characters;
    if (spl_charset_worth(spl_node_of(terms, state)->memo->partition->first) < SPL_WORTH_A_SLICE)
        return sliced;

    slice_offer offers[MAX_OFFERS];
    size_t count = collect_offers(terms, state, offers);
    for (size_t i = 0; i < count && spl_terms_ok(terms); i++)
        sliced = spl_charset_or(sliced, take_offer(masker, node, state, offers[i]));
    return sliced;
}

/* ---- The walk ------------------------------------------------------------------------------- */

SPL_INLINE void enter_node(spl_masker *masker, const spl_trie_node *node, spl_term state,
                           spl_groups exits)
{
    if (!spl_memo_of(masker->terms, state))
        return;
    spl_charset sliced = node->is_heavy ? apply_slices(masker, node, state) : no_characters;
    push_frame(masker, node->children, node->child_count, state, exits, sliced);
}

static void allow_tokens(spl_masker *masker, const spl_trie_node *node)
{
    for (sampler_token token = node->token; token != SAMPLER_NO_TOKEN;) {
        spl_push_word(masker->terms, &masker->tokens, (uint32_t)token);
        token = node->has_twins ? spl_vocab_twin(masker->vocab, token) : SAMPLER_NO_TOKEN;
    }
}

/* Tries the siblings of the top frame, up to the first that must be entered. */
static void advance_walk(spl_masker *masker, walk_frame *frame)
{
    const spl_partition *partition = frame->memo->partition;
    for (const spl_trie_node *node = frame->next; node < frame->end; node++) {
        if (partition->class_of[node->byte] == 0)
            continue;
        if (node->is_passage ? !(node->exits & frame->exits)
                             : spl_charset_has(frame->sliced, node->member))
            continue;

        /* A last byte needs no new state: it is enough to know that there is one. */
        if (node->child_count == 0 && !partition->is_inexact) {
            allow_tokens(masker, node);
            continue;
        }
        spl_term next = frame->memo->next[partition->class_of[node->byte]];
        if (next == SPL_UNKNOWN)
            next = spl_derive_anew(masker->terms, frame->state, node->byte);
        if (next == SPL_NOTHING)
            continue;
        if (!node->is_passage)
            allow_tokens(masker, node);
        if (node->child_count > 0) {
            frame->next = node + 1;
            if (frame->next == frame->end)
                masker->frames.size -= sizeof *frame;
            enter_node(masker, node, next, frame->exits);
            return;
        }
    }
    masker->frames.size -= sizeof *frame;
}

/* ---- Recipes -------------------------------------------------------------------------------- */

SPL_INLINE void write_layer(uint32_t *restrict bits, spl_layer layer, size_t words, bool is_first)
{
    const uint32_t *restrict inside = layer.bits;
    const uint32_t *restrict limit = layer.limit ? layer.limit : layer.bits;
    for (size_t i = 0; i < words; i++)
        bits[i] = (is_first ? 0 : bits[i]) | (inside[i] & limit[i]);
}

void spl_recipe_write(const spl_recipe *recipe, uint32_t *bits, size_t words)
{
    if (recipe->layer_count == 0)
        memset(bits, 0, words * sizeof *bits);
    else if (recipe->layers[0].limit)
        write_layer(bits, recipe->layers[0], words, true);
    else
        memcpy(bits, recipe->layers[0].bits, words * sizeof *bits);

    for (size_t i = 1; i < recipe->layer_count; i++)
        write_layer(bits, recipe->layers[i], words, false);
    for (size_t i = 0; i < recipe->token_count; i++) {
        if ((size_t)recipe->tokens[i] / 32 < words)
            spl_mask_set(bits, recipe->tokens[i]);
    }
}

/* Makes a lasting recipe of what the walk found. */
static const spl_recipe *keep_recipe(spl_masker *masker)
{
    size_t words = masker->vocab->words;
    spl_recipe found = {masker->layers.data, masker->tokens.data,
                        masker->layers.size / sizeof(spl_layer), spl_token_count(&masker->tokens)};
    bool as_bits =
        found.layer_count > MAX_LAYERS || found.token_count > words / WORDS_PER_LISTED_TOKEN;
    size_t layer_count = as_bits ? 1 : found.layer_count;
    size_t size =
        layer_count * sizeof(spl_layer) + (as_bits ? words : found.token_count) * sizeof(uint32_t);
    spl_recipe *recipe = spl_terms_remember(masker->terms, sizeof *recipe + size);
    if (!recipe)
        return NULL;

    spl_layer *layers = (spl_layer *)(recipe + 1);
    void *rest = layers + layer_count;
    *recipe = (spl_recipe){layers, rest, layer_count, as_bits ? 0 : found.token_count};
    if (as_bits) {
        spl_recipe_write(&found, rest, words);
        layers[0] = (spl_layer){rest, NULL};
        return recipe;
    }
    if (found.layer_count > 0)
        memcpy(layers, found.layers, masker->layers.size);
    if (found.token_count > 0)
        memcpy(rest, found.tokens, masker->tokens.size);
    return recipe;
}

const spl_recipe *spl_recipe_of(spl_masker *masker, spl_term state)
{
    spl_terms *terms = masker->terms;
    state = spl_relax(terms, state);
    spl_memo *memo = spl_terms_ok(terms) ? spl_memo_of(terms, state) : NULL;
    if (!memo || memo->mask)
        return memo ? memo->mask : NULL;

    spl_buffer *frames = &masker->frames;
    frames->size = 0;
    masker->layers.size = 0;
    masker->tokens.size = 0;
    enter_node(masker, spl_vocab_root(masker->vocab), state, 0);
    while (frames->size > 0 && spl_terms_ok(terms))
        advance_walk(masker, (walk_frame *)((char *)frames->data + frames->size) - 1);

    if (spl_terms_ok(terms))
        memo->mask = keep_recipe(masker);
    return memo->mask;
}

void spl_masker_clear(spl_masker *masker)
{
    const sampler_allocator *allocator = &masker->terms->allocator;
    spl_slices_release(masker->vocab, &masker->slices);
    masker->slice_bytes = 0;
    spl_tuple_map_free(&masker->slice_map, allocator);

    spl_buffer *buffers[] = {&masker->slices, &masker->frames, &masker->layers, &masker->tokens};
    for (size_t i = 0; i < SPL_COUNT_OF(buffers); i++)
        spl_buffer_free(buffers[i], allocator);
}
