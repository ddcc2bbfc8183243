/*
 * Linking replaces each use of a rule. One that is not recursive vanishes into its uses, so a
 * grammar that is regular leaves no trace of how it was cut into rules. A recursive one becomes a
 * call. A loop with covered options is linked without them (covered_options.c).
 *
 * The terms that have rules in them form a graph, whose strongly connected components are taken
 * with those that they use first. A component without a cycle is rebuilt once from its linked
 * parts. In a cycle, all rules start as SPL_NOTHING and the terms are rebuilt until nothing
 * changes. The constructors drop what is empty and track what is nullable, so this least fixed
 * point also finds the rules that derive nothing and those that match the empty text.
 */
#include "terms/link.h"

#include "terms/components.h"
#include "terms/covered_options.h"
#include "terms/rebuild.h"

/* ---- Rules ---------------------------------------------------------------------------------- */

typedef struct link_graph {
    spl_graph graph;
    spl_buffer stand_ins; /* empty, or for each term SPL_UNKNOWN or one to link in its place */
} link_graph;

/* A stand-in is a rule, since it may lead back to its term through no other. */
static void find_stand_ins(link_graph *link)
{
    spl_terms *terms = link->graph.terms;
    size_t count = spl_terms_count(terms);
    for (spl_term term = 0; term < count && spl_terms_ok(terms); term++) {
        spl_term plainer = spl_without_covered_options(terms, term);
        if (plainer == term ||
            (!link->stand_ins.data && !spl_terms_fill(terms, &link->stand_ins, count, SPL_UNKNOWN)))
            continue;
        spl_term rule = spl_term_rule(terms);
        spl_term_define(terms, rule, plainer);
        ((spl_term *)link->stand_ins.data)[term] = rule;
    }
}

static spl_term stand_in_of(const spl_graph *graph, spl_term term)
{
    const spl_buffer *stand_ins = &((const link_graph *)graph)->stand_ins;
    bool is_listed = term < SPL_BUFFER_COUNT(stand_ins, spl_term);
    return is_listed ? ((const spl_term *)stand_ins->data)[term] : SPL_UNKNOWN;
}

static spl_term part_or_body(const spl_graph *graph, spl_term term, size_t index)
{
    spl_terms *terms = graph->terms;
    if (stand_in_of(graph, term) != SPL_UNKNOWN)
        return index == 0 ? stand_in_of(graph, term) : SPL_UNKNOWN;
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_RULE)
        return index == 0 ? spl_rule_of(terms, node)->body : SPL_UNKNOWN;
    return spl_child_at(terms, term, index);
}

static spl_term linked(const spl_graph *graph, spl_term term)
{
    return spl_term_has(graph->terms, term, SPL_HAS_RULE) ? *spl_graph_value(graph, term) : term;
}

/* The linked form of a term, from what is known so far of its parts. */
static spl_term relink(const spl_graph *graph, spl_term term, bool is_cyclic)
{
    spl_terms *terms = graph->terms;
    if (stand_in_of(graph, term) != SPL_UNKNOWN)
        return linked(graph, stand_in_of(graph, term));
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_RULE) {
        spl_term body = linked(graph, spl_rule_of(terms, node)->body);
        if (!is_cyclic || body == SPL_NOTHING || body == SPL_EMPTY)
            return body;
        return spl_intern(terms, SPL_TERM_CALL, node->rule.number,
                          spl_term_is_nullable(terms, body), 0);
    }
    size_t base = spl_scratch_top(terms);
    spl_term part;
    for (size_t i = 0; (part = spl_child_at(terms, term, i)) != SPL_UNKNOWN; i++)
        spl_push(terms, linked(graph, part));
    return spl_rebuild(terms, term, base);
}

static void link_component(spl_graph *graph, spl_term *members, size_t count, bool is_cyclic)
{
    spl_terms *terms = graph->terms;
    bool has_changed;
    do {
        has_changed = false;
        for (size_t i = count; i-- > 0;) {
            spl_term fresh = relink(graph, members[i], is_cyclic);
            has_changed |= fresh != *spl_graph_value(graph, members[i]);
            *spl_graph_value(graph, members[i]) = fresh;
        }
    } while (is_cyclic && has_changed && spl_terms_work(terms, count));

    for (size_t i = 0; i < count; i++) {
        spl_term call = *spl_graph_value(graph, members[i]);
        if (is_cyclic && call > SPL_EMPTY && spl_term_is(terms, members[i], SPL_TERM_RULE)) {
            spl_rule *rule = spl_rule_of(terms, spl_node_of(terms, members[i]));
            *rule = (spl_rule){linked(graph, rule->body), call};
        }
    }
}

/* ---- Token terminals ------------------------------------------------------------------------ */

/*
 * Cuts the ids of the vocabulary wherever a terminal's range starts or ends, so that one symbol can
 * stand for each piece. Those places are on the scratch stack from `base` on.
 */
static void make_token_intervals(spl_terms *terms, size_t base)
{
    spl_push(terms, 0);
    spl_push(terms, (uint32_t)terms->vocab->count);
    uint32_t *starts = spl_scratch_at(terms, base);
    size_t count = spl_scratch_top(terms) - base;
    spl_sort_tuples(starts, count, 1);
    for (size_t i = 1; i < count; i++) {
        spl_range interval = {starts[i - 1], starts[i] - 1};
        if (starts[i - 1] < starts[i])
            spl_terms_append(terms, &terms->token_intervals, &interval, sizeof interval);
    }
    size_t most_ranges =
        SAMPLER_MAX_TOKEN_RANGES + SPL_BUFFER_COUNT(&terms->spelt_tokens, spl_range);
    if (SPL_BUFFER_COUNT(&terms->token_intervals, spl_range) > 2 * most_ranges + 1)
        spl_terms_fail(terms, SAMPLER_ERROR_LIMIT,
                       "the token terminals name more than 1024 distinct ids and ranges");
}

static void find_named_tokens(spl_terms *terms)
{
    spl_buffer *named = &terms->named_tokens;
    size_t base = spl_scratch_top(terms);
    bool has_terminal = false;
    for (spl_term term = 0; term < spl_terms_count(terms); term++) {
        const spl_node *node = spl_node_of(terms, term);
        if (node->kind != SPL_TERM_TOKENS)
            continue;
        has_terminal = true;
        for (size_t i = 0; i < spl_list_length(node) / 2; i++) {
            spl_range range = spl_ranges_of(terms, node)[i];
            spl_terms_append(terms, named, &range, sizeof range);
            spl_push(terms, range.first);
            spl_push(terms, range.last + 1);
        }
    }
    if (has_terminal) {
        size_t count = spl_ranges_normalize(named->data, SPL_BUFFER_COUNT(named, spl_range));
        named->size = count * sizeof(spl_range);
        make_token_intervals(terms, base);
        spl_terms_forget(terms); /* partitions have a place for each symbol */
    }
    spl_scratch_cut(terms, base);
}

void spl_link(spl_terms *terms, spl_term *roots, size_t count)
{
    find_named_tokens(terms);
    if (!spl_terms_ok(terms) || terms->rules.size == 0)
        return;

    link_graph link = {.graph = {
                           .terms = terms,
                           .flag = SPL_HAS_RULE,
                           .edge = part_or_body,
                           .on_component = link_component,
                       }};
    find_stand_ins(&link);
    for (size_t i = 0; i < count; i++) {
        if (spl_term_has(terms, roots[i], SPL_HAS_RULE) && spl_terms_ok(terms))
            spl_graph_visit(&link.graph, roots[i]);
        roots[i] = spl_terms_ok(terms) ? linked(&link.graph, roots[i]) : SPL_NOTHING;
    }
    spl_graph_free(&link.graph);
    spl_buffer_free(&link.stand_ins, &terms->allocator);
    spl_remove_left_recursion(terms);
}
