/*
 * A walk pays for a wrong guess of the processor's at nearly every node. That is cheap while it
 * turns back early or takes slices. But a state such as "any text without the word `secret`" lets
 * it do neither, since most tokens have an `s` somewhere.
 *
 * Algorithm
 *
 * A *sweep* visits every node below its start, and decides nothing. The trie lies in memory level
 * by level, so the nodes of one level of a subtree are one run. Each takes its state from a table,
 * by its byte and the state of its parent, which the level before has left in a queue. A refused
 * byte leads to a state like any other, which is never left.
 *
 *     level 1     a        b             queue   A  B
 *     level 2     ab  ac   ba            queue   next(A, b)  next(A, c)  next(B, a)
 *
 * The grade of each node's state is written down for the node's token. At the end, the tokens of
 * each grade are gathered into a set.
 *
 * The table is filled from the automaton as its entries are needed, which is the only branch.
 */
#include "masks/sweep.h"

#include "masks/pause.h"
#include "terms/derive.h"

/* A row must serve so many tokens, or filling it takes longer than walking them. */
enum { TOKENS_PER_ROW = 24 };

enum { MAX_ROWS = 4096, MAX_GRADES = 32, ROW_LENGTH = UINT8_MAX + 1 };

/* Sweeping so many nodes is a step of work, and the memory of a row is so many steps. */
enum { NODES_PER_WORK = 16, WORK_PER_ROW = 32 };

/*
 * An entry of the table is the place where a state's row starts, plus that state's grade. The first
 * row is for refused texts, so 0 stands for those.
 */
typedef uint32_t table_entry;
#define UNKNOWN_ENTRY UINT32_MAX

typedef struct sweep {
    spl_walker *walker;
    spl_terms *terms;
    const spl_automaton *automaton;
    spl_buffer table;
    size_t max_rows;
    bool has_given_up;

    uint64_t *states;     /* of each row */
    table_entry *entries; /* finds a state's entry: open addressing, with 0 for a free slot */
    table_entry *queues;  /* two, each with room for one level */
    size_t level_room;
    uint8_t *grades; /* of each token, after one place for SAMPLER_NO_TOKEN */
    uint32_t *bits;  /* room for one mask */

    uint8_t grades_met[MAX_GRADES];
    size_t grade_count;
} sweep;

/* ---- The table ------------------------------------------------------------------------------ */

static bool note_grade(sweep *s, uint8_t grade)
{
    if (memchr(s->grades_met, grade, s->grade_count))
        return true;
    if (grade == 0 || s->grade_count == MAX_GRADES)
        return false;
    s->grades_met[s->grade_count++] = grade;
    return true;
}

static bool add_row(sweep *s, int filling)
{
    size_t size = ROW_LENGTH * sizeof(table_entry);
    if (!spl_terms_work(s->terms, WORK_PER_ROW) || !spl_terms_grow(s->terms, &s->table, size))
        return false;
    memset((char *)s->table.data + s->table.size, filling, size);
    s->table.size += size;
    return true;
}

static table_entry add_state(sweep *s, uint64_t state)
{
    size_t row = SPL_BUFFER_COUNT(&s->table, table_entry) / ROW_LENGTH;
    uint8_t grade = s->automaton->grade(s->automaton->context, state);
    if (row == s->max_rows || !note_grade(s, grade) || !add_row(s, UINT8_MAX)) {
        s->has_given_up = true;
        return 0;
    }
    s->states[row] = state;
    return (table_entry)(row * ROW_LENGTH + grade);
}

static table_entry entry_of_state(sweep *s, uint64_t state)
{
    size_t slots = 2 * s->max_rows;
    for (size_t i = (size_t)((spl_hash_step(0, state) >> 32) * slots >> 32); state != 0; i++) {
        table_entry *entry = &s->entries[i < slots ? i : i - slots];
        if (*entry == 0)
            *entry = add_state(s, state);
        if (*entry == 0 || s->states[*entry / ROW_LENGTH] == state)
            return *entry;
    }
    return 0;
}

/* Once the sweep has been given up, all bytes are refused, so that it comes to its end quickly. */
SPL_NOINLINE table_entry fill_place(sweep *s, size_t place)
{
    const spl_automaton *automaton = s->automaton;
    table_entry entry = 0;
    if (spl_walk_allowance(s->walker) < s->walker->next_pause)
        spl_offer_pause(s->walker);
    if (!s->has_given_up && spl_terms_work(s->terms, 1))
        entry = entry_of_state(s, automaton->next(automaton->context, s->states[place / ROW_LENGTH],
                                                  place % ROW_LENGTH));
    return ((table_entry *)s->table.data)[place] = entry;
}

/* ---- The levels ----------------------------------------------------------------------------- */

SPL_NOINLINE void grade_duplicates(sweep *s, sampler_token token, uint8_t grade)
{
    while ((token = spl_vocab_duplicate(s->terms->vocab, token)) != SAMPLER_NO_TOKEN)
        s->grades[token + 1] = grade;
}

/* `parents` has the entry of each parent in turn. The nodes with children are queued in `queue`. */
static void sweep_level(sweep *s, const spl_trie_node *node, const spl_trie_node *end,
                        const table_entry *parents, table_entry *queue)
{
    const table_entry *table = s->table.data;
    uint8_t *grades = s->grades + 1;
    for (; node < end; node++) {
        spl_trie_node own = *node;
        size_t place = *parents | own.byte;
        table_entry entry = table[place];
        if (entry == UNKNOWN_ENTRY) {
            entry = fill_place(s, place);
            table = s->table.data;
        }
        grades[own.token] = (uint8_t)entry;
        if (own.has_duplicates)
            grade_duplicates(s, own.token, (uint8_t)entry);
        *queue = entry & ~(table_entry)UINT8_MAX;
        queue += own.child_count > 0;
        parents += own.is_last_child;
    }
}

/* Even a leaf points to where its children would lie, so the next level is found from the ends. */
static void sweep_levels(sweep *s, const spl_trie_node *top)
{
    table_entry *parents = s->queues;
    table_entry *queue = s->queues + s->level_room;
    *parents = entry_of_state(s, s->automaton->start) & ~(table_entry)UINT8_MAX;
    const spl_trie_node *first = top->children;
    const spl_trie_node *end = first + top->child_count;
    while (first < end && !s->has_given_up &&
           spl_terms_work(s->terms, 1 + (size_t)(end - first) / NODES_PER_WORK)) {
        sweep_level(s, first, end, parents, queue);
        spl_offer_pause(s->walker);
        table_entry *done = parents;
        parents = queue;
        queue = done;
        first = first->children;
        end = end[-1].children + end[-1].child_count;
    }
}

/* ---- From grades to sets -------------------------------------------------------------------- */

/* Bit i is set if byte i of the eight is `grade`. */
static uint32_t match_eight(const uint8_t *bytes, uint8_t grade)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    const uint64_t low_bits = 0x7F * ones;
    uint64_t word = (uint64_t)bytes[0] | (uint64_t)bytes[1] << 8 | (uint64_t)bytes[2] << 16 |
                    (uint64_t)bytes[3] << 24 | (uint64_t)bytes[4] << 32 | (uint64_t)bytes[5] << 40 |
                    (uint64_t)bytes[6] << 48 | (uint64_t)bytes[7] << 56;
    word ^= grade * ones;
    uint64_t is_zero = ~(((word & low_bits) + low_bits) | word) >> 7 & ones;
    return (uint32_t)(is_zero * UINT64_C(0x0102040810204080) >> 56);
}

static spl_mask_part part_of_grade(sweep *s, uint8_t grade)
{
    const sampler_vocab *vocab = s->terms->vocab;
    size_t count = 0;
    for (size_t word = 0; word < vocab->words; word++) {
        const uint8_t *grades = s->grades + 1 + 32 * word;
        s->bits[word] = match_eight(grades, grade) | match_eight(grades + 8, grade) << 8 |
                        match_eight(grades + 16, grade) << 16 |
                        match_eight(grades + 24, grade) << 24;
        count += spl_is_worth_a_bitset(vocab, count) ? 0 : spl_popcount(s->bits[word]);
    }
    if (spl_is_worth_a_bitset(vocab, count))
        return (spl_mask_part){.words = spl_terms_copy(s->terms, s->bits, vocab->words * 4)};

    uint32_t *list = count > 0 ? spl_terms_remember(s->terms, count * sizeof *list) : NULL;
    if (list)
        spl_list_tokens(s->bits, list, count);
    return (spl_mask_part){.words = list, .listed = list ? count : 0};
}

static const spl_swept *gather_grades(sweep *s)
{
    spl_swept *swept =
        spl_terms_remember(s->terms, sizeof *swept + s->grade_count * sizeof *swept->parts);
    if (!swept)
        return NULL;
    swept->count = s->grade_count;
    for (size_t i = 0; i < swept->count; i++)
        swept->parts[i] = (spl_graded_part){part_of_grade(s, s->grades_met[i]), s->grades_met[i]};
    return spl_terms_ok(s->terms) ? swept : NULL;
}

/* ---- A whole sweep -------------------------------------------------------------------------- */

/* Takes all the arrays of fixed size as one block. A level has no more nodes than tokens below. */
static bool take_arrays(sweep *s, spl_buffer *block, const spl_subtree *subtree)
{
    size_t words = s->terms->vocab->words;
    s->level_room = subtree->end - subtree->first + 1;
    s->max_rows = spl_min(s->level_room / TOKENS_PER_ROW, MAX_ROWS);
    size_t cleared = 2 * s->max_rows * sizeof *s->entries + 1 + 32 * words;
    size_t size = s->max_rows * sizeof *s->states + (2 * s->level_room + words) * sizeof(uint32_t);
    if (!spl_terms_work(s->terms, words / 8) || !spl_terms_grow(s->terms, block, size + cleared))
        return false;
    s->states = block->data;
    s->queues = (table_entry *)(s->states + s->max_rows);
    s->bits = s->queues + 2 * s->level_room;
    s->entries = memset(s->bits + words, 0, cleared);
    s->grades = (uint8_t *)(s->entries + 2 * s->max_rows);
    return true;
}

const spl_swept *spl_sweep(spl_walker *walker, const spl_trie_node *node,
                           const spl_automaton *automaton)
{
    spl_terms *terms = walker->terms;
    sweep s = {.walker = walker, .terms = terms, .automaton = automaton};
    spl_buffer block = {0};
    if (take_arrays(&s, &block, spl_vocab_subtree(terms->vocab, node)) && add_row(&s, 0))
        sweep_levels(&s, node);
    const spl_swept *swept = spl_terms_ok(terms) && !s.has_given_up ? gather_grades(&s) : NULL;
    spl_buffer_free(&block, &terms->allocator);
    spl_buffer_free(&s.table, &terms->allocator);
    return swept;
}

static uint64_t derive_by_byte(void *terms, uint64_t state, unsigned byte)
{
    return spl_derive(terms, (spl_term)state, byte);
}

static uint8_t only_grade(void *terms, uint64_t state)
{
    (void)terms;
    (void)state;
    return 1;
}

const spl_swept *spl_sweep_term(spl_walker *walker, const spl_trie_node *node, spl_term term)
{
    return spl_sweep(walker, node,
                     &(spl_automaton){term, derive_by_byte, only_grade, walker->terms});
}
