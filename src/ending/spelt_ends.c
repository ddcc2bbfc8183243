#include "ending/spelt_ends.h"

#include "terms/free_text.h"

/* `holds_end` is by term, and is known for the children, whose numbers are lower. */
static bool holds_end_token(const spl_gauge *gauge, spl_term term, const uint32_t *holds_end)
{
    spl_terms *terms = gauge->terms;
    spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_TOKENS)
        return spl_gauge_ends_at(gauge, (sampler_token)spl_ranges_of(terms, node)->first);
    if (node->kind == SPL_TERM_FREE_TEXT)
        return holds_end[spl_triggers_of(terms, term)];

    spl_term *children;
    size_t count = spl_children_of(terms, node, &children);
    bool is_exclusion =
        node->kind == SPL_TERM_RECORD && count > 0 && children[count - 1] == SPL_NOTHING;
    for (size_t i = 0; i < count && !is_exclusion; i++) {
        if (holds_end[children[i]])
            return true;
    }
    return false;
}

/* A trigger is a record of its pattern's parts and then its target. A table is one of triggers. */
static bool record_goes_on(const spl_terms *terms, spl_term record, const uint32_t *holds_end)
{
    spl_term first = spl_child_at(terms, record, 0);
    if (spl_term_is(terms, first, SPL_TERM_RECORD) || !holds_end[first])
        return false;
    spl_term part;
    for (size_t i = 1; (part = spl_child_at(terms, record, i)) != SPL_UNKNOWN; i++) {
        if (!spl_term_is_nullable(terms, part))
            return true;
    }
    return false;
}

/* For a term that holds an end token: whether it may ask for more after the child that has it. */
static bool goes_on_after_end(const spl_terms *terms, spl_term term, const uint32_t *holds_end)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_THEN)
        return holds_end[node->then.head] && !spl_term_is_nullable(terms, node->then.tail);
    if (node->kind == SPL_TERM_REPEAT)
        return node->repeat.min > 1;
    if (node->kind == SPL_TERM_RECORD)
        return record_goes_on(terms, term, holds_end);
    if (node->kind == SPL_TERM_FREE_TEXT)
        return !(node->flags & SPL_NULLABLE) && spl_free_text_may_return(terms, term);
    return node->kind != SPL_TERM_TOKENS && node->kind != SPL_TERM_CHOICE &&
           node->kind != SPL_TERM_LEADING_SPACE;
}

bool spl_spells_ends_last(const spl_gauge *gauge)
{
    spl_terms *terms = gauge->terms;
    spl_buffer buffer = {0};
    uint32_t *holds_end = spl_terms_fill(terms, &buffer, terms->permanent, false);
    bool are_last = holds_end && !gauge->reads_ids;
    for (spl_term term = 0; are_last && term < terms->permanent; term++) {
        holds_end[term] = holds_end_token(gauge, term, holds_end);
        are_last = !holds_end[term] || !goes_on_after_end(terms, term, holds_end);
    }
    const spl_rule *rules = terms->rules.data;
    for (size_t i = 0; are_last && i < SPL_BUFFER_COUNT(&terms->rules, spl_rule); i++)
        are_last = rules[i].call == SPL_NOTHING || !holds_end[rules[i].body];
    spl_buffer_free(&buffer, &terms->allocator);
    return are_last;
}
