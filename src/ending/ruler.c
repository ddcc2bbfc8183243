/*
 * Making a ruler: the price of each move, and the order in which to prefer moves of one price.
 *
 * The order decides which of the shortest texts a plan spells. Bytes go by the longest run of them
 * that is one token, so that a string which must have 1,000 characters is planned in few tokens.
 */
#include "ending/ruler.h"

#include "terms/derive.h"

enum { BYTE_MOVES = UINT8_MAX + 1 };

/* So many turns of a plain loop count as a step of work. */
enum { TURNS_PER_WORK = 16 };

bool spl_ruler_ends_at(const spl_ruler *ruler, sampler_token token)
{
    return spl_vocab_piece(ruler->terms->vocab, token).flags & SAMPLER_PIECE_END ||
           spl_ranges_have(&ruler->own_end_tokens, token);
}

/* ---- Bytes ---------------------------------------------------------------------------------- */

/* A token that ends at this node of the trie and is read as its bytes, or SAMPLER_NO_TOKEN. */
static sampler_token text_token_at(const spl_ruler *ruler, const spl_trie_node *node)
{
    sampler_token token = node ? node->token : SAMPLER_NO_TOKEN;
    while (token != SAMPLER_NO_TOKEN &&
           (spl_ruler_ends_at(ruler, token) || !spl_reads_as_text(ruler->terms, token)))
        token = spl_vocab_duplicate(ruler->terms->vocab, token);
    return token;
}

/* 0 unless the byte is a token by itself. */
static uint32_t longest_run(const spl_ruler *ruler, unsigned byte)
{
    uint32_t longest = 0;
    const spl_trie_node *node = spl_vocab_root(ruler->terms->vocab);
    for (uint32_t length = 1; (node = spl_trie_child(node, byte)); length++) {
        if (text_token_at(ruler, node) != SAMPLER_NO_TOKEN)
            longest = length;
        if (longest == 0)
            break;
    }
    return longest;
}

static void find_bytes_in_use(const sampler_vocab *vocab, bool *is_used)
{
    const spl_trie_node *nodes = spl_vocab_root(vocab);
    for (size_t i = 1; i < SPL_BUFFER_COUNT(&vocab->nodes, spl_trie_node); i++)
        is_used[nodes[i].byte] = true;
}

static void list_byte_moves(spl_ruler *ruler)
{
    const sampler_vocab *vocab = ruler->terms->vocab;
    uint32_t keys[BYTE_MOVES][3];
    bool are_all_tokens = true;
    for (unsigned byte = 0; byte < BYTE_MOVES; byte++) {
        uint32_t run = longest_run(ruler, byte);
        are_all_tokens &= run > 0;
        keys[byte][0] = UINT32_MAX - run;
        keys[byte][1] = byte < ' '; /* control characters last */
        keys[byte][2] = byte;
    }
    spl_sort_tuples(keys[0], BYTE_MOVES, SPL_COUNT_OF(keys[0]));

    bool is_used[BYTE_MOVES] = {false};
    if (!are_all_tokens)
        find_bytes_in_use(vocab, is_used);

    ruler->spells_any_text = true;
    for (unsigned rank = 0; rank < BYTE_MOVES; rank++) {
        unsigned byte = keys[rank][2];
        sampler_token token = text_token_at(ruler, spl_trie_child(spl_vocab_root(vocab), byte));
        spl_length price = is_used[byte] ? SPL_DEAR : SPL_ENDLESS;
        ruler->moves[rank] = (spl_move){token != SAMPLER_NO_TOKEN ? 1 : price, byte, token};
        ruler->rank_of_byte[byte] = (uint8_t)rank;
        if (token == SAMPLER_NO_TOKEN && byte >= ' ' && byte < 0xC0 && byte != 0x7F)
            ruler->spells_any_text = false;
    }
}

/* ---- Whole tokens --------------------------------------------------------------------------- */

static bool has_terminal_for_ids(const spl_terms *terms)
{
    for (spl_term term = 0; terms->token_intervals.size > 0 && term < terms->permanent; term++) {
        const spl_node *node = spl_node_of(terms, term);
        if (node->kind == SPL_TERM_TOKENS && node->tokens.match != SPL_SPELT_TOKEN)
            return true;
    }
    return false;
}

/* Whether more must follow a child that holds an end token. `holds_end` is by term. */
static bool goes_on_after_end(const spl_terms *terms, spl_term term, const uint32_t *holds_end)
{
    const spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_THEN)
        return holds_end[node->then.head] && !spl_term_is_nullable(terms, node->then.tail);
    if (node->kind == SPL_TERM_REPEAT)
        return node->repeat.min > 1;
    if (node->kind == SPL_TERM_RECORD) {
        spl_term target = spl_child_at(terms, term, spl_list_length(node) - 1);
        return !holds_end[target] && !spl_term_is_nullable(terms, target);
    }
    if (node->kind == SPL_TERM_FREE_TEXT)
        return !(node->flags & SPL_NULLABLE);
    return node->kind != SPL_TERM_CHOICE && node->kind != SPL_TERM_LEADING_SPACE;
}

static bool holds_end_token(const spl_ruler *ruler, spl_term term, const uint32_t *holds_end)
{
    spl_terms *terms = ruler->terms;
    spl_node *node = spl_node_of(terms, term);
    if (node->kind == SPL_TERM_TOKENS)
        return spl_ruler_ends_at(ruler, (sampler_token)spl_ranges_of(terms, node)->first);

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

/*
 * Whether every end token that the grammar spells surely stands where the text can end. Anywhere
 * else it is refused, so no distance may count on it.
 */
static bool spells_ends_last(const spl_ruler *ruler)
{
    spl_terms *terms = ruler->terms;
    spl_buffer buffer = {0};
    uint32_t *holds_end = spl_terms_fill(terms, &buffer, terms->permanent, false);
    bool are_last = holds_end && !ruler->reads_ids;
    for (spl_term term = 0; are_last && term < terms->permanent; term++) {
        holds_end[term] = holds_end_token(ruler, term, holds_end);
        if (holds_end[term] && !spl_term_is(terms, term, SPL_TERM_TOKENS))
            are_last = !goes_on_after_end(terms, term, holds_end);
    }
    const spl_rule *rules = terms->rules.data;
    for (size_t i = 0; are_last && i < SPL_BUFFER_COUNT(&terms->rules, spl_rule); i++)
        are_last = rules[i].call == SPL_NOTHING || !holds_end[rules[i].body];
    spl_buffer_free(&buffer, &terms->allocator);
    return are_last;
}

static void list_interval_moves(spl_ruler *ruler, spl_move *moves)
{
    const spl_terms *terms = ruler->terms;
    const spl_range *intervals = terms->token_intervals.data;
    spl_length price_of_end = 0; /* until it is needed */
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&terms->token_intervals, spl_range); i++) {
        sampler_token token = (sampler_token)intervals[i].first;
        while ((uint32_t)token < intervals[i].last && spl_ruler_ends_at(ruler, token))
            token++;
        moves[i] = (spl_move){1, SPL_SYMBOL_TOKEN + (unsigned)i, token};
        if (!spl_ruler_ends_at(ruler, token))
            continue;
        bool is_spelt = spl_ranges_have(&terms->spelt_tokens, token);
        if (is_spelt && price_of_end == 0)
            price_of_end = spells_ends_last(ruler) ? 1 : SPL_DEAR;
        moves[i].price = is_spelt ? price_of_end : SPL_ENDLESS;
        moves[i].token = SAMPLER_NO_TOKEN;
    }
}

static void list_trigger_moves(const spl_ruler *ruler, spl_move *moves)
{
    const spl_buffer *triggers = &ruler->grammar->token_triggers;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(triggers, spl_token_trigger); i++) {
        sampler_token token = ((const spl_token_trigger *)triggers->data)[i].token;
        moves[i] = (spl_move){spl_ruler_ends_at(ruler, token) ? SPL_ENDLESS : 1, SPL_UNKNOWN, token};
    }
}

/* ---- Rulers and notes ----------------------------------------------------------------------- */

static size_t first_trigger_move(const spl_terms *terms)
{
    return BYTE_MOVES + SPL_BUFFER_COUNT(&terms->token_intervals, spl_range);
}

static size_t move_count(const sampler_grammar *grammar)
{
    return first_trigger_move(&grammar->terms) +
           SPL_BUFFER_COUNT(&grammar->token_triggers, spl_token_trigger);
}

static spl_ruler *make_ruler(sampler_grammar *grammar, const spl_buffer *own_end_tokens)
{
    spl_terms *terms = &grammar->terms;
    spl_ruler *ruler = spl_terms_remember(terms, sizeof *ruler);
    spl_move *moves = spl_terms_remember(terms, move_count(grammar) * sizeof *moves);
    void *ends = spl_terms_copy(terms, own_end_tokens->data, own_end_tokens->size);
    if (!ruler || !moves || !ends || !spl_terms_work(terms, terms->permanent / TURNS_PER_WORK))
        return NULL;

    *ruler = (spl_ruler){.next = terms->rulers,
                         .grammar = grammar,
                         .terms = terms,
                         .own_end_tokens = {.data = ends, .size = own_end_tokens->size},
                         .moves = moves,
                         .reads_ids = has_terminal_for_ids(terms)};
    list_byte_moves(ruler);
    list_interval_moves(ruler, moves + BYTE_MOVES);
    list_trigger_moves(ruler, moves + first_trigger_move(terms));
    if (!spl_terms_ok(terms))
        return NULL;
    terms->rulers = ruler;
    return ruler;
}

spl_ruler *spl_ruler_for(sampler_grammar *grammar, const spl_buffer *own_end_tokens)
{
    size_t size = own_end_tokens->size;
    for (spl_ruler *ruler = grammar->terms.rulers; ruler; ruler = ruler->next) {
        if (ruler->own_end_tokens.size == size &&
            (size == 0 || memcmp(ruler->own_end_tokens.data, own_end_tokens->data, size) == 0))
            return ruler;
    }
    return make_ruler(grammar, own_end_tokens);
}

static bool make_room_for_notes(spl_ruler *ruler)
{
    size_t count = spl_terms_count(ruler->terms) * 3 / 2;
    spl_note **notes = spl_terms_remember(ruler->terms, count * sizeof(spl_note *));
    if (!notes)
        return false;
    for (size_t i = 0; i < count; i++)
        notes[i] = i < ruler->note_count ? ruler->notes[i] : NULL;
    ruler->notes = notes;
    ruler->note_count = count;
    return true;
}

spl_note *spl_note_anew(spl_ruler *ruler, spl_term term)
{
    bool has_room = term < ruler->note_count || make_room_for_notes(ruler);
    spl_note *note = has_room ? spl_terms_remember(ruler->terms, sizeof *note) : NULL;
    if (note)
        ruler->notes[term] = note;
    else
        note = &ruler->blank;
    *note = (spl_note){0};
    return note;
}

/* ---- Moving --------------------------------------------------------------------------------- */

/* `best` has a rank for each class. */
static void offer_move(const spl_ruler *ruler, uint32_t *best, const spl_partition *partition,
                       uint32_t rank)
{
    const spl_move *move = &ruler->moves[rank];
    uint32_t *rival = &best[partition->class_of[move->symbol]];
    if (*rival == SPL_UNKNOWN || move->price < ruler->moves[*rival].price ||
        (move->price == ruler->moves[*rival].price && rank < *rival))
        *rival = rank;
}

void spl_push_moves(spl_ruler *ruler, spl_term state)
{
    spl_terms *terms = ruler->terms;
    const spl_memo *memo = spl_memo_of(terms, state);
    if (!memo)
        return;
    const spl_partition *partition = memo->partition;
    size_t base = spl_scratch_top(terms);
    for (size_t i = 0; i < partition->classes; i++)
        spl_push(terms, SPL_UNKNOWN);
    size_t first_trigger = first_trigger_move(terms);
    if (!spl_terms_work(terms, partition->classes + (first_trigger - BYTE_MOVES) / TURNS_PER_WORK)) {
        spl_scratch_cut(terms, base);
        return;
    }

    uint32_t *best = spl_scratch_at(terms, base);
    for (unsigned byte = 0; (byte = spl_next_byte(partition, byte)) < BYTE_MOVES; byte++)
        offer_move(ruler, best, partition, ruler->rank_of_byte[byte]);
    for (uint32_t rank = BYTE_MOVES; rank < first_trigger; rank++)
        offer_move(ruler, best, partition, rank);

    size_t count = 0;
    for (size_t i = 1; i < partition->classes; i++) {
        if (best[i] != SPL_UNKNOWN && ruler->moves[best[i]].price != SPL_ENDLESS)
            best[count++] = best[i];
    }
    spl_sort_tuples(best, count, 1);
    spl_scratch_cut(terms, base + count);

    if (spl_awaits_late_start(ruler->grammar, state)) {
        for (size_t rank = first_trigger; rank < move_count(ruler->grammar); rank++)
            spl_push(terms, (uint32_t)rank);
    }
}

spl_term spl_state_after_move(spl_ruler *ruler, spl_term state, const spl_move *move)
{
    /* Some triggers of a late start fire only on a whole token. */
    if (move->token != SAMPLER_NO_TOKEN && spl_awaits_late_start(ruler->grammar, state))
        return spl_state_after_token(ruler->grammar, state, move->token);
    return spl_derive(ruler->terms, state, move->symbol);
}
