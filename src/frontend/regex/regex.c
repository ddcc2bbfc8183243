/*
 * From a parsed regex to the whole texts that it accepts. A search pads the match with any text, on
 * each side that no anchor holds: ^a|b becomes a.* or .*b.*, where the dot is any character.
 *
 * A look-ahead at the start of a match sees the same rest of the text as the match does. So it is
 * an intersection, or if negative a difference: (?!ab)[a-z]+ is [a-z]+ except ab.*. Anywhere else
 * it would have to see past the end of its own term, so the parser refuses it.
 */
#include "frontend/regex/tree.h"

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

/*
 * A leading look-ahead narrows the rest of the text. A match at the start is kept apart from a
 * later one, because a '^' in a negative look-ahead forbids more there.
 */
static spl_term finish_looking_ahead(const regex_finisher *finisher, const spl_regex_node *sequence)
{
    spl_terms *terms = finisher->terms;
    const spl_regex_tree *tree = finisher->tree;
    regex_rest rest = rest_of_text(finisher, sequence->texts, finisher->search);
    spl_term first =
        as_length_bound(finisher, sequence, spl_term_either(terms, rest.anywhere, rest.at_start));
    spl_term later = finisher->search ? rest.anywhere : SPL_NOTHING;

    const spl_regex_node *item = spl_regex_node_at(tree, sequence->last_child);
    for (; item; item = spl_regex_node_at(tree, item->previous)) {
        if (item->kind != SPL_REGEX_AHEAD && item->kind != SPL_REGEX_NOT_AHEAD)
            continue;
        spl_term (*narrow)(spl_terms *, spl_term, spl_term) =
            item->kind == SPL_REGEX_AHEAD ? spl_term_both : spl_term_except;
        const spl_regex_node *body = spl_regex_node_at(tree, item->last_child);
        regex_rest seen = rest_of_text(finisher, body->texts, true);
        spl_term at_start = spl_term_either(terms, seen.anywhere, seen.at_start);
        if (item->kind == SPL_REGEX_AHEAD)
            at_start =
                as_length_bound(finisher, spl_regex_node_at(tree, body->last_child), at_start);
        first = narrow(terms, first, at_start);
        later = narrow(terms, later, seen.anywhere);
    }
    spl_check_patterns(terms, first, finisher->any_char);
    spl_term skipped = spl_term_repeat(terms, finisher->any_char, 1, SPL_UNBOUNDED);
    return spl_term_either(terms, first, spl_term_then(terms, skipped, later));
}

static spl_term finish_regex(spl_terms *terms, const spl_regex_tree *tree, spl_regex_mode mode)
{
    regex_finisher finisher = {.terms = terms, .tree = tree, .search = mode.search};
    if (mode.search || tree->look_ahead_at) {
        finisher.any_char = spl_regex_encode(terms, mode, &(spl_range){0, SPL_MAX_CODE_POINT}, 1);
        finisher.any_text = spl_term_any_text(terms, finisher.any_char);
    }
    const spl_regex_node *root = spl_regex_node_at(tree, tree->root);
    if (!tree->look_ahead_at)
        return finish_plain_regex(&finisher, root);

    spl_term accepted = SPL_NOTHING;
    const spl_regex_node *sequence = spl_regex_node_at(tree, root->last_child);
    for (; sequence; sequence = spl_regex_node_at(tree, sequence->previous))
        accepted = spl_term_either(terms, accepted, finish_looking_ahead(&finisher, sequence));
    return accepted;
}

sampler_status spl_regex_compile(const spl_front_end *front, sampler_text text, spl_regex_mode mode,
                                 spl_term *term)
{
    spl_regex_tree tree;
    bool parsed = spl_regex_parse(spl_cursor_start(front, text), mode, &tree);
    if (parsed)
        *term = finish_regex(front->terms, &tree, mode);
    spl_buffer_free(&tree.nodes, front->allocator);
    return parsed ? spl_terms_status(front->terms, front->error) : front->error->status;
}

spl_term spl_caseless_text(const spl_front_end *front, sampler_text text)
{
    spl_term read = SPL_EMPTY;
    spl_cursor cursor = spl_cursor_start(front, text);
    for (uint32_t one; spl_cursor_take_char(&cursor, &one);) {
        uint32_t other = one < 0x80 && spl_is_letter((int)one) ? one ^ 0x20 : one;
        spl_range cases[] = {{one, one}, {other, other}};
        read = spl_term_then(front->terms, read, spl_term_chars(front->terms, cases, 2));
    }
    return read;
}
