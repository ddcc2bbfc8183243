/*
 * What a lexeme matches depends on its place in two ways. The first has no gap before it. And a
 * lazy lexeme *cuts its rivals*, the lexemes that could come in its place: as soon as it matches,
 * they are over. In
 *
 *     start: call* TEXT        call: head %json {}        head[lazy]: TEXT "<fn"
 *
 * the last TEXT is a rival of `head`, and so becomes TEXT except (head, and then anything).
 *
 * Which lexemes are rivals is a matter of the parser's state. So the grammar is unfolded into an
 * automaton over lexemes. A *state* is a set of *rests*, the nodes for what may still come, and
 * becomes a rule. A *move* is a leaf that a rest can start with, and the rest after that leaf. All
 * moves over one leaf lead to one state.
 *
 * Unfolding stops wherever no lazy lexeme is in sight, so a grammar without one keeps its shape. A
 * recursive rule is a leaf too, and leads into a state for its body that knows the rivals outside.
 *
 * A lazy lexeme such as `head` can take any text, so a rival never gets to hand over to another
 * lexeme, which would let the two split "<fn" between them. The characters that the lazy lexeme
 * would go on with are therefore *barred* from the start of the next one.
 */
#include "base/tuples.h"
#include "frontend/lark/nodes.h"
#include "frontend/word_set.h"

#include <string.h>

/* What a state knows of the way to it. */
typedef struct lark_entry {
    uint32_t is_first;  /* so that no gap can come */
    uint32_t must_read; /* it stands for the texts that are not empty */
    spl_term barred;
    uint32_t lazy_count;
} lark_entry;

/* Its key is all from `entry` on. */
typedef struct lark_state {
    struct lark_state *next_due;
    spl_term rule;
    uint32_t rest_count;
    lark_entry entry;
    uint32_t words[]; /* the terms of the lazy lexemes from outside, and the rests' numbers */
} lark_state;

/* Sorting brings the moves over equal leaves together. The last two are numbers of nodes. */
typedef struct lark_move {
    uint32_t symbol, is_lazy, rest, leaf;
} lark_move;

typedef struct lark_pair {
    spl_lark_node *node, *rest;
} lark_pair;

typedef struct lark_unfolding {
    spl_lark_grammar *lark;
    spl_terms *terms;
    spl_lark_node *nothing_more;
    lark_state *due;
    uint32_t search;
    bool has_failed; /* calls after that are safe, and their results are unused */

    spl_buffer key, stack;
    spl_buffer moves, lazies, rests, trailing, loops, exits; /* of the state in hand */
} lark_unfolding;

static bool unfolding_goes_on(lark_unfolding *run)
{
    run->has_failed = run->has_failed || !spl_cursor_work(&run->lark->cursor, 1);
    return !run->has_failed;
}

static void put_in(lark_unfolding *run, spl_buffer *buffer, const void *data, size_t size)
{
    if (size > 0 && unfolding_goes_on(run))
        run->has_failed = !spl_cursor_append(&run->lark->cursor, buffer, data, size) ||
                          !spl_cursor_work(&run->lark->cursor, size / sizeof(lark_move));
}

static size_t word_count(const spl_buffer *words)
{
    return SPL_BUFFER_COUNT(words, uint32_t);
}

static void make_set(spl_buffer *words)
{
    words->size = spl_make_word_set(words->data, word_count(words)) * sizeof(uint32_t);
}

/* ---- Rests ---------------------------------------------------------------------------------- */

/* The one node for a sequence, or if `right` is NULL a repeat, that unfolding has come to. */
static spl_lark_node *derived_node(lark_unfolding *run, spl_lark_node *left, spl_lark_node *right,
                                   spl_bounds bounds)
{
    spl_lark_grammar *lark = run->lark;
    const uint32_t words[] = {right ? right->number : UINT32_MAX, bounds.min, bounds.max};
    sampler_text key = {(const char *)words, sizeof words};
    spl_lark_node *node = spl_index_get(&lark->index, lark->cursor.front, left, key);
    if (node || !unfolding_goes_on(run))
        return node ? node : run->nothing_more;

    char *kept = spl_lark_take(lark, sizeof words);
    if (kept) {
        key.bytes = memcpy(kept, words, sizeof words);
        node = spl_lark_add_pair(lark, right ? SPL_LARK_THEN : SPL_LARK_REPEAT, left, right);
    }
    if (node)
        node->bounds = bounds;
    run->has_failed =
        !node || !spl_lark_describe(lark, node) || !spl_lark_remember(lark, left, key, node);
    return run->has_failed ? run->nothing_more : node;
}

static spl_lark_node *before_rest(lark_unfolding *run, spl_lark_node *node, spl_lark_node *rest)
{
    if (node == run->nothing_more || rest == run->nothing_more)
        return node == run->nothing_more ? rest : node;
    return derived_node(run, node, rest, (spl_bounds){0});
}

static spl_lark_node *after_one_turn(lark_unfolding *run, const spl_lark_node *repeat)
{
    spl_bounds bounds = repeat->bounds;
    bounds.min -= bounds.min > 0;
    bounds.max -= bounds.max != SPL_UNBOUNDED;
    return bounds.max > 0 ? derived_node(run, repeat->left, NULL, bounds) : run->nothing_more;
}

static void push_lark_pair(lark_unfolding *run, spl_lark_node *node, spl_lark_node *rest)
{
    put_in(run, &run->stack, &(lark_pair){node, rest}, sizeof(lark_pair));
}

static bool pop_lark_pair(lark_unfolding *run, lark_pair *pair)
{
    if (run->stack.size == 0 || run->has_failed)
        return false;
    run->stack.size -= sizeof *pair;
    memcpy(pair, (char *)run->stack.data + run->stack.size, sizeof *pair);
    return true;
}

/* Appends the moves that `whole` can start with. */
static void find_moves(lark_unfolding *run, spl_lark_node *whole)
{
    push_lark_pair(run, whole, run->nothing_more);
    for (lark_pair pair; pop_lark_pair(run, &pair);) {
        spl_lark_node *node = pair.node;
        bool is_rule = spl_lark_names_rule(node);
        if (node->kind == SPL_LARK_THEN) {
            push_lark_pair(run, node->left, before_rest(run, node->right, pair.rest));
            if (node->left->is_nullable)
                push_lark_pair(run, node->right, pair.rest);
        } else if (node->kind == SPL_LARK_REPEAT) {
            push_lark_pair(run, node->left, before_rest(run, after_one_turn(run, node), pair.rest));
        } else if (node->kind == SPL_LARK_CHOICE) {
            for (spl_lark_node *option = node->left; option; option = option->next_option)
                push_lark_pair(run, option, pair.rest);
        } else if (is_rule && !node->named->is_recursive) {
            push_lark_pair(run, node->named->body, pair.rest);
        } else if (node->spelt != SPL_EMPTY) {
            lark_move move = {is_rule ? node->named->rule : node->spelt, spl_lark_names_lazy(node),
                              pair.rest->number, node->number};
            put_in(run, &run->moves, &move, sizeof move);
        }
    }
}

/* ---- The lazy lexemes at the edges of a leaf ------------------------------------------------- */

/* In these searches, a pair's `rest` is NULL to look at the node's start, and otherwise its end. */
static void look_at_start(lark_unfolding *run, spl_lark_node *node)
{
    if (node->may_start_lazy && node->met_leading != run->search)
        push_lark_pair(run, node, NULL);
    node->met_leading = run->search;
}

static void look_at_end(lark_unfolding *run, spl_lark_node *node)
{
    if (node->holds_lazy && node->met_trailing != run->search)
        push_lark_pair(run, node, node);
    node->met_trailing = run->search;
}

static spl_term filled_bytes(spl_terms *terms, const spl_lark_node *lexeme)
{
    return lexeme->is_nullable ? spl_term_except(terms, lexeme->bytes, SPL_EMPTY) : lexeme->bytes;
}

static void search_start(lark_unfolding *run, spl_lark_node *node, spl_buffer *found)
{
    if (spl_lark_names_lazy(node)) {
        put_in(run, found, &(spl_term){filled_bytes(run->terms, node)}, sizeof(spl_term));
    } else if (node->named) {
        look_at_start(run, node->named->body);
    } else if (node->kind == SPL_LARK_CHOICE) {
        for (spl_lark_node *option = node->left; option; option = option->next_option)
            look_at_start(run, option);
    } else {
        look_at_start(run, node->left);
        if (node->right && node->left->is_nullable)
            look_at_start(run, node->right);
    }
}

/* Where a rule `a: a b | c` could end, `b` could come as well. */
static void search_end_of_rule(lark_unfolding *run, const spl_lark_definition *rule)
{
    spl_lark_node *body = rule->body;
    look_at_end(run, body);
    for (spl_lark_node *option = body->kind == SPL_LARK_CHOICE ? body->left : body; option;
         option = option->next_option) {
        if (option->kind == SPL_LARK_THEN && option->left->named == rule)
            look_at_start(run, option->right);
    }
}

/* Looks for what the node could go on with, where it could also end. */
static void search_end(lark_unfolding *run, spl_lark_node *node)
{
    if (node->is_nullable)
        look_at_start(run, node);
    if (spl_lark_names_rule(node)) {
        search_end_of_rule(run, node->named);
    } else if (node->kind == SPL_LARK_CHOICE) {
        for (spl_lark_node *option = node->left; option; option = option->next_option)
            look_at_end(run, option);
    } else if (node->kind == SPL_LARK_THEN) {
        look_at_end(run, node->right);
        if (node->right->is_nullable)
            look_at_end(run, node->left);
    } else if (node->kind == SPL_LARK_REPEAT) {
        look_at_end(run, node->left);
        if (node->bounds.max > spl_max(node->bounds.min, 1))
            look_at_start(run, node->left);
    }
}

/* Follows what has been looked at, and makes a set of the lazy lexemes that it comes to. */
static void finish_search(lark_unfolding *run, spl_buffer *found)
{
    for (lark_pair pair; pop_lark_pair(run, &pair);) {
        if (pair.rest)
            search_end(run, pair.node);
        else
            search_start(run, pair.node, found);
    }
    make_set(found);
    run->search++;
}

/* ---- States --------------------------------------------------------------------------------- */

static bool is_plain_entry(const lark_unfolding *run, lark_entry entry)
{
    return entry.lazy_count == 0 && entry.barred == SPL_NOTHING &&
           (!entry.is_first || run->lark->gap == SPL_EMPTY);
}

/* The term of a state that need not be unfolded, or SPL_NOTHING. */
static spl_term plain_state_term(lark_unfolding *run, lark_entry entry, const uint32_t *rests,
                                 size_t count)
{
    if (count == 1 && rests[0] == run->nothing_more->number)
        return SPL_EMPTY;
    if (!is_plain_entry(run, entry))
        return SPL_NOTHING;
    run->key.size = 0;
    for (size_t i = 0; i < count; i++) {
        const spl_lark_node *rest = spl_lark_node_at(run->lark, rests[i]);
        if (rest->holds_lazy)
            return SPL_NOTHING;
        put_in(run, &run->key, &rest->term, sizeof rest->term);
    }
    return spl_term_choice(run->terms, run->key.data, word_count(&run->key));
}

/* The term for a set of rests. If it is the rule of a new state, that is defined later. */
static spl_term state_term(lark_unfolding *run, lark_entry entry, const spl_buffer *lazies,
                           const uint32_t *rests, size_t count)
{
    spl_lark_grammar *lark = run->lark;
    entry.lazy_count = lazies ? (uint32_t)word_count(lazies) : 0;
    spl_term plain = plain_state_term(run, entry, rests, count);
    if (plain != SPL_NOTHING)
        return plain;

    run->key.size = 0;
    put_in(run, &run->key, &entry, sizeof entry);
    if (lazies)
        put_in(run, &run->key, lazies->data, lazies->size);
    put_in(run, &run->key, rests, count * sizeof *rests);
    if (run->has_failed)
        return SPL_NOTHING;
    sampler_text key = {run->key.data, run->key.size};
    lark_state *state = spl_index_get(&lark->index, lark->cursor.front, lark, key);
    if (state)
        return state->rule;

    state = spl_lark_take(lark, sizeof *state + key.length);
    if (state)
        key.bytes = memcpy((char *)state + offsetof(lark_state, entry), key.bytes, key.length);
    run->has_failed = !state || !spl_lark_remember(lark, lark, key, state);
    if (run->has_failed)
        return SPL_NOTHING;
    state->rule = spl_term_rule(run->terms);
    state->rest_count = (uint32_t)count;
    state->next_due = run->due;
    run->due = state;
    return state->rule;
}

/* ---- Cutting -------------------------------------------------------------------------------- */

/* What the lazy lexemes of a state, and the characters that are barred there, do to a lexeme. */
typedef struct lark_cut {
    spl_term reached; /* the texts in which one of them has matched, or that start barred */
    spl_term passed;  /* the same, but a lazy lexeme has matched before the end */
    spl_term running; /* characters of which one of them can take any run, or SPL_NOTHING */
} lark_cut;

static bool includes_texts(spl_terms *terms, spl_term whole, spl_term part)
{
    return spl_term_except(terms, part, whole) == SPL_NOTHING;
}

static spl_term running_chars(spl_terms *terms, const spl_term *lazies, size_t count)
{
    static const spl_range in_line[] = {{0, '\n' - 1}, {'\n' + 1, SPL_MAX_CODE_POINT}};
    spl_term widest_first[] = {spl_any_char(terms), spl_term_chars(terms, in_line, 2)};
    for (size_t i = 0; i < SPL_COUNT_OF(widest_first); i++) {
        for (size_t j = 0; j < count; j++) {
            if (lazies[j] != SPL_NOTHING &&
                includes_texts(terms, lazies[j], spl_term_then(terms, widest_first[i], lazies[j])))
                return widest_first[i];
        }
    }
    return SPL_NOTHING;
}

static lark_cut cut_of_state(lark_unfolding *run, const lark_state *state)
{
    spl_terms *terms = run->terms;
    size_t count = word_count(&run->lazies);
    if (count == 0 && state->entry.barred == SPL_NOTHING)
        return (lark_cut){SPL_NOTHING, SPL_NOTHING, SPL_NOTHING};
    spl_term lazy = spl_term_choice(terms, run->lazies.data, count);
    spl_term longer = spl_term_then(terms, lazy, spl_any_char(terms));
    spl_term any = spl_any_chars(terms);
    return (lark_cut){
        spl_term_then(terms, spl_term_either(terms, lazy, state->entry.barred), any),
        spl_term_then(terms, spl_term_either(terms, longer, state->entry.barred), any),
        running_chars(terms, run->lazies.data, count),
    };
}

/* The way through a lazy lexeme that ends in a literal, if that may be a special token. */
static spl_term lazy_up_to_token(spl_terms *terms, const spl_lark_node *lazy, lark_cut cut)
{
    spl_term before = SPL_EMPTY;
    const spl_lark_node *last = lazy->named->body;
    if (lazy->spelt == lazy->bytes)
        return SPL_NOTHING;
    for (; last->kind == SPL_LARK_THEN; last = last->right)
        before = spl_term_then(terms, before, last->left->bytes);
    if (last->spelt == last->bytes || !spl_term_is_finite(terms, last->bytes) ||
        spl_term_is_nullable(terms, last->bytes))
        return SPL_NOTHING;
    return spl_term_then(terms, spl_term_except(terms, before, cut.reached), last->spelt);
}

static spl_term cut_lexeme(spl_terms *terms, const spl_lark_node *lexeme, lark_cut cut)
{
    spl_term filled = filled_bytes(terms, lexeme);
    if (spl_lark_names_lazy(lexeme)) {
        spl_term text = spl_term_except(terms, filled, cut.passed);
        return text == SPL_NOTHING
                   ? text
                   : spl_term_either(terms, text, lazy_up_to_token(terms, lexeme, cut));
    }
    if (spl_term_both(terms, filled, cut.reached) != SPL_NOTHING)
        return spl_term_except(terms, filled, cut.reached);
    return lexeme->is_nullable ? filled : lexeme->spelt;
}

/* The term for a leaf in a state. It may bar characters from the `next` one. */
static spl_term leaf_in_state(lark_unfolding *run, const lark_state *state, spl_lark_node *leaf,
                              lark_cut cut, lark_entry *next)
{
    spl_terms *terms = run->terms;
    lark_entry entry = state->entry;
    if (spl_lark_names_rule(leaf)) {
        entry.must_read = true;
        return state_term(run, entry, &run->lazies, &leaf->named->body->number, 1);
    }
    if (leaf->kind == SPL_LARK_NESTED)
        return entry.barred == spl_any_char(terms) ? SPL_NOTHING : leaf->spelt;

    spl_term gap = entry.is_first || entry.barred != SPL_NOTHING ? SPL_EMPTY : run->lark->gap;
    if (leaf->kind == SPL_LARK_TOKEN)
        return spl_term_then(terms, gap, leaf->spelt);
    if (!leaf->holds_lazy && cut.running != SPL_NOTHING &&
        includes_texts(terms, spl_term_repeat(terms, cut.running, 0, SPL_UNBOUNDED), leaf->bytes))
        next->barred = cut.running;
    return spl_term_then(terms, gap, cut_lexeme(terms, leaf, cut));
}

/* ---- Defining a state ----------------------------------------------------------------------- */

/* Adds the moves over one leaf, from `first` on, to the loops or the exits. Returns their end. */
static const lark_move *take_moves(lark_unfolding *run, const lark_state *state, lark_cut cut,
                                   const lark_move *first, const lark_move *end)
{
    const lark_move *move = first;
    run->rests.size = 0;
    for (; move < end && move->symbol == first->symbol && move->is_lazy == first->is_lazy; move++)
        put_in(run, &run->rests, &move->rest, sizeof move->rest);
    make_set(&run->rests);

    spl_lark_node *leaf = spl_lark_node_at(run->lark, first->leaf);
    lark_entry next = {0};
    spl_term read = leaf_in_state(run, state, leaf, cut, &next);
    if (read == SPL_NOTHING || run->has_failed)
        return move;
    run->trailing.size = 0;
    if (spl_lark_names_rule(leaf))
        look_at_end(run, leaf);
    finish_search(run, &run->trailing);

    spl_term after =
        state_term(run, next, &run->trailing, run->rests.data, word_count(&run->rests));
    if (after != state->rule)
        read = spl_term_then(run->terms, read, after);
    put_in(run, after == state->rule ? &run->loops : &run->exits, &read, sizeof read);
    return move;
}

static spl_term unfold_state(lark_unfolding *run, const lark_state *state)
{
    spl_terms *terms = run->terms;
    const uint32_t *rests = state->words + state->entry.lazy_count;
    run->moves.size = run->lazies.size = run->loops.size = run->exits.size = 0;
    for (size_t i = 0; i < state->rest_count; i++) {
        spl_lark_node *rest = spl_lark_node_at(run->lark, rests[i]);
        if (rest->is_nullable && !state->entry.must_read)
            put_in(run, &run->exits, &(spl_term){SPL_EMPTY}, sizeof(spl_term));
        find_moves(run, rest);
    }
    put_in(run, &run->lazies, state->words, state->entry.lazy_count * sizeof(spl_term));
    for (size_t i = 0; i < state->rest_count; i++)
        look_at_start(run, spl_lark_node_at(run->lark, rests[i]));
    finish_search(run, &run->lazies);

    size_t count = SPL_BUFFER_COUNT(&run->moves, lark_move);
    spl_sort_tuples(run->moves.data, count, sizeof(lark_move) / sizeof(uint32_t));
    lark_cut cut = cut_of_state(run, state);
    const lark_move *moves = run->moves.data;
    for (size_t i = 0; i < count && unfolding_goes_on(run);)
        i = (size_t)(take_moves(run, state, cut, moves + i, moves + count) - moves);

    spl_term loop = spl_term_choice(terms, run->loops.data, word_count(&run->loops));
    return spl_term_then(terms, spl_term_repeat(terms, loop, 0, SPL_UNBOUNDED),
                         spl_term_choice(terms, run->exits.data, word_count(&run->exits)));
}

/* A part that has no lazy lexeme within it, beside it or right after it is read as a whole. */
static spl_term body_of_state(lark_unfolding *run, const lark_state *state)
{
    const spl_lark_node *rest = spl_lark_node_at(run->lark, state->words[state->entry.lazy_count]);
    if (state->rest_count > 1 || !is_plain_entry(run, state->entry) ||
        rest->kind != SPL_LARK_THEN || rest->left->holds_lazy || rest->right->may_start_lazy)
        return unfold_state(run, state);
    return spl_term_then(run->terms, rest->left->term,
                         state_term(run, (lark_entry){0}, NULL, &rest->right->number, 1));
}

bool spl_lark_start_term(spl_lark_grammar *lark, spl_lark_definition *start, spl_term *term)
{
    lark_unfolding run = {.lark = lark, .terms = lark->terms, .search = 1};
    run.nothing_more = spl_lark_add_text(lark, start->defined_at, SPL_EMPTY);
    if (!run.nothing_more || !spl_lark_describe(lark, run.nothing_more))
        return false;
    spl_lark_node *whole = spl_lark_add(
        lark, &(spl_lark_node){.kind = SPL_LARK_NAME, .at = start->defined_at, .named = start});
    if (!whole || !spl_lark_describe(lark, whole))
        return false;

    lark_entry entry = {.is_first = !lark->may_start_with_gap};
    *term = state_term(&run, entry, NULL, &whole->number, 1);
    while (run.due && unfolding_goes_on(&run)) {
        const lark_state *state = run.due;
        run.due = state->next_due;
        spl_term_define(run.terms, state->rule, body_of_state(&run, state));
    }

    spl_buffer *buffers[] = {&run.key,   &run.stack,    &run.moves, &run.lazies,
                             &run.rests, &run.trailing, &run.loops, &run.exits};
    for (size_t i = 0; i < SPL_COUNT_OF(buffers); i++)
        spl_buffer_free(buffers[i], lark->cursor.front->allocator);
    return unfolding_goes_on(&run);
}
