/*
 * From a parsed regex to the whole texts that it accepts. A search pads the match with any text, on
 * each side that no anchor holds: ^a|b becomes a.* or .*b.*, where the dot is any character.
 *
 * A look-ahead at the start of a match sees the same rest of the text as the match does. So it is
 * an intersection, or if negative a difference: (?!ab)[a-z]+ is [a-z]+ except ab.*. Any other
 * assertion has to see past the ends of its own term, so the part with it goes to automaton.c.
 */
#include "frontend/regex/automaton.h"
#include "frontend/regex/properties.h"
#include "terms/store.h"

/* What a text can be from where a match begins to its end, by where that match begins. */
typedef struct regex_rest {
    spl_term anywhere;
    spl_term at_start; /* besides those */
} regex_rest;

typedef struct regex_finisher {
    spl_terms *terms;
    const spl_regex_tree *tree;
    bool search;
    spl_term any_char;
    spl_term any_text;

    /* Only if the regex looks around. */
    spl_regex_automaton *automaton;
    uint32_t any_text_node, some_text_node;
} regex_finisher;

/* Texts of `open` and then anything if `padded`, or of `closed` and then nothing. */
static spl_term pad_regex_end(const regex_finisher *finisher, spl_term open, spl_term closed,
                              bool padded)
{
    spl_terms *terms = finisher->terms;
    if (padded && spl_term_is_nullable(terms, open))
        return finisher->any_text;
    spl_term padding = padded ? finisher->any_text : SPL_EMPTY;
    return spl_term_either(terms, spl_term_then(terms, open, padding), closed);
}

static regex_rest rest_of_text(const regex_finisher *finisher, spl_anchored texts, bool padded)
{
    return (regex_rest){
        pad_regex_end(finisher, texts.only[SPL_ANYWHERE], texts.only[SPL_AT_END], padded),
        pad_regex_end(finisher, texts.only[SPL_AT_START], texts.only[SPL_AT_BOTH], padded),
    };
}

static spl_term finish_plain_regex(const regex_finisher *finisher, const spl_regex_node *node)
{
    spl_terms *terms = finisher->terms;
    regex_rest rest = rest_of_text(finisher, node->texts, finisher->search);
    if (finisher->search) {
        /* A pattern such as ".*" is found in every text, and then the plainest term is fastest. */
        if (spl_term_is_nullable(terms, rest.anywhere) || rest.at_start == finisher->any_text)
            return finisher->any_text;
        rest.anywhere = spl_term_then(terms, finisher->any_text, rest.anywhere);
    }
    return spl_term_either(terms, rest.anywhere, rest.at_start);
}

/*
 * `texts` are those of a sequence. If they are just a counted run of characters, as in ^.{8,64}$,
 * this gives them as a bound on length, so that the count does not multiply the look-aheads'
 * states.
 */
static spl_term as_length_bound(const regex_finisher *finisher, const spl_regex_node *sequence,
                                spl_term texts)
{
    const spl_regex_tree *tree = finisher->tree;
    const spl_regex_node *item = spl_regex_node_at(tree, sequence->last_child);
    for (; item; item = spl_regex_node_at(tree, item->previous)) {
        const spl_regex_node *turn = spl_regex_node_at(tree, item->last_child);
        if (item->kind != SPL_REGEX_REPEAT || turn->kind != SPL_REGEX_CHARACTER ||
            item->texts.only[SPL_ANYWHERE] != texts)
            continue;
        spl_terms *terms = finisher->terms;
        spl_term run = spl_term_repeat(terms, turn->texts.only[SPL_ANYWHERE], 0, SPL_UNBOUNDED);
        return spl_term_within(terms, run, finisher->any_char, item->bounds.min, item->bounds.max);
    }
    return texts;
}

/* The path at the end of a match. */
static uint32_t padding_path(const regex_finisher *finisher, bool padded)
{
    spl_paths *paths = &finisher->automaton->paths;
    uint32_t end = spl_empty_path(paths);
    return padded ? spl_path_through(paths, finisher->any_text_node, end) : end;
}

/* The whole texts in which the root matches after a node. */
static spl_term texts_after_node(const regex_finisher *finisher, uint32_t node)
{
    spl_paths *paths = &finisher->automaton->paths;
    uint32_t path =
        spl_path_through(paths, finisher->tree->root, padding_path(finisher, finisher->search));
    return spl_automaton_texts(finisher->automaton,
                               node ? spl_path_through(paths, node, path) : path);
}

/* The whole texts at whose start a sequence or a choice matches, but for leading look-aheads. */
static spl_term texts_from_start(const regex_finisher *finisher, uint32_t number, bool padded)
{
    const spl_regex_tree *tree = finisher->tree;
    const spl_regex_node *node = spl_regex_node_at(tree, number);
    bool is_sequence = node->kind == SPL_REGEX_SEQUENCE;
    uint32_t last = is_sequence ? node->last_child : number;
    bool looks_around = false;
    for (uint32_t item = last; item; item = spl_regex_node_at(tree, item)->previous) {
        const spl_regex_node *part = spl_regex_node_at(tree, item);
        looks_around |= part->looks_around && !part->is_leading;
    }
    if (!looks_around) {
        regex_rest rest = rest_of_text(finisher, node->texts, padded);
        return spl_term_either(finisher->terms, rest.anywhere, rest.at_start);
    }

    uint32_t path = padding_path(finisher, padded);
    for (uint32_t item = last; item; item = spl_regex_node_at(tree, item)->previous) {
        if (!spl_regex_node_at(tree, item)->is_leading)
            path = spl_path_through(&finisher->automaton->paths, item, path);
    }
    return spl_automaton_texts(finisher->automaton, path);
}

/*
 * A leading look-ahead narrows the rest of the text. A match at the start is kept apart from a
 * later one, because a '^' in a negative look-ahead forbids more there. The later ones are left out
 * if the regex looks around, since it may then see what comes before them.
 */
static spl_term finish_looking_ahead(const regex_finisher *finisher, uint32_t number)
{
    spl_terms *terms = finisher->terms;
    const spl_regex_tree *tree = finisher->tree;
    const spl_regex_node *sequence = spl_regex_node_at(tree, number);
    spl_term first =
        as_length_bound(finisher, sequence, texts_from_start(finisher, number, finisher->search));
    spl_term later = finisher->search && !finisher->automaton
                         ? rest_of_text(finisher, sequence->texts, true).anywhere
                         : SPL_NOTHING;

    const spl_regex_node *item = spl_regex_node_at(tree, sequence->last_child);
    for (; item; item = spl_regex_node_at(tree, item->previous)) {
        if (!item->is_leading)
            continue;
        spl_term (*narrow)(spl_terms *, spl_term, spl_term) =
            item->is_negative ? spl_term_except : spl_term_both;
        const spl_regex_node *body = spl_regex_node_at(tree, item->last_child);
        spl_term at_start = texts_from_start(finisher, item->last_child, true);
        if (!item->is_negative)
            at_start =
                as_length_bound(finisher, spl_regex_node_at(tree, body->last_child), at_start);
        first = narrow(terms, first, at_start);
        later = narrow(terms, later, rest_of_text(finisher, body->texts, true).anywhere);
    }
    spl_check_patterns(terms, first, finisher->any_char);
    spl_term skipped = spl_term_repeat(terms, finisher->any_char, 1, SPL_UNBOUNDED);
    return spl_term_either(terms, first, spl_term_then(terms, skipped, later));
}

static spl_term finish_regex(const regex_finisher *finisher)
{
    const spl_regex_tree *tree = finisher->tree;
    const spl_regex_node *root = spl_regex_node_at(tree, tree->root);
    if (!tree->has_leading_look_ahead && !root->looks_around)
        return finish_plain_regex(finisher, root);
    if (!tree->has_leading_look_ahead)
        return texts_after_node(finisher, finisher->search ? finisher->any_text_node : 0);

    spl_term accepted = SPL_NOTHING;
    if (finisher->search && root->looks_around)
        accepted = texts_after_node(finisher, finisher->some_text_node);
    for (uint32_t sequence = root->last_child; sequence;
         sequence = spl_regex_node_at(tree, sequence)->previous) {
        accepted =
            spl_term_either(finisher->terms, accepted, finish_looking_ahead(finisher, sequence));
    }
    return accepted;
}

/* Adds the nodes for the text around a match: any character, and its two repeats. */
static bool add_padding_nodes(const spl_cursor *cursor, spl_regex_tree *tree,
                              regex_finisher *finisher)
{
    uint32_t any = tree->root + 1;
    spl_regex_node nodes[] = {
        {.kind = SPL_REGEX_CHARACTER,
         .texts = spl_anchored_term(finisher->any_char, SPL_ANYWHERE),
         .set = {(uint32_t)SPL_BUFFER_COUNT(&tree->ranges, spl_range), 1}},
        {.kind = SPL_REGEX_REPEAT, .bounds = {0, SPL_UNBOUNDED}, .last_child = any},
        {.kind = SPL_REGEX_REPEAT, .bounds = {1, SPL_UNBOUNDED}, .last_child = any},
    };
    finisher->any_text_node = any + 1;
    finisher->some_text_node = any + 2;
    return spl_set_push((spl_set_stack){cursor, &tree->ranges}, 0, SPL_MAX_CODE_POINT) &&
           spl_cursor_append(cursor, &tree->nodes, nodes, sizeof nodes);
}

static bool finish_parsed_regex(const spl_cursor *cursor, spl_regex_tree *tree, spl_regex_mode mode,
                                spl_term *term)
{
    spl_terms *terms = cursor->front->terms;
    regex_finisher finisher = {.terms = terms, .tree = tree, .search = mode.search};
    if (mode.search || tree->assertion_at) {
        finisher.any_char = spl_regex_encode(terms, mode, &(spl_range){0, SPL_MAX_CODE_POINT}, 1);
        finisher.any_text = spl_term_any_text(terms, finisher.any_char);
    }
    if (!spl_regex_node_at(tree, tree->root)->looks_around) {
        *term = finish_regex(&finisher);
        return true;
    }
    if (!add_padding_nodes(cursor, tree, &finisher))
        return false;

    spl_regex_automaton automaton;
    spl_automaton_init(&automaton, cursor, tree, mode);
    finisher.automaton = &automaton;
    *term = finish_regex(&finisher);
    bool has_failed = automaton.records.has_failed;
    spl_automaton_free(&automaton);
    return !has_failed;
}

sampler_status spl_regex_compile(const spl_front_end *front, sampler_text text, spl_regex_mode mode,
                                 spl_term *term)
{
    spl_cursor cursor = spl_cursor_start(front, text);
    spl_regex_tree tree;
    bool is_done =
        spl_regex_parse(cursor, mode, &tree) && finish_parsed_regex(&cursor, &tree, mode, term);
    spl_regex_tree_free(&tree, front->allocator);
    return is_done ? spl_terms_status(front->terms, front->error) : front->error->status;
}

spl_term spl_caseless_text(const spl_front_end *front, sampler_text text)
{
    spl_cursor cursor = spl_cursor_start(front, text);
    spl_buffer cases = {0};
    spl_set_stack sets = {&cursor, &cases};
    spl_term rest = SPL_EMPTY;
    for (size_t start = text.length; start-- > 0 && rest != SPL_NOTHING;) {
        uint32_t one;
        if (!spl_utf8_decode(text.bytes + start, text.length - start, &one))
            continue; /* in the middle of a character */
        cases.size = 0;
        if (spl_set_push(sets, one, one) && spl_add_other_cases(sets, 0)) {
            spl_term first = spl_term_chars(front->terms, cases.data, spl_set_top(sets));
            rest = spl_term_then(front->terms, first, rest);
        } else {
            rest = spl_terms_fail_memory(front->terms);
        }
    }
    spl_buffer_free(&cases, front->allocator);
    return rest;
}
