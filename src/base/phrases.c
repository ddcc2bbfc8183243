/*
 * The nodes are made level by level. Each has a list of the phrases that start with it, and deals
 * them out to its children by their next byte. So a node's children are made together, nothing is
 * sorted, and every shorter node is complete by the time a fallback needs it.
 */
#include "base/phrases.h"

#include "base/error.h"
#include "base/fingerprint.h"
#include "base/unicode.h"

#define END_OF_LIST SIZE_MAX

typedef struct phrase_builder {
    spl_phrases *phrases;
    const sampler_text *texts;
    size_t phrase_count;
    size_t *first_text; /* for each node, the head of its list */
    size_t *next_text;  /* for each text */
    spl_phrase_state node_count;

    /* The latest node with each label. It is a child of the present node, or older than those. */
    spl_phrase_state latest[UINT8_MAX + 1];
} phrase_builder;

static sampler_status measure_phrases(const sampler_text *texts, size_t count, size_t *total,
                                      sampler_error *error)
{
    *total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!texts[i].bytes && texts[i].length > 0)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "string %zu is NULL", i);
        if (texts[i].length > SAMPLER_MAX_PHRASE_BYTES)
            return spl_fail(error, SAMPLER_ERROR_LIMIT, "string %zu has more than %d bytes", i,
                            SAMPLER_MAX_PHRASE_BYTES);
        if (texts[i].length > 0 &&
            spl_utf8_valid_length(texts[i].bytes, texts[i].length) < texts[i].length)
            return spl_fail(error, SAMPLER_ERROR_INVALID, "string %zu is not UTF-8", i);
        *total += texts[i].length;
        if (*total > SAMPLER_MAX_PHRASE_LIST_BYTES)
            return spl_fail(error, SAMPLER_ERROR_LIMIT, "the strings have more than %d bytes",
                            SAMPLER_MAX_PHRASE_LIST_BYTES);
    }
    return SAMPLER_OK;
}

static spl_phrase_state child_with(phrase_builder *builder, spl_phrase_state parent, char byte)
{
    spl_phrases *phrases = builder->phrases;
    spl_phrase_node *nodes = phrases->nodes.data;
    uint8_t label = spl_phrase_label(phrases, byte);
    if (builder->latest[label] >= nodes[parent].first_child)
        return builder->latest[label];

    spl_phrase_state child = builder->latest[label] = builder->node_count++;
    nodes[child] = (spl_phrase_node){.length = (uint16_t)(nodes[parent].length + 1)};
    if (parent == 0)
        phrases->from_start[label] = child;
    else
        nodes[child].fallback = spl_phrases_step(phrases, nodes[parent].fallback, byte);
    nodes[parent].child_count++;
    ((uint8_t *)phrases->labels.data)[child] = label;
    builder->first_text[child] = END_OF_LIST;
    return child;
}

static void deal_out_phrases(phrase_builder *builder, spl_phrase_state parent)
{
    spl_phrase_node *node = (spl_phrase_node *)builder->phrases->nodes.data + parent;
    node->first_child = builder->node_count;
    bool is_phrase = false;
    for (size_t i = builder->first_text[parent], next = 0; i != END_OF_LIST; i = next) {
        next = builder->next_text[i];
        bool is_exempt = i >= builder->phrase_count;
        node->is_exempt |= is_exempt && parent != 0;
        if (builder->texts[i].length == node->length) {
            is_phrase |= !is_exempt;
            continue;
        }
        spl_phrase_state child = child_with(builder, parent, builder->texts[i].bytes[node->length]);
        builder->next_text[i] = builder->first_text[child];
        builder->first_text[child] = i;
    }

    const spl_phrase_node *suffix = spl_phrase_at(builder->phrases, node->fallback);
    node->matched = is_phrase ? node->length : node->is_exempt ? 0 : suffix->matched;
    node->is_exempt |= suffix->is_exempt;
}

sampler_status spl_phrases_build(spl_phrases *phrases, spl_phrase_list list,
                                 const sampler_allocator *allocator, sampler_error *error)
{
    size_t count = list.count + list.exempt_count;
    if (count > 0 && !list.texts)
        return spl_fail(error, SAMPLER_ERROR_INVALID, "the list of strings is NULL");
    size_t total = 0;
    sampler_status status = measure_phrases(list.texts, count, &total, error);
    if (status != SAMPLER_OK)
        return status;
    size_t most_nodes = total + 1;
    spl_buffer lists = {0};
    if (!spl_buffer_resize(&phrases->nodes, allocator, most_nodes, sizeof(spl_phrase_node)) ||
        !spl_buffer_resize(&phrases->labels, allocator, most_nodes, 1) ||
        !spl_buffer_resize(&lists, allocator, most_nodes + count, sizeof(size_t)))
        return spl_fail_memory(error);

    phrase_builder builder = {
        phrases,        list.texts, list.count, lists.data, (size_t *)lists.data + most_nodes,
        .node_count = 1};
    *(spl_phrase_node *)phrases->nodes.data = (spl_phrase_node){0};
    *(uint8_t *)phrases->labels.data = 0;
    builder.first_text[0] = count > 0 ? count - 1 : END_OF_LIST;
    for (size_t i = 0; i < count; i++)
        builder.next_text[i] = i > 0 ? i - 1 : END_OF_LIST;
    for (spl_phrase_state node = 0; node < builder.node_count; node++)
        deal_out_phrases(&builder, node);

    phrases->nodes.size = builder.node_count * sizeof(spl_phrase_node);
    phrases->labels.size = builder.node_count;
    phrases->fingerprint = SPL_BLANK_FINGERPRINT;
    for (size_t i = 0; i < list.count; i++)
        spl_mix_text_field(&phrases->fingerprint, "phrase", list.texts[i]);
    spl_buffer_free(&lists, allocator);
    return SAMPLER_OK;
}

void spl_phrases_free(spl_phrases *phrases, const sampler_allocator *allocator)
{
    spl_buffer_free(&phrases->nodes, allocator);
    spl_buffer_free(&phrases->labels, allocator);
}
