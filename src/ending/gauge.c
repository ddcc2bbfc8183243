/*
 * Making a gauge: the price of each move, and the order in which to prefer moves of one price.
 *
 * The order decides which of the shortest texts a plan spells. Bytes go by the longest run of them
 * that is one token, so that a string which must have 1,000 characters is planned in few tokens.
 */
#include "ending/gauge.h"

#include "ending/spelt_ends.h"
#include "terms/derive.h"

enum { BYTE_MOVES = UINT8_MAX + 1 };

/* So many turns of a plain loop count as a step of work. */
enum { TURNS_PER_WORK = 16 };

bool spl_gauge_ends_at(const spl_gauge *gauge, sampler_token token)
{
    return spl_vocab_piece(gauge->terms->vocab, token).flags & SAMPLER_PIECE_END ||
           spl_ranges_have(&gauge->own_end_tokens, token);
}

/* ---- Bytes ---------------------------------------------------------------------------------- */

/* A token that ends at this node of the trie and is read as its bytes, or SAMPLER_NO_TOKEN. */
static sampler_token text_token_at(const spl_gauge *gauge, const spl_trie_node *node)
{
    sampler_token token = node ? node->token : SAMPLER_NO_TOKEN;
    while (token != SAMPLER_NO_TOKEN &&
           (spl_gauge_ends_at(gauge, token) || !spl_reads_as_text(gauge->terms, token)))
        token = spl_vocab_duplicate(gauge->terms->vocab, token);
    return token;
}

/* 0 unless the byte is a token by itself. */
static uint32_t longest_run(const spl_gauge *gauge, unsigned byte)
{
    uint32_t longest = 0;
    const spl_trie_node *node = spl_vocab_root(gauge->terms->vocab);
    for (uint32_t length = 1; (node = spl_trie_child(node, byte)); length++) {
        if (text_token_at(gauge, node) != SAMPLER_NO_TOKEN)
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

static void list_byte_moves(spl_gauge *gauge)
{
    const sampler_vocab *vocab = gauge->terms->vocab;
    uint32_t keys[BYTE_MOVES][3];
    bool are_all_tokens = true;
    for (unsigned byte = 0; byte < BYTE_MOVES; byte++) {
        uint32_t run = longest_run(gauge, byte);
        are_all_tokens &= run > 0;
        keys[byte][0] = UINT32_MAX - run;
        keys[byte][1] = byte < ' '; /* control characters last */
        keys[byte][2] = byte;
    }
    spl_sort_tuples(keys[0], BYTE_MOVES, SPL_COUNT_OF(keys[0]));

    bool is_used[BYTE_MOVES] = {false};
    if (!are_all_tokens)
        find_bytes_in_use(vocab, is_used);

    gauge->spells_any_text = true;
    for (unsigned rank = 0; rank < BYTE_MOVES; rank++) {
        unsigned byte = keys[rank][2];
        sampler_token token = text_token_at(gauge, spl_trie_child(spl_vocab_root(vocab), byte));
        spl_length price = is_used[byte] ? SPL_DEAR : SPL_ENDLESS;
        gauge->moves[rank] = (spl_move){token != SAMPLER_NO_TOKEN ? 1 : price, byte, token};
        gauge->rank_of_byte[byte] = (uint8_t)rank;
        if (token == SAMPLER_NO_TOKEN && byte >= ' ' && byte < 0xC0 && byte != 0x7F)
            gauge->spells_any_text = false;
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

static void list_interval_moves(spl_gauge *gauge, spl_move *moves)
{
    const spl_terms *terms = gauge->terms;
    const spl_range *intervals = terms->token_intervals.data;
    spl_length price_of_end = 0; /* until it is needed */
    for (size_t i = 0; i < SPL_BUFFER_COUNT(&terms->token_intervals, spl_range); i++) {
        sampler_token token = (sampler_token)intervals[i].first;
        while ((uint32_t)token < intervals[i].last && spl_gauge_ends_at(gauge, token))
            token++;
        moves[i] = (spl_move){1, SPL_SYMBOL_TOKEN + (unsigned)i, token};
        if (!spl_gauge_ends_at(gauge, token))
            continue;
        bool is_spelt = spl_ranges_have(&terms->spelt_tokens, token);
        if (is_spelt && price_of_end == 0)
            price_of_end = spl_spells_ends_last(gauge) ? 1 : SPL_DEAR;
        moves[i].price = is_spelt ? price_of_end : SPL_ENDLESS;
        moves[i].token = SAMPLER_NO_TOKEN;
    }
}

static void list_trigger_moves(const spl_gauge *gauge, spl_move *moves)
{
    const spl_buffer *triggers = &gauge->grammar->token_triggers;
    for (size_t i = 0; i < SPL_BUFFER_COUNT(triggers, spl_token_trigger); i++) {
        sampler_token token = ((const spl_token_trigger *)triggers->data)[i].token;
        moves[i] =
            (spl_move){spl_gauge_ends_at(gauge, token) ? SPL_ENDLESS : 1, SPL_UNKNOWN, token};
    }
}

/* ---- Gauges and notes ----------------------------------------------------------------------- */

static size_t first_trigger_move(const spl_terms *terms)
{
    return BYTE_MOVES + SPL_BUFFER_COUNT(&terms->token_intervals, spl_range);
}

static size_t move_count(const sampler_grammar *grammar)
{
    return first_trigger_move(&grammar->terms) +
           SPL_BUFFER_COUNT(&grammar->token_triggers, spl_token_trigger);
}

static spl_gauge *make_gauge(sampler_grammar *grammar, const spl_buffer *own_end_tokens)
{
    spl_terms *terms = &grammar->terms;
    spl_gauge *gauge = spl_terms_remember(terms, sizeof *gauge);
    spl_move *moves = spl_terms_remember(terms, move_count(grammar) * sizeof *moves);
    void *ends = spl_terms_copy(terms, own_end_tokens->data, own_end_tokens->size);
    if (!gauge || !moves || !ends || !spl_terms_work(terms, terms->permanent / TURNS_PER_WORK))
        return NULL;

    *gauge = (spl_gauge){.next = terms->gauges,
                         .grammar = grammar,
                         .terms = terms,
                         .own_end_tokens = {.data = ends, .size = own_end_tokens->size},
                         .moves = moves,
                         .reads_ids = has_terminal_for_ids(terms)};
    list_byte_moves(gauge);
    list_interval_moves(gauge, moves + BYTE_MOVES);
    list_trigger_moves(gauge, moves + first_trigger_move(terms));
    if (!spl_terms_ok(terms))
        return NULL;
    terms->gauges = gauge;
    return gauge;
}

spl_gauge *spl_gauge_for(sampler_grammar *grammar, const spl_buffer *own_end_tokens)
{
    for (spl_gauge *gauge = grammar->terms.gauges; gauge; gauge = gauge->next) {
        if (spl_ranges_are_equal(&gauge->own_end_tokens, own_end_tokens))
            return gauge;
    }
    return make_gauge(grammar, own_end_tokens);
}

static bool make_room_for_notes(spl_gauge *gauge)
{
    size_t count = spl_terms_count(gauge->terms) * 3 / 2;
    spl_note **notes = spl_terms_remember(gauge->terms, count * sizeof(spl_note *));
    if (!notes)
        return false;
    for (size_t i = 0; i < count; i++)
        notes[i] = i < gauge->note_count ? gauge->notes[i] : NULL;
    gauge->notes = notes;
    gauge->note_count = count;
    return true;
}

spl_note *spl_note_anew(spl_gauge *gauge, spl_term term)
{
    bool has_room = term < gauge->note_count || make_room_for_notes(gauge);
    spl_note *note = has_room ? spl_terms_remember(gauge->terms, sizeof *note) : NULL;
    if (note)
        gauge->notes[term] = note;
    else
        note = &gauge->blank;
    *note = (spl_note){0};
    return note;
}

/* ---- Moving --------------------------------------------------------------------------------- */

/* `best` has a rank for each class. */
static void offer_move(const spl_gauge *gauge, uint32_t *best, const spl_partition *partition,
                       uint32_t rank)
{
    const spl_move *move = &gauge->moves[rank];
    uint32_t *rival = &best[partition->class_of[move->symbol]];
    if (*rival == SPL_UNKNOWN || move->price < gauge->moves[*rival].price ||
        (move->price == gauge->moves[*rival].price && rank < *rival))
        *rival = rank;
}

void spl_push_moves(spl_gauge *gauge, spl_term state)
{
    spl_terms *terms = gauge->terms;
    const spl_memo *memo = spl_memo_of(terms, state);
    if (!memo)
        return;
    const spl_partition *partition = memo->partition;
    size_t base = spl_scratch_top(terms);
    for (size_t i = 0; i < partition->classes; i++)
        spl_push(terms, SPL_UNKNOWN);
    size_t first_trigger = first_trigger_move(terms);
    if (!spl_terms_work(terms,
                        partition->classes + (first_trigger - BYTE_MOVES) / TURNS_PER_WORK)) {
        spl_scratch_cut(terms, base);
        return;
    }

    uint32_t *best = spl_scratch_at(terms, base);
    for (unsigned byte = 0; (byte = spl_next_byte(partition, byte)) < BYTE_MOVES; byte++)
        offer_move(gauge, best, partition, gauge->rank_of_byte[byte]);
    for (uint32_t rank = BYTE_MOVES; rank < first_trigger; rank++)
        offer_move(gauge, best, partition, rank);

    size_t count = 0;
    for (size_t i = 1; i < partition->classes; i++) {
        if (best[i] != SPL_UNKNOWN && gauge->moves[best[i]].price != SPL_ENDLESS)
            best[count++] = best[i];
    }
    spl_sort_tuples(best, count, 1);
    spl_scratch_cut(terms, base + count);

    if (spl_awaits_late_start(gauge->grammar, state)) {
        for (size_t rank = first_trigger; rank < move_count(gauge->grammar); rank++)
            spl_push(terms, (uint32_t)rank);
    }
}

spl_term spl_state_after_move(spl_gauge *gauge, spl_term state, const spl_move *move)
{
    /* Some triggers of a late start fire only on a whole token. */
    if (move->token != SAMPLER_NO_TOKEN && spl_awaits_late_start(gauge->grammar, state))
        return spl_state_after_token(SPL_IN_TURN(gauge->grammar), state, move->token);
    return spl_derive(gauge->terms, state, move->symbol);
}
